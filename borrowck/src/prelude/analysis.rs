//! What rustc derives from type definitions: variance, the drop check and outlives bounds.
//!
//! Each is a least fixpoint over the fields, since definitions can be recursive.

use std::collections::BTreeSet;
use std::iter::zip;

use itertools::Itertools;

use super::definitions::{Definitions, DropUse, Generics, OutlivesBound};
use super::types::{Generic, Lifetime, Type, TypeHead, TypeId, Variance};

impl Definitions {
    pub(super) fn derive_properties(&mut self) {
        while (0..self.types.len()).filter(|&index| self.update_definition(TypeId(index))).count()
            > 0
        {}
    }

    /// Joins the properties of the fields into those of `id`. Returns whether any changed.
    fn update_definition(&mut self, id: TypeId) -> bool {
        let (old, mut new) = (&self[id], self[id].clone());
        let find_index = |generic| match generic {
            Generic::Lifetime(Lifetime::Index(index)) => Some(index),
            Generic::Lifetime(_) => None,
            Generic::Parameter(index) => Some(old.generics.lifetime_count + index),
        };
        for field in old.variants.iter().flat_map(|variant| &variant.fields) {
            self.visit_generics(
                &field.ty,
                Variance::COVARIANT,
                DropUse::Dropped,
                &mut |generic, variance, drop_use| {
                    if let Some(index) = find_index(generic) {
                        new.variances[index] = new.variances[index].join(variance);
                        new.drop_uses[index] = new.drop_uses[index].max(drop_use);
                    }
                },
            );
            new.has_drop_glue |= self.needs_drop(&field.ty);
            new.generics.bounds.extend(self.list_implied_bounds(&field.ty));
        }
        let has_changed = (&new.variances, &new.drop_uses, new.has_drop_glue, &new.generics.bounds)
            != (&old.variances, &old.drop_uses, old.has_drop_glue, &old.generics.bounds);
        self.types[id.0] = new;
        has_changed
    }

    /// Visits each lifetime and type parameter of `ty` in order, with its variance and its use by a
    /// drop. `variance` and `drop_use` are those of `ty` itself.
    fn visit_generics(
        &self,
        ty: &Type,
        variance: Variance,
        drop_use: DropUse,
        visit: &mut impl FnMut(Generic, Variance, DropUse),
    ) {
        let definition = match ty.head {
            TypeHead::Defined(id) => &self[id],
            TypeHead::Parameter(index) => {
                return visit(Generic::Parameter(index), variance, drop_use);
            }
        };
        let mut properties =
            zip(&definition.variances, &definition.drop_uses).map(|(&own, &own_use)| {
                (
                    variance.compose(own),
                    if drop_use == DropUse::Dropped { own_use } else { drop_use },
                )
            });
        for (&lifetime, (variance, drop_use)) in zip(&ty.lifetimes, &mut properties) {
            visit(Generic::Lifetime(lifetime), variance, drop_use);
        }
        for (argument, (variance, drop_use)) in zip(&ty.arguments, properties) {
            self.visit_generics(argument, variance, drop_use, visit);
        }
    }

    /// For each position of `ty`: its lifetime, its variance, and whether a drop may dereference it.
    pub fn list_positions(&self, ty: &Type) -> Vec<(Lifetime, Variance, bool)> {
        let mut positions = Vec::new();
        self.visit_generics(
            ty,
            Variance::COVARIANT,
            DropUse::Dropped,
            &mut |generic, variance, drop_use| {
                if let Generic::Lifetime(lifetime) = generic {
                    positions.push((lifetime, variance, drop_use == DropUse::Observed));
                }
            },
        );
        positions
    }

    /// Whether a value of `ty` has drop glue. A type parameter counts as having none.
    pub fn needs_drop(&self, ty: &Type) -> bool {
        self.get_definition(ty).is_some_and(|definition| {
            let mut uses = zip(&ty.arguments, &definition.drop_uses[ty.lifetimes.len()..]);
            definition.has_drop_glue
                || uses.any(|(argument, &own)| own != DropUse::Ignored && self.needs_drop(argument))
        })
    }

    /// The bounds under which `ty` is well-formed, such as `'b: 'a` for `&'a &'b i32`.
    pub fn list_implied_bounds(&self, ty: &Type) -> BTreeSet<OutlivesBound> {
        let bounds = ty.iter_subterms().filter_map(|part| {
            Some(
                self.get_definition(part)?
                    .generics
                    .instantiate_bounds(&part.lifetimes, &part.arguments),
            )
        });
        bounds.flatten().collect()
    }
}

impl Generics {
    /// The bounds with the generics replaced, and without those that always hold.
    pub fn instantiate_bounds(
        &self,
        lifetimes: &[Lifetime],
        arguments: &[Type],
    ) -> Vec<OutlivesBound> {
        let instantiate = |&(longer, shorter): &OutlivesBound| {
            let components = match longer {
                Generic::Lifetime(own) => vec![Generic::Lifetime(own.substitute(lifetimes))],
                Generic::Parameter(index) => arguments[index].iter_components().collect_vec(),
            };
            components.into_iter().map(move |longer| (longer, shorter.substitute(lifetimes)))
        };
        let is_trivial = |&(longer, shorter): &OutlivesBound| {
            [shorter, Lifetime::Static].map(Generic::Lifetime).contains(&longer)
        };
        self.bounds.iter().flat_map(instantiate).filter(|bound| !is_trivial(bound)).collect()
    }
}
