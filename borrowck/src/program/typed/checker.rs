//! The forward check of one function over a prelude.

use std::sync::Arc;

use itertools::Itertools;
use kanren::facts::TermId;
use kanren::fixpoint::{Evaluator, Tables};
use kanren::ir::RelationId;
use kanren::{Limits, Result};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::program::theory::ProgramTheory;
use crate::program::{Code, Witness};
use crate::typed::{FactValue, Function, NodeSource, emit_function};

/// The requested codes of a function. `None` stands for being accepted.
pub(super) type Codes = Vec<Option<Code>>;

pub(in crate::program) struct TypedChecker {
    pub theory: Arc<ProgramTheory>,
    evaluator: Evaluator,
    terms: FxHashMap<FactValue, TermId>,
}

/// The relations of one function, which are evaluated on demand.
pub(in crate::program) struct Evaluation<'a> {
    pub tables: Tables<'a>,
    pub theory: &'a ProgramTheory,
    sources: Vec<NodeSource>,
}

impl TypedChecker {
    pub fn new(theory: Arc<ProgramTheory>, limits: &Limits) -> TypedChecker {
        let mut evaluator = Evaluator::new(&theory.plan);
        evaluator.set_limits(Limits { steps: None, ..limits.clone() });
        TypedChecker { theory, evaluator, terms: FxHashMap::default() }
    }

    pub fn load_function(&mut self, function: &Function) -> Evaluation<'_> {
        let TypedChecker { theory, evaluator, terms } = self;
        let mut intern = |value: &FactValue| match (value, terms.get(value)) {
            (&FactValue::Number(number), _) => TermId::from_small(number as u32),
            (_, Some(&id)) => id,
            (_, None) => {
                *terms.entry(value.clone()).or_insert(evaluator.intern_term(&value.to_term()))
            }
        };
        let mut rows: Vec<(RelationId, SmallVec<TermId, 4>)> = Vec::new();
        let sources = emit_function(function, theory.runs_function, &mut |name, row| {
            rows.push((theory.inputs[name], row.iter().map(&mut intern).collect()))
        });
        let mut tables = evaluator.start_empty();
        rows.iter().for_each(|(relation, row)| tables.insert(*relation, row));
        Evaluation { tables, theory, sources }
    }

    /// Those of `codes` with which `function` answers the question, whatever others it has.
    pub fn find_shared_codes(&mut self, function: &Function, codes: &Codes) -> Result<Codes> {
        let shown = self.load_function(function).list_codes(|theory| theory.shows)?;
        Ok(shown.into_iter().filter(|code| codes.contains(code)).collect())
    }
}

impl Evaluation<'_> {
    /// The first column of the relation that `select` returns, sorted.
    pub fn list_codes(&mut self, select: fn(&ProgramTheory) -> RelationId) -> Result<Codes> {
        let rows = self.tables.collect_rows(select(self.theory))?;
        Ok(rows.iter().map(|row| Code::from_term(&row[0])).sorted().dedup().collect())
    }

    /// `function` is the one that was loaded.
    pub fn into_witness(mut self, function: &Function) -> Result<Witness> {
        Witness::from_typed(function, &self.sources, &mut self.tables, self.theory)
    }
}
