//! Skeletons, which are functions with fixed control flow and holes for other lines.
//!
//! They are enumerated bottom-up by size, as in enumerative program synthesis. Bodies with
//! unreachable code or empty blocks are never built.

use itertools::iproduct;
use kanren::Result;
use kanren::backward::pipeline::SharedBudget;

use super::facts::{FactSink, Region, row};
use super::form::Hole;
use super::{Control, ControlFlowGraph, Lifetime, Line, ScopeKind, SkeletonSlot};

impl Line {
    /// A brace stays fixed, and any other line becomes a hole.
    pub fn to_slot(self) -> SkeletonSlot<Line> {
        let hole = match self.control() {
            Control::Entry => self.lifetime().map(Hole::Parameter),
            Control::Next => Some(Hole::Statement),
            Control::Return => self.lifetime().map(Hole::Return),
            Control::Open(_) | Control::Else | Control::Close => None,
        };
        hole.map_or(SkeletonSlot::Fixed(self), SkeletonSlot::Hole)
    }
}

impl SkeletonSlot<Line> {
    pub fn as_line(&self) -> Option<Line> {
        if let SkeletonSlot::Fixed(line) = *self { Some(line) } else { None }
    }

    pub fn as_brace(&self) -> Option<Line> {
        self.as_line().filter(|line| line.control().is_brace())
    }

    pub fn control(&self) -> Control {
        match self {
            SkeletonSlot::Fixed(line) => line.control(),
            SkeletonSlot::Hole(Hole::Parameter(_)) => Control::Entry,
            SkeletonSlot::Hole(Hole::Initializer | Hole::Statement) => Control::Next,
            SkeletonSlot::Hole(Hole::Return(_)) => Control::Return,
        }
    }

    fn lifetime(&self) -> Option<Lifetime> {
        match *self {
            SkeletonSlot::Fixed(line) => line.lifetime(),
            SkeletonSlot::Hole(Hole::Parameter(lifetime) | Hole::Return(lifetime)) => {
                Some(lifetime)
            }
            SkeletonSlot::Hole(Hole::Initializer | Hole::Statement) => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Skeleton {
    pub slots: Vec<SkeletonSlot<Line>>,
}

/// The lifetimes of the parameters, up to renaming.
const SIGNATURES: [&[Lifetime]; 4] =
    [&[], &[Lifetime(0)], &[Lifetime(0), Lifetime(0)], &[Lifetime(0), Lifetime(1)]];

impl Skeleton {
    /// Every skeleton of `size` in which all parameters and simple statements are holes.
    pub fn enumerate(size: usize, budget: &SharedBudget) -> Result<Vec<Skeleton>> {
        let bodies = enumerate_bodies(size, budget)?;
        let signatures = SIGNATURES.into_iter().filter(|parameters| parameters.len() <= size);
        let skeletons = signatures.flat_map(|parameters| {
            bodies[size - parameters.len()].iter().flat_map(|body| body.add_signature(parameters))
        });
        Ok(skeletons.collect())
    }

    /// The size of the functions that fill it.
    pub fn size(&self) -> usize {
        self.slots.iter().filter(|slot| !slot.control().closes_scope()).count()
    }

    pub fn count_scopes(&self) -> usize {
        self.slots.iter().filter(|slot| slot.control().opens_scope()).count()
    }

    pub fn build_cfg(&self) -> ControlFlowGraph {
        ControlFlowGraph::new(self.slots.iter().map(SkeletonSlot::control))
    }

    /// Emits the facts that hold whatever fills the holes.
    pub fn emit_facts(&self, emit: &mut impl FactSink) {
        self.build_cfg().emit_facts(emit);
        for lifetime in self.slots.iter().filter_map(SkeletonSlot::lifetime) {
            emit("lifetime", row![Region::Universal(lifetime)]);
        }
    }
}

/// A sequence of statements, all reachable.
#[derive(Clone, Debug, Default)]
struct SkeletonBody {
    slots: Vec<SkeletonSlot<Line>>,
    always_returns: bool,
}

/// The bodies of each size up to `max_size`, indexed by size.
fn enumerate_bodies(max_size: usize, budget: &SharedBudget) -> Result<Vec<Vec<SkeletonBody>>> {
    let (mut bodies, mut statements) = (vec![vec![SkeletonBody::default()]], vec![Vec::new()]);
    for size in 1..=max_size {
        budget.charge_steps(0)?;
        statements.push(enumerate_statements(size, &bodies));
        let splits =
            (0..size).flat_map(|split| iproduct!(&bodies[split], &statements[size - split]));
        let reachable = splits.filter(|(prefix, _)| !prefix.always_returns);
        let joined = reachable.map(|(prefix, last)| SkeletonBody {
            slots: [&prefix.slots[..], &last.slots].concat(),
            always_returns: last.always_returns,
        });
        bodies.push(joined.collect());
    }
    Ok(bodies)
}

/// The single statements of `size`, given the `bodies` of all smaller sizes.
fn enumerate_statements(size: usize, bodies: &[Vec<SkeletonBody>]) -> Vec<SkeletonBody> {
    if size == 1 {
        let holes = [(Hole::Statement, false), (Hole::Return(Lifetime(0)), true)];
        let build = |(hole, always_returns)| SkeletonBody {
            slots: vec![SkeletonSlot::Hole(hole)],
            always_returns,
        };
        return holes.map(build).into();
    }
    let [separator, close] = [Line::ELSE, Line::CLOSE].map(|line| [SkeletonSlot::Fixed(line)]);
    let headers = Line::iter_headers().map(SkeletonSlot::Fixed);
    let one_armed = iproduct!(headers.clone(), &bodies[size - 1]).map(|(header, body)| {
        let slots = [&[header], &body.slots[..], &close].concat();
        let is_block = header.control() == Control::Open(ScopeKind::Block);
        SkeletonBody { slots, always_returns: is_block && body.always_returns }
    });
    let is_conditional =
        |slot: &SkeletonSlot<Line>| slot.control() == Control::Open(ScopeKind::Conditional);
    let arms = (1..size - 1).flat_map(|split| iproduct!(&bodies[split], &bodies[size - 1 - split]));
    let conditionals = iproduct!(headers.filter(is_conditional), arms);
    let two_armed = conditionals.map(|(header, (first, second))| SkeletonBody {
        slots: [&[header], &first.slots[..], &separator, &second.slots, &close].concat(),
        always_returns: first.always_returns && second.always_returns,
    });
    one_armed.chain(two_armed).collect()
}

impl SkeletonBody {
    /// One skeleton for each lifetime of the return type: a parameter's or a fresh one. A body
    /// without `return` gives one skeleton, and a body that returns on only some paths gives none.
    fn add_signature(&self, parameters: &[Lifetime]) -> impl Iterator<Item = Skeleton> {
        let is_return = |slot: &SkeletonSlot<Line>| slot.control() == Control::Return;
        let lifetime_count = match self.always_returns {
            true => parameters.last().map_or(1, |last| last.0 + 2),
            false => u8::from(!self.slots.iter().any(is_return)),
        };
        (0..lifetime_count).map(move |index| {
            let return_hole = SkeletonSlot::Hole(Hole::Return(Lifetime(index)));
            let body =
                self.slots.iter().map(|slot| if is_return(slot) { return_hole } else { *slot });
            let parameters =
                parameters.iter().copied().map(Hole::Parameter).map(SkeletonSlot::Hole);
            Skeleton { slots: parameters.chain(body).collect() }
        })
    }
}
