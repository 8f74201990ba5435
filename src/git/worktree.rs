//! A session's own copy of a checkout: making, finding and ending one.
//!
//! A session keeps its path for good, so several worktrees may stand there, one after another. Each has an id and a
//! record of its own (`worktree_record`), which a sandboxed task cannot write.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, Serializer};

use super::changes::Snapshot;
use super::repository::Repository;
use super::worktree_record::Records;
use super::worktree_source::{Source, origin_of};
use super::{worktree_fill, worktree_removal};
use crate::error::{Context, Error, Result};
use crate::files::below;
use crate::ready::{self, Prepared, Siblings, Site};
use crate::settings::{Settings, Variables};
use crate::sys;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Worktree {
    pub path: PathBuf,
    pub branch: String,
    /// The folder that it was started from.
    pub origin: PathBuf,
    /// The first worktree at a path has the path's name, and later ones `<name>.2` and so on.
    #[serde(skip)]
    pub id: String,
    /// The base: the checkout as it was at the send, or when the worktree last caught up with it.
    #[serde(skip)]
    pub(super) start: Snapshot,
    /// The commit that the checkout had checked out at the send.
    #[serde(skip)]
    pub(super) head: Option<String>,
    /// The checkout's branch at the send, if it was on one and that was recorded.
    #[serde(skip)]
    pub sent_on: Option<String>,
    /// What became of it; `None` while it lives.
    #[serde(skip)]
    pub outcome: Option<Outcome>,
    /// Whether all its files are there.
    #[serde(skip)]
    pub(super) ready: bool,
    /// What was copied beside the snapshot's files, from the root. These are never changes, and are never merged.
    #[serde(skip)]
    pub copies: Vec<String>,
    #[serde(rename = "left_out", serialize_with = "only_left_out", skip_serializing_if = "is_whole")]
    pub prepared: Prepared,
    #[serde(skip)]
    pub(super) siblings: Siblings,
    /// The project's virtual environment.
    #[serde(skip)]
    pub(super) environment: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Merged,
    Discarded,
    Undone,
}

impl Worktree {
    /// Makes a worktree of the checkout that holds `folder`, and fills it.
    #[cfg(all(test, unix))]
    pub fn create(settings: &Settings, folder: &Path, name: &str) -> Result<Self> {
        Self::create_from(settings, Source::take(settings, folder)?, name)?.wait_ready(settings)
    }

    /// Makes a worktree in which a session can start. `wait_ready` brings the rest of its files.
    pub fn create_from(settings: &Settings, source: Source, name: &str) -> Result<Self> {
        if !is_name(name) {
            return Err(Error::usage(format!("{name:?} cannot name a worktree; use letters, digits, - and _")));
        }
        let records = Records::create(settings)?;
        let taken = || Error::failed(format!("there is a worktree called {name} already; send again"));
        let _lock = records.lock(name)?;
        if records.latest(name)?.is_some() {
            return Err(taken());
        }
        Self::new(&records.folder, name, source).begin(settings, &records)
    }

    /// The living worktree that a path lies in, even if that path is gone. Starts no process.
    pub fn containing(settings: &Settings, path: &Path) -> Result<Option<Self>> {
        let Some((records, name)) = Records::around(settings, path) else { return Ok(None) };
        records.living(&name)
    }

    /// The worktree of a run in `cwd`, living or ended. A run that names none had the first at that path.
    pub fn of_run(settings: &Settings, cwd: &Path, id: Option<&str>) -> Result<Option<Self>> {
        let Some((records, name)) = Records::around(settings, cwd) else { return Ok(None) };
        records.find(id.unwrap_or(&name))
    }

    /// Every living worktree whose record can be read.
    pub fn all(settings: &Settings) -> Result<Vec<Self>> {
        Records::existing(settings).map_or(Ok(Vec::new()), |records| records.all_living())
    }

