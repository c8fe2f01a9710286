//! A question as an abductive theory: Datalog rules over integer-coded values, with the input
//! relations as abducibles. Literals beyond Datalog are dropped, which over-approximates a rule.
//! Those on integers are kept beside it, for `symbolic`. The others are *opaque*.

mod opaque;
mod properties;
mod rule;
mod table;
mod universe;
mod value;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use self::opaque::OpaqueClauses;
pub use self::properties::{Polarity, RelationProperties, compute_properties};
pub use self::rule::{Approximation, IntegerLiteral, Subgoal, TheoryRule};
pub use self::table::{LoadedFacts, ValueTable};
pub use self::universe::{Universe, iter_sort_names};
pub use self::value::*;
use crate::error::{Diagnostic, Result};
use crate::facts::Facts;
use crate::fixpoint::{Plan, TransitiveClosure, linearize};
use crate::ir::{Goal, RelationId};
use crate::program::Program;
use crate::term::Term;

/// With more loaded facts than this, a theory [is large](AbductiveTheory::is_large).
const MAX_SMALL_FACT_COUNT: usize = 64;

/// The rules that `goal` reaches, and the loaded facts. Its inputs have no clauses.
#[derive(Debug)]
pub struct AbductiveTheory {
    pub program: Program,
    pub plan: Plan,
    pub goal: RelationId,
    pub rules: Vec<TheoryRule>,
    pub loaded: LoadedFacts,
    pub universe: Universe,
    /// The warning that a rule has an opaque literal, so that the enumeration may be incomplete.
    pub warning: Option<Diagnostic>,
    properties: Vec<RelationProperties>,
}

impl AbductiveTheory {
    pub fn new(program: &Program, goal: RelationId, facts: &Facts) -> Result<Self> {
        let plan = Plan::complete(program, &[goal])?;
        // With linear closures, a cyclic proof repeats an ancestor subgoal, and so is pruned.
        let (mut program, closures) = linearize(plan.program(), &[goal]);
        closures.iter().for_each(|closure| restrict_symmetry_to_steps(closure, &mut program));
        let mut reachable = program.find_reachable([goal]);
        reachable.sort_unstable();
        let calls = reachable.iter().flat_map(|&id| program[id].calls());
        let callees: FxHashSet<_> = calls.map(|call| call.relation).collect();
        let (mut constants, mut rules, mut opaque) =
            (IndexSet::new(), vec![], OpaqueClauses::default());
        let (declared, searched): (Vec<_>, Vec<_>) =
            reachable.into_iter().partition(|&id| program[id].declaration().is_some());
        for &id in &declared {
            for clause in &program[id].clauses {
                let is_called = callees.contains(&id);
                let rule = TheoryRule::encode(&program, id, clause, is_called, &mut constants);
                if rule.approximation == Approximation::Structure {
                    opaque.add_clause(clause);
                }
                rules.push(rule);
            }
        }
        let mut loaded = LoadedFacts::default();
        for input in declared.into_iter().filter(|&id| program[id].is_input()) {
            let mut intern = |term| ValueId::intern(Term::clone(term), &mut constants);
            let rows = facts.rows(&program[input].name).iter();
            let rows = rows.map(|row| row.iter().map(&mut intern).collect());
            loaded.insert(input, ValueTable::new(rows.collect()));
        }
        let searched_clauses = searched.iter().flat_map(|&id| &program[id].clauses);
        searched_clauses.for_each(|clause| opaque.add_clause(clause));
        let universe = Universe::new(&program, &rules, &loaded, constants, &opaque)?;
        let properties = compute_properties(&program, &rules, goal);
        let warning = opaque.warning;
        let mut theory = Self { program, plan, goal, rules, loaded, universe, warning, properties };
        if theory.has_double_negation() {
            // A refutation looks up rows of the linearized rules.
            theory.plan = Plan::complete(&theory.program, &[goal])?;
        }
        Ok(theory)
    }

    pub fn get_properties(&self, relation: RelationId) -> RelationProperties {
        self.properties[relation.index()]
    }

    pub fn is_input(&self, relation: RelationId) -> bool {
        self.loaded.contains_key(&relation)
    }

    /// Whether so many facts are loaded that scanning them is the main cost.
    pub fn is_large(&self) -> bool {
        self.loaded.values().map(|table| table.rows.len()).sum::<usize>() > MAX_SMALL_FACT_COUNT
    }

    /// Whether it is certain that adding a fact never removes a row of the goal.
    pub fn is_goal_monotone(&self) -> bool {
        !self.get_properties(self.goal).can_shrink && self.warning.is_none()
    }

    /// Whether the abductive search needs symbolic evaluation. Arithmetic on integers that no input
    /// supplies only rejects proofs, as the forward check will, unless proofs have to be refuted.
    pub fn is_symbolic(&self) -> bool {
        let has_arithmetic = self.rules.iter().any(|rule| !rule.integer_literals.is_empty());
        self.universe.integer_sort.is_some() || (has_arithmetic && self.has_double_negation())
    }

    /// Whether adding a fact can make a false negated subgoal true.
    pub fn has_double_negation(&self) -> bool {
        let mut edges = self.rules.iter().flat_map(TheoryRule::iter_dependencies);
        edges.any(|(_, callee, is_negated)| is_negated && self.properties[callee].can_shrink)
    }
}

/// Rewrites `step(a, b) :- r(b, a)` to `step(a, b) :- step(b, a)`. The closure `r` keeps its rows,
/// because a path of reversed steps is the reversed path.
fn restrict_symmetry_to_steps(closure: &TransitiveClosure, program: &mut Program) {
    let &TransitiveClosure { relation, step, ends: [from, to] } = closure;
    for clause in program[step].clauses.iter_mut() {
        let mut reversed = clause.head.clone();
        reversed.swap(from, to);
        if let [Goal::Call(call)] = &mut clause.body[..]
            && (call.relation, &call.arguments) == (relation, &reversed)
            && Term::are_distinct_vars(&reversed)
        {
            call.relation = step;
        }
    }
}
