use std::time::Instant;

use super::*;

fn timed<T>(label: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let value = work();
    print!("  {label} {} ms", start.elapsed().as_millis());
    value
}

#[test]
#[ignore = "a measurement; docs/changes.md has the command and the figures"]
fn time_each_operation() {
    for count in [50, 5_000, 50_000] {
        let scratch = Scratch::new("");
        for number in 0..count {
            let folder = scratch.repo.join(format!("d{}", number / 25));
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join(format!("f{number}")), format!("line of file {number}\n").repeat(100)).unwrap();
        }
        // Git rereads files that are as new as its index.
        scratch.sh("sleep 1; git add .; git -c gc.auto=0 commit -qm many; git repack -adq");
        let settings = &scratch.settings;
        print!("\n{count} files:");
        timed("first snapshot", || snapshot(settings, &scratch.repo).unwrap());
        let start = timed("snapshot", || snapshot(settings, &scratch.repo).unwrap());
        scratch.sh("echo x >> d0/f0; echo x > new");
        let changes = timed("changes", || changes_since(settings, &start, &scratch.patch_file()).unwrap());
        assert_eq!(changes.files.len(), 2);
        let worktree = timed("create", || Worktree::create(settings, &scratch.repo, "w").unwrap());
        scratch.sh_in(&worktree.path, "echo y >> d0/f1");
        scratch.sh("echo z >> d0/f2");
        assert_eq!(timed("merge", || scratch.merge(&worktree)), "d0/f1 +1 -0");
        timed("(git worktree add", || scratch.sh("git worktree add -q ../plain"));
        timed("remove", || scratch.sh("git worktree remove ../plain"));
        timed("status", || scratch.sh("git status"));
        println!(")");
    }
}
