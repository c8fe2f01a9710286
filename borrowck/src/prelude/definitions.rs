//! The types and signatures of a prelude, and how a type is written.

use std::collections::BTreeSet;
use std::iter::zip;
use std::ops::Index;

use itertools::{Itertools, chain};
use rustc_hash::FxHashMap;

use super::types::{Generic, Lifetime, Mutability, Type, TypeHead, TypeId, Variance};

/// The traits that a bound may name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trait {
    Sized,
    Copy,
    Clone,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
}

impl Trait {
    /// Those that a reference has if its target does.
    pub const FORWARDED: [Trait; 6] =
        [Trait::Debug, Trait::PartialEq, Trait::Eq, Trait::PartialOrd, Trait::Ord, Trait::Hash];
}

/// The first must outlive the second.
pub(crate) type OutlivesBound = (Generic, Lifetime);

#[derive(Clone, Debug, Default)]
pub(crate) struct Generics {
    pub lifetime_count: usize,
    /// The traits that each type parameter must implement.
    pub parameters: Vec<Vec<Trait>>,
    pub bounds: BTreeSet<OutlivesBound>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    Named,
    Reference(Mutability),
    Pointer(Mutability),
    Tuple,
    Slice,
    /// Its last argument is the result.
    FunctionPointer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FieldStyle {
    Unit,
    Positional,
    Named,
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: String,
    pub ty: Type,
}

/// A variant of an enum, or the only one of a struct or a tuple.
#[derive(Clone, Debug)]
pub(crate) struct Variant {
    /// The path of its constructor, such as `Some` or `Shape::Circle`.
    pub path: String,
    pub style: FieldStyle,
    pub fields: Vec<Field>,
}

/// What dropping a value does with one of its type's generics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DropUse {
    #[default]
    Ignored,
    /// It drops values of that type.
    Dropped,
    /// A destructor may dereference anything in it.
    Observed,
}

#[derive(Clone, Debug)]
pub(crate) struct TypeDefinition {
    /// The path by which a function names it.
    pub path: String,
    pub notation: Notation,
    pub generics: Generics,
    pub variants: Vec<Variant>,
    pub is_enum: bool,
    /// Whether a function can name the fields, and so construct a value.
    pub has_visible_fields: bool,
    pub is_user_defined: bool,
    /// Each trait that it implements, if these of its type parameters do.
    pub implementations: Vec<(Trait, Vec<usize>)>,
    pub has_destructor: bool,
    /// Whether it needs a drop whatever its arguments are.
    pub has_drop_glue: bool,
    /// For each lifetime and then each type parameter.
    pub variances: Vec<Variance>,
    pub drop_uses: Vec<DropUse>,
}

impl TypeDefinition {
    /// A sized type with no fields, whose properties remain to be derived.
    pub fn new(path: &str, notation: Notation, generics: Generics) -> TypeDefinition {
        let generic_count = generics.lifetime_count + generics.parameters.len();
        TypeDefinition {
            path: path.into(),
            notation,
            generics,
            variants: Vec::new(),
            is_enum: false,
            has_visible_fields: false,
            is_user_defined: false,
            implementations: vec![(Trait::Sized, Vec::new())],
            has_destructor: false,
            has_drop_glue: false,
            variances: vec![Variance::default(); generic_count],
            drop_uses: vec![DropUse::Ignored; generic_count],
        }
    }
}

