"""`sonde count` on programs whose instructions, calls and misses are known exactly."""

import os
import shutil
import signal
import struct
import subprocess
import unittest
from pathlib import Path

from harness import SONDE, TIMEOUT, Recording, TestCase, build, is_alive, main, marked_line, needs_root, wait_until

SMALL_CACHES = "--I1", "32768,8,64", "--D1", "32KiB,8,64", "--LL", "8MiB,16,64"


def burnt(*rounds):
    """The instructions of so many calls of burn."""
    return sum(2 * n + 1 for n in rounds)


class CountCase(TestCase):
    def count(self, command, *flags, **options):
        path = self.new_path()
        return Recording(self, path, self.sonde("count", "-q", *flags, "-o", path, "--", *command, **options))

    def start_counting(self, ending, *flags, **options):
        command = *build("count/endings.c"), ending
        recorder = self.start(SONDE, "count", "-q", *flags, "-o", "out.sonde", "--", *command, **options)
        pid = int(self.next_line(recorder))
        self.kill_afterwards(pid)
        return recorder, pid

    def filtered_cost(self, recording, function, *filters):
        rows = recording.report("instructions", *filters)["functions"]
        return sum(row["self"] for row in rows if row["name"] == function)


class Contexts(CountCase):
    def check_shapes(self, recording):
        def instructions(*path):
            return recording.through("instructions", *path)

        self.assertEqual(instructions("main", "often", "burn"), 50 * burnt(2))
        self.assertEqual(instructions("main", "once", "burn"), burnt(100000))
        self.assertEqual(instructions("worker", "burn"), 600000 * burnt(1))
        self.assertEqual(instructions("main", "hop", "skip", "burn"), burnt(10))
        self.assertEqual(instructions("main", "hop"), 2 + 3 + burnt(10))
        self.assertEqual(instructions("main", "even"), 1000 * 2 + 999 + 1)
        self.assertEqual(instructions("main", *["descend"] * 200, "burn"), burnt(3))
        self.assertEqual(instructions("main", "catcher", "burn"), burnt(20))
        self.assertEqual(instructions("handler", "burn"), burnt(30))
        self.assertEqual(instructions("main", "signalled", "burn"), burnt(40))
        self.assertEqual(recording.through("calls", "through_table", "rand_r"), 7)
        for function, calls in ("even", 1000), ("odd", 999), ("descend", 200), ("worker", 3), ("branch_out", 4095):
            self.assertEqual(recording.cost("calls", function), calls, function)
        self.assertEqual(recording.cost("instructions", "even", "total"), 3000)
        self.assertTrue(recording.complete)
        self.assertNotIn("lost-events", recording.warnings)

    def test_each_shape_of_call_has_its_own_cost(self):
        self.check_shapes(self.count(build("count/shapes.c")))

    def test_a_bound_stub_is_no_function(self):
        recording = self.count(build("count/shapes.c"), env={"LD_BIND_NOW": "1"})
        self.assertEqual(recording.through("calls", "through_table"), 1 + 7 + 1)
        self.assertEqual([row["name"] for row in recording.report()["functions"] if "plt" in row["name"]], [])

    def test_a_static_program(self):
        self.check_shapes(self.count(build("count/shapes.c", "-static")))

    def test_a_code_cache_that_fills_again_and_again(self):
        self.check_shapes(self.count(build("count/shapes.c"), "--code-cache", "256KiB", "--cache"))

    def test_each_thread_has_its_own_counts(self):
        recording = self.count(build("count/shapes.c"))
        stacks = recording.stacks(None, "--by-thread")
        costs = sorted(cost for stack, cost in stacks if stack[-2:] == ["worker", "burn"])
        self.assertEqual(costs, [100000 * n * burnt(1) for n in (1, 2, 3)])

    def test_lines_and_jumps(self):
        path = self.count(build("count/shapes.c")).path
        lines = self.sonde("report", path, "--view", "lines", "--function", "often").stdout
        code = self.sonde("report", path, "--view", "asm", "--function", "burn").stdout
        self.assertRegex(lines, rf"\b200 +450 .* 49 of 50 +{marked_line('count/shapes.c', 'often')} ")
        rounds = [2] * 50 + [100000, 10, 20, 30, 40] + [3] * 200 + [1] * (600000 + 4095)
        self.assertIn(f"jumped {sum(rounds) - len(rounds):,} of {sum(rounds):,}", code)

    def test_exceptions_and_inlined_code(self):
        recording = self.count(build("count/throws.cpp"))
        self.assertEqual(recording.through("instructions", "catcher", "middle", "burn"), 10 * burnt(5))
        self.assertEqual(recording.through("instructions", "main", "catcher", "burn"), 10 * burnt(7))
        self.assertEqual(recording.through("instructions", "main", "burn"), burnt(9))
        for function in "catcher", "middle", "thrower":
            self.assertEqual(recording.cost("calls", function), 10, function)
        self.assertEqual([row["self"] for row in recording.report()["inlined"] if row["name"] == "inlined()"], [30])

    def test_past_the_budget_each_function_is_still_exact(self):
        whole = self.count(build("count/shapes.c"))
        few = self.count(build("count/shapes.c"), "--max-contexts", "100")
        self.assertNotIn("context-budget", whole.warnings)
        self.assertIn("context-budget", few.warnings)
        for function in "burn", "branch_out", "descend", "even", "odd", "hop", "often":
            for metric, column in ("instructions", "self"), ("instructions", "total"), ("calls", "self"):
                self.assertEqual(few.cost(metric, function, column), whole.cost(metric, function, column), function)
        self.assertEqual(few.through("instructions", "main", "once", "burn"), burnt(100000))

    def test_a_second_run_gives_the_same_total(self):
        first, second = (self.count(build("count/throws.cpp")).totals["instructions"] for _ in range(2))
        self.assertAlmostEqual(first, second, delta=first / 10000)

    def test_children_and_new_programs_count_only_their_own_work(self):
        recording = self.count(build("count/family.c"), status=3)
        self.assertEqual(recording.cost("instructions", "burn"), burnt(10, 200, 3000, 40000, 500000))
        self.assertEqual(recording.through("instructions", "main", "burn"), burnt(10, 200, 3000, 40000, 500000))
        pids = {process["pid"] for process in recording.report()["processes"]}
        costs = sorted(self.filtered_cost(recording, "burn", "--process", pid) for pid in pids)
        self.assertEqual(costs, [burnt(200), burnt(3000, 40000), burnt(10, 500000)])

    def test_processes_in_another_pid_namespace(self):
        unshare = "unshare", "--pid", "--fork"
        if self.execute(*unshare, "true", status=None).returncode != 0:
            self.skipTest("namespaces are not allowed")
        recording = self.count([*unshare, *build("count/family.c")], status=3)
        self.assertEqual(recording.cost("instructions", "burn"), burnt(10, 200, 3000, 40000, 500000))
        self.assertNotIn(1, [process["pid"] for process in recording.report()["processes"]])


