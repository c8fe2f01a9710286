//! Commands that change or save the definitions, the data or the options.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use borrowck::prelude::Prelude;
use borrowck::query::Assume;
use borrowck::rules::RuleSet;
use itertools::Itertools;
use kanren::read::{Item, Syntax, is_souffle_file};
use kanren::session::{Edit, Session};
use kanren::{Diagnostic, Source, format_count};

use super::options;
use super::state::{ENTRY_NAME, Repl};
use crate::commands::question::load_rules;
use crate::commands::run::data::{LoadedData, is_data_path};
use crate::interrupt::run_interruptibly;
use crate::output::note;
use crate::render::text::format_table;

/// `argument` may start with `~`, and may be quoted or escaped as completion does.
fn parse_path(argument: &str) -> PathBuf {
    let text = argument.trim_matches(['"', '\'']);
    let text = rustyline::completion::unescape(text, cfg!(unix).then_some('\\'));
    let in_home = Path::new(&*text).strip_prefix("~").ok().zip(dirs::home_dir());
    in_home.map_or_else(|| text.as_ref().into(), |(rest, home)| home.join(rest))
}

/// Applies `update` to a copy of the session, so that Ctrl-C during a slow load changes nothing.
fn update_session<T: Send + 'static>(
    repl: &mut Repl,
    update: impl FnOnce(&mut Session) -> kanren::Result<T> + Send + 'static,
) -> Result<T> {
    let mut session = repl.context.session.clone();
    let (result, session) = run_interruptibly(move || (update(&mut session), session))?;
    repl.context.session = session;
    Ok(result?)
}

/// Runs the queries of a rule file. Data replaces any that was loaded or assumed.
pub fn load_path(repl: &mut Repl, argument: &str) -> Result<()> {
    let path = parse_path(argument);
    ensure!(path != Path::new("-"), "standard input is being read already");
    if is_data_path(&path) {
        return load_data(repl, &path).map(|()| repl.context.assume = None);
    }
    let mut items = update_session(repl, |session| session.apply(Edit::Load(vec![path])))?;
    items.retain(|item| !matches!(item, Item::Output(_)));
    note!("loaded {argument}");
    repl.run_items(&items)
}

fn load_data(repl: &mut Repl, path: &Path) -> Result<()> {
    let (data, status) = LoadedData::open(path, &repl.options.settings.limits.start_limits())?;
    note!("loaded {}", repl.context.data.insert(data).format_summary());
    repl.record_status(status);
    Ok(())
}

/// Runs no query.
pub fn reload_files(repl: &mut Repl, _: &str) -> Result<()> {
    update_session(repl, Session::reload)?;
    let edits = repl.context.session.edits().iter();
    let file_counts = edits.map(|edit| if let Edit::Load(paths) = edit { paths.len() } else { 0 });
    note!("reloaded {}", format_count(file_counts.sum::<usize>(), "file"));
    let data_path = repl.context.data.as_ref().map(|data| data.path.clone());
    data_path.map_or(Ok(()), |path| load_data(repl, &path))
}

pub fn unload_data(repl: &mut Repl, _: &str) -> Result<()> {
    let data = repl.context.data.take();
    let data = data.context("no Rust or facts are loaded; `:undo` unloads a file of rules")?;
    note!("unloaded {}", data.path.display());
    Ok(())
}

pub fn add_clauses(repl: &mut Repl, clauses: &str) -> Result<()> {
    let items = repl.context.session.apply(Edit::Add(Source::new(ENTRY_NAME, clauses)))?;
    repl.run_items(&items)
}

pub fn drop_definition(repl: &mut Repl, name: &str) -> Result<()> {
    let items = repl.context.session.apply(Edit::Drop(name.into()))?;
    repl.run_items(&items)
}

pub fn undo_edit(repl: &mut Repl, _: &str) -> Result<()> {
    let entry = match repl.context.session.undo().context("there is nothing to undo")? {
        Edit::Load(paths) => format!(":load {}", paths[0].display()),
        Edit::Enter(source) => source.text.clone(),
        Edit::Add(source) => format!(":add {}", source.text),
        Edit::Drop(name) => format!(":drop {name}"),
    };
    note!("reverted {}", entry.lines().next().unwrap_or_default());
    Ok(())
}

