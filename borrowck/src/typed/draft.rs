//! A function as the choices that generate it: for each node, entries of a [`Vocabulary`].

use itertools::{Itertools, chain};

use super::facts::{Mode, NodeId, NodeKind};
use super::place::Projection;
use super::syntax::{
    Base, Block, Condition, Expression, Function, Pattern, Place, Statement, VariableId,
};
use super::vocabulary::{Form, TypeIndex, Vocabulary};
use crate::prelude::{Lifetime, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DraftOperand {
    pub mode: Mode,
    pub base: NodeId,
    /// An index into [`Vocabulary::places`].
    pub place: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct DraftNode {
    pub kind: NodeKind,
    pub parent: NodeId,
    pub starts_else: bool,
    /// An index into [`Vocabulary::instances`].
    pub instance: usize,
    /// Only that of an assignment is read.
    pub target: Option<DraftOperand>,
    /// A constant has no operand.
    pub arguments: Vec<Option<DraftOperand>>,
    /// For a parameter, the index of the lifetime at each position of its type.
    pub lifetimes: Vec<usize>,
    pub lacks_mut: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Draft {
    /// Node 1 is the first.
    pub nodes: Vec<DraftNode>,
    /// The return type, and the index of the lifetime at each of its positions.
    pub output: Option<(TypeIndex, Vec<usize>)>,
    /// For each lifetime, whether it has no name.
    pub elisions: Vec<bool>,
}

type OperandShape = (usize, (Mode, NodeId, Vec<Projection>));

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Shape(Vec<(NodeKind, NodeId, bool, Form, Vec<OperandShape>)>);

fn assign_lifetimes(ty: &Type, indexes: &[usize]) -> Type {
    let mut indexes = indexes.iter();
    ty.map_lifetimes(&mut |_| {
        indexes.next().map_or(Lifetime::Erased, |&index| Lifetime::Index(index))
    })
}

struct FunctionBuilder<'a> {
    draft: &'a Draft,
    vocabulary: &'a Vocabulary,
    function: Function,
    /// What a place that starts at each node starts at.
    bases: Vec<Option<Base>>,
}

impl Draft {
    /// What two drafts share if they differ only in their types, their lifetimes and their `mut`s.
    pub fn to_shape(&self, vocabulary: &Vocabulary) -> Shape {
        let erase_operand =
            |own: &DraftOperand| (own.mode, own.base, vocabulary.places[own.place].path.clone());
        let erase_node = |node: &DraftNode| {
            let operands = chain([&node.target], &node.arguments)
                .enumerate()
                .filter_map(|(index, own)| Some((index, erase_operand(own.as_ref()?))));
            (
                node.kind,
                node.parent,
                node.starts_else,
                vocabulary.instances[node.instance].form,
                operands.collect(),
            )
        };
        Shape(self.nodes.iter().map(erase_node).collect())
    }

    /// `None` if the nodes form no function.
    pub fn to_function(&self, vocabulary: &Vocabulary) -> Option<Function> {
        let mut function = Function::new(&vocabulary.prelude);
        for &is_elided in &self.elisions {
            function.lifetimes.push((!is_elided).then(|| function.find_unused_lifetime_name()));
        }
        function.output = self
            .output
            .as_ref()
            .map(|(ty, indexes)| assign_lifetimes(&vocabulary.types[*ty], indexes));
        let mut builder = FunctionBuilder {
            draft: self,
            vocabulary,
            function,
            bases: vec![None; self.nodes.len() + 1],
        };
        let [body, _] = builder.build_arms(0)?;
        Function { body, ..builder.function }.normalize()
    }
}

impl FunctionBuilder<'_> {
    fn build_arms(&mut self, parent: NodeId) -> Option<[Block; 2]> {
        let (mut arms, mut arm) = ([Vec::new(), Vec::new()], 0);
        for (id, node) in
            (1..).zip(&self.draft.nodes).skip(parent).filter(|(_, node)| node.parent == parent)
        {
            arm = arm.max(usize::from(node.starts_else));
            arms[arm].extend(self.build_statement(id, node)?);
        }
        Some(arms)
    }

    fn declare_variable(
        &mut self,
        id: NodeId,
        node: &DraftNode,
        is_mutable: bool,
    ) -> Option<VariableId> {
        let ty = &self.vocabulary.types[self.vocabulary.instances[node.instance].output?];
        let variable = self.function.add_variable(
            None,
            assign_lifetimes(ty, &node.lifetimes),
            is_mutable && !node.lacks_mut,
        );
        self.bases[id] = Some(Base::Variable(variable));
        Some(variable)
    }

    /// A parameter and a temporary give no statement.
    fn build_statement(&mut self, id: NodeId, node: &DraftNode) -> Option<Option<Statement>> {
        let value = self.build_value(node);
        Some(Some(match node.kind {
            NodeKind::Parameter => {
                let variable = self.declare_variable(id, node, true)?;
                self.function.parameters.push(variable);
                return Some(None);
            }
            NodeKind::Temporary => {
                self.bases[id] = Some(Base::Temporary(value?.into()));
                return Some(None);
            }
            NodeKind::Let => Statement::Let(self.declare_variable(id, node, true)?, Some(value?)),
            NodeKind::Declare => Statement::Let(self.declare_variable(id, node, true)?, None),
            NodeKind::Effect if let Some(target) = &node.target => {
                Statement::Assign(self.build_place(target)?, value?)
            }
            NodeKind::Effect => Statement::Evaluate(value?),
            NodeKind::Return => Statement::Return(value),
            NodeKind::Break => Statement::Break,
            NodeKind::Block => Statement::Block(self.build_arms(id)?.concat()),
            NodeKind::Loop => Statement::Loop(self.build_arms(id)?.concat()),
            NodeKind::While => Statement::While(
                self.build_condition(id, node, value)?,
                self.build_arms(id)?.concat(),
            ),
            NodeKind::If => {
                let (condition, [first, second]) =
                    (self.build_condition(id, node, value)?, self.build_arms(id)?);
                Statement::If(condition, first, second)
            }
        }))
    }

    fn build_condition(
        &mut self,
        id: NodeId,
        node: &DraftNode,
        value: Option<Expression>,
    ) -> Option<Condition> {
        let instance = &self.vocabulary.instances[node.instance];
        let (scrutinee, step, mode) = match (instance.form, &node.arguments[..]) {
            (Form::CallPattern(callee, step), _) => {
                let mode =
                    self.vocabulary.get_call_type(callee, instance).as_reference().map(|own| own.0);
                let path = Vec::from_iter(mode.map(|_| Projection::Deref));
                (Place { base: Base::Temporary(value?.into()), path }, step, mode)
            }
            (Form::PlacePattern, [_, Some(field), ..]) => {
                let mut place = self.build_place(field)?;
                let step = place.path.pop()?;
                (place, step, if let Mode::Borrow(mode) = field.mode { Some(mode) } else { None })
            }
            _ => return value.map(Condition::Value),
        };
        let Projection::Field(variant, index) = step else { return None };
        let bindings = vec![(index, self.declare_variable(id, node, mode.is_none())?, mode)];
        Some(Condition::Pattern(Pattern { scrutinee, variant, bindings }))
    }

    fn build_place(&self, operand: &DraftOperand) -> Option<Place> {
        Some(Place {
            base: self.bases[operand.base].clone()?,
            path: self.vocabulary.places[operand.place].path.clone(),
        })
    }

    fn build_value(&self, node: &DraftNode) -> Option<Expression> {
        let instance = &self.vocabulary.instances[node.instance];
        let arguments =
            instance.inputs.iter().zip(&node.arguments).map(|(&ty, operand)| match operand {
                None => self.vocabulary.constants[ty?].clone(),
                Some(operand @ DraftOperand { mode: Mode::Borrow(mode), .. }) => {
                    Some(Expression::Borrow(*mode, self.build_place(operand)?))
                }
                Some(operand) => Some(Expression::Use(self.build_place(operand)?)),
            });
        let arguments: Vec<Expression> = arguments.collect::<Option<_>>()?;
        match instance.form {
            Form::Condition => Some(Expression::Call(
                self.vocabulary.prelude.get_condition(),
                Vec::new(),
                arguments,
            )),
            Form::Identity => arguments.into_iter().exactly_one().ok(),
            Form::Call(callee) | Form::CallPattern(callee, _) => {
                Some(Expression::Call(callee, instance.type_arguments.clone(), arguments))
            }
            Form::Empty | Form::Declaration | Form::PlacePattern => None,
        }
    }
}
