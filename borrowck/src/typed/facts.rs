//! The encoding of nodes as facts, for the input relations of `rules/typed/nodes.kr`. A whole
//! function and each choice of the search are encoded by the same functions.

use std::iter::zip;

use kanren::Term;

use super::place::{Projection, walk_path};
use super::transfer::{Transfer, list_lifetime_bounds};
use crate::language::impl_from;
use crate::prelude::{
    Definitions, Lifetime, MAX_ARITY, Mutability, Trait, Type, Variance, split_identifiers,
};

pub(crate) const INPUTS: [&str; 39] = [
    "node",
    "parent",
    "starts_else",
    "binds",
    "point",
    "argument",
    "target",
    "mode",
    "activates",
    "base",
    "length",
    "selects",
    "enters_destructor",
    "dereferences",
    "reference_position",
    "place_position",
    "has_copy_type",
    "has_drop_type",
    "call_region",
    "value_region",
    "callee_bound",
    "calls_function",
    "calls_constructor",
    "variable_region",
    "position_sign",
    "observed_by_drop",
    "has_drop_glue",
    "position_bound",
    "annotation",
    "lifetime",
    "elided",
    "declared_bound",
    "lacks_mut",
    "unnamed",
    "whole_path",
    "out_of_scope",
    "written_as",
    "written_call",
    "written_name",
];

/// One column of a fact.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FactValue {
    Number(usize),
    Symbol(&'static str),
    Text(String),
}

impl FactValue {
    pub fn to_term(&self) -> Term {
        match self {
            FactValue::Number(number) => (*number as i64).into(),
            FactValue::Symbol(name) => Term::symbol(*name),
            FactValue::Text(text) => Term::string(text.as_str()),
        }
    }
}

