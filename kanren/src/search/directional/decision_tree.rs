//! Clause selection: a decision tree over the tests of the clauses, with a copy of a body at each leaf.
//! Unlike a pattern-matching compiler's, it also finds out whether a second clause matches.

use std::rc::Rc;

use itertools::Itertools;

use super::code::Instruction::*;
use super::code::{ClausePosition, Slot};
use super::condition::{Condition, Literal, Property, infer_outcome};
use super::emitter::{CodePath, VariantCompiler};
use super::symbolic::SymbolicClause;
use super::term::SymbolicNode::Child;
use super::term::SymbolicTerm;
use super::value::encode_integer;
use crate::search::code::AtomMasks;
use crate::store::Word;

/// A term that is compared with this many atoms gets a jump table.
const MIN_SWITCH_SIZE: usize = 4;
/// The maximum length of a path through a variant, in branches and calls.
const MAX_PATH_LENGTH: u32 = 100;

/// A clause with the tests that the path has not decided.
#[derive(Clone)]
struct Candidate<'c> {
    tests: Vec<Literal>,
    clause: Rc<SymbolicClause<'c>>,
}

impl<'c> Candidate<'c> {
    /// A comparison of whole terms waits for the tests of constructors beside it, which are cheap.
    fn new(mut clause: SymbolicClause<'c>) -> Self {
        let mut tests = std::mem::take(&mut clause.tests);
        let is_arithmetic = |(condition, _): &Literal| {
            matches!(
                condition,
                Condition::Less(..)
                    | Condition::Evaluates(_)
                    | Condition::Has(_, Property::Below(_))
            )
        };
        for run in tests.split_mut(is_arithmetic) {
            run.sort_by_key(|(condition, _)| !matches!(condition, Condition::Has(..)));
        }
        Candidate { tests, clause: Rc::new(clause) }
    }
}

/// The `candidates` that are consistent with `premise`, without the tests that it decides.
fn filter_candidates<'c>(candidates: &[Candidate<'c>], premise: Literal) -> Vec<Candidate<'c>> {
    let infer =
        |&(condition, expected): &Literal| Some(infer_outcome(premise, condition)? == expected);
    let consistent = candidates
        .iter()
        .filter(|candidate| candidate.tests.iter().all(|test| infer(test) != Some(false)));
    let simplified = consistent.map(|Candidate { tests, clause }| Candidate {
        tests: tests.iter().copied().filter(|test| infer(test).is_none()).collect(),
        clause: Rc::clone(clause),
    });
    simplified.collect()
}

