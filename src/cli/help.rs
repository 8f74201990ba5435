//! Help, from the table of commands.

use super::commands::{COMMANDS, Command};
use super::exit;

pub fn overview() -> String {
    let summary = |command: &Command| {
        let about = command.about.lines().next().filter(|about| !about.is_empty())?;
        Some(format!("  {:18}{about}\n", command.name))
    };
    let commands: String = COMMANDS.iter().filter_map(summary).collect();
    format!(
        "Hand work to DeepSeek Harness, and get the result back.\n\n\
         Usage: dsh-baton COMMAND [--json] [ARGUMENTS]\n\n\
         Commands:\n{commands}\n\
         Exit codes:\n{}\n\n\
         `dsh-baton COMMAND --help` has each command's options and examples.",
        exit::HELP
    )
}

pub fn for_command(command: &Command) -> String {
    let Command { name, usage, about, .. } = command;
    let options: String = command
        .flags()
        .map(|flag| format!("  {:20}{}\n", format!("--{} {}", flag.name, flag.value), flag.about))
        .collect();
    let examples = command.examples.replace('%', &format!("dsh-baton {name}")).replace('\n', "\n  ");
    format!(
        "{}\n\nUsage: dsh-baton {name} {usage}\n\nOptions:\n{options}\nExamples:\n  {examples}",
        about.trim().replacen('\n', ".\n", 1)
    )
}
