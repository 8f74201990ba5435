//! Our entry among a client's servers: what it must hold, and what it inherits from the Node tools.

use std::env::consts::EXE_SUFFIX;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::slice;

use serde_json::{Value, json};

use super::app;
use super::clients::{Client, Shape};
use super::config::{Object, Outcome, add_to_list, object_at, value_at};
use crate::hosts::dsh;
use crate::settings::Settings;
use crate::sys::install;

pub const NAME: &str = "dsh-baton";
/// The name of the Node dsh-baton's entry, before that tool was renamed.
const OLD_NAME: &str = "dsh-bridge";
/// A Node tool whose entry has whatever name its user chose, so that only its command tells.
const OLD_PROGRAM: &str = "claude-to-dsh";

/// The variables that `setup` itself may set. None is a secret.
pub const RECORDED: [&str; 5] = ["DSH_BIN", "DSH_HOME", "DSH_BATON_HOME", "DSH_BATON_WAIT_S", "PATH"];

/// Codex gives a server only the variables that its entry names.
const PASSED_BY_CODEX: &[&str] = &[
    "DEEPSEEK_API_KEY",
    "DEEPSEEK_BASE_URL",
    "DSH_BIN",
    "DSH_HOME",
    "DSH_PERMISSION_MODE",
    "DSH_SESSION_ID",
    "DSH_TELEMETRY_DISABLED",
    "DSH_TOOLS_MODE",
    "DSH_BATON_ACCOUNT",
    "DSH_BATON_BACKEND",
    "DSH_BATON_HOME",
    "DSH_BATON_IDLE_S",
    "DSH_BATON_JOBS_S",
    "DSH_BATON_MAX_PERMISSION",
    "DSH_BATON_PATCHES",
    "DSH_BATON_SOCKET",
    "ALL_PROXY",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "all_proxy",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "NODE_EXTRA_CA_CERTS",
];

/// Gemini CLI withholds variables whose names look secret, unless the entry asks for them.
const WITHHELD_BY_GEMINI: [&str; 2] = ["DEEPSEEK_API_KEY", "NODE_EXTRA_CA_CERTS"];

const CODEX_TIMEOUT_S: f64 = 3600.0;

/// How long before Codex gives up on a call the server answers that the run is still going.
const CODEX_MARGIN_S: f64 = 30.0;

/// Adds the entry or brings it up to date, keeping whatever the user put in it.
pub fn register(root: &mut Object, client: &Client, settings: &Settings) -> Outcome<()> {
    let shape = client.shape;
    let text = |path: &Path| literal(path, client);
    let program = text(&app::program(settings))?;
    let old_names = outdated(root, shape);
    let servers = object_at(root, servers_path(root, shape))?;
    let mut forerunners = Vec::new();
    for name in old_names.iter().filter(|name| *name != NAME) {
        forerunners.extend(servers.shift_remove(name));
    }
    let entry = object_at(servers, &[NAME])?;
    if entry.contains_key("url") {
        return Err(format!("a remote server there is already called {NAME}, and needs another name"));
    }
    let old_program = program_of(entry).map(PathBuf::from).unwrap_or_default();

    let kind = match shape {
        Shape::ClaudeCode | Shape::VsCode => Some("stdio"),
        Shape::OpenCode => Some("local"),
        Shape::Plain | Shape::ClaudeDesktop | Shape::Codex | Shape::Gemini => None,
    };
    if let Some(kind) = kind {
        entry.insert("type".into(), kind.into());
    }
    if shape == Shape::OpenCode {
        entry.insert("command".into(), json!([program, "mcp"]));
    } else {
        entry.extend([("command".into(), program.into()), ("args".into(), json!(["mcp"]))]);
    }

    let key = variables_key(shape);
    let had_variables = entry.contains_key(key);
    let variables = object_at(entry, &[key])?;
    inherit(variables, forerunners.iter().map(|forerunner| &forerunner[key]));
    if old_program != app::program(settings)
        && text_of(variables, "DSH_BATON_HOME").is_some_and(|home| old_program.starts_with(home))
    {
        variables.shift_remove("DSH_BATON_HOME");
    }
    let is_gone = |path: &Path| path.is_absolute() && install::program_at(path).is_none();
    if text_of(variables, "DSH_BIN").map(Path::new).is_some_and(is_gone) {
        variables.shift_remove("DSH_BIN");
    }
    for (name, value) in surroundings(settings, shape) {
        if !variables.contains_key(name) {
            variables.insert(name.into(), text(&value)?.into());
        }
    }
    if shape == Shape::Gemini {
        for name in WITHHELD_BY_GEMINI {
            variables.entry(name).or_insert_with(|| format!("${name}").into());
        }
    }
    if shape == Shape::Codex {
        allow_long_waits(entry)?;
        return pass_variables(entry, &forerunners);
    }
    if variables.is_empty() && !had_variables {
        entry.shift_remove(key);
    }
    Ok(())
}

