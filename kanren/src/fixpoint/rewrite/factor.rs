//! Join factoring: materializes the first join of a doubly recursive rule with three literals.
//!
//! `r(y, w) :- a(y, x), r(x, z), r(z, w)` becomes `r(y, w) :- h(y, z), r(z, w)` and
//! `h(y, z) :- a(y, x), r(x, z)`. A new row `r(z, w)` then joins with each `y` once, however many
//! `x` connect them. Every relation keeps its rows.

use itertools::Itertools;

use super::auxiliary::fold_calls;
use crate::fixpoint::analysis::Strata;
use crate::fixpoint::rule::Rule;
use crate::ir::{Call, Clause, Goal, RelationId};
use crate::program::Program;

pub fn factor_joins(program: &mut Program, roots: &[RelationId]) {
    let (strata, input) = (Strata::new(program, roots), &program.clone());
    let has_three_goals = |(_, clause): &(usize, &Clause)| clause.body.len() == 3;
    for &id in &strata.declared {
        for (index, clause) in input[id].clauses.iter().enumerate().filter(has_three_goals) {
            let rule = Rule::from_clause(input, clause);
            let Some([left, right, last]) = order_calls(&strata, id, &rule) else { continue };
            let columns = [left, right].map(|call| input[call.relation].columns()).concat();
            let terms = left.arguments.iter().chain(&right.arguments).cloned();
            let mut outputs = terms.zip(columns).collect_vec();
            outputs.retain(|(term, _)| rule.head.contains(term) || last.arguments.contains(term));
            if matches!(&outputs[..], [(first, _), (second, _)] if first != second) {
                let join = fold_calls(program, (id, "join"), clause, &[left, right], outputs);
                program[id].clauses[index].body = vec![Goal::Call(join), Goal::Call(last.clone())];
            }
        }
    }
}

/// The two calls to join first, and the recursive call that binds the last column of the head.
fn order_calls<'a>(strata: &Strata, id: RelationId, rule: &Rule<'a>) -> Option<[&'a Call; 3]> {
    let is_recursive = |call: &Call| strata.is_same_stratum(id, call.relation);
    let is_pair = |call: &&Call| {
        call.arguments.len() == 2 && call.arguments.iter().all(|term| term.as_var().is_some())
    };
    let end = rule.head.last()?;
    let calls = rule.positive_calls().filter(is_pair);
    let (ends, others): (Vec<_>, Vec<_>) = calls.partition(|call| call.arguments.contains(end));
    let (&[last], &[left, right]) = (&ends[..], &others[..]) else { return None };
    let is_profitable = is_recursive(last)
        && (is_recursive(left) || is_recursive(right))
        && left.arguments.iter().any(|term| right.arguments.contains(term));
    is_profitable.then_some([left, right, last])
}
