"""The memory views, their JSON and their exports, on a program whose every block is known."""

import csv
import io
import re
import shutil
import unittest

from harness import ROOT, WORKLOADS, TestCase, build, main, marked_line, plain_name

SOURCE = "phases.cpp"


def program():
    return build(SOURCE, f"-I{ROOT}/include")


def place(mark):
    return rf"phases\.cpp:{marked_line(SOURCE, mark)}\b"


class Views(TestCase):
    def setUp(self):
        super().setUp()
        self.recording = self.record(program(), "--heap")

    def text(self, *options):
        return self.sonde("report", self.recording.path, *options).stdout

    def data(self, view, *options):
        return self.recording.report(None, "--view", view, *options)[view]

    def export(self, *options):
        return self.sonde("export", self.recording.path, "-o", "-", *options).stdout

    def folded(self, metric, *options):
        """Costs by innermost function."""
        costs = {}
        for line in self.export("--format", "folded", "--metric", metric, *options).splitlines():
            stack, value = line.rsplit(" ", 1)
            name = plain_name(stack.split(";")[-1])
            costs[name] = costs.get(name, 0) + int(value)
        return costs

    def test_summary_keeps_lost_apart_from_reachable(self):
        text = self.text()
        self.assertIn("2.88 kB lost in 60 blocks (960 B directly, 1.92 kB indirectly)", text)
        self.assertRegex(text, rf"Definitely lost.*\n.*2\.88 kB +serve +{place('head')}")
        self.assertRegex(text, r"Still reachable.*\n.*100 kB +grab .*kept by the global app::table")
        self.assertNotIn("Not freed", text)

    def test_timeline(self):
        text = self.text("--view", "timeline")
        self.assertRegex(text, r"\| +[.:]*#:+")
        self.assertRegex(text, r"a: loaded .* b: request \(20 times")
        self.assertRegex(text, rf"Live at the peak.*\n.*\n.*500 kB +\+ spike +{place('spike')}")
        self.assertRegex(text, r"unexplained")
        self.assertNotIn("+ spike", self.text("--view", "timeline", "--at", "served"))

    def test_timeline_data(self):
        timeline = self.data("timeline", "--at", "request#5", "--threshold", "0", "--stacks", "--time-unit", "B")
        self.assertEqual(timeline["peak"]["useful"], self.recording.totals["peak"])
        self.assertIn(timeline["peak"], timeline["snapshots"])
        self.assertGreater(timeline["peak"]["stacks"], 0)
        roots = {plain_name(node["function"]): node["total"] for node in timeline["tree"] if node["depth"] == 0}
        self.assertEqual((roots["serve"], roots["make_tail"], roots["grab"]), (5 * 48, 10 * 48, 100000))
        self.assertEqual(sum(roots.values()), timeline["at"]["useful"])
        resident = timeline["resident"]
        self.assertEqual(sum(resident["parts"].values()), resident["highest"])

    def test_heap(self):
        text = self.text("--view", "heap")
        self.assertRegex(text, rf"99\.0 kB +from fill_table +{place('entry')}\n +load .*\n +main .*\n")
        self.assertRegex(text, r"Temporary.*\n.* 20 +copy_text .*via strdup")
        self.assertNotIn("__libc_start", text)
        top = self.data("heap")["allocations"]["sites"][0]
        self.assertEqual([stack["value"] for stack in top["stacks"]], [99, 1])

    def test_sizes(self):
        self.assertRegex(self.text("--view", "sizes"), r"\n +1 KiB +100 +100 kB +100 kB .*#")
        rows = csv.DictReader(io.StringIO(self.export("--format", "csv", "--view", "sizes")))
        row = next(row for row in rows if row["largest"] == "64")
        self.assertEqual((row["smallest"], row["allocations"], row["allocated"]), ("33", "60", "2880"))
        self.assertEqual((row["function_1"], row["allocations_1"]), ("make_tail(Node*)", "40"))
        self.assertEqual(sum(row["allocations"] for row in self.data("sizes")), self.recording.totals["allocations"])

    def test_lifetimes(self):
        sites = {plain_name(site["function"]): site for site in self.data("lifetimes")["lines"]["sites"]}
        self.assertEqual(sites["grab"]["alive"], {"blocks": 100, "bytes": 100000})
        self.assertEqual(sum(sites["copy_text"]["freed"]), 20)
        self.assertEqual(sum(sites["spike"]["freed"][1:]), 1)
        self.assertRegex(self.text("--view", "lifetimes"), r" 100 +1\.00 kB( +\.)+ +100 +100 kB +grab")

    def test_growth_between_marks(self):
        window = "--from", "request#5", "--to", "request"
        grown = self.data("growth", *window)["grown"]["sites"]
        self.assertEqual([(plain_name(s["function"]), s["blocks"]) for s in grown], [("make_tail", 30), ("serve", 15)])
        self.assertRegex(self.text("--view", "growth", *window), rf"1\.44 kB +make_tail +{place('tail')}\n.*B/[sh]: ")
        self.assertEqual(sorted(self.folded("allocations", *window).values()), [15, 15, 30])

    def test_leaks(self):
        text = self.text("--view", "leaks")
        self.assertRegex(text, rf"serve +{place('head')}\n +960 B in 20 blocks direct, 1\.92 kB in 40 blocks indirect")
        self.assertRegex(text, rf"holds 1\.92 kB in 40 blocks from make_tail {place('tail')}")
        text = self.text("--view", "leaks", "--alloc-fn", "grab")
        self.assertRegex(text, rf"kept by the global app::table in phases, through a block from load {place('table')}")
        kept = self.data("leaks")["reachable"]["sites"][0]["kept_by"][0]
        self.assertEqual(kept["root"], {"kind": "global", "name": "app::table", "module": "phases"})

    def test_suppressions(self):
        (self.folder / "known.supp").write_text("# The head takes its tails with it.\nleak:^serve()$\n")
        self.assertIn("2.88 kB in 60 blocks suppressed", self.text("--suppressions", "known.supp"))
        report = self.recording.report("indirect", "--suppressions", "known.supp")
        self.assertEqual((report["total"], report["totals"]["definite"]), (0, 0))
        self.assertEqual(report["suppressed"], [{"pattern": "^serve()$", "blocks": 60, "bytes": 2880}])

    def test_alloc_fn_and_ignore_fn(self):
        costs = self.folded("allocations", "--alloc-fn", "gr*", "--alloc-fn", "copy_text")
        self.assertEqual((costs["fill_table"], costs["load"], costs["serve"]), (99, 1, 40))
        self.assertNotIn("grab", costs)
        costs = self.folded("peak", "--ignore-fn", "spike", "--alloc-fn", "grab", "--ignore-fn", "load")
        self.assertEqual((costs["fill_table"], costs["serve"]), (99000, 960))
        self.assertFalse({"spike", "load"} & set(costs))
        self.assertIn("--alloc-fn '[x]y' matches no function", self.text("--alloc-fn", "[x]y"))


