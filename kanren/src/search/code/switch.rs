//! Argument indexing, after the WAM's `switch_on_term` and `switch_on_constant`.
//!
//! It covers every argument and their subterms, not only the first argument. A switch yields a
//! bitmask of candidate clauses instead of a jump, and the masks are intersected. Indexing only
//! saves work: the head of each candidate still runs in full.

use crate::search::heap::Heap;
use crate::store::Word;

pub(crate) type Register = u32;
/// A set of clauses, with one bit for each.
pub(crate) type ClauseMask = u64;

#[derive(Debug, Default)]
pub(crate) struct BitmaskIndex {
    pub all: ClauseMask,
    pub switches: Box<[(Register, TermSwitch)]>,
    pub equality_switches: Box<[EqualitySwitch]>,
    pub order_switches: Box<[OrderSwitch]>,
}

impl BitmaskIndex {
    /// With `DEREF`, the registers that it reads are left dereferenced. That is sound only while
    /// there is no binding that the failure of a clause would undo.
    #[inline(always)]
    pub fn select<const DEREF: bool>(&self, heap: &Heap, registers: &mut [Word]) -> ClauseMask {
        let mut mask = self.all;
        for (register, switch) in &self.switches {
            let argument = &mut registers[*register as usize];
            let (term, attributes) = heap.deref_attributed(*argument);
            if DEREF {
                *argument = term;
            }
            mask &= switch.select(heap, term, attributes);
            if mask & mask.wrapping_sub(1) == 0 {
                return mask;
            }
        }
        for switch in &self.equality_switches {
            mask &= switch.select(heap, registers);
        }
        for switch in &self.order_switches {
            mask &= switch.select(heap, registers);
        }
        mask
    }
}

/// The candidate clauses for each term at one path.
#[derive(Debug)]
pub(crate) struct TermSwitch {
    /// For the atoms that some clause has at this path.
    pub by_atom: AtomMasks,
    pub by_tag: [ClauseMask; 16],
    /// For an unbound variable with a type constraint.
    pub by_type: [ClauseMask; 3],
    /// For the head and the tail of a cell.
    pub children: [Option<Box<TermSwitch>>; 2],
}

impl TermSwitch {
    #[inline(always)]
    fn select(&self, heap: &Heap, term: Word, attributes: Word) -> ClauseMask {
        let by_tag = self.by_tag[term.tag_bits() as usize];
        if term.is_atom() {
            self.by_atom.get(term).unwrap_or(by_tag)
        } else if term.is_var() {
            heap.get_type(attributes).map_or(by_tag, |atom_type| self.by_type[atom_type as usize])
        } else if matches!(self.children, [None, None]) {
            by_tag
        } else {
            by_tag & self.select_by_children(heap, term)
        }
    }

    fn select_by_children(&self, heap: &Heap, cell: Word) -> ClauseMask {
        let (head, tail) = heap.split_cell(cell);
        let select = |switch: &Option<Box<TermSwitch>>, child| {
            let Some(switch) = switch else { return ClauseMask::MAX };
            let (term, attributes) = heap.deref_attributed(child);
            switch.select(heap, term, attributes)
        };
        select(&self.children[0], head) & select(&self.children[1], tail)
    }
}

/// A hash table with linear probing. Atoms are numbered densely, so their low bits are the hash.
#[derive(Clone, Debug)]
pub(crate) struct AtomMasks(Box<[(Word, ClauseMask)]>);

impl AtomMasks {
    const VACANT: Word = Word::UNBOUND;

    pub fn new(entries: &[(Word, ClauseMask)]) -> AtomMasks {
        let capacity = (3 * entries.len()).next_power_of_two();
        let mut masks = AtomMasks(vec![(AtomMasks::VACANT, 0); capacity].into());
        for &(atom, mask) in entries {
            masks.0[masks.find_slot(atom)] = (atom, mask);
        }
        masks
    }

    #[inline(always)]
    fn find_slot(&self, atom: Word) -> usize {
        let last = self.0.len() - 1;
        let mut slot = atom.address() & last;
        while self.0[slot].0 != atom && self.0[slot].0 != AtomMasks::VACANT {
            slot = (slot + 1) & last;
        }
        slot
    }

    #[inline(always)]
    pub fn get(&self, atom: Word) -> Option<ClauseMask> {
        let (key, mask) = self.0[self.find_slot(atom)];
        (key == atom).then_some(mask)
    }
}

/// A switch on two subterms that some clauses unify and others disunify.
#[derive(Debug)]
pub(crate) struct EqualitySwitch {
    pub paths: [ArgumentPath; 2],
    pub if_equal: ClauseMask,
    pub if_different: ClauseMask,
}

impl EqualitySwitch {
    #[inline(always)]
    fn select(&self, heap: &Heap, registers: &[Word]) -> ClauseMask {
        let [left, right] = self.paths;
        match (left.get_subterm(heap, registers), right.get_subterm(heap, registers)) {
            (Some(left), Some(right)) if left == right => self.if_equal,
            (Some(left), Some(right)) if left.is_atom() && right.is_atom() => self.if_different,
            _ => ClauseMask::MAX,
        }
    }
}

/// A switch on the order of two small integers that some clauses compare.
#[derive(Debug)]
pub(crate) struct OrderSwitch {
    pub operands: [SwitchOperand; 2],
    pub if_less: ClauseMask,
    pub otherwise: ClauseMask,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SwitchOperand {
    Subterm(ArgumentPath),
    Constant(Word),
}

impl OrderSwitch {
    #[inline(never)]
    fn select(&self, heap: &Heap, registers: &[Word]) -> ClauseMask {
        let get_value = |index: usize| match self.operands[index] {
            SwitchOperand::Subterm(path) => path.get_subterm(heap, registers)?.to_small_int(),
            SwitchOperand::Constant(constant) => constant.to_small_int(),
        };
        match (get_value(0), get_value(1)) {
            (Some(left), Some(right)) if left < right => self.if_less,
            (Some(_), Some(_)) => self.otherwise,
            _ => ClauseMask::MAX,
        }
    }
}

/// The position of a subterm within an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ArgumentPath {
    pub depth: u8,
    pub argument: Register,
    /// One bit for each level, lowest first: 0 for the head and 1 for the tail.
    directions: u8,
}

impl ArgumentPath {
    const MAX_DEPTH: u8 = 4;

    pub fn new(argument: Register) -> ArgumentPath {
        ArgumentPath { depth: 0, argument, directions: 0 }
    }

    /// The path to the head (0) or tail (1) of the cell at this path, unless it is too deep.
    pub fn to_child(self, child: usize) -> Option<ArgumentPath> {
        let (depth, directions) = (self.depth + 1, self.directions | (child as u8) << self.depth);
        (depth <= Self::MAX_DEPTH).then_some(ArgumentPath { depth, directions, ..self })
    }

    #[inline(always)]
    pub fn get_subterm(self, heap: &Heap, registers: &[Word]) -> Option<Word> {
        let mut term = heap.deref(registers[self.argument as usize]);
        for level in 0..self.depth {
            let (head, tail) = term.is_cell().then(|| heap.split_cell(term))?;
            term = heap.deref(if self.directions >> level & 1 == 0 { head } else { tail });
        }
        Some(term)
    }
}
