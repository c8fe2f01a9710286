//! The edits that add a parameter or a result.

use fastrand::Rng;

use super::builder::Builder;
use super::function::{FlatFunction, FlatStatement, Position, Site, SiteId};
use super::grammar::{Grammar, choose_early};
use crate::prelude::Mutability;
use crate::typed::{DraftOperand, Form, Mode, NodeKind};

impl Grammar {
    /// Takes the value at the site `id` from a new parameter, if it reads no variable.
    pub fn convert_to_parameter(
        &self,
        function: &mut FlatFunction,
        (index, number): SiteId,
        rng: &mut Rng,
    ) -> Option<()> {
        let (statement, position) =
            (&function.statements[index], function.get_position_before(index));
        statement.alternative.is_none().then_some(())?;
        let Some(argument) = number.checked_sub(1) else {
            return self.convert_variable(function, index, rng);
        };
        let ty = self.vocabulary.instances[statement.instance].inputs[argument]?;
        let (root, access) = choose_early(&self.types[ty].sources, rng)?;
        let is_movable =
            self.types[ty].is_copy || self.vocabulary.places[access.place].path.is_empty();
        (statement.arguments[argument].is_none() && is_movable).then_some(())?;
        let label = Builder::new(self, function, position, rng).push_parameter(root)?;
        function.statements[index + 1].arguments[argument] = Some(access.to_operand(label));
        function.set_site((index + 1, number), Site { is_open: true, ..Site::default() });
        Some(())
    }

    /// Initializes the variable at `index` from a new parameter, unless it could then store a loan.
    fn convert_variable(
        &self,
        function: &mut FlatFunction,
        index: usize,
        rng: &mut Rng,
    ) -> Option<()> {
        let (statement, position) =
            (&function.statements[index], function.get_position_before(index));
        let ty = self.get_output(statement)?;
        let is_store = |own: DraftOperand| {
            own.base == statement.label
                && matches!(own.mode, Mode::Write | Mode::Borrow(Mutability::Mutable))
        };
        let stores_loan = self.count_positions(ty) > 0
            && function.statements.iter().flat_map(FlatStatement::iter_operands).any(is_store);
        (statement.kind == NodeKind::Let
            && statement.iter_operands().next().is_none()
            && !stores_loan)
            .then_some(())?;
        let label = Builder::new(self, function, position, rng).push_parameter(ty)?;
        let statement = &mut function.statements[index + 1];
        let FlatStatement { instance, arguments, sites, .. } =
            self.build_identity(NodeKind::Let, ty, Some(self.read_variable(label, ty)?));
        (statement.instance, statement.arguments, statement.sites) = (instance, arguments, sites);
        statement.sites[1].is_open = true;
        Some(())
    }

    /// Gives a function without a `return` a random result, which a branch can then return early.
    pub fn add_result(&self, function: &mut FlatFunction, rng: &mut Rng) -> Option<()> {
        (function.count_returns() == 0).then_some(())?;
        let (ty, position) = (self.draw_type(rng)?, function.get_end_position());
        let lifetimes = Builder::new(self, function, position, rng).draw_lifetimes(ty, true);
        function.output = Some((ty, lifetimes));
        self.complete_returns(function)
    }

    /// Starts the body of a function that has a result with a conditional `return`.
    pub fn add_early_return(&self, function: &mut FlatFunction) -> Option<()> {
        let index = function.output.is_some().then(|| function.count_parameters())?;
        let header = FlatStatement::new(NodeKind::If, self.find_instance(Form::Condition), []);
        function.insert(Position { index, depth: 0, is_else: false }, header);
        self.insert_return(function, Position { index: index + 1, depth: 1, is_else: false })
    }

    /// Appends a `return`, if the function has a result and can reach its end.
    pub(super) fn complete_returns(&self, function: &mut FlatFunction) -> Option<()> {
        let end = function.get_end_position();
        let is_complete = function.output.is_none()
            || function.is_diverging(function.iter_dominators(end).next()?);
        if is_complete { Some(()) } else { self.insert_return(function, end) }
    }

    /// Inserts a `return` of a parameter that has no other use, and adds one if there is none.
    pub(super) fn insert_return(
        &self,
        function: &mut FlatFunction,
        mut position: Position,
    ) -> Option<()> {
        let mut statement =
            FlatStatement::new(NodeKind::Return, self.find_instance(Form::Empty), []);
        if let Some((ty, lifetimes)) = function.output.clone() {
            let is_only_returned = |label| {
                let is_user =
                    |own: &FlatStatement| own.iter_operands().any(|operand| operand.base == label);
                function.statements.iter().all(|own| own.kind == NodeKind::Return || !is_user(own))
            };
            let parameter = FlatStatement::new(NodeKind::Parameter, self.types[ty].declaration, []);
            let existing = function.statements[..function.count_parameters()].iter().find(|own| {
                (own.instance, &own.lifetimes) == (parameter.instance, &lifetimes)
                    && own.alternative.is_none()
                    && is_only_returned(own.label)
            });
            let label = existing.map(|own| own.label).unwrap_or_else(|| {
                position.index += 1;
                function.insert(position, FlatStatement { lifetimes, ..parameter })
            });
            statement =
                self.build_identity(NodeKind::Return, ty, Some(self.read_variable(label, ty)?));
        }
        function.insert(position, FlatStatement { is_padding: true, ..statement });
        Some(())
    }
}
