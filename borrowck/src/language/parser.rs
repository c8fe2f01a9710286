//! A recursive-descent parser's state: tokens, names in scope, places and types.

use std::sync::Arc;

use kanren::{Diagnostic, Error, Result, Source, Span};

use super::{BaseType, Field, Lifetime, Mutability, Place, Type, Variable};

/// Identifiers that the printed function could not use for a variable.
const RESERVED: &str = "_ S Self Some None Ok Err abstract as async await become box break cond const \
    continue crate do dyn else enum extern false final fn for gen get if impl in keep let loop macro \
    match mod move mut override priv pub ref return self static struct super trait true try type \
    typeof unsafe unsized use virtual where while yield";

/// The keywords and constructors that start a statement, a value or a pattern that a sketch cannot have.
const UNSUPPORTED: [&str; 14] = [
    "Err", "None", "Ok", "Some", "async", "break", "const", "continue", "for", "loop", "match",
    "move", "ref", "unsafe",
];

pub(crate) struct SketchParser<'a> {
    source: &'a Arc<Source>,
    /// The end of the last consumed token. Resetting it backtracks.
    pub offset: usize,
    /// The index of the line that is being parsed.
    pub line_index: usize,
    pub in_scope: Vec<(Variable, &'a str)>,
    /// A variable that shadows another is omitted and gets a new name, so holes can mention both.
    pub names: Vec<(Variable, String)>,
    pub return_type: Option<(Type, Lifetime)>,
    lifetimes: Vec<&'a str>,
}

impl<'a> SketchParser<'a> {
    pub fn new(source: &'a Arc<Source>) -> Self {
        let (offset, line_index, in_scope, names, return_type, lifetimes) = Default::default();
        Self { source, offset, line_index, in_scope, names, return_type, lifetimes }
    }

    /// The offset of the next token, after whitespace and comments.
    pub fn find_token_start(&self) -> usize {
        let mut rest = &self.source.text[self.offset..];
        loop {
            rest = rest.trim_start_matches(|next: char| next.is_whitespace() || next == '\u{feff}');
            if !rest.starts_with("//") {
                return self.source.text.len() - rest.len();
            }
            rest = rest.split_once('\n').map_or("", |(_, after)| after);
        }
    }

