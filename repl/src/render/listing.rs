//! The source of a body, with the subsets and required loans between its statements.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use borrowck::check::{Outline, OutlineStatement};
use itertools::Itertools;
use kanren::Span;

use crate::output::{BOLD, ERROR, Output};

const COMMENT: Style = AnsiColor::Cyan.on_default();

pub fn print_listing(outline: &Outline, out: &mut Output) -> io::Result<()> {
    let (title, statements) = (&outline.title, &outline.statements);
    writeln!(out, "{}", out.apply_style(BOLD, format_args!("// {title}")))?;
    match &outline.source {
        Some(body) => print_source(statements, body, out)?,
        None => statements
            .iter()
            .try_for_each(|statement| print_line("", &statement.label, &[statement], out))?,
    }
    writeln!(out)
}

fn print_source(statements: &[OutlineStatement], body: &Span, out: &mut Output) -> io::Result<()> {
    let offsets = statements.iter().enumerate().filter_map(|(index, statement)| {
        let span = statement.span.as_ref().filter(|span| span.source.name == body.source.name)?;
        (span.range.start >= body.range.start).then_some((span.range.start, index))
    });
    let (mut offsets, mut line_end) = (offsets.sorted().peekable(), body.range.start);
    for (line, number) in body.source.text[line_end..].split_inclusive('\n').zip(body.line()..) {
        if line_end >= body.range.end {
            break;
        }
        line_end += line.len();
        let on_line = offsets.peeking_take_while(|&(offset, _)| offset < line_end);
        let line_statements =
            on_line.map(|(_, index)| index).sorted().map(|index| &statements[index]);
        print_line(&format!("{number:4} "), line.trim_end(), &line_statements.collect_vec(), out)?;
    }
    Ok(())
}

/// Prints the state before the first of `statements`, then `line`, then the effects of `statements`.
fn print_line(
    margin: &str,
    line: &str,
    statements: &[&OutlineStatement],
    out: &mut Output,
) -> io::Result<()> {
    let indent = " ".repeat(margin.len()) + &line[..line.len() - line.trim_start().len()];
    let print_comment = |out: &mut Output, style, text: &str| {
        writeln!(out, "{indent}{}", out.apply_style(style, format_args!("// {text}")))
    };
    if let Some(OutlineStatement { subsets, requires, .. }) = statements.first() {
        let mut subsets = subsets.iter().map(|(longer, shorter)| format!("{longer}: {shorter}"));
        let mut loans = requires.iter().map(|(region, loan)| format!("requires({region}, {loan})"));
        for text in [subsets.join(", "), loans.join(", ")].iter().filter(|text| !text.is_empty()) {
            print_comment(out, COMMENT, text)?;
        }
    }
    writeln!(out, "{margin}{line}")?;
    for statement in statements {
        let borrow = statement.text.find(" = ").map_or("", |start| &statement.text[start..]);
        for loan in &statement.issued_loans {
            print_comment(out, COMMENT, &format!("loan {loan}{borrow}"))?;
        }
    }
    for loan in statements.iter().flat_map(|statement| &statement.invalidated_loans).unique() {
        print_comment(out, ERROR, &format!("error: invalidates the live loan {loan}"))?;
    }
    if statements.iter().any(|statement| statement.has_move_error) {
        print_comment(out, ERROR, "error: uses what may have no value")?;
    }
    Ok(())
}
