//! A symbolic node: its place in the tree, its callee and its operands, constrained to be well-typed.

use itertools::{Itertools, chain};
use kanren::backward::circuit::{Formula, Literal};

use super::choice::{Choice, FactConditions};
use super::operand::{BINDING_NUMBER, SymbolicOperand, TypeChoice};
use crate::prelude::Mutability;
use crate::typed::{
    DraftNode, Form, Mode, NodeId, NodeKind, OperandId, Vocabulary, emit, emit_callee,
    emit_variable,
};

const PLACE_MODES: [Mode; 3] =
    [Mode::Value, Mode::Borrow(Mutability::Shared), Mode::Borrow(Mutability::Mutable)];

pub(super) struct SymbolicNode {
    pub kind: Choice<NodeKind>,
    pub parent: Choice<NodeId>,
    pub starts_else: Choice<bool>,
    pub instance: Choice<usize>,
    pub form: Choice<Form>,
    /// The type of its result, and so of its variable.
    pub output: TypeChoice,
    /// The target, and then the arguments.
    pub operands: Vec<SymbolicOperand>,
    pub lacks_mut: Literal,
    /// Whether it lacks `mut` although it could have it.
    pub omits_mut: Literal,
    /// Whether it is a `let` with no call.
    pub is_access: Literal,
    /// Whether its value is a constant, or a call such as `make()`.
    pub is_cleared: Literal,
}

/// What the constraints of a node are added to.
pub(super) struct NodeEncoder<'a> {
    pub formula: &'a mut Formula,
    pub facts: &'a mut FactConditions,
    pub vocabulary: &'a Vocabulary,
    /// The return type.
    pub result: &'a TypeChoice,
}

