use super::*;

fn catch_up(scratch: &Scratch, worktree: &Worktree) -> CaughtUp {
    worktree.catch_up(&scratch.settings, NOBODY).unwrap()
}

fn patch(scratch: &Scratch, worktrees: &[&Worktree]) -> String {
    let steps = worktrees.iter().map(|worktree| worktree.step(&scratch.settings).unwrap().unwrap());
    String::from_utf8(patch_of(&scratch.settings, steps.collect()).unwrap()).unwrap()
}

#[test]
fn markers_stay_in_the_worktree_until_they_are_resolved_there() {
    let scratch = Scratch::new("");
    let worktree = scratch.worktree("echo task >> a.txt");
    scratch.sh("echo user >> a.txt; echo new > new; rm sub/b.txt");
    let hunk = "(from line 9)\n9\n10\n<<<<<<< checkout\nuser\n=======\ntask\n>>>>>>> task\n";
    assert_eq!(
        scratch.try_merge(&worktree).unwrap_err().conflicts,
        [Conflict { path: "a.txt".into(), hunk: hunk.into() }]
    );

    let caught_up = catch_up(&scratch, &worktree);
    assert_eq!((caught_up.incoming.join(" "), caught_up.conflicts.len()), ("a.txt new sub/b.txt".into(), 1));
    worktree.accept_resolution(&scratch.settings).unwrap();
    scratch.sh_in(&worktree.path, "mv a.txt moved");
    let forced = worktree.merge(&scratch.settings, &MergeParams { force: true, ..PLAINLY }).unwrap_err();
    assert_eq!(forced.conflicts[0].path, "moved");
    assert_eq!(catch_up(&scratch, &worktree).conflicts, forced.conflicts);

    scratch.sh_in(&worktree.path, "grep -v '^[<=>]' moved > a.txt; rm moved");
    assert_eq!(scratch.merge(&worktree), "a.txt +1 -0");
    assert_eq!(scratch.sh("echo $(tail -n 3 a.txt)"), "10 task user");
}

#[test]
fn a_conflict_with_no_markers_is_put_in_words_and_holds_until_the_worker_has_heard() {
    for (task, user, words) in [
        ("rm a.txt", "echo user >> a.txt", "deleted in task and modified in checkout"),
        ("printf 'x\\0' > a.txt", "printf 'y\\0' > a.txt", "binary file"),
        ("echo x > new", "mkdir new; echo y > new/y", "directory in the way of new"),
    ] {
        let scratch = Scratch::new("");
        let worktree = scratch.worktree(task);
        scratch.sh(user);
        let [conflict] = &catch_up(&scratch, &worktree).conflicts[..] else { panic!("{task}") };
        assert!(conflict.hunk.contains(words), "{conflict:?}");
        assert_eq!(scratch.try_merge(&worktree).unwrap_err().conflicts, std::slice::from_ref(conflict));
        worktree.accept_resolution(&scratch.settings).unwrap();
        let resolved = scratch.contents(&worktree.path);
        scratch.merge(&worktree);
        assert_eq!(scratch.contents(&scratch.repo), resolved);
    }
}

#[test]
fn markers_reach_the_checkout_on_request_and_the_rest_of_the_task_is_kept() {
    let scratch = Scratch::new("");
    let worktree = scratch.worktree("echo task >> a.txt; printf 'x\\0' > blob");
    scratch.sh("echo user >> a.txt; printf 'y\\0' > blob");
    let arrival = worktree.merge(&scratch.settings, &MergeParams { markers: true, ..PLAINLY }).unwrap();
    assert_eq!((arrival.remarks.conflicts.len(), arrival.remarks.set_aside), (2, vec!["blob".into()]));
    assert_eq!(
        scratch.sh("echo $(tail -n 5 a.txt; head -c 1 blob)"),
        "<<<<<<< checkout user ======= task >>>>>>> task y"
    );
    assert_eq!(fs::read(arrival.remarks.ignored_files_in.unwrap().join("blob")).unwrap(), b"x\0");
}

#[test]
fn a_file_that_git_is_told_to_unite_never_conflicts() {
    let scratch = Scratch::new("echo 'a.txt merge=union' > .gitattributes");
    for worktree in ["one", "two"].map(|line| scratch.worktree(&format!("echo {line} >> a.txt"))) {
        scratch.merge(&worktree);
    }
    assert_eq!(scratch.sh("echo $(tail -n 3 a.txt)"), "10 one two");
}

#[test]
fn the_patch_of_several_worktrees_is_what_merging_them_applies() {
    let scratch = Scratch::new("");
    let first = scratch.worktree("echo 11 >> a.txt; rm sub/b.txt; echo same > both");
    let second = scratch.worktree("sed 's/^5$/five/' a.txt > t; mv t a.txt");
    scratch.sh("(echo 0; cat a.txt) > t; mv t a.txt; echo same > both; cp -R . ../before");
    let promised = patch(&scratch, &[&first, &second]);
    assert_eq!(promised.matches("diff --git").count(), 2, "{promised}");
    for worktree in [&first, &second] {
        scratch.merge(worktree);
        assert_eq!(patch(&scratch, &[&first, &second]), promised);
    }
    fs::write(scratch.home.join("sum.patch"), promised).unwrap();
    scratch.sh("cd ../before; git apply ../sum.patch");
    assert_eq!(scratch.contents(&scratch.home.join("before")), scratch.contents(&scratch.repo));
}
