"""What the merge queue itself costs, and a plain merge in a large repository."""

import json
import time
import uuid
from pathlib import Path

from measure import Sample, interleave, show, target, timed
from rig import Rig

COMMIT = "git init -q; git add .; git -c user.name=b -c user.email=b@example.com -c gc.auto=0 commit -qm all"


def repository(rig: Rig, files: int) -> Path:
    folder = rig.root / f"queue-{files}"
    for number in range(files):
        file = folder / f"{number // 100}/{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"file {number}\n")
    rig.run(["sh", "-ec", f'cd "$0"; {COMMIT}', str(folder)])
    return folder


def new_file(name: str) -> str:
    return f"@tool write {json.dumps({'file_path': name, 'content': name})}\n"


def landing(rig: Rig, folder: Path, count: int, option: str) -> Sample:
    """The milliseconds for each task, from the moment when all have done their work until the last one is final."""

    def sample() -> float:
        gate, names = rig.root / uuid.uuid4().hex, [f"{uuid.uuid4().hex}.new" for _ in range(count)]
        options = ["--cwd", str(folder), option, "--check", "true"]
        runs = [rig.baton("send", *options, f"{new_file(name)}@until {gate}\n@say done").strip() for name in names]
        while sum(1 for _ in rig.home.glob("worktrees/*/*.new")) < count:
            time.sleep(0.05)
        time.sleep(0.3)
        elapsed = timed(lambda: rig.baton("wait", *runs), gate.touch)()
        if option == "--merge":
            for name in names:
                (folder / name).unlink()
        else:
            rig.baton("merge", "--discard", *runs)
        return elapsed / count

    return sample


def queue(rig: Rig, counts: tuple[int, int] = (5, 50), files: tuple[int, int] = (500, 8000), rounds: int = 3) -> None:
    folder = repository(rig, files[0])
    contestants = {
        f"{count} with {option}": landing(rig, folder, count, option)
        for count in counts
        for option in ("--worktree", "--merge")
    }
    title = f"For each task, from the end of its work to its final state, with --check true, in {files[0]:,} files"
    medians = show(title, interleave(rounds, contestants))
    few, many = (medians[f"{count} with --merge"] - medians[f"{count} with --worktree"] for count in counts)
    print(f"  The queue's own cost for each task: {few:.0f} ms with {counts[0]}, {many:.0f} ms with {counts[1]}")
    target("that cost with many tasks, over the cost with few", many / few, at_most=1.5)

    large, runs = repository(rig, files[1]), []

    def finish_one() -> None:
        runs.append(rig.json("run", "--worktree", "--cwd", str(large), new_file(uuid.uuid4().hex))["run_id"])

    merge = timed(lambda: rig.baton("merge", runs[-1]), finish_one)
    show(f"One new file in a repository of {files[1]:,}", interleave(rounds, {"merge": merge}))
