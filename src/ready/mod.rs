//! What a copy of a checkout needs, beside the files that git knows, to run the project's tests on its own code.
//!
//! Dependency folders are copied, never linked or installed, and whatever names the checkout in them is made to name
//! the copy. A folder for which that cannot be done is left out: a test that fails for want of it is better than one
//! that passes on the checkout's code.

mod cargo;
mod copy;
mod kinds;
mod launchers;
mod listing;
mod moves;
mod node;
mod python;
mod siblings;
#[cfg(test)]
mod tests;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::copy::Job;
use self::kinds::Kind;
pub use self::kinds::{instruction_paths, is_installed, is_tool_cache, lists_packages, slashed};
pub use self::listing::stamp;
use self::moves::Moves;
pub use self::python::environment_of;
pub use self::siblings::{MANIFESTS, Siblings};
pub use self::variables::variables;
use crate::files::below;
use crate::settings::Variables;
use crate::{sys, text};

/// A checkout and its copy.
pub struct Site<'a> {
    pub checkout: &'a Path,
    pub tree: &'a Path,
    /// Where the task works, from either root.
    pub subfolder: &'a Path,
    /// The project's virtual environment, if it is outside the checkout.
    pub environment: Option<&'a Path>,
    pub user_home: &'a Path,
}

/// What was done for a copy. Paths are from its root, with forward slashes.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Prepared {
    /// The `stamp` of each copy that no tool could make again, by which a task's change to it is known.
    pub stamps: BTreeMap<String, String>,
    /// What could not be made safe or brought along, as a sentence each.
    pub left_out: Vec<String>,
    /// What else the worker needs to know.
    pub hints: Vec<String>,
}

/// The paths in the checkout that its snapshot does not hold.
#[derive(Default)]
pub struct Extras {
    /// Copied if they are of a known kind.
    pub ignored: BTreeSet<String>,
    /// Copied whatever they are.
    pub wanted: BTreeSet<String>,
}

/// The most names that one sentence lists.
const NAMED: usize = 12;

impl Site<'_> {
    /// The folder for what is ours in the tree, from the root. It has to be one that the sandbox lets the task write,
    /// which from a subfolder `.git` is not.
    pub fn private(&self) -> String {
        if self.subfolder.as_os_str().is_empty() {
            return ".git/dsh-baton".into();
        }
        format!("{}/.dsh-baton", kinds::slashed(self.subfolder))
    }

    fn cache(&self, tool: &str) -> PathBuf {
        self.in_tree(&self.private()).join(tool)
    }

    fn in_tree(&self, path: &str) -> PathBuf {
        below(self.tree, path.as_ref())
    }

    /// The files of this name in the task's folder and in those above it, in the tree.
    fn nearest(&self, name: &str) -> Option<PathBuf> {
        self.subfolder.ancestors().map(|folder| self.tree.join(folder).join(name)).find(|file| file.exists())
    }

    fn moves(&self) -> Moves {
        // A repository of dotfiles does not move the home folder.
        let own = if self.user_home.starts_with(self.checkout) { self.subfolder } else { Path::new("") };
        let within = |root: &Path| below(root, own);
        let mut moves = Moves::default();
        if !self.user_home.starts_with(within(self.checkout)) {
            moves.add(&within(self.checkout), &within(self.tree));
        }
        // The tree may itself lie in the checkout.
        moves.add(self.tree, self.tree);
        if let Some(environment) = self.environment {
            moves.add(environment, &self.cache("venv"));
        }
        moves
    }
}

/// Copies the extras that the tests need into a tree, and adds their paths to `copies`, unless they are there already.
pub fn bring(site: &Site, extras: &Extras, copies: &mut Vec<String>, prepared: &mut Prepared) {
    let (chosen, mut passed_over) = kinds::choose(site, extras);
    let earlier: BTreeSet<_> = copies.iter().cloned().collect();
    let is_there = |path: &str| Path::new(path).ancestors().any(|above| earlier.contains(&slashed(above)));
    let moves = site.moves();
    for (path, kind) in chosen.into_iter().filter(|(path, _)| !is_there(path)) {
        let job = Job { site, moves: &moves, kind, from: site.checkout.join(&path), to: site.in_tree(&path) };
        if !prepared.note(&path, job.run()) {
            continue;
        }
        if kind == Kind::Plain {
            prepared.stamps.insert(path.clone(), stamp(&job.to));
        }
        copies.push(path);
    }
    passed_over.retain(|path| !is_there(path));
    if !passed_over.is_empty() {
        let names = listed(&passed_over);
        prepared.hints.push(format!("Ignored in the checkout, and not copied here: {names}. Build what you need."));
    }
}

/// Fills the private folder with what the project uses from outside the checkout.
pub fn bring_surroundings(site: &Site, variables: &Variables, copies: &mut Vec<String>, prepared: &mut Prepared) {
    copies.push(site.private());
    if let Some(environment) = site.environment {
        let moves = &site.moves();
        let job = Job { site, moves, kind: Kind::Python, from: environment.into(), to: site.cache("venv") };
        prepared.note(&environment.to_string_lossy(), job.run());
    }
    match cargo::prepare_home(site, variables) {
        Ok(hint) => prepared.hints.extend(hint),
        Err(error) => prepared.left_out.push(format!("Cargo has no home in which it could download: {error}.")),
    }
}

/// A link that git holds cannot be re-pointed, as that would be a change. Names those that lead to the checkout.
pub fn warn_of_links(site: &Site, links: &[PathBuf]) -> Option<String> {
    let moves = site.moves();
    let leads_back = |real: PathBuf| moves.path(&real).is_some_and(|moved| moved != real);
    let links = links.iter().filter(|link| sys::real_path(&site.tree.join(link)).is_ok_and(leads_back));
    let names: Vec<_> = links.map(|link| slashed(link)).collect();
    let advice = "so what is read through them is not this worktree's; make them relative";
    (!names.is_empty()).then(|| format!("These links lead to the checkout, {advice}: {}.", listed(&names)))
}

impl Prepared {
    /// Takes down what a copy left out. False if that was all of it.
    fn note(&mut self, path: &str, outcome: Result<Vec<String>, String>) -> bool {
        match &outcome {
            Ok(unsafe_files) if unsafe_files.is_empty() => {}
            Ok(unsafe_files) => self
                .left_out
                .push(format!("{path} lacks {}, which would have run the checkout's code.", listed(unsafe_files))),
            Err(reason) => self.left_out.push(format!("{path} was left out: {reason}.")),
        }
        outcome.is_ok()
    }
}

fn listed(names: &[String]) -> String {
    text::first_of(names.iter().take(NAMED).map(|name| text::one_line(name, 120)), names.len())
}
