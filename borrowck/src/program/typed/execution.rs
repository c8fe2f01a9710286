//! What `rules/execution/` needs of a symbolic function: its slots, and the choices of `choices.kr`.

use itertools::Either::{Left, Right};
use itertools::{chain, iproduct};
use kanren::backward::circuit::Formula;

use super::choice::{Choice, FactConditions};
use super::encoding::{LIFETIME_COUNT, SymbolicFunction};
use crate::prelude::Lifetime;
use crate::typed::{
    FactSink, FactValue, MAX_PARAMETERS, NodeId, OperandId, Vocabulary, emit, emit_argument_slots,
    emit_place_slots, emit_slots, get_lifetime_region,
};

const OUTCOMES: [&str; 3] = ["done", "skip", "panic"];

/// The number of `'fresh` cells in `induction.kr`.
const FRESH_CELL_COUNT: usize = 2;

/// Which side of a question the operational semantics is on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ExecutionSide {
    Rejecting,
    Accepting,
}

/// Describes the slots of each choice of `function`.
pub(super) fn encode_slots(
    function: &SymbolicFunction,
    facts: &mut FactConditions,
    vocabulary: &Vocabulary,
) {
    let definitions = vocabulary.get_definitions();
    for (id, node) in (1..).zip(&function.nodes) {
        facts.add_choice(&node.output, |own, sink| {
            own.inspect(|&ty| {
                emit_slots(OperandId(id, 0), &vocabulary.types[ty], definitions, sink)
            });
        });
        facts.add_choice(&node.instance, |&index, sink| {
            if let Some(transfer) = &vocabulary.instances[index].transfer {
                emit_argument_slots(id, transfer, definitions, sink);
            }
        });
        for (number, operand) in node.operands.iter().enumerate() {
            facts.add_choice(&operand.place, |own, sink| {
                if let Some(place) = own.map(|index| &vocabulary.places[index]) {
                    let root = &vocabulary.types[place.root];
                    emit_place_slots(OperandId(id, number), root, &place.path, definitions, sink);
                }
            });
        }
    }
}

/// Lets the solver choose the one tag that is followed.
fn encode_tag(
    function: &SymbolicFunction,
    max_back_edges: usize,
    formula: &mut Formula,
    facts: &mut FactConditions,
) {
    let arguments =
        (1..).zip(&function.nodes).flat_map(|(id, node)| iproduct!([id], 1..node.operands.len()));
    let borrows = iproduct!(arguments, 0..=max_back_edges).map(Left);
    let tag = Choice::new(formula, chain(borrows, (0..LIFETIME_COUNT).map(Right)));
    facts.add_certain(|sink| emit!(sink, "has_chosen_tag"));
    facts.add_choice(&tag, |&own, sink| match own {
        Left(((id, number), count)) => emit!(sink, "chosen_borrow", OperandId(id, number), count),
        Right(index) => emit!(sink, "chosen_lifetime", get_lifetime_region(Lifetime::Index(index))),
    });
}

/// Lets the solver choose a tag and a path: the outcome of each node, after each number of back edges.
pub(super) fn encode_path(
    function: &SymbolicFunction,
    max_back_edges: usize,
    formula: &mut Formula,
    facts: &mut FactConditions,
) {
    encode_tag(function, max_back_edges, formula, facts);
    for (id, count) in iproduct!(1..=function.nodes.len(), 0..=max_back_edges) {
        facts.add_choice(&Choice::new(formula, OUTCOMES), |&outcome, sink| {
            emit!(sink, "chosen_outcome", id, count, outcome)
        });
    }
}

/// Runs every tag on the one path that passes each test and has no panic. A function that is safe on
/// that path may have a violation on another, which only the forward check finds.
pub(super) fn encode_main_path(
    function: &SymbolicFunction,
    max_back_edges: usize,
    facts: &mut FactConditions,
) {
    for (id, count) in iproduct!(1..=function.nodes.len(), 0..=max_back_edges) {
        facts.add_certain(|sink| emit!(sink, "chosen_outcome", id, count, OUTCOMES[0]));
    }
}

/// Lets the solver choose a tag, and any state before the node `id`. The rules ignore each choice
/// that names a cell which that state lacks.
pub(super) fn encode_state(
    function: &SymbolicFunction,
    id: NodeId,
    slot_count: usize,
    formula: &mut Formula,
    facts: &mut FactConditions,
) {
    encode_tag(function, 1, formula, facts);
    facts.add_certain(|sink| emit!(sink, "chosen_node", id));
    let mut add_free = |emit: &dyn Fn(FactSink)| facts.add_possible(formula.add_variable(), emit);
    let locals = iproduct!(0..id.max(1), 0..slot_count);
    let fresh = (0..FRESH_CELL_COUNT).map(|index| ("fresh".into(), index));
    let targets =
        chain(locals.clone().map(|(owner, index)| (FactValue::from(owner), index)), fresh);
    for (owner, index) in chain(targets.clone(), [("kept".into(), 0)]) {
        add_free(&|sink| emit!(sink, "assumed_tag", owner.clone(), index));
    }
    for ((variable, slot), part, (owner, index)) in iproduct!(locals, 0..slot_count, targets) {
        add_free(&|sink| {
            emit!(sink, "assumed_pointer", variable, slot, part, owner.clone(), index)
        });
    }
    for (index, parameter, slot) in
        iproduct!(0..FRESH_CELL_COUNT, 1..=MAX_PARAMETERS, 0..slot_count)
    {
        if id == 0 || parameter < id {
            add_free(&|sink| emit!(sink, "assumed_lent", index, parameter, slot));
        }
    }
    for status in ["attached", "invalid"] {
        add_free(&|sink| emit!(sink, "assumed_status", status));
    }
}
