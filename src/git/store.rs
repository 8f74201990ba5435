//! A git folder of our own for each checkout, which borrows the repository's objects and none of its configuration.
//!
//! Git's own collector cannot bound it, as it would have to walk the borrowed history. Instead each week has a new
//! store, and old ones are deleted whole (`retention`).

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::command::{Git, text};
use super::paths::{Paths, bare, folder_path};
use super::repository::Repository;
use super::retention;
use crate::error::{Context, Error, Result};
use crate::settings::Settings;
use crate::{files, ids, sys};

const OBJECT_FORMAT: &str = "extensions.objectformat";

/// A second folder of objects, which borrows nothing.
const TREES: &str = "trees";

const FIXED: [(&str, &str); 9] = [
    ("core.longpaths", "true"),
    ("core.quotepath", "false"),
    ("core.safecrlf", "false"),
    // Large files are mostly incompressible, and small ones fill a block either way.
    ("core.loosecompression", "0"),
    ("pack.compression", "1"),
    ("checkout.workers", "0"),
    // A new file stays in the folder where the task put it.
    ("merge.directoryrenames", "false"),
    ("user.name", "dsh-baton"),
    ("user.email", "dsh-baton@localhost"),
];

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Store {
    pub path: PathBuf,
    /// The checkout that it serves, along with that checkout's worktrees.
    checkout: PathBuf,
    config: BTreeMap<String, String>,
    /// The part of the checkout that its snapshots cover: all of it, if this is empty.
    #[serde(default)]
    scope: PathBuf,
    /// Its trees hold line endings as they are on disk. A store of format 1 has git convert them.
    #[serde(default)]
    exact: bool,
}

impl Store {
    /// This week's store for a folder of the repository, with its present settings and ignore rules.
    pub fn open(settings: &Settings, repository: &Repository, subfolder: &Path) -> Result<Self> {
        let config = repository.config(&Git::find(settings, &repository.root)?)?;
        let format = config.get(OBJECT_FORMAT).map_or("sha1", String::as_str);
        // A repository of dotfiles does not make one project of all that the user has.
        let holds_home = sys::real_path(&settings.user_home).is_ok_and(|home| home.starts_with(&repository.root));
        let scope = if holds_home { subfolder.to_owned() } else { PathBuf::new() };
        let identity = [&repository.root, &repository.common_dir, Path::new(format), &scope];
        let identity = ids::digest(identity.map(|part| part.as_os_str().as_encoded_bytes()));
        let stores = settings.home.join("snapshots");
        let path = stores.join(format!("{}-{identity}", retention::this_week()));
        let store = Self { path, checkout: repository.root.clone(), config, scope, exact: true };
        let _lock = files::lock(&stores.join("lock"))?;
        if !store.exists() {
            files::create_private_dir(&store.path.join(TREES))?;
            store.lay_out(&store.path, repository, "main", b"")?;
            store.borrow_from(repository)?;
            hide_home(&settings.home, &repository.root)?;
            retention::prune(settings);
        }
        repository.copy_files(&["info/exclude"], &store.path)?;
        repository.copy_file("info/attributes", b"\n* -text\n", &store.path)?;
        Ok(store)
    }

    /// The same store for a checkout that has moved.
    pub fn serving(&self, repository: &Repository) -> Result<Self> {
        self.borrow_from(repository)?;
        Ok(Self { checkout: repository.root.clone(), ..self.clone() })
    }

    /// Writes an empty git folder that borrows the repository's objects. By hand, since `git init` would cost a
    /// process and copy the user's template, hooks included.
    pub fn lay_out(&self, path: &Path, repository: &Repository, branch: &str, more_config: &[u8]) -> Result<()> {
        let extension = if self.is_sha256() { "[extensions]\nobjectformat = sha256\n" } else { "" };
        let version = u8::from(self.is_sha256());
        let config = format!("[core]\nrepositoryformatversion = {version}\nbare = false\n{extension}");
        files::write_private(&path.join("config"), &[more_config, config.as_bytes()].concat())?;
        files::write_private(&path.join("objects/info/alternates"), &quoted(&repository.common_dir.join("objects")))?;
        files::create_private_dir(&path.join("refs"))?;
        files::write_private(&path.join("HEAD"), format!("ref: refs/heads/{branch}\n").as_bytes())
    }

    /// Git for the files under `root`. It reads no configuration file but the store's, so no filter, driver or hook
    /// is defined for an attribute to name.
    pub fn git(&self, settings: &Settings, root: &Path) -> Result<Git> {
        if !self.exists() {
            let path = self.path.display();
            return Err(Error::failed(format!("the snapshots in {path} have been deleted; review the files with git")));
        }
        let honoured = self.config.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let git = Git::find(settings, &self.checkout)?
            .inside(root)
            .with("GIT_DIR", &self.path)
            .with("GIT_WORK_TREE", root)
            .with("GIT_CONFIG_NOSYSTEM", "1")
            .with("GIT_CONFIG_GLOBAL", self.path.join("config"));
        let config = honoured.filter(|(key, _)| *key != OBJECT_FORMAT).chain(FIXED);
        Ok(config.fold(git, |git, (key, value)| git.configured(key, value)))
    }

