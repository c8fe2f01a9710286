//! The facts of one function: its nodes are numbered in preorder, and then described.

use super::facts::{
    FactSink, Mode, NodeId, NodeKind, OperandId, emit, emit_callee, emit_frame, emit_names,
    emit_place, emit_transfer, emit_variable, get_lifetime_region,
};
use super::lower::{LocalId, Node, Operand, lower_function};
use super::place::walk_path;
use super::slots::{emit_argument_slots, emit_place_slots, emit_slots};
use super::syntax::{Expression, Function, Statement, VariableId, iter_statements};
use crate::prelude::{Lifetime, Type};

/// Where a node comes from.
#[derive(Clone, Debug, Default)]
pub(crate) struct NodeSource {
    /// The index of its statement in preorder, counting the parameters first. Node 0 has none.
    pub statement: Option<usize>,
    pub parent: NodeId,
    pub variable_name: Option<String>,
}

/// Passes the facts of `function` to `sink`, and returns the source of each node. Only the
/// operational semantics `needs_slots`.
pub(crate) fn emit_function(
    function: &Function,
    needs_slots: bool,
    sink: FactSink,
) -> Vec<NodeSource> {
    let (nodes, locals) = lower_function(function);
    let mut emitter = NodeEmitter {
        function,
        node_ids: vec![0; locals.len()],
        two_phase_borrows: vec![None; locals.len()],
        locals,
        statements: iter_statements(&function.body).collect(),
        sources: vec![NodeSource::default()],
        needs_slots,
        sink,
    };
    emitter.emit_signature();
    emitter.emit_arm(&nodes, 0, false);
    emitter.sources
}

struct NodeEmitter<'a> {
    function: &'a Function,
    locals: Vec<Type>,
    node_ids: Vec<NodeId>,
    /// For a temporary that holds a two-phase borrow, that borrow.
    two_phase_borrows: Vec<Option<OperandId>>,
    statements: Vec<&'a Statement>,
    sources: Vec<NodeSource>,
    needs_slots: bool,
    sink: FactSink<'a>,
}

