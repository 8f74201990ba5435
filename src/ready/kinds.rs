//! Which of the things that git passes over come along. They are told by name and by what installers leave in them:
//! a rule of size would take secrets, and build output such as `dist/` lets tests pass on code that has since broken.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Extras, Site};
use crate::{files, sys};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Node,
    Python,
    Cargo,
    /// Files of the user's own.
    Plain,
}

/// What npm, pnpm, Yarn 1, later Yarns and Bun write in the `node_modules` that they make.
const NODE_MARKERS: [&str; 6] =
    [".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml", ".bun", ".bin"];

/// What Harness reads in each folder from the root down to a session's, and how git writes those files.
const INSTRUCTIONS: [&str; 5] = ["AGENTS.md", "CLAUDE.md", "AGENTS.local.md", "CLAUDE.local.md", ".gitattributes"];
/// What it reads at the root.
const SKILLS: [&str; 2] = [".dsh/skills", ".agents/skills"];

/// Files that say which versions and registries to use, and one that packages generate and cannot be imported without.
const SETTINGS: [&str; 19] = [
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    ".yarn/install-state.gz",
    "bunfig.toml",
    "uv.toml",
    "poetry.toml",
    ".cargo/config.toml",
    ".nvmrc",
    ".python-version",
    ".tool-versions",
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "bun.lock",
    "uv.lock",
    "poetry.lock",
    "Cargo.lock",
    "_version.py",
];

/// Python's compiled modules, and the metadata of a package that is installed in place.
const BUILT_IN_PLACE: [&str; 3] = ["so", "pyd", "egg-info"];

/// What tests and linters leave on every run.
const TOOL_CACHES: [&str; 4] = ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"];

/// Not Cargo's or Go's, which fetch what they lack by themselves.
const PACKAGE_LISTS: [&str; 14] = [
    "package.json",
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "bun.lock",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "uv.lock",
    "poetry.lock",
    "Pipfile",
    "Pipfile.lock",
    "Gemfile.lock",
    "composer.lock",
];

/// Whether a path is, or lies in, a cache that its tool makes again unasked.
pub fn is_tool_cache(path: &Path) -> bool {
    path.iter().any(|step| TOOL_CACHES.iter().any(|name| step == *name))
}

/// Whether a change to this file may call for an installer.
pub fn lists_packages(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    PACKAGE_LISTS.contains(&name) || name.starts_with("requirements") && name.ends_with(".txt")
}

/// Whether a tool made this folder, and can make it again: so it is nobody's work, even where git does not ignore it.
pub fn is_installed(folder: &Path) -> bool {
    let is_node = folder.ends_with("node_modules") && NODE_MARKERS.iter().any(|name| folder.join(name).exists());
    is_node || is_environment(folder) || is_cargo_target(folder)
}

pub fn is_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").is_file() && ["lib", "Lib"].iter().any(|name| folder.join(name).is_dir())
}

/// What a checkout has that Harness loads before the first model call of a session in `subfolder`, and what that
/// links to, from the root.
pub fn instruction_paths(checkout: &Path, subfolder: &Path) -> Vec<String> {
    let files = subfolder.ancestors().flat_map(|folder| INSTRUCTIONS.map(|name| folder.join(name)));
    let mut paths: Vec<_> = files.chain(SKILLS.map(PathBuf::from)).filter(|at| checkout.join(at).exists()).collect();
    let skills = SKILLS.iter().flat_map(|folder| files::children(&checkout.join(folder)));
    let places = paths.iter().map(|path| checkout.join(path)).chain(skills);
    let elsewhere = places.filter_map(|place| sys::real_path(&place).ok().filter(|real| *real != place));
    let linked: Vec<_> = elsewhere.filter_map(|real| Some(real.strip_prefix(checkout).ok()?.to_owned())).collect();
    paths.extend(linked);
    paths.iter().map(|path| slashed(path)).filter(|path| !path.is_empty()).collect()
}

/// The paths to copy, none inside another, and the ignored ones that stay behind and may be missed.
pub fn choose(site: &Site, extras: &Extras) -> (Vec<(String, Kind)>, Vec<String>) {
    let mut chosen: BTreeMap<PathBuf, Kind> = BTreeMap::new();
    let mut passed_over = Vec::new();
    // In a repository of dotfiles, all else in the home folder counts as ignored.
    let is_home = site.user_home.starts_with(site.checkout.join(site.subfolder));
    for path in extras.ignored.iter().filter(|_| !is_home) {
        let inner = SETTINGS.iter().filter_map(|name| name.split_once('/')).filter(|(at, _)| path.ends_with(at));
        let inner = inner.map(|(_, name)| Path::new(path).join(name)).filter(|file| site.checkout.join(file).exists());
        chosen.extend(inner.map(|file| (file, Kind::Plain)));
        // Rules such as `target/*` ignore what is in a folder, and not the folder.
        let whole = |folder: &&Path| !site.tree.join(folder).exists() && is_installed(&site.checkout.join(folder));
        let path = Path::new(path).ancestors().find(whole).unwrap_or(path.as_ref());
        match kind_of(site.checkout, path) {
            Some(kind) => chosen.extend([(path.into(), kind)]),
            None if is_litter(path) => {}
            None => passed_over.push(slashed(path)),
        }
    }
    for path in &extras.wanted {
        chosen.insert(path.into(), kind_of(site.checkout, path.as_ref()).unwrap_or(Kind::Plain));
    }
    passed_over.retain(|path| !Path::new(path).ancestors().any(|above| chosen.contains_key(above)));
    let is_outermost = |path: &Path| !path.ancestors().skip(1).any(|folder| chosen.contains_key(folder));
    let outermost = chosen.iter().filter(|(path, _)| is_outermost(path)).map(|(path, kind)| (slashed(path), *kind));
    (outermost.collect(), passed_over)
}

/// A relative path as git spells it.
pub fn slashed(path: &Path) -> String {
    path.iter().map(|step| step.to_string_lossy()).collect::<Vec<_>>().join("/")
}

fn kind_of(checkout: &Path, path: &Path) -> Option<Kind> {
    let named = |names: &[&str]| names.iter().any(|name| path.ends_with(name));
    let is_built = BUILT_IN_PLACE.iter().any(|ending| path.extension().is_some_and(|own| own == *ending));
    if path.iter().any(|step| step == "node_modules") {
        Some(Kind::Node)
    } else if is_environment(&checkout.join(path)) {
        Some(Kind::Python)
    } else if is_cargo_target(&checkout.join(path)) {
        Some(Kind::Cargo)
    } else {
        (named(&INSTRUCTIONS) || named(&SETTINGS) || is_built).then_some(Kind::Plain)
    }
}

fn is_cargo_target(folder: &Path) -> bool {
    folder.join(".rustc_info.json").is_file()
}

/// Whether nobody would miss it.
fn is_litter(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ["__pycache__", ".DS_Store"].contains(&&*name) || ["cache", ".pyc", ".log"].iter().any(|end| name.ends_with(end))
}
