//! The part of the caller's environment that an engine, and so each of its tasks, is given.

use std::collections::BTreeMap;
use std::ffi::OsString;

use crate::settings::Settings;
use crate::sys::install::VARIABLES_IGNORE_CASE;

/// Names that only identify a terminal, a shell or a chat. Passing them on would cost an engine for each, and hand a
/// task the means to speak as that chat. A final `*` stands for any ending. `cmd.exe` keeps each drive's current
/// folder in a name that starts with `=`.
const PERSONAL: &str = "_ PWD OLDPWD SHLVL COLUMNS LINES GPG_TTY SSH_TTY SSH_CLIENT SSH_CONNECTION STY WINDOW WINDOWID \
    TMUX TMUX_PANE ZELLIJ* TERM_SESSION_ID ITERM_SESSION_ID WT_SESSION WT_PROFILE_ID KITTY_PID KITTY_WINDOW_ID \
    WEZTERM_PANE ALACRITTY_WINDOW_ID KONSOLE_DBUS_* GNOME_TERMINAL_* SECURITYSESSIONID XDG_SESSION_ID SHELL_SESSION_ID \
    STARSHIP_SESSION_KEY ATUIN_SESSION ATUIN_HISTORY_ID VSCODE_IPC_HOOK* VSCODE_NONCE CURSOR_TRACE_ID \
    CLAUDECODE CLAUDE_PID CLAUDE_PROJECT_DIR CLAUDE_ENV_FILE CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_SSE_PORT \
    CLAUDE_CODE_SESSION_* CLAUDE_CODE_MESSAGING_* CODEX_THREAD_ID CODEX_SESSION_ID =* PROMPT SESSIONNAME";

pub fn for_engine(settings: &Settings) -> BTreeMap<OsString, OsString> {
    // One spelling, or `Path` from one shell and `PATH` from another would each get an engine.
    let spelt = |name: &OsString| if VARIABLES_IGNORE_CASE { name.to_ascii_uppercase() } else { name.clone() };
    let mut variables: BTreeMap<_, _> =
        settings.variables.0.iter().map(|(name, value)| (spelt(name), value.clone())).collect();
    variables.retain(|name, _| {
        let name = name.to_string_lossy();
        let matches =
            |pattern: &str| pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start));
        // Our own variables travel with each request or in the launch instead.
        !name.starts_with("DSH_BATON_") && !PERSONAL.split_whitespace().any(matches)
    });
    variables.insert("DSH_HOME".into(), settings.dsh_home.clone().into());
    variables.insert("DSH_BATON_HOME".into(), settings.home.clone().into());
    variables
}
