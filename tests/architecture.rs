//! The module graph of each crate is acyclic.
//!
//! A module depends on the module that defines an item that it names, through any re-exports. It
//! also depends on a module that adds a method to `Program`, if it calls that method on a program.
//! A directory counts as one node among its siblings, and its `mod.rs` as one node inside it.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;
use syn::visit::{self, Visit};

/// Path segments, starting with `crate` once they are absolute.
type ItemPath = Vec<String>;

#[derive(Default)]
struct Module {
    imports: BTreeMap<String, ItemPath>,
    /// The paths in private imports, types and expressions.
    references: Vec<ItemPath>,
    program_methods: Vec<String>,
    program_calls: Vec<String>,
}

fn is_test_only(attributes: &[syn::Attribute]) -> bool {
    let mut lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.any(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}

fn list_segments(path: &syn::Path) -> ItemPath {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

impl Module {
    fn add_imports(&mut self, prefix: &[String], tree: &syn::UseTree, is_reexport: bool) {
        let extend = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        let (name, path) = match tree {
            syn::UseTree::Path(path) => {
                return self.add_imports(&extend(&path.ident), &path.tree, is_reexport);
            }
            syn::UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.add_imports(prefix, tree, is_reexport));
            }
            syn::UseTree::Name(leaf) if leaf.ident != "self" => {
                (leaf.ident.to_string(), extend(&leaf.ident))
            }
            syn::UseTree::Rename(leaf) => (leaf.rename.to_string(), extend(&leaf.ident)),
            _ => (prefix[prefix.len() - 1].clone(), prefix.to_vec()),
        };
        self.references.extend((!is_reexport).then(|| path.clone()));
        self.imports.insert(name, path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_imports(&[], &item.tree, !matches!(item.vis, syn::Visibility::Inherited));
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if !is_test_only(&item.attrs) {
            visit::visit_item_mod(self, item);
        }
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        // A lower-case name on its own may be a local variable.
        let segments = list_segments(path);
        if segments.len() > 1 || segments[0].starts_with(char::is_uppercase) {
            self.references.push(segments);
        }
        visit::visit_path(self, path);
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        if let (None, syn::Type::Path(path)) = (&item.trait_, &*item.self_ty)
            && path.path.is_ident("Program")
        {
            for member in &item.items {
                if let syn::ImplItem::Fn(method) = member {
                    self.program_methods.push(method.sig.ident.to_string());
                }
            }
        }
        visit::visit_item_impl(self, item);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        let is_program = match &*call.receiver {
            syn::Expr::Path(receiver) => {
                receiver.path.is_ident("program")
                    || receiver.path.is_ident("self") && !self.program_methods.is_empty()
            }
            syn::Expr::Field(field) => {
                matches!(&field.member, syn::Member::Named(name) if name == "program")
            }
            _ => false,
        };
        self.program_calls.extend(is_program.then(|| call.method.to_string()));
        visit::visit_expr_method_call(self, call);
    }
}

#[derive(Default)]
struct Crate(BTreeMap<ItemPath, Module>);

impl Crate {
    fn load_module(&mut self, path: ItemPath, file: &Path) {
        let syntax = syn::parse_file(&std::fs::read_to_string(file).unwrap()).unwrap();
        for item in &syntax.items {
            if let syn::Item::Mod(child) = item
                && child.content.is_none()
                && !is_test_only(&child.attrs)
            {
                let stem = file.with_file_name(child.ident.to_string());
                let file =
                    if stem.is_dir() { stem.join("mod.rs") } else { stem.with_extension("rs") };
                self.load_module([&path[..], &[child.ident.to_string()]].concat(), &file);
            }
        }
        self.0.entry(path).or_default().visit_file(&syntax);
    }

    /// The module that defines what `path` names in `scope`, or `scope` for anything external.
    fn resolve(&self, scope: &ItemPath, path: &[String]) -> ItemPath {
        let Some((name, rest)) = path.split_first() else { return scope.clone() };
        let child = [&scope[..], std::slice::from_ref(name)].concat();
        let import = self.0[scope].imports.get(name);
        let is_item = rest.is_empty() && import.is_some();
        let next = match name.as_str() {
            "crate" => scope[..1].to_vec(),
            "super" => scope[..scope.len() - 1].to_vec(),
            "self" => scope.clone(),
            _ if !is_item && self.0.contains_key(&child) => child,
            _ => match import {
                Some(import) if import[0] != *name || self.0.contains_key(&child) => {
                    return self.resolve_import(scope, import, rest);
                }
                _ => return scope.clone(),
            },
        };
        self.resolve(&next, rest)
    }

    fn resolve_import(&self, scope: &ItemPath, import: &[String], rest: &[String]) -> ItemPath {
        let target = self.resolve(scope, import);
        let is_module = target.last() == import.last() && target != *scope;
        if is_module { self.resolve(&target, rest) } else { target }
    }

    fn list_dependencies(&self, path: &ItemPath) -> Vec<ItemPath> {
        let module = &self.0[path];
        let named = module.references.iter().map(|reference| self.resolve(path, reference));
        // The files of one directory may share the methods of a type.
        let called = self.0.iter().filter(|(other, definer)| {
            other.get(1) != path.get(1)
                && definer.program_methods.iter().any(|name| module.program_calls.contains(name))
        });
        named.chain(called.map(|(other, _)| other.clone())).unique().collect()
    }

    /// One line for each dependency that lies on a cycle.
    fn find_cycles(&self) -> Vec<String> {
        let mut graph = DiGraph::<(), String>::new();
        let nodes: BTreeMap<&[String], _> =
            self.0.keys().map(|path| (&path[..], [(); 2].map(|()| graph.add_node(())))).collect();
        for source in self.0.keys() {
            for target in self.list_dependencies(source).iter().filter(|&target| target != source) {
                let depth =
                    source.iter().zip(target).take_while(|(left, right)| left == right).count();
                let get_node = |path: &ItemPath| match path.get(..=depth) {
                    Some(subtree) => nodes[subtree][0],
                    None => nodes[&path[..]][1],
                };
                let label = format!("{} -> {}", source.join("::"), target.join("::"));
                graph.add_edge(get_node(source), get_node(target), label);
            }
        }
        let components = tarjan_scc(&graph);
        let cyclic_edges = components.iter().flat_map(|component| {
            let is_inside = |edge: &&petgraph::graph::Edge<String>| {
                component.contains(&edge.source()) && component.contains(&edge.target())
            };
            graph.raw_edges().iter().filter(is_inside).collect_vec()
        });
        cyclic_edges.map(|edge| edge.weight.clone()).collect()
    }
}

fn find_cycles(root_file: &Path) -> Vec<String> {
    let mut modules = Crate::default();
    modules.load_module(vec!["crate".into()], root_file);
    modules.find_cycles()
}

#[test]
fn no_crate_has_a_module_cycle() {
    let roots = ["../kanren/src/lib.rs", "../borrowck/src/lib.rs", "../repl/src/main.rs"];
    let cycles = roots.iter().flat_map(|root| {
        find_cycles(root.as_ref()).into_iter().map(move |edge| format!("{root}: {edge}\n"))
    });
    let report: String = cycles.collect();
    assert!(report.is_empty(), "these dependencies lie on cycles:\n{report}");
}

#[test]
fn a_cycle_is_found_through_imports_reexports_and_program_methods() {
    let first = "use crate::second::Second; pub struct First; impl Program { fn load(&self) {} }";
    for (second, edge_count) in [
        ("pub struct Second;", 0),
        ("use super::first::First;", 2),
        ("fn build() -> crate::First {}", 2),
        ("fn build(program: &Program) { program.load() }", 2),
        ("#[cfg(test)] mod tests { use crate::First; }", 0),
    ] {
        let directory = tempfile::tempdir().unwrap();
        let root = "mod first; mod second; pub use first::First;";
        for (name, text) in [("lib.rs", root), ("first.rs", first), ("second.rs", second)] {
            std::fs::write(directory.path().join(name), text).unwrap();
        }
        assert_eq!(find_cycles(&directory.path().join("lib.rs")).len(), edge_count, "{second}");
    }
}
