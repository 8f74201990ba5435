"""dsh-baton beside the other ways of driving Harness."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from subprocess import Popen
from unittest.mock import patch

import deepseek_harness
from measure import Samples, interleave, show, target, timed
from rig import BACKENDS, BATON, DSH, HERE, PEERS, TASK, Mcp, Rig, check_headless, proc_field

HEADLESS = "dsh headless --json"


def server(rig: Rig) -> None:
    commands = {
        "dsh-baton": [BATON, "mcp"],
        "Node, no dependencies": ["node", str(HERE / "plain-server.js")],
        "claude-code-mcp": [str(PEERS / "claude-code-mcp")],
    }
    memory: Samples = {name: [] for name in commands}

    def sample(name: str) -> float:
        started = time.perf_counter()
        process = Mcp(rig.spawn(commands[name])).server
        took = (time.perf_counter() - started) * 1000
        memory[name].append(proc_field(process.pid, "status", "VmRSS") / 1024)
        process.kill()
        return took

    took = show(
        "MCP server: spawn to tools/list", interleave(21, {name: partial(sample, name) for name in commands}, 0.02)
    )
    for peer in list(commands)[1:]:
        target(f"times faster than {peer}", took[peer] / took["dsh-baton"], at_least=25)
    target("MiB", show("MCP server: resident memory", memory, "MiB")["dsh-baton"], at_most=4)


def tasks(rig: Rig) -> None:
    stop = partial(rig.baton, "stop")
    ours = {"CLI": timed(rig.cli_task, stop), "MCP, server start included": timed(lambda: rig.mcp().tasks(), stop)}
    first = show("First task, engine boot included", interleave(9, {HEADLESS: timed(rig.headless_task, stop)} | ours))
    for name in ours:
        target(f"{name}, as a share of headless", first[name] / first[HEADLESS], at_most=0.6)

    def acpx(*arguments: str) -> str:
        return rig.run(
            [str(PEERS / "acpx"), "--agent", "dsh --profile acp", "--format", "quiet", "--ttl", "120", *arguments]
        )

    def acpx_task() -> None:
        assert acpx(TASK).strip() == "pong"

    def sdk_task() -> None:
        assert sdk.run(TASK).final_response == "pong"

    acpx("sessions", "new")
    rig.callback(acpx, "sessions", "close")
    with (
        rig.window(),
        patch.dict(os.environ, rig.env, clear=True),
        deepseek_harness.DeepSeekHarness(dsh_home=rig.env["DSH_HOME"], cwd=str(rig.project)) as sdk,
    ):
        ours = {}
        for name, backend in BACKENDS.items():
            ours |= {
                f"CLI, {name}": timed(partial(rig.cli_task, backend)),
                f"MCP, {name}": timed(rig.mcp(backend).tasks),
            }
        peers = {
            HEADLESS: timed(rig.headless_task),
            "acpx, saved session": timed(acpx_task),
            "Python SDK": timed(sdk_task),
        }
        later = show("Later task, new session", interleave(15, peers | ours, warm_ups=3))
    for name in ours:
        times = 36 if name.endswith("engine") else 30
        target(f"{name}, times faster than headless", later[HEADLESS] / later[name], at_least=times)
        target(f"{name}, times faster than acpx", later["acpx, saved session"] / later[name], at_least=15)
        target(f"{name}, as a share of the SDK", later[name] / later["Python SDK"], at_most=1.2)


def parallel(rig: Rig) -> None:
    count = 16
    processes: list[Popen[str]] = []

    def run_all(command: list[str], check: Callable[[str], None], **env: str) -> None:
        started = [rig.spawn(command, **env) for _ in range(count)]
        processes.extend(started)
        for process in started:
            check(process.communicate()[0])

    def check_ours(output: str) -> None:
        assert output == "pong\n", output

    def peak(work: Callable[[], None], kind: str) -> float:
        """Shared pages are split among their users, so that 16 copies of Harness's program count once."""
        processes.clear()
        hosts = [card["pid"] for card in rig.cards(kind)]
        most = 0
        with ThreadPoolExecutor() as pool:
            running = pool.submit(work)
            while not running.done():
                most = max(
                    most,
                    sum(proc_field(pid, "smaps_rollup", "Pss") for pid in hosts + [each.pid for each in processes]),
                )
                time.sleep(0.05)
            running.result()
        return most / 1024

    with rig.window():
        works = {HEADLESS: (partial(run_all, [DSH, "headless", "--json", TASK], check_headless), "none")}
        for name, backend in BACKENDS.items():
            works[f"CLI, {name}"] = (
                partial(run_all, [BATON, "run", TASK], check_ours, DSH_BATON_BACKEND=backend),
                name,
            )
            works[f"MCP, {name}"] = (partial(rig.mcp(backend).tasks, count), name)
        rig.headless_task()
        took = show("16 tasks at once", interleave(3, {name: timed(work) for name, (work, _) in works.items()}, 1))
        peaks = interleave(1, {name: partial(peak, *work) for name, work in works.items()}, 1, warm_ups=0)
    memory = show("16 tasks at once: peak memory, Harness included", peaks, "MiB")
    for name in list(works)[1:]:
        target(f"{name}, times faster than headless", took[HEADLESS] / took[name], at_least=10)
        target(f"{name}, memory as a share of headless", memory[name] / memory[HEADLESS], at_most=0.25)
