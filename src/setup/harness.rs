//! Which Harness is installed, and what it supports.

use std::path::Path;

use super::{Setup, Status, Step, program};
use crate::error::{Error, Result};
use crate::hosts::{dsh, engine, fallback};
use crate::settings::{Backend, Settings};

/// What Harness 0.2.2 asks for. On an older Node, the `dsh` from npm may exit without a word.
const OLDEST_NODE: [u32; 2] = [24, 9];

impl Setup<'_> {
    /// Only starting Harness shows what it supports, and a dry run does not do that.
    pub(super) fn check_harness(&self) -> Option<Step> {
        if self.dry_run {
            return dsh::find(self.settings).err().map(|error| Step::new("Harness", Status::Todo, error.message));
        }
        let found = version(self.settings).and_then(|version| Ok((version, engine::fallback_reason(self.settings)?)));
        let (status, detail) = match found {
            Ok((version, None)) => (Status::Unchanged, format!("{version} supports all of dsh-baton")),
            Ok((version, Some(reason))) => (Status::Todo, format!("{version}\n{}", limits(self.settings, &reason))),
            Err(error) => (Status::Todo, error.message),
        };
        Some(Step::new("Harness", status, detail))
    }
}

/// Harness's version and place, or why it does not run and what to do about that.
pub fn version(settings: &Settings) -> Result<String> {
    let path = dsh::find(settings)?;
    let printed = program::dsh(settings, &path, &["--version".as_ref()]);
    let fault = match printed.as_ref().map(|text| text.lines().last()) {
        Ok(Some(version)) => return Ok(format!("{version} at {}", path.display())),
        Ok(None) => format!("`{} --version` prints nothing", path.display()),
        Err(error) => error.message.clone(),
    };
    Err(Error::unavailable(match old_node(settings, &path) {
        Some(node) => format!(
            "{fault}. It needs Node {}.{} or newer, and finds {node}. Update Node, or install the Harness that needs \
             none with `{}`",
            OLDEST_NODE[0],
            OLDEST_NODE[1],
            dsh::PIP_INSTALL
        ),
        None => format!("{fault}. Set DSH_BIN to a `dsh` that works, or install one with {}", dsh::how_to_install()),
    }))
}

/// What tasks lack when they go through ACP for `reason`, and how to get it.
pub fn limits(settings: &Settings, reason: &str) -> String {
    let cure = match settings.backend {
        Some(Backend::Acp) => "unset that variable".into(),
        _ => format!(
            "undo any patch of yours that disables what is named, or update dsh-baton and Harness, the latter with {}",
            dsh::how_to_install()
        ),
    };
    format!("{}.\nTo have those, {cure}", fallback::note(reason))
}

/// The version of the Node that `dsh` runs on, if that is too old.
fn old_node(settings: &Settings, dsh: &Path) -> Option<String> {
    let node = dsh::on_path(settings, "node".as_ref()).filter(|_| dsh::mentions_node(dsh))?;
    let version = program::dsh(settings, &node, &["--version".as_ref()]).ok()?;
    let numbers: Vec<u32> = version.trim_start_matches('v').split('.').map_while(|part| part.parse().ok()).collect();
    (numbers[..] < OLDEST_NODE[..]).then_some(version)
}