pub fn set_assumption(Repl { context, .. }: &mut Repl, kind: &str) -> Result<()> {
    context.assume = match kind {
        "nothing" => None,
        _ if kind.eq_ignore_ascii_case("programs") => Some(Assume::Programs),
        _ if kind.eq_ignore_ascii_case("facts") => Some(Assume::Facts),
        _ => bail!("assume `programs`, `facts` or `nothing`"),
    };
    match (context.assume, context.data.as_ref().map(LoadedData::format_summary)) {
        (Some(Assume::Facts), None) => note!("queries now assume minimal sets of facts"),
        (Some(Assume::Facts), Some(data)) => {
            note!("queries now add minimal sets of facts to {data}")
        }
        (Some(Assume::Programs), _) => note!("queries now assume Rust programs"),
        (None, Some(data)) => note!("queries are now about {data}"),
        _ => note!("no facts are loaded, so the borrow-check rules assume Rust programs"),
    }
    Ok(())
}

pub fn select_functions(repl: &mut Repl, pattern: &str) -> Result<()> {
    let data = repl.context.data.as_mut().context("no Rust is loaded: try `:load FILE.rs`")?;
    data.select_functions(pattern)?;
    note!("queries are now about {}", data.format_summary());
    Ok(())
}

pub fn set_option(repl: &mut Repl, argument: &str) -> Result<()> {
    let argument = argument.trim_start_matches('-');
    let (name, value) = argument.split_once([' ', '=']).unwrap_or((argument, ""));
    let value = value.trim_start_matches([' ', '=']);
    if name.is_empty() || (value.is_empty() && options::takes_value(name)) {
        let mut rows = repl.options.build_rows(&repl.rules, repl.prelude_path.as_deref());
        rows.retain(|row| name.is_empty() || row[0] == name);
        writeln!(repl.out, "{}", format_table(&rows, 3))?;
    } else if name == "rules" {
        let rules = if value == "default" { RuleSet::default() } else { value.parse()? };
        rebase_session(repl, rules.clone(), repl.context.prelude.is_some())?;
        note!("the rules are now {rules}");
        repl.rules = rules;
    } else if name == "prelude" {
        let path = (!["default", "none"].contains(&value)).then(|| parse_path(value));
        let prelude = path.as_ref().map(Prelude::open).transpose()?;
        rebase_session(repl, repl.rules.clone(), prelude.is_some())?;
        match &path {
            Some(path) => note!("the prelude is now {}", path.display()),
            None => note!("there is now no prelude"),
        }
        (repl.context.prelude, repl.prelude_path) = (prelude, path);
    } else {
        repl.options.set_value(name, value)?;
    }
    Ok(())
}

fn rebase_session(repl: &mut Repl, rules: RuleSet, has_prelude: bool) -> Result<()> {
    update_session(repl, move |session| {
        session.rebase(Session::new(move || load_rules(&rules, has_prelude))?)
    })
}

/// Overwrites only a file that this session saved.
pub fn save_new_file(repl: &mut Repl, argument: &str) -> Result<()> {
    let path = parse_path(argument);
    if path.symlink_metadata().is_ok() && !repl.saved_paths.contains(&path) {
        let help = format!("`:save! {argument}` replaces it");
        bail!(Diagnostic::new(format!("{} already exists", path.display())).help(help));
    }
    save_file(repl, argument)
}

/// Writes the definitions as a file that gives the same answers.
pub fn save_file(repl: &mut Repl, argument: &str) -> Result<()> {
    let path = parse_path(argument);
    let name = path.to_string_lossy();
    // In a `.dl` file, a compound such as `max(1, 2)` would not read back.
    let is_kr_file = Syntax::from_file_name(&name) == Syntax::Kanren && !is_souffle_file(&name);
    ensure!(is_kr_file, "definitions are saved as clauses, so name a `.kr` file");
    let program = repl.context.session.program().clone();
    let changed = program.find_changed_since(repl.context.session.base());
    let omitted = program.find_unprintable().map(|id| &program[id].name).join(", ");
    if !omitted.is_empty() {
        note!("omitted, because only Scheme can express them: {omitted}");
    }
    ensure!(!changed.is_empty(), "there are no definitions to save");
    let count = format_count(changed.len(), "relation");
    let text = run_interruptibly(move || program.format_file(&changed).to_string())?;
    crate::files::write_file(&path, &text)?;
    note!("saved {count} to {name}");
    repl.saved_paths.insert(path);
    Ok(())
}
