//! The source of a generated function in either language, and the names of its points, loans and regions.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::language::{
    ControlFlowGraph, Listing, MovePath, Region, append_comments, format_support_items,
};
use crate::prelude::split_identifiers;
use crate::typed::{self, Layout, NodePart, NodeSource, decode_id};

const CONTROL_KEYWORDS: [&str; 6] = ["break", "else", "if", "loop", "return", "while"];

/// A name, and a line number for a point, a loan or a statement.
pub(super) type DecodedValue = (String, Option<usize>);

#[derive(Clone)]
pub(super) enum FunctionText {
    Core(Listing),
    Typed(TypedListing),
}

#[derive(Clone)]
pub(super) struct TypedListing {
    pub function: Box<typed::Function>,
    layout: Layout,
}

impl FunctionText {
    pub fn count_size(&self) -> usize {
        match self {
            FunctionText::Core(listing) => listing.function().size(),
            FunctionText::Typed(listing) => listing.layout.extents.len(),
        }
    }

    /// The inner attributes with which the file starts.
    pub fn get_header(&self) -> &str {
        match self {
            FunctionText::Core(_) => "",
            FunctionText::Typed(listing) => listing.function.prelude.get_header(),
        }
    }

    /// The control-flow keywords in the body of `f`, and the functions that it calls.
    pub fn list_constructs(&self) -> BTreeSet<String> {
        let function = match self {
            FunctionText::Core(listing) => listing.to_string(),
            FunctionText::Typed(listing) => listing.layout.lines.join("\n"),
        };
        let body = function.split_once('\n').map_or("", |(_signature, body)| body);
        let keywords = split_identifiers(body).filter(|word| CONTROL_KEYWORDS.contains(word));
        let is_call = |&(index, _): &(usize, &str)| {
            body[index..].starts_with('(') || body[index..].starts_with("::<")
        };
        let calls = body.match_indices(['(', ':']).filter(is_call).filter_map(|(index, _)| {
            body[..index].rsplit(|own: char| !own.is_alphanumeric() && own != '_').next()
        });
        let calls = calls.filter(|name| name.starts_with(char::is_lowercase));
        keywords.chain(calls).map(String::from).collect()
    }

    /// `f` and the items that it needs, with each `(line number, comment)` at the end of its line.
    pub fn format_file(&self, comments: &[(usize, String)]) -> String {
        match self {
            FunctionText::Core(listing) => {
                append_comments(&listing.to_string(), comments)
                    + &format_support_items(listing.function().lines())
            }
            FunctionText::Typed(TypedListing { function, layout }) => {
                let (prelude, function) = (&function.prelude, layout.lines.iter().join("\n"));
                append_comments(&format!("{}{function}", prelude.get_header()), comments)
                    + &prelude.format_items(&function)
            }
        }
    }
}

impl TypedListing {
    pub fn new(function: &typed::Function) -> TypedListing {
        TypedListing { function: Box::new(function.clone()), layout: function.lay_out() }
    }

    /// The number of the line with the closing brace.
    pub fn get_last_line(&self) -> usize {
        self.function.prelude.get_header().lines().count() + self.layout.lines.len()
    }

    /// As [`decode_value`], for a function whose nodes have `sources`.
    pub fn decode_value(
        &self,
        id: u32,
        sort: &str,
        sources: &[NodeSource],
    ) -> Option<DecodedValue> {
        let (node, part) = decode_id(id as usize, sort);
        let first_line = self.function.prelude.get_header().lines().count() + 1;
        let get_extent = |source: &NodeSource| {
            source
                .statement
                .map_or((0, self.layout.lines.len() - 1), |index| self.layout.extents[index])
        };
        let source = sources.get(node)?;
        let line = first_line
            + if let NodePart::ScopeEnd = part {
                get_extent(&sources[source.parent]).1
            } else {
                get_extent(source).0
            };
        let variable = source.variable_name.clone().unwrap_or_else(|| format!("tmp{line}"));
        Some(match (sort, part) {
            ("point", NodePart::ScopeEnd) => (format!("p{line}_{node}"), Some(line)),
            ("point", NodePart::Own(offset)) => (format!("p{line}_{node}_{offset}"), Some(line)),
            ("loan", NodePart::Own(number)) => (format!("l{line}_{number}"), Some(line)),
            ("statement", _) => (format!("s{}", source.statement? + 1), Some(line)),
            ("node", _) => (variable, Some(line)),
            ("variable" | "path", _) => (variable, None),
            ("region", NodePart::CallRegion(index)) if node == 0 => {
                (self.layout.lifetimes.get(index)?.clone(), None)
            }
            ("region", NodePart::CallRegion(index)) => (format!("'l{line}_{node}_{index}"), None),
            ("region", NodePart::Own(position)) => (format!("'{variable}_{position}"), None),
            _ => return None,
        })
    }
}

/// Converts an id of `sort` in a function's facts to the name that users see.
pub(super) fn decode_value(
    id: u32,
    sort: &str,
    listing: &Listing,
    cfg: &ControlFlowGraph,
) -> Option<DecodedValue> {
    let get_line = |index| listing.get_line_number(index);
    let format_variable = |index| {
        listing.get_name(index).map_or_else(|| format!("tmp{}", get_line(index)), String::from)
    };
    let format_region = |region| match region {
        Region::Universal(lifetime) => lifetime.name().to_owned(),
        Region::Reference(local, 0) => format!("'{}", format_variable(local.index())),
        Region::Reference(local, _) => format!("'{}_inner", format_variable(local.index())),
        Region::Borrow(local) => format!("'l{}", get_line(local.index())),
    };
    let format_path = |MovePath(root, field)| format_variable(root.index()) + field.as_suffix();
    let (name, line_index) = match sort {
        "point" => (format!("p{id}"), Some(cfg.get_line_index(id)?)),
        "loan" => (format!("l{}", get_line(id as usize)), Some(id as usize)),
        "variable" => (format_variable(id as usize), None),
        "region" => (format_region(Region::from_id(id)?), None),
        "path" => (format_path(MovePath::from_id(id)?), None),
        _ => return None,
    };
    Some((name, line_index.map(get_line)))
}
