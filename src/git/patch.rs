//! Picking files out of a patch, and making it fit to read.

use super::command::text;

const HEADER: &[u8] = b"diff --git ";

/// The sections of a patch for one file, or for the files in one folder. A renamed file answers to both its names.
pub fn patch_for_path(patch: &[u8], path: &str) -> Vec<u8> {
    let wanted = steps(path);
    let mut sections = sections(patch);
    sections.retain(|section| names(section).iter().any(|name| steps(name).starts_with(&wanted)));
    sections.concat().concat()
}

/// The patch for reading rather than applying: each binary file's data gives way to a line with its size.
pub fn without_binary_data(patch: &[u8]) -> Vec<u8> {
    let mut shown = Vec::new();
    for section in sections(patch) {
        let start = section.iter().position(|line| *line == b"GIT binary patch\n").unwrap_or(section.len());
        shown.extend(section[..start].concat());
        // The way forward comes first, then the way back. No line of data holds a space.
        let headings = section[start..].iter().skip(1).filter(|line| line.contains(&b' ')).map(|line| text(line));
        let headings: Vec<_> = headings.collect();
        let size = match &headings.iter().filter_map(|line| line.trim_end().split_once(' ')).collect::<Vec<_>>()[..] {
            [("literal", "0"), ("literal", before)] => format!("was {before} bytes"),
            [("literal", after), ..] => format!("{after} bytes"),
            [(_, difference), ..] => format!("changed by a delta of {difference} bytes"),
            [] => continue,
        };
        let name = names(&section[..start]).pop().unwrap_or_default();
        shown.extend(format!("Binary file {name}: {size}\n").bytes());
    }
    shown
}

/// The lines of each file's part.
fn sections(patch: &[u8]) -> Vec<Vec<&[u8]>> {
    let mut sections: Vec<Vec<&[u8]>> = Vec::new();
    for line in patch.split_inclusive(|&byte| byte == b'\n') {
        if line.starts_with(HEADER) {
            sections.push(Vec::new());
        }
        if let Some(section) = sections.last_mut() {
            section.push(line);
        }
    }
    sections
}

fn steps(path: &str) -> Vec<&str> {
    path.split(std::path::is_separator).filter(|step| !matches!(*step, "" | ".")).collect()
}

fn names(section: &[&[u8]]) -> Vec<String> {
    let lines = section.iter().map(|line| line.strip_suffix(b"\n").unwrap_or(line));
    let renames =
        lines.clone().filter_map(|line| line.strip_prefix(b"rename from ").or(line.strip_prefix(b"rename to ")));
    let renamed: Vec<_> = renames.map(unquote).collect();
    if !renamed.is_empty() {
        return renamed;
    }
    // Names may hold spaces, but here the two are equally long.
    let pairs = lines.filter_map(|line| line.strip_prefix(HEADER));
    pairs.filter_map(|pair| Some(unquote(&pair[..pair.len() / 2]).strip_prefix("a/")?.into())).collect()
}

/// Undoes the C quoting that git gives to unusual names.
fn unquote(name: &[u8]) -> String {
    let [b'"', quoted @ .., b'"'] = name else { return text(name) };
    let mut rest = quoted;
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match *rest {
            [] => return text(&bytes),
            [b'\\', high @ b'0'..=b'3', middle, low, ..] => ((high & 7) << 6 | (middle & 7) << 3 | low & 7, 4),
            [b'\\', letter, ..] => ((7..).zip(b"abtnvfr").find(|(_, at)| **at == letter).map_or(letter, |at| at.0), 2),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