    /// The living worktree that `path` lies in. If the last one there has ended, makes one of today's checkout.
    pub fn reopen(settings: &Settings, path: &Path) -> Result<Option<Self>> {
        let Some((records, name)) = Records::around(settings, path) else { return Ok(None) };
        // Taking the lock would wait for a living one to be filled.
        if let Some(living) = records.living(&name)? {
            return Ok(Some(living));
        }
        let _lock = records.lock(&name)?;
        match records.latest(&name)? {
            Some(last) if !last.is_live() => {
                let mut source = Source::take(settings, &last.origin)?;
                // The session's folder cannot move, and Harness, which asks for this, has not the sender's variables.
                source.siblings.depth = last.siblings.depth;
                source.environment = last.environment.clone().filter(|folder| folder.is_dir()).or(source.environment);
                Self::new(&records.folder, &last.next_id(), source).begin(settings, &records).map(Some)
            }
            living => Ok(living),
        }
    }

    /// Makes an ended worktree again, with its id and its base, and none of its work.
    pub fn revive(&self, settings: &Settings) -> Result<Self> {
        let records = Records::create(settings)?;
        let lock = records.lock(self.name())?;
        if records.living(self.name())?.is_some() {
            let path = self.path.display();
            return Err(Error::usage(format!("the session has a later worktree at {path}; merge or discard it first")));
        }
        let revived = Self::new(&records.folder, &self.id, self.source()).begin(settings, &records)?;
        drop(lock);
        revived.wait_ready(settings)
    }

    /// Waits until all its files are there, and brings them if nobody else does. Returns the record as it is then.
    /// Before this, files that are yet to come would read as deletions.
    pub fn wait_ready(&self, settings: &Settings) -> Result<Self> {
        self.update(settings, |worktree| {
            if worktree.is_live() && !worktree.ready {
                // Whoever was making it may have been killed.
                if !worktree.repository().git_dir.join("HEAD").exists() {
                    *worktree = worktree_fill::begin(settings, worktree)?;
                }
                *worktree = Self { ready: true, ..worktree_fill::finish(settings, worktree)? };
            }
            Ok(())
        })
    }

    pub fn is_live(&self) -> bool {
        self.outcome.is_none()
    }

    /// The counterpart of `origin` in the worktree.
    pub fn cwd(&self) -> PathBuf {
        below(&self.path, &self.start.subfolder)
    }

    /// Whether a path is, or lies in, a cache or copy that holds none of the task's work, and so may be deleted.
    pub(super) fn is_spare(&self, path: &[u8]) -> bool {
        let path = sys::path_from_bytes(path);
        let is_unchanged = |copy: &String| {
            self.prepared.stamps.get(copy).is_none_or(|stamp| *stamp == ready::stamp(&self.path.join(copy)))
        };
        ready::is_tool_cache(&path) || self.copies.iter().any(|copy| path.starts_with(copy) && is_unchanged(copy))
    }

    /// The changes to make to the variables that its task would have had in the checkout.
    pub fn variables(&self, settings: &Settings, given: &Variables) -> BTreeMap<String, String> {
        ready::variables(&self.site(settings), given)
    }

    pub fn move_base(&self, settings: &Settings, base: Snapshot) -> Result<Self> {
        self.update(settings, |worktree| {
            worktree.origin = origin_of(&base);
            worktree.start = base;
            Ok(())
        })
    }

    /// Changes what an ended worktree is said to have become.
    pub fn set_outcome(&self, settings: &Settings, outcome: Outcome) -> Result<Self> {
        self.update(settings, |worktree| {
            worktree.outcome = worktree.outcome.map(|_| outcome);
            Ok(())
        })
    }

    /// Removes the worktree and its branch, with whatever work is in them. Its record stays, with the outcome.
    pub fn end(&self, settings: &Settings, outcome: Outcome) -> Result<()> {
        let records = Records::create(settings)?;
        let lock = records.lock(self.name())?;
        let Some(living) = records.living(self.name())?.filter(|living| living.id == self.id) else { return Ok(()) };
        // The record comes first, or a half-deleted worktree could be merged as deletions.
        records.save(&Self { outcome: Some(outcome), ..living.clone() })?;
        worktree_removal::put_in_trash(settings, &living);
        drop(lock);
        worktree_removal::have_trash_emptied(settings)
    }

