//! The methods of `Program` that print it as `.kr` text, and select what a saved file must contain.

use std::fmt::{self, Display};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::clause::{ClausePrinter, RelationPrinter};
use super::names::{NameSupply, VariableNames, is_valid_name};
use crate::ir::{Clause, Definition, Goal, RelationId};
use crate::program::Program;
use crate::term::Name;

impl Program {
    /// `goal` on one line, with `variables` as the names of its variables.
    pub fn format_goal(&self, goal: &Goal, variables: &[Name]) -> impl Display + use<> {
        let variables = VariableNames { names: variables.to_vec(), ..VariableNames::default() };
        ClausePrinter { relations: &RelationPrinter::new(self), variables }.format_goal(goal, None)
    }

    /// A `clause` of the relation `id`, with its closing dot.
    pub fn format_clause(&self, id: RelationId, clause: &Clause) -> impl Display + use<> {
        RelationPrinter::new(self).format_clause(id, clause)
    }

    /// The doc comment, declaration and clauses of the relation `id`, with a final newline.
    pub fn format_relation(&self, id: RelationId) -> impl Display {
        fmt::from_fn(move |f| RelationPrinter::new(self).write_relation(id, f))
    }

    /// The relations `ids` as a `.kr` file. Those whose names collide or are invalid in `.kr` are
    /// renamed. Their other callees must be in scope where the file is loaded.
    pub fn format_file(&self, ids: &[RelationId]) -> impl Display {
        let mut supply = NameSupply::default();
        let invalid = self.undefined.keys().filter(|&&id| !is_valid_name(&self[id].name));
        // A relation in scope keeps its name in preference to a shadowed one.
        let ordered = ids.iter().sorted_by_key(|&&id| !is_in_scope(self, id)).chain(invalid);
        let renamed = ordered.map(|&id| (id, supply.allocate_name(&self[id].name))).collect();
        let printer = RelationPrinter { program: self, renamed };
        ids.iter().map(|&id| fmt::from_fn(|f| printer.write_relation(id, f)).to_string()).join("\n")
    }

    /// The relations that, [printed](Program::format_file) and loaded into `earlier`, reproduce this
    /// later version of it.
    ///
    /// A file can shadow a relation, but not modify it. So the result includes the transitive
    /// callers of each changed relation, and any of their callees that `.kr` cannot name.
    pub fn find_changed_since(&self, earlier: &Program) -> Vec<RelationId> {
        let is_changed = |&id: &RelationId| {
            id.index() >= earlier.ids().len()
                || self[id].clauses != earlier[id].clauses
                || self[id].is_tabled != earlier[id].is_tabled
                || self[id].declaration() != earlier[id].declaration()
        };
        let changed = add_transitive_callers(self, self.ids().filter(is_changed).collect());
        let mut ids =
            self.find_reachable(changed.iter().copied().filter(|&id| is_in_scope(self, id)));
        ids.retain(|&id| {
            (changed.contains(&id) || !is_in_scope(self, id) || !is_valid_name(&self[id].name))
                && !matches!(self[id].definition, Definition::Undefined)
        });
        ids.sort();
        ids
    }

    /// The Scheme definitions in scope that are not relations, and so have no clauses to print.
    pub fn find_unprintable(&self) -> impl Iterator<Item = RelationId> {
        self.in_scope().filter(|id| matches!(self.undefined.get(id), Some(Some(_))))
    }
}

fn is_in_scope(program: &Program, id: RelationId) -> bool {
    program.lookup(&program[id].name) == Some(id)
}

fn add_transitive_callers(
    program: &Program,
    mut ids: FxHashSet<RelationId>,
) -> FxHashSet<RelationId> {
    let list_edges = |id| program[id].calls().map(move |call| (call.relation, id));
    let callers = program.ids().flat_map(list_edges).into_group_map();
    let mut stack = ids.iter().copied().collect_vec();
    while let Some(id) = stack.pop() {
        stack.extend(callers.get(&id).into_iter().flatten().filter(|&&caller| ids.insert(caller)));
    }
    ids
}
