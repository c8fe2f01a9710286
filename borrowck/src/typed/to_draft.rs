//! The inverse of [`Draft::to_function`].

use itertools::Itertools;

use super::draft::{Draft, DraftNode, DraftOperand};
use super::facts::{Mode, NodeId, NodeKind};
use super::place::Projection;
use super::syntax::{Base, Condition, Expression, Function, Place, Statement, VariableId};
use super::vocabulary::{Form, TypeIndex, Vocabulary};
use crate::prelude::{Lifetime, Type};

struct DraftBuilder<'a> {
    function: &'a Function,
    vocabulary: &'a Vocabulary,
    nodes: Vec<DraftNode>,
    /// The node that declares each variable.
    declarations: Vec<NodeId>,
    mutated: Vec<VariableId>,
    /// The parent of the next node, and whether that is in its `else` arm.
    position: (NodeId, bool),
}

fn list_lifetimes(ty: &Type) -> Option<Vec<usize>> {
    ty.iter_positions()
        .map(|own| if let Lifetime::Index(index) = own { Some(index) } else { None })
        .collect()
}

impl Function {
    /// `None` if the function is outside what `vocabulary` generates.
    pub fn to_draft(&self, vocabulary: &Vocabulary) -> Option<Draft> {
        let mut builder = DraftBuilder {
            function: self,
            vocabulary,
            nodes: Vec::new(),
            declarations: vec![0; self.variables.len()],
            mutated: self.list_mutated_variables(),
            position: (0, false),
        };
        for &id in &self.parameters {
            let node = builder.build_declaration(NodeKind::Parameter, id)?;
            builder.push_variable(
                id,
                DraftNode { lifetimes: list_lifetimes(&self.variables[id.0].ty)?, ..node },
            );
        }
        self.body.iter().try_for_each(|statement| builder.add_statement(statement))?;
        let output = match &self.output {
            Some(ty) => Some((builder.find_type(ty)?, list_lifetimes(ty)?)),
            None => None,
        };
        let elisions = self.lifetimes.iter().map(Option::is_none).collect();
        Some(Draft { nodes: builder.nodes, output, elisions })
    }
}

