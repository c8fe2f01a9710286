//! The Scheme reader: a compiler from faster-miniKanren's surface syntax to the IR.
//!
//! There is no Scheme interpreter and no macro expander. miniKanren's macros are special forms,
//! constant expressions are evaluated at compile time, and higher-order procedures are removed by
//! specialization and lambda lifting. Any other Scheme form is an error where it is used.

pub(super) mod atom;
mod closure;
mod compiler;
mod datum;
mod definitions;
mod forms;
mod goals;
pub(super) mod keywords;
pub(super) mod lexer;
mod lift;
mod parser;
mod terms;
mod top_level;

pub(super) use definitions::Definitions;
pub(super) use top_level::read;
