//! All well-typed functions of one size, as one formula and the facts that its models give.

use itertools::{Itertools, chain};
use kanren::backward::circuit::{Formula, Literal};

use super::choice::{Choice, FactConditions};
use super::node::{NodeEncoder, SymbolicNode};
use super::operand::TypeChoice;
use crate::prelude::{Lifetime, Mutability};
use crate::typed::{
    Draft, DraftNode, Form, MAX_PARAMETERS, Mode, NodeId, NodeKind, Vocabulary, emit, emit_frame,
    emit_scope_bounds, emit_variable, get_lifetime_region,
};

/// Two lifetimes suffice for each error. A function's others are separated once it is found.
pub(super) const LIFETIME_COUNT: usize = 2;

/// For each position of a type in the signature, the index of its lifetime.
type LifetimeChoices = Vec<Choice<Option<usize>>>;

pub(super) struct SymbolicFunction {
    /// Node 1 is the first.
    pub nodes: Vec<SymbolicNode>,
    result: TypeChoice,
    /// Those of the result, and then of each node that may be a parameter.
    lifetimes: Vec<LifetimeChoices>,
    /// Whether the last lifetime has no name.
    pub has_elision: Literal,
}

/// The control flow of a function. Each class has its own formula, since the simpler are far smaller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ControlClass {
    Straight,
    /// It has a block or an `if`, and no loop.
    Branching,
    Looping,
    /// Any of the three.
    Any,
}

/// A subset of the functions.
#[derive(Clone, Copy, Debug)]
pub(super) struct FunctionClass {
    pub size: usize,
    /// An index into the vocabularies of the search, each of which contains the one before.
    pub vocabulary: usize,
    pub control: ControlClass,
    /// Whether one argument borrows a temporary, which has a node of its own.
    pub has_temporary: bool,
}

impl FunctionClass {
    fn count_nodes(self) -> usize {
        self.size + usize::from(self.has_temporary)
    }

    /// How many of `limit` back edges a path can take.
    pub fn limit_back_edges(self, limit: usize) -> usize {
        if self.control >= ControlClass::Looping { limit } else { 0 }
    }

    /// The kinds that node `id` can have, by `rules/typed/grammar.kr`.
    fn list_kinds(self, id: NodeId) -> Vec<NodeKind> {
        let (is_last, is_looping) =
            (id == self.count_nodes(), self.control >= ControlClass::Looping);
        let may_branch = self.control != ControlClass::Straight;
        let optional = [
            (NodeKind::Parameter, id <= MAX_PARAMETERS),
            (NodeKind::Temporary, self.has_temporary && !is_last),
            (NodeKind::Return, is_last || may_branch && id > 1),
            (NodeKind::If, may_branch),
            (NodeKind::Block, may_branch && !is_last),
            (NodeKind::While, is_looping),
            (NodeKind::Loop, is_looping && !is_last),
            (NodeKind::Break, is_looping && id > 1),
        ];
        let optional =
            optional.into_iter().filter_map(|(kind, is_possible)| is_possible.then_some(kind));
        chain([NodeKind::Let, NodeKind::Declare, NodeKind::Effect], optional).collect()
    }

    /// The kinds of which a function has at least one.
    fn get_required_kinds(self) -> Option<[NodeKind; 2]> {
        match self.control {
            ControlClass::Straight | ControlClass::Any => None,
            ControlClass::Branching => Some([NodeKind::If, NodeKind::Block]),
            ControlClass::Looping => Some([NodeKind::While, NodeKind::Loop]),
        }
    }
}

impl SymbolicFunction {
    pub fn new(
        formula: &mut Formula,
        facts: &mut FactConditions,
        vocabulary: &Vocabulary,
        class: FunctionClass,
    ) -> SymbolicFunction {
        let count = class.count_nodes();
        let result = Choice::new(formula, chain([None], (0..vocabulary.types.len()).map(Some)));
        facts.add_choice(&result, |own, sink| {
            if let &Some(ty) = own {
                emit_variable(0, &vocabulary.types[ty], vocabulary.get_definitions(), sink);
                vocabulary.emit_type_names(0, ty, sink);
            }
        });
        let (mut encoder, mut nodes) =
            (NodeEncoder { formula, facts, vocabulary, result: &result }, Vec::new());
        for id in 1..=count {
            nodes.push(encoder.encode_node(&nodes, &class.list_kinds(id)));
        }
        formula.add_implication(
            [!result.is(None)],
            nodes.iter().map(|node| node.kind.is(NodeKind::Return)),
        );
        if let Some(kinds) = class.get_required_kinds() {
            formula.add_clause(nodes.iter().flat_map(|node| kinds.map(|kind| node.kind.is(kind))));
        }
        formula.add_at_most_one(&nodes.iter().map(|node| node.omits_mut).collect_vec());
        let (position_count, region_count) = vocabulary.count_regions();
        facts.add_certain(|sink| {
            emit_frame(0, 0, (position_count, 0), sink);
            (1..=count).for_each(|id| {
                emit_frame(id, vocabulary.get_max_arity(), (position_count, region_count), sink)
            });
            (1..=count).for_each(|id| emit_scope_bounds(id, sink));
            (0..LIFETIME_COUNT).for_each(|index| {
                emit!(sink, "lifetime", get_lifetime_region(Lifetime::Index(index)))
            });
        });
        let mut function = SymbolicFunction {
            nodes,
            result,
            lifetimes: Vec::new(),
            has_elision: formula.add_variable(),
        };
        function.encode_lifetimes(formula, facts, vocabulary);
        if class.has_temporary {
            function.encode_temporary(formula, vocabulary);
        }
        function
    }

