"""Runs and times commands in a scratch folder, and prepares the five workloads there."""

import functools
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ROOT / "bench/workloads"
SONDE = str(ROOT / "build/bin/sonde")
WORKLOADS = "python", "sqlite", "containers", "cc1plus", "xz"
# Debian's own, since a Python that was built elsewhere may be optimised differently.
PYTHON = "/usr/bin/python3"
ENVIRONMENT = {**os.environ, "PYTHONMALLOC": "malloc", "PYTHONHASHSEED": "0", "DEBUGINFOD_URLS": ""}

Command = Sequence[str]
# What each section returns: rows of cells, the heading first.
Table = list[list[str]]


def output_of(command: Command, stdout: int = subprocess.PIPE) -> str:
    """Runs a command to its end. A failure ends the benchmark, as its time would mean nothing."""
    result = subprocess.run(
        command,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )
    if result.returncode != 0:
        sys.exit(f"`{' '.join(command)}` exited with {result.returncode}:\n{result.stderr[-2000:]}")
    return result.stdout


def seconds_for(command: Command) -> float:
    start = time.perf_counter()
    output_of(command, subprocess.DEVNULL)
    return time.perf_counter() - start


def peak_bytes(command: Command, prefix: Command = ()) -> int:
    """The highest resident size of a command and its children. What is in `prefix` is not counted."""
    # GNU time forks from a small process: a child of this one would start with Python's peak.
    seconds_for([*prefix, "/usr/bin/time", "-f", "%M", "-o", "peak.txt", *command])
    return 1024 * int(Path("peak.txt").read_text())


def own_peak_bytes(command: Command, interval: float) -> int:
    """The same without its children. It is read at intervals, as the kernel's last figure has them."""
    peak = 0
    nowhere = subprocess.DEVNULL
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=nowhere, stderr=nowhere) as process:
        while process.poll() is None:
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peak = 1024 * int(found[1])
            time.sleep(interval)
    return peak


@functools.cache
def workload(name: str) -> Command:
    """Makes a workload's files in the working directory, and returns its command."""
    if name == "python":
        return [PYTHON, f"{SOURCES}/json_ast.py"]
    if name == "sqlite":
        return ["sqlite3", "-init", f"{SOURCES}/orders.sql", ":memory:", ".quit"]
    if name == "containers":
        output_of(["g++", "-O2", "-g", "-pthread", f"{SOURCES}/containers.cpp", "-o", "containers"])
        return ["./containers"]
    if name == "xz":
        Path("words.txt").write_text(output_of([PYTHON, f"{SOURCES}/words.py"]))
        return ["xz", "-T1", "-6", "-c", "words.txt"]
    output_of(["g++", "-std=c++17", "-E", f"{SOURCES}/templates.cpp", "-o", "templates.ii"])
    compiler = output_of(["g++", "-print-prog-name=cc1plus"]).strip()
    return [compiler, "-quiet", "-O2", "-std=c++17", "-fpreprocessed", "templates.ii", "-o", "-"]


def record(*flags: str, output: str = "out.sonde") -> Command:
    """What goes before a command to record it."""
    return [SONDE, "record", *flags, "-q", "-o", output, "--"]


def report(file: str, metric: str) -> Any:
    return json.loads(output_of([SONDE, "report", "--json", "--metric", metric, file]))


@dataclass
class Plan:
    """How much to measure."""

    rounds: int
    workloads: Sequence[str]

    def fastest(self, commands: Mapping[str, Command]) -> dict[str, float]:
        """Each command's best time. They alternate, so that a slow spell falls on all of them."""
        times = [{key: seconds_for(c) for key, c in commands.items()} for _ in range(self.rounds)]
        return {key: min(round_[key] for round_ in times) for key in commands}

    def race(self, names: Sequence[str], **prefixes: Command) -> dict[str, dict[str, float]]:
        """Seconds by workload and prefix, and their sums under "all"."""
        rows = {
            name: self.fastest({key: [*prefix, *workload(name)] for key, prefix in prefixes.items()})
            for name in names
        }
        return rows | {"all": {key: sum(row[key] for row in rows.values()) for key in prefixes}}
