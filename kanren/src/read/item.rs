//! The results of reading a source: its queries, tests, output and changes to the program.

use std::fmt;

use crate::answer::Answer;
use crate::error::{Error, format_count};
use crate::ir::Query;
use crate::program::Program;
use crate::term::{Name, Term, Var};

/// A top-level item of a source, for the caller to run or print.
#[derive(Clone, Debug)]
pub enum Item {
    /// A query to run.
    Query(PreparedQuery),
    /// The query for every row of an `.output` relation.
    Output(PreparedQuery),
    /// A Scheme `test` form.
    Test(SchemeTest),
    /// The error in a `test` form that cannot be compiled. Other forms are unaffected.
    UnreadableTest(Error),
    /// The output of a Scheme `printf` or `display`.
    Print(String),
    /// A change that an entry at the prompt made to the program.
    Changed(ProgramChange),
}

/// A query, with a snapshot of the program that it runs against.
#[derive(Clone, Debug)]
pub struct PreparedQuery {
    /// The snapshot, which later redefinitions do not affect.
    pub program: Program,
    /// The query.
    pub query: Query,
    /// The syntax of the query, in which its answers should be printed.
    pub syntax: Syntax,
}

/// A query and its expected answers in classic order.
#[derive(Clone, Debug)]
pub struct SchemeTest {
    /// The title in the form, or else its `FILE:LINE`.
    pub title: String,
    /// The query.
    pub prepared: PreparedQuery,
    /// The list of answers as Scheme reifies them, with symbols such as `_.0` for variables.
    pub expected: Term,
}

impl SchemeTest {
    /// Whether `answers` are the expected ones, in the expected order.
    pub fn matches_answers(&self, answers: &[Answer]) -> bool {
        let actual = Term::list(answers.iter().map(Answer::to_datum));
        actual.substitute(|Var(number)| Term::symbol(format!("_.{number}"))) == self.expected
    }
}

/// A surface syntax for relations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Clauses, as in `.kr` and `.dl` files.
    Kanren,
    /// miniKanren's forms, as in `.scm` files.
    Scheme,
}

impl Syntax {
    /// Scheme if `name` ends in `.scm`, `.ss` or `.rkt`, and otherwise clauses.
    pub fn from_file_name(name: &str) -> Syntax {
        match name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).as_deref() {
            Some("scm" | "ss" | "rkt") => Syntax::Scheme,
            _ => Syntax::Kanren,
        }
    }
}

/// A change to a program. It displays as a message for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProgramChange {
    /// A relation was defined under this unused name.
    Defined(Name),
    /// A new relation replaced or shadowed the one of this name.
    Redefined(Name),
    /// Clauses were added to a relation.
    Extended {
        /// The relation's name.
        relation: Name,
        /// The number of new clauses.
        added_count: usize,
        /// The number of old and new clauses.
        total_count: usize,
    },
    /// A relation is called, but is not defined yet.
    ForwardReference {
        /// The relation's name.
        name: Name,
        /// The defined relation of which `name` may be a misspelling.
        suggestion: Option<Name>,
    },
    /// The relation of this name is now tabled.
    Tabled(Name),
    /// A relation is not defined yet, and will be tabled when it is.
    TabledEarly {
        /// The relation's name.
        name: Name,
        /// The defined relation of which `name` may be a misspelling.
        suggestion: Option<Name>,
    },
    /// The relation of this name was removed.
    Dropped(Name),
    /// A named rule was removed.
    DroppedRule {
        /// The rule's name.
        rule: Name,
        /// The relation that it belonged to.
        relation: Name,
    },
}

impl fmt::Display for ProgramChange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Defined(name) => write!(f, "defined {name}"),
            Self::Redefined(name) => write!(f, "redefined {name}"),
            Self::Extended { relation, added_count, total_count } => {
                let added = format_count(*added_count, "clause");
                write!(f, "added {added} to {relation}, which now has {total_count}")
            }
            Self::ForwardReference { name, suggestion }
            | Self::TabledEarly { name, suggestion } => {
                let usage = if let Self::TabledEarly { .. } = self { "tabled" } else { "called" };
                write!(f, "{name} is {usage}, but not defined yet")?;
                suggestion.iter().try_for_each(|other| write!(f, "; did you mean {other}?"))
            }
            Self::Tabled(name) => write!(f, "tabled {name}"),
            Self::Dropped(name) => write!(f, "dropped {name}"),
            Self::DroppedRule { rule, relation } => write!(f, "dropped rule {rule} of {relation}"),
        }
    }
}
