//! The protocol itself, and calls that must be refused before any Harness starts.

use serde_json::{Value, json};

use crate::support::mcp::Mcp;
use crate::support::{Running, Seeded, World, assert_contains};

fn tools(mcp: &mut Mcp) -> Value {
    mcp.request("tools/list", json!({}))["result"].clone()
}

#[test]
fn each_revision_gets_its_own_answer() {
    let world = World::new();
    for (asked, answered) in [
        ("2024-11-05", "2024-11-05"),
        ("2025-03-26", "2025-03-26"),
        ("2025-06-18", "2025-06-18"),
        ("2025-11-25", "2025-11-25"),
        ("2026-07-28", "2025-11-25"),
        ("1999", "2025-11-25"),
    ] {
        let mut mcp = Mcp::start(&mut world.baton(&[]));
        let result = &mcp.request("initialize", json!({"protocolVersion": asked}))["result"];
        assert_eq!((&result["protocolVersion"], &result["capabilities"]), (&json!(answered), &json!({"tools": {}})));
        assert!(result["instructions"].as_str().unwrap().len() < 1000);
        let listed = tools(&mut mcp);
        assert!(
            listed["resultType"].is_null() && listed["tools"][0]["annotations"].is_null() == (answered == "2024-11-05")
        );
    }

    let mut modern = Mcp::modern(&world, json!({}));
    let discovered = modern.request("server/discover", json!({}))["result"].clone();
    assert_eq!(discovered["supportedVersions"], json!(["2026-07-28"]));
    for result in [discovered, tools(&mut modern)] {
        assert_eq!(
            [&result["resultType"], &result["cacheScope"], &result["ttlMs"]],
            [&json!("complete"), &json!("private"), &json!(0)]
        );
        assert_eq!(result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "dsh-baton");
    }

    let mut bare = Mcp::start(&mut world.baton(&[]));
    let mut error_for = |version| {
        bare.request("tools/list", json!({"_meta": {"io.modelcontextprotocol/protocolVersion": version}}))["error"]
            .clone()
    };
    let future = error_for("2099-01-01");
    assert_eq!(
        (&future["code"], &future["data"]),
        (&json!(-32022), &json!({"supported": ["2026-07-28"], "requested": "2099-01-01"}))
    );
    assert_eq!(error_for("2026-07-28")["code"], -32602);
}

#[test]
fn seventeen_tools_fit_in_eleven_kilobytes_and_only_readers_claim_to_be() {
    let listed = tools(&mut Mcp::modern(&World::new(), json!({})));
    assert!(listed.to_string().len() <= 11_000, "{} bytes", listed.to_string().len());
    let all = listed["tools"].as_array().unwrap();
    let readers: Vec<_> = all
        .iter()
        .filter(|tool| tool["annotations"]["readOnlyHint"] == true)
        .map(|tool| tool["name"].as_str().unwrap())
        .collect();
    let expected = "dsh_wait dsh_status dsh_diff dsh_list_runs dsh_list_sessions dsh_read_session dsh_session_activity dsh_list_workspaces";
    assert_eq!((all.len(), &*readers.join(" ")), (17, expected));
}

