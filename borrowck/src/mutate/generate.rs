//! Small random functions, their mutants, and their candidates for a near miss.

use fastrand::Rng;
use itertools::Itertools;

use super::builder::Builder;
use super::function::{FlatFunction, FlatStatement, Label, Position};
use super::grammar::{Grammar, choose_early};
use crate::typed::{DraftOperand, Form, Mode, NodeKind};

/// How many edits are tried for each statement of a random function.
const ATTEMPTS_PER_STATEMENT: usize = 12;

impl Grammar {
    /// `function` after `edit`, if that succeeds and gives a function of at most `max_size`.
    pub fn apply_edit(
        &self,
        function: &FlatFunction,
        max_size: usize,
        edit: impl FnOnce(&mut FlatFunction) -> Option<()>,
    ) -> Option<FlatFunction> {
        let mut edited = function.clone();
        edit(&mut edited)?;
        (edited.count_size() <= max_size && self.has_function(&edited)).then_some(edited)
    }

    /// A random function of at most `size`, which no check has filtered.
    pub fn generate_function(&self, size: usize, rng: &mut Rng) -> FlatFunction {
        let compound_count = (2..size).filter(|_| rng.u8(..7) == 0).count();
        let (mut function, mut required) =
            (FlatFunction::default(), self.required.iter().collect_vec());
        let (length, has_result) = (size - compound_count, rng.u8(..4) == 0);
        rng.shuffle(&mut required);
        for _ in 0..ATTEMPTS_PER_STATEMENT * size {
            let remaining = length - function.count_size();
            if remaining == 0 || function.output.is_some() {
                break;
            }
            let item = required.last().filter(|_| rng.usize(..remaining) <= required.len());
            let instance = item.and_then(|own| choose_early(own, rng));
            let edited =
                self.apply_edit(&function, length, |own| match has_result && remaining == 1 {
                    true => Builder::new(self, own, function.get_end_position(), rng)
                        .push_return()
                        .map(drop),
                    false => self.append_statement(own, instance, remaining == 1, rng),
                });
            required.pop_if(|_| edited.is_some() && instance.is_some());
            function = edited.unwrap_or(function);
        }
        let edits: [(Edit, usize); 3] = [
            (Grammar::nest_statements, compound_count),
            (Grammar::inline_temporary, usize::from(rng.bool())),
            (Grammar::omit_mut, usize::from(rng.u8(..8) == 0)),
        ];
        for edit in edits.into_iter().flat_map(|(edit, count)| std::iter::repeat_n(edit, count)) {
            function =
                self.apply_edit(&function, size, |own| edit(self, own, rng)).unwrap_or(function);
        }
        function
    }

    /// The variable that the next statement should access, so that few statements are unrelated: one
    /// that is unused if that statement `is_last`, and otherwise one that is borrowed.
    fn draw_focus(&self, function: &FlatFunction, is_last: bool, rng: &mut Rng) -> Option<Label> {
        let statements = function.statements.iter();
        if is_last {
            let unused =
                statements.filter(|own| !function.is_used(own.label) && own.target.is_none());
            let mut holders = unused
                .filter(|own| self.get_output(own).is_some_and(|ty| self.count_positions(ty) > 0));
            return holders.next().filter(|_| rng.u8(..4) != 0).map(|own| own.label);
        }
        let borrows = statements
            .flat_map(FlatStatement::iter_operands)
            .filter(|own| matches!(own.mode, Mode::Borrow(_)));
        rng.choice(borrows.collect_vec()).filter(|_| rng.bool()).map(|own| own.base)
    }

