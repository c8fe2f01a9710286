//! Printers for terms, answers and clauses, in `.kr` syntax, Scheme syntax and JSON.
//!
//! `Display` gives `.kr` syntax, which the reader parses back. No printer recurses over a term.
//!
//! ```
//! use kanren::Term;
//! use kanren::print::{Json, Kr, Scheme};
//!
//! let list = Term::list([Term::from(1), Term::symbol("tea"), Term::string("cup")]);
//! assert_eq!(list.to_string(), r#"[1, 'tea, "cup"]"#);
//! assert_eq!(Kr::new(list.as_ref()).with_limit(2).to_string(), "[1, … 2 more]");
//! assert_eq!(Scheme(list.as_ref()).to_string(), r#"(1 tea "cup")"#);
//! assert_eq!(Json(list.as_ref()).to_string(), r#"[1,{"symbol":"tea"},"cup"]"#);
//! ```

mod answer;
mod clause;
mod events;
mod json;
mod kr;
mod names;
mod program;
pub mod prolog;
mod scheme;
#[cfg(test)]
mod tests;

pub use answer::NamedAnswer;
pub use json::Json;
pub use kr::Kr;
pub(crate) use kr::format_call;
pub use scheme::Scheme;
