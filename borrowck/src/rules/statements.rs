//! The statement layer, which derives rustc's facts from a generated function.

use kanren::ir::{Definition, Relation};
use kanren::{Program, Result};

use super::files::load_built_in;
use super::interface::VARIANCE_INPUTS;
use super::layers::{Layer, remove_layers};

/// The file that declares `statement`, `calls` and the other syntax relations.
const SYNTAX_FILE: &str = "syntax.kr";

/// Adds the relations by which a query constrains the functions over a prelude, unless `rules` has
/// them: `statement`, `inside`, `calls`, `mentions` and `has_loop`.
///
/// # Errors
/// If `rules` has clauses under one of those names with another arity.
pub fn add_syntax_relations(mut rules: Program) -> Result<Program> {
    let is_loaded = rules.ids().any(|id| {
        rules[id].span.source.is_built_in() && rules[id].span.source.name.ends_with(SYNTAX_FILE)
    });
    if !is_loaded {
        load_built_in(&mut rules, SYNTAX_FILE)?;
    }
    Ok(rules)
}

/// `base` with the [`Layer::Statements`] of the built-in file at `path` in place of its corrections,
/// and no inputs but `input_names`. Every relation keeps its id.
pub(crate) fn add_statement_layer(
    base: &Program,
    path: &str,
    input_names: &[&str],
) -> Result<Program> {
    let base = remove_layers(base, &[Layer::Corrections]);
    let last_built_in = base.ids().filter(|&id| base[id].span.source.is_built_in()).max();
    let mut program = Program::empty();
    for id in base.ids() {
        let mut relation = base[id].clone();
        // A user's relation must not shadow one that the new rules call.
        if Some(id) > last_built_in && program.lookup(&relation.name).is_some() {
            relation.name = format!("{} (own)", relation.name).into();
        }
        program.add(relation);
    }
    // Only an input takes clauses from another file.
    if let Some(id) = program.lookup("shallow_access") {
        set_input(&mut program[id], true);
    }
    remove_variance_inference(&mut program);
    load_built_in(&mut program, path)?;
    for id in program.ids() {
        let is_input = input_names.iter().any(|name| program.lookup(name) == Some(id));
        set_input(&mut program[id], is_input);
    }
    Ok(program)
}

/// The statement rules have the types, so they do not infer variance from subsets.
pub(super) fn remove_variance_inference(program: &mut Program) {
    for name in VARIANCE_INPUTS {
        if let Some(id) = program.lookup(name) {
            program[id].clauses.retain(|clause| Layer::from_clause(clause) != Layer::RustcInputs);
        }
    }
}

pub(crate) fn set_input(relation: &mut Relation, is_input: bool) {
    if let Definition::Declared(declaration) = &mut relation.definition {
        declaration.is_input = is_input;
    }
}
