//! Normalization: each declared rule becomes the rules of its disjunctive normal form.
//!
//! A normalized body has no `;` and no `fresh`, no `==` that only aliases a variable to another
//! or to a constant, and no existential variable under a negation. A committed choice is left as
//! it is, and so is every `==` in the same body.

use std::collections::HashMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::auxiliary::fold_calls;
use crate::error::{Diagnostic, Result};
use crate::fixpoint::analysis::Strata;
use crate::ir::{Call, Clause, Clauses, Goal, RelationId};
use crate::program::Program;
use crate::term::{Term, TermRef, Var, View};

/// The maximum number of disjuncts that distributing `,` over `;` may produce for one body.
const MAX_DISJUNCTS: usize = 10_000;

/// A program in which each clause of a reachable declared relation lowers to a `Rule`.
#[derive(Debug)]
pub(crate) struct NormalizedProgram {
    pub program: Program,
    /// The auxiliary relations that each stand for a negated call without its existential variables.
    pub projections: FxHashSet<RelationId>,
}

/// Checks that the declared relations that `roots` reach are stratified and within the arity limit,
/// and normalizes them.
pub(crate) fn normalize(program: &Program, roots: &[RelationId]) -> Result<NormalizedProgram> {
    let strata = Strata::new(program, roots);
    strata.check_relations(program)?;
    let mut normalized = NormalizedProgram::new(program);
    for id in strata.declared {
        if program[id].clauses.rules().next().is_some() {
            let clauses = normalized.normalize_clauses(&program[id].clauses)?;
            // Unchanged clauses keep sharing their storage with `program`.
            if clauses != program[id].clauses {
                normalized.program[id].clauses = clauses;
            }
        }
    }
    Ok(normalized)
}

impl NormalizedProgram {
    pub(super) fn new(program: &Program) -> NormalizedProgram {
        NormalizedProgram { program: program.clone(), projections: FxHashSet::default() }
    }

    /// The normalized equivalent of `clauses`. Adds the auxiliary relations that it needs.
    pub(super) fn normalize_clauses(&mut self, clauses: &Clauses) -> Result<Clauses> {
        let mut normalized = Clauses::default();
        for clause in clauses {
            let head_vars = clause.head.iter().flat_map(Term::vars);
            let occurrence_counts = Goal::vars(&clause.body).chain(head_vars).counts();
            let bodies =
                BodyExpander { output: self, clause, occurrence_counts }.expand(&clause.body)?;
            normalized.extend(bodies.into_iter().filter_map(|body| solve_equations(clause, body)));
        }
        Ok(normalized)
    }

    /// The negated `call` as it is written, with the variables that normalization projected away.
    pub fn restore_negation(&self, call: Call) -> Call {
        let clause = self.projections.get(&call.relation).map(|&id| &self.program[id].clauses[0]);
        let Some(Clause { head, body, .. }) = clause else { return call };
        let [Goal::Call(written)] = &body[..] else { return call };
        let get_value = |var: Var| {
            let index = head.iter().position(|term| term.as_var() == Some(var));
            index.map_or(var.into(), |index| call.arguments[index].clone())
        };
        let arguments = written.arguments.iter().map(|term| term.substitute(get_value)).collect();
        Call { arguments, ..written.clone() }
    }
}

struct BodyExpander<'a> {
    output: &'a mut NormalizedProgram,
    clause: &'a Clause,
    /// The number of occurrences of each variable in `clause`.
    occurrence_counts: HashMap<Var, usize>,
}

