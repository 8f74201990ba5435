//! The send option `merge`, `merge --resolve`, catching up for a follow-up, and undo.

use super::*;

const REPOSITORY: &str = "git init -q; echo start > log; seq 9 > a.txt; git add .; git commit -qm first";
const BOTH_SIDES: &str = "grep -v '^[<=>]' log > t; mv t log";

/// A script that does `work`, and settles any conflict in `log` by keeping both sides.
fn worker(work: &str) -> String {
    format!("{}@say worked\n@on conflicts with\n{}@say resolved", bash(work), bash(BOTH_SIDES))
}

/// How often a run's check has run.
fn checks(stage: &Stage, run: &Sent) -> usize {
    stage.baton(&["logs", &run.id]).succeed().matches("> check:").count()
}

/// A check that waits, the `nth` time that it runs, until its gate of that number opens.
fn check_held_at(stage: &Stage, name: &str) -> String {
    let gate = stage.gate(name);
    format!("echo >> .count.log; n=$(grep -c '' .count.log); until [ -e '{}'$n ]; do sleep 0.02; done", gate.display())
}

fn open_check(stage: &Stage, name: &str, nth: usize) {
    stage.write(format!("{}{nth}", stage.gate(name).display()), "");
}

fn reaches_check(stage: &Stage, run: &Sent, nth: usize) {
    until("the check runs", || {
        assert!(stage.status(run)["error"].is_null(), "{}", stage.status(run));
        checks(stage, run) == nth
    });
}

on_both_backends! {
    fn five_tasks_that_append_to_one_file_all_land(stage) {
        stage.sh(REPOSITORY);
        let options = ["--merge", "--check", "! grep '^[<=>]' log"];
        let script = |n| stage.hold("go") + &worker(&format!("echo {n} >> log; echo {n} > {n}.txt"));
        let send = |n| stage.send_with(&options, &script(n));
        let runs = [1, 2, 3, 4, 5].map(send);
        stage.open("go");
        for (run, n) in runs.iter().zip(1..) {
            let done = stage.wait(run, 0);
            assert_eq!((&done["outcome"], &done["origin"]), (&json!("merged"), &json!(stage.project)));
            assert!(done["check"]["passed"] == true && done["worktree"].is_null() && done["unchecked_with"].is_null());
            let own = json!([format!("{n}.txt"), "log".into()].map(|path| json!({"path": path, "added": 1, "deleted": 0})));
            assert_eq!(done["changes"]["files"], own, "what came in is not the run's");
        }
        assert_eq!(stage.sh("echo $(sort log)"), "1 2 3 4 5 start");
        assert_eq!(stage.json(&["runs", "--cwd", "."])["runs"].as_array().unwrap().len(), 5);

        let ids = runs.each_ref().map(|run| run.id.as_str());
        assert_eq!(stage.baton(&["diff"]).args(ids).succeed().matches("diff --git").count(), 6);
        stage.baton(&["undo"]).args(ids).succeed();
        assert_eq!((&*stage.sh("git status --short"), &stage.status(&runs[0])["outcome"]), ("", &json!("undone")));
        assert_contains(stage.baton(&["undo", ids[0]]).succeed(), "undone already");
    }
}

#[test]
fn what_lands_has_passed_the_check_together() {
    let stage = Stage::with_engine();
    stage.sh(REPOSITORY);
    let options = ["--merge", "--check", "if [ -e x ] && [ -e y ]; then echo x and y clash; exit 1; fi"];
    let send = |gate: &str, work| stage.send_with(&options, &(stage.hold(gate) + &bash(work)));
    let (first, second) = (send("first", "touch x; echo {} > package.json"), send("second", "touch y"));
    let third = send("third", "touch z");
    stage.open("first");
    stage.wait(&first, 0);
    assert_eq!(checks(&stage, &first), 1, "an unchanged tree is not checked again");

    stage.open("second");
    let failed = stage.wait(&second, 1);
    assert!(failed["error"]["code"] == "check_failed" && failed["worktree"].is_object(), "{failed}");
    assert!(
        ["x and y clash", "These files changed: package.json, x", "lock file"].iter().all(|told| stage.model_saw(told))
    );
    stage.refused(&["merge", &second.id], 1, "check_failed");

    let calls = stage.requests().len();
    stage.open("third");
    stage.wait(&third, 0);
    assert_eq!((stage.requests().len() - calls, checks(&stage, &third)), (1, 2), "only its own closing text");
    assert_eq!(stage.sh("echo $(git status --short)"), "?? package.json ?? x ?? z");
    assert_eq!(stage.json(&["merge", "--force", &second.id])["checked"], false);

    stage.sh("rm y");
    let elsewhere = send("branch", "touch w");
    stage.sh("git checkout -qb release; touch later");
    stage.open("branch");
    let failed = stage.wait(&elsewhere, 1);
    assert_eq!(failed["error"]["code"], "branch_changed");
    assert!(!std::path::Path::new(failed["cwd"].as_str().unwrap()).join("later").exists());
    let calls = stage.requests().len();
    assert_eq!(stage.json(&["merge", "--resolve", "--force", &elsewhere.id])["check"]["passed"], true);
    assert_eq!((stage.requests().len(), &*stage.sh("ls w")), (calls, "w"));
}

