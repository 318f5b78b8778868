"""`sonde stacks`: running processes, deadlocks, cores and breakpoints."""

import os
import re
import resource
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from harness import SONDE, TIMEOUT, TestCase, build, is_alive, main, marked_line, needs_root, wait_until

POOL, CYCLES, PLACES, ODD = "idle-pool.c", "lock-cycles.cpp", "reached-places.c", "odd-instructions.c"
needs_gdb = unittest.skipUnless(shutil.which("gcore"), "gdb is not installed")


def statuses(pid, key):
    """A field of /proc's status, for each thread."""
    texts = (path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/status"))
    return [re.search(rf"^{key}:\s*(\S+)", text, re.M)[1] for text in texts]


class StacksCase(TestCase):
    def stacks(self, *words, sonde=SONDE, **options):
        return self.execute(sonde, "stacks", "-o", "out.sonde", *words, **options)

    def start_asleep(self, *command, **options):
        process = self.start_program(*command, **options)
        wait_until(lambda: "R" not in statuses(process.pid, "State"), "its threads sleep")
        return process

    def assert_answers(self, process):
        print(file=process.stdin, flush=True)
        self.assertEqual(self.next_line(process), str(process.pid))

    def assert_free(self, pid):
        wait_until(lambda: set(statuses(pid, "TracerPid")) == {"0"}, "it is let go")
        self.assertFalse({"t", "T"} & set(statuses(pid, "State")))

    def assert_shows_pool(self, text):
        self.assertRegex(text, r"\n50 threads")
        place = f"{POOL}:{marked_line(POOL, 'waits')}"
        self.assertRegex(text, rf'await_work +{place} +number=\*, limit=42, queue=0x\w+ "orders"')
        self.assertRegex(text, r"(?s)descend .* depth=0\n.*more frames.*depth=5000\n +diver ")


class Running(StacksCase):
    def test_equal_stacks_are_grouped_and_the_process_is_undisturbed(self):
        pool = self.start_asleep(*build(POOL))
        text = self.stacks("-p", pool.pid).stdout
        self.assert_shows_pool(text)
        self.assertIn(f'thread {pool.pid} "idle-pool", sleeping', text)
        self.assertNotIn("deadlock", text.lower())
        self.assert_free(pool.pid)
        self.assert_answers(pool)
        self.assertEqual(self.read("out.sonde").through("hits", "worker", "await_work"), 50)
        self.sonde("export", "out.sonde", "-o", "flame.svg")
        self.assertIn("await_work", (self.folder / "flame.svg").read_text())

    def test_repeats(self):
        pool = self.start_asleep(*build(POOL))
        result = self.stacks("-q", "-p", pool.pid, "--interval", "20ms", "--count", "3")
        self.assertEqual(result.stdout.count("\n50 threads"), 3)
        self.assertEqual(self.read("out.sonde").totals["hits"], 3 * 52)
        self.assert_answers(pool)

    def test_repeats_until_interrupted(self):
        pool = self.start_asleep(*build(POOL))
        sonde = self.start_program(SONDE, "stacks", "-o", "out.sonde", "-p", pool.pid, "--interval", "1h")
        sonde.send_signal(signal.SIGINT)
        sonde.communicate(timeout=TIMEOUT)
        self.assertEqual(sonde.returncode, 0)
        self.assertTrue(self.read("out.sonde").complete)

    def test_a_thread_that_cannot_be_stopped(self):
        pool = self.start_asleep(*build(POOL), "vfork")
        self.assertRegex(self.stacks("-p", pool.pid).stdout, r"uninterruptibly\n.*vfork.*\n +forker ")
        self.assert_free(pool.pid)

    def test_the_main_thread_has_exited(self):
        pool = self.start_asleep(*build(POOL), "leave")
        self.assert_shows_pool(self.stacks("-p", pool.pid).stdout)

    def test_a_stopped_process_stays_stopped(self):
        pool = self.start_asleep(*build(POOL))
        pool.send_signal(signal.SIGSTOP)
        wait_until(lambda: set(statuses(pool.pid, "State")) == {"T"}, "it stops")
        self.assertIn("50 threads, stopped", self.stacks("-p", pool.pid).stdout)
        wait_until(lambda: set(statuses(pool.pid, "State")) == {"T"}, "it is stopped again")

    def test_a_process_that_is_already_traced(self):
        pool = self.start_asleep(*build(POOL))
        self.start(SONDE, "stacks", "-o", "first.sonde", "--at", "answer", "-p", pool.pid)
        wait_until(lambda: "0" not in statuses(pool.pid, "TracerPid"), "it is traced")
        result = self.stacks("-p", pool.pid)
        self.assertIn("await_work", result.stdout)
        self.assertIn("without stopping it", result.stderr)
        self.assertIn("already traced", self.stacks("--at", "answer", "-p", pool.pid, status=125).stderr)

    def test_unprivileged(self):
        options = self.unprivileged()
        pool = self.start_asleep(*build(POOL), **{k: v for k, v in options.items() if k != "sonde"})
        self.assert_shows_pool(self.stacks("-p", pool.pid, **options).stdout)
        self.assertIn("Deadlock", self.stacks("--after", "1s", *build(CYCLES), "join", status=143, **options).stdout)
        self.stacks("--at", "visit", *build(PLACES), "family", **options)
        self.assertEqual(self.read("out.sonde").totals["hits"], 5)

    @needs_root
    def test_another_users_process_is_refused(self):
        pool = self.start_asleep(*build(POOL))
        options = self.unprivileged()
        for form in [], ["--at", "answer"]:
            self.assertIn("another user", self.stacks(*form, "-p", pool.pid, status=125, **options).stderr)
            self.assertFalse((self.folder / "out.sonde").exists())

    def test_wrong_usage(self):
        (self.folder / "core.zst").write_text("packed")
        for words, status, message in [
            ([], 2, "give one of"),
            (["true"], 2, "--after 30s"),
            (["core.zst"], 2, "not a core file"),
            (["12345"], 2, "use -p 12345"),
            (["--hits", "3", "true"], 2, "--at"),
            (["--at", "a.c:x", "true"], 2, "FILE:LINE"),
            (["--interval", "0", "true"], 2, "more than 0"),
            (["-p", 2**22 + 1], 125, "no such process"),
            (["--after", "1s", "./absent"], 127, "cannot run"),
            (["--at", "main", "./absent"], 127, "cannot run"),
        ]:
            with self.subTest(words):
                self.assertIn(message, self.stacks(*words, status=status).stderr)
                self.assertFalse((self.folder / "out.sonde").exists())


class Hung(StacksCase):
    def look(self, how, *flags):
        process = self.start_asleep(*build(CYCLES, *flags), how)
        return self.stacks("-p", process.pid).stdout, process.pid

    def test_a_cycle_of_mutexes_comes_first(self):
        text, pid = self.look("mutexes")
        cycle = text.split("\n\n")[0]
        self.assertRegex(cycle, r"^Deadlock.*2 threads")
        other = re.search(rf"thread {pid} .* mutex bank::journal\+40, held by thread (\d+)", cycle)[1]
        self.assertRegex(cycle, rf"thread {other} .* mutex bank::accounts, held by thread {pid}")
        self.assertIn(f"in audit at {CYCLES}:{marked_line(CYCLES, 'audit')}", cycle)

    def test_other_cycles(self):
        for how, wait in [
            ("join", r"waits for thread \d+ to end"),
            ("recursive", "the mutex special, held by"),
            ("robust", "the mutex special, held by"),
            ("rwlock", "the read-write lock table, held by"),
            ("self", r"waits for itself\n.*the mutex at 0x"),
        ]:
            with self.subTest(how):
                self.assertRegex(self.look(how)[0].split("\n\n")[0], rf"(?s)^Deadlock.*{wait}")

    def test_cycles_without_any_symbols(self):
        for how in "mutexes", "join", "robust":
            with self.subTest(how):
                self.assertRegex(self.look(how, "-static", "-s")[0], "^Deadlock")

    def test_waits_that_are_no_cycle(self):
        for how, wait in ("timed", "with a timeout"), ("abandoned", "which has ended"), ("condition", "main"):
            with self.subTest(how):
                text = self.look(how)[0]
                self.assertIn(wait, text)
                self.assertNotIn("Deadlock", text)
                self.assertEqual("waits for" in text, how != "condition")

    def test_a_hung_tree_is_shown_and_ended(self):
        script = f"trap '' TERM; {build(CYCLES)[0]} mutexes & sleep 1000"
        text = self.stacks("--after", "1s", "sh", "-c", script, status=128 + signal.SIGKILL).stdout
        self.assertIn("Deadlock", text)
        pids = re.findall(r"^\S+ \(pid (\d+)\)", text, re.M)
        self.assertGreaterEqual(len(pids), 2)
        self.assertFalse(any(map(is_alive, pids)))

    def test_a_hung_command_never_passes(self):
        self.stacks("--after", "1s", "sh", "-c", "trap 'exit 0' TERM; sleep 1000 & wait", status=143)

    def test_a_command_that_ends_in_time(self):
        self.assertEqual(self.stacks("--after", "1h", "sh", "-c", "echo done; exit 3", status=3).stdout, "done\n")


class Cores(StacksCase):
    def gcore(self, *command):
        process = self.start_asleep(*command)
        self.execute("gcore", "-o", "core", process.pid)
        return self.folder / f"core.{process.pid}"

    def assert_shows_crash(self, text):
        self.assertIn("SIGSEGV (Segmentation fault) at address 0x10", text.splitlines()[0])
        self.assertRegex(text.split("\n\n")[1], rf"store +{POOL}:{marked_line(POOL, 'crashes')} +slot=0x10, value=99")
        self.assert_shows_pool(text)

    def test_the_kernels_core_whole_and_cut(self):
        if re.search("[|/]", Path("/proc/sys/kernel/core_pattern").read_text()):
            self.skipTest("cores are sent elsewhere")
        hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
        pool = self.start_asleep(*build(POOL), "crash")
        resource.prlimit(pool.pid, resource.RLIMIT_CORE, (hard, hard))
        pool.communicate("\n", TIMEOUT)
        core = next(self.folder.iterdir(), None) or self.skipTest("cores are forbidden")
        self.assert_shows_crash(self.stacks(core).stdout)
        self.assertEqual(self.read("out.sonde").totals["hits"], 52)
        for size, shows_threads in (core.stat().st_size // 2, True), (20_000, False), (100, False), (30, False):
            os.truncate(core, size)
            result = self.stacks(core, status=2)
            self.assertIn("cut short", result.stderr)
            self.assertEqual("SIGSEGV" in result.stdout, shows_threads)

    @needs_gdb
    def test_a_deadlock_in_gdbs_core(self):
        text = self.stacks(self.gcore(*build(CYCLES), "mutexes")).stdout
        self.assertRegex(text, r"(?s)^Deadlock.*bank::accounts")
        self.assertNotIn("SIG", text)
        self.assertIn("deadlock", self.read("out.sonde").warnings)

    @needs_gdb
    def test_a_changed_program_is_refused(self):
        for flags in [], ["-Wl,--build-id=none"]:
            with self.subTest(flags):
                original = build(CYCLES, *flags)[0]
                core = self.gcore(shutil.copy(original, self.folder / f"app{len(flags)}"), "mutexes")
                os.replace(shutil.copy(build(POOL)[0], self.folder), self.folder / f"app{len(flags)}")
                self.assertIn("not the file that ran", self.stacks(core, status=2).stderr)
                self.assertIn("audit", self.stacks(core, original).stdout)

    @needs_gdb
    def test_a_missing_library_is_named(self):
        library = Path(self.execute("gcc", "-print-file-name=libc.so.6").stdout.strip())
        shutil.copy(library, self.folder)
        core = self.gcore("env", f"LD_LIBRARY_PATH={self.folder}", *build(CYCLES), "mutexes")
        (self.folder / library.name).unlink()
        self.assertRegex(self.stacks(core).stderr, "cannot use .*libc.so.6")
        self.assertIn("audit", self.stacks(core, library).stdout)
        self.assertIn("cannot read ./libc.so.6: No such file", self.stacks(core, "./libc.so.6", status=2).stderr)

    @needs_gdb
    def test_a_core_of_another_machine(self):
        core = self.gcore(*build(CYCLES), "self")
        with core.open("r+b") as file:
            file.seek(18)
            file.write(bytes([183]))  # EM_AARCH64
        self.assertIn("not 64-bit x86", self.stacks(core, status=2).stderr)


class Breakpoints(StacksCase):
    def hits(self, place, how, *flags, **options):
        self.result = self.stacks("--at", place, "--hits", 100_000, *flags, *build(PLACES), how, **options)
        return self.read("out.sonde").totals["hits"]

    def test_no_hit_is_lost_or_doubled(self):
        for how, wanted in ("race", 8000), ("timer", 2000), ("family", 5):
            with self.subTest(how):
                self.assertEqual(self.hits("visit", how), wanted)

    def test_the_programs_own_traps(self):
        for how, wanted in ("traps", 10), ("handler", 10), ("blocked", 1), ("ignored", 1), ("reset", 2):
            with self.subTest(how):
                self.assertEqual(self.hits("visit", how), wanted)

    def test_the_programs_own_traps_with_an_old_libc(self):
        self.assertEqual(self.hits("visit", "ignored", env=self.with_old_libc_name()), 1)

    def test_inlined_copies(self):
        for place in "tally", f"{PLACES}:{marked_line(PLACES, 'inlined')}":
            with self.subTest(place):
                self.assertEqual(self.hits(place, "inlined"), 3)
                self.assertEqual(self.read("out.sonde").through("hits", "main", "right"), 2)
                self.assertRegex(self.result.stdout, r"(?s)^First hit.*left.*3 hits.*2 hits.*right")

    def test_a_library_that_comes_and_goes(self):
        self.assertEqual(self.hits("in_plugin", "plugin"), 6)

    def test_instructions_that_depend_on_their_address(self):
        for mark in "immediate load call pointer taken untaken repeat flags fault syscall".split():
            with self.subTest(mark):
                result = self.stacks("--at", f"{ODD}:{marked_line(ODD, mark)}", *build(ODD))
                self.assertEqual(self.read("out.sonde").totals["hits"], mark != "syscall")
                self.assertEqual("takes no breakpoint" in result.stderr, mark == "syscall")

    def test_the_limit(self):
        for how, limit in ("race", 1000), ("forks", 150):
            with self.subTest(how):
                flags = ["--hits", limit] if limit != 1000 else []
                result = self.stacks("--at", "visit", *flags, *build(PLACES), how)
                self.assertIn(f"removed after {limit:,} hits", result.stderr)
                self.assertEqual(self.read("out.sonde").totals["hits"], limit)

    def test_the_status_is_the_programs(self):
        text = self.stacks("--at", "visit", *build(PLACES), "7", "once", status=7).stdout
        self.assertRegex(text, r"visit .* argument=1\n")

    def test_nearest_matches(self):
        line = marked_line(PLACES, "empty")
        for place, wanted in [
            ("visti", "Did you mean visit"),
            ("reached-place.c:3", f"Did you mean {PLACES}"),
            (f"{PLACES}:{line}", f"Did you mean {PLACES}:{line - 1} or"),
        ]:
            with self.subTest(place):
                self.assertIn(wanted, self.stacks("--at", place, *build(PLACES), "once", status=2).stderr)
        pool = self.start_asleep(*build(POOL))
        self.assertIn("Did you mean answer", self.stacks("--at", "anwser", "-p", pool.pid, status=2).stderr)

    def test_attaching_again_and_again(self):
        busy = self.start_program(*build(PLACES), "forks-forever")
        for _ in range(10):
            self.stacks("--at", "visit", "--hits", 50, "-p", busy.pid)
            self.assertEqual(self.read("out.sonde").totals["hits"], 50)
        self.assert_free(busy.pid)
        self.assert_keeps_running(busy.pid)

    def test_sleeping_threads_are_undisturbed(self):
        pool = self.start_asleep(*build(POOL))
        self.assertIn("0 hits", self.stacks("--at", "store", "--duration", "50ms", "-p", pool.pid).stdout)
        self.assert_answers(pool)

    def test_nothing_is_left_behind(self):
        busy = self.start_program(*build(PLACES), "forever")
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL:
            with self.subTest(number):
                words = "stacks", "-o", "out.sonde", "--at", "visit", "--hits", 10**9, "-p", busy.pid
                sonde = self.start_program(SONDE, *words)
                os.killpg(sonde.pid, number)
                sonde.communicate(timeout=TIMEOUT)
                self.assertEqual(sonde.returncode, -number if number == signal.SIGKILL else 0)
                self.assert_free(busy.pid)
                self.assert_keeps_running(busy.pid, 10)
                self.assertTrue(self.read("out.sonde").complete)

    def test_a_command_gets_signals_and_outlives_sonde(self):
        for number in signal.SIGTERM, signal.SIGKILL:
            with self.subTest(number):
                words = "stacks", "-o", f"{number}.sonde", "--at", "visit", "--hits", 10**9
                sonde = self.start(SONDE, *words, *build(PLACES), "forever")
                pid = int(self.next_line(sonde))
                self.assertIn("First hit", self.next_line(sonde))
                os.kill(pid, signal.SIGSTOP)
                wait_until(lambda: set(statuses(pid, "State")) <= {"t", "T"}, "it stops")
                os.kill(pid, signal.SIGCONT)
                sonde.send_signal(number)
                self.assertEqual(sonde.wait(TIMEOUT), 143 if number == signal.SIGTERM else -number)
                if number == signal.SIGKILL:
                    self.assert_free(pid)
                    self.assert_keeps_running(pid)


if __name__ == "__main__":
    main()
