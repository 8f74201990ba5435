//! Schemas, attachments and budgets.

use super::*;

/// One red pixel.
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x02\0\0\0\x90wS\xde\
    \0\0\0\x0cIDATx\x9cc\xf8\xcf\xc0\0\0\x03\x01\x01\0\xc9\xfe\x92\xef\0\0\0\0IEND\xaeB`\x82";

fn hand_in(value: Value) -> String {
    script::tool("structured_output", value)
}

fn has_tool(request: &Value) -> bool {
    request["tools"].to_string().contains("structured_output")
}

fn findings_schema() -> Value {
    let finding = json!({"type": "object", "additionalProperties": false, "required": ["line", "level"],
        "properties": {"line": {"type": "integer", "minimum": 1},
            "level": {"type": "string", "enum": ["minor", "blocker"], "default": "minor"}}});
    json!({"type": "object", "required": ["findings"], "definitions": {"finding": finding},
        "properties": {"findings": {"type": "array", "items": {"$ref": "#/definitions/finding"}}}})
}

on_both_backends! {
    fn a_schema_gives_an_output_that_matches_or_fails_the_run(stage) {
        stage.write("schema.json", format!("\u{feff}// As an editor saves it.\r\n{:#}\r\n", findings_schema()));
        let right = json!({"findings": [{"line": 3, "level": "blocker"}]});
        let wrong = [json!({}),
            json!({"findings": [{"line": 0, "level": "minor"}]}), json!({"findings": [{"line": 1}]}),
            json!({"findings": [{"line": 1, "level": "minor", "more": 1}]})];
        let attempts = wrong.map(hand_in).concat() + &hand_in(right.clone()) + "@say never reached";
        let output = stage.baton(&["run", "--schema", "schema.json", &attempts]).finish().exits(0);
        assert_eq!(output.stdout, format!("{right}\n"));
        assert!(stage.requests().len() == 5 && stage.model_saw("findings[0].line"));

        let first = Sent::from(&stage.json(&["runs"])["runs"][0]);
        let late = ["--schema", "schema.json", "--session", &first.session];
        let reminded = stage.send_with(&late,
            &(stage.hold("go") + "@say prose\n@on hand it in now\n" + &hand_in(right.clone())));
        let plain = stage.send_to(&first, &(hand_in(right.clone()) + "@result"));
        stage.open("go");
        assert_eq!(stage.wait(&reminded, 0)["output"], right);
        let plain = stage.wait(&plain, 0);
        assert!(plain["output"].is_null() && plain["reply"] != "Recorded.", "the tool is for its own run: {plain}");

        let silent = stage.wait(&stage.send_with(&late[..2], "@say prose"), 1);
        assert_eq!(silent["error"]["code"], "no_output");
        let mends = format!("@on check\n{}@say mended\n@on hand it in now\n{}",
            bash("touch mended"), hand_in(right.clone()));
        let checked = stage.run(&[late[0], late[1], "--check", "test -e mended"],
            &(hand_in(json!({"findings": []})) + &mends));
        assert_eq!(checked["output"], right, "a failed check asks for the output again");
        stage.run(&[], "hi");
        assert!(!has_tool(&stage.requests().pop().unwrap()));
    }

    fn attachments_reach_the_model_and_the_shell_as_they_were_at_the_send(stage) {
        stage.write("shot.dat", PNG);
        stage.write("notes.txt", "before");
        let mut sender = Running::start(&mut stage.baton(&["send", "--json",
            "--attach", "-", "--attach", "shot.dat", "--attach", "notes.txt", "hi"]));
        sender.write(b"caf\xe9\0\xff");
        let sent = sender.finish().exits(0);
        assert_eq!(sent.stderr, "");
        stage.write("notes.txt", "after");
        let run = Sent::from(&sent.json());
        stage.wait(&run, 0);

        let messages = stage.requests()[0]["messages"].to_string();
        assert_contains(&messages, r#""type":"image""#);
        let copies: Vec<_> =
            messages.split(r#"saved at \""#).skip(1).map(|rest| rest.split('\\').next().unwrap()).collect();
        stage.run(&["--session", &run.session], &(bash(&format!("cat {} > all", copies.join(" "))) + "@say done"));
        assert_eq!(fs::read(stage.project.join("all")).unwrap(), [b"caf\xe9\0\xff", PNG, b"before"].concat());
        assert_eq!(fs::read_dir(stage.baton_home().join("tickets")).unwrap().count(), 0);

        let blind = stage.refused(&["send", "--model", "deepseek-v4-pro", "--attach", "shot.dat", "hi"], 2, "usage");
        assert_contains(blind, "deepseek-v4-pro cannot see images");
        stage.write("torn.png", &PNG[..20]);
        assert_contains(stage.refused(&["send", "--attach", "torn.png", "hi"], 2, "usage"), "torn.png");
        assert_eq!(stage.json(&["sessions"])["sessions"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn over_mcp_an_output_is_whole_and_a_schema_that_cannot_be_enforced_is_refused() {
    let mut stage = Stage::with_engine();
    stage.set("DSH_BATON_PATCHES", crate::support::repository().join("tests/support/newer-harness.yml"));
    let mut mcp = Mcp::new(&stage);
    let mut ask_for = |count: usize| {
        let words = json!(vec!["a word that is long enough"; count]);
        let task = hand_in(json!({"value": [1]})) + &hand_in(json!({"value": words}));
        let schema = json!({"type": "array", "items": {"type": "string"}});
        (words, mcp.call("dsh_task", json!({"task": task, "schema": schema})))
    };
    let [(words, fits), (more_words, too_long)] = [1000, 3000].map(&mut ask_for);
    assert_eq!(fits.text.lines().next().unwrap(), words.to_string());
    assert_eq!(mcp.ok("dsh_status", json!({"run_id": fits.field("run_id")}))["output"], words);
    let long = too_long.field("run_id").to_owned();
    let mut pages = too_long.text.lines().next().unwrap().to_owned();
    while pages.len() < more_words.to_string().len() {
        pages += mcp.ok("dsh_status", json!({"run_id": long, "offset": pages.len()}))["reply"].as_str().unwrap();
    }
    assert_eq!(pages, more_words.to_string());
    assert_eq!(stage.json(&["status", &long])["output"], more_words);

    let none =
        json!({"message": hand_in(json!({"value": null})), "cwd": stage.project, "schema": r#"{"type": "null"}"#});
    let none = Sent::from(&mcp.ok("dsh_send", none));
    let both = mcp.ok("dsh_wait", json!({"run_ids": [long, none.id]}))["runs"].clone();
    assert_eq!((both[0].get("output"), both[1].get("output")), (None, Some(&Value::Null)));
    assert_contains(&both[0]["output_rest"], "dsh_status");

    for (schema, said) in [
        (json!({"type": "text"}), "at #, type must be"),
        (
            json!({"type": "object", "properties": {"a": {"type": "array", "uniqueItems": true}}}),
            "at #/properties/a, uniqueItems",
        ),
        (json!({"type": "object", "requird": ["a"]}), "requird"),
        (json!({"type": "object", "required": ["a"]}), "list it in properties"),
        (json!({"minimum": 1}), "needs \"type\""),
        (json!({"type": "string", "anyOf": [{"const": "a"}]}), "together"),
        (json!({"type": "string", "pattern": "("}), "Invalid regular expression"),
        (json!({"$ref": "#/$defs/gone"}), "not found"),
        (json!({"$ref": "#"}), "leads to itself"),
        (json!([1]), "a JSON object"),
    ] {
        assert_contains(mcp.refused("dsh_task", json!({"task": "hi", "schema": schema}), "usage"), said);
    }
    for path in ["-", "relative.txt", "/dev/stdin"] {
        mcp.refused("dsh_task", json!({"task": "hi", "attach": [path]}), "usage");
    }
    let log = stage.write("build.log", "E42");
    mcp.call("dsh_task", json!({"task": "hi", "attach": log}));
    assert!(stage.model_saw("build.log"));
}

#[test]
fn a_session_that_had_a_schema_and_an_attachment_goes_on_without_the_plugin() {
    let mut stage = Stage::with_engine();
    stage.write("schema.json", r#"{"type": "object"}"#);
    let run = stage.run(&["--schema", "schema.json", "--attach", "schema.json"], &hand_in(json!({"a": 1})));
    stage.json(&["stop"]);
    stage.seat_person();
    let mut plain = stage.command(&stage.env["DSH_BIN"]);
    plain.args(["web", "--patch"]).arg(&stage.env["DSH_BATON_PATCHES"]).args(["--no-open", "--port", "0"]);
    let _window = Running::start(&mut plain);
    until("the window is up", || stage.root.join("person.sock").exists());
    stage.person(json!(["type", run["session_id"], "queue", "typed later"]));
    until("the session takes a turn", || stage.model_saw("typed later"));
    assert!(stage.cards().is_empty());
    assert!(stage.requests().pop().unwrap()["messages"].to_string().contains("Recorded."));
}

#[test]
fn a_budget_counts_sub_agents_and_leaves_the_session_usable() {
    let stage = Stage::with_engine();
    let steps = |name: &str| (1..=9).map(|step| bash(&format!("touch {name}-{step}"))).collect::<String>();
    let run = stage.send_with(&["--budget", "500"], &(subagent(&steps("child")) + &stage.hold("never")));
    let stopped = stage.wait(&run, 4);
    assert_eq!(stopped["error"]["code"], "budget");
    assert!(stage.project.join("child-1").exists() && !stage.project.join("child-6").exists(), "{stopped}");

    assert_eq!(stage.run(&["--session", &run.session, "--budget", "500"], "@say within")["reply"], "within");
    assert_eq!(stage.wait(&stage.send_with(&["--budget", "1"], "@say over"), 4)["error"]["code"], "budget");
    stage.refused(&["send", "--budget", "0", "hi"], 2, "usage");
}

#[test]
fn stdin_is_read_only_when_asked_for_and_never_dropped_in_silence() {
    let stage = Stage::with_engine();
    let shell = |script: &str| stage.command("bash").args(["-c", script, env!("CARGO_BIN_EXE_dsh-baton")]).finish();
    let looped = shell(r#"printf 'one\ntwo\n' | while read -r word; do "$0" run "@say $word"; done"#).exits(0);
    assert_eq!(looped.stdout, "one\ntwo\n");
    assert_contains(looped.stderr, "`--attach -`");
    assert_eq!(shell(r#""$0" send --attach <(echo piped) hi </dev/null"#).exits(0).stderr, "");

    assert_contains(shell(r#"echo hi | "$0" send --attach - -"#).exits(2).stderr, "stdin can be read only once");
    assert_contains(shell(r#"yes | "$0" send --attach - hi"#).exits(2).stderr, "100 MiB");
    assert_contains(stage.refused(&["send", "--attach", "gone.log", "hi"], 2, "usage"), "gone.log");
    assert_contains(stage.refused(&["send", "--attach", ".", "hi"], 2, "usage"), "not a file");
    stage.write("torn.json", "{\n\"type\": ");
    assert_contains(stage.refused(&["send", "--schema", "torn.json", "hi"], 2, "usage"), "torn.json is not JSON");
}

/// Runs the review step of `docs/ci-job.yml`, with the schema that it names.
#[test]
fn the_ci_review_fails_on_a_blocker_alone() {
    let stage = Stage::with_engine();
    let docs = crate::support::repository().join("docs");
    stage.write(".github/review-schema.json", stage.read(docs.join("review-schema.json")));
    let job = stage.read(docs.join("ci-job.yml"));
    let step = job.rsplit("run: |\n").next().unwrap();
    let binary = std::path::Path::new(env!("CARGO_BIN_EXE_dsh-baton"));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    for (severity, exit) in [("minor", 0), ("blocker", 1)] {
        let finding = json!({"file": "a.js", "line": 7, "severity": severity, "problem": "It divides by zero."});
        // The branch's name is the only text of the message that a test can choose.
        let base = format!("main\n{}", hand_in(json!({"findings": [finding]})));
        let mut shell = stage.command("bash");
        shell.args(["-eo", "pipefail", "-c", step]).env("PATH", &path).env("BASE", base);
        shell.env("RUNNER_TEMP", &stage.root).env("GITHUB_STEP_SUMMARY", "summary.md").finish().exits(exit);
        assert_contains(stage.read("summary.md"), &format!("- {severity}: a.js:7 It divides by zero."));
    }
}
