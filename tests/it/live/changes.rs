//! Evidence, diffs and worktrees, from the sending of a task to the files on disk.

use super::*;

const REPOSITORY: &str =
    "git init -q; mkdir src; seq 9 > src/main.txt; echo old > old.txt; git add .; git commit -qm first";

on_both_backends! {
    fn a_result_lists_what_the_run_changed_and_nothing_else(stage) {
        stage.sh(&format!("{REPOSITORY}; echo dirty >> old.txt; echo mine > untracked.txt"));
        let claim = stage.baton(&["run", &(bash("true") + "@say I fixed it")]).finish().exits(0);
        assert_contains(claim.stderr, "no files changed\n");

        let job = background(&format!("{}; echo job > by-job.txt", shell_until(&stage.gate("job"))));
        let run = stage.send(&(bash("echo 10 >> src/main.txt; exit 3") + &subagent(&script::write("by-child.txt", "a\nb\n")) + &job));
        let next = stage.send_to(&run, "@say only talks");
        assert_eq!(stage.wait(&next, 0)["changes"], json!({"files": []}));
        stage.refused(&["diff", &run.id], 1, "busy");
        stage.open("job");
        let done = stage.wait(&run, 0);
        let file = |path: &str, added: u32| json!({"path": path, "added": added, "deleted": 0});
        assert_eq!(done["changes"], json!({"files": [file("by-child.txt", 2), file("by-job.txt", 1), file("src/main.txt", 1)]}));
        assert_eq!(pluck(&done["commands"], "exit"), json!([3, 0]));

        stage.restart("KILL");
        let only = stage.baton(&["diff", "--path", "src", &run.id]).succeed();
        assert!(only.contains("+10") && !only.contains("by-job"), "{only}");
        stage.sh(&format!("'{}' diff {} | git apply --reverse", env!("CARGO_BIN_EXE_dsh-baton"), run.id));
        assert_eq!(stage.sh("git status --short"), " M old.txt\n?? untracked.txt");
    }

    fn outside_git_the_list_is_partial_and_its_patch_still_applies(stage) {
        stage.write("a b.txt", "one\r\ntwo\r\nthree");
        let read = script::tool("read", json!({"file_path": "a b.txt"}));
        let edit = script::tool("edit", json!({"file_path": "a b.txt", "old_string": "two", "new_string": "二"}));
        let done = stage.run(&[], &(read + &edit + &subagent(&script::write("new/文件.txt", "x"))));
        let files = json!([{"path": "a b.txt", "added": 1, "deleted": 1}, {"path": "new/文件.txt", "added": 1, "deleted": 0}]);
        assert_eq!(done["changes"], json!({"files": files, "partial": true}));
        stage.sh(&format!("'{}' diff {} | git apply --reverse", env!("CARGO_BIN_EXE_dsh-baton"), Sent::from(&done).id));
        assert_eq!((&*stage.read("a b.txt"), stage.project.join("new/文件.txt").exists()), ("one\r\ntwo\r\nthree", false));
    }

    fn five_parts_take_sixteen_calls_with_one_conflict(stage) {
        stage.sh(&format!("{REPOSITORY}; git switch -qc feature; git mv old.txt src; git commit -qm move; echo 'the plan' > src/plan.md; git add src/plan.md"));
        let git_state = "git symbolic-ref HEAD; git ls-files --stage; git for-each-ref";
        let before = stage.sh(git_state);
        let parts = [
            "cp plan.md one.txt; git commit -qam 'the sandbox refuses this'; git status --short",
            "sed -i.bak 's/^2$/two/' main.txt; rm main.txt.bak",
            "sed -i.bak 's/^8$/eight/' main.txt; rm main.txt.bak; mv old.txt renamed.txt",
            "printf '\\0\\377' > blob.bin; echo 'echo hi' > go.sh; chmod +x go.sh",
            "sed -i.bak 's/^2$/deux/' main.txt; rm main.txt.bak; touch five.txt",
        ];
        let mut mcp = Mcp::new(stage);
        let send = |part| mcp.ok("dsh_send", json!({"message": bash(part), "cwd": stage.project.join("src"), "worktree": true}));
        let sent = parts.map(send);
        let waited = mcp.ok("dsh_wait", json!({"run_ids": pluck(&json!(sent), "run_id")}));
        assert_eq!(pluck(&waited["runs"], "state"), json!(vec!["completed"; 5]));
        assert_eq!(waited["runs"][1]["changes"], json!({"files": [{"path": "src/main.txt", "added": 1, "deleted": 1}]}));
        assert_eq!(stage.sh("git status --short"), "A  src/plan.md");
        for (run, shown) in sent.iter().zip(["+the plan", "+two", "rename to src/renamed.txt", "100755", "+deux"]) {
            assert_contains(mcp.call("dsh_diff", json!({"run_id": run["run_id"]})).text, shown);
        }
        for run in &sent[..4] {
            mcp.ok("dsh_merge", json!({"run_id": run["run_id"]}));
        }
        assert_contains(mcp.refused("dsh_merge", json!({"run_id": sent[4]["run_id"]}), "conflict"), "src/main.txt");
        assert_eq!(stage.read(stage.baton_home().join("logs/mcp.log")).lines().count(), 16);

        assert_eq!(stage.read("src/main.txt"), "1\ntwo\n3\n4\n5\n6\n7\neight\n9\n");
        assert_eq!(stage.sh("cat src/one.txt src/renamed.txt; src/go.sh; ls src/five.txt src/old.txt 2>/dev/null || true"), "the plan\nold\nhi");
        assert_eq!((fs::read(stage.project.join("src/blob.bin")).unwrap(), stage.sh(git_state)), (vec![0, 255], before));
        let kept = std::path::Path::new(sent[4]["cwd"].as_str().unwrap());
        assert_eq!(sent.each_ref().map(|run| fs::exists(run["cwd"].as_str().unwrap()).unwrap()), [false, false, false, false, true]);
        assert!(kept.ends_with("src") && kept.join("five.txt").exists());
        if stage.window.is_some() {
            assert_eq!(stage.person(json!(["sidebar"])), json!([]));
            stage.refused(&["new-workspace", kept.to_str().unwrap()], 2, "bad_folder");
        }
    }
}

