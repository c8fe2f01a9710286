//! Mutation analysis of rules: deletes each premise, and searches for a smallest input on which
//! the mutant and the original disagree.

use std::cell::OnceCell;
use std::collections::{BTreeMap, VecDeque};

use itertools::Itertools;

use super::auxiliary::{build_open_call, build_relation, build_unit_clause};
use super::pipeline::{Event, Options};
use super::question::{Question, lookup_goal};
use super::theory::{AbductiveTheory, Polarity, iter_sort_names};
use super::witness::Witness;
use crate::error::{Diagnostic, Error, Result};
use crate::facts::Facts;
use crate::fixpoint::{BoundVariables, Literal};
use crate::ir::{Call, Clause, Goal, RelationId};
use crate::limits::Cutoff;
use crate::program::Program;
use crate::source::Span;
use crate::term::{Name, Var};

/// One body literal of one declared rule.
#[derive(Clone, Debug)]
pub struct Premise {
    /// The rule's name, or its relation's if it has none.
    pub rule: Name,
    /// The span of the rule.
    pub span: Span,
    /// The premise as source text.
    pub text: String,
    goal: Name,
    original: Program,
    /// `original` without the premise. A variable that only it bound ranges over the active domain.
    mutant: Program,
    /// The polarity of the rule's relation, which gives the directions in which they can disagree.
    polarity: Polarity,
}

/// The effect of a premise on whether the goal has a row.
#[derive(Clone, Debug)]
pub enum Role<W = Witness> {
    /// This smallest input derives the goal only without the premise.
    Prevents(W),
    /// This smallest input derives the goal only with the premise.
    Causes(W),
    /// It has no effect on any input of up to this size.
    NoneUpTo(usize),
    /// It has no effect on any input.
    None,
    /// Without it the rules cannot be run backward, or not completely, for this reason.
    Unknown(Diagnostic),
}

impl Premise {
    /// Searches for a smallest fact set whose result changes when the premise is deleted.
    ///
    /// # Errors
    /// Fails if a search reaches a limit of `options`.
    pub fn find_role(&self, options: Options) -> Result<Role> {
        let warning = &OnceCell::new();
        let role = self.find_role_with(options.max_size, |rejects, accepts| {
            let question = Question::goal(rejects, &self.goal)?.accepted_by(accepts, &self.goal)?;
            let mut sets = question.with_max_instances(1).minimal(options.clone())?;
            Ok(std::iter::from_fn(move || {
                let event = sets.next();
                sets.incompleteness_warning().inspect(|&new| _ = warning.set(new.clone()));
                // The warning, which has a span, is reported instead of this cutoff.
                event.filter(|event| !matches!(event, Err(Error::CutShort(Cutoff::Incomplete))))
            }))
        })?;
        Ok(match (role, warning.get()) {
            (Role::NoneUpTo(_) | Role::None, Some(warning)) => Role::Unknown(warning.clone()),
            (role, _) => role,
        })
    }

    /// As [`Premise::find_role`], for inputs of any kind. `enumerate` lists those up to `max_size`
    /// that its first program rejects and its second accepts. Both keep the original relation ids.
    #[doc(hidden)]
    pub fn find_role_with<W, E: Iterator<Item = Result<Event<W>>>>(
        &self,
        max_size: Option<usize>,
        mut enumerate: impl FnMut(&Program, &Program) -> Result<E>,
    ) -> Result<Role<W>> {
        let mut run_searches = || {
            let mut searches = VecDeque::new();
            if self.polarity.positive {
                searches.push_back((enumerate(&self.mutant, &self.original)?, true));
            }
            if self.polarity.negative {
                searches.push_back((enumerate(&self.original, &self.mutant)?, false));
            }
            let mut fallback = Role::None;
            // The searches alternate after each size, so the first witness is a smallest one.
            while let Some((mut events, prevents)) = searches.pop_front() {
                match events.next().transpose()? {
                    Some(Event::Found(witness)) if prevents => return Ok(Role::Prevents(witness)),
                    Some(Event::Found(witness)) => return Ok(Role::Causes(witness)),
                    Some(Event::SizeFinished { size, .. }) if Some(size) == max_size => {
                        fallback = Role::NoneUpTo(size);
                    }
                    Some(Event::SizeFinished { .. }) => searches.push_back((events, prevents)),
                    None => {}
                }
            }
            Ok(fallback)
        };
        match run_searches() {
            Err(Error::Invalid(reason)) => Ok(Role::Unknown(*reason)),
            outcome => outcome,
        }
    }
}

