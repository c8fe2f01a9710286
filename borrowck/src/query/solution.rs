//! An answer with its assumption, and their printed form.

use std::fmt::{self, Display};
use std::sync::Arc;

use itertools::Itertools;
use kanren::ir::Query;
use kanren::{Answer, Term, backward, format_count};

use crate::program::{self, Trace};

/// The input under which an answer holds.
#[derive(Clone, Debug)]
pub enum Assumption {
    /// A minimal set of facts, in addition to the data.
    Facts(backward::Witness),
    /// A minimal Rust program.
    Program(program::Witness),
}

/// An answer and its assumption. It displays as the REPL prints the answer to a `.kr` query.
#[derive(Clone, Debug)]
pub struct Solution {
    /// The values of the output variables. If the assumption gives several answers, the first.
    pub answer: Answer,
    /// It is `None` for a forward query.
    pub assumption: Option<Assumption>,
    /// In a textbook example, the line number and the name of each part of the error.
    pub(super) labels: Vec<(usize, &'static str)>,
    pub(super) query: Arc<Query>,
}

impl Solution {
    /// The name and the value of each output variable.
    pub fn iter_bindings(&self) -> impl Iterator<Item = (&str, &Term)> {
        self.answer.named(&self.query).list_bindings()
    }

    /// The assumption as a one-line summary, and as facts or source text with no final newline.
    pub fn format_assumption(&self) -> Option<(String, String)> {
        Some(match self.assumption.as_ref()? {
            Assumption::Facts(witness) => {
                let count = format_count(witness.size(), "fact");
                let format_answer = |other: Answer| format!("; also {}", other.named(&self.query));
                let others = witness.answers().skip(1).map(format_answer).join("");
                (format!("assuming {count}{others}"), format!("{witness:#}"))
            }
            Assumption::Program(witness) => {
                let lines = witness.answer_lines().zip(self.iter_bindings());
                let names = lines.filter_map(|(line, (name, _))| Some((line?, name)));
                let labels = names.chain(self.labels.iter().copied());
                let labels = labels.map(|(line, label)| (line, label.into()));
                let source = annotate_source(witness, labels).trim_end().into();
                let codes = format_codes(&witness.codes());
                (format!("assuming a program of size {}: {codes}", witness.size()), source)
            }
        })
    }
}

impl Display for Solution {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.answer.named(&self.query))?;
        match self.format_assumption() {
            Some((summary, text)) => f.write_str(format!("  // {summary}\n{text}").trim_end()),
            None => Ok(()),
        }
    }
}

/// The error codes separated by commas, or `accepted` if there are none.
#[doc(hidden)]
pub fn format_codes(codes: &[impl Display]) -> String {
    if codes.is_empty() { "accepted".into() } else { codes.iter().join(", ") }
}

/// The source of `witness`, with each of `labels` and each error in a comment on its line.
#[doc(hidden)]
pub fn annotate_source(
    witness: &program::Witness,
    labels: impl IntoIterator<Item = (usize, String)>,
) -> String {
    let errors = witness.errors().iter().map(|(line, code)| (*line, format!("error[{code}]")));
    // The parts of a violation stand for its error.
    let parts = witness.get_trace().into_iter().flat_map(Trace::list_labels);
    let errors = errors.filter(|(_, text)| witness.get_trace().is_none() || text != "error[error]");
    let labels = labels.into_iter().chain(parts.map(|(line, name)| (line, name.into())));
    let by_line = labels.chain(errors).into_group_map().into_iter();
    let comments = by_line.map(|(line, labels)| (line, format!("// {}", labels.join(", "))));
    witness.source_with(&comments.collect_vec())
}
