use std::thread;

use super::*;
use crate::error::Code;

pub const EVERY_KIND: &str = "mv a.txt moved.txt; chmod +x sub/b.txt; printf 'x\\0y' > data.bin; ln -s sub link
                              printf 'p\\r\\nq\\r\\n' > crlf.txt; rm .gitignore; : > empty";
pub const SUBMODULE: &str = "git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm lib";

#[test]
fn only_what_the_run_did_is_listed() {
    let scratch = Scratch::new("echo old >> a.txt; echo plan > plan.md; git add a.txt; echo older >> a.txt");
    let git_folder = scratch.git_folder();
    assert_eq!(scratch.run("echo new > new.txt; echo more >> plan.md"), "new.txt +1 -0, plan.md +1 -0");
    assert_eq!(scratch.sh("find ../run.patch -perm 600"), "../run.patch");
    assert_eq!(scratch.run("touch a.txt"), "");
    assert_eq!(scratch.git_folder(), git_folder);
}

#[test]
fn every_kind_of_change_applies() {
    assert_eq!(
        Scratch::new("").run(EVERY_KIND),
        ".gitignore +0 -1, crlf.txt +2 -0, data.bin binary, empty +0 -0, link +1 -0, a.txt => moved.txt +0 -0, \
         sub/b.txt +0 -0"
    );
}

#[test]
fn files_folders_and_links_may_replace_each_other() {
    let scratch = Scratch::new("");
    assert_eq!(scratch.run("rm a.txt; mkdir a.txt; echo x > a.txt/x"), "a.txt +0 -10, a.txt/x +1 -0");
    assert_eq!(scratch.run("rm -r a.txt; echo y > a.txt"), "a.txt +1 -0, a.txt/x +0 -1");
    let linked = scratch.run_in(&scratch.repo, "mv sub ../elsewhere; ln -s ../elsewhere sub");
    assert_eq!(summary(&linked.files), "sub +1 -0, sub/b.txt +0 -1");
}

#[test]
fn commits_and_branch_switches_hide_nothing() {
    let script = "git checkout -qb other; echo 11 >> a.txt; echo x > x.log; git add -f x.log; git commit -qam second";
    assert_eq!(Scratch::new("").run(script), "a.txt +1 -0, x.log +1 -0");
}

#[test]
fn edits_of_the_same_size_within_a_second_are_seen() {
    let scratch = Scratch::new("");
    for letter in ["c", "d", "e"] {
        assert_eq!(scratch.run(&format!("echo {letter} > sub/b.txt")), "sub/b.txt +1 -1");
    }
}

#[test]
fn unusual_repositories_work() {
    let commit = "echo 1 > a.txt; git add .; git commit -qm first";
    let conflict = "git checkout -qb b; echo 2 > a.txt; git commit -qam b; git checkout -q main; echo 3 > a.txt
                    git commit -qam c; ! git merge b";
    for setup in [
        "git init -q; echo 1 > a.txt".into(),
        "git init -q; echo 1 > a.txt; git add -N a.txt".into(),
        format!("git init -q --object-format=sha256; {commit}; git init -q nested"),
        format!("git init -q --ref-format=reftable || git init -q; {commit}"),
        format!("git init -q --separate-git-dir ../apart; {commit}"),
        format!("git init -q ../first; cd ../first; {commit}; git worktree add -q ../repo"),
        format!(
            "git init -q ../first; cd ../first; {commit}; {commit}2 --allow-empty; git clone -q --depth 1 \"file://$PWD\" ../repo"
        ),
        format!("git init -q; {commit}; git checkout -q --detach"),
        format!("git init -q; {commit}; git update-index --split-index --untracked-cache --index-version 4"),
        format!("git init -q; {commit}; git update-index --assume-unchanged a.txt"),
        format!("git init -q; {commit}; git update-index --skip-worktree a.txt"),
        format!("git init -q; {commit}; {conflict}"),
    ] {
        let scratch = Scratch::bare(&setup);
        assert_eq!(scratch.run("echo more >> a.txt"), "a.txt +1 -0", "{setup}");
        let worktree = scratch.worktree("git status; git diff; git log --all; echo again >> a.txt");
        assert_eq!(scratch.merge(&worktree), "a.txt +1 -0", "{setup}");
    }
}

