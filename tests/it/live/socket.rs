//! The socket, as another program meets it, and as a task in the sandbox does.

use std::io::{BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::{io, thread};

use super::*;

fn ask(stage: &Stage, method: &str, params: Value) -> Value {
    exchange(&stage.socket(), &json!({"id": 7, "method": method, "params": params}).to_string())
}

fn with_ticket(stage: &Stage, method: &str, params: Value) -> Value {
    stage.write(stage.baton_home().join("tickets/mine"), json!({"method": method, "params": params}).to_string());
    ask(stage, method, json!({"ticket": "mine"}))
}

#[test]
fn a_program_can_drive_a_window_with_the_documented_methods() {
    let stage = Stage::with_window();
    let folder = stage.project.join("new");
    let workspace = with_ticket(&stage, "create_workspace", json!({"path": folder}))["result"].clone();
    with_ticket(&stage, "rename_workspace", json!({"path": folder, "title": "New"}));
    assert_eq!(pluck(&ask(&stage, "workspaces", json!({}))["result"]["workspaces"], "title"), json!(["New"]));

    let message = stage.hold("go") + "@say über";
    let sent = with_ticket(&stage, "send", json!({"message": message, "workspace_id": workspace["workspace_id"]}));
    let run = Sent::from(&sent["result"]);
    assert_eq!(
        ask(&stage, "send", json!({"ticket": "mine"}))["error"]["code"],
        "ticket_required",
        "a ticket works once"
    );
    assert_eq!(ask(&stage, "wait", json!({"run_id": run.id, "timeout_s": 0.05}))["result"]["timed_out"], true);
    assert_eq!(ask(&stage, "activity", json!({"session_id": run.session}))["result"]["running"], true);
    stage.open("go");
    assert_eq!(ask(&stage, "wait", json!({"run_ids": [run.id]}))["result"]["runs"][0]["reply"], "über");
    assert_eq!(ask(&stage, "status", json!({"run_id": run.id, "offset": 2}))["result"]["reply"], "ber");
    assert_eq!(with_ticket(&stage, "cancel", json!({"run_id": run.id}))["result"]["state"], "completed");

    with_ticket(&stage, "rename_session", json!({"session_id": run.session, "title": "Named"}));
    assert_eq!(pluck(&ask(&stage, "list_sessions", json!({}))["result"]["sessions"], "title"), json!(["Named"]));
    assert_eq!(
        ask(&stage, "read_session", json!({"session_id": run.session}))["result"]["messages"][1]["text"],
        "über"
    );
    assert_eq!(pluck(&ask(&stage, "list_runs", json!({"cwd": folder}))["result"]["runs"], "run_id"), json!([run.id]));

    // A model or a program can produce half an emoji, which would make a strict parser refuse the whole record.
    let half = format!(
        r#"{{"method":"send","params":{{"session_id":"{}","message":"a\ud83d","sender":"b\ud83d"}}}}"#,
        run.session
    );
    stage.write(stage.baton_home().join("tickets/half"), half);
    let half = Sent::from(&ask(&stage, "send", json!({"ticket": "half"}))["result"]);
    assert_eq!(stage.status(&half)["sender"], "b\u{fffd}");
}

#[test]
fn bad_lines_are_each_answered_and_the_connection_lives_on() {
    let stage = Stage::with_window();
    let cases = [
        ("{not json".to_owned(), "not JSON"),
        ("null".into(), "use one of ping"),
        (r#"{"method":"constructor"}"#.into(), "use one of ping"),
        (r#"{"method":"status"}"#.into(), "needs the parameter run_id"),
        (r#"{"method":"status","params":{"run_id":5}}"#.into(), "as a JSON string"),
        (r#"{"method":"status","params":{"run_id":"../../x"}}"#.into(), "there is no run"),
        (r#"{"method":"workspaces","params":{"colour":1}}"#.into(), "no parameter colour"),
        (r#"{"method":"send","params":{"message":"hi","cwd":"/"}}"#.into(), "to a new file in"),
        (r#"{"method":"send","params":{"ticket":"../hosts"}}"#.into(), "needs a ticket"),
        ("x".repeat(33 << 20), "32 MiB"),
    ];
    let mut stream = UnixStream::connect(stage.socket()).unwrap();
    let mut answers = BufReader::new(stream.try_clone().unwrap()).lines();
    for (line, said) in cases {
        stream.write_all((line + "\r\n").as_bytes()).unwrap();
        assert_contains(answers.next().unwrap().unwrap(), said);
    }
    writeln!(stream, r#"{{"id":"last","method":"list_sessions"}}"#).unwrap();
    stream.shutdown(Shutdown::Write).unwrap();
    assert_eq!(answers.map(Result::unwrap).collect::<Vec<_>>(), [r#"{"id":"last","result":{"sessions":[]}}"#]);

    for (params, code) in [
        (json!({"message": " ", "cwd": stage.project}), "usage"),
        (json!({"message": "x".repeat((4 << 20) + 1), "cwd": stage.project}), "too_large"),
        (json!({"message": "hi", "cwd": "relative"}), "bad_folder"),
        (json!({"message": "hi", "cwd": stage.baton_home().join("tickets")}), "bad_folder"),
        (json!({"message": "hi", "cwd": stage.project, "run_id": "../escape"}), "usage"),
    ] {
        assert_eq!(with_ticket(&stage, "send", params)["error"]["code"], code);
    }
    assert!(stage.requests().is_empty());
}

on_both_backends! {
    fn a_task_in_the_sandbox_can_start_nothing_and_approve_nothing(stage) {
        let asking = stage.send_with(&["--attended"], &escalate("touch ../escaped"));
        stage.reaches(&asking, "needs_input");
        let (binary, home) = (env!("CARGO_BIN_EXE_dsh-baton"), stage.baton_home());
        let send = json!({"method": "send", "params": {"message": "@say nested", "cwd": stage.root}});
        let approve = json!({"method": "answer", "params": {"run_id": asking.id, "approve": true}});
        stage.write("talk.py", "import socket, sys\ns = socket.socket(socket.AF_UNIX)\ns.connect(sys.argv[1])\n\
            s.sendall(sys.argv[2].encode() + b'\\n')\nprint(s.makefile().readline())\n");
        stage.write("own-ticket", send.to_string());
        let talk = |line: &Value| format!("python3 talk.py '{}' '{line}'", stage.socket().display());
        let unmarked = format!("env -u DSH_SESSION_ID DSH_BATON_HOME='{}' '{binary}'", home.display());
        for (command, said) in [
            (talk(&json!({"method": "ping"})), "dsh-baton-host"),
            (talk(&send), "ticket_required"),
            (talk(&approve), "ticket_required"),
            (talk(&json!({"method": "send", "params": {"ticket": stage.project.join("own-ticket")}})), "ticket_required"),
            (format!("'{binary}' send '@say nested'"), "already a Harness task"),
            (format!("'{binary}' answer {} --approve", asking.id), "already a Harness task"),
            (format!("{unmarked} answer {} --approve", asking.id), "nothing was sent"),
            (format!("{unmarked} wait --timeout 0 {}", asking.id), "needs_input"),
        ] {
            assert_contains(&stage.run(&[], &(bash(&command) + "@result"))["reply"], said);
        }
        assert_eq!((&stage.status(&asking)["state"], stage.json(&["runs"])["runs"].as_array().unwrap().len()), (&json!("needs_input"), 9));
        assert!(!stage.root.join("escaped").exists());
    }
}

#[test]
fn a_dropped_connection_is_made_again() {
    let stage = Stage::with_engine();
    let run = stage.send(&(stage.hold("go") + "@say true end"));
    let (socket, moved) = (stage.socket(), stage.root.join("moved.sock"));
    fs::rename(&socket, &moved).unwrap();
    let relay = UnixListener::bind(&socket).unwrap();
    let mut waiter = Running::start(&mut stage.baton(&["wait", &run.id]));
    let (mut caller, _) = relay.accept().unwrap();
    let mut harness = UnixStream::connect(&moved).unwrap();
    harness.write_all((BufReader::new(&caller).lines().next().unwrap().unwrap() + "\n").as_bytes()).unwrap();
    let cut = harness.try_clone().unwrap();
    let copying = thread::spawn(move || io::copy(&mut harness, &mut caller));
    until("the wait is under way", || waiter.stderr().contains("running"));

    fs::rename(&moved, &socket).unwrap();
    cut.shutdown(Shutdown::Both).unwrap();
    copying.join().unwrap().unwrap();
    stage.open("go");
    assert_eq!(waiter.finish().exits(0).stdout, "true end\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_sandbox_that_bars_the_socket_is_named_and_harms_nothing() {
    use std::os::unix::fs::PermissionsExt;

    let stage = Stage::with_window();
    let run = stage.send(&(stage.hold("go") + "@say untouched"));
    let socket = stage.socket();
    fs::set_permissions(&socket, fs::Permissions::from_mode(0o000)).unwrap();
    for arguments in [&["wait", &run.id][..], &["status", &run.id], &["runs"], &["run", "hi"]] {
        let mut sandbox = stage.command("bwrap");
        sandbox.args(["--ro-bind", "/", "/", "--cap-drop", "ALL", env!("CARGO_BIN_EXE_dsh-baton")]).args(arguments);
        assert_contains(sandbox.finish().exits(7).stderr, "probably in a sandbox");
    }
    fs::set_permissions(&socket, fs::Permissions::from_mode(0o600)).unwrap();
    stage.open("go");
    assert_eq!((&stage.wait(&run, 0)["reply"], &stage.card()["kind"]), (&json!("untouched"), &json!("window")));
}

#[test]
fn a_frozen_harness_does_not_hold_a_wait_past_its_timeout() {
    let stage = Stage::with_engine();
    let run = stage.send(&stage.hold("never"));
    signal(&stage.card()["pid"], "STOP");
    let output = stage.baton(&["wait", "--timeout", "0.1", &run.id]).finish();
    signal(&stage.card()["pid"], "CONT");
    output.exits(3);
}
