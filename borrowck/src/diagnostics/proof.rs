//! Printing a proof down to the inputs of the rule set, with a legend for its constants.

use itertools::{Itertools, chain};
use kanren::proof::Proof;
use kanren::{Name, Program};
use rustc_hash::FxHashSet;

use super::DiagnosticContext;
use super::region::describe_region;
use crate::rules::{INPUTS, VARIANCE_INPUTS};
use crate::rustc::BodyFacts;
use crate::rustc::mir::Location;

/// `types` holds the rows of `use_of_var_derefs_origin`.
pub fn format_proof(
    proof: &Proof,
    program: &Program,
    facts: &BodyFacts,
    types: &[[Name; 2]],
) -> String {
    let inputs =
        chain(&INPUTS, &VARIANCE_INPUTS).filter_map(|name| program.lookup(name)).collect_vec();
    let text = proof.render_with_leaves(program, &inputs);
    let Some(context) = DiagnosticContext::from_facts(facts) else { return text };
    let (mir, constants) = (context.mir, FxHashSet::from_iter(text.split('"')));
    let variables = constants.iter().filter_map(|variable| {
        Some(format!("  {variable} is {}\n", context.get_variable_name(variable)?))
    });
    let universal = mir.regions.universal.keys().filter(|name| constants.contains(name.as_str()));
    let universal = universal.map(|name| format!("  {name} is {}\n", describe_region(mir, name)));
    let types = types.iter().filter(|[_, region]| constants.contains(&**region));
    let regions = types.filter_map(|[variable, region]| {
        Some(format!("  {region} is in the type of {}\n", context.get_variable_name(variable)?))
    });
    let locations = constants.iter().copied().filter_map(Location::from_point).sorted().dedup();
    let statements = locations.filter_map(|location| {
        let code = context.format_statement(mir.get_statement(location)?);
        let line = context.get_span_at(&location.to_mid_point())?.line();
        Some(format!("  {location} is `{code}`, on line {line}\n"))
    });
    let legend: String =
        chain!(variables.sorted(), universal, regions.sorted(), statements).collect();
    format!("{text}where\n{legend}")
}
