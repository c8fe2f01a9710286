//! Lookups in `rules/conflicts.kr`, which is evaluated when the first loan error is reported.

use std::sync::LazyLock;

use kanren::fixpoint::{Evaluator, Plan};
use kanren::{Atom, Name, Program, Term};

use crate::rules::{find_relation, load_built_in};
use crate::rustc::mir::AccessKind;

static FORBIDS: LazyLock<Vec<Vec<Term>>> = LazyLock::new(|| evaluate_relation("forbids"));
static CODES: LazyLock<Vec<Vec<Term>>> = LazyLock::new(|| evaluate_relation("conflict_code"));

fn evaluate_relation(name: &str) -> Vec<Vec<Term>> {
    let mut program = Program::empty();
    let rows = load_built_in(&mut program, "conflicts.kr").and_then(|()| {
        let id = find_relation(&program, name)?;
        Evaluator::new(&Plan::new(&program, &[id])?).start_empty().collect_rows(id)
    });
    rows.expect("conflicts.kr is valid")
}

/// The symbol that stands for `kind` in the rules, as an action or as the kind of a loan.
pub fn get_symbol(kind: AccessKind) -> &'static str {
    match kind {
        AccessKind::Copy | AccessKind::ShallowRead => "copy",
        AccessKind::Move => "move",
        AccessKind::SharedBorrow => "shared",
        AccessKind::MutableBorrow => "mutable",
        AccessKind::FakeBorrow => "fake",
        AccessKind::Store => "write",
        AccessKind::Drop | AccessKind::StorageDead => "death",
        AccessKind::FakeRead | AccessKind::Mention => "none",
    }
}

pub fn is_forbidden(borrow: AccessKind, access: AccessKind) -> bool {
    let mutability = if borrow == AccessKind::MutableBorrow { "mutable" } else { "shared" };
    let key = [mutability, get_symbol(access)].map(Term::symbol);
    FORBIDS.iter().any(|row| row.starts_with(&key))
}

/// Edited rules can issue a loan where there is no borrow. It counts as shared.
pub fn find_error_code(loan: &str, action: &str) -> Option<Name> {
    let find_row = |loan| CODES.iter().find(|row| row[..2] == [loan, action].map(Term::symbol));
    let row = find_row(loan).or_else(|| find_row("shared"))?;
    if let Atom::Symbol(code) = row[2].as_atom()? { Some(code.clone()) } else { None }
}

pub fn is_conflict_code(code: &str) -> bool {
    CODES.iter().any(|row| row[2] == Term::symbol(code))
}
