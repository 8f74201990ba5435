//! A seeded mix of sends, the user's own edits and commits, merges, undos, discards and kills.
//!
//! Each edit adds a line that is found nowhere else, so the checkout must at all times hold exactly the lines of the
//! user and of the runs that are said to be merged, each once.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, thread};

use super::*;
use crate::support::Seeded;

const FILES: [&str; 3] = ["a.txt", "b.txt", "c.txt"];
const RESOLVE: &str = "for f in *.txt; do grep -v '^[<=>]' $f > t.log; mv t.log $f; done";
/// Says what it saw.
const CHECK: &str = "echo \"saw $(cat *.txt | cksum)\"; ! grep '^[<=>]' *.txt";

struct Mix {
    stage: Stage,
    random: Seeded,
    lines: usize,
    user: Vec<String>,
    tasks: Vec<(Sent, String)>,
    /// How often each kind of thing has happened.
    seen: BTreeMap<String, usize>,
}

impl Mix {
    /// A command that puts a new line somewhere in one of the files, and that line.
    fn edit(&mut self, who: &str) -> (String, String) {
        self.lines += 1;
        let (line, file) = (format!("{who} {}", self.lines), FILES[self.random.below(FILES.len())]);
        let after = 1 + 4 * self.random.below(3);
        (format!("awk '{{print}} /^base {after}$/ {{print \"{line}\"}}' {file} > t.log; mv t.log {file}"), line)
    }

    fn user_edits(&mut self) {
        let (command, line) = self.edit("user");
        self.stage.sh(&command);
        self.user.push(line);
    }

    fn send(&mut self, options: &[&str]) -> Sent {
        let (command, line) = self.edit("task");
        let script = format!("{}@say worked\n@on conflicts with\n{}@say resolved", bash(&command), bash(RESOLVE));
        let sent = self.stage.json(&[&["send"], options, &[&script]].concat());
        self.tasks.push((Sent::from(&sent), line));
        Sent::from(&sent)
    }

    fn contents(&self) -> String {
        self.stage.sh("cksum *.txt")
    }

    /// The id of some run with this outcome.
    fn pick(&mut self, outcome: Value) -> Option<String> {
        let listed = self.stage.json(&["runs", "--limit", "999"]);
        let runs = listed["runs"].as_array().unwrap().iter().filter(|run| run["outcome"] == outcome);
        let ids: Vec<_> = runs.map(|run| Sent::from(run).id).collect();
        (!ids.is_empty()).then(|| ids[self.random.below(ids.len())].clone())
    }

    /// Runs a command that may meet a conflict, in which case it must change nothing.
    fn attempt(&mut self, arguments: &[&str]) -> bool {
        let before = self.contents();
        let result = self.stage.baton(arguments).arg("--json").finish();
        let code = result.json()["error"]["code"].as_str().unwrap_or("done").to_owned();
        assert!(code == "done" || (code == "conflict" && self.contents() == before), "{result:?}");
        *self.seen.entry(format!("{} {code}", arguments[0])).or_default() += 1;
        code == "done"
    }

    fn queue_several(&mut self) {
        let runs: Vec<_> = (0..=self.random.below(3)).map(|_| self.send(&["--merge", "--check", CHECK])).collect();
        let ids: Vec<_> = runs.iter().map(|run| run.id.clone()).collect();
        self.stage.baton(&["wait"]).args(&ids).succeed();
        let logs: String = ids.iter().map(|id| self.stage.baton(&["logs", "--json", id]).succeed()).collect();
        assert_contains(logs, &format!("saw {}", self.stage.sh("cat *.txt | cksum")));
    }

    /// The user edits while the check runs, and the run has either checked that too or says that it has not.
    fn queue_beside_the_user(&mut self) {
        let gate = self.stage.gate(&self.lines.to_string());
        let run = self.send(&["--merge", "--check", &format!("{CHECK} && {}", shell_until(&gate))]);
        until("it is checked", || self.stage.status(&run)["phase"] == "checking");
        self.user_edits();
        self.stage.write(gate, "");
        let (done, log) = (self.stage.wait(&run, 0), self.stage.baton(&["logs", "--json", &run.id]).succeed());
        let was_checked = log.contains(&format!("saw {}", self.stage.sh("cat *.txt | cksum")));
        assert_eq!(was_checked, done["unchecked_with"].is_null(), "{done}");
    }

