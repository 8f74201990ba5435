//! `acp-host`: this program as the host that works through ACP.

use super::args::Args;
use super::exit::Exit;
use super::output;
use crate::acp;
use crate::error::Result;
use crate::settings::Settings;

pub fn host(args: &Args) -> Result<Exit> {
    let [launch] = args.exactly()?;
    let launch = serde_json::from_str(launch).map_err(|cause| args.wrong(cause))?;
    acp::serve(Settings::from_env()?, launch, output::line)?;
    Ok(Exit::Completed)
}
