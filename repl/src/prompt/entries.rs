//! Splits lines of input into entries.

use std::io;

use kanren::read::{self, Syntax};

use super::commands::{ArgumentKind, find_command, split_command};

/// Joins `lines` until they form a complete entry, or end. Leading blank lines are skipped.
pub fn read_entry(lines: impl Iterator<Item = io::Result<String>>) -> io::Result<Option<String>> {
    // While a bracket is open, `open_prefix` is a short stand-in for the entry so far.
    let (mut entry, mut open_prefix) = (String::new(), None);
    for line in lines {
        let line = line?;
        let line = line.trim_start_matches('\u{feff}').trim_end();
        if entry.is_empty() && line.is_empty() {
            continue;
        }
        // If `line` alone shows that the entry continues, a long entry is not scanned again.
        let must_continue = match open_prefix {
            Some(prefix) => has_open_bracket(&format!("{prefix}{line}")),
            None => !entry.is_empty() && read::is_incomplete(line) && !has_open_bracket(line),
        };
        entry.push_str(line);
        if !must_continue && !has_open_rust_brace(&entry) {
            let Some(code) = get_code(&entry).filter(|code| read::is_incomplete(code)) else {
                break;
            };
            let prefix = if Syntax::from_entry(code) == Syntax::Scheme { "(define " } else { "f(" };
            open_prefix = has_open_bracket(code).then_some(prefix);
        }
        entry.push('\n');
    }
    Ok((!entry.is_empty()).then(|| entry.trim_end().to_owned()))
}

/// An open bracket, unlike a trailing operator, is not completed by a further word.
fn has_open_bracket(code: &str) -> bool {
    read::is_incomplete(&format!("{code}\nword"))
}

pub fn is_incomplete(entry: &str) -> bool {
    has_open_rust_brace(entry) || get_code(entry).is_some_and(read::is_incomplete)
}

fn has_open_rust_brace(entry: &str) -> bool {
    split_command(entry).is_some_and(|(name, _)| get_argument_kind(name) == ArgumentKind::Rust)
        && entry.matches('{').count() > entry.matches('}').count()
}

pub fn get_argument_kind(name: &str) -> ArgumentKind {
    find_command(name).map_or(ArgumentKind::Words(&[]), |command| command.argument_kind)
}

/// The suffix of `entry` that consists of goals or clauses.
pub fn get_code(entry: &str) -> Option<&str> {
    let Some((name, _)) = split_command(entry) else { return Some(entry) };
    (get_argument_kind(name) == ArgumentKind::Code).then(|| &entry.trim_start()[1 + name.len()..])
}
