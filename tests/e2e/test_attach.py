"""Attaching to a running process: it is seen, and it is unharmed."""

import ctypes
import os
import random
import select
import signal
import socket
import time
from pathlib import Path

from harness import (
    ALLOCATORS,
    NOBODY,
    SONDE,
    TIMEOUT,
    TestCase,
    build,
    main,
    needs_perf_events,
    needs_root,
    process_stat,
    wait_until,
)

AS_NOBODY = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
CALLS = "nanosleep poll ppoll futex epoll_wait epoll_pwait sigtimedwait recvfrom".split()


def has_output(program):
    return bool(select.select([program.stdout], [], [], 0)[0])


class AttachTest(TestCase):
    def assert_ends_well(self, churn):
        churn.terminate()
        self.assertEqual(churn.wait(TIMEOUT), 0)

    def assert_go_on_waiting(self, *programs):
        for program in programs:
            while has_output(program):
                self.assertEqual(self.next_line(program), str(program.pid), program.args[1:])
        for program in programs:
            self.assertEqual(self.next_line(program), str(program.pid), program.args[1:])


class Busy(AttachTest):
    def assert_seen(self, recording):
        self.assertGreater(recording.cost("allocations", "churn"), 100)
        self.assertEqual(list(recording.leaks("churn")), ["reachable"])
        self.assertNotIn("lost-events", recording.warnings)

    def test_again_and_again(self):
        for library, threads in ("", 1), ("", 4), *((library, 2) for library in ALLOCATORS):
            with self.subTest(library, threads=threads):
                program = self.start_program(*build("churn.c"), threads, env={"LD_PRELOAD": library})
                descriptors = os.listdir(f"/proc/{program.pid}/fd")
                for _ in range(2):
                    recording = self.attach(program.pid, "--heap")
                    self.assert_seen(recording)
                    self.assertLessEqual(recording.totals["peak"], threads * 64 * 3016)
                self.assertEqual(os.listdir(f"/proc/{program.pid}/fd"), descriptors)
                self.assert_ends_well(program)

    def test_each_time_with_other_options(self):
        program = self.start_program(*build("churn.c"), 3, "mmap")
        for flags in ["--heap-sample", "4096"], ["--pages"], [], ["--pages"]:
            recording = self.attach(program.pid, "--heap", *flags)
            self.assertGreater(recording.cost("allocations", "churn"), 100)
            self.assertNotIn("lost-events", recording.warnings)
        self.assert_ends_well(program)

    def test_leaves_little_behind(self):
        program = self.start_program(*build("churn.c"), 2)
        sizes = []
        for _ in range(6):
            self.attach(program.pid, "--heap", duration="30ms")
            sizes.append(int(process_stat(program.pid)[21]) * 4096)
        self.assertLess(sizes[-1] - sizes[0], 1 << 20, sizes)

    def test_says_that_older_blocks_are_unseen(self):
        program = self.start_program(*build("churn.c"), 1)
        recording = self.attach(program.pid, "--heap")
        self.assertRegex(self.sonde("report", recording.path).stdout, r"before\s+(the|Sonde)\s+attach")

    def test_free_through_a_pointer_from_before(self):
        program = self.start_program(*build("churn.c"), 1, "callback")
        recording = self.attach(program.pid, "--heap")
        self.assert_seen(recording)
        self.assertLessEqual(recording.totals["peak"], 64 * 3016)

    def test_main_thread_has_exited(self):
        program = self.start_program(*build("churn.c"), 2, "without-main")
        wait_until(lambda: process_stat(program.pid)[0] == "Z", "the main thread has exited")
        self.assert_seen(self.attach(program.pid, "--heap"))

    @needs_perf_events
    def test_cpu_and_heap(self):
        program = self.start_program(*build("service.c"))
        recording = self.attach(program.pid, duration="0.5s")
        self.assertGreater(recording.share("cpu", "serve_request", "total"), 0.9)
        self.assertGreater(recording.whole_share("cpu"), 0.98)
        self.assertGreater(recording.cost("definite", "serve_request"), 1000)
        self.assert_keeps_running(program.pid, 5)

    def test_after_a_launch(self):
        for flag in "--heap", "--cpu":
            with self.subTest(flag):
                recorder, pid = self.start_recording([*build("churn.c"), 2], flag, "--duration", "0.1s", "--keep-running")
                self.assertEqual(recorder.wait(TIMEOUT), 0)
                self.assert_seen(self.attach(pid, "--heap"))
                os.kill(pid, signal.SIGKILL)

    @needs_root
    def test_root_and_another_users_process(self):
        program = self.start_program(*build("churn.c"), 2, **AS_NOBODY)
        sonde = self.copy_sonde("private")
        sonde.parents[1].chmod(0o700)
        for _ in range(2):
            self.assert_seen(self.attach(program.pid, "--heap", sonde=sonde))
        self.assert_ends_well(program)

    def test_unprivileged_user(self):
        options = self.unprivileged()
        program = self.start_program(*build("churn.c"), 2, **(AS_NOBODY if options else {}))
        self.assert_seen(self.attach(program.pid, "--heap", **options))

    def test_process_that_forks_loads_and_starts_threads(self):
        script = """if True:
            import os, signal, sys, threading
            signal.signal(signal.SIGALRM, lambda *_: None)
            signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
            signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
            print(flush=True)
            import _ctypes
            while True:
                _ctypes.dlclose(_ctypes.dlopen("libsqlite3.so.0"))
                thread = threading.Thread(target=bytearray, args=[5000])
                thread.start(), thread.join()
                child = os.fork() or os._exit(len(bytearray(5000)) % 256)
                assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 5000 % 256"""
        program = self.start_program("/usr/bin/python3", "-c", script)
        for flag in ["--heap", "--pages"] * 3:
            self.assertGreater(self.attach(program.pid, flag).totals["allocations"], 0)
        self.assert_ends_well(program)

    def test_process_that_exits_is_scanned(self):
        program = self.start_program(*build("leaky-requests.c"), "wait")
        with self.attached(program.pid, "--heap") as recorder:
            program.stdin.close()
            self.assertEqual(program.wait(TIMEOUT), 0)
            recorder.wait(TIMEOUT)
        self.assertEqual(self.read("out.sonde").cost("unfreed", "make_name"), 640000)
        self.assertIn("definite", self.read("out.sonde").totals)


