"""`sonde stat` gives true counts or says that it has none, whatever the user may do."""

import json
import os
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

import harness
from harness import SONDE, TIMEOUT, build, needs_perf_events, needs_root

DEFAULT_EVENTS = ["task-clock", "context-switches", "cpu-migrations", "page-faults"]
DEFAULT_EVENTS += ["cycles", "instructions", "branches", "branch-misses"]
# Of counted-work.c.
OWN_FAULTS, KERNEL_FAULTS, SLEEPS = 8000, 4000, 400
HAS_PMU = any(Path("/sys/bus/event_source/devices").glob("cpu*"))


def spin():
    return build("many-threads.c", "-DONLY_COMPUTE")


def paranoia():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def event(answer, name):
    return next(row for row in answer["events"] if row["name"] == name)


def warnings(answer):
    return {warning["id"]: warning["text"] for warning in answer["warnings"]}


class StatCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.words, self.user = [SONDE, "stat"], {}

    def drop_privileges(self):
        self.user = self.unprivileged()
        self.words[-2] = self.user.pop("sonde", SONDE)

    def stat(self, *arguments, **options):
        return self.execute(*self.words, *arguments, **self.user, **options)

    def count(self, *arguments, **options):
        return json.loads(self.stat("--json", *arguments, **options).stderr)

    def start_work(self):
        program = self.start(*build("counted-work.c"), "wait", stdin=subprocess.PIPE, **self.user)
        self.next_line(program)
        return program

    def attach(self, program, *flags):
        """Returns once counting has begun."""
        counter = self.start(*self.words, "--json", "-o", "-", "-p", program.pid, *flags, **self.user)
        self.assertIn("until Ctrl-C", counter.stderr.readline())
        return counter

    def let_work(self, program):
        print(file=program.stdin, flush=True)
        self.assertEqual(self.next_line(program), "done")

    def answer_of(self, counter):
        stdout, stderr = counter.communicate(timeout=TIMEOUT)
        self.assertEqual(counter.returncode, 0, stderr)
        return json.loads(stdout)


class Counts:
    """What holds for every user, with or without perf events."""

    def assert_has_the_work(self, answer):
        self.assertAlmostEqual(answer["totals"]["page-faults"], OWN_FAULTS + KERNEL_FAULTS, delta=400)
        switches = event(answer, "context-switches")
        # /proc loses the last moments of the child, which ends.
        self.assertGreaterEqual(switches["values"][0], SLEEPS * (0.7 if switches["lower_bound"] else 0.95))
        self.assertLess(switches["values"][0], 10 * SLEEPS)

    def test_counts_all_threads_and_children_in_the_kernel_too(self):
        answer = self.count(*build("counted-work.c"))
        self.assertEqual([row["name"] for row in answer["events"]], DEFAULT_EVENTS)
        self.assert_has_the_work(answer)
        self.assertFalse(event(answer, "context-switches")["lower_bound"])

    def test_what_was_not_counted_has_no_figure(self):
        answer = self.count("-d", "true")
        text = self.stat("-d", "true").stderr
        self.assertEqual(len(answer["events"]), len(DEFAULT_EVENTS) + 4)
        for row in answer["events"]:
            self.assertEqual(row["name"] in answer["totals"], row["state"] == "counted")
            if row["state"] in ("unsupported", "not permitted"):
                self.assertRegex(text, rf"{row['state']} +{row['name']}\n")
        self.assertNotEqual(answer["totals"].get("instructions"), 0)

    def test_time_is_the_programs_own(self):
        answer = self.count("-e", "task-clock,task-clock:u", "-e", "task-clock:k", *spin())
        totals, times = answer["totals"], answer["times"]
        self.assertGreater(times["user"], 0.2e9)
        self.assertAlmostEqual(totals["task-clock"] / (times["user"] + times["system"]), 1, delta=0.3)
        self.assertEqual([totals["task-clock:u"], totals["task-clock:k"]], [times["user"], times["system"]])
        utilized = event(answer, "task-clock")["derived"]["value"]
        self.assertAlmostEqual(utilized, totals["task-clock"] / times["elapsed"], places=4)
        self.assertNotIn("counters-shed", warnings(answer))

    def test_each_run_is_counted_by_itself(self):
        answer = self.count("-r", "3", *build("counted-work.c"))
        values = event(answer, "page-faults")["values"]
        self.assertEqual((answer["runs"], len(values)), (3, 3))
        self.assertLess(max(values) - min(values), 100)
        self.assertAlmostEqual(answer["totals"]["page-faults"], sum(values) / 3, places=3)
        self.assertLess(answer["spread"]["page-faults"], 50)

    def test_a_child_that_outlives_the_command_is_counted(self):
        answer = self.count("sh", "-c", '(sleep 0.4; exec "$0") &', *build("counted-work.c"))
        self.assertGreater(answer["totals"]["page-faults"], OWN_FAULTS + KERNEL_FAULTS)

    def test_duration_counts_a_program_that_has_not_ended(self):
        script = '"$0" && touch worked && exec sleep 1000'
        answer = self.count("--duration", "3s", "sh", "-c", script, *build("counted-work.c"))
        if not (self.folder / "worked").exists():
            self.skipTest("the machine is too busy")
        self.assertGreater(answer["totals"]["page-faults"], OWN_FAULTS + KERNEL_FAULTS)
        self.assertGreaterEqual(answer["times"]["elapsed"], 3e9)

    def test_attaches_to_old_and_new_threads_until_ctrl_c(self):
        program = self.start_work()
        counter = self.attach(program)
        self.let_work(program)
        counter.send_signal(signal.SIGINT)
        self.assert_has_the_work(self.answer_of(counter))
        self.assertIsNone(program.poll())

    def test_work_before_the_attach_is_left_out(self):
        program = self.start_work()
        self.let_work(program)
        answer = self.count("-p", program.pid, "--duration", "100ms")
        self.assertLess(answer["totals"]["page-faults"], 10)
        self.assertLess(answer["totals"]["context-switches"], 10)
        self.assertEqual(answer["pid"], program.pid)

    def test_a_process_that_ends_gives_what_was_gathered(self):
        program = self.start_work()
        counter = self.attach(program)
        self.let_work(program)
        program.communicate(timeout=TIMEOUT)
        faults = event(self.answer_of(counter), "page-faults")
        self.assertGreater(faults["values"][0], 0 if faults["lower_bound"] else OWN_FAULTS + KERNEL_FAULTS)


