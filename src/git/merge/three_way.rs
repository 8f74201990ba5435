//! Merging trees in the store, where no file of anybody's is touched.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufRead, Read};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::git::command::{Git, text};
use crate::git::store::Store;
use crate::{files, text::clip};

/// The names that conflict markers give to the sides.
pub const CHECKOUT: &str = "checkout";
pub const TASK: &str = "task";
pub const UNDONE: &str = "undone";

const HUNK_BYTES: usize = 2000;
const CONTEXT_LINES: usize = 2;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Conflict {
    pub path: String,
    /// The clashing lines between git's markers or, where there can be none, the clash in words.
    pub hunk: String,
}

pub struct Merged {
    /// Holds markers if there are conflicts. Of a file that cannot have any, it holds the first side's version.
    pub tree: String,
    pub conflicts: Vec<Conflict>,
}

impl Conflict {
    pub fn has_markers(&self) -> bool {
        self.hunk.lines().any(|line| is_marker(line.as_bytes()))
    }
}

/// Merges two trees that descend from `base`. Each side is a name and a tree.
pub fn three_way(git: &Git, store: &Store, base: &str, sides: [(&str, &str); 2]) -> Result<Merged> {
    let [(_, first), (_, second)] = sides;
    if first == base || second == base || first == second {
        return Ok(Merged { tree: if first == base { second } else { first }.into(), conflicts: Vec::new() });
    }
    let mut records = merge_tree(git, store, base, sides)?.into_iter();
    let tree = text(&records.next().unwrap_or_default());
    let paths: Vec<_> = records.by_ref().take_while(|path| !path.is_empty()).collect();
    let words = read_messages(records);
    let hunks = read_hunks(git, &tree, &paths)?;
    let mut conflicts = BTreeMap::new();
    for (path, hunk) in paths.iter().zip(hunks) {
        let hunk = hunk.or_else(|| words.get(path).map(|messages| messages.join(" ")));
        // Where a file meets a folder, git moves it to `<path>~<side>`.
        let moved = sides.iter().find_map(|(name, _)| path.strip_suffix(format!("~{name}").as_bytes()));
        conflicts.insert(text(moved.unwrap_or(path)), hunk.unwrap_or_else(|| "Both sides changed it.".into()));
    }
    Ok(Merged { tree, conflicts: conflicts.into_iter().map(|(path, hunk)| Conflict { path, hunk }).collect() })
}

/// The parts of a file that lie between our conflict markers, with a little context.
pub fn marked_hunks(content: &[u8]) -> Option<String> {
    let lines: Vec<_> = content.split_inclusive(|byte| *byte == b'\n').collect();
    let mut shown = vec![false; lines.len()];
    let mut inside = false;
    for (place, line) in lines.iter().enumerate() {
        if is_marker(line) {
            inside = line.starts_with(b"<");
            shown[place.saturating_sub(CONTEXT_LINES)..lines.len().min(place + CONTEXT_LINES + 1)].fill(true);
        }
        shown[place] |= inside;
    }
    let mut hunks = String::new();
    for place in (0..lines.len()).filter(|place| shown[*place]) {
        if place == 0 || !shown[place - 1] {
            hunks += &format!("(from line {})\n", place + 1);
        }
        // Short enough that the context cannot push the first marker out.
        hunks += &clip(text(lines[place]).trim_end_matches(['\r', '\n']), HUNK_BYTES / 5);
        hunks.push('\n');
        if hunks.len() > HUNK_BYTES {
            return Some(hunks + "…\n");
        }
    }
    Some(hunks).filter(|hunks| !hunks.is_empty())
}

/// Whether a line opens or closes a conflict of ours. After a rename, git adds `:<path>` to the side's name.
fn is_marker(line: &[u8]) -> bool {
    let Some(sign @ (b'<' | b'>')) = line.first() else { return false };
    let (signs, rest) = line.split_at(line.iter().take_while(|byte| *byte == sign).count());
    let name = rest.trim_ascii_end().split(|byte| *byte == b':').next().and_then(|name| name.strip_prefix(b" "));
    signs.len() >= 7 && [CHECKOUT, TASK, UNDONE].iter().any(|side| Some(side.as_bytes()) == name)
}

/// Git labels each side as it was named, so each gets a ref for the moment. Before 2.45 they must be commits.
fn merge_tree(git: &Git, store: &Store, base: &str, sides: [(&str, &str); 2]) -> Result<Vec<Vec<u8>>> {
    let base = git.call(&["commit-tree", "-m", "base", base]).line()?;
    let refs = sides.map(|(name, _)| store.path.join("refs").join(name));
    let _lock = files::lock(&store.path.join("merging.lock"))?;
    for ((name, tree), file) in sides.iter().zip(&refs) {
        files::write_private(file, &git.call(&["commit-tree", "-m", name, "-p", &base, tree]).bytes()?)?;
    }
    let in_english = git.clone().with("LC_ALL", "C");
    let merge = in_english.call(&["merge-tree", "--write-tree", "-z", "--name-only", sides[0].0, sides[1].0]);
    let records = merge.may_say_no().records();
    for file in refs {
        let _ = fs::remove_file(file);
    }
    let records = records.map_err(|error| Error::failed(format!("{error}. Merging needs git 2.39 or later")))?;
    if records.is_empty() { Err(Error::failed("git merge-tree gave no result; try again")) } else { Ok(records) }
}

/// What git says of each path in conflict. Each message is a count, that many paths, a kind and a text.
fn read_messages(mut records: impl Iterator<Item = Vec<u8>>) -> BTreeMap<Vec<u8>, Vec<String>> {
    let mut messages: BTreeMap<_, Vec<_>> = BTreeMap::new();
    while let Some(count) = records.next().and_then(|count| text(&count).parse().ok()) {
        let paths: Vec<_> = records.by_ref().take(count).collect();
        let (Some(kind), Some(message)) = (records.next(), records.next()) else { break };
        let message = match &kind[..] {
            b"CONFLICT (binary)" => "Both sides changed this binary file.".into(),
            b"CONFLICT (contents)" => continue,
            kind if kind.starts_with(b"CONFLICT") => text(&message).split_whitespace().collect::<Vec<_>>().join(" "),
            _ => continue,
        };
        for path in paths {
            messages.entry(path).or_default().push(message.clone());
        }
    }
    messages
}

fn read_hunks(git: &Git, tree: &str, paths: &[Vec<u8>]) -> Result<Vec<Option<String>>> {
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let names = paths.iter().map(|path| [tree.as_bytes(), b":", path].concat());
    let read_all = |output: &mut dyn BufRead| paths.iter().map(|path| read_hunk(output, path)).collect();
    git.call(&["cat-file", "--batch=%(objectsize)", "-z"]).input(names, 0).read(read_all)
}

/// Reads a size and that many bytes, or else `<tree>:<path> missing`.
fn read_hunk(output: &mut dyn BufRead, path: &[u8]) -> io::Result<Option<String>> {
    let mut header = Vec::new();
    output.read_until(b'\n', &mut header)?;
    let Ok(size) = text(&header).trim_end().parse::<u64>() else {
        for _ in path.iter().filter(|byte| **byte == b'\n') {
            output.skip_until(b'\n')?;
        }
        return Ok(None);
    };
    let mut content = Vec::new();
    output.take(size + 1).read_to_end(&mut content)?;
    content.pop();
    Ok(marked_hunks(&content))
}
