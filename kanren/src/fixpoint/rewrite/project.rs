//! Projection pushdown, for a call whose arguments are wildcards except in its node column.
//!
//! `r(m, p) :- a(_, p), b(m, p)` becomes `r(m, p) :- h(p), b(m, p)` and `h(p) :- a(_, p)`, so that
//! `b` joins with one bitset and not with one for each key of `a`. Every relation keeps its rows.

use itertools::Itertools;

use super::auxiliary::{fold_calls, iter_calls};
use crate::fixpoint::analysis::{StorageLayout, Strata};
use crate::ir::{Call, Goal, RelationId};
use crate::program::Program;
use crate::term::Term;

pub fn push_projections(program: &mut Program, roots: &[RelationId]) {
    let strata = Strata::new(program, roots);
    let layout = StorageLayout::new(program, &strata);
    for id in strata.declared {
        let clauses = program[id].clauses.clone();
        let joins = clauses.iter().enumerate().filter(|(_, clause)| iter_calls(clause).count() > 1);
        for (clause_index, clause) in joins {
            let head_vars = clause.head.iter().flat_map(Term::vars);
            let use_counts = Goal::vars(&clause.body).chain(head_vars).counts();
            let is_wildcard = |term: &Term| term.as_var().is_some_and(|var| use_counts[&var] == 1);
            for (goal_index, goal) in clause.body.iter().enumerate() {
                if let Goal::Call(call @ Call { relation, arguments, .. }) = goal
                    && let Some(node) = layout.find_node_column(*relation)
                    && arguments.len() > 1
                    && arguments[node].as_var().is_some()
                    && arguments.iter().positions(|term| !is_wildcard(term)).eq([node])
                {
                    let column = program[*relation].columns()[node].clone();
                    let outputs = vec![(arguments[node].clone(), column)];
                    let nodes = fold_calls(program, (*relation, "nodes"), clause, &[call], outputs);
                    program[id].clauses[clause_index].body[goal_index] = Goal::Call(nodes);
                }
            }
        }
    }
}
