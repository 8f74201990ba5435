//! What a caller reads and does once a job has ended, above all one that did not all go well.

use super::*;

fn batch(stage: &Stage, options: &[&str], tasks: Value, exit: i32) -> (String, Vec<String>, String) {
    stage.write(stage.root.join("tasks.json"), tasks.to_string());
    let output = stage.baton(&[&["run", "--batch", "../tasks.json"], options].concat()).finish().exits(exit);
    let runs: Vec<String> = output.stdout.lines().map(|row| row.split('\t').nth(1).unwrap().into()).collect();
    let id = stage.json(&["status", &runs[0]])["batch_id"].as_str().unwrap().into();
    (id, runs, output.stdout + &output.stderr)
}

#[test]
fn a_batch_is_judged_by_the_latest_run_of_each_task() {
    let stage = Stage::with_engine();
    stage.sh("git init -q; echo base > base.txt; git add .; git commit -qm base");
    let tasks = json!([
        {"name": "mended", "message": bash("touch mended bad") + "@say I could not."},
        {"name": "spoilt", "message": bash("touch spoilt") + "@say done"},
        {"name": "half", "message": bash("touch half") + "@fail 400"},
        {"name": "red", "message": bash("touch red bad") + "@say done"},
    ]);
    let check = "test ! -e bad || { echo $PWD/bad is there; false; }";
    let (id, runs, said) = batch(&stage, &["--worktree", "--check", check, "--check-attempts", "1"], tasks, 1);
    assert_contains(&said, "not merged\tI could not.");
    assert_contains(&said, "task mended, red: error check_failed");
    assert_contains(&said, "| bad is there");
    assert!(!said.contains(" running"), "a log has a line for each task's end alone: {said}");

    stage.run(&["--session", &runs[0]], &(bash("rm bad") + "@say done"));
    for run in [&runs[1], &runs[3]] {
        stage.baton(&["run", "--session", run, &(bash("touch more") + "@fail 400")]).finish().exits(1);
    }
    let follow_up = stage.json(&["runs"])["runs"][0]["run_id"].as_str().unwrap().to_owned();
    stage.refused(&["merge", &follow_up], 1, "check_failed");
    stage.json(&["merge", "--discard", &follow_up]);

    let diff = stage.baton(&["diff", &id]).finish().exits(0);
    assert!(diff.stdout.contains("b/mended") && diff.stdout.matches("diff --git").count() == 1, "{}", diff.stdout);
    assert_contains(&diff.stderr, "task spoilt, half, red");
    let resolved = stage.baton(&["merge", "--resolve", &id]).finish().exits(1);
    assert_eq!(resolved.stderr.matches("may be half done").count(), 2, "{}", resolved.stderr);
    assert_contains(&resolved.stderr, "uncommitted: mended +0 -0");
    assert!(!resolved.stderr.contains("no files changed"), "{}", resolved.stderr);
    stage.refused(&["merge", "--resolve", &id], 1, "failed");
    assert_eq!(pluck(&stage.baton(&["merge", "--json", &id]).finish().exits(1).json()["runs"], "merged")[0], false);
    assert_eq!(stage.sh("git status --short"), "?? mended");
    assert_contains(stage.baton(&["status", &id]).succeed(), "check failed\t2 files +0 -0\tmerged later");
    assert_contains(stage.refused(&["logs", &id], 2, "usage"), "one of its runs");
    stage.json(&["undo", &runs[0]]);
    assert_contains(stage.baton(&["diff", &id]).finish().stderr, "undone since: task mended");
}

#[test]
fn a_merge_names_what_to_install_and_not_the_caches_that_tests_leave() {
    let stage = Stage::with_engine();
    stage.sh("git init -q; echo coverage > .gitignore; touch m.py; git add .; git commit -qm a");
    let check = "mkdir -p __pycache__ .pytest_cache coverage; touch coverage/a; pwd > __pycache__/m.pyc; \
                 echo '*' > .pytest_cache/.gitignore";
    let task = |file: &str| json!({"name": file, "message": bash(&format!("echo six > {file}")) + "@say done"});
    let (id, runs, said) =
        batch(&stage, &["--merge", "--check", check], json!([task("a"), task("b"), task("requirements.txt")]), 0);
    assert!(!said.contains("cache"), "{said}");
    assert_eq!(stage.sh("git status --short"), "?? a\n?? b\n?? requirements.txt");
    assert_contains(&said, "task a, b: not merged, and kept for 7 days in ");
    assert_contains(&said, "nothing was installed in the checkout");
    assert_eq!(
        pluck(&stage.json(&["status", &id])["runs"], "needs_install"),
        json!([null, null, ["requirements.txt"]])
    );
    assert_eq!(stage.json(&["status", &runs[0]])["set_aside"], json!(["coverage"]));
    assert_eq!(
        stage.baton(&["diff", &id]).finish().stderr,
        "task a, b, requirements.txt: ignored files changed: coverage/\n"
    );
    assert_contains(stage.baton(&["runs", "--limit", "1"]).succeed(), stage.project.to_str().unwrap());
}

