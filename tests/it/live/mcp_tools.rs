//! The MCP tools against a running Harness.

use super::*;

on_both_backends! {
    fn a_task_comes_back_as_a_few_plain_lines_and_each_tool_reaches_its_operation(stage) {
        let mut mcp = Mcp::new(stage);
        let said = mcp.call("dsh_task", json!({"task": "@say pong"}));
        let place = if stage.window.is_some() { "ran in the open Harness window" } else { "ran headless" };
        assert!(said.text.starts_with("pong\n\n") && said.text.ends_with(&format!("state: completed\n{place}")), "{}", said.text);
        assert!(said.text.len() < 400 && !said.is_error, "{} bytes", said.text.len());
        let (run, session) = (json!({"run_id": said.field("run_id")}), json!({"session_id": said.field("session_id")}));
        assert!(mcp.call("dsh_wait", run.clone()).text.len() < 470);

        assert_eq!(mcp.ok("dsh_status", run.clone())["sender"], "Claude");
        assert_eq!(mcp.ok("dsh_cancel", run)["state"], "completed");
        assert_eq!(mcp.ok("dsh_rename_session", json!({"session_id": said.field("session_id"), "title": 2027}))["title"], "2027");
        assert_eq!(pluck(&mcp.ok("dsh_list_sessions", json!({"limit": "5", "query": ""}))["sessions"], "title"), json!(["2027"]));
        assert_eq!(mcp.ok("dsh_read_session", session.clone())["messages"][1]["text"], "pong");
        assert_eq!(mcp.ok("dsh_session_activity", session)["running"], false);
        assert_eq!(mcp.ok("dsh_list_runs", json!({"cwd": stage.project}))["runs"][0]["run_id"], said.field("run_id"));
        if stage.window.is_some() {
            let path = stage.root.join("made");
            mcp.refused("dsh_create_workspace", json!({"path": path, "create_dir": "false"}), "bad_folder");
            mcp.ok("dsh_create_workspace", json!({"path": path}));
            mcp.ok("dsh_rename_workspace", json!({"path": path, "title": "Made"}));
            assert_contains(mcp.ok("dsh_list_workspaces", json!({})), "Made");
        }

        let failed = mcp.call("dsh_task", json!({"task": "@fail 401"}));
        assert!(failed.is_error && failed.text.starts_with("error AUTH") && failed.field("state") == "failed", "{failed:?}");
        let log = stage.read(stage.baton_home().join("logs/mcp.log"));
        assert!(log.contains("dsh_task") && !log.contains("pong"), "{log}");
    }
}

#[test]
fn other_calls_are_served_during_a_wait_and_a_cancelled_call_leaves_its_run() {
    let stage = Stage::with_engine();
    let mut mcp = Mcp::new(&stage);
    let arguments = json!({"task": bash("true") + &stage.hold("go") + "@say late", "key": "retry"});
    let call =
        mcp.begin("tools/call", json!({"name": "dsh_task", "arguments": arguments, "_meta": {"progressToken": "p"}}));
    mcp.find("progress arrives", |message| message["params"]["message"].to_string().contains("bash: true"));
    assert_eq!(mcp.request("ping", json!({}))["result"], json!({}));
    let run = Sent::from(&mcp.ok("dsh_list_runs", json!({}))["runs"][0]);
    mcp.write(json!({"method": "notifications/cancelled", "params": {"requestId": call}}));

    let expired = mcp.ok("dsh_wait", json!({"run_ids": json!([run.id]).to_string(), "timeout_s": "0.1"}));
    assert_eq!(expired["runs"], json!([{"run_id": run.id, "session_id": run.session, "state": "running"}]));
    assert_eq!(expired["timed_out"], true);
    let retry = mcp.begin_call("dsh_task", arguments);
    stage.open("go");
    assert_eq!((mcp.said(retry).field("run_id"), stage.requests().len()), (&*run.id, 2));

    let messages = mcp.received();
    assert!(messages.iter().all(|message| message["id"] != call));
    let counts: Vec<_> = messages.iter().filter_map(|message| message["params"]["progress"].as_u64()).collect();
    assert!(counts.is_sorted_by(|a, b| a < b), "{counts:?}");
}

