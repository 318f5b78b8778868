"""perf.data files, from perf itself and put together by hand."""

import gzip
import os
import re
import shutil
import signal
import struct
import subprocess
from pathlib import Path

from harness import TestCase, build, main, marked_line, needs_perf_events, wait_until

PROGRAM = "kinds-of-code.c"


@needs_perf_events
class Recorded(TestCase):
    def setUp(self):
        super().setUp()
        self.program = Path(shutil.copy(build(PROGRAM)[0], self.folder / "app"))

    def execute(self, *command, env=None, **options):
        """perf's cache of binaries is then the test's own."""
        return super().execute(*command, env={"HOME": str(self.folder), **(env or {})}, **options)

    def perf(self, *flags, command=None):
        events = [] if "-e" in flags else ["-e", "cpu-clock:u"]
        words = "perf", "record", "-q", "--no-bpf-event", "-o", "perf.data", *events, *flags
        self.output = self.execute(*words, "--", *(command or [self.program])).stdout
        return self.read("perf.data")

    def periods(self, event):
        """By perf's own reading."""
        lines = self.execute(*"perf script -i perf.data -G -F period,event".split()).stdout.splitlines()
        return sum(int(line.split()[0]) for line in lines if event in line)

    def rebuild(self):
        self.program.unlink()
        shutil.copy(build("three-loops.c")[0], self.program)

    def assert_has_both_processes(self, recording):
        for caller in "in_parent", "in_child":
            self.assertGreater(recording.through("cpu", "main", caller, "spin"), 0, caller)

    def test_dwarf_stacks_through_exec_fork_the_vdso_and_generated_code(self):
        recording = self.perf("-F", "999", "--call-graph", "dwarf", command=["env", "./app"])
        pid, start, size = self.output.split()
        (self.folder / "root/tmp").mkdir(parents=True)
        (self.folder / f"root/tmp/perf-{pid}.map").write_text(f"{start} {size} made at run time\n")
        self.assertTrue(recording.complete)
        self.assertEqual(recording.report()["unit"], "ns")
        self.assertEqual(recording.totals["cpu"], self.periods("cpu-clock"))
        self.assert_has_both_processes(recording)
        self.assertGreater(recording.whole_share("cpu"), 0.95)
        functions = recording.report(None, "--sysroot", "root")["functions"]
        self.assertIn("made at run time", [row["name"] for row in functions])
        self.assertIn("[vdso]", [row["module"] for row in functions])
        self.assertGreater(recording.share("cpu", "read_clock", "total"), 0)
        parent = recording.report(None, "--process", pid)["functions"]
        self.assertNotIn("in_child", [row["name"] for row in parent])
        summary = self.sonde("report", "perf.data").stdout
        self.assertRegex(summary, r"Command +env \./app")
        self.assertIn(f"{PROGRAM}:{marked_line(PROGRAM)}", summary)

    def test_frame_pointers_and_several_events(self):
        recording = self.perf("-g", "-e", "task-clock:u,page-faults/period=1/u", "--sample-cpu", "-d")
        self.assertEqual(recording.report()["metric"], "cpu")
        self.assertEqual(recording.totals["cpu"], self.periods("task-clock"))
        self.assertEqual(recording.totals["page-faults"], self.periods("page-faults"))
        self.assertEqual(recording.through("page-faults", "main", "touch_pages"), 4000)
        self.assert_has_both_processes(recording)

    def test_compressed_records_a_compressed_file_and_a_cut_one(self):
        recording = self.perf("-z", "-F", "999", "--call-graph", "dwarf", "-m", "64")
        self.assertEqual(recording.totals["cpu"], self.periods("cpu-clock"))
        self.assert_has_both_processes(recording)
        whole = recording.path.read_bytes()
        (self.folder / "packed").write_bytes(gzip.compress(whole))
        self.assertEqual(self.read("packed").stacks("cpu"), recording.stacks("cpu"))
        start, size = struct.unpack_from("QQ", whole, 40)
        (self.folder / "cut").write_bytes(whole[: start + size - 20])
        cut = self.read("cut")
        self.assertFalse(cut.complete)
        self.assertIn("offset", cut.warnings["cut-file"])
        self.assertGreater(cut.cost("cpu", "spin"), 0)

    def test_a_pipe_has_no_build_ids_but_tells_a_rebuilt_program(self):
        self.execute("sh", "-c", "perf record -q --no-bpf-event -e cpu-clock:u -g -o - ./app >piped")
        self.assert_has_both_processes(self.read("piped"))
        self.rebuild()
        recording = self.read("piped")
        self.assertIn("not the one that ran", recording.warnings["missing-binaries"])
        self.assertEqual(recording.cost("cpu", "main", "total"), 0)

    def test_a_rebuilt_program_is_named_only_from_a_true_copy(self):
        recording = self.perf("-g")
        copy = self.folder / "root" / self.program.relative_to("/")
        copy.parent.mkdir(parents=True)
        shutil.copy(self.program, copy)
        (self.folder / "debug").mkdir()
        self.execute("objcopy", "--only-keep-debug", copy, "debug/app.debug")
        self.rebuild()
        self.assert_has_both_processes(recording)  # From perf's cache.

        shutil.rmtree(self.folder / ".debug")
        recording = self.read("perf.data")
        self.assertIn("another build", recording.warnings["missing-binaries"])
        own = [row["name"] for row in recording.report()["functions"] if row["module"] == "app"]
        self.assertTrue(own and all(name.startswith("app+0x") for name in own), own)
        for option in ("--sysroot", "root"), ("--debug-dir", "debug"):
            report = recording.report(None, *option)
            self.assertIn("in_parent", [row["name"] for row in report["functions"]])
            self.assertNotIn("missing-binaries", [row["id"] for row in report["warnings"]])

    def test_kernel_frames_lie_under_their_callers(self):
        if os.geteuid() != 0 or Path("/proc/kallsyms").read_text().startswith("0" * 16):
            self.skipTest("the kernel's addresses are hidden")
        stacks = self.perf("-g", "-e", "cpu-clock").stacks("cpu")
        text = "\n".join(";".join(stack) for stack, _ in stacks)
        self.assertRegex(text, r"main;touch_pages;\[kernel\];.*fault")

    def test_another_kernels_addresses_stay_unnamed(self):
        if os.geteuid() != 0:
            self.skipTest("the kernel cannot be sampled")
        recording = self.perf("-g", "-e", "cpu-clock", "--no-buildid")
        before = recording.totals["cpu"]
        release = os.uname().release.encode()
        data = self.folder / "other.data"
        data.write_bytes(Path(recording.path).read_bytes().replace(release, b"0" * len(release)))
        stacks = self.read(data).stacks("cpu")
        self.assertEqual(sum(value for _, value in stacks), before)
        self.assertIn(["main", "touch_pages", "[kernel]"], [list(stack[-3:]) for stack, _ in stacks])
        self.assertEqual([stack for stack, _ in stacks if "[kernel]" in stack[:-1]], [])

    def test_an_attached_process_is_not_taken_for_the_command(self):
        busy = self.start_program("sh", "-c", "echo; while :; do :; done")
        recording = self.perf("-p", busy.pid, "--call-graph", "dwarf", command=["sleep", "0.2"])
        self.assertGreater(recording.whole_share("cpu"), 0.9)
        self.assertRegex(self.sonde("report", "perf.data").stdout, f"Command .*perf record .*-p {busy.pid}")

    def test_a_killed_recorder_leaves_its_samples(self):
        words = "perf record -q --no-bpf-event -e cpu-clock:u -m 1 -o perf.data --".split()
        recorder = self.start(*words, "sh", "-c", "while ./app; do :; done", stdout=subprocess.DEVNULL)
        data = self.folder / "perf.data"
        wait_until(lambda: data.exists() and data.stat().st_size > 20000, "perf has written samples")
        os.killpg(recorder.pid, signal.SIGKILL)
        recorder.wait()
        recording = self.read("perf.data")
        self.assertFalse(recording.complete)
        self.assertIn("killed", recording.warnings["cut-file"])
        self.assertIn("no-callers", recording.warnings)
        self.assertGreater(recording.cost("cpu", "spin"), 0)