class Selection(CountCase):
    def test_only_counts_functions_with_their_callees(self):
        recording = self.count(build("count/shapes.c"), "--only", "often", "--only", "ho?")
        self.assertEqual(recording.cost("instructions", "burn"), 50 * burnt(2) + burnt(10))
        self.assertEqual(recording.cost("instructions", "main"), 0)
        self.assertEqual(recording.totals["calls"], 1 + 50 + 3)

    def test_it_says_why_nothing_was_counted(self):
        program = build("count/shapes.c")
        self.assertIn("sonde_count_start()", self.count(program, "--instr-atstart=no").result.stderr)
        self.assertIn("No function that --only names was called", self.count(program, "--only", "abort").result.stderr)
        self.assertNotIn("nothing was counted", self.count(program).result.stderr)

    def test_only_says_when_no_function_has_the_name(self):
        recording = self.count(build("count/throws.cpp"), "--only", "inlined", "--only", "middle")
        self.assertIn("--only inlined", recording.result.stderr)
        self.assertNotIn("--only middle", recording.result.stderr)
        self.assertEqual(recording.cost("instructions", "burn"), 10 * burnt(5))

    def check_requests(self, program):
        for requests, flags, rounds in (
            ("1P2S3", [], (10, 1000)),
            ("1S2P3", ["--instr-atstart=no"], (100,)),
            ("1T2T3", [], (10, 1000)),
            ("1T2T3", ["--collect-atstart=no"], (100,)),
            ("1Z2", [], (100,)),
            ("1D2Z3", [], (10, 1000)),
        ):
            recording = self.count([*program, requests], *flags)
            self.assertEqual(recording.through("instructions", "obey", "burn"), burnt(*rounds), (requests, flags))
        self.assertEqual(self.filtered_cost(recording, "burn", "--to", "halfway"), burnt(10))
        self.assertEqual(self.filtered_cost(recording, "burn", "--from", "halfway"), burnt(1000))

    def test_sondes_requests(self):
        self.check_requests(build("count/requests.c"))

    @unittest.skipUnless(Path("/usr/include/valgrind/callgrind.h").exists(), "Valgrind's headers are missing")
    def test_callgrinds_requests(self):
        self.check_requests(build("count/requests.c", "-DCALLGRIND"))


