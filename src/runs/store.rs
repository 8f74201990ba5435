//! Reading the files that the plugin keeps for each run.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::{Run, RunId, State};
use crate::error::{Code, Context, Error, Result};
use crate::files;
use crate::settings::{Settings, keyword};

pub(super) const FORMAT: u32 = 1;

pub fn has(settings: &Settings, id: &RunId) -> bool {
    path_of(settings, id, "json").exists()
}

/// A run as last written, which for an unfinished one may be out of date.
pub fn load(settings: &Settings, id: &RunId) -> Result<Run> {
    let path = path_of(settings, id, "json");
    let bytes = files::read_if_present(&path)?.ok_or_else(|| RunId::unknown(&id.to_string()))?;
    let unreadable = |why: String| Error::new(Code::BadRecord, format!("cannot read {}: {why}", path.display()));
    if let Some(sign) = sign_of_newer(&bytes) {
        return Err(unreadable(format!("a newer dsh-baton wrote it ({sign}); upgrade to the newer version")));
    }
    serde_json::from_slice(&bytes)
        .map_err(|cause| unreadable(format!("it is damaged ({cause}); the session still has the reply, so read that")))
}

/// What shows that a record comes from a newer version, if anything does.
fn sign_of_newer(record: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Head {
        format: u32,
        state: Option<Value>,
    }

    match serde_json::from_slice(record).ok()? {
        Head { format: FORMAT, state: Some(Value::String(state)) } => {
            keyword::<State>(&state).is_err().then(|| format!("state {state:?}"))
        }
        Head { format: FORMAT, .. } => None,
        Head { format, .. } => Some(format!("format {format}")),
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
    let mut file = match File::open(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(String::new()),
        opened => opened.cannot("read", &path)?,
    };
    file.seek(SeekFrom::Start(*offset)).cannot("read", &path)?;
    file.read_to_end(&mut bytes).cannot("read", &path)?;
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
            file.seek(SeekFrom::Start(start)).cannot("read", &day)?;
            file.read_exact(&mut block).cannot("read", &day)?;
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

pub fn path_of(settings: &Settings, id: &RunId, kind: &str) -> PathBuf {
    settings.home.join("runs").join(format!("{id}.{kind}"))
}
