//! A `serde` serializer from Rust values to terms.

use std::fmt::Display;

use serde::ser::{self, Serialize, Serializer};

use super::error::{build_error, increment_depth};
use crate::error::{Error, Result};
use crate::term::{Atom, Term, Token};

/// A value that converts to a term: a [`Term`], or anything that `serde` can serialize.
///
/// ```
/// use kanren::embed::ToTerm;
///
/// assert_eq!((1, Some("tea")).to_term()?.to_string(), r#"[1, Some("tea")]"#);
/// # Ok::<(), kanren::Error>(())
/// ```
pub trait ToTerm {
    /// The term that encodes this value, according to the table in [`embed`](crate::embed).
    ///
    /// # Errors
    /// If the value has a float, an integer outside `i64` or a skipped field, or nests too deeply.
    fn to_term(&self) -> Result<Term>;
}

impl ToTerm for Term {
    fn to_term(&self) -> Result<Term> {
        Ok(self.clone())
    }
}

impl<T: Serialize + ?Sized> ToTerm for T {
    fn to_term(&self) -> Result<Term> {
        let mut tokens = Vec::new();
        self.serialize(Encoder { tokens: &mut tokens, depth: 0 })?;
        Term::from_tokens(tokens).ok_or_else(|| build_error("a value miscounted its fields"))
    }
}

impl ser::Error for Error {
    fn custom<T: Display>(message: T) -> Error {
        build_error(message)
    }
}

/// Emits the tokens of one value, or of its parts, in prefix order.
struct Encoder<'a> {
    tokens: &'a mut Vec<Token>,
    depth: usize,
}

impl Encoder<'_> {
    fn emit_atom(self, atom: Atom) -> Result<()> {
        self.tokens.push(Token::Atom(atom));
        Ok(())
    }

    fn emit_functor(self, name: &str, arity: usize) -> Result<Self> {
        self.tokens.push(Token::Compound(name.into(), arity as u32));
        Ok(self)
    }

    fn encode_part(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        value.serialize(Encoder { tokens: self.tokens, depth: increment_depth(self.depth)? })
    }

    fn encode_item(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        self.tokens.push(Token::Pair);
        self.encode_part(value)
    }
}

macro_rules! impl_integers {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(self, value: $type) -> Result<()> {
            let message = || format!("{value} does not fit in a 64-bit signed integer");
            self.emit_atom(Atom::Int(i64::try_from(value).map_err(|_| build_error(message()))?))
        }
    )*};
}

impl Serializer for Encoder<'_> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    impl_integers!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64);
    impl_integers!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);
    impl_integers!(serialize_i128: i128, serialize_u128: u128);

    fn serialize_bool(self, value: bool) -> Result<()> {
        self.emit_atom(Atom::Bool(value))
    }

    fn serialize_f32(self, value: f32) -> Result<()> {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Result<()> {
        Err(build_error(format!("the floating-point number {value} has no term")))
    }

    fn serialize_char(self, value: char) -> Result<()> {
        self.collect_str(&value)
    }

    fn serialize_str(self, value: &str) -> Result<()> {
        self.emit_atom(Atom::Str(value.into()))
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<()> {
        self.collect_seq(value)
    }

    fn serialize_none(self) -> Result<()> {
        self.serialize_unit_struct("None")
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        self.emit_functor("Some", 1)?.encode_part(value)
    }

    fn serialize_unit(self) -> Result<()> {
        self.emit_atom(Atom::Nil)
    }

    fn serialize_unit_struct(self, name: &str) -> Result<()> {
        self.emit_atom(Atom::Symbol(name.into()))
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<()> {
        self.emit_atom(Atom::Symbol(variant.into()))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(mut self, _: &str, value: &T) -> Result<()> {
        self.encode_part(value)
    }

    fn serialize_newtype_variant<T>(self, _: &str, _: u32, variant: &str, value: &T) -> Result<()>
    where
        T: Serialize + ?Sized,
    {
        self.emit_functor(variant, 1)?.encode_part(value)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self> {
        Ok(self)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self> {
        Ok(self)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self> {
        Ok(self)
    }

    fn serialize_tuple_struct(self, name: &str, arity: usize) -> Result<Self> {
        self.emit_functor(name, arity)
    }

    fn serialize_struct(self, name: &str, arity: usize) -> Result<Self> {
        self.emit_functor(name, arity)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, name: &str, arity: usize) -> Result<Self> {
        self.emit_functor(name, arity)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, name: &str, arity: usize) -> Result<Self> {
        self.emit_functor(name, arity)
    }
}

/// Implements one of serde's traits for the parts of a value.
macro_rules! impl_parts {
    ($trait:ident::$method:ident($($label:ty)?) => $write:ident, $end:expr $(, $more:item)?) => {
        impl ser::$trait for Encoder<'_> {
            type Ok = ();
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $label,)? value: &T) -> Result<()> {
                self.$write(value)
            }

            fn end(self) -> Result<()> {
                $end(self)
            }

            $($more)?
        }
    };
}

impl_parts!(SerializeSeq::serialize_element() => encode_item, Self::serialize_unit);
impl_parts!(SerializeTuple::serialize_element() => encode_item, Self::serialize_unit);
impl_parts!(SerializeTupleStruct::serialize_field() => encode_part, |_| Ok(()));
impl_parts!(SerializeTupleVariant::serialize_field() => encode_part, |_| Ok(()));
impl_parts!(SerializeStruct::serialize_field(&str) => encode_part, |_| Ok(()),
    fn skip_field(&mut self, name: &str) -> Result<()> { Err(describe_skipped_field(name)) }
);
impl_parts!(SerializeStructVariant::serialize_field(&str) => encode_part, |_| Ok(()),
    fn skip_field(&mut self, name: &str) -> Result<()> { Err(describe_skipped_field(name)) }
);
impl_parts!(SerializeMap::serialize_value() => encode_part, Self::serialize_unit,
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.tokens.push(Token::Pair);
        self.encode_item(key)
    }
);

fn describe_skipped_field(field: &str) -> Error {
    build_error(format!("fields are positional, so `{field}` cannot be skipped"))
}
