//! Many callers at once, while everything that can die does. `STRESS_RUNS` and `STRESS_SEED` set the size and the seed.

mod queue;

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, RwLock};
use std::time::Duration;
use std::{env, thread};

use super::*;
use crate::support::Seeded;

const CALLERS: usize = 32;
/// How many sends there are between two faults.
const SENDS_PER_FAULT: usize = 24;

fn setting(name: &str, default: usize) -> usize {
    env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// A run whose send was acknowledged.
struct Acknowledged {
    run: Sent,
    /// What its message has the model say.
    token: String,
    is_steer: bool,
    /// What its caller's wait ended with.
    end: Value,
}

struct Storm<'a> {
    stage: &'a Stage,
    total: usize,
    sent: AtomicUsize,
    sessions: Mutex<Vec<String>>,
    /// Callers hold this for reading while they work, so that a writer can have some quiet.
    noise: RwLock<()>,
}

impl Storm<'_> {
    fn call(&self, random: &mut Seeded) -> Vec<Acknowledged> {
        let mut runs = Vec::new();
        loop {
            let _noise = self.noise.read().unwrap();
            let number = self.sent.fetch_add(1, Ordering::Relaxed);
            if number >= self.total {
                return runs;
            }
            runs.extend(self.one_run(random, format!("token-{number}.")));
        }
    }

    fn one_run(&self, random: &mut Seeded, token: String) -> Option<Acknowledged> {
        let mut arguments = json!({"message": format!("@sleep {}\n@say {token}", random.below(200))});
        let known = self.sessions.lock().unwrap().clone();
        let is_steer = !known.is_empty() && random.below(6) == 0;
        if is_steer || !known.is_empty() && random.below(3) > 0 {
            // Recent sessions, so that callers meet in them.
            arguments["session_id"] = json!(known[known.len() - 1 - random.below(known.len().min(16))]);
            arguments["mode"] = json!(if is_steer { "steer" } else { "followup" });
        } else {
            arguments["cwd"] = json!(self.stage.project);
        }
        let backend = ["auto", "headless"][random.below(2)];
        let run = Sent::from(&self.send(random, backend, &arguments)?);
        if arguments["cwd"].is_string() {
            self.sessions.lock().unwrap().push(run.session.clone());
        }
        if random.below(10) == 0 {
            self.stage.json(&["cancel", &run.id]);
        }
        if random.below(5) == 0 {
            let _killed = Running::start(&mut self.stage.baton(&["wait", &run.id]));
            thread::sleep(Duration::from_millis(random.below(30) as u64));
        }
        loop {
            let output = self.stage.baton(&["wait", "--json", &run.id]).finish();
            if output.code != Some(6) {
                assert!(matches!(output.code, Some(0 | 4)), "{output:?}");
                return Some(Acknowledged { run, token, is_steer, end: output.json() });
            }
            self.stage.json(&["cancel", &run.id]);
        }
    }

    /// `None` for a send that was refused because its Harness was dying.
    fn send(&self, random: &mut Seeded, backend: &str, arguments: &Value) -> Option<Value> {
        let result = if random.below(2) == 0 {
            let mut mcp =
                Mcp::legacy(self.stage.baton(&["mcp"]).env("DSH_BATON_BACKEND", backend), "stress", json!({}));
            let result = mcp.call("dsh_send", arguments.clone()).json();
            mcp.begin_call("dsh_wait", json!({"run_id": result["run_id"]}));
            signal(mcp.server.child.id(), ["TERM", "KILL"][random.below(2)]);
            result
        } else {
            let mut command = self.stage.baton(&["send", "--json", arguments["message"].as_str().unwrap()]);
            for (flag, field) in [("--session", "session_id"), ("--mode", "mode")] {
                command.args(arguments[field].as_str().into_iter().flat_map(|value| [flag, value]));
            }
            command.env("DSH_BATON_BACKEND", backend).finish().json()
        };
        let Some(error) = result.get("error").filter(|_| result["run_id"].is_null()) else { return Some(result) };
        assert!(error["code"] == "unavailable" || error["code"] == "session_held", "{error}");
        None
    }

    /// Brings on each kind of fault in turn, and gives the window that is left.
    fn rage(&self, random: &mut Seeded, mut window: Running) -> Running {
        let first = random.below(6);
        for (fault, due) in (first..).zip((SENDS_PER_FAULT..self.total).step_by(SENDS_PER_FAULT)) {
            until("callers have made progress", || {
                self.sent.load(Ordering::Relaxed) >= due + CALLERS.min(self.total - due)
            });
            let engines = || self.stage.cards().into_iter().filter(|card| card["kind"] == "engine");
            let name = ["TERM", "KILL"][fault % 2];
            // Whether a kill finds a caller's run under way is luck, so each gets one for certain.
            let victim = ["headless", "headless", "host", "host"].get(fault % 6).map(|backend| {
                let mut send = self.stage.baton(&["send", "--json", &self.stage.hold("never")]);
                Sent::from(&send.env("DSH_BATON_BACKEND", backend).finish().exits(0).json())
            });
            match fault % 6 {
                0 | 1 => engines().for_each(|card| signal(&card["pid"], name)),
                2 | 3 => {
                    signal(window.child.id(), name);
                    until("the window has exited", || window.has_ended());
                    window = self.stage.start_window(&[]);
                }
                4 => drop(self.stage.person(json!(["reload"]))),
                _ => {
                    let _quiet = self.noise.write().unwrap();
                    until("the engines have idled out", || {
                        self.stage.json(&["runs"]).is_object() && engines().count() == 0
                    });
                }
            }
            victim.inspect(|victim| assert_eq!(self.stage.wait(victim, 4)["state"], "interrupted"));
        }
        window
    }
}

