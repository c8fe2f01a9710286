//! Regions and outlives constraints, from the table at the top of a dump and from its region graph.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::Location;
use crate::rustc::SourceRange;

/// The regions of a body, by their names in the facts, such as `'?3`.
#[derive(Debug, Default)]
pub struct Regions {
    pub universal: BTreeMap<String, RegionClassification>,
    /// The source names of the universal regions that have one.
    pub names: FxHashMap<String, String>,
    /// The placeholders for higher-ranked lifetimes, as under `for<'x>`.
    pub bound_regions: BTreeSet<String>,
    /// For each region that outlives no universal region, the unparsed list of its live ranges.
    live_ranges: BTreeMap<String, String>,
    /// The regions that a closure requires some type with a lifetime in it to outlive.
    pub deferred_type_bounds: BTreeSet<String>,
    pub constraints: Vec<OutlivesConstraint>,
}

/// Where a universal region is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionClassification {
    /// It is `'static`.
    Global,
    /// In the parent of this closure.
    External,
    /// In this body's signature.
    Local,
}

/// `longer: shorter`, and its cause.
#[derive(Debug)]
pub struct OutlivesConstraint {
    pub longer: String,
    pub shorter: String,
    pub category: ConstraintCategory,
    /// `None` if it holds at every point.
    pub location: Option<Location>,
    pub range: Option<SourceRange>,
    /// Whether it is for a call whose type has a type parameter, an opaque or an associated type.
    pub is_generic_call: bool,
}

/// A coarser version of rustc's `ConstraintCategory`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstraintCategory {
    Return,
    OpaqueType,
    Assignment,
    CallArgument,
    ClosureUpvar,
    TypeAnnotation,
    /// A cast, a use as a constant, or the like.
    Usage,
    /// A generic argument or a `where` clause.
    Predicate,
    /// An implicit operation, such as a reborrow.
    Boring,
    /// The link between the signature and the body.
    Signature,
}

impl Regions {
    /// Parses one row of the table, without its leading `| `.
    pub fn parse_row(&mut self, row: &str) {
        // A closure's requirement is `where SUBJECT: REGION`, where the subject is a region or a type.
        let requirement = row.strip_prefix("where ").and_then(|rest| rest.rsplit_once(": "));
        if let Some((subject, bound)) = requirement {
            let is_type_with_lifetime = !subject.starts_with('\'') && subject.contains('\'');
            return self.deferred_type_bounds.extend(is_type_with_lifetime.then(|| bound.into()));
        }
        let mut columns = row.split(" | ");
        let region = columns.next().unwrap_or_default();
        let mut declare = |class| _ = self.universal.insert(region.into(), class);
        match columns.next() {
            Some("Global") => declare(RegionClassification::Global),
            Some("External") => declare(RegionClassification::External),
            Some("Local") => declare(RegionClassification::Local),
            // The inferred values list every region, and come before the rows on liveness.
            Some(universe) if universe.starts_with('U') => {
                // rustc may not compute the liveness of a region that outlives a universal one.
                if !row[region.len()..].contains("'?") {
                    self.live_ranges.insert(region.into(), String::new());
                }
            }
            _ if let Some((region, ranges)) = row.split_once(" live at {") => {
                if let Some(entry) = self.live_ranges.get_mut(region) {
                    *entry = ranges.trim_end_matches('}').into();
                }
            }
            _ => self.constraints.extend(OutlivesConstraint::parse(row)),
        }
    }

    /// Parses one line of the graph, such as `r2[label="\'?2/U1 (for<\'x>)"][shape="box"];`.
    pub fn parse_node(&mut self, line: &str) {
        let label = line.split_once("[label=\"\\'?").and_then(|(_, rest)| rest.split_once('"'));
        let Some((label, _)) = label else { return };
        let (id, origin) = label.split_once(" (").unwrap_or((label, ""));
        let region = format!("'?{}", id.split('/').next().unwrap_or(id));
        let name = origin.strip_prefix("\\'").and_then(|rest| rest.strip_suffix(')'));
        if origin.starts_with("for<") {
            self.bound_regions.insert(region);
        } else if let Some(name) = name.filter(|name| *name != "_") {
            self.names.insert(region, format!("'{name}"));
        }
    }

