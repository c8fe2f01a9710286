//! Adorns the rules that the goal reaches, as for magic sets, and compiles them to dotted rules.
//!
//! Beyond bound and free, an adornment records ignored and repeated arguments, and whether the
//! call proves a row or refutes one.

use indexmap::IndexSet;
use itertools::Itertools;

use super::adorned::{
    AdornedCall, AdornedPredicate, AdornedProgram, AdornedRule, Dot, DottedRule, EarleyOp,
    PredicateId,
};
use super::order::order_subgoals;
use super::required_facts::{RelationRequirements, RequiredFacts};
use crate::backward::theory::{AbductiveTheory, Arg, HasWildcard, Subgoal, TheoryRule, Tuple};
use crate::ir::RelationId;

/// What a rule does with one subgoal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Objective {
    /// Abduces facts that make it true.
    Prove,
    /// Looks it up in the least model of the facts so far. No adornment has this objective.
    Test,
    /// Abduces facts that make it false: breaks a positive subgoal's proof, or proves a negated atom.
    Refute,
}

type SubgoalTask<'a> = (Objective, &'a Subgoal);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ArgMode {
    Bound,
    Free,
    /// Unbound, and the caller does not use its value.
    Ignored,
    /// Unbound, and equal to this earlier column.
    SameAs(usize),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Adornment {
    objective: Objective,
    relation: RelationId,
    modes: Vec<ArgMode>,
}

impl Adornment {
    /// `rule` with the head arguments that [`ArgMode::SameAs`] relates unified, if they unify.
    fn specialize_rule(&self, rule: &TheoryRule) -> Option<TheoryRule> {
        let mut rule = rule.clone();
        for (column, mode) in self.modes.iter().enumerate() {
            let ArgMode::SameAs(earlier) = *mode else { continue };
            match (rule.head.args[earlier], rule.head.args[column]) {
                // In a head, `ANY` approximates a non-ground compound, which is assumed to unify.
                (Arg::ANY, _) | (_, Arg::ANY) => {}
                (new, old @ Arg::Variable(_)) | (old @ Arg::Variable(_), new) => {
                    rule.replace_arg(old, new)
                }
                (first, second) if first != second => return None,
                _ => {}
            }
        }
        Some(rule)
    }

    fn select_args(&self, tuple: &Tuple<Arg>, selected: ArgMode) -> Vec<Arg> {
        let columns = self.modes.iter().positions(|&mode| mode == selected);
        columns.map(|column| tuple.args[column]).collect()
    }
}

/// The state of a rule's variables at one subgoal.
#[derive(Clone, Copy)]
struct VariableState<'a> {
    is_bound: &'a [bool],
    /// Whether the variable is read after the subgoal.
    is_live: &'a [bool],
    free_head_args: &'a [Arg],
}

pub fn adorn_theory(theory: &AbductiveTheory) -> AdornedProgram {
    let modes = vec![ArgMode::Ignored; theory.program[theory.goal].arity];
    let adornments = [Adornment { objective: Objective::Prove, relation: theory.goal, modes }];
    let (requirements, dotted_rules) = (RelationRequirements::new(theory), Vec::new());
    let mut adorner = Adorner { theory, requirements, adornments: adornments.into(), dotted_rules };
    let (mut predicates, retries_goal) = (Vec::new(), theory.has_double_negation());
    while let Some(adornment) = adorner.adornments.get_index(predicates.len()).cloned() {
        let Adornment { relation, ref modes, .. } = adornment;
        // This lets an input be called like a derived relation: as the goal, or under a negation.
        let input_rule =
            theory.is_input(relation).then(|| TheoryRule::for_input(relation, modes.len()));
        let rules = theory.rules.iter().filter(|rule| rule.head.relation == relation);
        let rules = rules.chain(&input_rule).flat_map(|rule| adorner.adorn_rule(rule, &adornment));
        let properties = theory.get_properties(relation);
        // An answer holds in later Earley sets unless an abduced fact can remove it. With
        // `retries_goal` a stale answer is harmless, because the goal is proved again.
        let has_stable_answers =
            !properties.is_approximate && (retries_goal || !properties.can_shrink);
        predicates.push(AdornedPredicate { rules: rules.collect(), has_stable_answers });
    }
    AdornedProgram { predicates, dotted_rules: adorner.dotted_rules, retries_goal }
}

