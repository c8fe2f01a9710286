//! Statements and terminators, reduced to the places that they access.

use std::fmt;

use super::MirPlace;
use crate::rustc::SourceRange;

/// A basic block and the index of a statement in it. It displays as `bb3[2]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    pub block: usize,
    pub index: usize,
}

/// A statement or a terminator.
#[derive(Debug)]
pub struct MirStatement {
    /// As the dump prints it, without its semicolon.
    pub text: String,
    /// In the order in which rustc checks them: a store comes last.
    pub accesses: Vec<MirAccess>,
    pub range: Option<SourceRange>,
    /// Whether its block runs only during unwinding.
    pub is_cleanup: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MirAccess {
    pub kind: AccessKind,
    pub place: MirPlace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    Copy,
    Move,
    /// `&` or `&raw const`.
    SharedBorrow,
    /// `&mut` or `&raw mut`.
    MutableBorrow,
    /// The borrow that keeps a guard from mutating the scrutinee.
    FakeBorrow,
    /// A read of a discriminant or a length.
    ShallowRead,
    /// Needs an initialized place, but conflicts with no loan.
    FakeRead,
    /// As in `let _ = x`. The place may be uninitialized.
    Mention,
    Store,
    Drop,
    StorageDead,
}

/// The text that can precede the place at the start of a statement or of its rvalue.
const ACCESS_PREFIXES: [(&str, AccessKind); 11] = [
    ("&mut ", AccessKind::MutableBorrow),
    ("&raw mut ", AccessKind::MutableBorrow),
    ("&raw const (fake) ", AccessKind::ShallowRead),
    ("&raw const ", AccessKind::SharedBorrow),
    ("&fake shallow ", AccessKind::FakeBorrow),
    ("&fake ", AccessKind::FakeBorrow),
    ("&", AccessKind::SharedBorrow),
    ("discriminant(", AccessKind::ShallowRead),
    ("PlaceMention(", AccessKind::Mention),
    ("drop(", AccessKind::Drop),
    ("StorageDead(", AccessKind::StorageDead),
];

impl Location {
    /// Parses `bb3[2]`.
    pub fn parse(text: &str) -> Option<Location> {
        let (block, index) = text.strip_prefix("bb")?.strip_suffix(']')?.split_once('[')?;
        Some(Location { block: block.parse().ok()?, index: index.parse().ok()? })
    }

    /// Parses `Start(bb3[2])` or `Mid(bb3[2])`.
    pub fn from_point(point: &str) -> Option<Location> {
        Location::parse(point.split_once('(')?.1.strip_suffix(')')?)
    }

    /// The point at which the statement's conflicts are tested.
    pub fn to_start_point(self) -> String {
        format!("Start({self})")
    }

    /// The point at which it takes effect.
    pub fn to_mid_point(self) -> String {
        format!("Mid({self})")
    }
}

impl MirStatement {
    pub fn parse(text: &str, range: Option<SourceRange>, is_cleanup: bool) -> MirStatement {
        let strip_equals = |(place, rest)| Some((place, str::strip_prefix(rest, " = ")?));
        let assignment = MirPlace::parse(text).and_then(strip_equals);
        let rvalue = assignment.as_ref().map_or(text, |(_, rvalue)| rvalue);
        let mut accesses =
            parse_prefixed(rvalue).map_or_else(|| parse_operands(rvalue), |access| vec![access]);
        accesses.extend(assignment.map(|(place, _)| MirAccess { kind: AccessKind::Store, place }));
        MirStatement { text: text.into(), accesses, range, is_cleanup }
    }

    pub fn get_places(&self, kind: AccessKind) -> impl Iterator<Item = &MirPlace> {
        let accesses = self.accesses.iter().filter(move |access| access.kind == kind);
        accesses.map(|access| &access.place)
    }

    pub fn has_access(&self, kind: AccessKind) -> bool {
        self.accesses.iter().any(|access| access.kind == kind)
    }

    /// The start of the block that a terminator's edge with this `label`, such as `return`, leads to.
    pub fn get_successor(&self, label: &str) -> Option<Location> {
        let (_, targets) = self.text.rsplit_once(" -> [")?;
        let mut targets = targets.strip_suffix(']')?.split(", ");
        let block = targets.find_map(|target| target.strip_prefix(label)?.strip_prefix(": bb"))?;
        Some(Location { block: block.parse().ok()?, index: 0 })
    }

