//! Types as trees. A reference or a tuple is a definition like any other, applied to arguments.

use itertools::chain;

/// An index into the type definitions of a prelude.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct TypeId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Mutability {
    Shared,
    Mutable,
}

impl Mutability {
    pub fn from_flag(is_mutable: bool) -> Mutability {
        if is_mutable { Mutability::Mutable } else { Mutability::Shared }
    }

    /// The definitions of the two references come first.
    pub fn get_reference_id(self) -> TypeId {
        TypeId(self as usize)
    }

    pub fn get_keyword(self) -> &'static str {
        ["", "mut "][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Lifetime {
    /// One that the borrow check infers.
    Erased,
    Static,
    /// An index into the lifetimes of the enclosing item, or into the regions of a value.
    Index(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum TypeHead {
    Defined(TypeId),
    /// A type parameter of the enclosing item, or an inference variable.
    Parameter(usize),
}

/// The *positions* of a type are its lifetimes in the order in which they are written.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Type {
    pub head: TypeHead,
    pub lifetimes: Vec<Lifetime>,
    pub arguments: Vec<Type>,
}

impl Type {
    pub fn new(id: TypeId, lifetimes: Vec<Lifetime>, arguments: Vec<Type>) -> Type {
        Type { head: TypeHead::Defined(id), lifetimes, arguments }
    }

    pub fn from_parameter(index: usize) -> Type {
        Type { head: TypeHead::Parameter(index), lifetimes: Vec::new(), arguments: Vec::new() }
    }

    pub fn to_reference(&self, mutability: Mutability) -> Type {
        Type::new(mutability.get_reference_id(), vec![Lifetime::Erased], vec![self.clone()])
    }

    pub fn get_id(&self) -> Option<TypeId> {
        if let TypeHead::Defined(id) = self.head { Some(id) } else { None }
    }

    pub fn as_reference(&self) -> Option<(Mutability, &Type)> {
        let mut kinds = [Mutability::Shared, Mutability::Mutable].into_iter();
        Some((
            kinds.find(|kind| self.get_id() == Some(kind.get_reference_id()))?,
            &self.arguments[0],
        ))
    }

    /// This type and all that it is applied to, in preorder.
    pub fn iter_subterms(&self) -> impl Iterator<Item = &Type> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            stack.pop().inspect(|ty| stack.extend(ty.arguments.iter().rev()))
        })
    }

    pub fn iter_positions(&self) -> impl Iterator<Item = Lifetime> {
        self.iter_subterms().flat_map(|ty| ty.lifetimes.iter().copied())
    }

    pub fn has_parameter(&self, index: usize) -> bool {
        self.iter_subterms().any(|ty| ty.head == TypeHead::Parameter(index))
    }

    /// Replaces the lifetime at each position, in order.
    pub fn map_lifetimes(&self, replace: &mut impl FnMut(Lifetime) -> Lifetime) -> Type {
        let lifetimes = self.lifetimes.iter().map(|&lifetime| replace(lifetime)).collect();
        let arguments = self.arguments.iter().map(|ty| ty.map_lifetimes(replace)).collect();
        Type { head: self.head, lifetimes, arguments }
    }

    pub fn erase_lifetimes(&self) -> Type {
        self.map_lifetimes(&mut |_| Lifetime::Erased)
    }

    /// Gives each position the next index, and counts them in `next_index`.
    pub fn number_positions(&self, next_index: &mut usize) -> Type {
        self.map_lifetimes(&mut |_| Lifetime::Index(std::mem::replace(next_index, *next_index + 1)))
    }

    /// Replaces an item's generics. An index beyond `lifetimes` is erased.
    pub fn substitute(&self, lifetimes: &[Lifetime], arguments: &[Type]) -> Type {
        match self.head {
            TypeHead::Parameter(index) => arguments[index].clone(),
            head => Type {
                head,
                lifetimes: self.lifetimes.iter().map(|own| own.substitute(lifetimes)).collect(),
                arguments: self
                    .arguments
                    .iter()
                    .map(|ty| ty.substitute(lifetimes, arguments))
                    .collect(),
            },
        }
    }

    /// What must outlive a lifetime for this type to outlive it.
    pub fn iter_components(&self) -> impl Iterator<Item = Generic> {
        self.iter_subterms().flat_map(Type::iter_own_generics)
    }

    fn iter_own_generics(&self) -> impl Iterator<Item = Generic> {
        let parameter = match self.head {
            TypeHead::Parameter(index) => Some(Generic::Parameter(index)),
            TypeHead::Defined(_) => None,
        };
        chain(self.lifetimes.iter().copied().map(Generic::Lifetime), parameter)
    }
}

impl Lifetime {
    pub fn substitute(self, lifetimes: &[Lifetime]) -> Lifetime {
        match self {
            Lifetime::Index(index) => lifetimes.get(index).copied().unwrap_or(Lifetime::Erased),
            other => other,
        }
    }
}

/// A lifetime or a type parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Generic {
    Lifetime(Lifetime),
    Parameter(usize),
}

/// The directions in which a subtype's lifetime is related to its supertype's. With neither it is
/// bivariant, and with both invariant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Variance {
    pub is_positive: bool,
    pub is_negative: bool,
}

impl Variance {
    pub const COVARIANT: Variance = Variance { is_positive: true, is_negative: false };
    pub const CONTRAVARIANT: Variance = Variance { is_positive: false, is_negative: true };
    pub const INVARIANT: Variance = Variance { is_positive: true, is_negative: true };

    /// The variance of a position that has `inner` within an argument that has this one.
    pub fn compose(self, inner: Variance) -> Variance {
        let select =
            |same: bool, opposite: bool| self.is_positive && same || self.is_negative && opposite;
        Variance {
            is_positive: select(inner.is_positive, inner.is_negative),
            is_negative: select(inner.is_negative, inner.is_positive),
        }
    }

    pub fn join(self, other: Variance) -> Variance {
        Variance {
            is_positive: self.is_positive || other.is_positive,
            is_negative: self.is_negative || other.is_negative,
        }
    }
}
