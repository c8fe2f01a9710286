//! Parsing goals, by recursive descent.

use super::lexer::TokenKind;
use super::parser::KrParser;
use super::terms::{get_operator, is_term_start};
use super::variables::DeclaredVar;
use crate::constraint::{Comparison, Constraint};
use crate::error::Result;
use crate::ir::{Call, CommitMode, Goal};
use crate::term::Term;

/// One level of brackets can hold two levels of goals: a block, and the disjunction inside it.
const MAX_BRACKET_DEPTH: usize = Goal::MAX_DEPTH / 2 - 1;

impl KrParser<'_> {
    /// Parses `a, b ; c`, and returns it as a conjunction.
    pub fn parse_body(&mut self) -> Result<Vec<Goal>> {
        let first = self.parse_conjunction()?;
        if !self.is_at(TokenKind::Semicolon) {
            return Ok(first);
        }
        let mut branches = vec![first];
        while self.accept(TokenKind::Semicolon) {
            branches.push(self.parse_conjunction()?);
        }
        Ok(vec![Goal::Or(branches)])
    }

    fn parse_conjunction(&mut self) -> Result<Vec<Goal>> {
        if self.goal_depth > MAX_BRACKET_DEPTH {
            let message = format!("goals are nested more than {MAX_BRACKET_DEPTH} deep");
            return self.fail(self.next.range(), message);
        }
        self.goal_depth += 1;
        let mut goals = Vec::new();
        self.parse_goal(&mut goals)?;
        while self.accept(TokenKind::Comma) {
            self.parse_goal(&mut goals)?;
        }
        self.goal_depth -= 1;
        Ok(goals)
    }

    /// Appends the next goal to `goals`, after the arithmetic hoisted out of its terms.
    fn parse_goal(&mut self, goals: &mut Vec<Goal>) -> Result<()> {
        use TokenKind::{Bang, CloseParen, Name, OpenParen};
        let goal = match (self.next.kind, self.get_text(self.next)) {
            _ if self.accept(Bang) => Goal::Not(self.parse_call()?),
            (Name | OpenParen, _) if self.is_at_comparison() => self.parse_comparison()?,
            _ if self.accept(OpenParen) => {
                goals.extend(self.parse_body()?);
                return self.expect(CloseParen, "`,`, `;` or `)`").map(drop);
            }
            (_, "fresh") if self.accept_block_keyword() => self.parse_fresh()?,
            (_, "conda") if self.accept_block_keyword() => {
                self.parse_commit(CommitMode::SoftCut)?
            }
            (_, "condu") if self.accept_block_keyword() => self.parse_commit(CommitMode::Once)?,
            (_, "onceo") if self.accept_block_keyword() => {
                Goal::Commit(CommitMode::Once, vec![(self.parse_block()?, Vec::new())])
            }
            (Name, _) => Goal::Call(self.parse_call()?),
            (kind, _) if is_term_start(kind) => self.parse_comparison()?,
            _ => return Err(self.describe_unexpected("a goal")),
        };
        goals.append(&mut self.arithmetic);
        goals.push(goal);
        Ok(())
    }

    /// The kind of the token after the `name`, `name(…)` or `(…)` that starts at `next`.
    fn peek_after_operand(&self) -> Option<TokenKind> {
        let mut kinds = self.peek_kinds();
        if self.is_at(TokenKind::Name) {
            match kinds.next() {
                Some(TokenKind::OpenParen) => {}
                other => return other,
            }
        }
        let mut depth = 1;
        while depth > 0 {
            match kinds.next()? {
                TokenKind::OpenParen => depth += 1,
                TokenKind::CloseParen => depth -= 1,
                TokenKind::Dot => return None,
                _ => {}
            }
        }
        kinds.next()
    }

    /// Distinguishes `f(x) == y` from a call, and `(x + 1) < y` from goals in parentheses.
    fn is_at_comparison(&self) -> bool {
        let is_infix = |kind| is_comparison(kind) || get_operator(kind).is_some();
        self.peek_after_operand().is_some_and(is_infix)
    }

    /// Consumes a contextual keyword such as `fresh`, if a block follows it.
    fn accept_block_keyword(&mut self) -> bool {
        self.peek_after_operand() == Some(TokenKind::OpenBrace) && self.accept(TokenKind::Name)
    }

    fn parse_call(&mut self) -> Result<Call> {
        let (start, name) = (self.next.start, self.expect_name("the name of a relation")?);
        let (arguments, relation) = (self.parse_arguments()?, self.unit.intern_name(name));
        Ok(Call { relation, arguments, span: self.get_span_from(start) })
    }

    fn parse_comparison(&mut self) -> Result<Goal> {
        let (start, left) = (self.next.start, self.parse_term()?);
        if !is_comparison(self.next.kind) {
            return Err(self.describe_unexpected("`==`, `=/=` or a comparison after this term"));
        }
        let (operator, right) = (self.advance(), self.parse_term()?);
        let (comparison, operands) = match operator.kind {
            TokenKind::Equal => return Ok(self.build_equation(left, right)),
            TokenKind::NotEqual => return Ok(Goal::Disunify(left, right)),
            TokenKind::Less => (Comparison::Less, [left, right]),
            TokenKind::LessOrEqual => (Comparison::LessOrEqual, [left, right]),
            TokenKind::Greater => (Comparison::Less, [right, left]),
            _ => (Comparison::LessOrEqual, [right, left]),
        };
        self.check_integers(&operands, self.get_text(operator), start)?;
        let span = self.get_span_from(start);
        Ok(Goal::Constraint(Constraint::Compare(comparison), operands.into(), span))
    }

    /// Fuses `z == x + y` into one arithmetic goal, with no temporary variable. An operation on the
    /// left stays a goal of its own, so that the equation prints as it was written.
    fn build_equation(&mut self, left: Term, right: Term) -> Goal {
        let computes = |goal: &Goal, side| goal.terms().last() == Some(side);
        let is_left_plain = !self.arithmetic.iter().any(|goal| computes(goal, &left));
        match self.arithmetic.pop_if(|goal| is_left_plain && computes(goal, &right)) {
            Some(Goal::Arithmetic(operator, [first, second, result], span)) => {
                if let Some(var) = result.as_var() {
                    self.variables.discard_anonymous(var);
                }
                Goal::Arithmetic(operator, [first, second, left], span)
            }
            _ => Goal::Unify(left, right),
        }
    }

    fn parse_fresh(&mut self) -> Result<Goal> {
        let (vars, goals) = (self.parse_var_list()?, self.parse_block()?);
        vars.into_iter().for_each(|declared| self.variables.end_scope(declared));
        Ok(Goal::Fresh(goals))
    }

    /// Parses and declares `(a b)` or `(a, b)`.
    pub fn parse_var_list(&mut self) -> Result<Vec<DeclaredVar>> {
        self.expect(TokenKind::OpenParen, "variables in brackets, such as `(q)`")?;
        let mut vars: Vec<DeclaredVar> = Vec::new();
        while !self.accept(TokenKind::CloseParen) {
            let name = self.expect_name("a variable or `)`")?;
            if vars.first().is_some_and(|first| self.variables.lookup(name) >= Some(first.var)) {
                return self.fail(self.previous.range(), format!("`{name}` is listed twice"));
            }
            vars.push(self.variables.declare_name(name));
            self.accept(TokenKind::Comma);
        }
        Ok(vars)
    }

    fn parse_block(&mut self) -> Result<Vec<Goal>> {
        self.expect(TokenKind::OpenBrace, "`{`")?;
        let goals = if self.is_at(TokenKind::CloseBrace) { Vec::new() } else { self.parse_body()? };
        self.expect(TokenKind::CloseBrace, "`,`, `;` or `}`")?;
        Ok(goals)
    }

    /// Parses `{ test -> rest ; … }`. An arm without an arrow has an empty `rest`.
    fn parse_commit(&mut self, mode: CommitMode) -> Result<Goal> {
        self.expect(TokenKind::OpenBrace, "`{`")?;
        let mut arms = Vec::new();
        while arms.is_empty() || self.accept(TokenKind::Semicolon) {
            let (test, has_rest) = (self.parse_conjunction()?, self.accept(TokenKind::Arrow));
            arms.push((test, if has_rest { self.parse_conjunction()? } else { Vec::new() }));
        }
        self.expect(TokenKind::CloseBrace, "`,`, `->`, `;` or `}`")?;
        Ok(Goal::Commit(mode, arms))
    }
}

fn is_comparison(kind: TokenKind) -> bool {
    use TokenKind::*;
    matches!(kind, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
}
