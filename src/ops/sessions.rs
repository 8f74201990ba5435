//! Sessions and workspaces, which only a running Harness can tell about.

use super::folder;
use super::look::session_of;
use crate::error::Result;
use crate::hosts::{self, Card, Heard};
use crate::runs::store;
use crate::settings::Settings;
use crate::wire::{
    Activity, AtWork, CreateWorkspace, ListSessions, ListWorkspaces, ReadSession, RenameSession, RenameWorkspace,
    Renamed, SessionActivity, SessionAtWork, SessionList, Transcript, Workspace, WorkspaceList,
};

pub fn list_sessions(settings: &Settings, mut params: ListSessions) -> Result<SessionList> {
    params.cwd = params.cwd.as_deref().map(folder).transpose()?;
    let mut listed = hosts::ask(settings, &params)?.result;
    let at_work = at_work(settings)?;
    for session in &mut listed.sessions {
        session.running |= at_work.iter().any(|other| other.running && other.session_id == session.session_id);
    }
    Ok(listed)
}

pub fn read_session(settings: &Settings, mut params: ReadSession) -> Result<Transcript> {
    params.session_id = session_of(settings, &params.session_id)?;
    Ok(hosts::ask(settings, &params)?.result)
}

pub fn activity(settings: &Settings, mut params: Activity) -> Result<SessionActivity> {
    params.session_id = session_of(settings, &params.session_id)?;
    Ok(hosts::ask_onlooker(settings, &params)?.result)
}

pub fn rename_session(settings: &Settings, mut params: RenameSession) -> Result<Renamed> {
    params.session_id = session_of(settings, &params.session_id)?;
    Ok(hosts::ask_holder(settings, &params)?.result)
}

pub fn workspaces(settings: &Settings) -> Result<WorkspaceList> {
    Ok(hosts::ask(settings, &ListWorkspaces {})?.result)
}

pub fn create_workspace(settings: &Settings, params: &CreateWorkspace) -> Result<Workspace> {
    Ok(hosts::ask_window(settings, params)?.result)
}

pub fn rename_workspace(settings: &Settings, params: &RenameWorkspace) -> Result<Workspace> {
    Ok(hosts::ask_window(settings, params)?.result)
}

/// The sessions that have a turn, sub-agents, jobs or a queue in any Harness, since each knows only of its own.
pub(super) fn at_work(settings: &Settings) -> Result<Vec<SessionAtWork>> {
    let mut sessions = Vec::new();
    for card in hosts::cards(settings)?.iter().filter(|card| card.protocol == hosts::PROTOCOL) {
        match hosts::ask_briefly(settings, card, &AtWork {})? {
            Heard::Answer(answer) => sessions.extend(answer.result),
            Heard::Frozen => sessions.extend(recorded_at_work(settings, card)?),
            Heard::Gone => {}
        }
    }
    Ok(sessions)
}

/// The sessions of a frozen Harness's unfinished runs.
fn recorded_at_work(settings: &Settings, card: &Card) -> Result<Vec<SessionAtWork>> {
    let mut sessions = Vec::new();
    store::newest_first(settings, |id, _| {
        if let Ok(run) = store::load(settings, &id)
            && run.host == card.id
            && !run.state.is_final()
        {
            sessions.push(SessionAtWork { session_id: run.session_id, cwd: run.cwd.into(), running: !run.parked });
        }
        true
    })?;
    Ok(sessions)
}
