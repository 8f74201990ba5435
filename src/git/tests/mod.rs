//! Tests against real git, in scratch repositories. They use the first `git` on `PATH`.

mod catch_up;
mod changes;
mod evidence;
mod merge;
mod safety;
mod undo;
mod worktree;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use super::changes::{Snapshot, snapshot};
use super::*;
use crate::error::Code;
use crate::settings::{Settings, Variables};
use crate::{ids, sys};

const TEN_LINES: &str = "printf '%s\\n' 1 2 3 4 5 6 7 8 9 10";

const NOBODY: super::merge::InUse = &|_| Ok(false);
const PLAINLY: MergeParams = MergeParams {
    run: "run",
    force: false,
    any_branch: false,
    markers: false,
    into: None,
    check_failed: false,
    passed: None,
    moves: Moves::Any,
    in_use: NOBODY,
    written: &|| {},
};

/// A home folder that holds the checkout `repo`, and is deleted afterwards.
struct Scratch {
    home: PathBuf,
    repo: PathBuf,
    settings: Settings,
}

impl Scratch {
    /// An empty `repo` folder in which `script` has run.
    fn bare(script: &str) -> Self {
        let home = sys::real_path(&env::temp_dir()).unwrap().join(format!("baton git {}", ids::random(8)));
        let repo = home.join("repo");
        fs::create_dir_all(&repo).unwrap();
        let config = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n\
                      [protocol \"file\"]\nallow = always\n";
        fs::write(home.join(".gitconfig"), config).unwrap();
        let variables: [(&str, OsString); 3] =
            [("PATH", env::var_os("PATH").unwrap()), ("HOME", (&home).into()), ("GIT_CONFIG_NOSYSTEM", "1".into())];
        let variables = Variables(variables.into_iter().map(|(name, value)| (name.into(), value)).collect());
        // With no program to hand it to, work for the background is done at once.
        let settings = Settings { binary: home.join("none"), ..Settings::new(home.clone(), variables).unwrap() };
        let scratch = Self { settings, home, repo };
        scratch.sh(script);
        scratch
    }

    /// A repository with `a.txt`, `sub/b.txt` and a rule that ignores `*.log` committed, in which `script` has run.
    fn new(script: &str) -> Self {
        Self::bare(&format!(
            "git init -q; mkdir sub; {TEN_LINES} > a.txt; echo b > sub/b.txt; echo '*.log' > .gitignore
             git add .; git commit -qm first; {script}"
        ))
    }

    fn sh(&self, script: &str) -> String {
        self.sh_in(&self.repo, script)
    }

    fn sh_in(&self, folder: &Path, script: &str) -> String {
        let output = self.try_sh_in(folder, script);
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().into()
    }

    fn try_sh_in(&self, folder: &Path, script: &str) -> Output {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(folder).env_clear().envs(&self.settings.variables.0).output().unwrap()
    }

    /// Every name, link, executable bit and checksum under a folder, git's own files aside.
    fn contents(&self, folder: &Path) -> String {
        let script = "find . -name .git -prune -o -type l -print -exec readlink {} ';' -o -type f -exec cksum {} + \
                      -perm -100 -print | LC_ALL=C sort";
        self.sh_in(folder, script)
    }

    /// Every name and checksum under `.git`.
    fn git_folder(&self) -> String {
        self.contents(&self.repo.join(".git"))
    }

    fn patch_file(&self) -> PathBuf {
        self.home.join("run.patch")
    }

    /// The changes of a run in `folder` that does what `script` does.
    fn run_in(&self, folder: &Path, script: &str) -> Changes {
        Recording::begin(&self.settings, "run", folder).unwrap();
        self.sh_in(folder, script);
        Recording::finish(&self.settings, "run", &self.patch_file()).unwrap()
    }

    /// The same in `repo`, as a summary, having checked that the patch turns the old files into the new.
    fn run(&self, script: &str) -> String {
        let before = self.home.join("before");
        self.sh("rm -rf ../before; cp -RP . ../before");
        let changes = self.run_in(&self.repo, script);
        assert!(!changes.partial);
        assert_eq!(self.patch_file().exists(), !changes.files.is_empty());
        if !changes.files.is_empty() {
            self.sh_in(&before, "git apply ../run.patch");
        }
        assert_eq!(self.contents(&before), self.contents(&self.repo));
        summary(&changes.files)
    }

    /// A new worktree in which `script` has run.
    fn worktree(&self, script: &str) -> Worktree {
        let worktree = Worktree::create(&self.settings, &self.repo, &ids::random(6)).unwrap();
        self.sh_in(&worktree.path, script);
        worktree
    }

    fn merge(&self, worktree: &Worktree) -> String {
        summary(&self.try_merge(worktree).unwrap().files)
    }

    fn try_merge(&self, worktree: &Worktree) -> Result<Arrival, Refusal> {
        worktree.merge(&self.settings, &PLAINLY)
    }

    fn discard(&self, worktree: &Worktree) {
        worktree.discard(&self.settings, "run", NOBODY).unwrap();
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.home);
    }
}

fn summary(files: &[FileChange]) -> String {
    let line = |file: &FileChange| {
        let from = file.from.as_ref().map(|from| format!("{from} => ")).unwrap_or_default();
        let counts = if file.binary { "binary".into() } else { format!("+{} -{}", file.added, file.deleted) };
        format!("{from}{} {counts}", file.path)
    };
    files.iter().map(line).collect::<Vec<_>>().join(", ")
}
