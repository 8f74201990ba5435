//! What a run did beyond the files in its patch, and what must stay out of that patch.

use serde_json::{Value, json};

use super::changes::SUBMODULE;
use super::*;
use crate::git::index::Index;

fn evidence(scratch: &Scratch, script: &str) -> Value {
    serde_json::to_value(scratch.run_in(&scratch.repo, script)).unwrap()
}

fn patch(scratch: &Scratch) -> String {
    fs::read_to_string(scratch.patch_file()).unwrap()
}

fn stored_kib(scratch: &Scratch) -> u64 {
    scratch.sh("du -sk ../.dsh-baton | cut -f1").parse().unwrap()
}

#[test]
fn ignored_files_are_reported_by_name() {
    let scratch = Scratch::new(
        "printf '.env\\ndata/\\nout/\\n' >> .gitignore; mkdir -p data out/deep; echo K=1 > .env; echo 1 > data/x
         echo 1 > out/deep/x; echo 1 > same.log",
    );
    assert_eq!(evidence(&scratch, "cat .env out/deep/x; touch out/t; rm out/t"), json!({"files": []}));
    assert_eq!(
        evidence(&scratch, "rm -r data; echo K=2 > .env; echo 22 > out/deep/x; touch sub/new.log"),
        json!({"files": [], "ignored": [".env", "data/", "out/", "sub/new.log"], "ignored_deleted": ["data/"]})
    );
    assert!(!scratch.patch_file().exists());
    let unrestorable = Recording::open(&scratch.settings, "run").unwrap().unwrap().unrestorable;
    assert_eq!(unrestorable, [".env", "data/", "out/", "sub/new.log"]);

    let tools = "mkdir -p cache/v env/lib; echo '*' > cache/.gitignore; touch cache/a cache/v/b env/pyvenv.cfg";
    assert_eq!(evidence(&scratch, tools), json!({"files": [], "ignored": ["cache/", "env/"]}));
    let many = scratch.run_in(&scratch.repo, "rm same.log; touch $(seq -f %g.log 80)");
    assert_eq!((many.ignored.len(), many.ignored_total), (50, Some(81)));
    assert!(many.ignored.contains(&"same.log".into()));
}

#[test]
fn a_huge_ignored_folder_is_looked_at_in_part_and_says_so() {
    let scratch = Scratch::new(
        "echo deps/ >> .gitignore; mkdir -p deps/a/deep deps/b; cd deps/a/deep; seq 3100 | xargs touch; touch ../../b/x",
    );
    assert_eq!(evidence(&scratch, ":"), json!({"files": [], "unchecked": ["deps/"]}));
    for script in ["mkdir deps/c", "echo 1 > deps/b/x", "touch deps/a/deep/new"] {
        assert_eq!(evidence(&scratch, script), json!({"files": [], "ignored": ["deps/"]}), "{script}");
    }
}

#[test]
fn what_was_ignored_at_the_start_never_reaches_the_patch() {
    let setup = "printf '.env\\ndata/\\n/conf/key\\n' > .gitignore; mkdir data conf; touch conf/plain
                 for f in .env data/x conf/key; do echo SECRET > $f; done";
    for (script, files) in [
        ("echo target > .gitignore", ".gitignore +1 -3"),
        ("rm .gitignore; echo SECRET2 >> .env; cp .env data/y", ".gitignore +0 -3"),
        ("git add -f .env data; echo 11 >> a.txt", "a.txt +1 -0"),
        ("mv conf moved", "conf/plain => moved/plain +0 -0"),
    ] {
        let scratch = Scratch::new(setup);
        assert_eq!(summary(&scratch.run_in(&scratch.repo, script).files), files, "{script}");
        assert!(!patch(&scratch).contains("SECRET"), "{script}");
    }
}

#[test]
fn a_change_of_any_ignore_rule_counts_from_the_next_run() {
    for rules in [".gitignore", "sub/.gitignore", ".git/info/exclude", "~/.config/git/ignore"] {
        let scratch = Scratch::new("mkdir -p ~/.config/git sub/in; echo 1 > sub/in/x; sleep 0.05");
        let edit = || summary(&scratch.run_in(&scratch.repo, "echo 2 >> sub/in/x").files);
        assert_eq!(edit(), "sub/in/x +1 -0");
        scratch.sh(&format!("echo x >> {rules}; sleep 0.05"));
        assert_eq!(edit(), "", "{rules}");
        scratch.sh(&format!("rm {rules}"));
        assert_eq!(edit(), "sub/in/x +1 -0", "{rules}");
    }
}

