//! Small real projects in worktrees, with their real package managers and a registry on loopback.

use std::path::{Path, PathBuf};

use super::*;
use crate::support::repository;

/// Shell commands, for a project that depends on the registry's `first`.
struct Project<'a> {
    make: &'a str,
    check: &'a str,
    /// Breaks its code, and scribbles in a dependency's file, which a hard link would carry back.
    spoil: &'a str,
    /// Adds the registry's `second`, and uses it.
    add: &'a str,
    /// What that changes.
    added: &'a [&'a str],
}

/// A user whose package managers all go to a registry of the test's own, which serves until the result is dropped.
fn with_registry(stage: &mut Stage) -> Running {
    let tools = repository().join("target/tools");
    assert!(tools.join("uv/wheels").exists(), "pnpm and uv are not installed; run scripts/test once");
    let mut serve = stage.command("python3");
    serve.arg(repository().join("tests/it/support/registry.py"));
    let registry = Running::start(serve.arg(stage.root.join("registry")).arg(tools.join("uv/wheels")));
    let url = eventually("the registry listens", || Some(registry.stdout().strip_suffix('\n')?.to_owned()));
    for (file, settings) in [
        (".npmrc", format!("registry={url}/npm/\naudit=false\nfund=false\nupdate-notifier=false\n")),
        (".config/pip/pip.conf", format!("[global]\nindex-url={url}/pypi\ndisable-pip-version-check=true\n")),
        (".config/uv/uv.toml", format!("index-url = '{url}/pypi'\npython-downloads = 'never'\n")),
        (
            ".cargo/config.toml",
            format!("source.crates-io.replace-with = 'own'\nsource.own.registry = 'sparse+{url}/cargo/'\n"),
        ),
    ] {
        stage.write(stage.home.join(file), settings);
    }
    let bin = stage.root.join("bin");
    stage.sh(&format!("mkdir -p '{0}'; ln -s '{1}/uv/bin/uv' '{0}'", bin.display(), tools.display()));
    put_on_path(stage, &[&bin, &tools.join("pnpm/node_modules/.bin"), Path::new(env!("CARGO")).parent().unwrap()]);
    registry
}

fn put_on_path(stage: &mut Stage, folders: &[&Path]) {
    let all = folders.iter().map(PathBuf::from).chain(std::env::split_paths(&stage.env["PATH"]));
    let path = std::env::join_paths(all).unwrap();
    stage.set("PATH", path);
}

/// Every file and link of the user's, the project's `.git` and all caches included.
fn all_files(stage: &Stage) -> String {
    stage.sh("find . ~ -name '.dsh*' -prune -o -type l -print -o -type f -exec cksum {} + | LC_ALL=C sort")
}

#[track_caller]
fn assert_commands_passed(run: &Value) {
    assert!(run["commands"].as_array().unwrap().iter().all(|command| command["exit"] == 0), "{run:#}");
    assert!(run["denied"].is_null(), "{run:#}");
}

impl Project<'_> {
    fn make(&self, stage: &Stage) {
        stage.sh(&format!("git init -q; {}\ngit commit -qm first; {}", self.make, self.check));
    }

    /// Gives the first run, in whose worktree the check has passed, failed and passed again.
    fn work_in_a_worktree(&self, stage: &Stage) -> Value {
        let before = all_files(stage);
        let whole = stage.run(&["--worktree", "--check", self.check, "--check-attempts", "1"], "@say ready");
        assert_eq!((&whole["check"]["passed"], &whole["changes"]["files"]), (&json!(true), &json!([])));
        assert_eq!(whole["worktree"]["left_out"], Value::Null);
        let session = Sent::from(&whole);

        let spoilt = stage.wait(&stage.send_to(&session, &bash(self.spoil)), 1);
        assert_commands_passed(&spoilt);
        assert_eq!(spoilt["error"]["code"], "check_failed");
        assert_contains(&spoilt["check"]["tail"], "wrong sum");

        let script = format!("git checkout -q . && {} && git commit -qam 'Add second'", self.add);
        let added = stage.wait(&stage.send_to(&session, &bash(&script)), 0);
        assert_commands_passed(&added);
        assert_eq!(all_files(stage), before);
        whole
    }

    fn merge(&self, stage: &Stage, run: &Value) {
        let merged = stage.json(&["merge", &Sent::from(run).id]);
        assert_eq!(pluck(&merged["files"], "path"), json!(self.added));
        let mut kept = merged["set_aside"].as_array().into_iter().flatten();
        assert!(kept.all(|path| path.as_str().unwrap().ends_with("__pycache__")), "{merged}");
    }

    fn try_it(&self) {
        let mut stage = Stage::with_engine();
        let _registry = with_registry(&mut stage);
        self.make(&stage);
        self.merge(&stage, &self.work_in_a_worktree(&stage));
    }
}

/// A workspace whose root tests its member `sum`, through a program of `first`'s, and uses a package beside it.
const WORKSPACE: &str = r#"mkdir -p sum ../tally; echo node_modules > .gitignore
    echo '{"name": "tally", "version": "1.0.0"}' > ../tally/package.json; echo 'module.exports = 3' > ../tally/index.js
    echo '{"name": "sum", "version": "1.0.0"}' > sum/package.json
    echo 'module.exports = (a, b) => a + b' > sum/index.js
    echo 'if (require("sum")(1, 2) !== require("tally")) throw "wrong sum"' > test.js"#;
const SPOIL_WORKSPACE: &str = "echo 'module.exports = () => 0' > sum/index.js; echo // >> node_modules/first/index.js";