#[test]
fn every_acknowledged_run_ends_once_with_its_own_reply() {
    let (total, seed) = (setting("STRESS_RUNS", 170), setting("STRESS_SEED", 1) as u64);
    let mut stage = Stage::with_engine();
    stage.set("DSH_BATON_IDLE_S", "1");
    let window = stage.start_window(&[]);
    let storm = Storm { stage: &stage, total, sent: 0.into(), sessions: Mutex::default(), noise: RwLock::default() };
    let (runs, window) = thread::scope(|scope| {
        let storm = &storm;
        let callers: Vec<_> = (1..=CALLERS as u64)
            .map(|caller| scope.spawn(move || storm.call(&mut Seeded(seed << 8 | caller))))
            .collect();
        let window = storm.rage(&mut Seeded(seed), window);
        (callers.into_iter().flat_map(|caller| caller.join().unwrap()).collect::<Vec<_>>(), window)
    });

    let mut prompts = HashMap::new();
    for session in runs.iter().map(|acknowledged| &acknowledged.run.session).collect::<HashSet<_>>() {
        assert_eq!(stage.run(&["--session", session], "@say opens")["reply"], "opens", "{session}");
        let read = stage.json(&["read", "--last", "100000", session]);
        for message in read["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "user") {
            *prompts.entry(message["text"].as_str().unwrap().rsplit(' ').next().unwrap().to_owned()).or_insert(0) += 1;
        }
    }
    prompts.remove("opens");
    assert!(prompts.values().all(|count| *count == 1), "a message ran twice: {prompts:?}");

    let mut tally = HashMap::new();
    for Acknowledged { run, token, is_steer, end } in &runs {
        let now = stage.status(run);
        assert_eq!((&now["state"], &now["reply"]), (&end["state"], &end["reply"]), "{} changed after its end", run.id);
        let log = stage.baton(&["logs", &run.id]).succeed();
        assert!(
            ["[completed]", "[cancelled]", "[interrupted]", "[failed]"]
                .iter()
                .map(|end| log.matches(end).count())
                .sum::<usize>()
                <= 1,
            "{log}"
        );
        *tally.entry(now["state"].as_str().unwrap().to_owned()).or_insert(0) += 1;
        if now["state"] == "completed" {
            // Only a steer makes two runs share a turn, and so a reply.
            let source = runs.iter().find(|other| now["reply"] == other.token);
            let shares = source
                .map_or(runs.len() < total, |other| other.run.session == run.session && (other.is_steer || *is_steer));
            assert!(
                prompts.contains_key(token) && (now["reply"] == *token || shares && now["reply"].is_string()),
                "{token} got {now}"
            );
        }
    }
    eprintln!("seed {seed}: {} of {total} sends acknowledged: {tally:?}", runs.len());
    assert!(runs.len() * 10 >= total * 9 && tally["completed"] * 4 >= total);

    signal(window.child.id(), "TERM");
    let root = stage.root.to_str().unwrap();
    until("no process is left", || !stage.command("ps").args(["-A", "-ww", "-o", "args="]).succeed().contains(root));
    stage.json(&["stop"]);
    for folder in ["hosts", "tickets"] {
        assert_eq!(
            fs::read_dir(stage.baton_home().join(folder))
                .unwrap()
                .map(|entry| entry.unwrap().path())
                .collect::<Vec<_>>(),
            [] as [std::path::PathBuf; 0]
        );
    }
}

#[test]
fn an_engines_memory_levels_off() {
    let batch = setting("STRESS_RUNS", 170) / 3;
    let mut stage = Stage::with_engine();
    stage.seat_person();
    let mut mcp = Mcp::new(&stage);
    let heaps = [(); 3].map(|()| {
        for _ in 0..batch.div_ceil(8) {
            let calls = [(); 8].map(|()| mcp.begin_call("dsh_task", json!({"task": "@big 20000"})));
            assert!(calls.into_iter().all(|call| !mcp.said(call).is_error));
            mcp = Mcp::new(&stage);
        }
        stage.person(json!(["heap"])).as_i64().unwrap()
    });
    let per_run = (heaps[2] - heaps[1]) / batch as i64;
    eprintln!("heap after each {batch} runs: {heaps:?}, lately {per_run} bytes more for each run");
    assert!(per_run < 20_000, "each run leaves as much behind as its reply");
}
