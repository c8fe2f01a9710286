//! Declared relations, fact files and proofs, through the library.

mod column_types;
mod files;
mod join_order;
mod limits;
mod naive;
mod proofs;
mod properties;
mod random;
mod rules;
mod work;

use itertools::Itertools;
use kanren::facts::{EmptyInputs, Inputs};
use kanren::fixpoint::{Evaluator, Plan};
use kanren::ir::RelationId;
use kanren::{Error, Program, Result};

/// The three kinds of plan.
const PLANNERS: [Planner; 3] = [Plan::plain, Plan::complete, Plan::new];
type Planner = fn(&Program, &[RelationId]) -> Result<Plan>;

/// The program, and its relation `q`.
fn load_program(text: &str) -> Result<(Program, RelationId)> {
    let mut program = Program::standard();
    program.load_text(text)?;
    let q = program.lookup("q").unwrap();
    Ok((program, q))
}

/// The rows of `q`, sorted, with `; ` between them.
fn format_rows(planner: Planner, text: &str, inputs: &dyn Inputs) -> Result<String> {
    let (program, q) = load_program(text)?;
    let mut evaluator = Evaluator::new(&planner(&program, &[q])?);
    let rows = evaluator.start(inputs)?.collect_rows(q)?;
    Ok(rows.iter().map(|row| row.iter().join(" ")).sorted().join("; "))
}

/// The rows of `q` or else the error message, on which every kind of plan must agree.
#[track_caller]
fn evaluate_text(text: &str) -> String {
    let outcomes = PLANNERS
        .map(|planner| format_rows(planner, text, &EmptyInputs).unwrap_or_else(get_message));
    assert!(outcomes.iter().all_equal(), "{outcomes:#?}");
    outcomes[0].clone()
}

fn get_message(error: Error) -> String {
    match error {
        Error::Invalid(diagnostic) => diagnostic.message,
        other => other.to_string(),
    }
}