impl<'c> VariantCompiler<'_, 'c> {
    /// Emits the choice among `clauses`, with the rest of each.
    pub fn emit_clauses(
        &mut self,
        path: CodePath,
        clauses: impl IntoIterator<Item = SymbolicClause<'c>>,
    ) {
        self.emit_selection(path, clauses.into_iter().map(Candidate::new).collect())
    }

    /// Emits the tests that find the first candidate that matches, and whether another does.
    fn emit_selection(&mut self, mut path: CodePath, mut candidates: Vec<Candidate<'c>>) {
        path.length += 1;
        if path.length > MAX_PATH_LENGTH || self.evaluator.remaining_operations == 0 {
            self.emit(&path, Deoptimize);
            return;
        }
        let Some(first) = candidates.first() else {
            let CodePath { step_count, is_speculative, .. } = path;
            self.emit(&path, Fail { step_count, is_speculative });
            return;
        };
        let is_head = matches!(path.point.position, ClausePosition::Head { .. });
        let is_committed = is_head && self.procedure.is_committed_choice;
        let is_unsupported =
            first.clause.is_unsupported || is_committed && !first.clause.constraints.is_empty();
        let lookahead = if is_committed || is_unsupported { 1 } else { 2 };
        if let Some(&(condition, _)) =
            candidates.iter().take(lookahead).find_map(|candidate| candidate.tests.first())
        {
            return self.emit_branch(path, &candidates, condition);
        }
        let (first, others) = (candidates.remove(0), candidates);
        let untried = others
            .iter()
            .map(|other| other.clause.index)
            .filter(|&index| index != first.clause.index);
        let untried = untried.fold(0, |mask, index| mask | 1 << index);
        let is_fork = !is_committed && untried != 0;
        if is_unsupported || is_fork && (path.is_speculative || path.point.mode.is_test) {
            self.emit(&path, Deoptimize);
            return;
        }
        let choice =
            is_fork.then(|| self.emit(&path, Try { frame_size: 0, alternative: 0, untried }));
        let (mut body_path, clause) = (path.clone(), Rc::unwrap_or_clone(first.clause));
        if is_head {
            let (clause_index, inlined_heads) = (clause.index, clause.inlined_heads[..].into());
            body_path.set_position(ClausePosition::Body {
                clause_index,
                inlined_heads,
                calls: Vec::new(),
            });
        }
        self.emit_body(body_path, clause);
        if let Some(choice) = choice {
            self.patch_jump(choice);
            path.set_position(ClausePosition::Head { untried });
            self.emit_selection(
                path,
                others.into_iter().filter(|other| untried >> other.clause.index & 1 == 1).collect(),
            );
        }
    }

    /// Emits `condition`, or a better test of the same term, and the selection after each outcome.
    fn emit_branch(
        &mut self,
        mut path: CodePath,
        candidates: &[Candidate<'c>],
        mut condition: Condition,
    ) {
        if let Condition::Has(term, Property::Atom(_)) = condition {
            let tests = candidates.iter().flat_map(|candidate| &candidate.tests);
            let properties = tests.filter_map(|&(condition, _)| match condition {
                Condition::Has(other, property) if other == term => Some(property),
                _ => None,
            });
            let atoms = properties.clone().filter_map(|property| match property {
                Property::Atom(atom) => Some(atom),
                _ => None,
            });
            let atoms = atoms.unique().collect_vec();
            if atoms.len() >= MIN_SWITCH_SIZE {
                return self.emit_switch(path, candidates, term, &atoms);
            }
            // A recursion has more cells than ends.
            let cell =
                properties.into_iter().find(|property| matches!(property, Property::Cell(_)));
            condition = cell.map_or(condition, |property| Condition::Has(term, property));
        }
        let (mut compute, otherwise) = (|term| self.emit_value(&mut path, term), 0);
        let instruction = match condition {
            Condition::Has(term, property) => match (compute(term), property) {
                (source, Property::Cell(kind)) => Split {
                    source,
                    target: path.slots.len() as Slot,
                    tag: Word::from_cell(kind, true, 0),
                    otherwise,
                },
                (source, Property::Atom(atom)) => TestAtom { source, atom, otherwise },
                (source, Property::Type(atom_type)) => TestType { source, atom_type, otherwise },
                (source, Property::Below(bound)) => TestBelow {
                    source,
                    bound: encode_integer(bound).expect("it is nearly small"),
                    otherwise,
                },
            },
            Condition::Equal(left, right) => {
                TestEqual { left: compute(left), right: compute(right), otherwise }
            }
            Condition::Less(left, right) => {
                TestLess { left: compute(left), right: compute(right), otherwise }
            }
            Condition::Absent(left, right) => {
                TestAbsent { left: compute(left), right: compute(right), otherwise }
            }
            Condition::Evaluates(term) => {
                compute(term);
                return self.emit_selection(path, filter_candidates(candidates, (condition, true)));
            }
        };
        let (test, mut true_path) = (self.emit(&path, instruction), path.clone());
        if let Condition::Has(term, Property::Cell(_)) = condition {
            for index in 0..2 {
                let child = self.evaluator.terms.intern(Child(term, index));
                self.allocate_slot(&mut true_path, child);
            }
        }
        self.emit_selection(true_path, filter_candidates(candidates, (condition, true)));
        self.patch_jump(test);
        self.emit_selection(path, filter_candidates(candidates, (condition, false)));
    }

    fn emit_switch(
        &mut self,
        mut path: CodePath,
        candidates: &[Candidate<'c>],
        term: SymbolicTerm,
        atoms: &[Word],
    ) {
        let (source, table) = (self.emit_value(&mut path, term), self.output.switch_tables.len());
        self.output.switch_tables.push(AtomMasks::new(&[]));
        self.emit(&path, Switch { source, table: table as u32 });
        let is_atom = |atom| Condition::Has(term, Property::Atom(atom));
        let exclude = |others: Vec<_>, &atom| filter_candidates(&others, (is_atom(atom), false));
        self.emit_selection(path.clone(), atoms.iter().fold(candidates.to_vec(), exclude));
        let cases = atoms.iter().map(|&atom| {
            let address = self.get_next_address();
            self.emit_selection(path.clone(), filter_candidates(candidates, (is_atom(atom), true)));
            (atom, address.into())
        });
        self.output.switch_tables[table] = AtomMasks::new(&cases.collect_vec());
    }
}