    fn append_statement(
        &self,
        function: &mut FlatFunction,
        instance: Option<usize>,
        is_last: bool,
        rng: &mut Rng,
    ) -> Option<()> {
        let depth = function
            .statements
            .last()
            .map_or(0, |last| last.depth + usize::from(last.is_compound()));
        let depth = if rng.u8(..3) == 0 { 0 } else { depth };
        let position = Position { depth, ..function.get_end_position() };
        let is_declaration = function.statements.is_empty() || !is_last && rng.u8(..8) == 0;
        let focus = self.draw_focus(function, is_last, rng);
        let mut builder = Builder::new(self, function, position, rng);
        builder.focus = focus;
        let statement = match instance {
            Some(instance) => {
                builder.draw_instance(instance).filter(|own| builder.is_acceptable(own))?
            }
            None if is_declaration => {
                let ty = self.draw_type(builder.rng)?;
                return match builder.rng.u8(..8) {
                    0 => Some(builder.push_uninitialized(ty)),
                    _ => builder.push_variable(ty),
                }
                .map(drop);
            }
            None => builder.draw_statement()?,
        };
        builder.push(statement);
        Some(())
    }

    /// Applies one random edit to `function`, which has no alternative. It may lose its error.
    pub fn mutate_function(&self, function: &mut FlatFunction, rng: &mut Rng) -> Option<()> {
        let edits: [Edit; 13] = [
            Grammar::inline_temporary,
            Grammar::inline_temporary,
            Grammar::convert_to_assignment,
            Grammar::insert_statement,
            Grammar::insert_statement,
            Grammar::insert_statement,
            Grammar::replace_statement,
            Grammar::replace_statement,
            Grammar::replace_statement,
            Grammar::nest_statements,
            Grammar::swap_statements,
            Grammar::inline_temporary,
            Grammar::omit_mut,
        ];
        rng.choice(edits)?(self, function, rng)
    }

    /// Inserts a random statement at a random position.
    pub fn insert_statement(&self, function: &mut FlatFunction, rng: &mut Rng) -> Option<()> {
        let index = rng.choice(function.count_parameters()..function.statements.len())?;
        let position = match rng.bool() && !function.is_diverging(index) {
            true => function.get_position_after(index),
            false => function.get_position_before(index),
        };
        let mut builder = Builder::new(self, function, position, rng);
        let statement = builder.draw_statement()?;
        builder.push(statement);
        Some(())
    }

    fn replace_statement(&self, function: &mut FlatFunction, rng: &mut Rng) -> Option<()> {
        self.add_alternative(function, true, rng)?;
        *function = function.to_near_miss();
        // A temporary that has lost its user is no part of the function.
        let unused = function
            .statements
            .iter()
            .position(|own| own.kind == NodeKind::Temporary && !function.is_used(own.label));
        unused.map(|index| function.statements.remove(index));
        Some(())
    }

    /// Assigns the value of an unused variable to a place of a new one instead.
    fn convert_to_assignment(&self, function: &mut FlatFunction, rng: &mut Rng) -> Option<()> {
        let is_unused =
            |own: &FlatStatement| own.kind == NodeKind::Let && !function.is_used(own.label);
        let index = rng.choice(function.statements.iter().positions(is_unused).collect_vec())?;
        let (label, ty) =
            (function.statements[index].label, self.get_output(&function.statements[index])?);
        let (root, access) =
            choose_early(&self.types[ty].sources, rng).filter(|own| own.1.mode == Mode::Value)?;
        let position = function.get_position_before(index);
        let base = Builder::new(self, function, position, rng).push_variable(root)?;
        let index = function.index_labels()[label];
        let statement = &mut function.statements[index];
        (statement.kind, statement.target) =
            (NodeKind::Effect, Some(DraftOperand { mode: Mode::Write, ..access.to_operand(base) }));
        self.is_explicit(statement).then_some(())
    }

    /// Swaps two adjacent statements, so that in a loop a use can move across the back edge.
    fn swap_statements(&self, function: &mut FlatFunction, rng: &mut Rng) -> Option<()> {
        let first = function
            .find_extent(rng.choice(function.count_parameters()..function.statements.len())?);
        let (own, next) = (&function.statements[first.start], function.statements.get(first.end)?);
        let is_sibling = (own.depth, own.is_else) == (next.depth, next.is_else);
        let second = function.find_extent(first.end);
        let mut operands =
            function.statements[second.clone()].iter().flat_map(FlatStatement::iter_operands);
        let is_independent = operands.all(|operand| {
            function.statements[first.clone()].iter().all(|own| own.label != operand.base)
        });
        drop(operands);
        (is_sibling && is_independent && !function.is_diverging(first.end))
            .then(|| function.statements[first.start..second.end].rotate_left(first.len()))
    }

