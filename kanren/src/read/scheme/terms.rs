//! Compiling Scheme expressions to terms, with quasiquote expansion and constant folding.
//!
//! Constructors use an explicit stack, so a term may nest to any depth.

use itertools::Itertools;

use super::closure::StaticValue;
use super::compiler::{SchemeCompiler, expect_single};
use super::datum::{Datum, DatumKind};
use super::forms::as_constant;
use super::keywords::describe_unsupported;
use crate::constraint::Operator;
use crate::error::{Error, Result};
use crate::program::add_suggestion;
use crate::term::{Atom, Name, Term, Token};
use QuoteMode::{Expression, Pattern, Quasiquoted, Quoted};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum QuoteMode {
    Expression,
    Quoted,
    /// Inside this many backquotes.
    Quasiquoted(usize),
    /// A `matche` pattern: quasiquoted, with `,??` as a wildcard.
    Pattern,
}

/// A part of a term that is still to be emitted.
enum Pending<'d> {
    Datum(Datum<'d>, QuoteMode),
    /// A list cell whose head is the datum, or the cells that a `,@` splices in.
    Item(Datum<'d>, QuoteMode),
    Nil,
}

impl SchemeCompiler<'_> {
    pub fn compile_term(&mut self, expression: Datum) -> Result<Term> {
        let get_var = |name| self.locals.get(name)?.as_term()?.as_var();
        // A fast path for variables and constants.
        match (expression.kind(), expression.match_operand("quote").map(Datum::kind)) {
            (DatumKind::Atom(Atom::Symbol(name)), _) if let Some(var) = get_var(name) => {
                Ok(var.into())
            }
            (DatumKind::Atom(atom @ (Atom::Int(_) | Atom::Str(_))), _)
            | (_, Some(DatumKind::Atom(atom))) => Ok(atom.clone().into()),
            _ => self.compile_datum(expression, Expression),
        }
    }

    pub fn compile_terms(&mut self, expressions: &[Datum]) -> Result<Vec<Term>> {
        expressions.iter().map(|&expression| self.compile_term(expression)).collect()
    }

    pub fn compile_datum(&mut self, datum: Datum, mode: QuoteMode) -> Result<Term> {
        let (mut tokens, mut stack) = (Vec::new(), vec![Pending::Datum(datum, mode)]);
        while let Some(pending) = stack.pop() {
            match pending {
                Pending::Nil => tokens.push(Token::Atom(Atom::Nil)),
                Pending::Item(item, mode) => match item.match_operand("unquote-splicing") {
                    Some(list) if mode == Quasiquoted(1) => self.splice_list(list, &mut tokens)?,
                    _ => {
                        tokens.push(Token::Pair);
                        stack.push(Pending::Datum(item, mode));
                    }
                },
                Pending::Datum(datum, mode) => match (datum.kind(), mode) {
                    (DatumKind::Unsupported(reason), _) => {
                        return Err(datum.build_error(*reason).into());
                    }
                    (DatumKind::Atom(Atom::Symbol(name)), Expression) => {
                        self.copy_value(name, datum, &mut tokens)?;
                    }
                    (DatumKind::Atom(atom), _) => tokens.push(Token::Atom(atom.clone())),
                    (_, Expression) => {
                        if let Some(term) = self.expand_application(datum, &mut stack)? {
                            tokens.extend(term.into_tokens());
                        }
                    }
                    _ => match datum.match_operand("unquote").and_then(Datum::as_symbol) {
                        Some(name) if mode == Pattern && name == "??" => {
                            tokens.push(Token::Var(self.allocate_var(name)));
                        }
                        _ => push_quoted_list(&mut stack, datum, mode),
                    },
                },
            }
        }
        Ok(Term::from_valid_tokens(tokens))
    }

    /// Pushes the parts of a constructor `form` on `stack`, or returns the value of any other.
    fn expand_application<'d>(
        &mut self,
        form: Datum<'d>,
        stack: &mut Vec<Pending<'d>>,
    ) -> Result<Option<Term>> {
        match (form.get_keyword().unwrap_or_default(), &form.get_operands()[..]) {
            ("quote", &[datum]) => stack.push(Pending::Datum(datum, Quoted)),
            ("quasiquote", &[datum]) => stack.push(Pending::Datum(datum, Quasiquoted(1))),
            ("list", items) => push_list(stack, items, None, Expression),
            ("cons", &[head, tail]) => push_list(stack, &[head], Some(tail), Expression),
            ("cons*", [items @ .., tail]) => push_list(stack, items, Some(*tail), Expression),
            (name, operands) => return self.evaluate_call(form, name, operands).map(Some),
        }
        Ok(None)
    }

    fn evaluate_call(&mut self, form: Datum, name: &str, operands: &[Datum]) -> Result<Term> {
        match (name, operands) {
            ("build-num", &[number]) => self.build_numeral(number),
            ("+", _) => self.fold_arithmetic(form, Operator::Add, operands),
            ("-", _) => self.fold_arithmetic(form, Operator::Subtract, operands),
            ("*", _) => self.fold_arithmetic(form, Operator::Multiply, operands),
            ("let" | "let*" | "letrec", _) => self.with_scope(form, |inner| {
                let body = inner.bind_let(form)?;
                inner.compile_term(expect_single(form, &body)?)
            }),
            ("quote" | "quasiquote" | "cons" | "cons*" | "build-num", _) => {
                Err(form.build_error(format!("wrong number of arguments to `{name}`")).into())
            }
            _ if form.children().next().is_none() => {
                Err(form.describe_expected("`'()`, with a quote"))
            }
            _ => {
                self.globals.insert(name.into());
                let Some(function) = self.find_term_function(name) else {
                    self.program.check_readable(name)?;
                    return Err(describe_unsupported(form, "in a term"));
                };
                self.inline_call(&function, form)
            }
        }
    }

    fn compile_operand(&mut self, operand: Datum) -> Result<Term> {
        self.with_scope(operand, |inner| inner.compile_term(operand))
    }

    fn splice_list(&mut self, list: Datum, tokens: &mut Vec<Token>) -> Result<()> {
        let value = self.compile_operand(list)?;
        if value.as_ref().split_list().1.as_atom() != Some(&Atom::Nil) {
            return Err(list.describe_expected("a list of known length to splice"));
        }
        tokens.extend(value.into_tokens());
        tokens.pop();
        Ok(())
    }

    /// Scheme evaluates arithmetic before the search starts, so `operands` must be constants.
    fn fold_arithmetic(
        &mut self,
        form: Datum,
        operator: Operator,
        operands: &[Datum],
    ) -> Result<Term> {
        let starts_with_identity = operator != Operator::Subtract || operands.len() == 1;
        let identity = i64::from(operator == Operator::Multiply);
        let mut integers = Vec::from_iter(starts_with_identity.then_some(identity));
        for &operand in operands {
            let Some(&Atom::Int(value)) = self.compile_operand(operand)?.as_atom() else {
                let message = format!("`{}` takes only constant integers", operator.get_symbol());
                let help = "`pluso` and `*o` relate binary numerals";
                return Err(form.build_error(message).help(help).into());
            };
            integers.push(value);
        }
        let [first, rest @ ..] = &integers[..] else {
            return Err(form.describe_expected("an operand"));
        };
        let result = rest.iter().try_fold(*first, |left, &right| operator.apply(left, right));
        Ok(result.ok_or_else(|| form.build_error("this result does not fit in 64 bits"))?.into())
    }

    /// The natural `number` as a little-endian list of bits.
    fn build_numeral(&mut self, number: Datum) -> Result<Term> {
        let Some(&Atom::Int(value @ 0..)) = self.compile_operand(number)?.as_atom() else {
            return Err(number.describe_expected("a natural number"));
        };
        let bits = 0..i64::BITS - value.leading_zeros();
        Ok(Term::list(bits.map(|bit| Term::from((value >> bit) & 1))))
    }

    fn copy_value(&mut self, name: &Name, datum: Datum, tokens: &mut Vec<Token>) -> Result<()> {
        let value = match self.locals.get(name) {
            Some(StaticValue::Term(term)) => Term::as_ref(term),
            Some(closure) => {
                tokens.extend(self.coerce_to_term(closure.clone(), datum)?.into_tokens());
                return Ok(());
            }
            None => {
                self.globals.insert(name.clone());
                let constant =
                    self.program.lookup(name).and_then(|id| as_constant(&self.program[id]));
                constant.ok_or_else(|| self.describe_unbound(name, datum))?
            }
        };
        self.charge_tokens(value.tokens().len() - 1, datum)?;
        tokens.extend(value.tokens().cloned());
        Ok(())
    }

    fn describe_unbound(&self, name: &Name, datum: Datum) -> Error {
        if let Err(error) = self.program.check_readable(name) {
            return error;
        }
        if self.program.lookup_defined(name).is_some() {
            return datum
                .build_error(format!("the relation `{name}` cannot be used as a term"))
                .into();
        }
        let help = format!("declare it with `fresh`, or write `'{name}` for a symbol");
        let error = datum.build_error(format!("unbound variable `{name}`")).help(help);
        add_suggestion(error, name, self.locals.keys().map(Name::as_str)).into()
    }
}

