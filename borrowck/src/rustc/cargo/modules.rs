//! The files that a crate declares as modules, found in its tokens without compiling it.
//!
//! `cfg` is ignored, and so a declared file may not be compiled.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// For the canonical path of each file, the module paths that it has. The crate root's is empty.
pub type ModuleFiles = BTreeMap<PathBuf, BTreeSet<Vec<String>>>;

/// The module that some tokens belong to.
struct ModuleScope {
    module_path: Vec<String>,
    /// What `mod NAME;` is relative to.
    module_directory: PathBuf,
    /// What `#[path]` is relative to.
    attribute_directory: PathBuf,
    /// The chain of files from the crate root to the current one, which detects cycles.
    open_files: Vec<PathBuf>,
}

pub fn find_module_files(crate_root: &Path) -> ModuleFiles {
    let mut files = ModuleFiles::new();
    visit_file(crate_root, None, Vec::new(), &[], &mut files);
    files
}

/// `subdirectory` holds the file's submodules, if they are not in its own directory.
fn visit_file(
    path: &Path,
    subdirectory: Option<&str>,
    module_path: Vec<String>,
    open_files: &[PathBuf],
    files: &mut ModuleFiles,
) {
    let (Ok(file), Some(directory)) = (path.canonicalize(), path.parent()) else { return };
    if open_files.contains(&file)
        || !files.entry(file.clone()).or_default().insert(module_path.clone())
    {
        return;
    }
    // rustc reports a file that cannot be read or tokenized.
    let Ok(Ok(tokens)) = std::fs::read_to_string(path).map(|text| text.parse()) else { return };
    let scope = ModuleScope {
        module_path,
        module_directory: directory.join(subdirectory.unwrap_or_default()),
        attribute_directory: directory.into(),
        open_files: [open_files, &[file]].concat(),
    };
    visit_tokens(tokens, &scope, files);
}

fn visit_tokens(tokens: TokenStream, scope: &ModuleScope, files: &mut ModuleFiles) {
    let tokens = Vec::from_iter(tokens);
    let mut remaining = &tokens[..];
    // The `#[path]` values of the item being read.
    let mut attribute_paths = Vec::new();
    while let [first, rest @ ..] = remaining {
        remaining = rest;
        match (first, rest) {
            (TokenTree::Punct(hash), [TokenTree::Group(attribute), rest @ ..])
                if hash.as_char() == '#' =>
            {
                attribute_paths.extend(find_path_values(attribute.stream()));
                remaining = rest;
            }
            (TokenTree::Ident(keyword), [TokenTree::Ident(name), body, rest @ ..])
                if keyword == "mod" =>
            {
                let name = name.to_string();
                let paths = std::mem::take(&mut attribute_paths);
                visit_module(name.trim_start_matches("r#"), &paths, body, scope, files);
                remaining = rest;
            }
            (TokenTree::Ident(name), [TokenTree::Punct(_), TokenTree::Group(input), ..])
                if name == "include" =>
            {
                let name =
                    input.stream().into_iter().next().as_ref().and_then(parse_string_literal);
                if let Some((parent, name)) = scope.open_files.last().zip(name) {
                    let file = parent.with_file_name(name);
                    visit_file(&file, None, scope.module_path.clone(), &scope.open_files, files);
                }
            }
            (TokenTree::Group(group), _) => visit_tokens(group.stream(), scope, files),
            _ => {}
        }
    }
}

fn visit_module(
    name: &str,
    attribute_paths: &[String],
    body: &TokenTree,
    scope: &ModuleScope,
    files: &mut ModuleFiles,
) {
    let module_path = [&scope.module_path[..], &[name.into()]].concat();
    let mut explicit_paths =
        attribute_paths.iter().map(|path| scope.attribute_directory.join(path));
    let directory = scope.module_directory.join(name);
    if let TokenTree::Group(group) = body
        && group.delimiter() == Delimiter::Brace
    {
        let module_directory = explicit_paths.next().unwrap_or(directory);
        let (attribute_directory, open_files) =
            (module_directory.clone(), scope.open_files.clone());
        let scope = ModuleScope { module_path, module_directory, attribute_directory, open_files };
        return visit_tokens(group.stream(), &scope, files);
    }
    let defaults = [(directory.with_extension("rs"), Some(name)), (directory.join("mod.rs"), None)];
    for (path, subdirectory) in explicit_paths.map(|path| (path, None)).chain(defaults) {
        visit_file(&path, subdirectory, module_path.clone(), &scope.open_files, files);
    }
}

/// The values of `path = "…"` in an attribute, also within `cfg_attr`.
fn find_path_values(attribute: TokenStream) -> Vec<String> {
    let tokens = Vec::from_iter(attribute);
    match &tokens[..] {
        [TokenTree::Ident(name), TokenTree::Group(list)] if name == "cfg_attr" => {
            find_path_values(list.stream())
        }
        _ => tokens
            .array_windows()
            .filter(|[key, _, _]| matches!(key, TokenTree::Ident(key) if key == "path"))
            .filter_map(|[_, _, value]| parse_string_literal(value))
            .collect(),
    }
}

fn parse_string_literal(token: &TokenTree) -> Option<String> {
    syn::parse2::<syn::LitStr>(token.clone().into()).ok().map(|literal| literal.value())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modules_are_found_where_rustc_looks_for_them() {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap();
        let crate_root = r#"
            // mod commented;
            const TEXT: &str = include_str!("data.rs");
            pub(crate) mod r#type;
            choose! { if #[cfg(unix)] { mod unix; } }
            #[cfg_attr(windows, path = "../other/win.rs")] #[doc(hidden)] pub mod system;
            mod inline { mod leaf; include!("gen/part.rs"); }
            #[path = "lib.rs"] mod cycle;"#;
        let files = [
            ("src/lib.rs", crate_root, Some("")),
            ("src/commented.rs", "", None),
            ("src/data.rs", "", None),
            ("src/type.rs", "mod child; #[path = \"sibling.rs\"] mod named;", Some("type")),
            ("src/type/child.rs", "", Some("type::child")),
            ("src/sibling.rs", "", Some("type::named")),
            ("src/unix/mod.rs", "mod io;", Some("unix")),
            ("src/unix/io.rs", "", Some("unix::io")),
            ("other/win.rs", "mod io;", Some("system")),
            ("other/io.rs", "", Some("system::io")),
            ("src/inline/leaf.rs", "", Some("inline::leaf")),
            ("src/gen/part.rs", "", Some("inline")),
        ];
        for (name, text, _) in files {
            std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            std::fs::write(root.join(name), text).unwrap();
        }
        let found = find_module_files(&root.join("src/lib.rs"));
        for (name, _, expected) in files {
            let module_paths = found.get(&root.join(name)).into_iter().flatten();
            let module_paths = Vec::from_iter(module_paths.map(|path| path.join("::")));
            assert_eq!(module_paths, Vec::from_iter(expected), "{name}");
        }
    }
}
