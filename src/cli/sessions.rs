//! The commands for sessions and workspaces.

use std::path::Path;
use std::slice;

use super::args::{Args, absolute};
use super::exit::Exit;
use super::output;
use crate::error::Result;
use crate::ops;
use crate::settings::Settings;
use crate::wire::{
    Activity, CreateWorkspace, ListSessions, Message, ReadSession, RenameSession, RenameWorkspace, Session, Workspace,
};

pub fn list(args: &Args) -> Result<Exit> {
    args.exactly::<0>()?;
    let params = ListSessions { cwd: args.path("cwd")?, query: args.text("query"), limit: args.count("limit")? };
    args.print(&ops::list_sessions(&Settings::from_env()?, params)?, |listed| {
        let row = |session: &Session| {
            let state = if session.running { "running" } else { "idle" };
            [&session.session_id, state, &session.title, &session.cwd].map(String::from)
        };
        output::table(["SESSION", "STATE", "TITLE", "FOLDER"], listed.sessions.iter().map(row))
    })
}

pub fn read(args: &Args) -> Result<Exit> {
    let [id] = args.exactly()?;
    let params = ReadSession { session_id: id.into(), last: args.count("last")? };
    args.print(&ops::read_session(&Settings::from_env()?, params)?, |transcript| {
        let in_words = |message: &Message| {
            let tools: String = message.tools.iter().map(|tool| format!(" [{tool}]")).collect();
            let from = message.sender.as_ref().map(|sender| format!(" ({sender})")).unwrap_or_default();
            format!("## {}{from}{tools}\n{}", message.role, message.text).trim_end().to_owned()
        };
        let parts: Vec<_> = transcript.messages.iter().map(in_words).chain(archived(transcript.archived)).collect();
        parts.join("\n\n")
    })
}

pub fn activity(args: &Args) -> Result<Exit> {
    let [id] = args.exactly()?;
    args.print(&ops::activity(&Settings::from_env()?, Activity { session_id: id.into() })?, |activity| {
        let mut lines = vec![String::from(if activity.running { "a turn is running" } else { "no turn is running" })];
        lines.extend(activity.queued.iter().map(|message| format!("queued: {} {}", message.run_id, message.text)));
        lines.extend(activity.subagents.iter().map(|agent| format!("sub-agent: {} {}", agent.session_id, agent.label)));
        lines.extend(activity.jobs.iter().map(|job| format!("job: {} {}", job.job_id, job.label)));
        lines.extend(archived(activity.archived));
        lines.join("\n")
    })
}

pub fn rename(args: &Args) -> Result<Exit> {
    let [id, title] = args.exactly()?;
    let params = RenameSession { session_id: id.into(), title: title.into() };
    args.print(&ops::rename_session(&Settings::from_env()?, params)?, |renamed| renamed.title.clone())
}

pub fn workspaces(args: &Args) -> Result<Exit> {
    args.exactly::<0>()?;
    args.print(&ops::workspaces(&Settings::from_env()?)?, |listed| workspace_table(&listed.workspaces))
}

pub fn new_workspace(args: &Args) -> Result<Exit> {
    let [folder] = args.exactly()?;
    let params = CreateWorkspace { path: absolute(folder.as_ref())?, title: args.text("title"), create_dir: None };
    args.print(&ops::create_workspace(&Settings::from_env()?, &params)?, |workspace| workspace.workspace_id.clone())
}

pub fn rename_workspace(args: &Args) -> Result<Exit> {
    let [which, title] = args.exactly()?;
    let is_path = Path::new(which).is_dir() || which.contains(std::path::is_separator);
    let (workspace_id, path) =
        if is_path { (None, Some(absolute(which.as_ref())?)) } else { (Some(which.into()), None) };
    let renamed =
        ops::rename_workspace(&Settings::from_env()?, &RenameWorkspace { workspace_id, path, title: title.into() })?;
    args.print(&renamed, |workspace| workspace_table(slice::from_ref(workspace)))
}

fn workspace_table(workspaces: &[Workspace]) -> String {
    let row = |workspace: &Workspace| [&workspace.workspace_id, &workspace.title, &workspace.path].map(String::clone);
    output::table(["WORKSPACE", "TITLE", "FOLDER"], workspaces.iter().map(row))
}

fn archived(is_archived: bool) -> Option<String> {
    is_archived.then(|| "this session is archived".into())
}
