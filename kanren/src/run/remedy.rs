//! Finds out whether tabling would end a divergent query, by trying it for a bounded time.

use std::time::{Duration, Instant};

use super::Options;
use crate::ir::{Call, Goal, Query, Relation, RelationId};
use crate::limits::Limits;
use crate::program::Program;
use crate::search::DivergentCall;

const MAX_TRIAL_STEPS: u64 = 200_000;
const MAX_TRIAL_MEMORY: usize = 256 << 20;
const TRIAL_TIMEOUT: Duration = Duration::from_millis(250);
/// A query that reaches more relations than this has only the divergent one tried.
const MAX_CANDIDATES: usize = 100;

impl Program {
    /// The relations to table so that `query`, which makes the `divergent` call, ends under
    /// `options`: the one that is called, or else every recursive one. It is empty unless a trial
    /// has ended, or the tables must be finite.
    pub fn suggest_tables(
        &self,
        query: &Query,
        options: &Options,
        divergent: &DivergentCall,
    ) -> Vec<RelationId> {
        let find_callees = |calls: &mut dyn Iterator<Item = &Call>| {
            self.find_reachable(calls.map(|call| call.relation))
        };
        let reachable = find_callees(&mut Goal::calls(&query.body));
        let mut recursive =
            Vec::from_iter(reachable.iter().copied().filter(|&id| may_table(&self[id])));
        let is_divergent = |id: RelationId| self[id].name == divergent.call.relation;
        let Some(&repeated) = recursive.iter().find(|&&id| is_divergent(id)) else {
            return Vec::new();
        };
        if self.ends_when_tabled(query, options, &[repeated]) {
            return vec![repeated];
        }
        let is_small = recursive.len() <= MAX_CANDIDATES;
        recursive.retain(|&id| {
            id == repeated || is_small && find_callees(&mut self[id].calls()).contains(&id)
        });
        let ends = reachable.iter().all(|&id| makes_no_value(&self[id]))
            || recursive.len() > 1 && self.ends_when_tabled(query, options, &recursive);
        if ends { recursive } else { Vec::new() }
    }

    fn ends_when_tabled(&self, query: &Query, options: &Options, ids: &[RelationId]) -> bool {
        let mut program = self.clone();
        ids.iter().for_each(|&id| program[id].is_tabled = true);
        let limits = Limits {
            steps: Some(MAX_TRIAL_STEPS),
            memory: options.limits.memory.min(MAX_TRIAL_MEMORY),
            deadline: Some(Instant::now() + TRIAL_TIMEOUT),
            ..Limits::default()
        };
        let (search, reorder) = (options.search.clone(), options.reorder.clone());
        let Options { top_down, inputs, .. } = *options;
        let options = Options { search, reorder, top_down, limits, inputs, observer: None };
        program.run(query, options).is_ok_and(|mut run| run.all(|answer| answer.is_ok()))
    }
}

fn may_table(relation: &Relation) -> bool {
    !relation.is_tabled && relation.declaration().is_none() && !relation.span.source.is_built_in()
}

/// Whether its rules are Datalog, with no arithmetic and no term that is built from variables.
fn makes_no_value(relation: &Relation) -> bool {
    relation.clauses.iter().all(|clause| {
        let mut terms = clause.head.iter().chain(Goal::walk(&clause.body).flat_map(Goal::terms));
        terms.all(|term| term.as_var().is_some() || term.is_ground())
            && !Goal::walk(&clause.body).any(|goal| matches!(goal, Goal::Arithmetic(..)))
    })
}