/// An index into the signatures of a prelude.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct SignatureId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Callable {
    /// A function of the prelude itself.
    UserFunction,
    /// A function of the standard library.
    KnownFunction,
    /// It builds the variant with this index, and unlike a function cannot unwind.
    Constructor(TypeId, usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Signature {
    pub path: String,
    pub callable: Callable,
    pub generics: Generics,
    /// How many of the type parameters belong to the type at the start of `path`.
    pub outer_parameter_count: usize,
    pub inputs: Vec<Type>,
    pub output: Type,
}

impl Signature {
    pub fn is_function(&self) -> bool {
        !matches!(self.callable, Callable::Constructor(..))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Definitions {
    pub types: Vec<TypeDefinition>,
    pub signatures: Vec<Signature>,
    /// A prelude's own names replace those of the standard library.
    pub type_names: FxHashMap<String, TypeId>,
    /// A generic type for each `type` item.
    pub aliases: FxHashMap<String, (Generics, Type)>,
    /// The functions and constructors, by the last one or two segments of their paths.
    pub value_names: FxHashMap<String, SignatureId>,
    /// The standard library's `Box`, whatever that name means in the prelude.
    pub box_id: Option<TypeId>,
}

impl Index<TypeId> for Definitions {
    type Output = TypeDefinition;

    fn index(&self, id: TypeId) -> &TypeDefinition {
        &self.types[id.0]
    }
}

impl Index<SignatureId> for Definitions {
    type Output = Signature;

    fn index(&self, id: SignatureId) -> &Signature {
        &self.signatures[id.0]
    }
}

impl Definitions {
    pub fn get_definition(&self, ty: &Type) -> Option<&TypeDefinition> {
        Some(&self[ty.get_id()?])
    }

    /// The built-in definition with `notation` and this number of type parameters.
    pub fn find_by_notation(&self, notation: Notation, parameter_count: usize) -> Option<TypeId> {
        let is_match = |definition: &TypeDefinition| {
            definition.notation == notation
                && definition.generics.parameters.len() == parameter_count
        };
        self.types.iter().position(is_match).map(TypeId)
    }

    pub fn find_constructor(&self, id: TypeId, variant: usize) -> Option<SignatureId> {
        let callable = Callable::Constructor(id, variant);
        self.signatures.iter().position(|signature| signature.callable == callable).map(SignatureId)
    }

    /// Whether the prelude has a type with a destructor.
    pub fn has_user_destructor(&self) -> bool {
        self.types.iter().any(|own| own.is_user_defined && own.has_destructor)
    }

    /// A function that returns a value of any type from no argument, such as `fn make<T>() -> T`.
    pub fn find_factory(&self) -> Option<SignatureId> {
        let is_factory = |own: &Signature| {
            own.inputs.is_empty()
                && own.output == Type::from_parameter(0)
                && own.generics.parameters == [[Trait::Sized]]
                && own.generics.bounds.is_empty()
        };
        self.signatures.iter().position(is_factory).map(SignatureId)
    }

    /// The type called `name`, or else the one whose variant is.
    pub fn find_named_type(&self, name: &str) -> Option<TypeId> {
        let find_owner = || match self[*self.value_names.get(name)?].callable {
            Callable::Constructor(id, _) => Some(id),
            _ => None,
        };
        self.type_names.get(name).copied().or_else(find_owner)
    }

    /// The primitive type called `name`.
    pub fn get_primitive(&self, name: &str) -> Type {
        let index = self.types.iter().position(|definition| definition.path == name);
        Type::new(TypeId(index.expect("it is built in")), Vec::new(), Vec::new())
    }

    pub fn get_unit(&self) -> Type {
        self.get_primitive("()")
    }

    /// The type that `*value` has, if `value` has the type `ty`.
    pub fn find_deref_target<'a>(&self, ty: &'a Type) -> Option<&'a Type> {
        (ty.as_reference().is_some() || ty.get_id()? == self.box_id?).then(|| &ty.arguments[0])
    }

    pub fn implements(&self, ty: &Type, required: Trait) -> bool {
        let implementations = self.get_definition(ty).map_or(&[][..], |own| &own.implementations);
        implementations.iter().any(|(implemented, indexes)| {
            *implemented == required
                && indexes.iter().all(|&index| self.implements(&ty.arguments[index], required))
        })
    }

    /// Whether `arguments` implement the traits that `generics` requires.
    pub fn meets_trait_bounds(&self, generics: &Generics, arguments: &[Type]) -> bool {
        let mut pairs = zip(arguments, &generics.parameters);
        pairs.all(|(ty, traits)| traits.iter().all(|&required| self.implements(ty, required)))
    }

    pub fn has_function_pointer(&self, ty: &Type) -> bool {
        ty.iter_subterms()
            .filter_map(|part| self.get_definition(part))
            .any(|own| own.notation == Notation::FunctionPointer)
    }

    pub fn is_well_formed(&self, ty: &Type) -> bool {
        ty.iter_subterms().all(|part| {
            let definition = self.get_definition(part);
            definition.is_some_and(|own| self.meets_trait_bounds(&own.generics, &part.arguments))
        })
    }

    /// Writes `ty`, with the name that `get_name` has for each lifetime. The others are elided.
    pub fn format_type(&self, ty: &Type, get_name: &dyn Fn(Lifetime) -> Option<String>) -> String {
        let TypeHead::Defined(id) = ty.head else { return "_".into() };
        let mut arguments =
            ty.arguments.iter().map(|ty| self.format_type(ty, get_name)).collect_vec();
        match self[id].notation {
            Notation::Reference(mutability) => {
                let lifetime = get_name(ty.lifetimes[0]).map(|name| name + " ").unwrap_or_default();
                format!("&{lifetime}{}{}", mutability.get_keyword(), arguments[0])
            }
            Notation::Pointer(Mutability::Shared) => format!("*const {}", arguments[0]),
            Notation::Pointer(Mutability::Mutable) => format!("*mut {}", arguments[0]),
            Notation::Slice => format!("[{}]", arguments[0]),
            Notation::Tuple if arguments.len() == 1 => format!("({},)", arguments[0]),
            Notation::Tuple => format!("({})", arguments.join(", ")),
            Notation::FunctionPointer => {
                let result = arguments.pop().filter(|result| result != "()");
                let result = result.map(|result| format!(" -> {result}")).unwrap_or_default();
                format!("fn({}){result}", arguments.join(", "))
            }
            Notation::Named if ty.lifetimes.is_empty() && arguments.is_empty() => {
                self[id].path.clone()
            }
            Notation::Named => {
                let names = ty.lifetimes.iter().map(|&own| get_name(own).unwrap_or("'_".into()));
                format!("{}<{}>", self[id].path, chain(names, arguments).format(", "))
            }
        }
    }
}
