//! The only code that writes to stdout and stderr. A pipe gets a result byte for byte; a terminal gets nothing from a
//! task that it would obey.

use std::env;
use std::io::{self, ErrorKind, IsTerminal, Write};

use serde::Serialize;

use crate::error::{Error, Result};
use crate::sys;
use crate::text::{one_line, printable};

/// Prints `bytes` as they are.
pub fn bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let written = match stdout.is_terminal() {
        true => stdout.write_all(printable(&String::from_utf8_lossy(bytes)).as_bytes()),
        false => stdout.write_all(bytes),
    };
    match written.and_then(|()| stdout.flush()) {
        // A reader that has seen enough, as `head` does, is no failure.
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::failed(format!("cannot print the result: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Prints `text`, if there is any, so that it ends with a newline.
pub fn line(text: &str) -> Result<()> {
    // One write, so that commands which share a pipe cannot end up on one line.
    if text.is_empty() || text.ends_with('\n') { bytes(text.as_bytes()) } else { bytes(format!("{text}\n").as_bytes()) }
}

pub fn json(value: &impl Serialize) -> Result<()> {
    line(&serde_json::to_string(value).map_err(|cause| Error::failed(format!("cannot print the result: {cause}")))?)
}

/// Prints a line on stderr, which often ends up on a terminal even when it is a pipe.
pub fn note(text: &str) {
    to_stderr(&format!("{}\n", printable(text)));
}

/// Prints on stderr with no filter. Failing to is no reason to fail the command.
pub fn to_stderr(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Whether stderr is a terminal that can redraw lines.
pub fn is_live() -> bool {
    io::stderr().is_terminal() && env::var_os("TERM").is_none_or(|term| term != "dumb") && sys::enable_escapes()
}

/// `text` in an ANSI colour, for stderr.
pub fn paint(text: &str, colour: u8) -> String {
    let is_wanted = is_live() && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    if is_wanted { format!("\x1b[{colour}m{text}\x1b[0m") } else { text.into() }
}

/// Aligned under a heading on a terminal; for a pipe, rows alone with tabs between their cells.
pub fn table<const N: usize>(heading: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let mut rows: Vec<_> = rows.map(|row| row.map(|cell| one_line(&printable(&cell), usize::MAX))).collect();
    if !io::stdout().is_terminal() {
        return rows.iter().map(|row| row.join("\t") + "\n").collect();
    }
    rows.insert(0, heading.map(String::from));
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| width(&row[column])).max().unwrap_or(0));
    let padded = |(cell, full): (&String, usize)| format!("{cell}{}", " ".repeat(full + 2 - width(cell)));
    rows.iter().map(|row| row.iter().zip(widths).map(padded).collect::<String>().trim_end().to_owned() + "\n").collect()
}

/// Rows of a verdict, a subject and a text of any number of lines, aligned, and then `closing`.
pub fn findings<'a>(rows: impl Iterator<Item = (&'a str, &'a str, String)>, closing: &str) -> String {
    let rows: Vec<_> = rows.collect();
    let full = rows.iter().map(|(_, subject, _)| subject.len()).max().unwrap_or(0);
    let lines = rows.iter().map(|(verdict, subject, text)| {
        let opening = format!("{verdict:8}  {subject:full$}  ");
        let text = text.replace('\n', &format!("\n{}", " ".repeat(opening.len())));
        opening + &text + "\n"
    });
    format!("{}\n{closing}", lines.collect::<String>()).trim().into()
}

/// The columns that `text` takes, counting Chinese, Japanese, Korean and emoji as two.
pub fn width(text: &str) -> usize {
    text.chars().map(|letter| 1 + usize::from(letter >= '\u{2e80}')).sum()
}
