//! Random chains of list relations, each called in a mode in which it terminates.
//!
//! Nearly every other order of such a chain diverges, unless it is reordered.

use fastrand::Rng;
use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// Heads and bodies. Each relation terminates as written in the modes of [`STAGES`].
const CLAUSES: &[(&str, &[&str])] = &[
    ("app([], Y, Y)", &[]),
    ("app(X, Y, Z)", &["X == [A | D]", "Z == [A | R]", "app(D, Y, R)"]),
    ("rev([], [])", &[]),
    ("rev([A | D], Y)", &["rev(D, R)", "app(R, [A], Y)"]),
    ("take(A, [A | D], D)", &[]),
    ("take(A, [B | D], [B | R])", &["take(A, D, R)"]),
    ("perm([], [])", &[]),
    ("perm(X, [A | Y])", &["take(A, X, R)", "perm(R, Y)"]),
    ("some([], [])", &[]),
    ("some([A | D], Y)", &["some(D, R)", "(Y == R ; Y == [A | R])"]),
    ("without(_, [], [])", &[]),
    ("without(A, [A | D], Y)", &["without(A, D, Y)"]),
    ("without(A, [B | D], [B | Y])", &["A =/= B", "without(A, D, Y)"]),
    ("blanks([], [])", &[]),
    ("blanks([_ | D], [A | Y])", &["symbolo(A)", "blanks(D, Y)"]),
    ("tree([A], leaf(A))", &[]),
    ("tree(X, fork(L, R))", &["app([A | P], [B | Q], X)", "tree([A | P], L)", "tree([B | Q], R)"]),
    ("leaves(leaf(A), [A])", &[]),
    ("leaves(fork(L, R), X)", &["leaves(L, P)", "leaves(R, Q)", "app(P, Q, X)"]),
];

/// Goals that compute the list `$0` from the bound lists `$1` and `$2`. `$t` is a temporary.
const STAGES: &[&[&str]] = &[
    &["app($1, $2, $0)"],
    &["app($0, $t, $1)"],
    &["app($t, $0, $1)"],
    &["app($1, $0, $2)"],
    &["rev($1, $0)"],
    &["take($t, $1, $0)"],
    &["take('a, $0, $1)"],
    &["perm($1, $0)"],
    &["some($1, $0)"],
    &["some($1, $0)", "$0 =/= $2"],
    &["without($t, $1, $0)"],
    &["blanks($1, $0)"],
    &["blanks($1, $0)", "absento('b, $0)"],
    &["tree($1, $t)", "leaves($t, $0)"],
    &["(rev($1, $0) ; app($0, [_], $2))"],
];

/// Goals that lead from the ground list `L0` through `L1`, `L2` and so on.
#[derive(Clone, Debug)]
pub struct Pipeline {
    goals: Vec<String>,
    stage_count: usize,
}

pub fn generate_pipeline() -> impl Strategy<Value = Pipeline> {
    let items = vec(select(&["'a", "'b", "1"][..]), 1..4);
    (items, vec((select(STAGES), any::<Index>()), 1..4)).prop_map(|(items, stages)| {
        let mut goals = vec![format!("L0 == [{}]", items.join(", "))];
        for (index, (stage, other)) in stages.iter().enumerate() {
            goals.extend(stage.iter().map(|goal| {
                let goal = goal.replace("$0", &format!("L{}", index + 1));
                let goal = goal.replace("$1", &format!("L{index}"));
                let goal = goal.replace("$2", &format!("L{}", other.index(index + 1)));
                goal.replace("$t", &format!("T{index}"))
            }));
        }
        Pipeline { goals, stage_count: stages.len() }
    })
}

impl Pipeline {
    /// The `.kr` text. A `seed` shuffles every conjunction.
    pub fn format_kr(&self, seed: Option<u64>) -> String {
        let mut rng = seed.map(Rng::with_seed);
        let mut format_conjunction = |mut goals: Vec<&str>| {
            rng.iter_mut().for_each(|rng| rng.shuffle(&mut goals));
            goals.join(", ")
        };
        let mut clauses = CLAUSES.iter().map(|(head, body)| match body {
            [] => format!("{head}."),
            _ => format!("{head} :- {}.", format_conjunction(body.to_vec())),
        });
        let clauses = clauses.join("\n");
        let goals = format_conjunction(self.goals.iter().map(String::as_str).collect());
        format!("{clauses}\nrun* (L0 L{}) {goals}.\n", self.stage_count)
    }
}
