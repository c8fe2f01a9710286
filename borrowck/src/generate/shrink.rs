//! Shrinks a function's facts to a 1-minimal set with one of its errors.

use kanren::backward::{Question, Witness};
use kanren::facts::Inputs;
use kanren::fixpoint::{Evaluator, Plan};
use kanren::ir::{Relation, RelationId};
use kanren::{Limits, Program, Result};

use super::rustc::has_rustc_facts;
use crate::rules::{Layer, RuleSet, remove_layers};

/// The error relations over rustc's facts, in the order in which they are tried.
const ERROR_RELATIONS: [&str; 3] = ["errors", "subset_errors", "move_errors"];

/// Shrinks facts to a subset that has one of their errors, and loses it without any one fact.
///
/// ```
/// use borrowck::generate::{self, Kind, Limits, Shrinker};
/// use borrowck::rules::RuleSet;
///
/// let mut sampler = generate::errors(&RuleSet::Polonius)?.sampler(Limits::default())?;
/// let large = sampler.sample(Kind::Hit, 200, 1)?.witness;
/// let shrinker = Shrinker::new(&RuleSet::Polonius, None)?;
/// let small = shrinker.shrink(large.facts(), &Limits::default())?.unwrap().witness;
/// assert!(small.size() < 200 && large.rows().contains(&small.rows()[0]));
/// # Ok::<(), kanren::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Shrinker {
    /// For the rules' own inputs.
    open: Result<ErrorGoals>,
    /// For rustc's facts, if the rule set has the relations that they need.
    rustc: Result<ErrorGoals>,
}

/// The relations that count as errors, in order.
#[derive(Clone, Debug)]
struct ErrorGoals {
    questions: Vec<(RelationId, Question)>,
    /// Decides quickly which has a row. In most functions none has.
    plan: Plan,
}

impl ErrorGoals {
    fn new(program: &Program, names: &[&str]) -> Result<ErrorGoals> {
        let program = remove_layers(program, &[Layer::Corrections]);
        let build_question = |&name| {
            let question = Question::goal(&program, name)?;
            Ok((program.lookup(name).expect("a goal is a relation"), question))
        };
        let questions: Vec<_> = names.iter().map(build_question).collect::<Result<_>>()?;
        let ids: Vec<_> = questions.iter().map(|&(id, _)| id).collect();
        Ok(ErrorGoals { plan: Plan::new(&program, &ids)?, questions })
    }
}

/// A minimal failing subset of some facts.
#[derive(Clone, Debug)]
pub struct Shrunk {
    /// The relation to which it gives a row.
    pub goal: String,
    /// The facts, and those rows.
    pub witness: Witness,
    /// The relations that the facts belong to.
    pub inputs: Vec<Relation>,
}

impl Shrinker {
    /// Without a `goal` it keeps an error of the first kind that the facts have: a loan error, a
    /// subset error or a move error.
    ///
    /// # Errors
    /// The rule file is unreadable or invalid.
    pub fn new(rules: &RuleSet, goal: Option<&str>) -> Result<Shrinker> {
        let open = ErrorGoals::new(&rules.open_program()?, &[goal.unwrap_or("error")]);
        let names = if goal.is_some() { goal.as_slice() } else { &ERROR_RELATIONS };
        Ok(Shrinker {
            open,
            rustc: rules.program().and_then(|program| ErrorGoals::new(&program, names)),
        })
    }

    /// Shrinks rustc's facts, or else those of the rules' own inputs. `None` if they have no error.
    ///
    /// # Errors
    /// The goal is unknown, `facts` is unreadable, or `limits` is exceeded.
    pub fn shrink(&self, facts: &dyn Inputs, limits: &Limits) -> Result<Option<Shrunk>> {
        let goals = if has_rustc_facts(facts) { &self.rustc } else { &self.open };
        let ErrorGoals { questions, plan } = goals.as_ref().map_err(Clone::clone)?;
        let mut evaluator = Evaluator::new(plan);
        evaluator.set_limits(limits.clone());
        let mut tables = evaluator.start(facts)?;
        for (id, question) in questions {
            if tables.has_rows(*id)? {
                let goal = plan.program()[*id].name.to_string();
                let witness = question.shrink(facts, limits.clone())?;
                let inputs = question.inputs().cloned().collect();
                return Ok(witness.map(|witness| Shrunk { goal, witness, inputs }));
            }
        }
        Ok(None)
    }
}
