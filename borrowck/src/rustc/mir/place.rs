//! MIR places: a local and a sequence of projections.

use std::fmt;
use std::ops::Range;

/// A variable or a temporary, which MIR writes `_3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Local(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Projection {
    Deref,
    Field(u32),
    /// A downcast to an enum variant, or a cast to another type.
    Cast(String),
    /// An element or a subslice, with the text between its brackets.
    Index(String),
}

/// It displays in an unambiguous postfix form, such as `_1.*.0`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MirPlace {
    pub local: Local,
    pub projections: Vec<Projection>,
}

impl Local {
    pub const RETURN_PLACE: Local = Local(0);

    /// Parses a local at the start of `text`. Also returns the remaining text.
    pub fn parse(text: &str) -> Option<(Local, &str)> {
        let (number, rest) = parse_number(text.strip_prefix('_')?)?;
        Some((Local(number), rest))
    }
}

impl MirPlace {
    /// Parses a place such as `((*_1).0: u8)[_2]` at the start of `text`. Also returns the remaining text.
    pub fn parse(text: &str) -> Option<(MirPlace, &str)> {
        let inner = text.trim_start_matches(['(', '*']);
        let mut unclosed = &text[..text.len() - inner.len()];
        let (local, mut rest) = Local::parse(inner)?;
        let mut projections = Vec::new();
        loop {
            let (projection, after) = if let Some(inside) = rest.strip_prefix('[') {
                let (index, after) = inside.split_once(']')?;
                (Projection::Index(index.into()), after)
            } else if let Some(outer) = unclosed.strip_suffix("(*") {
                unclosed = outer;
                (Projection::Deref, rest.strip_prefix(')')?)
            } else if unclosed.is_empty() {
                return Some((MirPlace { local, projections }, rest));
            } else {
                unclosed = unclosed.strip_suffix('(')?;
                parse_field_or_cast(rest)?
            };
            projections.push(projection);
            rest = after;
        }
    }

    /// The place without its last projection.
    pub fn get_parent(&self) -> Option<MirPlace> {
        let (_, projections) = self.projections.split_last()?;
        Some(MirPlace { local: self.local, projections: projections.to_vec() })
    }

    pub fn is_prefix_of(&self, other: &MirPlace) -> bool {
        self.local == other.local && other.projections.starts_with(&self.projections)
    }

    /// Whether it ends in a range of elements, as the `rest` of `[first, rest @ ..]` does.
    pub fn is_subslice(&self) -> bool {
        matches!(self.projections.last(), Some(Projection::Index(index)) if index.contains(".."))
    }

    /// Is false only if the two have different locals, fields or constant indices.
    pub fn may_overlap(&self, other: &MirPlace) -> bool {
        let mut pairs = self.projections.iter().zip(&other.projections);
        self.local == other.local && !pairs.any(|(left, right)| left.is_disjoint(right))
    }
}

impl Projection {
    fn is_disjoint(&self, other: &Projection) -> bool {
        match (self, other) {
            (Projection::Field(left), Projection::Field(right)) => left != right,
            (Projection::Index(left), Projection::Index(right)) => parse_index_range(left)
                .zip(parse_index_range(right))
                .is_some_and(|(left, right)| left.end <= right.start || right.end <= left.start),
            _ => false,
        }
    }
}

/// Parses a constant index such as `2 of 5`, or a subslice such as `1..3`.
fn parse_index_range(index: &str) -> Option<Range<u64>> {
    let (start, rest) = parse_number(index)?;
    let end = match rest.strip_prefix("..") {
        Some(end) => end.parse().ok()?,
        None => rest.starts_with(" of ").then_some(u64::from(start) + 1)?,
    };
    Some(start.into()..end)
}

fn parse_field_or_cast(text: &str) -> Option<(Projection, &str)> {
    let mut depth = 1usize;
    let close = text.find(|character| {
        depth = depth + usize::from(character == '(') - usize::from(character == ')');
        depth == 0
    })?;
    let projection = match text[..close].strip_prefix(" as ") {
        Some(name) => Projection::Cast(name.into()),
        None => Projection::Field(parse_number(text.strip_prefix('.')?)?.0),
    };
    Some((projection, &text[close + 1..]))
}

fn parse_number(text: &str) -> Option<(u32, &str)> {
    let rest = text.trim_start_matches(|character: char| character.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

impl From<Local> for MirPlace {
    fn from(local: Local) -> MirPlace {
        MirPlace { local, projections: Vec::new() }
    }
}

impl fmt::Display for Local {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "_{}", self.0)
    }
}

impl fmt::Display for MirPlace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.local.fmt(f)?;
        self.projections.iter().try_for_each(|projection| match projection {
            Projection::Deref => f.write_str(".*"),
            Projection::Field(number) => write!(f, ".{number}"),
            Projection::Cast(name) => write!(f, "@{name}"),
            Projection::Index(index) => write!(f, "[{index}]"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_place(text: &str) -> Option<(String, &str)> {
        MirPlace::parse(text).map(|(place, rest)| (place.to_string(), rest))
    }

    #[test]
    fn projections_are_parsed_innermost_first() {
        assert_eq!(parse_place("_12, x"), Some(("_12".into(), ", x")));
        assert_eq!(parse_place("(*_4)[-1 of 1])"), Some(("_4.*[-1 of 1]".into(), ")")));
        let nested = "(*((_2 as Some).0: Box<(fn(u8), [u8; 2])>)) = 1";
        assert_eq!(parse_place(nested), Some(("_2@Some.0.*".into(), " = 1")));
    }

    #[test]
    fn other_text_is_not_a_place() {
        for text in ["", "_", "(_1", "(*_1", "*_1", "(_1, _2)", "_1[", "_99999999999"] {
            assert_eq!(parse_place(text), None, "{text}");
        }
    }
}
