//! Selects the source of a query's input rows: data, assumed facts or an assumed program.

use kanren::Program;
use kanren::facts::{Facts, Inputs};
use kanren::ir::{Clause, Goal, RelationId};
use kanren::read::PreparedQuery;
use kanren::session::Session;

use crate::prelude::Prelude;
use crate::rules;

/// What a query may assume in order to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assume {
    /// A small Rust program, from which the inputs of the borrow-check rules are derived.
    Programs,
    /// A minimal set of facts for any declared inputs, in addition to the data.
    Facts,
}

/// Input rows, and a program restricted to the input rules that those rows support.
#[derive(Clone)]
pub struct Database<'a> {
    /// The rules to run.
    pub program: Program,
    /// The rows of their inputs.
    pub inputs: &'a dyn Inputs,
}

impl<'a> Database<'a> {
    /// Without `data`, `program` is unchanged and no input has rows.
    pub fn new(program: &Program, data: Option<&'a dyn Inputs>) -> Database<'a> {
        let program =
            data.map_or_else(|| program.clone(), |data| rules::select_layers(program, data));
        Database { program, inputs: data.unwrap_or(const { &Facts::new() }) }
    }
}

/// How a query is answered.
pub enum Direction<'a> {
    /// By search over the rows of a database.
    Forward(Database<'a>),
    /// By finding minimal sets of facts to add to a database.
    Facts(Database<'a>),
    /// By finding minimal Rust programs under these rules, and over this prelude if there is one.
    Programs(Program, Option<Prelude>),
}

impl<'a> Direction<'a> {
    /// Without `data` or `assume`, a query that reads the inputs of the base program assumes Rust
    /// programs, unless the session has clauses for those inputs or an input of its own is empty.
    pub fn select(
        session: &'a Session,
        PreparedQuery { program, query, .. }: &PreparedQuery,
        data: Option<&'a dyn Inputs>,
        assume: Option<Assume>,
        prelude: Option<&Prelude>,
    ) -> Direction<'a> {
        let base = session.base();
        let is_built_in = |id: &RelationId| id.index() < base.ids().len();
        let inputs = find_inputs(program, &query.body);
        let reads_built_in = inputs.iter().any(is_built_in);
        // A clause that derives one built-in input from another supplies no rows.
        let supplies_rows = |id: RelationId, clause: &Clause| {
            !base[id].clauses.contains(clause)
                && !find_inputs(program, &clause.body).iter().any(is_built_in)
        };
        let needs_forward = |&id: &RelationId| match is_built_in(&id) {
            true => program[id].clauses.iter().any(|clause| supplies_rows(id, clause)),
            false => program[id].clauses.is_empty(),
        };
        match (assume, data) {
            _ if inputs.is_empty() => Direction::Forward(Database::new(program, None)),
            (Some(Assume::Facts), _) => Direction::Facts(Database::new(program, data)),
            (Some(Assume::Programs), _) if reads_built_in => {
                Direction::Programs(program.clone(), prelude.cloned())
            }
            (_, Some(_)) => Direction::Forward(Database::new(program, data)),
            (_, None) if reads_built_in && !inputs.iter().any(needs_forward) => {
                Direction::Programs(program.clone(), prelude.cloned())
            }
            (_, None) => {
                let inputs = session.base_as_inputs();
                Direction::Forward(Database { program: program.clone(), inputs })
            }
        }
    }
}

fn find_inputs(program: &Program, goals: &[Goal]) -> Vec<RelationId> {
    let mut reached = program.find_reachable(Goal::calls(goals).map(|call| call.relation));
    reached.retain(|&id| program[id].is_input());
    reached
}
