//! The candidates for a slot: the typed lines that can fill it.

use itertools::{Itertools, iproduct};

use super::form::{Hole, OperandDomain};
use super::{
    BaseType, Field, Line, Mutability, Place, Rvalue, Skeleton, SkeletonSlot, Type, TypeChecker,
    TypedLine, Variable,
};

impl TypeChecker {
    /// The candidates that are well typed as the next line.
    pub fn list_candidates(&self, slot: SkeletonSlot<Line>, bases: &[BaseType]) -> Vec<TypedLine> {
        let mut candidates = list_candidates(slot, self.line_index, &self.variables, bases);
        if !matches!(slot, SkeletonSlot::Hole(Hole::Statement | Hole::Initializer)) {
            candidates.retain(|candidate| self.infer_type(candidate.line).is_ok());
        }
        candidates
    }
}

impl Skeleton {
    /// For each slot, a superset of the candidates that any filling of the earlier slots allows.
    pub fn list_candidates(&self, bases: &[BaseType]) -> Vec<Vec<TypedLine>> {
        let (mut variables, mut scope_starts) = (Vec::new(), Vec::new());
        let list_for_slot = |(index, slot): (usize, &SkeletonSlot<Line>)| {
            if slot.control().closes_scope() {
                variables.truncate(scope_starts.pop().unwrap_or_default());
            }
            scope_starts.extend(slot.control().opens_scope().then_some(variables.len()));
            let candidates = list_candidates(*slot, index, &variables, bases);
            let declarations = candidates.iter().filter(|typed| typed.line.declares_variable());
            variables.extend(declarations.map(|typed| (typed.local, typed.ty)).unique());
            candidates
        };
        self.slots.iter().enumerate().map(list_for_slot).collect()
    }
}

/// The candidates at `index` that mention only `variables`, each of which may have several types.
fn list_candidates(
    slot: SkeletonSlot<Line>,
    index: usize,
    variables: &[(Variable, Type)],
    bases: &[BaseType],
) -> Vec<TypedLine> {
    let (local, mut candidates) = (Variable::from_index(index), Vec::new());
    let mut add = |line, ty| candidates.push(TypedLine { local, line, ty });
    let projections = iproduct!(variables, 0..=2, Field::ALL);
    let places = projections.filter_map(|(&(variable, ty), deref_count, field)| {
        let place = Place { variable, deref_count, field };
        Some((place, place.infer_type(ty).ok()?))
    });
    match slot {
        SkeletonSlot::Fixed(line) => {
            // `None` gives a type only to a line that has no source place.
            let sources = places.filter(|&(place, _)| line.source() == Some(place));
            let source_types = sources.map(|(_, ty)| Some(ty)).chain([None]);
            source_types.filter_map(|ty| line.infer_type(ty).ok()?).for_each(|ty| add(line, ty));
        }
        SkeletonSlot::Hole(hole) => {
            Line::enumerate(hole, &build_domain(places.collect(), bases), add)
        }
    }
    candidates
}

/// Calls of `get` are omitted, since no minimal function needs more than the borrow inside one.
fn build_domain(places: Vec<(Place, Type)>, bases: &[BaseType]) -> OperandDomain {
    let base_types = bases.iter().copied().map(Type::from_base);
    let mut rvalues = Vec::with_capacity(bases.len() + 3 * places.len());
    rvalues.extend(base_types.clone().map(|ty| (Rvalue::Constant(ty.base), ty)));
    for &(place, ty) in &places {
        let borrow = |kind| Some((Rvalue::Ref(kind, place), ty.to_reference(kind)?));
        rvalues.push((Rvalue::Use(place), ty));
        rvalues.extend(Mutability::ALL.into_iter().filter_map(borrow));
    }
    let references = iproduct!(base_types.clone(), Mutability::ALL);
    let references = references.filter_map(|(ty, mutability)| ty.to_reference(mutability));
    OperandDomain { places, rvalues, annotations: base_types.chain(references).collect() }
}
