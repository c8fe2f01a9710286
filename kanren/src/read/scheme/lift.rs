//! Removing higher-order procedures at compile time, by specialization and lambda lifting.
//!
//! A call that returns a term is inlined. A call that is a goal becomes a call of an anonymous
//! relation, one for each combination of closures among its arguments. Its parameters are the
//! closures' free variables, then the other arguments. Unlike defunctionalization, this leaves no
//! dispatch at run time, but it rejects a recursion that passes a new closure at each level.

use std::rc::Rc;

use super::closure::{Closure, ClosureCode, Locals, Specialization, StaticValue};
use super::compiler::{SchemeCompiler, expect_single};
use super::datum::{Datum, DatumKind};
use super::forms::Abstraction;
use super::keywords::{is_goal_keyword, is_lambda_keyword, is_primitive, is_term_keyword};
use crate::error::{Result, format_count};
use crate::ir::{Call, Clause, Definition, Goal, Relation, RelationId};
use crate::term::{Atom, Name, Term};

/// The limit on lifted relations for one definition or query.
const MAX_LIFTED: usize = 1000;
/// The limit on specializations of one procedure that are being compiled inside each other.
const MAX_NESTED_SPECIALIZATIONS: usize = 16;
/// The limit on tail calls and aliases that are followed to see whether a function returns a term.
const MAX_TAIL_CALLS: usize = 32;

