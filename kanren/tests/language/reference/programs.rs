//! Random programs, as text in either syntax.

use fastrand::Rng;
use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

/// Relation `rN` has two arguments and these clauses. The query outputs `A` and `B`.
#[derive(Clone)]
pub struct RandomProgram {
    relations: Vec<Vec<Clause>>,
    query: Vec<Goal>,
}

/// What a program may contain besides calls, disjunction and the constraints of both syntaxes.
#[derive(Clone, Copy, PartialEq)]
pub enum Feature {
    Pure,
    /// Arithmetic, comparison and negation, each beside goals that ground its arguments.
    Delayed,
    /// `conda`.
    Commit,
}

type Clause = ([Term; 2], Vec<Goal>);

#[derive(Clone, Debug)]
enum Term {
    /// Text that both syntaxes read alike.
    Leaf(&'static str),
    Nil,
    Pair(Box<Term>, Box<Term>),
    Wrap(Box<Term>),
}

#[derive(Clone, Debug)]
enum Goal {
    Infix(&'static str, Term, Term),
    Call(String, Vec<Term>),
    /// `.kr` text, and the variables that must be digits.
    Delayed(String, Vec<&'static str>),
    Or(Vec<Vec<Goal>>),
    Fresh(Vec<Goal>),
    Commit(Vec<(Vec<Goal>, Vec<Goal>)>),
}

const RELATION_COUNT: usize = 3;
const VARIABLES: &[&str] = &["A", "B", "C", "D", "E"];

/// The relations that the delayed goals call.
const PRELUDE: &str = "
    digit(0). digit(1). digit(2).
    .decl odd(n: number)
    odd(1).
";

fn generate_term() -> impl Strategy<Value = Term> {
    let leaf = prop_oneof![
        12 => select(VARIABLES).prop_map(Term::Leaf),
        3 => select(&["'a", "'b", "0", "1", "\"s\"", "#t"][..]).prop_map(Term::Leaf),
        1 => Just(Term::Nil),
    ];
    let nested = leaf.clone().prop_recursive(2, 5, 2, |part| {
        prop_oneof![
            3 => (part.clone(), part.clone()).prop_map(|(a, d)| Term::Pair(a.into(), d.into())),
            1 => part.prop_map(|inside| Term::Wrap(inside.into())),
        ]
    });
    prop_oneof![2 => leaf, 1 => nested]
}

/// A ground list, for recursion to consume.
fn generate_list() -> impl Strategy<Value = Term> {
    let cell = |rest, item| Term::Pair(Term::Leaf(item).into(), Box::new(rest));
    vec(select(&["'a", "'b", "1"][..]), 0..4)
        .prop_map(move |items| items.into_iter().fold(Term::Nil, cell))
}

fn generate_call(argument: impl Strategy<Value = Term>) -> impl Strategy<Value = Goal> {
    (0..RELATION_COUNT, vec(argument, 2)).prop_map(|(n, terms)| Goal::Call(format!("r{n}"), terms))
}

fn generate_delayed_goal() -> impl Strategy<Value = Goal> {
    let forms = ["x < y", "x <= y", "x == y + z", "x == y - z", "x == y * z", "!odd(x)"];
    (select(forms.to_vec()), vec(select(VARIABLES), 3)).prop_map(|(form, names)| {
        let used = ["x", "y", "z"]
            .into_iter()
            .zip(names)
            .filter(|(placeholder, _)| form.contains(placeholder));
        let text = used
            .clone()
            .fold(form.into(), |text: String, (placeholder, name)| text.replace(placeholder, name));
        Goal::Delayed(text, used.map(|(_, name)| name).collect())
    })
}

fn generate_goal(feature: Feature) -> impl Strategy<Value = Goal> {
    let type_goals = select(&["symbolo", "numbero", "stringo"][..]);
    let variable = select(VARIABLES).prop_map(Term::Leaf);
    let leaf = prop_oneof![
        5 => (generate_term(), generate_term()).prop_map(|(a, b)| Goal::Infix("==", a, b)),
        3 => (generate_term(), generate_term()).prop_map(|(a, b)| Goal::Infix("=/=", a, b)),
        2 => vec(generate_term(), 2).prop_map(|terms| Goal::Call("absento".into(), terms)),
        1 => (type_goals, variable).prop_map(|(name, var)| Goal::Call(name.into(), vec![var])),
        3 => generate_call(generate_term()),
        if feature == Feature::Delayed { 3 } else { 0 } => generate_delayed_goal(),
    ];
    leaf.prop_recursive(2, 6, 2, move |inner| {
        let goals = vec(inner.clone(), 1..3);
        prop_oneof![
            4 => inner,
            2 => vec(goals.clone(), 1..4).prop_map(Goal::Or),
            1 => goals.clone().prop_map(Goal::Fresh),
            if feature == Feature::Commit { 3 } else { 0 } =>
                vec((goals.clone(), goals), 1..3).prop_map(Goal::Commit),
        ]
    })
}

/// The clause of `rN` that recurses on the tail of a list, before or after other goals.
fn generate_recursive_clause(relation: usize, feature: Feature) -> impl Strategy<Value = Clause> {
    (generate_term(), generate_term(), vec(generate_goal(feature), 0..2), any::<bool>()).prop_map(
        move |(out, next, mut body, is_left_recursive)| {
            let cell = Term::Pair(Term::Leaf("A").into(), Term::Leaf("B").into());
            let recursive_call = Goal::Call(format!("r{relation}"), vec![Term::Leaf("B"), next]);
            body.insert(if is_left_recursive { 0 } else { body.len() }, recursive_call);
            ([cell, out], body)
        },
    )
}

pub fn generate_program(feature: Feature) -> impl Strategy<Value = RandomProgram> {
    let clause = move |relation| {
        let base_case = prop_oneof![Just(Term::Nil), select(VARIABLES).prop_map(Term::Leaf)];
        prop_oneof![
            3 => ([generate_term(), generate_term()], vec(generate_goal(feature), 0..3)),
            2 => (base_case, generate_term()).prop_map(|(list, out)| ([list, out], Vec::new())),
            2 => generate_recursive_clause(relation, feature),
        ]
    };
    let relations: Vec<_> =
        (0..RELATION_COUNT).map(|relation| vec(clause(relation), 2..4)).collect();
    let on_data = (0..RELATION_COUNT, generate_list(), generate_term())
        .prop_map(|(n, list, other)| Goal::Call(format!("r{n}"), vec![list, other]));
    let query = vec(
        prop_oneof![2 => generate_goal(feature), 3 => on_data, 2 => generate_call(generate_term())],
        1..4,
    );
    (relations, query).prop_map(|(relations, query)| RandomProgram { relations, query })
}

impl RandomProgram {
    /// The `.kr` text. A `seed` shuffles every conjunction.
    pub fn format_kr(&self, seed: Option<u64>) -> String {
        let rng = &mut seed.map(Rng::with_seed);
        let mut text = PRELUDE.to_string();
        for (number, clauses) in self.relations.iter().enumerate() {
            for ([a, b], body) in clauses {
                text += &format!(
                    "r{number}({}, {}) :- {}.\n",
                    a.format_kr(),
                    b.format_kr(),
                    format_kr_goals(body, rng)
                );
            }
        }
        text + &format!("run* (A B) {}.\n", format_kr_goals(&self.query, rng))
    }

    pub fn format_scheme(&self) -> String {
        let clause = |([a, b], body): &Clause| {
            let head = format!("(== x {}) (== y {})", a.format_scheme(), b.format_scheme());
            format!("\n  ((fresh (A B C D E) {head} {}))", format_scheme_goals(body))
        };
        let relations = self.relations.iter().enumerate().map(|(number, clauses)| {
            format!("(defrel (r{number} x y) (conde{}))\n", clauses.iter().map(clause).join(""))
        });
        let query = format!("(run* (A B) (fresh (C D E) {}))", format_scheme_goals(&self.query));
        relations.collect::<String>() + &query
    }
}

impl std::fmt::Debug for RandomProgram {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.format_kr(None))
    }
}

impl Term {
    fn format_kr(&self) -> String {
        match self {
            Term::Leaf(text) => text.to_string(),
            Term::Nil => "[]".into(),
            Term::Pair(head, tail) => format!("[{} | {}]", head.format_kr(), tail.format_kr()),
            Term::Wrap(inside) => format!("f({})", inside.format_kr()),
        }
    }

