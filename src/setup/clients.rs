//! The MCP clients that `setup` knows: where each keeps its servers, and in what shape.

use std::path::{Path, PathBuf};

use super::config::{Config, Lock};
use crate::error::{Error, Result};
use crate::hosts::dsh;
use crate::settings::Settings;
use crate::sys::install;

pub struct Client {
    /// As given to `--client`.
    pub name: &'static str,
    pub title: &'static str,
    pub shape: Shape,
    /// Text that the client would expand in a path, with no way to escape it.
    pub placeholders: &'static [&'static str],
    /// Its program, which shows that it is installed before it has ever run.
    program: Option<&'static str>,
    places: fn(&Settings) -> Vec<Place>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Plain,
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Gemini,
    VsCode,
    OpenCode,
}

/// A file that the client reads, and a folder that it makes when it first runs.
struct Place {
    file: PathBuf,
    folder: PathBuf,
}

pub const CLIENTS: &[Client] = &[
    Client {
        name: "claude-code",
        title: "Claude Code",
        shape: Shape::ClaudeCode,
        placeholders: &["${"],
        program: Some("claude"),
        places: |settings| {
            let chosen = variable(settings, "CLAUDE_CONFIG_DIR");
            let folder = chosen.clone().unwrap_or_else(|| settings.user_home.join(".claude"));
            let usual = chosen.as_ref().unwrap_or(&settings.user_home).join(".claude.json");
            vec![Place { file: Some(folder.join(".config.json")).filter(|old| old.exists()).unwrap_or(usual), folder }]
        },
    },
    Client {
        name: "codex",
        title: "Codex",
        shape: Shape::Codex,
        placeholders: &[],
        program: Some("codex"),
        places: |settings| vec![place(&own_folder(settings, "CODEX_HOME", ".codex"), "config.toml")],
    },
    Client {
        name: "claude-desktop",
        title: "Claude Desktop",
        shape: Shape::ClaudeDesktop,
        placeholders: &[],
        program: None,
        places: |settings| {
            let variable = |name: &str| settings.variables.get(name);
            let store = install::packaged_app_settings("Claude_pzs8sxrjxfjjc", &settings.user_home, variable);
            let folders = store.into_iter().chain([app_settings(settings)]);
            folders.map(|folder| place(&folder.join("Claude"), "claude_desktop_config.json")).collect()
        },
    },
    Client {
        name: "cursor",
        title: "Cursor",
        shape: Shape::Plain,
        placeholders: &["${"],
        program: Some("cursor"),
        places: |settings| vec![place(&settings.user_home.join(".cursor"), "mcp.json")],
    },
    Client {
        name: "gemini",
        title: "Gemini CLI",
        shape: Shape::Gemini,
        placeholders: &["$"],
        program: Some("gemini"),
        places: |settings| {
            let home = variable(settings, "GEMINI_CLI_HOME").unwrap_or_else(|| settings.user_home.clone());
            vec![place(&home.join(".gemini"), "settings.json")]
        },
    },
    Client {
        name: "qwen",
        title: "Qwen Code",
        shape: Shape::Plain,
        placeholders: &["$"],
        program: Some("qwen"),
        places: |settings| vec![place(&own_folder(settings, "QWEN_HOME", ".qwen"), "settings.json")],
    },
    Client {
        name: "copilot",
        title: "Copilot CLI",
        shape: Shape::Plain,
        placeholders: &["$"],
        // AWS has a program of the same name.
        program: None,
        places: |settings| vec![place(&own_folder(settings, "COPILOT_HOME", ".copilot"), "mcp-config.json")],
    },
    Client {
        name: "vscode",
        title: "VS Code",
        shape: Shape::VsCode,
        placeholders: &["${"],
        // Over SSH and in WSL, `code` is on PATH while the editor's settings are on another machine.
        program: None,
        places: |settings| vec![place(&app_settings(settings).join("Code").join("User"), "mcp.json")],
    },
    Client {
        name: "opencode",
        title: "OpenCode",
        shape: Shape::OpenCode,
        placeholders: &["{env:", "{file:"],
        program: Some("opencode"),
        places: |settings| {
            let base = own_folder(settings, "XDG_CONFIG_HOME", ".config");
            ["opencode.jsonc", "opencode.json"].map(|file| place(&base.join("opencode"), file)).into()
        },
    },
];

impl Client {
    pub fn named(name: &str) -> Result<&'static Self> {
        CLIENTS.iter().find(|client| client.name == name).ok_or_else(|| {
            let names: Vec<_> = CLIENTS.iter().map(|client| client.name).collect();
            Error::usage(format!("there is no client called {name:?}; choose from {}", names.join(", ")))
        })
    }

    pub fn is_installed(&self, settings: &Settings) -> bool {
        (self.places)(settings).iter().any(|place| place.file.exists() || place.folder.is_dir())
            || self.program.is_some_and(|program| dsh::on_path(settings, program.as_ref()).is_some())
    }

    /// The client's files that exist, or else the one to create. A second file is never made: it could hide the first.
    pub fn configs(&self, settings: &Settings) -> Vec<Config> {
        let mut places = (self.places)(settings);
        if places.iter().any(|place| place.file.exists()) {
            places.retain(|place| place.file.exists());
        } else {
            let best = places.iter().rposition(|place| place.folder.is_dir()).unwrap_or(places.len() - 1);
            places = vec![places.swap_remove(best)];
        }
        let lock = (self.shape == Shape::ClaudeCode).then_some(Lock::Folder);
        places.into_iter().map(|place| Config { path: place.file, lock }).collect()
    }
}

fn place(folder: &Path, file: &str) -> Place {
    Place { file: folder.join(file), folder: folder.into() }
}

/// The folder that the variable `name` gives, or else `usual` in the user's home.
fn own_folder(settings: &Settings, name: &str, usual: &str) -> PathBuf {
    variable(settings, name).unwrap_or_else(|| settings.user_home.join(usual))
}

fn variable(settings: &Settings, name: &str) -> Option<PathBuf> {
    settings.variables.get(name).map(PathBuf::from)
}

fn app_settings(settings: &Settings) -> PathBuf {
    install::app_settings(&settings.user_home, |name| settings.variables.get(name))
}