impl SchemeCompiler<'_> {
    /// Compiles an operand or the right-hand side of a binding.
    pub fn compile_value(&mut self, expression: Datum) -> Result<StaticValue> {
        match expression.as_symbol().and_then(|name| self.locals.get(name)) {
            Some(local @ StaticValue::Closure(_)) => Ok(local.clone()),
            _ if self.is_procedure(expression) => {
                Ok(StaticValue::Closure(Closure::new(expression, &self.locals).into()))
            }
            _ => self.compile_term(expression).map(StaticValue::from),
        }
    }

    pub fn compile_values(&mut self, expressions: &[Datum]) -> Result<Vec<StaticValue>> {
        expressions.iter().map(|&expression| self.compile_value(expression)).collect()
    }

    /// Whether `expression` is a goal, a `lambda` or the name of either, and so is not a term.
    pub fn is_procedure(&self, expression: Datum) -> bool {
        if let Some(name) = expression.as_symbol() {
            return match self.locals.get(name) {
                Some(local) => local.as_closure().is_some(),
                None => self.is_global_procedure(name) || is_primitive(name),
            };
        }
        match expression.get_tail_expression().get_keyword() {
            Some(name) if is_lambda_keyword(name) || is_goal_keyword(name) => true,
            Some(name) if !is_term_keyword(name) => {
                (self.locals.contains_key(name) || self.is_global_procedure(name))
                    && self.find_term_function(name).is_none()
            }
            _ => false,
        }
    }

    /// The procedure called `name`, if a call of it returns a term rather than a goal.
    pub fn find_term_function(&self, name: &str) -> Option<Rc<Closure>> {
        let find_closure = |locals: &Locals, name: &str| match locals.get(name) {
            Some(local) => local.as_closure().cloned(),
            None => self.find_global_closure(name),
        };
        let (mut closure, mut function) = (find_closure(&self.locals, name)?, None);
        for _ in 0..MAX_TAIL_CALLS {
            let code = closure.parse_code().ok()?;
            let callee = match code.get_form().as_symbol() {
                Some(alias_target) => alias_target,
                None => {
                    function = function.or(Some(Rc::clone(&closure)));
                    let Abstraction { body, keyword, .. } = code.parse_abstraction().ok()?;
                    let result = body.last().filter(|_| keyword != "defrel")?.get_tail_expression();
                    match (result.kind(), result.get_keyword()) {
                        (DatumKind::Atom(Atom::Symbol(_)), _) => return None,
                        (DatumKind::Atom(_), _) => return function,
                        (_, Some(keyword)) if is_term_keyword(keyword) => return function,
                        (_, keyword) => keyword?,
                    }
                }
            };
            closure = find_closure(&closure.build_locals(), callee)?;
        }
        None
    }

    /// Inlines the call `form` of a `function` that returns a term.
    pub fn inline_call(&mut self, function: &Closure, form: Datum) -> Result<Term> {
        let code = function.parse_code()?;
        let Abstraction { parameters, body, .. } = code.parse_abstraction()?;
        let term = self.with_scope(form, |inner| {
            let arguments = inner.compile_values(&form.get_operands())?;
            inner.locals = bind_parameters(function, &parameters, arguments, form)?;
            inner.compile_term(expect_single(code.get_form(), &body)?)
        })?;
        self.charge_tokens(function.span.range.len() + term.as_ref().tokens().len(), form)?;
        Ok(term)
    }

    /// Uses `value` as a term in `form`. A closure's code is compiled as a term, to get its error.
    pub fn coerce_to_term(&mut self, value: StaticValue, form: Datum) -> Result<Term> {
        match value {
            StaticValue::Term(term) => Ok(Rc::unwrap_or_clone(term)),
            StaticValue::Closure(closure) => self.with_scope(form, |inner| {
                inner.locals = closure.build_locals();
                inner.compile_term(closure.parse_code()?.get_form())
            }),
        }
    }

    pub fn call_closure(
        &mut self,
        name: &Name,
        callee: Rc<Closure>,
        values: Vec<StaticValue>,
        form: Datum,
    ) -> Result<Vec<Goal>> {
        let code = callee.parse_code()?;
        if let Some(global) = code.get_form().as_symbol() {
            return self.with_scope(form, |inner| inner.call_global(global, values, form));
        }
        let closures = values.iter().map(|value| value.as_closure().cloned()).collect();
        let specialization = Specialization { callee, arguments: closures };
        let mut arguments = specialization.collect_free_vars();
        arguments.extend(values.iter().filter_map(StaticValue::as_term).cloned());
        let relation = match self.lifted.iter().find(|(other, _)| *other == specialization) {
            Some(&(_, relation)) => relation,
            None => self
                .with_scope(form, |inner| inner.lift_closure(name, specialization, &code, form))?,
        };
        Ok(vec![Goal::Call(Call { relation, arguments, span: form.span() })])
    }

    /// The lifted clause numbers variables as the caller does, so captured terms need no renaming.
    fn lift_closure(
        &mut self,
        name: &Name,
        specialization: Specialization,
        code: &ClosureCode,
        form: Datum,
    ) -> Result<RelationId> {
        self.check_lifting_limits(&specialization.callee, name, form)?;
        let (abstraction, mut head) =
            (code.parse_abstraction()?, specialization.collect_free_vars());
        let (parameters, mut arguments) = (&abstraction.parameters, Vec::new());
        for (index, closure) in specialization.arguments.iter().enumerate() {
            arguments.push(closure.clone().map(StaticValue::Closure).unwrap_or_else(|| {
                let parameter = parameters.get(index).and_then(|parameter| parameter.as_symbol());
                let variable = Term::from(self.allocate_var(parameter.unwrap_or(name)));
                head.push(variable.clone());
                variable.into()
            }));
        }
        self.locals = bind_parameters(&specialization.callee, parameters, arguments, form)?;
        let span = code.get_form().span();
        let relation = Relation::new(name, head.len(), Definition::Searched, &span);
        let is_tabled = abstraction.keyword == "tabled";
        let id = self.program.add_hidden(Relation { is_tabled, ..relation });
        self.lifted.push((specialization, id));
        let body = self.compile_body(code.get_form(), &abstraction)?;
        self.charge_tokens(self.variables.len(), form)?;
        let variables = self.variables.clone();
        let clause = Clause { name: None, doc: None, head, body, variables, span };
        self.program[id].clauses.push_back(clause);
        Ok(id)
    }

    fn check_lifting_limits(&self, callee: &Closure, name: &Name, form: Datum) -> Result<()> {
        let unfinished = self.lifted.iter().filter(|(other, id)| {
            other.callee.span == callee.span && self.program[*id].clauses.is_empty()
        });
        let message = if unfinished.count() >= MAX_NESTED_SPECIALIZATIONS {
            format!("`{name}` is given a new goal or `lambda` each time that it recurs")
        } else if self.lifted.len() >= MAX_LIFTED {
            format!("one definition or query uses more than {MAX_LIFTED} local procedures")
        } else {
            return Ok(());
        };
        let help = "pass a term that describes it, and match on that";
        Err(form.build_error(message).help(help).into())
    }
}

/// The bindings that the body of `callee` sees in the call `form`.
fn bind_parameters(
    callee: &Closure,
    parameters: &[Datum],
    arguments: Vec<StaticValue>,
    form: Datum,
) -> Result<Locals> {
    if parameters.len() != arguments.len() {
        let expected = format_count(parameters.len(), "argument");
        let error = form.build_error(format!("this takes {expected}, not {}", arguments.len()));
        return Err(error.help(format!("what it calls is written at {}", callee.span)).into());
    }
    let mut locals = callee.build_locals();
    for (parameter, argument) in parameters.iter().zip(arguments) {
        locals.insert(parameter.expect_symbol()?.clone(), argument);
    }
    Ok(locals)
}
