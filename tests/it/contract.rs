//! The binary and the plugin declare what crosses the socket each in its own language. These hold the two together.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::support::mcp::Mcp;
use crate::support::{World, repository};

/// The properties of a JSDoc type in the plugin's source.
fn properties(file: &str, name: &str) -> BTreeSet<String> {
    let source = fs::read_to_string(repository().join("host-plugin").join(file)).unwrap();
    let (_, rest) = source.split_once(&format!("@typedef {{object}} {name}")).unwrap();
    let lines = rest.split_once("*/").unwrap().0.lines().filter(|line| line.contains("@property"));
    let name_in = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        let mut depth = 0;
        let type_end = words.iter().position(|word| {
            depth += word.matches('{').count() as i32 - word.matches('}').count() as i32;
            word.ends_with('}') && depth == 0
        });
        words[type_end.unwrap() + 1].trim_matches(['[', ']']).to_owned()
    };
    lines.map(name_in).collect()
}

fn keys(object: &Value) -> BTreeSet<String> {
    object.as_object().unwrap().keys().cloned().collect()
}

fn words(text: &str) -> BTreeSet<String> {
    text.split_whitespace().map(String::from).collect()
}

/// `tsc` holds the plugin's list to that type.
#[test]
fn the_binary_and_the_plugin_know_the_same_send_options() {
    let tools = Mcp::new(&World::new()).request("tools/list", json!({}))["result"]["tools"].clone();
    let send = tools.as_array().unwrap().iter().find(|tool| tool["name"] == "dsh_send").unwrap();
    let for_the_binary_alone = words("worktree key tasks max_parallel");
    let never_from_a_caller = words(
        "run_id sender attended tether max_permission jobs_s account binary in_worktree environment if_held resolve \
         any_branch",
    );
    assert_eq!(
        &keys(&send["inputSchema"]["properties"]) - &for_the_binary_alone,
        &properties("bridge/runs/options.js", "SendOptions") - &never_from_a_caller
    );
}

#[test]
fn a_record_with_every_field_survives_the_trip_through_the_binary() {
    let file =
        json!({"path": "b", "added": 1, "deleted": 2, "binary": true, "from": "a", "large": true, "shared": true});
    let git = json!({"branch": {"from": "main", "to": null}, "head": {"from": "a", "to": "b"}, "stash": true,
        "staged": true, "other_branches": ["side"], "settings": ["hooks"]});
    let changes = json!({"files": [file], "files_total": 2, "ignored": [".env"], "ignored_total": 2,
        "ignored_deleted": [".env"], "unchecked": ["node_modules"], "git": git, "partial": true, "note": "why",
        "shared_with": ["hrun-other"], "shared_total": 2});
    let identity = json!({"format": 1, "run_id": "hrun-full-1", "session_id": "session-1", "batch_id": "hbatch-full",
        "name": "part", "state": "failed", "backend": "acp", "fallback": "why", "host": "gone", "cwd": "/work",
        "worktree_id": "w.2", "origin": "/project", "title": "Title", "sender": "CI", "model": "m", "effort": "low",
        "permission": "read-only", "elapsed_s": 1.5, "sent_at": 1, "active_at": 2, "ended_at": 3});
    let progress = json!({"phase": "checking", "parked": true, "waiting_on": ["job: a"], "jobs_left": ["a"],
        "request": {"id": "1", "kind": "approval", "tool": "bash", "command": "ls", "cwd": "/work", "reason": "why"},
        "edited_message": "new", "human_interjections": 1, "recent": ["text"]});
    let results = json!({"reply": "text", "output": {"any": [null]}, "reply_cut": true, "changes": changes,
        "check": {"command": "false", "passed": false, "exit": 1, "attempts": 3, "tail": "end"},
        "error": {"code": "A_CODE_OF_HARNESS", "message": "why"},
        "denied": [{"tool": "bash", "command": "ls", "question": "why", "unattended": true, "sandbox": true}],
        "cleared_check": "true", "needs_install": ["package.json"], "merged_files": [file],
        "unchecked_with": ["a"], "deleted_untracked": ["b"], "set_aside": ["c"], "ignored_files_in": "/kept",
        "conflicts": [{"path": "a", "hunk": "<<<"}], "commands": [{"command": "ls", "exit": 1, "tail": "end"}],
        "commands_total": 2, "usage": {"input_tokens": 3, "cached_input_tokens": 2, "output_tokens": 1}});
    let mut record: Value =
        [identity, progress, results].iter().flat_map(|part| part.as_object().unwrap().clone()).collect();
    for (name, value) in [("RunRecord", &record), ("Changes", &changes), ("GitChanges", &git), ("FileChange", &file)] {
        assert_eq!(keys(value), properties("types.js", name), "give this test each field of {name}");
    }

    let world = World::new();
    world.write(world.baton_home().join("runs/hrun-full-1.json"), record.to_string());
    let bookkeeping = words("format host active_at worktree_id");
    record.as_object_mut().unwrap().retain(|name, _| !bookkeeping.contains(name));
    assert_eq!(world.json(&["status", "hrun-full-1"]), record);
}

/// The fixture is the plugin of version 0.4.0, without its page.
#[cfg(unix)]
#[test]
fn a_window_that_still_has_an_older_plugin_takes_plain_sends_and_names_what_it_lacks() {
    use crate::support::stage::Stage;
    use crate::support::{Succeed, assert_contains};

    let mut stage = Stage::with_engine();
    let archive = repository().join("tests/fixtures/plugin-0.4.0.tar.gz");
    stage.command("tar").arg("-xzf").arg(archive).current_dir(&stage.root).succeed();
    stage.write(stage.root.join("host-plugin/package.json"), r#"{"version": "0.4.0", "type": "module"}"#);
    let older = json!({"insert": [{"id": "older", "name": stage.root.join("host-plugin/index.js")}]});
    stage.window = Some(stage.start_window(&[json!({"id": "dsh-baton-host", "disabled": true}), older]));
    assert!(stage.card()["methods"].is_null());

    stage.sh("git init -q");
    let first = stage.run(&["--title", "Plain", "--deadline", "600"], &crate::support::script::write("a.txt", "one\n"));
    assert_eq!([&first["backend"], &first["changes"]["files"][0]["path"]], ["host", "a.txt"], "{first}");
    let session = first["session_id"].as_str().unwrap();
    assert_eq!(stage.run(&["--session", session], "again")["reply"], "echo: again");

    stage.write("tasks", "one");
    for (arguments, name) in [
        (&["send", "--check", "true", "hi"][..], "the option check"),
        (&["send", "--session", session, "--budget", "9", "hi"], "the option budget_tokens"),
        (&["send", "--batch", "tasks"], "batch"),
    ] {
        let message = stage.refused(arguments, 7, "unsupported");
        assert_contains(&message, name);
        assert_contains(&message, "restart Harness");
    }
}