/// Takes our entry out, and the table of servers too if that leaves it empty and the `original` file had none.
pub fn unregister(root: &mut Object, shape: Shape, original: &Object) -> Outcome<()> {
    if ours(root, shape).is_none() {
        return Ok(());
    }
    let path = servers_path(root, shape);
    let servers = object_at(root, path)?;
    servers.shift_remove(NAME);
    if let [key] = path
        && servers.is_empty()
        && !original.contains_key(*key)
    {
        root.shift_remove(*key);
    }
    Ok(())
}

/// The entry, if `setup` wrote it.
pub fn ours(root: &Object, shape: Shape) -> Option<&Object> {
    let installed = Path::new("app").join(format!("{NAME}{EXE_SUFFIX}"));
    named(root, shape, NAME).filter(|entry| program_of(entry).is_some_and(|path| Path::new(path).ends_with(installed)))
}

/// The names of the Node tools' entries.
pub fn outdated(root: &Object, shape: Shape) -> Vec<String> {
    let is_outdated = |name: &str, entry: &Object| match name {
        NAME => ours(root, shape).is_none(),
        OLD_NAME => true,
        _ => runs_old_program(entry),
    };
    let servers = value_at(root, servers_path(root, shape)).and_then(Value::as_object).into_iter().flatten();
    let local = servers.filter_map(|(name, entry)| Some((name, entry.as_object()?)));
    let old = local.filter(|(name, entry)| program_of(entry).is_some() && is_outdated(name, entry));
    old.map(|(name, _)| name.clone()).collect()
}

/// The Node tools' entries that Claude Code has for single folders, where they win over ours: each folder and name.
pub fn outdated_in_folders(root: &Object) -> Vec<(&str, String)> {
    let folders = root.get("projects").and_then(Value::as_object).into_iter().flatten();
    let folders =
        folders.filter_map(|(folder, own)| Some((folder.as_str(), outdated(own.as_object()?, Shape::ClaudeCode))));
    folders.flat_map(|(folder, names)| names.into_iter().map(move |name| (folder, name))).collect()
}

pub fn variables_key(shape: Shape) -> &'static str {
    if shape == Shape::OpenCode { "environment" } else { "env" }
}

/// Today's name for one of the forerunner's variables.
pub fn renamed(name: &str) -> Option<String> {
    name.strip_prefix("DSH_BRIDGE_").map(|rest| format!("DSH_BATON_{rest}"))
}

fn named<'a>(root: &'a Object, shape: Shape, name: &str) -> Option<&'a Object> {
    value_at(root, servers_path(root, shape))?.get(name)?.as_object()
}

fn servers_path(root: &Object, shape: Shape) -> &'static [&'static str] {
    match shape {
        Shape::Plain | Shape::ClaudeCode | Shape::ClaudeDesktop | Shape::Gemini => &["mcpServers"],
        Shape::Codex => &["mcp_servers"],
        Shape::VsCode => &["servers"],
        // OpenCode 2 reads both forms and OpenCode 1 only the second, where `servers` could be a server's name.
        Shape::OpenCode => match value_at(root, &["mcp", "servers"]) {
            Some(servers) if !servers["type"].is_string() => &["mcp", "servers"],
            _ => &["mcp"],
        },
    }
}

fn program_of(entry: &Object) -> Option<&str> {
    entry.get("command").and_then(|command| command.get(0).unwrap_or(command).as_str())
}

/// Whether an entry starts claude-to-dsh: as a command, a package that `npx` fetches, or a script in its folder.
/// Another server that is merely given that folder to work on does not count.
fn runs_old_program(entry: &Object) -> bool {
    const LAUNCHERS: [&str; 10] = ["node", "npx", "bun", "bunx", "pnpm", "dlx", "tsx", "run", "cmd", "c"];
    let lists = ["command", "args"].into_iter().filter_map(|key| entry.get(key));
    let words = lists.flat_map(|list| list.as_array().map_or(slice::from_ref(list), Vec::as_slice));
    let is_launcher =
        |word: &str| word.starts_with('-') || stems(word).last().is_some_and(|it| LAUNCHERS.contains(&it));
    let program = words.filter_map(Value::as_str).find(|word| !is_launcher(word));
    program.is_some_and(|word| stems(word).any(|stem| stem == OLD_PROGRAM))
}

