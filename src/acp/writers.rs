//! Which runs worked in one folder at the same time. The files in `writers/` are shared with the plugin, whose
//! `runs/writers.js` describes them.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process;

use serde::{Deserialize, Serialize};

use crate::error::{Context, Result};
use crate::runs::RunId;
use crate::settings::Settings;
use crate::{files, hosts};

/// One run's time in its folder.
pub struct Stay {
    file: PathBuf,
    earlier: Vec<String>,
}

#[derive(Deserialize, Serialize)]
struct Writer {
    folder: PathBuf,
    pid: u32,
}

impl Stay {
    pub fn begin(settings: &Settings, id: &RunId, folder: &Path) -> Result<Self> {
        let (all, own) = (settings.home.join("writers"), id.to_string());
        let file = all.join(&own);
        files::write_json(&file, &Writer { folder: folder.into(), pid: process::id() })?;
        let mut earlier = Vec::new();
        for other in files::names_in(&all)?.into_iter().filter(|name| *name != own && name.starts_with("hrun-")) {
            if sign(settings, &all.join(&other), id, folder).is_some() {
                earlier.push(other);
            }
        }
        Ok(Self { file, earlier })
    }

    /// Gives the runs that shared the folder.
    pub fn end(self) -> Result<Vec<String>> {
        let signed = fs::read_to_string(&self.file).cannot("read", &self.file)?;
        fs::remove_file(&self.file).cannot("remove", &self.file)?;
        let mut others: Vec<_> = signed.lines().skip(1).map(String::from).chain(self.earlier).collect();
        others.sort();
        others.dedup();
        Ok(others)
    }
}

/// Signs another run's file, if that run is at work in an overlapping folder.
fn sign(settings: &Settings, file: &Path, id: &RunId, folder: &Path) -> Option<()> {
    let other: Writer = serde_json::from_str(fs::read_to_string(file).ok()?.lines().next()?).ok()?;
    let overlaps = other.folder.starts_with(folder) || folder.starts_with(&other.folder);
    if !overlaps || hosts::running(settings).ok()?.iter().all(|card| card.pid != other.pid) {
        return None;
    }
    File::options().append(true).open(file).ok()?.write_all(format!("\n{id}").as_bytes()).ok()
}
