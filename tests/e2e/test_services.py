"""Long-running programs: --delay, pausing, --rotate, --keep, and each process's use of the machine."""

import csv
import json
import os
import signal
import subprocess
import time

from harness import ROOT, SONDE, TestCase, build, has_perf_events, main, wait_until

SAMPLERS = ["timer", "perf"] if has_perf_events() else ["timer"]
ACTS = "first", "second", "third"


def three_acts(*arguments):
    return [*build("three-acts.c", f"-I{ROOT}/include"), *arguments]


class Pausing(TestCase):
    def assert_acts(self, recording, *acts):
        times = {act: recording.cost("cpu", act, "total") / 1e6 for act in ACTS}
        self.assertEqual([act for act in ACTS if times[act] > 20], list(acts), times)
        self.assertLess(max(times.values()), 230)

    def finish(self, recorder):
        errors = recorder.communicate("")[1]
        self.assertEqual(recorder.returncode, 0, errors)
        return self.read("out.sonde")

    def test_by_the_program(self):
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                self.assert_acts(self.record(three_acts("pause"), "--sampler", sampler), "first", "third")

    def test_by_signals(self):
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                recorder, _ = self.start_recording(three_acts(), "--sampler", sampler, stdin=subprocess.PIPE)
                for number in signal.SIGRTMIN + 1, signal.SIGRTMIN + 2:
                    self.let_go_on(recorder)
                    recorder.send_signal(number)
                    time.sleep(0.3)
                self.assert_acts(self.finish(recorder), "first", "third")

    def test_delay(self):
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                recording = self.record(three_acts(), "--sampler", sampler, "--wall", "--delay", "100s")
                self.assertLess(recording.totals.get("wall", 0), 20e6)
                self.assertEqual(recording.totals.get("allocations", 0), 0)

    def test_delay_ends(self):
        recorder, _ = self.start_recording(three_acts(), "--delay", "1.5s", stdin=subprocess.PIPE)
        self.let_go_on(recorder)
        time.sleep(1.5)
        self.assert_acts(self.finish(recorder), "second", "third")


