//! Linux and macOS.

use std::ffi::OsStr;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{fs, io};

const MACOS: bool = cfg!(target_os = "macos");

pub const VARIABLES_IGNORE_CASE: bool = false;

/// Whether a desktop app's own command is taken before one on `PATH`.
pub const APPS_BEFORE_PATH: bool = true;

/// Commands that put their input on the clipboard, to be tried in order.
pub const CLIPBOARDS: &[&[&str]] = if MACOS {
    &[&["pbcopy"]]
} else {
    &[&["wl-copy"], &["xclip", "-selection", "clipboard"], &["xsel", "--clipboard", "--input"]]
};

/// The program that `path` names, if there is one.
pub fn program_at(path: &Path) -> Option<PathBuf> {
    let metadata = fs::metadata(path).ok()?;
    (metadata.is_file() && metadata.permissions().mode() & 0o111 != 0).then(|| path.into())
}

/// Where the resources of the Electron app `name` may be.
pub fn app_resources<'a>(
    name: &str,
    home: &Path,
    _variable: impl Fn(&str) -> Option<&'a OsStr>,
) -> impl Iterator<Item = PathBuf> {
    let folders = MACOS.then(|| [PathBuf::from("/Applications"), home.join("Applications")]);
    folders.into_iter().flatten().map(move |folder| folder.join(format!("{name}.app/Contents/Resources")))
}

/// The folder in which desktop apps keep their settings.
pub fn app_settings<'a>(home: &Path, variable: impl Fn(&str) -> Option<&'a OsStr>) -> PathBuf {
    if MACOS {
        return home.join("Library/Application Support");
    }
    variable("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from)
}

/// What stands in for [`app_settings`] inside a Microsoft Store package.
pub fn packaged_app_settings<'a>(
    _package: &str,
    _home: &Path,
    _variable: impl Fn(&str) -> Option<&'a OsStr>,
) -> Option<PathBuf> {
    None
}

pub fn clipboard_bytes(text: &str) -> Vec<u8> {
    text.into()
}

pub fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
    symlink(target, link)
}

/// Frees `program`'s name for a new file, though it may be running. Here a rename over it does that.
pub fn vacate(_program: &Path, _aside: &Path) -> io::Result<()> {
    Ok(())
}

pub fn make_executable(file: &fs::File) -> io::Result<()> {
    file.set_permissions(fs::Permissions::from_mode(0o700))
}
