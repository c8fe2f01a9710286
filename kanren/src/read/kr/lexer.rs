//! The `.kr` lexer. It never fails: the parser reports invalid tokens. Each `scan_` function
//! returns the length in bytes of the lexeme that its `text` starts with.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Name,
    Integer,
    String,
    /// `'name`.
    Symbol,
    /// `'"any text"`.
    QuotedSymbol,
    True,
    False,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Comma,
    Semicolon,
    Dot,
    Colon,
    Bar,
    Bang,
    /// `:-`.
    If,
    Arrow,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Plus,
    Minus,
    Star,
    Slash,
    Percent,
    Comment,
    DocComment,
    UnclosedComment,
    UnclosedString,
    Unknown,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct SourceToken {
    pub kind: TokenKind,
    pub start: usize,
    pub end: usize,
}

impl SourceToken {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn is_comment(self) -> bool {
        matches!(self.kind, TokenKind::Comment | TokenKind::DocComment)
    }
}

/// A cursor in a text. The parser clones it for lookahead.
#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        Lexer { text, position: 0 }
    }

    /// The next token, or `End` repeatedly once the text is exhausted.
    pub fn next_token(&mut self) -> SourceToken {
        let is_blank = |c: char| c.is_whitespace() || c == '\u{feff}';
        let rest = self.text[self.position..].trim_start_matches(is_blank);
        let start = self.text.len() - rest.len();
        let (kind, length) = scan_token(rest);
        self.position = start + length;
        SourceToken { kind, start, end: self.position }
    }
}

impl Iterator for Lexer<'_> {
    type Item = SourceToken;

    fn next(&mut self) -> Option<SourceToken> {
        Some(self.next_token()).filter(|token| token.kind != TokenKind::End)
    }
}

fn scan_token(text: &str) -> (TokenKind, usize) {
    use TokenKind::*;
    match text.as_bytes() {
        [] => (End, 0),
        [b'(', ..] => (OpenParen, 1),
        [b')', ..] => (CloseParen, 1),
        [b'[', ..] => (OpenBracket, 1),
        [b']', ..] => (CloseBracket, 1),
        [b'{', ..] => (OpenBrace, 1),
        [b'}', ..] => (CloseBrace, 1),
        [b',', ..] => (Comma, 1),
        [b';', ..] => (Semicolon, 1),
        [b'.', ..] => (Dot, 1),
        [b'|', ..] => (Bar, 1),
        [b'+', ..] => (Plus, 1),
        [b'*', ..] => (Star, 1),
        [b'-', b'>', ..] => (Arrow, 2),
        [b'-', ..] => (Minus, 1),
        [b':', b'-', ..] => (If, 2),
        [b':', ..] => (Colon, 1),
        [b'=', b'/', b'=', ..] => (NotEqual, 3),
        [b'!', b'=', ..] => (NotEqual, 2),
        [b'!', ..] => (Bang, 1),
        [b'=', b'=', ..] => (Equal, 2),
        [b'<', b'=', ..] | [b'=', b'<', ..] => (LessOrEqual, 2),
        [b'>', b'=', ..] => (GreaterOrEqual, 2),
        [b'=', ..] => (Equal, 1),
        [b'<', ..] => (Less, 1),
        [b'>', ..] => (Greater, 1),
        [b'/', b'/', b'/', rest @ ..] if !rest.starts_with(b"/") => (DocComment, scan_line(text)),
        [b'/', b'/', ..] => (Comment, scan_line(text)),
        [b'/', b'*', ..] => match text[2..].find("*/") {
            Some(length) => (Comment, length + 4),
            None => (UnclosedComment, text.len()),
        },
        [b'/', ..] => (Slash, 1),
        [b'%', ..] => (Percent, 1),
        [b'"', ..] => scan_quoted(text, 1, String),
        [b'\'', b'"', ..] => scan_quoted(text, 2, QuotedSymbol),
        [b'\'', ..] => match scan_symbol(&text[1..]) {
            0 => (Unknown, 1),
            length => (Symbol, 1 + length),
        },
        [b'#', ..] => match &text[..1 + scan_name(&text[1..])] {
            "#t" => (True, 2),
            "#f" => (False, 2),
            other => (Unknown, other.len()),
        },
        [b'0'..=b'9', ..] => (Integer, scan_number(text)),
        _ => match scan_name(text) {
            0 => (Unknown, text.ceil_char_boundary(1)),
            length => (Name, scan_hyphenated_call(text, length).unwrap_or(length)),
        },
    }
}

fn scan_line(text: &str) -> usize {
    memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())
}

fn scan_name(text: &str) -> usize {
    text.find(|c: char| !(c.is_alphanumeric() || c == '_' || c == '?')).unwrap_or(text.len())
}

/// A symbol is names joined by hyphens.
fn scan_symbol(text: &str) -> usize {
    let mut length = scan_name(text);
    while length > 0
        && let Some(rest) = text[length..].strip_prefix('-')
        && let next_length @ 1.. = scan_name(rest)
    {
        length += 1 + next_length;
    }
    length
}

/// Scans the name in `eval-expo(`. That is unambiguous, since a compound cannot be subtracted.
fn scan_hyphenated_call(text: &str, first_length: usize) -> Option<usize> {
    const MAX_NAME_LENGTH: usize = 100;
    text[first_length..].strip_prefix('-')?;
    let length = scan_symbol(&text[..text.floor_char_boundary(MAX_NAME_LENGTH)]);
    text[length..].starts_with('(').then_some(length)
}

/// Includes any fraction, so that the parser can report it as one invalid number.
fn scan_number(text: &str) -> usize {
    let length = scan_name(text);
    match text.as_bytes()[length..] {
        [b'.', b'0'..=b'9', ..] => length + 1 + scan_name(&text[length + 1..]),
        _ => length,
    }
}

/// Scans a one-line quoted literal whose contents begin at byte `start`.
fn scan_quoted(text: &str, start: usize, kind: TokenKind) -> (TokenKind, usize) {
    let mut is_escaped = false;
    for (index, byte) in text.bytes().enumerate().skip(start) {
        match byte {
            b'\n' => break,
            b'"' if !is_escaped => return (kind, index + 1),
            _ => is_escaped = byte == b'\\' && !is_escaped,
        }
    }
    (TokenKind::UnclosedString, scan_line(text).max(start))
}
