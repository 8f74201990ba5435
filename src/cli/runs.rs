//! The commands that look at a run or act on one without waiting for it.

use serde_json::{Value, json};

use super::args::Args;
use super::exit::Exit;
use super::output;
use super::progress::how_to_answer;
use super::sessions::{items, text};
use crate::error::Result;
use crate::ops::{self, DEFAULT_LIMIT, DEFAULT_TAIL, Reply};
use crate::runs::{Run, RunId, describe};
use crate::settings::Settings;
use crate::time;

pub fn status(args: &Args) -> Result<Exit> {
    let mut run = ops::status(&Settings::from_env()?, &args.run_id()?)?;
    run.keep_recent(args.count("tail")?.unwrap_or(DEFAULT_TAIL));
    args.print(&run, |run| {
        let mut lines = vec![
            format!("{} {}", run.run_id, describe::activity(run)),
            format!("{} {}", run.session_id, run.title),
            format!("{} in {}, with {} and {}", describe::place(run.backend), run.cwd, run.model, run.permission),
        ];
        lines.extend(describe::findings(run));
        lines.extend(run.request.iter().flat_map(|request| [describe::request(request), how_to_answer(run, request)]));
        if run.state.is_final() {
            lines.push(format!("\n{}", run.reply));
        } else {
            lines.extend(run.recent.iter().map(|entry| format!("> {entry}")));
        }
        lines.join("\n")
    })
}

pub fn list(args: &Args) -> Result<Exit> {
    args.exactly::<0>()?;
    let limit = args.count("limit")?.unwrap_or(DEFAULT_LIMIT);
    let runs = ops::list_runs(&Settings::from_env()?, limit, args.path("cwd")?.as_deref())?;
    let row = |run: &Run| {
        [run.run_id.to_string(), run.state.to_string(), time::iso(run.sent_at), run.title.clone(), run.cwd.clone()]
    };
    args.print(&json!({"runs": runs}), |_| {
        output::table(["RUN", "STATE", "SENT", "TITLE", "FOLDER"], runs.iter().map(row))
    })
}

pub fn cancel(args: &Args) -> Result<Exit> {
    let session = args.text("session");
    let run = if args.operands.is_empty() { None } else { Some(args.run_id()?) };
    args.print(&ops::cancel(&Settings::from_env()?, run.as_ref(), session.as_deref())?, |result| {
        let mut lines: Vec<_> = items(&result["cancelled"]).map(|id| format!("cancelled {}", text(id))).collect();
        if lines.is_empty() {
            lines.push(match &run {
                Some(id) => format!("{id} is {} already, so nothing was stopped", text(&result["state"])),
                None => format!("{} is idle now", text(&result["session_id"])),
            });
        }
        let queued = |message: &Value| format!("still queued: {} {}", text(&message["run_id"]), text(&message["text"]));
        lines.extend(items(&result["queued"]).map(queued));
        lines.join("\n")
    })
}

pub fn answer(args: &Args) -> Result<Exit> {
    let (id, texts) = args.operands.split_first().ok_or_else(|| args.wrong("the run is missing"))?;
    let reply = match (args.has("approve"), args.has("deny"), texts) {
        (true, false, []) => Reply::Approve(true),
        (false, true, []) => Reply::Approve(false),
        (false, false, [_, ..]) => Reply::Answers(texts.into()),
        _ => return Err(args.wrong("give one of --approve, --deny and TEXT")),
    };
    let run =
        ops::answer(&Settings::from_env()?, &RunId::try_from(id.clone())?, args.text("request").as_deref(), &reply)?;
    args.print(&run, |run| format!("{} {}", run.run_id, run.state))
}

pub fn diff(args: &Args) -> Result<Exit> {
    let id = args.run_id()?;
    let patch = ops::diff(&Settings::from_env()?, &id, args.text("path").as_deref())?;
    if args.has("json") {
        output::json(&json!({"run_id": id, "patch": String::from_utf8_lossy(&patch)}))?;
    } else {
        output::bytes(&patch)?;
    }
    Ok(Exit::Completed)
}

pub fn merge(args: &Args) -> Result<Exit> {
    args.print(&ops::merge(&Settings::from_env()?, &args.run_id()?, args.has("discard"))?, |result| {
        if args.has("discard") {
            return "discarded the worktree".into();
        }
        let files: String = items(&result["files"])
            .map(|file| format!("\n  {} +{} -{}", text(&file["path"]), file["added"], file["deleted"]))
            .collect();
        let ignored = result["ignored_files_in"].as_str().map(|at| {
            format!(
                "
its ignored files are kept for 7 days in {at}"
            )
        });
        let files = if files.is_empty() { " no changes" } else { &files };
        format!("merged into {}, uncommitted:{files}{}", text(&result["into"]), ignored.unwrap_or_default())
    })
}

pub fn stop(args: &Args) -> Result<Exit> {
    args.exactly::<0>()?;
    args.print(&ops::stop(&Settings::from_env()?, args.has("force"))?, |result| {
        let busy: String = items(&result["busy"])
            .map(|engine| format!("\nengine {} is busy, and stays; --force ends it", engine["pid"]))
            .collect();
        format!("stopped {} engine(s){busy}", items(&result["stopped"]).count())
    })
}
