//! The table from which REPL commands are run, listed and completed.

use std::io::Write;

use anyhow::{Result, bail};
use itertools::Itertools;
use kanren::Diagnostic;

use super::state::Repl;
use super::{editing, explain, holes, inspect, step, tracing};
use crate::render::text::{format_table, row};

pub struct ReplCommand {
    pub name: &'static str,
    /// The syntax of the argument, which is optional if it is in square brackets.
    usage: &'static str,
    pub argument_kind: ArgumentKind,
    handler: fn(&mut Repl, &str) -> Result<()>,
    summary: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ArgumentKind {
    /// Goals or clauses, which may span several lines.
    Code,
    /// A function, which continues until its braces are balanced.
    Rust,
    /// The name of a relation or a rule.
    Name,
    /// A file, a directory or an example.
    Path,
    /// An option and its value.
    Setting,
    /// Any other text, with the words that completion offers.
    Words(&'static [&'static str]),
}

const fn define_command(
    (name, usage): (&'static str, &'static str),
    argument_kind: ArgumentKind,
    handler: fn(&mut Repl, &str) -> Result<()>,
    summary: &'static str,
) -> ReplCommand {
    ReplCommand { name, usage, argument_kind, handler, summary }
}

/// A prefix of a name selects the first command that it matches.
#[rustfmt::skip]
pub const COMMANDS: &[ReplCommand] = {
    use ArgumentKind::{Code, Name, Path, Rust, Setting, Words};
    &[
        define_command(("load", "PATH"), Path, editing::load_path, "load rules, an example, a Rust file or a fact directory"),
        define_command(("reload", ""), Words(&[]), editing::reload_files, "read the loaded files again"),
        define_command(("add", "CLAUSES"), Code, editing::add_clauses, "add facts or rules"),
        define_command(("list", "[NAME]"), Name, inspect::list_definitions, "show a relation's clauses, or list your relations"),
        define_command(("doc", "NAME"), Name, inspect::show_documentation, "show the documentation of a relation or a rule"),
        define_command(("drop", "NAME"), Name, editing::drop_definition, "remove a relation or a named rule"),
        define_command(("undo", ""), Words(&[]), editing::undo_edit, "revert the last definition, load or drop"),
        define_command(("unload", ""), Words(&[]), editing::unload_data, "discard the loaded Rust or facts"),
        define_command(("set", "[OPTION [VALUE]]"), Setting, editing::set_option, "change an option, or list them all"),
        define_command(("save", "FILE"), Path, editing::save_new_file, "write your definitions to a new .kr file"),
        define_command(("save!", "FILE"), Path, editing::save_file, "the same, but overwrite an existing file"),
        define_command(("assume", "WHAT"), Words(&["programs", "facts", "nothing"]), editing::set_assumption, "assume inputs: programs, facts or nothing"),
        define_command(("function", "[TEXT]"), Words(&[]), editing::select_functions, "query only the functions whose name contains TEXT"),
        define_command(("fail", "[N] [CODE] RUST"), Rust, holes::fill_to_fail, "fill each `_` so that a function is rejected"),
        define_command(("pass", "[N] RUST"), Rust, holes::fill_to_pass, "fill each `_` so that it is accepted"),
        define_command(("why", "FACT"), Code, explain::explain_fact, "show a shortest proof"),
        define_command(("whynot", "FACT"), Code, explain::explain_failure, "show where each rule fails"),
        define_command(("time", "QUERY"), Code, tracing::time_query, "run a query, with its counts and CPU time"),
        define_command(("trace", "[QUERY]"), Code, tracing::trace_query, "print each step of a query, or toggle tracing"),
        define_command(("step", "QUERY"), Code, step::step_query, "search step by step, and show the pending branches"),
        define_command(("profile", "QUERY"), Code, tracing::profile_query, "run a query, with its calls by relation"),
        define_command(("plan", "QUERY"), Code, tracing::show_plan, "show the order of goals for each call mode, and why"),
        define_command(("tree", "FILE QUERY"), Code, tracing::draw_tree, "draw a query's search tree as FILE.svg or FILE.dot"),
        define_command(("help", "[syntax]"), Words(&["syntax"]), show_help, "show this list, or a summary of the language"),
        define_command(("quit", ""), Words(&[]), quit_repl, "exit, as Ctrl-D does"),
    ]
};

const SYNTAX_SUMMARY: &str = r#"appendo(x, y, [1, 2])                 a query; a bare name is a variable
run 2 (x) membero(x, [1, 2, 3])       two answers, for x alone; run* gives all
:add likes('ann, 'tea).               a fact
same(x, y) :- likes(x, d), likes(y, d), x =/= y.      a rule, which adds to its relation
.decl edge(a: node, b: node)          a set of rows, which terminates on cycles and can be negated
.table path                           memoizes a searched relation, which then terminates on cycles
(run 1 (q) (== q 'tea))               miniKanren in Scheme

terms   'symbol  "string"  42  #t  [1, 2 | rest]  f(x, _)
goals   a == b   a =/= b   n < m   n == m + 1   !edge(a, b)   fresh (x y) { … }
        symbolo(x)  numbero(x)  stringo(x)  absento(t, x)   onceo { … }  conda { a -> b ; c }
        `,` is "and", and `;` is "or"

An entry continues on the next line after an open bracket, `,`, `;` or `:-`."#;

/// The name and the argument, if `entry` is a command.
pub fn split_command(entry: &str) -> Option<(&str, &str)> {
    let command = entry.trim().strip_prefix(':').filter(|rest| !rest.starts_with('-'))?;
    let (name, argument) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
    Some((name, argument.trim_start()))
}

pub fn find_command(prefix: &str) -> kanren::Result<&'static ReplCommand> {
    let name = match prefix {
        "" | "?" => "help",
        "exit" => "quit",
        other => other,
    };
    COMMANDS.iter().find(|command| command.name.starts_with(name)).ok_or_else(|| {
        let get_distance = |command: &&ReplCommand| strsim::osa_distance(name, command.name);
        let help = match COMMANDS.iter().min_by_key(get_distance) {
            Some(near) if get_distance(&near) <= 2 => format!("did you mean `:{}`?", near.name),
            _ => "`:help` lists the commands".into(),
        };
        Diagnostic::new(format!("unknown command `:{name}`")).help(help).into()
    })
}

impl ReplCommand {
    pub fn run(&self, repl: &mut Repl, argument: &str) -> Result<()> {
        let is_valid = match (self.usage, argument) {
            ("", _) => argument.is_empty(),
            (usage, _) => !argument.is_empty() || usage.ends_with(']'),
        };
        if !is_valid {
            bail!(Diagnostic::new(format!("usage: `{}`", self.format_usage())).help(self.summary));
        }
        (self.handler)(repl, argument)
    }

    fn format_usage(&self) -> String {
        format!(":{} {}", self.name, self.usage).trim_end().into()
    }
}

/// `:help [syntax]`, or `:help COMMAND` for one line of the list.
fn show_help(repl: &mut Repl, topic: &str) -> Result<()> {
    let commands = match topic.trim_start_matches(':') {
        "syntax" => return Ok(writeln!(repl.out, "{SYNTAX_SUMMARY}")?),
        "" => COMMANDS,
        name => std::slice::from_ref(find_command(name)?),
    };
    let rows = commands.iter().map(|command| row![command.format_usage(), command.summary]);
    Ok(writeln!(repl.out, "{}", format_table(&rows.collect_vec(), 2))?)
}

fn quit_repl(repl: &mut Repl, _: &str) -> Result<()> {
    repl.should_quit = true;
    Ok(())
}
