//! Hints for entries that use the syntax of another REPL.

use kanren::read::{self, TokenClass};
use kanren::{Error, Program};

use super::keywords::KEYWORDS;

pub fn add_hint(mut error: anyhow::Error, entry: &str, program: &Program) -> anyhow::Error {
    if let Some(Error::Invalid(diagnostic)) = error.downcast_mut()
        && let Some(span) = diagnostic.span.as_ref().filter(|span| span.source.text == entry)
        && let Some(hint) = find_hint(entry, span.range.start, program)
    {
        let help = diagnostic.help.take().map(|help| help + "\n").unwrap_or_default();
        diagnostic.help = Some(help + hint);
    }
    error
}

fn find_hint(entry: &str, error_offset: usize, program: &Program) -> Option<&'static str> {
    let is_defined = |name| program.lookup(name).is_some();
    let is_keyword = |name| name == "conde" || KEYWORDS.iter().any(|keyword| keyword.0 == name);
    match &read::classify_tokens(entry)[..] {
        [(word, _), (_, TokenClass::Open), ..] if &entry[word.clone()] == "run" => {
            Some("`run` needs a count, as in `run 3 (q) …`, or `run*` for all answers")
        }
        [(word, _), ..] if word.start == error_offset => match &entry[word.clone()] {
            "help" => Some("`:help` lists the commands"),
            "quit" | "exit" | "halt" => Some("`:quit` or Ctrl-D exits"),
            "consult" | "load" => Some("`:load FILE` reads a file"),
            "listing" => Some("`:list NAME` shows a relation"),
            name => (!is_defined(name) && entry.ends_with(").") && !entry.contains(":-"))
                .then_some("a bare goal is a query; to state a fact, put `:add` before it"),
        },
        [(_, TokenClass::Open), (word, _), ..]
            if entry[word.end..].starts_with(char::is_whitespace) =>
        {
            let hint = "a Scheme goal goes inside a `run`, as in `(run* (q) (membero q '(1 2)))`";
            (is_defined(&entry[word.clone()]) || is_keyword(&entry[word.clone()])).then_some(hint)
        }
        _ => None,
    }
}