/// A callback that receives each fact as a relation name and a row.
pub(crate) type FactSink<'a> = &'a mut dyn FnMut(&'static str, &[FactValue]);

/// The number of a node, and of its variable.
pub(crate) type NodeId = usize;

/// A node, and 0 for its target or else the number of an argument.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OperandId(pub NodeId, pub usize);

/// A node has this many ids for its operands, and as many for its points. The evaluator's index of
/// the edges is as long as the greatest id.
const IDS_PER_NODE: usize = MAX_ARITY + ROLES.len();
const REGIONS_PER_NODE: usize = 1 << 10;
const FIRST_CALL_REGION: usize = 1 << 7;

/// The points of a node, after those of its arguments.
const ROLES: [&str; 8] = ["call", "store", "finish", "skip", "death", "break", "return", "unwind"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum NodeKind {
    Parameter,
    Let,
    Declare,
    Temporary,
    Effect,
    Return,
    Break,
    Block,
    If,
    While,
    Loop,
}

impl NodeKind {
    pub fn get_name(self) -> &'static str {
        let names = [
            "parameter",
            "let",
            "declare",
            "temporary",
            "effect",
            "return",
            "break",
            "block",
            "if",
            "while",
            "loop",
        ];
        names[self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    Value,
    Borrow(Mutability),
    TwoPhase,
    Discriminant,
    Write,
    Uninitialized,
}

impl_from! {
    |number: usize| Self::Number(number);
    |name: &'static str| Self::Symbol(name);
    |text: String| Self::Text(text);
    |operand: OperandId| Self::Number(operand.0 * IDS_PER_NODE + operand.1);
    |mutability: Mutability| Self::Symbol(["shared", "mutable"][mutability as usize]);
    |kind: NodeKind| kind.get_name().into();
    |mode: Mode| match mode {
        Mode::Value => "value".into(),
        Mode::Borrow(mutability) => mutability.into(),
        Mode::TwoPhase => "two_phase".into(),
        Mode::Discriminant => "discriminant".into(),
        Mode::Write => "write".into(),
        Mode::Uninitialized => "uninitialized".into(),
    };
    |position: Lifetime| if let Lifetime::Index(index) = position { index.into() } else { "static".into() };
}

/// Passes one fact to a [`FactSink`].
macro_rules! emit {
    ($sink:expr, $relation:literal $(, $value:expr)*) => { $sink($relation, &[$($value.into()),*]) };
}
pub(crate) use emit;

/// The region for a lifetime of the callee of `node`.
fn get_call_region(node: NodeId, lifetime: Lifetime) -> FactValue {
    match lifetime {
        Lifetime::Index(index) => (node * REGIONS_PER_NODE + FIRST_CALL_REGION + index).into(),
        other => other.into(),
    }
}

/// The region for a lifetime of the function's own signature.
pub(crate) fn get_lifetime_region(lifetime: Lifetime) -> FactValue {
    get_call_region(0, lifetime)
}

/// A part of a node that has an id.
pub(crate) enum NodePart {
    /// A point at which its variable goes out of scope.
    ScopeEnd,
    /// A region of its callee, or for node 0 a lifetime.
    CallRegion(usize),
    /// Any other point, an operand, or a region of its variable.
    Own(usize),
}

/// The node and the part that `id` stands for in a column of this `sort`.
pub(crate) fn decode_id(id: usize, sort: &str) -> (NodeId, NodePart) {
    let stride = if sort == "region" { REGIONS_PER_NODE } else { IDS_PER_NODE };
    let part = match (sort, id % stride) {
        ("statement" | "variable" | "node", _) => return (id, NodePart::Own(0)),
        ("point", offset) if offset >= MAX_ARITY + ROLES.len() / 2 => NodePart::ScopeEnd,
        ("region", offset @ FIRST_CALL_REGION..) => {
            NodePart::CallRegion(offset - FIRST_CALL_REGION)
        }
        (_, offset) => NodePart::Own(offset),
    };
    (id / stride, part)
}

/// Allocates the points and operands of `node`, and at most the given numbers of regions.
pub(crate) fn emit_frame(
    node: NodeId,
    arity: usize,
    (position_count, region_count): (usize, usize),
    sink: FactSink,
) {
    let (first, arity) = (node * IDS_PER_NODE, arity.max(1));
    emit!(sink, "point", node, "entry", first);
    for (offset, role) in zip(MAX_ARITY.., ROLES) {
        emit!(sink, "point", node, role, first + offset);
    }
    for number in 1..=arity {
        let next = if number == arity { MAX_ARITY } else { number };
        emit!(sink, "argument", OperandId(node, number), node, first + number - 1, first + next);
    }
    emit!(sink, "target", OperandId(node, 0), node);
    emit!(sink, "whole_path", node, OperandId(node, MAX_ARITY + 1));
    emit!(sink, "variable_region", node, "static", "static");
    for position in 0..position_count {
        emit!(sink, "variable_region", node, position, node * REGIONS_PER_NODE + position);
    }
    for index in 0..region_count {
        emit!(sink, "call_region", node, get_call_region(node, Lifetime::Index(index)));
    }
}

fn iter_signs(variance: Variance) -> impl Iterator<Item = &'static str> {
    [variance.is_positive.then_some("positive"), variance.is_negative.then_some("negative")]
        .into_iter()
        .flatten()
}

/// Describes the type of the variable of `node`.
pub(crate) fn emit_variable(node: NodeId, ty: &Type, definitions: &Definitions, sink: FactSink) {
    let ty = ty.number_positions(&mut 0);
    for (position, variance, is_observed) in definitions.list_positions(&ty) {
        iter_signs(variance).for_each(|sign| emit!(sink, "position_sign", node, position, sign));
        if is_observed {
            emit!(sink, "observed_by_drop", node, position);
        }
    }
    for (longer, shorter) in list_lifetime_bounds(definitions.list_implied_bounds(&ty)) {
        emit!(sink, "position_bound", node, longer, shorter);
    }
    if definitions.needs_drop(&ty) {
        emit!(sink, "has_drop_glue", node);
    }
}

/// Describes the place that `path` leads to from a variable of type `root`.
pub(crate) fn emit_place(
    operand: OperandId,
    root: &Type,
    path: &[Projection],
    definitions: &Definitions,
    sink: FactSink,
) {
    let (steps, ty) = walk_path(&root.number_positions(&mut 0), path, definitions);
    emit!(sink, "length", operand, path.len());
    for (depth, (projection, owner)) in steps.iter().enumerate() {
        match (projection, owner.as_reference()) {
            (Projection::Field(variant, index), _) => {
                emit!(sink, "selects", operand, depth, variant * MAX_ARITY + index);
                if definitions.get_definition(owner).is_some_and(|own| own.has_destructor) {
                    emit!(sink, "enters_destructor", operand, depth);
                }
            }
            (Projection::Deref, Some((mutability, _))) => {
                emit!(sink, "dereferences", operand, depth, mutability);
                emit!(sink, "reference_position", operand, depth, owner.lifetimes[0]);
            }
            (Projection::Deref, None) => emit!(sink, "dereferences", operand, depth, "box"),
        }
    }
    for (own, position) in ty.iter_positions().enumerate() {
        emit!(sink, "place_position", operand, own, position);
    }
    if definitions.implements(&ty, Trait::Copy) {
        emit!(sink, "has_copy_type", operand);
    }
    if definitions.needs_drop(&ty) {
        emit!(sink, "has_drop_type", operand);
    }
}

/// Describes the callee of `node`.
pub(crate) fn emit_transfer(
    node: NodeId,
    transfer: &Transfer,
    definitions: &Definitions,
    sink: FactSink,
) {
    for (number, ty) in [&transfer.output].into_iter().chain(&transfer.inputs).enumerate() {
        for (position, (lifetime, variance, _)) in
            definitions.list_positions(ty).into_iter().enumerate()
        {
            for sign in iter_signs(variance) {
                emit!(
                    sink,
                    "value_region",
                    OperandId(node, number),
                    position,
                    get_call_region(node, lifetime),
                    sign
                );
            }
        }
    }
    for &(longer, shorter) in &transfer.bounds {
        emit!(
            sink,
            "callee_bound",
            node,
            get_call_region(node, longer),
            get_call_region(node, shorter)
        );
    }
    if transfer.is_function {
        emit!(sink, "calls_function", node);
    }
    if transfer.is_constructor {
        emit!(sink, "calls_constructor", node);
    }
}

/// Records that the source of `node` has the identifiers in `text`.
pub(crate) fn emit_names(node: NodeId, text: &str, sink: FactSink) {
    split_identifiers(text).for_each(|name| emit!(sink, "written_name", node, name.to_owned()));
}

/// Records that the source of `node` calls the function or constructor with this `path`.
pub(crate) fn emit_callee(node: NodeId, path: &str, sink: FactSink) {
    emit!(sink, "written_call", node, path.to_owned());
    emit_names(node, path, sink);
}

/// States that the variable of `node` is in scope at no point of an earlier node, nor before its own
/// store. The rules can derive that, but not the grounder, which would instantiate them there.
pub(crate) fn emit_scope_bounds(node: NodeId, sink: FactSink) {
    for earlier in 0..node {
        ROLES.into_iter().for_each(|role| emit!(sink, "out_of_scope", node, earlier, role));
    }
    ["store", "skip"].into_iter().for_each(|role| emit!(sink, "out_of_scope", node, node, role));
}
