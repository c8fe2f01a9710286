//! Puts a range of statements into a block, a branch or a loop.

use std::ops::Range;

use fastrand::Rng;
use itertools::Itertools;

use super::builder::Builder;
use super::function::{FlatFunction, FlatStatement, Position};
use super::grammar::Grammar;
use crate::prelude::Mutability;
use crate::typed::{DraftOperand, Form, Mode, NodeKind};

/// The most compound statements around a statement.
const MAX_DEPTH: usize = 5;

impl FlatFunction {
    /// Whether control cannot pass from the statement at `index` to the next.
    pub(super) fn is_diverging(&self, index: usize) -> bool {
        let extent = self.find_extent(index);
        let head =
            extent.start + usize::from(self.statements[extent.start].kind == NodeKind::Temporary);
        let (own, body) = (&self.statements[head], head + 1..extent.end);
        let has_diverging_arm = |is_else: bool| {
            let mut children =
                body.clone().filter(|&child| self.statements[child].depth == own.depth + 1);
            children
                .any(|child| self.statements[child].is_else == is_else && self.is_diverging(child))
        };
        match own.kind {
            NodeKind::Return | NodeKind::Break => true,
            NodeKind::Block => has_diverging_arm(false),
            NodeKind::If => has_diverging_arm(false) && has_diverging_arm(true),
            NodeKind::Loop => !self.has_break(body),
            _ => false,
        }
    }

    /// Whether `range` has a `break` that leaves it.
    fn has_break(&self, mut range: Range<usize>) -> bool {
        while let Some(index) = range.next() {
            match self.statements[index].kind {
                NodeKind::Break => return true,
                NodeKind::Loop | NodeKind::While => range.start = self.find_extent(index).end,
                _ => {}
            }
        }
        false
    }
}

impl Grammar {
    /// The shortest range of sibling statements from `start` that has every use of its variables,
    /// and of those that it initializes if it `is_conditional`. A borrowed variable keeps its scope.
    fn find_range(
        &self,
        function: &FlatFunction,
        start: Position,
        min_end: usize,
        is_conditional: bool,
    ) -> Option<Range<usize>> {
        let statements = &function.statements;
        let is_in_arm = |own: &&FlatStatement| {
            own.depth > start.depth || (own.depth, own.is_else) == (start.depth, start.is_else)
        };
        let arm_end = start.index + statements[start.index..].iter().take_while(is_in_arm).count();
        let (mut use_ends, mut is_borrowed) =
            (vec![0; function.label_count], vec![false; function.label_count]);
        for (index, own) in statements.iter().enumerate() {
            for operand in own.iter_operands() {
                use_ends[operand.base] = index + 1;
                is_borrowed[operand.base] |= self.borrows_variable(operand);
            }
        }
        let (mut end, mut required_end) = (start.index, min_end.min(arm_end));
        while end < required_end && required_end <= arm_end {
            let extent = function.find_extent(end);
            for own in &statements[extent.clone()] {
                let is_scoped =
                    own.depth == start.depth && own.is_declaration() && is_borrowed[own.label];
                let initialized = own.target.map(|target| target.base).filter(|&base| {
                    is_conditional
                        && function
                            .find_statement(base)
                            .is_some_and(|own| own.kind == NodeKind::Declare)
                });
                required_end = required_end
                    .max(if is_scoped { arm_end } else { use_ends[own.label] })
                    .max(initialized.map_or(0, |base| use_ends[base]));
            }
            end = extent.end;
        }
        let is_shallow = statements[start.index..end].iter().all(|own| own.depth < MAX_DEPTH);
        (required_end <= arm_end && is_shallow).then_some(start.index..end)
    }

    /// Whether a second iteration of `range` is unlikely to add an error: it moves no outer variable,
    /// stores no mutable borrow of one, and names only one unless it `may_name_several`.
    fn is_repeatable(
        &self,
        function: &FlatFunction,
        range: Range<usize>,
        may_name_several: bool,
    ) -> bool {
        let (indexes, statements) = (function.index_labels(), &function.statements[range.clone()]);
        let operands = statements.iter().flat_map(FlatStatement::iter_operands);
        let outer = operands.filter(|own| indexes[own.base] < range.start).collect_vec();
        let has_effect = statements.iter().any(|own| own.kind == NodeKind::Effect);
        let is_repeatable = |own: &DraftOperand| match own.mode {
            Mode::Value => {
                self.vocabulary.places[own.place].ty.is_some_and(|ty| self.types[ty].is_copy)
            }
            Mode::Borrow(Mutability::Mutable) => !has_effect,
            _ => true,
        };
        outer.iter().all(is_repeatable)
            && (may_name_several || outer.iter().map(|own| own.base).all_equal())
    }

