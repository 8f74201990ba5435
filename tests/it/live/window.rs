//! The plugin as a guest in the user's Harness.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;

use super::*;

fn ping(stage: &Stage) -> Value {
    exchange(&stage.baton_home().join("host.sock"), r#"{"id":1,"method":"ping"}"#)["result"].clone()
}

#[test]
fn a_stale_socket_is_replaced_and_a_live_one_never() {
    let mut stage = Stage::with_engine();
    fs::create_dir_all(stage.baton_home()).unwrap();
    drop(UnixListener::bind(stage.baton_home().join("host.sock")).unwrap());
    stage.open_window();
    let first = stage.window.as_ref().unwrap().child.id();
    assert_eq!([&ping(&stage)["name"], &ping(&stage)["version"]], ["dsh-baton-host", env!("CARGO_PKG_VERSION")]);
    let mode = |path: std::path::PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(
        [stage.baton_home(), stage.baton_home().join("host.sock"), stage.socket()].map(mode),
        [0o700, 0o600, 0o600]
    );

    let _second = stage.start_window(&[]);
    assert_eq!(ping(&stage)["pid"], first);
    stage.window = None;
    assert_eq!(stage.run(&[], "found by its card")["backend"], "host");
}

#[test]
fn an_ordinary_file_at_the_sockets_path_is_kept() {
    let mut stage = Stage::with_engine();
    let file = stage.write(stage.baton_home().join("host.sock"), "precious");
    stage.open_window();
    assert_eq!((&stage.run(&[], "hi")["backend"], &*stage.read(file)), (&json!("host"), "precious"));
}

#[test]
fn a_named_socket_picks_the_window_and_a_long_home_still_works() {
    let mut stage = Stage::with_engine();
    let (home, socket) = (stage.root.join("a long name ".repeat(10)), stage.root.join("mine.sock"));
    stage.set("DSH_BATON_HOME", home).set("DSH_BATON_SOCKET", &socket).set("DSH_BATON_BACKEND", "host");
    stage.open_window();
    assert_eq!(exchange(&socket, r#"{"method":"ping"}"#)["result"]["name"], "dsh-baton-host");
    assert_eq!(stage.run(&[], "hi")["backend"], "host");
    stage.set("DSH_BATON_SOCKET", socket.with_extension("other"));
    assert_contains(stage.refused(&["run", "hi"], 7, "unavailable"), "DSH_BATON_BACKEND");
}

#[test]
fn a_reload_or_unload_of_the_plugin_costs_no_run_its_true_end() {
    let stage = Stage::with_window();
    let mut run = Running::start(&mut stage.baton(&["run", &(stage.hold("reload") + "@say after the reload")]));
    until("the run is under way", || run.stderr().contains("running"));
    stage.person(json!(["reload"]));
    let second = stage.send(&(stage.hold("unload") + "@say after the unload"));
    stage.open("reload");
    assert_eq!(run.finish().exits(0).stdout, "after the reload\n");

    stage.person(json!(["unload"]));
    assert_eq!(stage.run(&[], "new work goes elsewhere")["backend"], "headless");
    stage.open("unload");
    let second = stage.wait(&second, 0);
    assert_eq!([&second["reply"], &second["backend"]], ["after the unload", "host"]);
    until("the window's card has gone", || pluck(&json!(stage.cards()), "kind") == json!(["engine"]));
}

#[test]
fn the_pages_stop_button_cancels_the_run() {
    let stage = Stage::with_window();
    let run = stage.send(&stage.hold("never"));
    stage.person(json!(["stop", run.session]));
    assert_eq!(stage.wait(&run, 4)["state"], "cancelled");
}

#[test]
fn a_harness_that_lacks_a_service_still_chats_and_callers_learn_which() {
    let stage = Stage::with_engine();
    let _window = stage.start_window(&[json!({"id": "subagent", "disabled": true})]);
    assert_contains(stage.refused(&["run", "hi"], 7, "unavailable"), "lacks subagents");
    assert_eq!(stage.json(&["runs"])["runs"], json!([]));
    assert!(stage.person(json!(["sidebar"])).is_array());
}

#[test]
fn a_plugin_of_another_protocol_is_named_and_sent_nothing() {
    let stage = Stage::with_window();
    let mut card = stage.card();
    (card["protocol"], card["version"]) = (json!(99), json!("9.0.0"));
    stage.write(stage.baton_home().join(format!("hosts/{}.json", card["id"].as_str().unwrap())), card.to_string());
    let message = stage.refused(&["run", "hi"], 7, "unavailable");
    assert!(
        message.contains("9.0.0") && message.contains("dsh-baton setup") && stage.requests().is_empty(),
        "{message}"
    );
}
