//! Builds a backward question from the names of rule sets.

use kanren::backward::Question;
use kanren::facts::Inputs;
use kanren::ir::Query;
use kanren::{Limits, Program, Result};

use super::rustc::{has_rustc_facts, is_core_input, is_rustc_input, seed_from_rustc};
use crate::rules::{self, Layer, RuleSet, VARIANCE_INPUTS, remove_layers};

/// Which fact sets to generate. The default is those that give the Polonius rules an `error`.
///
/// ```
/// use borrowck::generate::{Options, Request};
/// use borrowck::rules::RuleSet;
///
/// let request =
///     Request { rules: RuleSet::Nll, accepted_by: Some(RuleSet::Polonius), ..Request::default() };
/// let smallest = request.question()?.minimal(Options::default())?.witnesses().next().unwrap()?;
/// assert_eq!(smallest.size(), 4);
/// # Ok::<(), kanren::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Request {
    /// The rules under which the goal must have a row.
    pub rules: RuleSet,
    /// The relation that must have a row.
    pub goal: String,
    /// Rules under which it must have none.
    pub accepted_by: Option<RuleSet>,
    /// Whether the facts must be translatable by [`RustcInputs`](super::RustcInputs).
    pub for_rustc: bool,
}

impl Default for Request {
    fn default() -> Request {
        let (rules, goal) = (RuleSet::default(), "error".to_owned());
        Request { rules, goal, accepted_by: None, for_rustc: false }
    }
}

impl Request {
    /// The question over the six inputs of the rules, or over rustc's relations where the six would
    /// hide the difference. For example, `lexical` and `nll` differ only in how they derive them.
    ///
    /// # Errors
    /// A rule file is invalid, or does not declare the goal.
    pub fn question(&self) -> Result<Question> {
        let open = self.build_question(RuleSet::open_program)?;
        if !self.for_rustc && self.accepted_by.is_none() {
            return Ok(open);
        }
        let programs = std::iter::once(&self.rules).chain(&self.accepted_by).map(RuleSet::program);
        let Ok(programs) = programs.collect::<Result<Vec<_>>>() else { return Ok(open) };
        let has_other_inputs = self.for_rustc && !open.inputs().all(is_core_input);
        if has_other_inputs || programs.iter().any(rules::has_own_input_rules) {
            return self.build_question(load_closed_program);
        }
        Ok(open)
    }

    /// The question of what must be added to `facts`, which may be rustc's.
    ///
    /// # Errors
    /// As [`Request::question`]; or `facts` is unreadable, or `limits` is exceeded.
    pub fn question_given(&self, facts: &dyn Inputs, limits: &Limits) -> Result<Question> {
        if !has_rustc_facts(facts) {
            return self.question()?.given(facts);
        }
        let program = remove_layers(&self.rules.program()?, &[Layer::Corrections]);
        seed_from_rustc(self.question()?, &program, facts, limits)
    }

    fn build_question(&self, load: impl Fn(&RuleSet) -> Result<Program>) -> Result<Question> {
        let question = Question::goal(&load(&self.rules)?, &self.goal)?;
        match &self.accepted_by {
            Some(other) => question.accepted_by(&load(other)?, &self.goal),
            None => Ok(question),
        }
    }
}

/// The question of which facts `rules` rejects.
///
/// # Errors
/// As [`Request::question`].
pub fn errors(rules: &RuleSet) -> Result<Question> {
    Request { rules: rules.clone(), ..Request::default() }.question()
}

/// The question of what must be added to `facts` for `query` to have an answer. `program` has the
/// layers that [`rules::select_layers`] selects for `facts`.
#[doc(hidden)]
pub fn build_extension_question(
    program: &Program,
    query: &Query,
    facts: &dyn Inputs,
    limits: &Limits,
) -> Result<Question> {
    if has_rustc_facts(facts) {
        let open = remove_layers(program, &[Layer::RustcInputs]);
        return seed_from_rustc(Question::query(&open, query)?, program, facts, limits);
    }
    let open = remove_layers(program, &[Layer::RustcInputs, Layer::Corrections]);
    Question::query(&open, query)?.given(facts)
}

/// The program of `rule_set` in which only rustc's relations are inputs.
fn load_closed_program(rule_set: &RuleSet) -> Result<Program> {
    let mut program = remove_layers(&rule_set.program()?, &[Layer::Corrections]);
    for id in program.ids() {
        let is_variance = VARIANCE_INPUTS.iter().any(|name| program.lookup(name) == Some(id));
        if is_variance || (is_core_input(&program[id]) && !is_rustc_input(&program[id])) {
            rules::set_input(&mut program[id], false);
        }
    }
    Ok(program)
}
