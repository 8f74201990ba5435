//! Starting a host's process, and hearing from it whether it is up.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::{Card, card};
use crate::error::{Context, Error, Result};
use crate::settings::Settings;
use crate::{files, sys, text};

const BOOT_LIMIT: Duration = Duration::from_secs(120);

pub enum Boot {
    Up(Box<Card>),
    /// The plugin has found that it cannot work in this Harness, for this reason.
    Unfit(String),
}

/// Runs `command` as the host `id`, with its log in `folder`. Only a host that is up is left running.
pub fn boot(settings: &Settings, mut command: Command, id: &str, folder: &Path) -> Result<Boot> {
    let (program, log) = (Path::new(command.get_program()).to_owned(), folder.join("log"));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(files::append_private(&log)?);
    // A host removes its folder as it exits, and an open file outlasts that.
    let log = File::open(&log).cannot("read", &log)?;
    let mut child = sys::spawn_tree(&mut command, &tree_name(id)).cannot("run", &program)?;
    let heard = listen_to(&mut child, id);
    if heard == Ok(None) {
        // A server that lives on must not collect zombies.
        thread::spawn(move || child.wait());
        let gone = || Error::failed("it stopped as soon as it was up; run `dsh-baton doctor`");
        return Ok(Boot::Up(card(settings, id)?.ok_or_else(gone)?.into()));
    }
    let _ = sys::kill_tree(&tree_name(id));
    let _ = child.kill();
    let _ = child.wait();
    heard.map(|reason| Boot::Unfit(reason.unwrap_or_default())).map_err(|fault| {
        let said = last_words(&io::read_to_string(log).unwrap_or_default());
        Error::failed(format!("{} {fault}. Run `dsh-baton doctor`. It said:\n{said}", program.display()))
    })
}

/// What a host prints once it has its card.
pub fn ready_line(id: &str) -> String {
    format!("dsh-baton ready {id}")
}

pub fn tree_name(id: &str) -> String {
    format!("DSH_BATON_TREE_{id}")
}

/// The last lines of a log, less the stack frames that would crowd out the error.
pub fn last_words(log: &str) -> String {
    let lines: Vec<_> =
        log.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with("at ")).collect();
    let last: Vec<_> = lines[lines.len().saturating_sub(25)..].iter().map(|line| text::clip(line, 400)).collect();
    if last.is_empty() { "nothing".into() } else { last.join("\n") }
}

/// Waits for the host's line on its stdout, and gives the reason if that says "unfit". A boot that fails has none.
fn listen_to(child: &mut Child, id: &str) -> std::result::Result<Option<String>, &'static str> {
    let (ready, unfit) = (ready_line(id), format!("dsh-baton unfit {id} "));
    let stdout = child.stdout.take().expect("stdout is piped");
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let lines = BufReader::new(stdout).split(b'\n').map_while(|line| line.ok());
        let mut lines = lines.filter_map(|line| String::from_utf8(line).ok());
        let line = lines.find(|line| *line == ready || line.starts_with(&unfit));
        sender.send(line.map(|line| line.strip_prefix(&unfit).map(|reason| text::one_line(reason, 200))))
    });
    match receiver.recv_timeout(BOOT_LIMIT) {
        Ok(heard) => heard.ok_or("stopped while starting"),
        Err(_) => Err("did not come up within two minutes"),
    }
}
