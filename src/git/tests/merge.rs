use super::changes::EVERY_KIND;
use super::*;
use crate::error::Code;

/// Checks that the merge is refused for `culprits`, and that neither side has changed.
fn check_refused(scratch: &Scratch, worktree: &Worktree, culprits: &str) {
    let both = || (scratch.contents(&scratch.repo), scratch.contents(&worktree.path));
    let before = both();
    let error = scratch.try_merge(worktree).unwrap_err().error;
    assert_eq!(error.code, Code::Conflict, "{error}");
    assert!(error.message.contains(&format!(": {culprits}. Nothing was merged")), "{error}");
    assert_eq!(both(), before);
}

#[test]
fn every_kind_of_change_arrives_uncommitted() {
    let scratch = Scratch::new("echo staged > staged; git add staged");
    let worktree = scratch.worktree(EVERY_KIND);
    let (expected, git_folder) = (scratch.contents(&worktree.path), scratch.git_folder());
    scratch.merge(&worktree);
    assert_eq!(scratch.contents(&scratch.repo), expected);
    assert_eq!(scratch.git_folder(), git_folder);
    assert!(!worktree.path.exists());
    assert!(scratch.try_merge(&worktree).unwrap_err().error.message.contains("already been merged"));
}

#[test]
fn ignored_files_are_set_aside_rather_than_merged_or_lost() {
    let scratch = Scratch::new("");
    let worktree = scratch
        .worktree("mkdir only out.log; echo 1 > sub/a.log; echo 2 > only/b.log; echo 3 > out.log/c; touch sub/new");
    assert_eq!(scratch.merge(&worktree), "sub/new +0 -0");
    let kept = worktree.ignored_files(&scratch.settings);
    assert_eq!(scratch.sh(&format!("cd '{}'; echo $(cat sub/* only/* out.log/*)", kept.display())), "1 2 3");
    assert_eq!(scratch.sh("find . -name '*.log'"), "");
}

#[test]
fn later_work_in_the_checkout_is_kept() {
    let scratch = Scratch::new("");
    let worktree = scratch.worktree("echo 11 >> a.txt; echo same > both; echo c > sub/c");
    scratch.sh("git mv sub dir; git commit -qm move; (echo 0; cat a.txt) > moved; rm a.txt; echo same > both");
    assert_eq!(scratch.merge(&worktree), "moved +1 -0, sub/c +1 -0");
    assert_eq!(scratch.sh("echo $(cat moved)"), "0 1 2 3 4 5 6 7 8 9 10 11");
}

#[test]
fn a_conflict_changes_nothing() {
    for (theirs, ours, culprits) in [
        ("echo x >> a.txt", "echo y >> a.txt", "a.txt"),
        ("rm a.txt", "echo y >> a.txt", "a.txt"),
        ("echo x > new", "echo y > new", "new"),
        ("printf 'x\\0' > a.txt", "printf 'y\\0' > a.txt", "a.txt"),
        ("echo x > new", "mkdir new; echo y > new/y", "new"),
        ("echo c > sub/c", "mv sub ../outside; ln -s ../outside sub", "sub"),
        (": > .gitignore; echo x > x.log", "echo mine > x.log", "x.log"),
        (": > .gitignore; mkdir x.log; echo x > x.log/x", "ln -s .git x.log", "x.log"),
        ("rm -r sub; echo x > sub", "echo mine > sub/x.log", "sub/x.log"),
    ] {
        let scratch = Scratch::new("");
        let worktree = scratch.worktree(&format!("echo fine > fine; {theirs}"));
        scratch.sh(ours);
        check_refused(&scratch, &worktree, culprits);
    }
}

#[test]
fn a_conflict_can_be_settled_and_merged() {
    let scratch = Scratch::new("");
    let worktree = scratch.worktree("echo x >> a.txt; echo fine > fine");
    scratch.sh("echo y >> a.txt");
    check_refused(&scratch, &worktree, "a.txt");
    fs::copy(scratch.repo.join("a.txt"), worktree.path.join("a.txt")).unwrap();
    assert_eq!(scratch.merge(&worktree), "fine +1 -0");
}

