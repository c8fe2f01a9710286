//! The values that abduction tries for the literals that it cannot run backward.

use indexmap::IndexSet;

use crate::constraint::Constraint;
use crate::error::Diagnostic;
use crate::ir::{Clause, Goal};
use crate::term::{Atom, Term, TermRef};

/// A summary of the clauses that have opaque literals, and of the searched clauses that they call.
#[derive(Debug, Default)]
pub struct OpaqueClauses {
    constants: IndexSet<Term>,
    /// Whether they compare or compute with integers, which then cannot be renamed.
    pub has_arithmetic: bool,
    /// The warning that results may be missing because of the first one.
    pub warning: Option<Diagnostic>,
}

impl OpaqueClauses {
    /// The terms to try in any column: the constants, and with arithmetic the adjacent integers.
    pub fn iter_terms(&self) -> impl Iterator<Item = Term> {
        let integers =
            self.constants.iter().filter_map(Term::as_integer).filter(|_| self.has_arithmetic);
        let neighbors =
            integers.flat_map(|value| [value.saturating_sub(1), value.saturating_add(1)]);
        self.constants.iter().cloned().chain(neighbors.map(Term::from))
    }

    /// Adds `clause`, which need not be normalized.
    pub fn add_clause(&mut self, clause: &Clause) {
        let goals = || Goal::walk(&clause.body);
        self.has_arithmetic |= goals().any(|goal| {
            matches!(goal, Goal::Constraint(Constraint::Compare(_), ..) | Goal::Arithmetic(..))
        });
        let terms = clause.head.iter().chain(goals().flat_map(Goal::terms));
        let atoms = terms.flat_map(|term| term.as_ref().subterms()).flat_map(TermRef::as_atom);
        self.constants.extend(atoms.filter(|atom| **atom != Atom::Nil).cloned().map(Term::from));
        self.warning.get_or_insert_with(|| {
            let message =
                "some minimal sets may be missing: this rule cannot be run backward in full";
            let help = "only new atoms, a few integers and the constants of the rules are tried. \
                Every set that is given is checked, and is minimal";
            Diagnostic::new(message).at(&clause.span).help(help)
        });
    }
}