/// Every premise of every declared rule that `goal` reaches, in source order.
///
/// # Errors
/// Fails if `goal` is not a relation with facts to find, or if its rules cannot be evaluated.
pub fn list_premises(program: &Program, goal: &str) -> Result<Vec<Premise>> {
    let root = lookup_goal(program, goal)?;
    // The theory is built only to validate the rules and to compute polarities.
    let theory = AbductiveTheory::new(program, root, &Facts::new())?;
    let mut reachable = program.find_reachable([root]);
    reachable.sort_unstable();
    let inputs: Vec<_> = reachable.iter().copied().filter(|&id| program[id].is_input()).collect();
    let mut all = Vec::new();
    for &id in reachable.iter().filter(|&&id| program[id].declaration().is_some()) {
        for (index, clause) in program[id].clauses.iter().enumerate() {
            for (premise, body) in list_deletions(clause, &clause.body) {
                let (mut mutant, mut weakened) =
                    (program.clone(), Clause { body, ..clause.clone() });
                let mut polarity = theory.get_properties(id).polarity;
                for (var, sort) in find_unsafe_variables(program, id, clause, premise, &weakened) {
                    // The active domain may lack a value that the premise computed.
                    if premise.iter().any(|goal| matches!(goal, Goal::Arithmetic(..))) {
                        polarity = Polarity { positive: true, negative: true };
                    }
                    let relation = add_domain_relation(&mut mutant, &sort, &inputs, &clause.span);
                    let (arguments, span) = (vec![var.into()], clause.span.clone());
                    weakened.body.insert(0, Goal::Call(Call { relation, arguments, span }));
                }
                mutant[id].clauses[index] = weakened;
                all.push(Premise {
                    rule: clause.name.clone().unwrap_or_else(|| program[id].name.clone()),
                    span: clause.span.clone(),
                    text: format_premise(program, clause, premise),
                    goal: goal.into(),
                    original: program.clone(),
                    mutant,
                    polarity,
                });
            }
        }
    }
    Ok(all)
}

/// Each premise of `goals`, which are a conjunction of `clause`, with `goals` after its deletion.
/// A premise is a goal, preceded by the operations that the reader hoisted out of it.
fn list_deletions<'a>(clause: &Clause, goals: &'a [Goal]) -> Vec<(&'a [Goal], Vec<Goal>)> {
    let mut deletions = Vec::new();
    for (index, goal) in goals.iter().enumerate() {
        if find_temporary(clause, goal).is_some() {
            continue;
        }
        if !matches!(goal, Goal::Fresh(_) | Goal::Or(_)) {
            let is_operand = |start: &usize| {
                let result = find_temporary(clause, &goals[*start]);
                result.is_some_and(|result| Goal::vars(&goals[start + 1..=index]).contains(&result))
            };
            let start = (0..index).rev().take_while(is_operand).last().unwrap_or(index);
            deletions
                .push((&goals[start..=index], [&goals[..start], &goals[index + 1..]].concat()));
            continue;
        }
        for (branch_index, branch) in goal.get_conjunctions().into_iter().enumerate() {
            for (premise, rest) in list_deletions(clause, branch) {
                let mut goals = goals.to_vec();
                match &mut goals[index] {
                    Goal::Or(branches) => branches[branch_index] = rest,
                    fresh => *fresh = Goal::Fresh(rest),
                }
                deletions.push((premise, goals));
            }
        }
    }
    deletions
}

/// The anonymous variable that `goal` computes, if it is an operation that the reader hoisted.
fn find_temporary(clause: &Clause, goal: &Goal) -> Option<Var> {
    let Goal::Arithmetic(_, [_, _, result], _) = goal else { return None };
    result.as_var().filter(|var| clause.variables[var.index()] == "_")
}

