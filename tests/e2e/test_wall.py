"""`--wall`: where threads wait, and why."""

import time

from harness import TestCase, build, main

REASONS = {"for_lock": "[lock]", "for_input": "[I/O]", "for_time": "[sleep]"}


class Wall(TestCase):
    def assert_waits(self, recording, reasons=REASONS):
        """Each function waits for most of half a second, and for no longer than the run lasts."""
        stacks = recording.stacks("blocked")
        longest = recording.report()["duration"]
        for function, reason in reasons.items():
            waited = sum(v for stack, v in stacks if function in stack and "run_waiter" in stack and stack[-1] == reason)
            self.assertTrue(300e6 < waited < 1.1 * longest, f"{function}: {waited} of {longest} in {stacks}")
        totals = recording.totals
        parts = sum(totals.get(metric, 0) for metric in ("cpu", "blocked", "preempted"))
        self.assertEqual(totals["wall"], parts)

    def test_reasons(self):
        for flags in [], ["--sampler", "timer"], ["--heap"]:
            with self.subTest(flags):
                self.assert_waits(self.record(build("waiters.c"), "--wall", *flags))

    def test_unprivileged_and_without_perf_events(self):
        options = self.unprivileged()
        for under in [], build("without-perf-events.c"):
            with self.subTest(under):
                self.assert_waits(self.record(build("waiters.c"), "--wall", under=under, **options))

    def test_frame_pointers(self):
        for flags in ["-O0"], ["-fno-omit-frame-pointer"], ["-static"]:
            with self.subTest(flags):
                recording = self.record(build("waiters.c", *flags), "--wall")
                self.assert_waits(recording)
                self.assertGreater(recording.whole_share("blocked"), 0.9)

    def test_attach_sees_old_and_new_threads(self):
        for flags in [], ["--sampler", "timer"]:
            with self.subTest(flags):
                program = self.start_program(*build("waiters.c"))
                with self.attached(program.pid, "--wall", *flags):
                    self.let_go_on(program)
                    time.sleep(0.6)
                self.assert_waits(self.read("out.sonde"), {**REASONS, "latecomer": "[sleep]"})
                self.let_go_on(program)
                (self.folder / "out.sonde").unlink()

    def test_after_the_main_thread_has_exited(self):
        for flags in [], ["--sampler", "timer"]:
            with self.subTest(flags):
                recording = self.record(build("without-main.c"), "--wall", *flags)
                self.assertGreater(recording.through("blocked", "outlive", "nap"), 300e6)
                self.assertRegex(self.sonde("report", recording.path, "--view", "timeline").stdout, r" 5\d\.\d MB ")

    def test_more_threads_than_descriptors(self):
        recording = self.record([*build("waiters.c"), "200"], "--wall", under=["prlimit", "--nofile=256"])
        self.assertGreater(recording.cost("blocked", "for_time", "total"), 200 * 300e6)
        self.assertGreater(recording.cost("blocked", "for_lock", "total"), 300e6)

    def test_busy_thread_does_not_wait(self):
        totals = self.record([*build("spinners.c"), "main"], "--wall").totals
        self.assertLess(totals.get("blocked", 0), 0.25 * totals["cpu"])

    def test_stopped_process_is_not_waiting_for_input(self):
        recording = self.record(["sh", "-c", "(sleep 0.5; kill -CONT $$) & kill -STOP $$"], "--wall")
        reasons = [stack[-1] for stack, value in recording.stacks("blocked") if value > 100e6]
        self.assertIn("[sleep]", reasons)
        self.assertNotIn("[I/O]", reasons)

    def test_waits_end_as_they_would(self):
        for call in "nanosleep", "epoll_wait", "sigtimedwait", "recvfrom":
            with self.subTest(call):
                command = [*build("waits.c", "-fno-omit-frame-pointer"), call]
                output = self.record(command, "--wall", "--duration", "0.7s", status=None).result.stdout
                self.assertRegex(output, r"\A(\d+\n)+\Z")


if __name__ == "__main__":
    main()