class Waiting(AttachTest):
    def test_call_and_registers_are_kept(self):
        programs = [self.start_program(*build("waits.c"), call) for call in CALLS]
        for program in programs * 2:
            self.attach(program.pid, "--heap", duration="10ms")
        self.assert_go_on_waiting(*programs)

    def test_sleep_keeps_its_remaining_time(self):
        program = self.start_program(*build("waits.c"), "nanosleep")
        # If each attach began the sleep anew, it would never end.
        wait_until(lambda: self.attach(program.pid, "--heap", duration="1ms") and has_output(program), "it wakes")
        self.assert_go_on_waiting(program)

    def test_long_write_is_not_cut_short(self):
        program = self.start_program(*build("long-write.c"))
        wait_until(lambda: process_stat(program.pid)[0] == "S", "the pipe is full")
        self.start(SONDE, "record", "--heap", "--duration", "10ms", "-o", "out.sonde", "-p", program.pid)
        time.sleep(0.5)  # Sonde may attach, or wait for the call to end.
        self.assertEqual(len(program.communicate(timeout=TIMEOUT)[0]), 1000000)


class KilledRecorder(AttachTest):
    def killer(self, program, *flags):
        """Gives a function that kills Sonde at a random moment of attaching and detaching."""
        chance = random.Random(1)
        began = time.monotonic()
        self.attach(program.pid, *flags, duration="1ms")
        span = time.monotonic() - began

        def kill_while_attaching(pid):
            recorder = self.start(SONDE, "record", *flags, "--duration", "1ms", "-o", "out.sonde", "-p", pid)
            time.sleep(span * chance.random() ** 2)
            recorder.kill()
            recorder.communicate()

        return kill_while_attaching

    def test_busy_process(self):
        kill = None
        for _ in range(6):
            program = self.start_program(*build("churn.c"), 2)
            kill = kill or self.killer(program, "--pages")
            for _ in range(8):
                kill(program.pid)
            self.assertGreater(self.attach(program.pid, "--heap").cost("allocations", "churn"), 0)
            self.assert_ends_well(program)

    def test_waiting_process(self):
        programs = [self.start_program(*build("waits.c"), call) for call in ["nanosleep", "ppoll"] * 40]
        kill = self.killer(programs.pop(), "--heap")
        for program in programs:
            kill(program.pid)
        self.assert_go_on_waiting(*programs)


