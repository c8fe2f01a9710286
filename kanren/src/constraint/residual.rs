//! Residual constraints: what remains on an answer's variables, and its simplification.

use std::cmp::Ordering;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::solved_form::SolvedForm;
use super::term_order::{compare_bindings, compare_terms, compare_vars, find_first_unequal};
use super::{AtomType, Comparison, IntegerFormula, IntegerRelation, absento, disequality};
use crate::limits::{Cutoff, WorkMeter};
use crate::term::{Name, Term, Var};

/// A constraint that must still hold of an answer's variables.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Residual {
    /// Not all of these variables equal their terms.
    Disequality(Vec<(Var, Term)>),
    /// The variable is an atom of this type.
    Type(AtomType, Var),
    /// The term is not a subterm of the variable's value.
    Absento(Term, Var),
    /// A goal whose arguments are insufficiently instantiated.
    Delayed(ResidualGoal, Vec<Term>),
}

/// The predicate of a goal that is still delayed in an answer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ResidualGoal {
    /// An equation, disequation or comparison of integer expressions.
    Integer(IntegerFormula),
    /// The negation of this declared relation.
    Not(Name),
    /// A call of this Rust function.
    Function(Name),
}

impl Residual {
    /// A disequation between a variable and a ground expression becomes a plain disequality.
    pub(crate) fn from_goal(goal: ResidualGoal, terms: Vec<Term>) -> Residual {
        if let ResidualGoal::Integer(formula) = &goal
            && let Some(sole) = formula.get_sole_operand(IntegerRelation::NotEqual)
            && let Some(var) = terms[sole].as_var()
            && let Some(value) = formula.evaluate_left(|index| terms[index].as_integer())
        {
            return Residual::Disequality(vec![(var, value.into())]);
        }
        Residual::Delayed(goal, terms)
    }

    /// Its equations, its other terms, and the variable that it constrains.
    fn get_parts(&self) -> (&[(Var, Term)], &[Term], Option<Var>) {
        match self {
            Residual::Disequality(pairs) => (pairs, &[], None),
            Residual::Type(_, var) => (&[], &[], Some(*var)),
            Residual::Absento(term, var) => (&[], std::slice::from_ref(term), Some(*var)),
            Residual::Delayed(_, terms) => (&[], terms, None),
        }
    }

    /// Its approximate size in bytes.
    pub(crate) fn estimate_memory(&self) -> usize {
        const ALLOCATION_OVERHEAD: usize = 16;
        let (pairs, terms, _) = self.get_parts();
        let terms = pairs.iter().map(|(_, term)| term).chain(terms);
        ALLOCATION_OVERHEAD
            + size_of::<Residual>()
            + terms.map(Term::estimate_memory).sum::<usize>()
    }

    /// Every occurrence of a variable.
    pub fn vars(&self) -> impl Iterator<Item = Var> {
        let (pairs, terms, var) = self.get_parts();
        let pair_vars = pairs.iter().flat_map(|(var, term)| term.vars().chain([*var]));
        pair_vars.chain(terms.iter().flat_map(Term::vars)).chain(var)
    }

    pub(crate) fn rename_vars(&self, rename: impl Fn(Var) -> Var) -> Residual {
        let rename_term = |term: &Term| term.substitute(|var| rename(var).into());
        match self {
            Residual::Disequality(pairs) => Residual::Disequality(
                pairs.iter().map(|(var, term)| (rename(*var), rename_term(term))).collect(),
            ),
            Residual::Type(atom_type, var) => Residual::Type(*atom_type, rename(*var)),
            Residual::Absento(term, var) => Residual::Absento(rename_term(term), rename(*var)),
            Residual::Delayed(goal, terms) => {
                Residual::Delayed(goal.clone(), terms.iter().map(rename_term).collect())
            }
        }
    }

    /// The name or infix operator of the goal that states it.
    pub(crate) fn get_name(&self) -> &str {
        match self {
            Residual::Disequality(_) => disequality::NAME,
            Residual::Type(atom_type, _) => atom_type.get_goal_name(),
            Residual::Absento(..) => absento::NAME,
            Residual::Delayed(ResidualGoal::Integer(formula), _) => {
                formula.relation.get_symbol(false)
            }
            Residual::Delayed(ResidualGoal::Not(name) | ResidualGoal::Function(name), _) => name,
        }
    }

    /// The goals that state it, by name and arguments, with no nested arithmetic. That takes new
    /// variables, which are numbered from `var_count`.
    pub(crate) fn flatten(&self, var_count: &mut u32) -> Vec<(&str, Vec<Term>)> {
        match self {
            Residual::Delayed(ResidualGoal::Integer(formula), operands) => {
                formula.flatten(operands, var_count)
            }
            _ => vec![(self.get_name(), self.to_arguments())],
        }
    }

    /// The arguments of the goal that states it.
    pub(crate) fn to_arguments(&self) -> Vec<Term> {
        match self.get_parts() {
            ([], terms, var) => terms.iter().cloned().chain(var.map(Term::from)).collect(),
            (pairs, ..) => disequality::build_sides(pairs).into(),
        }
    }

    /// The tag of its group in a Scheme answer, as `sym` in `(_.0 (sym _.0))`.
    pub(crate) fn get_scheme_tag(&self) -> &str {
        match self {
            Residual::Type(atom_type, _) => atom_type.get_scheme_tag(),
            Residual::Delayed(..) => "waiting",
            _ => self.get_name(),
        }
    }

