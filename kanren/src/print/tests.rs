use super::*;
use crate::term::{Term, Token, Var};

fn format_in_each_syntax(term: &Term) -> [String; 3] {
    [term.to_string(), Scheme(term.as_ref()).to_string(), Json(term.as_ref()).to_string()]
}

#[test]
fn each_kind_of_term_prints_in_each_syntax() {
    let partial_list = Term::list_with_tail([1.into(), Term::nil()], Var(3).into());
    let json = r#"{"items":[1,[]],"tail":{"var":3}}"#;
    assert_eq!(format_in_each_syntax(&partial_list), ["[1, [] | _3]", "(1 () . _.3)", json]);
    let compound = Term::compound("f", [true.into(), Term::compound("g", [])]);
    let json = r#"{"compound":"f","arguments":[true,{"compound":"g","arguments":[]}]}"#;
    assert_eq!(format_in_each_syntax(&compound), ["f(#t, g())", "#(f #t #(g))", json]);
}

#[test]
fn special_characters_are_escaped() {
    let text = "a \"b\"\n\x1b";
    let string = [r#""a \"b\"\n\u{1b}""#, r#""a \"b\"\n\x1B;""#, r#""a \"b\"\n\u001b""#];
    assert_eq!(format_in_each_syntax(&Term::string(text)), string);
    let symbols = ["two-words", "null?", "->", "1+", "a b", ""].map(Term::symbol);
    let [kr, scheme, _] = format_in_each_syntax(&Term::list(symbols));
    assert_eq!(kr, r#"['two-words, 'null?, '"->", '"1+", '"a b", '""]"#);
    assert_eq!(scheme, r"(two-words null? -> \x31;+ a\x20;b ||)");
}

#[test]
fn an_abbreviated_term_keeps_its_shape() {
    let long = Term::list_with_tail((0..1000).map(Term::from), Var(0).into());
    let term = Term::compound("f", [long.clone(), long, Term::symbol("end")]);
    assert_eq!(
        Kr::new(term.as_ref()).with_limit(5).to_string(),
        "f([0, 1, 2, … 997 more | _0], …, 'end)"
    );
}

#[test]
fn a_deep_term_does_not_overflow_the_stack() {
    const DEPTH: usize = 200_000;
    let nil = || Token::Atom(crate::Atom::Nil);
    let opening = std::iter::repeat_n(Token::Pair, DEPTH);
    let deep = Term::from_valid_tokens(opening.chain(std::iter::repeat_with(nil).take(DEPTH + 1)));
    assert_eq!(format_in_each_syntax(&deep).map(|text| text.len()), [2 * DEPTH + 2; 3]);
}

/// Loads `text` and prints its relations.
fn reprint(text: &str) -> String {
    let mut program = crate::Program::empty();
    program.load_text(text).unwrap();
    program.format_file(&program.ids().collect::<Vec<_>>()).to_string()
}

#[test]
fn clauses_read_back() {
    let text = r#"
        /// The edges.
        .decl edge(P: point, Q: number)
        .input edge
        .decl far(P: point)
        /// far1: nothing leads on.
        far(P) :- edge(P, N), !edge(_, N), N > 3, M == N * 2 + 1, M <= 9.
        pick(x, [_ | _rest]) :- fresh (x y) { x =/= y, symbolo(x) ; absento('a, y) }, numbero(x).
        pick(x, y) :- conda { x == 1 -> y == "one" ; false }, onceo { pick(y, x) }, fresh () { true }.
        long(first_argument, second_argument) :-
            first_argument == [], second_argument == 'nothing-at-all ;
            fresh (head tail) {
                first_argument == [head | tail], long(tail, second_argument),
                condu { head == 'a-rather-long-symbol -> long(tail, tail), long(head, second_argument)
                      ; long(second_argument, head) }
            }.
    "#;
    let printed = reprint(text);
    insta::assert_snapshot!(printed);
    assert_eq!(reprint(&printed), printed);
}
