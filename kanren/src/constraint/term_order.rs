//! The order in which the terms of constraints print, which is faster-miniKanren's.

use std::cmp::Ordering;

use crate::term::{Atom, Term, Token, Var};

/// By variable, then by term.
pub(super) fn compare_bindings(left: &(Var, Term), right: &(Var, Term)) -> Ordering {
    compare_vars(left.0, right.0).then_with(|| compare_terms(&left.1, &right.1))
}

/// By printed name, so that `_.10` precedes `_.2`.
pub(super) fn compare_vars(left: Var, right: Var) -> Ordering {
    let padded = |var: Var| {
        let digits = var.0.checked_ilog10().unwrap_or(0);
        (u64::from(var.0) * 10u64.pow(9 - digits), digits)
    };
    padded(left).cmp(&padded(right))
}

/// Comparing tokens in prefix order compares heads before tails. No term is a prefix of another.
pub(super) fn compare_terms(left: &Term, right: &Term) -> Ordering {
    let zipped = left.as_ref().tokens().zip(right.as_ref().tokens());
    find_first_unequal(zipped.map(|(left, right)| compare_tokens(left, right)))
}

fn compare_tokens(left: &Token, right: &Token) -> Ordering {
    match (left, right) {
        (Token::Var(left), Token::Var(right)) => compare_vars(*left, *right),
        (Token::Var(var), Token::Atom(atom)) => compare_var_and_atom(*var, atom),
        (Token::Atom(atom), Token::Var(var)) => compare_var_and_atom(*var, atom).reverse(),
        _ => left.cmp(right),
    }
}

/// A variable sorts where the symbol of its printed name would.
fn compare_var_and_atom(var: Var, atom: &Atom) -> Ordering {
    match atom {
        Atom::Int(_) | Atom::Str(_) => Ordering::Greater,
        Atom::Symbol(name) if name.starts_with("_.") => {
            var.0.to_string().as_str().cmp(&name[2..]).then(Ordering::Less)
        }
        Atom::Symbol(name) => "_.".cmp(name),
        Atom::Bool(_) | Atom::Nil => Ordering::Less,
    }
}

pub(super) fn find_first_unequal(mut orderings: impl Iterator<Item = Ordering>) -> Ordering {
    orderings.find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
}
