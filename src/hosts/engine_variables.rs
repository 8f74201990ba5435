//! The variables that an engine starts with. It serves many senders and runs outside the sandbox, so it gets only what
//! Harness itself reads, and nothing that leads to code which a task could have written.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::dsh;
use super::environment::{is_listed, whole};
use crate::error::{Context, Result};
use crate::settings::Settings;
use crate::sys::install;
use crate::{files, sys};

/// What Harness reads, or Node, git, systemd or a version manager's shim on its behalf. Names are compared in capitals.
const READ: &str = "DSH_* DEEPSEEK_* EXA_API_KEY PERPLEXITY_API_KEY PKG_* \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_* NODE_EXTRA_CA_CERTS NODE_TLS_REJECT_UNAUTHORIZED NODE_USE_* \
    NODE_COMPILE_CACHE HOME USER LOGNAME TZ TMPDIR XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_RUNTIME_DIR \
    DBUS_SESSION_BUS_ADDRESS GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM DEVELOPER_DIR \
    PYENV_ROOT NODENV_ROOT ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR VOLTA_HOME \
    SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP USERPROFILE USERNAME USERDOMAIN HOMEDRIVE HOMEPATH APPDATA \
    LOCALAPPDATA PROGRAMDATA PROGRAMFILES* PROGRAMW6432 COMMONPROGRAM* PROCESSOR_ARCHITECTURE WINE*";

/// The row for other makers' models, and where their libraries look for credentials.
const PROVIDERS_ROW: &str = "llm-pi-ai";
const PROVIDERS_READ: &str = "*_API_KEY *_TOKEN ANTHROPIC_* OPENAI_* AWS_* AZURE_* GOOGLE_* GCLOUD_* CLOUDFLARE_*";

/// These make a program load code, so not even a patch that names one passes it on as it is.
const LOADS_CODE: &str = "PATH LD_* DYLD_* NODE_OPTIONS NODE_PATH PYTHONPATH PYTHONHOME BASH_ENV ENV";

/// Of `NODE_OPTIONS`, those that say how to reach the network.
const NETWORK_OPTIONS: &str = "--use-* --dns-result-order=* --tls-* --no-network-family-autoselection";

/// Needed only until Harness is up.
const FOR_BOOT: &str = "LANG LC_ALL LC_CTYPE";

/// What Harness looks for on `PATH`, and runs around a command to confine it.
const LAUNCHERS: [&str; 4] = ["bwrap", "sandbox-exec", "systemd-run", "systemctl"];
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/bin", "/bin", "/run/current-system/sw/bin"];

const MAX_NAMED_FILE_BYTES: u64 = 1 << 20;

/// The variables that tell engines apart. `patches` are the texts of the user's patches.
pub fn shared(settings: &Settings, patches: &[Vec<u8>]) -> BTreeMap<OsString, OsString> {
    let patches: Vec<_> = patches.iter().map(|patch| String::from_utf8_lossy(patch).into_owned()).collect();
    let has_providers = patches.iter().any(|patch| patch.contains(PROVIDERS_ROW));
    let files: Vec<_> = patches.iter().flat_map(|patch| files_named_in(patch)).collect();
    let is_no_name = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
    let words: BTreeSet<_> = patches.iter().chain(&files).flat_map(|text| text.split(is_no_name)).collect();

    let mut variables = whole(settings);
    variables.retain(|name, _| {
        let capitals = name.to_ascii_uppercase();
        let is_named = name.to_str().is_some_and(|name| words.contains(name)) && !is_listed(LOADS_CODE, &capitals);
        is_named || is_listed(READ, &capitals) || has_providers && is_listed(PROVIDERS_READ, &capitals)
    });
    let node_options = settings.variables.get("NODE_OPTIONS").unwrap_or_default().to_string_lossy();
    let kept: Vec<_> =
        node_options.split_whitespace().filter(|option| is_listed(NETWORK_OPTIONS, option.as_ref())).collect();
    if !kept.is_empty() {
        variables.insert("NODE_OPTIONS".into(), kept.join(" ").into());
    }
    variables
}

