//! The MIR of one body, and lookups in it.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::regions::Regions;
use super::{AccessKind, Local, Location, MirPlace, MirStatement};
use crate::rustc::source_map::{Position, SourceRange};

#[derive(Debug, Default)]
pub struct Mir {
    /// Is false for a constant or a static.
    pub is_function: bool,
    /// Where each local is declared. Arguments are not among them.
    pub declarations: BTreeMap<Local, SourceRange>,
    /// The type of each argument and each other local, as the dump prints it.
    pub types: Vec<(Local, String)>,
    pub variables: Vec<VarDebugInfo>,
    /// The statements of each basic block, which end with its terminator.
    pub blocks: Vec<Vec<MirStatement>>,
    pub regions: Regions,
    /// Whether one of its closures defers a type test to it. Only that closure's dump shows this.
    pub inherits_type_tests: bool,
    index: OnceLock<MirIndex>,
}

/// Keeps the cost of a message independent of the body's size. It is built for the first message.
#[derive(Debug, Default)]
struct MirIndex {
    first_stores: FxHashMap<MirPlace, Location>,
    moves: FxHashMap<MirPlace, Vec<Location>>,
    /// Indices into [`Mir::variables`].
    variables: FxHashMap<Local, Vec<usize>>,
}

/// A user variable or a closure's capture: a place that has a name in the source.
#[derive(Debug)]
pub struct VarDebugInfo {
    pub name: String,
    pub place: MirPlace,
    pub range: Option<SourceRange>,
}

impl Mir {
    pub fn get_statement(&self, location: Location) -> Option<&MirStatement> {
        self.blocks.get(location.block)?.get(location.index)
    }

    /// The statement of a `point` such as `Mid(bb3[2])`.
    pub fn get_statement_at(&self, point: &str) -> Option<&MirStatement> {
        self.get_statement(Location::from_point(point)?)
    }

    pub fn iter_statements(&self) -> impl Iterator<Item = (Location, &MirStatement)> {
        self.blocks.iter().enumerate().flat_map(|(block, statements)| {
            (0..).map(move |index| Location { block, index }).zip(statements)
        })
    }

    /// The statements that can need a type test: generic calls, casts to trait objects and, if the
    /// body `inherits_type_tests`, those that create a closure. A location may be repeated.
    pub fn find_type_test_locations(&self) -> impl Iterator<Item = Location> {
        let calls = self.regions.constraints.iter().filter(|constraint| constraint.is_generic_call);
        let others = self.iter_statements().filter(|(_, MirStatement { text, .. })| {
            let creates_closure =
                || text.contains(" = {closure@") || text.contains(" = {coroutine");
            (text.contains("PointerCoercion(Unsize") && text.contains("dyn "))
                || (self.inherits_type_tests && creates_closure())
        });
        calls.filter_map(|call| call.location).chain(others.map(|(location, _)| location))
    }

    /// The only statement, if this is the stub that rustc builds for a body with an error.
    pub fn get_stub_statement(&self) -> Option<&MirStatement> {
        let (_, statement) = self.iter_statements().exactly_one().ok()?;
        (statement.text == "unreachable").then_some(statement)
    }

    fn get_index(&self) -> &MirIndex {
        self.index.get_or_init(|| {
            let mut index = MirIndex::default();
            for (location, statement) in self.iter_statements() {
                for place in statement.get_places(AccessKind::Store) {
                    index.first_stores.entry(place.clone()).or_insert(location);
                }
                for place in statement.get_places(AccessKind::Move) {
                    index.moves.entry(place.clone()).or_default().push(location);
                }
            }
            for (position, variable) in self.variables.iter().enumerate() {
                index.variables.entry(variable.place.local).or_default().push(position);
            }
            index
        })
    }

    /// The statement that initializes `temporary`.
    pub fn find_first_store(&self, temporary: &MirPlace) -> Option<&MirStatement> {
        self.get_statement(*self.get_index().first_stores.get(temporary)?)
    }

    /// The locations that move out of exactly `place`, in the order of the dump.
    pub fn find_moves(&self, place: &MirPlace) -> &[Location] {
        self.get_index().moves.get(place).map_or(&[], Vec::as_slice)
    }

    /// The variable or capture whose place is the longest prefix of `place`.
    pub fn find_variable(&self, place: &MirPlace) -> Option<&VarDebugInfo> {
        let indices = self.get_index().variables.get(&place.local)?;
        let variables = indices.iter().map(|&index| &self.variables[index]);
        let prefixes = variables.filter(|variable| variable.place.is_prefix_of(place));
        prefixes.max_by_key(|variable| variable.place.projections.len())
    }

    pub fn is_temporary(&self, place: &MirPlace) -> bool {
        self.find_variable(place).is_none()
    }

    /// The whole body, from the first line of its signature that the dump has a span for.
    pub fn compute_body_range(&self) -> Option<SourceRange> {
        let result = self.declarations.get(&Local::RETURN_PLACE)?;
        let arguments = self.variables.iter().filter(|VarDebugInfo { place, .. }| {
            place.projections.is_empty() && !self.declarations.contains_key(&place.local)
        });
        let is_in_file = |range: &&SourceRange| range.file == result.file;
        let signature = arguments.filter_map(|argument| argument.range.as_ref()).filter(is_in_file);
        let line = signature.chain([result]).map(|range| range.start.line).min()?;
        let code = self.blocks.iter().flatten().filter_map(|statement| statement.range.as_ref());
        let end = code.filter(is_in_file).chain([result]).map(|range| range.end).max()?;
        Some(SourceRange { file: result.file.clone(), start: Position { line, column: 1 }, end })
    }
}
