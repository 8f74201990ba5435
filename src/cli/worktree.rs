//! `worktree`: the work on worktrees that the plugin has the binary do, and that the binary does in the background.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::args::Args;
use super::exit::Exit;
use super::output;
use crate::error::{Code, Error, Result};
use crate::git::{self, Source, Worktree};
use crate::ops;
use crate::runs::RunId;
use crate::settings::{Settings, Variables};

#[derive(Serialize)]
struct Described {
    id: String,
    cwd: PathBuf,
    #[serde(flatten)]
    worktree: Worktree,
}

pub fn worktree(args: &Args) -> Result<Exit> {
    let settings = &Settings::from_env()?;
    let operands: Vec<_> = args.operands.iter().map(String::as_str).collect();
    match operands[..] {
        ["create", "then"] => describe(ops::create_worktree(settings, from_stdin(args)?)?)?,
        ["create", "now"] => describe(ops::create_worktree(settings, from_stdin::<Source>(args)?.again(settings)?)?)?,
        ["open", folder] => describe(open(settings, folder.as_ref())?)?,
        ["ready", folder] => describe(open(settings, folder.as_ref())?.wait_ready(settings)?)?,
        ["variables", folder] => {
            let given: BTreeMap<String, String> = from_stdin(args)?;
            let given = Variables::from_iter(given);
            let worktree = Worktree::containing(settings, folder.as_ref())?;
            output::json(&worktree.map(|worktree| worktree.variables(settings, &given)).unwrap_or_default())?;
        }
        ["fill", name, run] => ops::fill_worktree(settings, name, &RunId::try_from(run.to_owned())?)?,
        ["sweep"] => git::empty_trash(settings)?,
        _ => return Err(args.wrong("these are not the arguments that it takes")),
    }
    Ok(Exit::Completed)
}

fn open(settings: &Settings, folder: &Path) -> Result<Worktree> {
    let unknown = || {
        let folder = folder.display();
        Error::new(Code::NoWorktree, format!("nothing says which project {folder} came from; start a new session"))
    };
    Worktree::reopen(settings, folder)?.ok_or_else(unknown)
}

fn describe(worktree: Worktree) -> Result<()> {
    output::json(&Described { id: worktree.id.clone(), cwd: worktree.cwd(), worktree })
}

fn from_stdin<T: DeserializeOwned>(args: &Args) -> Result<T> {
    serde_json::from_reader(io::stdin().lock()).map_err(|cause| args.wrong(cause))
}