#[test]
fn submodules_and_nested_repositories_count_as_folders() {
    let scratch = Scratch::new(SUBMODULE);
    let script = "echo 11 >> lib/a.txt; git init -q new; git init -q new/inner; echo x > new/inner/x";
    assert_eq!(scratch.run(script), "lib/a.txt +1 -0, new/inner/x +1 -0");
    assert_eq!(summary(&scratch.run_in(&scratch.repo.join("lib"), "echo 12 >> a.txt").files), "a.txt +1 -0");
}

#[test]
fn the_users_ignore_rules_hold() {
    let scratch = Scratch::new(
        "echo local > .git/info/exclude; echo global > ~/ignore; git config --global core.excludesFile '~/ignore'
         echo 1 > kept.log; git add -f kept.log",
    );
    let changes = scratch.run_in(&scratch.repo, "touch local global new.log; echo 2 >> kept.log");
    assert_eq!(summary(&changes.files), "kept.log +1 -0");
}

#[test]
fn a_file_that_becomes_ignored_is_not_deleted_but_later_runs_pass_it_over() {
    let scratch = Scratch::new("echo 1 > notes");
    Recording::begin(&scratch.settings, "first", &scratch.repo).unwrap();
    scratch.sh("echo notes >> .gitignore");
    assert_eq!(scratch.run_in(&scratch.repo, "echo 2 >> notes").files, []);
    let changes = Recording::finish(&scratch.settings, "first", &scratch.patch_file()).unwrap();
    assert_eq!(summary(&changes.files), ".gitignore +1 -0, notes +1 -0");
}

#[test]
fn an_ignored_run_folder_makes_the_list_partial() {
    let scratch = Scratch::new("mkdir out tmp; printf 'out/\\ntmp/*\\n' >> .gitignore");
    for (folder, partial) in [("out", true), ("tmp", true), ("sub", false)] {
        assert_eq!(scratch.run_in(&scratch.repo.join(folder), "echo x > x").partial, partial, "{folder}");
    }
}

#[test]
fn line_ending_and_mode_settings_hold() {
    let scratch =
        Scratch::new("git config core.autocrlf true; git config core.fileMode false; rm sub/b.txt; git checkout -q .");
    assert_eq!(scratch.run("printf 'c\\r\\n' >> sub/b.txt"), "sub/b.txt +1 -0");
    assert_eq!(scratch.run_in(&scratch.repo, "chmod +x a.txt").files, []);
}

#[test]
fn odd_names_survive_and_can_be_picked_from_the_patch() {
    let scratch = Scratch::new("");
    let names = ["-x", ":(top)*", "a b/c b/d", "new\nline", "q\"\\", "tab\t", "文"];
    let touch = names.map(|name| format!("echo '{name}' > './{name}'")).join("; ");
    scratch.run(&format!("mkdir -p 'a b/c b'; {touch}; echo 1 > \"$(printf '\\377')\" || true"));
    let patch = fs::read(scratch.patch_file()).unwrap();
    for name in names {
        let picked = String::from_utf8(patch_for_path(&patch, name)).unwrap();
        assert_eq!(picked.matches("diff --git").count(), 1, "{name}");
        assert!(picked.ends_with(&format!("+{}\n", name.replace('\n', "\n+"))), "{picked}");
    }
}

#[test]
fn a_patch_is_narrowed_to_a_file_or_folder() {
    let plain = "diff --git a/src/a b/src/a\n--- a/src/a\n+++ b/src/a\n@@ -0,0 +1 @@\n+diff --git a/x b/x\n";
    let renamed = "diff --git a/old b/src2/new\nsimilarity index 100%\nrename from old\nrename to src2/new\n";
    let patch = format!("{plain}{renamed}");
    let cases = [("src", plain), ("./src/a", plain), ("src2/", renamed), ("old", renamed), ("x", ""), (".", &patch)];
    for (path, expected) in cases {
        assert_eq!(patch_for_path(patch.as_bytes(), path), expected.as_bytes(), "{path}");
    }
}

