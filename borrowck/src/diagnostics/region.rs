//! A region that must outlive another: E0521, E0621 and "lifetime may not live long enough".

use itertools::Itertools;
use kanren::Span;

use super::draft::{ErrorClass, create_error};
use super::{DiagnosticContext, DraftMessage, RegionError, Subset};
use crate::rustc::SourceRange;
use crate::rustc::mir::ConstraintCategory::{self, *};
use crate::rustc::mir::{Local, Location, Mir, RegionClassification, VarDebugInfo};

/// The constraint on a path that a message points at.
pub struct BlameConstraint {
    pub category: ConstraintCategory,
    pub span: Option<Span>,
    /// The subject of "… requires that".
    pub cause: &'static str,
}

pub fn build_draft(context: &DiagnosticContext, error: &RegionError) -> DraftMessage {
    let Subset { longer, shorter, point } = &error.required;
    let (mir, regions) = (context.mir, &context.mir.regions);
    let blame = context.find_blame_constraint(&error.constraint_path);
    let span = blame.as_ref().and_then(|blame| blame.span.clone());
    let span = span.or_else(|| context.get_span_at(point));
    let cause = blame.as_ref().map_or("this", |blame| blame.cause);
    if regions.bound_regions.contains(&**longer) {
        let label = format!("{cause} must hold for every lifetime, and holds only for some");
        let message = create_error("", "a type or an implementation is not general enough");
        let message = message.with_label(span.clone(), label);
        return DraftMessage::new(ErrorClass::Region, message, &[span]);
    }
    let argument = find_argument(mir, longer);
    let class = regions.universal.get(&**shorter);
    let is_nonlocal = class.is_some_and(|class| *class != RegionClassification::Local);
    let escapes = blame.is_some_and(|blame| match blame.category {
        CallArgument => is_nonlocal,
        Assignment => regions.is_external(shorter),
        _ => false,
    });
    let is_named = |region: &str| regions.names.contains_key(region);
    let needs_name = !is_named(longer) && is_named(shorter) && !is_nonlocal;
    let (code, title) = match argument.map(|argument| &*argument.name) {
        Some(name) if needs_name && name != "self" => {
            ("E0621", format!("explicit lifetime required in the type of `{name}`"))
        }
        Some(name) if escapes => {
            ("E0521", format!("borrowed data in `{name}` escapes outside of its function"))
        }
        _ => ("", "lifetime may not live long enough".into()),
    };
    let [longer, shorter] = [longer, shorter].map(|region| describe_region(mir, region));
    let argument_span = argument.and_then(|argument| context.get_span(&argument.range));
    let message = create_error(code, title)
        .with_label(span.clone(), format!("{cause} requires that {longer} must outlive {shorter}"))
        .with_label(argument_span, "the borrowed data comes in here");
    DraftMessage::new(ErrorClass::Region, message, &[span])
}

/// A universal `region`, in words.
pub fn describe_region(mir: &Mir, region: &str) -> String {
    let result_range = mir.declarations.get(&Local::RETURN_PLACE).cloned();
    if let Some(name) = mir.regions.names.get(region) {
        format!("`{name}`")
    } else if let Some(argument) = find_argument(mir, region) {
        format!("the lifetime in `{}`", argument.name)
    } else if mir.regions.is_external(region) {
        "a lifetime from outside the closure".into()
    } else if find_signature_ranges(mir, region).contains(&&result_range) {
        "the lifetime in the result".into()
    } else if mir.regions.universal.values().contains(&RegionClassification::External) {
        "the lifetime of one call".into()
    } else {
        "a lifetime that the caller chooses".into()
    }
}

/// The ranges of the arguments and of the result whose types have the universal `region`.
fn find_signature_ranges<'a>(mir: &'a Mir, region: &str) -> Vec<&'a Option<SourceRange>> {
    let edges = mir.regions.constraints.iter().filter(|edge| edge.category == Signature);
    edges.filter(|edge| edge.longer == region).map(|edge| &edge.range).collect()
}

/// An argument whose type has the universal `region`.
fn find_argument<'a>(mir: &'a Mir, region: &str) -> Option<&'a VarDebugInfo> {
    let mut ranges = find_signature_ranges(mir, region).into_iter();
    ranges.find_map(|range| mir.variables.iter().find(|variable| variable.range == *range))
}

impl DiagnosticContext<'_> {
    /// Like rustc's `best_blame_constraint`, takes the last constraint of the most specific category.
    pub fn find_blame_constraint(&self, path: &[Subset]) -> Option<BlameConstraint> {
        let candidates = path.iter().rev().filter_map(|Subset { longer, shorter, point }| {
            let edges = self.mir.regions.constraints.iter();
            let edges = edges.filter(|edge| edge.longer == **longer && edge.shorter == **shorter);
            let location = Location::from_point(point);
            let edge = edges.min_by_key(|edge| edge.location != location)?;
            let (rank, cause) = match edge.category {
                Return => (0, "returning this value"),
                OpaqueType => (0, "the opaque type"),
                Assignment => (1, "this assignment"),
                CallArgument => (1, "this argument"),
                ClosureUpvar => (1, "this closure capture"),
                TypeAnnotation => (1, "this type annotation"),
                Usage => (1, "this use"),
                Predicate => (2, "this bound"),
                Boring => (3, "this use"),
                Signature => (4, "this use"),
            };
            let span = self.get_span(&edge.range);
            Some((rank, BlameConstraint { category: edge.category, span, cause }))
        });
        Some(candidates.min_by_key(|(rank, blame)| (blame.span.is_none(), *rank))?.1)
    }
}
