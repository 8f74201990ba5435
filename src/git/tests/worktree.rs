use std::thread;

use super::changes::SUBMODULE;
use super::*;
use crate::error::Code;

#[test]
fn a_worktree_is_the_checkout_as_it_is_now() {
    let scratch = Scratch::new("git tag v1; git checkout -qb feature; git commit -qm second --allow-empty");
    scratch.sh("echo 11 >> a.txt; echo plan > plan.md; rm sub/b.txt; git remote add origin ../nowhere");
    let git_folder = scratch.git_folder();
    let worktree = Worktree::create(&scratch.settings, &scratch.repo.join("sub"), "part").unwrap();
    assert_eq!(worktree.cwd(), scratch.home.join(".dsh-baton/worktrees/part/sub"));
    assert_eq!(
        serde_json::to_value(&worktree).unwrap(),
        serde_json::json!({"path": worktree.path, "branch": "dsh-baton/part", "origin": scratch.repo.join("sub")})
    );
    assert_eq!(scratch.git_folder(), git_folder);
    assert_eq!(scratch.contents(&worktree.path), scratch.contents(&scratch.repo));
    let look = "git status --short; git diff; git log --oneline; git log --oneline main v1; git remote";
    assert_eq!(scratch.sh_in(&worktree.cwd(), look), scratch.sh_in(&worktree.origin, look));
    assert_eq!(scratch.sh_in(&worktree.cwd(), "git branch --show-current"), worktree.branch);
    assert_eq!(summary(&scratch.run_in(&worktree.cwd(), "echo c > c").files), "sub/c +1 -0");
}

#[test]
fn five_can_be_made_and_merged_at_once() {
    let scratch = &Scratch::new("echo plan > plan.md");
    thread::scope(|scope| {
        let make = |line| scope.spawn(move || scratch.worktree(&format!("sed 's/^{line}$/x/' a.txt > t; mv t a.txt")));
        for worktree in [1, 3, 5, 7, 9].map(make).map(|thread| thread.join().unwrap()) {
            scope.spawn(move || assert_eq!(scratch.merge(&worktree), "a.txt +1 -1"));
        }
    });
    assert_eq!(scratch.sh("echo $(cat a.txt); ls ../.dsh-baton/worktrees"), "x 2 x 4 x 6 x 8 x 10");
}

#[test]
fn a_worktree_is_found_from_any_path_in_it_until_it_is_discarded() {
    let scratch = Scratch::new("");
    let worktree = scratch.worktree("mkdir -p locked/in; chmod 500 locked; ln -s \"$HOME/repo\" link");
    let find = |path: &Path| Worktree::containing(&scratch.settings, path).unwrap();
    assert_eq!(find(&worktree.path.join("no/such")).as_ref(), Some(&worktree));
    assert_eq!(find(&scratch.repo), None);
    scratch.sh("mv ../repo ../moved");
    assert!(scratch.try_merge(&worktree).unwrap_err().error.message.contains("moved or deleted"));
    scratch.discard(&worktree);
    assert_eq!(find(&worktree.path), None);
    assert_eq!(
        scratch.sh_in(&scratch.home, "find .dsh-baton/worktrees/ .dsh-baton/snapshots/*/in-use -mindepth 1"),
        ""
    );
}

#[test]
fn a_bad_or_taken_name_and_an_ignored_folder_are_refused() {
    let scratch = Scratch::new("mkdir out.log");
    let create = |folder, name| Worktree::create(&scratch.settings, &scratch.repo.join(folder), name);
    let first = create("", "taken").unwrap();
    assert!(create("", "taken").is_err());
    assert!(first.path.join("a.txt").exists());
    assert_eq!(create("", "../up").unwrap_err().code, Code::Usage);
    assert!(create("out.log", "fine").unwrap_err().message.contains("git ignores"));
}

#[test]
fn a_sparse_checkout_stays_sparse() {
    let scratch = Scratch::new("mkdir far; echo f > far/f; git add .; git commit -qm far");
    scratch.sh("git sparse-checkout set --sparse-index sub");
    let worktree = scratch.worktree("test ! -e far; test -z \"$(git status --short)\"; echo c >> sub/b.txt");
    assert_eq!(scratch.merge(&worktree), "sub/b.txt +1 -0");
    assert_eq!(scratch.sh("test ! -e far; git status --short"), " M sub/b.txt");
}

