//! Reads a fact file, one buffer at a time.
//!
//! [`line::parse_row`] defines the format, and handles every line that two fast paths decline.
//! One parses *plain* cells, which need no trimming or unescaping. The other matches a *run*, lines
//! that differ only in a last cell with consecutive IDs, against the text of earlier runs.

use std::fmt::Display;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use smallvec::SmallVec;

use super::scan::{BytePrefix, count_plain_bytes};
use super::{RowWriter, TermId, line};
use crate::error::{Diagnostic, Error, Result};
use crate::ir::Column;

/// Small enough to stay in the CPU cache.
const BUFFER_SIZE: usize = 64 << 10;
const MAX_LINE_LENGTH: usize = 64 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) fn build_io_error(action: &str, path: &Path, cause: impl Display) -> Error {
    Diagnostic::new(format!("cannot {action} {}: {cause}", path.display())).into()
}

/// With `is_regular`, a short read means the end of the file, which saves a system call.
pub(super) fn read_rows(path: &Path, is_regular: bool, rows: &mut RowWriter) -> Result<()> {
    let mut file = File::open(path).map_err(|error| build_io_error("read", path, error))?;
    let mut buffer = std::mem::take(&mut rows.buffer.bytes);
    buffer.resize(BUFFER_SIZE, 0);
    let row = std::iter::repeat_n(TermId::default(), rows.relation.arity).collect();
    rows.buffer.last_cells.clear();
    let (columns, prefix) = (rows.relation.columns(), BytePrefix::default());
    let mut reader = FactReader { rows, path, columns, row, prefix, line_count: 0, has_row: false };
    let mut filled = 0;
    loop {
        match file.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) => return Err(build_io_error("read", path, error)),
        }
        if filled < buffer.len() {
            if is_regular && buffer[..filled].ends_with(b"\n") {
                break;
            }
            continue;
        }
        if let Some(last) = memchr::memrchr(b'\n', &buffer) {
            reader.read_lines(&buffer[..=last])?;
            buffer.copy_within(last + 1.., 0);
            filled -= last + 1;
        } else if filled < MAX_LINE_LENGTH {
            buffer.resize(2 * filled, 0);
        } else {
            return Err(reader.locate(Diagnostic::new("this line is longer than 64 MiB")));
        }
    }
    if buffer[..filled].last().is_some_and(|&last| last != b'\n') {
        buffer[filled] = b'\n';
        filled += 1;
    }
    reader.read_lines(&buffer[..filled])?;
    rows.buffer.bytes = buffer;
    Ok(())
}

struct FactReader<'a, 'rows> {
    rows: &'a mut RowWriter<'rows>,
    path: &'a Path,
    columns: &'rows [Column],
    /// The row that was read last.
    row: SmallVec<TermId, 8>,
    /// The text of `row` before its last cell, if its cells were plain.
    prefix: BytePrefix,
    line_count: usize,
    has_row: bool,
}

impl FactReader<'_, '_> {
    fn locate(&self, error: Diagnostic) -> Error {
        let message = format!("{}:{}: {}", self.path.display(), self.line_count + 1, error.message);
        Diagnostic { message, ..error }.into()
    }

    /// Reads `text`, which ends with a line break.
    fn read_lines(&mut self, mut text: &[u8]) -> Result<()> {
        while !text.is_empty() {
            if !self.has_row
                && let (Some(line), rest) = split_line(text)
            {
                self.has_row = true;
                let result = line::reject_header(line, rest, self.rows.relation);
                result.map_err(|error| self.locate(error))?;
            }
            text = match self.read_plain_line(text) {
                Some(rest) => {
                    let (extra_count, rest) = self.match_run(rest);
                    self.rows.sink.insert_run(&self.row, extra_count, self.rows.interner)?;
                    self.line_count += extra_count as usize;
                    rest
                }
                None => self.read_general_line(text)?,
            };
            self.line_count += 1;
        }
        Ok(())
    }

