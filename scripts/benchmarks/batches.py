"""Batches: what each task costs in a small and a large one, and the whole job beside doing it with `dsh headless`."""

import json
import os
import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

from measure import interleave, show, target, timed
from rig import DSH, Rig, proc_field

JOBS = 8
CHECK = "test -e README"
NUMBERS = count()


def task() -> tuple[str, str]:
    """The name of a new file, and a task that writes it."""
    name = f"part-{next(NUMBERS)}.txt"
    return name, f"@tool write {json.dumps({'file_path': name, 'content': 'done'})}\n@say pong"


def lay_out(rig: Rig) -> None:
    for number in range(200):
        (rig.project / f"file-{number}.txt").write_text(f"{number}\n")
    (rig.project / "README").write_text("A project\n")
    (rig.root / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n")
    rig.run(["sh", "-c", "git init -q && git add . && git commit -qm base"])


def by_cli(rig: Rig, size: int) -> None:
    names, tasks = zip(*(task() for _ in range(size)))
    rig.baton("run", "--batch", "-", "--jobs", str(JOBS), "--check", CHECK, "--merge", given=json.dumps(tasks))
    assert all((rig.project / name).exists() for name in names)


def bytes_under(folder: Path) -> int:
    """Files that vanish meanwhile, as those of a merged worktree do, count as nothing."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                total += os.lstat(Path(parent, name)).st_size
            except FileNotFoundError:
                pass
    return total


def batches(_: Rig) -> None:
    figures: dict[str, dict[int, float]] = {"ms": {}, "KiB on disk": {}, "MiB at the peak": {}}
    for size in (25, 256):
        with Rig() as rig:
            lay_out(rig)
            by_cli(rig, JOBS)
            stored = bytes_under(rig.home)
            started = time.perf_counter()
            by_cli(rig, size)
            figures["ms"][size] = (time.perf_counter() - started) * 1000 / size
            figures["MiB at the peak"][size] = proc_field(rig.cards("engine")[0]["pid"], "status", "VmHWM") / 1024
            figures["KiB on disk"][size] = (bytes_under(rig.home) - stored) / 1024 / size
    print(f"\nA batch with a check and the queue, {JOBS} at once: each task's time and disk, and the engine's memory")
    for unit, by_size in figures.items():
        print(f"  {unit:20}{by_size[25]:10.1f} with 25 tasks{by_size[256]:10.1f} with 256")
        target(f"{unit}, 256 tasks against 25", by_size[256] / by_size[25], at_most=1.5)


def job(rig: Rig) -> None:
    """Thirty tasks, each in a worktree, checked and merged."""
    size = 30
    lay_out(rig)
    mcp = rig.mcp()

    def by_mcp() -> None:
        tasks = [task()[1] for _ in range(size)]
        result = mcp.call("dsh_task", tasks=tasks, cwd=str(rig.project), check=CHECK, merge=True)
        while "\nnext: " in result:
            result = mcp.call("dsh_wait", run_id=result.split("batch_id: ")[1].split()[0])
        assert f"{size} merged" in result, result

    def work(_: int) -> tuple[str, str]:
        name, message = task()
        tree = shlex.quote(str(rig.root / "trees" / name))
        script = f"git worktree add -q --detach {tree} && cd {tree} && {shlex.quote(DSH)} headless --json - && {CHECK}"
        rig.run(["sh", "-c", script], message)
        return name, tree

    def by_script() -> None:
        with ThreadPoolExecutor(JOBS) as pool:
            for name, tree in list(pool.map(work, range(size))):
                bring = f"git -C {tree} add -A && git -C {tree} diff --cached | git apply"
                rig.run(["sh", "-c", f"{bring} && {CHECK} && git worktree remove --force {tree}"])
                assert (rig.project / name).exists()

    def stop() -> None:
        rig.baton("stop")

    peer = "git worktree, dsh headless and git apply"
    contestants = {"CLI": timed(lambda: by_cli(rig, size), stop), "MCP": timed(by_mcp, stop), peer: timed(by_script)}
    medians = show(f"{size} tasks, checked and merged, with Harness's boot", interleave(2, contestants, warm_ups=0))
    for way in ("CLI", "MCP"):
        target(f"{way}, times faster than the script", medians[peer] / medians[way], at_least=2)
