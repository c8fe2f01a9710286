//! The definitions and data that queries run against, and the arguments that load them.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use borrowck::prelude::Prelude;
use borrowck::query::{Assume, Direction};
use borrowck::rules::RuleSet;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use kanren::Source;
use kanren::ir::Goal;
use kanren::read::{Item, PreparedQuery, Syntax};
use kanren::session::{Edit, Session};

use super::data::{LoadedData, is_data_path};
use super::settings::QuerySettings;
use super::test_forms::TestResults;
use super::{backward, forward};
use crate::commands::question::load_rules;
use crate::limits::LimitArgs;
use crate::output::{Output, note};
use crate::render::answers::AnswerPrinter;
use crate::status::Status;

#[derive(clap::Args)]
pub struct SourceArgs {
    /// Rule files (.kr, .dl, .scm), examples by name, - for standard input, or one Rust file or directory
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// A query or a definition, read after the files
    #[arg(short, long = "eval", value_name = "QUERY", allow_hyphen_values = true)]
    pub entries: Vec<String>,
    /// Read the rows of each input from DIR/NAME.facts
    #[arg(long, value_name = "DIR")]
    facts: Option<PathBuf>,
    /// Assume the rows of inputs as queries need them
    #[arg(long, value_name = "WHAT", value_parser = create_assume_parser())]
    assume: Option<Assume>,
    /// The borrow-check rules: polonius, nll, alpha, lexical, accumulating or a file
    #[arg(long, value_name = "RULES", default_value_t)]
    rules: RuleSet,
    /// Assume programs over the types and calls of this Rust file, or of the bundled `std`
    #[arg(long, value_name = "FILE")]
    prelude: Option<PathBuf>,
}

fn create_assume_parser() -> impl TypedValueParser<Value = Assume> {
    let parser = PossibleValuesParser::new([
        PossibleValue::new("programs").help("Small Rust programs, for the borrow-check rules"),
        PossibleValue::new("facts").help("Minimal sets of facts, for any declared rules"),
    ]);
    parser.map(|name| if name == "facts" { Assume::Facts } else { Assume::Programs })
}

impl SourceArgs {
    /// Also returns the items of the files and then of the entries. `.output` relations are
    /// included only if there is no query or test.
    pub fn load(&self, limits: &LimitArgs) -> Result<(QueryContext, Vec<Item>)> {
        let (data_paths, rule_paths) =
            self.files.iter().cloned().partition(|path| is_data_path(path));
        let prelude = self.prelude.as_ref().map(Prelude::open).transpose()?;
        let (rules, has_prelude) = (self.rules.clone(), prelude.is_some());
        let mut session = Session::new(move || load_rules(&rules, has_prelude))?;
        let mut items = session.apply(Edit::Load(rule_paths))?;
        for entry in &self.entries {
            items.extend(session.apply(Edit::Enter(Source::new("<query>", entry)))?);
        }
        let has_query = items.iter().any(|item| matches!(item, Item::Query(_) | Item::Test(_)));
        items.retain(|item| match item {
            Item::Output(_) => !has_query,
            other => !matches!(other, Item::Changed(_)),
        });
        let data = match (&self.facts, &data_paths[..]) {
            (None, []) => None,
            (Some(directory), []) => Some(LoadedData::open_directory(directory)?),
            (None, [path]) => {
                let (data, status) = LoadedData::open(path, &limits.start_limits())?;
                ensure!(status == Status::Done, "some facts of {} are missing", path.display());
                Some(data)
            }
            _ => bail!("rows come from one source: give one Rust file, directory or `--facts DIR`"),
        };
        Ok((QueryContext { session, data, assume: self.assume, prelude }, items))
    }
}

/// Everything that determines the answers to a query.
pub struct QueryContext {
    pub session: Session,
    pub data: Option<LoadedData>,
    pub assume: Option<Assume>,
    pub prelude: Option<Prelude>,
}

impl QueryContext {
    /// Runs `items` in order, until a query is invalid or is interrupted.
    pub fn run_items(
        &self,
        items: &[Item],
        settings: &QuerySettings,
        out: &mut Output,
    ) -> Result<Status> {
        let (mut status, mut tests) = (Status::Done, TestResults::default());
        for item in items {
            status = status.max(match item {
                Item::Query(prepared) | Item::Output(prepared) => {
                    let mut printer = AnswerPrinter::new(prepared, settings.style, out);
                    if let Item::Output(_) = item {
                        let call = Goal::calls(&prepared.query.body).next();
                        printer.relation = call.map(|call| &*prepared.program[call.relation].name);
                    } else {
                        printer.is_paged = settings.is_paging_enabled && is_bare_goal(prepared);
                    }
                    self.run_query(prepared, settings, printer)?
                }
                Item::Test(test) => tests.run_test(test, settings, out)?,
                Item::UnreadableTest(error) => tests.report_invalid_test(error),
                Item::Print(text) => out.write_all(text.as_bytes()).map(|()| Status::Done)?,
                Item::Changed(change) => {
                    note!("{change}");
                    Status::Done
                }
            });
            if status == Status::Interrupted {
                break;
            }
        }
        tests.print_summary(out)?;
        Ok(status)
    }

    fn run_query(
        &self,
        prepared: &PreparedQuery,
        settings: &QuerySettings,
        printer: AnswerPrinter,
    ) -> Result<Status> {
        let query = &prepared.query;
        match self.select_direction(prepared) {
            Direction::Forward(database) => forward::run_query(query, &database, settings, printer),
            direction => backward::run_query(query, &direction, settings, printer),
        }
    }

    pub fn select_direction(&self, prepared: &PreparedQuery) -> Direction<'_> {
        let data = self.data.as_ref().map(LoadedData::as_inputs);
        Direction::select(&self.session, prepared, data, self.assume, self.prelude.as_ref())
    }
}

/// Whether the query is a goal without `run`.
fn is_bare_goal(prepared: &PreparedQuery) -> bool {
    let mut words = prepared.query.span.text().split(|c: char| !c.is_alphanumeric() && c != '_');
    prepared.syntax == Syntax::Kanren && words.next() != Some("run")
}