impl BodyExpander<'_> {
    /// The disjunctive normal form of the conjunction `goals`.
    fn expand(&mut self, goals: &[Goal]) -> Result<Vec<Vec<Goal>>> {
        let mut bodies = vec![Vec::new()];
        for goal in goals {
            let suffixes = match goal {
                Goal::Fresh(inner) => self.expand(inner)?,
                Goal::Or(branches) => {
                    branches.iter().map(|goals| self.expand(goals)).flatten_ok().try_collect()?
                }
                Goal::Not(call) => vec![vec![Goal::Not(self.project_existentials(call))]],
                other => vec![vec![other.clone()]],
            };
            if let [suffix] = &suffixes[..] {
                bodies.iter_mut().for_each(|body| body.extend_from_slice(suffix));
            } else if bodies.len() > 1 && bodies.len() * suffixes.len() > MAX_DISJUNCTS {
                let message = format!("this rule has more than {MAX_DISJUNCTS} alternatives");
                let help = "give some of its `;` a declared relation of their own";
                return Err(Diagnostic::new(message).at(&self.clause.span).help(help).into());
            } else {
                let pairs = bodies.iter().cartesian_product(&suffixes);
                bodies = pairs.map(|(body, suffix)| [&body[..], suffix].concat()).collect();
            }
        }
        Ok(bodies)
    }

    /// Turns `!r(x, _)` into `!p(x)` with the new rule `p(x) :- r(x, _)`. `p` is named `r (any)`.
    fn project_existentials(&mut self, call: &Call) -> Call {
        let local_counts = call.arguments.iter().flat_map(Term::vars).counts();
        let occurs_outside_call = |var: &Var| self.occurrence_counts[var] > local_counts[var];
        if local_counts.keys().all(occurs_outside_call) {
            return call.clone();
        }
        let program = &mut self.output.program;
        let outputs = std::iter::zip(&call.arguments, program[call.relation].columns())
            .flat_map(|(term, column)| term.vars().map(move |var| (var, column)))
            .filter(|(var, _)| occurs_outside_call(var))
            .unique_by(|&(var, _)| var);
        let outputs = outputs.map(|(var, column)| (var.into(), column.clone())).collect();
        let origin = Clause { doc: None, ..self.clause.clone() };
        let folded = fold_calls(program, (call.relation, "any"), &origin, &[call], outputs);
        self.output.projections.insert(folded.relation);
        folded
    }
}

/// A triangular substitution that maps variables to variables and constants.
#[derive(Default)]
struct Aliases<'a>(FxHashMap<Var, TermRef<'a>>);

impl<'a> Aliases<'a> {
    /// Follows the chain of aliases from `term`, with path compression.
    fn dereference(&mut self, term: TermRef<'a>) -> TermRef<'a> {
        let next = |term: &TermRef<'a>| self.0.get(&term.as_var()?).copied();
        let mut chain: Vec<TermRef> = std::iter::successors(Some(term), next).collect();
        let end = chain.pop().unwrap_or(term);
        self.0.extend(chain.iter().filter_map(|link| link.as_var()).map(|var| (var, end)));
        end
    }

    /// Unifies `sides`, or returns `None`. Bindings to compounds are added to `unsolved` as equations.
    fn unify(&mut self, sides: (TermRef<'a>, TermRef<'a>), unsolved: &mut Vec<Goal>) -> Option<()> {
        let mut stack = vec![sides];
        while let Some((left, right)) = stack.pop() {
            let (left, right) = (self.dereference(left), self.dereference(right));
            match (left.view(), right.view()) {
                (View::Var(a), View::Var(b)) if a == b => {}
                // The variable that is written first keeps its name.
                (View::Var(a), View::Var(b)) if a < b => drop(self.0.insert(b, left)),
                (View::Var(var), View::Var(_) | View::Atom(_)) => drop(self.0.insert(var, right)),
                (View::Atom(_), View::Var(var)) => drop(self.0.insert(var, left)),
                (View::Var(_), _) | (_, View::Var(_)) => {
                    unsolved.push(Goal::Unify(left.to_term(), right.to_term()));
                }
                // The principal functors or constants differ.
                _ if left.first_token() != right.first_token() => return None,
                _ => stack.extend(left.parts().zip(right.parts())),
            }
        }
        Some(())
    }

    fn apply(&mut self, term: &mut Term) {
        *term = term.substitute(|var| match self.0.get(&var) {
            Some(&alias) => self.dereference(alias).to_term(),
            None => var.into(),
        });
    }
}

/// `clause` with the body `goals`, or `None` if an equation fails. Aliases are substituted, unless
/// `goals` has a committed choice.
pub(super) fn solve_equations(clause: &Clause, goals: Vec<Goal>) -> Option<Clause> {
    let (mut aliases, mut body) = (Aliases::default(), Vec::new());
    // The result of a committed choice depends on what is bound before it runs.
    let has_commit = goals.iter().any(|goal| matches!(goal, Goal::Commit(..)));
    for goal in &goals {
        match goal {
            Goal::Unify(left, right) if !has_commit => {
                aliases.unify((left.as_ref(), right.as_ref()), &mut body)?;
            }
            other => body.push(other.clone()),
        }
    }
    let mut head = clause.head.clone();
    if !aliases.0.is_empty() {
        let terms = head.iter_mut().chain(body.iter_mut().flat_map(Goal::terms_mut));
        terms.for_each(|term| aliases.apply(term));
    }
    let Clause { name, doc, variables, span, .. } = clause;
    let (name, doc, variables, span) = (name.clone(), doc.clone(), variables.clone(), span.clone());
    Some(Clause { name, doc, head, body, variables, span })
}