    /// Whether control leaves the body here.
    pub fn is_exit(&self) -> bool {
        matches!(&*self.text, "return" | "resume" | "coroutine_drop")
    }

    /// The text without a terminator's list of successors.
    pub fn strip_successors(&self) -> &str {
        let is_jump =
            |text: &str| text.starts_with("bb") || (text.starts_with('[') && text.contains(": bb"));
        match self.text.rsplit_once(" -> ") {
            Some((code, rest)) if is_jump(rest) || rest.starts_with("unwind ") => code,
            _ => &self.text,
        }
    }

    pub fn is_call(&self) -> bool {
        self.strip_successors() != self.text && self.has_access(AccessKind::Store)
    }

    /// The head, such as `move |x|`, of the closure or async block that it creates.
    pub fn get_closure_head(&self) -> Option<SourceRange> {
        let (_, rvalue) = self.text.split_once(" = {")?;
        let (_, head) = rvalue.split_once('}')?.0.split_once('@')?;
        SourceRange::parse(head.rsplit_once(" (#").map_or(head, |(span, _)| span))
    }
}

fn parse_prefixed(text: &str) -> Option<MirAccess> {
    if let Some(arguments) = text.strip_prefix("FakeRead(") {
        let (place, _) = MirPlace::parse(arguments.split_once(", ")?.1)?;
        return Some(MirAccess { kind: AccessKind::FakeRead, place });
    }
    ACCESS_PREFIXES.iter().find_map(|&(prefix, kind)| {
        let (place, _) = MirPlace::parse(text.strip_prefix(prefix)?)?;
        Some(MirAccess { kind, place })
    })
}

/// Every `copy PLACE` and `move PLACE` outside of literals.
fn parse_operands(mut text: &str) -> Vec<MirAccess> {
    let mut accesses = Vec::new();
    while let Some(first) = text.chars().next() {
        let mut kinds = [("copy ", AccessKind::Copy), ("move ", AccessKind::Move)].into_iter();
        let operand =
            kinds.find_map(|(word, kind)| Some((kind, MirPlace::parse(text.strip_prefix(word)?)?)));
        text = if let Some((kind, (place, rest))) = operand {
            accesses.push(MirAccess { kind, place });
            rest
        } else if let Some(rest) = text.strip_prefix("'\"'") {
            rest
        } else if let Some(inside) = text.strip_prefix('"') {
            skip_string_literal(inside)
        } else {
            &text[first.len_utf8()..]
        };
    }
    accesses
}

fn skip_string_literal(inside: &str) -> &str {
    let mut is_escaped = false;
    let is_closing_quote = |character| {
        let is_closing = character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        is_closing
    };
    inside.split_once(is_closing_quote).map_or("", |(_, rest)| rest)
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "bb{}[{}]", self.block, self.index)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn list_accesses(text: &str) -> String {
        let accesses = MirStatement::parse(text, None, false).accesses;
        accesses.iter().map(|access| format!("{:?} {}", access.kind, access.place)).join(", ")
    }

    #[test]
    fn the_store_comes_after_the_value() {
        assert_eq!(list_accesses("(*_1) = &mut (_2.0: u8)"), "MutableBorrow _2.0, Store _1.*");
        assert_eq!(list_accesses("_1 = f(move _2, copy _3) -> bb1"), "Move _2, Copy _3, Store _1");
        assert_eq!(list_accesses("FakeRead(ForLet(None), _4)"), "FakeRead _4");
        assert_eq!(list_accesses("_1 = drop(move _2) -> [return: bb1]"), "Move _2, Store _1");
    }

    #[test]
    fn the_arrow_of_a_type_is_not_a_jump() {
        let is_call = |text| MirStatement::parse(text, None, false).is_call();
        assert!(is_call("_1 = f::<fn() -> u8>() -> [return: bb1, unwind: bb2]"));
        assert!(is_call("_1 = exit() -> bb1") && is_call("_1 = exit() -> unwind continue"));
        assert!(!is_call("_0 = move _1 as fn() -> [u8; 2] (PointerCoercion(ReifyFnPointer))"));
    }

    #[test]
    fn literals_contain_no_accesses() {
        assert_eq!(list_accesses(r#"_1 = (const "\" move _2\\", move _3)"#), "Move _3, Store _1");
        assert_eq!(list_accesses(r#"_1 = (const '"', move _3)"#), "Move _3, Store _1");
    }
}