IP, TID, TIME, READ, PERIOD, RAW, BRANCHES = 1, 2, 4, 16, 256, 1024, 2048
ROUND = struct.pack("IHH", 68, 0, 8)


def words(*numbers):
    return struct.pack(f"{len(numbers)}Q", *numbers)


def record(kind, body, misc=2):
    return struct.pack("IHH", kind, misc, 8 + len(body)) + body


def event(fields, config=0, read_format=0, branches=0, ids=(1,)):
    """A hardware event, whose other records end with a thread and a time."""
    attributes = struct.pack("II", 0, 80) + words(config, 1000, fields, read_format, 1 << 18, 0, 0, 0, branches)
    return record(64, attributes + words(*ids))


def thread(pid):
    return struct.pack("II", pid, pid)


def mapping(path, time):
    return record(1, thread(7) + words(0x1000, 0x1000, 0) + path.ljust(16, b"\0") + thread(7) + words(time))


def sample(address, time, rest=b""):
    return record(9, words(address) + thread(7) + words(time) + rest)


class ByHand(TestCase):
    def piped(self, *records):
        (self.folder / "piped").write_bytes(b"PERFILE2" + words(16) + b"".join(records))
        return self.read("piped")

    def test_records_are_taken_in_order_of_time_across_rounds(self):
        first = mapping(b"/none/old", 10), sample(0x1010, 20), sample(0x1020, 40), ROUND
        recording = self.piped(event(IP | TID | TIME), *first, mapping(b"/none/new", 30), ROUND)
        self.assertEqual(sorted(recording.stacks("cycles")), [(["new+0x20"], 1000), (["old+0x10"], 1000)])

    def test_lost_records_are_counted_once(self):
        end = thread(7) + words(30)
        lost = record(2, words(1, 12) + end), record(13, words(12) + end)
        recording = self.piped(event(IP | TID | TIME), sample(0x1010, 20), *lost)
        self.assertIn("lost 12 ", recording.warnings["lost-events"])

    def test_a_group_that_its_leader_samples(self):
        fields, group_with_ids = IP | TID | TIME | READ, 8 | 4
        events = event(fields, 0, group_with_ids), event(fields, 1, group_with_ids, ids=[2])
        samples = sample(0x1010, 20, words(2, 100, 1, 30, 2)), sample(0x1020, 30, words(2, 250, 1, 70, 2))
        recording = self.piped(*events, mapping(b"/none/a", 10), *samples)
        self.assertEqual(recording.totals, {"cycles": 250, "instructions": 70})
        self.assertEqual(recording.cost("instructions", "a+0x20"), 40)

    def test_the_processors_call_stack_after_raw_data(self):
        calls = event(IP | TID | TIME | PERIOD | RAW | BRANCHES, branches=1 << 11)
        rest = words(5) + struct.pack("II", 4, 0) + words(2, 0x1020, 0, 0, 0x1030, 0, 0)
        recording = self.piped(calls, mapping(b"/none/a", 10), sample(0x1010, 20, rest))
        self.assertEqual(recording.stacks("cycles"), [(["a+0x30", "a+0x20", "a+0x10"], 5)])

    def test_a_file_without_times_refuses_a_range(self):
        self.piped(event(IP | TID), record(9, words(0x1010) + thread(7)))
        self.assertIn("has no times", self.sonde("report", "piped", "--from", "1s", status=2).stderr)

    def test_damage_is_placed(self):
        start = event(IP | TID | TIME)
        for damage, cause in (words(0), "no valid record"), (record(9, words(1)), "shorter than its fields"):
            self.piped(start, damage, sample(0x1010, 20))
            error = self.sonde("report", "piped", status=2).stderr
            self.assertTrue(re.search(f"piped: at offset {16 + len(start)}, .*{cause}", error), error)


if __name__ == "__main__":
    main()
