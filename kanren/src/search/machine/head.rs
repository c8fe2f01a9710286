//! The interpreter of head instructions. As in the WAM, a structure is matched in read mode against
//! a bound term, and built in write mode for a variable. Write mode also does the occurs check.
//!
//! Unlike the WAM's, a head also has the constraints, delayed goals and inlined calls that precede
//! the first call. Each `work +=` is an estimated cost in nanoseconds, for the portfolio.

use std::mem::ManuallyDrop;

use super::clause_source::ClauseSource;
use super::{Machine, SearchContext};
use crate::search::code::{ClauseBody, HeadInstruction, InlinedCall, Pattern, Register};
use crate::store::{CellKind, Word};

static EMPTY_BODY: ClauseBody =
    ClauseBody { instructions: Vec::new(), moves: Vec::new(), first_call: None };

impl Machine {
    /// Unifies the arguments with the clause or row at `index`, and returns its body. On failure,
    /// the caller must undo the bindings.
    #[inline(always)]
    pub(super) fn match_head<'c>(
        &mut self,
        context: &mut SearchContext,
        source: ClauseSource<'c>,
        index: usize,
    ) -> Option<&'c ClauseBody> {
        self.counts.unifications += 1;
        let body = match source {
            ClauseSource::Facts(table) => {
                self.unify_row(table.get_row(index)).then_some(&EMPTY_BODY)?
            }
            ClauseSource::Bitmask(clauses) | ClauseSource::Hash(_, clauses) => {
                let clause = &clauses[index];
                self.execute_head(context, &clause.head).then_some(&clause.body)?
            }
        };
        self.run_wakeups(context).then_some(body)
    }

    /// A plain loop, because the closure of `all` would not be inlined.
    #[inline(always)]
    fn execute_head(&mut self, context: &mut SearchContext, head: &[HeadInstruction]) -> bool {
        for instruction in head {
            if !self.execute(context, instruction) {
                return false;
            }
        }
        true
    }

    /// `Word::UNBOUND` in `row` is a wildcard.
    #[inline]
    fn unify_row(&mut self, row: &[Word]) -> bool {
        self.heap.work += 2 * row.len() as u64;
        row.iter().zip(&self.registers).all(|(&value, &argument)| match value.is_atom() {
            true => self.heap.unify_atom(argument, value),
            false => value == Word::UNBOUND || self.heap.unify_out_of_line(argument, value),
        })
    }

    #[inline(always)]
    fn read(&self, register: Register) -> Word {
        self.registers[register as usize]
    }

    #[inline(always)]
    fn execute(&mut self, context: &mut SearchContext, instruction: &HeadInstruction) -> bool {
        use HeadInstruction::*;
        match instruction {
            GetConstant(register, atom) => self.heap.unify_atom(self.read(*register), *atom),
            GetGroundTerm(register, cell) => {
                self.heap.unify_out_of_line(self.read(*register), *cell)
            }
            GetValue(left, right) => self.heap.unify(self.read(*left), self.read(*right)),
            GetPair(register, kind, targets) => {
                self.get_pair(self.read(*register), *kind, *targets)
            }
            GetPairUnifyHead(register, kind, [head, tail]) => {
                // The variants are known at compile time, so the inlined matches fold away. Neither
                // owns a `Box`, so `ManuallyDrop` only omits the drop glue.
                let children = [Pattern::UnifyValue(*head), Pattern::UnifyVariable(*tail)];
                self.get_structure(self.read(*register), *kind, &ManuallyDrop::new(children))
            }
            GetStructure(register, kind, children) => {
                self.get_structure(self.read(*register), *kind, children)
            }
            Put(register, pattern) => {
                self.registers[*register as usize] = self.build_pattern(pattern);
                true
            }
            PostDisequality(left, right) => {
                let (left, right) = (self.build_pattern(left), self.build_pattern(right));
                self.heap.post_disequality(left, right)
            }
            PostType(atom_type, term) => {
                let term = self.build_pattern(term);
                self.heap.post_type_constraint(term, *atom_type)
            }
            PostAbsento(absent, term) => {
                let (absent, term) = (self.build_pattern(absent), self.build_pattern(term));
                self.heap.post_absento(absent, term)
            }
            PostInteger(register) => self.heap.post_integer(self.read(*register)),
            SplitDomain { is_upper, includes_pivot } => {
                self.split_domain(context.atoms, *is_upper, *includes_pivot)
            }
            CallOrDelay(id, arguments) => self.call_or_delay(context, *id, arguments),
            CallInlined(call) => self.call_inlined(context, call),
            Fail => false,
        }
    }

    /// Runs the only candidate clause. A call with several candidates is deferred to the body.
    #[inline(never)]
    fn call_inlined(&mut self, context: &mut SearchContext, call: &InlinedCall) -> bool {
        self.heap.work += 3;
        // `DEREF` is false: the head may have made bindings that its failure would undo.
        let candidates = call.index.select::<false>(&self.heap, &mut self.registers);
        // At most one bit is set.
        if candidates & candidates.wrapping_sub(1) == 0 {
            return candidates != 0
                && self.execute_head(context, &call.heads[candidates.trailing_zeros() as usize]);
        }
        self.defer_call(call);
        true
    }

    #[inline]
    fn defer_call(&mut self, call: &InlinedCall) {
        for argument in &call.arguments {
            let argument = self.build_pattern(argument);
            self.heap.deferred_calls.push(argument);
        }
        self.heap.deferred_calls.push(Word::from_number(call.site));
    }

    /// Matches `head` with the given head of each inlined call, and defers a call that has none.
    pub(super) fn replay_head(
        &mut self,
        context: &mut SearchContext,
        head: &[HeadInstruction],
        inlined_heads: &[Option<usize>],
    ) -> bool {
        let mut inlined_heads = inlined_heads.iter().copied();
        let is_match = head.iter().all(|instruction| {
            let instructions = match instruction {
                HeadInstruction::CallInlined(call) => match inlined_heads.next().flatten() {
                    Some(index) => &call.heads[index],
                    None => {
                        self.defer_call(call);
                        return true;
                    }
                },
                other => std::slice::from_ref(other),
            };
            self.execute_head(context, instructions)
        });
        is_match && self.run_wakeups(context)
    }

    #[inline(always)]
    pub(super) fn run_wakeups(&mut self, context: &mut SearchContext) -> bool {
        !self.heap.has_wakeups() || self.wake_goals(context)
    }

    #[inline(always)]
    fn get_pair(&mut self, term: Word, kind: CellKind, targets: [Register; 2]) -> bool {
        let (term, attributes) = self.heap.deref_attributed(term);
        let (head, tail) = if term.has_cell_kind(kind) {
            self.heap.split_cell(term)
        } else if term.is_var() {
            let (head, tail) = (self.heap.push_variable(), self.heap.push_variable());
            let cell = self.heap.push_cell(kind, head, tail);
            self.heap.bind(term, attributes, cell);
            (head, tail)
        } else {
            return false;
        };
        self.registers[targets[0] as usize] = head;
        self.registers[targets[1] as usize] = tail;
        true
    }

    #[inline(always)]
    fn get_structure(&mut self, term: Word, kind: CellKind, children: &[Pattern; 2]) -> bool {
        let (term, attributes) = self.heap.deref_attributed(term);
        if term.has_cell_kind(kind) {
            let (head, tail) = self.heap.split_cell(term);
            return self.match_pattern(head, &children[0])
                && self.match_pattern(tail, &children[1]);
        }
        // A type constraint admits only atoms. Testing it here saves building the structure.
        if !term.is_var() || self.heap.get_type(attributes).is_some() {
            return false;
        }
        let Some(cell) = self.write_cell(term, kind, children) else { return false };
        self.heap.bind(term, attributes, cell);
        true
    }

    /// The outermost cell of a pattern is matched inline, and only inner cells cost a call.
    #[inline(never)]
    fn get_inner_structure(&mut self, term: Word, kind: CellKind, cell: &[Pattern; 2]) -> bool {
        self.get_structure(term, kind, cell)
    }

    /// Read mode.
    #[inline(always)]
    pub(super) fn match_pattern(&mut self, term: Word, pattern: &Pattern) -> bool {
        match pattern {
            Pattern::UnifyVariable(register) => {
                self.registers[*register as usize] = term;
                true
            }
            Pattern::UnifyVoid => true,
            Pattern::UnifyConstant(atom) if atom.is_atom() => self.heap.unify_atom(term, *atom),
            Pattern::UnifyConstant(cell) => self.heap.unify_out_of_line(term, *cell),
            Pattern::UnifyValue(register) => {
                let value = self.read(*register);
                term == value || self.heap.unify_out_of_line(term, value)
            }
            Pattern::UnifyStructure(kind, cell) => self.get_inner_structure(term, *kind, cell),
        }
    }

    /// Write mode: builds `cell`, or returns `None` if `variable` occurs in a `UnifyValue` of it.
    #[inline(always)]
    fn write_cell(&mut self, variable: Word, kind: CellKind, cell: &[Pattern; 2]) -> Option<Word> {
        let head = self.write_pattern(variable, &cell[0])?;
        let tail = self.write_pattern(variable, &cell[1])?;
        Some(self.heap.push_cell(kind, head, tail))
    }

    #[inline(never)]
    fn write_inner(&mut self, variable: Word, kind: CellKind, cell: &[Pattern; 2]) -> Option<Word> {
        self.write_cell(variable, kind, cell)
    }

    #[inline(always)]
    fn write_pattern(&mut self, variable: Word, pattern: &Pattern) -> Option<Word> {
        match pattern {
            Pattern::UnifyStructure(kind, cell) => self.write_inner(variable, *kind, cell),
            Pattern::UnifyValue(register) => match self.heap.deref(self.read(*register)) {
                cell if cell.is_open_cell() => self.heap.check_occurs(variable, cell),
                term => (term != variable).then_some(term),
            },
            leaf => Some(self.build_pattern(leaf)),
        }
    }

    /// Write mode without the occurs check, for a term that no variable is being bound to.
    #[inline(always)]
    pub(super) fn build_pattern(&mut self, pattern: &Pattern) -> Word {
        match pattern {
            Pattern::UnifyValue(register) => self.read(*register),
            Pattern::UnifyConstant(constant) => *constant,
            Pattern::UnifyVariable(register) => {
                let variable = self.heap.push_variable();
                self.registers[*register as usize] = variable;
                variable
            }
            Pattern::UnifyVoid => self.heap.push_variable(),
            Pattern::UnifyStructure(kind, children) => self.build_structure(*kind, children),
        }
    }

    fn build_structure(&mut self, kind: CellKind, children: &[Pattern; 2]) -> Word {
        let (head, tail) = (self.build_pattern(&children[0]), self.build_pattern(&children[1]));
        // The children are dereferenced so that a ground cell gets the ground tag.
        self.heap.push_cell(kind, self.heap.deref(head), self.heap.deref(tail))
    }
}
