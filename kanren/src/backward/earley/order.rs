//! The sideways information passing strategy: a greedy, bound-first order for a rule's subgoals.

use itertools::Itertools;

use crate::backward::theory::{AbductiveTheory, Arg, HasWildcard, Subgoal, TheoryRule};

/// The subgoal with the least rank is selected first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SubgoalRank {
    /// A ground test whose outcome no abduced fact can change.
    StaticTest,
    /// Subgoals with a bound argument come first, since they branch least. Among those, the
    /// non-recursive ones, which terminate, precede the recursive ones.
    Positive {
        is_disconnected: bool,
        is_recursive: bool,
        unbound_count: usize,
        is_derived: bool,
        is_self_call: bool,
    },
    /// Any other test is best evaluated after the rule's own facts are abduced.
    DeferredTest,
}

/// The body of `rule` in evaluation order. `is_bound` marks the variables that the caller binds.
pub fn order_subgoals<'a>(
    theory: &AbductiveTheory,
    rule: &'a TheoryRule,
    mut is_bound: Vec<bool>,
) -> Vec<&'a Subgoal> {
    let rank_subgoal = |subgoal: &Subgoal, is_bound: &[bool]| {
        let unbound_count = subgoal.iter_variables().filter(|&index| !is_bound[index]).count();
        let is_static = |id| theory.is_input(id) && !theory.get_properties(id).can_grow;
        let (tuple, is_derived) = match subgoal {
            Subgoal::Disequality(..) if unbound_count == 0 => return SubgoalRank::StaticTest,
            Subgoal::Negated(tuple) if unbound_count == 0 && is_static(tuple.relation) => {
                return SubgoalRank::StaticTest;
            }
            Subgoal::Disequality(..) | Subgoal::Negated(_) => return SubgoalRank::DeferredTest,
            Subgoal::Abducible(tuple) => (tuple, false),
            Subgoal::Derived(tuple) => (tuple, true),
        };
        let has_value = |arg: &Arg| arg.as_variable().map_or(*arg != Arg::ANY, |i| is_bound[i]);
        SubgoalRank::Positive {
            is_disconnected: unbound_count > 0 && !tuple.args.iter().any(has_value),
            is_recursive: is_derived && theory.get_properties(tuple.relation).is_recursive,
            unbound_count,
            is_derived,
            is_self_call: is_derived && tuple.relation == rule.head.relation,
        }
    };
    let mut remaining = rule.body.iter().collect_vec();
    let select_next = || {
        let ranks = remaining.iter().map(|subgoal| rank_subgoal(subgoal, &is_bound));
        let subgoal = remaining.remove(ranks.position_min()?);
        subgoal.iter_variables().for_each(|variable| is_bound[variable] = true);
        Some(subgoal)
    };
    std::iter::from_fn(select_next).collect()
}
