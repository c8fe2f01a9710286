//! Random stratified rules over five fixed inputs, and a naive evaluator for them.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use fastrand::Rng;
use itertools::Itertools;

/// Each relation's name and the sorts of its columns. The inputs come first.
pub const RELATIONS: [(&str, &str); 11] = [
    ("edge", "nn"),
    ("red", "n"),
    ("blue", "n"),
    ("tag", "nm"),
    ("flag", ""),
    ("d0", "nn"),
    ("d1", "n"),
    ("d2", "nm"),
    ("d3", "nn"),
    ("d4", ""),
    ("d5", "n"),
];
pub const INPUT_COUNT: usize = 5;

/// The one constant, of sort `n`. Every other number is an atom that can be renamed.
pub const CONSTANT: u8 = 0;

/// An index into [`RELATIONS`], and a row.
pub type NumericFact = (usize, Vec<u8>);

/// Variables 0 to 2 are of sort `n`, and 3 is of sort `m`.
#[derive(Clone, Copy, PartialEq)]
enum RandomArg {
    Variable(usize),
    Constant,
    Wildcard,
}

type RandomCall = (usize, Vec<RandomArg>);
type Assignment = [Option<u8>; 4];

#[derive(Clone)]
struct RandomRule {
    head: RandomCall,
    positive: Vec<RandomCall>,
    negative: Vec<RandomCall>,
    /// Whether the two arguments must be equal or must differ.
    comparison: Option<(bool, RandomArg, RandomArg)>,
}

#[derive(Clone)]
pub struct RandomProgram {
    rules: Vec<RandomRule>,
    /// A relation may negate those of a lower stratum, and also call those of its own.
    strata: Vec<usize>,
    pub goal: usize,
    pub has_constant: bool,
}

impl RandomProgram {
    pub fn new(seed: u64) -> RandomProgram {
        let rng = &mut Rng::with_seed(seed);
        let stratum_count = rng.usize(1..=4);
        let derived = (INPUT_COUNT..RELATIONS.len()).map(|_| rng.usize(1..=stratum_count));
        let strata = [0; INPUT_COUNT].into_iter().chain(derived).collect_vec();
        let goal = strata.iter().position_max().unwrap();
        let mut rules =
            RandomProgram { rules: Vec::new(), strata, goal, has_constant: rng.u8(..3) == 0 };
        let negation_rate = rng.u8(..=6);
        for head in INPUT_COUNT..RELATIONS.len() {
            for _ in 0..rng.usize(1..=3) {
                let rule = std::iter::repeat_with(|| rules.draw_rule(head, negation_rate, rng))
                    .flatten()
                    .next();
                rules.rules.extend(rule);
            }
        }
        rules
    }

    fn draw_rule(&self, head: usize, negation_rate: u8, rng: &mut Rng) -> Option<RandomRule> {
        let stratum = self.strata[head];
        let draw_call = |relation: usize, rng: &mut Rng| -> RandomCall {
            let draw_arg = |sort| match sort {
                'm' => RandomArg::Variable(3),
                _ if self.has_constant && rng.u8(..8) == 0 => RandomArg::Constant,
                _ => RandomArg::Variable(rng.usize(..3)),
            };
            (relation, RELATIONS[relation].1.chars().map(draw_arg).collect())
        };
        let draw_calls = |count: usize, below: usize, rng: &mut Rng| {
            let allowed = self.strata.iter().positions(|&stratum| stratum < below).collect_vec();
            (0..count).map(|_| draw_call(*rng.choice(&allowed).unwrap(), rng)).collect_vec()
        };
        let positive = draw_calls(rng.usize(1..=3), stratum + 1, rng);
        let is_bound = |arg: &RandomArg| {
            *arg == RandomArg::Constant || positive.iter().any(|(_, args)| args.contains(arg))
        };
        let mut negative =
            draw_calls((0..2).filter(|_| rng.u8(..10) < negation_rate).count(), stratum, rng);
        let unbound = negative.iter_mut().flat_map(|(_, args)| args).filter(|arg| !is_bound(arg));
        unbound.for_each(|arg| *arg = RandomArg::Wildcard);
        let (head, sides) = (draw_call(head, rng), draw_call(0, rng).1);
        let comparison = (rng.u8(..3) == 0 && sides.iter().all(is_bound))
            .then(|| (rng.u8(..4) == 0, sides[0], sides[1]));
        head.1.iter().all(is_bound).then_some(RandomRule { head, positive, negative, comparison })
    }

    /// A copy in which one rule has lost a premise or has another argument, and that rule's relation.
    pub fn draw_mutant(&self, rng: &mut Rng) -> (RandomProgram, usize) {
        loop {
            let mut mutant = self.clone();
            let rule = &mut mutant.rules[rng.usize(..self.rules.len())];
            if rule.mutate_premise(rng).is_some() && rule.is_safe() {
                let relation = rule.head.0;
                return (mutant, relation);
            }
        }
    }

    /// Whether `facts` derive a row of the goal.
    pub fn derives_goal(&self, facts: &[NumericFact]) -> bool {
        !self.derive_model(facts)[self.goal].is_empty()
    }

