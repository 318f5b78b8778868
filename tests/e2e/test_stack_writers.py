"""Writing folded stacks, pprof, speedscope and perf script."""

import json
import re
import shutil
import unittest

import harness
from stack_files import TestCase, chain, pprof

FORMATS = "folded", "pprof", "speedscope", "perf-script"
ROWS = ("main 5/5", 7.0, 1000, "parse"), ("io pool 5/6", 8.0, 20_000, "read"), ("main 5/5", 9.5, 300, "print")
TIMED = "".join(f"{task} {time:.6f}: {ns} cpu-clock:\n{chain(leaf, 'main')}\n" for task, time, ns, leaf in ROWS)


class Writers(TestCase):
    def export(self, file, kind, *options):
        name = self.new_path("export{}").name
        self.sonde("export", file.path, "--format", kind, *options, "-o", name)
        return self.read(name)

    def test_a_recording_comes_back_with_its_stacks(self):
        recording = self.record(harness.build("heap-steps.c"), "--heap")
        stacks = self.stacks(recording, "peak")
        for kind in FORMATS:
            with self.subTest(kind):
                again = self.export(recording, kind, "--metric", "peak")
                self.assertEqual(self.stacks(again), stacks)
                self.assertEqual(again.report()["unit"], "count" if kind == "folded" else "bytes")
        self.assertEqual(self.export(recording, "pprof").totals, recording.totals)

    def test_odd_names_fractions_and_cost_without_a_stack_come_back(self):
        file = self.save('main;f<void (int)> "q" \\ (x) 1.25\nmain;libz.so+0x1a40 2\nmain;é 3\n 4\n')
        for kind in FORMATS:
            with self.subTest(kind):
                self.assertEqual(self.stacks(self.export(file, kind)), self.stacks(file))

    def test_threads_come_back_and_filters_apply(self):
        file = self.save(TIMED)
        for kind in FORMATS[1:]:
            with self.subTest(kind):
                again = self.export(file, kind, "--to", "2s")
                self.assertEqual(again.totals, {"cpu": 21_000, "samples": 2})
                self.assertEqual(again.report(None, "--thread", "io pool")["total"], 20_000)

    def test_perf_script_has_the_lines_that_stack_collapsers_match(self):
        text = self.export(self.save(TIMED), "perf-script").path.read_text()
        samples = re.findall(r"^(\S.*?) +5/(\d) +(\d+\.\d{6}): +(\d+) cpu-clock: \n((?:\t.*\n)+)\n", text, re.M)
        expected = [("main", "5", "0.000000", "1000"), ("io pool", "6", "1.000000", "20000")]
        self.assertEqual([sample[:4] for sample in samples], [*expected, ("main", "5", "2.500000", "300")])
        self.assertEqual(re.findall(r"^\t *[0-9a-f]+ (.+) \(/bin/app\)$", samples[0][4], re.M), ["parse", "main"])

    def test_speedscope_has_each_threads_samples_in_order(self):
        document = json.loads(self.export(self.save(TIMED), "speedscope").path.read_text())
        self.assertEqual(document["$schema"], "https://www.speedscope.app/file-format-schema.json")
        names = [frame["name"] for frame in document["shared"]["frames"]]
        busiest, main = document["profiles"]
        keys = "type", "name", "unit", "startValue", "endValue", "weights"
        self.assertEqual([busiest[key] for key in keys], ["sampled", "io pool", "nanoseconds", 0, 20_000, [20_000]])
        stacks = [[names[n] for n in stack] for stack in main["samples"]]
        self.assertEqual(stacks, [["main", "parse"], ["main", "print"]])

    def test_negative_values_go_only_where_they_fit(self):
        file = self.save(pprof([("space", "bytes")], [[(1, 1), (2, 5)], [(1, 2), (2, -2)]]))
        self.assertEqual(self.export(file, "pprof").totals, {"space": 3})
        for kind in "speedscope", "perf-script":
            result = self.sonde("export", file.path, "--format", kind, "-o", "out", status=2)
            self.assertIn("negative values", result.stderr)

    @unittest.skipUnless(shutil.which("go"), "Go is not installed")
    def test_pprof_reads_the_export(self):
        path = self.export(self.save(TIMED), "pprof").path
        top = self.execute("go", "tool", "pprof", "-top", "-unit=ns", "-tagfocus=thread=main", path).stdout
        self.assertRegex(top, r"(?m)^ +1000ns .* parse$")
        self.assertRegex(top, r"(?m)^ +0 .* 1300ns .* main$")


if __name__ == "__main__":
    harness.main()
