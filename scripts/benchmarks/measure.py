"""Taking samples in turn, and printing them beside their targets."""

import time
from collections.abc import Callable
from random import Random
from statistics import median

Sample = Callable[[], float]
Samples = dict[str, list[float]]

# Long enough for a Harness to finish what it does after a reply, which would otherwise be charged to the next in line.
SETTLE_S = 0.15


def timed(work: Callable[[], object], before: Callable[[], object] = lambda: None) -> Sample:
    """The milliseconds that `work` takes, after `before` has run off the clock."""

    def sample() -> float:
        before()
        started = time.perf_counter()
        work()
        return (time.perf_counter() - started) * 1000

    return sample


def interleave(rounds: int, contestants: dict[str, Sample], settle: float = SETTLE_S, warm_ups: int = 1) -> Samples:
    """Each round has another order, so that nobody always follows the heaviest. The first `warm_ups` rounds do not count."""
    samples: Samples = {name: [] for name in contestants}
    names = list(contestants)
    for round_ in range(-warm_ups, rounds):
        for name in Random(round_).sample(names, len(names)):
            time.sleep(settle)
            value = contestants[name]()
            if round_ >= 0:
                samples[name].append(value)
    return samples


def show(title: str, samples: Samples, unit: str = "ms") -> dict[str, float]:
    """Prints each median with its range, and gives the medians."""
    print(f"\n{title}")
    for name, values in samples.items():
        print(
            f"  {name:46}{median(values):10.1f} {unit:4} ({min(values):.1f} to {max(values):.1f}, n={len(values)})",
            flush=True,
        )
    return {name: median(values) for name, values in samples.items()}


def target(name: str, value: float, *, at_least: float = 0, at_most: float = float("inf")) -> None:
    bound = f"at least {at_least:g}" if at_least else f"at most {at_most:g}"
    print(f"  {'met   ' if at_least <= value <= at_most else 'MISSED'} {name}: {value:.2f} ({bound})", flush=True)