impl NodeEncoder<'_> {
    /// The node after `earlier`, which has one of `kinds`.
    pub fn encode_node(&mut self, earlier: &[SymbolicNode], kinds: &[NodeKind]) -> SymbolicNode {
        let (id, vocabulary) = (earlier.len() + 1, self.vocabulary);
        let (formula, facts) = (&mut *self.formula, &mut *self.facts);
        let kind = Choice::new(formula, kinds.iter().copied());
        let may_branch =
            |node: &SymbolicNode| node.kind.iter().any(|(&own, _)| own == NodeKind::If);
        let parents = (1..id).filter(|&other| may_branch(&earlier[other - 1])).collect_vec();
        let parent = Choice::new(formula, chain([0], parents.iter().copied()));
        let starts_else = Choice::new(formula, [false, true].into_iter().take(1 + parents.len()));
        let instance = Choice::new(
            formula,
            vocabulary.instances.iter().positions(|own| {
                vocabulary.list_kinds(own).iter().any(|kind| kinds.contains(kind))
            }),
        );
        let form = instance.project(formula, |&index| vocabulary.instances[index].form);
        let output = instance.project(formula, |&index| vocabulary.instances[index].output);
        for (kinds, literal) in instance
            .project(formula, |&index| vocabulary.list_kinds(&vocabulary.instances[index]))
            .iter()
        {
            formula.add_implication([literal], kinds.iter().map(|&own| kind.is(own)));
        }
        facts.add_choice(&kind, |&own, sink| emit!(sink, "node", id, own));
        facts.add_choice(&parent, |&own, sink| emit!(sink, "parent", id, own));
        facts.add_choice(&starts_else, |own, sink| {
            own.then(|| emit!(sink, "starts_else", id)).unwrap_or_default()
        });
        facts.add_choice(&instance, |&index, sink| {
            vocabulary.emit_instance(id, &vocabulary.instances[index], sink)
        });
        facts.add_choice(&output, |own, sink| {
            own.iter().for_each(|&ty| {
                emit_variable(id, &vocabulary.types[ty], vocabulary.get_definitions(), sink)
            });
        });
        let (lacks_mut, omits_mut) = (formula.add_variable(), formula.add_variable());
        facts.add_possible(lacks_mut, |sink| emit!(sink, "lacks_mut", id));
        let (is_access, is_cleared) = (
            formula.define_and(&[kind.is(NodeKind::Let), form.is(Form::Identity)]),
            !formula.get_true(),
        );
        let mut node = SymbolicNode {
            kind,
            parent,
            starts_else,
            instance,
            form,
            output,
            operands: Vec::new(),
            lacks_mut,
            omits_mut,
            is_access,
            is_cleared,
        };
        let bases = (1..).zip(earlier.iter().map(|own| &own.output)).collect_vec();
        let binds = node
            .form
            .test(formula, |own| matches!(own, Form::CallPattern(..) | Form::PlacePattern));
        facts.add_possible(binds, |sink| emit!(sink, "binds", id));
        node.operands.push(self.encode_target(&node, id, binds, &bases));
        for number in 1..=vocabulary.get_max_arity() {
            node.operands.push(self.encode_argument(&node, OperandId(id, number), &bases));
        }
        let is_constant = self
            .formula
            .define_and(&[node.form.is(Form::Identity), node.operands[1].mode.is(None)]);
        let is_factory = vocabulary
            .get_definitions()
            .find_factory()
            .map(|callee| node.form.is(Form::Call(callee)));
        node.is_cleared = self.formula.define_or(&chain([is_constant], is_factory).collect_vec());
        self.encode_pattern(&node);
        self.encode_source(&node, id, binds);
        node
    }

    fn encode_target(
        &mut self,
        node: &SymbolicNode,
        id: NodeId,
        binds: Literal,
        earlier: &[(NodeId, &TypeChoice)],
    ) -> SymbolicOperand {
        let (formula, vocabulary) = (&mut *self.formula, self.vocabulary);
        let bases =
            chain([(0, self.result), (id, &node.output)], earlier.iter().copied()).collect_vec();
        let target = SymbolicOperand::new(
            formula,
            self.facts,
            vocabulary,
            OperandId(id, 0),
            (&[Mode::Write, Mode::Uninitialized], &bases),
        );
        target.require_type(formula, vocabulary, &node.output);
        let is = |kind| node.kind.is(kind);
        let (is_own, is_result, is_whole) =
            (target.base.is(Some(id)), target.base.is(Some(0)), target.path.is(Some(Vec::new())));
        let declarations = [
            is(NodeKind::Parameter),
            is(NodeKind::Let),
            is(NodeKind::Declare),
            is(NodeKind::Temporary),
            binds,
        ];
        declarations.iter().for_each(|&literal| formula.add_clause([!literal, is_own]));
        formula.add_implication([is_own], declarations);
        formula.add_clause([!is_result, is(NodeKind::Return)]);
        formula.add_implication([is(NodeKind::Return), !node.output.is(None)], [is_result]);
        formula
            .add_implication([is(NodeKind::Return), node.output.is(None)], [self.result.is(None)]);
        [is_own, is_result]
            .into_iter()
            .for_each(|literal| formula.add_clause([!literal, is_whole]));
        formula.add_clause([!is(NodeKind::Declare), target.mode.is(Some(Mode::Uninitialized))]);
        formula.add_clause([is(NodeKind::Declare), !target.mode.is(Some(Mode::Uninitialized))]);
        // Only the result of a function may be discarded.
        let is_call = node
            .instance
            .test(formula, |&index| vocabulary.is_function_call(&vocabulary.instances[index]));
        formula.add_implication([is(NodeKind::Effect), target.mode.is(None)], [is_call]);
        target
    }

    fn encode_argument(
        &mut self,
        node: &SymbolicNode,
        id: OperandId,
        bases: &[(NodeId, &TypeChoice)],
    ) -> SymbolicOperand {
        let (formula, vocabulary, index) = (&mut *self.formula, self.vocabulary, id.1 - 1);
        let modes = chain(PLACE_MODES, (id.1 == BINDING_NUMBER - 1).then_some(Mode::Discriminant))
            .collect_vec();
        let argument = SymbolicOperand::new(formula, self.facts, vocabulary, id, (&modes, bases));
        let ty =
            node.instance.project(formula, |&own| *vocabulary.instances[own].inputs.get(index)?);
        argument.require_type(formula, vocabulary, &ty);
        for (own, literal) in ty.iter().filter_map(|(&own, literal)| Some((own?, literal))) {
            if !vocabulary.has_constant(own) {
                formula.add_clause([!literal, !argument.mode.is(None)]);
            } else if let Some(path) = vocabulary.find_constant_path(own) {
                let is_constant = formula.define_and(&[literal, argument.mode.is(None)]);
                self.facts.add_possible(is_constant, |sink| emit_callee(id.0, path, sink));
            }
        }
        let may_reborrow = node
            .instance
            .test(formula, |&own| vocabulary.may_reborrow(&vocabulary.instances[own], index));
        formula
            .add_implication([may_reborrow, argument.mode.is(Some(Mode::Value))], [node.is_access]);
        // Where a `&` can be copied, its reborrow is only a longer way to write that.
        let is_target = argument.place.test(formula, |own| {
            own.is_some_and(|index| vocabulary.is_shared_target(&vocabulary.places[index]))
        });
        for required in [may_reborrow, !node.is_access] {
            formula.add_implication(
                [is_target, argument.mode.is(Some(Mode::Borrow(Mutability::Shared)))],
                [required],
            );
        }
        argument
    }

    /// Links the two arguments of a pattern on a place, and finds whether a binding can have `mut`.
    fn encode_pattern(&mut self, node: &SymbolicNode) {
        let (formula, vocabulary, is_pattern) =
            (&mut *self.formula, self.vocabulary, node.form.is(Form::PlacePattern));
        let (test, binding) = (&node.operands[BINDING_NUMBER - 1], &node.operands[BINDING_NUMBER]);
        let scrutinee = binding.place.project(formula, |own| vocabulary.places[(*own)?].scrutinee);
        for other in [test.mode.is(Some(Mode::Discriminant)), !scrutinee.is(None)] {
            formula.add_clause([!is_pattern, other]);
            formula.add_clause([is_pattern, !other]);
        }
        scrutinee.equate(formula, is_pattern, &test.place);
        binding.base.equate(formula, is_pattern, &test.base);
        let of_place = formula.define_and(&[is_pattern, !binding.mode.is(Some(Mode::Value))]);
        let of_call = node
            .instance
            .test(formula, |&index| vocabulary.binds_reference(&vocabulary.instances[index]));
        let reasons = [of_place, of_call, node.omits_mut];
        reasons.iter().for_each(|&reason| formula.add_clause([!reason, node.lacks_mut]));
        formula.add_implication([node.lacks_mut], reasons);
        formula.add_clause([!node.omits_mut, !node.kind.is(NodeKind::Temporary)]);
    }

    /// The kind of statement that the node is in the source.
    fn encode_source(&mut self, node: &SymbolicNode, id: NodeId, binds: Literal) {
        for (&kind, literal) in node.kind.iter() {
            let (condition, names) = match kind {
                NodeKind::Temporary => {
                    self.facts.add_possible(literal, |sink| emit!(sink, "unnamed", id));
                    continue;
                }
                NodeKind::Effect => (node.operands[0].mode.is(None), ["call", "assign"]),
                NodeKind::If => (binds, ["if let", "if"]),
                NodeKind::While => (binds, ["while let", "while"]),
                NodeKind::Declare => (literal, ["let"; 2]),
                other => (literal, [other.get_name(); 2]),
            };
            for (condition, name) in std::iter::zip([condition, !condition], names) {
                let holds = self.formula.define_and(&[literal, condition]);
                self.facts
                    .add_possible(holds, |sink| emit!(sink, "written_as", id, name.to_owned()));
            }
        }
    }
}

