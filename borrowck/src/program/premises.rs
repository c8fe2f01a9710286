//! Premise coverage: the smallest program whose verdict changes when one premise is removed.

use kanren::backward::{self, Options, Premise, Role};
use kanren::{Program, Result};

use super::{Question, Witness};
use crate::rules::{Layer, copy_input_rules, remove_layers};

/// The premises of a rule set, with the rules that derive its inputs.
///
/// ```
/// use borrowck::program::{Options, Premises, Role};
/// use borrowck::rules::RuleSet;
///
/// let premises = Premises::new(&RuleSet::Polonius.program()?, "error")?;
/// let liveness = premises.iter().find(|premise| premise.text == "loan_live_at(L, P)").unwrap();
/// let role = premises.find_role(liveness, Options { max_size: Some(3), ..Options::default() })?;
/// assert!(matches!(role, Role::Prevents(program) if program.size() == 2));
/// # Ok::<(), kanren::Error>(())
/// ```
pub struct Premises {
    /// The rule set without its corrections.
    rules: Program,
    premises: Vec<Premise>,
}

impl Premises {
    /// The premises of the rules between `goal` and the six input relations.
    ///
    /// # Errors
    /// If `rules` has no relation named `goal`.
    pub fn new(rules: &Program, goal: &str) -> Result<Premises> {
        let rules = remove_layers(rules, &[Layer::Corrections]);
        let premises =
            backward::list_premises(&remove_layers(&rules, &[Layer::RustcInputs]), goal)?;
        Ok(Premises { rules, premises })
    }

    /// Each premise, in source order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Premise> {
        self.premises.iter()
    }

    /// Searches for the smallest program whose verdict changes without `premise`.
    ///
    /// # Errors
    /// If the rules cannot be compiled or grounded, or a limit in `options` is reached.
    pub fn find_role(&self, premise: &Premise, options: Options) -> Result<Role<Witness>> {
        premise.find_role_with(options.max_size, |rejecting, accepting| {
            let question = Question::errors(&copy_input_rules(&self.rules, rejecting))?;
            let question = question.accepted_by(&copy_input_rules(&self.rules, accepting), None)?;
            question.minimal(options.clone())
        })
    }
}
