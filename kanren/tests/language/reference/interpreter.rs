//! A reference interpreter: microKanren's streams (`mplus` and `bind`), over the IR.
//!
//! It shares no evaluation code with the engine, and gives its answers in classic order.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use Stream::{Answer, Empty, Suspended};
use itertools::Itertools;
use kanren::constraint::{AtomType, Constraint};
use kanren::ir::{Clause, CommitMode, Goal, Query, Relation};
use kanren::{Atom, Program, Term, Var, View};

#[derive(Clone, Default)]
pub struct State {
    bindings: im::OrdMap<Var, Rc<Term>>,
    /// Every constraint so far, with the offset of its variables. All are checked at each step.
    constraints: Vec<(Rc<Goal>, u32)>,
    var_count: u32,
}

impl State {
    pub fn reify(&self, term: &Term, offset: u32) -> Term {
        term.substitute(|Var(number)| match self.bindings.get(&Var(number + offset)) {
            Some(value) => self.reify(value, 0),
            None => Var(number + offset).into(),
        })
    }

    pub fn unify(&mut self, left: &Term, right: &Term) -> bool {
        let (left, right) = (self.reify(left, 0), self.reify(right, 0));
        match (left.view(), right.view()) {
            _ if left == right => true,
            (View::Var(var), _) => {
                !right.vars().contains(&var) && self.bindings.insert(var, right.into()).is_none()
            }
            (_, View::Var(_)) => self.unify(&right, &left),
            _ => {
                let mut parts = left.as_ref().parts().zip(right.as_ref().parts());
                left.as_ref().first_token() == right.as_ref().first_token()
                    && parts.all(|(left, right)| self.unify(&left.to_term(), &right.to_term()))
            }
        }
    }

    /// If no constraint is violated yet, a distinct new atom for each free variable satisfies all.
    pub fn is_consistent(&self, program: &Program) -> bool {
        let mut types = HashMap::new();
        self.constraints.iter().all(|(goal, offset)| {
            let terms: Vec<Term> = goal.terms().map(|term| self.reify(term, *offset)).collect();
            let get_integer = |index: usize| match terms[index].as_atom() {
                Some(&Atom::Int(value)) => Some(value),
                _ => None,
            };
            match (&**goal, terms[0].as_var()) {
                (Goal::Disunify(..), _) => terms[0] != terms[1],
                (Goal::Constraint(Constraint::Absento, ..), _) => {
                    !terms[1].as_ref().subterms().contains(&terms[0].as_ref())
                }
                (Goal::Constraint(Constraint::Type(atom_type), ..), Some(var)) => {
                    types.entry(var).or_insert(atom_type) == &atom_type
                }
                (Goal::Constraint(Constraint::Type(atom_type), ..), _) => {
                    terms[0].as_atom().and_then(AtomType::from_atom) == Some(*atom_type)
                }
                _ if !terms.iter().all(Term::is_ground) => true,
                (Goal::Not(call), _) => {
                    program[call.relation].clauses.iter().all(|row| row.head != terms)
                }
                (Goal::Constraint(Constraint::Compare(order), ..), _) => {
                    get_integer(0).zip(get_integer(1)).is_some_and(|(a, b)| order.holds(a, b))
                }
                (Goal::Arithmetic(operator, ..), _) => {
                    let result =
                        get_integer(0).zip(get_integer(1)).and_then(|(a, b)| operator.apply(a, b));
                    result.is_some() && result == get_integer(2)
                }
                _ => unreachable!("not a constraint"),
            }
        })
    }
}

type Thunk<'a> = Box<dyn FnOnce() -> Stream<'a> + 'a>;

enum Stream<'a> {
    Empty,
    Suspended(Thunk<'a>),
    Answer(State, Option<Thunk<'a>>),
}

fn mplus<'a>(first: Stream<'a>, second: Thunk<'a>) -> Stream<'a> {
    match first {
        Empty => second(),
        Suspended(rest) => Suspended(Box::new(move || mplus(second(), rest))),
        Answer(state, None) => Answer(state, Some(second)),
        Answer(state, Some(rest)) => Answer(state, Some(Box::new(move || mplus(second(), rest)))),
    }
}

/// A search that stops when it runs out of `fuel`. Its answers are a prefix of the true ones.
pub struct Interpreter<'a> {
    program: &'a Program,
    fuel: Cell<usize>,
}

/// The goals of a clause, and the offset that renames its variables.
type Goals<'a> = (&'a [Goal], u32);