impl SymbolicNode {
    /// The node in the model of `formula`, without its lifetimes.
    pub fn read(&self, formula: &Formula) -> DraftNode {
        DraftNode {
            kind: self.kind.read(formula).0,
            parent: self.parent.read(formula).0,
            starts_else: self.starts_else.read(formula).0,
            instance: self.instance.read(formula).0,
            target: self.operands[0].read(formula),
            arguments: self.operands[1..].iter().map(|operand| operand.read(formula)).collect(),
            lifetimes: Vec::new(),
            lacks_mut: formula.is_true(self.lacks_mut),
        }
    }

    /// The literals that fix the node in the model, apart from its types.
    pub fn read_shape(&self, formula: &Formula) -> NodeShape {
        NodeShape {
            position: [self.parent.read(formula).1, self.starts_else.read(formula).1],
            kind: self.kind.read(formula).1,
            form: self.form.read(formula).1,
            operands: self.operands.iter().map(|operand| operand.read_shape(formula)).collect(),
        }
    }
}

pub(super) struct NodeShape {
    /// Its place in the tree.
    pub position: [Literal; 2],
    pub kind: Literal,
    pub form: Literal,
    pub operands: Vec<[Literal; 3]>,
}

impl NodeShape {
    pub fn iter_literals(&self) -> impl Iterator<Item = Literal> {
        chain!(self.position, [self.kind, self.form], self.operands.iter().flatten().copied())
    }
}
