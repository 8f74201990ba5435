"""Runs the parts of the benchmark that are named, or all. A missed target is reported; a wrong reply is an error."""

import os
import sys

from batches import batches, job
from merge_queue import queue
from own import binary, latency, operations, page
from peers import parallel, server, tasks
from previous import edit, first, talk, trip
from rig import Rig
from scale import records, sessions, sizes
from senders import senders
from worktrees import worktrees

PARTS = {
    part.__name__: part
    for part in (
        edit, trip, talk, first, job, batches,
        server, tasks, parallel, latency, senders, records, sessions, sizes, operations, worktrees, queue, binary, page
    )
}

names = sys.argv[1:] or list(PARTS)
if unknown := set(names) - set(PARTS):
    sys.exit(f"there is no part {unknown.pop()}; choose among {', '.join(PARTS)}")
print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}. Medians, with the range.")
for name in names:
    with Rig() as rig:
        PARTS[name](rig)
