//! A merge or undo that is killed, or runs out of room, loses no byte of the user's or the task's.

use std::collections::BTreeMap;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::Instant;
use std::{env, thread};

use super::*;
use crate::support::Seeded;

const FILES: usize = 200;
const BINARY: &str = env!("CARGO_BIN_EXE_dsh-baton");

type Files = BTreeMap<String, (u32, String)>;

/// A finished worktree that changes many files, beside a checkout with uncommitted work. Each trial starts from a copy.
struct Trials {
    stage: Stage,
    run: String,
    old: Files,
    new: Files,
    /// How many times a whole merge runs git.
    git_calls: usize,
}

impl Trials {
    fn new() -> Self {
        let mut stage = Stage::with_engine();
        stage.sh(&format!(
            "git init -q; mkdir f gone; for n in $(seq 1000 {}); do seq 20 > f/$n; done
             seq 9000 > large; echo x > gone/x
             git add .; git commit -qm first; echo never committed > notes.md; chmod 600 f/1001 notes.md",
            999 + FILES
        ));
        let task = "for f in f/* large; do echo task >> $f; done
                    rm -r notes.md gone; echo file > gone; mkdir n; echo n > n/n";
        let run = Sent::from(&stage.run(&["--worktree"], &bash(task))).id;
        stage.json(&["stop"]);
        stage.sh("(echo mine; cat f/1100) > t; mv t f/1100; mkdir ../saved; cp -Rp . ../saved/project");
        stage.sh("cp -Rp ~/.dsh-baton ../saved/home");

        // This git counts its calls, and at the chosen one does what the trial asks.
        before_git(
            &mut stage,
            r#"echo >> ~/calls
               if [ "$(wc -l < ~/calls)" -eq "${AT:-0}" ] || [ "$1" = "$BEFORE" ]; then eval "$DO"; fi"#,
        );

        let old = files_in(&stage.project);
        let merged = stage.json(&["merge", &run]);
        let (new, git_calls) = (files_in(&stage.project), stage.read(stage.home.join("calls")).lines().count());
        assert_eq!(merged["deleted_untracked"], json!(["notes.md"]));
        assert!(new["f/1100"].1.starts_with("mine\n1\n") && new["f/1100"].1.ends_with("20\ntask\n"));
        assert_eq!((new["f/1001"].0, new.len()), (0o600, FILES + 3));
        Self { stage, run, old, new, git_calls }
    }

    fn reset(&self) {
        // A git that outlived a killed merge, or the deleting of a worktree, may still be at it.
        until("the last trial is cleared away", || {
            let clear = "rm -rf project home/.dsh-baton home/calls
                         cp -Rp saved/project project; cp -Rp saved/home home/.dsh-baton";
            self.stage.command("sh").args(["-ec", clear]).current_dir(&self.stage.root).finish().code == Some(0)
        });
    }

    /// Checks that each file is whole, and counts those in `f` that are new.
    #[track_caller]
    fn count_new(&self) -> usize {
        let now = files_in(&self.stage.project);
        for path in self.old.keys().chain(self.new.keys()).chain(now.keys()) {
            assert!([self.old.get(path), self.new.get(path)].contains(&now.get(path)), "{path} is {:?}", now.get(path));
        }
        now.iter().filter(|(path, file)| path.starts_with("f/") && self.new.get(*path) == Some(file)).count()
    }

    /// Runs the command again, after which the files must be `wanted`, with nothing of ours left among them.
    #[track_caller]
    fn finish(&self, command: &str, wanted: &Files) {
        let again = self.stage.baton(&[command, "--json", &self.run]).finish();
        assert!(again.code == Some(0) || again.json()["error"]["code"] == "no_worktree", "{again:?}");
        assert!(files_in(&self.stage.project) == *wanted, "{command} did not finish: {again:?}");
        assert_eq!(self.stage.sh("find . -name '.dsh-baton*'"), "");
        assert_eq!(self.stage.baton(&["runs"]).finish().stderr, "");
    }

    /// Signals the command as soon as it has replaced the file at `place`. It may have replaced all by then.
    fn signal_among_the_files(&self, command: &str, place: usize, signal: i32) {
        let inode = || fs::metadata(self.stage.project.join(format!("f/{}", 1000 + place))).unwrap().ino();
        let (first, mut running) = (inode(), Running::start(&mut self.stage.baton(&[command, &self.run])));
        while inode() == first && !running.has_ended() {
            thread::yield_now();
        }
        if !running.has_ended() {
            // SAFETY: the child has not been waited for, so the id is still its own.
            unsafe { libc::kill(running.child.id() as i32, signal) };
        }
        running.finish();
    }

    /// Stops `command` with some of the files new and some old.
    fn stop_halfway(&self, command: &str, random: &mut Seeded) {
        let started = Instant::now();
        loop {
            self.reset();
            if command == "undo" {
                self.stage.json(&["merge", &self.run]);
            }
            let signal = [libc::SIGKILL, libc::SIGTERM, libc::SIGHUP][random.below(3)];
            self.signal_among_the_files(command, random.below(FILES / 2), signal);
            if (1..FILES).contains(&self.count_new()) {
                return;
            }
            assert!(started.elapsed() < crate::support::PATIENCE, "no signal came in time");
        }
    }
}

/// Puts a `git` first on `PATH` that runs `script` and then the real one.
pub fn before_git(stage: &mut Stage, script: &str) {
    let git = format!("#!/bin/sh\n{script}\nexec '{}' \"$@\"\n", stage.sh("command -v git"));
    let wrapper = stage.write(stage.root.join("bin/git"), git);
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", wrapper.parent().unwrap().display(), env::var("PATH").unwrap());
    stage.set("PATH", path);
}