/// The variables that the engine's starter lends it for the boot, and that the plugin then takes away.
pub fn for_boot(settings: &Settings) -> BTreeMap<OsString, OsString> {
    let mut variables = whole(settings);
    variables.retain(|name, _| is_listed(FOR_BOOT, name));
    if settings.variables.get("NODE_COMPILE_CACHE").is_none() {
        variables.insert("NODE_COMPILE_CACHE".into(), settings.home.join("engines").join("cache").into());
    }
    let libraries = trusted_folders(settings, "LD_LIBRARY_PATH");
    if let Some(libraries) = env::join_paths(&libraries).ok().filter(|_| !libraries.is_empty()) {
        variables.insert("LD_LIBRARY_PATH".into(), libraries);
    }
    variables
}

/// The engine's own `PATH`, on which it finds Node, git and the user's MCP servers. It begins with a new folder of
/// links to the system's launchers, since any other folder may be some later task's to write in.
pub fn search_path(settings: &Settings, dsh: &Path, links: &Path) -> Result<OsString> {
    let mut folders = trusted_folders(settings, "PATH");
    // npm's `dsh` cannot start without Node, wherever the user keeps that.
    if dsh::mentions_node(dsh) && !folders.iter().any(|folder| install::program_at(&folder.join("node")).is_some()) {
        folders.extend(dsh::on_path(settings, "node".as_ref()).as_deref().and_then(Path::parent).map(Into::into));
    }
    after_launchers(links, folders)
}

/// The `PATH` of a Harness whose tasks get that same one: the sender's, after the links.
pub fn senders_search_path(settings: &Settings, links: &Path) -> Result<OsString> {
    after_launchers(links, settings.variables.get("PATH").into_iter().flat_map(env::split_paths).collect())
}

fn after_launchers(links: &Path, folders: Vec<PathBuf>) -> Result<OsString> {
    files::create_private_dir(links)?;
    for name in LAUNCHERS {
        if let Some(system) = SYSTEM_FOLDERS.iter().map(|folder| Path::new(folder).join(name)).find(|at| at.is_file()) {
            sys::link_program(&system, &links.join(name)).cannot("write in", links)?;
        }
    }
    let folders = [links.into()].into_iter().chain(folders);
    // A folder whose name holds the separator cannot be listed.
    let usable = folders.filter(|folder: &PathBuf| env::join_paths([folder]).is_ok());
    Ok(env::join_paths(usable).unwrap_or_default())
}

/// The folders that a variable lists, less those that belong to a project.
fn trusted_folders(settings: &Settings, name: &str) -> Vec<PathBuf> {
    let here = env::current_dir().unwrap_or_default();
    let project = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
    let mut writable = vec![settings.home.join("worktrees"), settings.home.join("scratch"), env::temp_dir()];
    writable.extend([project.into(), here.clone()]);
    // A folder that holds the home or the system's programs is no project, and without it nothing would run.
    let is_wide = |folder: &PathBuf| settings.is_too_wide(folder) || Path::new(SYSTEM_FOLDERS[0]).starts_with(folder);
    writable.retain(|folder| folder.is_absolute() && !is_wide(folder));

    let is_trusted = |folder: &PathBuf| {
        let real = files::real_or_given(folder);
        folder.is_absolute()
            && !writable.iter().any(|place| folder.starts_with(place) || real.starts_with(place))
            && !folder.ends_with("node_modules/.bin")
            && !folder.with_file_name("pyvenv.cfg").exists()
    };
    env::split_paths(settings.variables.get(name).unwrap_or(OsStr::new(""))).filter(is_trusted).collect()
}

/// The texts of the files that a patch names by an absolute path: a plugin, or a file of hooks or servers.
fn files_named_in(patch: &str) -> Vec<String> {
    // A path with a space in it is whole between its quotes, or at the end of its line.
    let parts = patch.split(['"', '\'', '\n', ',', '[', ']', '{', '}']).flat_map(|part| part.split(": "));
    let paths = parts.map(|part| Path::new(part.trim().trim_start_matches("- "))).filter(|path| path.is_absolute());
    let is_small =
        |path: &&Path| path.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_NAMED_FILE_BYTES);
    paths.filter(is_small).filter_map(|path| fs::read_to_string(path).ok()).collect()
}
