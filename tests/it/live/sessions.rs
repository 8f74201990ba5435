//! Sessions and workspaces, and their moves between a window and an engine.

use super::*;

on_both_backends! {
    fn sessions_can_be_listed_read_and_renamed(stage) {
        let other = stage.write("../other/file", "").parent().unwrap().canonicalize().unwrap();
        let first = Sent::from(&stage.run(&[], &(subagent("@say child") + "@say parent")));
        let second = stage.send_with(&["--cwd", other.to_str().unwrap(), "--title", "Second"], &stage.hold("never"));
        assert_eq!(stage.json(&["rename", &first.session, "解析器 parser"])["title"], "解析器 parser");

        let list = |options: &[&str]| stage.json(&[&["sessions"], options].concat())["sessions"].clone();
        assert_eq!(list(&[]).as_array().unwrap().len(), 2);
        assert_eq!(pluck(&list(&["--query", "PARSER"]), "session_id"), json!([first.session]));
        let elsewhere = &list(&["--cwd", other.to_str().unwrap()])[0];
        assert_eq!((&elsewhere["session_id"], &elsewhere["running"]), (&json!(second.session), &json!(true)));
        assert_eq!(pluck(&stage.json(&["runs", "--cwd", "."])["runs"], "run_id"), json!([first.id]));

        let read = stage.json(&["read", &first.session]);
        assert_eq!((&read["messages"][0]["sender"], &read["messages"][1]["tools"]), (&json!("dsh-baton"), &json!(["subagent"])));
        assert_eq!(stage.baton(&["read", "--last", "1", &first.session]).succeed(), "## assistant\necho: child");

        for command in [&["read"][..], &["activity"], &["cancel", "--session"], &["send", "hi", "--session"]] {
            for id in ["session-none", "../escape"] {
                assert_contains(stage.refused(&[command, &[id]].concat(), 2, "unknown_session"), "list the sessions");
            }
        }
        stage.refused(&["rename", &first.session, " "], 2, "usage");
        stage.refused(&["send", "--workspace", "none", "hi"], 2, "unknown_workspace");
        fs::remove_dir_all(&other).unwrap();
        assert_contains(stage.refused(&["send", "--session", &second.session, "hi"], 2, "bad_folder"), "other");
    }
}

#[test]
fn a_session_moves_from_an_engine_to_a_window_and_back_and_is_filed_once() {
    let mut stage = Stage::with_engine();
    let begun = Sent::from(&stage.run(&["--title", "Travels", "--model", "deepseek-v4-pro"], "first, in an engine"));
    let gone = stage.write("../gone/file", "").parent().unwrap().to_owned();
    stage.run(&["--cwd", gone.to_str().unwrap()], "in a folder that goes");
    fs::remove_dir_all(gone).unwrap();

    stage.open_window();
    let filed = json!([{"path": stage.project, "sessionIds": [begun.session]}]);
    until("the window has filed it", || stage.person(json!(["sidebar"])) == filed);
    let second = stage.run(&["--session", &begun.session], "second, in a window");
    assert_eq!([&second["backend"], &second["title"], &second["model"]], ["host", "Travels", "deepseek-v4-pro"]);
    let native = Sent::from(&stage.run(&[], "begun in the window"));

    // The window holds both now, so it gets their messages even from a caller that wants an engine.
    stage.set("DSH_BATON_BACKEND", "headless");
    assert_eq!(stage.run(&["--session", &native.session], "held")["backend"], "host");
    stage.window = None;
    for (run, said) in [(&begun, "second, in a window"), (&native, "begun in the window")] {
        assert_eq!(stage.run(&["--session", &run.session], "again")["backend"], "headless");
        assert_contains(&stage.requests().last().unwrap()["messages"], said);
    }
}

#[test]
fn a_window_beside_an_engine_loses_no_workspace_and_lends_it_what_it_knows() {
    let mut stage = Stage::with_window();
    let headless = |stage: &Stage, arguments: &[&str]| {
        stage.baton(arguments).arg("--json").env("DSH_BATON_BACKEND", "headless").finish()
    };
    let one = stage.json(&["new-workspace", "one", "--title", "One"]);
    let held = Sent::from(&headless(&stage, &["send", &stage.hold("held")]).exits(0).json());
    stage.json(&["new-workspace", "two"]);
    let in_workspace =
        headless(&stage, &["run", "--workspace", one["workspace_id"].as_str().unwrap(), "hi"]).exits(0).json();
    assert_eq!((&in_workspace["cwd"], &in_workspace["backend"]), (&one["path"], &json!("headless")));

    // The engine holds this session, so the window does not get its follow-up.
    let follow_up = stage.send_to(&held, "@say joined");
    assert_eq!(stage.status(&follow_up)["backend"], "headless");
    assert_eq!(pluck(&stage.json(&["sessions", "--cwd", "."])["sessions"], "running"), json!([true]));
    stage.open("held");
    stage.wait(&follow_up, 0);

    assert_eq!(stage.json(&["new-workspace", "one", "--title", "Ignored"]), one);
    assert_eq!(stage.json(&["rename-workspace", "two", "Two"])["title"], "Two");
    stage.refused(&["rename-workspace", "two", "One"], 2, "usage");
    let titles = |listed: Value| {
        let mut titles: Vec<_> =
            listed["workspaces"].as_array().unwrap().iter().map(|entry| entry["title"].to_string()).collect();
        titles.sort();
        titles.join(" ")
    };
    until("the window has filed the engine's folder", || titles(stage.json(&["workspaces"])).contains("project"));
    stage.json(&["stop"]);
    stage.window = None;
    assert_eq!(titles(stage.json(&["workspaces"])), r#""One" "Two" "project""#);
    assert_contains(stage.refused(&["new-workspace", "three"], 7, "unavailable"), "window");
    assert!(!stage.project.join("three").exists());
}

#[test]
fn archived_and_blank_sessions_are_not_listed_and_an_archived_one_takes_no_message() {
    let mut stage = Stage::with_window();
    let archived = Sent::from(&stage.run(&[], "hi"));
    stage.person(json!(["archive", archived.session]));
    stage.person(json!(["blank", stage.project]));
    for _ in ["window", "engine"] {
        assert_contains(stage.refused(&["send", "--session", &archived.session, "hi"], 1, "archived"), "restore");
        assert_eq!(stage.json(&["sessions"])["sessions"], json!([]));
        assert_eq!(stage.json(&["read", &archived.session])["archived"], true);
        assert_eq!(stage.json(&["activity", &archived.session])["archived"], true);
        stage.window = None;
    }
    assert_eq!(stage.json(&["runs"])["runs"].as_array().unwrap().len(), 1);
}
