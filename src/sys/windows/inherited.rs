//! Windows has no umask and no nice level.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

pub fn umask() -> Option<u32> {
    None
}

pub fn adopt_umask(_mask: u32) {}

pub fn nice() -> Option<i32> {
    None
}

pub fn set_umask(_command: &mut Command, _mask: u32) {}

pub fn link_program(program: &Path, link: &Path) -> io::Result<()> {
    fs::copy(program, link).map(|_| ())
}
