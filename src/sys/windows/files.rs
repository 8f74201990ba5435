//! Files that are the owner's alone, and files that several processes use.

use std::fs::{self, Metadata, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::windows::fs::MetadataExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{ptr, slice, thread};

use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{GetTokenInformation, SECURITY_ATTRIBUTES, TOKEN_QUERY, TOKEN_USER, TokenUser};
use windows_sys::Win32::Storage::FileSystem::CreateDirectoryW;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::calls::{checked, code_of, owned, wide};

/// The first missing folder gets the access list of a user's profile, and all below it inherit that. What it would
/// inherit itself is, on most second drives, write access for every account.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let Some(first) = path.ancestors().take_while(|folder| !folder.is_dir()).last() else { return Ok(()) };
    let full_control = [&user_sid()?, "SY", "BA"].map(|who| format!("(A;OICI;FA;;;{who})"));
    match create_dir_with(first, &format!("D:P{}", full_control.concat())) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => fs::create_dir_all(path),
    }
}

/// A file is as private as its folder.
pub fn private_file_options() -> OpenOptions {
    OpenOptions::new()
}

/// A folder's listing has no other time of change, nor any number for a file.
pub fn changed_at(metadata: &Metadata) -> SystemTime {
    metadata.modified().unwrap_or(UNIX_EPOCH)
}

pub fn file_number(metadata: &Metadata) -> u64 {
    metadata.creation_time()
}

pub fn bytes_on_disk(metadata: &Metadata) -> u64 {
    metadata.len()
}

/// Windows refuses to open a file while it is being replaced, and to replace one that a virus scanner has open. Nothing
/// signals the end of either, so the operation is repeated for a second.
pub fn despite_sharing<T>(mut operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    for step in 0..10 {
        match operation() {
            Err(error) if matches!(code_of(&error), ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION) => {
                thread::sleep(Duration::from_millis(1 << step))
            }
            outcome => return outcome,
        }
    }
    operation()
}

/// `access` is in the security descriptor definition language.
fn create_dir_with(path: &Path, access: &str) -> io::Result<()> {
    // Only the verbatim form may be longer than 260 characters.
    let (parent, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::NotFound)?;
    let path = wide(fs::canonicalize(parent)?.join(name));
    let mut attributes = SECURITY_ATTRIBUTES { nLength: size_of::<SECURITY_ATTRIBUTES>() as u32, ..Default::default() };
    // SAFETY: both texts end in a zero, and the descriptor that the first call allocates is freed after its use.
    unsafe {
        checked(ConvertStringSecurityDescriptorToSecurityDescriptorW(
            wide(access).as_ptr(),
            SDDL_REVISION_1,
            &mut attributes.lpSecurityDescriptor,
            ptr::null_mut(),
        ))?;
        let created = checked(CreateDirectoryW(path.as_ptr(), &attributes));
        LocalFree(attributes.lpSecurityDescriptor);
        created
    }
}

/// This process's user, as `S-1-…`.
fn user_sid() -> io::Result<String> {
    let (mut token, mut text) = (ptr::null_mut(), ptr::null_mut());
    // A `TOKEN_USER`, followed by the at most 68 bytes that it points to.
    let mut user = [TOKEN_USER::default(); 16];
    // SAFETY: the size is that of `user`, and `text` is read up to its closing zero and then freed.
    unsafe {
        checked(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let (token, size) = (owned(token)?, size_of_val(&user) as u32);
        checked(GetTokenInformation(token.as_raw_handle(), TokenUser, user.as_mut_ptr().cast(), size, &mut 0))?;
        checked(ConvertSidToStringSidW(user[0].User.Sid, &mut text))?;
        let length = (0..).take_while(|place| *text.add(*place) != 0).count();
        let sid = String::from_utf16_lossy(slice::from_raw_parts(text, length));
        LocalFree(text.cast());
        Ok(sid)
    }
}
