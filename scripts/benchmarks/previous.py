"""Today's dsh-baton beside 0.4.0. Each has a machine of its own, and they take turns."""

import json
from collections.abc import Callable
from functools import partial

from measure import Sample, interleave, show, target, timed
from rig import BACKENDS, TARGET, TASK, Rig

PREVIOUS = TARGET / "tools/0.4.0"
OLD, NEW = "0.4.0", "today"
HEADLESS = "dsh headless --json"
FILES = 8000
EDIT = f"@tool bash {json.dumps({'command': 'echo more >> 0/0/0.txt', 'description': 'edit'})}\n{TASK}"


def both(rig: Rig) -> dict[str, Rig]:
    return {OLD: rig.enter_context(Rig(PREVIOUS)), NEW: rig}


def fill_repository(rig: Rig, count: int = FILES) -> None:
    for number in range(count):
        file = rig.project / f"{number // 400}/{number // 20}/{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"file {number}\n" * 40)
    git = "git -c user.name=b -c user.email=b@example.com -c gc.auto=0"
    rig.run(["sh", "-ec", f"git init -q; git add .; {git} commit -qm all; git gc -q"])


def compare(title: str, rounds: int, rigs: dict[str, Rig], sample: Callable[[Rig], Sample], at_most: float) -> None:
    took = show(title, interleave(rounds, {name: sample(rig) for name, rig in rigs.items()}, 0.3, warm_ups=2))
    target(f"as a share of {OLD}", took[NEW] / took[OLD], at_most=at_most)


def edit(rig: Rig) -> None:
    def task(rig: Rig) -> None:
        run = rig.json("run", EDIT)
        assert run["changes"] == {"files": [{"path": "0/0/0.txt", "added": 1, "deleted": 0}]}, run

    rigs = both(rig)
    for each in rigs.values():
        fill_repository(each)
    compare(f"A task that edits one file among {FILES:,}", 15, rigs, lambda rig: timed(partial(task, rig)), 0.5)
    outside = rig.root / "outside"
    (outside / "0/0").mkdir(parents=True)
    floor = {
        "The same task outside git": timed(partial(rig.baton, "run", "--cwd", str(outside), EDIT)),
        "git status": timed(partial(rig.run, ["git", "status", "--short"])),
    }
    show("For comparison", interleave(9, floor, 0.3))


def trip(rig: Rig) -> None:
    def send(rig: Rig) -> None:
        pending[rig] = rig.baton("send", "--worktree", EDIT).strip()

    def settle() -> None:
        """What a send leaves running would be charged to the next sample."""
        for each in list(pending):
            run_id = pending.pop(each)
            each.baton("wait", run_id)
            each.baton("merge", run_id)
        rig.baton("worktree", "sweep")

    def finish_one(rig: Rig) -> None:
        settle()
        send(rig)
        rig.baton("wait", pending[rig])

    def merge(rig: Rig) -> None:
        assert [file["path"] for file in rig.json("merge", pending.pop(rig))["files"]] == ["0/0/0.txt"]

    pending: dict[Rig, str] = {}
    rigs = both(rig)
    for each in rigs.values():
        fill_repository(each)
    title = f"send --worktree among {FILES:,} files, until it returns"
    compare(title, 5, rigs, lambda rig: timed(partial(send, rig), settle), 0.25)
    compare("merge there", 5, rigs, lambda rig: timed(partial(merge, rig), partial(finish_one, rig)), 0.5)


def talk(rig: Rig) -> None:
    rigs = both(rig)
    ours = {
        f"{version}, {name}": timed(partial(each.cli_task, backend))
        for version, each in rigs.items()
        for name, backend in BACKENDS.items()
    }
    with rigs[OLD].window(), rig.window():
        took = show("A later task that only talks", interleave(21, ours, warm_ups=5))
        headless = show("Beside", interleave(5, {HEADLESS: timed(rig.headless_task)}))[HEADLESS]
    for name, times in (("engine", 36), ("window", 30)):
        target(f"{name}, times faster than headless", headless / took[f"{NEW}, {name}"], at_least=times)


def first(rig: Rig) -> None:
    def stop() -> None:
        for each in rigs.values():
            each.baton("stop")

    rigs = both(rig)
    ours = {version: timed(each.cli_task, stop) for version, each in rigs.items()}
    took = show("The first task, boot included", interleave(7, ours | {HEADLESS: timed(rig.headless_task, stop)}))
    target("as a share of headless", took[NEW] / took[HEADLESS], at_most=0.6)
