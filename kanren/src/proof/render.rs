//! Proofs and failed attempts as text.

use std::fmt::{self, Display};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::ir::RelationId;
use crate::print::Kr;
use crate::program::Program;
use crate::proof::{Fact, Proof, RuleAttempt, RuleLabel, StepId, WhyNot};
use crate::term::{Name, Term};

/// Deeper lines are marked with their depth, and indented no further.
const MAX_INDENT_DEPTH: usize = 30;
/// The minimum number of steps that are folded into one line.
const MIN_FOLD_LENGTH: usize = 3;
const MAX_TOKENS_PER_TERM: usize = 50;

impl Display for RuleLabel {
    /// Its name or, if it has none, its span.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.name.as_ref().map_or(&self.span as &dyn Display, |name| name).fmt(f)
    }
}

impl Fact {
    /// The fact as a call, with `_` for a wildcard.
    pub fn render(&self, program: &Program) -> String {
        let var_count = self.row.iter().flat_map(Term::vars).max().map_or(0, |var| var.index() + 1);
        let names = vec![Name::from("_"); var_count];
        let terms = self.row.iter().map(|term| Kr::new(term.as_ref()).with_names(&names));
        let terms = terms.map(|term| term.with_limit(MAX_TOKENS_PER_TERM));
        format!("{}({})", program[self.relation].name, terms.format(", "))
    }
}

enum ProofLine<'a> {
    Step(StepId),
    Fold(usize, &'a RuleLabel),
    Negated(&'a Fact),
}

impl Proof {
    /// The proof as an indented tree, with each step above its premises.
    ///
    /// A long run of one rule along edges is folded into one line, and a repeated step is not
    /// proved again.
    pub fn render(&self, program: &Program) -> String {
        self.render_with_leaves(program, &[])
    }

    /// As [`Proof::render`], but without the premises of any step whose relation is in `leaves`.
    pub fn render_with_leaves(&self, program: &Program, leaves: &[RelationId]) -> String {
        let (mut text, mut visited) = (String::new(), FxHashSet::default());
        let mut stack = vec![(0, ProofLine::Step(self.root()))];
        while let Some((depth, line)) = stack.pop() {
            text += &"  ".repeat(depth.min(MAX_INDENT_DEPTH));
            if depth > MAX_INDENT_DEPTH {
                text += &format!("[{depth}] ");
            }
            text += &match line {
                ProofLine::Fold(count, rule) => format!("… {count} more steps by {rule}, from\n"),
                ProofLine::Negated(fact) => format!("no {}\n", fact.render(program)),
                ProofLine::Step(id) => {
                    let fact = self[id].fact.render(program);
                    let is_leaf = leaves.contains(&self[id].fact.relation);
                    match &self[id].rule {
                        None => format!("{fact}  given\n"),
                        Some(rule) if is_leaf => format!("{fact}  by {rule}\n"),
                        Some(_) if !visited.insert(id) => format!("{fact}  as above\n"),
                        Some(rule) => {
                            let children = self.list_children(id, program).into_iter();
                            stack.extend(children.rev().map(|line| (depth + 1, line)));
                            format!("{fact}  by {rule}\n")
                        }
                    }
                }
            };
        }
        text
    }

    fn list_children(&self, id: StepId, program: &Program) -> Vec<ProofLine<'_>> {
        let rule = &self[id].rule;
        let find_next = |&step: &StepId| {
            self.find_predecessor(step, program).filter(|_| self[step].rule == *rule)
        };
        let run = std::iter::successors(find_next(&id), find_next).collect_vec();
        let (mut lines, can_fold) = (Vec::new(), run.len() > MIN_FOLD_LENGTH);
        for &premise in &self[id].premises {
            match (&run[..], rule) {
                ([first, .., last], Some(rule)) if can_fold && *first == premise => {
                    lines.extend([ProofLine::Fold(run.len() - 1, rule), ProofLine::Step(*last)]);
                }
                _ => lines.push(ProofLine::Step(premise)),
            }
        }
        lines.extend(self[id].negated.iter().map(ProofLine::Negated));
        lines
    }

    /// If the step `id` propagates a row of its own relation along an edge: that row's step.
    fn find_predecessor(&self, id: StepId, program: &Program) -> Option<StepId> {
        let step = &self[id];
        let is_recursive = |premise: &StepId| self[*premise].fact.relation == step.fact.relation;
        let recursive = step.premises.iter().copied().filter(is_recursive);
        let predecessor = recursive.min_by_key(|&premise| self[premise].rule != step.rule)?;
        let is_edge = |&other: &StepId| {
            let columns = program[self[other].fact.relation].columns();
            other != predecessor && matches!(columns, [from, to] if from.sort == to.sort)
        };
        step.premises.iter().any(is_edge).then_some(predecessor)
    }
}

impl WhyNot {
    /// For each rule: the goals that hold, and the first that then fails.
    pub fn render(&self, program: &Program) -> String {
        let fact = self.fact.render(program);
        if self.holds {
            return format!("{fact} holds\n");
        }
        let mut text = format!("{fact} does not hold\n");
        if self.attempts.is_empty() {
            text += "  it is not given, and no rule derives rows of this relation\n";
        } else if program[self.fact.relation].is_input() {
            text += "  it is not given\n";
        }
        text.extend(self.attempts.iter().map(|attempt| attempt.render(program)));
        text
    }
}

impl RuleAttempt {
    fn render(&self, program: &Program) -> String {
        let Some(failed) = &self.failed else {
            return format!("  {}: its head does not fit\n", self.rule);
        };
        let mut text = format!("  {}:\n", self.rule);
        for goal in &self.matched {
            text += &format!("    holds  {}\n", program.format_goal(goal, &self.variables));
        }
        for example in &self.examples {
            let values = example.iter().map(|(var, value)| {
                let value = Kr::new(value.as_ref()).with_limit(MAX_TOKENS_PER_TERM);
                format!("{} = {value}", self.variables[var.index()])
            });
            text += &format!("    with   {}\n", values.format(", "));
        }
        if !self.examples.is_empty() && self.match_count > self.examples.len() {
            text += &format!("           and {} more\n", self.match_count - self.examples.len());
        }
        text + &format!("    fails  {}\n", program.format_goal(failed, &self.variables))
    }
}
