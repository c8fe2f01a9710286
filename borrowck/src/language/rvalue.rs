//! Rvalues, as in MIR: the expressions that a statement evaluates.

use std::fmt;

use kanren::{Name, Result};

use super::facts::{FactSink, Region, row};
use super::parser::SketchParser;
use super::types::{TypeError, require};
use super::{BaseType, Mutability, Place, Type, Variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Rvalue {
    /// `0`, `S` or `(S, S)`.
    Constant(BaseType),
    /// A copy or a move of a place.
    Use(Place),
    /// `&place` or `&mut place`.
    Ref(Mutability, Place),
    /// `get(&mut place)`: a call that returns a reborrow of its argument.
    Get(Place),
}

impl Rvalue {
    pub fn parse(parser: &mut SketchParser) -> Result<Rvalue> {
        Ok(if parser.peek().parse::<i32>().is_ok() {
            parser.advance();
            Rvalue::Constant(BaseType::Integer)
        } else if let Some(base) = parser.accept_struct() {
            Rvalue::Constant(base)
        } else if parser.accept("get (") {
            parser.expect("& mut")?;
            let place = parser.parse_place()?;
            parser.expect(")")?;
            Rvalue::Get(place)
        } else if parser.accept("&") {
            Rvalue::Ref(parser.parse_mutability(), parser.parse_place()?)
        } else {
            Rvalue::Use(parser.parse_place()?)
        })
    }

    pub fn display(self, names: &[Name]) -> impl fmt::Display {
        fmt::from_fn(move |f| match self {
            Rvalue::Constant(BaseType::Integer) => f.write_str("0"),
            Rvalue::Constant(base) => write!(f, "{}", Type::from_base(base).display(None)),
            Rvalue::Use(place) => write!(f, "{}", place.display(names)),
            Rvalue::Ref(Mutability::Shared, place) => write!(f, "&{}", place.display(names)),
            Rvalue::Ref(Mutability::Mutable, place) => write!(f, "&mut {}", place.display(names)),
            Rvalue::Get(place) => write!(f, "get(&mut {})", place.display(names)),
        })
    }

    /// The item that the printed rvalue calls.
    pub fn get_support_item(self) -> Option<&'static str> {
        match self {
            Rvalue::Get(_) => Some("fn get<T>(value: &mut T) -> &mut T {\n    value\n}\n"),
            Rvalue::Constant(_) | Rvalue::Use(_) | Rvalue::Ref(..) => None,
        }
    }

    pub fn place_mut(&mut self) -> Option<&mut Place> {
        match self {
            Rvalue::Constant(_) => None,
            Rvalue::Use(place) | Rvalue::Ref(_, place) | Rvalue::Get(place) => Some(place),
        }
    }

    pub fn base_type_mut(&mut self) -> Option<&mut BaseType> {
        match self {
            Rvalue::Constant(base) => Some(base),
            Rvalue::Use(_) | Rvalue::Ref(..) | Rvalue::Get(_) => None,
        }
    }

    /// The borrow that it makes, directly or as the argument of a call.
    pub fn as_borrow(self) -> Option<(Mutability, Place)> {
        match self {
            Rvalue::Ref(mutability, place) => Some((mutability, place)),
            Rvalue::Get(place) => Some((Mutability::Mutable, place)),
            Rvalue::Constant(_) | Rvalue::Use(_) => None,
        }
    }

    /// Replaces a call with the borrow inside it.
    pub fn simplify(self) -> Option<Rvalue> {
        match self {
            Rvalue::Get(place) => Some(Rvalue::Ref(Mutability::Mutable, place)),
            Rvalue::Constant(_) | Rvalue::Use(_) | Rvalue::Ref(..) => None,
        }
    }

    pub fn infer_type(self, place_type: Option<Type>) -> Result<Type, TypeError> {
        let place_type = place_type.ok_or(TypeError::OutOfScope);
        let borrow = |kind| place_type?.to_reference(kind).ok_or(TypeError::TooManyReferences);
        match self {
            Rvalue::Constant(base) => Ok(Type::from_base(base)),
            Rvalue::Use(_) => place_type,
            Rvalue::Ref(mutability, _) => borrow(mutability),
            Rvalue::Get(_) => {
                require(place_type?.outer.is_none(), TypeError::GetOfReference)?;
                borrow(Mutability::Mutable)
            }
        }
    }

    /// Rejects a use of a reference, which rustc would coerce to a reborrow. `ty` is its type.
    pub fn reject_implicit_reborrow(self, ty: Type) -> Result<(), TypeError> {
        require(ty.outer.is_none() || self.as_borrow().is_some(), TypeError::ImplicitReborrow)
    }

    pub fn emit_facts(self, local: Variable, emit: &mut impl FactSink) {
        match self {
            Rvalue::Use(Place { variable, deref_count, field }) => {
                emit("takes", row![local, variable, deref_count, field]);
            }
            Rvalue::Get(_) => emit("gets", row![local]),
            Rvalue::Constant(_) | Rvalue::Ref(..) => {}
        }
        if let Some((mutability, Place { variable, deref_count, field })) = self.as_borrow() {
            emit("borrows", row![local, mutability, variable, deref_count, field]);
            emit("borrow_origin", row![local, Region::Borrow(local)]);
        }
    }
}
