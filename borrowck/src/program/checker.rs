//! The forward check: bottom-up evaluation of the rules on one function.

use std::sync::Arc;

use kanren::backward::pipeline::{Check, SharedBudget};
use kanren::facts::TermId;
use kanren::fixpoint::{Evaluator, Tables};
use kanren::{Limits, Result, Term};
use smallvec::SmallVec;

use super::theory::ProgramTheory;
use crate::language::{FactValue, Function, SYMBOLS};

/// Evaluates a theory on one function at a time. A clone has its own buffers.
pub(super) struct ProgramChecker {
    theory: Arc<ProgramTheory>,
    evaluator: Evaluator,
    symbols: [TermId; SYMBOLS.len()],
}

impl Clone for ProgramChecker {
    fn clone(&self) -> ProgramChecker {
        ProgramChecker::new(Arc::clone(&self.theory))
    }
}

impl ProgramChecker {
    pub fn new(theory: Arc<ProgramTheory>) -> ProgramChecker {
        let mut evaluator = Evaluator::new(&theory.plan);
        let symbols = SYMBOLS.map(|symbol| evaluator.intern_term(&Term::symbol(symbol)));
        ProgramChecker { theory, evaluator, symbols }
    }

    /// Loads the facts of `function`. The returned tables evaluate relations on demand.
    pub fn load_function(
        &mut self,
        function: &Function,
        limits: &Limits,
    ) -> (Tables<'_>, &ProgramTheory) {
        self.evaluator.set_limits(Limits { steps: None, ..limits.clone() });
        let mut tables = self.evaluator.start_empty();
        function.emit_facts(&mut |input, row| {
            let intern = |value: &FactValue| match *value {
                FactValue::Number(number) => TermId::from_small(number),
                FactValue::Symbol(index) => self.symbols[usize::from(index)],
            };
            let row: SmallVec<TermId, 5> = row.iter().map(intern).collect();
            tables.insert(self.theory.inputs[input], &row);
        });
        (tables, &self.theory)
    }
}

impl Check<Function> for ProgramChecker {
    /// The requested codes that the function has.
    type Finding = Vec<Vec<Term>>;

    fn check(&mut self, function: &Function, limits: &Limits) -> Result<Option<Self::Finding>> {
        let (mut tables, theory) = self.load_function(function, limits);
        Ok(Some(tables.collect_rows(theory.shows)?).filter(|codes| !codes.is_empty()))
    }

    fn subsumes(&self, smaller: &Self::Finding, original: &Self::Finding) -> bool {
        original.iter().any(|code| smaller.contains(code))
    }

    fn should_emit(&mut self, function: &Function, budget: &SharedBudget) -> Result<bool> {
        let (mut tables, theory) = self.load_function(function, budget.limits());
        tables.has_rows(theory.clean_witness)
    }
}