    fn encode_lifetimes(
        &mut self,
        formula: &mut Formula,
        facts: &mut FactConditions,
        vocabulary: &Vocabulary,
    ) {
        let parameters = self
            .nodes
            .iter()
            .take(MAX_PARAMETERS)
            .map(|node| (&node.output, node.kind.is(NodeKind::Parameter)));
        for (id, (ty, is_written)) in
            chain([(&self.result, formula.get_true())], parameters).enumerate()
        {
            let choices = (0..vocabulary.count_regions().0).map(|position| {
                let choice = Choice::new(formula, chain([None], (0..LIFETIME_COUNT).map(Some)));
                let has_position = ty.test(formula, |own| {
                    own.is_some_and(|ty| vocabulary.types[ty].iter_positions().count() > position)
                });
                formula.add_implication([is_written, has_position], [!choice.is(None)]);
                [is_written, has_position]
                    .into_iter()
                    .for_each(|literal| formula.add_clause([literal, choice.is(None)]));
                facts.add_choice(&choice, |own, sink| {
                    own.iter().for_each(|&index| {
                        emit!(
                            sink,
                            "annotation",
                            id,
                            position,
                            get_lifetime_region(Lifetime::Index(index))
                        )
                    });
                });
                choice
            });
            self.lifetimes.push(choices.collect());
        }
        // Symmetry breaking: the last lifetime comes after the first, unless it is the elided one.
        let mut earlier = vec![self.has_elision];
        for choice in self.lifetimes[1..].iter().chain(&self.lifetimes[..1]).flatten() {
            formula.add_implication([choice.is(Some(LIFETIME_COUNT - 1))], earlier.iter().copied());
            earlier.push(choice.is(Some(0)));
        }
        // An elided lifetime occurs once, in a parameter.
        let list_uses = |choices: &[LifetimeChoices]| {
            choices.iter().flatten().map(|own| own.is(Some(LIFETIME_COUNT - 1))).collect_vec()
        };
        list_uses(&self.lifetimes[..1])
            .into_iter()
            .for_each(|literal| formula.add_clause([!self.has_elision, !literal]));
        for [first, second] in list_uses(&self.lifetimes[1..]).into_iter().array_combinations() {
            formula.add_clause([!self.has_elision, !first, !second]);
        }
        let last = get_lifetime_region(Lifetime::Index(LIFETIME_COUNT - 1));
        facts.add_possible(self.has_elision, |sink| emit!(sink, "elided", last));
    }

    /// Requires one temporary that dies with its statement: rustc neither extends nor promotes it.
    fn encode_temporary(&self, formula: &mut Formula, vocabulary: &Vocabulary) {
        let temporaries =
            self.nodes.iter().map(|node| node.kind.is(NodeKind::Temporary)).collect_vec();
        formula.add_at_most_one(&temporaries);
        formula.add_clause(temporaries);
        for (id, [node, next]) in (1..).zip(self.nodes.array_windows()) {
            let is_temporary = node.kind.is(NodeKind::Temporary);
            let [is_call, is_passed] = [node, next].map(|own| {
                own.instance.test(formula, |&index| {
                    vocabulary.is_function_call(&vocabulary.instances[index])
                })
            });
            formula.add_implication([is_temporary, next.kind.is(NodeKind::Let)], [is_passed]);
            formula.add_implication(
                [is_temporary, node.form.is(Form::Identity)],
                [!node.operands[1].mode.is(Some(Mode::Value))],
            );
            let has_place = node.operands[1..].iter().map(|operand| !operand.mode.is(None));
            let is_computed = formula.define_or(&chain([is_call], has_place).collect_vec());
            for operand in &next.operands[1..] {
                let is_shared = operand.mode.is(Some(Mode::Borrow(Mutability::Shared)));
                formula.add_implication(
                    [is_temporary, operand.base.is(Some(id)), is_shared],
                    [is_computed],
                );
            }
        }
    }

    pub fn read(&self, formula: &Formula) -> Draft {
        let read_lifetimes = |id: NodeId| {
            self.lifetimes
                .get(id)
                .into_iter()
                .flatten()
                .filter_map(|choice| choice.read(formula).0)
                .collect_vec()
        };
        let nodes = (1..)
            .zip(&self.nodes)
            .map(|(id, node)| DraftNode { lifetimes: read_lifetimes(id), ..node.read(formula) });
        let elisions = (1..=LIFETIME_COUNT)
            .map(|number| number == LIFETIME_COUNT && formula.is_true(self.has_elision));
        Draft {
            nodes: nodes.collect(),
            output: self.result.read(formula).0.map(|ty| (ty, read_lifetimes(0))),
            elisions: elisions.collect(),
        }
    }

    /// The literals that, with those of the shape, fix the function in the model.
    pub fn read_types(&self, formula: &Formula) -> Vec<Literal> {
        let flags = chain([self.has_elision], self.nodes.iter().map(|node| node.lacks_mut));
        chain!(
            self.nodes.iter().map(|node| node.instance.read(formula).1),
            self.lifetimes.iter().flatten().map(|choice| choice.read(formula).1),
            flags.map(|literal| if formula.is_true(literal) { literal } else { !literal }),
        )
        .collect()
    }
}
