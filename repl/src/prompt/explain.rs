//! `:why` and `:whynot`.

use std::io::Write;

use anyhow::{Context, Result, bail};
use borrowck::query::{Assumption, Database, Direction};
use borrowck::rules::{Layer, remove_layers};
use kanren::facts::Facts;
use kanren::fixpoint::{Evaluator, Plan, Tables};
use kanren::ir::{Call, Goal, Query};
use kanren::read::PreparedQuery;
use kanren::{Diagnostic, Limits, Options, Term, Var, format_count, proof};

use super::state::Repl;
use crate::output::note;
use crate::status::report_warning;

/// If `fact` has variables, its first row is explained.
pub fn explain_fact(repl: &mut Repl, fact: &str) -> Result<()> {
    let (prepared, limits) = (repl.parse_query(fact)?, repl.options.settings.limits.start_limits());
    let (call, query) = (get_declared_call(&prepared)?, &prepared.query);
    let (mut database, must_assume) = match repl.context.select_direction(&prepared) {
        Direction::Forward(database) => (database, false),
        Direction::Facts(database) => (database, true),
        Direction::Programs(program, _) => {
            (Database::new(&remove_layers(&program, &[Layer::RustcInputs]), None), true)
        }
    };
    let extended_inputs;
    if must_assume {
        extended_inputs = (database.inputs, assume_facts(&database, query, &limits)?);
        database.inputs = &extended_inputs;
    }
    database.program.check_column_types(query, database.inputs)?;
    let proof = find_first_row(call, query, &database, &limits)?.map(|row| {
        query_tables(call, &database, &limits, |tables| {
            tables.evaluate_until(call.relation, &row)?;
            proof::why(tables, call.relation, &row)
        })
    });
    let help = "`:whynot` shows where each rule fails";
    Ok(match proof.transpose()?.flatten() {
        Some(proof) => write!(repl.out, "{}", proof.render(&database.program)),
        None => writeln!(repl.out, "{} does not hold; {help}", call.span.text()),
    }?)
}

pub fn explain_failure(repl: &mut Repl, fact: &str) -> Result<()> {
    let (prepared, limits) = (repl.parse_query(fact)?, repl.options.settings.limits.start_limits());
    let call = get_declared_call(&prepared)?;
    let Direction::Forward(database) = repl.context.select_direction(&prepared) else {
        bail!("`:whynot` needs input rows: `:load` a Rust file or a directory of facts");
    };
    database.program.check_column_types(&prepared.query, database.inputs)?;
    let explain = |tables: &mut Tables| proof::why_not(tables, call.relation, &call.arguments);
    let failures = query_tables(call, &database, &limits, explain)?;
    Ok(write!(repl.out, "{}", failures.render(&database.program))?)
}

fn get_declared_call(PreparedQuery { program, query, .. }: &PreparedQuery) -> Result<&Call> {
    let [Goal::Call(call)] = &query.body[..] else {
        bail!(Diagnostic::new("expected one fact, such as `error(p)`").at(&query.span));
    };
    if program[call.relation].declaration().is_none() {
        let name = &program[call.relation].name;
        let message = format!("`{name}` is searched, and only declared relations have proofs");
        let help = "`:trace` shows how a search finds an answer";
        bail!(Diagnostic::new(message).at(&call.span).help(help));
    }
    Ok(call)
}

/// The smallest set of facts that, added to `database`, makes `query` hold.
fn assume_facts(database: &Database, query: &Query, limits: &Limits) -> Result<Facts> {
    let query = Query { count: None, ..query.clone() };
    let mut solutions = Direction::Facts(database.clone()).solve(&query, limits.clone())?;
    let solution = solutions.next();
    let warning = solutions.get_incompleteness_warning().inspect(|warning| report_warning(warning));
    let claim = if warning.is_none() { "least" } else { "least found" };
    let solution = solution.context("no facts make this hold")??;
    let Some(Assumption::Facts(witness)) = solution.assumption else { unreachable!() };
    note!("assuming {}, the {claim} that make it hold", format_count(witness.size(), "fact"));
    Ok(witness.facts().clone())
}

fn find_first_row(
    call: &Call,
    query: &Query,
    database: &Database,
    limits: &Limits,
) -> kanren::Result<Option<Vec<Term>>> {
    if call.arguments.iter().all(Term::is_ground) {
        return Ok(Some(call.arguments.clone()));
    }
    let output_vars = (0..query.variables.len() as u32).map(Var).collect();
    let query = Query { output_vars, count: Some(1), ..query.clone() };
    let options = Options { inputs: database.inputs, limits: limits.clone(), ..Options::default() };
    let Some(answer) = database.program.run(&query, options)?.next() else { return Ok(None) };
    let values = answer?.values;
    let instantiate = |term: &Term| term.substitute(|var| values[var.index()].clone());
    Ok(Some(call.arguments.iter().map(instantiate).collect()))
}

fn query_tables<T>(
    call: &Call,
    database: &Database,
    limits: &Limits,
    query: impl FnOnce(&mut Tables) -> kanren::Result<T>,
) -> kanren::Result<T> {
    let plan = Plan::complete_with_limits(&database.program, &[call.relation], limits)?;
    let mut evaluator = Evaluator::new(&plan);
    evaluator.set_limits(limits.clone());
    query(&mut evaluator.start(database.inputs)?)
}
