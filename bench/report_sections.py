"""The sections about reading other tools' files."""

import sys
from pathlib import Path

from measure import SONDE, Command, Plan, Table, output_of, peak_bytes, report, seconds_for, workload
from record_sections import HEAPTRACK, PERF

PERF_REPORT = ["perf", "report", "--stdio", "-i"]


def against_peer(plan: Plan, file: str, peer: Command) -> list[str]:
    times = plan.fastest({"sonde": [SONDE, "report", file], "peer": [*peer, file]})
    size = f"{Path(file).stat().st_size / 1e6:.1f} MB"
    return [size, f"{times['sonde']:.3f} s", f"{times['peer']:.3f} s", f"{times['peer'] / times['sonde']:.1f}x"]


def import_time(plan: Plan) -> Table:
    table = [["File", "Workload", "Size", "`sonde report`", "Peer", "Peer / Sonde"]]
    for name in plan.workloads:
        seconds_for([*PERF, *workload(name)])
        table.append(["`perf.data`, DWARF", name, *against_peer(plan, "perf.data", PERF_REPORT)])
    for name in set(plan.workloads) & {"sqlite"}:
        repeated = ["sh", "-c", 'for run in $(seq 20); do "$@"; done', "sh", *workload(name)]
        for label, stacks in ("DWARF", "dwarf"), ("frame pointers", "fp"):
            seconds_for([*({"dwarf": stacks, "999": "4000"}.get(word, word) for word in PERF), *repeated])
            table.append([f"`perf.data`, {label}, long", name, *against_peer(plan, "perf.data", PERF_REPORT)])
    # Callgrind slows a program a hundredfold, and its file's size follows the code, not the run.
    for name in set(plan.workloads) & {"python", "cc1plus"}:
        seconds_for(["valgrind", "--tool=callgrind", "--callgrind-out-file=callgrind.out", *workload(name)])
        table.append(["Callgrind", name, *against_peer(plan, "callgrind.out", ["callgrind_annotate"])])
    for name in set(plan.workloads) - {"xz"}:
        seconds_for([*HEAPTRACK, *workload(name)])
        table.append(["Heaptrack", name, *against_peer(plan, str(next(Path().glob("peer.*"))), ["heaptrack_print"])])
    return [table[0], *sorted(table[1:])]


def large_script(plan: Plan, largest: int = 700_000_000) -> Table:
    """One run's text over and over: as in a long recording, the stacks repeat."""
    seconds_for([*(word.replace("999", "4999") for word in PERF), *workload("cc1plus")])
    text = output_of(["perf", "script", "--no-inline", "-i", "perf.data"]).encode()
    table = [["Size", "Samples", "Time", "Memory"]]
    Path("one.txt").write_bytes(text)
    samples = report("one.txt", "samples")["total"]
    fewest = -(-largest // (10 * len(text)))
    for copies in fewest, 10 * fewest:
        with Path("script.txt").open("wb") as file:
            file.writelines([text] * copies)
        if report("script.txt", "samples")["total"] != copies * samples:
            sys.exit("some samples were not read")
        command = [SONDE, "report", "script.txt"]
        seconds = plan.fastest({"sonde": command})["sonde"]
        resident = peak_bytes(command)
        sizes = f"{copies * len(text) / 1e6:.0f} MB", f"{copies * samples:,}"
        table.append([*sizes, f"{seconds:.2f} s", f"{resident / 1e6:.0f} MB"])
    return table
