//! Parsing terms: an operator-precedence (shunting-yard) parser with an explicit stack.
//!
//! It emits the term's tokens in prefix order. Unlike Prolog, it does not keep arithmetic as data:
//! each operation is hoisted into a goal, and a new variable stands for its result.

use smallvec::SmallVec;

use super::lexer::{SourceToken, TokenKind};
use super::parser::KrParser;
use super::souffle;
use crate::constraint::Operator;
use crate::error::Result;
use crate::ir::Goal;
use crate::term::{Atom, Name, Term, Token, View};

/// The tokens emitted so far, and the constructs that are still open.
#[derive(Default)]
struct PartialTerm {
    tokens: Vec<Token>,
    stack: SmallVec<(Construct, TermStart), 4>,
}

/// Where a subterm starts, in [`PartialTerm::tokens`] and in the text.
#[derive(Clone, Copy)]
struct TermStart {
    token: usize,
    byte: usize,
}

#[derive(Clone, Copy)]
enum Construct {
    /// `[a, `
    List,
    /// `[a | `
    Tail,
    /// `f(`
    Compound,
    /// `(`
    Group,
    /// `a + `
    Operation(Operator),
}

impl KrParser<'_> {
    /// Parses `(a, b, …)`, or nothing if no parenthesis follows.
    pub fn parse_arguments(&mut self) -> Result<Vec<Term>> {
        let mut arguments = SmallVec::<Term, 8>::new();
        let has_arguments = self.accept(TokenKind::OpenParen);
        while has_arguments && !self.accept(TokenKind::CloseParen) {
            if !arguments.is_empty() {
                self.expect(TokenKind::Comma, "`,` or `)`")?;
            }
            arguments.push(self.parse_term()?);
        }
        Ok(arguments.into_vec())
    }

    pub fn parse_term(&mut self) -> Result<Term> {
        let mut partial = PartialTerm::default();
        loop {
            let start = TermStart { token: partial.tokens.len(), byte: self.next.start };
            let Some(leaf) = self.shift(&mut partial, start)? else { continue };
            let is_first = partial.tokens.is_empty() && partial.stack.is_empty();
            if is_first && get_operator(self.next.kind).is_none() {
                return Ok(Term::from_leaf(leaf));
            }
            partial.tokens.push(leaf);
            if self.reduce(&mut partial, start)? {
                return Ok(Term::from_valid_tokens(partial.tokens));
            }
        }
    }

    /// Consumes and returns a leaf, or else opens a construct.
    fn shift(&mut self, partial: &mut PartialTerm, start: TermStart) -> Result<Option<Token>> {
        if !is_term_start(self.next.kind) {
            return Err(self.describe_unexpected("a term"));
        }
        let token = self.advance();
        let text = self.get_text(token);
        if self.is_souffle
            && token.kind == TokenKind::Name
            && let Some(functor) = souffle::find_functor(text, self.is_at(TokenKind::OpenParen))
        {
            let span = self.get_span_from(token.end - functor.len());
            return Err(souffle::describe_functor(functor, &span));
        }
        let (construct, first_token) = match token.kind {
            TokenKind::Name if !self.accept(TokenKind::OpenParen) => {
                return Ok(self.resolve_name(token, partial));
            }
            TokenKind::Name if self.accept(TokenKind::CloseParen) => {
                return Ok(Some(Token::Compound(text.into(), 0)));
            }
            TokenKind::Name => (Construct::Compound, Some(Token::Compound(text.into(), 1))),
            TokenKind::OpenBracket if !self.accept(TokenKind::CloseBracket) => {
                (Construct::List, Some(Token::Pair))
            }
            TokenKind::OpenParen => (Construct::Group, None),
            TokenKind::Minus if !self.accept(TokenKind::Integer) => {
                (Construct::Operation(Operator::Multiply), Some(Token::Atom(Atom::Int(-1))))
            }
            _ => return Ok(Some(Token::Atom(self.parse_atom(token)?))),
        };
        partial.tokens.extend(first_token);
        partial.stack.push((construct, start));
        Ok(None)
    }

    /// Resolves a name to a variable or Rust value. Returns its last token, and emits the rest.
    fn resolve_name(&mut self, token: SourceToken, partial: &mut PartialTerm) -> Option<Token> {
        let name = self.get_text(token);
        match self.unit.bindings.terms.get(name) {
            Some(value) if self.variables.lookup(name).is_none() => {
                partial.tokens.extend(value.as_ref().tokens().cloned());
                partial.tokens.pop()
            }
            _ => Some(Token::Var(self.variables.resolve_name(name, token.range()))),
        }
    }

    /// Closes the constructs that end with the subterm at `start`. Returns whether the term ends.
    fn reduce(&mut self, partial: &mut PartialTerm, mut start: TermStart) -> Result<bool> {
        loop {
            let next_operator = get_operator(self.next.kind);
            match (partial.stack.last().copied(), next_operator) {
                (Some((Construct::Operation(left), outer)), _)
                    if has_precedence(left, next_operator) =>
                {
                    self.hoist_operation(&mut partial.tokens, left, [outer, start])?;
                }
                // Soufflé rounds toward zero.
                (_, Some(right)) if self.is_souffle && right.is_division() => {
                    return Err(self.describe_unexpected("an operator"));
                }
                (_, Some(right)) => {
                    self.advance();
                    partial.stack.push((Construct::Operation(right), start));
                    return Ok(false);
                }
                (None, None) => return Ok(true),
                (Some(_), None) if self.accept_separator(partial) => return Ok(false),
                (Some((construct, _)), None) => self.expect_closing_bracket(partial, construct)?,
            }
            start = partial.stack.pop().map_or(start, |(_, outer)| outer);
        }
    }

    /// Consumes a `,` or `|` that continues the innermost construct.
    fn accept_separator(&mut self, partial: &mut PartialTerm) -> bool {
        let Some((construct, start)) = partial.stack.last_mut() else { return false };
        match (*construct, self.next.kind, &mut partial.tokens[start.token]) {
            (Construct::List, TokenKind::Comma, _) => partial.tokens.push(Token::Pair),
            (Construct::List, TokenKind::Bar, _) => *construct = Construct::Tail,
            (Construct::Compound, TokenKind::Comma, Token::Compound(_, arity)) => *arity += 1,
            _ => return false,
        }
        self.advance();
        true
    }

    fn expect_closing_bracket(&mut self, partial: &mut PartialTerm, open: Construct) -> Result<()> {
        match open {
            Construct::List => {
                partial.tokens.push(Token::Atom(Atom::Nil));
                self.expect(TokenKind::CloseBracket, "`,`, `|` or `]`")
            }
            Construct::Tail => self.expect(TokenKind::CloseBracket, "`]`"),
            Construct::Compound => self.expect(TokenKind::CloseParen, "`,` or `)`"),
            Construct::Group | Construct::Operation(_) => self.expect(TokenKind::CloseParen, "`)`"),
        }
        .map(drop)
    }

    /// Replaces the operands that start at `left` and `right` with a variable for their result.
    fn hoist_operation(
        &mut self,
        tokens: &mut Vec<Token>,
        operator: Operator,
        [left, right]: [TermStart; 2],
    ) -> Result<()> {
        let right = Term::from_valid_tokens(tokens.drain(right.token..));
        let operands = [Term::from_valid_tokens(tokens.drain(left.token..)), right];
        self.check_integers(&operands, operator.get_symbol(), left.byte)?;
        let result = self.variables.add_anonymous();
        tokens.push(Token::Var(result));
        let (span, [left, right]) = (self.get_span_from(left.byte), operands);
        self.arithmetic.push(Goal::Arithmetic(operator, [left, right, result.into()], span));
        Ok(())
    }

    /// Rejects `operands` that can never be integers.
    pub fn check_integers(&self, operands: &[Term], operator: &str, start: usize) -> Result<()> {
        let is_valid = |term: &Term| matches!(term.view(), View::Var(_) | View::Atom(Atom::Int(_)));
        if operands.iter().all(is_valid) {
            return Ok(());
        }
        self.fail(start..self.previous.end, format!("`{operator}` takes only integers"))
    }

    /// The constant that runs from `token` to `previous`.
    fn parse_atom(&self, token: SourceToken) -> Result<Atom> {
        Ok(match token.kind {
            TokenKind::Integer => Atom::Int(self.parse_integer(token, 1)?),
            TokenKind::Minus => Atom::Int(self.parse_integer(self.previous, -1)?),
            TokenKind::String => Atom::Str(self.parse_string(token)?),
            TokenKind::Symbol => Atom::Symbol(self.get_text(token)[1..].into()),
            TokenKind::QuotedSymbol => {
                Atom::Symbol(self.parse_string(SourceToken { start: token.start + 1, ..token })?)
            }
            TokenKind::OpenBracket => Atom::Nil,
            boolean => Atom::Bool(boolean == TokenKind::True),
        })
    }

    pub fn parse_integer(&self, digits: SourceToken, sign: i128) -> Result<i64> {
        let text = self.get_text(digits);
        let message = match text.parse::<u64>().map(|n| i64::try_from(sign * i128::from(n))) {
            Ok(Ok(value)) => return Ok(value),
            _ if text.bytes().all(|c| c.is_ascii_digit()) => "this integer does not fit in 64 bits",
            _ => "a number must be a decimal integer",
        };
        self.fail(digits.range(), message)
    }

    pub fn parse_string(&self, token: SourceToken) -> Result<Name> {
        let contents = &self.source.text[token.start + 1..token.end - 1];
        if !contents.contains('\\') {
            return Ok(contents.into());
        }
        unescape(contents).map(Name::from).ok_or_else(|| {
            let help = r#"the escapes are \n, \r, \t, \0, \\, \', \" and \u{…}"#;
            self.build_error(token.range(), "this string has an unknown escape").help(help).into()
        })
    }
}

