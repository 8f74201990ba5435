//! The command line: arguments in, text and an exit code out.

mod acp;
mod args;
mod batch;
mod clean;
mod commands;
mod doctor;
mod evidence;
mod exit;
mod help;
mod inputs;
mod list;
mod logs;
mod merge;
mod output;
mod progress;
mod prompt;
mod queue;
mod runs;
mod send;
mod sessions;
mod setup;
mod task_list;
mod toml;
mod wait;
mod worktree;

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::process::ExitCode;

use serde_json::json;

use self::args::Args;
use self::commands::COMMANDS;
use self::exit::Exit;
use crate::error::{Error, Result};
use crate::ops;
use crate::settings::{Settings, VERSION};

pub fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let wants_json = arguments.iter().take_while(|word| *word != "--").any(|word| word == "--json");
    let exit = dispatch(arguments).unwrap_or_else(|error| {
        if !wants_json || output::json(&json!({"error": error})).is_err() {
            output::note(&format!("dsh-baton: {error}"));
        }
        Exit::for_error(&error)
    });
    ExitCode::from(exit as u8)
}

fn dispatch(mut arguments: Vec<OsString>) -> Result<Exit> {
    if arguments.len() > 1 && arguments[0] == "--json" {
        arguments.swap(0, 1);
    }
    let default = if io::stdin().is_terminal() { "help" } else { "mcp" };
    let name = arguments.first().map_or(default.into(), |name| name.to_string_lossy().into_owned());
    let text = match (name.as_str(), arguments.get(1)) {
        ("help", Some(topic)) => help::for_command(find(&topic.to_string_lossy())?),
        ("help" | "--help" | "-h", _) => help::overview(),
        ("--version" | "-V", _) => format!("dsh-baton {VERSION}"),
        _ => {
            let command = find(&name)?;
            match Args::parse(command, arguments.into_iter().skip(1))? {
                Some(args) => return run(command, &args),
                None => help::for_command(command),
            }
        }
    };
    output::line(&text).map(|()| Exit::Completed)
}

/// Runs a command, with any warning on stderr: first, unless the command may remove its cause.
fn run(command: &commands::Command, args: &Args) -> Result<Exit> {
    let warn = || {
        for warning in Settings::from_env().iter().flat_map(ops::warnings) {
            output::note(&format!("dsh-baton: {warning}"));
        }
    };
    let (is_hidden, may_settle) = (command.about.starts_with('\n'), matches!(command.name, "merge" | "undo"));
    if !is_hidden && !may_settle {
        warn();
    }
    let exit = (command.run)(args);
    if may_settle {
        warn();
    }
    exit
}

fn find(name: &str) -> Result<&'static commands::Command> {
    let unknown = || Error::usage(format!("there is no command {name:?}; `dsh-baton --help` lists them"));
    COMMANDS.iter().find(|command| command.name == name).ok_or_else(unknown)
}
