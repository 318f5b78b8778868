"""Heaptrack's and Massif's files, from the tools themselves and written by hand."""

import re
import shutil

from harness import TestCase, build, main


class ImportCase(TestCase):
    def written(self, text, name="file"):
        (self.folder / name).write_text(text)
        return self.read(name)

    def refusal(self, *options):
        return self.sonde("report", "file", *options, status=2).stderr


def interpreted(events, version="10400 3", ending="# strings: 4\n# ips: 3\n"):
    """Kinds 0, 1 and 2 are 256 and 16 bytes from `first`, and 4,096 from `second`."""
    sized = version.endswith(" 3")
    texts = "".join(f"s {len(t):x} {t}\n" if sized else f"s {t}\n" for t in ("/app", "main", "first", "second"))
    code = "i 10 1 2\ni 20 1 3\ni 30 1 4\nt 1 0\nt 2 1\nt 3 1\na 100 2\na 10 2\na 1000 3\n"
    return f"v {version}\nX ./app\n{texts}{code}" + events.replace(",", "\n") + "\n" + ending


class Heaptrack(ImportCase):
    def heaptrack(self, command, *flags):
        self.execute("heaptrack", *flags, "-o", "made", *command)
        return self.read(next(self.folder.glob("made.*")).name)

    def test_stacks_and_counts_agree_with_heaptrack_print(self):
        recording = self.heaptrack(build("random-stacks.c"))
        for metric, kind in ("peak", "peak"), ("allocations", "allocations"), ("unfreed", "leaked"):
            options = "--disable-builtin-suppressions", "--flamegraph-cost-type", kind, "-F", "stacks"
            self.execute("heaptrack_print", "-m", "0", *options, "-f", recording.path)
            costs = [int(line.split()[-1]) for line in (self.folder / "stacks").read_text().splitlines()]
            self.assertEqual(recording.totals[metric], sum(costs), metric)
        for view in "summary", "heap", "timeline", "sizes", "lifetimes", "growth", "leaks":
            self.assertIn("Resident", self.sonde("report", recording.path, "--view", view).stdout, view)

    def test_a_raw_file_is_named_unless_the_program_was_rebuilt(self):
        program = shutil.copy(build("heap-steps.c")[0], self.folder / "app")
        recording = self.heaptrack([program], "--raw")
        self.assertEqual(recording.cost("peak", "inner"), 8000)
        self.assertEqual(recording.through("unfreed", "main", "outer", "inner"), 4000)
        shutil.copy(build("three-loops.c")[0], program)
        recording = self.read(recording.path.name)
        self.assertIn("another build", recording.warnings["missing-binaries"])
        self.assertEqual(recording.cost("peak", "main", "total"), 0)

    def test_every_file_version_reads_alike(self):
        events = "+ 0,- 0,+ 0,+ 1,- 0,+ 2,- 1,- 2"
        expected = {"peak": 4112, "allocations": 4, "allocated": 4624, "temporary": 1, "unfreed": 0}
        for version in "10200", "10000 2", "10400 3":
            self.assertEqual(self.written(interpreted(events, version)).totals, expected, version)
        by_address = "+ 100 2 a,- a,+ 100 2 a,+ 10 2 b,- a,+ 1000 3 c,- b,- c,- d"
        self.assertEqual(self.written(interpreted(by_address, "10000")).totals, expected)

    def test_a_brief_peak_among_many_events_is_exact(self):
        churn = "+ 1,- 1," * 2000
        recording = self.written(interpreted(f"{churn}c a,+ 0,{churn}+ 2,- 2,- 0,{churn}+ 0,c 14"))
        self.assertEqual(sorted(recording.stacks("peak")), [(["main", "first"], 256), (["main", "second"], 4096)])
        self.assertEqual(recording.totals["temporary"], 6001)
        self.assertEqual(recording.report(None, "--to", "5ms")["total"], 16)
        self.assertEqual(recording.report(None, "--prune", "second")["total"], 256)
        self.assertEqual(recording.report("allocations", "--focus", "second")["functions"][0]["self"], 1)
        self.sonde("export", "file", "--view", "timeline", "-o", "steps.csv")
        self.assertLess(len((self.folder / "steps.csv").read_text().splitlines()), 1010)

    def test_lifetimes_and_embedded_suppressions(self):
        recording = self.written(interpreted("S leak:sec*d,+ 0,+ 2,+ 1,c 1f4,+ 0,- 0,c 7d0,- 0"))
        lifetimes = recording.report(None, "--view", "lifetimes")["lifetimes"]
        self.assertEqual(lifetimes["all"]["freed"], [1, 0, 0, 0, 1, 0, 0, 0])
        self.assertEqual(recording.totals["unfreed"], 16)
        self.assertIn("does not tell lost blocks", self.refusal("--metric", "definite"))

    def test_cut_and_damaged_files(self):
        cut = self.written(interpreted("+ 0,+ 2", ending="+ 1"))
        self.assertEqual((cut.complete, cut.totals["peak"]), (False, 4352))
        self.assertIn("cut-file", cut.warnings)
        for line, cause in ("+ 9", "not defined"), ("a zz 1", "number is missing"), ("? 1", "no line of"):
            self.written(interpreted(line))
            self.assertRegex(self.refusal(), f"file.*16.*{cause}")


