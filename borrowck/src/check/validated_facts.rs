//! Facts are either rustc's relations or the six inputs of a rule set. One program reads both.

use kanren::facts::{Inputs, RowWriter};
use kanren::ir::Relation;
use kanren::{Diagnostic, Result};

use crate::rules::{INPUTS, VARIANCE_INPUTS};
use crate::rustc::mir::Mir;

/// The complete facts of one body. The relations of the other format are empty.
pub struct ValidatedFacts<'a> {
    facts: &'a dyn Inputs,
    /// Whether they are the six inputs, as `gen facts` writes them.
    is_direct: bool,
}

impl<'a> ValidatedFacts<'a> {
    /// Fails if one of the `inputs` is missing. An evaluator would notice only those that it reads.
    pub fn new<'r>(
        facts: &'a dyn Inputs,
        mut inputs: impl Iterator<Item = &'r Relation> + Clone,
    ) -> Result<ValidatedFacts<'a>> {
        // `cfg_edge` is in both formats.
        let mut distinctive = inputs.clone().filter(|input| input.name != "cfg_edge");
        let is_direct =
            distinctive.any(|input| is_rule_set_input(input) && facts.has_relation(input));
        let validated = ValidatedFacts { facts, is_direct };
        match inputs
            .find(|input| (is_direct || input.clauses.is_empty()) && !validated.has_relation(input))
        {
            Some(missing) => Err(facts.describe_missing(missing).into()),
            None => Ok(validated),
        }
    }
}

fn is_rule_set_input(relation: &Relation) -> bool {
    INPUTS.contains(&&*relation.name)
}

impl Inputs for ValidatedFacts<'_> {
    fn has_relation(&self, relation: &Relation) -> bool {
        Mir::has_relation(&relation.name)
            || VARIANCE_INPUTS.contains(&&*relation.name)
            || self.facts.has_relation(relation)
            || (self.is_direct && !is_rule_set_input(relation))
    }

    fn is_textual(&self, relation: &Relation) -> bool {
        self.facts.has_relation(relation) && self.facts.is_textual(relation)
    }

    fn load(&self, relation: &Relation, rows: &mut RowWriter) -> Result<()> {
        if self.facts.has_relation(relation) { self.facts.load(relation, rows) } else { Ok(()) }
    }

    fn describe_missing(&self, relation: &Relation) -> Diagnostic {
        self.facts.describe_missing(relation)
    }
}
