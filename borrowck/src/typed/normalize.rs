//! Validates an edited function, and removes what the edit has made useless.

use std::iter::zip;

use itertools::{Itertools, chain};

use super::place::walk_path;
use super::syntax::{
    Base, Block, Function, Part, Statement, Variable, VariableId, iter_statements, visit_statements,
};

/// Whether `block` has a `break` that leaves the loop around it.
fn has_break(block: &Block) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Loop(_) | Statement::While(..) => false,
        other => *other == Statement::Break || other.iter_blocks().any(has_break),
    })
}

fn is_diverging(statement: &Statement) -> bool {
    match statement {
        Statement::Return(_) | Statement::Break => true,
        Statement::Loop(body) => !has_break(body),
        Statement::Block(_) | Statement::If(..) => {
            statement.iter_blocks().all(|arm| arm.iter().any(is_diverging))
        }
        _ => false,
    }
}

fn remove_dead_code(block: &mut Block) {
    block.iter_mut().flat_map(Statement::iter_blocks_mut).for_each(remove_dead_code);
    block.truncate(block.iter().position(is_diverging).map_or(block.len(), |index| index + 1));
}

/// Whether each place in `block` starts at one of `visible`, or at a variable of the block.
fn is_well_scoped(block: &mut Block, visible: &mut Vec<VariableId>) -> bool {
    block.iter_mut().all(|statement| {
        let mut is_valid = true;
        statement.visit_parts(&mut |part| {
            if let Part::Place(place, _) = part
                && let Base::Variable(id) = &place.base
            {
                is_valid &= visible.contains(id);
            }
        });
        let outer_count = visible.len();
        visible.extend(
            statement
                .as_pattern()
                .into_iter()
                .flat_map(|own| &own.bindings)
                .map(|binding| binding.1),
        );
        for arm in statement.iter_blocks_mut() {
            is_valid &= is_well_scoped(arm, visible);
            visible.truncate(outer_count);
        }
        if let Statement::Let(id, _) = statement {
            visible.push(*id);
        }
        is_valid
    })
}

impl Function {
    /// The function without dead code, needless `mut`s and unused lifetimes, or `None` if it names
    /// a variable out of scope, has a `break` outside a loop or lacks a `return`.
    pub(super) fn normalize(mut self) -> Option<Function> {
        remove_dead_code(&mut self.body);
        if !iter_statements(&self.body)
            .any(|statement| matches!(statement, Statement::Return(Some(_))))
        {
            self.output = None;
        }
        let has_result = self.output.is_none() || self.body.iter().any(is_diverging);
        if has_break(&self.body)
            || !has_result
            || !is_well_scoped(&mut self.body, &mut self.parameters.clone())
        {
            return None;
        }
        let mutated = self.list_mutated_variables();
        for (index, variable) in self.variables.iter_mut().enumerate() {
            variable.is_mutable &= mutated.contains(&VariableId(index));
        }
        self.normalize_lifetimes();
        Some(self)
    }

    /// The variables that may need `mut`: all that own an assigned or mutably borrowed place, but for
    /// one whose only assignment initializes it.
    pub(super) fn list_mutated_variables(&self) -> Vec<VariableId> {
        let (mut body, mut mutated) = (self.body.clone(), Vec::new());
        visit_statements(&mut body, &mut |statement| {
            statement.visit_parts(&mut |part| {
                if let Part::Place(place, true) = part
                    && let Base::Variable(id) = place.base
                {
                    let (steps, _) =
                        walk_path(&self.variables[id.0].ty, &place.path, self.get_definitions());
                    mutated.extend(
                        steps.iter().all(|(_, owner)| owner.as_reference().is_none()).then_some(id),
                    );
                }
            });
        });
        let blocks =
            chain([&self.body], iter_statements(&self.body).flat_map(Statement::iter_blocks));
        for block in blocks {
            for statement in block {
                if let Statement::Let(id, None) = statement
                    && is_assigned_outside_loops(block, *id)
                {
                    let index = mutated.iter().position(|other| other == id);
                    index.map(|index| mutated.remove(index));
                }
            }
        }
        mutated
    }

    /// Declares each variable `mut` that is so in `other`, unless that removes an error.
    pub fn copy_muts(&mut self, other: &Function) {
        let differs = |(own, other): (&Variable, &Variable)| other.is_mutable && !own.is_mutable;
        for index in zip(&self.variables, &other.variables).positions(differs).collect_vec() {
            self.variables[index].is_mutable =
                !self.list_mutated_variables().contains(&VariableId(index));
        }
    }

    /// The variables that are declared, and whose declaration can have `mut`.
    pub(super) fn list_declared_variables(&self) -> Vec<VariableId> {
        let declared = iter_statements(&self.body).flat_map(|statement| {
            let bindings = statement.as_pattern().into_iter().flat_map(|own| &own.bindings);
            let own = if let Statement::Let(id, _) = statement { Some(*id) } else { None };
            chain(own, bindings.filter(|binding| binding.2.is_none()).map(|binding| binding.1))
        });
        chain(self.parameters.iter().copied(), declared).collect()
    }
}

fn is_assigned_outside_loops(block: &Block, id: VariableId) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Assign(place, _) => place.base == Base::Variable(id) && place.path.is_empty(),
        Statement::Loop(_) | Statement::While(..) => false,
        other => other.iter_blocks().any(|arm| is_assigned_outside_loops(arm, id)),
    })
}