fn files_in(root: &Path) -> Files {
    let (mut files, mut folders) = (Files::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            let (path, metadata) = (entry.path(), entry.metadata().unwrap());
            let name = path.strip_prefix(root).unwrap().to_str().unwrap().to_owned();
            if metadata.is_file() {
                files.insert(name, (metadata.mode() & 0o777, fs::read_to_string(path).unwrap()));
            } else if name != ".git" && !name.starts_with(".dsh-baton-") {
                folders.push(path);
            }
        }
    }
    files
}

#[test]
fn a_killed_merge_or_undo_is_reported_and_finished_by_the_next() {
    let (trials, mut random) = (Trials::new(), Seeded(11));
    let (stage, run) = (&trials.stage, trials.run.as_str());
    let mut kills = 0;
    for call in 1..=trials.git_calls {
        trials.reset();
        let killed = stage.baton(&["merge", run]).env("AT", call.to_string()).env("DO", "kill -KILL $PPID").finish();
        kills += usize::from(killed.code.is_none());
        trials.count_new();
        trials.finish("merge", &trials.new);
    }
    // The two sides are read at once, so the count may skip a number.
    assert!(kills > 10 && kills + 4 > trials.git_calls, "{kills} of {}", trials.git_calls);
    for _ in 0..4 {
        trials.stop_halfway("merge", &mut random);
        assert_contains(stage.baton(&["status", run]).finish().exits(0).stderr, &format!("`dsh-baton merge {run}`"));
        assert_eq!(stage.sh("git status --short | grep -c dsh-baton || true"), "0");
        trials.finish("merge", &trials.new);
        trials.finish("undo", &trials.old);
    }
    trials.stop_halfway("undo", &mut random);
    let mut mcp = Mcp::new(stage);
    assert_contains(mcp.ok("dsh_list_runs", json!({}))["warnings"].clone(), "an undo in");
    trials.finish("undo", &trials.old);

    trials.stop_halfway("merge", &mut random);
    trials.finish("undo", &trials.old);
    trials.stop_halfway("merge", &mut random);
    stage.json(&["merge", "--discard", run]);
    assert!(files_in(&stage.project) == trials.old);

    // A file that is neither old nor new by then is a conflict, and the rest is put back.
    let last = format!("f/{}", 999 + FILES);
    let edit = format!("cd '{}'; (echo later; cat {last}) > t; mv t {last}", stage.project.display());
    let with_edit = |files: &Files| {
        let mut files = files.clone();
        files.get_mut(&last).unwrap().1.insert_str(0, "later\n");
        files
    };
    trials.stop_halfway("merge", &mut random);
    stage.sh(&edit);
    assert_contains(stage.refused(&["merge", run], 1, "conflict"), &last);
    assert!(files_in(&stage.project) == with_edit(&trials.old));
    trials.finish("merge", &with_edit(&trials.new));

    // So is one that is saved after the merge has read it, and before it is replaced.
    trials.reset();
    let once = format!("if mkdir ~/.dsh-baton/once 2>/dev/null; then ({edit}); fi");
    let raced = stage.baton(&["merge", run]).env("BEFORE", "checkout-index").env("DO", once).finish().exits(1);
    assert_contains(raced.stderr, &last);
    assert!(files_in(&stage.project) == with_edit(&trials.old));
    trials.finish("merge", &with_edit(&trials.new));
}

#[test]
fn a_merge_that_runs_out_of_room_can_be_repeated() {
    let trials = Trials::new();
    let (stage, run) = (&trials.stage, trials.run.as_str());
    // A limit on the size of files holds for root too.
    for blocks in [0, 1, 8, 40] {
        trials.reset();
        let limited = format!("ulimit -f {blocks}; exec '{BINARY}' merge {run}");
        assert_ne!(stage.command("sh").args(["-c", &limited]).finish().code, Some(0));
        trials.count_new();
        trials.finish("merge", &trials.new);
    }
    if cfg!(target_os = "linux") {
        let (mut random, mut failures, mut free) = (Seeded(5), 0, 0);
        while merge_on_small_disk(&trials, free) != Some(0) {
            trials.count_new();
            trials.finish("merge", &trials.new);
            (failures, free) = (failures + 1, free + 4 + random.below(8 + free));
        }
        assert!(failures > 5 && files_in(&stage.project) == trials.new);
    }
}

/// Merges with the checkout and our home on one real file system that has only so many kilobytes free.
fn merge_on_small_disk(trials: &Trials, free: usize) -> Option<i32> {
    let script = format!(
        "mkdir -p disk; mount -t tmpfs -o size=16m none disk; cp -Rp saved/project saved/home disk
         mount --bind disk/project project; mount --bind disk/home home/.dsh-baton
         head -c {free}K /dev/zero > disk/room; cat /dev/zero > disk/ballast || true; rm disk/room
         code=0; '{BINARY}' merge {} || code=$?
         umount -l project home/.dsh-baton; rm -rf project home/.dsh-baton
         cp -Rp disk/project project; cp -Rp disk/home home/.dsh-baton || true; echo \"exit $code\"",
        trials.run
    );
    let mut unshare = trials.stage.command("unshare");
    let said =
        unshare.args(["--map-root-user", "--mount", "sh", "-ec", &script]).current_dir(&trials.stage.root).succeed();
    said.rsplit_once("exit ").unwrap().1.parse().ok()
}