#[test]
fn a_reader_gets_a_binary_files_name_and_size() {
    let scratch = Scratch::new("head -c 300 /dev/zero > gone; (printf '\\0'; seq 2000) > edited");
    scratch.run(
        "rm gone; echo x >> edited; head -c 9000 /dev/urandom > 'a new'; printf '\\0' >> 'a new'; echo c > sub/b.txt",
    );
    let shown = String::from_utf8(without_binary_data(&fs::read(scratch.patch_file()).unwrap())).unwrap();
    let lines: Vec<_> = shown.lines().filter(|line| !line.starts_with(['d', 'i', 'n', '@'])).collect();
    assert!(lines[1].starts_with("Binary file edited: changed by a delta of"), "{shown}");
    let text = ["--- a/sub/b.txt", "+++ b/sub/b.txt", "-b", "+c"];
    assert_eq!(
        lines,
        [&["Binary file a new: 9001 bytes", lines[1], "Binary file gone: was 300 bytes"], &text[..]].concat()
    );
}

#[test]
fn many_snapshots_at_once_agree() {
    let scratch = Scratch::new("echo x > new");
    let take = || snapshot(&scratch.settings, &scratch.repo).unwrap();
    let all = thread::scope(|scope| [(); 6].map(|()| scope.spawn(take)).map(|thread| thread.join().unwrap()));
    assert!(all.iter().all(|one| *one == all[0]));
}

#[test]
fn a_collected_object_or_a_killed_git_does_not_break_later_runs() {
    let scratch = Scratch::new("echo staged > new; git add new");
    snapshot(&scratch.settings, &scratch.repo).unwrap();
    scratch.sh("git reset -q; git gc -q --prune=now; cd ../.dsh-baton/snapshots/*/checkout; touch index.lock");
    assert_eq!(scratch.run("echo more >> new"), "new +1 -0");
}

#[test]
fn old_stores_are_deleted_unless_a_worktree_uses_them() {
    let scratch = Scratch::new(
        "mkdir ../.dsh-baton; cd ../.dsh-baton; mkdir worktrees snapshots; touch worktrees/w.json
         cd snapshots; mkdir -p 1-a/in-use/gone 1-b/in-use/w",
    );
    Recording::begin(&scratch.settings, "first", &scratch.repo).unwrap();
    assert_eq!(scratch.sh("cd ../.dsh-baton/snapshots; echo 1-*"), "1-b");
    scratch.sh("rm -r ../.dsh-baton/snapshots/*-*");
    let error = Recording::finish(&scratch.settings, "first", &scratch.patch_file()).unwrap_err();
    assert!(error.message.contains("have been deleted"), "{error}");
}

#[test]
fn our_own_folder_is_never_part_of_a_snapshot() {
    let mut scratch = Scratch::new("");
    scratch.settings.home = scratch.repo.join("baton");
    assert_eq!(scratch.merge(&scratch.worktree("test ! -e baton; echo x > x")), "x +1 -0");
    assert_eq!(scratch.run_in(&scratch.repo, "touch baton/record").files, []);
}

#[test]
fn a_rename_that_only_changes_case_is_seen_and_merged() {
    let scratch = Scratch::new("git config core.ignoreCase true");
    let worktree = scratch.worktree("mv a.txt t; mv t A.txt; mv sub t; mv t Sub");
    assert_eq!(scratch.merge(&worktree), "a.txt => A.txt +0 -0, sub/b.txt => Sub/b.txt +0 -0");
    assert_eq!(scratch.sh("echo $(LC_ALL=C ls)"), "A.txt Sub");
}

#[test]
fn only_working_trees_have_snapshots() {
    let scratch = Scratch::new("mkdir -p ../plain/.git");
    for (folder, tracked) in [("repo", true), ("repo/sub", true), ("repo/.git", false), ("plain", false), ("no", false)]
    {
        assert_eq!(snapshot(&scratch.settings, &scratch.home.join(folder)).is_ok(), tracked, "{folder}");
    }
    assert_eq!(snapshot(&scratch.settings, &scratch.home).unwrap_err().code, Code::Usage);
}

#[test]
fn a_missing_git_is_named() {
    let mut scratch = Scratch::new("");
    scratch.settings.variables.0.insert("PATH".into(), (&scratch.home).into());
    assert!(snapshot(&scratch.settings, &scratch.repo).unwrap_err().message.contains("install git"));
}