#[test]
fn the_users_edits_during_the_check_are_kept_and_a_run_that_stops_gives_up_its_turn() {
    let mut stage = Stage::with_engine();
    stage.sh(&format!("echo '*.log' > .gitignore; {REPOSITORY}"));
    // Returns once the run holds the queue, in the check after its catching up.
    let send = |stage: &Stage, name: &str, work: &str| {
        let run = stage.send_with(&["--merge", "--check", &check_held_at(stage, name)], &bash(work));
        reaches_check(stage, &run, 1);
        stage.sh(&format!("touch before-{name}"));
        open_check(stage, name, 1);
        reaches_check(stage, &run, 2);
        run
    };
    let run = send(&stage, "elsewhere", "echo task >> log");
    for nth in [2, 3] {
        reaches_check(&stage, &run, nth);
        stage.sh(&format!("touch during-{nth}"));
        open_check(&stage, "elsewhere", nth);
    }
    assert_eq!(stage.wait(&run, 0)["unchecked_with"], json!(["during-3"]));

    let run = send(&stage, "same", "echo task >> a.txt");
    for nth in [2, 3, 4] {
        reaches_check(&stage, &run, nth);
        stage.sh(&format!("(echo user {nth}; cat a.txt) > t; mv t a.txt"));
        open_check(&stage, "same", nth);
    }
    assert_eq!(stage.wait(&run, 1)["error"]["code"], "checkout_busy");
    assert_eq!(stage.json(&["merge", &run.id])["unchecked_with"], json!(["a.txt"]));
    assert_eq!(stage.sh("grep -c user a.txt; tail -n 1 a.txt"), "3\ntask");

    let holder = send(&stage, "cancelled", "touch cancelled");
    let [dropped, next] =
        ["dropped", "next"].map(|name| stage.send_with(&["--merge"], &bash(&format!("touch {name}"))));
    until("they queue", || [&dropped, &next].iter().all(|run| stage.status(run)["phase"] == "merging"));
    stage.json(&["cancel", &dropped.id]);
    assert_eq!(stage.json(&["merge", &dropped.id])["merged"], true, "a plain merge does not queue");
    stage.json(&["cancel", &holder.id]);
    stage.wait(&next, 0);
    assert!(stage.wait(&holder, 4)["worktree"].is_object() && !stage.project.join("cancelled").exists());

    let killed = send(&stage, "killed", "touch killed");
    stage.restart("KILL");
    stage.run(&["--merge"], &bash("touch after"));
    assert_eq!(pluck(&stage.json(&["merge", "--force", &killed.id])["files"], "path"), json!(["killed"]));
}

#[test]
fn a_cancel_waits_for_the_write_and_a_typed_follow_up_catches_up() {
    let mut stage = Stage::with_engine();
    stage.sh(REPOSITORY);
    let (reached, gate) = (stage.root.join("reached"), stage.gate("write"));
    let pause =
        format!("case $* in *--prefix=.dsh-baton*) touch '{}'; {};; esac", reached.display(), shell_until(&gate));
    super::interrupted::before_git(&mut stage, &pause);
    stage.open_window();
    let behind = Sent::from(&stage.run(&["--worktree"], &bash("echo two >> log")));
    let run = stage.send_with(&["--merge"], &bash("echo one >> log"));
    until("it writes", || reached.exists());
    let mut cancel = Running::start(&mut stage.baton(&["cancel", &run.id]));
    until("the turn is stopped", || stage.person(json!(["idle", run.session])) == true);
    assert!(!cancel.has_ended());
    stage.open("write");
    cancel.finish().exits(0);
    assert_eq!((&stage.wait(&run, 0)["outcome"], &*stage.read("log")), (&json!("merged"), "start\none\n"));

    stage.refused(&["merge", &behind.id], 1, "conflict");
    stage.person(json!(["type", behind.session, "queue", bash(BOTH_SIDES) + "@say typed"]));
    until("it has answered", || stage.baton(&["read", &behind.session]).succeed().ends_with("typed"));
    until("it is idle", || stage.person(json!(["idle", behind.session])) == true);
    stage.json(&["merge", &behind.id]);
    assert_eq!(stage.read("log"), "start\ntwo\none\n");
}

