//! `:fail` and `:pass`, which fill the holes of a Rust function.

use std::io::Write;

use anyhow::{Result, ensure};
use borrowck::program::{Code, Question, Sketch};
use kanren::{Source, format_count};

use super::state::{ENTRY_NAME, Repl};
use crate::output::note;
use crate::render::program::emit_program;

const DEFAULT_COUNT: usize = 5;

pub fn fill_to_fail(repl: &mut Repl, mut text: &str) -> Result<()> {
    let count = parse_leading_word(&mut text).unwrap_or(DEFAULT_COUNT);
    let requested_code: Option<Code> = parse_leading_word(&mut text);
    let select_codes = |question: &Question| {
        requested_code
            .map_or_else(|| question.iter_codes().map(Some).collect(), |code| vec![Some(code)])
    };
    fill_holes(repl, text, select_codes, count)
}

pub fn fill_to_pass(repl: &mut Repl, mut text: &str) -> Result<()> {
    let count = parse_leading_word(&mut text).unwrap_or(DEFAULT_COUNT);
    fill_holes(repl, text, |_| vec![None], count)
}

/// Consumes the first word of `text` if it parses as a `T`.
fn parse_leading_word<T: std::str::FromStr>(text: &mut &str) -> Option<T> {
    let (word, rest) = text.split_once(char::is_whitespace)?;
    word.parse().ok().inspect(|_| *text = rest.trim_start())
}

fn fill_holes(
    repl: &mut Repl,
    text: &str,
    select_codes: impl Fn(&Question) -> Vec<Option<Code>>,
    count: usize,
) -> Result<()> {
    ensure!(
        repl.context.prelude.is_none(),
        "a sketch cannot use a prelude; `:set prelude none` removes it"
    );
    let sketch = Sketch::parse(&Source::new(ENTRY_NAME, text))?;
    let question = Question::any(repl.context.session.program())?;
    let codes = select_codes(&question);
    let question = question.with_codes(codes)?;
    let spinner = crate::progress::start_spinner("searching; Ctrl-C stops");
    let (settings, mut found_count) = (&repl.options.settings, 0);
    for witness in question.completions(&sketch, settings.limits.start_limits())?.take(count) {
        spinner.suspend(|| emit_program(&witness?, settings.style.format, None, repl.out))?;
        repl.out.flush()?;
        found_count += 1;
    }
    drop(spinner);
    let reason = if found_count < count { "search exhausted" } else { "there may be more" };
    note!("{}, {reason}", format_count(found_count, "program"));
    Ok(())
}
