//! Solves the equations of one clause, so that its terms can be abstracted.
//!
//! The results only guide the planner. So there is no occurs check, a clash is ignored, and what
//! lies too deep stays a variable.

use rustc_hash::FxHashMap;

use super::mode::{TermShape, VariableSet};
use crate::search::compile::formula::{Operand, VariableId};
use crate::store::Word;

const MAX_DEPTH: u32 = 1024;
/// Cyclic equations could unify forever.
const MAX_UNIFICATIONS: u32 = 1 << 12;
/// A head pattern has at most this many cells.
const MAX_PATTERN_SIZE: u32 = 16;

/// A node of an operand or of the constant pool.
#[derive(Clone, Copy)]
enum TermNode<'c> {
    Constant(Word),
    Variable(VariableId),
    Cell(&'c [Operand; 2]),
}

impl<'c> From<&'c Operand> for TermNode<'c> {
    fn from(term: &'c Operand) -> Self {
        match term {
            Operand::Constant(word) => TermNode::Constant(*word),
            Operand::Variable(variable) => TermNode::Variable(*variable),
            Operand::Cell(_, children) => TermNode::Cell(children),
        }
    }
}

/// The top of a head argument, which decides whether its clause matches a call.
pub(super) enum HeadPattern {
    /// With no variable, a subterm that was cut off.
    Variable(VariableSet),
    Constant(Word),
    Cell(Box<[HeadPattern; 2]>),
}

#[derive(Default)]
pub(super) struct Substitution<'c> {
    constants: &'c [Word],
    bindings: FxHashMap<VariableId, TermNode<'c>>,
    shapes: FxHashMap<VariableId, TermShape>,
    unification_count: u32,
    variable_count: u32,
    /// The variables that have occurred as a field of a closed list, and those that have occurred
    /// in any other way or again.
    fields: VariableSet,
    non_fields: VariableSet,
}

impl<'c> Substitution<'c> {
    pub fn new(constants: &'c [Word]) -> Self {
        Substitution { constants, ..Substitution::default() }
    }

    pub fn add_equation(&mut self, [left, right]: &'c [Operand; 2]) {
        let mut pairs = vec![(left.into(), right.into())];
        self.unification_count = 0;
        while let Some((left, right)) = pairs.pop()
            && self.unification_count < MAX_UNIFICATIONS
        {
            self.unification_count += 1;
            match (self.deref(left), self.deref(right)) {
                (TermNode::Variable(left), TermNode::Variable(right)) if left == right => {}
                (TermNode::Variable(variable), term) | (term, TermNode::Variable(variable)) => {
                    self.bindings.insert(variable, term);
                }
                (TermNode::Constant(_), TermNode::Constant(_)) => {}
                (left, right) => {
                    if let (Some(left), Some(right)) = (self.split(left), self.split(right)) {
                        pairs.extend(left.into_iter().zip(right));
                    }
                }
            }
        }
    }

    fn deref(&self, mut term: TermNode<'c>) -> TermNode<'c> {
        for _ in 0..MAX_DEPTH {
            let TermNode::Variable(variable) = term else { break };
            let Some(&value) = self.bindings.get(&variable) else { break };
            term = value;
        }
        term
    }

    fn split(&self, term: TermNode<'c>) -> Option<[TermNode<'c>; 2]> {
        match term {
            TermNode::Cell(children) => Some(children.each_ref().map(TermNode::from)),
            TermNode::Constant(cell) if cell.is_cell() => {
                Some([0, 1].map(|child| TermNode::Constant(self.constants[cell.address() + child])))
            }
            _ => None,
        }
    }

    /// Every equation must have been added.
    pub fn get_shape(&mut self, term: &'c Operand) -> TermShape {
        self.visit_term(term.into(), 0, false)
    }

    fn visit_term(&mut self, term: TermNode<'c>, depth: u32, is_field: bool) -> TermShape {
        let variable = match term {
            TermNode::Constant(_) => return TermShape::default(),
            TermNode::Variable(variable) => variable,
            TermNode::Cell([head, rest]) => {
                let rest = self.visit_term(rest.into(), depth + 1, false);
                let head = self.visit_term(head.into(), depth + 1, rest.tail == 0);
                return TermShape::from_children(head, rest);
            }
        };
        if let Some(shape) = self.shapes.get(&variable) {
            self.non_fields |= shape.variables;
            return *shape;
        }
        let shape = match self.bindings.get(&variable).copied().filter(|_| depth < MAX_DEPTH) {
            Some(value) => {
                // A cyclic term reads this entry.
                self.shapes.insert(variable, TermShape::default());
                self.visit_term(value, depth + 1, is_field)
            }
            None => {
                let bit = 1 << (self.variable_count % VariableSet::BITS);
                self.variable_count += 1;
                *(if is_field { &mut self.fields } else { &mut self.non_fields }) |= bit;
                TermShape::from_variable(bit)
            }
        };
        self.shapes.insert(variable, shape);
        shape
    }

    /// The variables that have occurred once, as a field of a closed list. Nothing looks into such
    /// a field, so a recursion over the enclosing term ends as if it were ground.
    pub fn get_wildcards(&self) -> VariableSet {
        self.fields & !self.non_fields
    }

    pub fn get_constant(&self, term: &'c Operand) -> Option<Word> {
        if let TermNode::Constant(word) = self.deref(term.into()) { Some(word) } else { None }
    }

    /// The shape of `term` must have been computed.
    pub fn get_pattern(&self, term: &'c Operand) -> HeadPattern {
        self.build_pattern(term.into(), &mut { MAX_PATTERN_SIZE })
    }

    fn build_pattern(&self, term: TermNode<'c>, budget: &mut u32) -> HeadPattern {
        let term = self.deref(term);
        match (term, self.split(term).filter(|_| *budget > 0)) {
            (_, Some(children)) => {
                *budget -= 1;
                HeadPattern::Cell(Box::new(children.map(|child| self.build_pattern(child, budget))))
            }
            (TermNode::Constant(word), _) => HeadPattern::Constant(word),
            (TermNode::Variable(variable), _) => {
                HeadPattern::Variable(self.shapes.get(&variable).map_or(0, |shape| shape.variables))
            }
            (TermNode::Cell(_), _) => HeadPattern::Variable(0),
        }
    }
}