    fn kill_the_engine(&mut self) {
        let run = self.send(&["--merge", "--check", CHECK]);
        until("it has worked", || self.stage.baton(&["logs", &run.id]).succeed().contains("worked"));
        thread::sleep(Duration::from_millis(self.random.below(150) as u64));
        self.stage.restart("KILL");
        // Whether or not it has landed, or is landing now, this leaves it settled.
        self.stage.baton(&["merge", "--force", &run.id]).finish();
    }

    fn kill(&mut self, command: &str, id: &str) {
        let running = Running::start(&mut self.stage.baton(&[command, id]));
        thread::sleep(Duration::from_millis(self.random.below(80) as u64));
        drop(running);
        self.stage.baton(&[command, id]).finish();
    }

    fn step(&mut self, kind: usize) -> Option<()> {
        match kind {
            0 => self.user_edits(),
            1 => {
                _ = self
                    .stage
                    .sh("git commit -qa --amend -m mine; git reflog expire --expire=now --all; git gc -q --prune=now")
            }
            2 | 3 => {
                for run in [(); 2].map(|()| self.send(&["--worktree"])) {
                    self.stage.wait(&run, 0);
                }
            }
            4 => self.queue_several(),
            5 => self.queue_beside_the_user(),
            6 => {
                let (id, before) = (self.pick(Value::Null)?, self.contents());
                if self.attempt(&["merge", "--force", &id]) {
                    assert!(self.attempt(&["undo", &id]) && self.contents() == before);
                }
            }
            7 => {
                let id = self.pick(Value::Null)?;
                if !self.attempt(&["merge", "--force", &id]) {
                    assert!(self.attempt(&["merge", "--resolve", &id]));
                }
            }
            8 => {
                let outcome = ["merged", "discarded"][self.random.below(2)];
                let id = self.pick(json!(outcome))?;
                self.attempt(&["undo", &id]);
            }
            9 => {
                let id = self.pick(Value::Null)?;
                assert!(self.attempt(&["merge", "--discard", &id]));
            }
            10 => {
                let (command, outcome) =
                    [("merge", Value::Null), ("undo", json!("merged"))][self.random.below(2)].clone();
                let id = self.pick(outcome)?;
                self.kill(command, &id);
            }
            _ => self.kill_the_engine(),
        }
        Some(())
    }

    fn check_lines(&self) {
        let mut wanted = self.user.clone();
        let listed = self.stage.json(&["runs", "--limit", "999"]);
        for (run, line) in &self.tasks {
            let now = listed["runs"].as_array().unwrap().iter().find(|now| now["run_id"] == run.id).unwrap();
            if now["outcome"] == "merged" {
                wanted.push(line.clone());
                continue;
            }
            // Work that is not in the checkout is in the worktree, or else in the patch.
            let kept = match now["worktree"]["path"].as_str().map(PathBuf::from) {
                Some(worktree) => FILES.map(|file| self.stage.read(worktree.join(file))).concat(),
                None => self.stage.baton(&["diff", &run.id]).succeed(),
            };
            assert_eq!(kept.matches(&format!("{line}\n")).count(), 1, "{line} of {now} in {kept}");
        }
        let all = self.stage.sh("cat *.txt");
        let mut found: Vec<_> = all.lines().filter(|line| !line.starts_with("base")).collect();
        found.sort();
        wanted.sort();
        assert_eq!(found, wanted);
        assert_eq!(self.stage.sh("echo $(ls -A)"), ".git .gitignore a.txt b.txt c.txt");
    }
}

/// `BATON_TEST_SEED` gives another mix.
#[test]
fn no_edit_is_lost_or_applied_twice() {
    let stage = Stage::with_engine();
    stage.sh("git init -q; echo '*.log' > .gitignore; for f in a b c; do seq 12 | sed 's/^/base /' > $f.txt; done");
    stage.sh("git add .; git commit -qm first");
    let random = Seeded(env::var("BATON_TEST_SEED").map_or(13, |seed| seed.parse().unwrap()));
    let mut mix = Mix { stage, random, lines: 0, user: Vec::new(), tasks: Vec::new(), seen: BTreeMap::new() };
    // Each kind of step comes three times, in any order.
    let mut kinds: Vec<_> = (0..36).map(|number| number % 12).collect();
    while !kinds.is_empty() {
        let kind = kinds.swap_remove(mix.random.below(kinds.len()));
        eprintln!("step {kind}");
        mix.step(kind);
        mix.check_lines();
    }
    assert!(["merge done", "undo done"].iter().all(|kind| mix.seen.contains_key(*kind)), "{:?}", mix.seen);
}
