//! The commands of `docs/walkthrough.md`, typed in a terminal, print what that page shows.

use std::collections::BTreeMap;
use std::path::Path;

use super::*;
use crate::support::repository;

/// How the words begin that differ each time: ids, and the names of worktrees.
const ID_PREFIXES: [&str; 4] = ["hrun-", "hbatch-", "session-", "shop-"];

#[test]
fn the_walkthrough_prints_what_it_shows() {
    let mut stage = Stage::with_engine();
    let shop = stage.home.join("shop");
    stage.command(repository().join("examples/make-shop")).arg(&shop).arg("--scripted").succeed();
    let programs = Path::new(env!("CARGO_BIN_EXE_dsh-baton")).parent().unwrap();
    stage.set("PATH", format!("{}:{}", programs.display(), env!("PATH"))).set("NO_COLOR", "1");

    let page = stage.read(repository().join("docs/walkthrough.md"));
    let steps = steps(&page);
    assert!(steps.len() >= 10, "{steps:?}");
    let mut real_ids = BTreeMap::new();
    for (command, shown) in steps {
        let typed = with_ids(command, &real_ids);
        let output = stage.command("python3").args(["-c", SPAWN, "sh", "-c", &typed]).current_dir(&shop).finish();
        let printed = screen(&output.exits(0).stdout).replace(stage.home.to_str().unwrap(), "/home/you");
        for (on_page, real) in ids(shown).zip(ids(&printed)) {
            real_ids.entry(on_page).or_insert_with(|| real.to_owned());
        }
        let expected = with_ids(shown, &real_ids);
        assert!(timeless(&printed) == timeless(&expected), "$ {command}\nprinted:\n{printed}\nand not:\n{expected}");
    }
}

#[test]
fn the_readmes_show_the_batch_as_the_walkthrough_does() {
    let read = |name: &str| fs::read_to_string(repository().join(name)).unwrap();
    let walkthrough = read("docs/walkthrough.md");
    let batch = steps(&walkthrough).into_iter().find(|(command, _)| command.contains("--batch")).unwrap();
    for name in ["README.md", "README.zh-CN.md", "docs/batches.md"] {
        assert!(steps(&read(name)).contains(&batch), "{name} does not show {batch:?}");
    }
}

/// Each command in a page's console blocks, with the output that stands below it.
fn steps(page: &str) -> Vec<(&str, &str)> {
    let blocks = page.split("```console").skip(1).map(|rest| rest.split("\n```").next().unwrap());
    let steps = blocks.flat_map(|block| block.split("\n$ ").skip(1));
    steps.map(|step| step.split_once('\n').unwrap_or((step, ""))).collect()
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '-'
}

fn ids(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_in_word(letter)).filter(|word| ID_PREFIXES.iter().any(|prefix| word.starts_with(prefix)))
}

fn with_ids(text: &str, real_ids: &BTreeMap<&str, String>) -> String {
    real_ids.iter().fold(text.to_owned(), |text, (on_page, real)| text.replace(on_page, real))
}

/// What stays on a terminal. Progress is erased by going up some lines and clearing all below.
fn screen(output: &str) -> String {
    let mut lines = Vec::new();
    for mut line in output.lines() {
        while let Some((up, rest)) = line.strip_prefix("\x1b[").and_then(|rest| rest.split_once("F\x1b[J")) {
            lines.truncate(lines.len() - up.parse::<usize>().unwrap());
            line = rest;
        }
        lines.push(line);
    }
    lines.join("\n").trim_end().to_owned()
}

/// The lines of `text`, without the seconds that end some of them.
fn timeless(text: &str) -> Vec<&str> {
    let is_in_number = |letter: char| letter.is_ascii_digit() || letter == '.';
    text.lines().map(|line| line.strip_suffix(" s").map_or(line, |rest| rest.trim_end_matches(is_in_number))).collect()
}
