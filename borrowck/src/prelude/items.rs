//! The text of a prelude's items, and which of them a function needs in order to compile.

use itertools::Itertools;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use rustc_hash::FxHashSet;
use syn::Item;

use super::rust_source::RustSource;

#[derive(Clone, Debug)]
pub(super) struct ItemText {
    pub text: String,
    /// The names whose use needs this item. With none, it is always needed.
    pub names: Vec<String>,
    /// The identifiers in its text.
    pub identifiers: Vec<String>,
}

pub(super) fn list_identifiers(tokens: TokenStream) -> Vec<String> {
    let (mut stack, mut identifiers) = (vec![tokens], Vec::new());
    while let Some(tokens) = stack.pop() {
        for token in tokens {
            match token {
                TokenTree::Ident(identifier) => identifiers.push(identifier.to_string()),
                TokenTree::Group(group) => stack.push(group.stream()),
                TokenTree::Punct(_) | TokenTree::Literal(_) => {}
            }
        }
    }
    identifiers
}

impl ItemText {
    /// `is_type` tells whether a name is that of a struct or an enum.
    pub fn new(item: &Item, source: &RustSource, is_type: impl Fn(&str) -> bool) -> ItemText {
        let identifiers = list_identifiers(item.to_token_stream());
        let names = match item {
            Item::Fn(own) => vec![own.sig.ident.to_string()],
            Item::Struct(own) => vec![own.ident.to_string()],
            Item::Enum(own) => vec![own.ident.to_string()],
            Item::Type(own) => vec![own.ident.to_string()],
            Item::Const(own) => vec![own.ident.to_string()],
            Item::Static(own) => vec![own.ident.to_string()],
            Item::Impl(own) => {
                let first = list_identifiers(own.self_ty.to_token_stream()).into_iter().next();
                Vec::from_iter(first.filter(|name| is_type(name)))
            }
            // Any other import may bring a trait into scope, whose use shows no name.
            Item::Use(own) if !source.get_text(own).contains(['{', '*']) => {
                Vec::from_iter(identifiers.last().filter(|name| is_type(name)).cloned())
            }
            _ => Vec::new(),
        };
        ItemText { text: source.get_text(item), names, identifiers }
    }
}

/// The `items` that are reachable from the `identifiers` of a function, in order.
pub(super) fn select_items<'a>(
    items: &'a [ItemText],
    identifiers: impl Iterator<Item = &'a str>,
) -> Vec<&'a ItemText> {
    let mut needed: FxHashSet<&str> = identifiers.collect();
    let mut is_selected = vec![false; items.len()];
    loop {
        let is_needed = |item: &ItemText| {
            item.names.is_empty() || item.names.iter().any(|name| needed.contains(&**name))
        };
        let new = (0..items.len())
            .filter(|&index| !is_selected[index] && is_needed(&items[index]))
            .collect_vec();
        if new.is_empty() {
            return items
                .iter()
                .zip(is_selected)
                .filter_map(|(item, flag)| flag.then_some(item))
                .collect();
        }
        for index in new {
            is_selected[index] = true;
            needed.extend(items[index].identifiers.iter().map(String::as_str));
        }
    }
}

/// The identifiers, keywords and numbers in `text`.
pub(crate) fn split_identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_')
        .filter(|word| !word.is_empty())
}