#[test]
fn files_and_folders_may_trade_places() {
    let scratch = Scratch::new("");
    let worktree = scratch.worktree("rm -r sub a.txt; echo x > sub; mkdir a.txt; echo y > a.txt/y");
    assert_eq!(scratch.merge(&worktree), "a.txt +0 -10, a.txt/y +1 -0, sub +1 -0, sub/b.txt +0 -1");
}

#[test]
fn ignoring_a_file_does_not_delete_it() {
    let scratch = Scratch::new("echo secret > .env");
    assert_eq!(scratch.merge(&scratch.worktree("echo .env >> .gitignore")), ".gitignore +1 -0");
    assert_eq!(scratch.sh("cat .env"), "secret");
}

#[test]
fn commits_arrive_as_edits() {
    let scratch = Scratch::new("");
    let script = "echo 11 >> a.txt; git commit -qam one; git checkout -qb next; echo x > x.log; git add -f x.log
                  git commit -qm two";
    assert_eq!(scratch.merge(&scratch.worktree(script)), "a.txt +1 -0, x.log +1 -0");
}

#[test]
fn work_that_a_merge_would_drop_stops_it() {
    for (script, culprits) in [
        ("git checkout -qb side; echo 11 >> a.txt; git commit -qam side; git checkout -q -", "refs/heads/side"),
        ("echo 11 >> a.txt; git stash -q", "refs/stash"),
        ("git init -q new; cd new; echo x > x; git add x; git commit -qm x", "new"),
    ] {
        let scratch = Scratch::new("");
        check_refused(&scratch, &scratch.worktree(script), culprits);
    }
}

#[test]
fn a_deleted_worktree_is_not_merged_as_deletions() {
    let scratch = Scratch::new("");
    let worktree = scratch.worktree("rm -r \"$PWD\"");
    assert!(scratch.try_merge(&worktree).is_err());
    assert_eq!(scratch.sh("git status --short"), "");
}

#[test]
fn line_endings_survive() {
    let scratch = Scratch::new("git config core.autocrlf true; rm sub/b.txt; git checkout -q .");
    let worktree = scratch.worktree("test -z \"$(git status --short)\"; printf 'c\\r\\n' >> sub/b.txt");
    assert_eq!(scratch.merge(&worktree), "sub/b.txt +1 -0");
    assert_eq!(fs::read(scratch.repo.join("sub/b.txt")).unwrap(), b"b\r\nc\r\n");
}

#[test]
fn a_file_keeps_its_permissions_and_a_private_one_stays_private() {
    let scratch = Scratch::new("chmod 600 a.txt; chmod 640 sub/b.txt; seq 50 > key; chmod 600 key");
    let script = "echo 11 >> a.txt; chmod +x sub/b.txt; chmod 644 key; mv key renamed; echo new > made; chmod 600 made";
    scratch.merge(&scratch.worktree(script));
    let modes = scratch.sh("echo $(ls -l a.txt made renamed sub/b.txt | cut -c1-10)");
    assert_eq!(modes, "-rw------- -rw------- -rw------- -rwxr-x---");
}

