//! Greedy test-case reduction of a user's function.

use std::sync::Arc;

use itertools::chain;
use kanren::backward::pipeline::Shrinker;
use kanren::{Diagnostic, Limits, Result, Source};

use super::checker::TypedChecker;
use crate::prelude::Prelude;
use crate::program::theory::ProgramTheory;
use crate::program::{Question, Witness};
use crate::typed::{Function, parse_function};

/// A Rust file with a function `f`. Its other items are the prelude of that function.
#[derive(Clone, Debug)]
pub struct FunctionFile(Function);

impl FunctionFile {
    /// Reads `f`, and the items that it needs.
    ///
    /// # Errors
    /// If `source` has no `f`, or `f` is ill-typed or outside the supported subset of Rust.
    pub fn parse(source: &Arc<Source>) -> Result<FunctionFile> {
        parse_function(source).map(FunctionFile)
    }

    /// The items other than `f`.
    pub fn get_prelude(&self) -> &Prelude {
        &self.0.prelude
    }

    /// The size of `f`, as for [`Witness::size`].
    pub fn count_size(&self) -> usize {
        self.0.count_size()
    }

    /// `f` as it is, with the errors that the rules of `question` derive.
    ///
    /// # Errors
    /// As for [`FunctionFile::shrink`], or if the operational semantics cannot decide `f`.
    pub fn check(&self, question: &Question, limits: &Limits) -> Result<Witness> {
        let mut checker = self.open_checker(question, limits)?;
        let mut evaluation = checker.load_function(&self.0);
        let is_undecided = evaluation.tables.has_rows(evaluation.theory.undecided)?;
        let witness = evaluation.into_witness(&self.0)?;
        if is_undecided && witness.get_trace().is_none() {
            let error = Diagnostic::new("`f` has too many paths to run them all");
            return Err(error
                .help("a path may have as many tests as `test_limit` in execution.kr allows")
                .into());
        }
        Ok(witness)
    }

    fn open_checker(&self, question: &Question, limits: &Limits) -> Result<TypedChecker> {
        let has_prelude = question.prelude.is_some();
        let question = if has_prelude {
            question.clone()
        } else {
            question.clone().with_prelude(self.get_prelude())?
        };
        Ok(TypedChecker::new(Arc::new(ProgramTheory::new(&question)?), limits))
    }

    /// Reduces `f` until no reduction answers `question` with each requested code of `f` and with no
    /// new code. `None` if `f` itself is no answer.
    ///
    /// ```
    /// use borrowck::program::{FunctionFile, Question};
    /// use borrowck::rules::RuleSet;
    /// use kanren::{Limits, Source};
    ///
    /// let text = "fn f(v: Vec<i32>) { let n = 1; let w = v; if true { drop(n); drop(v); } }";
    /// let file = FunctionFile::parse(&Source::new("f.rs", text))?;
    /// let shrunk = file.shrink(&Question::errors(&RuleSet::Nll.program()?)?, &Limits::default())?;
    /// assert_eq!(shrunk.unwrap().source(), "fn f(v: Vec<i32>) {\n    let w = v;\n    let a = v;\n}\n");
    /// # Ok::<(), kanren::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the rules cannot be compiled, or one of `limits` is reached.
    pub fn shrink(&self, question: &Question, limits: &Limits) -> Result<Option<Witness>> {
        let (mut checker, mut check_count) = (self.open_checker(question, limits)?, 0);
        let mut find_verdict = |function: &Function| -> Result<_> {
            limits.check(check_count, 0)?;
            check_count += 1;
            let mut evaluation = checker.load_function(function);
            let shown = evaluation.list_codes(|theory| theory.shows)?;
            let others = chain(
                evaluation.list_codes(|theory| theory.rejected)?,
                evaluation.list_codes(|theory| theory.rustc_rejected)?,
            );
            Ok((
                shown,
                Vec::from_iter(others),
                evaluation.list_codes(|theory| theory.code_in_doubt)?,
            ))
        };
        let (expected, allowed, doubtful) = find_verdict(&self.0)?;
        if expected.is_empty() {
            return Ok(None);
        }
        let check_edit = |edit: &Function| {
            let (shown, codes, doubts) = find_verdict(edit)?;
            let is_certain = |code| !doubts.contains(code) || doubtful.contains(code);
            let is_kept = shown == expected
                && shown.iter().all(is_certain)
                && codes.iter().all(|code| allowed.contains(code));
            Ok(is_kept.then_some(()))
        };
        let start = self.0.clone();
        let function = Shrinker::with_simplifications(
            start,
            |own| Box::new(own.iter_shrink_steps()),
            check_edit,
        )
        .find_minimum()?;
        checker.load_function(&function).into_witness(&function).map(Some)
    }
}
