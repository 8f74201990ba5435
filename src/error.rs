//! The one error type: a stable code for programs, and for people a message with the cause and the next step.

use std::fmt::{self, Display};
use std::path::Path;

use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
}

/// Why a request was turned down, or why a run did not complete.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Archived,
    BadFolder,
    BadRecord,
    BranchChanged,
    Budget,
    BatchStopped,
    Busy,
    CancelledInWindow,
    CheckFailed,
    CheckoutBusy,
    CheckoutMoved,
    Closing,
    Conflict,
    Deadline,
    Failed,
    Interrupted,
    NeedsPerson,
    Nested,
    NoCredentials,
    NoOutput,
    NoReply,
    NoRequest,
    NoWorktree,
    NotDelivered,
    NotHeld,
    NotKept,
    OtherHost,
    PermissionCeiling,
    Removed,
    SandboxUnavailable,
    SecretRequired,
    SenderLeft,
    SessionHeld,
    Shared,
    TicketRequired,
    TooLarge,
    TooManyRuns,
    Unavailable,
    UnknownEffort,
    UnknownMethod,
    UnknownModel,
    UnknownPreset,
    UnknownRun,
    UnknownSession,
    UnknownWorkspace,
    Unsupported,
    Usage,
    /// Harness's own, such as `AUTH`, or one from a newer plugin.
    #[serde(untagged)]
    Other(String),
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// The caller asked for something that cannot be meant.
    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Code::Usage, message)
    }

    /// A sound request could not be carried out.
    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(Code::Failed, message)
    }

    /// No Harness can be reached or started.
    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(Code::Unavailable, message)
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

pub trait Context<T> {
    /// Words a failure as "cannot `action` `path`: cause".
    fn cannot(self, action: &str, path: &Path) -> Result<T>;
}

impl<T, E: Display> Context<T> for std::result::Result<T, E> {
    fn cannot(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::failed(format!("cannot {action} {}: {cause}", path.display())))
    }
}
