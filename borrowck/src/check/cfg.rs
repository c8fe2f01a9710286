//! A body's control-flow graph, with its points in reverse postorder, as rustc visits them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem::replace;

use indexmap::IndexSet;
use kanren::Name;

/// An edge that does not lead to a higher index is a back edge.
pub struct PointGraph {
    pub points: IndexSet<Name>,
    successors: Vec<Vec<usize>>,
}

impl PointGraph {
    /// The first of the `edges` starts at the entry point.
    pub fn new(edges: &[[Name; 2]]) -> PointGraph {
        let points: IndexSet<Name> = edges.iter().flatten().cloned().collect();
        let mut graph = PointGraph { successors: vec![Vec::new(); points.len()], points };
        for edge in edges {
            let [source, target] = edge.each_ref().map(|point| graph.get_index(point));
            graph.successors[source].push(target);
        }
        graph.reorder(graph.compute_postorder().into_iter().rev().collect())
    }

    /// The same graph in a topological order in which the body of a loop precedes its exit.
    pub fn with_contiguous_loops(&self) -> PointGraph {
        let (headers, points) = (self.find_loop_headers(), 0..self.points.len());
        let mut in_degrees = vec![0; points.len()];
        let targets = points.clone().flat_map(|point| self.follow_forward_edges(point));
        targets.for_each(|target| in_degrees[target] += 1);
        let get_priority = |point: usize| (headers[point], Reverse(point));
        let entries = points.filter(|&point| in_degrees[point] == 0);
        let mut ready: BinaryHeap<_> = entries.map(get_priority).collect();
        let mut order = IndexSet::new();
        while let Some((_, Reverse(point))) = ready.pop() {
            order.insert(point);
            for next in self.follow_forward_edges(point) {
                in_degrees[next] -= 1;
                ready.extend((in_degrees[next] == 0).then(|| get_priority(next)));
            }
        }
        self.reorder(order)
    }

    fn follow_forward_edges(&self, point: usize) -> impl Iterator<Item = usize> {
        self.successors[point].iter().copied().filter(move |&next| next > point)
    }

    /// For each point, the header of the innermost loop that contains it.
    fn find_loop_headers(&self) -> Vec<Option<usize>> {
        let mut headers: Vec<Option<usize>> = vec![None; self.points.len()];
        for (point, successors) in self.successors.iter().enumerate().rev() {
            let get_header = |&next: &usize| if next <= point { Some(next) } else { headers[next] };
            let candidates = successors.iter().filter_map(get_header);
            headers[point] = candidates.filter(|&header| header <= point).max();
        }
        headers
    }

    fn reorder(&self, order: IndexSet<usize>) -> PointGraph {
        let map_successors = |&point: &usize| {
            self.successors[point].iter().filter_map(|next| order.get_index_of(next)).collect()
        };
        let points = order.iter().map(|&point| self.points[point].clone()).collect();
        PointGraph { points, successors: order.iter().map(map_successors).collect() }
    }

    /// Of two successors, the one that is listed first comes last.
    fn compute_postorder(&self) -> Vec<usize> {
        let mut order = Vec::with_capacity(self.points.len());
        let mut is_visited = vec![false; self.points.len()];
        for root in 0..self.points.len() {
            if replace(&mut is_visited[root], true) {
                continue;
            }
            let mut stack = vec![(root, self.successors[root].iter())];
            while let Some((_, successors)) = stack.last_mut() {
                match successors.rfind(|&&next| !replace(&mut is_visited[next], true)) {
                    Some(&next) => stack.push((next, self.successors[next].iter())),
                    None => order.extend(stack.pop().map(|(point, _)| point)),
                }
            }
        }
        order
    }

    pub fn get_successors(&self, point: &str) -> impl Iterator<Item = &Name> {
        let successors = self.successors.get(self.get_index(point));
        successors.into_iter().flatten().map(|&next| &self.points[next])
    }

    /// Returns `usize::MAX` for a `point` that is on no edge.
    pub fn get_index(&self, point: &str) -> usize {
        self.points.get_index_of(point).unwrap_or(usize::MAX)
    }

    /// Whether there is a non-empty path from `source` to `target` without a back edge.
    pub fn has_forward_path(&self, source: &str, target: &str) -> bool {
        let (source, target) = (self.get_index(source), self.get_index(target));
        if source >= target || target >= self.points.len() {
            return false;
        }
        let mut is_reached = vec![false; target - source + 1];
        is_reached[0] = true;
        for point in source..target {
            if is_reached[point - source] {
                let successors = self.follow_forward_edges(point).filter(|&next| next <= target);
                successors.for_each(|next| is_reached[next - source] = true);
            }
        }
        is_reached[target - source]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_graph(edges: &str) -> PointGraph {
        let edges = edges.split(' ').map(|edge| [edge[..1].into(), edge[1..].into()]);
        PointGraph::new(&Vec::from_iter(edges))
    }

    fn format_order(graph: &PointGraph) -> String {
        graph.points.iter().map(Name::as_str).collect()
    }

    #[test]
    fn a_forward_path_takes_no_back_edge() {
        let graph = build_graph("ab bc bd ce de eb ef");
        assert_eq!(format_order(&graph), "abcdef");
        let has_path = |ends: &str| graph.has_forward_path(&ends[..1], &ends[1..]);
        assert_eq!(["af", "ce", "cd", "eb", "bb"].map(has_path), [true, true, false, false, false]);
    }

    #[test]
    fn the_body_of_a_loop_precedes_its_exit() {
        let nested = build_graph("ab bf bc ce cd dc eb");
        assert_eq!(format_order(&nested), "abfced");
        assert_eq!(format_order(&nested.with_contiguous_loops()), "abcdef");
    }

    #[test]
    fn the_body_of_a_for_loop_precedes_an_exit_with_a_false_edge_to_it() {
        let graph = build_graph("ab bc bd ce cd db");
        assert_eq!(format_order(&graph.with_contiguous_loops()), "abcde");
    }
}
