//! A relational engine in the style of miniKanren, with bottom-up Datalog and abduction.
//!
//! Start from a [`Program`]. [`Program::ask`] answers a query with Rust values, and
//! [`Program::run`] with [`Answer`]s under [`Options`] and [`Limits`].
//!
//! | To | See |
//! |---|---|
//! | write relations in Rust, or load them | [`embed`], [`read`], [`session`] |
//! | inspect or format them | [`ir`], [`constraint`], [`print`](mod@print) |
//! | choose, observe or implement a search order | [`search`] |
//! | evaluate and explain declared relations | [`facts`], [`fixpoint`], [`proof`] |
//! | find the minimal inputs that derive a goal | [`backward`] |

mod answer;
pub mod backward;
pub mod constraint;
pub mod embed;
mod error;
pub mod facts;
pub mod fixpoint;
pub mod ir;
mod limits;
pub mod print;
mod program;
pub mod proof;
pub mod read;
mod run;
pub mod search;
pub mod session;
mod source;
mod store;
mod term;

pub use answer::Answer;
pub use error::{Diagnostic, Error, Result, format_count};
pub use limits::{Cutoff, Limits, Stop};
pub use program::Program;
pub use run::{Options, Progress, Run};
pub use source::{Source, Span};
pub use term::{Atom, Name, Parts, Term, TermRef, Token, Var, View};
