"""Sums of very many recordings: pooling, folders, several builds, bad files, and all cores."""

import fcntl
import json
import os
import re
import resource
import shutil
from pathlib import Path

from harness import SONDE, TIMEOUT, TestCase, build, main, marked_line

METRICS = "cpu", "samples", "peak", "allocations", "allocated", "temporary", "unfreed", "definite", "reachable"


def work(rounds, *flags):
    return [*build("steady-work.c", *flags), str(rounds)]


class ManyFiles(TestCase):
    def fleet(self, name, count, *recordings):
        """A folder for each of ten hosts, with so many files in all. The recordings take turns."""
        for number in range(count):
            path = self.folder / name / f"host{number * 10 // count}/{number:04}.sonde"
            path.parent.mkdir(parents=True, exist_ok=True)
            os.link(recordings[number % len(recordings)].path, path)
        return name

    def report(self, *words, **options):
        return json.loads(self.sonde("report", "--json", *words, **options).stdout)

    def warnings(self, report):
        return {warning["id"]: warning["text"] for warning in report["warnings"]}

    def rows(self, report, name):
        return [row["self"] for row in report["functions"] if row["name"] == name]

    def assert_pooling_changes_no_cost(self, *words, metrics=METRICS):
        for metric in metrics:
            export = "export", *words, "--metric", metric, "--format", "folded", "-o", "-"
            pooled, apart = (sorted(self.sonde(*export, how).stdout.splitlines()) for how in ("--pool", "--no-pool"))
            self.assertEqual(pooled, apart, metric)
            self.assertTrue(pooled, metric)
        for view in "sizes", "lifetimes":
            pooled, apart = (self.report(*words, how, "--view", view)[view] for how in ("--pool", "--no-pool"))
            self.assertEqual(pooled, apart, view)

    def test_a_thousand_add_up(self):
        elsewhere = Path(shutil.copy(work(0)[0], self.folder))
        recordings = [self.record(work(4)), self.record([elsewhere, "20"]), self.record(work(8)), self.record(work(2))]
        few_descriptors = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16 + 2 * os.cpu_count(),) * 2)
        report = self.report(self.fleet("all", 1000, *recordings), "--metric", "allocations", preexec_fn=few_descriptors)
        wanted = {name: 250 * sum(each.totals[name] for each in recordings) for name in METRICS}
        wanted["peak"] = recordings[1].totals["peak"]
        self.assertEqual({name: report["totals"][name] for name in METRICS}, wanted)
        self.assertEqual(self.rows(report, "churn"), [250 * 10 * (4 + 20 + 8 + 2)])
        self.assertIn("1,000 files are pooled", self.warnings(report)["pooled-sum"])
        self.assertTrue(report["complete"])
        summary = self.sonde("report", "all").stdout
        self.assertIn(f"steady-work.c:{marked_line('steady-work.c', 'keep')}", summary)
        self.assertIn("1,000 processes", summary)

    def test_pooling_changes_no_cost(self):
        tree = ["sh", "-c", f"{work(0)[0]} 3 & {work(0)[0]} 30; wait; exec {work(0)[0]} 5"]
        files = self.fleet("all", 130, self.record(work(10)), self.record(tree), self.record(work(20)))
        self.assert_pooling_changes_no_cost(files)
        self.assert_pooling_changes_no_cost(files, "--process", "steady-work", "--prune", "swell", metrics=["peak", "cpu"])

    def test_rotated_runs_in_any_order_and_with_gaps(self):
        for rounds in 100, 140:
            self.record(work(rounds), "--rotate", "0.1s")
        parts = sorted(self.folder.glob("*.sonde"), key=lambda path: path.suffixes[0], reverse=True)
        self.assert_pooling_changes_no_cost(*parts)
        self.assertEqual(self.rows(self.report(*parts, "--pool", "--metric", "allocations"), "churn"), [2400])
        later = [path for path in parts if path.suffixes[0] != ".000001" and path.name != "2.000003.sonde"]
        self.assert_pooling_changes_no_cost(*later)

    def test_a_later_part_adds_only_its_own_time(self):
        self.record(work(60), "--rotate", "0.1s")
        whole, (*_, earlier, last) = self.record(work(1)), sorted(self.folder.glob("1.*.sonde"))
        length = self.report(last)["duration"] - self.report(earlier)["duration"]
        self.assertEqual(self.report(whole.path, last)["duration"], whole.report()["duration"] + length)

    def test_the_number_of_cores_changes_nothing(self):
        files = self.fleet("all", 130, *(self.record(work(rounds)) for rounds in (3, 9, 6)))
        one_core = lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        for words in ["report", "--json"], ["report", "--no-pool"], ["diff", "--json", files]:
            self.assertEqual(self.sonde(*words, files).stdout, self.sonde(*words, files, preexec_fn=one_core).stdout)

    def peak_memory(self, *words):
        """On one core. It is read while Sonde waits to write the rest of its answer."""
        reader, writer = os.pipe()
        fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
        one_core = lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        process = self.start(SONDE, *words, stdout=writer, preexec_fn=one_core)
        os.close(writer)
        with open(reader, "rb", buffering=0) as output:
            output.read(1)
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]
            output.readall()
        self.assertEqual(process.wait(TIMEOUT), 0)
        return int(peak)

    def test_memory_follows_the_stacks(self):
        recording = self.record(work("branch"), "--heap")
        export = "export", "--pool", "--format", "folded", "--metric", "allocations", "-o", "-"
        few, many = (self.peak_memory(*export, self.fleet(f"of{count}", count, recording)) for count in (12, 48))
        self.assertLess(many, 1.25 * few)

    def test_builds_share_their_functions(self):
        files = self.fleet("all", 100, self.record(work(2)), self.record(work(3, "-O0")))
        report = self.report(files, "--metric", "allocations")
        self.assertEqual(self.rows(report, "churn"), [2500])
        self.assertIn("2 builds of steady-work", self.warnings(report)["mixed-builds"])
        apart = self.report(files, "--metric", "allocations", "--view", "asm")
        self.assertEqual(sorted(self.rows(apart, "churn")), [1000, 1500])

    def test_questions_about_times_and_processes_are_not_pooled(self):
        recording = self.record(work(4))
        files, pid = self.fleet("all", 70, recording), recording.result.stdout.strip()
        for words in ["--process", pid], ["--view", "processes"], ["--view", "timeline"], ["--to", "end"], ["--no-pool"]:
            with self.subTest(words):
                report = self.report(files, *words)
                self.assertEqual(report["totals"]["allocations"], 70 * recording.totals["allocations"])
                self.assertNotIn("pooled-sum", self.warnings(report))
                self.assertIn(words[0], self.sonde("report", files, "--pool", *words, status=2).stderr)
        self.assertNotIn("pooled", self.sonde("export", files, "-o", "all.massif").stderr)

    def test_every_other_view_and_format_takes_a_pooled_sum(self):
        files = self.fleet("all", 70, self.record(work(30)), self.record(work(40), "--wall", "--heap", "--pages"))
        for view in "flat", "tree", "inverted", "graph", "lines", "asm", "heap", "sizes", "lifetimes", "leaks", "advice":
            self.assertIn("are pooled", self.sonde("report", files, "--view", view).stdout)
        for name in "html", "flame", "dot", "pprof", "speedscope", "callgrind", "gprof", "perf-script", "csv":
            self.assertLess(len(self.sonde("export", files, "--format", name, "-o", name).stderr), 1000)
            self.assertGreater((self.folder / name).stat().st_size, 0)

    def test_bad_files(self):
        recording = self.record(work(2))
        files = self.fleet("all", 100, recording)
        whole = recording.path.read_bytes()
        for number in range(10):
            (self.folder / f"all/host3/cut{number}.sonde").write_bytes(whole[:-1])
        report = self.report(files)
        self.assertFalse(report["complete"])
        texts = [warning["text"] for warning in report["warnings"] if warning["id"] == "incomplete-recording"]
        self.assertRegex(" ".join(texts), "host3/cut0.sonde.*6 more like this")
        (self.folder / "all/host5/empty.sonde").touch()
        self.assertRegex(self.sonde("report", files, status=2).stderr, "(?s)host5/empty.sonde.*--skip-bad")
        skipping = self.report(files, "--skip-bad")
        self.assertEqual(skipping["totals"], report["totals"])
        self.assertIn("host5/empty.sonde", self.warnings(skipping)["skipped-file"])
        self.sonde("report", "--skip-bad", "all/host5/empty.sonde", "missing.sonde", status=2)

    def test_a_file_of_another_kind_is_named(self):
        files = self.fleet("all", 200, self.record(work(2)))
        self.sonde("count", "-q", "-o", "all/host7/counted.sonde", "true")
        self.assertRegex(self.sonde("report", files, status=2).stderr, "cannot be summed.*host7/counted.sonde")

    def test_diff_takes_the_mean_of_many_runs(self):
        small, large, larger = (self.record(work(rounds)) for rounds in (2, 4, 10))
        old, new = self.fleet("old", 75, small, large, large), self.fleet("new", 130, large, larger)
        change = json.loads(self.sonde("diff", old, new, "--metric", "allocations", "--json").stdout)
        (churn,) = (row for row in change["functions"] if row["name"] == "churn")
        self.assertAlmostEqual(churn["old"], 100 / 3, delta=0.5)
        self.assertEqual(churn["new"], 70)
        self.assertEqual([sum(row["runs"] for row in change[side]) for side in ("old_runs", "new_runs")], [75, 130])
        self.assertEqual(len(change["new_runs"]), 16)
        self.assertIn("mean of 130 runs", self.sonde("diff", old, new).stdout)
        peaks = json.loads(self.sonde("diff", old, new, "--metric", "peak", "--json").stdout)
        self.assertEqual(peaks["new"], (large.totals["peak"] + larger.totals["peak"]) / 2)


if __name__ == "__main__":
    main()
