//! Symbolic terms, which are hash-consed so that equal values share a slot and a test.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::code::Slot;
use crate::constraint::Operator;
use crate::store::{CellKind, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct SymbolicTerm {
    index: u32,
    /// Whether it has no `Variable`, so that it can be computed.
    pub is_known: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum SymbolicNode {
    /// A variable of the clause that may not have a value yet.
    Variable(usize),
    Constant(Word),
    /// An argument, a destination or the result of a call.
    InSlot(Slot),
    /// The head (0) or the tail (1) of a known cell.
    Child(SymbolicTerm, u8),
    Cell(CellKind, [SymbolicTerm; 2]),
    Operation(Operator, [SymbolicTerm; 2]),
}

#[derive(Default)]
pub(super) struct SymbolicTerms(IndexSet<SymbolicNode, FxBuildHasher>);

impl SymbolicTerms {
    pub fn intern(&mut self, node: SymbolicNode) -> SymbolicTerm {
        let is_known = match node {
            SymbolicNode::Variable(_) => false,
            SymbolicNode::Cell(_, [left, right]) | SymbolicNode::Operation(_, [left, right]) => {
                left.is_known && right.is_known
            }
            _ => true,
        };
        SymbolicTerm { index: self.0.insert_full(node).0 as u32, is_known }
    }

    pub fn get_node(&self, term: SymbolicTerm) -> SymbolicNode {
        self.0[term.index as usize]
    }

    pub fn get_atom(&self, term: SymbolicTerm) -> Option<Word> {
        let SymbolicNode::Constant(constant) = self.get_node(term) else { return None };
        constant.is_atom().then_some(constant)
    }

    pub fn get_small_int(&self, term: SymbolicTerm) -> Option<i64> {
        self.get_atom(term)?.to_small_int()
    }

    /// The parts of `term`, if it is two compound cells that start with an atom.
    pub fn split_compound(&self, term: SymbolicTerm) -> Option<(Word, [SymbolicTerm; 2])> {
        let get_children = |term| match self.get_node(term) {
            SymbolicNode::Cell(CellKind::Compound, children) => Some(children),
            _ => None,
        };
        let [functor, arguments] = get_children(term)?;
        self.get_atom(functor).zip(get_children(arguments))
    }

    /// Adds each occurrence of a variable in `term` to `variables`.
    pub fn list_variables(&self, term: SymbolicTerm, variables: &mut Vec<SymbolicTerm>) {
        match self.get_node(term) {
            SymbolicNode::Variable(_) => variables.push(term),
            SymbolicNode::Cell(_, children) if !term.is_known => {
                children.into_iter().for_each(|child| self.list_variables(child, variables))
            }
            _ => {}
        }
    }
}
