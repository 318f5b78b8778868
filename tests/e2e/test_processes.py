"""Threads, forks, execs and daemons are followed without a flag, into one file."""

import shutil
import signal
import socket

from harness import SONDE, TIMEOUT, TestCase, build, is_alive, main, wait_until

SPAWNING = "system popen posix_spawn posix_spawnp fork vfork".split()
REPLACING = "execl execle execlp execv execve execvp execvpe execveat fexecve second_try".split()


class Children(TestCase):
    def test_every_way_to_run_a_program(self):
        for way in SPAWNING + REPLACING:
            with self.subTest(way):
                recording = self.record([*build("launchers.c"), way, *build("heap-steps.c")])
                self.assertEqual(recording.through("unfreed", "main", "outer", "inner"), 4000)
                self.assertEqual(recording.cost("allocated", "before_launch"), 777)
                self.assertEqual(recording.cost("unfreed", "before_launch"), 777 if way in SPAWNING else 0)
                self.assertNotIn("heap-not-visible", recording.warnings)

    def test_blocks_belong_to_the_process_that_made_them(self):
        recording = self.record(build("forks.c"))
        kept = {stack[-1]: size for stack, size in recording.stacks("unfreed")}
        self.assertEqual(kept, {"before_fork": 1000, "in_child": 15000, "after_fork": 200})
        self.assertEqual(recording.totals["peak"], 5000)
        self.assertEqual(recording.whole_share("allocations"), 1)

    def test_many_threads(self):
        recording = self.record(build("many-threads.c"))
        self.assertEqual(recording.cost("unfreed", "visit"), 33000)

    def test_parallel_make(self):
        jobs = " ".join(f"job{n}" for n in range(100))
        (self.folder / "Makefile").write_text(f"all: {jobs}\n{jobs}:\n\t@{build('heap-steps.c')[0]}; true\n")
        recording = self.record(["make", "-j4"])
        self.assertEqual(recording.cost("unfreed", "inner"), 100 * 8000)
        self.assertEqual(len(recording.report("allocations", "--process", "heap-steps")["processes"]), 100)
        self.assertEqual([path.name for path in self.folder.glob("*.sonde")], [recording.path.name])

    def test_script(self):
        script = self.folder / "script"
        for first_line in "#!/bin/sh\n", "#!/usr/bin/env bash\n", "":
            with self.subTest(first_line):
                script.write_text(f"{first_line}{build('heap-steps.c')[0]}\n")
                script.chmod(0o755)
                self.assertEqual(self.record(["./script"]).cost("unfreed", "inner"), 8000)

    def test_child_without_the_agent_is_named(self):
        shutil.copy(build("heap-steps.c", "-static")[0], self.folder / "loner")
        recording = self.record(["sh", "-c", './loner; "$0"', *build("heap-steps.c")])
        self.assertIn("loner", recording.warnings["heap-not-visible"])
        self.assertEqual(recording.cost("unfreed", "inner"), 8000)

    def test_sonde_under_sonde(self):
        outer = self.record([SONDE, "record", "-q", "-o", "inner.sonde", "--", *build("heap-steps.c")])
        self.assertTrue(outer.complete)
        self.assertEqual(self.read("inner.sonde").cost("unfreed", "inner"), 8000)


class Daemons(TestCase):
    def start_daemon(self, *flags):
        recorder = self.start(SONDE, "record", *flags, "-o", "out.sonde", "--", *build("daemon.c"))
        wait_until((self.folder / "pid").exists, "the daemon has started")
        pid = int((self.folder / "pid").read_text())
        self.kill_afterwards(pid)
        return recorder, pid

    def test_recording_ends_with_the_last_process(self):
        recorder, _ = self.start_daemon()
        self.assertRegex(recorder.stderr.readline(), "daemon.*outlived.*--no-wait")
        self.assertIsNone(recorder.poll())
        (self.folder / "go").touch()
        self.assertEqual(recorder.wait(TIMEOUT), 3)
        self.assertEqual(self.read("out.sonde").cost("unfreed", "serve"), 4321)

    def test_no_wait_leaves_the_daemon_working(self):
        recorder, pid = self.start_daemon("--no-wait")
        self.assertEqual(recorder.wait(TIMEOUT), 3)
        self.assertTrue(self.read("out.sonde").complete)
        self.assertTrue(is_alive(pid))
        (self.folder / "go").touch()
        wait_until((self.folder / "done").exists, "the daemon has done its work")

    def test_signal_reaches_a_daemon(self):
        recorder, pid = self.start_daemon()
        recorder.stderr.readline()
        recorder.send_signal(signal.SIGTERM)
        recorder.wait(20)
        self.assertFalse(is_alive(pid))
        self.assertTrue(self.read("out.sonde").complete)

    def test_redis_with_jemalloc(self):
        path = self.folder / "redis.socket"
        server = "redis-server", "--port", 0, "--unixsocket", path, "--dir", self.folder, "--save", ""
        recorder = self.start(SONDE, "record", "-q", "-o", "out.sonde", "--", *server)
        with socket.socket(socket.AF_UNIX) as client, client.makefile("rb") as replies:
            wait_until(lambda: client.connect_ex(str(path)) == 0, "Redis listens")
            client.settimeout(TIMEOUT)
            for n in range(2000):
                client.sendall(f"SET key{n} {'x' * 10000}\r\n".encode())
                self.assertEqual(replies.readline(), b"+OK\r\n")
            client.sendall(b"BGSAVE\r\n")
            wait_until((self.folder / "dump.rdb").exists, "the forked child has saved")
        recorder.terminate()
        self.assertEqual(recorder.wait(TIMEOUT), 0)
        recording = self.read("out.sonde")
        self.assertAlmostEqual(recording.totals["peak"], 21e6, delta=2e6)
        self.assertGreater(recording.whole_share("allocations"), 0.999)


if __name__ == "__main__":
    main()