#[test]
fn a_conflict_goes_to_the_worker_by_a_follow_up_or_by_resolve() {
    let stage = Stage::with_engine();
    stage.sh(REPOSITORY);
    let send = |line: &str| Sent::from(&stage.run(&["--worktree"], &worker(&format!("echo {line} >> log"))));
    let [first, second, third, fourth] = ["one", "two", "three", "four"].map(send);
    let stubborn = Sent::from(&stage.run(&["--worktree"], &bash("echo never >> log")));
    let apart = Sent::from(&stage.run(&["--worktree"], &bash("rm a.txt")));
    let talk = Sent::from(&stage.run(&["--session", &apart.session], "@say only talks"));
    assert_contains(stage.baton(&["diff", &talk.id]).succeed(), "deleted file");
    assert_eq!(stage.baton(&["diff", "--own", &talk.id]).succeed(), "");

    let merged = stage.baton(&["merge", "--json", &first.id, &second.id, &talk.id]).finish().exits(1).json();
    assert_eq!(pluck(&merged["runs"], "merged"), json!([true, false, true]));
    assert_contains(merged["runs"][1]["conflicts"][0]["hunk"].as_str().unwrap(), "one\n=======\ntwo\n");
    let follow_up = stage.run(&["--session", &second.session], &bash(BOTH_SIDES));
    assert!(stage.model_saw("Your work conflicts with"));
    assert_eq!(pluck(&follow_up["changes"]["files"], "path"), json!(["log"]));
    stage.json(&["merge", &second.id]);

    assert_eq!(stage.json(&["merge", "--resolve", &third.id])["reply"], "resolved");
    let mut mcp = Mcp::new(&stage);
    let sent = mcp.ok("dsh_merge", json!({"run_ids": [fourth.id], "resolve": true}));
    let waited = mcp.ok("dsh_wait", json!({"run_ids": pluck(&sent["runs"], "run_id")}));
    assert_eq!(
        (&waited["runs"][0]["outcome"], &stage.status(&fourth)["outcome"]),
        (&json!("merged"), &json!("merged"))
    );
    let failed = stage.baton(&["merge", "--resolve", "--json", &stubborn.id]).finish().exits(1).json();
    assert_eq!((&failed["error"]["code"], &failed["conflicts"][0]["path"]), (&json!("conflict"), &json!("log")));
    assert_eq!(stage.sh("echo $(sort log)"), "four one start three two");

    // A later worktree at the same path is not the earlier run's.
    let later = Sent::from(&stage.run(&["--session", &first.session], &bash("touch later")));
    stage.refused(&["merge", &first.id], 1, "no_worktree");
    assert!(!stage.baton(&["diff", &first.id]).succeed().contains("later"));
    let again = stage.send_with(&["--session", &first.session, "--merge"], &(stage.hold("go") + &bash("touch again")));
    let queued = stage.send_to(&first, &bash("test -e again && touch queued"));
    stage.open("go");
    assert_eq!(
        (&stage.wait(&again, 0)["outcome"], &stage.status(&later)["outcome"]),
        (&json!("merged"), &json!("merged"))
    );
    assert!(stage.wait(&queued, 0)["outcome"].is_null());
    assert_eq!(pluck(&stage.json(&["merge", &queued.id])["files"], "path"), json!(["queued"]));
}

#[test]
fn a_run_in_the_checkout_is_undone_but_for_what_git_ignores() {
    let mut stage = Stage::with_engine();
    stage.sh(&format!("echo .env > .gitignore; {REPOSITORY}; echo K=1 > .env; echo mine > notes.md"));
    let run = Sent::from(&stage.run(&[], &bash("echo 10 >> a.txt; rm notes.md; echo K=22 > .env")));
    stage.sh("(echo 0; cat a.txt) > t; mv t a.txt");
    let undone = Mcp::new(&stage).ok("dsh_undo", json!({"run_id": run.id}));
    assert_eq!((&undone["what"], &undone["not_restored"]), (&json!("run"), &json!([".env"])));
    assert_eq!(stage.sh("echo $(cat a.txt notes.md)"), "0 1 2 3 4 5 6 7 8 9 mine");
    assert_eq!(
        (&stage.json(&["undo", &run.id])["undone"], &stage.status(&run)["outcome"]),
        (&json!(false), &json!("undone"))
    );

    let slow = stage.send(&(bash("touch slow") + &stage.hold("go")));
    until("it is at work", || stage.project.join("slow").exists());
    stage.refused(&["undo", &slow.id], 1, "busy");
    stage.run(&[], &bash("touch quick"));
    stage.open("go");
    stage.wait(&slow, 0);
    stage.refused(&["undo", &slow.id], 1, "shared");
    assert_eq!(stage.json(&["undo", "--force", &slow.id])["undone"], true);

    stage.refused(&["send", "--merge", "--session", &run.session, "hi"], 2, "usage");
    stage.set("DSH_BATON_MAX_PERMISSION", "read-only");
    let mut mcp = Mcp::new(&stage);
    mcp.refused("dsh_send", json!({"message": "hi", "cwd": stage.project, "merge": true}), "permission_ceiling");
    mcp.refused("dsh_undo", json!({"run_id": run.id}), "permission_ceiling");
}
