//! Cargo projects, checked by an executable that cannot be cargo's wrapper for rustc.

use borrowck::check::{Checker, Input, Options, Origin, Settings};
use borrowck::rules::RuleSet;

#[test]
fn the_default_options_check_a_binary_behind_a_library_that_only_polonius_accepts() {
    let directory = tempfile::tempdir().unwrap();
    let library = "pub fn pick(items: &mut Vec<u8>) -> &u8 {
        if let Some(first) = items.first() { return first; }
        items.push(0);
        &items[0]
    }";
    let files = [
        ("Cargo.toml", "[package]\nname = 'app'\nedition = '2024'\n"),
        ("src/lib.rs", library),
        ("src/main.rs", "fn main() { let items = vec![0]; drop(items); drop(items); }"),
    ];
    std::fs::create_dir(directory.path().join("src")).unwrap();
    for (name, text) in files {
        std::fs::write(directory.path().join(name), text).unwrap();
    }
    let settings = Settings::default();
    let input = Input::open(directory.path(), &Options::default(), &settings.limits).unwrap();
    let checker = Checker::new(&RuleSet::Polonius.program().unwrap()).unwrap();
    let report = checker.messages(&input, &settings);
    assert_eq!(report.unchecked_bodies, []);
    let found = Vec::from_iter(
        report.found.iter().map(|message| (message.origin, message.code.as_deref())),
    );
    assert_eq!(found, [(Origin::AcceptedByRules, Some("E0502")), (Origin::Rules, Some("E0382"))]);
}