/// `premise` as it was written, on one line.
fn format_premise(program: &Program, clause: &Clause, premise: &[Goal]) -> String {
    let format_span = |span: &Span| span.text().lines().map(str::trim).join(" ");
    // Each temporary is named by the text of its operation.
    let mut names = clause.variables.clone();
    for goal in premise {
        if let (Goal::Arithmetic(_, _, span), Some(result)) = (goal, find_temporary(clause, goal)) {
            names[result.index()] = format_span(span).into();
        }
    }
    match &premise[premise.len() - 1] {
        Goal::Constraint(.., span) => format_span(span),
        Goal::Arithmetic(_, [_, _, result], span) => {
            names.push(format_span(span).into());
            let equation = Goal::Unify(result.clone(), Var(names.len() as u32 - 1).into());
            program.format_goal(&equation, &names).to_string()
        }
        goal @ Goal::Disunify(..) if !clause.span.text().contains("=/=") => {
            program.format_goal(goal, &names).to_string().replacen("=/=", "!=", 1)
        }
        goal => program.format_goal(goal, &names).to_string(),
    }
}

/// The variables of `premise` that `weakened` still uses but no longer binds, with their sorts in
/// `original`. One that is in no column is a `number`.
fn find_unsafe_variables(
    program: &Program,
    relation: RelationId,
    original: &Clause,
    premise: &[Goal],
    weakened: &Clause,
) -> BTreeMap<Var, Name> {
    let [mut required, bound] =
        [original, weakened].map(|clause| find_bound_variables(&clause.body));
    required.bind(&original.head);
    let mut used = BoundVariables::from_terms(&weakened.head);
    used.0.extend(Goal::vars(&weakened.body));
    let calls = Goal::calls(&original.body).map(|call| (call.relation, &call.arguments));
    let atoms = calls.chain([(relation, &original.head)]);
    let columns = atoms.flat_map(|(id, terms)| terms.iter().zip(iter_sort_names(program, id)));
    let sorts = columns.filter_map(|(term, sort)| Some((term.as_var()?, sort)));
    let sorts: BTreeMap<_, _> = sorts.collect();
    let is_unsafe =
        |&var: &Var| used.contains(var) && required.contains(var) && !bound.contains(var);
    let get_sort = |var| sorts.get(&var).map_or("number".into(), |&sort| Name::clone(sort));
    Goal::vars(premise).filter(is_unsafe).map(|var| (var, get_sort(var))).collect()
}

/// The variables that are bound in every branch of `goals`, which are not normalized.
fn find_bound_variables(goals: &[Goal]) -> BoundVariables {
    let (mut bound, mut equations) = (BoundVariables::default(), Vec::new());
    for goal in goals {
        match goal {
            Goal::Call(call) => bound.bind(&call.arguments),
            Goal::Arithmetic(operator, terms, span) => {
                equations.push(Literal::Arithmetic(*operator, terms, span))
            }
            Goal::Unify(left, right) => equations.push(Literal::Equal(left, right)),
            Goal::Fresh(_) | Goal::Or(_) => {
                let branches = goal.get_conjunctions().into_iter();
                let sets = branches.map(|goals| find_bound_variables(goals).0);
                bound.0.extend(sets.reduce(|left, right| &left & &right).unwrap_or_default());
            }
            Goal::Not(_) | Goal::Disunify(..) | Goal::Constraint(..) | Goal::Commit(..) => {}
        }
    }
    while equations.extract_if(.., |equation| bound.propagate(*equation)).count() > 0 {}
    bound
}

/// Adds the active domain of `sort`: a relation that holds each value of that sort in `inputs`.
fn add_domain_relation(
    program: &mut Program,
    sort: &Name,
    inputs: &[RelationId],
    span: &Span,
) -> RelationId {
    let mut clauses = Vec::new();
    for &input in inputs {
        let mut clause = build_unit_clause(vec![], span);
        let call = build_open_call(program, input, &mut clause);
        clause.body.push(Goal::Call(call.clone()));
        let columns = call.arguments.into_iter().zip(iter_sort_names(program, input));
        let terms = columns.filter_map(|(term, name)| (name == sort).then_some(term));
        clauses.extend(terms.map(|term| Clause { head: vec![term], ..clause.clone() }));
    }
    program.add(build_relation(&format!("any {sort}"), 1, clauses, span))
}