    pub(super) fn repository(&self) -> Repository {
        // Format 1 had the repository beside the worktree.
        let beside = self.own_folder();
        let git_dir = if beside.join("HEAD").exists() { beside } else { self.path.join(".git") };
        Repository { root: self.path.clone(), common_dir: git_dir.clone(), git_dir }
    }

    /// What we keep about its repository, out of the task's reach.
    pub(super) fn own_folder(&self) -> PathBuf {
        self.top().with_extension("git")
    }

    /// Its folder in `worktrees/`, which holds its siblings too if it has any.
    pub(super) fn top(&self) -> &Path {
        self.path.ancestors().nth(self.siblings.depth).unwrap_or(&self.path)
    }

    pub(super) fn site<'a>(&'a self, settings: &'a Settings) -> Site<'a> {
        let (checkout, subfolder) = (&self.start.repository.root, &self.start.subfolder);
        let environment = self.environment.as_deref().filter(|folder| !folder.starts_with(checkout));
        Site { checkout, tree: &self.path, subfolder, environment, user_home: &settings.user_home }
    }

    /// The name of its path, which it shares with the session's other worktrees.
    pub fn name(&self) -> &str {
        name_in(&self.id)
    }

    pub(super) fn source(&self) -> Source {
        let Self { start, head, sent_on, siblings, environment, .. } = self.clone();
        Source { start, head, sent_on, siblings, environment }
    }

    pub(super) fn new(all: &Path, id: &str, source: Source) -> Self {
        let Source { start, head, sent_on, siblings, environment } = source;
        let name = name_in(id);
        let mut path = all.join(name);
        path.extend((1..=siblings.depth).map(|level| if level == siblings.depth { name } else { "_" }));
        Self {
            path,
            branch: format!("dsh-baton/{name}"),
            origin: origin_of(&start),
            id: id.into(),
            start,
            head,
            sent_on,
            outcome: None,
            ready: false,
            copies: Vec::new(),
            prepared: Prepared::default(),
            siblings,
            environment,
        }
    }

    pub(super) fn next_id(&self) -> String {
        let place = self.id.split_once('.').and_then(|(_, place)| place.parse().ok()).unwrap_or(1_u32);
        format!("{}.{}", self.name(), place + 1)
    }

    /// Writes the record before any folder, so that whatever is left by a kill can be found. Needs the lock.
    fn begin(self, settings: &Settings, records: &Records) -> Result<Self> {
        // An earlier worktree here may have resisted its removal.
        worktree_removal::put_in_trash(settings, &self);
        records.save(&self)?;
        let made = fs::create_dir(self.top()).cannot("create", self.top());
        let begun = made.and_then(|()| worktree_fill::begin(settings, &self));
        match &begun {
            Ok(begun) if *begun == self => {}
            Ok(begun) => records.save(begun)?,
            Err(_) => {
                records.save(&Self { outcome: Some(Outcome::Discarded), ..self.clone() })?;
                worktree_removal::put_in_trash(settings, &self);
            }
        }
        begun
    }

    /// Changes the record as it is on disk, which another process may have changed since this value was read.
    fn update(&self, settings: &Settings, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<Self> {
        let records = Records::create(settings)?;
        let _lock = records.lock(self.name())?;
        let lost = || Error::failed(format!("the record of {} is gone; copy out what you need", self.path.display()));
        let stored = records.find(&self.id)?.ok_or_else(lost)?;
        let mut changed = stored.clone();
        change(&mut changed)?;
        if changed != stored {
            records.save(&changed)?;
        }
        Ok(changed)
    }
}

pub(super) fn is_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

pub(super) fn name_in(id: &str) -> &str {
    id.split_once('.').map_or(id, |(name, _)| name)
}

fn only_left_out<S: Serializer>(prepared: &Prepared, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    prepared.left_out.serialize(serializer)
}

fn is_whole(prepared: &Prepared) -> bool {
    prepared.left_out.is_empty()
}