@needs_root
@needs_perf_events
class AsRoot(Counts, StatCase):
    def test_modifiers_split_the_faults(self):
        answer = self.count("-e", "faults:u,faults:k,cs:u", *build("counted-work.c"))
        if "faults:k" not in answer["totals"]:
            self.skipTest("root lacks CAP_PERFMON")
        self.assertAlmostEqual(answer["totals"]["faults:u"], OWN_FAULTS, delta=400)
        self.assertAlmostEqual(answer["totals"]["faults:k"], KERNEL_FAULTS, delta=200)
        self.assertEqual(event(answer, "cs:u")["state"], "unsupported")

    @unittest.skipUnless(shutil.which("perf"), "perf is not installed")
    def test_agrees_with_perf(self):
        command = build("counted-work.c")
        theirs = self.execute("perf", "stat", "-x,", "-e", "page-faults", *command, status=None)
        if theirs.returncode != 0 or ":u" in theirs.stderr:
            self.skipTest("perf cannot count the kernel here")
        faults = self.count("-e", "page-faults", *command)["totals"]["page-faults"]
        self.assertAlmostEqual(faults, int(theirs.stderr.split(",")[0]), delta=30)


@needs_perf_events
class Unprivileged(Counts, StatCase):
    def setUp(self):
        super().setUp()
        if paranoia() != 2:
            self.skipTest("kernel.perf_event_paranoid is not 2")
        self.drop_privileges()

    def test_says_what_the_kernel_keeps_back(self):
        answer = self.count("-e", "migrations,faults:k,faults:u,faults", *build("counted-work.c"))
        self.assertEqual(list(answer["totals"]), ["faults:u", "faults"])
        self.assertAlmostEqual(answer["totals"]["faults:u"], OWN_FAULTS, delta=400)
        self.assertEqual(event(answer, "faults")["source"], "accounts")
        self.assertEqual(event(answer, "migrations")["state"], "not permitted")
        self.assertIn("migrations and faults:k", warnings(answer)["kernel-not-counted"])

    @needs_root
    def test_another_users_process_has_what_proc_shows(self):
        program = self.start("sleep", "1000")
        answer = self.count("-p", program.pid, "--duration", "10ms")
        self.assertIn("another user", warnings(answer)["perf-events-refused"])
        self.assertEqual(event(answer, "task-clock")["source"], "accounts")

    def test_a_program_that_sheds_its_counters_is_not_shown_as_idle(self):
        # As from a set-user-ID program, the kernel takes them off one that cannot be read.
        program = shutil.copy(spin()[0], self.folder)
        os.chmod(program, 0o111)
        for command, is_all_shed in ([program], True), (["sh", "-c", '"$0"; true', program], False):
            answer = self.count("-e", "task-clock,faults:u", *command)
            self.assertGreater(answer["totals"]["task-clock"], 0.2e9)
            if "counters-shed" not in warnings(answer):
                self.assertIn(Path("/proc/sys/fs/suid_dumpable").read_text(), "1\n")
            elif is_all_shed:
                self.assertEqual(event(answer, "faults:u")["state"], "not counted")
            else:
                self.assertTrue(event(answer, "faults:u")["lower_bound"])