#[test]
fn every_bad_line_is_answered_and_ids_come_back_untouched() {
    let ping = |id: &str| format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"ping"}}"#);
    let pong = |id: &str| format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{}}}}"#);
    let error = |id: &str, code: i32| format!(r#""id":{id},"error":{{"code":{code}"#);
    let error_without_id = |code: i32| format!(r#"{{"jsonrpc":"2.0","error":{{"code":{code}"#);
    let cases = [
        (format!("\u{feff}{}\r", ping("0")), pong("0")),
        (ping("123456789012345678901234567890"), pong("123456789012345678901234567890")),
        (format!("\n  \n{}", ping(r#""é""#)), pong(r#""é""#)),
        ("{half".into(), error_without_id(-32700)),
        ("[]".into(), error_without_id(-32600)),
        ("42".into(), error_without_id(-32600)),
        (ping("{}"), error_without_id(-32600)),
        (r#"{"id":1}"#.into(), error("1", -32600)),
        (r#"{"id":2,"method":"nope"}"#.into(), error("2", -32601)),
        (r#"{"id":3,"method":"tools/call","params":{"name":"nope"}}"#.into(), error("3", -32602)),
        (
            r#"{"id":4,"method":"tools/call","params":{"name":"dsh_task","arguments":{"task":"a\ud83d"}}}"#.into(),
            error("4", -32700),
        ),
        (r#"{"id":5,"method":"tools/call","params":[1]}"#.into(), error("5", -32602)),
        ("[".repeat(100_000), error_without_id(-32700)),
        ("x".repeat(33 << 20), "32 MiB".into()),
        (
            format!(r#"[{},{{"method":"notifications/initialized"}},{}]"#, ping("6"), ping("7")),
            format!("[{},{}]", pong("6"), pong("7")),
        ),
    ];
    let world = World::new();
    let mut mcp = Mcp::start(&mut world.baton(&["mcp"]));
    for (count, (line, answer)) in cases.into_iter().enumerate() {
        mcp.server.write(line + "\n");
        assert_contains(
            crate::support::eventually("it is answered", || {
                mcp.server
                    .stdout()
                    .split_inclusive('\n')
                    .nth(count)
                    .filter(|line| line.ends_with('\n'))
                    .map(String::from)
            }),
            &answer,
        );
    }
    assert_eq!(mcp.server.finish().exits(0).stderr, "");
}

#[test]
fn no_mangled_line_crashes_the_server_or_goes_out_as_anything_but_json() {
    let samples = [
        r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26","clientInfo":{"name":"é😀"}}}"#,
        r#"{"id":"a","method":"tools/call","params":{"name":"dsh_wait","arguments":{"run_ids":"[\"hrun-1\"]","timeout_s":1e3}}}"#,
        r#"{"id":2,"method":"tools/call","params":{"name":"dsh_status","arguments":{"run_id":"hrun-1","tail":"3"},"_meta":{"progressToken":1}}}"#,
        r#"[{"id":3,"method":"tasks/get","params":{"taskId":"hrun-1","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"extensions":{"io.modelcontextprotocol/tasks":{}}}}}}]"#,
        r#"{"method":"notifications/cancelled","params":{"requestId":2}}"#,
        r#"{"id":1,"result":{"action":"accept"}}"#,
    ];
    let pieces: [&[u8]; 12] =
        [b"null", b"[]", b"{}", b"-1", b"1e999", b"\"", b"\\ud800", b"\xff", b"\0", b",", b":", b"true"];
    let (mut random, mut input) = (Seeded(2027), Vec::new());
    for _ in 0..20_000 {
        let mut line = samples[random.below(samples.len())].as_bytes().to_vec();
        for _ in 0..=random.below(2) {
            // Half of the cuts replace a whole value, which keeps the line JSON and so reaches further in.
            let colons: Vec<_> = (0..line.len()).filter(|at| line[*at] == b':').collect();
            let start = if random.below(2) == 0 && !colons.is_empty() {
                colons[random.below(colons.len())] + 1
            } else {
                random.below(line.len())
            };
            let end = (start..line.len())
                .filter(|at| matches!(line[*at], b',' | b'}'))
                .nth(random.below(3))
                .map_or(start, |at| at + random.below(2));
            line.splice(start..end, pieces[random.below(pieces.len())].iter().copied());
        }
        input.extend(line.into_iter().chain([b'\n']));
    }
    input.extend(br#"{"id":"end","method":"ping"}"#);
    let world = World::new();
    let output = Running::start(&mut world.baton(&["mcp"])).write(input).finish().exits(0);
    assert_eq!(output.stderr, "");
    assert!(output.stdout.lines().all(|line| serde_json::from_str::<&serde_json::value::RawValue>(line).is_ok()));
    assert!(output.stdout.contains(r#""id":"end","result""#) && output.stdout.contains("unknown_run"));
}

#[test]
fn bad_arguments_name_their_cause_and_start_nothing() {
    let world = World::new();
    let mut mcp = Mcp::new(&world);
    let missing = world.project.join("mistyped");
    for (tool, arguments, code, said) in [
        ("dsh_send", json!({"message": "hi", "cwd": "."}), "bad_folder", "relative"),
        ("dsh_send", json!({"message": "hi", "cwd": missing}), "bad_folder", "mistyped"),
        ("dsh_send", json!({"message": "hi"}), "usage", "exactly one of"),
        (
            "dsh_send",
            json!({"message": "hi", "cwd": world.project, "session_id": "session-1"}),
            "usage",
            "exactly one of",
        ),
        ("dsh_send", json!({"cwd": world.project}), "usage", "needs the argument message"),
        ("dsh_task", json!({"task": " \n"}), "usage", "blank"),
        ("dsh_task", json!({"task": "x".repeat((4 << 20) + 1)}), "too_large", "4 MiB"),
        (
            "dsh_task",
            json!({"task": "hi", "folder": "/"}),
            "usage",
            "no argument \"folder\"; it takes task, session_id",
        ),
        ("dsh_task", json!({"task": "hi", "permission": "all"}), "usage", "one of read-only"),
        ("dsh_task", json!({"task": "hi", "worktree": "yes"}), "usage", "true or false"),
        ("dsh_wait", json!({"run_id": "hrun-none"}), "unknown_run", "list the runs"),
        ("dsh_wait", json!({"run_id": "hrun-none", "timeout_s": -1}), "usage", "timeout_s"),
        ("dsh_wait", json!({}), "usage", "run_id or run_ids"),
        ("dsh_status", json!({"run_id": "../../etc/passwd"}), "unknown_run", "there is no run"),
    ] {
        assert_contains(mcp.refused(tool, arguments, code), said);
    }
    assert!(!missing.exists() && !world.baton_home().join("engines").exists());
}

#[test]
fn a_bad_variable_is_reported_by_calls_and_idle_servers_touch_nothing() {
    let mut world = World::new();
    let mut idle: Vec<_> = (0..30).map(|_| Mcp::new(&world)).collect();
    idle.iter_mut().for_each(|mcp| drop(mcp.server.finish().exits(0)));
    assert!(!world.baton_home().exists());

    let mut mcp = Mcp::new(world.set("DSH_BATON_WAIT_S", "soon"));
    assert_eq!(tools(&mut mcp)["tools"][0]["name"], "dsh_task");
    assert_contains(mcp.refused("dsh_list_runs", json!({}), "usage"), "DSH_BATON_WAIT_S");
}

#[test]
fn the_log_of_calls_is_capped() {
    let world = World::new();
    let log = world.write(world.baton_home().join("logs/mcp.log"), "x".repeat(1 << 20));
    Mcp::new(&world).ok("dsh_list_runs", json!({}));
    assert_eq!((world.read(&log).lines().count(), world.read(log.with_extension("log.old")).len()), (1, 1 << 20));
    assert_contains(world.read(log), r#""tool":"dsh_list_runs""#);
}
