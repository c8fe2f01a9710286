//! The rank of a pending call, and its cache.

use crate::search::heap::Heap;
use crate::search::selection::norm::NormValue;
use crate::store::Word;

/// How many subterms of each argument, in prefix order, are searched for variables to watch.
const MAX_VISITS: usize = 7;

/// From best to worst. A *plateau step* is defined in [`progress`](super::progress).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// The call fails, or creates no choice point.
    Determinate,
    /// Progress on a ground term or a closed spine, a plateau step with a ground argument, or a
    /// non-recursive call with at least half of its arguments bound.
    Bound,
    /// A tabled call that would otherwise be preferred.
    Tabled,
    NonRecursive,
    /// Progress on an open spine.
    Open,
    /// A first call with unbound recursion arguments, or a plateau step without a ground one.
    Free,
    /// Nondeterminate, and not measured because a preferred call is to its left.
    Unranked,
    NoProgress,
}

impl Rank {
    pub const ALL: [Rank; 8] = {
        use Rank::*;
        [Determinate, Bound, Tabled, NonRecursive, Open, Free, Unranked, NoProgress]
    };

    /// Whether only a determinate call can go ahead of it.
    pub fn is_preferred(self) -> bool {
        self <= Rank::Bound
    }

    /// Whether the written order may diverge if it runs the call first.
    pub fn is_suspect(self) -> bool {
        self > Rank::Tabled
    }
}

/// A cached rank, which is valid until one of a few watched variables is bound. It is nil, or a
/// heap record of the rank, a count of norms, the norms and the watched variables.
#[derive(Clone, Copy)]
pub(super) struct RankMemo(pub Word);

impl RankMemo {
    pub const NONE: RankMemo = RankMemo(Word::NIL);

    /// `fields` is scratch space.
    pub fn new(
        heap: &mut Heap,
        rank: Rank,
        norms: &[NormValue],
        arguments: &[Word],
        fields: &mut Vec<Word>,
    ) -> Self {
        fields.clear();
        norms.iter().for_each(|norm| fields.extend(norm.to_words()));
        fields.extend(norms.iter().map(|norm| norm.last_variable).filter(|word| word.is_var()));
        for &argument in arguments {
            collect_variables(heap, argument, &mut { MAX_VISITS }, fields);
        }
        heap.work += 10 + fields.len() as u64;
        Self(heap.push_record(
            [Word::from_number(rank as u32), Word::from_number(norms.len() as u32)],
            fields,
        ))
    }

    /// The rank, if no watched variable has been bound since.
    #[inline(always)]
    pub fn get_rank(self, heap: &Heap) -> Option<Rank> {
        let fields = (self.0 != Word::NIL).then(|| heap.get_fields(self.0))?;
        let variables = &fields[2 + 3 * fields[1].address()..];
        let is_valid =
            variables.iter().all(|&var| var.is_var() && !heap.read_variable(var).is_binding());
        is_valid.then(|| Rank::ALL[fields[0].address()])
    }

    /// The norm of the recursion argument `index`.
    #[inline]
    pub fn get_norm(self, heap: &Heap, index: usize) -> NormValue {
        let fields = (self.0 != Word::NIL).then(|| heap.get_fields(self.0));
        let fields = fields.filter(|fields| index < fields[1].address());
        let words = fields.and_then(|fields| fields[2 + 3 * index..].first_chunk());
        words.map_or(NormValue::NONE, |words| NormValue::from_words(*words))
    }
}

fn collect_variables(heap: &Heap, mut term: Word, budget: &mut usize, found: &mut Vec<Word>) {
    while *budget > 0 {
        *budget -= 1;
        term = heap.deref(term);
        if !term.is_open_cell() {
            return found.extend(term.is_var().then_some(term));
        }
        let head;
        (head, term) = heap.split_cell(term);
        collect_variables(heap, head, budget, found);
    }
}
