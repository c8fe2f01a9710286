//! The layers of a borrow-check program.

use itertools::chain;
use kanren::Program;
use kanren::facts::Inputs;
use kanren::ir::{Clause, Goal, Relation};

use super::interface::{INPUTS, VARIANCE_INPUTS};

/// A group of clauses with one job. Each built-in file is tagged with its layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// A built-in rule set, which derives `error` from the six inputs of `polonius.kr`.
    Core,
    /// The rules that derive the six inputs from the facts of `rustc -Znll-facts`.
    RustcInputs,
    /// The rules that read MIR where rustc's verdict differs from its facts. Without them, the
    /// Polonius rules give exactly the rows of polonius-engine.
    Corrections,
    /// The rules that derive rustc's facts from the statements of a generated function.
    Statements,
    /// Clauses from a user's file or from the REPL.
    User,
}

impl Layer {
    /// The layer in which `clause` was loaded.
    pub fn from_clause(clause: &Clause) -> Layer {
        let built_in = [Layer::Core, Layer::RustcInputs, Layer::Corrections, Layer::Statements];
        let tag = clause.span.source.layer();
        built_in.into_iter().find(|&layer| tag == Some(layer as u8)).unwrap_or(Layer::User)
    }
}

/// `program` without the clauses of `layers`. Every relation keeps its id.
///
/// [`Layer::RustcInputs`] is only disconnected, so that its relations can still be queried: every
/// clause that derives one of the six inputs, or a variance, from other inputs is removed, whoever
/// wrote it.
pub fn remove_layers(program: &Program, layers: &[Layer]) -> Program {
    let mut result = program.clone();
    for id in program.ids().filter(|&id| program[id].declaration().is_some()) {
        result[id].clauses.retain(|clause| {
            !layers.iter().any(|&layer| match layer {
                Layer::RustcInputs => is_input_rule(program, &program[id], clause),
                _ => Layer::from_clause(clause) == layer,
            })
        });
    }
    result
}

/// `program` with the layers whose inputs `inputs` has: all of them for a checked source file, no
/// corrections for rustc's fact files, and no rustc inputs otherwise.
pub fn select_layers(program: &Program, inputs: &dyn Inputs) -> Program {
    let has_rows = |name| program.lookup(name).is_some_and(|id| inputs.has_relation(&program[id]));
    match (has_rows("subset_base"), has_rows("mir_place")) {
        (true, true) => program.clone(),
        (true, false) => remove_layers(program, &[Layer::Corrections]),
        (false, _) => remove_layers(program, &[Layer::RustcInputs]),
    }
}

/// `open` with the rules by which `complete` derives the six inputs from other inputs.
pub(crate) fn copy_input_rules(complete: &Program, open: &Program) -> Program {
    let mut result = open.clone();
    for id in complete.ids() {
        let rules = complete[id].clauses.rules();
        let rules = rules.filter(|rule| is_input_rule(complete, &complete[id], rule));
        result[id].clauses.extend(rules.cloned());
    }
    result
}

/// Whether the rule set itself derives one of the six inputs from rustc's facts, as `lexical` does.
pub(crate) fn has_own_input_rules(program: &Program) -> bool {
    program.ids().any(|id| {
        program[id].clauses.rules().any(|rule| {
            matches!(Layer::from_clause(rule), Layer::Core | Layer::User)
                && is_input_rule(program, &program[id], rule)
        })
    })
}

/// Whether `clause` derives one of the six inputs, or a variance, from any other input.
fn is_input_rule(program: &Program, relation: &Relation, clause: &Clause) -> bool {
    let is_core_input = |relation: &Relation| {
        let mut names = chain!(INPUTS, VARIANCE_INPUTS, ["variance_ignored"]);
        names.any(|name| relation.name == name)
    };
    let callees = Goal::calls(&clause.body).map(|call| call.relation);
    let is_other_input = |id| program[id].is_input() && !is_core_input(&program[id]);
    is_core_input(relation) && program.find_reachable(callees).into_iter().any(is_other_input)
}
