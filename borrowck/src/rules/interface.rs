//! The relations through which a rule set meets the other layers.

use itertools::Itertools;
use kanren::ir::RelationId;
use kanren::{Diagnostic, Program, Result};

/// The six relations that describe a function to a rule set.
pub(crate) const INPUTS: [&str; 6] =
    ["base_subset", "cfg_edge", "borrow_region", "region_live_at", "killed", "invalidates"];

/// The relations that give the variance of regions to a rule set. Both may be absent from its facts.
pub(crate) const VARIANCE_INPUTS: [&str; 2] = ["invariant_region", "contravariant_region"];

/// The relations of a rule set that the other layers read, with their arities.
const OUTPUTS: [(&str, usize); 4] =
    [("error", 1), ("loan_live_at", 2), ("requires", 3), ("subset", 3)];

/// The error for the first output that `program`, loaded from `file_name`, lacks.
pub(super) fn describe_missing_output(file_name: &str, program: &Program) -> Option<Diagnostic> {
    let error = OUTPUTS.iter().find_map(|&(name, arity)| match program.lookup(name) {
        None => Some(Diagnostic::new(format!("{file_name} does not define `{name}`"))),
        Some(id) => (program[id].arity != arity).then(|| {
            Diagnostic::new(format!("`{name}` must have arity {arity}")).at(&program[id].span)
        }),
    })?;
    let names = OUTPUTS.iter().map(|(name, _)| format!("`{name}`")).join(", ");
    Some(error.help(format!("a file that stands in for polonius.kr defines {names} as that does")))
}

/// The relation called `name`, or an error that suggests a similar name.
pub(crate) fn find_relation(program: &Program, name: &str) -> Result<RelationId> {
    program.lookup(name).ok_or_else(|| program.describe_unknown_relation(name).into())
}
