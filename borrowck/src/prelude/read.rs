//! From the items of a file to definitions. Function bodies are not read.

use itertools::Itertools;
use kanren::Result;
use syn::punctuated::Punctuated;
use syn::{Attribute, Item};

use super::builtin::MAX_ARITY;
use super::definitions::{
    Callable, Definitions, DropUse, Field, FieldStyle, Notation, Signature, SignatureId,
    TypeDefinition, Variant,
};
use super::resolve::{Elision, TypeScope, find_trait};
use super::rust_source::RustSource;
use super::types::{Lifetime, Type, TypeHead, TypeId, Variance};

/// Adds the definitions of one file.
pub(super) struct DefinitionReader<'a> {
    pub definitions: &'a mut Definitions,
    pub source: &'a RustSource,
    /// Whether the file is a prelude, and not that of the standard library's types.
    pub is_user_file: bool,
    /// Whether the prelude has a `use` for the known type with this module and name.
    pub is_imported: &'a dyn Fn(&str, &str) -> bool,
}

/// The parts that a struct and an enum have in common.
struct TypeItem<'a> {
    attributes: &'a [Attribute],
    name: &'a syn::Ident,
    generics: &'a syn::Generics,
    /// A struct has one variant, with no name.
    variants: Vec<(Option<&'a syn::Ident>, &'a syn::Fields)>,
    is_enum: bool,
}

impl<'a> TypeItem<'a> {
    fn from_item(item: &'a Item) -> Option<TypeItem<'a>> {
        let (attributes, name, generics, variants) = match item {
            Item::Struct(own) => (&own.attrs, &own.ident, &own.generics, vec![(None, &own.fields)]),
            Item::Enum(own) => {
                let variants =
                    own.variants.iter().map(|variant| (Some(&variant.ident), &variant.fields));
                (&own.attrs, &own.ident, &own.generics, variants.collect())
            }
            _ => return None,
        };
        Some(TypeItem {
            attributes,
            name,
            generics,
            variants,
            is_enum: matches!(item, Item::Enum(_)),
        })
    }
}

fn find_attribute<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes.iter().find(|attribute| attribute.path().is_ident(name))
}

