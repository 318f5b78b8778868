"""The sections about sampling the heap, scanning it for leaks and explaining resident memory."""

import functools
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from measure import ENVIRONMENT, ROOT, SOURCES, Plan, Table, output_of, record, report, seconds_for, workload

BLOCK_SIZE = 32


class Scan(NamedTuple):
    seconds: float
    # The recorder's highest resident size.
    bytes_before: float
    bytes_after: float


def heap_sample(plan: Plan) -> Table:
    times = plan.race(plan.workloads, native=[], sonde=record("--heap", "--heap-sample", "524288"))
    return [["Workload", "Native", "Sampled", "Sampled / native"]] + [
        [name, *(f"{seconds:.3f} s" for seconds in row.values()), f"{row['sonde'] / row['native']:.2f}x"]
        for name, row in times.items()
    ]


@functools.cache
def live_blocks() -> str:
    output_of(["gcc", "-O2", "-g", f"-I{ROOT}/include", f"{SOURCES}/live_blocks.c", "-o", "live_blocks"])
    return "./live_blocks"


def scan(shape: str, blocks: int) -> Scan:
    figures = output_of([*record("--heap"), live_blocks(), shape, str(blocks)])
    if (found := report("out.sonde", "reachable")["total"]) < blocks * BLOCK_SIZE:
        sys.exit(f"the scan reached {found} of the {shape}'s {blocks * BLOCK_SIZE} bytes")
    return Scan(*map(float, figures.split()))


def scan_time(plan: Plan) -> Table:
    return [["Shape", "Scan"]] + [
        [shape, f"{min(scan(shape, 10**7).seconds for _ in range(plan.rounds)):.2f} s"]
        for shape in ("list", "tree", "graph")
    ]


def block_memory(_plan: Plan) -> Table:
    table = [["Live blocks", "While recording", "With a leak scan"]]
    idle = scan("list", 1)
    for blocks in 10**6, 10**7:
        full = scan("list", blocks)
        added = full.bytes_before - idle.bytes_before, full.bytes_after - idle.bytes_after
        table.append([f"{blocks:,}", *(f"{size / blocks:.0f} B" for size in added)])
    return table


def record_redis() -> None:
    socket = Path("redis.socket")
    server = ["redis-server", "--port", "0", "--unixsocket", str(socket), "--save", ""]
    with subprocess.Popen([*record("--heap"), *server], env=ENVIRONMENT, stdout=subprocess.DEVNULL) as recorder:
        try:
            while not socket.exists() and recorder.poll() is None:
                time.sleep(0.05)
            output_of(f"redis-benchmark -s {socket} -t set -n 500000 -r 1000000000 -d 200 -P 16 -q".split())
        finally:
            recorder.terminate()


def record_workload(name: str) -> None:
    seconds_for([*record("--heap"), *workload(name)])


def unexplained(plan: Plan) -> Table:
    runs: dict[str, Callable[[], None]] = {name: functools.partial(record_workload, name) for name in plan.workloads}
    table = [["Workload", "Highest resident size", "Unexplained"]]
    for name, run in (runs | {"redis": record_redis}).items():
        rounds = []
        for _ in range(plan.rounds):
            run()
            resident = report("out.sonde", "peak")["resident"]
            rounds.append((resident["parts"]["unexplained"] / resident["highest"], resident["highest"]))
        share, highest = max(rounds)
        table.append([name, f"{highest / 1e6:.1f} MB", f"{share:.1%}"])
    return table
