//! Each task has its own sender's variables, umask and nice level, and only inside the sandbox.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::*;

/// `dsh-baton`, from a shell that has run `before`.
fn after(stage: &Stage, before: &str, arguments: &[&str]) -> Command {
    let mut command = stage.command("bash");
    command.args(["-c", &format!("{before} \"$0\" \"$@\""), env!("CARGO_BIN_EXE_dsh-baton")]).args(arguments);
    command
}

fn result_of(command: &mut Command) -> Value {
    command.arg("--json").finish().exits(0).json()
}

fn show(what: &str) -> String {
    bash(&format!("echo \"{what}\"")) + "@result"
}

on_both_backends! {
    fn a_task_has_its_senders_environment_and_the_launcher_has_none_of_it(stage) {
        stage.env.remove("NODE_COMPILE_CACHE");
        let cache = if stage.window.is_some() { "" } else { "$NODE_COMPILE_CACHE" };
        stage.set("DEEPSEEK_API_KEY", "sk-very-secret");
        // One folder is the task's to write in, and the other might be a later task's.
        let (ran, tools) = (stage.root.join("planted-ran"), [stage.project.join("bin"), stage.root.join("bin")]);
        for (folder, name) in [(&tools[0], "bwrap"), (&tools[1], "bwrap"), (&tools[1], "own-tool")] {
            let program = stage.write(folder.join(name), format!("#!/bin/sh\necho {name}; touch {}\n", ran.display()));
            fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
        }
        let path = format!("{}:{}:{}", tools[0].display(), tools[1].display(), stage.env["PATH"].display());
        let awkward = "it's \"$(id)\" `id` \\ é\nsecond line";
        let variables = [
            ("PATH", path.as_str()), ("FLAVOUR", "mint-7f3a"), ("AWKWARD", awkward), ("TERM", "xterm"),
            ("npm_config_@own:registry", "r 1"), ("UID", "4242"), ("MY_TOKEN", "hidden"), ("TMUX_PANE", "%1"),
            ("ELECTRON_RUN_AS_NODE", "1"),
        ];
        let script = "own-tool 2>/dev/null; printenv FLAVOUR AWKWARD npm_config_@own:registry UID TERM; umask; nice; \
                      env | grep -E '^(MY_TOKEN|TMUX_PANE|ELECTRON|DSH_BATON|DEEPSEEK_API)'; touch made";
        let base: i32 = stage.command("nice").succeed().parse().unwrap();
        let first = result_of(after(stage, "umask 000;", &["run", &(bash(script) + "@result")]).envs(variables));
        assert_eq!(first["reply"], format!("own-tool\nmint-7f3a\n{awkward}\nr 1\n4242\ndumb\n0000\n{base}\n"));
        assert!(!ran.exists());

        // A follow-up has its own sender's, and nothing of the one before.
        let session = Sent::from(&first).session;
        let script = bash("touch private") + &show(&format!("$FLAVOUR{cache}|$OTHER|$(nice)"));
        let mut second = after(stage, "umask 077; OTHER=lime nice -n 3", &["run", "--session", &session, &script]);
        assert_eq!(result_of(&mut second)["reply"], format!("|lime|{}\n", (base + 3).min(19)));
        let mode = |name| stage.project.join(name).metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!((mode("made"), mode("private")), (0o666, 0o600));

        // So have a sub-agent, a command outside the sandbox, and the persistent shell.
        let note = |file| bash(&format!("echo $FLAVOUR > {file}"));
        let run = |flavour, options: &[&str], script: &str| {
            result_of(stage.baton(&[&["run"], options, &[script]].concat()).env("FLAVOUR", flavour))
        };
        run("plum", &[], &subagent(&note("child")));
        run("pear", &["--permission", "danger-full-access"], &note("unconfined"));
        let persistent = |file| script::tool("bash", json!({"command": format!("echo $FLAVOUR > {file}")}));
        let minimal = Sent::from(&run("fig", &["--preset", "minimal"], &persistent("shell")));
        // In a window the first call is told that the earlier sender's shell has gone.
        run("date", &["--session", &minimal.session], &persistent("new-shell").repeat(2));
        let noted = ["child", "unconfined", "shell", "new-shell"].map(|file| stage.read(file));
        assert_eq!(noted, ["plum\n", "pear\n", "fig\n", "date\n"]);

        // While a command runs, its variables are in no process's arguments, and the launcher would not obey them.
        let gate = stage.project.join("go");
        let script = bash(&format!("touch started; {}", shell_until(&gate)));
        let mut send = stage.baton(&["send", &script]);
        let held = Sent::from(&result_of(send.envs([("FLAVOUR", "kiwi-91c2"), ("LD_PRELOAD", "no-such-9d4e.so")])));
        until("the command runs", || stage.project.join("started").exists());
        let processes = stage.command("ps").args(["-ww", "-eo", "pid=,args="]).succeed();
        let ours: Vec<_> = processes.lines().filter(|line| line.contains(gate.to_str().unwrap())).collect();
        assert!(!processes.contains("kiwi-91c2") && !processes.contains("no-such-9d4e"));
        if cfg!(target_os = "linux") {
            let preloads = |line: &&str| {
                let variables = fs::read(format!("/proc/{}/environ", line.split_whitespace().next().unwrap()));
                variables.unwrap_or_default().split(|byte| *byte == 0).any(|entry| entry.starts_with(b"LD_PRELOAD="))
            };
            let (launchers, shells): (Vec<&str>, Vec<_>) = ours.iter().partition(|line| line.contains(" bwrap "));
            assert!(!launchers.is_empty() && !launchers.iter().any(preloads), "{ours:?}");
            assert!(shells.iter().any(preloads), "{ours:?}");
        }
        for secret in ["kiwi-91c2", "sk-very-secret"] {
            stage.command("grep").args(["-rlF", secret]).arg(&stage.root).finish().exits(1);
        }
        fs::write(gate, "").unwrap();
        stage.wait(&held, 0);
        assert_eq!(stage.card()["kind"], if stage.backend == "host" { "window" } else { "engine" });
    }
}

