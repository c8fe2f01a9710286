//! From the syntax of types and generics to their definitions.

use itertools::Itertools;
use kanren::{Result, format_count};
use syn::{GenericArgument, GenericParam, PathArguments, TypeParamBound, WherePredicate};

use super::definitions::{Definitions, Generics, Notation, Trait};
use super::rust_source::RustSource;
use super::types::{Generic, Lifetime, Mutability, Type, TypeHead};

/// The most constructors and lifetimes that one type may consist of.
pub(crate) const MAX_TYPE_SIZE: usize = 64;

/// What an omitted lifetime, or `'_`, means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Elision {
    /// A new lifetime parameter, as in the parameters of a function.
    Fresh,
    Fixed(Lifetime),
    Forbidden,
    /// A higher-ranked lifetime, as in `fn(&i32)`.
    HigherRanked,
}

/// The generics that a type may name.
#[derive(Clone)]
pub(crate) struct TypeScope<'a> {
    pub definitions: &'a Definitions,
    pub source: &'a RustSource,
    /// An elided lifetime has no name.
    pub lifetimes: Vec<Option<String>>,
    parameters: Vec<String>,
    pub generics: Generics,
    pub self_type: Option<Type>,
    pub elision: Elision,
    /// If `_` may stand for a type: the index of the next inference variable.
    pub next_variable: Option<usize>,
}

pub(super) fn find_trait(path: &syn::Path) -> Option<Trait> {
    let mut traits = [Trait::Sized, Trait::Copy, Trait::Clone, Trait::Default]
        .into_iter()
        .chain(Trait::FORWARDED);
    let last = &path.segments.last()?.ident;
    traits.find(|own| *last == format!("{own:?}"))
}

