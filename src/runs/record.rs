//! Writing a run's files, for the host that has no plugin to do so. `store` reads them.

use serde_json::{Value, json};

use super::store::{FORMAT, path_of};
use super::{LogEvent, Run, RunId};
use crate::error::Result;
use crate::settings::Settings;
use crate::{files, time};

pub fn create(settings: &Settings, run: &Run) -> Result<()> {
    // The line comes first, since a record that no line names is never pruned. Its newline ends any torn one.
    let day = settings.home.join("days").join(&time::iso(run.sent_at)[..10]);
    files::append(&day, format!("\n{}", json!([run.run_id, run.cwd])).as_bytes())?;
    save(settings, run, run.sent_at)
}

pub fn save(settings: &Settings, run: &Run, active_at: u64) -> Result<()> {
    files::write_json(&path_of(settings, &run.run_id, "json"), &fields(run, active_at))
}

/// A run as it is stored, and as a host sends it.
pub fn fields(run: &Run, active_at: u64) -> Value {
    let mut fields = json!(run);
    fields["format"] = FORMAT.into();
    fields["host"] = run.host.as_str().into();
    fields["sent_at"] = run.sent_at.into();
    fields["active_at"] = active_at.into();
    if let Some(id) = &run.worktree_id {
        fields["worktree_id"] = id.as_str().into();
    }
    if run.state.is_final() {
        fields["ended_at"] = active_at.into();
    }
    fields
}

pub fn append_to_log(settings: &Settings, id: &RunId, event: &LogEvent) -> Result<()> {
    let mut line = json!(event);
    line["at"] = time::now().into();
    files::append(&path_of(settings, id, "log"), format!("{line}\n").as_bytes())
}
