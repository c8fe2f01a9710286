//! Comparing answers by their ground solutions, regardless of how their constraints are written.

use fastrand::Rng;
use itertools::Itertools;
use kanren::constraint::{AtomType, Residual};
use kanren::ir::Query;
use kanren::{Answer, Program, Term, TermRef, Var, read};

use super::interpreter::State;

/// An answer's values, and which of a fixed sample of their ground instances are solutions.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SolutionSet {
    values: String,
    membership: String,
}

thread_local! {
    static UNIVERSE: Vec<Term> = {
        let all = r#"['a, 'b, 'c, 'd, 0, 1, 7, 8, "s", "t", #t, [], ['a], ['c | 1], f('b), f([])]"#;
        let list = read::parse_term(all).unwrap();
        list.as_ref().split_list().0.into_iter().map(TermRef::to_term).collect()
    };
}

impl SolutionSet {
    fn new(values: Vec<Term>, is_solution: impl Fn(&[(Var, Term)]) -> bool) -> SolutionSet {
        let values = Term::list(values);
        let free_vars: Vec<Var> = values.vars().unique().collect();
        let mut rng = Rng::with_seed(0);
        let mut draw_assignment = |universe: &Vec<Term>| -> Vec<_> {
            free_vars
                .iter()
                .map(|&var| (var, universe[rng.usize(..universe.len())].clone()))
                .collect()
        };
        let probes = 0..(24 * free_vars.len()).clamp(1, 48);
        let membership = probes
            .map(|_| if is_solution(&UNIVERSE.with(&mut draw_assignment)) { '1' } else { '0' });
        let rename_var =
            |var| Var(free_vars.iter().position(|&other| other == var).unwrap() as u32).into();
        SolutionSet {
            membership: membership.collect(),
            values: values.substitute(rename_var).to_string(),
        }
    }

    pub fn from_state(program: &Program, query: &Query, state: &State) -> SolutionSet {
        let values = query.output_vars.iter().map(|&var| state.reify(&var.into(), 0)).collect();
        SolutionSet::new(values, |assignment| {
            let mut state = state.clone();
            assignment.iter().all(|(var, value)| state.unify(&(*var).into(), value))
                && state.is_consistent(program)
        })
    }

    pub fn from_answer(answer: &Answer) -> SolutionSet {
        SolutionSet::new(answer.values.clone(), |assignment| {
            let get_value =
                |var| assignment.iter().find(|(other, _)| *other == var).unwrap().1.clone();
            answer.constraints.iter().all(|constraint| match constraint {
                Residual::Disequality(pairs) => {
                    pairs.iter().any(|(var, term)| get_value(*var) != term.substitute(get_value))
                }
                Residual::Type(atom_type, var) => {
                    get_value(*var).as_atom().and_then(AtomType::from_atom) == Some(*atom_type)
                }
                Residual::Absento(term, var) => {
                    let absent = term.substitute(get_value);
                    !get_value(*var).as_ref().subterms().any(|part| part == absent.as_ref())
                }
                Residual::Delayed(..) => {
                    panic!("every argument is ground, yet {constraint} is delayed")
                }
            })
        })
    }
}