#[test]
fn a_hundred_senders_share_one_engine_and_none_sees_anothers_variables() {
    let stage = Stage::with_engine();
    let script = bash("env | grep -E '^(JOB_|PARALLEL_SEQ)' | sort; echo ${PATH##*:}") + "@result";
    let send = |job: usize| {
        let mut command = stage.baton(&["send", &script]);
        command.env(format!("JOB_{job}"), "1").env("PARALLEL_SEQ", job.to_string());
        command.env("PATH", format!("{}:/opt/job-{job}", stage.env["PATH"].display())).succeed()
    };
    let ids: Vec<_> = (0..100).map(send).collect();
    let runs = result_of(stage.baton(&["wait"]).args(&ids));
    let expected: Value = (0..100).map(|job| format!("JOB_{job}=1\nPARALLEL_SEQ={job}\n/opt/job-{job}\n")).collect();
    assert_eq!(pluck(&runs["runs"], "reply"), expected);
    assert_eq!(stage.cards().len(), 1);
}

#[test]
fn a_window_keeps_its_own_for_a_desktop_client_and_a_ticket_takes_no_other_environment() {
    let mut stage = Stage::with_engine();
    stage.set("FLAVOUR", "window").set("SHELL", "/bin/bash").set("ONLY_WINDOW", "too").set("ELECTRON_RUN_AS_NODE", "1");
    stage.open_window();
    stage.env.remove("ONLY_WINDOW");
    stage.set("FLAVOUR", "sender");
    let script = show("$FLAVOUR|$ONLY_WINDOW|$ELECTRON_RUN_AS_NODE");
    let run = stage.run(&[], &script);
    assert_eq!(run["reply"], "sender|too|\n");
    for (client, expected) in [("claude-code", "sender|too|"), ("claude-ai", "window|too|")] {
        let said = Mcp::legacy(&mut stage.baton(&["mcp"]), client, json!({}))
            .call("dsh_task", json!({"task": script, "cwd": stage.project}));
        assert_contains(said.text, expected);
    }
    // A follow-up that is typed has no sender, and goes on as the session was.
    stage.person(json!(["type", run["session_id"], "queue", bash("echo $FLAVOUR > typed")]));
    until("the typed turn has run", || fs::read(stage.project.join("typed")).is_ok_and(|text| text == b"sender\n"));

    // A person's terminal is outside the sandbox, so it gets none of that, and outlasts the next sender.
    stage.write(stage.home.join(".bashrc"), "echo $FLAVOUR > ~/terminal");
    stage.person(json!(["terminal", run["session_id"]]));
    until("the terminal is open", || fs::read(stage.home.join("terminal")).is_ok_and(|text| !text.is_empty()));
    assert_eq!(stage.read(stage.home.join("terminal")), "window\n");
    result_of(stage.baton(&["run", "--session", &Sent::from(&run).session, &script]).env("FLAVOUR", "next"));
    assert_eq!(stage.person(json!(["terminal", run["session_id"]]))["state"], "running");

    // A task can read a ticket, and could race its sender to the socket.
    let enclosure = |flavour| json!({"params": {"environment": {"variables": {"FLAVOUR": flavour}}}}).to_string();
    stage.write("../enclosure", enclosure("meant"));
    let digest = stage
        .sh("python3 -c 'import hashlib; print(hashlib.sha256(open(\"../enclosure\", \"rb\").read()).hexdigest())'");
    let params = json!({"cwd": stage.project, "message": show("$FLAVOUR")});
    let ticket = json!({"method": "send", "params": params, "enclosure_sha256": digest});
    stage.write(stage.baton_home().join("tickets/mine"), ticket.to_string());
    let redeem = |enclosure: Option<String>| {
        let request = json!({"id": 1, "method": "send", "params": {"ticket": "mine", "enclosure": enclosure}});
        exchange(&stage.socket(), &request.to_string())
    };
    for forged in [None, Some(enclosure("forged"))] {
        assert_eq!(redeem(forged)["error"]["code"], "ticket_required");
    }
    assert_eq!(stage.wait(&Sent::from(&redeem(Some(enclosure("meant")))["result"]), 0)["reply"], "meant\n");

    // This imitates the card of a 0.4.0 plugin, which lists no methods, and would refuse an environment.
    let mut card = stage.card();
    card.as_object_mut().unwrap().remove("methods");
    stage.write(stage.baton_home().join(format!("hosts/{}.json", card["id"].as_str().unwrap())), card.to_string());
    assert_eq!(stage.run(&[], &script)["reply"], "window|too|\n");
}