impl DefinitionReader<'_> {
    pub fn read_items(&mut self, items: &[&Item]) -> Result<()> {
        let types = items.iter().filter_map(|item| TypeItem::from_item(item)).collect_vec();
        let ids: Vec<TypeId> = types.iter().map(|item| self.declare_type(item)).try_collect()?;
        self.read_aliases(items)?;
        for (item, &id) in types.iter().zip(&ids) {
            self.read_variants(item, id)?;
        }
        for item in items {
            match item {
                Item::Fn(own) => self.read_function(&own.sig, None)?,
                Item::Impl(own) => self.read_implementation(own)?,
                Item::Union(own) => return Err(self.source.refuse(&own.ident, "a union")),
                _ => {}
            }
        }
        self.definitions.derive_properties();
        for id in
            ids.into_iter().filter(|&id| self.definitions[id].has_visible_fields).collect_vec()
        {
            for index in 0..self.definitions[id].variants.len() {
                let constructor = self.definitions.add_constructor(id, index);
                self.add_value_names(constructor);
            }
        }
        Ok(())
    }

    fn open_scope(&self, generics: &syn::Generics) -> Result<TypeScope<'_>> {
        let mut scope = TypeScope::new(self.definitions, self.source);
        scope.add_generics(generics).map(|()| scope)
    }

    fn declare_type(&mut self, item: &TypeItem) -> Result<TypeId> {
        let (name, generics) = (item.name.to_string(), self.open_scope(item.generics)?.generics);
        let mut definition = TypeDefinition::new(&name, Notation::Named, generics);
        (definition.is_enum, definition.is_user_defined) = (item.is_enum, self.is_user_file);
        definition.has_visible_fields =
            self.is_user_file || item.is_enum || item.variants[0].1.is_empty();
        for attribute in
            item.attributes.iter().filter(|attribute| attribute.path().is_ident("derive"))
        {
            let paths = attribute
                .parse_args_with(Punctuated::<syn::Path, syn::Token![,]>::parse_terminated);
            let paths =
                paths.map_err(|error| self.source.describe(attribute, error.to_string()))?;
            let parameters = (0..definition.generics.parameters.len()).collect_vec();
            let derived =
                paths.iter().filter_map(find_trait).map(|derived| (derived, parameters.clone()));
            definition.implementations.extend(derived);
        }
        if !self.is_user_file {
            if let Some(syn::Meta::NameValue(own)) =
                find_attribute(item.attributes, "module").map(|own| &own.meta)
            {
                let module = self.source.get_text(&own.value).replace('"', "");
                if !(self.is_imported)(&module, &name) {
                    definition.path = format!("{module}::{name}");
                }
            }
            if find_attribute(item.attributes, "covariant").is_some() {
                definition.variances.fill(Variance::COVARIANT);
            }
        }
        let id = TypeId(self.definitions.types.len());
        self.definitions.types.push(definition);
        self.definitions.type_names.insert(name, id);
        Ok(id)
    }

    /// An alias may name a later one, so each pass reads those that it can.
    fn read_aliases(&mut self, items: &[&Item]) -> Result<()> {
        let aliases = items
            .iter()
            .filter_map(|item| if let Item::Type(own) = item { Some(own) } else { None });
        let mut pending = aliases.collect_vec();
        while !pending.is_empty() {
            let (count, mut outcome) = (pending.len(), Ok(()));
            for alias in std::mem::take(&mut pending) {
                let scope = self.open_scope(&alias.generics);
                match scope
                    .and_then(|mut scope| Ok((scope.resolve_type(&alias.ty)?, scope.generics)))
                {
                    Ok((ty, generics)) => {
                        _ = self.definitions.aliases.insert(alias.ident.to_string(), (generics, ty))
                    }
                    Err(error) => {
                        outcome = Err(error);
                        pending.push(alias);
                    }
                }
            }
            if pending.len() == count {
                return outcome;
            }
        }
        Ok(())
    }

    fn read_variants(&mut self, item: &TypeItem, id: TypeId) -> Result<()> {
        let mut scope = self.open_scope(item.generics)?;
        let lifetimes = (0..scope.generics.lifetime_count).map(Lifetime::Index).collect();
        let arguments = (0..scope.generics.parameters.len()).map(Type::from_parameter).collect();
        scope.self_type = Some(Type::new(id, lifetimes, arguments));
        let read_variant =
            |&(name, fields): &(Option<&syn::Ident>, &syn::Fields)| -> Result<Variant> {
                if fields.len() > MAX_ARITY {
                    return Err(self
                        .source
                        .refuse(fields, &format!("a list of more than {MAX_ARITY} fields")));
                }
                let path = match name {
                    Some(name) if self.is_user_file => format!("{}::{name}", item.name),
                    Some(name) => name.to_string(),
                    None => self.definitions[id].path.clone(),
                };
                let style = match fields {
                    syn::Fields::Named(_) => FieldStyle::Named,
                    syn::Fields::Unnamed(_) => FieldStyle::Positional,
                    syn::Fields::Unit => FieldStyle::Unit,
                };
                let fields = fields.iter().enumerate().map(|(index, field)| {
                    let name = field.ident.as_ref().map_or(index.to_string(), ToString::to_string);
                    Ok(Field { name, ty: scope.resolve_type(&field.ty)? })
                });
                Ok(Variant { path, style, fields: fields.collect::<Result<_>>()? })
            };
        let variants = item.variants.iter().map(read_variant).try_collect()?;
        self.definitions.types[id.0].variants = variants;
        Ok(())
    }

    /// Reads the functions of an inherent `impl`, a destructor, or a trait that a bound may name.
    fn read_implementation(&mut self, item: &syn::ItemImpl) -> Result<()> {
        let Some((path, _)) = &item.trait_ else {
            let mut functions = item.items.iter().filter_map(|member| match member {
                syn::ImplItem::Fn(own) => Some(&own.sig),
                _ => None,
            });
            return functions.try_for_each(|signature| self.read_function(signature, Some(item)));
        };
        let is_destructor = path.segments.last().is_some_and(|last| last.ident == "Drop");
        if !is_destructor && find_trait(path).is_none() {
            return Ok(());
        }
        let (scope, ty) = self.open_implementation(item)?;
        let generics = scope.generics;
        let parameters = ty.arguments.iter().map(|argument| match argument.head {
            TypeHead::Parameter(index) => Some(index),
            TypeHead::Defined(_) => None,
        });
        let (Some(id), Some(parameters)) = (ty.get_id(), parameters.collect::<Option<Vec<_>>>())
        else {
            return Err(self
                .source
                .refuse(&item.self_ty, "an `impl` for only some instances of a type"));
        };
        let definition = &mut self.definitions.types[id.0];
        if let Some(implemented) = find_trait(path) {
            let bounded =
                parameters.iter().positions(|&index| generics.parameters[index].len() > 1);
            definition.implementations.push((implemented, bounded.collect()));
            return Ok(());
        }
        (definition.has_destructor, definition.has_drop_glue) = (true, true);
        let may_dangle =
            |attributes: &[Attribute]| find_attribute(attributes, "may_dangle").is_some();
        let lifetimes = item.generics.lifetimes().map(|own| may_dangle(&own.attrs)).collect_vec();
        let types = item.generics.type_params().map(|own| may_dangle(&own.attrs)).collect_vec();
        let lifetimes = ty.lifetimes.iter().map(
            |own| matches!(own, &Lifetime::Index(index) if lifetimes.get(index) == Some(&true)),
        );
        let flags = lifetimes.chain(parameters.iter().map(|&index| types[index]));
        definition.drop_uses =
            flags.map(|flag| if flag { DropUse::Ignored } else { DropUse::Observed }).collect();
        Ok(())
    }

    fn open_implementation(&self, item: &syn::ItemImpl) -> Result<(TypeScope<'_>, Type)> {
        let mut scope = self.open_scope(&item.generics)?;
        scope.elision = Elision::Fresh;
        let ty = scope.resolve_type(&item.self_ty)?;
        scope.self_type = Some(ty.clone());
        Ok((scope, ty))
    }

    fn read_function(
        &mut self,
        syntax: &syn::Signature,
        owner: Option<&syn::ItemImpl>,
    ) -> Result<()> {
        if syntax.inputs.len() > MAX_ARITY {
            return Err(self
                .source
                .refuse(&syntax.inputs, &format!("a list of more than {MAX_ARITY} parameters")));
        }
        let (mut scope, prefix) = match owner {
            Some(item) => {
                let (scope, ty) = self.open_implementation(item)?;
                (scope, self.definitions.get_definition(&ty).map(|own| format!("{}::", own.path)))
            }
            None => (TypeScope::new(self.definitions, self.source), None),
        };
        let outer_parameter_count = scope.generics.parameters.len();
        let (inputs, output) = scope.resolve_signature(syntax)?;
        let signature = Signature {
            path: format!("{}{}", prefix.unwrap_or_default(), syntax.ident),
            callable: if self.is_user_file {
                Callable::UserFunction
            } else {
                Callable::KnownFunction
            },
            generics: scope.generics,
            outer_parameter_count,
            inputs,
            output,
        };
        self.definitions.signatures.push(signature);
        self.add_value_names(SignatureId(self.definitions.signatures.len() - 1));
        Ok(())
    }

    /// A variant has a name with its enum and, as after a `use`, one without.
    fn add_value_names(&mut self, id: SignatureId) {
        let signature = &self.definitions[id];
        let segments = signature.path.rsplit("::").map(String::from).collect_vec();
        match signature.callable {
            Callable::Constructor(owner, _) if self.definitions[owner].is_enum => {
                let qualified = format!("{}::{}", self.definitions[owner].path, segments[0]);
                self.definitions.value_names.insert(qualified, id);
                self.definitions.value_names.entry(segments[0].clone()).or_insert(id);
            }
            Callable::Constructor(..) => {
                _ = self.definitions.value_names.insert(segments[0].clone(), id)
            }
            _ => {
                _ = self
                    .definitions
                    .value_names
                    .insert(segments.iter().take(2).rev().join("::"), id)
            }
        }
    }
}