impl<'a> TypeScope<'a> {
    pub fn new(definitions: &'a Definitions, source: &'a RustSource) -> TypeScope<'a> {
        let (lifetimes, parameters, generics, self_type, next_variable) = Default::default();
        let elision = Elision::Forbidden;
        TypeScope {
            definitions,
            source,
            lifetimes,
            parameters,
            generics,
            self_type,
            elision,
            next_variable,
        }
    }

    /// Brings the names in `generics` into scope, and records their bounds.
    pub fn add_generics(&mut self, generics: &syn::Generics) -> Result<()> {
        for parameter in &generics.params {
            match parameter {
                GenericParam::Lifetime(own) => {
                    _ = self.add_lifetime(Some(own.lifetime.to_string()))
                }
                GenericParam::Type(own) => {
                    self.parameters.push(own.ident.to_string());
                    self.generics.parameters.push(vec![Trait::Sized]);
                }
                GenericParam::Const(own) => {
                    return Err(self.source.refuse(own, "a const parameter"));
                }
            }
        }
        for own in generics.lifetimes() {
            self.add_lifetime_bounds(&own.lifetime, &own.bounds)?;
        }
        for own in generics.type_params() {
            let index =
                self.parameters.iter().rposition(|name| own.ident == name).unwrap_or_default();
            self.add_type_bounds(&Type::from_parameter(index), &own.bounds)?;
        }
        for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
            match predicate {
                WherePredicate::Lifetime(own) => {
                    self.add_lifetime_bounds(&own.lifetime, &own.bounds)?
                }
                WherePredicate::Type(own) => {
                    let ty = self.resolve_type(&own.bounded_ty)?;
                    self.add_type_bounds(&ty, &own.bounds)?;
                }
                other => return Err(self.source.refuse(other, "this kind of bound")),
            }
        }
        Ok(())
    }

    fn add_lifetime(&mut self, name: Option<String>) -> Lifetime {
        self.lifetimes.push(name);
        self.generics.lifetime_count += 1;
        Lifetime::Index(self.lifetimes.len() - 1)
    }

    fn add_lifetime_bounds<'b>(
        &mut self,
        longer: &syn::Lifetime,
        bounds: impl IntoIterator<Item = &'b syn::Lifetime>,
    ) -> Result<()> {
        for shorter in bounds {
            let bound = (
                Generic::Lifetime(self.resolve_lifetime(longer)?),
                self.resolve_lifetime(shorter)?,
            );
            self.generics.bounds.insert(bound);
        }
        Ok(())
    }

    fn add_type_bounds<'b>(
        &mut self,
        ty: &Type,
        bounds: impl IntoIterator<Item = &'b TypeParamBound>,
    ) -> Result<()> {
        for bound in bounds {
            match (bound, ty.head) {
                (TypeParamBound::Lifetime(shorter), _) => {
                    let shorter = self.resolve_lifetime(shorter)?;
                    self.generics
                        .bounds
                        .extend(ty.iter_components().map(|longer| (longer, shorter)));
                }
                (TypeParamBound::Trait(own), TypeHead::Parameter(index))
                    if let Some(required) = find_trait(&own.path) =>
                {
                    let traits = &mut self.generics.parameters[index];
                    traits.retain(|&other| other != required);
                    traits.extend(own.maybe.is_none().then_some(required));
                }
                _ => {
                    let text = self.source.get_text(bound);
                    let is_closure = text.starts_with("Fn") && text.contains('(');
                    let kind = if is_closure { "closure" } else { "trait" };
                    return Err(self.source.refuse(bound, &format!("the {kind} bound `{text}`")));
                }
            }
        }
        Ok(())
    }

    fn resolve_lifetime(&mut self, lifetime: &syn::Lifetime) -> Result<Lifetime> {
        let name = lifetime.to_string();
        match (name.as_str(), self.lifetimes.iter().position(|own| own.as_ref() == Some(&name))) {
            ("'static", _) => Ok(Lifetime::Static),
            ("'_", _) => self.elide_lifetime(lifetime),
            (_, Some(index)) => Ok(Lifetime::Index(index)),
            (_, None) => {
                Err(self.source.describe(lifetime, format!("undeclared lifetime `{name}`")).into())
            }
        }
    }

    fn elide_lifetime(&mut self, node: &impl syn::spanned::Spanned) -> Result<Lifetime> {
        match self.elision {
            Elision::Fresh => Ok(self.add_lifetime(None)),
            Elision::Fixed(lifetime) => Ok(lifetime),
            Elision::Forbidden => {
                Err(self.source.describe(node, "this lifetime cannot be elided").into())
            }
            Elision::HigherRanked => Err(self.source.refuse(node, "a higher-ranked lifetime")),
        }
    }

    /// Resolves the parameter types and the result of `signature`, by the rules of lifetime elision.
    pub fn resolve_signature(&mut self, signature: &syn::Signature) -> Result<(Vec<Type>, Type)> {
        if signature.asyncness.is_some() || matches!(signature.safety, syn::Safety::Unsafe(_)) {
            return Err(self.source.refuse(signature, "an `async` or `unsafe` function"));
        }
        self.add_generics(&signature.generics)?;
        self.elision = Elision::Fresh;
        let inputs = signature.inputs.iter().map(|input| match input {
            syn::FnArg::Typed(typed) => self.resolve_type(&typed.ty),
            syn::FnArg::Receiver(receiver) => self.resolve_receiver(receiver),
        });
        let inputs: Vec<Type> = inputs.try_collect()?;
        let of_receiver = inputs
            .first()
            .filter(|ty| signature.receiver().is_some() && ty.as_reference().is_some());
        let only = inputs.iter().flat_map(|ty| ty.iter_positions().dedup()).exactly_one().ok();
        self.elision = of_receiver
            .map(|ty| ty.lifetimes[0])
            .or(only)
            .map_or(Elision::Forbidden, Elision::Fixed);
        Ok((inputs, self.resolve_result(&signature.output)?))
    }

    fn resolve_receiver(&mut self, receiver: &syn::Receiver) -> Result<Type> {
        match (&receiver.kind, self.self_type.clone()) {
            (syn::ReceiverKind::Value, Some(ty)) => Ok(ty),
            (syn::ReceiverKind::Reference(_, lifetime, mutability), Some(ty)) => self
                .resolve_reference(receiver, lifetime.as_ref(), mutability.is_some(), |_| Ok(ty)),
            (syn::ReceiverKind::Typed(_, ty), Some(_)) => self.resolve_type(ty),
            _ => Err(self.source.describe(receiver, "`self` needs an `impl` block").into()),
        }
    }

    fn resolve_result(&mut self, result: &syn::ReturnType) -> Result<Type> {
        match result {
            syn::ReturnType::Default => Ok(self.definitions.get_unit()),
            syn::ReturnType::Type(_, ty) => self.resolve_type(ty),
        }
    }

    fn resolve_reference(
        &mut self,
        node: &impl syn::spanned::Spanned,
        lifetime: Option<&syn::Lifetime>,
        is_mutable: bool,
        resolve_target: impl FnOnce(&mut Self) -> Result<Type>,
    ) -> Result<Type> {
        let lifetime = match lifetime {
            Some(lifetime) => self.resolve_lifetime(lifetime)?,
            None => self.elide_lifetime(node)?,
        };
        let id = Mutability::from_flag(is_mutable).get_reference_id();
        Ok(Type::new(id, vec![lifetime], vec![resolve_target(self)?]))
    }

    pub fn resolve_type(&mut self, ty: &syn::Type) -> Result<Type> {
        let resolved = self.resolve_syntax(ty)?;
        if resolved.iter_subterms().count() + resolved.iter_positions().count() > MAX_TYPE_SIZE {
            return Err(self
                .source
                .refuse(ty, &format!("a type of more than {MAX_TYPE_SIZE} parts")));
        }
        Ok(resolved)
    }

    fn resolve_syntax(&mut self, ty: &syn::Type) -> Result<Type> {
        let (notation, arguments) = match ty {
            syn::Type::Paren(inner) => return self.resolve_type(&inner.elem),
            syn::Type::Path(path) if path.qself.is_none() => return self.resolve_path(&path.path),
            syn::Type::Reference(own) => {
                let resolve_target = |scope: &mut Self| scope.resolve_type(&own.elem);
                return self.resolve_reference(
                    ty,
                    own.lifetime.as_ref(),
                    own.mutability.is_some(),
                    resolve_target,
                );
            }
            syn::Type::Infer(_) if let Some(index) = self.next_variable => {
                self.next_variable = Some(index + 1);
                return Ok(Type::from_parameter(index));
            }
            syn::Type::Ptr(own) => {
                let is_mutable = matches!(own.mutability, syn::PointerMutability::Mut(_));
                (
                    Notation::Pointer(Mutability::from_flag(is_mutable)),
                    vec![self.resolve_type(&own.elem)?],
                )
            }
            syn::Type::Slice(own) => (Notation::Slice, vec![self.resolve_type(&own.elem)?]),
            syn::Type::Tuple(own) => {
                (Notation::Tuple, own.elems.iter().map(|ty| self.resolve_type(ty)).try_collect()?)
            }
            syn::Type::FnPtr(own) if own.lifetimes.is_none() => {
                let mut scope = TypeScope { elision: Elision::HigherRanked, ..self.clone() };
                let mut parts: Vec<_> =
                    own.inputs.iter().map(|input| scope.resolve_type(&input.ty)).try_collect()?;
                parts.push(scope.resolve_result(&own.output)?);
                (Notation::FunctionPointer, parts)
            }
            other => return Err(self.source.refuse(ty, describe_type_syntax(other))),
        };
        let id = self.definitions.find_by_notation(notation, arguments.len());
        Ok(Type::new(
            id.ok_or_else(|| self.source.refuse(ty, "so long a list of types"))?,
            Vec::new(),
            arguments,
        ))
    }

    fn resolve_path(&mut self, path: &syn::Path) -> Result<Type> {
        let (first, last) = (&path.segments[0].ident, &path.segments[path.segments.len() - 1]);
        let own_type = match self.parameters.iter().rposition(|name| first == name) {
            None if first == "Self" => self.self_type.clone(),
            index => index.map(Type::from_parameter),
        };
        if let Some(ty) = own_type {
            return if path.segments.len() == 1 {
                Ok(ty)
            } else {
                Err(self.source.refuse(path, "an associated type"))
            };
        }
        let (name, definitions) = (last.ident.to_string(), self.definitions);
        let (generics, build): (_, Box<dyn Fn(Vec<_>, Vec<_>) -> Type>) = match (
            definitions.aliases.get(&name),
            definitions.type_names.get(&name),
        ) {
            (Some((generics, ty)), _) => {
                (generics, Box::new(|own, types| ty.substitute(&own, &types)))
            }
            (None, Some(&id)) => {
                (&definitions[id].generics, Box::new(move |own, types| Type::new(id, own, types)))
            }
            (None, None) => {
                let error = self.source.describe(path, format!("unknown type `{name}`"));
                let help = "define it in the prelude; Box, Cell, Option, PhantomData, Result, String and Vec are known";
                return Err(error.help(help).into());
            }
        };
        let (mut lifetimes, arguments) = self.resolve_arguments(&last.arguments)?;
        if lifetimes.is_empty() {
            lifetimes =
                (0..generics.lifetime_count).map(|_| self.elide_lifetime(path)).try_collect()?;
        }
        if (lifetimes.len(), arguments.len())
            != (generics.lifetime_count, generics.parameters.len())
        {
            let lifetimes = format_count(generics.lifetime_count, "lifetime");
            let message = format!(
                "`{name}` takes {lifetimes} and {}",
                format_count(generics.parameters.len(), "type")
            );
            return Err(self.source.describe(path, message).into());
        }
        Ok(build(lifetimes, arguments))
    }

    pub fn resolve_arguments(
        &mut self,
        arguments: &PathArguments,
    ) -> Result<(Vec<Lifetime>, Vec<Type>)> {
        let (mut lifetimes, mut types) = (Vec::new(), Vec::new());
        if let PathArguments::AngleBracketed(list) = arguments {
            for argument in &list.args {
                match argument {
                    GenericArgument::Lifetime(lifetime) => {
                        lifetimes.push(self.resolve_lifetime(lifetime)?)
                    }
                    GenericArgument::Type(ty) => types.push(self.resolve_type(ty)?),
                    other => {
                        return Err(self.source.refuse(other, "a const or associated argument"));
                    }
                }
            }
        }
        Ok((lifetimes, types))
    }
}

fn describe_type_syntax(ty: &syn::Type) -> &'static str {
    match ty {
        syn::Type::Array(_) => "an array",
        syn::Type::FnPtr(_) => "a higher-ranked lifetime",
        syn::Type::ImplTrait(_) => "`impl Trait`",
        syn::Type::Infer(_) => "`_` in a signature",
        syn::Type::Macro(_) => "a macro",
        syn::Type::Never(_) => "the type `!`",
        syn::Type::Path(_) => "an associated type",
        syn::Type::TraitObject(_) => "`dyn Trait`",
        _ => "this type",
    }
}
