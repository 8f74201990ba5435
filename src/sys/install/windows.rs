//! Windows.

use std::ffi::{OsStr, OsString};
use std::os::windows::ffi::OsStringExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::{self, Path, PathBuf};
use std::{fs, io, iter, ptr};

use windows_sys::Win32::Foundation::{ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED};
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT};
use windows_sys::Win32::System::IO::DeviceIoControl;
use windows_sys::Win32::System::Registry::{
    HKEY, HKEY_CURRENT_USER, HKEY_LOCAL_MACHINE, KEY_READ, RRF_RT_REG_SZ, RegCloseKey, RegEnumKeyExW, RegGetValueW,
    RegOpenKeyExW,
};

use crate::sys::windows::{checked, code_of, wide};

/// `PATH` is usually spelt `Path`.
pub const VARIABLES_IGNORE_CASE: bool = true;

/// Whether a desktop app's own command is taken before one on `PATH`.
pub const APPS_BEFORE_PATH: bool = false;

/// Commands that put their input on the clipboard, to be tried in order.
pub const CLIPBOARDS: &[&[&str]] = &[&["clip"]];

/// The program that `path` names, if there is one. npm puts a shell script with no extension beside each `.cmd`;
/// Windows cannot start it.
pub fn program_at(path: &Path) -> Option<PathBuf> {
    const EXTENSIONS: [&str; 3] = ["exe", "cmd", "bat"];
    if path.extension().is_some_and(|own| EXTENSIONS.iter().any(|extension| own.eq_ignore_ascii_case(extension))) {
        return path.is_file().then(|| path.into());
    }
    let extended = |extension| PathBuf::from([path.as_os_str(), OsStr::new(extension)].join(OsStr::new(".")));
    EXTENSIONS.into_iter().map(extended).find(|path| path.is_file())
}

/// Where the resources of the Electron app `name` may be. The registry is read only if the usual place is passed over.
pub fn app_resources<'a>(
    name: &str,
    home: &Path,
    variable: impl Fn(&str) -> Option<&'a OsStr>,
) -> impl Iterator<Item = PathBuf> {
    let usual = local_app_data(home, variable).join("Programs").join(name);
    let lists = [
        (HKEY_CURRENT_USER, r"Software\Microsoft\Windows\CurrentVersion\Uninstall"),
        (HKEY_LOCAL_MACHINE, r"Software\Microsoft\Windows\CurrentVersion\Uninstall"),
        (HKEY_LOCAL_MACHINE, r"Software\WOW6432Node\Microsoft\Windows\CurrentVersion\Uninstall"),
    ];
    let registered = lists.into_iter().flat_map(|(hive, list)| install_locations(hive, list));
    iter::once(usual).chain(registered).map(|folder| folder.join("resources"))
}

/// The folder in which desktop apps keep their settings.
pub fn app_settings<'a>(home: &Path, variable: impl Fn(&str) -> Option<&'a OsStr>) -> PathBuf {
    variable("APPDATA").map_or_else(|| home.join(r"AppData\Roaming"), PathBuf::from)
}

/// What stands in for [`app_settings`] inside a Microsoft Store package.
pub fn packaged_app_settings<'a>(
    package: &str,
    home: &Path,
    variable: impl Fn(&str) -> Option<&'a OsStr>,
) -> Option<PathBuf> {
    Some(local_app_data(home, variable).join("Packages").join(package).join(r"LocalCache\Roaming"))
}

/// `clip` reads anything but UTF-16 in the console's code page. It would copy a byte order mark too.
pub fn clipboard_bytes(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Makes a junction, as pnpm does: a symbolic link takes administrator rights. The error is `Unsupported` on a drive
/// that has no junctions, as with exFAT.
pub fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
    fs::create_dir(link)?;
    set_mount_point(link, &path::absolute(target)?).map_err(|error| {
        let _ = fs::remove_dir(link);
        match code_of(&error) {
            ERROR_INVALID_FUNCTION | ERROR_NOT_SUPPORTED => io::ErrorKind::Unsupported.into(),
            _ => error,
        }
    })
}