struct Adorner<'a> {
    theory: &'a AbductiveTheory,
    requirements: RelationRequirements,
    /// Indexed by [`PredicateId`]. Those that have no predicate yet are the worklist.
    adornments: IndexSet<Adornment>,
    dotted_rules: Vec<DottedRule>,
}

impl Adorner<'_> {
    /// One rule for a proof. For a refutation, one rule for each subgoal that can be made false.
    fn adorn_rule(&mut self, rule: &TheoryRule, adornment: &Adornment) -> Vec<AdornedRule> {
        let is_provable = |rule: &TheoryRule| self.requirements.analyze_body(&rule.body).is_some();
        let Some(rule) = adornment.specialize_rule(rule).filter(is_provable) else { return vec![] };
        let variable_count = rule.variable_count;
        let mut is_bound = vec![false; variable_count];
        let parameters = adornment.select_args(&rule.head, ArgMode::Bound);
        parameters.iter().filter_map(Arg::as_variable).for_each(|index| is_bound[index] = true);
        let body = order_subgoals(self.theory, &rule, is_bound.clone());
        let tag_body = |objective| body.iter().map(move |&subgoal| (objective, subgoal));
        let bodies: Vec<Vec<_>> = if adornment.objective == Objective::Prove {
            vec![tag_body(Objective::Prove).collect()]
        } else {
            // Test the whole body to bind one existing proof, then refute `target` in that proof.
            let targets = tag_body(Objective::Refute).filter(|target| self.is_refutable(target.1));
            targets.map(|target| tag_body(Objective::Test).chain([target]).collect()).collect()
        };
        let free_head_args = adornment.select_args(&rule.head, ArgMode::Free);
        let build_rule = |body: Vec<_>| {
            let start = self.compile_body(
                &body,
                &free_head_args,
                &rule.omitted_literal_args,
                is_bound.clone(),
            );
            AdornedRule { parameters: parameters.clone(), variable_count, start }
        };
        bodies.into_iter().map(build_rule).collect()
    }

    fn is_refutable(&self, subgoal: &Subgoal) -> bool {
        match subgoal {
            Subgoal::Derived(tuple) => self.theory.get_properties(tuple.relation).can_shrink,
            Subgoal::Negated(tuple) => self.theory.get_properties(tuple.relation).can_grow,
            Subgoal::Abducible(_) | Subgoal::Disequality(..) => false,
        }
    }

    fn compile_body(
        &mut self,
        body: &[SubgoalTask],
        free_head_args: &[Arg],
        omitted_args: &[Arg],
        mut is_bound: Vec<bool>,
    ) -> Dot {
        let start = Dot(self.dotted_rules.len() as u32);
        for (index, &task) in body.iter().enumerate() {
            let mut is_live = vec![false; is_bound.len()];
            let later = body[index + 1..].iter().flat_map(|(_, later)| later.iter_variables());
            let always_live =
                free_head_args.iter().chain(omitted_args).filter_map(Arg::as_variable);
            later.chain(always_live).for_each(|variable| is_live[variable] = true);
            let state = VariableState { is_bound: &is_bound, is_live: &is_live, free_head_args };
            let operation = self.compile_subgoal(task, state);
            if self.theory.is_symbolic() && matches!(operation, EarleyOp::Scan(_)) {
                // A bound variable may hold a wildcard, and then which fact it matches does matter.
                task.1
                    .iter_variables()
                    .for_each(|variable| is_live[variable] |= is_bound[variable]);
            }
            task.1.iter_variables().for_each(|variable| is_bound[variable] = true);
            let is_dead = |&variable: &usize| is_bound[variable] && !is_live[variable];
            let dead_variables = (0..is_bound.len()).filter(is_dead).collect_vec();
            dead_variables.iter().for_each(|&variable| is_bound[variable] = false);
            let to_prove = body[index..].iter().filter(|task| task.0 == Objective::Prove);
            let required = self.requirements.analyze_body(to_prove.map(|task| task.1));
            let required = required.unwrap_or_default();
            self.dotted_rules.push(DottedRule { operation, dead_variables, required });
        }
        let (operation, required) =
            (EarleyOp::Complete(free_head_args.to_vec()), RequiredFacts::default());
        self.dotted_rules.push(DottedRule { operation, dead_variables: Vec::new(), required });
        start
    }

    fn compile_subgoal(&mut self, task: SubgoalTask, state: VariableState) -> EarleyOp {
        use Objective::{Prove, Refute, Test};
        use Subgoal::{Abducible, Derived, Disequality, Negated};
        match task {
            (_, &Disequality([left, right])) => EarleyOp::Disequality(left, right),
            (Prove, Abducible(tuple)) => EarleyOp::Scan(tuple.clone()),
            (Prove, Derived(tuple)) | (Refute, Negated(tuple)) => {
                EarleyOp::Predict(self.adorn_call(Prove, tuple, state))
            }
            (Prove, Negated(tuple)) if self.theory.get_properties(tuple.relation).can_shrink => {
                EarleyOp::Negation(tuple.clone(), Some(self.adorn_call(Refute, tuple, state)))
            }
            (Prove | Test, Negated(tuple)) => EarleyOp::Negation(tuple.clone(), None),
            (Test, Abducible(tuple) | Derived(tuple)) => EarleyOp::Lookup(tuple.clone()),
            (Refute, Abducible(tuple) | Derived(tuple)) => {
                EarleyOp::Predict(self.adorn_call(Refute, tuple, state))
            }
        }
    }

    fn adorn_call(
        &mut self,
        objective: Objective,
        tuple: &Tuple<Arg>,
        VariableState { is_bound, is_live, free_head_args }: VariableState,
    ) -> AdornedCall {
        let get_mode = |(column, &arg): (usize, &Arg)| {
            let earlier = tuple.args[..column].iter().position(|&other| other == arg);
            match (arg, earlier) {
                (Arg::ANY, _) => ArgMode::Ignored,
                (Arg::Value(_), _) => ArgMode::Bound,
                (Arg::Variable(variable), _) if is_bound[variable] => ArgMode::Bound,
                (_, Some(earlier)) => ArgMode::SameAs(earlier),
                (Arg::Variable(variable), None) if is_live[variable] => ArgMode::Free,
                (Arg::Variable(_), None) => ArgMode::Ignored,
            }
        };
        let modes = tuple.args.iter().enumerate().map(get_mode).collect();
        let adornment = Adornment { objective, relation: tuple.relation, modes };
        let bound_args = adornment.select_args(tuple, ArgMode::Bound);
        let free_args = adornment.select_args(tuple, ArgMode::Free);
        let ignored_args = adornment.select_args(tuple, ArgMode::Ignored);
        let erase_singleton = |arg: Arg| {
            let occurs_once = tuple.args.iter().filter(|&&other| other == arg).count() == 1;
            if occurs_once && ignored_args.contains(&arg) { Arg::ANY } else { arg }
        };
        let goal = self.theory.get_properties(self.theory.goal);
        let needs_loop_check = objective == Objective::Prove && !goal.is_approximate;
        let loop_check_subgoal = needs_loop_check.then(|| tuple.map(erase_singleton));
        let predicate = PredicateId(self.adornments.insert_full(adornment).0);
        AdornedCall {
            predicate,
            bound_args,
            free_args,
            loop_check_subgoal,
            caller_free_args: free_head_args.to_vec(),
        }
    }
}