    fn read_general_line<'t>(&mut self, text: &'t [u8]) -> Result<&'t [u8]> {
        self.prefix = BytePrefix::default();
        let (line, rest) = split_line(text);
        if let Some(line) = line {
            line::parse_row(line, &mut self.row, self.rows).map_err(|error| self.locate(error))?;
            self.rows.sink.insert_run(&self.row, 0, self.rows.interner)?;
        }
        Ok(rest)
    }

    /// Reads a line of plain cells into `row`. Returns the text after it.
    #[inline]
    fn read_plain_line<'t>(&mut self, text: &'t [u8]) -> Option<&'t [u8]> {
        let last = self.columns.len().checked_sub(1)?;
        let after_prefix = self.prefix.strip(text);
        let mut last_cell = after_prefix.unwrap_or(text);
        if after_prefix.is_none() {
            for column in 0..last {
                last_cell = self.read_plain_cell(last_cell, column)?.strip_prefix(b"\t")?;
            }
            self.prefix = BytePrefix::new(text, text.len() - last_cell.len());
        }
        let previous = self.row[last];
        let rest = self.read_plain_cell(last_cell, last)?;
        let rest = rest.strip_prefix(b"\n").or_else(|| rest.strip_prefix(b"\r\n"))?;
        if let Some(index) = self.row[last].to_index()
            && after_prefix.is_some()
            && self.row[last].0 == previous.0 + 1
        {
            let last_cells = &mut self.rows.buffer.last_cells;
            last_cells.resize(last_cells.len().max(index + 1), BytePrefix::default());
            last_cells[index] = BytePrefix::new(last_cell, last_cell.len() - rest.len());
        }
        Some(rest)
    }

    /// Reads a cell that contains no quote and has nothing around it but optional quotes.
    #[inline]
    fn read_plain_cell<'t>(&mut self, text: &'t [u8], column: usize) -> Option<&'t [u8]> {
        let (cell, rest) = match text.strip_prefix(b"\"") {
            Some(quoted) => {
                let (cell, rest) = quoted.split_at(count_plain_bytes(quoted));
                (cell, rest.strip_prefix(b"\"")?)
            }
            None => Some(text.split_at(count_plain_bytes(text))).filter(|(cell, _)| {
                !matches!(cell, [] | [b' ', ..] | [.., b' ']) && !cell.starts_with(BYTE_ORDER_MARK)
            })?,
        };
        self.row[column] = match self.columns[column].is_number() {
            true => self.rows.interner.intern_integer(parse_integer(cell)?),
            false => self.rows.interner.intern_string(cell)?,
        };
        Some(rest)
    }

    /// Returns the number of lines that continue a run from `row`, and the text after them.
    #[inline]
    fn match_run<'t>(&self, mut text: &'t [u8]) -> (u32, &'t [u8]) {
        let index = self.row.last().and_then(|id| id.to_index());
        let last_cells = index.and_then(|index| self.rows.buffer.last_cells.get(index + 1..));
        let mut extra_count = 0;
        for last_cell in last_cells.unwrap_or_default() {
            let rest = self.prefix.strip(text).and_then(|text| last_cell.strip(text));
            let Some(rest) = rest else { break };
            (extra_count, text) = (extra_count + 1, rest);
        }
        (extra_count, text)
    }
}

/// Parses a decimal integer, unless it has so many digits that it might overflow.
#[inline]
fn parse_integer(cell: &[u8]) -> Option<i64> {
    let (sign, digits) = cell.strip_prefix(b"-").map_or((1, cell), |digits| (-1, digits));
    let digits =
        Some(digits).filter(|digits| (1..=i64::MAX.ilog10() as usize).contains(&digits.len()))?;
    let push_digit = |value: i64, digit: &u8| {
        digit.is_ascii_digit().then(|| 10 * value + i64::from(digit - b'0'))
    };
    Some(sign * digits.iter().try_fold(0, push_digit)?)
}

/// The first line of `text`, unless it is blank, and the text after it.
fn split_line(text: &[u8]) -> (Option<&[u8]>, &[u8]) {
    let end = memchr::memchr(b'\n', text).expect("the text ends with a line break");
    let line = text[..end].strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text[..end]);
    (Some(line).filter(|line| !line.trim_ascii().is_empty()), &text[end + 1..])
}