#[test]
fn wait_command_works_in_another_shell_and_the_server_ends_with_its_input() {
    let mut stage = Stage::with_engine();
    let (home, binary) = (stage.root.join("it's $HOME"), stage.root.join("my tools/dsh baton"));
    fs::create_dir(binary.parent().unwrap()).unwrap();
    stage.command("cp").arg(env!("CARGO_BIN_EXE_dsh-baton")).arg(&binary).succeed();
    stage.set("DSH_BATON_HOME", home).set("DSH_BATON_WAIT_S", "0.1");
    let mut mcp = Mcp::legacy(&mut stage.command(&binary), "claude-ai", json!({}));
    let said = mcp.call("dsh_task", json!({"task": stage.hold("go") + "@say woken"}));
    assert!(!said.is_error && said.field("state") == "running" && said.field("next").contains("dsh_wait"), "{said:?}");
    let mut shell =
        Running::start(std::process::Command::new("/bin/sh").env_clear().args(["-c", said.field("wait_command")]));

    stage.set("DSH_BATON_WAIT_S", "600");
    let mut codex = Mcp::legacy(&mut stage.baton(&["mcp"]), "codex-mcp-client", json!({}));
    let sent = codex.ok("dsh_send", json!({"message": "hi", "session_id": said.field("session_id")}));
    assert!(sent["wait_command"].is_null() && sent["sender"] == "ChatGPT", "{sent}");
    codex.begin_call("dsh_wait", json!({"run_id": sent["run_id"]}));
    assert_contains(codex.server.finish().exits(0).stdout, "timed_out");

    drop(mcp);
    stage.open("go");
    assert_eq!(shell.finish().exits(0).stdout, "woken\n");
}

#[test]
fn a_task_with_no_folder_goes_to_the_clients_project_or_else_to_scratch() {
    let stage = Stage::with_engine();
    let (scratch, root) =
        (stage.baton_home().join("scratch"), stage.write("根 dir/file", "").parent().unwrap().to_owned());
    let folder_for = |command: &mut std::process::Command, client: &str| {
        json!(Mcp::legacy(command, client, json!({})).call("dsh_task", json!({"task": "hi"})).field("cwd"))
    };
    assert_eq!(folder_for(&mut stage.baton(&[]), "codex-mcp-client"), json!(stage.project));
    assert_eq!(folder_for(stage.baton(&[]).env("CLAUDE_PROJECT_DIR", &root), "claude-code"), json!(root));
    assert_eq!(folder_for(&mut stage.baton(&[]), "claude-ai"), json!(scratch));
    for too_wide in [&stage.home, std::path::Path::new("/")] {
        assert_eq!(folder_for(stage.baton(&[]).current_dir(too_wide), "claude-code"), json!(scratch));
    }

    let mut editor = Mcp::legacy(&mut stage.baton(&[]), "an editor", json!({"roots": {}}));
    let call = editor.begin_call("dsh_task", json!({"task": "hi"}));
    let asked = editor.find("the server asks for roots", |message| message["method"] == "roots/list");
    let uri = format!("file://{}/%E6%A0%B9%20dir", stage.project.display());
    editor.write(json!({"id": asked["id"], "result": {"roots": [{"uri": uri}]}}));
    assert_eq!(json!(editor.said(call).field("cwd")), json!(root));
}

#[test]
fn long_replies_and_patches_share_one_budget_and_can_be_read_to_their_end() {
    let stage = Stage::with_engine();
    stage.sh("git init -q");
    let mut mcp = Mcp::new(&stage);
    let ids: Vec<_> = (0..5).map(|_| stage.send("@big 125000 😀").id).collect();
    let waited = mcp.ok("dsh_wait", json!({"run_ids": ids}));
    assert_eq!(
        (pluck(&waited["runs"], "run_id"), pluck(&waited["runs"], "state")),
        (json!(ids), json!(vec!["completed"; 5]))
    );
    let (mut page, mut whole) = (waited["runs"][4].clone(), String::new());
    loop {
        whole += page["reply"].as_str().unwrap();
        let Some(pointer) = page["reply_rest"].as_str() else { break };
        page = mcp.ok("dsh_status", json!({"run_id": ids[4], "offset": pointer.rsplit(' ').next()}));
    }
    assert!(whole == "😀".repeat(125_000));

    let said = mcp.call("dsh_task", json!({"task": bash("seq 20000 | sed 's/$/ é/' > long.txt") + "@big 50000 é"}));
    assert_contains(&said.text, "the rest: dsh_status with offset");
    let (mut offset, mut patch) = ("0".to_owned(), String::new());
    loop {
        let page = mcp.call("dsh_diff", json!({"run_id": said.field("run_id"), "offset": offset})).text;
        let (part, pointer) = page.split_once("\n[cut at ").unwrap_or((&page, ""));
        patch += part;
        let Some((next, _)) = pointer.split_once(' ') else { break };
        offset = next.into();
    }
    assert!(patch == stage.baton(&["diff", said.field("run_id")]).finish().stdout && patch.len() > 160_000);
}
