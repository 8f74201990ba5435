//! The `.exe` files that stand for Python's scripts on Windows. Each has its environment's interpreter written in it,
//! and copied as it is would run the checkout's.

use super::copy::Content;
use super::moves::Moves;

const INTERPRETERS: [&str; 2] = ["python.exe", "pythonw.exe"];

pub fn relocate(launcher: &[u8], moves: &Moves) -> Content {
    let places: Vec<_> = (0..launcher.len()).filter(|at| moves.starts_at(launcher, *at)).collect();
    if places.is_empty() {
        return Content::Same;
    }
    let is_shebang = |at: &usize| launcher[..*at].ends_with(b"#!") || launcher[..*at].ends_with(b"#!\"");
    let moved = match places.iter().filter(|at| !is_shebang(at)).collect::<Vec<_>>()[..] {
        [] if !is_from_uv(launcher) => of_pip(launcher, places[0], moves),
        [at] if is_from_uv(launcher) => of_uv(launcher, *at),
        _ => None,
    };
    moved.map_or(Content::Unsafe, Content::New)
}

/// pip joins a program, a `#!` line and a zip archive. The program finds the other two from the end of the file, so
/// the line may change its length.
fn of_pip(launcher: &[u8], at: usize, moves: &Moves) -> Option<Vec<u8>> {
    let (program, rest) = launcher.split_at(at);
    let (line, archive) = rest.split_at(find(rest, b"PK\x03\x04")?);
    let (interpreter, options) = line.split_at(interpreter_in(line)?.0);
    let quote = if program.ends_with(b"\"") { "" } else { "\"" }.as_bytes();
    Some([program, quote, &moves.text(interpreter)?, quote, options, archive].concat())
}

/// uv keeps the path in a resource, or before its length at the end of the file, where neither can grow. But it takes
/// a path from the launcher's own folder, and that can be padded to fit. Its script has a `#!` line that nothing reads.
fn of_uv(launcher: &[u8], at: usize) -> Option<Vec<u8>> {
    let (length, name) = interpreter_in(&launcher[at..])?;
    let room = length - name.len();
    let relative = format!("{}{}{name}", r".\".repeat(room / 2), r"\".repeat(room % 2));
    Some([&launcher[..at], relative.as_bytes(), &launcher[at + length..]].concat())
}

fn is_from_uv(launcher: &[u8]) -> bool {
    let resource: Vec<_> = "UV_PYTHON_PATH".encode_utf16().flat_map(u16::to_le_bytes).collect();
    [b"UVSC", b"UVUV"].iter().any(|mark| launcher.ends_with(*mark)) || find(launcher, &resource).is_some()
}

/// The length of the interpreter's path that `text` starts with, and the interpreter's name.
fn interpreter_in(text: &[u8]) -> Option<(usize, &'static str)> {
    let line = text.split(|byte| byte.is_ascii_control()).next()?;
    INTERPRETERS.into_iter().find_map(|name| Some((find(line, name.as_bytes())? + name.len(), name)))
}

fn find(bytes: &[u8], part: &[u8]) -> Option<usize> {
    bytes.windows(part.len()).position(|window| window == part)
}
