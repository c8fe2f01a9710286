//! Loads a prelude, and completes a function with its items.

use std::path::Path;
use std::sync::Arc;

use itertools::{Itertools, chain};
use kanren::read::Disk;
use kanren::{Diagnostic, Result, Source};
use quote::ToTokens;
use syn::Item;

use super::definitions::{Callable, Definitions, Generics, Signature, SignatureId};
use super::items::{ItemText, list_identifiers, select_items, split_identifiers};
use super::read::DefinitionReader;
use super::rust_source::RustSource;

/// The structs, enums and function signatures that generated functions may use. A clone is cheap.
#[derive(Clone, Debug)]
pub struct Prelude(Arc<PreludeData>);

#[derive(Debug)]
struct PreludeData {
    definitions: Definitions,
    /// The inner attributes, each with a line end.
    header: String,
    items: Vec<ItemText>,
    /// A function with no parameter that returns a `bool`.
    condition: SignatureId,
}

impl Prelude {
    /// The name of the bundled prelude.
    pub const STANDARD_NAME: &str = "std";

    /// The bundled prelude if `path` is [`Prelude::STANDARD_NAME`], and otherwise that file.
    ///
    /// # Errors
    /// If the file cannot be read, or as for [`Prelude::parse`].
    pub fn open(path: impl AsRef<Path>) -> Result<Prelude> {
        if path.as_ref() == Prelude::STANDARD_NAME {
            return Prelude::parse(&Source::new_built_in(
                "<built-in>/std.rs",
                include_str!("../../preludes/std.rs"),
            ));
        }
        Prelude::parse(&Disk::read(path)?)
    }

    /// The items of the language that has no prelude.
    pub(crate) fn open_small() -> Result<Prelude> {
        let text = include_str!("../../preludes/small.rs");
        Prelude::parse(&Source::new_built_in("<built-in>/small.rs", text))
    }

    /// Reads the items of a Rust file, other than its functions `f` and `main`.
    ///
    /// # Errors
    /// If `source` is not Rust, or a type or a signature is outside the supported subset.
    pub fn parse(source: &Arc<Source>) -> Result<Prelude> {
        RustSource::parse_with(source, |source| Prelude::read(source, None))
    }

    /// With a `function`, it reads only the items that that needs.
    pub(crate) fn read(source: &RustSource, function: Option<&syn::ItemFn>) -> Result<Prelude> {
        let is_excluded = |item: &&Item| matches!(item, Item::Fn(own) if own.sig.ident == "f" || own.sig.ident == "main");
        let mut syntax = source.file.items.iter().filter(|item| !is_excluded(item)).collect_vec();
        let mut definitions = read_known_definitions(&syntax)?;
        let defines = |item: &Item, name: &str| match item {
            Item::Struct(own) => own.ident == name,
            Item::Enum(own) => own.ident == name,
            _ => false,
        };
        let is_type = |name: &str| {
            definitions.type_names.contains_key(name)
                || syntax.iter().any(|item| defines(item, name))
        };
        let mut items =
            syntax.iter().map(|item| ItemText::new(item, source, is_type)).collect_vec();
        if let Some(function) = function {
            let identifiers = list_identifiers(function.to_token_stream());
            let needed = select_items(&items, identifiers.iter().map(String::as_str));
            let mut flags =
                items.iter().map(|item| needed.iter().any(|&own| std::ptr::eq(own, item)));
            syntax.retain(|_| flags.next() == Some(true));
        }
        let is_imported = &|_: &str, _: &str| true;
        DefinitionReader { definitions: &mut definitions, source, is_user_file: true, is_imported }
            .read_items(&syntax)?;
        let condition = find_or_add_condition(&mut definitions, &mut items);
        let attributes =
            source.file.attrs.iter().filter(|attribute| !attribute.path().is_ident("doc"));
        let header = attributes.map(|attribute| source.get_text(attribute) + "\n").collect();
        Ok(Prelude(Arc::new(PreludeData { definitions, header, items, condition })))
    }