def snapshot(number, time, size, *tree):
    lines = f"snapshot={number}", f"time={time}", f"mem_heap_B={size}", "mem_heap_extra_B=8", "mem_stacks_B=0"
    return "\n".join([*lines, f"heap_tree={'detailed' if tree else 'empty'}", *tree, ""])


HEADER = "desc: (none)\ncmd: ./app\ntime_unit: i\n"
TREE = (
    "n3: 100 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.",
    " n1: 70 0x10: Pool::grow(void (*)(int)) (pool.cpp:7)",
    "  n0: 70 0x20: main (app.cpp:3)",
    " n0: 29 0x30: ??? (in /opt/my libs/libz.so)",
    " n0: 1 in 2 places, all below massif's threshold (1.00%)",
)


class Massif(ImportCase):
    def snapshots(self, name):
        text = (self.folder / name).read_text()
        return re.findall(r"^(?:time_unit:|time=|mem_\w+=|heap_tree=peak).*", text, re.M)

    def test_a_file_in_each_unit_survives_export(self):
        for unit, *flags in ("i",), ("B",), ("ms", "--stacks=yes"):
            options = f"--time-unit={unit}", *flags, f"--massif-out-file={unit}"
            self.execute("valgrind", "-q", "--tool=massif", *options, *build("heap-steps.c"))
            recording = self.read(unit)
            self.assertEqual(recording.totals, {"peak": 20000})
            self.assertIn(f"time({unit})", self.sonde("report", unit, "--view", "timeline").stdout)
            self.sonde("export", unit, "--format", "massif", "-o", "again")
            self.execute("ms_print", "again")
            if not flags:
                self.assertEqual(recording.through("peak", "main", "outer", "inner"), 4000)
                self.assertEqual(self.snapshots("again"), self.snapshots(unit))
        self.assertRegex((self.folder / "again").read_text(), "mem_stacks_B=[1-9]")

    def test_labels_and_moments(self):
        recording = self.written(HEADER + snapshot(0, 1500, 100) + snapshot(1, 2_000_000, 100, *TREE))
        stacks = [(["[below threshold]"], 1), (["[libz.so]"], 29), (["main", "Pool::grow(void (*)(int))"], 70)]
        self.assertEqual(sorted(recording.stacks("peak")), stacks)
        self.assertIn("2.00 M instructions", self.sonde("report", "file", "--view", "heap").stdout)
        self.assertIn("no stacks", self.sonde("report", "file", "--view", "timeline", "--at", "1.6k").stdout)
        self.assertIn("in instructions", self.refusal("--to", "1s"))

    def test_a_largest_snapshot_without_a_tree(self):
        recording = self.written(HEADER + snapshot(0, 1, 100, *TREE) + snapshot(1, 2, 130))
        self.assertEqual((recording.totals["peak"], recording.cost("peak", "[not detailed]")), (130, 30))
        self.assertIn("of snapshot 0", recording.warnings["peak-not-detailed"])

    def test_what_snapshots_cannot_give_is_refused(self):
        self.written(HEADER + snapshot(0, 1, 100, *TREE))
        for view in "sizes", "lifetimes", "growth", "leaks":
            self.assertIn("Massif", self.refusal("--view", view))
        self.assertNotIn("again", self.refusal("--metric", "cpu"))

    def test_cut_and_damaged_files(self):
        whole = HEADER + snapshot(0, 1, 100, *TREE) + snapshot(1, 2, 100, *TREE)
        cut = self.written(whole[: whole.rindex("n0: 70") + 2])
        self.assertEqual((cut.complete, cut.cost("peak", "main", "total")), (False, 70))
        self.written(whole.replace("n0: 70", "n0: 71"))
        self.assertRegex(self.refusal(), "file.*12.*more bytes")


class StackFilters(TestCase):
    def test_a_dropped_stack_leaves_the_leaks_too(self):
        recording = self.record(build("heap-steps.c"), "--heap")
        totals = recording.report(None, "--focus", "outer")["totals"]
        self.assertEqual((totals["peak"], totals["allocations"], totals["unfreed"]), (6000, 2, 6000))
        self.assertEqual(sum(totals[kind] for kind in ("definite", "possible", "reachable")), 6000)


if __name__ == "__main__":
    main()
