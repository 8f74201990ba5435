//! Making paths, and the text that holds them, name a folder's copy in place of the folder.

use std::cmp::Reverse;
use std::path::{Component, Path, PathBuf};

use crate::sys;

#[derive(Clone, Default)]
pub struct Moves {
    /// From and to, the deepest first.
    folders: Vec<(PathBuf, PathBuf)>,
    /// The same in each way that text spells them, the longest first.
    spellings: Vec<(String, String)>,
}

impl Moves {
    pub fn add(&mut self, from: &Path, to: &Path) {
        self.folders.push((from.into(), to.into()));
        self.folders.sort_by_key(|(from, _)| Reverse(from.as_os_str().len()));
        for spelling in spellings(from).into_iter().zip(spellings(to)) {
            if !self.spellings.iter().any(|(known, _)| *known == spelling.0) {
                self.spellings.push(spelling);
            }
        }
        self.spellings.sort_by_key(|(from, _)| Reverse(from.len()));
    }

    /// Adds the other names by which paths in `text` reach a moved folder, as through a linked parent.
    pub fn learn_aliases(&mut self, text: &str) {
        let words = text.split(['\n', '\r', '"', '\'', '=', '!', ';']).flat_map(std::env::split_paths);
        for path in words.filter(|path| path.is_absolute()) {
            if self.lexical(&path).is_none()
                && let Some((alias, to)) = path.ancestors().find_map(|alias| Some((alias, self.real(alias)?)))
            {
                self.add(alias, &to);
            }
        }
    }

    /// Where an absolute path has moved to, whether it names a moved folder or only leads to one.
    pub fn path(&self, path: &Path) -> Option<PathBuf> {
        self.lexical(path).or_else(|| self.real(path))
    }

    /// `text` with every moved path in it changed; `None` if there is none.
    pub fn text(&self, text: &[u8]) -> Option<Vec<u8>> {
        self.text_with(text, |_, to| to.into())
    }

    /// The same, where `spell` gives what to write from the text before the path and the new path.
    pub fn text_with(&self, text: &[u8], spell: impl Fn(&[u8], &str) -> String) -> Option<Vec<u8>> {
        let (mut moved, mut copied, mut at) = (Vec::new(), 0, 0);
        while at < text.len() {
            let Some((from, to)) = may_start_path(&text[..at]).then(|| self.spelling_at(text, at)).flatten() else {
                at += 1;
                continue;
            };
            moved.extend(&text[copied..at]);
            moved.extend(spell(&text[..at], to).as_bytes());
            at += from.len();
            copied = at;
        }
        if copied == 0 {
            return None;
        }
        moved.extend(&text[copied..]);
        Some(moved).filter(|moved| moved != text)
    }

    /// Whether a moved folder's path is at this place in `bytes`, whatever comes before it.
    pub fn starts_at(&self, bytes: &[u8], at: usize) -> bool {
        self.spelling_at(bytes, at).is_some()
    }

    fn spelling_at(&self, text: &[u8], at: usize) -> Option<&(String, String)> {
        self.spellings.iter().find(|(from, _)| {
            let is_same = text.get(at..at + from.len()).is_some_and(|part| sys::is_same_path(part, from.as_bytes()));
            is_same && !text.get(at + from.len()).is_some_and(|next| is_in_name(*next))
        })
    }

    fn lexical(&self, path: &Path) -> Option<PathBuf> {
        let moved = |(from, to): &(PathBuf, PathBuf)| Some(to.iter().chain(path.strip_prefix(from).ok()?).collect());
        self.folders.iter().find_map(moved)
    }

    fn real(&self, path: &Path) -> Option<PathBuf> {
        self.lexical(&sys::real_path(path).ok()?)
    }
}

/// A path with its `.` and `..` worked out by name alone, as Cargo and npm do. A relative one may start with `..`.
pub fn normal(path: &Path) -> PathBuf {
    let mut steps = Vec::new();
    for step in path.components() {
        match (step, steps.last()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => steps.truncate(steps.len() - 1),
            _ => steps.push(step),
        }
    }
    steps.iter().collect()
}

/// `-I/path` holds the path `/path`, and `/other/path` does not.
fn may_start_path(before: &[u8]) -> bool {
    let word = before[before.len().saturating_sub(3)..].rsplit(|byte| !is_in_name(*byte)).next().unwrap_or_default();
    matches!(word, [] | [b'-', _])
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.+@~%".contains(&byte) || !byte.is_ascii()
}

/// As it is, in a quoted string, with forward slashes, in a URL, and as Git Bash has a drive.
fn spellings(path: &Path) -> [String; 5] {
    let (plain, forward) = (path.to_string_lossy(), sys::shell_path(path));
    let escape = |byte: u8| match byte {
        b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'/' | b':' | b'-' | b'_' | b'.' | b'~' => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    };
    let url = format!("file:///{}", forward.trim_start_matches('/').bytes().map(escape).collect::<String>());
    let in_bash = match forward.split_once(":/") {
        Some((drive, rest)) if drive.len() == 1 => format!("/{}/{rest}", drive.to_lowercase()),
        _ => forward.clone(),
    };
    [plain.to_string(), plain.replace('\\', r"\\"), forward, url, in_bash]
}