#[test]
fn a_worktree_merges_after_its_commit_is_pruned_and_after_its_checkout_has_moved() {
    let scratch = Scratch::new("");
    let (first, second) = (scratch.worktree("echo 11 >> a.txt"), scratch.worktree("echo c >> sub/b.txt"));
    scratch.sh("(echo 0; cat a.txt) > t; mv t a.txt; git commit -qa --amend -m other
         git reflog expire --expire=now --all; git gc -q --prune=now");
    assert_eq!(scratch.merge(&first), "a.txt +1 -0");
    scratch.sh("mv ../repo ../moved");
    let (error, moved) = (scratch.try_merge(&second).unwrap_err().error, scratch.home.join("moved"));
    assert!(error.code == Code::CheckoutMoved && error.message.contains("--into"), "{error}");
    assert_eq!(second.merge(&scratch.settings, &MergeParams { into: Some(&moved), ..PLAINLY }).unwrap().into, moved);
    assert_eq!(scratch.sh_in(&moved, "echo $(cat sub/b.txt a.txt)"), "b c 0 1 2 3 4 5 6 7 8 9 10 11");
    second.undo(&scratch.settings, "run", NOBODY).unwrap();
    assert_eq!(scratch.sh_in(&moved, "cat sub/b.txt"), "b");
    assert_eq!(Worktree::reopen(&scratch.settings, &second.path).unwrap().unwrap().origin, moved);
}

#[test]
fn what_git_would_overlook_is_merged_or_named() {
    let scratch =
        Scratch::new("echo '* text=auto' > .gitattributes; printf 'a\\r\\n' > run.sh; git add .; git commit -qm crlf");
    let worktree =
        scratch.worktree("printf 'a\\n' > run.sh; mkdir -p fixtures/repo/.git; echo x > fixtures/repo/.git/x");
    let arrival = scratch.try_merge(&worktree).unwrap();
    assert_eq!(fs::read(scratch.repo.join("run.sh")).unwrap(), b"a\n");
    assert_eq!(arrival.remarks.set_aside, ["fixtures/repo/.git"]);
    assert!(arrival.remarks.ignored_files_in.unwrap().join("fixtures/repo/.git/x").exists());
}

#[test]
fn a_link_that_depends_on_where_the_folders_lie_is_named_and_replaces_nothing() {
    let scratch = Scratch::new("echo deps/ >> .gitignore; mkdir deps; echo real > deps/x");
    let worktree = scratch.worktree(
        "ln -s \"$HOME/repo/deps\" deps; rm -r sub; ln -s \"$HOME/repo/sub\" sub; ln -s \"$PWD/a.txt\" own
         ln -s ../../../repo/a.txt round; ln -s a.txt fine; ln -s /dev/null elsewhere",
    );
    let arrival = scratch.try_merge(&worktree).unwrap();
    assert_eq!(summary(&arrival.files), "elsewhere +1 -0, fine +1 -0");
    assert_eq!(arrival.remarks.set_aside, ["deps", "own", "round", "sub"]);
    assert_eq!(scratch.sh("echo $(cat deps/x sub/b.txt)"), "real b");
}

#[test]
fn what_is_saved_in_the_worktree_during_the_merge_is_set_aside() {
    let scratch = Scratch::new("");
    let worktree = scratch.worktree("echo 11 >> a.txt");
    let save = || _ = scratch.sh_in(&worktree.path, "echo 12 >> a.txt");
    let remarks = worktree.merge(&scratch.settings, &MergeParams { written: &save, ..PLAINLY }).unwrap().remarks;
    assert_eq!(remarks.set_aside, ["a.txt"]);
    assert_eq!(scratch.sh_in(&remarks.ignored_files_in.unwrap(), "tail -n 1 a.txt"), "12");
}

#[test]
fn work_that_was_sent_on_no_branch_does_not_land_on_one_unasked() {
    let scratch = Scratch::new("git checkout -q --detach");
    let worktree = scratch.worktree("echo 11 >> a.txt");
    scratch.sh("git checkout -qb release");
    assert_eq!(scratch.try_merge(&worktree).unwrap_err().error.code, Code::BranchChanged);
    scratch.sh("git checkout -q --detach");
    scratch.try_merge(&worktree).unwrap();
}

#[test]
fn another_branch_than_at_the_send_takes_force() {
    let scratch = Scratch::new("git checkout -qb feature");
    let worktree = scratch.worktree("echo 11 >> a.txt");
    for switch in ["git checkout -q --detach", "git checkout -qb release"] {
        scratch.sh(switch);
        assert_eq!(scratch.try_merge(&worktree).unwrap_err().error.code, Code::BranchChanged);
    }
    worktree.merge(&scratch.settings, &MergeParams { any_branch: true, ..PLAINLY }).unwrap();
}
