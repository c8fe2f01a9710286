//! The parser's state, token cursor and syntax errors.

use std::ops::Range;
use std::sync::Arc;

use super::lexer::{Lexer, SourceToken, TokenKind};
use super::souffle;
use super::unit::{ReadMode, TranslationUnit};
use super::variables::VariableTable;
use crate::error::{Diagnostic, Error, Result};
use crate::ir::Goal;
use crate::source::{Source, Span};

/// Parses one source into `unit`. It recurses over goals, to a bounded depth, but not over terms.
pub(super) struct KrParser<'a> {
    pub source: &'a Arc<Source>,
    pub unit: &'a mut TranslationUnit,
    pub mode: ReadMode,
    lexer: Lexer<'a>,
    pub previous: SourceToken,
    /// The lookahead token, which is never a comment.
    pub next: SourceToken,
    /// The `///` lines just before `next`.
    pub doc_lines: Vec<&'a str>,
    pub variables: VariableTable<'a>,
    /// The arithmetic goals hoisted out of the last terms, in which their results are variables.
    pub arithmetic: Vec<Goal>,
    pub goal_depth: usize,
    /// Whether Soufflé's functors are reserved names.
    pub is_souffle: bool,
}

impl<'a> KrParser<'a> {
    pub fn new(source: &'a Arc<Source>, unit: &'a mut TranslationUnit, mode: ReadMode) -> Self {
        let start = SourceToken { kind: TokenKind::End, start: 0, end: 0 };
        let mut parser = KrParser {
            source,
            unit,
            mode,
            lexer: Lexer::new(&source.text),
            previous: start,
            next: start,
            doc_lines: Vec::new(),
            variables: VariableTable::default(),
            arithmetic: Vec::new(),
            goal_depth: 0,
            is_souffle: souffle::is_souffle_file(&source.name),
        };
        parser.advance();
        parser
    }

    /// Consumes and returns the lookahead token.
    pub fn advance(&mut self) -> SourceToken {
        self.doc_lines.clear();
        self.previous = std::mem::replace(&mut self.next, self.lexer.next_token());
        while self.next.is_comment() {
            if self.next.kind == TokenKind::DocComment {
                self.doc_lines.push(self.get_text(self.next)["///".len()..].trim());
            }
            self.next = self.lexer.next_token();
        }
        self.previous
    }

    pub fn is_at(&self, kind: TokenKind) -> bool {
        self.next.kind == kind
    }

    /// Consumes the lookahead token if it is a `kind`.
    pub fn accept(&mut self, kind: TokenKind) -> bool {
        self.is_at(kind).then(|| self.advance()).is_some()
    }

    pub fn expect(&mut self, kind: TokenKind, expected: &str) -> Result<SourceToken> {
        if self.is_at(kind) { Ok(self.advance()) } else { Err(self.describe_unexpected(expected)) }
    }

    pub fn expect_name(&mut self, expected: &str) -> Result<&'a str> {
        self.expect(TokenKind::Name, expected).map(|token| self.get_text(token))
    }

    /// The kinds of the tokens after `next`.
    pub fn peek_kinds(&self) -> impl Iterator<Item = TokenKind> + use<'a> {
        self.lexer.clone().filter(|token| !token.is_comment()).map(|token| token.kind)
    }

    /// Whether `next` is on the same line as `previous`.
    pub fn is_on_same_line(&self) -> bool {
        let between = &self.source.text[self.previous.end..self.next.start];
        !self.is_at(TokenKind::End) && !between.contains(['\n', '\r'])
    }

    pub fn get_text(&self, token: SourceToken) -> &'a str {
        &self.source.text[token.range()]
    }

    /// The span from byte `start` to the end of `previous`.
    pub fn get_span_from(&self, start: usize) -> Span {
        Span::new(self.source, start..self.previous.end)
    }

    pub fn build_error(&self, range: Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(&Span::new(self.source, range))
    }

    pub fn fail<T>(&self, range: Range<usize>, message: impl Into<String>) -> Result<T> {
        Err(self.build_error(range, message).into())
    }

    /// The syntax error for finding `next` instead of `expected`.
    pub fn describe_unexpected(&self, expected: &str) -> Error {
        let (previous, found) = (self.get_text(self.previous), self.get_text(self.next));
        // At the start of a clause, `%` is more likely Prolog's comment than an operator.
        if self.is_souffle
            && self.is_on_same_line()
            && previous != "."
            && let Some(functor) = souffle::find_misparsed_functor(previous, found)
        {
            let token = if functor == found { self.next } else { self.previous };
            return souffle::describe_functor(functor, &Span::new(self.source, token.range()));
        }
        let (SourceToken { kind, start, end }, previous_end) = (self.next, self.previous.end);
        let excerpt = &found[..found.floor_char_boundary(40)];
        let (range, message) = match kind {
            TokenKind::UnclosedString => (start..end, "this string has no closing `\"`".into()),
            TokenKind::UnclosedComment => (start..start + 2, "this comment has no `*/`".into()),
            TokenKind::End => {
                (previous_end..previous_end, format!("expected {expected}, but the text ends"))
            }
            _ => (start..end, format!("expected {expected}, found `{excerpt}`")),
        };
        let help = find_syntax_hint(found).map(String::from);
        Diagnostic { help, ..self.build_error(range, message) }.into()
    }
}

/// The help for a `token` that is valid in Prolog, Soufflé or Scheme.
fn find_syntax_hint(token: &str) -> Option<&'static str> {
    Some(match token {
        "%" | "#" => "a comment starts with `//`",
        "'" => "a symbol is `'name`, with no closing quote, or `'\"any text\"`",
        "\\" => "`=/=` says that terms differ, and `!` negates a declared relation",
        "“" | "”" | "‘" | "’" => "quotes must be straight: `\"` or `'`",
        "is" => "arithmetic is written `z == x + y`",
        "#include" => "write `.include \"file\"`",
        _ => return None,
    })
}