    /// The identifier by which a function mentions the type, variant or function at `path`.
    pub(crate) fn resolve_item(&self, path: &str) -> Result<String> {
        let (definitions, name) = (&self.0.definitions, path.rsplit("::").next().unwrap_or(path));
        let is_callee = definitions
            .signatures
            .iter()
            .any(|own| own.path == path || own.path.ends_with(&format!("::{path}")));
        if is_callee
            || definitions.type_names.contains_key(path)
            || definitions.value_names.contains_key(path)
        {
            return Ok(name.into());
        }
        let types = definitions.types.iter().filter(|own| own.is_user_defined).map(|own| &own.path);
        let functions = definitions
            .signatures
            .iter()
            .filter(|own| own.callable == Callable::UserFunction)
            .map(|own| &own.path);
        let error =
            Diagnostic::new(format!("the prelude has no type, variant or function `{path}`"));
        Err(error.help(format!("it defines {}", chain(types, functions).format(", "))).into())
    }

    pub(crate) fn get_definitions(&self) -> &Definitions {
        &self.0.definitions
    }

    pub(crate) fn get_condition(&self) -> SignatureId {
        self.0.condition
    }

    /// The lines that must precede every item.
    pub(crate) fn get_header(&self) -> &str {
        &self.0.header
    }

    /// The items that the text of `function` needs, after a blank line.
    pub(crate) fn format_items(&self, function: &str) -> String {
        let items = select_items(&self.0.items, split_identifiers(function))
            .into_iter()
            .map(|item| format!("{}\n", item.text));
        let text: String = items.collect();
        if text.is_empty() { text } else { format!("\n{text}") }
    }
}

/// The built-in types and those of the standard library, under the paths by which a file with
/// `items` can name them.
fn read_known_definitions(items: &[&Item]) -> Result<Definitions> {
    let imports = items.iter().filter(|item| matches!(item, Item::Use(_)));
    let imports = imports.map(|item| {
        (list_identifiers(item.to_token_stream()), item.to_token_stream().to_string().contains('*'))
    });
    let imports = imports.collect_vec();
    let known =
        Source::new_built_in("<built-in>/known.rs", include_str!("../../preludes/known.rs"));
    RustSource::parse_with(&known, |source| {
        let is_imported = &|module: &str, name: &str| {
            imports.iter().any(|(identifiers, is_glob)| {
                identifiers
                    .iter()
                    .any(|own| own == name || *is_glob && module.ends_with(own.as_str()))
            })
        };
        let mut definitions = Definitions::with_built_in_types();
        let mut reader = DefinitionReader {
            definitions: &mut definitions,
            source,
            is_user_file: false,
            is_imported,
        };
        reader.read_items(&source.file.items.iter().collect_vec())?;
        definitions.box_id = definitions.type_names.get("Box").copied();
        Ok(definitions)
    })
}

/// The prelude's own `fn cond() -> bool`, or else a new one under an unused name.
fn find_or_add_condition(definitions: &mut Definitions, items: &mut Vec<ItemText>) -> SignatureId {
    let output = definitions.get_primitive("bool");
    let own = definitions.value_names.get("cond").copied();
    if let Some(id) =
        own.filter(|&id| definitions[id].inputs.is_empty() && definitions[id].output == output)
    {
        return id;
    }
    let mut names = chain(["cond".to_owned()], (1..).map(|number| format!("cond{number}")));
    let path =
        names.find(|name| !items.iter().any(|item| item.names.contains(name))).unwrap_or_default();
    let text = format!("fn {path}() -> bool {{ true }}");
    items.push(ItemText { text, names: vec![path.clone()], identifiers: Vec::new() });
    let (callable, generics) = (Callable::UserFunction, Generics::default());
    definitions.signatures.push(Signature {
        path,
        callable,
        generics,
        outer_parameter_count: 0,
        inputs: Vec::new(),
        output,
    });
    SignatureId(definitions.signatures.len() - 1)
}
