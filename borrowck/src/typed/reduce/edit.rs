//! Replaces and removes statements, by their indexes in preorder.

use std::iter::successors;
use std::ops::Range;

use itertools::chain;

use crate::prelude::Trait;
use crate::typed::syntax::{Block, Expression, Function, Statement, iter_statements};

/// Replaces the statement at `index`, in preorder, with `replacement`. Returns whether it has.
fn splice_statement(block: &mut Block, index: &mut usize, replacement: &mut Block) -> bool {
    for position in 0..block.len() {
        let Some(remaining) = index.checked_sub(1) else {
            block.splice(position..=position, replacement.drain(..));
            return true;
        };
        *index = remaining;
        if block[position].iter_blocks_mut().any(|arm| splice_statement(arm, index, replacement)) {
            return true;
        }
    }
    false
}

/// Removes the statements that lie within `range` in preorder. `block` starts at `index`.
fn remove_range(block: &mut Block, range: &Range<usize>, index: &mut usize) {
    block.retain_mut(|statement| {
        let (first, last) =
            (*index, *index + iter_statements(std::slice::from_ref(statement)).count() - 1);
        *index += 1;
        statement.iter_blocks_mut().for_each(|arm| remove_range(arm, range, index));
        !range.contains(&first) || !range.contains(&last)
    });
}

impl Function {
    /// Removes each half of the statements, then each quarter and so on, as delta debugging does. A
    /// compound statement goes only if all of it is in the range.
    pub(super) fn iter_range_removals(&self) -> impl Iterator<Item = Function> {
        let count = self.count_size() - self.parameters.len();
        let lengths =
            successors(Some(count / 2), |length| Some(length / 2)).take_while(|&length| length > 1);
        let ranges = lengths.flat_map(move |length| {
            (0..count).step_by(length).rev().map(move |start| start..start + length)
        });
        ranges.filter_map(|range| {
            let mut function = self.clone();
            remove_range(&mut function.body, &range, &mut 0);
            function.normalize().filter(|own| own.count_size() < self.count_size())
        })
    }

    pub(super) fn find_statement(&self, index: usize) -> Option<&Statement> {
        iter_statements(&self.body).nth(index.checked_sub(self.parameters.len())?)
    }

    pub(super) fn replace_statement(
        mut self,
        index: usize,
        mut replacement: Block,
    ) -> Option<Function> {
        splice_statement(&mut self.body, &mut (index - self.parameters.len()), &mut replacement);
        self.normalize()
    }

    /// Removes a parameter, or a statement with its contents.
    pub fn remove_statement(&self, index: usize) -> Option<Function> {
        let mut function = self.clone();
        if index >= self.parameters.len() {
            return function.replace_statement(index, Vec::new());
        }
        function.parameters.remove(index);
        function.normalize()
    }

    /// Replaces a statement with a new variable that has `value`, and then `rest`.
    pub(super) fn bind_value(
        &self,
        index: usize,
        value: Expression,
        rest: &[Statement],
    ) -> Option<Function> {
        let (mut function, ty) = (self.clone(), self.get_type(&value));
        self.get_definitions().implements(&ty, Trait::Sized).then_some(())?;
        let id = function.add_variable(None, ty, false);
        function.replace_statement(
            index,
            chain([Statement::Let(id, Some(value))], rest.iter().cloned()).collect(),
        )
    }
}
