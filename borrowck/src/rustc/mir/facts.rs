//! The MIR as rows of the relations that `rules/rustc/mir.kr` declares.

use itertools::Itertools;
use kanren::Term;

use super::AccessKind::{self, *};
use super::ConstraintCategory::OpaqueType;
use super::RegionClassification::{External, Global};
use super::{Location, Mir, MirPlace, MirStatement};

type MirRows = Vec<Vec<Term>>;

const RELATION_PREFIX: &str = "mir_";

/// The accesses that need their whole place to be initialized.
const READS: [AccessKind; 7] =
    [Copy, Move, SharedBorrow, MutableBorrow, FakeBorrow, FakeRead, ShallowRead];

impl Mir {
    /// Whether the rows of the relation `name` come from MIR.
    pub fn has_relation(name: &str) -> bool {
        name.starts_with(RELATION_PREFIX)
    }

    pub fn compute_rows(&self, relation: &str) -> MirRows {
        let regions = &self.regions;
        let find_locations = |predicate: fn(&MirStatement) -> bool| {
            self.iter_statements()
                .filter_map(move |(location, statement)| predicate(statement).then_some(location))
        };
        match relation.strip_prefix(RELATION_PREFIX).unwrap_or_default() {
            "statement" => self.describe_points(|statement| Some(&statement.text)),
            "source" => self.describe_points(|statement| statement.range.as_ref()),
            "name" => {
                let locals =
                    self.variables.iter().filter(|local| local.place.projections.is_empty());
                locals.map(|local| build_pair(&local.place, &local.name)).collect()
            }
            "place" => self.iter_places().map(|place| build_pair(&place, place.local)).collect(),
            "child_place" => {
                let build_row = |place: MirPlace| Some(build_pair(&place, place.get_parent()?));
                self.iter_places().filter_map(build_row).collect()
            }
            "reads" => self.find_accesses(&READS),
            "overlaps" => self.find_subslice_overlaps(),
            "moves" => self.find_accesses(&[Move]),
            "stores" => self.find_accesses(&[Store]),
            "mentions" => self.find_accesses(&[Mention]),
            "fake_borrows" => self.find_accesses(&[FakeBorrow]),
            "resumes_at" => {
                let statements = self.blocks.iter().flatten();
                let targets = statements.filter_map(|statement| statement.get_successor("resume"));
                build_column(targets.map(Location::to_start_point))
            }
            "initializer_ends_at" if !self.is_function => {
                build_column(find_locations(MirStatement::is_exit).map(Location::to_start_point))
            }
            "external_region" => build_column(regions.find_universal(External)),
            "static_region" => build_column(regions.find_universal(Global)),
            "bound_region" => build_column(&regions.bound_regions),
            "opaque_region" => {
                let opaque = regions.constraints.iter().filter(|edge| edge.category == OpaqueType);
                build_column(opaque.flat_map(|edge| [&edge.longer, &edge.shorter]))
            }
            "never_live" => build_column(regions.find_never_live()),
            "dead_at_drops" => {
                let drops = find_locations(|statement| statement.has_access(Drop));
                build_column(regions.find_dead_at(&drops.collect()))
            }
            "deferred_type_bound" => build_column(&regions.deferred_type_bounds),
            "may_test_types" => {
                build_column(self.find_type_test_locations().map(Location::to_mid_point))
            }
            _ => Vec::new(),
        }
    }

    fn describe_points<T: ToString>(&self, describe: fn(&MirStatement) -> Option<&T>) -> MirRows {
        let rows = self.iter_statements().filter_map(|(location, statement)| {
            let points = [location.to_start_point(), location.to_mid_point()];
            describe(statement)
                .map(|value| points.map(|point| build_pair(point, value.to_string())))
        });
        rows.flatten().collect()
    }

    /// Every accessed place, and its prefixes.
    fn iter_places(&self) -> impl Iterator<Item = MirPlace> {
        let accesses = self.blocks.iter().flatten().flat_map(|statement| &statement.accesses);
        let places = accesses.map(|access| &access.place).unique();
        places.flat_map(|place| std::iter::successors(Some(place.clone()), MirPlace::get_parent))
    }

    fn find_accesses(&self, kinds: &[AccessKind]) -> MirRows {
        let rows = self.iter_statements().flat_map(|(location, statement)| {
            let accesses = statement.accesses.iter().filter(|access| kinds.contains(&access.kind));
            accesses.map(move |access| build_pair(&access.place, location.to_mid_point()))
        });
        rows.collect()
    }

    fn find_subslice_overlaps(&self) -> MirRows {
        let moved = self.blocks.iter().flatten().flat_map(|statement| statement.get_places(Move));
        let moved = moved.filter(|place| !place.projections.is_empty()).unique().collect_vec();
        let pairs =
            self.iter_places().unique().filter(MirPlace::is_subslice).cartesian_product(moved);
        let overlapping = pairs.filter(|(slice, moved)| slice.may_overlap(moved));
        overlapping.map(|(slice, moved)| build_pair(slice, moved)).collect()
    }
}

fn build_pair(first: impl ToString, second: impl ToString) -> Vec<Term> {
    vec![Term::string(first.to_string()), Term::string(second.to_string())]
}

fn build_column(values: impl IntoIterator<Item = impl ToString>) -> MirRows {
    values.into_iter().map(|value| vec![Term::string(value.to_string())]).collect()
}
