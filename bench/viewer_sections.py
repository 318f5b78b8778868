"""The sections about the viewer."""

import json
import statistics
import sys
from pathlib import Path

from measure import ROOT, SONDE, SOURCES, Plan, Table, output_of, record, report, seconds_for, workload

SPEEDSCOPE = "speedscope@1.25.0"
SECONDS, RATE = "{:.2f} s", "{:.0f} a second"
# The keys are those that viewer.js prints.
FIGURES = [
    ("overview-command", "Overview, from starting the command", SECONDS),
    ("overview-page", "Overview, from opening the page", SECONDS),
    ("flame-command", "Flame graph, from starting the command", SECONDS),
    ("flame-page", "Flame graph, from opening the page", SECONDS),
    ("thread", "Choosing a thread", SECONDS),
    ("time", "Choosing a range of time", SECONDS),
    ("metric", "Choosing a metric", SECONDS),
    ("zoom", "Frames while zooming", RATE),
    ("pan", "Frames while panning", RATE),
    ("scroll", "Frames while scrolling the functions", RATE),
]


def record_many_stacks(file: str) -> None:
    output_of(["g++", "-std=c++20", "-O1", "-g", "-pthread", f"{SOURCES}/many_stacks.cpp", "-o", "many_stacks"])
    # 50 s would give a million samples, but at this rate a virtual machine's timer skips some.
    output_of([*record("--cpu", "-F", "20000", output=file), "./many_stacks", "58"])
    samples = report(file, "samples")["total"]
    stacks = output_of([SONDE, "export", file, "--format", "folded", "-o", "-"]).count("\n")
    if samples < 10**6 or stacks < 10**5:
        sys.exit(f"the recording has only {samples:,} samples in {stacks:,} stacks")


def viewer(plan: Plan) -> Table:
    record_many_stacks("large.sonde")
    output_of([SONDE, "export", "large.sonde", "-o", "large.speedscope.json"])
    output_of(["npm", "install", "--no-save", "--ignore-scripts", "--prefix", ".", SPEEDSCOPE])
    viewers = [
        ["served", SONDE, "large.sonde"],
        ["exported", SONDE, "large.sonde"],
        ["speedscope", "node_modules/speedscope/dist/release/index.html", "large.speedscope.json"],
    ]
    script = ["node", f"{ROOT}/bench/viewer.js"]
    rounds = [[json.loads(output_of([*script, *words])) for words in viewers] for _ in range(plan.rounds)]
    table = [["", "`sonde view`", "Exported", SPEEDSCOPE.replace("@", " ")]]
    for key, label, style in FIGURES:
        columns = ([run[key] for run in runs if key in run] for runs in zip(*rounds))
        table.append([label, *(style.format(statistics.median(each)) if each else "" for each in columns)])
    files = "large.sonde", "page.html", "large.speedscope.json"
    return [*table, ["File", *(f"{Path(file).stat().st_size / 1e6:.1f} MB" for file in files)]]


def page_size(plan: Plan) -> Table:
    table = [["Workload", "Recording", "Page", "With `--no-source`", "Time to export"]]
    export = [SONDE, "export", "out.sonde", "-o"]
    for name in plan.workloads:
        seconds_for([*record(), *workload(name)])
        times = plan.fastest({"page": [*export, "page.html"], "bare": [*export, "bare.html", "--no-source"]})
        sizes = (f"{Path(file).stat().st_size / 1e3:,.0f} kB" for file in ("out.sonde", "page.html", "bare.html"))
        table.append([name, *sizes, f"{times['page']:.2f} s"])
    return table
