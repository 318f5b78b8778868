"""The sections about `sonde record`."""

import sys
from collections import Counter
from pathlib import Path

from measure import (
    PYTHON,
    SONDE,
    SOURCES,
    Plan,
    Table,
    output_of,
    own_peak_bytes,
    peak_bytes,
    record,
    report,
    seconds_for,
    workload,
)

# Without --no-bpf-event, perf idles for up to a second at the end.
PERF = "perf record -F 999 --call-graph dwarf --no-buildid-cache --no-bpf-event -o perf.data --".split()
HEAPTRACK = "heaptrack -o peer".split()


def heap_time(plan: Plan) -> Table:
    # xz hardly allocates.
    names = [name for name in plan.workloads if name != "xz"] or plan.workloads
    times = plan.race(names, native=[], sonde=record("--heap"), both=record(), peer=HEAPTRACK)
    table = [["Workload", "Native", "`--heap`", "CPU and heap", "Heaptrack", "Added, of Heaptrack's"]]
    for name, row in times.items():
        added = (row["sonde"] - row["native"]) / (row["peer"] - row["native"])
        table.append([name, *(f"{seconds:.2f} s" for seconds in row.values()), f"{added:.0%}"])
    return table


def cpu_time(plan: Plan) -> Table:
    table = [["Workload", "Native", "`--cpu`", "perf", "`--cpu` / native", "perf / native"]]
    for name, row in plan.race(plan.workloads, native=[], sonde=record("--cpu"), peer=PERF).items():
        ratios = (f"{row[key] / row['native']:.2f}x" for key in ("sonde", "peer"))
        table.append([name, *(f"{seconds:.3f} s" for seconds in row.values()), *ratios])
    return table


def timer_and_wall_time(plan: Plan) -> Table:
    table = [["Workload", "Native", "`--sampler timer`", "`--wall`", "Timer / native", "`--wall` / native"]]
    timer, wall = record("--cpu", "--sampler", "timer"), record("--cpu", "--wall")
    for name, row in plan.race(plan.workloads, native=[], timer=timer, wall=wall).items():
        ratios = (f"{row[key] / row['native']:.2f}x" for key in ("timer", "wall"))
        table.append([name, *(f"{seconds:.3f} s" for seconds in row.values()), *ratios])
    return table


def widest_gap(first: Counter[str], second: Counter[str]) -> tuple[float, str]:
    """The largest difference between a function's two shares, in points, and its name."""
    return max(
        (100 * abs(first[name] / first.total() - second[name] / second.total()), name)
        for name in first | second
    )


def cpu_shares(plan: Plan) -> Table:
    table = [["Workload", "Largest difference", "In", "Between two sets of `--cpu` runs"]]
    modes: dict[str, list[str]] = {"alone": ["--cpu"], "together": [], "again": ["--cpu"]}
    for name in plan.workloads:
        costs = {mode: Counter[str]() for mode in modes}
        for _ in range(plan.rounds):
            for mode, flags in modes.items():
                seconds_for([*record(*flags), *workload(name)])
                for row in report("out.sonde", "cpu")["functions"]:
                    costs[mode][row["name"]] += row["self"]
        gap, function = widest_gap(costs["alone"], costs["together"])
        noise, _ = widest_gap(costs["alone"], costs["again"])
        label = function.split("(")[0].split("<")[0].replace("|", r"\|")
        table.append([name, f"{gap:.1f} points", f"`{label}`", f"{noise:.1f} points"])
    return table


def file_size(plan: Plan) -> Table:
    tools = (record("--cpu"), "out.sonde"), (record(), "out.sonde"), (PERF, "perf.data")
    sizes: dict[str, list[int]] = {name: [] for name in plan.workloads}
    for name, row in sizes.items():
        for prefix, file in tools:
            seconds_for([*prefix, *workload(name)])
            row.append(Path(file).stat().st_size)
    sizes["all"] = [sum(column) for column in zip(*sizes.values())]
    return [["Workload", "`--cpu`", "CPU and heap", "perf", "perf / `--cpu`"]] + [
        [name, f"{cpu / 1e3:,.0f} kB", f"{both / 1e3:,.0f} kB", f"{peer / 1e6:.1f} MB", f"{peer / cpu:.0f}x"]
        for name, (cpu, both, peer) in sizes.items()
    ]


def report_time(plan: Plan) -> Table:
    table = [["Workload", "`--cpu`", "`--heap`", "CPU and heap"]]
    files: dict[str, list[str]] = {"cpu.sonde": ["--cpu"], "heap.sonde": ["--heap"], "both.sonde": []}
    for name in plan.workloads:
        for file, flags in files.items():
            seconds_for([*record(*flags, output=file), *workload(name)])
        times = plan.fastest({file: [SONDE, "report", file] for file in files})
        table.append([name, *(f"{seconds:.3f} s" for seconds in times.values())])
    return table


def many_events(_plan: Plan) -> Table:
    output_of(["gcc", "-O2", "-g", f"{SOURCES}/pairs.c", "-o", "pairs"])
    table = [["Pairs", "Peak resident memory", "File"]]
    for pairs in 10**6, 10**8:
        resident = peak_bytes([*record(), "./pairs", str(pairs)])
        if (seen := report("out.sonde", "allocations")["total"]) != pairs:
            sys.exit(f"the recording has {seen} of {pairs} allocations")
        size = Path("out.sonde").stat().st_size
        table.append([f"{pairs:,}", f"{resident / 1e6:.0f} MB", f"{size / 1e3:,.0f} kB"])
    return table


def record_busy_thread(seconds: int) -> int:
    """Records the Python workload over and over, and returns the recorder's highest resident size."""
    script = f"import runpy\nwhile True: runpy.run_path({f'{SOURCES}/json_ast.py'!r}, run_name='__main__')"
    return own_peak_bytes([*record("--cpu", "--duration", f"{seconds}s"), PYTHON, "-c", script], interval=0.02)


def long_run(_plan: Plan, short: int = 60, long: int = 120) -> Table:
    table = [["Run", "Samples", "Recorder's memory", "File", "An hour at this rate"]]
    sizes: dict[int, int] = {}
    for seconds in short, long:
        resident = record_busy_thread(seconds)
        sizes[seconds] = size = Path("out.sonde").stat().st_size
        recording = report("out.sonde", "samples")
        if not recording["complete"] or recording["duration"] < seconds * 1e9:
            sys.exit(f"the recording of {seconds} s ended early")
        hour = size + (size - sizes[short]) / (long - short) * (3600 - long)
        figures = f"{recording['total']:,}", f"{resident / 1e6:.0f} MB", f"{size / 1e3:,.0f} kB"
        table.append([f"{seconds} s", *figures, f"{hour / 1e6:.1f} MB" if seconds == long else ""])
    return table
