//! The REPL at a terminal.
#![cfg(unix)]

use rexpect::session::{PtySession, spawn_command};

use crate::run::CYCLIC_PATHS;
use crate::runner::TestDirectory;

const PROMPT: &str = "kanren> ";
const PAGER_HINT: &str = "enter: stop ";
const UP: &str = "\x1b[A";

struct Terminal(PtySession);

impl Terminal {
    fn open(directory: &TestDirectory, use_color: bool) -> Terminal {
        let mut command = directory.build_command(&[]);
        command.env("TERM", "xterm").env(if use_color { "CLICOLOR" } else { "NO_COLOR" }, "1");
        let mut terminal = Terminal(spawn_command(command, Some(30_000)).unwrap());
        terminal.expect_text("Some things to try").expect_text(PROMPT);
        terminal
    }

    fn send_keys(&mut self, keys: &str) -> &mut Terminal {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
        self
    }

    #[track_caller]
    fn expect_text(&mut self, text: &str) -> &mut Terminal {
        self.0.exp_string(text).unwrap();
        self
    }

    /// Enters a line, and waits for its output and the next prompt.
    #[track_caller]
    fn enter_line(&mut self, line: &str, output: &str) -> &mut Terminal {
        self.send_keys(line).send_keys("\r").expect_text(output).expect_text(PROMPT)
    }

    /// Presses a key for the pager.
    fn press_key(&mut self, key: &str) -> &mut Terminal {
        self.expect_text(PAGER_HINT).send_keys(key)
    }
}

#[test]
fn a_key_gives_the_next_answer() {
    let directory = TestDirectory::new();
    let mut terminal = Terminal::open(&directory, false);
    terminal
        .send_keys("listo(x)\r")
        .expect_text("x = []")
        .press_key(" ")
        .expect_text("x = [_0]")
        .press_key("\r");
    terminal.expect_text("2 answers, there may be more").expect_text(PROMPT);
    terminal
        .send_keys("membero(x, [1, 2, 3])\r")
        .press_key("a")
        .expect_text("3 answers, search exhausted")
        .expect_text(PROMPT);
    terminal.enter_line("x == 1", "1 answer, search exhausted");
}

#[test]
fn ctrl_c_stops_a_query_and_keeps_the_definitions() {
    let directory = TestDirectory::new().with_file("path.kr", CYCLIC_PATHS);
    let mut terminal = Terminal::open(&directory, false);
    terminal.enter_line(":load path.kr", "loaded");
    terminal.send_keys("path('a, 'd)\r").expect_text("path.kr:3 keeps recurring").send_keys("\x03");
    terminal
        .expect_text("cut short: interrupted")
        .expect_text(PROMPT)
        .enter_line("edge('b, x)", "x = 'a");
    terminal.send_keys("\x04").0.exp_eof().unwrap();
}

#[test]
fn ctrl_c_stops_the_printing_of_a_long_answer() {
    let doubling = "tree(0, 'leaf). tree(n, node(t, t)) :- n > 0, tree(n - 1, t).";
    let directory = TestDirectory::new().with_file("tree.kr", doubling);
    let mut terminal = Terminal::open(&directory, false);
    terminal
        .enter_line(":load tree.kr", "loaded")
        .send_keys(":set shorten 0\r")
        .expect_text(PROMPT);
    terminal.send_keys("run 1 (t) tree(17, t)\r").expect_text("t = node(").send_keys("\x03");
    terminal
        .expect_text("\ncut short: interrupted")
        .expect_text(PROMPT)
        .enter_line("tree(0, t)", "t = 'leaf");
}

#[test]
fn tab_completes_commands_relations_options_and_paths() {
    let directory = TestDirectory::new().with_file("my rules.kr", "unusual(1).");
    let mut terminal = Terminal::open(&directory, false);
    terminal.enter_line(":loa\tmy\t", "loaded").enter_line("unus\t(x)", "x = 1");
    terminal.send_keys(":set form\tj\t\r").enter_line("unusual(x)", r#"{"x":1}"#);
}

#[test]
fn history_persists_across_runs_with_multi_line_entries() {
    let directory = TestDirectory::new();
    Terminal::open(&directory, false).enter_line("x == 6 * 7,\ry == 1", "x = 42, y = 1");
    Terminal::open(&directory, false).enter_line(UP, "x = 42, y = 1");
}

#[test]
fn an_entry_is_coloured_and_its_bracket_is_matched() {
    let directory = TestDirectory::new();
    Terminal::open(&directory, true)
        .send_keys("f(x)")
        .expect_text("\x1b[36mf\x1b[0m\x1b[1m\x1b[7m(\x1b[0m");
}

#[test]
fn huge_answers_are_shortened() {
    let directory =
        TestDirectory::new().with_file("long.kr", format!("long([{}]).", ["0"; 1000].join(",")));
    Terminal::open(&directory, false)
        .enter_line(":load long.kr", "loaded")
        .enter_line("long(x)", " 801 more]");
}
