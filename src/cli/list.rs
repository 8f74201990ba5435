//! `runs`.

use super::args::Args;
use super::exit::Exit;
use super::output;
use crate::error::Result;
use crate::git::Outcome;
use crate::runs::Run;
use crate::settings::Settings;
use crate::wire::{ListRuns, RunList, Totals};
use crate::{ops, text, time};

pub fn list(args: &Args) -> Result<Exit> {
    args.exactly::<0>()?;
    let params = ListRuns {
        limit: args.count("limit")?,
        cwd: args.path("cwd")?,
        open: args.has("open"),
        since: args.text("since"),
        state: args.keyword("state")?,
    };
    let listed = ops::list_runs(&Settings::from_env()?, &params)?;
    let exit = args.print(&listed, table)?;
    if let Some(totals) = listed.totals.as_ref().filter(|_| !args.has("json")) {
        output::note(&summary(totals, listed.runs_omitted));
    }
    Ok(exit)
}

fn table(listed: &RunList) -> String {
    let plain = |run: &Run| {
        let once_its_worktree_is_gone = run.origin.as_ref().filter(|_| run.worktree.is_none());
        let folder = once_its_worktree_is_gone.map_or_else(|| run.cwd.clone(), |origin| origin.display().to_string());
        [run.run_id.to_string(), run.state.to_string(), time::iso(run.sent_at), run.title.clone(), folder]
    };
    if listed.totals.is_none() {
        return output::table(["RUN", "STATE", "SENT", "TITLE", "FOLDER"], listed.runs.iter().map(plain));
    }
    let detailed = |run: &Run| {
        let [id, state, sent, title, cwd] = plain(run);
        let project = run.origin.as_ref().map_or(cwd, |origin| origin.display().to_string());
        let tokens = run.usage.as_ref().map_or(0, |usage| usage.input_tokens + usage.output_tokens);
        [id, state, sent, title, project, format!("{:.0}", run.elapsed_s), tokens.to_string(), standing(run).into()]
    };
    let heading = ["RUN", "STATE", "SENT", "TITLE", "PROJECT", "SECONDS", "TOKENS", "WORK"];
    output::table(heading, listed.runs.iter().map(detailed))
}

fn standing(run: &Run) -> &'static str {
    match run.outcome {
        _ if run.parked => "parked",
        Some(Outcome::Merged) => "merged",
        Some(Outcome::Discarded) => "discarded",
        Some(Outcome::Undone) => "undone",
        None if run.worktree.is_some() => "unmerged",
        None => "",
    }
}

fn summary(totals: &Totals, omitted: usize) -> String {
    let Totals { runs, input_tokens, cached_input_tokens, output_tokens } = totals;
    let runs = text::counted(*runs, "run");
    let hidden = if omitted > 0 { format!(" ({omitted} not shown)") } else { String::new() };
    format!("{runs}{hidden}: {input_tokens} tokens in ({cached_input_tokens} cached), {output_tokens} out")
}
