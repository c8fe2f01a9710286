//! A generated function with its errors and answers.

use std::fmt;
use std::iter::zip;

use itertools::Itertools;
use kanren::fixpoint::Tables;
use kanren::{Answer, Atom, Limits, Name, Result, Term};

use super::checker::ProgramChecker;
use super::function_text::{DecodedValue, FunctionText, TypedListing, decode_value};
use super::theory::ProgramTheory;
use super::{Code, Trace};
use crate::language::{ControlFlowGraph, Listing};
use crate::typed::{self, NodeSource};

/// A function, with the errors that the rules derive. It displays as its [source](Witness::source).
#[derive(Clone)]
pub struct Witness {
    pub(super) text: FunctionText,
    errors: Vec<(usize, Code)>,
    answers: Vec<Vec<AnswerValue>>,
    trace: Option<Box<Trace>>,
}

/// A value of an answer, with its line number if it is a point or a loan.
type AnswerValue = (Term, Option<usize>);

impl Witness {
    pub(super) fn new(
        listing: Listing,
        checker: &mut ProgramChecker,
        limits: &Limits,
    ) -> Result<Witness> {
        let (mut tables, theory) = checker.load_function(listing.function(), limits);
        Witness::from_tables(listing, &mut tables, theory)
    }

    pub(super) fn from_tables(
        listing: Listing,
        tables: &mut Tables,
        theory: &ProgramTheory,
    ) -> Result<Witness> {
        let cfg = listing.function().to_skeleton().build_cfg();
        let rows = [tables.collect_rows(theory.reported)?, tables.collect_rows(theory.answers)?];
        Ok(Witness::from_rows(listing, &cfg, rows, theory))
    }

    pub(super) fn from_rows(
        listing: Listing,
        cfg: &ControlFlowGraph,
        rows: [Vec<Vec<Term>>; 2],
        theory: &ProgramTheory,
    ) -> Witness {
        let (errors, answers) =
            decode_rows(rows, theory, |id, sort| decode_value(id, sort, &listing, cfg));
        Witness { text: FunctionText::Core(listing), errors, answers, trace: None }
    }

    /// `tables` hold the facts of `function`, whose nodes have `sources`.
    pub(super) fn from_typed(
        function: &typed::Function,
        sources: &[NodeSource],
        tables: &mut Tables,
        theory: &ProgramTheory,
    ) -> Result<Witness> {
        let (listing, reported) =
            (TypedListing::new(function), tables.collect_rows(theory.reported)?);
        // One statement can have several nodes, and rustc prints an error once for each subject.
        let find_line = |point: &Term| {
            decode_term(point, "point", |id, sort| listing.decode_value(id, sort, sources))
                .map(|own| own.1)
        };
        let reported = reported
            .into_iter()
            .unique_by(|row| (row[0].clone(), find_line(&row[1]), row[2].clone()))
            .collect();
        let rows = [reported, tables.collect_rows(theory.answers)?];
        let (errors, answers) =
            decode_rows(rows, theory, |id, sort| listing.decode_value(id, sort, sources));
        let rows = tables.collect_rows(theory.counterexample)?;
        let find_line = |id, sort: &str| listing.decode_value(id, sort, sources)?.1;
        let trace = Trace::from_rows(&rows, listing.get_last_line(), find_line).map(Box::new);
        Ok(Witness { text: FunctionText::Typed(listing), errors, answers, trace })
    }

    /// # Panics
    /// If the function is over a prelude.
    #[cfg(test)]
    pub(super) fn get_listing(&self) -> &Listing {
        let FunctionText::Core(listing) = &self.text else { panic!("the question has no prelude") };
        listing
    }

    /// The number of parameters and statements. A compound statement counts one plus its contents.
    pub fn size(&self) -> usize {
        self.text.count_size()
    }

    /// Each error's line number, from 1, and its code. Errors are deduplicated as rustc's are.
    pub fn errors(&self) -> &[(usize, Code)] {
        &self.errors
    }

    /// The shortest path to a violation, if the operational semantics rejects the function for one.
    pub fn get_trace(&self) -> Option<&Trace> {
        self.trace.as_deref()
    }

    /// The distinct codes. A minimal function has at most one.
    pub fn codes(&self) -> Vec<Code> {
        self.errors.iter().map(|&(_, code)| code).sorted().dedup().collect()
    }

    /// The answers to the [query](super::Question::query) for this function.
    pub fn answers(&self) -> impl Iterator<Item = Answer> {
        self.answers.iter().map(|row| Answer {
            values: row.iter().map(|(value, _)| value.clone()).collect(),
            constraints: Vec::new(),
        })
    }

    /// For each value of the first answer, its line number if it is a point or a loan.
    pub fn answer_lines(&self) -> impl Iterator<Item = Option<usize>> {
        self.answers.iter().take(1).flatten().map(|&(_, line)| line)
    }

    /// A whole library file, formatted as rustfmt would. The function is `f`, before every other item.
    pub fn source(&self) -> String {
        self.source_with(&[])
    }

    /// The source, with each `(line number, comment)` at the end of its line.
    pub fn source_with(&self, comments: &[(usize, String)]) -> String {
        self.text.format_file(comments)
    }
}

impl fmt::Display for Witness {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.source())
    }
}

/// Prints the source, so that a failing property test shows it.
impl fmt::Debug for Witness {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn decode_term(
    term: &Term,
    sort: &str,
    decode_id: impl Fn(u32, &str) -> Option<DecodedValue>,
) -> Option<AnswerValue> {
    let &Atom::Int(id) = term.as_atom()? else { return None };
    decode_id(id.try_into().ok()?, sort).map(|(name, line)| (Term::string(name), line))
}

/// The errors and the answers. `decode_id` converts an id of a sort.
fn decode_rows(
    [reported, answers]: [Vec<Vec<Term>>; 2],
    theory: &ProgramTheory,
    decode_id: impl Fn(u32, &str) -> Option<DecodedValue>,
) -> (Vec<(usize, Code)>, Vec<Vec<AnswerValue>>) {
    let decode = |term: &Term, sort: &str| decode_term(term, sort, &decode_id);
    let decode_error = |row: Vec<_>| decode(&row[1], "point")?.1.zip(Code::from_term(&row[0]));
    let errors = reported.into_iter().filter_map(decode_error).sorted().collect();
    let decode_column = |(term, sort): (Term, &Option<Name>)| {
        sort.as_ref().and_then(|sort| decode(&term, sort)).unwrap_or((term, None))
    };
    let decode_row = |row| zip(row, &theory.answer_sorts).map(decode_column).collect();
    let answers = answers.into_iter().sorted().map(decode_row).collect();
    (errors, answers)
}
