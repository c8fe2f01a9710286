//! Functions over the types and calls of a [`Prelude`](crate::prelude::Prelude): their syntax, and
//! the facts from which `rules/typed.kr` derives rustc's.

mod constant;
mod describe;
mod draft;
mod encode;
mod facts;
mod lifetimes;
mod lower;
mod merge;
mod normalize;
mod parse;
mod place;
mod print;
mod reduce;
mod slots;
mod syntax;
mod to_draft;
mod transfer;
mod universe;
mod vocabulary;

pub(crate) use draft::{Draft, DraftNode, DraftOperand, Shape};
pub(crate) use encode::{NodeSource, emit_function};
pub(crate) use facts::{
    FactSink, FactValue, INPUTS, Mode, NodeId, NodeKind, NodePart, OperandId, decode_id, emit,
    emit_callee, emit_frame, emit_place, emit_scope_bounds, emit_variable, get_lifetime_region,
};
pub(crate) use parse::{parse_function, parse_function_over};
pub(crate) use place::{Projection, walk_path};
pub(crate) use print::Layout;
pub(crate) use slots::{count_slots, emit_argument_slots, emit_place_slots, emit_slots};
pub(crate) use syntax::{Function, MAX_PARAMETERS};
pub(crate) use vocabulary::{Form, Instance, TypeIndex, TypedPlace, Vocabulary};