impl NodeEmitter<'_> {
    fn emit_signature(&mut self) {
        let function = self.function;
        for (index, name) in function.lifetimes.iter().enumerate() {
            let region = get_lifetime_region(Lifetime::Index(index));
            emit!(self.sink, "lifetime", region.clone());
            if name.is_none() {
                emit!(self.sink, "elided", region);
            }
        }
        for &(longer, shorter) in &function.bounds {
            emit!(
                self.sink,
                "declared_bound",
                get_lifetime_region(longer),
                get_lifetime_region(shorter)
            );
        }
        let output = function.variables.len();
        emit_frame(0, 0, (self.locals[output].iter_positions().count(), 0), self.sink);
        self.emit_local(0, output);
        emit_names(
            0,
            &function.get_definitions().format_type(&self.locals[output], &|_| None),
            self.sink,
        );
    }

    fn emit_local(&mut self, id: NodeId, local: LocalId) {
        self.node_ids[local] = id;
        emit_variable(id, &self.locals[local], self.function.get_definitions(), self.sink);
        for (position, lifetime) in self.locals[local].iter_positions().enumerate() {
            if lifetime != Lifetime::Erased {
                emit!(self.sink, "annotation", id, position, get_lifetime_region(lifetime));
            }
        }
        match self.function.variables.get(local) {
            Some(variable) if !variable.is_mutable => emit!(self.sink, "lacks_mut", id),
            Some(_) => {}
            None => emit!(self.sink, "unnamed", id),
        }
        self.sources[id].variable_name =
            self.function.variables.get(local).map(|own| own.name.clone());
    }

    fn emit_arm(&mut self, nodes: &[Node], parent: NodeId, is_else: bool) {
        for (index, node) in nodes.iter().enumerate() {
            let id = self.sources.len();
            self.sources.push(NodeSource {
                statement: Some(node.statement),
                parent,
                variable_name: None,
            });
            emit!(self.sink, "node", id, node.kind);
            emit!(self.sink, "parent", id, parent);
            if is_else && index == 0 {
                emit!(self.sink, "starts_else", id);
            }
            self.emit_node(id, node);
            self.emit_arm(&node.arms[0], id, false);
            self.emit_arm(&node.arms[1], id, true);
        }
    }

    fn emit_node(&mut self, id: NodeId, node: &Node) {
        let definitions = self.function.get_definitions();
        let is_declaration =
            matches!(node.kind, NodeKind::Parameter | NodeKind::Let | NodeKind::Declare);
        let declared = node.target.as_ref().map(|target| target.local).filter(|_| is_declaration);
        declared.into_iter().for_each(|local| self.emit_local(id, local));
        let position_count =
            declared.map_or(0, |local| self.locals[local].iter_positions().count());
        let region_count = node.transfer.as_ref().map_or(0, |transfer| transfer.region_count);
        emit_frame(id, node.arguments.len(), (position_count, region_count), self.sink);
        node.transfer
            .iter()
            .for_each(|transfer| emit_transfer(id, transfer, definitions, self.sink));
        for (number, operand) in [&node.target].into_iter().chain(&node.arguments).enumerate() {
            let (Some(operand), operand_id) = (operand, OperandId(id, number)) else { continue };
            emit!(self.sink, "mode", operand_id, operand.mode);
            emit!(self.sink, "base", operand_id, self.node_ids[operand.local]);
            emit_place(
                operand_id,
                &self.locals[operand.local],
                &operand.path,
                definitions,
                self.sink,
            );
            match (
                operand.mode,
                declared.filter(|_| !node.transfer.iter().any(|own| own.is_function)),
            ) {
                (Mode::TwoPhase, Some(temporary)) => {
                    self.two_phase_borrows[temporary] = Some(operand_id)
                }
                (Mode::TwoPhase, None) => emit!(self.sink, "activates", id, operand_id),
                (Mode::Value, _) if let Some(borrow) = self.two_phase_borrows[operand.local] => {
                    emit!(self.sink, "activates", id, borrow);
                }
                _ => {}
            }
        }
        if self.needs_slots {
            self.emit_node_slots(id, node);
        }
        if node.is_written {
            self.emit_source(id, node.statement);
        }
    }

    fn emit_node_slots(&mut self, id: NodeId, node: &Node) {
        let definitions = self.function.get_definitions();
        node.transfer.iter().for_each(|own| emit_argument_slots(id, own, definitions, self.sink));
        for (number, operand) in [&node.target].into_iter().chain(&node.arguments).enumerate() {
            let Some(Operand { local, path, .. }) = operand else { continue };
            let (operand_id, root) = (OperandId(id, number), &self.locals[*local]);
            emit_place_slots(operand_id, root, path, definitions, self.sink);
            if number == 0 {
                emit_slots(
                    operand_id,
                    &walk_path(root, path, definitions).1,
                    definitions,
                    self.sink,
                );
            }
        }
    }

    /// Describes the source of the parameter or statement at `index`, apart from inferred types.
    fn emit_source(&mut self, id: NodeId, index: usize) {
        let (function, definitions) = (self.function, self.function.get_definitions());
        let format_type = |variable: VariableId| {
            definitions.format_type(&function.variables[variable.0].ty, &|_| None)
        };
        let Some(statement) =
            index.checked_sub(function.parameters.len()).map(|index| self.statements[index])
        else {
            emit!(self.sink, "written_as", id, "parameter".to_owned());
            return emit_names(id, &format_type(function.parameters[index]), self.sink);
        };
        emit!(self.sink, "written_as", id, statement.get_kind_name().to_owned());
        if let Statement::Let(variable, None) = statement {
            emit_names(id, &format_type(*variable), self.sink);
        }
        if let Some(pattern) = statement.as_pattern()
            && let Some(definition) =
                definitions.get_definition(&function.get_place_type(&pattern.scrutinee))
        {
            emit_names(id, &definition.variants[pattern.variant].path, self.sink);
        }
        let mut stack = statement.list_values();
        while let Some(value) = stack.pop() {
            stack.extend(value.get_children());
            if let Expression::Call(callee, ..) = value {
                emit_callee(id, &definitions[*callee].path, self.sink);
            }
        }
    }
}