class OtherRecordings(TestCase):
    def text(self, recording, *options):
        return self.sonde("report", recording.path, *options).stdout

    def test_a_killed_program_shows_unfreed(self):
        recording = self.record([*program(), "die"], "--heap", status=137)
        self.assertNotIn("definite", recording.totals)
        for view in "summary", "leaks":
            text = self.text(recording, "--view", view)
            self.assertIn("no scan of the program: it was ended by SIGKILL", text)
            self.assertRegex(text, r"Not freed by the end.*\n.*100 kB +grab")

    def test_estimates_are_labelled_everywhere(self):
        recording = self.record(program(), "--heap", "--heap-sample", "256")
        self.assertTrue(recording.report("peak")["estimated"])
        self.assertNotIn("temporary", recording.totals)
        for view in "summary", "flat", "heap", "timeline", "sizes", "lifetimes", "growth", "leaks":
            self.assertRegex(self.text(recording, "--view", view), r"(?s)are estimates.*~\d", view)
        for name in "flame", "massif", "csv":
            self.assertIn("estimate", self.sonde("export", recording.path, "--format", name, "-o", "-").stdout)

    def test_mapped_pages(self):
        recording = self.record(build("mapped-arena.c"), "--heap")
        self.assertIn("record again with --pages", self.text(recording))
        recording = self.record(build("mapped-arena.c"), "--pages")
        self.assertNotIn("unexplained-memory", recording.warnings)
        self.assertRegex(self.text(recording), r"Resident .*at most: other mappings")
        text = self.text(recording, "--view", "timeline", "--metric", "mapped")
        self.assertRegex(text, r"Mapped at the peak.*\n.*\n.* MB +\+ .*mapped-arena\.c:\d+")

    def test_a_link_names_its_program(self):
        stripped = self.folder / "real"
        self.execute("strip", "-o", stripped, *build("heap-steps.c"))
        (self.folder / "link").symlink_to(stripped)
        text = self.text(self.record(["./link"], "--heap"))
        self.assertIn("link+0x", text)
        self.assertNotIn("real", text)

    @unittest.skipUnless(shutil.which("ms_print"), "Valgrind is not installed")
    def test_ms_print_shows_massifs_rows_and_tree(self):
        def shown(file):
            text = self.execute("ms_print", file).stdout
            rows = re.findall(r"^ *\d+((?: +[\d,]+){5})$", text, re.M)
            return set(rows), set(re.findall(r"(\d\d\.\d\d% \([\d,]+B\)) 0x\w+: (.*)", text))

        command = build("heap-steps.c")
        self.execute("valgrind", "--tool=massif", "--time-unit=B", "--massif-out-file=theirs", *command)
        self.sonde("export", self.record(command, "--heap").path, "--time-unit", "B", "-o", "massif.out.1")
        (rows, nodes), (their_rows, their_nodes) = shown("massif.out.1"), shown("theirs")
        self.assertEqual((len(rows), rows), (24, their_rows))
        self.assertIn(("49.54% (10,000B)", "main (heap-steps.c:17)"), their_nodes)
        self.assertLessEqual(their_nodes, nodes)

    def test_a_long_run_is_thinned_around_its_exact_peak(self):
        recording = self.record(["sqlite3", "-init", WORKLOADS / "orders.sql", ":memory:", ".quit"], "--heap")
        text = self.sonde("export", recording.path, "--format", "massif", "-o", "-").stdout
        self.assertTrue(25 <= text.count("snapshot=") <= 100)
        peaks = re.findall(r"mem_heap_B=(\d+)\n.*\n.*\nheap_tree=peak", text)
        self.assertEqual(peaks, [str(recording.totals["peak"])])


if __name__ == "__main__":
    main()
