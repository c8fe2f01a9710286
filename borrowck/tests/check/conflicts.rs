//! The two tables of `conflicts.kr` agree.

use kanren::Program;
use kanren::fixpoint::{Evaluator, Plan};

const CONSISTENCY_RULES: &str = "
    .decl mutability(M: mutability)
    mutability('shared).
    mutability('mutable).

    .decl mismatch(M: mutability, Action: action)
    mismatch(M, A) :- forbids(M, A, _), A != 'death, !conflict_code(M, A, _).
    mismatch(M, A) :- conflict_code(M, A, _), mutability(M), A != 'unique, !forbids(M, A, _).
    mismatch(M, A) :- conflict_code(M, A, First), conflict_code(M, A, Second), First != Second.
";

#[test]
fn exactly_the_forbidden_accesses_have_one_code_each() {
    let text = [include_str!("../../rules/conflicts.kr"), CONSISTENCY_RULES].concat();
    let mut program = Program::empty();
    program.load_text(&text).unwrap();
    let mismatch = program.lookup("mismatch").unwrap();
    let plan = Plan::new(&program, &[mismatch]).unwrap();
    let rows = Evaluator::new(&plan).start_empty().collect_rows(mismatch).unwrap();
    assert!(rows.is_empty(), "{rows:?}");
}
