"""What it costs that each task has its own sender's environment."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from measure import interleave, show, target, timed
from rig import BATON, Rig

JOBS = 6
SHOW = f"@tool bash {json.dumps({'command': 'echo $JOB', 'description': 'show'})}\n@result"


def senders(rig: Rig, rounds: int = 15) -> None:
    def run(job: int, **more: str) -> None:
        assert rig.run([BATON, "run", SHOW], JOB=str(job), **more).strip() == str(job)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(run, range(JOBS)))
    print(f"\n{JOBS} senders with different variables, three at a time")
    target("engines", len(rig.cards("engine")), at_most=1)

    jobs = count()
    many = {f"VARIABLE_{number}": "x" * 100 for number in range(200)}
    contestants = {
        "the same variables": timed(lambda: run(0)),
        "other variables each time": timed(lambda: run(next(jobs))),
        "and 200 more of them": timed(lambda: run(next(jobs), **many)),
    }
    took = show("A task with one command, on a warm engine", interleave(rounds, contestants))
    target("other over the same", took["other variables each time"] / took["the same variables"], at_most=1.2)
