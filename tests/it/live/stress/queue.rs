//! Checks, the queue, batches and undo on one checkout, while Harnesses die and the user goes on editing. The size is a
//! tenth of `STRESS_RUNS`.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::*;
use crate::support::Seeded;

const CALLERS: u64 = 4;
const SENDS_PER_FAULT: usize = 5;
const CHECK: &str = "sh check.sh";

/// Each task writes a file of its own, which the check refuses for as long as it says `broken`.
#[derive(Clone, Copy, PartialEq)]
enum Work {
    Sound,
    MendedWhenTold,
    Broken,
}

struct Task {
    run_id: String,
    file: String,
    work: Work,
}

fn message(file: &str, work: Work) -> String {
    let write = |text| bash(&format!("echo {text} > {file}")) + "@say done\n";
    match work {
        Work::Sound => write(file),
        Work::MendedWhenTold => write("broken") + &format!("@on {CHECK}\n") + &write(file),
        Work::Broken => write("broken") + &format!("@on {CHECK}\n@say I give up\n"),
    }
}

/// Sends one task or a batch, may cancel it, waits for its end and may undo it.
fn send(stage: &Stage, random: &mut Seeded, number: usize) -> Vec<Task> {
    let kinds = [Work::Sound, Work::Sound, Work::MendedWhenTold, Work::Broken];
    let count = [1, 1, 3][random.below(3)];
    let plan: Vec<_> = (0..count).map(|part| (format!("task-{number}-{part}"), kinds[random.below(4)])).collect();
    let mut command = stage.baton(&["send", "--json", "--merge", "--check", CHECK, "--check-attempts", "2"]);
    if let [(file, work)] = &plan[..] {
        command.arg(message(file, *work));
    } else {
        let lines = plan.iter().map(|(file, work)| json!({"name": file, "message": message(file, *work)}).to_string());
        let list = stage.write(stage.root.join(format!("batch-{number}")), lines.collect::<Vec<_>>().join("\n"));
        command.args(["--jobs", "2", "--batch"]).arg(list);
    }
    let sent = command.env("DSH_BATON_BACKEND", ["auto", "headless"][random.below(2)]).finish().json();
    let Some(id) = sent["run_id"].as_str().or(sent["batch_id"].as_str()) else {
        assert_eq!(sent["error"]["code"], "unavailable", "{sent}");
        return Vec::new();
    };
    if random.below(8) == 0 {
        stage.json(&["cancel", id]);
    }
    let end = stage.baton(&["wait", "--json", id]).finish().json();
    let runs = end["runs"].as_array().cloned().unwrap_or_else(|| vec![end.clone()]);
    assert_eq!(runs.len(), plan.len(), "{end}");
    if runs.iter().all(|run| run["state"] == "completed") && random.below(3) == 0 {
        stage.json(&["undo", id]);
    }
    let task = |(run, (file, work)): (Value, _)| Task { run_id: run["run_id"].as_str().unwrap().into(), file, work };
    runs.into_iter().zip(plan).map(task).collect()
}

#[test]
fn only_checked_work_arrives_and_none_is_lost() {
    let (total, seed) = (setting("STRESS_RUNS", 170) / 10, setting("STRESS_SEED", 1) as u64);
    let stage = Stage::with_engine();
    stage.write("check.sh", "! grep -s broken task-* | grep .\n");
    stage.sh("git init -q . && touch mine.txt && git add . && git commit -qm first");
    let mut window = stage.start_window(&[]);
    let next = AtomicUsize::new(0);

    let call = |caller: u64| {
        let (mut random, mut tasks) = (Seeded(seed << 8 | caller), Vec::new());
        loop {
            let number = next.fetch_add(1, Ordering::Relaxed);
            if number >= total {
                return tasks;
            }
            let mut mine = fs::File::options().append(true).open(stage.project.join("mine.txt")).unwrap();
            mine.write_all(format!("{number}\n").as_bytes()).unwrap();
            tasks.extend(send(&stage, &mut random, number));
        }
    };
    let tasks: Vec<_> = thread::scope(|scope| {
        let callers: Vec<_> = (0..CALLERS).map(|caller| scope.spawn(move || call(caller))).collect();
        for (fault, due) in (seed as usize..).zip((2 * SENDS_PER_FAULT..total).step_by(SENDS_PER_FAULT)) {
            until("callers have made progress", || {
                next.load(Ordering::Relaxed) >= due || callers.iter().all(|caller| caller.is_finished())
            });
            let name = ["KILL", "TERM"][fault / 2 % 2];
            if fault % 2 == 0 {
                signal(window.child.id(), name);
                until("the window has exited", || window.has_ended());
                window = stage.start_window(&[]);
            } else {
                for card in stage.cards().iter().filter(|card| card["kind"] == "engine") {
                    signal(&card["pid"], name);
                }
            }
        }
        callers.into_iter().flat_map(|caller| caller.join().unwrap()).collect()
    });

    let mut completed = 0;
    for Task { run_id, file, work } in &tasks {
        let run = stage.json(&["status", run_id]);
        let in_checkout = || fs::read_to_string(stage.project.join(file)).ok();
        let sound = Some(format!("{file}\n"));
        assert_eq!(in_checkout(), sound.clone().filter(|_| run["outcome"] == "merged"), "{file}: {run}");
        match run["state"].as_str().unwrap() {
            "completed" => {
                assert!(*work != Work::Broken && run["check"]["passed"] == true, "{run}");
                assert!(run["outcome"] == "merged" || run["outcome"] == "undone", "{run}");
                completed += 1;
            }
            "failed" => assert!(*work == Work::Broken && run["error"]["code"] == "check_failed", "{run}"),
            state => assert!(state == "cancelled" || state == "interrupted", "{run}"),
        }
        // Sound work that was cut short is still in its worktree, and can be brought home by hand.
        let left = run["worktree"]["path"].as_str().and_then(|path| fs::read_to_string(format!("{path}/{file}")).ok());
        if left == sound {
            stage.json(&["merge", "--force", run_id]);
            assert_eq!(in_checkout(), sound);
        }
    }
    eprintln!("seed {seed}: {completed} of {} tasks completed", tasks.len());
    assert!(completed * 5 >= tasks.len() && tasks.len() >= total / 2);

    let mut edits: Vec<usize> = stage.read("mine.txt").lines().map(|line| line.parse().unwrap()).collect();
    edits.sort_unstable();
    assert_eq!(edits, (0..total).collect::<Vec<_>>());
    assert_eq!(stage.sh("git rev-list --count HEAD; git status --porcelain | grep -v ' task-'"), "1\n M mine.txt");
}
