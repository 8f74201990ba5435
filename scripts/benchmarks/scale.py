"""How cost grows with what is stored and with what is sent."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import Sample, interleave, show, target, timed
from rig import BACKENDS, TASK, Rig

EDIT = f"@tool bash {json.dumps({'command': 'echo more >> 0/0.txt', 'description': 'edit'})}\n{TASK}"


def compare(
    title: str, rounds: int, small: dict[str, Sample], large: dict[str, Sample], at_most: float, settle: float = 0.3
) -> None:
    pairs = {
        f"{name}, {size}": samples[name] for name in small for size, samples in (("small", small), ("large", large))
    }
    took = show(title, interleave(rounds, pairs, settle))
    for name in small:
        target(f"{name}, large over small", took[f"{name}, large"] / took[f"{name}, small"], at_most=at_most)


def records(rig: Rig) -> None:
    def with_records(rig: Rig, count: int) -> dict[str, Sample]:
        run_id = rig.json("run", TASK)["run_id"]
        rig.baton("stop")
        record, day = (rig.home / f"runs/{run_id}.json").read_text(), next(rig.home.glob("days/*"))
        copies = [f"hrun-{number:016}" for number in range(1, count)]
        day.write_text("".join(day.read_text().replace(run_id, copy) for copy in [run_id, *copies]))
        for copy in copies:
            (rig.home / f"runs/{copy}.json").write_text(record.replace(run_id, copy))
        mcp = rig.mcp()
        assert len(rig.json("runs", "--limit", "10")["runs"]) == 10
        return {
            "status": timed(partial(rig.baton, "status", run_id)),
            "runs": timed(partial(rig.baton, "runs", "--limit", "10")),
            "dsh_status": timed(partial(mcp.call, "dsh_status", run_id=run_id)),
            "dsh_list_runs": timed(partial(mcp.call, "dsh_list_runs", limit=10)),
        }

    compare("10 and 10,000 records", 41, with_records(rig, 10), with_records(rig.enter_context(Rig()), 10_000), 2, 0)


def sessions(few: Rig) -> None:
    many = few.enter_context(Rig())
    for rig, count in ((few, 20), (many, 2000)):
        mcp = rig.mcp()
        for _ in range(count // 20):
            mcp.tasks(20)
    first = [
        {"first task": timed(rig.cli_task, lambda: (few.baton("stop"), many.baton("stop")))} for rig in (few, many)
    ]
    compare("20 and 2,000 stored sessions", 7, *first, 1.2)

    # Filing 2,000 sessions in the sidebar would keep the window busy during the measurement.
    for note in many.home.glob("sidebar/*"):
        note.unlink()
    with many.window():
        own = "Harness's own list, inside the window"
        ours = {}
        for name, backend in BACKENDS.items():
            ours[f"sessions, {name}"] = timed(partial(many.baton, "sessions", backend=backend))
            ours[f"dsh_list_sessions, {name}"] = timed(partial(many.mcp(backend).call, "dsh_list_sessions"))
        took = show("Listing 2,000 sessions", interleave(7, {own: partial(many.probe, "host", "ownList")} | ours))
    for name in ours:
        target(f"{name}, as a share of Harness's own", took[name] / took[own], at_most=1)


def sizes(rig: Rig) -> None:
    def both_ways(
        command: Callable[[str], list[str]], given: str, expected: str, tool: str, **arguments: object
    ) -> dict[str, Sample]:
        def by_cli(backend: str) -> None:
            assert expected in rig.baton(*command(backend), backend=backend, given=given)

        def by_mcp(backend: str) -> None:
            assert expected[:1000] in servers[backend].call(tool, **arguments)

        ways = {"CLI": by_cli, "MCP": by_mcp}
        return {
            f"{way}, {name}": timed(partial(work, backend))
            for name, backend in BACKENDS.items()
            for way, work in ways.items()
        }

    def task(script: str, expected: str, folder: Path = rig.project) -> dict[str, Sample]:
        return both_ways(
            lambda _: ["run", "--cwd", str(folder), "-"], script, expected, "dsh_task", task=script, cwd=str(folder)
        )

    def message(size: int) -> dict[str, Sample]:
        return task(f"{TASK}\n" + "Some words of a long message.\n" * (size // 30 - 1), "pong")

    def reply(size: int) -> dict[str, Sample]:
        return task(f"@big {size // 10} Ten bytes.", "Ten bytes." * (size // 10))

    def conversation(count: int) -> dict[str, Sample]:
        session = rig.json("run", TASK)["session_id"]
        for batch in range(count // 200):
            gate = rig.root / f"{session}-{batch}"
            run_id = rig.baton("send", "--session", session, f"@until {gate}").strip()
            servers["headless"].calls(197, "dsh_send", message=TASK, session_id=session, mode="steer")
            gate.touch()
            rig.baton("wait", run_id)
        assert rig.json("read", session)["total"] >= count * 0.99
        return both_ways(
            lambda _: ["read", "--last", str(count), session],
            "",
            "pong",
            "dsh_read_session",
            session_id=session,
            last=count,
        )

    def repository(count: int) -> dict[str, Sample]:
        folder = rig.root / f"repository-{count}"
        for number in range(count):
            file = folder / f"{number // 100}/{number}.txt"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"file {number}\n")
        rig.run(
            [
                "sh",
                "-ec",
                'cd "$0"; git init -q; git add .; git -c user.name=b -c user.email=b@example.com -c gc.auto=0 commit -qm all',
                str(folder),
            ]
        )
        return task(EDIT, "pong", folder)

    def worktree(count: int) -> dict[str, Sample]:
        def send() -> None:
            runs.append(rig.baton("send", "--worktree", "--cwd", str(rig.root / f"repository-{count}"), EDIT).strip())

        def finish_one() -> None:
            send()
            rig.baton("wait", runs[-1])

        runs: list[str] = []
        return {"send --worktree": timed(send), "merge": timed(lambda: rig.baton("merge", runs[-1]), finish_one)}

    with rig.window():
        servers = {backend: rig.mcp(backend) for backend in BACKENDS.values()}
        for title, make, size in (
            ("A message of 0.4 and 4 MiB", message, 4 << 20),
            ("A reply of 1 and 10 MB", reply, 10_000_000),
            ("Reading a session of 200 and 2,000 messages", conversation, 2000),
            ("An edit in a repository of 5,000 and 50,000 files", repository, 50_000),
            ("A worktree of the same", worktree, 50_000),
        ):
            compare(title, 3, make(size // 10), make(size), 10, 0.6)
