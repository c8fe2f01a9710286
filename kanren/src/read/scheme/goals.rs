//! Compiling Scheme expressions to goals.
//!
//! Classic search suspends at each [`Goal::Fresh`] and [`Goal::Or`], so each form here produces
//! exactly the suspensions of faster-miniKanren's macro for it.

use itertools::Itertools;

use super::closure::{Closure, StaticValue};
use super::compiler::{SchemeCompiler, expect_single};
use super::datum::Datum;
use super::forms::{Abstraction, LetForm, as_constant};
use super::keywords::{
    KeywordKind, classify_keyword, describe_unsupported, is_goal_keyword, is_keyword,
};
use super::terms::{QuoteMode, get_pattern_variable};
use crate::error::Result;
use crate::ir::{Call, CommitMode, Goal, Query, build_primitive};
use crate::term::{Atom, Name, Term};

impl SchemeCompiler<'_> {
    pub fn compile_query(mut self, form: Datum) -> Result<Query> {
        const SYNTAX: &str = "`(run N (q …) GOAL …)` or `(run* (q …) GOAL …)`";
        let operands = form.get_operands();
        let (count, names, goals) = match (form.get_keyword(), &operands[..]) {
            (Some("run*"), [names, goals @ ..]) => (None, names, goals),
            (Some("run"), [count, names, goals @ ..]) => {
                (self.compile_count(*count)?, names, goals)
            }
            _ => return Err(form.describe_expected(SYNTAX)),
        };
        let output_vars = self.declare_vars(&names.as_list().unwrap_or(vec![*names]))?;
        let mut body = vec![Goal::Fresh(self.compile_goals(goals)?)];
        if output_vars.len() > 1 {
            body = vec![Goal::Fresh(body)];
        }
        Ok(Query { output_vars, body, variables: self.variables, count, span: form.span() })
    }

    fn compile_count(&mut self, count: Datum) -> Result<Option<usize>> {
        match self.compile_term(count).as_ref().map(Term::as_atom) {
            Ok(Some(&Atom::Int(number @ 0..))) => Ok(Some(number.try_into().unwrap_or(usize::MAX))),
            Ok(Some(Atom::Bool(false))) => Ok(None),
            _ => Err(count.describe_expected("the number of answers")),
        }
    }

    /// Compiles the body of `abstraction`, whose parameters are already in scope.
    pub fn compile_body(&mut self, form: Datum, abstraction: &Abstraction) -> Result<Vec<Goal>> {
        let Abstraction { parameters, body, keyword } = abstraction;
        match *keyword {
            "defrel" | "tabled" if body.len() != 1 => {
                Ok(vec![Goal::Fresh(self.compile_goals(body)?)])
            }
            "defmatche" | "lambdae" => Ok(vec![self.compile_matche(parameters, body, true)?]),
            _ => self.compile_goal(expect_single(form, body)?),
        }
    }

    fn compile_goals(&mut self, forms: &[Datum]) -> Result<Vec<Goal>> {
        let mut goals = Vec::with_capacity(forms.len());
        for &form in forms {
            // A fast path without name lookups, since a table of facts consists of these.
            if let Some([left, right]) = form.match_operands("==") {
                goals.push(Goal::Unify(self.compile_term(left)?, self.compile_term(right)?));
            } else {
                goals.extend(self.compile_goal(form)?);
            }
        }
        Ok(goals)
    }

    fn compile_goal(&mut self, form: Datum) -> Result<Vec<Goal>> {
        match (form.as_symbol(), form.get_operator()) {
            (Some(name), _) if name == "else" => Ok(Vec::new()),
            (Some(name), _) => self.compile_call(name, &[], form),
            (_, Some(name)) if self.is_special_form(name) => {
                self.with_scope(form, |inner| inner.compile_special_form(form, name))
            }
            (_, Some(name)) => self.compile_call(name, &form.get_operands(), form),
            _ => Err(form.describe_expected("a goal")),
        }
    }

    /// A program may shadow a keyword such as `test` or `match`, but not one such as `fresh`.
    fn is_special_form(&mut self, name: &Name) -> bool {
        classify_keyword(name).is_some_and(|kind| {
            kind == KeywordKind::Goal || {
                self.globals.insert(name.clone());
                self.program.lookup_defined(name).is_none()
                    && self.locals.get(name).and_then(StaticValue::as_closure).is_none()
            }
        })
    }

    fn compile_special_form(&mut self, form: Datum, keyword: &str) -> Result<Vec<Goal>> {
        let goal = match (keyword, &form.get_operands()[..]) {
            ("fresh", [names, goals @ ..]) => {
                self.declare_vars(&names.expect_list("a list of variables")?)?;
                Goal::Fresh(self.compile_goals(goals)?)
            }
            ("conde", clauses) => {
                let compile_clause = |&clause| self.compile_goals(&expect_goal_list(clause)?);
                Goal::Or(clauses.iter().map(compile_clause).try_collect()?)
            }
            ("conj" | "conj2", goals) => return self.compile_goals(goals),
            ("disj" | "disj2", goals) => {
                Goal::Or(goals.iter().map(|&goal| self.compile_goal(goal)).try_collect()?)
            }
            ("conda", clauses) => self.compile_commit(CommitMode::SoftCut, clauses)?,
            ("condu", clauses) => self.compile_commit(CommitMode::Once, clauses)?,
            ("onceo", [goal]) => {
                Goal::Commit(CommitMode::Once, vec![(self.compile_goal(*goal)?, Vec::new())])
            }
            ("matche", [subjects, clauses @ ..]) => match subjects.as_list() {
                Some(subjects) => self.compile_matche(&subjects, clauses, true)?,
                None => self.compile_matche(&[*subjects], clauses, false)?,
            },
            ("let", _)
                if let LetForm { name: Some(name), bindings, .. } = LetForm::parse(form)? =>
            {
                let operands = bindings.iter().map(|&[_, value]| value).collect_vec();
                let arguments = self.compile_values(&operands)?;
                let siblings = vec![(name.clone(), form.span())];
                self.locals = Closure::bind_recursive(form, siblings, &self.locals);
                return self.call_local(name, arguments, form);
            }
            ("let" | "let*" | "letrec", _) => {
                let body = self.bind_let(form)?;
                return self.compile_goal(expect_single(form, &body)?);
            }
            ("fresh" | "matche", []) => return Err(form.describe_expected("variables and goals")),
            ("onceo", _) => return Err(form.describe_expected("`(onceo GOAL)`")),
            _ => return Err(describe_unsupported(form, "as a goal")),
        };
        Ok(vec![goal])
    }

    fn compile_commit(&mut self, mode: CommitMode, clauses: &[Datum]) -> Result<Goal> {
        let mut arms = Vec::new();
        for &clause in clauses {
            let goals = expect_goal_list(clause)?;
            arms.push((self.compile_goals(&goals[..1])?, self.compile_goals(&goals[1..])?));
        }
        Ok(Goal::Commit(mode, arms))
    }

    fn compile_call(&mut self, name: &Name, operands: &[Datum], form: Datum) -> Result<Vec<Goal>> {
        if self.locals.contains_key(name) {
            let arguments = self.compile_values(operands)?;
            return self.call_local(name, arguments, form);
        }
        self.globals.insert(name.clone());
        let is_defined = self.program.lookup_defined(name).is_some()
            || is_goal_keyword(name)
            || self.find_global_closure(name).is_some();
        match self.compile_values(operands).and_then(|values| self.call_global(name, values, form))
        {
            // It is probably a macro, such as `condi`, whose operands are goals.
            Err(_) if !is_defined => {
                self.program.check_readable(name)?;
                Err(describe_unsupported(form, "as a goal"))
            }
            goals => goals,
        }
    }

    fn call_local(
        &mut self,
        name: &Name,
        values: Vec<StaticValue>,
        form: Datum,
    ) -> Result<Vec<Goal>> {
        match self.locals[name].clone() {
            StaticValue::Closure(callee) => self.call_closure(name, callee, values, form),
            StaticValue::Term(term) => {
                self.called.extend(term.as_var());
                let message = format!("`{name}` is a term here, so it cannot be called");
                let help = "a goal or a relation has to be passed in its place";
                Err(form.build_error(message).help(help).into())
            }
        }
    }

    pub fn call_global(
        &mut self,
        name: &Name,
        values: Vec<StaticValue>,
        form: Datum,
    ) -> Result<Vec<Goal>> {
        self.globals.insert(name.clone());
        if values.iter().any(|value| value.as_closure().is_some())
            && let Some(callee) = self.find_global_closure(name)
        {
            return self.call_closure(name, callee, values, form);
        }
        if let Err(error) = self.program.check_readable(name) {
            self.called.extend(values.iter().filter_map(|value| value.as_term()?.as_var()));
            return Err(error);
        }
        let terms = values.into_iter().map(|value| self.coerce_to_term(value, form));
        let (mut arguments, span) = (terms.try_collect()?, form.span());
        match self.program.lookup_defined(name) {
            Some(id) if as_constant(&self.program[id]).is_some() => {
                Err(form.build_error(format!("`{name}` is a value, not a relation")).into())
            }
            None if let Some(goals) = build_primitive(name, &mut arguments, &span)? => Ok(goals),
            _ => {
                let relation = self.program.resolve_callee(name, arguments.len(), &span)?;
                Ok(vec![Goal::Call(Call { relation, arguments, span })])
            }
        }
    }

    /// Expands to a `conde` with a `fresh` in each clause, for its pattern variables. If `is_list`,
    /// a clause starts with a list of one pattern for each subject, and otherwise with one pattern.
    fn compile_matche(
        &mut self,
        subjects: &[Datum],
        clauses: &[Datum],
        is_list: bool,
    ) -> Result<Goal> {
        let values = self.compile_terms(subjects)?;
        let mut branches = Vec::new();
        for &clause in clauses {
            let parts = clause.as_list();
            let Some([head, body @ ..]) = parts.as_deref() else {
                return Err(clause.describe_expected("`(PATTERN GOAL …)`"));
            };
            let patterns = if is_list { head.as_list() } else { Some(vec![*head]) };
            let patterns = patterns.filter(|patterns| patterns.len() == subjects.len());
            let patterns =
                patterns.ok_or_else(|| head.describe_expected("one pattern a subject"))?;
            branches.push(self.with_scope(clause, |inner| {
                let mut goals = inner.declare_pattern_vars(subjects, &patterns)?;
                for (&pattern, value) in patterns.iter().zip(&values) {
                    let pattern = inner.compile_datum(pattern, QuoteMode::Pattern)?;
                    goals.push(Goal::Unify(pattern, value.clone()));
                }
                goals.extend(inner.compile_goals(body)?);
                Ok(vec![Goal::Fresh(goals)])
            })?);
        }
        Ok(Goal::Or(branches))
    }

    /// Declares the variables in `patterns`, and returns their `(? constraint x)` goals.
    fn declare_pattern_vars(
        &mut self,
        subjects: &[Datum],
        patterns: &[Datum],
    ) -> Result<Vec<Goal>> {
        let (mut names, mut constraints) = (Vec::new(), Vec::new());
        for (subject, pattern) in subjects.iter().zip(patterns) {
            let is_variable = pattern.match_operand("unquote").is_some();
            for unquoted in pattern.descendants().filter_map(|part| part.match_operand("unquote")) {
                let variable = get_pattern_variable(unquoted);
                let name = variable.expect_symbol()?;
                if name != "??" && !(is_variable && subject.as_symbol() == Some(name)) {
                    names.push(name);
                }
                constraints.extend(unquoted.children().nth(1).map(|relation| (relation, variable)));
            }
        }
        // A name's last occurrence fixes its creation order, which affects printed disequalities.
        for name in names.into_iter().rev().unique().collect_vec().into_iter().rev() {
            self.declare_var(name);
        }
        let compile_constraint = |(relation, variable): (Datum, Datum)| {
            self.compile_call(relation.expect_symbol()?, &[variable], relation)
        };
        constraints.into_iter().map(compile_constraint).flatten_ok().collect()
    }
}

/// The goals of a `conde`, `conda` or `condu` clause. It rejects a goal that lacks the outer list.
fn expect_goal_list(clause: Datum) -> Result<Vec<Datum>> {
    let is_bare_goal =
        clause.get_keyword().is_some_and(|name| is_keyword(name) || name.starts_with('='));
    let goals = clause.as_list().filter(|goals| !goals.is_empty() && !is_bare_goal);
    goals.ok_or_else(|| clause.describe_expected("a list of goals, as in `((== x 1) (== y 2))`"))
}
