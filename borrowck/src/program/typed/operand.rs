//! A symbolic operand: how it is used, the variable at which it starts, and its typed place.

use itertools::chain;
use kanren::backward::circuit::{Formula, Literal};

use super::choice::{Choice, FactConditions};
use crate::typed::{
    DraftOperand, Mode, NodeId, OperandId, Projection, TypeIndex, TypedPlace, Vocabulary, emit,
    emit_place,
};

/// The type of a value, or none.
pub(super) type TypeChoice = Choice<Option<TypeIndex>>;

/// The argument that is the field of an enum in a pattern. The one before it is that enum.
pub(super) const BINDING_NUMBER: usize = 2;

/// Each choice is `None` exactly if the operand is no place.
pub(super) struct SymbolicOperand {
    pub mode: Choice<Option<Mode>>,
    pub base: Choice<Option<NodeId>>,
    pub place: Choice<Option<usize>>,
    /// The place without its types.
    pub path: Choice<Option<Vec<Projection>>>,
}

impl SymbolicOperand {
    /// `bases` has each variable at which the place may start, and its type.
    pub fn new(
        formula: &mut Formula,
        facts: &mut FactConditions,
        vocabulary: &Vocabulary,
        id: OperandId,
        (modes, bases): (&[Mode], &[(NodeId, &TypeChoice)]),
    ) -> SymbolicOperand {
        let is_offered = |place: &TypedPlace| {
            !bases.is_empty() && (place.scrutinee.is_none() || id.1 == BINDING_NUMBER)
        };
        let places =
            (0..vocabulary.places.len()).filter(|&index| is_offered(&vocabulary.places[index]));
        let place = Choice::new(formula, chain([None], places.map(Some)));
        let mode = Choice::new(
            formula,
            chain([None], modes.iter().copied().map(Some).filter(|_| !bases.is_empty())),
        );
        let base = Choice::new(formula, chain([None], bases.iter().map(|&(node, _)| Some(node))));
        for other in [mode.is(None), base.is(None)] {
            formula.add_clause([!other, place.is(None)]);
            formula.add_clause([other, !place.is(None)]);
        }
        let root =
            place.project(formula, |own| own.map(|index| vocabulary.places[index].variable_type));
        bases.iter().for_each(|&(node, ty)| root.equate(formula, base.is(Some(node)), ty));
        facts.add_choice(&mode, |own, sink| {
            own.iter().for_each(|&mode| emit!(sink, "mode", id, mode))
        });
        facts.add_choice(&base, |own, sink| {
            own.iter().for_each(|&node| emit!(sink, "base", id, node))
        });
        facts.add_choice(&place, |own, sink| {
            if let Some(place) = own.map(|index| &vocabulary.places[index]) {
                emit_place(
                    id,
                    &vocabulary.types[place.root],
                    &place.path,
                    vocabulary.get_definitions(),
                    sink,
                );
                vocabulary.emit_pattern_names(id.0, place, sink);
            }
        });
        let path =
            place.project(formula, |own| own.map(|index| vocabulary.places[index].path.clone()));
        SymbolicOperand { mode, base, place, path }
    }

    /// Requires the operand to have the type `ty` in each of its modes but a pattern's test.
    pub fn require_type(&self, formula: &mut Formula, vocabulary: &Vocabulary, ty: &TypeChoice) {
        for (&mode, condition) in
            self.mode.iter().filter(|(mode, _)| !matches!(mode, None | Some(Mode::Discriminant)))
        {
            let get_type = |place: &TypedPlace| match mode {
                Some(Mode::Borrow(mutability)) => place.reference_types[mutability as usize],
                _ => place.ty,
            };
            let own = self.place.project(formula, |index| get_type(&vocabulary.places[(*index)?]));
            own.equate(formula, condition, ty);
            formula.add_clause([!condition, !ty.is(None)]);
        }
    }

    pub fn read(&self, formula: &Formula) -> Option<DraftOperand> {
        Some(DraftOperand {
            mode: self.mode.read(formula).0?,
            base: self.base.read(formula).0?,
            place: self.place.read(formula).0?,
        })
    }

    /// The literals that fix the operand in the model, apart from its types.
    pub fn read_shape(&self, formula: &Formula) -> [Literal; 3] {
        [self.mode.read(formula).1, self.base.read(formula).1, self.path.read(formula).1]
    }
}
