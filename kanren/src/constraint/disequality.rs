//! `left =/= right`. Its residual form is the unifier of both sides, which must not hold in full.

use rustc_hash::FxHashMap;

use super::AtomType;
use super::solved_form::SolvedForm;
use crate::limits::{Cutoff, WorkMeter};
use crate::term::{Term, Var, View};

pub(super) const NAME: &str = "=/=";

/// The sides of the `=/=` goal that negates `pairs`. Several pairs make two lists.
pub(super) fn build_sides(pairs: &[(Var, Term)]) -> [Term; 2] {
    let (vars, terms) =
        (pairs.iter().map(|pair| pair.0.into()), pairs.iter().map(|pair| pair.1.clone()));
    match pairs {
        [(var, term)] => [(*var).into(), term.clone()],
        _ => [Term::list(vars), Term::list(terms)],
    }
}

/// Whether `equations` can hold under `types`, indexed by variable. If not, the disequality is entailed.
pub(super) fn is_well_typed(equations: &SolvedForm, types: &[Option<AtomType>]) -> bool {
    let mut inferred = FxHashMap::default();
    equations.pairs().iter().all(|(var, term)| match (types[var.index()], term.view()) {
        (None, _) => true,
        (Some(required), View::Atom(atom)) => AtomType::from_atom(atom) == Some(required),
        (Some(required), View::Var(free)) => {
            required
                == types[free.index()].unwrap_or_else(|| *inferred.entry(free).or_insert(required))
        }
        (Some(_), View::Pair(..) | View::Compound(..)) => false,
    })
}

/// The distinct disequalities that no absence and no other disequality implies.
pub(super) fn remove_subsumed(
    disequalities: Vec<SolvedForm>,
    absences: &[(Var, Term)],
    meter: &WorkMeter,
) -> Result<impl Iterator<Item = SolvedForm> + use<>, Cutoff> {
    let from_absences = absences.iter().map(|pair| {
        meter.charge_memory(size_of::<SolvedForm>() + pair.1.estimate_memory())?;
        SolvedForm::new(vec![pair.clone()], meter)
    });
    let from_absences = meter.sort_distinct(from_absences.collect::<Result<_, _>>()?)?;
    // One equation implies no equation but itself, which lets most answers skip the index.
    let has_several = |equations: &SolvedForm| equations.pairs().len() > 1;
    let index = match disequalities.iter().any(has_several) {
        true => SubsumptionIndex::new(disequalities.iter().chain(&from_absences), meter)?,
        false => SubsumptionIndex::default(),
    };
    let is_implied = |equations: &SolvedForm| {
        meter.charge_work(size_of::<SolvedForm>())?;
        if has_several(equations) {
            for other in index.find_candidates(equations).filter(|&other| other != equations) {
                if equations.implies(other, meter)? {
                    return Ok(true);
                }
            }
        }
        Ok(from_absences.binary_search(equations).is_ok())
    };
    let implied: Vec<bool> = disequalities.iter().map(is_implied).collect::<Result<_, Cutoff>>()?;
    let flagged = disequalities.into_iter().zip(implied);
    Ok(flagged.filter_map(|(equations, implied)| (!implied).then_some(equations)))
}

/// A variable that is bound and, where that is ground, its value.
type IndexKey<'a> = (Var, Option<&'a Term>);

/// Sets of equations, each indexed by its rarest key. Whatever implies a set has all its keys.
#[derive(Default)]
struct SubsumptionIndex<'a>(FxHashMap<IndexKey<'a>, Vec<&'a SolvedForm>>);

impl<'a> SubsumptionIndex<'a> {
    fn new(
        sets: impl Iterator<Item = &'a SolvedForm> + Clone,
        meter: &WorkMeter,
    ) -> Result<SubsumptionIndex<'a>, Cutoff> {
        let mut counts: FxHashMap<IndexKey, usize> = FxHashMap::default();
        for key in sets.clone().flat_map(list_keys) {
            meter.charge_memory(2 * size_of::<(IndexKey, usize)>())?;
            *counts.entry(key).or_default() += 1;
        }
        let mut buckets: FxHashMap<IndexKey, Vec<&SolvedForm>> = FxHashMap::default();
        for set in sets {
            meter.charge_memory(2 * size_of::<(IndexKey, Vec<&SolvedForm>)>())?;
            if let Some(rarest) = list_keys(set).min_by_key(|key| counts[key]) {
                buckets.entry(rarest).or_default().push(set);
            }
        }
        Ok(SubsumptionIndex(buckets))
    }

    /// The sets that these equations may imply.
    fn find_candidates<'s>(
        &'s self,
        equations: &'s SolvedForm,
    ) -> impl Iterator<Item = &'s SolvedForm> {
        let buckets: &'s FxHashMap<IndexKey<'s>, Vec<&'s SolvedForm>> = &self.0;
        let keys =
            equations.pairs().iter().flat_map(|(var, term)| [(*var, None), (*var, Some(term))]);
        keys.filter_map(|key| buckets.get(&key)).flatten().copied()
    }
}

fn list_keys(equations: &SolvedForm) -> impl Iterator<Item = IndexKey<'_>> {
    equations.pairs().iter().map(|(var, term)| (*var, term.is_ground().then_some(term)))
}
