//! Sessions: edits, undo and reload.

use std::fs;

use kanren::read::Item;
use kanren::session::{Edit, Session};
use kanren::{Options, Program, Source};

fn create_session() -> Session {
    Session::new(|| Ok(Program::standard())).unwrap()
}

fn add_clauses(session: &mut Session, text: &str) {
    session.apply(Edit::Add(Source::new("<input>", text))).unwrap();
}

fn collect_answers(session: &Session, query: &str) -> Vec<String> {
    let prepared = session.parse_query(&Source::new("<input>", query)).unwrap();
    let run = prepared.program.run(&prepared.query, Options::default()).unwrap();
    run.map(|answer| answer.unwrap().to_string()).collect()
}

#[test]
fn undo_reverts_edits_in_reverse_order() {
    let mut session = create_session();
    add_clauses(&mut session, "digit(1).");
    add_clauses(&mut session, "digit(2).");
    session.apply(Edit::Drop("digit".into())).unwrap();
    assert_eq!(session.undo(), Some(Edit::Drop("digit".into())));
    assert_eq!(collect_answers(&session, "digit(x)"), ["1", "2"]);
    session.undo().unwrap();
    assert_eq!(collect_answers(&session, "digit(x)"), ["1"]);
    session.undo().unwrap();
    assert_eq!(session.undo(), None);
    assert!(session.program().lookup("digit").is_none());
}

#[test]
fn undo_depth_is_limited() {
    let mut session = create_session();
    (0..105).for_each(|number| add_clauses(&mut session, &format!("digit({number}).")));
    assert_eq!(std::iter::from_fn(|| session.undo()).count(), 100);
    assert_eq!(collect_answers(&session, "digit(x)").len(), 5);
}

#[test]
fn queries_and_failed_edits_are_not_recorded() {
    let mut session = create_session();
    let items = session.apply(Edit::Enter(Source::new("<input>", "membero(x, [1])"))).unwrap();
    assert!(matches!(items[..], [Item::Query(_)]));
    assert!(session.apply(Edit::Add(Source::new("<input>", "digit(1). digit("))).is_err());
    assert!(session.apply(Edit::Drop("undefined".into())).is_err());
    let error = session.apply(Edit::Load(vec!["undefined".into()])).unwrap_err();
    assert!(error.to_string().contains("there is no file or example `undefined`"), "{error}");
    assert!(session.edits().is_empty());
    assert!(session.program().lookup("digit").is_none());
}

#[test]
fn reload_rereads_files_and_replays_later_edits() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("digit.kr");
    fs::write(&path, "digit(1).").unwrap();
    let mut session = create_session();
    session.apply(Edit::Load(vec![path.clone()])).unwrap();
    add_clauses(&mut session, "wrapped([x]) :- digit(x).");

    fs::write(&path, "digit(2).").unwrap();
    session.reload().unwrap();
    assert_eq!(collect_answers(&session, "wrapped(x)"), ["[2]"]);

    fs::write(&path, "digit(3).").unwrap();
    session.apply(Edit::Load(vec![path.clone()])).unwrap();
    assert_eq!(collect_answers(&session, "wrapped(x)"), ["[3]"]);
    assert_eq!(session.edits().len(), 2);

    fs::write(&path, "digit(").unwrap();
    assert!(session.reload().is_err());
    assert_eq!(collect_answers(&session, "wrapped(x)"), ["[3]"]);
}

#[test]
fn rebase_replays_edits_on_another_base() {
    let create_with_base = |text: &'static str| {
        let load_base = move || {
            let mut program = Program::empty();
            program.load_text(text).map(|_| program)
        };
        Session::new(load_base).unwrap()
    };
    let mut session = create_with_base("digit(1).");
    add_clauses(&mut session, "wrapped([x]) :- digit(x).");
    session.rebase(create_with_base("digit(2).")).unwrap();
    assert_eq!(collect_answers(&session, "wrapped(x)"), ["[2]"]);
    assert!(session.base().lookup("wrapped").is_none());
}

#[test]
fn parse_query_rejects_a_definition() {
    let error = create_session().parse_query(&Source::new("<input>", "one(x) :- x == 1."));
    assert!(error.unwrap_err().to_string().contains("expected one query and no definition"));
}