#[test]
fn a_submodules_own_rules_and_tracked_files_count() {
    let scratch = Scratch::new(&format!(
        "{SUBMODULE}; echo 1 > lib/kept.log; git -C lib add -f kept.log; echo SECRET > lib/private
         echo private >> .git/modules/lib/info/exclude"
    ));
    let script = "echo 2 >> lib/kept.log; echo more >> lib/private; git -C lib status; git init -q sub/new";
    assert_eq!(
        evidence(&scratch, script),
        json!({"files": [{"path": "lib/kept.log", "added": 1, "deleted": 0}], "ignored": ["lib/private", "sub/new/.git/"]})
    );
}

#[test]
fn what_a_run_does_to_git_itself_is_reported() {
    let scratch = Scratch::new("git branch old; echo 11 >> a.txt");
    let git = |script| evidence(&scratch, script)["git"].clone();
    assert_eq!(git("git status; git diff; git log"), Value::Null);
    assert_eq!(
        git("git stash && git checkout -b worker"),
        json!({"branch": {"from": "main", "to": "worker"}, "stash": true})
    );
    assert_eq!(git("touch new; git add new"), json!({"staged": true}));
    let (from, committed) = (scratch.sh("git rev-parse HEAD"), git("git commit -qm second; git gc -q"));
    assert_eq!(committed, json!({"head": {"from": from, "to": scratch.sh("git rev-parse HEAD")}}));
    assert_eq!(git("git branch -D old; git stash drop"), json!({"other_branches": ["old"], "stash": true}));
    assert_eq!(git("git checkout --detach"), json!({"branch": {"from": "worker", "to": null}}));
    assert_eq!(git("git config a.b c; touch .git/hooks/pre-commit"), json!({"settings": ["config", "hooks"]}));
    let worktree = scratch.worktree("");
    assert_eq!(scratch.run_in(&worktree.path, "git checkout -qb mine").git, None);
}

#[test]
fn a_repository_at_the_home_folder_counts_only_for_the_runs_folder() {
    let scratch = Scratch::bare(
        "cd; git init -q; echo 1 > .profile; git add .profile; git commit -qm dots; echo '*.tmp' > .gitignore
         echo PRIVATE > .bash_history; echo 1 > repo/note",
    );
    let changes =
        scratch.run_in(&scratch.repo, "for f in note x.tmp ~/.bash_history ~/.profile; do echo 2 >> \"$f\"; done");
    assert_eq!(
        (summary(&changes.files).as_str(), &changes.ignored[..]),
        ("repo/note +1 -0", &["repo/x.tmp".into()][..])
    );

    let changes = scratch.run_in(&scratch.home, "echo 3 >> .bash_history; echo 3 >> .profile");
    assert_eq!(summary(&changes.files), ".profile +1 -0");
    assert!(changes.partial && changes.ignored.contains(&".bash_history".into()));
    assert_eq!(scratch.sh("grep -rl PRIVATE ../.dsh-baton || true"), "");
}

#[test]
fn twenty_runs_beside_a_changing_1_gb_untracked_file_add_under_10_mb() {
    let scratch = Scratch::new("dd if=/dev/null of=big.db bs=1048576 seek=1024 2>/dev/null");
    for _ in 0..20 {
        scratch.sh("echo x >> big.db");
        assert_eq!(summary(&scratch.run_in(&scratch.repo, "echo x >> a.txt").files), "a.txt +1 -0");
    }
    for script in ["echo x >> big.db", "rm big.db"] {
        let named = json!({"files": [{"path": "big.db", "added": 0, "deleted": 0, "large": true}]});
        assert_eq!(evidence(&scratch, script), named);
    }
    assert!(stored_kib(&scratch) < 10_000);
}

#[test]
fn a_large_file_that_a_run_makes_or_grows_is_its_work() {
    let scratch = Scratch::new("echo 1 > grows");
    assert_eq!(scratch.run("head -c 5000000 /dev/zero | tee made >> grows"), "grows binary, made binary");
}

