//! Scheme's keywords: those that the reader compiles, and those that it rejects.

use super::datum::{Datum, DatumKind};
use crate::error::{Error, Result};
use crate::ir::list_primitive_names;
use crate::term::Atom;

#[derive(Clone, Copy, PartialEq)]
pub enum KeywordKind {
    TopLevel,
    Goal,
    /// A goal form whose name a program may shadow with a relation.
    Connective,
    Term,
    /// Host Scheme, which would otherwise be mistaken for a forward reference.
    Unsupported,
}

pub fn classify_keyword(name: &str) -> Option<KeywordKind> {
    use KeywordKind::*;
    Some(match name {
        "defrel" | "defmatche" | "define" | "define-syntax" | "define-syntax-rule" => TopLevel,
        "run" | "run*" | "test" | "test-check" | "check-equal?" | "check-expect" => TopLevel,
        "load" | "include" | "import" | "require" | "provide" => TopLevel,
        "module+" | "let" | "let*" | "letrec" | "begin" | "time" => TopLevel,
        "printf" | "display" | "write" | "pretty-print" | "newline" => TopLevel,
        "fresh" | "conde" | "conda" | "condu" | "onceo" | "matche" => Goal,
        "conj" | "conj2" | "disj" | "disj2" => Connective,
        "quote" | "quasiquote" | "cons" | "cons*" | "list" | "build-num" | "+" | "-" | "*" => Term,
        "if" | "cond" | "case" | "when" | "unless" | "and" | "or" | "do" | "match" => Unsupported,
        "lambda" | "lambdag@" | "project" | "let-values" | "set!" => Unsupported,
        "apply" | "map" | "for-each" | "/" => Unsupported,
        _ => return None,
    })
}

pub fn is_keyword(name: &str) -> bool {
    classify_keyword(name).is_some()
}

/// Whether a form that starts with `name` is a goal, whatever the program defines.
pub fn is_goal_keyword(name: &str) -> bool {
    matches!(classify_keyword(name), Some(KeywordKind::Goal | KeywordKind::Connective))
        || is_primitive(name)
}

pub fn is_primitive(name: &str) -> bool {
    list_primitive_names().any(|primitive| primitive == name)
}

pub fn is_term_keyword(name: &str) -> bool {
    classify_keyword(name) == Some(KeywordKind::Term)
}

pub fn is_lambda_keyword(name: &str) -> bool {
    matches!(name, "lambda" | "λ" | "lambdae" | "tabled")
}

/// Whether `path` is a file of the miniKanren implementation, which programs usually load first.
pub fn is_implementation_file(path: &str) -> bool {
    let stem = std::path::Path::new(path).file_stem().unwrap_or_default();
    match stem.to_ascii_lowercase().to_str().unwrap_or_default() {
        "mk" | "mk-vicare" | "mk-chez" | "mk-guile" | "mk-chicken" | "minikanren" => true,
        other => matches!(other, "chez" | "matche" | "trs2-impl" | "test-check"),
    }
}

/// A `definition` of `build-num`, `onceo` or `==` is ignored in favor of the built-in one. This
/// rejects one that must differ: a `build-num` that never halves, or an `onceo` that never commits.
pub fn check_built_in(name: &str, definition: Datum) -> Result<()> {
    let is_evidence = |part: Datum| match (name, part.kind()) {
        ("build-num", DatumKind::Atom(Atom::Int(value))) => matches!(value, 2 | -1),
        ("onceo", DatumKind::Atom(Atom::Symbol(other))) => {
            ["condu", "once", "take", "case-inf"].contains(&other.as_str())
        }
        _ => name == "==",
    };
    let message = format!("`{name}` is built in, and this definition seems to differ from it");
    let build_error = || definition.build_error(message).help("give it another name").into();
    definition.descendants().any(is_evidence).ok_or_else(build_error)
}

/// The error for a `form` that is not supported in `context`, such as `as a goal`.
pub fn describe_unsupported(form: Datum, context: &str) -> Error {
    let error = match (form.children().next(), form.get_keyword()) {
        (Some(head), Some(name)) => {
            head.build_error(format!("`{name}` is not supported {context}"))
        }
        _ => form.build_error(format!("this form is not supported {context}")),
    };
    error.help("only the relational part of Scheme is read").into()
}