impl<'a> Interpreter<'a> {
    /// The answers, and whether the search was exhaustive.
    pub fn run(program: &Program, query: &Query, fuel: usize) -> (Vec<State>, bool) {
        let interpreter = Interpreter { program, fuel: Cell::new(fuel) };
        let start = State { var_count: query.variables.len() as u32, ..State::default() };
        let (mut stream, mut answers) =
            (interpreter.solve_all((&query.body, 0), start), Vec::new());
        while interpreter.fuel.get() > 0 {
            stream = match stream {
                Empty => return (answers, true),
                Suspended(rest) => rest(),
                Answer(state, rest) => {
                    answers.push(state);
                    rest.map_or(Empty, Suspended)
                }
            };
        }
        (answers, false)
    }

    fn solve_all(&'a self, goals: Goals<'a>, state: State) -> Stream<'a> {
        self.bind_all(Answer(state, None), goals)
    }

    fn bind_all(&'a self, stream: Stream<'a>, (goals, offset): Goals<'a>) -> Stream<'a> {
        goals.iter().fold(stream, |stream, goal| self.bind(stream, goal, offset))
    }

    fn bind(&'a self, stream: Stream<'a>, goal: &'a Goal, offset: u32) -> Stream<'a> {
        let delay = move |rest: Thunk<'a>| Box::new(move || self.bind(rest(), goal, offset));
        match stream {
            Empty => Empty,
            Suspended(rest) => Suspended(delay(rest)),
            Answer(state, None) => self.solve_goal(goal, offset, state),
            Answer(state, Some(rest)) => mplus(self.solve_goal(goal, offset, state), delay(rest)),
        }
    }

    fn solve_goal(&'a self, goal: &'a Goal, offset: u32, mut state: State) -> Stream<'a> {
        let terms: Vec<Term> = goal.terms().map(|term| state.reify(term, offset)).collect();
        let size: usize = terms.iter().map(|term| term.as_ref().tokens().len()).sum();
        self.fuel.set(self.fuel.get().saturating_sub(1 + size + state.constraints.len()));
        match goal {
            _ if self.fuel.get() == 0 => return Empty,
            Goal::Unify(..) if !state.unify(&terms[0], &terms[1]) => return Empty,
            Goal::Unify(..) => {}
            Goal::Fresh(goals) => {
                return Suspended(Box::new(move || self.solve_all((goals, offset), state)));
            }
            Goal::Or(branches) if branches.is_empty() => return Empty,
            Goal::Or(branches) => {
                return disjoin(branches, move |goals| {
                    self.solve_all((goals, offset), state.clone())
                });
            }
            Goal::Commit(mode, arms) => return self.solve_commit(*mode, arms, offset, state),
            Goal::Call(call) => return self.solve_call(&self.program[call.relation], terms, state),
            constraint => state.constraints.push((constraint.clone().into(), offset)),
        }
        if state.is_consistent(self.program) { Answer(state, None) } else { Empty }
    }

    fn solve_call(
        &'a self,
        relation: &'a Relation,
        arguments: Vec<Term>,
        state: State,
    ) -> Stream<'a> {
        let solve_clause = move |clause: &'a Clause| {
            let (offset, mut state) = (state.var_count, state.clone());
            state.var_count += clause.variables.len() as u32;
            let mut pairs = clause.head.iter().zip(&arguments);
            let unifies = pairs.all(|(head, value)| state.unify(&state.reify(head, offset), value));
            match unifies && state.is_consistent(self.program) {
                true => self.solve_all((&clause.body, offset), state),
                false => Empty,
            }
        };
        if relation.clauses.len() == 1 {
            solve_clause(&relation.clauses[0])
        } else {
            disjoin(&relation.clauses, solve_clause)
        }
    }

    fn solve_commit(
        &'a self,
        mode: CommitMode,
        arms: &'a [Arm],
        offset: u32,
        state: State,
    ) -> Stream<'a> {
        for (test, rest) in arms {
            let mut stream = self.solve_all((test, offset), state.clone());
            while let Suspended(thunk) = stream {
                stream = thunk();
            }
            if let Answer(first, others) = stream {
                let kept = Answer(first, others.filter(|_| mode == CommitMode::SoftCut));
                return self.bind_all(kept, (rest, offset));
            }
        }
        Empty
    }
}

type Arm = (Vec<Goal>, Vec<Goal>);

/// `conde`: suspends, and then interleaves its branches, nested to the right.
fn disjoin<'a, T>(
    branches: impl IntoIterator<Item = T, IntoIter: DoubleEndedIterator>,
    solve_branch: impl Fn(T) -> Stream<'a> + Clone + 'a,
) -> Stream<'a>
where
    T: 'a,
{
    let delay = |branch| {
        let solve_branch = solve_branch.clone();
        Box::new(move || solve_branch(branch)) as Thunk
    };
    let branches = branches.into_iter().rev().map(delay);
    branches.reduce(|rest, first| Box::new(move || mplus(first(), rest))).map_or(Empty, Suspended)
}