    /// Writes the tree of git's index. Only files' contents are ever borrowed, so a tree can always be listed.
    pub fn write_tree(&self, git: &Git) -> Result<String> {
        if !self.exact {
            return git.call(&["write-tree"]).line();
        }
        git.clone().with("GIT_OBJECT_DIRECTORY", self.path.join(TREES)).call(&["write-tree", "--missing-ok"]).line()
    }

    /// The folder for the index of the files under `root`. A worktree's keeps the store from being pruned.
    pub fn index_folder(&self, root: &Path) -> PathBuf {
        if self.is_checkout(root) {
            return self.path.join("checkout");
        }
        self.path.join("in-use").join(root.file_name().unwrap_or_default())
    }

    /// A file about `root` that is the same for every store that serves it.
    pub fn shared_file(&self, root: &Path, kind: &str) -> PathBuf {
        if !self.is_checkout(root) {
            return self.index_folder(root).join(kind);
        }
        self.path.with_file_name("checkouts").join(ids::digest([root.as_os_str().as_encoded_bytes()])).join(kind)
    }

    /// Whether `root` is the user's own checkout rather than one of our worktrees.
    pub fn is_checkout(&self, root: &Path) -> bool {
        root == self.checkout
    }

    /// The folder under `root` that snapshots cover, with a closing slash; or nothing, for all of it.
    pub fn scope(&self, root: &Path) -> Vec<u8> {
        if self.is_checkout(root) { folder_path(&self.scope) } else { Vec::new() }
    }

    /// Keeps these files and folders of a worktree out of its snapshots, whatever its ignore rules come to say.
    pub fn always_ignore(&self, root: &Path, paths: &Paths) -> Result<()> {
        let paths: Vec<_> = paths.iter().map(|path| bare(path)).collect();
        files::write_private(&self.index_folder(root).join("always-ignored"), &paths.join(&0))
    }

    pub fn always_ignored(&self, root: &Path) -> Result<Paths> {
        let paths = files::read_if_present(&self.index_folder(root).join("always-ignored"))?.unwrap_or_default();
        Ok(paths.split(|&byte| byte == 0).filter(|path| !path.is_empty()).map(Vec::from).collect())
    }

    /// The files outside the working tree from which git takes ignore rules.
    pub fn ignore_files(&self, settings: &Settings, root: &Path) -> [PathBuf; 2] {
        let global = match self.config.get("core.excludesfile").map(Path::new) {
            Some(file) => file.strip_prefix("~").map_or(root.join(file), |rest| settings.user_home.join(rest)),
            None => {
                let configs = settings.variables.get("XDG_CONFIG_HOME").map(PathBuf::from);
                configs.unwrap_or_else(|| settings.user_home.join(".config")).join("git/ignore")
            }
        };
        [self.path.join("info/exclude"), global]
    }

    pub fn ignores_case(&self) -> bool {
        self.config.get("core.ignorecase").is_some_and(|value| value == "true")
    }

    /// A form of the path that is the same for all its spellings on this file system.
    pub fn fold_case(&self, path: &[u8]) -> Vec<u8> {
        if self.ignores_case() { text(path).to_lowercase().into_bytes() } else { path.into() }
    }

    fn borrow_from(&self, repository: &Repository) -> Result<()> {
        let own = if self.exact { format!("../{TREES}\n") } else { String::new() };
        let alternates = [own.into_bytes(), quoted(&repository.common_dir.join("objects"))].concat();
        files::write_private(&self.path.join("objects/info/alternates"), &alternates)
    }

    fn is_sha256(&self) -> bool {
        self.config.get(OBJECT_FORMAT).is_some_and(|format| format == "sha256")
    }

    pub fn exists(&self) -> bool {
        self.path.join("HEAD").exists()
    }
}

/// A path in the quotes that both a configuration file and a list of alternates accept.
pub fn quoted(path: &Path) -> Vec<u8> {
    let escaped = path.as_os_str().as_encoded_bytes().iter().flat_map(|&byte| match byte {
        b'\n' => vec![b'\\', b'n'],
        b'"' | b'\\' => vec![b'\\', byte],
        _ => vec![byte],
    });
    [b'"'].into_iter().chain(escaped).chain([b'"']).collect()
}

/// Copies an index with its time, by which git knows the entries that were too fresh to trust.
pub fn copy_index(source: &Path, target: &Path) -> Result<()> {
    let mut original = fs::File::open(source).cannot("read", source)?;
    files::replace(target, |copy| {
        std::io::copy(&mut original, copy)?;
        copy.set_modified(original.metadata()?.modified()?)
    })
}

/// Where our own folder lies in the checkout, keeps it out of the user's `git status` and `git add`.
fn hide_home(home: &Path, checkout: &Path) -> Result<()> {
    let rules = home.join(".gitignore");
    let inside = sys::real_path(home).is_ok_and(|home| home.parent().is_some_and(|at| at.starts_with(checkout)));
    if inside && !rules.exists() { files::write_private(&rules, b"*\n") } else { Ok(()) }
}