    fn format_scheme(&self) -> String {
        match self {
            Term::Leaf(text) => text.to_string(),
            Term::Nil => "'()".into(),
            Term::Pair(head, tail) => {
                format!("`(,{} . ,{})", head.format_scheme(), tail.format_scheme())
            }
            Term::Wrap(inside) => format!("(list 'f {})", inside.format_scheme()),
        }
    }
}

fn format_kr_goals(goals: &[Goal], rng: &mut Option<Rng>) -> String {
    let mut texts = Vec::new();
    for goal in goals {
        texts.push(match goal {
            Goal::Infix(operator, a, b) => {
                format!("{} {operator} {}", a.format_kr(), b.format_kr())
            }
            Goal::Call(name, terms) => {
                format!("{name}({})", terms.iter().map(Term::format_kr).join(", "))
            }
            Goal::Delayed(text, _) => text.clone(),
            Goal::Or(branches) => format!(
                "({})",
                branches.iter().map(|goals| format_kr_goals(goals, rng)).join(" ; ")
            ),
            Goal::Fresh(goals) => format!("fresh () {{ {} }}", format_kr_goals(goals, rng)),
            Goal::Commit(arms) => {
                let mut arms = arms.iter().map(|(test, rest)| {
                    format!("{} -> {}", format_kr_goals(test, rng), format_kr_goals(rest, rng))
                });
                format!("conda {{ {} }}", arms.join(" ; "))
            }
        });
        if let Goal::Delayed(_, digits) = goal {
            texts.extend(digits.iter().map(|name| format!("digit({name})")));
        }
    }
    if let Some(rng) = rng {
        rng.shuffle(&mut texts);
    }
    if texts.is_empty() { "succeed".into() } else { texts.join(", ") }
}

fn format_scheme_goals(goals: &[Goal]) -> String {
    let format_goal = |goal: &Goal| match goal {
        Goal::Infix(operator, a, b) => {
            format!("({operator} {} {})", a.format_scheme(), b.format_scheme())
        }
        Goal::Call(name, terms) => {
            format!("({name} {})", terms.iter().map(Term::format_scheme).join(" "))
        }
        Goal::Or(branches) => {
            format!(
                "(conde ({}))",
                branches.iter().map(|goals| format_scheme_goals(goals)).join(") (")
            )
        }
        Goal::Fresh(goals) => format!("(fresh () {})", format_scheme_goals(goals)),
        Goal::Delayed(..) | Goal::Commit(_) => {
            unreachable!("only pure programs are printed as Scheme")
        }
    };
    goals.iter().map(format_goal).join(" ")
}
