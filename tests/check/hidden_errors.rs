//! What rustc skips or hides after an error in code that the rules accept.

use super::{OPAQUE_LOOKUP, OVERWRITE};
use crate::runner::{CommandResult, TestDirectory};

const REQUIRE_SEND: &str = "fn require_send(_: impl Send) {}\n";

fn check_source(source: &str, options: &[&str]) -> CommandResult {
    let arguments = [&["check", "lib.rs", "--format=short"], options].concat();
    TestDirectory::new().with_file("lib.rs", source).run_kanren(&arguments)
}

#[test]
fn a_skipped_body_is_named_and_its_error_is_reported() {
    let caller = "pub fn caller(items: &mut Vec<u8>) -> &'static u8 {
        require_send(lookup(items));
        let local = 0;
        &local
    }";
    let source = [OPAQUE_LOOKUP, REQUIRE_SEND, caller].concat();
    let ran = check_source(&source, &[]).expect_status(2);
    assert!(ran.stdout.contains("lib.rs:7:1: error: `caller` was not checked"), "{ran}");
    assert!(ran.stdout.contains("lib.rs:10:9: error[E0515]"), "{ran}");
}

#[test]
fn a_skipped_body_counts_only_if_it_is_selected_and_nothing_is_in_error() {
    let caller = "pub fn caller() { (|| require_send(lookup(&mut Vec::new())))() }\n";
    let source = [OPAQUE_LOOKUP, REQUIRE_SEND, caller].concat();
    assert_eq!(
        check_source(&source, &[]).expect_status(2).stdout.matches("was not checked").count(),
        1
    );
    check_source(&source, &["--function=caller"]).expect_status(2);
    check_source(&source, &["--function=lookup"]).expect_status(0);
    let ran = check_source(&(source + OVERWRITE), &[]).expect_status(1);
    assert!(ran.stdout.contains("`caller` was not checked"), "{ran}");
}

#[test]
fn the_errors_hidden_by_an_async_function_are_reported() {
    let source = "pub async fn lookup(items: &mut Vec<u8>) -> &u8 {
        if let Some(first) = items.first() { return first; }
        items.push(0);
        &items[0]
    }
    pub fn caller(items: &mut Vec<u8>) { require_send(lookup(items)); }\n"
        .to_owned()
        + REQUIRE_SEND;
    check_source(&source, &[]).expect_status(0);
    let immutable =
        source.replace("{ require_send", "{ let fixed = vec![0]; fixed.clear(); require_send");
    assert!(check_source(&immutable, &[]).expect_status(1).stdout.contains("error[E0596]"));
    let not_send = source.replace(
        "items.push(0);",
        "let _shared = std::rc::Rc::new(items.push(0)); async {}.await;",
    );
    assert!(
        check_source(&not_send, &[])
            .expect_status(2)
            .stdout
            .contains("cannot be sent between threads")
    );
}

#[test]
fn the_errors_of_later_passes_are_reported() {
    let constant = "const fn pick(slot: &mut Option<u8>) -> &u8 {
        if let Some(value) = &*slot { return value; }
        *slot = None;
        panic!()
    }
    pub const PICKED: u8 = *pick(&mut None);";
    assert!(check_source(constant, &[]).expect_status(2).stdout.contains("error[E0080]"));
    let private = "struct Private;\npub struct Public;\nimpl std::ops::Not for Public { type Output = Private; fn not(self) -> Private { Private } }";
    assert!(
        check_source(&[OPAQUE_LOOKUP, private].concat(), &[])
            .expect_status(2)
            .stdout
            .contains("error[E0446]")
    );
}

/// `-Zpolonius=legacy` lacks the correction that the second function needs.
#[test]
fn a_crate_that_no_mode_of_rustc_compiles_does_not_pass() {
    let second = "pub fn count() -> usize {
        let path = std::ffi::OsString::new();
        std::env::split_paths(&path).by_ref().count()
    }";
    check_source(OPAQUE_LOOKUP, &[]).expect_status(0);
    check_source(second, &[]).expect_status(0);
    let ran = check_source(&[OPAQUE_LOOKUP, second].concat(), &[]).expect_status(2);
    assert!(ran.stdout.contains("no mode of rustc compiles it"), "{ran}");
}
