//! Decides which call sites use directional code, by what it has gained or lost there.
//!
//! A directional call earns its site credit for its steps, and pays for its deoptimization. A site in
//! debt makes general calls, each of which repays a little. One such call can take long, so all debts
//! are also forgiven whenever the work has grown by a quarter.

use super::code::{Address, DirectionalCode, Mode};
use super::compiler::link_variant;
use super::frames::Frames;
use crate::search::code::{CompiledQuery, SiteId};
use crate::store::{AtomTable, Word};

/// A shorter search compiles nothing.
const MIN_WORK: u64 = 20_000;
/// No call from the general machine compiles a variant while the work so far is less than this many
/// times that of compilation.
const COMPILATION_RATIO: u64 = 4;
const MAX_CREDIT: i64 = 256;
/// A site that runs out of credit makes this many general calls for each unit of its last loss.
const BACKOFF_FACTOR: i64 = 32;

#[derive(Clone, Copy)]
struct SiteProfile {
    credit: i64,
    /// An inline cache: the mode of the last call, and its variant.
    variant: Option<(Mode, Address)>,
}

/// A call from the general machine.
#[derive(Clone, Default)]
pub(crate) struct DirectionalCall {
    pub frames: Frames,
    pub mode: Mode,
    /// If so, every value that the call computes is ground.
    pub has_ground_inputs: bool,
    /// The number of general choice points that are older than the call.
    pub choice_index: usize,
    /// The steps of `frames` that the machine has counted.
    pub counted_steps: u64,
}

impl DirectionalCall {
    /// `value` is an input or a result, without a hole.
    #[inline(always)]
    pub fn tag_if_ground(&self, value: Word) -> Word {
        if self.has_ground_inputs && value.is_open_cell() { value.with_ground_tag() } else { value }
    }
}

/// The directional code of one machine, and its use so far.
#[derive(Clone, Default)]
#[expect(clippy::vec_box, reason = "a call moves between the lists each time that it runs")]
pub(crate) struct DirectionalState {
    sites: Vec<SiteProfile>,
    pub code: DirectionalCode,
    /// The total of work at which debts are next forgiven.
    forgiveness_work: u64,
    /// The steps of all failed speculative calls.
    pub wasted_step_count: u64,
    /// The paused calls of the running branch, oldest first.
    pub paused_calls: Vec<Box<DirectionalCall>>,
    /// Ended calls, whose stacks are reused.
    pub spare_calls: Vec<Box<DirectionalCall>>,
}

impl DirectionalState {
    pub fn new(code: &CompiledQuery) -> DirectionalState {
        let profile = SiteProfile { credit: i64::MIN, variant: None };
        DirectionalState {
            sites: vec![profile; code.sites.len()],
            forgiveness_work: MIN_WORK,
            ..DirectionalState::default()
        }
    }

    #[inline(always)]
    pub fn has_credit(&self, site: SiteId) -> bool {
        self.sites[site as usize].credit >= 0
    }

    /// The entry of the variant for a call at `site`, unless compiling it is not yet worth its `work`.
    #[inline(always)]
    pub fn find_entry(
        &mut self,
        program: (&CompiledQuery, &AtomTable),
        (site, mode): (SiteId, Mode),
        work: &mut u64,
    ) -> Option<Address> {
        let cache = &mut self.sites[site as usize].variant;
        if cache.is_none_or(|(cached, _)| cached != mode) {
            if *work < COMPILATION_RATIO * self.code.compilation_work {
                return None;
            }
            *cache = Some((mode, link_variant(&mut self.code, program, (site, mode), work)));
        }
        cache.map(|(_, entry)| entry)
    }

    /// Lets each site try directional code again, if that is due after a total of `work`.
    #[inline]
    pub fn forgive_debts(&mut self, work: u64) {
        if work >= self.forgiveness_work {
            self.forgiveness_work = work + work / 4;
            self.sites.iter_mut().for_each(|site| site.credit = site.credit.max(0));
        }
    }

    /// Returns whether this call at `site` should be directional.
    #[inline(always)]
    pub fn count_call(&mut self, site: SiteId) -> bool {
        let credit = &mut self.sites[site as usize].credit;
        if *credit >= 0 {
            return true;
        }
        *credit += 1;
        false
    }

    #[inline(always)]
    pub fn add_credit(&mut self, site: SiteId, profit: i64) {
        let credit = &mut self.sites[site as usize].credit;
        *credit = match *credit + profit {
            ..0 if profit < 0 => BACKOFF_FACTOR * profit,
            total => total.min(MAX_CREDIT),
        };
    }

    pub fn count_bytes(&self) -> usize {
        let calls = self.paused_calls.iter().chain(&self.spare_calls);
        self.code.count_bytes() + calls.map(|call| call.frames.count_bytes()).sum::<usize>()
    }
}
