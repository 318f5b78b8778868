"""The section about `sonde stacks`."""

import statistics
import subprocess

from measure import SONDE, SOURCES, Plan, Table, output_of, seconds_for


def stacks_time(plan: Plan) -> Table:
    """The median time to print 50 threads' stacks, and for how long that stops the process."""
    output_of(["gcc", "-O2", "-g", "-pthread", f"{SOURCES}/idle_threads.c", "-o", "idle_threads"])
    pipe = subprocess.PIPE
    with subprocess.Popen(["./idle_threads"], stdin=pipe, stdout=pipe, text=True) as target:

        def longest_stop() -> float:
            assert target.stdin and target.stdout
            print(file=target.stdin, flush=True)
            return int(target.stdout.readline()) / 1e9

        pid = str(target.pid)
        commands = {
            "`sonde stacks -p`": [SONDE, "stacks", "-q", "-o", "out.sonde", "-p", pid],
            "gdb": ["gdb", "-nx", "-batch", "-ex", "thread apply all bt", "-p", pid],
        }
        runs: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
        longest_stop()
        for _ in range(plan.rounds):
            for name, command in commands.items():
                runs[name].append((seconds_for(command), longest_stop()))

    medians = {name: [statistics.median(column) for column in zip(*runs[name])] for name in runs}
    table = [["Tool", "Answer", "Process stopped for", "gdb's answer / this"]]
    for name, (answer, stop) in medians.items():
        ratio = medians["gdb"][0] / answer
        table.append([name, f"{answer * 1e3:.0f} ms", f"{stop * 1e3:.1f} ms", f"{ratio:.1f}x"])
    return table
