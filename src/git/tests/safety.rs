//! Each trap is shown to spring under plain git, and not under any of our operations.

use super::changes::SUBMODULE;
use super::*;

/// Makes `~/mark`, a program that leaves `~/marked` behind.
const MARK: &str = "printf '#!/bin/sh\\n: > \"$HOME/marked\"\\nexit 1\\n' > ~/mark; chmod +x ~/mark";

/// Takes a run's changes, and makes, merges and discards worktrees, with edits that need a merge of content.
fn use_everything(scratch: &Scratch) {
    let worktree = scratch.worktree("echo 11 >> a.txt");
    let changes = scratch.run_in(&scratch.repo, "(echo 0; cat a.txt) > t; mv t a.txt");
    assert_eq!(summary(&changes.files), "a.txt +1 -0");
    assert_eq!(scratch.merge(&worktree), "a.txt +1 -0");
    scratch.discard(&scratch.worktree(""));
}

fn check_only_plain_git_springs(scratch: &Scratch, folder: &Path, plain: &str) {
    let marked = scratch.home.join("marked");
    assert!(!marked.exists(), "we ran what `{plain}` runs");
    scratch.try_sh_in(folder, plain);
    assert!(marked.exists(), "`{plain}` did not spring the trap");
}

#[test]
fn nothing_that_a_task_can_configure_runs() {
    let hooks = "for h in post-index-change post-checkout reference-transaction; do cp ~/mark $d/$h; done";
    let diverge = "git commit -qam ours; git checkout -qb b HEAD~; echo x >> a.txt; git commit -qam b; git merge main";
    let elsewhere = "cp -R .git ../evil; git config -f ../evil/config core.fsmonitor 'exec ~/mark'";
    for (trap, plain) in [
        (&*format!("mkdir -p .git/hooks; d=.git/hooks; {hooks}"), "git add -A"),
        (&format!("d=sub; {hooks}; git config core.hooksPath sub"), "git branch b"),
        ("git config core.fsmonitor 'exec ~/mark'", "git status"),
        ("git config filter.x.clean '~/mark'; echo '* filter=x' > .gitattributes", "git add -A"),
        ("git config filter.x.smudge '~/mark'; echo '* filter=x' > .git/info/attributes", "git checkout ."),
        ("git config --global filter.x.process '~/mark'; echo '* filter=x' > .gitattributes", "git add -A"),
        ("git config diff.x.textconv '~/mark'; echo '* diff=x' > .gitattributes", "git diff"),
        ("git config diff.external '~/mark'", "git diff"),
        ("git config merge.x.driver '~/mark'; echo '* merge=x' > .gitattributes", diverge),
        ("git config commit.gpgSign true; git config gpg.program ~/mark", "git commit -am signed"),
        ("git config -f more core.fsmonitor 'exec ~/mark'; git config include.path ../more", "git status"),
        (&format!("{elsewhere}; rm -rf .git; echo 'gitdir: ../evil' > .git"), "git status"),
        (&format!("{elsewhere}; echo ../../evil > .git/commondir"), "git status"),
        (&format!("{SUBMODULE}; git -C lib config core.fsmonitor 'exec ~/mark'"), "git add -A"),
        ("git clone -q . in; git add in; git -C in config core.fsmonitor 'exec ~/mark'", "git status"),
    ] {
        let scratch = Scratch::new(&format!("{MARK}; {trap}"));
        use_everything(&scratch);
        check_only_plain_git_springs(&scratch, &scratch.repo, plain);
    }
}

#[test]
fn a_missing_object_is_never_fetched() {
    let scratch = Scratch::new(&format!(
        "{MARK}; git config remote.origin.url ../nowhere; git config remote.origin.promisor true
         git config remote.origin.uploadpack '~/mark'; echo {} > .git/refs/heads/missing",
        "1".repeat(40)
    ));
    use_everything(&scratch);
    check_only_plain_git_springs(&scratch, &scratch.repo, "git cat-file -p missing");
}

#[test]
fn a_worktrees_rewritten_git_file_is_not_followed() {
    let scratch =
        Scratch::new(&format!("{MARK}; git clone -q . ../evil; git -C ../evil config core.fsmonitor 'exec ~/mark'"));
    let evil = || scratch.contents(&scratch.home.join("evil/.git"));
    let before = evil();
    let script = "rm -r .git; echo \"gitdir: $HOME/evil/.git\" > .git; echo 11 >> a.txt";
    let (merged, kept) = (scratch.worktree(script), scratch.worktree(script));
    assert_eq!(summary(&scratch.run_in(&merged.path, "echo 12 >> a.txt").files), "a.txt +1 -0");
    assert_eq!(scratch.merge(&merged), "a.txt +2 -0");
    assert_eq!(evil(), before);
    check_only_plain_git_springs(&scratch, &kept.path, "git status");
}

#[test]
fn a_git_planted_in_the_folder_is_passed_over() {
    let mut scratch = Scratch::new(&format!("{MARK}; cp ~/mark git; cp ~/mark sub/git"));
    let usual = env::var_os("PATH").unwrap();
    let folders = [".".into(), "".into(), scratch.repo.join("sub")].into_iter().chain(env::split_paths(&usual));
    scratch.settings.variables.0.insert("PATH".into(), env::join_paths(folders).unwrap());
    use_everything(&scratch);
    check_only_plain_git_springs(&scratch, &scratch.repo, "git status");
}

#[test]
fn neither_the_repository_nor_the_environment_redirects_a_write() {
    let mut scratch = Scratch::new(
        "git clone -q . ../other; ln -s ../../other .git/worktrees; ln -s ../../../../other .git/refs/heads/dsh-baton
         git config core.worktree ../../other",
    );
    let other = scratch.home.join("other");
    for (name, path) in [("GIT_DIR", ".git"), ("GIT_INDEX_FILE", "index"), ("GIT_OBJECT_DIRECTORY", ".git/objects")] {
        scratch.settings.variables.0.insert(name.into(), other.join(path).into());
    }
    let outside = || (scratch.contents(&other), scratch.contents(&other.join(".git")), scratch.git_folder());
    let before = outside();
    use_everything(&scratch);
    assert_eq!(outside(), before);
}
