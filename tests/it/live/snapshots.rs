//! What a result says that no patch shows, what it does not claim, and the disk that all this takes.

use super::*;

const REPOSITORY: &str =
    "git init -qb main; seq 9 > main.txt; echo old > old.txt; printf '.env\\ndata/\\n' > .gitignore
                          git add .; git commit -qm first; mkdir data; echo 1 > data/rows; echo K=1 > .env";

#[test]
fn a_result_and_a_diff_name_what_the_patch_does_not_hold() {
    let stage = Stage::with_engine();
    stage.sh(REPOSITORY);
    let mut mcp = Mcp::new(&stage);
    let mut diff = |run: &Sent| mcp.call("dsh_diff", json!({"run_id": run.id})).text;

    let ignored = stage.send(&bash("rm -r data; echo K=2 > .env"));
    let changes = json!({"files": [], "ignored": [".env", "data/"], "ignored_deleted": ["data/"]});
    assert_eq!(stage.wait(&ignored, 0)["changes"], changes);
    let named = "ignored files changed: data/ (deleted), .env";
    let printed = stage.baton(&["diff", &ignored.id]).finish().exits(0);
    assert_eq!(printed.stdout, "");
    for said in [printed.stderr, diff(&ignored), stage.baton(&["wait", &ignored.id]).finish().exits(0).stderr] {
        assert!(said.contains(named) && !said.contains("no files changed"), "{said}");
    }

    stage.sh("echo mine >> main.txt");
    let switched = stage.baton(&["run", &bash("git stash && git checkout -b worker")]).finish().exits(0);
    assert_contains(switched.stderr, "in git: switched from main to worker; changed the stash\n");

    let binary =
        Sent::from(&stage.run(&[], &bash("(printf '\\0'; head -c 299999 /dev/urandom) > a.bin; echo fix >> main.txt")));
    let shown = diff(&binary);
    assert!(shown.contains("Binary file a.bin: 300000 bytes\n") && shown.ends_with("+fix\n"), "{shown}");
    stage.sh(&format!(
        "'{}' diff {} | git apply --reverse; test ! -e a.bin",
        env!("CARGO_BIN_EXE_dsh-baton"),
        binary.id
    ));

    assert_eq!(diff(&Sent::from(&stage.run(&[], &bash("true")))), "no files changed");
    stage.sh("cp .git/index ../index; echo damaged > .git/index");
    let blind = stage.run(&[], &(script::write("data/key", "SECRET") + &bash("rm old.txt")));
    assert_eq!(blind["changes"]["partial"], true);
    let blind = Sent::from(&blind);
    assert_contains(stage.refused(&["diff", &blind.id], 1, "failed"), "index");
    assert_contains(diff(&blind), "cannot tell all that");
}

#[test]
fn a_run_is_not_credited_with_the_work_of_others() {
    let stage = Stage::with_engine();
    stage.sh(REPOSITORY);
    let at_work = |run: &Sent| until("its tool has run", || stage.status(run)["commands"][0]["exit"] == 0);

    let reader = stage.send_with(&["--permission", "read-only"], &(bash("cat main.txt") + &stage.hold("read")));
    at_work(&reader);
    stage.sh("echo mine >> old.txt");
    stage.open("read");
    assert_eq!(stage.wait(&reader, 0)["changes"], json!({"files": []}));

    let allowed = stage.send_with(&["--permission", "read-only", "--attended"], &escalate("touch allowed"));
    stage.reaches(&allowed, "needs_input");
    stage.json(&["answer", &allowed.id, "--approve"]);
    assert_eq!(pluck(&stage.wait(&allowed, 0)["changes"]["files"], "path"), json!(["allowed"]));

    let other =
        Sent::from(&stage.run(&["--worktree"], &bash("sed -i.bak s/^1$/one/ main.txt; mv main.txt.bak merged")));
    let own = stage.send(&(bash("echo 10 >> main.txt") + &stage.hold("merged")));
    at_work(&own);
    stage.json(&["merge", &other.id]);
    stage.open("merged");
    assert_eq!(stage.wait(&own, 0)["changes"], json!({"files": [{"path": "main.txt", "added": 1, "deleted": 0}]}));

    let slow = stage.send(&(bash("touch named") + &script::write("written", "x") + &stage.hold("shared")));
    until("it has written", || stage.project.join("written").exists());
    let busy = stage.run(&[], &bash("seq 30 | sed s/^/f/ | xargs touch"));
    stage.open("shared");
    let changes = &stage.wait(&slow, 0)["changes"];
    let files = changes["files"].as_array().unwrap();
    assert_eq!(pluck(&json!(files[..2]), "path"), json!(["named", "written"]));
    assert_eq!(
        files.iter().map(|file| file["shared"] == true).collect::<Vec<_>>(),
        [&[false; 2][..], &[true; 20]].concat()
    );
    assert_eq!([&changes["files_total"], &changes["shared_with"]], [&json!(32), &json!([busy["run_id"]])]);
}

