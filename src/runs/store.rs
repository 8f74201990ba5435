//! Reading the files that the plugin keeps for each run.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Run, RunId};
use crate::error::{Context, Error, Result};
use crate::files;
use crate::settings::Settings;

const FORMAT: u32 = 1;

pub fn has(settings: &Settings, id: &RunId) -> bool {
    path_of(settings, id, "json").exists()
}

/// A run as last written, which for an unfinished one may be out of date.
pub fn load(settings: &Settings, id: &RunId) -> Result<Run> {
    #[derive(Deserialize)]
    struct Format {
        format: u32,
    }

    let path = path_of(settings, id, "json");
    let bytes = files::read_if_present(&path)?.ok_or_else(|| RunId::unknown(&id.to_string()))?;
    let unreadable = |why: String| Error::new("bad_record", format!("cannot read {}: {why}", path.display()));
    let damaged = |cause| unreadable(format!("it is damaged ({cause}); the session still has the reply, so read that"));
    match serde_json::from_slice(&bytes).map_err(damaged)? {
        Format { format: FORMAT } => serde_json::from_slice(&bytes).map_err(damaged),
        Format { format } => Err(unreadable(format!("a newer dsh-baton wrote it (format {format}); upgrade this one"))),
    }
}

/// A run's patch, which is empty if it changed nothing.
pub fn patch(settings: &Settings, id: &RunId) -> Result<Vec<u8>> {
    Ok(files::read_if_present(&path_of(settings, id, "patch"))?.unwrap_or_default())
}

/// The whole lines that a run's log has past `offset`, which moves on past them.
pub fn log_since(settings: &Settings, id: &RunId, offset: &mut u64) -> Result<String> {
    let path = path_of(settings, id, "log");
    let mut bytes = Vec::new();
    match File::open(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        file => drop(
            file.and_then(|mut file| file.seek(SeekFrom::Start(*offset)).and(file.read_to_end(&mut bytes)))
                .cannot("read", &path)?,
        ),
    }
    bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
    *offset += bytes.len() as u64;
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// Gives `take` each run's id and folder, newest first, for as long as it returns true. The index is read from its end,
/// so the cost depends on how far `take` goes and not on how many runs there are.
pub fn newest_first(settings: &Settings, mut take: impl FnMut(RunId, &Path) -> bool) -> Result<()> {
    const BLOCK: u64 = 1 << 14;
    let days = settings.home.join("days");
    for day in files::names_in(&days)?.iter().rev().map(|name| days.join(name)) {
        let Ok(mut file) = File::open(&day) else { continue };
        let (mut end, mut rest) = (file.seek(SeekFrom::End(0)).cannot("read", &day)?, Vec::new());
        while end > 0 {
            let start = end.saturating_sub(BLOCK);
            let mut block = vec![0; (end - start) as usize];
            file.seek(SeekFrom::Start(start)).and(file.read_exact(&mut block)).cannot("read", &day)?;
            block.append(&mut rest);
            // Each line opens with a newline, so what stands before the first belongs to the block before.
            let mut lines = block.split(|byte| *byte == b'\n');
            rest = lines.next().unwrap_or_default().into();
            for (id, cwd) in lines.rev().filter_map(|line| serde_json::from_slice::<(RunId, PathBuf)>(line).ok()) {
                if !take(id, &cwd) {
                    return Ok(());
                }
            }
            end = start;
        }
    }
    Ok(())
}

fn path_of(settings: &Settings, id: &RunId, kind: &str) -> PathBuf {
    settings.home.join("runs").join(format!("{id}.{kind}"))
}