#[test]
fn a_check_is_not_cleared_by_a_model_that_fills_in_blanks_nor_without_a_word() {
    let stage = Stage::with_engine();
    let session = stage.run(&["--check", "true"], "hi")["session_id"].clone();
    let mut mcp = Mcp::new(&stage);
    let filled =
        mcp.call("dsh_task", json!({"task": "hi", "session_id": session, "check": "", "model": "", "key": ""}));
    assert_contains(filled.text, "check `true`: passed");
    let meant = mcp.call("dsh_task", json!({"task": "hi", "session_id": session, "check": "", "model": null}));
    assert_contains(meant.text, "cleared the session's check `true`");
}

#[test]
fn a_task_that_a_crash_kept_from_starting_says_so() {
    let mut stage = Stage::with_engine();
    stage.write("tasks", json!([stage.hold("never"), "later"]).to_string());
    let sent = stage.json(&["send", "--jobs", "1", "--batch", "tasks"]);
    until("the first is at work", || !stage.requests().is_empty());
    stage.restart("KILL");
    let output = stage.baton(&["wait", sent["batch_id"].as_str().unwrap()]).finish().exits(4);
    assert_contains(&output.stderr, "task 2: error interrupted: Harness stopped before its turn came");
    assert!(output.stdout.ends_with("interrupted\t\t\t\t\n"), "{}", output.stdout);
    stage.refused(&["send", "--session", sent["run_ids"][1].as_str().unwrap(), "hi"], 2, "unknown_session");
}

#[test]
fn tasks_that_share_the_checkout_have_one_patch_and_are_undone_as_one() {
    let stage = Stage::with_engine();
    stage.sh("git init -q; echo 0 > log; touch mine; git add .; git commit -qm base");
    // Each begins before the one ahead of it has ended, and adds to the same lines.
    let task = |name: &str| {
        let work = bash(&format!("echo {name} >> log; touch {name}.txt"));
        stage.hold(&format!("begin-{name}")) + &work + &stage.hold(&format!("end-{name}")) + "@say done"
    };
    stage.write(stage.root.join("tasks"), json!(["a", "b", "c"].map(task)).to_string());
    let sent = stage.json(&["send", "--batch", "../tasks"]);
    let id = sent["batch_id"].as_str().unwrap();
    let begin = |name: &str| {
        stage.open(&format!("begin-{name}"));
        until("it has written", || stage.project.join(format!("{name}.txt")).exists());
    };
    let end = |name: &str, place: usize| {
        stage.open(&format!("end-{name}"));
        stage.json(&["wait", sent["run_ids"][place].as_str().unwrap()]);
    };
    begin("a");
    begin("b");
    end("a", 0);
    begin("c");
    end("b", 1);
    end("c", 2);
    stage.sh("echo later > mine");

    assert_contains(stage.baton(&["status", id]).succeed().lines().next().unwrap(), "2 files +2 -0 or more");
    let diff = stage.baton(&["diff", id]).finish().exits(0);
    assert_eq!((diff.stdout.matches("diff --git").count(), &*diff.stderr), (4, ""), "{}", diff.stdout);
    assert_contains(&diff.stdout, " 0\n+a\n+b\n+c\n");
    let two = [0, 1].map(|place| sent["run_ids"][place].as_str().unwrap());
    let refused = stage.baton(&["undo", "--json", two[0], two[1]]).finish().exits(1).json();
    assert_eq!(pluck(&pluck(&refused["runs"], "error"), "code"), json!(["shared", "shared"]));
    assert_eq!(pluck(&stage.json(&["undo", id])["runs"], "undone"), json!([true, true, true]));
    assert_eq!(stage.sh("git status --short"), " M mine");
    assert_eq!(pluck(&stage.json(&["undo", id])["runs"], "undone"), json!([false, false, false]));
}
