//! Standard output for results, and standard error for messages.

use std::fmt::{self, Display};
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use kanren::Cutoff;

use crate::interrupt::is_interrupted;

/// Enough for the answers that were found before Ctrl-C.
const MAX_BYTES_AFTER_INTERRUPT: usize = 64 << 10;

pub const DIM: Style = Style::new().dimmed();
pub const BOLD: Style = Style::new().bold();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();

/// The value of `--format` for queries and generators.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum OutputFormat {
    /// In source syntax
    #[default]
    Text,
    /// One object on each line
    Json,
}

/// Prints a line on standard error in one write. Unlike `eprintln!`, it ignores a closed stream.
macro_rules! note {
    ($($arguments:tt)*) => {{
        let line = format!($($arguments)*) + "\n";
        let _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
    }};
}
pub(crate) use note;

/// Depends on the terminal, `NO_COLOR` and `CLICOLOR_FORCE`.
pub fn has_stderr_color() -> bool {
    AutoStream::choice(&io::stderr()) != ColorChoice::Never
}

/// Buffers `stream` by blocks, unless it is a terminal, which must show each line immediately.
pub fn create_buffer<W: Write + IsTerminal>(stream: W) -> BufWriter<W> {
    BufWriter::with_capacity(if stream.is_terminal() { 0 } else { 64 << 10 }, stream)
}

/// Standard output. Propagate write errors: on a closed pipe, the command then exits silently.
pub struct Output {
    buffer: BufWriter<Stdout>,
    pub is_terminal: bool,
    pub has_color: bool,
    bytes_after_interrupt: usize,
}

impl Output {
    pub fn stdout() -> Output {
        let (buffer, is_terminal) = (create_buffer(io::stdout()), io::stdout().is_terminal());
        let has_color = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        Output { buffer, is_terminal, has_color, bytes_after_interrupt: 0 }
    }

    /// `text` in `style`, or plain if color is disabled.
    pub fn apply_style<T: Display>(&self, style: Style, text: T) -> impl Display + use<T> {
        let style = if self.has_color { style } else { Style::new() };
        fmt::from_fn(move |f| write!(f, "{style}{text}{style:#}"))
    }
}

impl Write for Output {
    /// After Ctrl-C, a long text is truncated on a terminal. A pipe always gets whole lines.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes_after_interrupt += bytes.len();
        if !(self.is_terminal && is_interrupted()) {
            self.bytes_after_interrupt = 0;
        } else if self.bytes_after_interrupt > MAX_BYTES_AFTER_INTERRUPT {
            self.bytes_after_interrupt = 0;
            self.buffer.write_all(b"\n")?;
            return Err(io::Error::other(Cutoff::Interrupted));
        }
        self.buffer.write_all(bytes).map(|()| bytes.len()).map_err(add_context)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.buffer.flush().map_err(add_context)
    }
}

fn add_context(cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("cannot write to standard output: {cause}"))
}
