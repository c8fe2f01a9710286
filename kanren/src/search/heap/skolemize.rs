//! Skolemization, like Prolog's `numbervars` on a copy: later bindings do not change the result.

use smallvec::SmallVec;

use super::Heap;
use crate::store::{CellKind, Word};

enum CopyTask {
    Term(Word),
    /// Builds a cell from the last two results.
    Cell(CellKind),
}

impl Heap {
    /// `term` with a Skolem constant for each unbound variable, or `None` if the copy would exceed
    /// `cell_budget`, which is decremented for each cell.
    pub fn skolemize(&mut self, term: Word, cell_budget: &mut usize) -> Option<Word> {
        let mut tasks = SmallVec::<CopyTask, 16>::inline([CopyTask::Term(term)]);
        let mut results = SmallVec::<Word, 16>::new();
        while let Some(task) = tasks.pop() {
            let result = match task {
                CopyTask::Cell(kind) => {
                    let (tail, head) = (results.pop()?, results.pop()?);
                    self.push_cell(kind, head, tail)
                }
                CopyTask::Term(term) => match self.deref(term) {
                    term if term.is_var() => Word::from_skolem(self.get_variable_number(term)),
                    term if term.is_ground() => term,
                    cell => {
                        *cell_budget = cell_budget.checked_sub(1)?;
                        self.work += 8;
                        let ((head, tail), kind) = (self.split_cell(cell), cell.get_cell_kind());
                        tasks.extend([
                            CopyTask::Cell(kind),
                            CopyTask::Term(tail),
                            CopyTask::Term(head),
                        ]);
                        continue;
                    }
                },
            };
            results.push(result);
        }
        results.pop()
    }
}
