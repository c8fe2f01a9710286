//! The state of the REPL, on which commands operate.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::Result;
use borrowck::rules::RuleSet;
use kanren::read::{Item, PreparedQuery};
use kanren::session::{Edit, Session};
use kanren::{Program, Source};

use super::options::OptionValues;
use crate::commands::run::context::QueryContext;
use crate::commands::run::tracing::TracingArgs;
use crate::output::Output;
use crate::status::Status;

/// The source name of an entry in diagnostics.
pub const ENTRY_NAME: &str = "<input>";

/// A line editor, or piped standard input. Both methods return `None` at the end of the input.
pub trait EntryReader {
    /// An entry may span several lines. Names are completed from `program`.
    fn read_entry(&mut self, program: &Program) -> Result<Option<String>>;
    /// Only a terminal shows `prompt`. Ctrl-C also returns `None`.
    fn read_line(&mut self, prompt: &str) -> Result<Option<String>>;
}

pub struct Repl<'a> {
    pub context: QueryContext,
    pub rules: RuleSet,
    /// The file of the context's prelude.
    pub prelude_path: Option<PathBuf>,
    pub options: OptionValues,
    pub input: Box<dyn EntryReader>,
    pub out: &'a mut Output,
    /// The files that `:save` has written, and may therefore overwrite.
    pub saved_paths: HashSet<PathBuf>,
    /// The maximum status of the entries so far.
    pub status: Status,
    pub is_interactive: bool,
    pub should_quit: bool,
}

impl<'a> Repl<'a> {
    pub fn new(input: Box<dyn EntryReader>, out: &'a mut Output) -> Result<Repl<'a>> {
        let session = Session::new(|| RuleSet::default().program())?;
        Ok(Repl {
            context: QueryContext { session, data: None, assume: None, prelude: None },
            prelude_path: None,
            rules: RuleSet::default(),
            options: OptionValues::parse(Default::default())?,
            input,
            out,
            saved_paths: HashSet::new(),
            status: Status::Done,
            is_interactive: io::stdin().is_terminal(),
            should_quit: false,
        })
    }

    pub fn record_status(&mut self, status: Status) {
        self.status = self.status.max(status);
    }

    pub fn run_items(&mut self, items: &[Item]) -> Result<()> {
        let status = self.context.run_items(items, &self.options.settings, self.out);
        status.map(|status| self.record_status(status))
    }

    /// Reads definitions and queries, and runs the queries with the tracing that `enable` adds.
    pub fn evaluate_code(&mut self, text: &str, enable: impl Fn(&mut TracingArgs)) -> Result<()> {
        let items = self.context.session.apply(Edit::Enter(Source::new(ENTRY_NAME, text)))?;
        let mut settings = self.options.settings.clone();
        enable(&mut settings.tracing);
        let is_traced = settings.tracing.stats || settings.tracing.needs_events();
        settings.is_paging_enabled = self.is_interactive && self.out.is_terminal && !is_traced;
        self.context.run_items(&items, &settings, self.out).map(|status| self.record_status(status))
    }

    pub fn parse_query(&self, text: &str) -> kanren::Result<PreparedQuery> {
        self.context.session.parse_query(&Source::new(ENTRY_NAME, text))
    }
}
