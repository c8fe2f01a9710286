//! The solved form of a set of equations: its idempotent most general unifier, made canonical.

use std::collections::BTreeMap;

use super::term_order::{compare_bindings, compare_vars};
use crate::limits::{Cutoff, WorkMeter};
use crate::term::{Term, TermRef, Token, Var};

/// Equations in solved form: no variable on the left occurs on the right, and of variables that
/// are merely equal to each other the lowest stays free. They are sorted by variable.
///
/// Equivalent sets of equations therefore have equal solutions.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SolvedForm(Vec<(Var, Term)>);

impl SolvedForm {
    /// Solves equations that have a solution, which can be exponentially larger than they are.
    pub fn new(mut pairs: Vec<(Var, Term)>, meter: &WorkMeter) -> Result<SolvedForm, Cutoff> {
        if let [(var, term)] = &mut pairs[..] {
            if let Some(higher) = term.as_var().filter(|other| other > var) {
                (*var, *term) = (higher, (*var).into());
            }
            return Ok(SolvedForm(pairs));
        }
        let sides: Vec<Term> = pairs.iter().map(|(var, _)| (*var).into()).collect();
        let mut substitution = Substitution::default();
        for (side, (_, term)) in sides.iter().zip(&pairs) {
            substitution.unify(side.as_ref(), term.as_ref(), meter)?;
        }
        substitution.into_pairs(meter).map(SolvedForm)
    }

    pub fn pairs(&self) -> &[(Var, Term)] {
        &self.0
    }

    /// Whether every solution of these equations solves the others.
    pub fn implies(&self, other: &SolvedForm, meter: &WorkMeter) -> Result<bool, Cutoff> {
        for (var, term) in &other.0 {
            meter.charge_work(term.estimate_memory())?;
            // The tokens are compared as they come, since the whole term may be quadratically larger.
            let var = Token::Var(*var);
            let right = term.as_ref().tokens().flat_map(|token| self.substitute_token(token));
            let mut compared = 0;
            let is_equal = self.substitute_token(&var).inspect(|_| compared += 1).eq(right);
            meter.charge_work(compared)?;
            if !is_equal {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The tokens of the value of a variable that is bound here, or else the token itself.
    fn substitute_token<'a>(&'a self, token: &'a Token) -> impl Iterator<Item = &'a Token> {
        let index = match token {
            Token::Var(var) => self.0.binary_search_by_key(var, |(bound, _)| *bound).ok(),
            _ => None,
        };
        let value = index.into_iter().flat_map(|index| self.0[index].1.as_ref().tokens());
        value.chain(index.is_none().then_some(token))
    }

    /// The pairs as they print: sorted, with the earlier of two variables first.
    pub fn into_printed(mut self) -> Vec<(Var, Term)> {
        for (var, term) in &mut self.0 {
            if let Some(earlier) = term.as_var().filter(|other| compare_vars(*other, *var).is_lt())
            {
                (*var, *term) = (earlier, (*var).into());
            }
        }
        self.0.sort_unstable_by(compare_bindings);
        self.0
    }
}

/// A triangular substitution.
#[derive(Default)]
struct Substitution<'a>(BTreeMap<Var, TermRef<'a>>);

impl<'a> Substitution<'a> {
    fn unify(
        &mut self,
        left: TermRef<'a>,
        right: TermRef<'a>,
        meter: &WorkMeter,
    ) -> Result<(), Cutoff> {
        let mut stack = vec![(left, right)];
        while let Some((left, right)) = stack.pop() {
            meter.charge_work(size_of::<Term>())?;
            let (left, right) = (self.walk(left), self.walk(right));
            // `None` is less than any variable, so a variable is also bound to a structure.
            let (higher, lower) =
                if left.as_var() > right.as_var() { (left, right) } else { (right, left) };
            match higher.as_var() {
                None => stack.extend(left.parts().zip(right.parts())),
                Some(var) if higher != lower => drop(self.0.insert(var, lower)),
                Some(_) => {}
            }
        }
        Ok(())
    }

    /// Follows a chain of variables to its end, and shortens it for the next walk.
    fn walk(&mut self, start: TermRef<'a>) -> TermRef<'a> {
        let next = |term: &TermRef<'a>| self.0.get(&term.as_var()?).copied();
        let end = std::iter::successors(Some(start), next).last().unwrap_or(start);
        let mut link = start;
        while let Some(value) = link.as_var().and_then(|var| self.0.get_mut(&var)) {
            link = std::mem::replace(value, end);
        }
        end
    }

    fn into_pairs(mut self, meter: &WorkMeter) -> Result<Vec<(Var, Term)>, Cutoff> {
        let bound = self.0.clone();
        let mut pairs = Vec::with_capacity(bound.len());
        for (var, term) in bound {
            pairs.push((var, self.expand(term, meter)?));
        }
        Ok(pairs)
    }

    fn expand(&mut self, term: TermRef<'a>, meter: &WorkMeter) -> Result<Term, Cutoff> {
        let mut tokens: Vec<Token> = Vec::new();
        let mut stack = vec![term];
        while let Some(term) = stack.pop() {
            meter.charge_memory(size_of::<Token>() + size_of::<Term>())?;
            let term = self.walk(term);
            tokens.push(term.first_token().clone());
            let first_part = stack.len();
            stack.extend(term.parts());
            stack[first_part..].reverse();
        }
        Ok(Term::from_valid_tokens(tokens))
    }
}
