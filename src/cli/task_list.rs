//! Reading what `--batch` names: a folder with a task in each file, or a list with one on each line or in a JSON array.

use std::cmp::Ordering;
use std::path::Path;
use std::{fs, io};

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast, parse_to_ast};
use serde_json::{Value, json};

use super::inputs;
use crate::error::{Context, Error, Result};
use crate::ops::{self, Entry, MAX_BATCH_BYTES};

pub fn read(path: &Path) -> Result<Vec<Entry>> {
    if path == Path::new("-") {
        return from_list(&inputs::text(io::stdin(), "stdin".as_ref(), MAX_BATCH_BYTES)?, "stdin");
    }
    if path.is_dir() {
        return from_folder(path);
    }
    from_list(&inputs::text_file(path, MAX_BATCH_BYTES)?, &path.display().to_string())
}

fn from_folder(folder: &Path) -> Result<Vec<Entry>> {
    let listed = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>).cannot("list", folder)?;
    let mut files: Vec<_> = listed.iter().map(|file| (file.file_name().display().to_string(), file.path())).collect();
    files.retain(|(name, path)| !is_litter(name) && !path.is_dir());
    ops::check_batch_size(files.len(), 0)?;
    files.sort_by(|(one, _), (other, _)| as_people_count(one, other));
    let stem = |name: &str| name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned();
    let (mut entries, mut size) = (Vec::new(), 0);
    for (name, path) in &files {
        let text = inputs::text_file(path, MAX_BATCH_BYTES)?;
        size += text.len();
        ops::check_batch_size(files.len(), size)?;
        let is_ambiguous = files.iter().any(|(other, _)| other != name && stem(other) == stem(name));
        let task = json!({"name": if is_ambiguous { name.clone() } else { stem(name) }, "message": plain(&text)});
        entries.push(Entry { place: path.display().to_string(), task });
    }
    Ok(entries)
}

/// What editors and file managers leave in a folder.
fn is_litter(name: &str) -> bool {
    name.starts_with(['.', '#']) || name.ends_with('~') || ["thumbs.db", "desktop.ini"].contains(&&*name.to_lowercase())
}

/// Puts `2-b` before `10-a`.
fn as_people_count(one: &str, other: &str) -> Ordering {
    let pieces = |name: &str| -> Vec<String> {
        let runs = name.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
        let padded = |run: &[u8]| {
            let width = if run[0].is_ascii_digit() { 20 } else { 0 };
            format!("{:0>width$}", String::from_utf8_lossy(run))
        };
        runs.map(padded).collect()
    };
    pieces(one).cmp(&pieces(other))
}

/// The text without a byte order mark, and with one kind of line ending.
fn plain(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

fn from_list(text: &str, source: &str) -> Result<Vec<Entry>> {
    ops::check_batch_size(1, text.len())?;
    let text = plain(text);
    let place = |line: usize| format!("line {line} of {source}");
    if is_array(&text) {
        return from_array(&text, place);
    }
    let mut entries = Vec::new();
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if line.is_empty() || is_comment(line) {
            continue;
        }
        let task = match serde_json::from_str(line) {
            Ok(task @ (Value::Object(_) | Value::String(_))) => task,
            Err(cause) if line.starts_with('{') => {
                let (place, column) = (place(number), cause.column());
                return Err(Error::usage(format!(
                    "{place} opens with {{ but is not a JSON object (see column {column}); give each task one whole \
                     line, or make the list a JSON array"
                )));
            }
            _ if line == "[" || line.starts_with("```") => {
                return Err(Error::usage(format!(
                    "{} is no task, but opens an array or a code block; remove all that stands around the list",
                    place(number)
                )));
            }
            _ => line.into(),
        };
        entries.push(Entry { place: place(number), task });
        ops::check_batch_size(entries.len(), 0)?;
    }
    Ok(entries)
}

/// `#123 is open` is a task, and `# later` is not.
fn is_comment(line: &str) -> bool {
    let rest = line.trim_start_matches('#');
    rest.len() < line.len() && (rest.is_empty() || rest.starts_with(' ')) || line.starts_with("// ")
}

/// A list whose first task opens with a bracket, as `[docs] Fix the links` does, is not one.
fn is_array(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !is_comment(line));
    let inside = lines.next().and_then(|first| first.strip_prefix('[')).map(str::trim_start);
    inside.is_some_and(|inside| inside.is_empty() || inside == "]" || inside.starts_with(['"', '{', '/']))
}

fn from_array(text: &str, place: impl Fn(usize) -> String) -> Result<Vec<Entry>> {
    let parsed = parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default()).map_err(|cause| {
        Error::usage(format!("{} is not valid JSON ({}); correct it", place(cause.line_display()), cause.kind()))
    })?;
    let Some(ast::Value::Array(array)) = parsed.value else { return Ok(Vec::new()) };
    ops::check_batch_size(array.elements.len(), 0)?;
    let (mut entries, mut line, mut counted) = (Vec::new(), 1, 0);
    for (number, element) in (1..).zip(array.elements) {
        line += text[counted..element.start()].matches('\n').count();
        counted = element.start();
        entries.push(Entry { place: format!("task {number}, on {}", place(line)), task: element.into() });
    }
    Ok(entries)
}