    /// An identifier, a number, a lifetime or one punctuation character. Empty at the end of input.
    pub fn peek(&self) -> &'a str {
        let rest = &self.source.text[self.find_token_start()..];
        let is_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
        match rest.chars().next() {
            Some(first) if is_word(first) || first == '\'' => {
                &rest[..rest.len() - rest[1..].trim_start_matches(is_word).len()]
            }
            first => &rest[..first.map_or(0, char::len_utf8)],
        }
    }

    pub fn advance(&mut self) -> &'a str {
        let token = self.peek();
        self.offset = self.find_token_start() + token.len();
        token
    }

    /// Consumes the space-separated `tokens` if they all come next.
    pub fn accept(&mut self, tokens: &str) -> bool {
        let start = self.offset;
        let is_match = tokens.split(' ').all(|token| self.advance() == token);
        self.offset = if is_match { self.offset } else { start };
        is_match
    }

    pub fn expect(&mut self, tokens: &str) -> Result<()> {
        let quote = || format!("`{}`", tokens.replace(' ', ""));
        if self.accept(tokens) { Ok(()) } else { Err(self.report_expected(&quote())) }
    }

    pub fn report_expected(&self, expected: &str) -> Error {
        self.report_next_token(format!("expected {expected}"))
    }

    pub fn report_next_token(&self, message: String) -> Error {
        let range = self.find_token_start()..self.find_token_start() + self.peek().len();
        Diagnostic::new(message).at(&Span { source: Arc::clone(self.source), range }).into()
    }

    /// An error whose span covers the tokens consumed since `start`.
    pub fn report_since(&self, start: usize, message: impl ToString) -> Error {
        let span = Span { source: Arc::clone(self.source), range: start..self.offset.max(start) };
        Diagnostic::new(message.to_string()).at(&span).into()
    }

    pub fn parse_name(&mut self) -> Result<&'a str> {
        let token = self.peek();
        let is_name = token.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
        if UNSUPPORTED.contains(&token) {
            return Err(
                self.report_next_token(format!("`{token}` is outside the language of sketches"))
            );
        }
        if !is_name || RESERVED.split(' ').any(|reserved| reserved == token) {
            return Err(self.report_expected("a name"));
        }
        Ok(self.advance())
    }

    /// Parses `name` or `mut name`. The `mut` is dropped, since printing adds it where needed.
    pub fn parse_binding(&mut self) -> Result<&'a str> {
        self.accept("mut");
        self.parse_name()
    }

    pub fn find_variable(&self, name: &str) -> Option<Variable> {
        self.in_scope.iter().rfind(|(_, other)| *other == name).map(|&(variable, _)| variable)
    }

    /// Brings the current line's variable into scope.
    pub fn declare_variable(&mut self, name: &'a str) {
        let variable = Variable::from_index(self.line_index);
        if self.find_variable(name).is_none() {
            self.names.push((variable, name.to_owned()));
        }
        self.in_scope.push((variable, name));
    }

    pub fn parse_place(&mut self) -> Result<Place> {
        let (start, is_parenthesized) = (self.find_token_start(), self.accept("("));
        let deref_count = (0..).take_while(|_| self.accept("*")).count();
        let name = self.parse_name()?;
        let variable = self.find_variable(name);
        let variable = variable
            .ok_or_else(|| self.report_since(start, format!("`{name}` is not in scope")))?;
        if is_parenthesized {
            self.expect(")")?;
        }
        let field = self.accept_one_of([(". 0", Field::First), (". 1", Field::Second)]);
        if deref_count > 2 || (field.is_some() && deref_count > 0 && !is_parenthesized) {
            let message = "a place is `a`, `*a` or `**a`, or a field such as `(*a).0`";
            return Err(self.report_since(start, message));
        }
        Ok(Place { variable, deref_count: deref_count as u8, field: field.unwrap_or(Field::Whole) })
    }

    /// Parses a type with at most one reference, and returns it with the name of its lifetime.
    pub fn parse_type(&mut self) -> Result<(Type, Option<&'a str>)> {
        let is_reference = self.accept("&");
        if self.peek() == "'static" {
            return Err(self.report_expected("a lifetime other than `'static`"));
        }
        let has_lifetime = is_reference && self.peek().starts_with('\'');
        let lifetime = has_lifetime.then(|| self.advance()).filter(|&name| name != "'_");
        let outer = is_reference.then(|| self.parse_mutability());
        let base = if self.accept("i32") { Some(BaseType::Integer) } else { self.accept_struct() };
        let base = base.ok_or_else(|| self.report_expected("`i32`, `S` or `(S, S)`"))?;
        Ok((Type { outer, inner: None, base }, lifetime))
    }

    /// Consumes `S` or `(S, S)`, each of which is both a type and a constant.
    pub fn accept_struct(&mut self) -> Option<BaseType> {
        self.accept_one_of([("S", BaseType::Struct), ("( S , S )", BaseType::Pair)])
    }

    fn accept_one_of<T>(&mut self, alternatives: [(&str, T); 2]) -> Option<T> {
        alternatives.into_iter().find_map(|(tokens, value)| self.accept(tokens).then_some(value))
    }

    pub fn parse_mutability(&mut self) -> Mutability {
        if self.accept("mut") { Mutability::Mutable } else { Mutability::Shared }
    }

    /// An elided lifetime (`None`) is always a fresh one.
    pub fn intern_lifetime(&mut self, name: Option<&'a str>) -> Lifetime {
        let index = self.lifetimes.iter().position(|&other| Some(other) == name);
        Lifetime(index.unwrap_or_else(|| {
            self.lifetimes.push(name.unwrap_or_default());
            self.lifetimes.len() - 1
        }) as u8)
    }
}
