//! Preludes: the Rust items that a generated function may use.
//!
//! Only their declarations count. Variance, drop behaviour and implied bounds are derived from the
//! definitions of the types, as rustc derives them.
//!
//! ```
//! use borrowck::prelude::Prelude;
//! use borrowck::program::{Code, Options, Question};
//! use borrowck::rules::RuleSet;
//! use kanren::Source;
//!
//! let text = "struct S; struct D(S); impl Drop for D { fn drop(&mut self) {} }";
//! let prelude = Prelude::parse(&Source::new("<prelude>", text))?;
//! let question = Question::errors(&RuleSet::Nll.program()?)?.with_prelude(&prelude)?;
//! let question = question.with_codes(["E0509".parse::<Code>()?])?;
//! let smallest = question.minimal(Options::default())?.witnesses().next().unwrap()?;
//! assert!(smallest.source().starts_with("fn f(a: D) {\n    let b = a.0;\n}"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analysis;
mod builtin;
mod definitions;
mod items;
mod open;
mod read;
mod resolve;
mod rust_source;
mod types;

pub(crate) use builtin::{INTEGER_TYPES, MAX_ARITY};
pub(crate) use definitions::{
    Callable, Definitions, Field, FieldStyle, Notation, Signature, SignatureId, Trait,
};
pub(crate) use items::split_identifiers;
pub use open::Prelude;
pub(crate) use resolve::{Elision, MAX_TYPE_SIZE, TypeScope};
pub(crate) use rust_source::RustSource;
pub(crate) use types::{Generic, Lifetime, Mutability, Type, TypeHead, TypeId, Variance};
