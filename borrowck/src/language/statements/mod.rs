//! The statement forms, one in each file, and the dispatch over them.

pub mod assign;
pub mod block;
pub mod if_else;
pub mod keep;
pub mod let_init;
pub mod let_uninit;
pub mod parameter;
pub mod return_value;
pub mod while_loop;

use super::form::*;
use super::{BaseType, Field, MovePath, Mutability};

macro_rules! define_lines {
    ($($module:ident::$form:ident = $rank:literal,)*) => {
        /// A parameter or one line of a body. Braces are lines too, so the syntax is not recursive.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub(crate) enum Line { $($form($module::$form) = $rank,)* }

        impl Line {
            /// The lines that open a compound statement.
            pub fn iter_headers() -> impl Iterator<Item = Line> + Clone {
                [$($module::$form::HEADER.map(Line::$form)),*].into_iter().flatten()
            }

            /// The input relations whose facts depend on what fills a skeleton. A name may repeat.
            pub fn list_inputs() -> Vec<&'static str> {
                [$($module::$form::INPUTS,)* &COMMON_INPUTS].concat()
            }

            pub fn parse(parser: &mut SketchParser) -> kanren::Result<SkeletonSlot<Line>> {
                let start = parser.offset;
                $(match $module::$form::parse(parser)? {
                    Some(SkeletonSlot::Fixed(form)) => return Ok(SkeletonSlot::Fixed(Line::$form(form))),
                    Some(SkeletonSlot::Hole(hole)) => return Ok(SkeletonSlot::Hole(hole)),
                    None => parser.offset = start,
                })*
                Err(parser.report_expected("a statement"))
            }

            pub fn enumerate(hole: Hole, domain: &OperandDomain, mut add: impl FnMut(Line, Type)) {
                $($module::$form::enumerate(hole, domain, |form, ty| {
                    if form.check_type(ty).is_ok() { add(Line::$form(form), ty) }
                });)*
            }
        }

        /// Evaluates `$body` with `$value` bound to the line's form, and `$alias` to its type.
        macro_rules! dispatch {
            ($line:expr, $value:tt: $alias:ident => $body:expr) => {
                match $line {$(Line::$form($value) => {
                    #[allow(dead_code)]
                    type $alias = $module::$form;
                    $body
                })*}
            };
        }
    };
}

// Forms are parsed and enumerated in this order. `Assign` has no keyword, so it must be last.
// The discriminant orders functions of equal cost.
define_lines! {
    parameter::Parameter = 0,
    block::Block = 6,
    if_else::If = 7,
    while_loop::While = 8,
    if_else::Else = 9,
    block::Close = 10,
    return_value::Return = 5,
    let_init::LetInit = 1,
    let_uninit::LetUninit = 2,
    keep::Keep = 4,
    assign::Assign = 3,
}

/// The input relations for bindings, rvalues and types, which all forms share.
const COMMON_INPUTS: [&str; 8] =
    ["lacks_mut", "takes", "borrows", "gets", "layer", "plain", "borrow_origin", "part"];

impl Line {
    pub const ELSE: Line = Line::Else(if_else::Else);
    pub const CLOSE: Line = Line::Close(block::Close);

    pub fn control(self) -> Control {
        dispatch!(self, _: Form => Form::CONTROL)
    }

    pub fn declares_variable(self) -> bool {
        dispatch!(self, _: Form => Form::DECLARES_VARIABLE)
    }

    pub fn get_support_item(self) -> Option<&'static str> {
        dispatch!(self, _: Form => Form::SUPPORT_ITEM)
    }

    pub fn print(self, context: PrintContext, f: &mut Formatter) -> fmt::Result {
        dispatch!(self, form: Form => form.print(context, f))
    }

    pub fn compute_cost(self) -> u32 {
        dispatch!(self, form: Form => form.compute_cost())
    }

    pub fn operands_mut(&mut self) -> Operands<'_> {
        dispatch!(self, form: Form => form.operands_mut())
    }

    /// The type of the annotation or rvalue, if any. `source_type` is that of [`Line::source`].
    pub fn infer_type(mut self, source_type: Option<Type>) -> Result<Option<Type>, TypeError> {
        let ty = match self.operands_mut() {
            Operands { annotation: Some(ty), .. } => *ty,
            Operands { rvalue: Some(rvalue), .. } => rvalue.infer_type(source_type)?,
            Operands { annotation: None, rvalue: None, .. } => return Ok(None),
        };
        dispatch!(self, form: Form => form.check_type(ty)).map(|()| Some(ty))
    }

    pub fn rvalue(mut self) -> Option<Rvalue> {
        self.operands_mut().rvalue.copied()
    }

    pub fn lifetime(mut self) -> Option<Lifetime> {
        self.operands_mut().lifetime.copied()
    }

    pub fn target(mut self) -> Option<Place> {
        self.operands_mut().target.copied()
    }

    /// The place that the rvalue reads or borrows.
    pub fn source(self) -> Option<Place> {
        self.rvalue()?.place_mut().copied()
    }

    /// The places that the line mentions, from left to right.
    pub fn iter_places(self) -> impl Iterator<Item = Place> {
        self.target().into_iter().chain(self.source())
    }

    pub fn iter_places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        let Operands { target, rvalue, .. } = self.operands_mut();
        target.into_iter().chain(rvalue.and_then(Rvalue::place_mut))
    }

    pub fn find_first_field(self) -> Option<Field> {
        self.iter_places().map(|place| place.field).find(|&field| field != Field::Whole)
    }

    /// The base type that is written in an annotation or as a constant.
    pub fn base_type_mut(&mut self) -> Option<&mut BaseType> {
        let Operands { annotation, rvalue, .. } = self.operands_mut();
        annotation.map(|ty| &mut ty.base).or_else(|| rvalue?.base_type_mut())
    }

    pub fn base_type(mut self) -> Option<BaseType> {
        self.base_type_mut().copied()
    }

    /// The variables that the line assigns or mutably borrows, and that therefore need `mut`.
    pub fn iter_mutated_variables(self) -> impl Iterator<Item = Variable> {
        let borrow = self.rvalue().and_then(Rvalue::as_borrow);
        let borrow = borrow.filter(|&(mutability, _)| mutability == Mutability::Mutable);
        let places = self.target().into_iter().chain(borrow.map(|(_, place)| place));
        places.filter(|place| place.deref_count == 0).map(|place| place.variable)
    }
}

/// A parameter or a simple statement at a fixed index, with its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TypedLine {
    /// The variable that `line` declares, or else the temporary that holds its value.
    pub local: Variable,
    pub line: Line,
    /// The type of `local`.
    pub ty: Type,
}

impl TypedLine {
    /// Every fact mentions `local`, so lines at different indexes share none.
    pub fn emit_facts(self, emit: &mut impl FactSink) {
        let TypedLine { local, line, ty } = self;
        let universal = line.lifetime().filter(|_| line.declares_variable());
        for (depth, mutability) in (0u32..).zip(ty.iter_references()) {
            let region = universal.map_or(Region::Reference(local, depth), Region::Universal);
            emit("layer", row![local, depth, mutability, region]);
        }
        if ty.outer.is_none() {
            emit("plain", row![local, ty.base]);
        }
        dispatch!(line, form: Form => form.emit_facts(local, emit));
        let fields = if ty == Type::PAIR { &Field::ALL[..] } else { &[Field::Whole] };
        for &field in fields.iter().filter(|_| line.declares_variable()) {
            emit("part", row![local, field, MovePath(local, field)]);
        }
        line.rvalue().inspect(|rvalue| rvalue.emit_facts(local, emit));
    }
}
