//! The `proptest` strategy behind both generators. Shrinking keeps a value a failing input.

use std::fmt::{self, Debug};
use std::ops::RangeInclusive;
use std::sync::Arc;

use kanren::backward::pipeline::Shrinker;
use proptest::strategy::{NewTree, Strategy, ValueTree};
use proptest::test_runner::{Reason, TestRunner};

type Tree<W> = Box<dyn ValueTree<Value = W>>;
type TreeGenerator<W> = dyn Fn(&mut TestRunner) -> Result<Tree<W>, Reason> + Send + Sync;

/// A strategy whose values `W` all satisfy a goal, and still do after shrinking.
#[derive(Clone)]
pub struct FailingInputs<W> {
    sizes: RangeInclusive<usize>,
    generate_tree: Arc<TreeGenerator<W>>,
}

impl<W: Clone + Debug + 'static> FailingInputs<W> {
    /// `sample` draws a value with a size in `sizes`, and returns it with its shrinker.
    pub(crate) fn from_sampler<C: 'static>(
        sizes: RangeInclusive<usize>,
        sample: impl Fn(&mut TestRunner) -> Result<(W, Shrinker<'static, C, W>), Reason>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        let generate_tree = Arc::new(move |runner: &mut TestRunner| {
            let (smallest, shrinker) = sample(runner)?;
            Ok(Box::new(ShrinkTree { shrinker, smallest, candidate: None }) as Tree<W>)
        });
        FailingInputs { sizes, generate_tree }
    }
}

impl<W> Debug for FailingInputs<W> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("FailingInputs").field("sizes", &self.sizes).finish_non_exhaustive()
    }
}

impl<W: Debug> Strategy for FailingInputs<W> {
    type Tree = Tree<W>;
    type Value = W;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        (self.generate_tree)(runner)
    }
}

struct ShrinkTree<C, W> {
    shrinker: Shrinker<'static, C, W>,
    /// The smallest value so far on which the test fails.
    smallest: W,
    /// A reduction of it, while the test runs on that.
    candidate: Option<W>,
}

impl<C, W: Clone + Debug> ValueTree for ShrinkTree<C, W> {
    type Value = W;

    fn current(&self) -> W {
        self.candidate.as_ref().unwrap_or(&self.smallest).clone()
    }

    fn simplify(&mut self) -> bool {
        if let Some(candidate) = self.candidate.take() {
            self.smallest = candidate;
            self.shrinker.accept_simplification();
        }
        // Shrinking ends at a value that cannot be evaluated.
        self.candidate = self.shrinker.propose_simplification().unwrap_or(None);
        self.candidate.is_some()
    }

    fn complicate(&mut self) -> bool {
        self.candidate.take().is_some()
    }
}
