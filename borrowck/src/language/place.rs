//! Variables and places, as in MIR.

use std::fmt;

use kanren::Name;

use super::types::{BaseType, Type, TypeError};

/// A variable or a temporary, identified by the index of the line that defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Variable(pub u8);

impl Variable {
    pub fn from_index(index: usize) -> Variable {
        Variable(u8::try_from(index).expect("the size of a function is bounded"))
    }

    pub fn index(self) -> usize {
        self.0.into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Field {
    Whole,
    First,
    Second,
}

impl Field {
    pub const ALL: [Field; 3] = [Field::Whole, Field::First, Field::Second];

    pub fn as_suffix(self) -> &'static str {
        ["", ".0", ".1"][self as usize]
    }
}

/// A variable, then up to two dereferences, then an optional field projection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Place {
    pub variable: Variable,
    pub deref_count: u8,
    pub field: Field,
}

impl Place {
    pub fn infer_type(self, variable_type: Type) -> Result<Type, TypeError> {
        let whole = (0..self.deref_count).try_fold(variable_type, |ty, _| ty.to_referent());
        match (whole.ok_or(TypeError::InvalidDeref)?, self.field) {
            (whole, Field::Whole) => Ok(whole),
            (whole, _) if whole == Type::PAIR => Ok(Type::from_base(BaseType::Struct)),
            _ => Err(TypeError::InvalidField),
        }
    }

    pub fn display(self, names: &[Name]) -> impl fmt::Display {
        let (derefs, name) = (&"**"[..self.deref_count.into()], &names[self.variable.index()]);
        fmt::from_fn(move |f| match self.field.as_suffix() {
            field if field.is_empty() || derefs.is_empty() => write!(f, "{derefs}{name}{field}"),
            field => write!(f, "({derefs}{name}){field}"),
        })
    }
}
