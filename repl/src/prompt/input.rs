//! The source of entries: a line editor on a terminal, and otherwise plain lines.

use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::iter::from_fn;
use std::path::PathBuf;

use anyhow::{Context, Result};
use kanren::Program;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{
    Cmd, ColorMode, CompletionType, ConditionalEventHandler, Config, Editor, Event, EventContext,
    EventHandler, KeyEvent, RepeatCount,
};

use super::editor_helper::EditorHelper;
use super::entries;
use super::state::EntryReader;
use crate::output::{Output, note};

const PROMPT: &str = "kanren> ";

pub fn open_input(out: &Output) -> Result<Box<dyn EntryReader>> {
    if !io::stdin().is_terminal() {
        return Ok(Box::new(io::stdin().lines()));
    }
    let color_mode = if out.has_color { ColorMode::Enabled } else { ColorMode::Disabled };
    let config = Config::builder().completion_type(CompletionType::List).color_mode(color_mode);
    let mut editor = Editor::with_config(config.max_history_size(2000)?.build())?;
    for key in [KeyEvent::from('\r'), KeyEvent::ctrl('J')] {
        editor.bind_sequence(key, EventHandler::Conditional(Box::new(EnterHandler)));
    }
    let history_path = find_history_path();
    // The file does not exist before the first run.
    history_path.iter().for_each(|path| drop(editor.load_history(path)));
    Ok(Box::new(LineEditor { editor, history_path, pending_lines: VecDeque::new() }))
}

/// `$KANREN_HISTORY`, which disables history if it is empty, or a file in the state directory.
fn find_history_path() -> Option<PathBuf> {
    if let Some(path) = std::env::var_os("KANREN_HISTORY") {
        return (!path.is_empty()).then(|| path.into());
    }
    let directory = dirs::state_dir().or_else(dirs::data_local_dir)?.join("kanren");
    std::fs::create_dir_all(&directory).ok().map(|()| directory.join("history"))
}

impl EntryReader for io::Lines<io::StdinLock<'_>> {
    fn read_entry(&mut self, _: &Program) -> Result<Option<String>> {
        entries::read_entry(self).context("cannot read standard input")
    }

    fn read_line(&mut self, _: &str) -> Result<Option<String>> {
        Ok(self.next().transpose()?)
    }
}

struct LineEditor {
    editor: Editor<EditorHelper, FileHistory>,
    history_path: Option<PathBuf>,
    /// The unread lines of a pasted text.
    pending_lines: VecDeque<String>,
}

impl EntryReader for LineEditor {
    fn read_entry(&mut self, program: &Program) -> Result<Option<String>> {
        self.editor.set_helper(Some(EditorHelper::new(program)));
        loop {
            let entry = entries::read_entry(from_fn(|| self.pending_lines.pop_front().map(Ok)))?;
            if entry.is_some() {
                return Ok(entry);
            }
            match self.editor.readline(PROMPT) {
                Ok(text) => {
                    self.save_history(text.trim_end())?;
                    self.pending_lines.extend(text.lines().map(String::from));
                }
                Err(ReadlineError::Interrupted) => {}
                Err(ReadlineError::Eof) => return Ok(None),
                Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
                    note!("that key is not UTF-8, so the line was dropped");
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn read_line(&mut self, prompt: &str) -> Result<Option<String>> {
        match self.editor.readline(prompt) {
            Err(ReadlineError::Interrupted | ReadlineError::Eof) => Ok(None),
            line => Ok(Some(line?)),
        }
    }
}

impl LineEditor {
    /// Appends each entry immediately, so that an abnormal exit loses none.
    fn save_history(&mut self, entry: &str) -> Result<()> {
        self.editor.add_history_entry(entry)?;
        if let Some(path) = &self.history_path
            && let Err(error) = self.editor.append_history(path)
        {
            note!("history is not saved: cannot write {}: {error}", path.display());
            self.history_path = None;
        }
        Ok(())
    }
}

/// In an incomplete entry, Enter starts a new line that is aligned with the first. On a blank line
/// it submits the entry anyway, to show the syntax error.
struct EnterHandler;

impl ConditionalEventHandler for EnterHandler {
    fn handle(&self, _: &Event, _: RepeatCount, _: bool, context: &EventContext) -> Option<Cmd> {
        let mut lines = context.line().lines().map(|line| Ok(line.to_owned()));
        let last_entry = from_fn(|| entries::read_entry(&mut lines).ok()?).last()?;
        let is_blank_line = context.line().trim_end_matches(' ').ends_with('\n');
        let newline = Cmd::Insert(1, format!("\n{:1$}", "", PROMPT.len()));
        (entries::is_incomplete(&last_entry) && !is_blank_line).then_some(newline)
    }
}