impl DraftBuilder<'_> {
    fn find_type(&self, ty: &Type) -> Option<TypeIndex> {
        self.vocabulary.types.get_index_of(&ty.erase_lifetimes())
    }

    /// A node with the instance that has `form`, `type_arguments` and the type `output`, if given.
    fn build_node(
        &self,
        kind: NodeKind,
        (form, type_arguments): (Form, &[Type]),
        output: Option<TypeIndex>,
    ) -> Option<DraftNode> {
        let instance = self.vocabulary.instances.iter().position(|own| {
            own.form == form
                && own
                    .type_arguments
                    .iter()
                    .cloned()
                    .eq(type_arguments.iter().map(Type::erase_lifetimes))
                && output.is_none_or(|ty| own.output == Some(ty))
        })?;
        let ((parent, starts_else), (target, arguments, lifetimes, lacks_mut)) =
            (self.position, Default::default());
        Some(DraftNode {
            kind,
            parent,
            starts_else,
            instance,
            target,
            arguments,
            lifetimes,
            lacks_mut,
        })
    }

    fn build_declaration(&self, kind: NodeKind, id: VariableId) -> Option<DraftNode> {
        self.build_node(
            kind,
            (Form::Declaration, &[]),
            Some(self.find_type(&self.function.variables[id.0].ty)?),
        )
    }

    fn push_variable(&mut self, id: VariableId, node: DraftNode) {
        let lacks_mut = !self.function.variables[id.0].is_mutable && self.mutated.contains(&id);
        self.nodes.push(DraftNode { lacks_mut, ..node });
        self.declarations[id.0] = self.nodes.len();
    }

    fn build_operand(&mut self, mode: Mode, place: &Place) -> Option<DraftOperand> {
        let base = match &place.base {
            Base::Variable(id) => self.declarations[id.0],
            Base::Temporary(value) => {
                let node = self.build_value(NodeKind::Temporary, value)?;
                self.nodes.push(node);
                self.nodes.len()
            }
        };
        let root = self.find_type(&self.function.get_base_type(&place.base))?;
        let place = self
            .vocabulary
            .places
            .iter()
            .position(|own| own.root == root && own.path == place.path)?;
        Some(DraftOperand { mode, base, place })
    }

    fn build_argument(&mut self, value: &Expression) -> Option<Option<DraftOperand>> {
        match value {
            Expression::Use(place) => self.build_operand(Mode::Value, place).map(Some),
            Expression::Borrow(mode, place) => {
                self.build_operand(Mode::Borrow(*mode), place).map(Some)
            }
            _ => self.is_constant(value).then_some(None),
        }
    }

    fn is_constant(&self, value: &Expression) -> bool {
        let ty = self.find_type(&self.function.get_type(value));
        ty.is_some_and(|ty| self.vocabulary.constants[ty].as_ref() == Some(value))
    }

    fn build_value(&mut self, kind: NodeKind, value: &Expression) -> Option<DraftNode> {
        let (node, arguments) = match value {
            Expression::Call(callee, types, arguments) if !self.is_constant(value) => {
                (self.build_node(kind, (Form::Call(*callee), types), None)?, &arguments[..])
            }
            _ => {
                let ty = self.find_type(&self.function.get_type(value))?;
                (
                    self.build_node(kind, (Form::Identity, &[]), Some(ty))?,
                    std::slice::from_ref(value),
                )
            }
        };
        let arguments =
            arguments.iter().map(|own| self.build_argument(own)).collect::<Option<_>>()?;
        Some(DraftNode { arguments, ..node })
    }

    fn add_header(&mut self, kind: NodeKind, condition: &Condition) -> Option<()> {
        let Condition::Pattern(pattern) = condition else {
            self.nodes.push(self.build_node(kind, (Form::Condition, &[]), None)?);
            return Some(());
        };
        let &(field, id, mutability) = pattern.bindings.iter().exactly_one().ok()?;
        let (step, ty) = (
            Projection::Field(pattern.variant, field),
            self.find_type(&self.function.variables[id.0].ty)?,
        );
        let node = match pattern.scrutinee.as_temporary() {
            Some(value @ Expression::Call(callee, types, _)) => DraftNode {
                arguments: value
                    .get_children()
                    .iter()
                    .map(|own| self.build_argument(own))
                    .collect::<Option<_>>()?,
                ..self.build_node(kind, (Form::CallPattern(*callee, step), types), None)?
            },
            _ => {
                let place = pattern.scrutinee.clone().project(step);
                let operand =
                    self.build_operand(mutability.map_or(Mode::Value, Mode::Borrow), &place)?;
                let node = self.build_node(kind, (Form::PlacePattern, &[]), Some(ty))?;
                DraftNode { arguments: vec![None, Some(operand)], ..node }
            }
        };
        self.push_variable(id, node);
        Some(())
    }

    fn add_statement(&mut self, statement: &Statement) -> Option<()> {
        let build_empty = |kind| self.build_node(kind, (Form::Empty, &[]), None);
        let node = match statement {
            &Statement::Let(id, ref value) => {
                let node = match value {
                    Some(value) => self.build_value(NodeKind::Let, value)?,
                    None => self.build_declaration(NodeKind::Declare, id)?,
                };
                self.push_variable(id, node);
                None
            }
            Statement::Assign(place, value) => {
                let target = Some(self.build_operand(Mode::Write, place)?);
                Some(DraftNode { target, ..self.build_value(NodeKind::Effect, value)? })
            }
            Statement::Evaluate(value) => Some(self.build_value(NodeKind::Effect, value)?),
            Statement::Return(Some(value)) => Some(self.build_value(NodeKind::Return, value)?),
            Statement::Return(None) => Some(build_empty(NodeKind::Return)?),
            Statement::Break => Some(build_empty(NodeKind::Break)?),
            Statement::Block(_) => Some(build_empty(NodeKind::Block)?),
            Statement::Loop(_) => Some(build_empty(NodeKind::Loop)?),
            Statement::If(condition, ..) => {
                self.add_header(NodeKind::If, condition).map(|()| None)?
            }
            Statement::While(condition, _) => {
                self.add_header(NodeKind::While, condition).map(|()| None)?
            }
        };
        self.nodes.extend(node);
        let (outer, id) = (self.position, self.nodes.len());
        for (arm, is_else) in statement.iter_blocks().zip([false, true]) {
            self.position = (id, is_else);
            arm.iter().try_for_each(|own| self.add_statement(own))?;
        }
        self.position = outer;
        Some(())
    }
}
