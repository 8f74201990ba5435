//! The sender's environment, as a task is given it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use crate::settings::Settings;
use crate::sys::install::VARIABLES_IGNORE_CASE;
use crate::wire::Environment;

/// Names that only identify a terminal, a shell or a chat. Passing them on would hand a task the means to speak as that
/// chat. `cmd.exe` keeps each drive's current folder in a name that starts with `=`.
const PERSONAL: &str = "_ PWD OLDPWD SHLVL COLUMNS LINES GPG_TTY SSH_TTY SSH_CLIENT SSH_CONNECTION STY WINDOW WINDOWID \
    TMUX TMUX_PANE ZELLIJ* TERM_SESSION_ID ITERM_SESSION_ID WT_SESSION WT_PROFILE_ID KITTY_PID KITTY_WINDOW_ID \
    WEZTERM_PANE ALACRITTY_WINDOW_ID KONSOLE_DBUS_* GNOME_TERMINAL_* SECURITYSESSIONID XDG_SESSION_ID SHELL_SESSION_ID \
    STARSHIP_SESSION_KEY ATUIN_SESSION ATUIN_HISTORY_ID VSCODE_IPC_HOOK* VSCODE_NONCE CURSOR_TRACE_ID \
    CLAUDECODE CLAUDE_PID CLAUDE_PROJECT_DIR CLAUDE_ENV_FILE CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_SSE_PORT \
    CLAUDE_CODE_SESSION_* CLAUDE_CODE_MESSAGING_* CODEX_THREAD_ID CODEX_SESSION_ID =* PROMPT SESSIONNAME \
    ELECTRON_RUN_AS_NODE";

/// What Harness hides from commands, in any case.
const HIDDEN: &str = "*KEY* *PASSWORD* *SECRET* *TOKEN* DSH_*";

/// These stay Harness's own: the sandbox lets a task write in no other temp folder, and PowerShell works out its module
/// path as it starts.
const KEPT_BY_HARNESS: &str = "TMPDIR TMP TEMP PSMODULEPATH";

/// Git reads its settings from numbered pairs, and fails outright once the keys among them are hidden.
const GIT_PAIRS: &str = "GIT_CONFIG_COUNT GIT_CONFIG_VALUE_*";

/// What goes with a run. `in_project` says that the sender is a shell, or a client that starts where its user works.
pub fn for_task(settings: &Settings, in_project: bool) -> Environment {
    let goes = |name: &OsStr| {
        ![HIDDEN, KEPT_BY_HARNESS, GIT_PAIRS].iter().any(|list| is_listed(list, &name.to_ascii_uppercase()))
    };
    let variables = whole(settings).into_iter().filter(|(name, _)| goes(name));
    Environment {
        variables: variables
            .map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()))
            .collect(),
        umask: settings.umask,
        nice: settings.nice,
        engine_only: !in_project,
    }
}

/// All that the sender would pass to a Harness of its own, credentials included.
pub fn whole(settings: &Settings) -> BTreeMap<OsString, OsString> {
    // One spelling, or `Path` from one shell and `PATH` from another would each get an engine.
    let spelt = |name: &OsString| if VARIABLES_IGNORE_CASE { name.to_ascii_uppercase() } else { name.clone() };
    let mut variables: BTreeMap<_, _> =
        settings.variables.0.iter().map(|(name, value)| (spelt(name), value.clone())).collect();
    // Our own variables travel with each request or in the launch instead.
    variables.retain(|name, _| !is_listed("DSH_BATON_*", name) && !is_listed(PERSONAL, name));
    variables.insert("DSH_HOME".into(), settings.dsh_home.clone().into());
    variables.insert("DSH_BATON_HOME".into(), settings.home.clone().into());
    variables
}

/// Whether one of the patterns in `list` matches. A `*` at either end of one stands for any text.
pub(super) fn is_listed(list: &str, name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    list.split_whitespace().any(|pattern| {
        let text = pattern.trim_matches('*');
        match (pattern.starts_with('*'), pattern.ends_with('*')) {
            (true, true) => name.contains(text),
            (true, false) => name.ends_with(text),
            (false, true) => name.starts_with(text),
            (false, false) => name == text,
        }
    })
}
