//! The finite set of types over which functions are generated.
//!
//! A *simple* type is `i32` or a type of the prelude without type parameters, or a reference to one.
//! The universe has each generic type and each signature of the prelude applied to simple types,
//! their parts and fields, and a reference to each of those.

use indexmap::IndexSet;
use itertools::{Itertools, chain};
use kanren::{Diagnostic, Result};
use rustc_hash::FxBuildHasher;

use super::place::list_projections;
use crate::prelude::{Callable, Definitions, Lifetime, Mutability, Notation, Trait, Type, TypeId};

pub(super) type TypeSet = IndexSet<Type, FxBuildHasher>;

/// Bounds the fields of a type whose arguments grow with each level of recursion.
const MAX_TYPE_PARTS: usize = 16;
/// A type may have two lifetimes, or more if the prelude needs that.
const MIN_POSITION_LIMIT: usize = 2;
const MAX_TYPE_COUNT: usize = 20_000;

/// Lower for the types that are easier to read: `i32`, then references, then any other.
pub(super) fn compute_weight(ty: &Type, definitions: &Definitions) -> usize {
    let integer = definitions.get_primitive("i32");
    ty.iter_subterms()
        .map(|part| {
            if *part == integer {
                1
            } else if part.as_reference().is_some() {
                2
            } else {
                3
            }
        })
        .sum()
}

/// The lists of `count` type arguments in which one of `types` is at one index or at all, and `i32`
/// is at the others.
pub(super) fn list_argument_lists(
    types: &TypeSet,
    count: usize,
    definitions: &Definitions,
) -> Vec<Vec<Type>> {
    let integer = definitions.get_primitive("i32");
    let lists = types.iter().cartesian_product(0..=count).map(|(ty, chosen)| {
        (0..count)
            .map(|index| if chosen == index || chosen == count { ty } else { &integer }.clone())
            .collect()
    });
    lists.unique().collect()
}

/// The erased types, simplest first. `extra` are known types that count as if the prelude named them.
pub(super) fn build_universe(
    definitions: &Definitions,
    signatures: &[usize],
    extra: &[TypeId],
) -> Result<TypeSet> {
    let signatures = signatures.iter().map(|&index| &definitions.signatures[index]);
    let signatures = signatures.filter(|own| match own.callable {
        Callable::Constructor(id, _) => definitions[id].is_user_defined,
        other => other == Callable::UserFunction,
    });
    let written = signatures.clone().flat_map(|own| chain(&own.inputs, [&own.output]));
    // A type parameter counts as one lifetime, and a type of the prelude as if it were borrowed.
    let is_own = |ty: &Type| definitions.get_definition(ty).is_some_and(|own| own.is_user_defined);
    let of_values =
        written.clone().map(|ty| ty.iter_components().count() + usize::from(is_own(ty)));
    let max_positions = of_values.fold(MIN_POSITION_LIMIT, usize::max);
    let named = written.flat_map(Type::iter_subterms).filter_map(Type::get_id);
    let ids = chain(named, extra.iter().copied()).sorted().dedup().collect_vec();
    let apply = |id: TypeId, arguments| {
        Type::new(id, vec![Lifetime::Erased; definitions[id].generics.lifetime_count], arguments)
    };
    let is_leaf = |id: &&TypeId| {
        definitions[**id].generics.parameters.is_empty()
            && (definitions[**id].is_user_defined || extra.contains(id))
    };
    let leaves = chain(
        [definitions.get_primitive("i32")],
        ids.iter().filter(is_leaf).map(|&id| apply(id, Vec::new())),
    );
    let simple = add_references(leaves.collect());
    let list_arguments = |count| list_argument_lists(&simple, count, definitions);
    let mut pending = simple
        .iter()
        .flat_map(|ty| [Mutability::Shared, Mutability::Mutable].map(|own| ty.to_reference(own)))
        .collect_vec();
    for &id in ids
        .iter()
        .filter(|&&id| matches!(definitions[id].notation, Notation::Named | Notation::Tuple))
    {
        pending.extend(
            list_arguments(definitions[id].generics.parameters.len())
                .into_iter()
                .map(|own| apply(id, own)),
        );
    }
    for signature in signatures {
        for arguments in list_arguments(signature.generics.parameters.len()) {
            let types = chain(&signature.inputs, [&signature.output])
                .map(|ty| ty.substitute(&[], &arguments));
            // The last step adds the outer reference.
            pending.extend(
                types.map(|ty| {
                    ty.as_reference().map_or(&ty, |(_, target)| target).erase_lifetimes()
                }),
            );
        }
    }
    let mut types = simple.clone();
    while let Some(ty) = pending.pop() {
        if ty.iter_subterms().count() <= MAX_TYPE_PARTS
            && definitions.is_well_formed(&ty)
            && types.insert(ty.clone())
        {
            pending.extend(ty.arguments.iter().cloned());
            let projections = list_projections(&ty, definitions).into_iter();
            pending.extend(projections.map(|step| step.apply(&ty, definitions).erase_lifetimes()));
        }
        if types.len() > MAX_TYPE_COUNT {
            let message = format!("the prelude gives more than {MAX_TYPE_COUNT} types");
            return Err(Diagnostic::new(message)
                .help("keep only the items that are needed")
                .into());
        }
    }
    let mut types = add_references(types);
    let unit = definitions.get_unit();
    types.retain(|ty| {
        definitions.implements(ty, Trait::Sized)
            && *ty != unit
            && ty.as_reference().is_none_or(|own| *own.1 != unit)
    });
    // A lifetime cannot be elided in a function pointer, where that makes it higher-ranked.
    types.retain(|ty| !definitions.has_function_pointer(ty));
    types.retain(|ty| ty.iter_positions().count() <= max_positions);
    types.sort_by_cached_key(|ty| (compute_weight(ty, definitions), ty.clone()));
    Ok(types)
}

fn add_references(types: TypeSet) -> TypeSet {
    let references = types
        .iter()
        .flat_map(|ty| [Mutability::Shared, Mutability::Mutable].map(|own| ty.to_reference(own)));
    chain(types.iter().cloned(), references).collect()
}
