"""The sections about `sonde count`."""

import statistics

from measure import SONDE, SOURCES, Command, Plan, Table, output_of, peak_bytes, record, report, seconds_for, workload
from valgrinds import valgrinds

CALLGRIND = "--tool=callgrind --callgrind-out-file=peer".split()
CACHEGRIND = "--tool=cachegrind --cache-sim=yes --cachegrind-out-file=peer".split()


def count(*flags: str) -> Command:
    return [SONDE, "count", *flags, "-q", "-o", "out.sonde", "--"]


def against(plan: Plan, label: str, own: Command, tool: str, options: Command) -> Table:
    """Races Sonde with each version of one of Valgrind's tools. The ratio is to the faster version."""
    peers = {f"{tool} {version}": [program, *options] for version, program in valgrinds().items()}
    table = [["Workload", "Native", label, *peers, "Of native", "Times faster"]]
    ratios = []
    for name, row in plan.race(plan.workloads, native=[], own=own, **peers).items():
        if name != "all":
            ratios.append((row["own"] / row["native"], min(row[peer] for peer in peers) / row["own"]))
            times = (f"{seconds:.2f} s" for seconds in row.values())
            table.append([name, *times, *(f"{ratio:.1f}x" for ratio in ratios[-1])])
    means = (f"{statistics.geometric_mean(column):.1f}x" for column in zip(*ratios))
    return [*table, ["geometric mean", "", "", *[""] * len(peers), *means]]


def count_time(plan: Plan) -> Table:
    return against(plan, "`count`", count(), "Callgrind", CALLGRIND)


def cache_time(plan: Plan) -> Table:
    return against(plan, "`count --cache`", count("--cache"), "Cachegrind", CACHEGRIND)


def count_memory(plan: Plan) -> Table:
    table = [["Workload", "Native", "Added by `count`", "Added by `count --cache`"]]
    for name in plan.workloads:
        native, *counted = (peak_bytes(workload(name), prefix) / 1e6 for prefix in ([], count(), count("--cache")))
        table.append([name, f"{native:.0f} MB", *(f"{peak - native:.0f} MB" for peak in counted)])
    return table


def tiny_calls() -> str:
    output_of(["gcc", "-O2", "-g", "-pthread", f"{SOURCES}/tiny_calls.c", "-o", "tiny_calls"])
    return "./tiny_calls"


def count_start(plan: Plan) -> Table:
    program = tiny_calls()
    times = plan.fastest({"true": [*count(), "true"], "one": [*count(), program], "two": [*count(), program, "2"]})
    return [
        ["Measure", "Result"],
        ["`sonde count -- true`", f"{times['true']:.3f} s"],
        ["Two busy threads, against one", f"{times['two'] / times['one']:.2f}x"],
    ]


def time_shares(_: Plan) -> Table:
    program = tiny_calls()
    columns = []
    for prefix, metric in (record("--cpu", "-F", "4999"), "cpu"), (count("--time"), "elapsed"):
        seconds_for([*prefix, program])
        result = report("out.sonde", metric)
        columns.append({row["name"]: row["total"] for row in result["functions"]})
    table = [["Function, with its callees", "Sampled", "`count --time`"]]
    for name in "tiny_calls", "small_calls", "no_calls":
        table.append([f"`{name}`", *(f"{column[name] / column['work']:.0%}" for column in columns)])
    return table
