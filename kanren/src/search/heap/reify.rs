//! miniKanren's reification: copies terms and their residual constraints out of the heap, with
//! variables numbered by first occurrence. It is iterative, and a limit can interrupt it.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::Heap;
use super::attributed::Suspension;
use crate::constraint::Residual;
use crate::limits::{Cutoff, WorkMeter};
use crate::store::{AtomTable, CellKind, Tag, Word};
use crate::term::{Term, TermBuffer, Token, Var};

/// The words for a pair and for a truncated subterm in [`FlatTerms`].
const PAIR: Word = Word::new(Tag::Pair, 0);
const ELLIPSIS: Word = Word::UNBOUND;
const WORDS_PER_CHARGE: usize = 1 << 12;
/// The memory for one word of [`FlatTerms`] and its token in a [`Term`]. Splitting several terms
/// from one sequence doubles it.
const BYTES_PER_TOKEN: usize = size_of::<Word>() + Term::BYTES_PER_TOKEN;

/// Terms in prefix order, with one word for each [`Token`] and no pointer into the heap.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct FlatTerms(pub FlatWords);

/// A small answer needs no allocation.
type FlatWords = SmallVec<Word, 8>;

impl FlatTerms {
    pub fn to_terms(&self, atoms: &AtomTable, mode: ReifyMode) -> Result<Vec<Term>, Cutoff> {
        let mut buffer = TermBuffer::with_capacity(self.0.len());
        for words in self.0.chunks(WORDS_PER_CHARGE) {
            if let ReifyMode::Complete(meter) = mode {
                meter.charge_work(words.len())?;
            }
            buffer.extend(words.iter().map(|&word| match word {
                PAIR => Token::Pair,
                ELLIPSIS => Token::Atom(crate::term::Atom::Symbol("…".into())),
                _ if word.is_var() => Token::Var(Var(word.payload())),
                _ => atoms.get_token(word),
            }));
        }
        Ok(buffer.into_terms())
    }
}

#[derive(Clone, Copy)]
pub(crate) enum ReifyMode<'a> {
    Complete(&'a WorkMeter<'a>),
    /// About this many tokens of each term. Variables keep their numbers in the branch.
    Truncated(usize),
}

/// Reifies the terms of one answer or call, with one numbering of their variables.
pub(crate) struct Reifier<'a> {
    heap: &'a mut Heap,
    atoms: &'a AtomTable,
    mode: ReifyMode<'a>,
    variables: IndexSet<Word, FxBuildHasher>,
    /// The `variables` from this index on are existential: they occur only in constraints.
    visible_count: usize,
}

