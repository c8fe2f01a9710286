//! Canonical labelling of a fact set by individualization and refinement, as in nauty.
//!
//! Color refinement partitions the Skolem constants by where they occur. If a class remains, each
//! of its members is individualized, and the least labelled set wins. Colors are hashes here, and
//! the only automorphisms that prune the search are transpositions.

use std::hash::{BuildHasher, Hash};

use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::fact_set::FactSet;
use super::pipeline::Candidate;
use super::theory::{SortId, ValueId};

/// A hash of a vertex's neighbourhood that no renaming changes. A collision only costs time.
type VertexColor = u64;

impl Candidate for FactSet {
    fn iter_simplifications(&self) -> impl Iterator<Item = FactSet> {
        (0..self.len()).map(|index| self.without_fact(index))
    }

    fn into_canonical(self) -> FactSet {
        let graph = Hypergraph { set: &self, vertices: self.collect_skolems() };
        let mut best: Option<FactSet> = None;
        let initial = graph.vertices.iter().map(|&skolem| hash_color(get_sort(skolem)));
        let mut stack = vec![initial.collect_vec()];
        while let Some(colors) = stack.pop() {
            let colors = graph.refine_colors(colors);
            let Some(&class) = colors.iter().duplicates().min() else {
                best = Some(best.into_iter().fold(graph.relabel_by_color(&colors), Ord::min));
                continue;
            };
            let mut tried: Vec<usize> = Vec::new();
            for vertex in colors.iter().positions(|&color| color == class) {
                let is_symmetric = |other: &usize| {
                    self.is_symmetric_in([vertex, *other].map(|at| graph.vertices[at]))
                };
                if !tried.iter().any(is_symmetric) {
                    tried.push(vertex);
                    let mut colors = colors.clone();
                    colors[vertex] = hash_color((class, "chosen"));
                    stack.push(colors);
                }
            }
        }
        best.unwrap_or_default()
    }
}

/// Numbers the Skolem constants of `set` in topological order along chains of facts, as in
/// `edge(p0, p1), edge(p1, p2)`.
pub fn relabel_for_display(set: &FactSet) -> FactSet {
    let graph = Hypergraph { set, vertices: set.collect_skolems() };
    let pairs = set.iter().flat_map(|fact| fact.args.iter().copied().array_combinations());
    let edges = pairs.filter(|&[from, to]| from != to && get_sort(from) == get_sort(to));
    let edges = edges.filter_map(|[from, to]| graph.find_vertex(from).zip(graph.find_vertex(to)));
    let (mut edges, mut ranks) = (edges.collect_vec(), vec![u64::MAX; graph.vertices.len()]);
    for rank in 0..ranks.len() {
        let unranked = ranks.iter().positions(|&rank| rank == u64::MAX);
        let next = unranked.min_by_key(|&vertex| edges.iter().any(|&(_, to)| to == vertex));
        let next = next.expect("there is a vertex for each rank");
        ranks[next] = rank as u64;
        edges.retain(|&(from, _)| from != next);
    }
    graph.relabel_by_color(&ranks)
}

/// The Skolem constants of `set` are the vertices, and its facts are the hyperedges.
struct Hypergraph<'a> {
    set: &'a FactSet,
    vertices: Vec<ValueId>,
}

impl Hypergraph<'_> {
    fn find_vertex(&self, value: ValueId) -> Option<usize> {
        self.vertices.binary_search(&value).ok()
    }

    fn refine_colors(&self, mut colors: Vec<VertexColor>) -> Vec<VertexColor> {
        let count_classes = |colors: &[_]| colors.iter().sorted_unstable().dedup().count();
        let mut class_count = count_classes(&colors);
        while class_count < colors.len() {
            let mut next = colors.iter().map(hash_color).collect_vec();
            let get_color =
                |value| self.find_vertex(value).map_or(hash_color(value), |i| colors[i]);
            for fact in self.set.iter() {
                let fact_color = hash_color(fact.map(get_color));
                for (column, &value) in fact.args.iter().enumerate() {
                    let Some(vertex) = self.find_vertex(value) else { continue };
                    next[vertex] = next[vertex].wrapping_add(hash_color((fact_color, column)));
                }
            }
            if std::mem::replace(&mut class_count, count_classes(&next)) >= class_count {
                break;
            }
            colors = next;
        }
        colors
    }

    /// Numbers the Skolem constants of each sort in the order of their distinct `colors`.
    fn relabel_by_color(&self, colors: &[VertexColor]) -> FactSet {
        self.set.map_values(|value| {
            let Some((vertex, sort)) = self.find_vertex(value).zip(get_sort(value)) else {
                return value;
            };
            let peers = self.vertices.iter().positions(|&other| get_sort(other) == Some(sort));
            ValueId::from_skolem(sort, peers.filter(|&peer| colors[peer] < colors[vertex]).count())
        })
    }
}

fn get_sort(value: ValueId) -> Option<SortId> {
    value.as_skolem().map(|(sort, _)| sort)
}

/// The second round keeps sums of colors from cancelling, as those of a linear hash would.
fn hash_color(value: impl Hash) -> VertexColor {
    let hash = FxBuildHasher.hash_one(value);
    FxBuildHasher.hash_one(hash ^ hash >> 29)
}
