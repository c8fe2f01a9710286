//! The options by which `gen rust` and `shrink` say which functions count.

use borrowck::prelude::Prelude;
use borrowck::program::{Code, Question};
use borrowck::rules::{RuleSet, add_syntax_relations};
use kanren::{Program, Result};

pub struct QuestionArgs<'a> {
    pub rules: &'a RuleSet,
    pub goal: Option<&'a str>,
    /// With none, every code counts.
    pub codes: &'a [Code],
    pub accepted_by: Option<&'a RuleSet>,
}

/// The program of `rules`, with the syntax relations if there is a prelude.
pub fn load_rules(rules: &RuleSet, has_prelude: bool) -> Result<Program> {
    if has_prelude { add_syntax_relations(rules.program()?) } else { rules.program() }
}

impl QuestionArgs<'_> {
    pub fn build_question(&self, prelude: Option<&Prelude>) -> Result<Question> {
        let mut rules = self.rules.load_for_functions()?;
        if prelude.is_some() {
            rules = add_syntax_relations(rules)?;
        }
        let mut question = self
            .goal
            .map_or_else(|| Question::errors(&rules), |goal| Question::goal(&rules, goal))?;
        if let Some(prelude) = prelude {
            question = question.with_prelude(prelude)?;
        }
        if !self.codes.is_empty() {
            question = question.with_codes(self.codes.iter().copied())?;
        }
        match self.accepted_by {
            Some(other) => question.accepted_by(&other.load_for_functions()?, self.goal),
            None => Ok(question),
        }
    }
}
