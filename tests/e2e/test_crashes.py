"""A recorded program that dies of a signal leaves its stack, and dies as it would have."""

import json
import shutil
import signal
import unittest

from harness import TestCase, build, main

SIGNALS = {
    "write": signal.SIGSEGV,
    "abort": signal.SIGABRT,
    "null-call": signal.SIGSEGV,
    "divide": signal.SIGFPE,
    "illegal": signal.SIGILL,
    "overflow": signal.SIGSEGV,
    "thread-overflow": signal.SIGSEGV,
    "reraise": signal.SIGSEGV,
}


class Crashes(TestCase):
    def check(self, way, number, *flags, source="crashes.c", **options):
        recording = self.record([*build(source), way], *flags, **{"status": 128 + number, **options})
        crashes = [error for error in recording.report().get("errors", []) if error["kind"] == "crash"]
        self.assertEqual(len(crashes), 1, recording.result.stderr)
        self.assertIn(number.name, crashes[0]["text"])
        self.assertRegex(json.dumps(crashes[0]), r"\brecurse\b" if "overflow" in way else r"\bfail\b")
        self.assertTrue(recording.complete)
        return crashes[0]

    def test_every_way(self):
        for way, number in SIGNALS.items():
            with self.subTest(way):
                self.check(way, number)

    def test_every_mode(self):
        for flags in ["--cpu"], ["--heap"], ["--wall"], ["--sampler", "timer"], ["--delay", "60s"]:
            with self.subTest(flags):
                self.assertIn("0x1234", self.check("write", signal.SIGSEGV, *flags)["text"])

    def test_unprivileged_and_without_perf_events(self):
        self.check("thread-overflow", signal.SIGSEGV, under=build("without-perf-events.c"), **self.unprivileged())

    def test_child_dies_of_the_same_signal(self):
        self.check("child", signal.SIGSEGV, status=signal.SIGSEGV)

    def test_after_a_one_shot_handler(self):
        self.check("one-shot", signal.SIGSEGV)

    def test_handler_that_returns_into_abort(self):
        self.check("handled-abort", signal.SIGABRT)

    def test_handled_signal_is_no_crash(self):
        self.assertFalse(self.record([*build("crashes.c"), "handled"], status=42).report().get("errors"))

    def test_roomy_handler_without_a_signal_stack(self):
        self.assertFalse(self.record([*build("crashes.c"), "roomy-handler"]).report().get("errors"))

    @unittest.skipUnless(shutil.which("rustc"), "rustc is missing")
    def test_rust(self):
        for way, number in ("write", signal.SIGSEGV), ("overflow", signal.SIGABRT):
            with self.subTest(way):
                self.check(way, number, source="crashes.rs")

    def test_core_file_has_the_signal_and_the_place(self):
        self.check("write", signal.SIGSEGV, under=["sh", "-c", 'ulimit -c "$(ulimit -Hc)"; exec "$@"', "sh"])
        cores = list(self.folder.glob("core*"))
        if not cores:
            self.skipTest("this machine puts no core file in the working directory")
        text = self.sonde("stacks", cores[0]).stdout
        self.assertRegex(text, r"(?s)SIGSEGV.*0x1234.*fail.*main")
        self.assertNotIn("sonde-agent", text)

    def test_program_sees_default_actions_and_no_signal_stack(self):
        command = *build("crashes.c"), "look"
        self.assertEqual(self.record(command, "--sampler", "timer").result.stdout, self.execute(*command).stdout)


if __name__ == "__main__":
    main()
