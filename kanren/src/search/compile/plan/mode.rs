//! The abstract domain of the mode analysis: how far a term is instantiated.

use std::fmt;

/// A set of a clause's variables. Those past the 128th share bits, which only loses precision.
pub(super) type VariableSet = u128;

/// Three sets, each a subset of the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Instantiation<S> {
    pub ground: S,
    /// Closed lists of closed lists, such as a board of unknown digits.
    pub nested: S,
    /// Terms whose spine, the chain of last children, does not end in a variable.
    pub closed: S,
}

/// The instantiation of a call's arguments. Those past the 64th count as free.
pub(super) type Mode = Instantiation<u64>;
/// The instantiation of a clause's variables.
pub(super) type AbstractStore = Instantiation<VariableSet>;

/// What the instantiation of a term depends on.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TermShape {
    pub variables: VariableSet,
    /// The variable that ends its spine, if one does.
    pub tail: VariableSet,
    /// The variables that end the spines of its elements.
    pub element_tails: VariableSet,
    /// The number of cells that contain a variable.
    pub size: u32,
}

impl TermShape {
    pub fn from_variable(variable: VariableSet) -> TermShape {
        TermShape { variables: variable, tail: variable, ..TermShape::default() }
    }

    pub fn from_children(head: TermShape, rest: TermShape) -> TermShape {
        TermShape {
            variables: head.variables | rest.variables,
            tail: rest.tail,
            element_tails: head.tail | rest.element_tails,
            size: head.size.saturating_add(rest.size).saturating_add(1),
        }
    }

    /// Whether it is at least as large as `other`, which has variables, under every substitution.
    pub fn covers(&self, other: &TermShape) -> bool {
        other.variables != 0 && other.variables & !self.variables == 0 && self.size >= other.size
    }
}

impl Mode {
    pub fn from_ground_arguments(arity: usize) -> Mode {
        let all = u64::MAX.unbounded_shr(64 - arity.min(64) as u32);
        Mode { ground: all, nested: all, closed: all }
    }

    pub fn intersect(self, other: Mode) -> Mode {
        Mode {
            ground: self.ground & other.ground,
            nested: self.nested & other.nested,
            closed: self.closed & other.closed,
        }
    }

    /// The first `arity` arguments, as in `ground, free`.
    pub fn display(self, arity: usize) -> impl fmt::Display {
        let get_name = move |index| {
            let sets = [self.ground, self.nested, self.closed];
            let count = sets.into_iter().filter(|&set| contains(set, index)).count();
            ["free", "closed", "nested", "ground"][count]
        };
        itertools::join((0..arity).map(get_name), ", ")
    }
}

/// Whether the argument `index` is in `arguments`.
pub(super) fn contains(arguments: u64, index: usize) -> bool {
    index < 64 && arguments >> index & 1 == 1
}

impl AbstractStore {
    pub fn is_ground(&self, variables: VariableSet) -> bool {
        variables & !self.ground == 0
    }

    pub fn set_ground(&mut self, variables: VariableSet) {
        self.ground |= variables;
        self.nested |= variables;
        self.closed |= variables;
    }

    pub fn get_mode(&self, arguments: &[TermShape]) -> Mode {
        let mut mode = Mode::default();
        for (index, shape) in (0..64).zip(arguments) {
            let is_nested = shape.tail & !self.nested | shape.element_tails & !self.closed == 0;
            mode.ground |= u64::from(self.is_ground(shape.variables)) << index;
            mode.nested |= u64::from(is_nested) << index;
            mode.closed |= u64::from(shape.tail & !self.closed == 0) << index;
        }
        mode
    }

    /// Records that `arguments` are at least as instantiated as `mode`.
    pub fn assume_mode(&mut self, arguments: &[TermShape], mode: Mode) {
        for (index, shape) in arguments.iter().enumerate() {
            if contains(mode.ground, index) {
                self.set_ground(shape.variables);
            } else if contains(mode.nested, index) {
                self.nested |= shape.tail;
                self.closed |= shape.tail | shape.element_tails;
            } else if contains(mode.closed, index) {
                self.closed |= shape.tail;
            }
        }
    }

    /// The variables that are instantiated differently in `other`.
    pub fn find_changes(&self, other: &AbstractStore) -> VariableSet {
        self.ground ^ other.ground | self.nested ^ other.nested | self.closed ^ other.closed
    }
}