pub(super) fn is_term_start(kind: TokenKind) -> bool {
    use TokenKind::*;
    matches!(kind, Name | Integer | String | Symbol | QuotedSymbol | True | False)
        || matches!(kind, OpenBracket | OpenParen | Minus)
}

pub(super) fn get_operator(kind: TokenKind) -> Option<Operator> {
    match kind {
        TokenKind::Plus => Some(Operator::Add),
        TokenKind::Minus => Some(Operator::Subtract),
        TokenKind::Star => Some(Operator::Multiply),
        TokenKind::Slash => Some(Operator::Divide),
        TokenKind::Percent => Some(Operator::Remainder),
        _ => None,
    }
}

/// Whether an operand between `left` and `right` belongs to `left`.
fn has_precedence(left: Operator, right: Option<Operator>) -> bool {
    right.is_none_or(|right| left.get_precedence() >= right.get_precedence())
}

fn unescape(mut text: &str) -> Option<String> {
    let mut unescaped = String::new();
    while let Some((before, escape)) = text.split_once('\\') {
        unescaped.push_str(before);
        text = escape.get(1..)?;
        unescaped.push(match escape.chars().next()? {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            '0' => '\0',
            character @ ('\\' | '"' | '\'') => character,
            'u' => {
                let (digits, rest) = text.strip_prefix('{')?.split_once('}')?;
                text = rest;
                char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
            }
            _ => return None,
        });
    }
    Some(unescaped + text)
}
