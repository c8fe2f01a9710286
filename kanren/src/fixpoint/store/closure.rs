//! Transitive closure in one pass (Purdom, 1970): each strongly connected component passes its
//! bitset to its successors once, in topological order. Tarjan's algorithm finds the components.

use std::ops::Range;

use super::sorted_index::{SortedColumns, SortedIndex};
use super::{TableId, TableStore, bitset};
use crate::facts::TermId;
use crate::limits::Cutoff;

const UNVISITED: u32 = 0;
const FINISHED: u32 = u32::MAX;

/// A node that has a successor.
#[derive(Clone)]
struct SourceNode {
    id: TermId,
    /// Its number in the sorted index of the edges, and the positions of its successors there.
    number: usize,
    successors: Range<usize>,
}

/// The state of Tarjan's algorithm. A node's depth is the length of `stack` once it is pushed.
struct ComponentSearch<'a> {
    edges: &'a SortedIndex,
    /// By number, the least depth that a node is known to reach.
    low_links: Vec<u32>,
    stack: Vec<SourceNode>,
    /// The depth of each node on the current path, and its remaining successors.
    path: Vec<(u32, Range<usize>)>,
    /// The finished nodes, successors first, each with the number of the root of its component.
    finished: Vec<(usize, SourceNode)>,
}

impl ComponentSearch<'_> {
    /// Follows an edge to `id`, from the end of the path if there is one.
    fn visit_node(&mut self, id: TermId) {
        let Some((number, successors)) = self.edges.find_key(&[id]) else { return };
        if self.low_links[number] == UNVISITED {
            self.stack.push(SourceNode { id, number, successors: successors.clone() });
            self.low_links[number] = self.stack.len() as u32;
            self.path.push((self.stack.len() as u32, successors));
        } else {
            self.lower_link(self.low_links[number]);
        }
    }

    /// Records that the end of the path reaches `depth`.
    fn lower_link(&mut self, depth: u32) {
        if let Some(&(own_depth, _)) = self.path.last() {
            let low_link = &mut self.low_links[self.stack[own_depth as usize - 1].number];
            *low_link = depth.min(*low_link);
        }
    }

    /// Follows one more edge or backtracks. Returns `false` if the path is empty.
    fn advance_path(&mut self) -> bool {
        let Some(&mut (depth, ref mut successors)) = self.path.last_mut() else { return false };
        if let Some(position) = successors.next() {
            self.visit_node(self.edges.get_values(position..position + 1)[0]);
            return true;
        }
        self.path.pop();
        let root = self.stack[depth as usize - 1].number;
        if self.low_links[root] < depth {
            self.lower_link(self.low_links[root]);
        } else {
            for node in self.stack.drain(depth as usize - 1..) {
                self.low_links[node.number] = FINISHED;
                self.finished.push((root, node));
            }
        }
        true
    }
}

impl TableStore {
    /// Adds the set of each key of `table` to every key that the edges in `columns` of `graph` lead
    /// to from it. A key of `table` is one id.
    pub fn close_table(
        &mut self,
        table: TableId,
        graph: TableId,
        columns: SortedColumns,
    ) -> Result<(), Cutoff> {
        let index_id = self.build_sorted_index(graph, columns)?;
        let (edges, other_bytes) = (&self.sorted_indexes.indexes[index_id], self.get_other_bytes());
        let (low_links, (stack, path, finished)) =
            (vec![UNVISITED; edges.count_keys()], <_>::default());
        let mut search = ComponentSearch { edges, low_links, stack, path, finished };
        for &id in &self.tables[table].keys.values {
            search.visit_node(id);
            while search.advance_path() {
                self.budget.poll_limits(&self.tables, other_bytes)?;
            }
        }
        let (mut blocks, mut members) = (Vec::new(), Vec::new());
        for component in search.finished.chunk_by(|left, right| left.0 == right.0).rev() {
            let rows = &self.tables[table];
            let keys = component.iter().filter_map(|(_, node)| rows.keys.find(&[node.id]));
            keys.for_each(|key| bitset::append(rows.sets.get(key), &mut blocks));
            bitset::merge_blocks(&mut blocks, &mut members);
            // Within a cycle, each node is the successor of another.
            for (_, node) in component {
                for &successor in edges.get_values(node.successors.clone()) {
                    let budget = &mut self.budget;
                    budget.derived_row_count +=
                        self.tables[table].insert_set(&[successor], &members);
                    if budget.charge_work(members.len()) || budget.get_remaining_steps() == 0 {
                        budget.check_limits(&self.tables, other_bytes)?;
                    }
                }
            }
        }
        Ok(())
    }
}
