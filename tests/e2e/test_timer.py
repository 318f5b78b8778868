"""CPU time by either sampler: in every kind of thread, after an attach, in deep stacks, and by event."""

import itertools
import os
import shutil
from pathlib import Path

from harness import TestCase, build, has_perf_events, main, needs_perf_events, needs_root

TIMER = "--cpu", "--sampler", "timer"
SAMPLERS = ["timer", "perf"] if has_perf_events() else ["timer"]


class Spinners(TestCase):
    def spin(self, way, *flags, **options):
        return self.record([*build("spinners.c"), *way.split()], *flags, **options)

    def assert_times(self, recording):
        """On a busy machine timers miss ticks, and a virtual CPU's clock can jump ahead."""
        self.assertAlmostEqual(recording.cost("cpu", "little", "total") / 1e6, 130, delta=90)
        self.assertAlmostEqual(recording.cost("cpu", "much", "total") / 1e6, 340, delta=130)
        self.assertGreater(recording.whole_share("cpu"), 0.9)


class Timer(Spinners):
    def test_every_kind_of_thread(self):
        for way in "main", "thread", "c11", "fork", "setuid", "cancel", "masked", "handler":
            with self.subTest(way):
                self.assert_times(self.spin(way, *TIMER))

    def test_brief_threads_add_up(self):
        recording = self.spin("brief-threads", *TIMER)
        self.assertAlmostEqual(recording.totals["cpu"] / int(recording.result.stdout), 1, delta=0.1)

    def test_thread_that_libc_starts_is_counted_or_warned_of(self):
        recording = self.spin("timer-thread", *TIMER)
        others = [text for name, text in recording.warnings.items() if name != "few-samples" and "tick" not in text]
        self.assertTrue(recording.totals["cpu"] > 300e6 or "CPU time" in str(others), recording.totals)

    def test_static_program_is_warned_of(self):
        recording = self.record([*build("spinners.c", "-static"), "main"], *TIMER)
        self.assertRegex(" ".join(recording.warnings.values()), "CPU time is not in.*statically linked")

    def test_with_the_heap_and_unprivileged(self):
        self.assert_times(self.spin("thread", "--sampler", "timer", **self.unprivileged()))

    def test_takes_over_where_perf_events_are_denied(self):
        recording = self.spin("thread", "--cpu", under=build("without-perf-events.c"), **self.unprivileged())
        self.assert_times(recording)
        self.assertIn("timer", recording.result.stderr)

    def test_small_signal_stack(self):
        for sampler, size in itertools.product(SAMPLERS, (2048, 4096, 8192)):
            with self.subTest(sampler=sampler, size=size):
                recording = self.spin(f"signal-stack {size}", "--cpu", "--sampler", sampler)
                self.assertGreater(recording.cost("cpu", "much", "total"), 200e6)


class DeepStacks(Spinners):
    def test_reach_the_start(self):
        for sampler, way in itertools.product(SAMPLERS, ("deep", "deep-thread")):
            with self.subTest(sampler=sampler, way=way):
                recording = self.spin(way, "--cpu", "--sampler", sampler)
                self.assertAlmostEqual(recording.cost("cpu", "much", "total") / 1e6, 340, delta=130)
                self.assertGreater(recording.whole_share("cpu"), 0.7)


class Attach(Spinners):
    def check(self, program, *flags):
        with self.attached(program.pid, *flags):
            self.assertEqual(self.let_go_on(program), "ready")
        program.communicate("\n")
        self.assertEqual(program.returncode, 0)
        self.assert_times(self.read("out.sonde"))
        (self.folder / "out.sonde").unlink()

    def test_later_thread_of_a_deleted_binary(self):
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                copy = shutil.copy(*build("spinners.c"), self.folder)
                program = self.start_program(copy, "attach")
                os.unlink(copy)
                self.check(program, "--cpu", "--sampler", sampler)

    @needs_root
    def test_another_mount_namespace(self):
        if self.execute("unshare", "--mount", "true", status=None).returncode != 0:
            self.skipTest("mount namespaces are refused")
        (self.folder / "inner").mkdir()
        script = 'mount -t tmpfs none inner && cp "$0" inner/hidden && exec inner/hidden attach'
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                program = self.start_program("unshare", "--mount", "sh", "-c", script, *build("spinners.c"))
                self.check(program, "--cpu", "--sampler", sampler)

    def test_timers_go_when_the_recorder_does(self):
        program = self.start_program(*build("service.c"))
        for _ in range(2):
            self.assertGreater(self.attach(program.pid, *TIMER, duration="0.5s").share("cpu", "serve_request"), 0.8)
            self.assert_keeps_running(program.pid, 10)


@needs_perf_events
class Events(Spinners):
    def test_page_faults(self):
        command = "dd", "if=/dev/zero", "of=/dev/null", "bs=40M", "count=1"
        self.assertGreater(self.record(command, "--cpu", "-e", "page-faults").totals["page-faults"], 20)

    def test_unknown_event_gets_the_nearest(self):
        result = self.sonde("record", "-e", "page-fault", "true", status=None)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("page-faults", result.stderr)

    def test_events_of_the_kernel_are_refused_where_they_would_read_zero(self):
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) != 2:
            self.skipTest("an ordinary user may sample the kernel, or nothing")
        options = self.unprivileged()
        for event in "context-switches", "cpu-migrations", "cgroup-switches":
            result = self.record(["true"], "--cpu", "-e", event, status=125, **options).result
            self.assertIn(f"{event} happens in the kernel", result.stderr)

    def test_hardware_event(self):
        recording = self.spin("main", "--cpu", "-e", "instructions", status=None)
        if recording.result.returncode != 0 or "instructions" not in recording.totals:
            self.assertIn("instructions", recording.result.stderr)
            self.skipTest("this machine counts no instructions")
        self.assertAlmostEqual(recording.share("instructions", "much", "total"), 0.75, delta=0.2)

    @needs_root
    def test_kernel_frames_follow_the_call(self):
        with open("/proc/kallsyms", encoding="utf-8") as symbols:
            if not symbols.readline().startswith("ffff"):
                self.skipTest("the kernel's addresses are hidden")
        command = "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M"
        recording = self.record(command, "--cpu", "--duration", "1.5s", status=None)
        stack, _ = max(recording.stacks("cpu"), key=lambda pair: pair[1])
        self.assertRegex(";".join(stack), r"__libc_start.*read;\[kernel\];entry_SYSCALL")


if __name__ == "__main__":
    main()
