//! Projections, and the types that they lead to.

use crate::prelude::{Definitions, Field, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Projection {
    /// Of a reference or a `Box`.
    Deref,
    /// The indexes of a variant and of its field. Only a pattern can name a field of an enum.
    Field(usize, usize),
}

impl Projection {
    pub fn find_field<'a>(self, ty: &Type, definitions: &'a Definitions) -> Option<&'a Field> {
        let Projection::Field(variant, index) = self else { return None };
        definitions.get_definition(ty)?.variants.get(variant)?.fields.get(index)
    }

    /// The type of this projection of `ty`, in terms of the lifetimes of `ty`.
    ///
    /// # Panics
    /// If `ty` has no such projection.
    pub fn apply(self, ty: &Type, definitions: &Definitions) -> Type {
        match self.find_field(ty, definitions) {
            Some(field) => field.ty.substitute(&ty.lifetimes, &ty.arguments),
            None => definitions.find_deref_target(ty).expect("the place is well-typed").clone(),
        }
    }
}

/// Each projection that `ty` has.
pub(super) fn list_projections(ty: &Type, definitions: &Definitions) -> Vec<Projection> {
    let definition =
        definitions.get_definition(ty).filter(|definition| definition.has_visible_fields);
    let variants =
        definition.into_iter().flat_map(|definition| definition.variants.iter().enumerate());
    let fields = variants.flat_map(|(variant, own)| {
        (0..own.fields.len()).map(move |index| Projection::Field(variant, index))
    });
    fields.chain(definitions.find_deref_target(ty).map(|_| Projection::Deref)).collect()
}

/// Each projection of `path` with the type that it applies to, and the type of the whole place.
pub(crate) fn walk_path(
    root: &Type,
    path: &[Projection],
    definitions: &Definitions,
) -> (Vec<(Projection, Type)>, Type) {
    let mut ty = root.clone();
    let steps = path.iter().map(|&step| {
        let next = step.apply(&ty, definitions);
        (step, std::mem::replace(&mut ty, next))
    });
    (steps.collect(), ty)
}
