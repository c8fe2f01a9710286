//! The trait that each statement form implements. Forms import this module as their prelude.

pub(super) use std::fmt::{self, Formatter};

use kanren::{Name, Result};

pub(super) use super::facts::{FactSink, Region, row};
pub(super) use super::parser::SketchParser;
pub(super) use super::types::{TypeError, require};
pub(super) use super::{Lifetime, Place, Rvalue, Type, Variable};

/// A kind of line. Its semantics are in the file of the same name in `rules/statements/`.
pub(crate) trait StatementForm: Copy {
    const CONTROL: Control = Control::Next;
    const DECLARES_VARIABLE: bool = false;
    /// The line that opens this form in enumerated skeletons, if it is a compound statement.
    const HEADER: Option<Self> = None;
    /// The input relations that [`Self::emit_facts`] uses.
    const INPUTS: &[&str] = &[];
    /// The item that the printed line calls.
    const SUPPORT_ITEM: Option<&str> = None;
    /// The form's share of the complexity cost, which orders the functions of one size.
    const COST: u32 = 0;

    /// Returns `None` if the next line has another form. The caller then backtracks.
    fn parse(parser: &mut SketchParser) -> Parsed<Self>;

    fn print(self, context: PrintContext, f: &mut Formatter) -> fmt::Result;

    /// Type inference, renaming and simplification are generic over the operands.
    fn operands_mut(&mut self) -> Operands<'_> {
        Operands::default()
    }

    /// Checks the form's own restrictions on `ty`, the type of its annotation or rvalue.
    fn check_type(self, _ty: Type) -> Result<(), TypeError> {
        Ok(())
    }

    /// Calls `add` with each candidate and its type. [`Self::check_type`] then filters them.
    fn enumerate(_hole: Hole, _domain: &OperandDomain, _add: impl FnMut(Self, Type)) {}

    /// Emits the facts other than those of its type and its rvalue. `local` identifies the line.
    /// The default suits unary input relations.
    fn emit_facts(self, local: Variable, emit: &mut impl FactSink) {
        Self::INPUTS.iter().for_each(|input| emit(input, row![local]));
    }

    fn compute_cost(self) -> u32 {
        Self::COST
    }
}

/// A line's effect on control flow and scopes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Control {
    /// The line is part of the signature, and takes effect on entry.
    Entry,
    Next,
    Return,
    Open(ScopeKind),
    /// Closes the first arm of a conditional and opens the second.
    Else,
    Close,
}

impl Control {
    pub fn is_brace(self) -> bool {
        self.opens_scope() || self.closes_scope()
    }

    pub fn opens_scope(self) -> bool {
        matches!(self, Control::Open(_) | Control::Else)
    }

    /// Such a line does not count toward the size of a function.
    pub fn closes_scope(self) -> bool {
        matches!(self, Control::Else | Control::Close)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScopeKind {
    Block,
    Conditional,
    Loop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Hole {
    Parameter(Lifetime),
    /// `let a = _;`
    Initializer,
    /// `_;`, for any statement after which control passes to the next line.
    Statement,
    Return(Lifetime),
}

/// A line of a skeleton.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SkeletonSlot<L> {
    Fixed(L),
    Hole(Hole),
}

impl<L> SkeletonSlot<L> {
    /// Parses `_` as `hole`, or else an rvalue from which `build` makes the line.
    pub fn parse(parser: &mut SketchParser, hole: Hole, build: impl Fn(Rvalue) -> L) -> Parsed<L> {
        let rvalue = (!parser.accept("_")).then(|| Rvalue::parse(parser)).transpose()?;
        Ok(Some(rvalue.map(build).map_or(SkeletonSlot::Hole(hole), SkeletonSlot::Fixed)))
    }
}

pub(crate) type Parsed<L> = Result<Option<SkeletonSlot<L>>>;

#[derive(Clone, Copy)]
pub(crate) struct PrintContext<'a> {
    /// The name of each variable, by index.
    pub names: &'a [Name],
    /// `name` or `mut name`, for the variable that the line declares.
    pub binding: &'a dyn fmt::Display,
}

#[derive(Default)]
pub(crate) struct Operands<'a> {
    /// The assigned place, which must have the type of `rvalue`.
    pub target: Option<&'a mut Place>,
    pub rvalue: Option<&'a mut Rvalue>,
    pub annotation: Option<&'a mut Type>,
    pub lifetime: Option<&'a mut Lifetime>,
}

/// The well-typed operands from which candidates are built.
pub(crate) struct OperandDomain {
    pub places: Vec<(Place, Type)>,
    pub rvalues: Vec<(Rvalue, Type)>,
    pub annotations: Vec<Type>,
}

/// In [`StatementForm::parse`], returns "another form" unless `$condition` holds.
macro_rules! guard {
    ($condition:expr) => {
        let true = $condition else { return Ok(None) };
    };
}

pub(super) use guard;
