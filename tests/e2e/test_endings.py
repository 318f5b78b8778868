"""How a recording ends: exit statuses, signals, time limits and `kill -9`."""

import fcntl
import os
import pty
import signal
import subprocess
import termios
import time

from harness import (
    TIMEOUT,
    WORKLOADS,
    TestCase,
    build,
    cpu_ticks,
    has_perf_events,
    is_alive,
    main,
    process_stat,
    wait_until,
)


class Statuses(TestCase):
    def test_is_the_programs(self):
        for script, status in ("exit 0", 0), ("exit 7", 7), ("kill -TERM $$", 143), ("kill -KILL $$", 137):
            with self.subTest(script):
                recording = self.record(["sh", "-c", script], status=status)
                self.assertEqual(recording.report()["status"], status)
                self.assertTrue(recording.complete)

    def test_crash(self):
        self.assertTrue(self.record(build("crash.c"), status=128 + signal.SIGSEGV).complete)

    def test_when_sigchld_is_ignored(self):
        self.record(["sh", "-c", "exit 7"], under=["env", "--ignore-signal=CHLD"], status=7)


class Signals(TestCase):
    def start_listener(self, **options):
        theirs, ours = os.pipe()
        self.input = open(ours, "w")
        self.addCleanup(self.input.close)
        started = self.start_recording(build("takes-signals.c"), stdin=theirs, **options)
        os.close(theirs)
        return started

    def assert_shuts_down(self, recorder):
        self.input.close()
        self.assertEqual(recorder.communicate(timeout=TIMEOUT)[0], "", "it got another signal")
        self.assertEqual(recorder.returncode, 5)
        self.assertEqual(self.read("out.sonde").cost("unfreed", "shut_down"), 2222)

    def test_first_goes_to_the_program(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            with self.subTest(number.name):
                recorder, _ = self.start_listener()
                recorder.send_signal(number)
                self.assertEqual(int(self.next_line(recorder)), number)
                self.assert_shuts_down(recorder)

    def test_ctrl_c_arrives_once(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        recorder, _ = self.start_listener(preexec_fn=lambda: fcntl.ioctl(terminal, termios.TIOCSCTTY, 0))
        os.write(keyboard, b"\x03")
        self.assertEqual(int(self.next_line(recorder)), signal.SIGINT)
        seen = self.read("out.sonde").report()["duration"]
        wait_until(lambda: self.read("out.sonde").report()["duration"] > seen, "the recorder has gone on")
        self.assert_shuts_down(recorder)

    def test_second_finishes_the_file(self):
        recorder, _ = self.start_listener()
        recorder.send_signal(signal.SIGINT)
        self.next_line(recorder)
        time.sleep(0.5)  # Signals that come together, as from `timeout`, count as one.
        recorder.send_signal(signal.SIGTERM)
        recorder.wait(TIMEOUT)
        recording = self.read("out.sonde")
        self.assertTrue(recording.complete)
        self.assertEqual(recording.cost("unfreed", "start_up"), 1111)


class Services(TestCase):
    def requests(self):
        result = self.sonde("report", "--json", "out.sonde", status=None)
        return result.returncode == 0 and self.read("out.sonde").totals.get("allocations", 0)

    def start_service(self):
        started = self.start_recording(build("service.c"))
        wait_until(lambda: self.requests() > 500, "the growing file shows requests")
        return started

    def assert_shows_requests(self, complete, least=50):
        recording = self.read("out.sonde")
        self.assertEqual(recording.complete, complete)
        self.assertEqual("incomplete-recording" in recording.warnings, not complete)
        self.assertGreater(recording.cost("allocations", "serve_request"), least)
        if has_perf_events():
            self.assertGreater(recording.share("cpu", "serve_request", "total"), 0.8)

    def test_file_opens_while_it_grows(self):
        self.start_service()
        first = self.requests()
        wait_until(lambda: self.requests() > first, "the file has grown")
        self.assert_shows_requests(complete=False, least=first)

    def test_killed_program(self):
        recorder, pid = self.start_service()
        os.kill(pid, signal.SIGKILL)
        self.assertEqual(recorder.wait(TIMEOUT), 137)
        self.assert_shows_requests(complete=True)

    def test_killed_program_loses_no_event(self):
        recorder, pid = self.start_recording(build("takes-signals.c"), stdin=subprocess.PIPE)
        os.kill(pid, signal.SIGKILL)
        self.assertEqual(recorder.wait(TIMEOUT), 137)
        self.assertEqual(self.read("out.sonde").cost("unfreed", "start_up"), 1111)

    def test_killed_recorder(self):
        recorder, pid = self.start_service()
        self.assert_keeps_running(pid)
        recorder.kill()
        recorder.wait(TIMEOUT)
        self.assert_keeps_running(pid)
        self.assert_shows_requests(complete=False)

    def test_program_outlives_the_recorder_with_a_full_ring(self):
        script = 'sh -c "echo \\$\\$; exec $0 100000000" && "$1"; echo "status $?"'
        recorder, pid = self.start_recording(["sh", "-c", script, *build(WORKLOADS / "pairs.c"), *build("forks.c")])
        wait_until(lambda: cpu_ticks(pid) > 5, "the program allocates")
        recorder.send_signal(signal.SIGSTOP)
        wait_until(lambda: process_stat(pid)[0] == "S", "its ring is full")
        recorder.kill()
        self.assertEqual(self.next_line(recorder), "status 0")
        self.assertEqual(recorder.stderr.read(), "")

    def test_duration_ends_the_program(self):
        recorder, pid = self.start_recording(build("service.c"), "--duration", "0.5s")
        self.assertEqual(recorder.wait(30), 0)
        wait_until(lambda: not is_alive(pid), "the service has ended")
        self.assert_shows_requests(complete=True)
        self.assertGreaterEqual(self.read("out.sonde").report()["duration"], 0.5e9)

    def test_keep_running(self):
        recorder, pid = self.start_recording(build("service.c"), "--duration", "500ms", "--keep-running")
        self.assertEqual(recorder.wait(30), 0)
        self.assert_keeps_running(pid)
        self.assert_shows_requests(complete=True)

    def test_program_that_ends_before_the_duration(self):
        self.sonde("record", "--duration", "10m", "-o", "out.sonde", "--", "sh", "-c", "exit 4", status=4)


if __name__ == "__main__":
    main()
