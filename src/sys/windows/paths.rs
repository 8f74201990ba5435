//! Paths in the forms that other programs give and take.

use std::path::{Component, Path, PathBuf, Prefix};
use std::{fs, io};

/// Gives what Node's `realpathSync.native` gives: no `\\?\`, which Harness, git and `cmd.exe` do not take.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    // Resolving a pipe's name would connect to it.
    if matches!(prefix_of(path), Some(Prefix::DeviceNS(device)) if device.eq_ignore_ascii_case("pipe")) {
        return Ok(path.as_os_str().to_ascii_lowercase().into());
    }
    let real = fs::canonicalize(path)?;
    let root = match prefix_of(&real) {
        Some(Prefix::VerbatimDisk(letter)) => format!("{}:", char::from(letter)),
        Some(Prefix::VerbatimUNC(server, share)) => format!(r"\\{}\{}", server.display(), share.display()),
        _ => return Ok(real),
    };
    Ok(real.components().skip(1).fold(root.into(), |path: PathBuf, part| path.join(part)))
}

pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// `C:/Users/…`, which both Git Bash and the programs that it starts understand.
pub fn shell_path(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// `/C:/folder` and `C:\folder` are on a drive, and `server/share` is on the network.
pub fn uri_path(path: &str) -> PathBuf {
    let path = path.replace('/', r"\");
    let local = Path::new(path.trim_start_matches('\\'));
    if prefix_of(local).is_some() { local.into() } else { format!(r"\\{}", local.display()).into() }
}

pub fn is_off_drive_c(path: &Path) -> bool {
    !matches!(prefix_of(path), Some(Prefix::Disk(b'C')))
}

fn prefix_of(path: &Path) -> Option<Prefix<'_>> {
    match path.components().next()? {
        Component::Prefix(prefix) => Some(prefix.kind()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_uri_names_a_drive_or_a_share() {
        for (uri, path) in [
            ("/d:/a b/é", r"d:\a b\é"),
            (r"C:\work", r"C:\work"),
            ("server/share/work", r"\\server\share\work"),
            ("//server/share", r"\\server\share"),
        ] {
            assert_eq!(uri_path(uri).as_os_str(), path);
        }
    }

    #[test]
    fn a_pipe_is_resolved_without_being_opened() {
        assert_eq!(real_path(r"\\.\pipe\Nobody-Here".as_ref()).unwrap().as_os_str(), r"\\.\pipe\nobody-here");
    }
}
