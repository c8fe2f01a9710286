//! The forward check: bottom-up evaluation of a theory on its loaded facts and abduced ones.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::fact_set::{FactSet, Valuation};
use super::theory::{AbductiveTheory, GroundFact, ValueId, ValueRow, ValueTable};
use crate::error::Result;
use crate::facts::TermId;
use crate::fixpoint::{Evaluator, Tables};
use crate::ir::RelationId;
use crate::limits::Limits;
use crate::term::Term;

/// Evaluates `theory` on one fact set after another. A clone has its own buffers.
pub struct ModelEvaluator {
    pub theory: Arc<AbductiveTheory>,
    /// Created by the first evaluation.
    backend: Option<Box<ModelBackend>>,
    term_cache: FxHashMap<ValueId, Term>,
}

impl Clone for ModelEvaluator {
    fn clone(&self) -> Self {
        Self::new(Arc::clone(&self.theory))
    }
}

impl ModelEvaluator {
    pub fn new(theory: Arc<AbductiveTheory>) -> Self {
        Self { theory, backend: None, term_cache: FxHashMap::default() }
    }

    /// The term of `value`. It is cached, because all sets use the same Skolem constants.
    pub fn get_term(&mut self, value: ValueId) -> Term {
        let decode = || self.theory.universe.decode_value(value);
        self.term_cache.entry(value).or_insert_with(decode).clone()
    }

    pub fn build_model<'a>(
        &'a mut self,
        facts: &'a [GroundFact],
        limits: &'a Limits,
    ) -> LeastModel<'a> {
        let pending = Some((&mut self.backend, facts, limits));
        LeastModel {
            theory: &self.theory,
            pending,
            valuation: None,
            started: None,
            cache: FxHashMap::default(),
        }
    }

    /// As [`ModelEvaluator::build_model`], with the valuation of `set`.
    pub fn build_set_model<'a>(
        &'a mut self,
        set: &'a FactSet,
        limits: &'a Limits,
    ) -> LeastModel<'a> {
        LeastModel { valuation: set.valuation.as_deref(), ..self.build_model(set, limits) }
    }

    pub fn derives_goal(&mut self, set: &FactSet, limits: &Limits) -> Result<bool> {
        self.build_set_model(set, limits).has_goal()
    }
}

/// An [`Evaluator`], with the mapping between its term ids and the theory's values.
struct ModelBackend {
    evaluator: Evaluator,
    term_ids: FxHashMap<ValueId, TermId>,
    values: ValueMap,
    /// The loaded facts, which are inserted for every evaluation.
    loaded: Vec<(RelationId, SmallVec<TermId, 4>)>,
}

type ValueMap = FxHashMap<TermId, ValueId>;

impl ModelBackend {
    fn new(theory: &AbductiveTheory) -> Box<Self> {
        let (term_ids, values, loaded) = Default::default();
        let mut backend =
            Self { evaluator: Evaluator::new(&theory.plan), term_ids, values, loaded };
        let constant_count = theory.universe.constants.len() as u32;
        (0..constant_count).for_each(|index| backend.intern_value(ValueId(index), theory));
        for (&input, table) in &theory.loaded {
            let encode_row = |row: &ValueRow| row.iter().map(|id| backend.term_ids[id]).collect();
            backend.loaded.extend(table.rows.iter().map(|row| (input, encode_row(row))));
        }
        Box::new(backend)
    }

    fn intern_value(&mut self, value: ValueId, theory: &AbductiveTheory) {
        if let Entry::Vacant(entry) = self.term_ids.entry(value) {
            let term_id = self.evaluator.intern_term(&theory.universe.decode_value(value));
            self.values.insert(*entry.insert(term_id), value);
        }
    }
}

type ModelInputs<'a> = (&'a mut Option<Box<ModelBackend>>, &'a [GroundFact], &'a Limits);

/// The (stratified) least model of a fact set. Nothing is evaluated until it is queried.
pub struct LeastModel<'a> {
    theory: &'a AbductiveTheory,
    pending: Option<ModelInputs<'a>>,
    valuation: Option<&'a Valuation>,
    started: Option<(Tables<'a>, &'a ValueMap)>,
    cache: FxHashMap<RelationId, ValueTable>,
}

impl<'a> LeastModel<'a> {
    /// Inserts the facts on the first call.
    fn ensure_started(&mut self) -> &mut (Tables<'a>, &'a ValueMap) {
        self.started.get_or_insert_with(|| {
            let (backend, facts, limits) = self.pending.take().expect("a model starts only once");
            let backend = backend.get_or_insert_with(|| ModelBackend::new(self.theory));
            backend.evaluator.set_limits(limits.clone());
            let values = facts.iter().flat_map(|fact| &fact.args);
            values.for_each(|&value| backend.intern_value(value, self.theory));
            if let Some(Valuation { sort, integers, .. }) = self.valuation {
                for (number, &integer) in integers.iter().enumerate() {
                    let term_id = backend.evaluator.intern_term(&integer.into());
                    backend.term_ids.insert(ValueId::from_skolem(*sort, number), term_id);
                }
            }
            let (mut tables, mut row) = (backend.evaluator.start_empty(), Vec::new());
            backend.loaded.iter().for_each(|(input, row)| tables.insert(*input, row));
            for fact in facts {
                row.clear();
                row.extend(fact.args.iter().map(|value| backend.term_ids[value]));
                tables.insert(fact.relation, &row);
            }
            (tables, &backend.values)
        })
    }

    pub fn get_tables(&mut self) -> &mut Tables<'a> {
        &mut self.ensure_started().0
    }

    pub fn has_goal(&mut self) -> Result<bool> {
        let goal = self.theory.goal;
        self.get_tables().has_rows(goal)
    }

    /// The goal's rows, sorted.
    pub fn collect_goal_rows(&mut self) -> Result<Vec<Vec<Term>>> {
        let goal = self.theory.goal;
        let mut rows = self.get_tables().collect_rows(goal)?;
        rows.sort_unstable();
        Ok(rows)
    }

    /// The rows of `relation`. A value that only the rules compute appears as [`ValueId::ANY`].
    pub fn get_table(&mut self, relation: RelationId) -> Result<&ValueTable> {
        if !self.cache.contains_key(&relation) {
            let ((tables, values), mut rows) = (self.ensure_started(), Vec::new());
            let to_value = |id: &TermId| values.get(id).copied().unwrap_or(ValueId::ANY);
            tables.for_each_row(relation, |row| rows.push(row.iter().map(to_value).collect()))?;
            self.cache.insert(relation, ValueTable::new(rows));
        }
        Ok(&self.cache[&relation])
    }
}