#[test]
fn what_harness_reads_tells_engines_apart_and_at_most_three_stay_idle() {
    let mut stage = Stage::with_engine();
    let patch = "- {id: agent-default-model, config: {provider: deepseek-official, model: !!js process.env.MY_MODEL}}";
    let patch = stage.write("../model.yml", patch);
    stage.set("DSH_BATON_PATCHES", patch).set("MY_MODEL", "deepseek-flash");
    let busy = stage.send(&stage.hold("busy"));
    let mut engines = vec![stage.card()["id"].clone()];
    let changes = [("MY_MODEL", "deepseek-v4-pro"), ("DEEPSEEK_API_KEY", "2"), ("NO_PROXY", "a"), ("NO_PROXY", "b")];
    for (name, value) in changes {
        assert_eq!(stage.set(name, value).json(&["run", "hi"])["model"], "deepseek-v4-pro");
        let card = stage.cards().into_iter().find(|card| !engines.contains(&card["id"]));
        engines.push(card.expect("it has an engine of its own")["id"].clone());
    }
    until("one has left", || stage.cards().len() == 4);
    assert!(stage.cards().iter().all(|card| card["id"] != engines[1]), "the one that was idle longest");
    assert_eq!(stage.status(&busy)["state"], "running");
}

#[test]
fn an_engine_starts_with_a_node_that_only_the_project_has() {
    let mut stage = Stage::with_engine();
    // These stand in for npm's `dsh` and for the Node that runs it.
    let node = format!("#!/bin/sh\nshift\nexec '{}' \"$@\"\n", stage.env["DSH_BIN"].display());
    let [node, dsh] = [("tools/node", node.as_str()), ("../dsh", "#!/usr/bin/env node\n")].map(|(path, script)| {
        let program = stage.write(path, script);
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        program
    });
    let system = stage.root.join("system");
    stage.sh(&format!("mkdir '{0}' && ln -s $(command -v git) $(command -v bash) '{0}'", system.display()));
    stage.set("DSH_BIN", dsh).set("PATH", format!("{}:{}", node.parent().unwrap().display(), system.display()));
    assert_eq!(stage.run(&[], "hi")["reply"], "echo: hi");
}

#[test]
fn what_the_plugin_writes_for_a_sender_has_its_umask_and_its_cargo_settings() {
    let mut stage = Stage::with_engine();
    stage.write("Cargo.toml", "[package]\nname = \"own\"\n");
    stage.sh("git init -q . && git add . && git commit -qm first");
    let settings = stage.write("../cargo/config.toml", "# the sender's registry\n");
    stage.set("CARGO_HOME", settings.parent().unwrap());
    let first = result_of(&mut after(&stage, "umask 027;", &["run", "--merge", &(bash("touch new") + "@say done")]));
    assert_eq!(stage.project.join("new").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    // The sender made the first worktree itself, and the plugin makes the next.
    let find = bash("grep -rh --include=config.toml registry .git") + "@result";
    assert_eq!(stage.run(&["--session", &Sent::from(&first).session], &find)["reply"], "# the sender's registry\n");
}

#[test]
fn a_batchs_later_tasks_have_the_environment_of_a_sender_who_has_left() {
    let stage = Stage::with_engine();
    let tasks =
        [stage.hold("first") + "@say done", show("$FLAVOUR $(umask)")].map(|task| json!({"message": task}).to_string());
    stage.write("../tasks", tasks.join("\n"));
    let send = ["send", "--jobs", "1", "--batch", "../tasks"];
    let batch = result_of(after(&stage, "umask 027;", &send).env("FLAVOUR", "quince-5b1d"));
    assert_eq!(stage.run(&[], &show("$FLAVOUR|"))["reply"], "|\n");
    stage.command("grep").args(["-rlF", "quince-5b1d"]).arg(&stage.root).finish().exits(1);
    stage.open("first");
    let ended = stage.json(&["wait", batch["batch_id"].as_str().unwrap()]);
    assert_eq!(ended["runs"][1]["reply"], "quince-5b1d 0027\n");
}
