//! One line of a fact file: cells between tabs, bare or in double quotes.

use std::borrow::Cow;

use itertools::Itertools;

use super::{RowWriter, TermId};
use crate::error::{Diagnostic, format_count};
use crate::ir::{Column, Relation};
use crate::term::{Atom, Term};

/// The only row of a relation with no columns, as Soufflé writes it.
const EMPTY_ROW: &str = "()";

/// The text of a file that reads back as `rows`, with the column types of `relation` if present.
pub fn format_rows(rows: &[Vec<Term>], relation: Option<&Relation>) -> Result<String, String> {
    let mut text: String = rows
        .iter()
        .map(|row| format_row(row, relation.map_or(&[], Relation::columns)))
        .try_collect()?;
    // The reader would reject this first line as a header, unless it occurs again.
    if let Some((relation, (first, rest))) = relation.zip(text.split_once('\n'))
        && reject_header(first.as_bytes(), rest.as_bytes(), relation).is_err()
    {
        text = format!("{first}\n{text}");
    }
    Ok(text)
}

fn format_row(row: &[Term], columns: &[Column]) -> Result<String, String> {
    let is_number = |index: usize| columns.get(index).map(Column::is_number);
    let format_cell = |(index, term): (usize, &Term)| match (term.as_atom(), is_number(index)) {
        (Some(Atom::Int(value)), Some(true) | None) => Ok(value.to_string()),
        (Some(Atom::Str(text)), Some(false) | None) if !text.contains(['\t', '\n', '\r', '\0']) => {
            Ok(format!("\"{}\"", text.replace('"', "\"\"")))
        }
        _ => Err(format!(
            "{term} would not read back: a cell is an integer in a `number` column, and \
             elsewhere a string with no tab or line break"
        )),
    };
    let cells: Vec<String> = row.iter().enumerate().map(format_cell).try_collect()?;
    Ok(if cells.is_empty() { EMPTY_ROW.to_owned() } else { cells.join("\t") } + "\n")
}

fn unquote(cell: &str) -> Option<Cow<'_, str>> {
    let cell = cell.trim_ascii();
    let Some(quoted) = cell.strip_prefix('"') else { return Some(cell.into()) };
    let inside = quoted.strip_suffix('"')?;
    Some(if inside.contains('"') { inside.replace("\"\"", "\"").into() } else { inside.into() })
}

/// Parses the non-blank `line` into `row`, for `rows`. The caller adds the location to an error.
pub fn parse_row(line: &[u8], row: &mut [TermId], rows: &mut RowWriter) -> Result<(), Diagnostic> {
    let (relation, interner) = (rows.relation, &mut *rows.interner);
    let not_utf8 = || Diagnostic::new("this line is not UTF-8").help("save the file as UTF-8");
    let line = str::from_utf8(line).ok().filter(|line| !line.contains('\0'));
    let line = line.ok_or_else(not_utf8)?.trim_end_matches('\r');
    if line.contains('\r') {
        return Err(Diagnostic::new("a carriage return stands inside this line")
            .help("end each line with LF or CRLF"));
    }
    if row.is_empty() && line.trim_ascii() == EMPTY_ROW {
        return Ok(());
    }
    // A spreadsheet pads short rows with empty cells.
    let mut cells = line.split('\t');
    if cells.by_ref().take(row.len()).count() < row.len()
        || cells.any(|cell| !cell.trim_ascii().is_empty())
    {
        return Err(build_arity_error(line, relation));
    }
    for ((cell, column), id) in line.split('\t').zip(relation.columns()).zip(row) {
        let unclosed = || format!("the quote in `{}` is not closed", truncate(cell));
        let text = unquote(cell).ok_or_else(|| Diagnostic::new(unclosed()))?;
        *id = if column.is_number() {
            interner.intern_integer(text.parse().map_err(|_| build_number_error(&text, column))?)
        } else {
            interner.intern_string(text.as_bytes()).ok_or_else(not_utf8)?
        };
    }
    Ok(())
}

/// Shortens `cell` for an error message.
fn truncate(cell: &str) -> &str {
    &cell[..cell.floor_char_boundary(60)]
}

fn build_number_error(text: &str, column: &Column) -> Diagnostic {
    let (text, name) = (truncate(text), &column.name);
    Diagnostic::new(format!("`{text}` is not a 64-bit integer, and column `{name}` is a `number`"))
}

fn build_arity_error(line: &str, relation: &Relation) -> Diagnostic {
    let (cell_count, arity) = (line.split('\t').count(), relation.arity);
    let separators = [(",", "commas"), (";", "semicolons"), ("|", "bars"), (" ", "spaces")];
    let count_cells = |separator| line.split(separator).filter(|cell| !cell.is_empty()).count();
    for (separator, name) in separators {
        if cell_count == 1 && count_cells(separator) == arity {
            let message = format!("the cells are separated by {name}");
            return Diagnostic::new(message).help("put one tab between cells");
        }
    }
    let cells = format_count(cell_count, "cell");
    let names = relation.columns().iter().map(|column| &column.name).join(", ");
    let name = &relation.name;
    Diagnostic::new(format!("this row has {cells}, but needs {arity}"))
        .help(format!("the relation is `{name}({names})`, with one tab between cells"))
}

/// Rejects a first `line` that names the columns.
///
/// In `edge(a, b)` the line `a b` can be a row. It counts as one if it is the only line, or if
/// one of its cells occurs again in `rest`.
pub fn reject_header(line: &[u8], rest: &[u8], relation: &Relation) -> Result<(), Diagnostic> {
    fn split_cells(text: &[u8]) -> impl Iterator<Item = &[u8]> {
        let strip_quotes = |cell| <[u8]>::trim_ascii(cell).split(|&byte| byte == b'"');
        let cells = text.split(|byte| b"\t\n".contains(byte));
        cells.flat_map(strip_quotes).filter(|cell| !cell.is_empty())
    }
    let is_column_name = |(cell, column): (&[u8], &Column)| {
        [&column.name, &column.sort].iter().any(|name| cell.eq_ignore_ascii_case(name.as_bytes()))
    };
    let is_header = split_cells(line).zip(relation.columns()).all(is_column_name)
        && split_cells(line).count() == relation.arity
        && split_cells(rest).next().is_some()
        && !split_cells(rest).any(|later| split_cells(line).contains(&later));
    if is_header {
        return Err(Diagnostic::new("this line is a header, which a fact file does not have")
            .help("delete it; if it is a row, move it further down"));
    }
    Ok(())
}