    pub fn find_universal(&self, class: RegionClassification) -> impl Iterator<Item = &String> {
        self.universal.keys().filter(move |region| self.universal[*region] == class)
    }

    /// Whether `region` is declared in the parent of this closure.
    pub fn is_external(&self, region: &str) -> bool {
        self.universal.get(region) == Some(&RegionClassification::External)
    }

    /// The regions that are live nowhere and outlive no universal region.
    pub fn find_never_live(&self) -> impl Iterator<Item = &String> {
        self.live_ranges.iter().filter(|(_, ranges)| ranges.is_empty()).map(|(region, _)| region)
    }

    /// The regions that are live at none of the `locations` and outlive no universal region.
    pub fn find_dead_at(&self, locations: &BTreeSet<Location>) -> impl Iterator<Item = &String> {
        let is_dead = |ranges: &str| {
            let mut ranges = ranges.split_terminator(", ").map(parse_range);
            ranges.all(|range| range.is_some_and(|range| locations.range(range).next().is_none()))
        };
        self.live_ranges.iter().filter(move |(_, ranges)| is_dead(ranges)).map(|(region, _)| region)
    }
}

/// Parses `bb3[2]` or `bb3[2..=5]`.
fn parse_range(text: &str) -> Option<RangeInclusive<Location>> {
    let (block, indices) = text.strip_prefix("bb")?.strip_suffix(']')?.split_once('[')?;
    let (first, last) = indices.split_once("..=").unwrap_or((indices, indices));
    let locate =
        |index: &str| Some(Location { block: block.parse().ok()?, index: index.parse().ok()? });
    Some(locate(first)?..=locate(last)?).filter(|range| !range.is_empty())
}

impl OutlivesConstraint {
    /// Parses `'?1: '?2 due to Assignment at Single(bb0[5]) (SPAN (#0)`, or `… at All(SPAN) (SPAN (#0)`.
    fn parse(row: &str) -> Option<OutlivesConstraint> {
        let (pair, cause) = row.split_once(" due to ")?;
        let (longer, shorter) = pair.split_once(": ")?;
        let (cause, _) = cause.rsplit_once(" (#")?;
        let (location, span) = match cause.rsplit_once(" at Single(") {
            Some((_, rest)) => {
                let (location, span) = rest.split_once(") (")?;
                (Some(Location::parse(location)?), span)
            }
            None => (None, cause.rsplit_once(") (")?.1),
        };
        let (category, range) = (parse_category(cause), SourceRange::parse(span));
        let is_generic_call = category == ConstraintCategory::CallArgument
            && (cause.contains("/#") || cause.contains("Alias("));
        let (longer, shorter) = (longer.into(), shorter.into());
        Some(OutlivesConstraint { longer, shorter, category, location, range, is_generic_call })
    }
}

fn parse_category(cause: &str) -> ConstraintCategory {
    use ConstraintCategory::*;
    match cause.split(['(', ' ']).next().unwrap_or_default() {
        "Return" | "Yield" => Return,
        "OpaqueType" => OpaqueType,
        "Assignment" => Assignment,
        "CallArgument" => CallArgument,
        "ClosureUpvar" => ClosureUpvar,
        "TypeAnnotation" if cause.starts_with("TypeAnnotation(GenericArg") => Predicate,
        "TypeAnnotation" => TypeAnnotation,
        "Cast" | "Usage" | "UseAsConst" | "UseAsStatic" | "CopyBound" | "SizedBound" => Usage,
        "Predicate" => Predicate,
        "Boring" => Boring,
        _ => Signature,
    }
}
