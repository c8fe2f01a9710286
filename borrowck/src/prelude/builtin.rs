//! The types that Rust has syntax for: references, primitives, tuples, slices and pointers.

use super::definitions::{
    Callable, Definitions, Field, FieldStyle, Generics, Notation, Signature, SignatureId, Trait,
    TypeDefinition, Variant,
};
use super::types::{Generic, Lifetime, Mutability, Type, TypeId, Variance};

/// The most fields of a tuple or a variant, and the most parameters of a function.
pub(crate) const MAX_ARITY: usize = 12;

pub(crate) const INTEGER_TYPES: [&str; 12] =
    ["i32", "i8", "i16", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize"];

impl Definitions {
    pub(super) fn with_built_in_types() -> Definitions {
        let mut definitions = Definitions::default();
        let (kinds, variances) =
            ([Mutability::Shared, Mutability::Mutable], [Variance::COVARIANT, Variance::INVARIANT]);
        for (kind, variance) in std::iter::zip(kinds, variances) {
            let bounds = [(Generic::Parameter(0), Lifetime::Index(0))].into();
            let generics = Generics { lifetime_count: 1, parameters: vec![vec![]], bounds };
            let mut reference = TypeDefinition::new("&", Notation::Reference(kind), generics);
            reference.variances = vec![Variance::COVARIANT, variance];
            reference.implementations.extend(Trait::FORWARDED.map(|own| (own, vec![0])));
            if kind == Mutability::Shared {
                reference.implementations.extend([(Trait::Copy, vec![]), (Trait::Clone, vec![])]);
            }
            definitions.types.push(reference);
        }
        for name in INTEGER_TYPES.into_iter().chain(["bool", "char", "f32", "f64"]) {
            definitions.add_built_in(name, Notation::Named, Vec::new());
        }
        definitions.add_built_in("str", Notation::Named, Vec::new()).implementations.clear();
        definitions
            .add_built_in("[]", Notation::Slice, vec![Variance::COVARIANT])
            .implementations
            .clear();
        for (kind, variance) in std::iter::zip(kinds, variances) {
            definitions.add_built_in("*", Notation::Pointer(kind), vec![variance]);
        }
        for arity in 0..=MAX_ARITY {
            let variances =
                [vec![Variance::CONTRAVARIANT; arity], vec![Variance::COVARIANT]].concat();
            definitions.add_built_in("fn", Notation::FunctionPointer, variances);
            definitions.add_tuple(arity);
        }
        definitions
    }

    /// Adds a `Copy` type whose parameters have `variances`.
    fn add_built_in(
        &mut self,
        name: &str,
        notation: Notation,
        variances: Vec<Variance>,
    ) -> &mut TypeDefinition {
        let traits =
            if matches!(notation, Notation::Pointer(_)) { vec![] } else { vec![Trait::Sized] };
        let generics =
            Generics { parameters: vec![traits; variances.len()], ..Generics::default() };
        let mut definition =
            TypeDefinition { variances, ..TypeDefinition::new(name, notation, generics) };
        let has_default = matches!(notation, Notation::Named | Notation::Tuple);
        let compared = Trait::FORWARDED
            .into_iter()
            .filter(|&own| own == Trait::Debug || !matches!(name, "f32" | "f64"));
        let implemented = [Trait::Copy, Trait::Clone]
            .into_iter()
            .chain(compared)
            .chain(has_default.then_some(Trait::Default));
        definition.implementations.extend(implemented.map(|own| (own, Vec::new())));
        self.type_names.insert(name.into(), TypeId(self.types.len()));
        self.types.push_mut(definition)
    }

    fn add_tuple(&mut self, arity: usize) {
        let id = TypeId(self.types.len());
        let tuple = self.add_built_in("()", Notation::Tuple, vec![Variance::COVARIANT; arity]);
        let build_field =
            |index: usize| Field { name: index.to_string(), ty: Type::from_parameter(index) };
        let fields = (0..arity).map(build_field).collect();
        tuple.variants =
            vec![Variant { path: String::new(), style: FieldStyle::Positional, fields }];
        tuple.has_visible_fields = true;
        tuple.implementations[1..].iter_mut().for_each(|(_, indexes)| indexes.extend(0..arity));
        self.add_constructor(id, 0);
    }

    /// Adds the signature of the variant at `index` of the type `id`.
    pub(super) fn add_constructor(&mut self, id: TypeId, index: usize) -> SignatureId {
        let (generics, variant) = (self[id].generics.clone(), &self[id].variants[index]);
        let lifetimes = (0..generics.lifetime_count).map(Lifetime::Index).collect();
        let arguments = (0..generics.parameters.len()).map(Type::from_parameter).collect();
        let signature = Signature {
            path: variant.path.clone(),
            callable: Callable::Constructor(id, index),
            generics,
            outer_parameter_count: 0,
            inputs: variant.fields.iter().map(|field| field.ty.clone()).collect(),
            output: Type::new(id, lifetimes, arguments),
        };
        self.signatures.push(signature);
        SignatureId(self.signatures.len() - 1)
    }
}
