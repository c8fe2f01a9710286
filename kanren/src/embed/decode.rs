//! A `serde` deserializer from terms to Rust values.

use std::fmt::Display;

use itertools::Itertools;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};

use super::error::{build_error, increment_depth};
use crate::answer::Answer;
use crate::error::{Diagnostic, Error, Result};
use crate::print::Kr;
use crate::term::{Atom, Term, TermRef, View};

impl Term {
    /// The Rust value that this term encodes, according to the table in [`embed`](crate::embed).
    ///
    /// ```
    /// let term = kanren::read::parse_term("[1, Some('tea)]")?;
    /// assert_eq!(term.decode::<(u8, Option<&str>)>()?, (1, Some("tea")));
    /// # Ok::<(), kanren::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the term does not match `T`, has a variable where `T` needs a value, or nests too deeply.
    pub fn decode<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        T::deserialize(Decoder { term: self.as_ref(), depth: 0 })
    }
}

impl Answer {
    /// The value of the query's one variable, or a tuple of the values of several.
    ///
    /// # Errors
    /// As [`Term::decode`], and if the answer has a residual constraint.
    pub fn decode<T: de::DeserializeOwned>(&self) -> Result<T> {
        let value = match &self.values[..] {
            [value] => value.decode()?,
            values => Term::list(values.iter().cloned()).decode()?,
        };
        let Some(constraint) = self.constraints.first() else { return Ok(value) };
        Err(build_error(format!("the answer holds only if {constraint}")))
    }
}

impl de::Error for Error {
    fn custom<T: Display>(message: T) -> Error {
        build_error(message)
    }
}

#[derive(Clone, Copy)]
struct Decoder<'a> {
    term: TermRef<'a>,
    depth: usize,
}

impl<'a> Decoder<'a> {
    fn enter_part(self, term: TermRef<'a>) -> Result<Decoder<'a>> {
        Ok(Decoder { term, depth: increment_depth(self.depth)? })
    }

    fn describe_mismatch(self, expected: impl Display) -> Error {
        if self.term.as_var().is_some() {
            let message = format!("expected {expected}, but the answer leaves it open");
            let help = "give it values to try, as `membero` and `betweeno` do";
            return Diagnostic::new(message).help(help).into();
        }
        build_error(format!("expected {expected}, found `{}`", Kr::new(self.term).with_limit(20)))
    }

    /// The name of a symbol or a compound.
    fn get_name(self) -> Option<&'a str> {
        match self.term.view() {
            View::Atom(Atom::Symbol(name)) | View::Compound(name, _) => Some(name),
            _ => None,
        }
    }

    fn expect_name(self, name: &str) -> Result<Self> {
        let is_match = self.get_name() == Some(name);
        if is_match { Ok(self) } else { Err(self.describe_mismatch(format!("`{name}`"))) }
    }

    fn expect_list(self) -> Result<Vec<TermRef<'a>>> {
        match self.term.split_list() {
            (items, tail) if tail.as_atom() == Some(&Atom::Nil) => Ok(items),
            (_, term) => Err(Decoder { term, ..self }.describe_mismatch("a list")),
        }
    }

    fn visit_sequence<V: Visitor<'a>>(
        self,
        parts: impl IntoIterator<Item = TermRef<'a>>,
        visitor: V,
    ) -> Result<V::Value> {
        let depth = increment_depth(self.depth)?;
        let parts = parts.into_iter().map(|term| Decoder { term, depth });
        SeqDeserializer::new(parts).deserialize_any(visitor)
    }

    fn expect_one_field(self) -> Result<Decoder<'a>> {
        let field = self.term.parts().exactly_one();
        self.enter_part(field.map_err(|_| self.describe_mismatch("one field"))?)
    }

    fn expect_no_fields(self) -> Result<()> {
        self.term.parts().next().map_or(Ok(()), |_| Err(self.describe_mismatch("no fields")))
    }
}

impl<'a> Deserializer<'a> for Decoder<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.term.view() {
            View::Atom(Atom::Int(value)) => visitor.visit_i64(*value),
            View::Atom(Atom::Bool(value)) => visitor.visit_bool(*value),
            View::Atom(Atom::Str(text) | Atom::Symbol(text)) => visitor.visit_borrowed_str(text),
            View::Atom(Atom::Nil) | View::Pair(..) => {
                self.visit_sequence(self.expect_list()?, visitor)
            }
            View::Compound(..) | View::Var(_) => {
                Err(self.describe_mismatch(&visitor as &dyn de::Expected))
            }
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.get_name() {
            Some("None") => self.expect_no_fields().and_then(|()| visitor.visit_none()),
            Some("Some") => visitor.visit_some(self.expect_one_field()?),
            _ => Err(self.describe_mismatch("`'None` or `Some(…)`")),
        }
    }

    fn deserialize_unit<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if self.expect_list()?.is_empty() {
            visitor.visit_unit()
        } else {
            Err(self.describe_mismatch("`[]`"))
        }
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(self, name: &str, visitor: V) -> Result<V::Value> {
        self.expect_name(name)?.expect_no_fields().and_then(|()| visitor.visit_unit())
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self.enter_part(self.term)?)
    }

    fn deserialize_tuple_struct<V>(self, name: &str, _: usize, visitor: V) -> Result<V::Value>
    where
        V: Visitor<'a>,
    {
        self.visit_sequence(self.expect_name(name)?.term.parts(), visitor)
    }

    fn deserialize_struct<V>(self, name: &str, _: &[&str], visitor: V) -> Result<V::Value>
    where
        V: Visitor<'a>,
    {
        self.visit_sequence(self.expect_name(name)?.term.parts(), visitor)
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let decode_entry = |item: TermRef<'a>| match item.view() {
            View::Pair(key, value) => Ok((self.enter_part(key)?, self.enter_part(value)?)),
            _ => Err(self.enter_part(item)?.describe_mismatch("`[key | value]`")),
        };
        let entries: Vec<_> =
            self.expect_list()?.into_iter().map(decode_entry).collect::<Result<_>>()?;
        MapDeserializer::new(entries.into_iter()).deserialize_any(visitor)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        visitor.visit_enum(self)
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf
        seq tuple identifier
    }
}

impl<'a> IntoDeserializer<'a, Error> for Decoder<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> de::EnumAccess<'a> for Decoder<'a> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<(S::Value, Self)> {
        let name = self.get_name().ok_or_else(|| self.describe_mismatch("a variant"))?;
        Ok((seed.deserialize(IntoDeserializer::<Error>::into_deserializer(name))?, self))
    }
}

impl<'a> de::VariantAccess<'a> for Decoder<'a> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        self.expect_no_fields()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self.expect_one_field()?)
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.visit_sequence(self.term.parts(), visitor)
    }

    fn struct_variant<V: Visitor<'a>>(self, _: &[&str], visitor: V) -> Result<V::Value> {
        self.visit_sequence(self.term.parts(), visitor)
    }
}
