//! The installed copy, which clients and Harness name by its path, so that the download or checkout can go.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use crate::error::{Context, Result};
use crate::settings::Settings;
use crate::sys::install;
use crate::{embedded, files, ids};

/// Begins the name of a program that was moved aside while it ran.
const RETIRED: &str = "retired-";

pub fn folder(settings: &Settings) -> PathBuf {
    settings.home.join("app")
}

pub fn program(settings: &Settings) -> PathBuf {
    folder(settings).join(format!("dsh-baton{EXE_SUFFIX}"))
}

pub fn plugin(settings: &Settings) -> PathBuf {
    folder(settings).join("host")
}

/// Whether the installed program is this one.
pub fn program_is_current(settings: &Settings) -> Result<bool> {
    let path = program(settings);
    Ok(install::program_at(&path).is_some() && files::read_if_present(&path)? == Some(own_bytes(settings)?))
}

/// Whether the installed plugin is the one in this program.
pub fn plugin_is_current(settings: &Settings) -> bool {
    embedded::is_unpacked("host-plugin", &plugin(settings))
}

pub fn install(settings: &Settings) -> Result<()> {
    let (folder, program) = (folder(settings), program(settings));
    if !program_is_current(settings)? {
        let bytes = own_bytes(settings)?;
        files::replace(&program, |file| {
            file.write_all(&bytes)?;
            install::make_executable(file)?;
            install::vacate(&program, &folder.join(format!("{RETIRED}{}", ids::random(8))))
        })?;
    }
    for name in files::names_in(&folder)?.iter().filter(|name| name.starts_with(RETIRED)) {
        // One that still runs stays until the next time.
        let _ = fs::remove_file(folder.join(name));
    }
    embedded::unpack("host-plugin", &plugin(settings))
}

fn own_bytes(settings: &Settings) -> Result<Vec<u8>> {
    fs::read(&settings.binary).cannot("read", &settings.binary)
}
