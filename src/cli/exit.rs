//! Exit codes.

use crate::error::{Code, Error};
use crate::ops::{End, Waited};
use crate::runs::{Run, State};

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Completed = 0,
    Failed = 1,
    Usage = 2,
    StillGoing = 3,
    Stopped = 4,
    Refused = 5,
    NeedsCaller = 6,
    Unavailable = 7,
}

pub const HELP: &str = "  0  completed
  1  the run failed, or the operation did
  2  bad usage, or an unknown id
  3  still going: the wait timed out
  4  cancelled or interrupted
  5  completed, but an approval was refused because nobody could be asked
  6  needs you: a run is parked, or (--until-needed) has a request open
  7  no Harness can be reached or started, or it lacks what was asked for";

impl Exit {
    pub fn for_error(error: &Error) -> Self {
        match error.code {
            Code::Unavailable | Code::NoCredentials | Code::Unsupported => Self::Unavailable,
            Code::Usage
            | Code::BadFolder
            | Code::TooLarge
            | Code::UnknownEffort
            | Code::UnknownMethod
            | Code::UnknownModel
            | Code::UnknownPreset
            | Code::UnknownRun
            | Code::UnknownSession
            | Code::UnknownWorkspace => Self::Usage,
            Code::Budget
            | Code::BatchStopped
            | Code::Deadline
            | Code::Interrupted
            | Code::Removed
            | Code::SenderLeft
            | Code::CancelledInWindow => Self::Stopped,
            Code::Archived
            | Code::BadRecord
            | Code::BranchChanged
            | Code::Busy
            | Code::CheckFailed
            | Code::CheckoutBusy
            | Code::CheckoutMoved
            | Code::Closing
            | Code::Conflict
            | Code::Failed
            | Code::NeedsPerson
            | Code::Nested
            | Code::NoReply
            | Code::NoOutput
            | Code::NoRequest
            | Code::NoWorktree
            | Code::NotDelivered
            | Code::NotHeld
            | Code::NotKept
            | Code::OtherHost
            | Code::PermissionCeiling
            | Code::SandboxUnavailable
            | Code::SecretRequired
            | Code::SessionHeld
            | Code::Shared
            | Code::TicketRequired
            | Code::TooManyRuns
            | Code::Other(_) => Self::Failed,
        }
    }

    /// Of several runs, the one that ended worst decides.
    pub fn for_wait(Waited { runs, end }: &Waited) -> Self {
        match end {
            End::StillGoing => Self::StillGoing,
            End::NeedsCaller => Self::NeedsCaller,
            End::Finished => [Self::Failed, Self::Stopped, Self::Refused]
                .into_iter()
                .find(|exit| runs.iter().any(|run| Self::for_run(run) == *exit))
                .unwrap_or(Self::Completed),
        }
    }

    fn for_run(run: &Run) -> Self {
        match run.state {
            State::Failed => Self::Failed,
            State::Cancelled | State::Interrupted => Self::Stopped,
            State::Completed if run.denied.iter().any(|denied| denied.unattended) => Self::Refused,
            State::Completed => Self::Completed,
            State::Queued | State::Running | State::Waiting | State::NeedsInput => Self::StillGoing,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_manual_lists_every_error_code_with_its_exit_code() {
        let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/errors.md")).unwrap();
        let mut listed = BTreeSet::new();
        for row in page.lines().filter_map(|line| line.strip_prefix("| `")) {
            let (name, cells) = row.split_once("` | ").unwrap();
            let code: Code = serde_json::from_value(name.into()).unwrap();
            assert!(listed.insert(format!("{code:?}")), "{name} stands twice");
            let exit = Exit::for_error(&Error::new(code, "")) as u8;
            assert!(cells.starts_with(&format!("{exit} |")), "{name} exits with {exit}");
        }

        let body = include_str!("../error.rs").split("pub enum Code {").nth(1).unwrap().split('}').next().unwrap();
        let variants = body.lines().filter_map(|line| line.trim().strip_suffix(','));
        let named = variants.filter(|variant| variant.chars().all(char::is_alphanumeric));
        assert_eq!(listed, named.map(String::from).collect());
    }
}
