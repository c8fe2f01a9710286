//! Parsing clauses and queries.

use super::lexer::TokenKind;
use super::parser::KrParser;
use super::unit::ReadMode;
use crate::error::Result;
use crate::ir::{Clause, Query};
use crate::read::files::IncludeStack;
use crate::term::Name;

const AFTER_GOAL: &str = "`,`, `;` or `.`";

impl KrParser<'_> {
    pub fn parse_statements(&mut self, includes: &mut IncludeStack) -> Result<()> {
        while !self.is_at(TokenKind::End) {
            if self.is_at(TokenKind::Dot) {
                self.parse_directive(includes)?;
            } else if self.is_at_run() {
                self.parse_run()?;
            } else if self.mode == ReadMode::Entry && !self.is_at_rule() {
                self.parse_bare_query()?;
            } else {
                self.parse_clause()?;
            }
        }
        Ok(())
    }

    fn is_at_run(&self) -> bool {
        self.get_text(self.next) == "run"
            && matches!(self.peek_kinds().next(), Some(TokenKind::Star | TokenKind::Integer))
    }

    fn is_at_rule(&self) -> bool {
        self.peek_kinds()
            .take_while(|&kind| kind != TokenKind::Dot)
            .any(|kind| kind == TokenKind::If)
    }

    fn parse_run(&mut self) -> Result<()> {
        let start = self.advance().start;
        let count = match self.advance().kind {
            TokenKind::Star => None,
            _ => Some(self.parse_integer(self.previous, 1)?.try_into().unwrap_or(usize::MAX)),
        };
        let output_vars = self.parse_var_list()?.iter().map(|declared| declared.var).collect();
        let body = self.parse_body()?;
        self.expect_terminator(AFTER_GOAL)?;
        let (variables, span) = (self.take_checked_variables()?, self.get_span_from(start));
        self.unit.queries.push(Query { output_vars, body, variables, count, span });
        Ok(())
    }

    fn parse_bare_query(&mut self) -> Result<()> {
        let start = self.next.start;
        let body = self.parse_body()?;
        self.expect_terminator(AFTER_GOAL)?;
        let output_vars = self.variables.list_implicit().collect();
        let (variables, span) = (self.variables.take_names(), self.get_span_from(start));
        self.unit.queries.push(Query { output_vars, body, variables, count: None, span });
        Ok(())
    }

    fn parse_clause(&mut self) -> Result<()> {
        if self.is_at(TokenKind::OpenParen) || self.is_at(TokenKind::Semicolon) {
            let message = "expected a clause, but this looks like Scheme";
            let help = "a file is read as Scheme if its name ends in `.scm`";
            return Err(self.build_error(self.next.range(), message).help(help).into());
        }
        let (start, (name, doc)) = (self.next.start, split_rule_name(self.get_doc_comment()));
        let relation = self.expect_name("a clause, a directive or `run`")?;
        let head = self.parse_arguments()?;
        let head_arithmetic = std::mem::take(&mut self.arithmetic);
        let is_rule = self.accept(TokenKind::If);
        let mut body = if is_rule { self.parse_body()? } else { Vec::new() };
        body.extend(head_arithmetic);
        self.expect_terminator(if is_rule { AFTER_GOAL } else { "`:-` or `.`" })?;
        let (variables, span) = (self.take_checked_variables()?, self.get_span_from(start));
        let clause = Clause { name, doc, head, body, variables, span };
        self.unit.get_relation(relation).clauses.push(clause);
        Ok(())
    }

    /// The `///` lines before `next`, as one paragraph.
    pub fn get_doc_comment(&self) -> Option<Name> {
        (!self.doc_lines.is_empty()).then(|| self.doc_lines.join(" ").into())
    }

    /// Consumes the closing dot, which is optional at the end of a prompt entry.
    fn expect_terminator(&mut self, expected: &str) -> Result<()> {
        if self.accept(TokenKind::Dot)
            || (self.mode != ReadMode::File && self.is_at(TokenKind::End))
        {
            Ok(())
        } else if self.is_at(TokenKind::Name) && !self.is_on_same_line() {
            let end = self.previous.end;
            self.fail(end..end, format!("expected {expected} at the end of this line"))
        } else {
            Err(self.describe_unexpected(expected))
        }
    }

    /// The names of the statement's variables, unless one is a singleton.
    fn take_checked_variables(&mut self) -> Result<Vec<Name>> {
        let Some((name, range)) = self.variables.find_singleton(self.unit.bindings.is_in_macro)
        else {
            return Ok(self.variables.take_names());
        };
        let error = self.build_error(range, format!("the variable `{name}` occurs only once"));
        Err(error.help(format!("write `'{name}` for a symbol, or `_{name}` for anything")).into())
    }
}

/// Splits a doc comment of the form `name: sentence`.
fn split_rule_name(doc: Option<Name>) -> (Option<Name>, Option<Name>) {
    let is_name_char = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    match doc.as_deref().and_then(|doc| doc.split_once(':')) {
        Some((name, sentence)) if !name.is_empty() && name.chars().all(is_name_char) => {
            (Some(name.into()), Some(sentence.trim().into()))
        }
        _ => (None, doc),
    }
}
