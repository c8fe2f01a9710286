//! From a function to its nodes, as rustc builds MIR: a nested value gets a temporary, a pattern
//! becomes a test and some `let`s, and a `while` becomes a `loop`.

use super::facts::{Mode, NodeKind};
use super::place::Projection;
use super::syntax::{Base, Condition, Expression, Function, Place, Statement, VariableId};
use super::transfer::Transfer;
use crate::prelude::Type;

/// An index into the locals: the function's variables, then its result, then the temporaries.
pub(super) type LocalId = usize;

pub(super) struct Operand {
    pub mode: Mode,
    pub local: LocalId,
    pub path: Vec<Projection>,
}

pub(super) struct Node {
    pub kind: NodeKind,
    /// The index of its statement in preorder, counting the parameters first.
    pub statement: usize,
    /// Whether it is the node that stands for that statement.
    pub is_written: bool,
    pub transfer: Option<Transfer>,
    pub target: Option<Operand>,
    /// A constant has no operand.
    pub arguments: Vec<Option<Operand>>,
    pub arms: [Vec<Node>; 2],
}

struct Lowering<'a> {
    function: &'a Function,
    locals: Vec<Type>,
    statement_count: usize,
    /// The temporaries of the current `let` that live as long as its variable.
    extended: Vec<LocalId>,
}

/// The top-level nodes of `function`, and the type of each local.
pub(super) fn lower_function(function: &Function) -> (Vec<Node>, Vec<Type>) {
    let output = function.output.clone().unwrap_or_else(|| function.get_definitions().get_unit());
    let locals =
        function.variables.iter().map(|variable| variable.ty.clone()).chain([output]).collect();
    let mut lowering = Lowering { function, locals, statement_count: 0, extended: Vec::new() };
    let mut nodes = Vec::new();
    for &VariableId(local) in &function.parameters {
        lowering.statement_count += 1;
        nodes.push(Node { is_written: true, ..lowering.declare_local(NodeKind::Parameter, local) });
    }
    nodes.extend(lowering.lower_block(&function.body));
    (nodes, lowering.locals)
}