    /// Turns a variable that only the next statement borrows into a temporary.
    fn inline_temporary(&self, function: &mut FlatFunction, rng: &mut Rng) -> Option<()> {
        let is_inlinable = |&index: &usize| {
            let [own, user] = [index - 1, index].map(|index| &function.statements[index]);
            let operands = function.statements.iter().flat_map(FlatStatement::iter_operands);

            own.kind == NodeKind::Let
                && !own.lacks_mut
                && function.find_extent(index - 1).len() == 1
                && (own.depth, own.is_else) == (user.depth, user.is_else)
                && !user.is_compound()
                && user.kind != NodeKind::Temporary
                && operands.filter(|operand| operand.base == own.label).exactly_one().is_ok_and(
                    |operand| {
                        self.borrows_variable(operand) && user.arguments.contains(&Some(operand))
                    },
                )
        };
        let index =
            rng.choice((1..function.statements.len()).filter(is_inlinable).collect_vec())?;
        function.statements[index - 1].kind = NodeKind::Temporary;
        Some(())
    }

    /// Makes one variable the only one that is declared without `mut`.
    fn omit_mut(&self, function: &mut FlatFunction, rng: &mut Rng) -> Option<()> {
        let operands = function.statements.iter().flat_map(FlatStatement::iter_operands);
        let label = rng.choice(operands.collect_vec())?.base;
        function
            .statements
            .iter_mut()
            .for_each(|own| own.lacks_mut = own.label == label && own.is_declaration());
        Some(())
    }

    /// Gives a random statement an alternative. The two functions have the same variables, unless
    /// they differ in the last statement and `is_complete`, so that none will be declared after it.
    pub fn add_alternative(
        &self,
        function: &mut FlatFunction,
        is_complete: bool,
        rng: &mut Rng,
    ) -> Option<()> {
        let immutable =
            function.statements.iter().position(|own| own.lacks_mut).filter(|_| rng.bool());
        let index = immutable.or_else(|| rng.choice(0..function.statements.len()))?;
        let old = function.statements[index].clone();
        let (position, output) = (function.get_position_before(index), self.get_output(&old));
        let is_type_fixed = old.kind == NodeKind::Return || function.is_used(old.label);
        let is_last = is_complete && index + 1 == function.statements.len();
        let mut builder = Builder::new(self, function, position, rng);
        let mut new = old.clone();
        match (old.kind, builder.rng.u8(..3)) {
            _ if immutable.is_some() => new.lacks_mut = false,
            (NodeKind::Parameter, _) => new.lifetimes = builder.draw_lifetimes(output?, false),
            (_, 0) if self.get_form(&old) != Form::PlacePattern => {
                let argument = builder.rng.choice(0..old.arguments.len())?;
                let ty = self.vocabulary.instances[old.instance].inputs[argument]?;
                new.arguments[argument] = builder.draw_argument(ty)?;
            }
            _ if old.is_compound() || old.kind == NodeKind::Temporary => return None,
            _ if is_type_fixed => {
                let kind = if old.kind == NodeKind::Declare { NodeKind::Let } else { old.kind };
                new = FlatStatement {
                    lacks_mut: old.lacks_mut,
                    ..builder.draw_value(kind, output?)?
                };
            }
            _ => new = builder.draw_statement()?,
        }
        let is_valid = new != old
            && (is_last || new.is_declaration() == old.is_declaration())
            && new.is_compound() == old.is_compound()
            && builder.is_acceptable(&new);
        let index = function.index_labels()[old.label];
        function.statements[index].alternative = Some(is_valid.then_some(new)?.into());
        self.has_function(&function.to_near_miss()).then_some(())
    }
}

/// A random edit in place. After a failure, the function must be discarded.
type Edit = fn(&Grammar, &mut FlatFunction, &mut Rng) -> Option<()>;