#[test]
fn a_run_whose_harness_was_killed_still_has_its_changes_and_commands() {
    let mut stage = Stage::with_engine();
    stage.sh(REPOSITORY);
    let talker = stage.send(&stage.hold("never"));
    let run =
        stage.send(&(bash("rm old.txt") + &bash(&format!("touch .env.new; {}", shell_until(&stage.gate("never"))))));
    until("it is in its second command", || stage.project.join(".env.new").exists());
    stage.restart("KILL");
    let ended = stage.wait(&run, 4);
    assert_eq!(pluck(&ended["changes"]["files"], "path"), json!([".env.new", "old.txt"]));
    assert_eq!(pluck(&ended["commands"], "exit"), json!([0, null]));
    assert_contains(&ended["changes"]["note"], "after Harness had died");
    assert_contains(&ended["error"]["message"], "is still there");
    assert_eq!(stage.wait(&talker, 4)["changes"], json!({"files": []}));

    stage.sh("touch mine");
    assert_eq!(stage.status(&run)["changes"], ended["changes"]);
    assert_contains(stage.baton(&["diff", &run.id]).succeed(), "\n-old");
    stage.json(&["undo", "--force", &run.id]);
    assert_eq!(stage.sh("git status --short"), "?? mine");
}

#[test]
fn clean_removes_unchanged_worktrees_and_old_files_and_lists_the_rest() {
    let stage = Stage::with_engine();
    stage.sh(REPOSITORY);
    let stale = stage.write(stage.baton_home().join("ignored/stale"), "");
    fs::File::options().write(true).open(&stale).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let [talked, edited, noted] = ["@say hi".into(), bash("echo 10 >> main.txt"), bash("echo K=3 > .env")]
        .map(|task| stage.run(&["--worktree"], &task));
    let working = stage.send_with(&["--worktree"], &stage.hold("go"));
    let home = stage.baton_home();
    until("the engine has pruned, which would otherwise take what is meant for clean", || !stale.exists());
    stage.sh(&format!(
        "cd '{}'; mkdir -p snapshots/1-old ignored/old ignored/new worktrees/stray; touch -t 202001010000 ignored/old
         head -c 2000000 /dev/urandom > snapshots/1-old/object",
        home.display()
    ));
    let doctor = stage.baton(&["doctor"]).finish().stdout;
    assert!(doctor.contains(" MB in ") && doctor.contains("with 4 worktrees; `dsh-baton clean`"), "{doctor}");

    let path = |run: &Value| std::path::PathBuf::from(run["cwd"].as_str().unwrap());
    let needless = [home.join("snapshots/1-old"), home.join("ignored/old"), path(&talked)];
    let plan = stage.baton(&["clean", "--dry-run"]).succeed();
    assert!(plan.contains("Would free 2.") && needless.iter().all(|path| path.exists()), "{plan}");
    let cleaned = stage.json(&["clean"]);
    assert_eq!(pluck(&cleaned["removed"], "path"), json!(needless));
    assert!(cleaned["freed_bytes"].as_u64().unwrap() > 2_000_000 && !needless.iter().any(|path| path.exists()));
    let why = |run: &Value| {
        cleaned["kept"].as_array().unwrap().iter().find(|kept| kept["run_id"] == *run).unwrap()["why"].clone()
    };
    assert_eq!(why(&edited["run_id"]), "1 changed file is not merged");
    assert_eq!(why(&noted["run_id"]), "it has new ignored files: .env");
    assert_eq!(why(&json!(working.id)), "its session is at work");
    assert_contains(why(&Value::Null), "no record");
    assert!(home.join("ignored/new").exists());

    stage.open("go");
    stage.wait(&working, 0);
    stage.json(&["merge", &Sent::from(&edited).id]);
    assert_eq!(stage.sh("git status --short"), " M main.txt");
}