impl Lowering<'_> {
    fn create_node(&self, kind: NodeKind) -> Node {
        let (statement, (transfer, target, arguments, arms)) =
            (self.statement_count - 1, Default::default());
        Node { kind, statement, is_written: false, transfer, target, arguments, arms }
    }

    fn declare_local(&self, kind: NodeKind, local: LocalId) -> Node {
        let mode = if kind == NodeKind::Declare { Mode::Uninitialized } else { Mode::Write };
        Node { target: Some(Operand { mode, local, path: Vec::new() }), ..self.create_node(kind) }
    }

    /// `node` in a block that holds its `temporaries`, if it has any.
    fn enclose_node(&self, mut temporaries: Vec<Node>, node: Node) -> Node {
        if temporaries.is_empty() {
            return node;
        }
        let statement = node.statement;
        temporaries.push(node);
        Node { statement, arms: [temporaries, Vec::new()], ..self.create_node(NodeKind::Block) }
    }

    fn lower_block(&mut self, block: &[Statement]) -> Vec<Node> {
        block.iter().flat_map(|statement| self.lower_statement(statement)).collect()
    }

    fn lower_statement(&mut self, statement: &Statement) -> Vec<Node> {
        self.statement_count += 1;
        let (mut nodes, mut temporaries) = (Vec::new(), Vec::new());
        let node = match statement {
            &Statement::Let(VariableId(local), None) => {
                self.declare_local(NodeKind::Declare, local)
            }
            &Statement::Let(VariableId(local), Some(ref value)) => {
                let mut node = self.declare_local(NodeKind::Let, local);
                self.lower_value(value, &mut node, true, &mut temporaries);
                if !temporaries.is_empty() {
                    let outliving = std::mem::take(&mut self.extended).into_iter().chain([local]);
                    nodes.extend(
                        outliving.map(|local| self.declare_local(NodeKind::Declare, local)),
                    );
                    node.kind = NodeKind::Effect;
                }
                node
            }
            Statement::Assign(place, value) => {
                let mut node = self.create_node(NodeKind::Effect);
                if place.as_temporary().is_some() {
                    node.transfer = Some(Transfer::from_identity(&self.function.get_type(value)));
                    node.arguments.push(Some(self.spill_value(value, false, &mut temporaries)));
                } else {
                    self.lower_value(value, &mut node, false, &mut temporaries);
                }
                Node {
                    target: Some(self.lower_place(Mode::Write, place, false, &mut temporaries)),
                    ..node
                }
            }
            Statement::Evaluate(value) => self.lower_effect(value, &mut temporaries),
            Statement::Return(None) => self.create_node(NodeKind::Return),
            Statement::Return(Some(value)) => {
                let mut node = self.declare_local(NodeKind::Return, self.function.variables.len());
                self.lower_value(value, &mut node, false, &mut temporaries);
                node
            }
            Statement::Break => self.create_node(NodeKind::Break),
            Statement::Block(body) | Statement::Loop(body) => {
                let is_loop = matches!(statement, Statement::Loop(_));
                let node = self.create_node(if is_loop { NodeKind::Loop } else { NodeKind::Block });
                Node { arms: [self.lower_block(body), Vec::new()], ..node }
            }
            Statement::If(condition, first, second) => {
                let mut node = self.lower_test(condition, first, &mut nodes, &mut temporaries);
                node.arms[1] = self.lower_block(second);
                node
            }
            Statement::While(condition, body) => {
                let (node, exit) =
                    (self.create_node(NodeKind::Loop), self.create_node(NodeKind::Break));
                let (mut iteration, mut temporaries) = (Vec::new(), Vec::new());
                let mut test = self.lower_test(condition, body, &mut iteration, &mut temporaries);
                test.arms[1].push(exit);
                iteration.push(self.enclose_node(temporaries, test));
                Node { arms: [iteration, Vec::new()], ..node }
            }
        };
        nodes.push(Node { is_written: true, ..self.enclose_node(temporaries, node) });
        nodes
    }

    fn lower_effect(&mut self, value: &Expression, temporaries: &mut Vec<Node>) -> Node {
        let mut node = self.create_node(NodeKind::Effect);
        self.lower_value(value, &mut node, false, temporaries);
        node
    }

    /// An `if` with no second arm yet. A Boolean condition is a statement of its own in `preceding`.
    fn lower_test(
        &mut self,
        condition: &Condition,
        body: &[Statement],
        preceding: &mut Vec<Node>,
        temporaries: &mut Vec<Node>,
    ) -> Node {
        let mut node = self.create_node(NodeKind::If);
        match condition {
            Condition::Value(value) => {
                let mut own_temporaries = Vec::new();
                let effect = self.lower_effect(value, &mut own_temporaries);
                preceding.push(self.enclose_node(own_temporaries, effect));
            }
            Condition::Pattern(pattern) => {
                let test =
                    self.lower_place(Mode::Discriminant, &pattern.scrutinee, false, temporaries);
                for &(field, VariableId(local), mutability) in &pattern.bindings {
                    let path =
                        [&test.path[..], &[Projection::Field(pattern.variant, field)]].concat();
                    let operand = Operand {
                        mode: mutability.map_or(Mode::Value, Mode::Borrow),
                        local: test.local,
                        path,
                    };
                    let transfer = Some(Transfer::from_identity(&self.locals[local]));
                    let binding = self.declare_local(NodeKind::Let, local);
                    node.arms[0].push(Node { transfer, arguments: vec![Some(operand)], ..binding });
                }
                node.arguments.push(Some(test));
            }
        }
        node.arms[0].extend(self.lower_block(body));
        node
    }

    /// Makes `node` compute `value`. If `is_extending`, a temporary that it borrows outlives the statement.
    fn lower_value(
        &mut self,
        value: &Expression,
        node: &mut Node,
        is_extending: bool,
        temporaries: &mut Vec<Node>,
    ) {
        let definitions = self.function.get_definitions();
        let (transfer, arguments, is_extending) = match value {
            Expression::Call(callee, type_arguments, arguments) => {
                let transfer = Transfer::from_call(*callee, type_arguments, definitions);
                (transfer, &arguments[..], is_extending && !definitions[*callee].is_function())
            }
            _ => (
                Transfer::from_identity(&self.function.get_type(value)),
                std::slice::from_ref(value),
                is_extending,
            ),
        };
        node.transfer = Some(transfer);
        let is_nested = |argument: &Expression| {
            !self.function.is_constant(argument)
                && argument.as_place().is_none_or(|place| place.as_temporary().is_some())
        };
        // The arguments before a nested one are evaluated before it.
        let last_nested = arguments.iter().rposition(is_nested);
        for (index, argument) in arguments.iter().enumerate() {
            let mode = match argument {
                _ if self.function.is_constant(argument) => None,
                Expression::Use(_) => Some(Mode::Value),
                Expression::Borrow(mutability, _) => Some(Mode::Borrow(*mutability)),
                _ => Some(Mode::TwoPhase),
            };
            node.arguments.push(mode.map(|mode| match argument.as_place() {
                Some(place) if Some(index) >= last_nested => self.lower_place(
                    mode,
                    place,
                    is_extending && matches!(mode, Mode::Borrow(_)),
                    temporaries,
                ),
                _ => self.spill_value(argument, is_extending, temporaries),
            }));
        }
    }

    /// Evaluates `value` into a temporary, and returns the operand that uses it.
    fn spill_value(
        &mut self,
        value: &Expression,
        is_extending: bool,
        temporaries: &mut Vec<Node>,
    ) -> Operand {
        let local = self.locals.len();
        self.locals.push(self.function.get_type(value));
        let mut node = self.declare_local(NodeKind::Let, local);
        self.lower_value(value, &mut node, is_extending, temporaries);
        temporaries.push(node);
        Operand { mode: Mode::Value, local, path: Vec::new() }
    }

    fn lower_place(
        &mut self,
        mode: Mode,
        place: &Place,
        is_extended: bool,
        temporaries: &mut Vec<Node>,
    ) -> Operand {
        let local = match &place.base {
            Base::Variable(id) => id.0,
            Base::Temporary(value) => {
                let local = self.spill_value(value, is_extended, temporaries).local;
                if let Some(node) = temporaries.last_mut().filter(|_| is_extended) {
                    node.kind = NodeKind::Effect;
                    self.extended.push(local);
                }
                local
            }
        };
        Operand { mode, local, path: place.path.clone() }
    }
}
