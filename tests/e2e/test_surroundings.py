"""Sonde among namespaces, job control, everyday signals and limits."""

import fcntl
import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import termios
import time
from pathlib import Path

from harness import (
    SONDE,
    TIMEOUT,
    TestCase,
    build,
    is_alive,
    main,
    needs_perf_events,
    needs_root,
)


class Namespaces(TestCase):
    def setUp(self):
        super().setUp()
        if self.execute("unshare", "-pf", "--mount-proc", "true", status=None).returncode != 0:
            self.skipTest("PID namespaces cannot be made here")

    def test_child_namespace(self):
        recording = self.record(["unshare", "-pf", "sh", "-c", '"$0"; "$0"; true', *build("heap-steps.c")])
        self.assertEqual(sum(recording.leaks("inner").values()), 16000)
        self.assertEqual({row["name"] for row in recording.report()["processes"]} - {"unshare", "sh"}, {"heap-steps"})
        self.assertNotIn("heap-not-visible", recording.warnings)

    def test_child_with_its_own_proc_is_named_once(self):
        command = "unshare", "-pf", "--mount-proc", "sh", "-c", '"$0"; true', *build("heap-steps.c")
        recording = self.record(command, "--heap")
        text = recording.warnings.get("heap-not-visible", "")
        self.assertTrue(text or recording.cost("unfreed", "inner") == 8000)
        self.assertLessEqual(len(re.findall(r"\bsh\b", text)), 1, text)

    def test_proc_of_another_namespace(self):
        result = self.record(["true"], under=["unshare", "-pf"], status=125).result
        self.assertIn("--mount-proc", result.stderr)

    def test_attach_into_a_namespace(self):
        outer = self.start_program("unshare", "-pf", "--mount-proc", *build("leaky-requests.c"), "wait")
        with self.attached(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().strip(), "--heap"):
            self.let_go_on(outer)
        self.assertEqual(self.read("out.sonde").leaks("keep"), {"reachable": 64000})


class Signals(TestCase):
    def test_user_signals_are_passed_on(self):
        script = 'for s in USR1 USR2 ALRM; do trap "echo $s" $s; done; echo $$; while :; do sleep 0.02; done'
        recorder, _ = self.start_recording(["sh", "-c", script], "--heap")
        for name in "USR1", "USR2", "ALRM", "USR1":
            recorder.send_signal(signal.Signals[f"SIG{name}"])
            self.assertEqual(self.next_line(recorder), name)

    def test_program_signals_its_own_group(self):
        script = 'trap "echo got" USR1; kill -USR1 0; sleep 0.2; exit 3'
        recording = self.record(["bash", "-c", script], status=3)
        self.assertEqual(recording.result.stdout, "got\n")
        self.assertTrue(recording.complete)

    def test_signal_to_the_group_arrives_once(self):
        recorder, _ = self.start_recording(build("takes-signals.c"), stdin=subprocess.PIPE)
        os.killpg(recorder.pid, signal.SIGTERM)
        self.assertEqual(int(self.next_line(recorder)), signal.SIGTERM)
        time.sleep(0.3)
        self.assertEqual(recorder.communicate(timeout=TIMEOUT)[0], "")
        self.assertEqual(recorder.returncode, 5)

    def test_reloads_far_apart_do_not_end_the_recording(self):
        recorder, pid = self.start_recording(build("takes-signals.c"), stdin=subprocess.PIPE)
        for pause in 5.5, 0.3:
            recorder.send_signal(signal.SIGHUP)
            self.assertEqual(int(self.next_line(recorder)), signal.SIGHUP)
            time.sleep(pause)
            self.assertIsNone(recorder.poll())
        recorder.send_signal(signal.SIGINT)
        recorder.wait(TIMEOUT)
        self.assertTrue(is_alive(pid))
        self.assertRegex(recorder.communicate(timeout=TIMEOUT)[1], rf"takes-signals \(pid {pid}\) is left running")

    def test_an_old_reload_does_not_hurry_a_shutdown(self):
        recorder, _ = self.start_recording(build("takes-signals.c"), stdin=subprocess.PIPE)
        for number, pause in (signal.SIGHUP, 5.5), (signal.SIGTERM, 0.5):
            recorder.send_signal(number)
            self.assertEqual(int(self.next_line(recorder)), number)
            time.sleep(pause)
        recorder.communicate(timeout=TIMEOUT)
        self.assertEqual(recorder.returncode, 5)


class Terminal(TestCase):
    def start_shell(self, *arguments):
        self.keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, self.keyboard)
        self.addCleanup(os.close, terminal)
        return self.start(
            "bash",
            *arguments,
            stdin=terminal,
            stderr=terminal,
            preexec_fn=lambda: fcntl.ioctl(terminal, termios.TIOCSCTTY, 0),
        )

    def test_ctrl_c_stops_a_loop(self):
        script = 'for i in 1 2; do "$0" record -q --heap -o out.sonde -- sh -c "echo $i; exec sleep 2"; done'
        shell = self.start_shell("-c", script, SONDE)
        self.assertEqual(self.next_line(shell), "1")
        os.write(self.keyboard, b"\x03")
        self.assertEqual(shell.communicate(timeout=TIMEOUT)[0], "")
        self.assertTrue(self.read("out.sonde").complete)

    def test_program_that_stops_itself(self):
        script = """set -m; "$0" record -q --heap -o out.sonde -- sh -c 'kill -TSTP $$; echo back; exit 4'
                    echo $?; fg >/dev/null; echo $?"""
        shell = self.start_shell("-c", script, SONDE)
        self.assertEqual([self.next_line(shell) for _ in range(3)], [str(128 + signal.SIGTSTP), "back", "4"])


class Gaps(TestCase):
    @needs_root
    @needs_perf_events
    def test_cpu_of_an_unreadable_program_is_said_to_be_missing(self):
        Path(shutil.copy(build("three-loops.c")[0], self.folder / "secret")).chmod(0o711)
        recording = self.record(["sh", "-c", "./secret; true"], "--cpu", **self.unprivileged())
        self.assertRegex(" ".join(recording.warnings.values()), r"CPU time of secret.*unreadable")

    @needs_perf_events
    def test_time_between_samples_is_in_the_total(self):
        for name, options in ("same user", {}), ("unprivileged", self.unprivileged()):
            with self.subTest(name):
                recording = self.record(["bash", "-c", '"$0"; times', *build("brief-threads.c")], "--cpu", **options)
                times = [float(time) for time in re.findall(r"0m([\d.]+)s", recording.result.stdout)]
                self.assertAlmostEqual(recording.totals["cpu"] / 1e9 / sum(times), 1, delta=0.25)
                self.assertGreater(recording.share("cpu", "[between samples]"), 0.1)
                self.assertLess(recording.share("cpu", "[kernel]"), sum(times[1::2]) / sum(times) + 0.2)

    def test_locked_memory_is_left_to_the_program(self):
        options = self.unprivileged()
        limit = min(8 << 20, resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] % 2**63)
        options["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (limit, limit))
        native = {key: value for key, value in options.items() if key != "sonde"}
        if self.execute(*build("locked-memory.c"), status=None, **native).returncode != 0:
            self.skipTest("too little memory may be locked")
        recording = self.record(build("locked-memory.c"), "--heap", **options)
        self.assertEqual(recording.cost("unfreed", "in_thread"), 3 << 20)
        self.assertNotIn("lost-events", recording.warnings)

    def test_loaders_draw_no_warning(self):
        self.assertNotIn("heap-not-visible", self.record(["ldd", *build("heap-steps.c")], "--heap").warnings)


if __name__ == "__main__":
    main()