class WithoutPerfEvents(Counts, StatCase):
    def setUp(self):
        super().setUp()
        self.words = [*build("without-perf-events.c"), *self.words]
        self.drop_privileges()

    def test_says_why_and_where_the_figures_are_from(self):
        text = self.stat("true").stderr
        self.assertRegex(text, r"page-faults .*\(from rusage\)")
        self.assertRegex(text, r"not permitted +cycles")
        self.assertIn("seccomp", text)
        self.assertIn("--cap-add PERFMON", text)


@needs_perf_events
class Hardware(StatCase):
    def test_a_missing_counter_is_unsupported(self):
        if HAS_PMU:
            self.skipTest("the machine has a PMU")
        answer = self.count("-e", "cycles,r01c2,LLC-loads,task-clock", "true")
        self.assertEqual([row["state"] for row in answer["events"]], ["unsupported"] * 3 + ["counted"])

    def count_loop(self, events):
        answer = self.count("-e", ",".join(events), *spin())
        if "instructions:u" not in answer["totals"]:
            self.skipTest("the machine has no hardware counters")
        return answer

    def test_ratios_follow_from_the_counts(self):
        answer = self.count_loop(["cycles:u", "instructions:u", "branches:u"])
        totals = answer["totals"]
        self.assertGreater(totals["instructions:u"], max(1e7, totals["branches:u"]))
        per_cycle = event(answer, "instructions:u")["derived"]["value"]
        self.assertAlmostEqual(per_cycle, totals["instructions:u"] / totals["cycles:u"], places=4)

    def test_more_events_than_counters_are_scaled_and_marked(self):
        # Each spelling takes a counter of its own.
        spellings = ["instructions:" + "u" * n for n in range(1, 25)]
        answer = self.count_loop(spellings)
        self.assertIn("multiplexed", warnings(answer))
        scaled = [row["values"][0] for row in answer["events"] if 0.1 < row.get("running", 0) < 1]
        self.assertLess(max(scaled), 2 * min(scaled))


class TheProgram(StatCase):
    def test_keeps_its_streams_in_every_run(self):
        result = self.stat("-r", "2", "sh", "-c", 'read line; echo "$line"', stdin="one\ntwo\n")
        self.assertEqual(result.stdout, "one\ntwo\n")
        self.assertIn("(mean of 2 runs)", result.stderr)
        self.assertRegex(result.stderr, r"ms +elapsed +\+-\d+\.\d\d%")

    def test_gets_no_descriptor_of_sondes(self):
        command = "ls", "/proc/self/fd"
        self.assertEqual(self.stat("-o", "out", *command).stdout, self.execute(*command).stdout)

    def test_gives_its_exit_status(self):
        self.assertEqual(self.count("sh", "-c", "exit 7", status=7)["status"], 7)
        self.assertIn("command-failed", warnings(self.count("sh", "-c", "kill -9 $$", status=137)))
        self.assertIn("command not found", self.stat("no-such-program", status=127).stderr)
        self.stat(self.folder, status=126)

    def test_one_failed_run_is_not_hidden(self):
        answer = self.count("-r", "3", "sh", "-c", "test -e ran || { touch ran; exit 3; }", status=3)
        self.assertIn("1 of 3 runs", warnings(answer)["command-failed"])

    def test_gets_a_signal_and_that_ends_the_runs(self):
        counter = self.start(*self.words, "--json", "-r", "5", *build("takes-signals.c"), stdin=subprocess.PIPE)
        self.next_line(counter)
        counter.send_signal(signal.SIGTERM)
        self.assertEqual(self.next_line(counter), "15")
        stdout, stderr = counter.communicate(timeout=TIMEOUT)
        self.assertEqual((counter.returncode, stdout), (5, ""))
        self.assertIn("run 1 of 5 was interrupted", warnings(json.loads(stderr))["fewer-runs"])

    def test_its_errors_stay_apart_from_a_file(self):
        result = self.stat("--json", "-o", "out.json", "sh", "-c", "echo oh >&2")
        self.assertEqual(result.stderr, "oh\n")
        self.assertIn("task-clock", json.loads((self.folder / "out.json").read_text())["totals"])

    def test_is_not_run_after_a_mistake(self):
        mistakes = {
            ("-e", "cylces"): "Did you mean cycles?",
            ("-e", "cycles:x"): "unknown modifier",
            ("-e", "cycles,"): "empty name",
            ("-r", "0"): "--repeat",
            ("-r", "2", "--no-wait"): "--no-wait",
            ("-p", "1"): "not both",
            ("--duration", "soon"): "--duration",
            ("-o", "no/such/folder"): "no/such/folder",
        }
        for flags, text in mistakes.items():
            with self.subTest(flags):
                self.assertIn(text, self.stat(*flags, "touch", "ran", status=2).stderr)
        self.assertFalse((self.folder / "ran").exists())
        self.assertIn("nothing to count", self.stat(status=2).stderr)
        self.assertIn("no such process", self.stat("-p", 2**31 - 1, status=125).stderr)


if __name__ == "__main__":
    harness.main()
