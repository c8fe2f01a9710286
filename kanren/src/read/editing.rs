//! Lexical analysis for a line editor: an entry's syntax, token classes and line continuation.

use std::ops::Range;

use super::Syntax;
use super::kr::lexer::{Lexer, SourceToken, TokenKind};
use super::scheme::atom::parse_word;
use super::scheme::keywords::{KeywordKind, classify_keyword};
use super::scheme::lexer::{SchemeToken, tokenize};
use crate::term::Atom;

impl Syntax {
    /// Scheme if `text` starts with a top-level form such as `(run`, and otherwise clauses.
    pub fn from_entry(text: &str) -> Syntax {
        let mut tokens = tokenize(text).filter(|(kind, _)| *kind != SchemeToken::Comment);
        let is_scheme = match (tokens.next(), tokens.next()) {
            // `(time == 1)` is a `.kr` goal in parentheses.
            (Some((SchemeToken::Open, open)), Some((SchemeToken::Word, word))) => {
                &text[open] == "("
                    && !text[word.end..].trim_start().starts_with(['=', '!', '<', '>'])
                    && classify_keyword(&text[word]) == Some(KeywordKind::TopLevel)
            }
            (None, _) => text.trim_start().starts_with(';'),
            _ => false,
        };
        if is_scheme { Syntax::Scheme } else { Syntax::Kanren }
    }
}

/// The class of a token, for syntax highlighting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenClass {
    /// A comment.
    Comment,
    /// `run`, `fresh`, a directive and the like.
    Keyword,
    /// The name of a relation or a compound.
    Relation,
    /// A variable.
    Variable,
    /// A symbol, an integer or a boolean.
    Constant,
    /// A string.
    String,
    /// An opening bracket.
    Open,
    /// A closing bracket.
    Close,
    /// An operator or a separator.
    Punctuation,
    /// A lexical error.
    Invalid,
}

/// The byte range and class of each token in `text`, which may be invalid or incomplete.
pub fn classify_tokens(text: &str) -> Vec<(Range<usize>, TokenClass)> {
    let classify_kr = |token: SourceToken| (token.range(), classify_kr_token(text, token));
    let classify_scheme =
        |(kind, range)| (Range::clone(&range), classify_scheme_token(text, kind, range));
    match Syntax::from_entry(text) {
        Syntax::Kanren => Lexer::new(text).map(classify_kr).collect(),
        Syntax::Scheme => tokenize(text).map(classify_scheme).collect(),
    }
}

fn classify_kr_token(text: &str, token: SourceToken) -> TokenClass {
    use TokenKind::*;
    match token.kind {
        Name => match &text[token.range()] {
            "run" | "fresh" | "conda" | "condu" | "onceo" => TokenClass::Keyword,
            _ if text[token.end..].starts_with('(') => TokenClass::Relation,
            _ if text[..token.start].ends_with('.') => TokenClass::Keyword,
            _ => TokenClass::Variable,
        },
        Integer | Symbol | QuotedSymbol | True | False => TokenClass::Constant,
        String | UnclosedString => TokenClass::String,
        Comment | DocComment | UnclosedComment => TokenClass::Comment,
        OpenParen | OpenBracket | OpenBrace => TokenClass::Open,
        CloseParen | CloseBracket | CloseBrace => TokenClass::Close,
        Unknown => TokenClass::Invalid,
        _ => TokenClass::Punctuation,
    }
}

fn classify_scheme_token(text: &str, kind: SchemeToken, range: Range<usize>) -> TokenClass {
    let (before, word) = (&text[..range.start], &text[range]);
    match kind {
        SchemeToken::Open => TokenClass::Open,
        SchemeToken::Close => TokenClass::Close,
        SchemeToken::Prefix(_) | SchemeToken::Dot => TokenClass::Punctuation,
        SchemeToken::DatumComment | SchemeToken::Comment => TokenClass::Comment,
        SchemeToken::String | SchemeToken::Unclosed => TokenClass::String,
        SchemeToken::Word => match (parse_word(word), before.ends_with('(')) {
            (Err(_), _) => TokenClass::Invalid,
            (Ok(Atom::Symbol(_)), true) if classify_keyword(word).is_some() => TokenClass::Keyword,
            (Ok(Atom::Symbol(_)), true) => TokenClass::Relation,
            (Ok(Atom::Symbol(_)), _) if !before.ends_with('\'') => TokenClass::Variable,
            _ => TokenClass::Constant,
        },
    }
}

/// Whether `text` continues on the next line: a bracket is open, or it ends in `,`, `;` or `:-`.
pub fn is_incomplete(text: &str) -> bool {
    match Syntax::from_entry(text) {
        Syntax::Kanren => is_incomplete_kr(text),
        Syntax::Scheme => is_incomplete_scheme(text),
    }
}

fn is_incomplete_kr(text: &str) -> bool {
    use TokenKind::*;
    let (mut depth, mut last_kind) = (0_usize, End);
    for token in Lexer::new(text).filter(|token| token.kind != Comment) {
        match token.kind {
            OpenParen | OpenBracket | OpenBrace => depth += 1,
            CloseParen | CloseBracket | CloseBrace if depth > 0 => depth -= 1,
            // No continuation line can fix these.
            CloseParen | CloseBracket | CloseBrace | UnclosedString => return false,
            _ => {}
        }
        last_kind = token.kind;
    }
    depth > 0 || matches!(last_kind, Comma | Semicolon | If | DocComment | UnclosedComment)
}

fn is_incomplete_scheme(text: &str) -> bool {
    let mut depth = 0_usize;
    for (kind, _) in tokenize(text) {
        match kind {
            SchemeToken::Open => depth += 1,
            SchemeToken::Close if depth == 0 => return false,
            SchemeToken::Close => depth -= 1,
            SchemeToken::Unclosed => return true,
            _ => {}
        }
    }
    depth > 0
}