class Models(CountCase):
    def test_cache_misses(self):
        recording = self.count(build("count/models.c"), *SMALL_CACHES)
        lines = 4096
        # The return address is read too, and by then has left the first level.
        for metric, caller, callee, expected in (
            ("Dr", "cold_reads", "read_lines", lines + 1),
            ("D1mr", "cold_reads", "read_lines", lines + 1),
            ("DLmr", "cold_reads", "read_lines", lines),
            ("D1mr", "warm_reads", "read_lines", lines + 1),
            ("DLmr", "warm_reads", "read_lines", 0),
            ("Dw", "cold_writes", "write_lines", lines),
            ("D1mw", "cold_writes", "write_lines", lines),
            ("DLmw", "cold_writes", "write_lines", lines),
        ):
            self.assertEqual(recording.through(metric, caller, callee), expected, (metric, caller))
        self.assertNotIn("Bc", recording.totals)

    def test_the_caches_are_this_cpus_unless_given(self):
        totals = self.count(["true"], "--cache").totals
        self.assertTrue(totals["instructions"] > totals["Dr"] > totals["D1mr"] >= totals["DLmr"] > 0, totals)

    def test_mispredictions(self):
        recording = self.count(build("count/models.c"), "--branches")
        self.assertEqual(recording.cost("Bc", "decide"), 40000)
        self.assertAlmostEqual(recording.through("Bcm", "by_chance", "decide"), 10000, delta=500)
        self.assertLess(recording.through("Bcm", "by_rule", "decide"), 20)
        self.assertEqual(recording.cost("Bi", "dispatch"), 1000)
        self.assertEqual(recording.cost("Bim", "dispatch"), 1000)
        self.assertNotIn("Dr", recording.totals)

    def test_time_tells_waiting_from_work(self):
        recording = self.count([*build("count/endings.c"), "naps"], "--time")
        seconds = {
            (metric, function): recording.cost(metric, function, "total") / 1e9
            for metric in ("elapsed", "blocked")
            for function in ("nap", "stay_busy", "sleep_for_ever")
        }
        self.assertGreaterEqual(seconds["elapsed", "nap"], 0.249)
        self.assertLess(seconds["elapsed", "nap"], 1)
        self.assertAlmostEqual(seconds["blocked", "nap"], seconds["elapsed", "nap"], delta=0.02)
        self.assertGreater(seconds["elapsed", "stay_busy"] - seconds["blocked", "stay_busy"], 0.05)
        self.assertGreater(seconds["blocked", "sleep_for_ever"], 0.2)


