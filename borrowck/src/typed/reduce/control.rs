//! The reductions of a compound statement.

use itertools::{Itertools, chain, iproduct};

use crate::typed::syntax::{Block, Condition, Expression, Function, Pattern, Statement};

/// Removes each `break` that leaves the loop around `block`.
fn remove_breaks(block: &mut Block) {
    block.retain(|statement| *statement != Statement::Break);
    let branches = block
        .iter_mut()
        .filter(|statement| !matches!(statement, Statement::Loop(_) | Statement::While(..)));
    branches.flat_map(Statement::iter_blocks_mut).for_each(remove_breaks);
}

/// The blocks of `statement`, as they can stand outside it.
pub(super) fn list_arms(statement: &Statement) -> Vec<Block> {
    let mut arms = statement.iter_blocks().cloned().collect_vec();
    if let Statement::Loop(_) | Statement::While(..) = statement {
        arms.iter_mut().for_each(remove_breaks);
    }
    arms
}

/// What `pattern` does to its whole scrutinee, as values.
fn list_pattern_accesses(pattern: &Pattern) -> Vec<Expression> {
    let place = || pattern.scrutinee.clone();
    let modes = pattern.bindings.iter().map(|binding| binding.2).unique();
    match pattern.scrutinee.as_temporary() {
        Some(value) => vec![value.clone()],
        None => modes
            .map(|mode| {
                mode.map_or_else(
                    || Expression::Use(place()),
                    |mode| Expression::Borrow(mode, place()),
                )
            })
            .collect(),
    }
}

impl Function {
    /// Replaces a compound statement that has no `else` with its body.
    pub fn unwrap_statement(&self, index: usize) -> Option<Function> {
        let arms = list_arms(self.find_statement(index)?).into_iter().filter(|arm| !arm.is_empty());
        self.clone().replace_statement(index, arms.exactly_one().ok()?)
    }

    /// Replaces a compound statement with one of its arms or with a simpler compound.
    pub(super) fn simplify_control(&self, index: usize) -> Vec<Function> {
        let Some(statement) = self.find_statement(index) else { return Vec::new() };
        let arms = list_arms(statement);
        let any_condition = || {
            Condition::Value(Expression::Call(self.prelude.get_condition(), Vec::new(), Vec::new()))
        };
        let mut simpler = Vec::new();
        match statement {
            Statement::If(condition, first, second) => {
                simpler.extend(
                    (*condition != any_condition())
                        .then(|| Statement::If(any_condition(), first.clone(), second.clone())),
                );
            }
            Statement::While(condition, body) => {
                simpler.extend(
                    (*condition != any_condition())
                        .then(|| Statement::While(any_condition(), body.clone())),
                );
                simpler.push(Statement::If(condition.clone(), arms[0].clone(), Vec::new()));
            }
            Statement::Loop(body) => simpler.push(Statement::While(any_condition(), body.clone())),
            _ => {}
        }
        if !matches!(statement, Statement::Block(_)) {
            simpler.extend(arms.iter().cloned().map(Statement::Block));
        }
        let accesses = statement.as_pattern().into_iter().flat_map(list_pattern_accesses);
        let flattened = iproduct!(accesses, &arms)
            .filter_map(|(value, arm)| self.bind_value(index, value, arm));
        let replacements =
            chain(arms.clone(), simpler.into_iter().map(|statement| vec![statement]));
        replacements
            .filter_map(|block| self.clone().replace_statement(index, block))
            .chain(flattened)
            .collect()
    }
}
