//! The commands for sessions and workspaces.

use std::path::Path;

use serde_json::Value;

use super::args::{Args, absolute};
use super::exit::Exit;
use super::output;
use crate::error::Result;
use crate::ops::{self, DEFAULT_LIMIT};
use crate::settings::Settings;

pub fn list(args: &Args) -> Result<Exit> {
    args.exactly::<0>()?;
    let (cwd, query, limit) = (args.path("cwd")?, args.text("query"), args.count("limit")?.unwrap_or(DEFAULT_LIMIT));
    args.print(&ops::list_sessions(&Settings::from_env()?, cwd.as_deref(), query.as_deref(), limit)?, |result| {
        let row = |session: &Value| {
            let state = if session["running"] == true { "running" } else { "idle" };
            [text(&session["session_id"]), state, text(&session["title"]), text(&session["cwd"])].map(String::from)
        };
        output::table(["SESSION", "STATE", "TITLE", "FOLDER"], items(&result["sessions"]).map(row))
    })
}

pub fn read(args: &Args) -> Result<Exit> {
    let [id] = args.exactly()?;
    let last = args.count("last")?.unwrap_or(DEFAULT_LIMIT);
    args.print(&ops::read_session(&Settings::from_env()?, id, last)?, |result| {
        let message = |message: &Value| {
            let tools: String = items(&message["tools"]).map(|tool| format!(" [{}]", text(tool))).collect();
            let from = message["sender"].as_str().map(|sender| format!(" ({sender})")).unwrap_or_default();
            format!("## {}{from}{tools}\n{}", text(&message["role"]), text(&message["text"])).trim_end().to_owned()
        };
        items(&result["messages"]).map(message).chain(archived(result)).collect::<Vec<_>>().join("\n\n")
    })
}

pub fn activity(args: &Args) -> Result<Exit> {
    let [id] = args.exactly()?;
    args.print(&ops::activity(&Settings::from_env()?, id)?, |result| {
        let mut lines =
            vec![String::from(if result["running"] == true { "a turn is running" } else { "no turn is running" })];
        for (kind, list, id, label) in [
            ("queued", "queued", "run_id", "text"),
            ("sub-agent", "subagents", "session_id", "label"),
            ("job", "jobs", "job_id", "label"),
        ] {
            lines
                .extend(items(&result[list]).map(|item| format!("{kind}: {} {}", text(&item[id]), text(&item[label]))));
        }
        lines.extend(archived(result));
        lines.join("\n")
    })
}

pub fn rename(args: &Args) -> Result<Exit> {
    let [id, title] = args.exactly()?;
    args.print(&ops::rename_session(&Settings::from_env()?, id, title)?, |result| text(&result["title"]).into())
}

pub fn workspaces(args: &Args) -> Result<Exit> {
    args.exactly::<0>()?;
    args.print(&ops::workspaces(&Settings::from_env()?)?, |result| workspace_table(items(&result["workspaces"])))
}

pub fn new_workspace(args: &Args) -> Result<Exit> {
    let [folder] = args.exactly()?;
    let created = ops::create_workspace(
        &Settings::from_env()?,
        &absolute(folder.as_ref())?,
        args.text("title").as_deref(),
        true,
    )?;
    args.print(&created, |workspace| text(&workspace["workspace_id"]).into())
}

pub fn rename_workspace(args: &Args) -> Result<Exit> {
    let [which, title] = args.exactly()?;
    let is_path = Path::new(which).is_dir() || which.contains(std::path::is_separator);
    let path = is_path.then(|| absolute(which.as_ref())).transpose()?;
    let renamed = ops::rename_workspace(&Settings::from_env()?, (!is_path).then_some(which), path.as_deref(), title)?;
    args.print(&renamed, |workspace| workspace_table([workspace].into_iter()))
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn workspace_table<'a>(workspaces: impl Iterator<Item = &'a Value>) -> String {
    let row = |workspace: &Value| ["workspace_id", "title", "path"].map(|field| text(&workspace[field]).to_owned());
    output::table(["WORKSPACE", "TITLE", "FOLDER"], workspaces.map(row))
}

fn archived(result: &Value) -> Option<String> {
    (result["archived"] == true).then(|| "this session is archived".into())
}