#[test]
fn a_submodules_files_come_along_and_go_back() {
    let scratch = Scratch::new(&format!("{SUBMODULE}; git submodule -q add ../lib off; git commit -qm off"));
    scratch.sh("git submodule -q deinit off");
    let worktree = scratch.worktree("test -z \"$(git status --short)\"; echo 11 >> lib/a.txt");
    assert_eq!(scratch.merge(&worktree), "lib/a.txt +1 -0");
    assert_eq!(scratch.sh("git -C lib status --short"), " M a.txt");
}

#[test]
fn a_checkout_whose_configuration_places_it_elsewhere_works() {
    let scratch =
        Scratch::new(&format!("{SUBMODULE}; git clone -q --bare . ../bare; git -C ../bare worktree add -q ../w"));
    for (folder, name) in [("repo/lib", "submodule"), ("w", "of-bare")] {
        let worktree = Worktree::create(&scratch.settings, &scratch.home.join(folder), name).unwrap();
        assert_eq!(scratch.sh_in(&worktree.path, "echo 11 >> a.txt; git status --short"), " M a.txt");
        assert_eq!(scratch.merge(&worktree), "a.txt +1 -0");
    }
}

#[test]
fn filtered_files_keep_their_real_content() {
    let scratch = Scratch::new(
        "git config --global filter.lfs.clean 'tr a-z A-Z'; git config --global filter.lfs.smudge 'tr A-Z a-z'
         echo '*.big filter=lfs' > .gitattributes; echo one > x.big; touch -t 202001010000 x.big
         git add .; git commit -qm big",
    );
    let worktree = scratch.worktree("test -z \"$(git status --short)\"; echo two >> x.big");
    assert_eq!(scratch.merge(&worktree), "x.big +1 -0");
    assert_eq!(scratch.sh("cat x.big"), "one\ntwo");
}

#[test]
fn a_worktree_can_start_from_another() {
    let scratch = Scratch::new("");
    let outer = scratch.worktree("echo 1 > new");
    let inner = Worktree::create(&scratch.settings, &outer.path, "inner").unwrap();
    scratch.sh_in(&inner.path, "git log; git status; echo 2 >> new");
    assert_eq!(scratch.merge(&inner), "new +1 -0");
    assert_eq!(scratch.merge(&outer), "new +2 -0");
}

#[test]
fn a_path_gets_a_fresh_worktree_once_its_last_has_ended_and_each_keeps_its_outcome() {
    let scratch = Scratch::new("");
    let settings = &scratch.settings;
    let first = scratch.worktree("echo 1 > new");
    let reopen = || Worktree::reopen(settings, &first.path.join("sub")).unwrap().unwrap().wait_ready(settings).unwrap();
    assert_eq!(reopen(), first);
    scratch.merge(&first);
    scratch.sh("git checkout -qb later; echo 2 >> new");
    let second = reopen();
    assert_eq!((&second.path, &second.id), (&first.path, &format!("{}.2", first.id)));
    assert_eq!((first.sent_on.as_deref(), second.sent_on.as_deref()), (Some("main"), Some("later")));
    assert_eq!(scratch.sh_in(&second.path, "cat new"), "1\n2");

    // What is done to the first does not reach the second.
    first.end(settings, Outcome::Discarded).unwrap();
    assert!(first.revive(settings).unwrap_err().message.contains("later worktree"));
    let outcome = |id| Worktree::of_run(settings, &first.path, id).unwrap().unwrap().outcome;
    assert_eq!((outcome(None), outcome(Some(&second.id))), (Some(Outcome::Merged), None));

    second.end(settings, Outcome::Discarded).unwrap();
    scratch.sh("echo 3 >> new");
    assert_eq!(second.revive(settings).unwrap(), second);
    assert_eq!(scratch.sh_in(&second.path, "cat new"), "1\n2");
}

#[test]
fn worktrees_that_start_later_from_one_source_hold_its_files_and_never_merge_as_deletions() {
    let scratch = Scratch::new("");
    let source = serde_json::to_string(&Source::take(&scratch.settings, &scratch.repo).unwrap()).unwrap();
    let then = scratch.contents(&scratch.repo);
    scratch.sh("echo 11 >> a.txt; git commit -qam later");
    let begin = |name| Worktree::create_from(&scratch.settings, serde_json::from_str(&source).unwrap(), name).unwrap();
    assert_eq!(scratch.contents(&begin("one").wait_ready(&scratch.settings).unwrap().path), then);
    assert_eq!(scratch.merge(&begin("two")), "");
}