#[test]
fn an_npm_workspace() {
    let manifest = r#"{"name": "app", "workspaces": ["sum"], "scripts": {"test": "first test.js"}}"#;
    let mut stage = Stage::with_engine();
    let _registry = with_registry(&mut stage);
    let project = Project {
        make: &format!("{WORKSPACE}; echo '{manifest}' > package.json; npm install first ../tally; git add ."),
        check: "npm test",
        spoil: SPOIL_WORKSPACE,
        add: "npm install second && node -e 'require(\"second\")'",
        added: &["package-lock.json", "package.json"],
    };
    project.make(&stage);
    project.merge(&stage, &project.work_in_a_worktree(&stage));
    assert!(!stage.read("package-lock.json").contains(".dsh-baton"));

    // From a subfolder the task cannot write `.git`, so the caches are beside its files.
    let below =
        stage.run(&["--worktree", "--cwd", "sum"], &(bash("npm cache add first && git status -s .") + "@result"));
    assert_commands_passed(&below);
    assert!(!below["reply"].to_string().contains("dsh-baton"));
    let merged = stage.json(&["merge", &Sent::from(&below).id]);
    assert_eq!((&merged["files"], &merged["set_aside"]), (&json!([]), &Value::Null));

    // The checkout itself has no place for a cache.
    let own_files = "find .git ~/.npm -type f -exec cksum {} + | LC_ALL=C sort";
    let before = stage.sh(own_files);
    assert_commands_passed(&stage.run(&[], &bash("npm install && node -e 'require(\"second\")'")));
    assert_eq!(stage.sh(own_files), before);
}

#[test]
fn a_pnpm_workspace() {
    let manifest = r#"{"dependencies": {"first": "1.0.0", "sum": "workspace:*", "tally": "link:../tally"},
        "scripts": {"test": "first test.js"}}"#;
    let workspace = "echo 'packages: [sum]' > pnpm-workspace.yaml";
    Project {
        make: &format!("{WORKSPACE}; echo '{manifest}' > package.json; {workspace}; pnpm install; git add ."),
        check: "pnpm test",
        spoil: SPOIL_WORKSPACE,
        add: "pnpm add -w second && node -e 'require(\"second\")'",
        added: &["package.json", "pnpm-lock.yaml"],
    }
    .try_it();
}

/// A package in `$at` whose program `check` tests it.
const PACKAGE: &str = r#"mkdir -p $at; printf '%s\n' __pycache__ '*.egg-info' > .gitignore
    printf '%s\n' 'import first' 'SUM = 1 + 2' 'def check(): assert SUM == 3, "wrong sum"' > $at/__init__.py
    printf '%s\n' '[project]' 'name = "app"' 'version = "1"' 'requires-python = ">=3.9"' 'dependencies = ["first"]' \
        'scripts.check = "app:check"' '[build-system]' > pyproject.toml"#;
const SPOIL_PACKAGE: &str =
    "echo 'SUM = 0' >> $(git ls-files '*__init__.py'); echo '#' >> $(echo .venv/lib/*/site-packages/first.py)";

#[test]
fn an_editable_install_by_pip_that_is_active_and_not_ignored_even_for_what_a_person_types() {
    let mut stage = Stage::with_engine();
    let _registry = with_registry(&mut stage);
    let environment = stage.project.join(".venv");
    put_on_path(&mut stage, &[&environment.join("bin")]);
    stage.set("VIRTUAL_ENV", &environment);
    let project = Project {
        make: &format!(
            "at=app; {PACKAGE}; echo 'requires = [\"setuptools\"]' >> pyproject.toml; git add .
             python3 -m venv .venv; rm -f .venv/.gitignore; .venv/bin/pip install -e ."
        ),
        check: "check && (cd / && python -c 'import app; app.check()')",
        spoil: SPOIL_PACKAGE,
        add: "pip install second && python -c 'import second' && echo second > extra.txt && git add extra.txt",
        added: &["extra.txt"],
    };
    project.make(&stage);
    stage.open_window();
    let run = project.work_in_a_worktree(&stage);

    // A window that opens later has only its own variables, which here name the checkout.
    stage.restart("TERM");
    stage.run(&[], "hi");
    let (session, cwd) = (Sent::from(&run).session, run["cwd"].as_str().unwrap());
    let ask = bash("cd / && python -c 'import app; print(app.__file__, \"is imported\")'");
    stage.person(json!(["type", session, "queue", ask + "@say typed"]));
    until("the typed turn has imported the package", || stage.model_saw(".py is imported"));
    assert!(stage.model_saw(&format!("{cwd}/app/__init__.py is imported")));
    until("the turn is over", || !stage.json(&["sessions"]).to_string().contains("\"running\":true"));
    project.merge(&stage, &run);
}

#[test]
fn a_project_of_uv() {
    let backend = r#"printf '%s\n' 'requires = ["uv_build"]' 'build-backend = "uv_build"' >> pyproject.toml"#;
    Project {
        make: &format!("at=src/app; {PACKAGE}; {backend}; uv sync; git add ."),
        check: "uv run check",
        spoil: SPOIL_PACKAGE,
        add: "uv add second && uv run python -c 'import second'",
        added: &["pyproject.toml", "uv.lock"],
    }
    .try_it();
}

#[test]
fn a_crate() {
    Project {
        make: r#"cargo init -q --name app --vcs none; cargo new -q --lib --vcs none ../tally; echo /target > .gitignore
            cargo add -q first; cargo add -q --path ../tally; echo 3 > src/sum
            echo 'fn main() { assert!(include!("sum") == tally::add(1, 2), "wrong sum of {}", first::NAME) }' \
                > src/main.rs
            cargo build -q; git add ."#,
        check: "cargo run",
        spoil: "echo 4 > src/sum",
        add: "cargo add second && echo 'const _: &str = second::NAME;' >> src/main.rs && cargo build",
        added: &["Cargo.lock", "Cargo.toml", "src/main.rs"],
    }
    .try_it();
}
