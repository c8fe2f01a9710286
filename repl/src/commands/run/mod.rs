//! `kanren run`: loads files and answers queries. The REPL and `kanren compare` share its parts.

mod backward;
pub mod context;
pub mod data;
pub mod forward;
pub mod settings;
mod test_forms;
pub mod timed_run;
pub mod tracing;

use anyhow::{Result, bail};
use kanren::Diagnostic;

use self::context::SourceArgs;
use self::settings::QuerySettings;
use crate::output::{Output, note};
use crate::status::Status;

const EXAMPLES: &str = "\
Examples:
  kanren run -e 'appendo(x, y, [1, 2, 3])'        every way to split a list
  kanren run zebra                                a built-in example
  kanren run quines.scm --search classic          in faster-miniKanren's order
  kanren run paths.kr --facts graph --format json declared rules over graph/NAME.facts
  kanren run -e 'run 3 (p) error(p)' --assume facts
  kanren run slow.kr --max-steps 10000 --profile --tree search.svg

Limits apply to each query.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct RunArgs {
    #[command(flatten)]
    sources: SourceArgs,
    #[command(flatten)]
    settings: QuerySettings,
}

impl RunArgs {
    pub fn run(&self, out: &mut Output) -> Result<Status> {
        if self.sources.files.is_empty() && self.sources.entries.is_empty() {
            let help = "give a FILE, `-e QUERY`, or `-` for standard input";
            bail!(Diagnostic::new("there is nothing to run").help(help));
        }
        let (context, items) = self.sources.load(&self.settings.limits)?;
        if items.is_empty() {
            note!("loaded, but there is no query: give one with `-e`");
        }
        let status = context.run_items(&items, &self.settings, out);
        // The process is about to exit, and a large program is slow to free.
        std::mem::forget((context, items));
        status
    }
}