class Rotation(TestCase):
    def parts(self):
        return sorted(self.folder.glob("out.*.sonde"))

    def rotate(self, *flags):
        """Each act has a part to itself, and empty parts lie between them."""
        recorder, _ = self.start_recording(three_acts(), "--rotate", "0.2s", *flags, stdin=subprocess.PIPE)
        for _ in ACTS:
            self.let_go_on(recorder)
            wanted = int(wait_until(self.parts, "a part is there")[-1].suffixes[0][1:]) + 2
            wait_until(lambda n=wanted: self.parts()[-1].name >= f"out.{n:06}.sonde", "parts follow")
        errors = recorder.communicate("")[1]
        self.assertEqual(recorder.returncode, 0, errors)
        return [self.read(path.name) for path in self.parts()]

    def joined(self, parts, *options):
        return json.loads(self.sonde("report", "--json", *options, *(part.path for part in parts)).stdout)

    def assert_all_blocks(self, report):
        live = {row["name"]: row["total"] for row in report["functions"] if row["name"] in ACTS}
        self.assertEqual(live, dict.fromkeys(ACTS, 1000))

    def test_parts_stand_alone_and_add_up(self):
        parts = self.rotate("--cpu", "--heap", "--wall")
        self.assertEqual(parts[0].path.name, "out.000001.sonde")
        self.assertTrue(all(part.complete for part in parts))
        self.assert_all_blocks(parts[-1].report("peak"))
        whole = self.joined(parts[::-1], "--metric", "peak")
        self.assert_all_blocks(whole)
        for metric in "cpu", "blocked", "allocations", "allocated":
            with self.subTest(metric):
                self.assertEqual(whole["totals"][metric], sum(part.totals.get(metric, 0) for part in parts))

        with_gap = self.joined([parts[0], parts[-1]], "--metric", "unfreed")
        self.assert_all_blocks(with_gap)
        self.assertIn("missing-parts", [warning["id"] for warning in with_gap["warnings"]])
        lifetimes = self.joined([parts[0], parts[-1]], "--view", "lifetimes")["lifetimes"]
        self.assertEqual(lifetimes["all"]["allocations"], with_gap["totals"]["allocations"])

    def test_a_later_part_lists_code(self):
        last = next(part for part in self.rotate("--cpu") if part.cost("cpu", "third", "total") > 50e6)
        self.assertIn("volatile int i", self.sonde("report", last.path, "--view", "lines").stdout)
        self.assertRegex(self.sonde("report", last.path, "--view", "asm").stdout, r"\bcmp\b")

    def test_keep(self):
        parts = self.rotate("--keep", "2", "--sampler", "timer")
        self.assertEqual(len(parts), 2)
        self.assert_all_blocks(self.joined(parts, "--metric", "peak"))

    def test_a_restart_numbers_on_and_keeps_no_more(self):
        words = "record", "-q", "--heap", "--rotate", "0.1s", "--keep", "4", "-o", "out.sonde", "--"
        (self.folder / "out.1.sonde").write_text("not a part")
        self.sonde(*words, "sh", "-c", "sleep 0.7; exit 3", status=3)
        last = max(self.folder.glob("out.0*.sonde"))
        written = last.read_bytes()
        self.sonde(*words[:4], "1h", *words[5:], "true")
        parts = sorted(self.folder.glob("out.0*.sonde"))
        self.assertEqual((len(parts), parts[-2], last.read_bytes()), (4, last, written))
        self.assertEqual((self.folder / "out.1.sonde").read_text(), "not a part")

    def test_a_whole_recording_with_a_name_like_a_parts_is_left_alone(self):
        for number in 2, 123456:
            self.sonde("record", "-q", "--heap", "-o", f"out.{number:06}.sonde", "--", "true")
        before = {path: path.read_bytes() for path in self.parts()}
        self.sonde("record", "-q", "--heap", "--rotate", "0.1s", "--keep", "1", "-o", "out.sonde", "--", "sleep", "0.5")
        self.assertEqual({path: path.read_bytes() for path in before}, before)
        self.assertEqual(len(self.parts()), 3)

    def test_a_pipe_cannot_be_rotated(self):
        os.mkfifo(self.folder / "pipe")
        self.assertIn("several files", self.sonde("record", "--rotate", "1s", "-o", "pipe", "true", status=2).stderr)

    def test_two_recorders_cannot_share_a_name(self):
        self.start_recording(three_acts(), "--rotate", "1h", stdin=subprocess.PIPE)
        result = self.sonde("record", "--rotate", "1h", "-o", "out.sonde", "--", "true", status=125)
        self.assertIn("another recording is being written", result.stderr)

    def test_it_goes_on_after_a_failed_write(self):
        folder = self.folder / "parts"
        folder.mkdir()
        words = SONDE, "record", "-q", "--heap", "--rotate", "0.1s", "-o", "parts/out.sonde", "--", *three_acts()
        with (self.folder / "errors").open("w") as errors:
            recorder = self.start(*words, stdin=subprocess.PIPE, stderr=errors)
        self.next_line(recorder)
        folder.rename(self.folder / "away")
        for _ in ACTS:
            self.let_go_on(recorder)
        wait_until(lambda: "tries again" in (self.folder / "errors").read_text(), "a write has failed")
        folder.mkdir()
        wait_until(lambda: "whole again" in (self.folder / "errors").read_text(), "a file is finished")
        recorder.communicate("")
        self.assertEqual(recorder.returncode, 0)
        self.assert_all_blocks(self.read(min(folder.iterdir())).report("peak"))

    def test_reloads_do_not_end_it(self):
        recorder, _ = self.start_recording(build("takes-signals.c"), "--rotate", "1h", stdin=subprocess.PIPE)
        for number in signal.SIGHUP, signal.SIGHUP, signal.SIGTERM, signal.SIGHUP:
            recorder.send_signal(number)
            self.assertEqual(int(self.next_line(recorder)), number)
            time.sleep(0.3)
        recorder.communicate("")
        self.assertEqual(recorder.returncode, 5)

    def test_a_short_last_part_is_no_cause_for_a_warning(self):
        result = self.sonde("record", "-q", "--cpu", "--rotate", "0.1s", "-o", "out.sonde", "--", "sleep", "0.5")
        self.assertNotIn("CPU sample", result.stderr)
        self.assertIn("only a part of a rotated run", self.sonde("report", self.parts()[-1]).stdout)

    def test_blocks_outlast_the_threads_that_are_forgotten(self):
        for kind, requests, kept in ("threads", 2000, 6 * 777), ("forks", 100, 0):
            with self.subTest(kind):
                words = "record", "-q", "--heap", "--pages", "--rotate", "0.3s", "-o", f"{kind}.sonde", "--"
                recorder = self.start(SONDE, *words, *build("comes-and-goes.c"), kind, requests, stdin=subprocess.PIPE)
                self.next_line(recorder)
                for _ in range(2):
                    time.sleep(1.3)
                    self.let_go_on(recorder)
                errors = recorder.communicate("")[1]
                self.assertEqual(recorder.returncode, 0, errors)
                parts = [self.read(path) for path in sorted(self.folder.glob(f"{kind}.*.sonde"))]
                rows = {row["name"]: row for row in self.joined(parts, "--metric", "allocations")["functions"]}
                self.assertEqual(rows["serve"]["self"], 3 * requests * 9 + kept // 777)
                if kept:
                    self.assertEqual(parts[-1].cost("unfreed", "serve"), kept)


class MachineUse(TestCase):
    def test_summary_and_timeline(self):
        recording = self.record(["dd", "if=/dev/urandom", "of=/dev/null", "bs=1MB", "count=50"], "--cpu")
        self.assertRegex(self.sonde("report", recording.path).stdout, r"System.*50(\.0)? MB")
        timeline = self.sonde("report", "--view", "timeline", recording.path).stdout
        self.assertRegex(timeline, r"Use of the machine\n.*user +system +resident +faults")

    def test_timeline_as_data(self):
        command = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1MB", "count=50"]
        for mode in "--heap", "--cpu":
            path = self.record(command, mode).path
            report = json.loads(self.sonde("report", "--view", "timeline", "--json", path).stdout)
            self.assertEqual(report["timeline"] is None, mode == "--cpu")
            self.assertAlmostEqual(sum(row["written"] for row in report["machine_use"]), 50e6, delta=1e4)
        sheet = self.sonde("export", "--view", "timeline", "--format", "csv", "-o", "-", path).stdout
        rows = csv.DictReader(sheet.splitlines())
        self.assertEqual([int(row["written"]) for row in rows], [row["written"] for row in report["machine_use"]])


if __name__ == "__main__":
    main()
