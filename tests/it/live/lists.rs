//! Filtered lists, and that the socket gives what the MCP tools do.

use std::path::Path;

use super::*;

fn ask(socket: &Path, method: &str, params: Value) -> Value {
    exchange(socket, &json!({"id": 1, "method": method, "params": params}).to_string())
}

/// Runs of every kind: some in a window, and the unfinished ones in an engine beside it.
struct Morning {
    merged: Sent,
    unmerged: Sent,
    failed: Sent,
    asking: Sent,
    parked: Sent,
    working: Sent,
}

fn morning(stage: &mut Stage) -> Morning {
    stage.sh("git init -q && echo one > a.txt && git add . && git commit -qm first");
    let edit = |name: &str| script::write(name, "x") + "@say über";
    let merged = Sent::from(&stage.run(&["--worktree"], &edit("merged.txt")));
    stage.json(&["merge", &merged.id]);
    let first = Sent::from(&stage.run(&["--worktree"], &edit("kept.txt")));
    let unmerged = Sent::from(&stage.run(&["--session", &first.session], "@cached 40\n@say more"));
    let failed = stage.send("@fail 401");
    stage.wait(&failed, 1);

    stage.set("DSH_BATON_BACKEND", "headless");
    let asking = stage.send_with(&["--attended", "--cwd", ".."], &escalate("true"));
    stage.reaches(&asking, "needs_input");
    let stopped = stage.send(&stage.hold("never"));
    let parked = stage.send_to(&stopped, "later");
    stage.json(&["cancel", &stopped.id]);
    let commands: String = (1..=7).map(|number| bash(&format!("echo {number}"))).collect();
    let working = stage.send_with(&["--worktree"], &(commands + &stage.hold("go") + "@say at last"));
    until("all seven commands have run", || {
        stage.status(&working)["commands_total"] == 7 && stage.status(&working)["idle_s"].as_f64() > Some(0.3)
    });
    Morning { merged, unmerged, failed, asking, parked, working }
}

#[test]
fn lists_say_what_needs_somebody_and_what_it_cost_and_the_socket_agrees_with_the_tools() {
    let mut stage = Stage::with_window();
    let window = stage.socket();
    let Morning { merged, unmerged, failed, asking, parked, working } = morning(&mut stage);
    let ids = |arguments: &[&str]| pluck(&stage.json(&[&["runs"], arguments].concat())["runs"], "run_id");

    let record = stage.baton_home().join(format!("runs/{}.json", merged.id));
    let mut old: Value = serde_json::from_str(&stage.read(&record)).unwrap();
    old["sent_at"] = (old["sent_at"].as_u64().unwrap() - 3 * 3_600_000).into();
    stage.write(record, old.to_string());

    assert_eq!(ids(&["--open"]), json!([parked.id, asking.id, unmerged.id]));
    assert_eq!(ids(&["--open", "--cwd", ".", "--state", "completed"]), json!([unmerged.id]));
    assert_eq!(ids(&["--state", "failed"]), json!([failed.id]));
    let done = stage.json(&["runs", "--state", "completed", "--limit", "1"]);
    let totals = json!({"runs": 3, "input_tokens": 540, "cached_input_tokens": 40, "output_tokens": 50});
    assert_eq!((&done["totals"], &done["runs_omitted"]), (&totals, &json!(2)));
    let count = |since: &str| stage.json(&["runs", "--since", since])["totals"]["runs"].clone();
    assert_eq!([count("2.5h"), count("1d")], [7, 8]);
    let plain = stage.baton(&["runs", "--state", "completed", "--limit", "1"]).finish().exits(0);
    assert!(plain.stdout.ends_with("\t150\tunmerged\n"), "{}", plain.stdout);
    assert_contains(plain.stderr, "3 runs (2 not shown): 540 tokens in (40 cached), 50 out");
    for wrong in [["--since", "yesterday"], ["--since", "-1h"], ["--state", "done"]] {
        stage.refused(&["runs", wrong[0], wrong[1]], 2, "usage");
    }

    let mut mcp = Mcp::new(&stage);
    // The first wait would be the only one that the request ends.
    assert_eq!(ask(&window, "wait", json!({"run_id": asking.id}))["result"]["state"], "needs_input");
    for (method, params) in [
        ("list_runs", json!({})),
        ("list_runs", json!({"limit": 0})),
        ("list_runs", json!({"cwd": stage.project, "limit": 6})),
        ("list_runs", json!({"open": true})),
        ("list_runs", json!({"since": "90m", "state": "completed", "limit": 1})),
        ("list_runs", json!({"since": "soon"})),
        ("list_runs", json!({"cwd": "."})),
        ("status", json!({"run_id": merged.id})),
        ("status", json!({"run_id": merged.id, "offset": 3})),
        ("status", json!({"run_id": merged.id, "offset": 1, "tail": 1})),
        ("status", json!({"run_id": unmerged.id, "offset": 99})),
        ("status", json!({"run_id": working.id})),
        ("status", json!({"run_id": working.id, "tail": 6})),
        ("status", json!({"run_id": "hrun-none"})),
        ("wait", json!({"run_id": unmerged.id})),
        ("wait", json!({"run_id": parked.id})),
        ("wait", json!({"run_ids": [merged.id, working.id], "until": "any"})),
        ("wait", json!({"run_ids": [asking.id, working.id], "timeout_s": 0.1})),
    ] {
        let mut from_tool: Value =
            serde_json::from_str(&mcp.call(&format!("dsh_{method}"), params.clone()).text).unwrap();
        let mut answer = ask(&window, method, params.clone());
        if !from_tool["error"].is_null() && from_tool["run_id"].is_null() {
            assert_eq!(answer["error"]["code"], from_tool["error"]["code"], "{method} {params}");
            continue;
        }
        keep_comparable(&mut from_tool);
        keep_comparable(&mut answer["result"]);
        assert_eq!(answer["result"], from_tool, "{method} {params}");
    }

    let waiter = std::thread::scope(|scope| {
        let waiter = scope.spawn(|| ask(&window, "wait", json!({"run_id": working.id})));
        stage.open("go");
        waiter.join().unwrap()
    });
    assert_eq!(waiter["result"]["reply"], "at last");
    assert_eq!(ids(&["--open", "--limit", "1"]), json!([working.id]));
}

/// Drops what only the stored record has, what only a model is told, and what changes by the moment.
fn keep_comparable(value: &mut Value) {
    const OTHER: [&str; 9] =
        ["format", "host", "active_at", "worktree_id", "reported", "next", "wait_command", "elapsed_s", "idle_s"];
    match value {
        Value::Object(fields) => {
            fields.retain(|name, _| !OTHER.contains(&name.as_str()));
            fields.values_mut().for_each(keep_comparable);
        }
        Value::Array(items) => items.iter_mut().for_each(keep_comparable),
        _ => {}
    }
}
