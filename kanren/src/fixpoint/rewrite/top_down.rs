//! Turns declared relations into tabled ones, so that a query can bound those that are infinite.
//!
//! A rule's arithmetic moves ahead of its calls, so that a bound head binds their arguments. A
//! recursion that counts down then needs an end, which the inferred bounds of the columns give it.

use rustc_hash::FxHashSet;

use super::normalize;
use crate::constraint::{Comparison, Constraint};
use crate::error::Result;
use crate::fixpoint::analysis::{ColumnBounds, Strata};
use crate::fixpoint::rule::{Literal, Rule, iter_callees};
use crate::ir::{Clause, CommitMode, Goal, RelationId};
use crate::program::Program;
use crate::search::Interval;
use crate::term::Term;

pub(crate) struct TopDownProgram {
    /// It has the same rows, if its declared relations are searched.
    pub program: Program,
    /// Whether each growing rule joins a lower stratum, or computes a column that has two bounds.
    pub is_likely_finite: bool,
}

/// Tables the declared relations that `roots` reach.
pub(crate) fn prepare_top_down(program: &Program, roots: &[RelationId]) -> Result<TopDownProgram> {
    let program = &normalize(program, roots)?.program;
    let strata = Strata::new(program, roots);
    let bounds = ColumnBounds::new(program, &strata);
    let mut output = TopDownProgram { program: program.clone(), is_likely_finite: true };
    let mut infinite = FxHashSet::default();
    for component in &strata.components {
        let may_grow = strata.may_grow(program, component);
        let mut callees = component.iter().flat_map(|&id| iter_callees(program, id));
        if may_grow || callees.any(|callee| infinite.contains(&callee)) {
            infinite.extend(component.iter().copied());
        }
        for &id in component.iter().filter(|&&id| program[id].declaration().is_some()) {
            output.is_likely_finite &= strata.iter_growing_rules(program, id).all(|rule| {
                let is_computed =
                    |term| !rule.positive_calls().any(|call| call.arguments.contains(term));
                let mut columns = rule.head.iter().zip(bounds.get(id));
                rule.positive_calls().any(|call| !strata.is_same_stratum(id, call.relation))
                    || columns.any(|(term, bounds)| {
                        !term.is_ground()
                            && is_computed(term)
                            && bounds.is_some_and(Interval::is_finite)
                    })
            });
            let has_rules = program[id].clauses.rules().next().is_some();
            // Facts may repeat, which matters only if no table receives them.
            output.program[id].is_tabled = has_rules || roots.contains(&id);
            if has_rules {
                let column_bounds = if may_grow { bounds.get(id) } else { &[] };
                let rewrite = |clause| {
                    rewrite_rule(&Rule::from_clause(program, clause), column_bounds, &infinite)
                };
                output.program[id].clauses = program[id].clauses.iter().map(rewrite).collect();
            }
        }
    }
    Ok(output)
}

/// `rule` in the order: tests of `column_bounds`, builtins, declared calls, searches, and then the
/// negations of `infinite` relations. Those have no table to read, so they become committed choices.
fn rewrite_rule(
    rule: &Rule,
    column_bounds: &[Option<Interval>],
    infinite: &FxHashSet<RelationId>,
) -> Clause {
    let (span, has_commit) = (&rule.clause.span, rule.has_commit());
    let compare =
        |terms| Goal::Constraint(Constraint::Compare(Comparison::LessOrEqual), terms, span.clone());
    let mut goals = Vec::new();
    for (term, bounds) in
        rule.head.iter().zip(column_bounds).filter(|(term, _)| term.as_var().is_some())
    {
        let Some(Interval { min, max }) = *bounds else { continue };
        let [min, max] = [min, max].map(|bound| i64::try_from(bound).ok().map(Term::from));
        goals.extend(min.map(|min| (0, compare(vec![min, term.clone()]))));
        goals.extend(max.map(|max| (0, compare(vec![term.clone(), max]))));
    }
    goals.extend(rule.body.iter().zip(&rule.clause.body).map(|(literal, goal)| match *literal {
        Literal::Negative(call) if infinite.contains(&call.relation) => {
            let fail = vec![Goal::Or(Vec::new())];
            let arms = vec![(vec![Goal::Call(call.clone())], fail), (Vec::new(), Vec::new())];
            (3, Goal::Commit(CommitMode::SoftCut, arms))
        }
        Literal::Positive(_) => (1, goal.clone()),
        Literal::Search(_) => (2, goal.clone()),
        _ => (if has_commit { 2 } else { 0 }, goal.clone()),
    }));
    goals.sort_by_key(|&(rank, _)| rank);
    Clause { body: goals.into_iter().map(|(_, goal)| goal).collect(), ..rule.clause.clone() }
}