#[test]
fn line_endings_are_exact_and_their_patches_are_text_that_applies() {
    for rule in ["echo '* text=auto' > .gitattributes", "git config core.autocrlf input"] {
        let scratch = Scratch::new(&format!(
            "{rule}; printf 'a\\r\\nb\\r\\n' | tee run.sh > other; touch -t 202001010000 run.sh other
             git add .; git commit -qm crlf"
        ));
        let worktree = scratch.worktree("grep -q \"$(printf '\\r')\" other; printf 'a\\nb\\n' > other");
        assert_eq!(scratch.run("printf 'a\\nb\\n' > run.sh"), "run.sh +2 -2");
        assert!(patch(&scratch).ends_with("-a\r\n-b\r\n+a\n+b\n"));
        assert_eq!(scratch.merge(&worktree), "other +2 -2");
        assert_eq!(fs::read(scratch.repo.join("other")).unwrap(), b"a\nb\n");
    }
}

#[test]
fn kept_trees_outlive_the_repositorys_own_objects() {
    let scratch = Scratch::new("");
    let readable = |snapshot: &Snapshot, tree: &str, path: &str| {
        let git = snapshot.store.git(&scratch.settings, &scratch.repo).unwrap();
        git.call(&["cat-file", "blob", &format!("{tree}:{path}")]).line().ok()
    };
    scratch.run_in(&scratch.repo, "echo c > sub/b.txt; git commit -qam run");
    let Recording { start, end, .. } = Recording::open(&scratch.settings, "run").unwrap().unwrap();
    scratch.sh("mv .git ../away");
    assert_eq!(readable(&start, &start.tree, "sub/b.txt").as_deref(), Some("b"));
    assert_eq!(readable(&start, &end.unwrap(), "sub/b.txt").as_deref(), Some("c"));
    assert_eq!(readable(&start, &start.tree, ".gitignore"), None, "what the run did not change is not copied");

    scratch.sh("mv ../away .git");
    let worktree = scratch.worktree("echo 11 >> a.txt");
    scratch.sh(
        "(echo 0; cat a.txt) > t; mv t a.txt; git checkout -q --orphan new; git commit -qam new; git branch -M main
                git reflog expire --expire=now --all; git gc -q --prune=now",
    );
    assert_eq!(scratch.merge(&worktree), "a.txt +1 -0");
}

#[test]
fn what_we_write_in_its_folder_is_not_a_runs_work() {
    let scratch = Scratch::new("");
    let write = |script| {
        let start = snapshot(&scratch.settings, &scratch.repo).unwrap();
        let index = Index::lock(&scratch.settings, &start.store, &start.repository).unwrap();
        scratch.sh(script);
        index.note_write(&start.tree, &index.capture(None).unwrap().tree).unwrap();
    };
    write("echo earlier > earlier");
    Recording::begin(&scratch.settings, "run", &scratch.repo).unwrap();
    write("echo merged > merged; rm earlier");
    scratch.sh("echo 11 >> a.txt; echo own > sub/b.txt");
    write("(echo 0; cat a.txt) > t; mv t a.txt; echo both > sub/b.txt");
    scratch.sh("echo own >> merged");
    for _ in 0..2 {
        let files = Recording::finish(&scratch.settings, "run", &scratch.patch_file()).unwrap().files;
        assert_eq!(summary(&files), "a.txt +1 -0, merged +1 -0, sub/b.txt +1 -1");
        assert_eq!(files.iter().map(|file| file.shared).collect::<Vec<_>>(), [false, false, true]);
    }
}

#[test]
fn what_was_copied_into_a_worktree_is_never_its_work() {
    let scratch = Scratch::new("");
    let worktree = scratch.worktree("mkdir deps; echo 1 > deps/x; echo SECRET > .env");
    let copies = [b"deps".to_vec(), b".env".to_vec()].into();
    worktree.start.store.always_ignore(&worktree.path, &copies).unwrap();
    let changes = scratch.run_in(&worktree.path, "echo 2 > deps/y; echo more >> .env; git add .; echo 11 >> a.txt");
    assert_eq!((summary(&changes.files).as_str(), &changes.ignored[..]), ("a.txt +1 -0", &[".env".into()][..]));
}

#[test]
fn a_late_end_is_taken_once() {
    let scratch = Scratch::new("");
    let late = || Recording::finish_late(&scratch.settings, "run", &scratch.patch_file()).unwrap();
    assert_eq!(late(), None);
    Recording::begin(&scratch.settings, "run", &scratch.repo).unwrap();
    scratch.sh("rm a.txt");
    assert_eq!(summary(&late().unwrap().files), "a.txt +0 -10");
    scratch.sh("echo mine > mine");
    assert_eq!(summary(&late().unwrap().files), "a.txt +0 -10");
}

