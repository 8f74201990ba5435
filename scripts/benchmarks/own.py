"""What dsh-baton itself costs."""

import itertools
import json
import os
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import Sample, interleave, show, target, timed
from rig import BACKENDS, BATON, HERE, REPOSITORY, TASK, Rig


def latency(rig: Rig) -> None:
    script = f"@sleep 150\n{TASK}"

    def sample(backend: str, work: Callable[[], str]) -> float:
        assert work().startswith("pong\n")
        return time.monotonic() * 1000 - rig.probe(backend, "turnEnded")

    def cpu_ms(pid: int) -> float:
        return sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e6

    rig.probe_engine()
    with rig.window():
        ways = {}
        for name, backend in BACKENDS.items():
            ways[f"CLI, {name}, exit included"] = partial(
                sample, backend, partial(rig.baton, "run", script, backend=backend)
            )
            ways[f"MCP, {name}"] = partial(sample, backend, partial(rig.mcp(backend).call, "dsh_task", task=script))
        for name, took in show("From the turn's end to the caller holding the reply", interleave(21, ways)).items():
            target(f"{name}, ms", took, at_most=5)

    run_id = rig.baton("send", "@sleep 60000").strip()
    mcp = rig.mcp()
    mcp.begin("tools/call", {"name": "dsh_wait", "arguments": {"run_id": run_id}})
    waiters = {"wait": rig.spawn([BATON, "wait", run_id]).pid, "dsh_wait": mcp.server.pid}
    time.sleep(1)
    before = {name: cpu_ms(pid) for name, pid in waiters.items()}
    time.sleep(3)
    for name, pid in waiters.items():
        assert before[name] > 0, "this kernel does not count CPU time"
        target(f"{name}, ms of CPU in 3 s of waiting", cpu_ms(pid) - before[name], at_most=0)


def operations(rig: Rig) -> None:
    def script(**more: str) -> str:
        return f"@tool bash {json.dumps({'command': f'echo more > {next(numbers)}.txt', 'description': 'edit'} | more)}\n{TASK}"

    def on_new_run(
        options: list[str], message: Callable[[], str], work: Callable[[str], object], backend: str
    ) -> Sample:
        def prepare() -> None:
            ids.append(rig.baton("send", *options, message(), backend=backend).strip())
            subprocess.run(
                [BATON, "wait", "--until-needed", "--timeout", "1", ids[-1]], env=rig.env, capture_output=True
            )
            time.sleep(0.1)

        ids: list[str] = []
        return timed(lambda: work(ids[-1]), prepare)

    def table(name: str, backend: str) -> None:
        cli, tool = partial(rig.baton, backend=backend), rig.mcp(backend).call
        done = rig.json("run", script(), backend=backend)
        run, session, folder = done["run_id"], done["session_id"], str(rig.project)
        rows = [
            (["send", TASK], "dsh_send", {"message": TASK, "cwd": folder}),
            (["send", "--worktree", TASK], "dsh_send", {"message": TASK, "cwd": folder, "worktree": True}),
            (["run", "--session", session, TASK], "dsh_task", {"task": TASK, "session_id": session}),
            (["wait", run], "dsh_wait", {"run_id": run}),
            (["diff", run], "dsh_diff", {"run_id": run}),
            (["sessions"], "dsh_list_sessions", {}),
            (["read", session], "dsh_read_session", {"session_id": session}),
            (["activity", session], "dsh_session_activity", {"session_id": session}),
            (["rename", session, "Title"], "dsh_rename_session", {"session_id": session, "title": "Title"}),
            (["workspaces"], "dsh_list_workspaces", {}),
            (["new-workspace", folder], "dsh_create_workspace", {"path": folder}),
            (["rename-workspace", folder, "Title"], "dsh_rename_workspace", {"path": folder, "title": "Title"}),
        ]
        samples = {"logs": timed(partial(cli, "logs", run))}
        for arguments, tool_name, tool_arguments in rows:
            flag = f" {arguments[1]}" if len(arguments) > 1 and arguments[1].startswith("--") else ""
            samples[arguments[0] + flag] = timed(partial(cli, *arguments))
            samples[tool_name + flag] = timed(partial(tool, tool_name, **tool_arguments))
        asking = partial(script, sandbox_permissions="danger-full-access", justification="benchmark")
        for options, message, command, arguments in (
            ([], lambda: "@sleep 60000", ["cancel"], {}),
            (["--attended"], asking, ["answer", "--deny"], {"approve": False}),
            (["--worktree"], script, ["merge"], {}),
        ):
            samples[command[0]] = on_new_run(options, message, partial(cli, *command), backend)
            by_tool = partial(
                lambda name, more, run_id: tool(name, run_id=run_id, **more), f"dsh_{command[0]}", arguments
            )
            samples[f"dsh_{command[0]}"] = on_new_run(options, message, by_tool, backend)
        show(f"Every other command and tool, in a small repository: {name}", interleave(5, samples))

    numbers = itertools.count()
    rig.run(["git", "init", "-q"])
    with rig.window():
        for name, backend in BACKENDS.items():
            table(name, backend)
    (rig.root / ".codex").mkdir()
    install = {"setup": timed(partial(rig.baton, "setup")), "doctor": timed(partial(rig.baton, "doctor"))}
    show(
        "Installing, and ending an engine",
        interleave(5, install | {"stop": timed(partial(rig.baton, "stop"), rig.cli_task)}),
    )


def binary(_: Rig) -> None:
    tree = subprocess.check_output(
        ["cargo", "tree", "--edges", "normal", "--prefix", "none"], cwd=REPOSITORY, text=True
    )
    print(f"\nRelease binary: {len({line.split()[0] for line in tree.splitlines()}) - 1} crates, macro crates included")
    target("MB", os.path.getsize(BATON) / 1e6, at_most=3)


def page(_: Rig) -> None:
    print(flush=True)
    subprocess.run(["node", HERE / "page.js"], env=os.environ | {"DSH_BATON_BIN": BATON}, check=True)
