//! The contract with the plugin: a type for each method of the socket, with its reply.
//!
//! A parameter that is empty is left out of a request, so that only what a caller asks for has to be known to the host.

mod batch;
mod environment;
mod host;
mod options;
mod param;
mod runs;
mod send;
mod sessions;
mod wait;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use batch::{BatchTask, CancelBatch, SendBatch};
pub use environment::{ENCLOSED, Environment};
pub use host::{Finding, Health, Methods, Ping, Stop, Stopped, methods_of_0_4, parse_methods};
pub use options::{Mode, OPTIONS, Options};
pub use param::{Kind, Param, check_arguments, param};
pub use runs::{Answer, Cancel, Cancelled, Decision, ListRuns, RunList, RunOrSession, Status, Totals, Watch};
pub use send::{Send, Target};
pub use sessions::{
    Activity, AtWork, CreateWorkspace, ListSessions, ListWorkspaces, Message, ReadSession, RenameSession,
    RenameWorkspace, Renamed, Session, SessionActivity, SessionAtWork, SessionList, Transcript, Workspace,
    WorkspaceList,
};
pub use wait::{Until, Wait, WaitResult};

/// The parameters of one method.
pub trait Method: Serialize {
    const NAME: &'static str;
    /// Whether it changes anything, and so travels in a file that a sandboxed task could not have written.
    const TICKET: bool;
    type Reply: DeserializeOwned;
}

/// A request about a session, which only the Harness that holds the session is to serve.
#[derive(Serialize)]
pub struct IfHeld<'a, M> {
    #[serde(flatten)]
    params: &'a M,
    if_held: bool,
}

impl<'a, M> IfHeld<'a, M> {
    pub fn new(params: &'a M) -> Self {
        Self { params, if_held: true }
    }
}

impl<M: Method> Method for IfHeld<'_, M> {
    const NAME: &'static str = M::NAME;
    const TICKET: bool = M::TICKET;
    type Reply = M::Reply;
}

/// Ties a type of parameters to its method's name and reply.
macro_rules! method {
    ($params:ty, $name:literal, ticket: $ticket:literal, $reply:ty) => {
        impl $crate::wire::Method for $params {
            const NAME: &'static str = $name;
            const TICKET: bool = $ticket;
            type Reply = $reply;
        }
    };
}
use method;