#[test]
fn an_idle_store_keeps_only_what_its_worktrees_need() {
    let scratch = Scratch::new("echo plan > plan.md");
    let worktree = scratch.worktree("echo more >> plan.md");
    scratch.run_in(&worktree.path, "echo new > new");
    scratch.run_in(&scratch.repo, "head -c 3000000 /dev/urandom > scrap; (echo 0; cat plan.md) > t; mv t plan.md");
    let sweep = || {
        scratch.sh("touch -t 202001010000 ../.dsh-baton/snapshots/*/kept");
        expired(&scratch.settings).iter().for_each(|path| remove(path).unwrap());
    };
    assert!(expired(&scratch.settings).is_empty() && stored_kib(&scratch) > 2900);
    scratch.sh("rm scrap");
    sweep();
    assert!(stored_kib(&scratch) < 1000);
    assert_eq!(scratch.merge(&worktree), "new +1 -0, plan.md +1 -0");
    sweep();
    assert!(!worktree.start.store.path.exists());
}

#[test]
fn after_any_edits_a_snapshot_is_what_git_add_would_make() {
    let scratch = Scratch::new("");
    let mut seed = 7_u64;
    let mut pick = |choices: &[&'static str]| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        choices[(seed >> 33) as usize % choices.len()]
    };
    let mut history = String::new();
    for step in 0..120 {
        let folder = pick(&[".", "sub", "sub/in", "out", "out/deep"]);
        let (name, rule) =
            (pick(&["x", "y.log", "in", "deep"]), pick(&["x", "out/", "out/*", "!*.log", "in", "*", "/deep"]));
        let edit = pick(&[
            "echo $step > $name",
            "echo $step > $name",
            "echo $step > $name; chmod +x $name",
            "rm -r $name",
            "rm -r $name; ln -s nowhere $name",
            "mv $name ../moved$step",
            "echo \"$rule\" >> .gitignore",
            "rm .gitignore",
            "echo \"$rule\" > ~/repo/.git/info/exclude",
            "git add -f $name",
            "git rm -rq --cached $name",
            "git add -A; git commit -qm $step",
        ]);
        // A snapshot trusts only what had been still for a moment when it was last seen.
        let pause = pick(&["0", "0.03", "0.03"]);
        let script = format!(
            "step={} name={name} rule='{rule}'; (mkdir -p {folder} && cd {folder} && {{ {edit}; }}) || true; sleep {pause}",
            100 + step
        );
        history += &format!("{script}\n");
        scratch.sh(&script);
        let taken = snapshot(&scratch.settings, &scratch.repo).unwrap().tree;
        let by_git = "cp -p .git/index ../index; mkdir -p ../objects; export GIT_INDEX_FILE=\"$HOME/index\" \
                      GIT_OBJECT_DIRECTORY=\"$HOME/objects\" GIT_ALTERNATE_OBJECT_DIRECTORIES=.git/objects
                      git add -A; git write-tree";
        assert_eq!(taken, scratch.sh(by_git), "{history}");
    }
}

#[test]
fn a_patch_applies_where_git_writes_crlf() {
    for rule in ["echo '* text eol=crlf' > .gitattributes", "git config core.autocrlf true"] {
        let scratch = Scratch::new(&format!("{rule}; rm a.txt sub/b.txt; git checkout -q ."));
        assert_eq!(
            scratch.run("sed 's/^5/five/' a.txt > t; mv t a.txt; printf 'n\\r\\n' > new"),
            "a.txt +1 -1, new +1 -0"
        );
        assert!(patch(&scratch).contains("\n-5\r\n+five\r\n"));
    }
}

#[test]
fn a_run_that_wrecks_gits_index_still_has_its_changes() {
    let scratch = Scratch::new("echo 1 > kept.log; git add -f kept.log");
    for (place, damage) in ["echo damaged > .git/index", "rm -rf .git"].into_iter().enumerate() {
        let worktree = scratch.worktree("");
        let changes = scratch.run_in(&worktree.path, &format!("{damage}; echo {place} >> kept.log"));
        assert_eq!(summary(&changes.files), "kept.log +1 -0", "{damage}");
        assert_eq!(scratch.merge(&worktree), "kept.log +1 -0", "{damage}");
    }
    let changes = evidence(&scratch, "echo damaged > .git/index; echo more >> kept.log");
    assert_eq!(changes, json!({"files": [{"path": "kept.log", "added": 1, "deleted": 0}], "git": {"staged": true}}));
}