/// The names in a path or a package's specifier, each without its extension or version.
fn stems(word: &str) -> impl Iterator<Item = &str> {
    word.split(['/', '\\']).filter_map(|name| name.split(['.', '@', '#']).next())
}

fn text_of<'a>(object: &'a Object, key: &str) -> Option<&'a str> {
    object.get(key)?.as_str()
}

/// A path as text that `client` will take as it stands.
fn literal(path: &Path, client: &Client) -> Outcome<String> {
    let advice = "and needs another name";
    let text = path.to_str().ok_or_else(|| format!("the path {} is not Unicode, {advice}", path.display()))?;
    match client.placeholders.iter().find(|placeholder| text.contains(**placeholder)) {
        Some(placeholder) => {
            Err(format!("{text} holds `{placeholder}`, which {} would expand, {advice}", client.title))
        }
        None => Ok(text.into()),
    }
}

/// Gives the forerunners' variables today's names. A value that is already there under today's name wins.
fn inherit<'a>(variables: &mut Object, forerunners: impl Iterator<Item = &'a Value>) {
    let mut old = variables.clone();
    variables.retain(|name, _| renamed(name).is_none());
    for (name, value) in forerunners.filter_map(Value::as_object).flatten() {
        old.entry(name).or_insert_with(|| value.clone());
    }
    for (name, value) in old {
        variables.entry(renamed(&name).unwrap_or(name)).or_insert(value);
    }
}

/// What this terminal knows and a client started from the desktop would not.
fn surroundings(settings: &Settings, shape: Shape) -> Vec<(&'static str, PathBuf)> {
    let found = dsh::find(settings).ok().filter(|found| Some(found) != dsh::of_desktop_app(settings).as_ref());
    // Claude Desktop never reads the shell's PATH, which a `dsh` from npm needs in order to find Node.
    let needs_path = shape == Shape::ClaudeDesktop && found.as_deref().is_some_and(looks_up_its_interpreter);
    let unusual = |path: &PathBuf, usual| (*path != settings.user_home.join(usual)).then(|| path.clone());
    let values = [
        ("DSH_BIN", found),
        ("DSH_HOME", unusual(&settings.dsh_home, ".dsh")),
        ("DSH_BATON_HOME", unusual(&settings.home, ".dsh-baton")),
        ("PATH", settings.variables.get("PATH").filter(|_| needs_path).map(PathBuf::from)),
    ];
    values.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

fn looks_up_its_interpreter(program: &Path) -> bool {
    let mut opening = [0; 14];
    File::open(program).and_then(|mut file| file.read_exact(&mut opening)).is_ok() && &opening == b"#!/usr/bin/env"
}

/// Keeps the server's wait under Codex's timeout, starting from whichever of the two the user chose. Code mode would
/// cut every wait at 30 seconds.
fn allow_long_waits(entry: &mut Object) -> Outcome<()> {
    let timeout = entry.get("tool_timeout_sec").and_then(Value::as_f64).filter(|timeout| *timeout != CODEX_TIMEOUT_S);
    let variables = object_at(entry, &["env"])?;
    let wait = text_of(variables, "DSH_BATON_WAIT_S").and_then(|wait| wait.trim().parse::<f64>().ok());
    let limit = timeout.unwrap_or_else(|| CODEX_TIMEOUT_S.max(wait.unwrap_or(0.0) + CODEX_MARGIN_S));
    if wait.is_none_or(|wait| wait >= limit) {
        let wait = (limit - CODEX_MARGIN_S).max(limit / 2.0);
        variables.insert("DSH_BATON_WAIT_S".into(), wait.to_string().into());
    }
    if entry.get("tool_timeout_sec").and_then(Value::as_f64) != Some(limit) {
        entry.insert("tool_timeout_sec".into(), (limit.ceil() as i64).into());
    }
    add_to_list(entry, "omit_tools_from", &["code_mode", "deferred"])
}

fn pass_variables(entry: &mut Object, forerunners: &[Value]) -> Outcome<()> {
    let listed = entry.get("env_vars").into_iter().chain(forerunners.iter().map(|old| &old["env_vars"]));
    let names = listed.filter_map(Value::as_array).flatten().filter_map(Value::as_str);
    let names: Vec<_> = names.map(|name| renamed(name).unwrap_or_else(|| name.into())).collect();
    add_to_list(entry, "env_vars", &names)?;
    add_to_list(entry, "env_vars", PASSED_BY_CODEX)
}
