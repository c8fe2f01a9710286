//! Compilation by mode, as in Mercury: a second tier of code for the hot calls of a search.
//!
//! A *variant* of a procedure takes some arguments as inputs and returns the others. It creates and
//! binds no variable, so it needs no trail and no occurs check. Its clauses are a decision tree,
//! which makes a choice point only if two heads match.
//!
//! Unlike in Mercury, nothing is declared or proved about modes. Variants are compiled on demand,
//! and code that meets what it cannot do, such as a test of an unbound variable, stops at a
//! [`ResumePoint`]. The machine then deoptimizes its frames, as a JIT compiler's runtime does.

mod body;
mod code;
mod compiler;
mod condition;
mod decision_tree;
mod emitter;
mod frames;
mod interpreter;
mod operations;
mod profile;
mod solver;
mod symbolic;
mod term;
mod value;

pub(super) use code::{
    ClausePosition, DirectionalCode, MAX_ARITY, MAX_INLINED_STEPS, Mode, ResumePoint, StartedCall,
};
pub(super) use compiler::link_variant;
pub(super) use frames::Activation;
pub(super) use interpreter::{InterpreterBounds, StopReason};
pub(super) use profile::{DirectionalCall, DirectionalState};
pub(super) use value::decode_term;