    /// Its forms inside that group. `var_count` is as for [`Residual::flatten`].
    pub(crate) fn to_data(&self, var_count: &mut u32) -> Vec<Term> {
        let to_pair = |(var, term): &(Var, Term)| Term::list([(*var).into(), term.clone()]);
        let to_datum = |(name, arguments): (&str, Vec<Term>)| {
            let to_call = |arguments| Term::list([vec![Term::symbol(name)], arguments].concat());
            match self {
                Residual::Disequality(pairs) => Term::list(pairs.iter().map(to_pair)),
                Residual::Type(_, var) => (*var).into(),
                Residual::Absento(..) => Term::list(arguments),
                Residual::Delayed(ResidualGoal::Not(_), _) => {
                    Term::list([Term::symbol("not"), to_call(arguments)])
                }
                Residual::Delayed(..) => to_call(arguments),
            }
        };
        self.flatten(var_count).into_iter().map(to_datum).collect()
    }

    /// If it compares a variable with a constant: the variable, whether the constant is an upper
    /// bound, and a key that is less for a stronger bound.
    fn as_bound(&self) -> Option<((Var, bool), (i128, Comparison))> {
        let Residual::Delayed(ResidualGoal::Integer(formula), operands) = self else { return None };
        let (IntegerRelation::Compare(comparison), [left, right]) =
            (formula.relation, &operands[..])
        else {
            return None;
        };
        let (var, is_upper, limit) = match (left.as_integer(), right.as_integer()) {
            (_, Some(max)) => (left.as_var()?, true, i128::from(max)),
            (Some(min), _) => (right.as_var()?, false, -i128::from(min)),
            _ => return None,
        };
        Some(((var, is_upper), (limit - i128::from(comparison == Comparison::Less), comparison)))
    }

    /// The printed order: by variant, and then as faster-miniKanren sorts each group.
    fn compare_printed(&self, other: &Residual) -> Ordering {
        use Residual::{Absento, Disequality, Type};
        match (self, other) {
            (Disequality(left), Disequality(right)) => {
                let orderings = left.iter().zip(right).map(|(x, y)| compare_bindings(x, y));
                find_first_unequal(orderings).then(left.len().cmp(&right.len()))
            }
            (Type(left, x), Type(right, y)) => left.cmp(right).then_with(|| compare_vars(*x, *y)),
            (Absento(left, x), Absento(right, y)) => {
                compare_terms(left, right).then_with(|| compare_vars(*x, *y))
            }
            _ => self.cmp(other),
        }
    }
}

/// The canonical form of `residuals` on `var_count` variables: in printed order, without duplicates
/// and without those that another one subsumes.
pub(crate) fn simplify(
    residuals: Vec<Residual>,
    var_count: usize,
    meter: &WorkMeter,
) -> Result<Vec<Residual>, Cutoff> {
    let mut types = vec![None; var_count];
    for residual in &residuals {
        if let Residual::Type(atom_type, var) = residual {
            types[var.index()] = Some(*atom_type);
        }
    }
    let (mut disequalities, mut absences, mut kept) = (Vec::new(), Vec::new(), Vec::new());
    for residual in residuals {
        // It is moved twice while `residuals` is still allocated.
        meter.charge_memory(size_of::<SolvedForm>() + size_of::<Residual>())?;
        match residual {
            Residual::Disequality(pairs) => disequalities.push(SolvedForm::new(pairs, meter)?),
            // No term is a subterm of its own part.
            Residual::Absento(term, var) if term.vars().any(|inner| inner == var) => {}
            // An atom's only subterm is itself.
            Residual::Absento(term, var) if types[var.index()].is_some() => {
                disequalities.push(SolvedForm::new(vec![(var, term)], meter)?);
            }
            Residual::Absento(term, var) => absences.push((var, term)),
            other => kept.push(other),
        }
    }
    disequalities.retain(|equations| disequality::is_well_typed(equations, &types));
    let (disequalities, absences) =
        (meter.sort_distinct(disequalities)?, meter.sort_distinct(absences)?);
    let mut kept = meter.sort_distinct(kept)?;
    remove_implied_by_integers(&mut kept);

    for equations in disequality::remove_subsumed(disequalities, &absences, meter)? {
        meter.charge_work(size_of::<Residual>())?;
        kept.push(Residual::Disequality(equations.into_printed()));
    }
    for group in absences.chunk_by(|left, right| left.0 == right.0) {
        for (var, term) in group {
            meter.charge_memory(size_of::<Residual>() + term.estimate_memory())?;
            if !absento::is_subsumed(term, group) {
                kept.push(Residual::Absento(term.clone(), *var));
            }
        }
    }
    meter.sort_by(&mut kept, Residual::compare_printed)?;
    Ok(kept)
}

/// Removes each bound on a variable but the strongest, and the type of each operand of arithmetic.
fn remove_implied_by_integers(residuals: &mut Vec<Residual>) {
    let strongest = residuals.iter().filter_map(Residual::as_bound).into_grouping_map().min();
    let mut integers = FxHashSet::default();
    for residual in residuals.iter() {
        if let Residual::Delayed(ResidualGoal::Integer(formula), operands) = residual {
            integers.extend(formula.get_integer_operands(operands).iter().filter_map(Term::as_var));
        }
    }
    residuals.retain(|residual| match residual {
        Residual::Type(_, var) => !integers.contains(var),
        _ => residual.as_bound().is_none_or(|(side, strength)| strongest[&side] == strength),
    });
}