    /// The rows of each relation, by naive evaluation.
    pub fn derive_model(&self, facts: &[NumericFact]) -> Vec<BTreeSet<Vec<u8>>> {
        let mut rows = vec![BTreeSet::new(); RELATIONS.len()];
        facts.iter().for_each(|(relation, row)| _ = rows[*relation].insert(row.clone()));
        for stratum in 1..=self.strata[self.goal] {
            let mut has_changed = true;
            while std::mem::take(&mut has_changed) {
                for rule in self.rules.iter().filter(|rule| self.strata[rule.head.0] == stratum) {
                    for row in rule.derive_rows(&rows) {
                        has_changed |= rows[rule.head.0].insert(row);
                    }
                }
            }
        }
        rows
    }
}

fn resolve_arg(arg: RandomArg, bindings: &Assignment) -> Option<u8> {
    match arg {
        RandomArg::Variable(variable) => bindings[variable],
        RandomArg::Constant => Some(CONSTANT),
        RandomArg::Wildcard => None,
    }
}

fn match_row(args: &[RandomArg], row: &[u8], mut bindings: Assignment) -> Option<Assignment> {
    for (&arg, &value) in args.iter().zip(row) {
        resolve_arg(arg, &bindings).is_none_or(|bound| bound == value).then_some(())?;
        if let RandomArg::Variable(variable) = arg {
            bindings[variable] = Some(value);
        }
    }
    Some(bindings)
}

impl RandomRule {
    /// `None` if the rule lacks the kind of premise that was drawn.
    fn mutate_premise(&mut self, rng: &mut Rng) -> Option<()> {
        if rng.u8(..5) == 0 {
            return self.comparison.take().map(drop);
        }
        let calls = if rng.bool() { &mut self.positive } else { &mut self.negative };
        let index = rng.choice(0..calls.len())?;
        if rng.bool() {
            calls.remove(index);
        } else {
            let (relation, args) = &mut calls[index];
            let column = RELATIONS[*relation].1.match_indices('n').map(|(column, _)| column);
            let replacement = [0, 1, 2].map(RandomArg::Variable).into_iter();
            let replacement = replacement.chain([RandomArg::Wildcard]).collect_vec();
            args[rng.choice(column.collect_vec())?] = rng.choice(replacement)?;
        }
        Some(())
    }

    /// Whether there is a positive premise, and those bind each variable.
    fn is_safe(&self) -> bool {
        let compared = self.comparison.iter().flat_map(|(_, left, right)| [left, right]);
        let negated = self.negative.iter().flat_map(|(_, args)| args);
        let is_bound = |arg| self.positive.iter().any(|(_, args)| args.contains(arg));
        let used = self.head.1.iter().chain(negated).chain(compared);
        !self.positive.is_empty()
            && used.filter(|arg| matches!(arg, RandomArg::Variable(_))).all(is_bound)
    }

    fn derive_rows(&self, rows: &[BTreeSet<Vec<u8>>]) -> Vec<Vec<u8>> {
        let find_matches = |(relation, args): &RandomCall, bindings: Assignment| {
            rows[*relation].iter().filter_map(|row| match_row(args, row, bindings)).collect_vec()
        };
        let mut solutions = vec![Assignment::default()];
        for call in &self.positive {
            solutions =
                solutions.into_iter().flat_map(|bindings| find_matches(call, bindings)).collect();
        }
        solutions.retain(|solution| {
            self.negative.iter().all(|call| find_matches(call, *solution).is_empty())
        });
        solutions.retain(|solution| {
            self.comparison.is_none_or(|(is_equal, a, b)| {
                is_equal == (resolve_arg(a, solution) == resolve_arg(b, solution))
            })
        });
        solutions
            .iter()
            .map(|solution| {
                self.head.1.iter().map(|&arg| resolve_arg(arg, solution).unwrap()).collect()
            })
            .collect()
    }

    fn format_body(&self) -> String {
        let positive = self.positive.iter().map(format_call);
        let negative = self.negative.iter().map(|call| format!("!{}", format_call(call)));
        let get_operator = |is_equal| if is_equal { "==" } else { "=/=" };
        let comparison =
            self.comparison.map(|(is_equal, a, b)| format!("{a} {} {b}", get_operator(is_equal)));
        positive.chain(negative).chain(comparison).join(", ")
    }
}

fn format_call((relation, args): &RandomCall) -> String {
    format!("{}({})", RELATIONS[*relation].0, args.iter().format(", "))
}

impl Display for RandomArg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            RandomArg::Variable(variable) => write!(f, "X{variable}"),
            RandomArg::Constant => f.write_str("\"c\""),
            RandomArg::Wildcard => f.write_str("_"),
        }
    }
}

/// The rules as `.kr` text. Adjacent rules with the same head are joined by `;`.
impl Display for RandomProgram {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (name, sorts) in RELATIONS {
            let columns =
                sorts.chars().enumerate().map(|(index, sort)| format!("C{index}: {sort}"));
            writeln!(f, ".decl {name}({})", columns.format(", "))?;
        }
        writeln!(
            f,
            ".input {}",
            RELATIONS[..INPUT_COUNT].iter().map(|(name, _)| name).format(", ")
        )?;
        for rules in self.rules.chunk_by(|a, b| a.head == b.head) {
            writeln!(
                f,
                "{} :- {}.",
                format_call(&rules[0].head),
                rules.iter().map(RandomRule::format_body).format(" ; ")
            )?;
        }
        if self.has_constant {
            // This rule derives nothing. Its only purpose is that the goal reaches the constant.
            let head = &self.rules.iter().find(|rule| rule.head.0 == self.goal).unwrap().head;
            let head = format_call(head);
            writeln!(f, "{head} :- {head}, red(\"c\").")?;
        }
        Ok(())
    }
}
