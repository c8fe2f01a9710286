//! The path on which the operational semantics finds a violation.

use itertools::Itertools;
use kanren::{Atom, Term, TermRef, View};

/// One execution that uses an invalid reference. Each number is a line of the source, from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    /// The signature, each statement that runs, and the closing brace if the function ends.
    pub lines: Vec<usize>,
    /// Whether the last statement panics, so that the function ends early.
    pub panics: bool,
    /// Where the reference is made, or the signature if it is the caller's.
    pub borrow: usize,
    /// The conflicting access or the end of a scope that invalidates it.
    pub invalidation: usize,
    /// Where it is used afterwards. The caller's use is at the closing brace.
    pub misuse: usize,
}

impl Trace {
    /// The shortest of the `rows` of `counterexample`. `find_line` takes an id and its sort.
    pub(super) fn from_rows(
        rows: &[Vec<Term>],
        last_line: usize,
        find_line: impl Fn(u32, &str) -> Option<usize>,
    ) -> Option<Trace> {
        let traces = rows.iter().filter_map(|row| {
            let find_point = |term: &Term| find_line(read_id(term.as_ref())?, "point");
            let (misuse, borrow, invalidation) = row[1..].iter().map(find_point).collect_tuple()?;
            let (nodes, panics) = read_path(row[0].as_ref())?;
            let find_start = |&id| if id == 0 { Some(last_line) } else { find_line(id, "node") };
            let lines = nodes.iter().rev().map(find_start);
            let lines: Vec<_> =
                [find_line(0, "node")].into_iter().chain(lines).collect::<Option<_>>()?;
            let (borrow, invalidation, misuse) = (borrow?, invalidation?, misuse?);
            Some(Trace {
                lines: lines.into_iter().dedup().collect(),
                panics,
                borrow,
                invalidation,
                misuse,
            })
        });
        traces.min_by_key(|own| {
            (own.panics, own.lines.len(), own.lines.clone(), own.borrow, own.invalidation)
        })
    }

    /// Each line that has a part in the violation, with the name of that part.
    pub fn list_labels(&self) -> [(usize, &'static str); 3] {
        [(self.borrow, "borrow"), (self.invalidation, "invalidation"), (self.misuse, "use")]
    }
}

fn read_id(term: TermRef) -> Option<u32> {
    let &Atom::Int(id) = term.as_atom()? else { return None };
    id.try_into().ok()
}

/// The node of `step` and of each earlier one, and whether one of those has panicked.
fn read_path(mut step: TermRef) -> Option<(Vec<u32>, bool)> {
    let (mut nodes, mut panics) = (Vec::new(), false);
    loop {
        let (node, history) = step.parts().collect_tuple()?;
        nodes.push(read_id(node)?);
        let View::Pair(outcome, previous) = history.view() else { return Some((nodes, panics)) };
        panics |= matches!(outcome.as_atom(), Some(Atom::Symbol(name)) if name == "panic");
        step = previous;
    }
}
