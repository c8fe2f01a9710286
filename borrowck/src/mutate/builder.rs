//! Random statements. A variable that a statement needs is declared on demand.

use fastrand::Rng;
use itertools::Itertools;
use smallvec::SmallVec;

use super::function::{ELIDED, FlatFunction, FlatStatement, Label, Position};
use super::grammar::{Access, Grammar, choose_early};
use crate::typed::{DraftOperand, Form, MAX_PARAMETERS, Mode, NodeKind, TypeIndex};

/// The most variables that one builder declares on demand.
const MAX_DECLARATIONS: usize = 4;

/// Inserts statements at one position. After a failure, `function` must be discarded.
pub(super) struct Builder<'a> {
    pub grammar: &'a Grammar,
    pub function: &'a mut FlatFunction,
    pub rng: &'a mut Rng,
    pub position: Position,
    /// Whether arguments use only new local variables.
    pub is_isolated: bool,
    /// The variable that a statement should access.
    pub focus: Option<Label>,
    declaration_count: usize,
}

impl<'a> Builder<'a> {
    pub fn new(
        grammar: &'a Grammar,
        function: &'a mut FlatFunction,
        position: Position,
        rng: &'a mut Rng,
    ) -> Builder<'a> {
        Builder {
            grammar,
            function,
            rng,
            position,
            is_isolated: false,
            focus: None,
            declaration_count: 0,
        }
    }

    pub fn push(&mut self, statement: FlatStatement) -> Label {
        let label = self.function.insert(self.position, statement);
        self.position.index += 1;
        label
    }

    /// The variables in scope that have the same type in the near miss, nearest first.
    fn list_variables(&self) -> Vec<(Label, TypeIndex)> {
        let mut depth = self.position.depth;
        let variables = self.function.iter_dominators(self.position).filter_map(|index| {
            let own = &self.function.statements[index];
            let is_parent = own.depth < std::mem::replace(&mut depth, own.depth);
            let ty = self.grammar.get_output(own).filter(|_| is_parent || own.is_declaration())?;
            let has_one_type = own
                .alternative
                .as_ref()
                .is_none_or(|other| self.grammar.get_output(other) == Some(ty));
            has_one_type.then_some((own.label, ty))
        });
        variables.collect()
    }

    /// The operands of type `ty` that are in scope.
    fn list_operands(&self, ty: TypeIndex) -> Vec<DraftOperand> {
        let operands = self.list_variables().into_iter().flat_map(|(base, root)| {
            let accesses = self.grammar.types[root].accesses.iter();
            let accesses = accesses.filter(|own| own.ty == ty && !own.is_binding);
            accesses.map(move |own| own.to_operand(base))
        });
        operands.collect()
    }

    /// A random access that `is_suitable`, to the `focus` or else to a random variable in scope.
    fn draw_access(&mut self, is_suitable: fn(&&Access) -> bool) -> Option<(Label, Access)> {
        let variables = self.list_variables();
        let focus = variables.iter().find(|own| Some(own.0) == self.focus);
        let &(base, root) = focus.or_else(|| self.rng.choice(&variables))?;
        let accesses = self.grammar.types[root].accesses.iter().filter(is_suitable).collect_vec();
        Some((base, *self.rng.choice(accesses)?))
    }

    /// A lifetime for each position of `ty`. Most are the first, so that few flows are errors.
    pub fn draw_lifetimes(&mut self, ty: TypeIndex, is_result: bool) -> SmallVec<usize, 2> {
        let other = if is_result { 0 } else { ELIDED };
        let choices = [0, 0, 0, 1, 1, other, other];
        (0..self.grammar.count_positions(ty)).filter_map(|_| self.rng.choice(choices)).collect()
    }

    pub fn push_parameter(&mut self, ty: TypeIndex) -> Option<Label> {
        (self.function.count_parameters() < MAX_PARAMETERS).then_some(())?;
        let parameter =
            FlatStatement::new(NodeKind::Parameter, self.grammar.types[ty].declaration, []);
        let lifetimes = self.draw_lifetimes(ty, false);
        Some(self.push(FlatStatement { lifetimes, ..parameter }))
    }

    pub fn push_uninitialized(&mut self, ty: TypeIndex) -> Label {
        self.push(FlatStatement::new(NodeKind::Declare, self.grammar.types[ty].declaration, []))
    }

    /// Declares a variable of type `ty` that has a value.
    pub fn push_variable(&mut self, ty: TypeIndex) -> Option<Label> {
        self.declaration_count += 1;
        (self.declaration_count <= MAX_DECLARATIONS).then_some(())?;
        let vocabulary = &self.grammar.vocabulary;
        let is_reference = vocabulary.types[ty].as_reference().is_some();
        let parameter_share = match (is_reference, vocabulary.has_constant(ty)) {
            _ if self.is_isolated || self.grammar.is_subset && !is_reference => 0,
            (false, true) => 1,
            _ => 3,
        };
        if self.rng.u8(..5) < parameter_share {
            return self.push_parameter(ty);
        }
        let statement = self.draw_value(NodeKind::Let, ty)?;
        Some(self.push(statement))
    }

    /// A statement of this `kind` whose value has type `ty`.
    pub fn draw_value(&mut self, kind: NodeKind, ty: TypeIndex) -> Option<FlatStatement> {
        let (entry, vocabulary) = (&self.grammar.types[ty], &self.grammar.vocabulary);
        let is_simple =
            vocabulary.has_constant(ty) || vocabulary.types[ty].as_reference().is_some();
        let is_call = self.rng.u8(..6) < if is_simple { 1 } else { 5 };
        let producers = self.rng.choose_multiple(entry.producers.iter().copied(), 2).into_iter();
        let producer = producers.min_by_key(|&index| vocabulary.instances[index].inputs.len());
        self.draw_arguments(kind, producer.filter(|_| is_call).unwrap_or(entry.identity), None)
    }

    /// A statement with `instance`, and with `given` as its argument at one index.
    pub fn draw_arguments(
        &mut self,
        kind: NodeKind,
        instance: usize,
        given: Option<(usize, DraftOperand)>,
    ) -> Option<FlatStatement> {
        let inputs = &self.grammar.vocabulary.instances[instance].inputs;
        let arguments = inputs.iter().enumerate().map(|(index, &ty)| match given {
            Some((chosen, operand)) if chosen == index => Some(Some(operand)),
            _ => self.draw_argument(ty?),
        });
        Some(FlatStatement::new(kind, instance, arguments.collect::<Option<Vec<_>>>()?))
    }

    /// An operand of type `ty`, or `Some(None)` for its constant.
    pub fn draw_argument(&mut self, ty: TypeIndex) -> Option<Option<DraftOperand>> {
        let (grammar, vocabulary) = (self.grammar, &self.grammar.vocabulary);
        let is_reference = vocabulary.types[ty].as_reference().is_some();
        if !self.is_isolated && self.rng.u8(..4) < 2 + u8::from(!vocabulary.has_constant(ty)) {
            let mut operands = self.list_operands(ty);
            operands.retain(|own| !is_reference || own.mode != Mode::Value);
            if let Some(operand) = self.rng.choice(operands) {
                return Some(Some(operand));
            }
        }
        if vocabulary.has_constant(ty) {
            return Some(None);
        }
        let borrow = grammar.types[ty].sources.iter().find(|(_, own)| {
            own.mode != Mode::Value && vocabulary.places[own.place].path.is_empty()
        });
        match borrow.filter(|_| self.is_isolated || self.rng.u8(..4) != 0) {
            Some(&(root, access)) => Some(Some(access.to_operand(self.push_variable(root)?))),
            None => grammar.read_variable(self.push_variable(ty)?, ty).map(Some),
        }
    }

    /// A `let`, a call or an `if let` that takes the value of `access` to the variable `base`.
    pub fn draw_consumer(
        &mut self,
        base: Label,
        access: Access,
        is_call: bool,
    ) -> Option<FlatStatement> {
        let (entry, operand) = (&self.grammar.types[access.ty], access.to_operand(base));
        if access.is_binding {
            return Some(FlatStatement::new(NodeKind::If, entry.pattern?, [None, Some(operand)]));
        }
        let consumer = choose_early(&entry.consumers, self.rng).filter(|_| is_call);
        let (instance, index) = consumer.unwrap_or((entry.identity, 0));
        self.draw_arguments(self.select_kind(instance), instance, Some((index, operand)))
    }

    fn select_kind(&self, instance: usize) -> NodeKind {
        let vocabulary = &self.grammar.vocabulary;
        vocabulary.list_kinds(&vocabulary.instances[instance])[0]
    }

    /// A statement that has `instance`.
    pub fn draw_instance(&mut self, instance: usize) -> Option<FlatStatement> {
        let mut statement = self.draw_arguments(self.select_kind(instance), instance, None)?;
        if statement.kind == NodeKind::Parameter {
            statement.lifetimes = self.draw_lifetimes(self.grammar.get_output(&statement)?, false);
        }
        Some(statement)
    }

    /// A statement that mostly uses the variables in scope. It is no self-assignment.
    pub fn draw_statement(&mut self) -> Option<FlatStatement> {
        let statement = match self.rng.u8(..16) {
            0 => self.grammar.draw_call(self.rng).and_then(|call| self.draw_instance(call))?,
            1..5 => {
                let (base, access) =
                    self.draw_access(|own| own.mode == Mode::Value && !own.is_binding)?;
                let target = Some(DraftOperand { mode: Mode::Write, ..access.to_operand(base) });
                FlatStatement { target, ..self.draw_value(NodeKind::Effect, access.ty)? }
            }
            _ => {
                let ((base, access), is_call) =
                    (self.draw_access(|_| true)?, self.rng.u8(..3) == 0);
                let statement = self.draw_consumer(base, access, is_call)?;
                let is_assigned = statement.kind == NodeKind::Let && self.rng.u8(..3) == 0;
                match self.draw_target(&statement).filter(|_| is_assigned) {
                    None => statement,
                    target => FlatStatement { kind: NodeKind::Effect, target, ..statement },
                }
            }
        };
        Some(statement).filter(|own| self.is_acceptable(own))
    }

    fn draw_target(&mut self, statement: &FlatStatement) -> Option<DraftOperand> {
        let operands = self.list_operands(self.grammar.get_output(statement)?);
        let places = operands.into_iter().filter(|own| own.mode == Mode::Value).collect_vec();
        Some(DraftOperand { mode: Mode::Write, ..self.rng.choice(places)? })
    }

    /// Whether `statement` has no implicit reborrow, and assigns no variable to itself.
    pub fn is_acceptable(&self, statement: &FlatStatement) -> bool {
        let is_self_assignment = self.grammar.get_form(statement) == Form::Identity
            && statement
                .target
                .zip(statement.arguments[0])
                .is_some_and(|own| own.0.base == own.1.base);
        !is_self_assignment && self.grammar.is_explicit(statement)
    }

    /// Adds a `return`, which gives the function a result if it has none.
    pub fn push_return(&mut self) -> Option<Label> {
        let statement = match self.function.output {
            Some((ty, _)) => self.draw_value(NodeKind::Return, ty)?,
            None => {
                let ((base, access), is_call) =
                    (self.draw_access(|_| true)?, self.rng.u8(..4) == 0);
                let value = self.draw_consumer(base, access, is_call)?;
                let ty = self.grammar.get_output(&value).filter(|_| value.kind == NodeKind::Let)?;
                self.function.output = Some((ty, self.draw_lifetimes(ty, true)));
                FlatStatement { kind: NodeKind::Return, ..value }
            }
        };
        self.is_acceptable(&statement).then(|| self.push(statement))
    }
}
