//! The positions of regions in the types of locals, as far as they determine variance.
//!
//! The dump prints types without their regions. The facts list the regions of each local in the
//! order in which they occur in its type, so the two are matched by that order.

use std::iter::zip;

use itertools::Itertools;

use super::{Local, Mir};

/// The position of a reference's own region.
const REFERENCE_POSITION: &str = "&";

impl Mir {
    /// The rows of `mir_region_position`, given the text of `use_of_var_derefs_origin.facts`.
    pub fn list_region_positions<'a>(&self, facts_text: &'a str) -> Vec<(&'a str, String)> {
        let parse_row = |line: &'a str| {
            let (local, region) =
                line.split('\t').map(|cell| cell.trim_matches('"')).next_tuple()?;
            Some((Local::parse(local)?.0, region))
        };
        let regions_by_local = facts_text.lines().filter_map(parse_row).into_group_map();
        let types = self.types.iter();
        let types = types.filter_map(|(local, text)| Some((text, regions_by_local.get(local)?)));
        types.flat_map(|(text, regions)| list_positions(text, regions)).collect()
    }
}

/// Descends through the built-in covariant type constructors, and omits what is under `&mut`. The
/// position of a region in any other type is that type and the region's index in it.
fn list_positions<'a>(type_text: &str, regions: &[&'a str]) -> Vec<(&'a str, String)> {
    let (mut positions, mut pending) = (Vec::new(), vec![(type_text, regions)]);
    while let Some((text, mut regions)) = pending.pop() {
        let elements = text.strip_prefix(['(', '[']).map(split_list).unwrap_or_default();
        let counts = elements.iter().map(|element| count_printed_regions(element)).collect_vec();
        if let Some(pointee) = text.strip_prefix('&') {
            let Some(region) = regions.split_off_first() else { continue };
            positions.push((*region, REFERENCE_POSITION.into()));
            pending.extend((!pointee.starts_with("mut ")).then_some((pointee, regions)));
        } else if let Some(pointee) = text.strip_prefix("*const ") {
            pending.push((pointee, regions));
        } else if text.starts_with('[') {
            pending.extend(elements.first().map(|&element| (element, regions)));
        } else if counts.iter().sum::<usize>() == regions.len() {
            for (element, count) in zip(elements, counts) {
                pending.extend(regions.split_off(..count).map(|own| (element, own)));
            }
        } else {
            let (indexed, text) = (regions.iter().enumerate(), remove_qualifiers(text));
            positions.extend(indexed.map(|(index, &region)| (region, format!("{text}#{index}"))));
        }
    }
    positions
}

/// Shortens each path to its last segment, since only the types in a signature are printed that way.
fn remove_qualifiers(text: &str) -> String {
    let is_identifier_part = |character: char| character.is_alphanumeric() || character == '_';
    let segments = text.split_inclusive("::").map(|segment| match segment.strip_suffix("::") {
        Some(qualifier) => qualifier.trim_end_matches(is_identifier_part),
        None => segment,
    });
    segments.collect()
}

/// Counts each `'_`, and each `&` without a bound lifetime. A closure, an opaque type or a trait
/// object can have further regions.
fn count_printed_regions(text: &str) -> usize {
    text.matches("'_").count() + text.matches('&').count() - text.matches("&'").count()
}

/// Splits `text`, which follows an opening bracket, at each `,` or `;` up to the closing bracket.
pub fn split_list(text: &str) -> Vec<&str> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
    for (index, character) in text.char_indices() {
        match character {
            '>' if text[..index].ends_with('-') => {}
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' if depth > 0 => depth -= 1,
            ',' | ';' | ')' | ']' if depth == 0 => {
                items.push(text[start..index].trim());
                start = index + 1;
                if matches!(character, ')' | ']') {
                    break;
                }
            }
            _ => {}
        }
    }
    items
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_regions_under_covariant_constructors_have_positions() {
        for (type_text, expected) in [
            ("&&mut &u8", "a in &; b in &"),
            ("(u8, [&str; 2], *const &[&u8])", "a in &; b in &; c in &"),
            ("&a::b::Pair<'_, '_>", "a in &; b in Pair<'_, '_>#0; c in Pair<'_, '_>#1"),
            ("(fn(&u8, u8) -> u8, &&u8)", "a in fn(&u8, u8) -> u8#0; b in &; c in &"),
            ("(for<'x> fn(&'x u8), &&&u8)", "a in &; b in &; c in &"),
            ("&(dyn Tr, &u8)", "a in &; b in (dyn Tr, &u8)#0; c in (dyn Tr, &u8)#1"),
        ] {
            let positions = list_positions(type_text, &["a", "b", "c"]).into_iter().sorted();
            let mut positions =
                positions.map(|(region, position)| format!("{region} in {position}"));
            assert_eq!(positions.join("; "), expected);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_malformed_type_gives_no_region_two_positions(
            text in r"(&|'_|mut |[ ,;()\[\]<>é'-]){0,20}",
        ) {
            let positions = list_positions(&text, &["a", "b", "c"]);
            prop_assert!(positions.iter().map(|(region, _)| region).all_unique());
        }
    }
}