class Refusals(AttachTest):
    def assert_refused(self, pid, cause, **options):
        result = self.attach(pid, "--heap", status=125, **options).result
        self.assertRegex(" ".join(result.stderr.split()), cause)
        self.assertEqual(list(self.folder.glob("[0-9]*.sonde")), [])

    def test_no_such_process(self):
        self.assert_refused(int(Path("/proc/sys/kernel/pid_max").read_text()), "no such process")

    def test_zombie(self):
        program = self.start("true")
        wait_until(lambda: process_stat(program.pid)[0] == "Z", "it has exited")
        self.assert_refused(program.pid, "no such process")

    @needs_root
    def test_another_user(self):
        program = self.start_program(*build("waits.c"))
        self.assert_refused(program.pid, "another user.*as root", **self.unprivileged())

    def test_already_traced(self):
        program = self.start_program(*build("waits.c"))
        seize = 0x4206
        self.assertEqual(ctypes.CDLL(None).ptrace(seize, program.pid, None, None), 0)
        self.assert_refused(program.pid, rf"already traced by \S+ \(pid {os.getpid()}\).*Detach")

    def test_static(self):
        program = self.start_program(*build("waits.c", "-static"))
        self.assert_refused(program.pid, "static")
        self.assert_go_on_waiting(program)

    def test_stopped(self):
        program = self.start_program(*build("waits.c"))
        program.send_signal(signal.SIGSTOP)
        wait_until(lambda: process_stat(program.pid)[0] == "T", "it has stopped")
        self.assert_refused(program.pid, "stopped.*SIGCONT")
        wait_until(lambda: process_stat(program.pid)[0] == "T", "it is stopped as before")

    def test_second_recorder(self):
        program = self.start_program(*build("leaky-requests.c"), "wait")
        with self.attached(program.pid, "--heap"):
            self.assert_refused(program.pid, "another Sonde")
            self.let_go_on(program)
        self.assertEqual(self.read("out.sonde").cost("allocations", "make_name"), 10000)


class Redis(TestCase):
    def ask(self, *words):
        return self.execute("redis-cli", "-h", "127.0.0.1", "-p", self.port, *words, status=None).stdout.strip()

    def load(self, *words):
        self.execute("redis-benchmark", "-h", "127.0.0.1", "-p", self.port, "-q", "-P", 16, "-r", 10**9, *words)

    def test_finds_what_grows_and_leaves_it_serving(self):
        with socket.create_server(("127.0.0.1", 0)) as placeholder:
            self.port = placeholder.getsockname()[1]
        server = self.start("redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", "")
        while "Ready to accept" not in self.next_line(server):
            pass
        self.load("-t", "set", "-n", 2000)
        with self.attached(server.pid, "--heap"):
            self.load("-t", "set,get", "-n", 50000, "-d", 500)
        recording = self.read("out.sonde")
        keys = int(self.ask("dbsize"))
        self.assertGreater(keys, 50000)

        growth = self.sonde("report", "out.sonde", "--view", "growth").stdout
        self.assertRegex(growth, "processMultibulkBuffer")
        self.assertAlmostEqual(recording.cost("unfreed", "processMultibulkBuffer", "total") / 50000, 540, delta=40)
        self.assertEqual(recording.totals["definite"] + recording.totals["indirect"], 0)
        self.assertLess(recording.resident_share("unexplained"), 0.1)

        self.assertEqual(self.ask("set", "after", "detach"), "OK")
        with self.attached(server.pid, "--heap"):
            self.assertEqual(self.ask("flushall"), "OK")
            self.load("-t", "lpush", "-n", 5000, "-d", 500)
        self.assertGreater(self.read("out.sonde").cost("unfreed", "pushGenericCommand", "total"), 5000 * 400)
        self.ask("shutdown", "nosave")
        self.assertEqual(server.wait(TIMEOUT), 0)


if __name__ == "__main__":
    main()