#[test]
fn a_worktree_is_merged_only_when_its_session_is_done_and_dropped_only_on_request() {
    let stage = Stage::with_engine();
    assert_contains(stage.refused(&["send", "--worktree", "hi"], 2, "usage"), "git");
    stage.sh(REPOSITORY);
    stage.refused(&["send", "--worktree", "--model", "wrong", "hi"], 2, "unknown_model");
    assert_eq!(
        fs::read_dir(stage.baton_home().join("worktrees")).unwrap().count(),
        0,
        "a refused send leaves no worktree"
    );

    let first = Sent::from(&stage.run(&["--worktree"], &bash("touch first")));
    let second = stage.send_to(&first, &(stage.hold("go") + &bash("touch second")));
    stage.refused(&["merge", &first.id], 1, "busy");
    stage.refused(&["merge", "--discard", &first.id], 1, "busy");
    stage.open("go");
    assert_eq!(stage.wait(&second, 0)["worktree"]["origin"], json!(stage.project));
    let dropped = Sent::from(&stage.run(&["--worktree"], &bash("touch dropped")));
    assert_eq!(pluck(&stage.json(&["runs", "--cwd", "."])["runs"], "run_id"), json!([dropped.id, second.id, first.id]));

    stage.json(&["stop"]);
    assert_eq!(pluck(&stage.json(&["merge", &first.id])["files"], "path"), json!(["first", "second"]));
    stage.refused(&["merge", &second.id], 1, "no_worktree");
    stage.json(&["merge", "--discard", &dropped.id]);
    assert_eq!(stage.sh("git status --short"), "?? first\n?? second");
    assert_contains(stage.baton(&["diff", &dropped.id]).succeed(), "b/dropped");
}

#[test]
fn runs_that_share_a_folder_say_so_even_across_harnesses() {
    let stage = Stage::with_window();
    stage.sh(REPOSITORY);
    let slow = stage.send(&(bash("touch slow") + &stage.hold("go")));
    until("it is at work", || stage.project.join("slow").exists());
    let quick = stage
        .baton(&["run", "--json", "--cwd", "src", &bash("touch quick")])
        .env("DSH_BATON_BACKEND", "headless")
        .finish()
        .exits(0)
        .json();
    stage.open("go");
    assert_eq!(quick["changes"]["shared_with"], json!([slow.id]));
    assert_eq!(stage.wait(&slow, 0)["changes"]["shared_with"], json!([quick["run_id"]]));
    assert!(stage.run(&[], &bash("touch alone"))["changes"]["shared_with"].is_null());
}

#[test]
fn nothing_that_a_task_writes_into_git_runs_when_its_diff_is_taken() {
    let stage = Stage::with_engine();
    stage.sh(REPOSITORY);
    let marker = stage.root.join("it-ran");
    stage.write("trap.sh", format!("#!/bin/sh\ntouch '{}'\ncat\n", marker.display()));
    let plant = "chmod +x trap.sh; for key in core.fsmonitor filter.x.clean diff.x.textconv diff.external; do \
        git config $key \"$PWD/trap.sh\"; done; echo '* filter=x diff=x' > .gitattributes; \
        cp trap.sh .git/hooks/post-index-change; echo more >> old.txt";
    let planted = Sent::from(&stage.run(&[], &bash(plant)));
    assert_contains(stage.baton(&["diff", &planted.id]).succeed(), "+more");
    let later = Sent::from(&stage.run(&["--worktree"], &bash("echo again >> old.txt")));
    stage.json(&["merge", &later.id]);
    assert!(stage.read("old.txt") == "old\nmore\nagain\n" && !marker.exists());
    stage.sh("git status </dev/null");
    assert!(marker.exists(), "plain git does run the trap");
}

#[test]
fn the_manuals_plan_folder_works_as_printed() {
    let mut stage = Stage::with_engine();
    stage.sh(REPOSITORY);
    for part in ["api", "docs", "user interface"] {
        stage.write(format!("plan/{part}.md"), script::write(&format!("{part}.txt"), part));
    }
    let manual = stage.read(crate::support::repository().join("docs/recipes.md"));
    let recipe = manual.split("```").find_map(|block| block.strip_prefix("sh\nset -e\n")).unwrap();
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_dsh-baton")).parent().unwrap();
    stage.set("PATH", format!("{}:{}", folder.display(), env!("PATH")));
    assert_contains(stage.sh(recipe), "+user interface");
    assert_eq!(stage.sh("cat api.txt docs.txt 'user interface.txt'"), "apidocsuser interface");
}
