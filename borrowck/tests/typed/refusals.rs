//! What is outside the supported subset is refused by name, with its location.

use borrowck::prelude::Prelude;
use borrowck::program::FunctionFile;
use itertools::Itertools;
use kanren::{Error, Source};

/// The message, and the text that it points at.
fn describe_error(error: Error) -> String {
    let Error::Invalid(diagnostic) = error else { panic!("{error}") };
    let text =
        diagnostic.span.as_ref().map(|span| span.text().chars().take(24).collect::<String>());
    format!("{} @ {}", diagnostic.message, text.unwrap_or_default())
}

#[test]
fn a_prelude_is_refused_at_its_first_unsupported_construct() {
    let preludes = [
        "fn g(_: impl Copy) {}",
        "fn g<F: Fn(i32)>(_: F) {}",
        "fn g<T: Iterator>(_: T) {}",
        "fn g(_: &dyn Send) {}",
        "fn g(_: fn(&i32)) {}",
        "fn g(_: &i32, _: &i32) -> &i32 { &0 }",
        "async fn g() {}",
        "struct S([i32; 2]);",
        "struct S<const N: usize>;",
        "struct S(std::rc::Rc<i32>);",
        "struct S(&'a i32);",
        "struct S(Vec);",
        "union U { a: i32 }",
        "type A = B; type B = A;",
        "struct S(",
        "struct",
    ];
    let errors = preludes
        .map(|text| describe_error(Prelude::parse(&Source::new("p.rs", text)).unwrap_err()));
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn a_function_is_refused_at_its_first_unsupported_construct() {
    let bodies = [
        "let b = || a;",
        "v.push(1);",
        "match a { _ => {} }",
        "for b in v {}",
        "loop { continue; }",
        "'outer: loop { break 'outer; }",
        "println!(\"{a}\");",
        "let b = a + 1;",
        "let b = v[0];",
        "let (b, c) = (a, a);",
        "let Some(b) = Some(a) else { return };",
        "if let Some(Some(b)) = Some(Some(a)) {}",
        "let b = if true { a } else { a };",
        "let b = missing;",
        "let b = Vec::new();",
        "let b: bool = a;",
        "let b = *a;",
        "let b = v.0;",
        "drop(a, a);",
        "break;",
        "return a;",
    ];
    let deep = format!("let b = {}a;", "&".repeat(20_000));
    let errors = bodies.into_iter().chain([deep.as_str()]).map(|body| {
        let text = format!("fn f(a: i32, v: Vec<i32>) {{ {body} }}");
        describe_error(FunctionFile::parse(&Source::new("f.rs", text)).unwrap_err())
    });
    insta::assert_snapshot!(errors.format("\n"));
}

#[test]
fn an_item_that_the_function_does_not_need_may_be_unsupported() {
    let text = "fn apply(_: impl Fn()) {}\nfn main() { apply(|| ()) }\nfn f() { let a = 0; }";
    assert_eq!(FunctionFile::parse(&Source::new("f.rs", text)).unwrap().count_size(), 1);
    let error = FunctionFile::parse(&Source::new("f.rs", "fn g() {}")).unwrap_err();
    assert_eq!(describe_error(error), "f.rs has no function `f` @ ");
}
