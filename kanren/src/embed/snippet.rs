//! `.kr` text inside a Rust program, with Rust values bound to its names.

use std::sync::Arc;

use super::encode::ToTerm;
use super::error::build_error;
use crate::error::Result;
use crate::read::classify_tokens;
use crate::read::kr::RustBindings;
use crate::source::Source;

/// Writes clauses or a query in the `.kr` language, and evaluates to a [`Snippet`].
///
/// Leading `let NAME = EXPRESSION;` lines are Rust. Each borrows its value, and binds `NAME` to
/// it. The rest is parsed when the snippet is used, into the same IR as a file.
/// `true`, `false` and `None` mean what they do in Rust. Any other variant without fields is a
/// symbol, such as `'Leaf`.
///
/// ```
/// use kanren::{Program, kanren};
///
/// let word = vec!["t", "e", "a"];
/// let program = Program::standard();
/// let mut splits = program.ask(kanren! {
///     let whole = word;
///     appendo(front, [last], whole), front =/= []
/// })?;
/// let (front, last): (Vec<char>, String) = splits.next().unwrap()?;
/// assert_eq!((front, last.as_str()), (vec!['t', 'e'], "a"));
/// # Ok::<(), kanren::Error>(())
/// ```
#[macro_export]
macro_rules! kanren {
    (let $name:ident = $value:expr; $($rest:tt)*) => {
        $crate::kanren!($($rest)*).with(::core::stringify!($name), &$value)
    };
    ($($text:tt)*) => {
        $crate::embed::Snippet::from_macro(
            ::core::concat!("<kanren! at ", ::core::file!(), ":", ::core::line!(), ">"),
            ::core::stringify!($($text)*),
        )
    };
}

/// `.kr` text, and the Rust values that are bound to some of its names.
///
/// Make one with [`kanren!`](crate::kanren), or from a string. A value is never parsed as text,
/// so untrusted input cannot inject code.
///
/// ```
/// use kanren::Program;
/// use kanren::embed::Snippet;
///
/// let query = Snippet::from("lengtho(items, n)").with("items", &["a", "b"]);
/// assert_eq!(Program::standard().ask::<u8>(query)?.next().transpose()?, Some(2));
/// # Ok::<(), kanren::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Snippet {
    pub(super) source: Arc<Source>,
    /// A conversion error is deferred until the snippet is used.
    pub(super) bindings: Result<RustBindings>,
}

impl Snippet {
    /// Binds `name` to `value`. A variable that `run` or `fresh` declares shadows it.
    pub fn with(self, name: &str, value: &(impl ToTerm + ?Sized)) -> Snippet {
        let bindings = self.bindings.and_then(|mut bindings| {
            let term = value.to_term()?;
            if !term.is_ground() {
                return Err(build_error(format!("the value of `{name}` holds a variable")));
            }
            bindings.terms.insert(name.into(), term);
            Ok(bindings)
        });
        Snippet { bindings, ..self }
    }

    #[doc(hidden)]
    pub fn from_macro(location: &str, text: &str) -> Snippet {
        let bindings = Ok(RustBindings { is_in_macro: true, ..RustBindings::default() });
        let snippet =
            Snippet { source: Source::new(location, restore_doc_comments(text)), bindings };
        snippet.with("true", &true).with("false", &false).with("None", &None::<()>)
    }
}

impl From<&str> for Snippet {
    fn from(text: &str) -> Snippet {
        Snippet { source: Source::new("<query>", text), bindings: Ok(RustBindings::default()) }
    }
}

impl From<&String> for Snippet {
    fn from(text: &String) -> Snippet {
        text.as_str().into()
    }
}

/// A macro receives `/// text` as `#[doc = r"text"]`. This reverses that.
fn restore_doc_comments(mut text: &str) -> String {
    let mut restored = String::new();
    while let Some(hash) = find_hash_token(text)
        && let Some((comment, rest)) = parse_doc_attribute(&text[hash..])
    {
        restored += &format!("{}\n///{comment}\n", &text[..hash]);
        text = rest;
    }
    restored + text
}

fn find_hash_token(text: &str) -> Option<usize> {
    let mut ranges = classify_tokens(text).into_iter().map(|(range, _)| range);
    ranges.find(|range| &text[range.clone()] == "#").map(|range| range.start)
}

/// The comment in the attribute that `text` starts with, and the remaining text.
fn parse_doc_attribute(text: &str) -> Option<(&str, &str)> {
    let literal = text.strip_prefix("#[doc =")?.trim_start().strip_prefix('r')?;
    let (hashes, rest) = literal.split_once('"')?;
    rest.split_once(&format!("\"{hashes}]"))
}
