//! The Scheme lexer. It never fails: the parser reports invalid tokens. Each `scan_` function
//! returns the length in bytes of the lexeme that its `text` starts with, unless that is unclosed.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SchemeToken {
    Open,
    Close,
    /// `'`, `` ` ``, `,` or `,@`, with the name of the form that it abbreviates.
    Prefix(&'static str),
    /// `#;`, which comments out the next datum.
    DatumComment,
    Dot,
    /// A symbol, a number, or something that starts with `#`.
    Word,
    String,
    Comment,
    /// A string, a `|symbol|` or a block comment that runs to the end of the text.
    Unclosed,
}

pub fn tokenize(text: &str) -> impl Iterator<Item = (SchemeToken, Range<usize>)> {
    let mut position = 0;
    std::iter::from_fn(move || {
        let rest = text[position..].trim_start_matches(|c: char| c.is_whitespace() || c == BOM);
        let start = text.len() - rest.len();
        let (kind, length) = scan_token(rest)?;
        position = start + length;
        Some((kind, start..position))
    })
}

const BOM: char = '\u{feff}';

fn scan_token(text: &str) -> Option<(SchemeToken, usize)> {
    use SchemeToken::*;
    let or_unclosed =
        |kind, length: Option<usize>| length.map_or((Unclosed, text.len()), |n| (kind, n));
    Some(match text.as_bytes() {
        [] => return None,
        [b'(' | b'[', ..] => (Open, 1),
        [b')' | b']', ..] => (Close, 1),
        [b'\'', ..] => (Prefix("quote"), 1),
        [b'`', ..] => (Prefix("quasiquote"), 1),
        [b',', b'@', ..] => (Prefix("unquote-splicing"), 2),
        [b',', ..] => (Prefix("unquote"), 1),
        [b'"', ..] => or_unclosed(String, scan_string(text)),
        [b'#', b';', ..] => (DatumComment, 2),
        [b'#', b'|', ..] => or_unclosed(Comment, scan_block_comment(text)),
        // Chez Scheme stops reading at `#!eof`, which programs use to disable the rest of a file.
        [b'#', b'!', b'a'..=b'z', ..] => match scan_word(text) {
            Some(length) if &text[..length] != "#!eof" => (Comment, length),
            _ => (Comment, text.len()),
        },
        [b';', ..] | [b'#', b'!', ..] | [b'#', b'l', b'a', b'n', b'g', b' ', ..] => {
            (Comment, text.find(['\n', '\r']).unwrap_or(text.len()))
        }
        [b'#', b'\\', ..] => {
            let character = text.ceil_char_boundary(3);
            or_unclosed(Word, scan_word(&text[character..]).map(|rest| character + rest))
        }
        _ => match scan_word(text) {
            Some(1) if text.starts_with('.') => (Dot, 1),
            length => or_unclosed(Word, length),
        },
    })
}

fn scan_word(text: &str) -> Option<usize> {
    let (mut in_bars, mut in_escape) = (false, false);
    for (index, c) in text.char_indices() {
        let is_delimiter = matches!(c, '(' | ')' | '[' | ']' | '"' | ';' | '\'' | '`' | ',');
        if c == '|' {
            in_bars = !in_bars;
        } else if !in_bars && (c == '\\' || (c == ';' && in_escape)) {
            // `\x20;` is one character of a symbol.
            in_escape = c == '\\';
        } else if !in_bars && (is_delimiter || c.is_whitespace()) {
            return Some(index);
        }
    }
    (!in_bars).then_some(text.len())
}

fn scan_string(text: &str) -> Option<usize> {
    let mut is_escaped = false;
    let is_end = |byte| {
        let was_escaped = is_escaped;
        is_escaped = byte == b'\\' && !was_escaped;
        byte == b'"' && !was_escaped
    };
    Some(text.bytes().skip(1).position(is_end)? + 2)
}

/// Block comments nest.
fn scan_block_comment(text: &str) -> Option<usize> {
    let (mut depth, mut length) = (1_usize, 2);
    while depth > 0 {
        match text.as_bytes().get(length..length + 2)? {
            b"#|" => (depth, length) = (depth + 1, length + 2),
            b"|#" => (depth, length) = (depth - 1, length + 2),
            _ => length += 1,
        }
    }
    Some(length)
}
