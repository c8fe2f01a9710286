//! Translates a query and the relations that it reaches to SWI-Prolog, for `kanren bench`.
//!
//! As in hand-written Prolog, a `conde` becomes clauses, and a clause's leading unifications move
//! into its head, where they are indexed. It recurses over terms, so they must be shallow.
#![doc(hidden)]

use std::collections::HashMap;

use itertools::Itertools;

use crate::constraint::{AtomType, Constraint};
use crate::error::{Diagnostic, Result};
use crate::ir::{Goal, Query};
use crate::program::Program;
use crate::term::{Atom, Term, TermRef, Var, View};

const PRELUDE: &str = "\
:- style_check(-singleton), set_prolog_flag(occurs_check, true), set_prolog_flag(optimise, true).
symbolo(X) :- freeze(X, (atom(X), X \\== '#t', X \\== '#f')).
numbero(X) :- freeze(X, integer(X)).
main :-
    statistics(cputime, Start), forall(query(_), nl), statistics(cputime, End),
    Seconds is End - Start, format(user_error, \"solve_s=~6f~n\", [Seconds]).
";

/// A program whose `main` prints an empty line for each answer, and then `solve_s=SECONDS`.
///
/// # Errors
/// Fails on any goal but a call, a disjunction, `==`, `=/=`, `symbolo` or `numbero`.
pub fn translate_query(program: &Program, query: &Query) -> Result<String> {
    let translator = ClauseTranslator { program, substitution: HashMap::new() };
    let mut text = String::from(PRELUDE);
    for id in program.find_reachable(Goal::calls(&query.body).map(|call| call.relation)) {
        let name = format!("'{}'", program[id].name);
        for clause in &program[id].clauses {
            text += &translator.clone().format_clauses(&name, &clause.head, &clause.body)?;
        }
    }
    let head = [Term::list(query.output_vars.iter().map(|&var| var.into()))];
    Ok(text + &translator.format_clauses("query", &head, &query.body)?)
}

#[derive(Clone)]
struct ClauseTranslator<'a> {
    program: &'a Program,
    /// The unifications that have moved into the head.
    substitution: HashMap<Var, Term>,
}

impl ClauseTranslator<'_> {
    fn format_clauses(mut self, name: &str, head: &[Term], body: &[Goal]) -> Result<String> {
        let mut body = body.iter().collect_vec();
        loop {
            match body[..] {
                [Goal::Fresh(inner), ..] => drop(body.splice(..1, inner)),
                [Goal::Unify(left, right), ..] if self.unify(left, right) => _ = body.remove(0),
                [Goal::Or(branches)] if !branches.is_empty() => {
                    let format = |branch: &Vec<_>| self.clone().format_clauses(name, head, branch);
                    return branches.iter().map(format).collect();
                }
                _ => break,
            }
        }
        let head = format!("{name}({})", self.format_terms(head));
        match body[..] {
            [] => Ok(format!("{head}.\n")),
            _ => Ok(format!("{head} :- {}.\n", self.format_goals(body)?)),
        }
    }

    fn format_goals<'g>(&self, goals: impl IntoIterator<Item = &'g Goal>) -> Result<String> {
        let goals: Vec<_> = goals.into_iter().map(|goal| self.format_goal(goal)).try_collect()?;
        Ok(if goals.is_empty() { "true".into() } else { goals.join(", ") })
    }

    fn format_goal(&self, goal: &Goal) -> Result<String> {
        let name = match goal {
            Goal::Unify(..) => "=".into(),
            Goal::Disunify(..) => "dif".into(),
            Goal::Constraint(Constraint::Type(AtomType::Symbol), ..) => "symbolo".into(),
            Goal::Constraint(Constraint::Type(AtomType::Number), ..) => "numbero".into(),
            Goal::Call(call) => format!("'{}'", self.program[call.relation].name),
            Goal::Fresh(goals) => return self.format_goals(goals),
            Goal::Or(branches) if !branches.is_empty() => {
                let branches = branches.iter().map(|branch| self.format_goals(branch));
                return branches.process_results(|mut texts| format!("({})", texts.join(" ; ")));
            }
            _ => return Err(Diagnostic::new(format!("no Prolog translation of {goal:?}")).into()),
        };
        Ok(format!("{name}({})", self.format_terms(goal.terms())))
    }

    fn format_terms<'t>(&self, terms: impl IntoIterator<Item = &'t Term>) -> String {
        terms.into_iter().map(|term| format_term(self.substitute(term).as_ref())).join(", ")
    }

    /// Extends the substitution. Returns `false` if the occurs check fails or the terms clash.
    fn unify(&mut self, left: &Term, right: &Term) -> bool {
        let (left, right) = (self.substitute(left), self.substitute(right));
        match (left.view(), right.view()) {
            (View::Var(var), _) => {
                !right.vars().contains(&var) && self.substitution.insert(var, right).is_none()
            }
            (_, View::Var(_)) => self.unify(&right, &left),
            (View::Pair(a, b), View::Pair(c, d)) => {
                self.unify(&a.to_term(), &c.to_term()) && self.unify(&b.to_term(), &d.to_term())
            }
            _ => left == right,
        }
    }

    fn substitute(&self, term: &Term) -> Term {
        let get_value = |var| self.substitution.get(&var).map(|value| self.substitute(value));
        term.substitute(|var| get_value(var).unwrap_or(var.into()))
    }
}

fn format_term(term: TermRef) -> String {
    match term.view() {
        View::Var(Var(number)) => format!("V{number}"),
        View::Atom(Atom::Symbol(name)) => format!("'{name}'"),
        View::Atom(atom @ Atom::Bool(_)) => format!("'{atom}'"),
        View::Atom(atom) => atom.to_string(),
        View::Pair(head, tail) => format!("[{}|{}]", format_term(head), format_term(tail)),
        View::Compound(name, parts) => format!("'{name}'({})", parts.map(format_term).join(", ")),
    }
}
