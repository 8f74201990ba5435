//! The send options. Each row gives a field of [`Options`], an argument of the MCP tools and a command-line flag.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::param::Kind::{Boolean, Clearable, Integer, Object, OneOf, Seconds, Text, Texts};
use super::param::{Param, param};
use crate::empty::is_empty;
use crate::settings::Permission;

macro_rules! send_options {
    ($($(#[$about:meta])* $name:ident: $type:ty = $kind:expr, $for_model:literal,
        --$flag:literal $value:literal $for_person:literal;)*) => {
        #[derive(Clone, Default, Deserialize, Serialize)]
        #[serde(default)]
        pub struct Options {
            $($(#[$about])* #[serde(skip_serializing_if = "is_empty")] pub $name: $type,)*
            /// For `merge --resolve`, and no option of a send: the run has no message, and starts at the queue.
            #[serde(skip_deserializing, skip_serializing_if = "is_empty")]
            pub resolve: bool,
            /// For `merge --resolve --force`.
            #[serde(skip_deserializing, skip_serializing_if = "is_empty")]
            pub any_branch: bool,
        }

        pub const OPTIONS: &[Param] =
            &[$(param(stringify!($name), $kind, $for_model).with_flag($flag, $value, $for_person)),*];
    };
}

// name: type = kind, words for a model,
//     --flag "VALUE" words for a person;
send_options! {
    title: Option<String> = Text, "",
        --"title" "TEXT" "The session's title";
    model: Option<String> = Text, "",
        --"model" "NAME" "The session's model from now on";
    effort: Option<String> = Text, "off, low, high or max",
        --"effort" "NAME" "Its reasoning effort, such as off, low, high or max";
    preset: Option<String> = Text, "Agent preset",
        --"preset" "NAME" "A new session's agent preset";
    permission: Option<Permission> = OneOf(&["read-only", "workspace-write", "danger-full-access"]), "",
        --"permission" "NAME" "read-only, workspace-write or danger-full-access";
    /// The binary acts on this one, and takes it out.
    worktree: bool = Boolean, "Work in a git worktree of its own until dsh_merge",
        --"worktree" "" "Work in a git worktree of the session's own, until `merge`";
    check: Option<String> = Clearable, "Command that must exit 0 at the end; failures go back. Stays with the session",
        --"check" "CMD" "Complete only once CMD exits 0; it stays with the session, and '' clears it";
    check_attempts: Option<u32> = Integer, "Default 3",
        --"check-attempts" "N" "How often the check may run (3); with 1 it only reports";
    merge: bool = Boolean, "Worktree, then merge when the check passes",
        --"merge" "" "Work in a worktree, and complete once the work has passed the check and is in the checkout";
    deadline_s: Option<f64> = Seconds, "Cancel after this long",
        --"deadline" "S" "Cancel the run this many seconds after sending";
    budget_tokens: Option<u64> = Integer, "Cancel after this many",
        --"budget" "N" "Cancel the run once it has used this many tokens";
    schema: Option<Value> = Object, "JSON Schema of the result, which comes as output",
        --"schema" "FILE" "Have the result match this JSON Schema, and print it as JSON";
    attach: Vec<PathBuf> = Texts, "Absolute paths of files or images",
        --"attach" "PATH" "Send this file or image along; repeatable; - is stdin";
    /// The binary acts on this one, and takes it out.
    key: Option<String> = Text, "Same key, same run: makes a retry safe",
        --"key" "TEXT" "The same key gives the same run, so a retry is safe";
}

/// How a message meets a session that is at work.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Followup,
    Steer,
}