#[test]
fn instructions_come_first_and_what_worktreeinclude_names_is_kept_only_if_it_changed() {
    let scratch = Scratch::new(
        "printf '%s\\n' '.env*' data '*.local.md' .dsh >> .gitignore
         printf '\\357\\273\\277.env*\\r\\ndata/\\r\\n' > rules
         ln -s rules .worktreeinclude; mkdir -p data only .dsh/skills/a; echo \"DB=$PWD/db\" > .env
         touch only/.env.test data/1 x.log AGENTS.local.md .dsh/skills/a/SKILL.md; head -c 5000000 /dev/zero > large",
    );
    let settings = &scratch.settings;
    let begun = Worktree::create_from(settings, Source::take(settings, &scratch.repo).unwrap(), "w").unwrap();
    let names = "find . -name .git -prune -o -type f -print | LC_ALL=C sort | xargs";
    assert_eq!(scratch.sh_in(&begun.path, names), "./.dsh/skills/a/SKILL.md ./AGENTS.local.md");

    let worktree = begun.wait_ready(settings).unwrap();
    assert_eq!(scratch.sh_in(&worktree.path, "cat .env"), format!("DB={}/db", worktree.path.display()));
    scratch.sh_in(&worktree.path, "test -f data/1 -a -f large -a -f only/.env.test -a ! -e x.log");
    scratch.sh_in(&worktree.path, "echo K=2 >> .env; touch only/new; : > .gitignore");
    assert_eq!(scratch.merge(&worktree), ".gitignore +0 -5, only/new +0 -0");
    assert_eq!(scratch.sh_in(&worktree.ignored_files(settings), names), "./.env");
}

#[test]
fn a_task_commits_as_the_user_does_in_that_checkout() {
    let scratch = Scratch::new(
        "git config -f ~/work user.name 'A \"work\" name'; git config --global includeIf.gitdir:~/repo/.path ~/work
         ln -s \"$PWD/sub\" whole; ln -s sub near",
    );
    let git_folder = scratch.git_folder();
    let worktree = scratch.worktree("test -d .git; echo 11 >> a.txt; git commit -qam more");
    assert_eq!(scratch.sh_in(&worktree.path, "git log -1 --format=%an"), "A \"work\" name");
    assert_eq!(scratch.git_folder(), git_folder);
    assert!(worktree.prepared.left_out[0].ends_with("make them relative: whole."));
}

#[test]
fn paths_out_of_the_checkout_resolve_for_each_project_and_none_leads_back() {
    let scratch = Scratch::new(
        "mkdir -p deep/app deep/tally deep/third; cd deep; echo tally > tally/name; echo third > third/name
         echo 'third = { path = \"../third\" }' > tally/Cargo.toml; cd app; git init -q
         mkdir own; echo checkout > own/name
         echo '{\"a\": \"file:../tally\", \"b\": \"../app/own\", \"c\": \"../../sub\", \"d\": \"../none\"}' \
         > package.json",
    );
    let settings = &scratch.settings;
    let worktree = Worktree::create(settings, &scratch.repo.join("deep/app"), "w").unwrap();
    let look = "echo tree > own/name; cat ../tally/name ../third/name ../app/own/name ../../sub/b.txt";
    assert_eq!(scratch.sh_in(&worktree.path, look), "tally\nthird\ntree\nb");
    assert_eq!(scratch.merge(&worktree), "own/name +1 -1");
    assert_eq!(scratch.sh("cat deep/tally/name; ls ../.dsh-baton/worktrees; rm deep/app/package.json"), "tally");
    assert_eq!(Worktree::reopen(settings, &worktree.path).unwrap().unwrap().path, worktree.path);
}

#[test]
fn a_worktree_whose_making_was_cut_short_is_finished_by_whoever_needs_it() {
    let scratch = Scratch::new("mkdir -p node_modules/.bin; echo x > node_modules/x");
    let settings = &scratch.settings;
    for (name, left) in [("early", "rm -r \"$PWD\""), ("late", "echo torn > a.txt; mkdir -p node_modules/torn")] {
        let begun = Worktree::create_from(settings, Source::take(settings, &scratch.repo).unwrap(), name).unwrap();
        scratch.sh_in(&begun.path, left);
        begun.wait_ready(settings).unwrap();
        assert_eq!(scratch.contents(&begun.path), scratch.contents(&scratch.repo));
        scratch.sh_in(&begun.path, "git diff --quiet HEAD; test ! -e node_modules/torn");
    }
}
