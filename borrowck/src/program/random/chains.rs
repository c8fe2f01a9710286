//! The chains of each type. The NLL rules classify each one, when it is first drawn.
//!
//! A class only predicts where a chain can be spliced. The rules of the question check the result.

use std::sync::{Arc, OnceLock};

use fastrand::Rng;
use kanren::ir::RelationId;
use kanren::{Limits, Result};

use crate::mutate::{Chain, ChainTest, Grammar};
use crate::program::Question;
use crate::program::theory::ProgramTheory;
use crate::program::typed::TypedChecker;
use crate::rules::{RuleSet, find_relation};
use crate::typed::TypeIndex;

/// How many random walks are made for one type, and how many of their chains are kept.
const MAX_WALK_COUNT: usize = 600;
const MAX_CHAIN_COUNT: usize = 32;

/// How many chains are drawn to find one of a class.
const MAX_DRAW_COUNT: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ChainClass {
    /// It has an error of its own, or its result lacks the loans of its argument.
    Invalid,
    /// Its result also holds a loan of one of its variables.
    Local,
    /// Its result lives as long as its argument.
    Transparent,
}

#[derive(Default)]
struct TypeChains {
    chains: Vec<(Chain, OnceLock<ChainClass>)>,
    /// An index into `chains` for each walk, so that a short chain is drawn more often.
    walks: Vec<usize>,
}

/// A cache. Each entry depends only on the grammar.
pub(super) struct ChainLibrary {
    types: Vec<OnceLock<TypeChains>>,
    theory: Arc<ProgramTheory>,
    relations: [RelationId; 2],
}

pub(super) struct ChainClassifier {
    checker: TypedChecker,
    /// `fails` and `subset_errors`.
    relations: [RelationId; 2],
}

impl ChainLibrary {
    pub fn new(grammar: &Grammar) -> Result<ChainLibrary> {
        let question = Question::errors(&RuleSet::Nll.program()?)?
            .with_prelude(&grammar.vocabulary.prelude)?;
        let [fails, leaks] =
            ["fails", "subset_errors"].map(|name| find_relation(&question.rules, name));
        let relations = [fails?, leaks?];
        let theory = Arc::new(ProgramTheory::with_outputs(&question, &relations)?);
        let types = grammar.vocabulary.types.iter().map(|_| OnceLock::new()).collect();
        Ok(ChainLibrary { types, theory, relations })
    }

    /// A random chain of type `ty` that has one of `classes`. It has an effect only if `allows_effect`.
    pub fn draw_chain(
        &self,
        ty: TypeIndex,
        classes: &[ChainClass],
        allows_effect: bool,
        grammar: &Grammar,
        classifier: &mut ChainClassifier,
        rng: &mut Rng,
    ) -> Option<&Chain> {
        let TypeChains { chains, walks } =
            self.types[ty].get_or_init(|| TypeChains::new(ty, grammar));
        (0..MAX_DRAW_COUNT).find_map(|_| {
            let index = if rng.bool() { *rng.choice(walks)? } else { rng.choice(0..chains.len())? };
            let (chain, class) = &chains[index];
            let classify = || classifier.classify_chain(chain, grammar);
            ((allows_effect || !chain.has_effect())
                && classes.contains(class.get_or_init(classify)))
            .then_some(chain)
        })
    }

    pub fn build_classifier(&self) -> ChainClassifier {
        let checker = TypedChecker::new(Arc::clone(&self.theory), &Limits::default());
        ChainClassifier { checker, relations: self.relations }
    }
}

impl TypeChains {
    fn new(ty: TypeIndex, grammar: &Grammar) -> TypeChains {
        let (mut rng, mut own) = (Rng::with_seed(ty as u64), TypeChains::default());
        for chain in (0..MAX_WALK_COUNT).filter_map(|_| grammar.draw_chain(ty, &mut rng)) {
            let index = own.chains.iter().position(|other| other.0 == chain);
            own.walks.push(index.unwrap_or(own.chains.len()));
            own.chains.extend(index.is_none().then(|| (chain, OnceLock::new())));
            if own.chains.len() == MAX_CHAIN_COUNT {
                break;
            }
        }
        own
    }
}

impl ChainClassifier {
    fn classify_chain(&mut self, chain: &Chain, grammar: &Grammar) -> ChainClass {
        let [fails, leaks] = self.relations;
        let mut has_rows = |test, relation| {
            let function =
                chain.build_test(test, grammar)?.to_draft().to_function(&grammar.vocabulary)?;
            self.checker.load_function(&function).tables.has_rows(relation).ok()
        };
        let class = match has_rows(ChainTest::Return, fails) {
            Some(false) => ChainClass::Transparent,
            _ if has_rows(ChainTest::Use, fails) == Some(false) => ChainClass::Local,
            _ => return ChainClass::Invalid,
        };
        if has_rows(ChainTest::Leak, leaks) == Some(false) { ChainClass::Invalid } else { class }
    }
}
