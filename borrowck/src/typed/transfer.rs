//! How a node relates the regions of its arguments to those of its result.

use itertools::{Itertools, chain};

use crate::prelude::{Callable, Definitions, Generic, Lifetime, SignatureId, Type};

/// A callee's signature with its type arguments substituted. Each lifetime in it is `'static`, or
/// the index of one of the node's own regions.
#[derive(Clone, Debug)]
pub(crate) struct Transfer {
    pub inputs: Vec<Type>,
    pub output: Type,
    /// In each pair the first must outlive the second.
    pub(super) bounds: Vec<(Lifetime, Lifetime)>,
    pub region_count: usize,
    pub(super) is_function: bool,
    /// A tuple has no path, and does not count.
    pub(super) is_constructor: bool,
    /// The index of the variant whose fields are the arguments, also for a tuple.
    pub(super) variant: Option<usize>,
}

impl Transfer {
    /// Passes a value of type `ty` on.
    pub fn from_identity(ty: &Type) -> Transfer {
        let mut region_count = 0;
        let output = ty.number_positions(&mut region_count);
        Transfer {
            inputs: vec![output.clone()],
            output,
            bounds: Vec::new(),
            region_count,
            is_function: false,
            is_constructor: false,
            variant: None,
        }
    }

    /// Produces a value of type `ty` that holds no loan.
    pub fn from_constant(ty: &Type) -> Transfer {
        Transfer { inputs: Vec::new(), ..Transfer::from_identity(ty) }
    }

    pub fn from_call(
        callee: SignatureId,
        type_arguments: &[Type],
        definitions: &Definitions,
    ) -> Transfer {
        let signature = &definitions[callee];
        let mut region_count = signature.generics.lifetime_count;
        let lifetimes = (0..region_count).map(Lifetime::Index).collect_vec();
        let arguments =
            type_arguments.iter().map(|ty| ty.number_positions(&mut region_count)).collect_vec();
        let inputs =
            signature.inputs.iter().map(|ty| ty.substitute(&lifetimes, &arguments)).collect_vec();
        let output = signature.output.substitute(&lifetimes, &arguments);
        // rustc checks that the types of a call are well-formed, but not those of an aggregate.
        let checked = chain(&inputs, [&output]).filter(|_| signature.is_function());
        let implied = checked.flat_map(|ty| definitions.list_implied_bounds(ty));
        let bounds = chain(signature.generics.instantiate_bounds(&lifetimes, &arguments), implied);
        let bounds = list_lifetime_bounds(bounds).sorted().dedup().collect();
        Transfer {
            inputs,
            output,
            bounds,
            region_count,
            is_function: signature.is_function(),
            is_constructor: !signature.is_function() && !signature.path.is_empty(),
            variant: if let Callable::Constructor(_, index) = signature.callable {
                Some(index)
            } else {
                None
            },
        }
    }
}

/// The bounds between two lifetimes.
pub(super) fn list_lifetime_bounds(
    bounds: impl IntoIterator<Item = (Generic, Lifetime)>,
) -> impl Iterator<Item = (Lifetime, Lifetime)> {
    bounds.into_iter().filter_map(|bound| match bound {
        (Generic::Lifetime(longer), shorter) => Some((longer, shorter)),
        (Generic::Parameter(_), _) => None,
    })
}
