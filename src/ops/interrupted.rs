//! The changes of a run whose Harness died before it could take them.

use crate::git::{Changes, Recording};
use crate::runs::{LogEvent, Run, store};
use crate::settings::Settings;

pub fn changes(settings: &Settings, run: &Run) -> Changes {
    let patch_file = store::path_of(settings, &run.run_id, "patch");
    let note = match Recording::finish_late(settings, &run.run_id.to_string(), &patch_file) {
        Ok(Some(changes)) => return changes,
        Ok(None) if run.permission == "read-only" || !has_used_a_tool(settings, run) => return Changes::default(),
        Ok(None) => format!("Harness stopped, and had no snapshot of {}", run.cwd),
        Err(error) => error.message,
    };
    Changes { partial: true, note, ..Changes::default() }
}

fn has_used_a_tool(settings: &Settings, run: &Run) -> bool {
    let Ok(log) = store::log_since(settings, &run.run_id, &mut 0) else { return true };
    log.lines().any(|line| matches!(serde_json::from_str(line), Ok(LogEvent::ToolCall { .. })))
}
