//! Getting rid of a worktree's files. They are renamed into `trash/` at once, and deleted from there.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::Stdio;
use std::thread;

use super::worktree::Worktree;
use crate::error::Result;
use crate::settings::Settings;
use crate::{background, files, ids, sys};

/// Takes away whatever stands in the worktree's places. What some program holds open stays, and does no harm, since a
/// worktree is known by its record.
pub fn put_in_trash(settings: &Settings, worktree: &Worktree) {
    let trash = settings.home.join("trash");
    let index_folder = worktree.start.store.index_folder(&worktree.path);
    for folder in [worktree.top().into(), worktree.own_folder(), index_folder] {
        let rename = || sys::despite_sharing(|| fs::rename(&folder, trash.join(ids::random(12))));
        if folder.symlink_metadata().is_ok() && sys::create_private_dir(&trash).and_then(|()| rename()).is_err() {
            let _ = remove_folder(&folder);
        }
    }
}

/// Leaves the deleting to another process, as 100,000 files take seconds.
pub fn have_trash_emptied(settings: &Settings) -> Result<()> {
    match background::start(settings, &["worktree", "sweep"], Stdio::null()) {
        Ok(_) => Ok(()),
        Err(_) => empty_trash(settings),
    }
}

/// Deletes what is in `trash/`. What resists is tried again next time.
pub fn empty_trash(settings: &Settings) -> Result<()> {
    let trash = settings.home.join("trash");
    // Or many merges at once would each start deleting the same files.
    let _turn = files::lock(&settings.home.join("trash.lock"))?;
    for name in files::names_in(&trash)? {
        let _ = remove_folder(&trash.join(name));
    }
    Ok(())
}

pub fn remove_folder(folder: &Path) -> io::Result<()> {
    // Deleting waits on the disk. What the threads leave goes afterwards.
    if folder.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
        let entries = files::children(folder);
        thread::scope(|scope| {
            for share in entries.chunks(entries.len() / 8 + 1) {
                scope.spawn(move || {
                    for path in share {
                        let _ = fs::remove_dir_all(path);
                    }
                });
            }
        });
    }
    unless_absent(fs::remove_dir_all(folder)).or_else(|_| {
        // Some tools, such as Go, leave folders read-only.
        make_writable(folder, &folder.parent().unwrap_or(folder).metadata()?.permissions())?;
        fs::remove_dir_all(folder)
    })
}

fn make_writable(folder: &Path, permissions: &fs::Permissions) -> io::Result<()> {
    if !folder.symlink_metadata()?.is_dir() {
        return Ok(());
    }
    fs::set_permissions(folder, permissions.clone())?;
    fs::read_dir(folder)?.try_for_each(|entry| make_writable(&entry?.path(), permissions))
}

fn unless_absent(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