    /// Makes the statement at `index`, and the later ones that need it, the body of `header`. That
    /// keeps its label. Returns the position at the end of that body.
    pub(super) fn enclose_range(
        &self,
        function: &mut FlatFunction,
        index: usize,
        header: FlatStatement,
        rng: &mut Rng,
    ) -> Option<Position> {
        let start = function.get_position_before(index);
        let is_conditional = matches!(header.kind, NodeKind::If | NodeKind::While);
        let min_end = index + 1 + if rng.bool() { 0 } else { rng.usize(..4) };
        let range = self.find_range(function, start, min_end, is_conditional)?;
        if matches!(header.kind, NodeKind::While | NodeKind::Loop) {
            (!function.has_break(range.clone())
                && self.is_repeatable(function, range.clone(), rng.u8(..5) == 0))
            .then_some(())?;
        }
        for own in &mut function.statements[range.clone()] {
            own.is_else &= own.depth > start.depth;
            own.depth += 1;
        }
        function.statements.insert(
            start.index,
            FlatStatement { depth: start.depth, is_else: start.is_else, ..header },
        );
        Some(Position { index: range.end + 1, depth: start.depth + 1, is_else: false })
    }

    /// Puts a random range into a random compound statement.
    pub fn nest_statements(&self, function: &mut FlatFunction, rng: &mut Rng) -> Option<()> {
        use NodeKind::{Block, Break, If, Loop, While};
        let index = rng.choice(function.count_parameters()..function.statements.len())?;
        (!function.statements[index].is_padding).then_some(())?;
        let kind = rng.choice([Block, Block, If, If, If, While, While, While, While, Loop])?;
        let build = |kind| {
            let form = if matches!(kind, If | While) { Form::Condition } else { Form::Empty };
            FlatStatement {
                is_padding: kind == Break,
                ..FlatStatement::new(kind, self.find_instance(form), [])
            }
        };
        let label = function.label_count;
        function.label_count += 1;
        let end =
            self.enclose_range(function, index, FlatStatement { label, ..build(kind) }, rng)?;
        let last = function.iter_dominators(end).next()?;
        if kind == Loop && !function.is_diverging(last) {
            let mut builder = Builder::new(self, function, end, rng);
            if builder.rng.bool() {
                builder.push(FlatStatement { is_padding: true, ..build(If) });
                builder.position.depth += 1;
            }
            builder.push(build(Break));
        } else if kind == If && !function.is_diverging(last) && rng.u8(..3) == 0 {
            self.fill_arm(function, Position { is_else: true, ..end }, rng)?;
            if rng.bool() {
                swap_arms(function, function.index_labels()[label]);
            }
        }
        self.complete_returns(function)
    }

    /// Inserts a statement at `position`, which starts an `else` arm.
    fn fill_arm(
        &self,
        function: &mut FlatFunction,
        position: Position,
        rng: &mut Rng,
    ) -> Option<()> {
        if (function.output.is_some() || !self.is_subset) && rng.u8(..3) == 0 {
            return self.insert_return(function, position);
        }
        let mut builder = Builder::new(self, function, position, rng);
        // A statement that names no outer variable adds no error.
        builder.is_isolated = builder.rng.u8(..4) != 0;
        let statement = match builder.is_isolated {
            true => {
                self.draw_type(builder.rng).and_then(|ty| builder.draw_value(NodeKind::Let, ty))?
            }
            false => builder.draw_statement()?,
        };
        (builder.position.index == position.index)
            .then(|| _ = builder.push(FlatStatement { is_padding: true, ..statement }))
    }
}

/// Exchanges the arms of the `if` at `index`.
fn swap_arms(function: &mut FlatFunction, index: usize) {
    let (depth, end) = (function.statements[index].depth + 1, function.find_extent(index).end);
    let body = &mut function.statements[index + 1..end];
    let first_length = body.iter().take_while(|own| own.depth > depth || !own.is_else).count();
    body.iter_mut().filter(|own| own.depth == depth).for_each(|own| own.is_else ^= true);
    body.rotate_left(first_length);
}