/// Frees `program`'s name for a new file. A running program can be renamed, though not replaced or deleted.
pub fn vacate(program: &Path, aside: &Path) -> io::Result<()> {
    if program.exists() { fs::rename(program, aside) } else { Ok(()) }
}

pub fn make_executable(_file: &fs::File) -> io::Result<()> {
    Ok(())
}

fn local_app_data<'a>(home: &Path, variable: impl Fn(&str) -> Option<&'a OsStr>) -> PathBuf {
    variable("LOCALAPPDATA").map_or_else(|| home.join(r"AppData\Local"), PathBuf::from)
}

/// The `InstallLocation` of each program in one of the registry's uninstall lists.
fn install_locations(hive: HKEY, list: &str) -> Vec<PathBuf> {
    let mut key = ptr::null_mut();
    // SAFETY: the name ends in a zero, and `key` is a place for the result.
    if unsafe { RegOpenKeyExW(hive, wide(list).as_ptr(), 0, KEY_READ, &mut key) } != 0 {
        return Vec::new();
    }
    let programs = (0..).map_while(|index| subkey_name(key, index));
    let locations = programs.filter_map(|program| install_location(key, &program)).collect();
    // SAFETY: `key` was opened above and is not used again.
    unsafe { RegCloseKey(key) };
    locations
}

/// A key's name has at most 255 characters, so it always comes with its closing zero.
fn subkey_name(key: HKEY, index: u32) -> Option<[u16; 256]> {
    let (mut name, mut length) = ([0; 256], 256);
    let (reserved, class, class_length, time) = (ptr::null(), ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
    // SAFETY: `length` is the buffer's size in characters, and the null arguments are optional.
    let status =
        unsafe { RegEnumKeyExW(key, index, name.as_mut_ptr(), &mut length, reserved, class, class_length, time) };
    (status == 0).then_some(name)
}

fn install_location(key: HKEY, program: &[u16; 256]) -> Option<PathBuf> {
    let mut text = [0u16; 1024];
    let (name, mut size) = (wide("InstallLocation"), size_of_val(&text) as u32);
    // SAFETY: both names end in a zero, and `size` is the buffer's size in bytes.
    let status = unsafe {
        RegGetValueW(
            key,
            program.as_ptr(),
            name.as_ptr(),
            RRF_RT_REG_SZ,
            ptr::null_mut(),
            text.as_mut_ptr().cast(),
            &mut size,
        )
    };
    let unquoted: Vec<_> =
        text.into_iter().take_while(|unit| *unit != 0).filter(|unit| *unit != u16::from(b'"')).collect();
    Some(PathBuf::from(OsString::from_wide(&unquoted))).filter(|path| status == 0 && path.is_absolute())
}

/// Turns an empty folder into a junction, by writing a `REPARSE_DATA_BUFFER` to it.
fn set_mount_point(folder: &Path, target: &Path) -> io::Result<()> {
    const FSCTL_SET_REPARSE_POINT: u32 = 0x0009_00A4;
    const IO_REPARSE_TAG_MOUNT_POINT: [u16; 2] = [0x0003, 0xA000];
    let shown = wide(target);
    let real: Vec<_> = r"\??\".encode_utf16().chain(shown.iter().copied()).collect();
    let size = |units: usize| u16::try_from(units * 2).map_err(|_| io::ErrorKind::InvalidFilename);
    let header = [size(4 + real.len() + shown.len())?, 0];
    // The offset and length of each name, its closing zero not counted.
    let names = [0, size(real.len() - 1)?, size(real.len())?, size(shown.len() - 1)?];
    let data = [&IO_REPARSE_TAG_MOUNT_POINT[..], &header, &names, &real, &shown].concat();

    let flags = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
    let file = fs::File::options().write(true).custom_flags(flags).open(folder)?;
    let (handle, input, length) = (file.as_raw_handle(), data.as_ptr().cast(), size(data.len())?.into());
    // SAFETY: the handle is open, `length` is the size of `data` in bytes, and the call returns no data.
    checked(unsafe {
        DeviceIoControl(handle, FSCTL_SET_REPARSE_POINT, input, length, ptr::null_mut(), 0, &mut 0, ptr::null_mut())
    })
}
