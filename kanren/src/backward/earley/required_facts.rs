//! A lower bound on the number of facts that a proof must still abduce, for branch and bound.
//!
//! Every proof of `reach(A, B)` uses some `edge(A, _)` and some `edge(_, B)`. A must-analysis
//! computes such patterns once from the rules. The search prunes an item when its unmatched
//! patterns need more facts than the size bound allows.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::backward::theory::{AbductiveTheory, Arg, FactPattern, HasWildcard, Subgoal, Tuple};
use crate::ir::RelationId;

/// Forgetting a pattern only weakens the bound.
const MAX_PATTERNS: usize = 16;

/// Patterns that must each match some fact. None of them generalizes another.
#[derive(Clone, Debug)]
pub struct RequiredFacts<T>(SmallVec<Tuple<T>, 4>);

impl<T> Default for RequiredFacts<T> {
    fn default() -> Self {
        RequiredFacts(SmallVec::new())
    }
}

impl<T: HasWildcard> RequiredFacts<T> {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Tuple<T>> {
        self.0.iter()
    }

    fn implies(&self, pattern: &Tuple<T>) -> bool {
        self.0.iter().any(|required| pattern.generalizes(required))
    }

    /// Weakens `self` to what holds if either `self` or `other` does. Returns whether it changed.
    pub fn meet_with(&mut self, other: &Self) -> bool {
        if self.0.iter().all(|pattern| other.implies(pattern)) {
            return false;
        }
        let pairs = itertools::iproduct!(&self.0, &other.0);
        *self = pairs.filter_map(|(left, right)| anti_unify(left, right)).collect();
        true
    }
}

impl<T: HasWildcard> FromIterator<Tuple<T>> for RequiredFacts<T> {
    fn from_iter<I: IntoIterator<Item = Tuple<T>>>(patterns: I) -> Self {
        let mut required = Self::default();
        for pattern in patterns {
            if required.0.len() < MAX_PATTERNS && !required.implies(&pattern) {
                required.0.retain(|old| !old.generalizes(&pattern));
                required.0.push(pattern);
            }
        }
        required
    }
}

/// The most specific pattern that generalizes both, if they have the same relation.
fn anti_unify<T: HasWildcard>(left: &Tuple<T>, right: &Tuple<T>) -> Option<Tuple<T>> {
    let generalize = |(&left, &right): (&T, &T)| if left == right { left } else { T::ANY };
    let (relation, args) = (left.relation, left.args.iter().zip(&right.args).map(generalize));
    (relation == right.relation).then(|| Tuple { relation, args: args.collect() })
}

pub type PatternList = SmallVec<FactPattern, 8>;

/// Whether matching all `patterns` certainly takes more than `limit` facts.
pub fn exceeds_fact_count(patterns: &[FactPattern], limit: usize) -> bool {
    // Disjoint patterns cannot share a fact. Each `start` gives one greedy disjoint subset.
    let count_disjoint = |start: usize| {
        let mut subset: SmallVec<&FactPattern, 8> = SmallVec::new();
        for pattern in patterns[start..].iter().chain(&patterns[..start]) {
            if subset.iter().all(|other| pattern.is_disjoint(other)) {
                subset.push(pattern);
            }
        }
        subset.len()
    };
    patterns.len() > limit && (0..patterns.len()).any(|start| count_disjoint(start) > limit)
}

/// The required facts of each provable relation, in which variable `i` stands for column `i`.
pub struct RelationRequirements(FxHashMap<RelationId, RequiredFacts<Arg>>);

impl RelationRequirements {
    pub fn new(theory: &AbductiveTheory) -> Self {
        let (mut requirements, mut has_changed) = (Self(FxHashMap::default()), true);
        while std::mem::take(&mut has_changed) {
            for rule in &theory.rules {
                let Some(required) = requirements.analyze_body(&rule.body) else { continue };
                let to_column = |arg| match rule.head.args.iter().position(|&head| head == arg) {
                    Some(column) if arg != Arg::ANY => Arg::Variable(column),
                    _ => arg.as_variable().map_or(arg, |_| Arg::ANY),
                };
                let required = required.iter().map(|pattern| pattern.map(to_column)).collect();
                has_changed |= match requirements.0.get_mut(&rule.head.relation) {
                    Some(old) => old.meet_with(&required),
                    None => requirements.0.insert(rule.head.relation, required).is_none(),
                };
            }
        }
        requirements
    }

    /// The facts that `body` requires, over its variables, or `None` if it is unprovable.
    pub fn analyze_body<'a>(
        &self,
        body: impl IntoIterator<Item = &'a Subgoal>,
    ) -> Option<RequiredFacts<Arg>> {
        let mut patterns = Vec::new();
        for subgoal in body {
            match subgoal {
                Subgoal::Abducible(tuple) => patterns.push(tuple.clone()),
                Subgoal::Derived(Tuple { relation, args }) => {
                    let to_arg = |arg: Arg| arg.as_variable().map_or(arg, |column| args[column]);
                    patterns.extend(self.0.get(relation)?.iter().map(|tuple| tuple.map(to_arg)));
                }
                Subgoal::Negated(_) | Subgoal::Disequality(..) => {}
            }
        }
        Some(patterns.into_iter().collect())
    }
}
