//! Completion and highlighting in the line editor.

use std::borrow::Cow;
use std::cell::Cell;

use itertools::Itertools;
use kanren::{Program, read};
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::{Context, Result};

use super::commands::{ArgumentKind, COMMANDS, split_command};
use super::entries::{get_argument_kind, get_code};
use super::inspect::is_defined;
use super::keywords::KEYWORDS;
use super::options;
use crate::output::BOLD;
use crate::render::highlight::highlight_code;

/// A longer entry stays plain, because every key press highlights it again.
const MAX_HIGHLIGHTED_LENGTH: usize = 20_000;

pub struct EditorHelper {
    program: Program,
    /// A submitted entry is redrawn without bracket matching.
    is_submitted: Cell<bool>,
}

impl EditorHelper {
    pub fn new(program: &Program) -> EditorHelper {
        EditorHelper { program: program.clone(), is_submitted: false.into() }
    }

    /// The words that can follow `preceding_text` in an argument of this `kind`, sorted.
    fn list_candidates(&self, kind: ArgumentKind, preceding_text: &str) -> Vec<String> {
        let relations = self.program.in_scope().map(|id| &self.program[id]);
        let relations = relations.filter(|relation| is_defined(relation)).collect_vec();
        let names = relations.iter().map(|relation| relation.name.as_str());
        let clauses = relations.iter().flat_map(|relation| &relation.clauses);
        let rule_names = clauses.filter_map(|clause| clause.name.as_deref());
        let words: Vec<String> = match kind {
            ArgumentKind::Rust => Vec::new(),
            ArgumentKind::Code => names.chain(KEYWORDS.map(|(word, ..)| word)).map_into().collect(),
            ArgumentKind::Name => names.chain(rule_names).map_into().collect(),
            ArgumentKind::Path => read::list_example_names().map_into().collect(),
            ArgumentKind::Setting => options::list_completions(preceding_text),
            ArgumentKind::Words(words) => words.iter().map(ToString::to_string).collect(),
        };
        words.into_iter().sorted().dedup().collect()
    }
}

impl rustyline::Helper for EditorHelper {}
impl rustyline::validate::Validator for EditorHelper {}
impl rustyline::hint::Hinter for EditorHelper {
    type Hint = String;
}

impl Completer for EditorHelper {
    type Candidate = Pair;

    fn complete(&self, entry: &str, cursor: usize, _: &Context) -> Result<(usize, Vec<Pair>)> {
        let is_word_character = |c: char| c.is_alphanumeric() || "_-?!".contains(c);
        let before = entry[..cursor].trim_end_matches(is_word_character);
        let (start, command) = (before.len(), split_command(before));
        let kind = command.map_or(ArgumentKind::Code, |(name, _)| get_argument_kind(name));
        let words = match before.trim_start() {
            ":" => COMMANDS.iter().map(|command| format!("{} ", command.name)).collect(),
            _ => self.list_candidates(kind, command.unwrap_or_default().1),
        };
        let words = words.into_iter().filter(|word| word.starts_with(&entry[start..cursor]));
        let pairs = words.map(|word| Pair { display: word.trim_end().into(), replacement: word });
        if kind != ArgumentKind::Path {
            return Ok((start, pairs.collect()));
        }
        let (path_start, mut paths) = FilenameCompleter::new().complete_path(entry, cursor)?;
        paths.extend(pairs.filter(|_| path_start == start));
        Ok((path_start, paths))
    }
}

impl Highlighter for EditorHelper {
    fn highlight<'l>(&self, entry: &'l str, cursor: usize) -> Cow<'l, str> {
        let code = get_code(entry).filter(|_| entry.len() <= MAX_HIGHLIGHTED_LENGTH);
        let Some(code) = code else { return entry.into() };
        let command = &entry[..entry.len() - code.len()];
        let cursor = cursor.checked_sub(command.len()).filter(|_| !self.is_submitted.get());
        format!("{command}{}", highlight_code(code, cursor)).into()
    }

    fn highlight_prompt<'b, 's: 'b, 'p: 'b>(&'s self, prompt: &'p str, _: bool) -> Cow<'b, str> {
        format!("{BOLD}{prompt}{BOLD:#}").into()
    }

    fn highlight_char(&self, entry: &str, _: usize, kind: CmdKind) -> bool {
        self.is_submitted.set(kind == CmdKind::ForcedRefresh);
        entry.len() <= MAX_HIGHLIGHTED_LENGTH
    }
}
