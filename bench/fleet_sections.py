"""The sections about many machines. Each returns a table, its heading first."""

import os
import shutil
import sys
from pathlib import Path

from measure import SONDE, Plan, Table, output_of, peak_bytes, record, report, seconds_for, workload

RUNS = 10


def copies(folder: str, count: int, ending: str) -> list[str]:
    """So many files, which are the runs in turn."""
    shutil.rmtree(folder, ignore_errors=True)
    os.mkdir(folder)
    for number in range(count):
        os.link(f"run{number % RUNS}{ending}", f"{folder}/{number:04}{ending}")
    return sorted(map(str, Path(folder).iterdir()))


def many_files(plan: Plan) -> Table:
    """The peer sums the same runs as pprof files, which hold far less: no times, sizes or source."""
    table = [["Workload", "Files", "Size", "Time", "On one core", "Memory", "`go tool pprof`", "Its memory"]]
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    for name in sorted(set(plan.workloads) & {"containers", "sqlite"}):
        for run in range(RUNS):
            seconds_for([*record("--cpu", "--heap-sample", "512KiB", output=f"run{run}.sonde"), *workload(name)])
            output_of([SONDE, "export", f"run{run}.sonde", "-o", f"run{run}.pb.gz"])
        total = sum(report(f"run{run}.sonde", "cpu")["total"] for run in range(RUNS))
        for count in 100, 1000:
            size = sum(map(os.path.getsize, copies("fleet", count, ".sonde")))
            if report("fleet", "cpu")["total"] != total * count // RUNS:
                sys.exit("the sum is wrong")
            ours = [SONDE, "report", "fleet"]
            peer = ["go", "tool", "pprof", "-top", "-symbolize=none", *copies("exported", count, ".pb.gz")]
            times = plan.fastest({"all": ours, "one": [*one_core, *ours], "peer": peer})
            own = f"{times['all']:.2f} s", f"{times['one']:.2f} s", f"{peak_bytes(ours) / 1e6:.0f} MB"
            theirs = f"{times['peer']:.2f} s", f"{peak_bytes(peer) / 1e6:.0f} MB"
            table.append([name, f"{count:,}", f"{size / 1e6:.0f} MB", *own, *theirs])
    return table
