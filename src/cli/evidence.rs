//! `evidence`: the git work that the plugin has the binary do at the start and at the end of a run.

use super::args::{Args, absolute};
use super::exit::Exit;
use super::output;
use crate::error::Result;
use crate::git;
use crate::settings::Settings;

pub fn evidence(args: &Args) -> Result<Exit> {
    let settings = Settings::from_env()?;
    match &args.operands[..] {
        [verb, folder] if verb == "snapshot" => output::json(&git::snapshot(&settings, &absolute(folder.as_ref())?)?)?,
        [verb, snapshot, patch_file] if verb == "changes" => {
            let snapshot = serde_json::from_str(snapshot).map_err(|cause| args.wrong(cause))?;
            output::json(&git::changes_since(&settings, &snapshot, patch_file.as_ref())?)?;
        }
        _ => return Err(args.wrong("these are not the arguments that it takes")),
    }
    Ok(Exit::Completed)
}