class Endings(CountCase):
    def test_a_crash_keeps_its_signal_its_line_and_the_counts(self):
        recording = self.count([*build("count/endings.c"), "crash"], status=128 + signal.SIGSEGV)
        self.assertEqual(recording.cost("instructions", "burn"), burnt(1000))
        [crash] = recording.report()["errors"]
        self.assertEqual([frame["function"] for frame in crash["stack"][:2]], ["fall", "main"])
        self.assertEqual(crash["stack"][0]["line"], marked_line("count/endings.c"))
        self.assertIn("null pointer", recording.result.stderr)

    def test_a_killed_program_loses_nothing(self):
        recording = self.count([*build("count/endings.c"), "kill"], status=128 + signal.SIGKILL)
        self.assertEqual(recording.cost("instructions", "burn"), burnt(1000))
        self.assertTrue(recording.complete)

    def test_a_killed_recorder_leaves_its_counts_and_the_program_runs_on(self):
        recorder, _ = self.start_counting("echo", stdin=subprocess.PIPE)
        wait_until(lambda: self.has_counts("out.sonde"), "the counts reach the file")
        recorder.kill()
        recorder.wait(TIMEOUT)
        self.assertEqual(self.let_go_on(recorder), str(os.sysconf("SC_PAGESIZE")))
        self.assertFalse(self.read("out.sonde").complete)
        self.assertTrue(self.has_counts("out.sonde"))

    def has_counts(self, name):
        result = self.sonde("export", name, "--format", "folded", "-o", "-", status=None)
        return f"main;burn {burnt(1000)}\n" in result.stdout

    def test_duration_ends_the_program_unless_it_is_to_be_kept(self):
        for flags in [], ["--keep-running"]:
            recorder, pid = self.start_counting("wait", "--duration", "0.7s", *flags)
            self.assertEqual(recorder.wait(TIMEOUT), 0)
            self.assertEqual(is_alive(pid), bool(flags))
            self.assertTrue(self.read("out.sonde").complete)
            self.assertTrue(self.has_counts("out.sonde"))

    def test_no_wait_leaves_a_child_running(self):
        script = "sleep 100 >/dev/null 2>&1 & echo $!"
        pid = int(self.count(["sh", "-c", script], "--no-wait").result.stdout)
        self.kill_afterwards(pid)
        self.assertTrue(is_alive(pid))

    def test_the_summary_names_the_dearest_function_and_options_come_from_a_file(self):
        (self.folder / "own.toml").write_text('[count]\nonly = ["once"]\noutput = "own.sonde"\n')
        result = self.sonde("count", "--config", "own.toml", *build("count/shapes.c"))
        self.assertIn("burn", result.stderr)
        self.assertEqual(result.stdout, "")
        self.assertEqual(self.read("own.sonde").cost("instructions", "burn"), burnt(100000))

    def test_source_is_kept_unless_it_is_not_wanted(self):
        shutil.copytree(Path(__file__).parents[1] / "programs/count", self.folder / "source")
        self.execute("gcc", "-O1", "-g", "-fno-inline", "source/shapes.c", "-o", "shapes")
        kept, bare = self.count(["./shapes"]), self.count(["./shapes"], "--no-source")
        shutil.rmtree(self.folder / "source")
        for recording, has_text in (kept, True), (bare, False):
            listing = self.sonde("report", recording.path, "--view", "lines", "--function", "worker").stdout
            self.assertEqual("burn(1)" in listing, has_text, listing)


class Refusals(CountCase):
    def refusal(self, *words, status):
        result = self.sonde("count", "-o", "out.sonde", *words, status=status)
        self.assertFalse((self.folder / "out.sonde").exists())
        return result.stderr

    def write_program(self, name, content, mode=0o755):
        (self.folder / name).write_bytes(content)
        (self.folder / name).chmod(mode)
        return f"./{name}"

    def test_programs_for_other_machines(self):
        true = Path(shutil.which("true")).read_bytes()
        narrow = self.write_program("narrow", true[:4] + b"\1" + true[5:])
        foreign = self.write_program("foreign", true[:18] + struct.pack("H", 183) + true[20:])
        self.assertIn("32-bit", self.refusal(narrow, status=125))
        self.assertIn("not an x86-64 program", self.refusal(foreign, status=125))
        self.assertIn("32-bit", self.refusal(self.write_program("script", b"#!./narrow\n"), status=125))

    @needs_root
    def test_a_setuid_program_is_refused_or_as_a_child_named(self):
        shutil.copy(shutil.which("true"), self.folder / "privileged")
        os.chown(self.folder / "privileged", 65534, 65534)
        (self.folder / "privileged").chmod(0o4755)
        self.assertIn("setuid", self.refusal("./privileged", status=125))
        self.assertIn("privileged ran natively", self.count(["sh", "-c", "./privileged"]).warnings["not-counted"])

    def test_commands_that_cannot_run(self):
        self.assertIn("command not found", self.refusal("no-such-command", status=127))
        self.assertIn("interpreter", self.refusal(self.write_program("lost", b"#!/no/such\n"), status=127))
        self.assertIn("Permission denied", self.refusal(self.write_program("plain", b"", 0o644), status=126))
        self.assertIn("cannot run", self.refusal(self.write_program("cut", b"\x7fELF\2"), status=126))
        self.assertIn("nothing to count", self.refusal(status=2))

    def test_a_script_without_an_interpreter_goes_to_the_shell(self):
        recording = self.count([self.write_program("bare", b'echo "$0 $1"\n'), "word"])
        self.assertEqual(recording.result.stdout, "./bare word\n")

    def test_impossible_options(self):
        self.assertIn("power of two", self.refusal("--D1", "30000,8,64", "true", status=2))
        self.assertIn("--LL", self.refusal("--LL", "big", "true", status=2))
        self.assertIn("256KiB", self.refusal("--code-cache", "1", "true", status=2))
        self.assertIn("--instr-atstart", self.refusal("--instr-atstart=maybe", "true", status=2))


if __name__ == "__main__":
    main()
