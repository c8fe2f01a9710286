//! Bodies whose dumps overwrite each other.
//!
//! rustc names a dump after the body's path, which does not distinguish `mod a { fn b }` from
//! `fn a() { fn b }`. Only the HIR of the whole crate shows both. Printing it takes as long as the
//! dump itself, so two cheaper tests come first.

use itertools::Itertools;
use kanren::{Limits, Result};
use rustc_hash::FxHashSet;

use super::invocation::Invocation;
use super::{Body, Message};

pub fn find_name_collisions(
    invocation: &Invocation,
    subject: &str,
    bodies: &[Body],
    limits: &Limits,
) -> Result<Vec<Message>> {
    let names: FxHashSet<String> = bodies.iter().map(Body::get_name).collect();
    let parents = find_parent_names(&names);
    if parents.is_empty() {
        return Ok(Vec::new());
    }
    let expanded = invocation.run(&["-Zunpretty=expanded"], limits)?.stdout;
    let words = expanded.split(|character: char| !character.is_alphanumeric() && character != '_');
    let mut pairs = words.filter(|word| !word.is_empty() && *word != "r").tuple_windows();
    if !pairs.any(|(keyword, name)| matches!(keyword, "mod" | "trait") && parents.contains(name)) {
        return Ok(Vec::new());
    }
    let hir = invocation.run(&["-Zunpretty=hir-tree"], limits)?.stdout;
    let messages = list_body_paths(&hir).duplicates().map(|path| {
        let title = format!("two bodies are called `{path}`, and only one was checked");
        Message::new_unchecked(subject, title)
            .with_note("rustc writes their facts to one directory; rename one of them")
    });
    Ok(messages.collect())
}

/// The last segment of each body's path that is also the path of the parent of an item.
fn find_parent_names(names: &FxHashSet<String>) -> FxHashSet<&str> {
    let splits =
        names.iter().flat_map(|name| name.match_indices('-').map(|(end, _)| name.split_at(end)));
    let parents = splits.filter(|(path, rest)| {
        names.contains(*path) && !rest.starts_with("-{closure#") && !rest.starts_with("-{constant#")
    });
    parents.filter_map(|(path, _)| path.rsplit('-').next()).collect()
}

/// Each item is a line `DefId(0:3 ~ CRATE::PATH) => OwnerNodes {`, and later has a field `kind`
/// and a field `bodies`. The bodies of a type are only the lengths of its arrays.
fn list_body_paths(hir: &str) -> impl Iterator<Item = &str> {
    let (mut path, mut kind) = (None, None);
    hir.lines().filter_map(move |line| {
        if line.starts_with("DefId(") {
            path = line.split_once("::").and_then(|(_, rest)| Some(rest.split_once(") =>")?.0));
            kind = None;
        }
        kind =
            kind.or_else(|| line.strip_prefix("                kind: ")?.split(['(', ' ']).next());
        path.filter(|_| line == "    bodies: {" && matches!(kind, Some("Fn" | "Const" | "Static")))
    })
}
