use super::changes::EVERY_KIND;
use super::*;

fn undo(scratch: &Scratch, worktree: &Worktree) -> Result<Option<Undone>, Refusal> {
    Ok(worktree.undo(&scratch.settings, "run", NOBODY)?.map(|(_, undone)| undone))
}

#[test]
fn merge_then_undo_gives_the_same_bytes_and_permissions_whatever_git_has_pruned() {
    let scratch = Scratch::new("echo mine > notes.md; echo key > key; chmod 600 notes.md key; git add key");
    let look = || (scratch.contents(&scratch.repo), scratch.sh("ls -l notes.md key | cut -c1-10"));
    let (before, worktree) = (look(), scratch.worktree(&format!("git clean -fdq; {EVERY_KIND}")));
    assert_eq!(scratch.try_merge(&worktree).unwrap().remarks.deleted_untracked, ["notes.md"]);
    scratch
        .sh("git add -A; git commit -q --amend -m other; git reflog expire --expire=now --all; git gc -q --prune=now");
    assert!(undo(&scratch, &worktree).unwrap().is_some());
    assert_eq!(look(), before);
    assert!(undo(&scratch, &worktree).unwrap().is_none());
}

#[test]
fn later_edits_are_kept_and_one_in_the_same_lines_changes_nothing() {
    let scratch = Scratch::new("");
    let worktree = scratch.worktree("echo 11 >> a.txt; echo new > new");
    scratch.merge(&worktree);
    scratch.sh("(echo 0; cat a.txt) > t; mv t a.txt; echo more >> new");
    let before = scratch.contents(&scratch.repo);
    let refusal = undo(&scratch, &worktree).unwrap_err();
    assert_eq!((refusal.error.code, &*refusal.conflicts[0].path), (Code::Conflict, "new"));
    assert_eq!(scratch.contents(&scratch.repo), before);

    scratch.sh("echo new > new");
    assert_eq!(summary(&undo(&scratch, &worktree).unwrap().unwrap().files), "a.txt +0 -1, new +0 -1");
    assert_eq!(scratch.sh("echo $(cat a.txt)"), "0 1 2 3 4 5 6 7 8 9 10");
}

#[test]
fn a_discarded_worktree_comes_back_whole_unless_a_later_one_stands_there() {
    let scratch = Scratch::new("");
    let worktree = scratch.worktree(&format!("{EVERY_KIND}; git checkout -q .gitignore; echo ignored > x.log"));
    let work = scratch.contents(&worktree.path);
    scratch.discard(&worktree);
    let later = Worktree::reopen(&scratch.settings, &worktree.path).unwrap().unwrap();
    assert_eq!(undo(&scratch, &worktree).unwrap_err().error.code, Code::Busy);
    assert_eq!(scratch.try_merge(&worktree).unwrap_err().error.code, Code::NoWorktree);

    scratch.discard(&later);
    assert!(undo(&scratch, &worktree).unwrap().unwrap().not_restored.is_empty());
    assert_eq!(scratch.contents(&worktree.path), work);
    assert!(undo(&scratch, &worktree).unwrap().is_none());
    assert_eq!(scratch.try_merge(&worktree).unwrap().remarks.set_aside, ["x.log"]);
}

#[test]
fn a_discarded_worktrees_stash_comes_back_with_it() {
    let scratch = Scratch::new("");
    let worktree = scratch.worktree("echo 11 >> a.txt; git stash -q");
    scratch.discard(&worktree);
    assert!(undo(&scratch, &worktree).unwrap().unwrap().not_restored.is_empty());
    assert_eq!(scratch.sh_in(&worktree.path, "git stash pop -q; tail -n 1 a.txt"), "11");
}

#[test]
fn many_merges_at_once_leave_few_packs_and_can_all_be_undone() {
    let scratch = &Scratch::new("");
    let merge_some = |thread| {
        let worktrees = [0, 1, 2, 3, 4, 5, 6].map(|n| scratch.worktree(&format!("echo {thread} {n} > {thread}-{n}")));
        worktrees.iter().for_each(|worktree| _ = scratch.merge(worktree));
        worktrees
    };
    let worktrees = std::thread::scope(|scope| {
        [0, 1, 2].map(|thread| scope.spawn(move || merge_some(thread))).map(|thread| thread.join().unwrap())
    });
    let packs = scratch.sh("ls ../.dsh-baton/snapshots/*/objects/pack/*.pack").lines().count();
    assert!(packs < 16, "{packs}");
    scratch.sh("rm -rf .git/objects/??");
    for worktree in worktrees.as_flattened() {
        undo(scratch, worktree).unwrap();
    }
    assert_eq!(scratch.sh("echo $(ls)"), "a.txt sub");
}