fn push_quoted_list<'d>(stack: &mut Vec<Pending<'d>>, list: Datum<'d>, mode: QuoteMode) {
    let mode = match (mode, list.get_keyword().zip(list.children().skip(1).exactly_one().ok())) {
        (Pattern, Some(("unquote", operand))) => {
            return stack.push(Pending::Datum(get_pattern_variable(operand), Expression));
        }
        (Quasiquoted(1), Some(("unquote", operand))) => {
            return stack.push(Pending::Datum(operand, Expression));
        }
        (Quasiquoted(level @ 2..), Some(("unquote" | "unquote-splicing", _))) => {
            Quasiquoted(level - 1)
        }
        (Quasiquoted(level), Some(("quasiquote", _))) => Quasiquoted(level + 1),
        _ => mode,
    };
    let mut items: Vec<Datum> = list.children().collect();
    let tail = items.pop_if(|_| matches!(list.kind(), DatumKind::Dotted));
    let last_splice = items.last().and_then(|last| last.match_operand("unquote-splicing"));
    if let (Quasiquoted(1), None, Some(rest)) = (mode, tail, last_splice) {
        // A final splice becomes the tail, and so may be a logic variable.
        stack.push(Pending::Datum(rest, Expression));
        return stack.extend(items.into_iter().rev().skip(1).map(|item| Pending::Item(item, mode)));
    }
    push_list(stack, &items, tail, mode);
}

fn push_list<'d>(
    stack: &mut Vec<Pending<'d>>,
    items: &[Datum<'d>],
    tail: Option<Datum<'d>>,
    mode: QuoteMode,
) {
    stack.push(tail.map_or(Pending::Nil, |tail| Pending::Datum(tail, mode)));
    stack.extend(items.iter().rev().map(|&item| Pending::Item(item, mode)));
}

/// The `x` of a pattern's `,x` or `,(? constraint x)`.
pub fn get_pattern_variable(unquoted: Datum) -> Datum {
    unquoted.children().nth(2).filter(|_| unquoted.get_keyword() == Some("?")).unwrap_or(unquoted)
}
