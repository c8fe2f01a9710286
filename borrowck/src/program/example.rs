//! A textbook example for each error code, as `rules/programs/example.kr` defines one.
//!
//! It is the search for minimal functions, on fewer skeletons and with a stronger `witness`.
//! Minimality is unchanged, so each example is also among the question's minimal functions.

use std::iter::zip;
use std::sync::Arc;

use kanren::backward::pipeline::{Batch, MinimalWitnesses, Options, Proposer, SharedBudget};
use kanren::{Atom, Limits, Result, Term};

use super::checker::ProgramChecker;
use super::search::{SearchSpace, SkeletonProposer};
use super::theory::ProgramTheory;
use super::{Question, Witness};
use crate::language::{Control, Function, Listing, ScopeKind, Skeleton};
use crate::rules::{find_relation, load_built_in, set_input};

/// A declaration for the borrowed variable, and the three statements.
const MIN_SIZE: usize = 4;

/// If the access is the end of a block, the block and a declaration outside it replace that statement.
const MAX_SIZE: usize = MIN_SIZE + 1;

/// The label for each column of `example_points`.
const LABELS: [&str; 3] = ["borrow", "conflicting access", "later use"];

/// A minimal function in which the three parts of a loan error are three statements.
pub(crate) struct Example {
    pub witness: Witness,
    /// The line number and the name of each part.
    pub labels: Vec<(usize, &'static str)>,
}

impl Question {
    /// Enumerates the examples that answer the question, smallest first. A code may have several.
    pub(crate) fn find_examples(&self, limits: Limits) -> Result<MinimalWitnesses<Example>> {
        let theory = Arc::new(ProgramTheory::new(&self.require_example()?)?);
        let proposer = ExampleProposer(SkeletonProposer::new(Arc::clone(&theory))?);
        let options = Options { max_size: Some(MAX_SIZE), limits, ..Options::default() };
        Ok(MinimalWitnesses::new(proposer, ProgramChecker::new(theory), options, build_example))
    }

    /// The same question, of which only examples are witnesses.
    fn require_example(&self) -> Result<Question> {
        let mut question = self.clone();
        // Only an input takes clauses from another file.
        let distracts = find_relation(&question.rules, "distracts")?;
        set_input(&mut question.rules[distracts], true);
        load_built_in(&mut question.rules, "programs/example.kr")?;
        set_input(&mut question.rules[distracts], false);
        Ok(question)
    }
}

fn build_example(
    function: Function,
    checker: &mut ProgramChecker,
    limits: &Limits,
) -> Result<Example> {
    let listing = Listing::new(function, &[]);
    let (mut tables, theory) = checker.load_function(listing.function(), limits);
    let rows = tables.collect_rows(find_relation(&theory.program, "example_points")?)?;
    let labels = build_labels(&listing, &rows.into_iter().min().unwrap_or_default());
    Ok(Example { witness: Witness::from_tables(listing, &mut tables, theory)?, labels })
}

/// `points` is a row of `example_points`.
fn build_labels(listing: &Listing, points: &[Term]) -> Vec<(usize, &'static str)> {
    let cfg = listing.function().to_skeleton().build_cfg();
    let build_label = |(point, label): (&Term, _)| {
        let &Atom::Int(id) = point.as_atom()? else { return None };
        Some((listing.get_line_number(cfg.get_line_index(id.try_into().ok()?)?), label))
    };
    zip(points, LABELS).filter_map(build_label).collect()
}

/// Proposes only the functions whose skeleton can be that of an example.
struct ExampleProposer(SkeletonProposer);

/// An example has no parameter, `return` or branch, and has one block only if its size needs it.
fn is_example_skeleton(skeleton: &Skeleton) -> bool {
    let is_straight = |control| {
        matches!(control, Control::Next | Control::Open(ScopeKind::Block) | Control::Close)
    };
    skeleton.size() == MIN_SIZE + skeleton.count_scopes()
        && skeleton.slots.iter().all(|slot| is_straight(slot.control()))
}

impl Proposer for ExampleProposer {
    type Candidate = Function;
    type Partition = SearchSpace;

    fn plan_partitions(
        &mut self,
        size: usize,
        budget: &SharedBudget,
    ) -> Result<Option<Vec<Batch<SearchSpace>>>> {
        let mut batches = self.0.plan_partitions(size, budget)?;
        for batch in batches.iter_mut().flatten() {
            batch.retain(|(skeleton, _)| is_example_skeleton(skeleton));
        }
        Ok(batches)
    }

    fn propose_candidates(
        &self,
        space: &SearchSpace,
        budget: &SharedBudget,
        emit: &mut dyn FnMut(Function) -> Result<()>,
    ) -> Result<()> {
        self.0.propose_candidates(space, budget, emit)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::rules::RuleSet;

    #[test]
    fn no_other_skeleton_has_a_smaller_example() {
        let question = Question::goal(&RuleSet::Polonius.program().unwrap(), "error").unwrap();
        let find_smallest_sizes = |witnesses: Vec<Witness>| -> BTreeMap<_, _> {
            witnesses.iter().rev().map(|witness| (witness.codes(), witness.size())).collect()
        };
        let examples = question.find_examples(Limits::default()).unwrap().witnesses();
        let mut expected =
            find_smallest_sizes(examples.map(|found| found.unwrap().witness).collect());
        expected.retain(|_, size| *size < MAX_SIZE);
        assert_eq!(expected.len(), 5);

        let options = Options { max_size: Some(MAX_SIZE - 1), ..Options::default() };
        let unrestricted = question.require_example().unwrap().minimal(options).unwrap();
        assert_eq!(
            find_smallest_sizes(unrestricted.witnesses().map(Result::unwrap).collect()),
            expected
        );
    }
}
