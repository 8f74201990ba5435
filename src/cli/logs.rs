//! `logs`: a run's log from disk, read on each time that its Harness reports a change.

use super::args::Args;
use super::exit::Exit;
use super::output;
use crate::error::Result;
use crate::interrupt::Interrupt;
use crate::ops::{self, Wait};
use crate::runs::{LogEvent, store};
use crate::settings::Settings;
use crate::text::printable;

pub fn logs(args: &Args) -> Result<Exit> {
    let (settings, id) = (Settings::from_env()?, args.run_id()?);
    store::load(&settings, &id)?;
    let mut offset = 0;
    let mut print_new = || {
        let lines = store::log_since(&settings, &id, &mut offset)?;
        if args.has("json") {
            return output::line(&lines);
        }
        output::line(
            &lines.lines().filter_map(|line| serde_json::from_str(line).ok()).map(in_words).collect::<String>(),
        )
    };
    print_new()?;
    if !args.has("follow") {
        return Ok(Exit::Completed);
    }
    let request = Wait::for_all(vec![id.clone()]);
    let mut printed = Ok(());
    let waited = ops::wait(&settings, &request, &Interrupt::new(), |_, _| {
        if printed.is_ok() {
            printed = print_new();
        }
    })?;
    printed?;
    print_new()?;
    Ok(Exit::for_wait(&waited))
}

/// Filtered even for a pipe, which here mostly leads to a pager or a CI log. `--json` has the exact text.
fn in_words(event: LogEvent) -> String {
    printable(&match event {
        LogEvent::Text { text } => format!("{}\n", text.trim_end()),
        LogEvent::ToolCall { tool, text } => format!("> {tool}: {}\n", text.replace('\n', "\n>   ")),
        LogEvent::ToolResult { text } => format!("  {}\n", text.trim_end().replace('\n', "\n  ")),
        LogEvent::State { state } => format!("[{state}]\n"),
        LogEvent::Phase { phase } => format!("[{phase}]\n"),
    })
}
