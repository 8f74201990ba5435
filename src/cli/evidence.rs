//! `evidence`: the git work that the plugin has the binary do at the start and at the end of a run.

use super::args::{Args, absolute};
use super::exit::Exit;
use super::output;
use crate::error::{Error, Result};
use crate::git::Recording;
use crate::runs::RunId;
use crate::settings::Settings;

pub fn evidence(args: &Args) -> Result<Exit> {
    let settings = Settings::from_env()?;
    match &args.operands[..] {
        [verb, id, folder] if verb == "begin" => {
            Recording::begin(&settings, &RunId::try_from(id.clone())?.to_string(), &absolute(folder.as_ref())?)?;
        }
        [verb, id, patch_file] if verb == "finish" => {
            output::json(&Recording::finish(
                &settings,
                &RunId::try_from(id.clone())?.to_string(),
                patch_file.as_ref(),
            )?)?;
        }
        _ => return Err(Error::usage("this Harness has the plugin of another dsh-baton version; restart Harness")),
    }
    Ok(Exit::Completed)
}