impl<'a> Reifier<'a> {
    pub fn new(heap: &'a mut Heap, atoms: &'a AtomTable, mode: ReifyMode<'a>) -> Reifier<'a> {
        Reifier { heap, atoms, mode, variables: IndexSet::default(), visible_count: 0 }
    }

    pub fn reify(&mut self, terms: &[Word]) -> Result<Vec<Term>, Cutoff> {
        self.reify_flat(terms)?.to_terms(self.atoms, self.mode)
    }

    fn reify_term(&mut self, term: Word) -> Result<Term, Cutoff> {
        Ok(self.reify(&[term])?.swap_remove(0))
    }

    pub fn reify_flat(&mut self, terms: &[Word]) -> Result<FlatTerms, Cutoff> {
        let mut words = FlatWords::new();
        let token_bytes = BYTES_PER_TOKEN * terms.len().min(2);
        for &term in terms {
            let result = self.append_term(term, &mut words, token_bytes);
            result.inspect_err(|_| self.heap.term_stack.clear())?;
        }
        self.heap.work += 4 * words.len() as u64;
        Ok(FlatTerms(words))
    }

    fn append_term(
        &mut self,
        term: Word,
        words: &mut FlatWords,
        token_bytes: usize,
    ) -> Result<(), Cutoff> {
        let mut next_check = match self.mode {
            ReifyMode::Complete(_) => words.len() + WORDS_PER_CHARGE,
            ReifyMode::Truncated(token_count) => words.len() + token_count,
        };
        let mut next = Some(term);
        while let Some(term) = next.take().or_else(|| self.heap.term_stack.pop()) {
            let term = self.heap.deref(term);
            if !term.is_cell() {
                words.push(if term.is_var() { self.number_variable(term) } else { term });
                continue;
            }
            let (head, tail) = self.heap.split_cell(term);
            let is_pair = term.get_cell_kind() == CellKind::Pair;
            if words.len() >= next_check && (is_pair || head.is_functor()) {
                let ReifyMode::Complete(meter) = self.mode else {
                    words.push(ELLIPSIS);
                    continue;
                };
                meter.charge_memory(WORDS_PER_CHARGE * token_bytes)?;
                next_check += WORDS_PER_CHARGE;
            }
            if is_pair {
                words.push(PAIR);
            }
            if !tail.is_functor() {
                self.heap.term_stack.push(tail);
            }
            next = Some(head);
        }
        Ok(())
    }

    fn number_variable(&mut self, variable: Word) -> Word {
        let number = match self.mode {
            ReifyMode::Complete(_) => self.variables.insert_full(variable).0,
            ReifyMode::Truncated(_) => self.heap.get_variable_number(variable) as usize,
        };
        Word::new(Tag::Var, number)
    }

    /// Adds to `output` the constraints on the variables that have been reified so far.
    pub fn collect_residuals(
        &mut self,
        meter: &WorkMeter,
        output: &mut Vec<Residual>,
    ) -> Result<(), Cutoff> {
        let mut charged_work = self.heap.work;
        let mut add_residual = |residual: Option<Residual>, work: u64| {
            meter.charge_work((work - std::mem::replace(&mut charged_work, work)) as usize)?;
            meter.charge_memory(residual.as_ref().map_or(0, Residual::estimate_memory))?;
            output.extend(residual);
            Ok::<(), Cutoff>(())
        };
        self.visible_count = self.variables.len();
        for index in 0..self.visible_count {
            let (variable, var) = (self.variables[index], Var(index as u32));
            let contents = self.heap.read_variable(variable);
            let attributes = self.heap.decode_attributes(contents);
            let atom_type = self.heap.get_type(contents);
            if let Some(atom_type) = atom_type {
                add_residual(Some(Residual::Type(atom_type, var)), self.heap.work)?;
            }
            for suspension in self.heap.iter_list(attributes.suspensions).collect::<Vec<_>>() {
                let find_index = |term| self.variables.get_index_of(&self.heap.deref(term));
                let is_earlier = |term| find_index(term).is_some_and(|other| other < index);
                let sides = match self.heap.decode_suspension(suspension) {
                    // An earlier variable has already reported the symmetric suspension.
                    Suspension::DiffersFrom(other) if !is_earlier(other) => (variable, other),
                    Suspension::Disequality(left, right) => (left, right),
                    Suspension::DiffersFrom(_)
                    | Suspension::Goal(_)
                    | Suspension::Propagator(_) => continue,
                };
                add_residual(self.reify_disequality(sides)?, self.heap.work)?;
            }
            for absent in self.heap.iter_list(attributes.absent_terms).collect::<Vec<_>>() {
                // An atom has no proper subterm, so `absento` on a typed variable is a disequality.
                let residual = match atom_type {
                    Some(_) => self.reify_disequality((variable, absent))?,
                    None => Some(Residual::Absento(self.reify_term(absent)?, var)),
                };
                add_residual(residual, self.heap.work)?;
            }
        }
        Ok(())
    }

    /// Returns `None` if the disequality is satisfiable for all values of the visible variables.
    fn reify_disequality(&mut self, sides: (Word, Word)) -> Result<Option<Residual>, Cutoff> {
        let ((left, right), mut unifier) = (sides, SmallVec::<(Word, Word), 2>::new());
        self.heap.visit_unifier(left, right, |_, variable, value| unifier.push((variable, value)));
        let mut pairs = Vec::with_capacity(unifier.len());
        for (variable, value) in unifier.into_iter().rev() {
            let is_visible = |&index: &usize| index < self.visible_count;
            let find_visible = |term| self.variables.get_index_of(&term).filter(is_visible);
            let existential = self.heap.find_variable(value, |term| find_visible(term).is_none());
            let (Some(index), None) = (find_visible(variable), existential) else {
                return Ok(None);
            };
            pairs.push((Var(index as u32), self.reify_term(value)?));
        }
        Ok((!pairs.is_empty()).then_some(Residual::Disequality(pairs)))
    }
}
