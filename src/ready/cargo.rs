//! Cargo's `target` and home.
//!
//! Cargo takes a build to be fresh if it is newer than its sources, wherever it was made. So only the builds of
//! packages from a registry or from git come along, and whatever the project holds itself is compiled again.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use toml_edit::{DocumentMut, Table};

use super::Site;
use crate::settings::Variables;
use crate::{files, sys, text};

/// The folders of a profile in which each entry is named `<name>-<hash of its build>`.
const PARTS: [&str; 3] = [".fingerprint", "build", "deps"];
const SETTINGS: [&str; 4] = ["config.toml", "config", "credentials.toml", "credentials"];

/// Stands in front of `cargo` in a POSIX shell. Cargo compiles every dependency again when its home moves, so it keeps
/// the user's, which is read-only, until it first has to download.
const FRONT: &str = r#"#!/bin/sh
here=${0%/*} folders=:$PATH:
folders=${folders%%":$here:"*}:${folders#*":$here:"}
folders=${folders#:}
PATH=${folders%:}
case $1 in +*) verb=$2 ;; *) verb=$1 ;; esac
case $verb in add | update | fetch | generate-lockfile | install | vendor | info) mkdir -p "$here/../registry" ;; esac
[ ! -d "$here/../registry" ] || export CARGO_HOME="${here%/*}"
exec cargo "$@"
"#;

/// Says which paths in a `target` are safe to use in another copy of the project.
pub fn reusable(target: &Path) -> io::Result<impl Fn(&Path) -> bool + Sync + use<>> {
    let lock = target.ancestors().skip(1).find_map(|folder| toml_in(&folder.join("Cargo.lock")));
    let packages = lock.as_ref().and_then(|lock| lock.get("package")?.as_array_of_tables());
    let packages = packages.ok_or_else(|| io::Error::other("no Cargo.lock says which builds are the project's own"))?;
    let name = |package: &Table| Some(package.get("name")?.as_str()?.to_owned());
    let (fetched, own): (Vec<_>, Vec<_>) = packages.iter().partition(|package| package.contains_key("source"));
    let names = |packages: Vec<&Table>| packages.into_iter().filter_map(name).collect::<BTreeSet<_>>();
    let fetched = &names(fetched) - &names(own);

    let builds = files::names_in(&target.join("debug/.fingerprint")).unwrap_or_default();
    let builds = builds.iter().filter_map(|build| build.rsplit_once('-'));
    let safe: BTreeSet<String> =
        builds.filter(|(name, _)| fetched.contains(*name)).map(|(_, hash)| hash.into()).collect();
    Ok(move |path: &Path| match path.iter().filter_map(OsStr::to_str).collect::<Vec<_>>()[..] {
        ["debug" | "CACHEDIR.TAG"] => true,
        ["debug", part] => PARTS.contains(&part),
        ["debug", _, entry, ..] => hash_in(entry).is_some_and(|hash| safe.contains(hash)),
        _ => false,
    })
}

/// Makes a home that the task can write, with the user's settings and `FRONT`, and says how to use it.
pub fn prepare_home(site: &Site, variables: &Variables) -> io::Result<Option<String>> {
    if site.nearest("Cargo.toml").is_none() {
        return Ok(None);
    }
    let (theirs, ours) = (home(site, variables), site.cache("cargo"));
    fs::create_dir_all(front_folder(site))?;
    for name in SETTINGS.iter().filter(|name| theirs.join(name).is_file() && !ours.join(name).exists()) {
        sys::copy_file(&theirs.join(name), &ours.join(name))?;
    }
    let mut front = fs::File::create(front_folder(site).join("cargo"))?;
    front.write_all(FRONT.as_bytes())?;
    sys::install::make_executable(&front)?;
    let ours = text::shell_word(&sys::shell_path(&ours));
    Ok(Some(format!("If Cargo cannot write to its home to download a crate, run it with CARGO_HOME={ours}.")))
}

/// The folder that goes first on `PATH`.
pub fn front_folder(site: &Site) -> PathBuf {
    site.cache("cargo").join("front")
}

/// Whether the user has Cargo build all projects in one folder, where a copy would find the checkout's builds.
pub fn shares_target(site: &Site, variables: &Variables) -> bool {
    let config = toml_in(&home(site, variables).join("config.toml"));
    let configured = config.as_ref().and_then(|config| config.get("build")?.get("target-dir")?.as_str());
    let named = ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"].iter().find_map(|name| variables.get(name));
    let is_outside = |folder: &Path| folder.is_absolute() && site.moves().path(folder).is_none();
    named.map_or(configured.is_some(), |folder| is_outside(folder.as_ref()))
}

fn home(site: &Site, variables: &Variables) -> PathBuf {
    variables.get("CARGO_HOME").map_or_else(|| site.user_home.join(".cargo"), PathBuf::from)
}

fn hash_in(entry: &str) -> Option<&str> {
    Some(entry.split('.').next()?.rsplit_once('-')?.1)
}

fn toml_in(file: &Path) -> Option<DocumentMut> {
    file.is_file().then(|| fs::read_to_string(file))?.ok()?.parse().ok()
}
