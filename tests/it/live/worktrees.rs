//! A worktree's life: what a send waits for, what a killed one leaves, and what follows a merge.

use std::path::PathBuf;

use super::*;

const REPOSITORY: &str = "git init -q; seq 9 > main.txt; mkdir docs; echo 'Answer in haiku.' > docs/rules.md
    ln -s docs/rules.md AGENTS.md; git add .; git commit -qm first";

fn living(stage: &Stage) -> Vec<PathBuf> {
    let found = fs::read_dir(stage.baton_home().join("worktrees")).into_iter().flatten();
    found.map(|entry| entry.unwrap().path()).collect()
}

/// Makes git wait for a gate before it does `verb`.
fn hold_git(stage: &mut Stage, verb: &str) {
    put_before_git(stage, verb, &format!("echo $$ > ~/pid; mv ~/pid ~/held; {}", shell_until(&stage.gate("git"))));
}

/// Puts on `PATH` a git that runs `command` before it does `verb`.
fn put_before_git(stage: &mut Stage, verb: &str, command: &str) {
    let real = stage.sh("command -v git");
    let script = format!("#!/bin/sh\ncase \"$*\" in *'{verb}'*) {command};; esac\nexec '{real}' \"$@\"\n");
    stage.script("git", &script);
    let path = format!("{}:{}", stage.root.join("bin").display(), stage.env["PATH"].display());
    stage.set("PATH", path);
}

#[test]
fn a_send_and_the_first_model_call_do_not_wait_for_the_files_but_tools_and_merges_do() {
    let mut stage = Stage::with_engine();
    stage.sh(&format!("{REPOSITORY}; mkdir dist; echo dist > .git/info/exclude"));
    hold_git(&mut stage, "read-tree --reset -u");
    let talks = Sent::from(&stage.run(&["--worktree"], "@say hello"));
    assert!(stage.model_saw("Answer in haiku."));
    let works = stage.send_with(&["--worktree"], &(bash("wc -l < main.txt") + "@result"));
    let mut merge = Running::start(&mut stage.baton(&["merge", "--json", &talks.id]));
    until("the model has asked for a tool", || stage.status(&works)["recent"].to_string().contains("wc -l"));
    assert!(!PathBuf::from(stage.status(&works)["cwd"].as_str().unwrap()).join("main.txt").exists());
    assert!(!merge.has_ended());

    stage.open("git");
    let done = stage.wait(&works, 0);
    assert_eq!((done["reply"].as_str().unwrap().trim(), &done["changes"]["files"]), ("9", &json!([])));
    assert!(stage.model_saw("not copied here: dist."));
    assert_eq!(merge.finish().exits(0).json()["merged"], true);
    assert_eq!(stage.sh("git status --short"), "");
    until("the merged one is deleted", || fs::read_dir(stage.baton_home().join("trash")).unwrap().count() == 0);
}

#[test]
fn a_sender_that_is_killed_before_its_run_exists_leaves_no_worktree() {
    let mut stage = Stage::with_engine();
    stage.sh(REPOSITORY);
    let never_ready = stage.script("dsh", "#!/bin/sh\necho $$ > ~/pid; mv ~/pid ~/held\nexec sleep 100\n");
    stage.set("DSH_BIN", never_ready);
    let held = stage.home.join("held");
    let kill_sender = |stage: &Stage| {
        let sender = Running::start(&mut stage.baton(&["run", "--worktree", "hi"]));
        until("the sender is held up", || held.exists());
        assert_ne!(living(stage), [] as [PathBuf; 0]);
        drop(sender);
        until("the worktree is gone", || living(stage).is_empty());
    };
    kill_sender(&stage);
    signal(stage.read(&held).trim(), "KILL");
    fs::remove_file(&held).unwrap();

    hold_git(&mut stage, "checkout-index --all");
    kill_sender(&stage);
    signal(stage.read(&held).trim(), "KILL");
}

#[test]
fn a_worktree_that_cannot_be_filled_fails_its_run_and_one_that_was_deleted_can_be_replaced() {
    let mut stage = Stage::with_engine();
    stage.sh(REPOSITORY);
    put_before_git(&mut stage, "read-tree --reset -u", "[ -e ~/room ] || { echo 'no room' >&2; exit 128; }");
    let first = stage.send_with(&["--worktree"], &(bash("true") + "@say done"));
    assert_contains(&stage.wait(&first, 1)["error"]["message"], "no room");
    stage.sh("touch ~/room");
    let count = bash("wc -l < main.txt") + "@result";
    let second = stage.run(&["--session", &first.session], &count);
    assert_contains(&second["reply"], "9");

    fs::remove_dir_all(second["cwd"].as_str().unwrap()).unwrap();
    assert_contains(stage.refused(&["send", "--session", &first.session, "hi"], 2, "bad_folder"), "discard");
    stage.json(&["merge", "--discard", &first.id]);
    assert_contains(&stage.run(&["--session", &first.session], &count)["reply"], "9");
}

on_both_backends! {
    fn a_session_goes_on_after_a_merge_or_discard_in_a_fresh_worktree_and_stays_with_its_project(stage) {
        stage.sh(REPOSITORY);
        let first = stage.run(&["--worktree"], &bash("echo 1 > one"));
        let (path, first) = (first["cwd"].clone(), Sent::from(&first));
        stage.json(&["merge", &first.id]);
        stage.refused(&["send", "--session", &first.session, "--model", "wrong", "hi"], 2, "unknown_model");
        assert_eq!(living(stage), [] as [PathBuf; 0]);
        assert_eq!(pluck(&stage.json(&["sessions", "--cwd", "."])["sessions"], "session_id"), json!([first.session]));

        stage.sh("echo later >> one");
        let second = stage.wait(&stage.send_to(&first, &(bash("cat one; echo 2 > two") + "@result")), 0);
        assert_eq!((&second["cwd"], second["reply"].as_str().unwrap().trim()), (&path, "1\nlater"));
        let second = Sent::from(&second);
        stage.refused(&["merge", &first.id], 1, "no_worktree");
        stage.json(&["merge", "--discard", &second.id]);

        let mut outcomes = vec!["discarded", "merged"];
        if stage.window.is_some() {
            stage.person(json!(["type", first.session, "queue", bash("ls > seen") + "@say typed and done"]));
            until("the person's turn has worked", || PathBuf::from(path.as_str().unwrap()).join("seen").exists());
            let typed = Sent::from(&stage.json(&["runs", "--cwd", "."])["runs"][0]);
            until("its work is merged", || stage.baton(&["merge", &typed.id]).output().unwrap().status.success());
            assert_eq!(stage.read("seen"), "AGENTS.md\ndocs\nmain.txt\none\nseen\n");
            outcomes.insert(0, "merged");
        }
        assert_eq!(pluck(&stage.json(&["runs", "--cwd", "."])["runs"], "outcome"), json!(outcomes));
        assert!(!stage.project.join("two").exists());
    }
}
