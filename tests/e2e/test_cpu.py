"""CPU samples: their shares, their stacks and their names."""

import os
import re
import resource
import shutil
from pathlib import Path

from harness import WORKLOADS, TestCase, build, main, marked_line, needs_perf_events


# Repeats spread a slow spell of the machine over all three of its functions.
REPEAT = 'for i in 1 2 3 4 5 6 7 8; do "$0"; done'


@needs_perf_events
class Shares(TestCase):
    def assert_one_two_three(self, recording):
        for function, sixths in ("one_share", 1), ("two_shares", 2), ("three_shares", 3):
            self.assertAlmostEqual(recording.share("cpu", function), sixths / 6, delta=0.08, msg=function)

    def test_with_and_without_the_heap(self):
        for flags in [], ["--cpu"]:
            with self.subTest(flags):
                recording = self.record(["sh", "-c", REPEAT, *build("three-loops.c")], *flags)
                self.assert_one_two_three(recording)
                self.assertEqual("allocations" in recording.totals, not flags)
                self.assertNotIn("few-samples", recording.warnings)

    def test_a_thread_that_starts_one_for_each_request(self):
        recording = self.record(build("thread-per-request.c"), "--cpu")
        self.assertAlmostEqual(recording.cost("cpu", "parse", "total") / int(recording.result.stdout), 1, delta=0.3)
        cut = [stack for stack, _ in recording.stacks("cpu") if stack[0] == "[truncated]" and "clone" in stack[1]]
        self.assertEqual(cut, [])

    def test_unprivileged_user(self):
        command = ["sh", "-c", REPEAT + '; "$1"', *build("three-loops.c"), *build("heap-steps.c")]
        recording = self.record(command, **self.unprivileged())
        self.assert_one_two_three(recording)
        self.assertEqual(recording.cost("unfreed", "inner"), 8000)

    def test_total_is_the_time_used_at_any_frequency(self):
        for frequency in 200, 3000:
            with self.subTest(frequency):
                recording = self.record(build("many-threads.c", "-DONLY_COMPUTE"), "--cpu", "-F", frequency)
                self.assertAlmostEqual(recording.cost("cpu", "compute", "total") / 0.6e9, 1, delta=0.2)
                self.assertAlmostEqual(recording.totals["samples"] / (0.6 * frequency), 1, delta=0.3)

    def test_system_time_counts(self):
        command = 'dd if=/dev/zero of=/dev/null bs=1M count=20000 2>&1; times'
        for name, options in ("same user", {}), ("unprivileged", self.unprivileged()):
            with self.subTest(name):
                recording = self.record(["bash", "-c", command], "--cpu", **options)
                used = sum(map(float, re.findall(r"0m([\d.]+)s", recording.result.stdout)))
                self.assertAlmostEqual(recording.totals["cpu"] / 1e9 / used, 1, delta=0.25)
                in_kernel = sum(row["self"] for row in recording.report("cpu")["functions"] if "kernel" in row["module"])
                self.assertGreater(in_kernel / recording.totals["cpu"], 0.7)

    def test_system_time_counts_when_parent_and_child_share_a_cpu(self):
        command = "dd if=/dev/zero of=/dev/null bs=1M count=2000 2>&1; times"
        options = self.unprivileged()
        one_cpu = "taskset", "-c", min(os.sched_getaffinity(0))
        for _ in range(10):
            recording = self.record(["bash", "-c", command], "--cpu", under=one_cpu, **options)
            used = sum(map(float, re.findall(r"0m([\d.]+)s", recording.result.stdout)))
            self.assertGreater(recording.totals["cpu"] / 1e9 / used, 0.8)

    def test_a_brief_run_in_the_kernel_has_the_kernels_names(self):
        if os.geteuid() != 0 or Path("/proc/kallsyms").read_text().startswith("0" * 16):
            self.skipTest("the kernel's addresses are hidden")
        recording = self.record(["dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=2000"], "--cpu", "-F", 2000)
        if "timer-sampler" in recording.warnings:
            self.skipTest("perf events are refused")
        self.assertLess(recording.cost("cpu", "[kernel]", "self") / recording.totals["cpu"], 0.2)

    def test_threads(self):
        recording = self.record(build("many-threads.c", "-DONLY_COMPUTE"))
        self.assertAlmostEqual(recording.share("cpu", "heavy", "total"), 0.75, delta=0.08)
        named = recording.report("cpu", "--thread", "light")["total"]
        self.assertAlmostEqual(named / recording.totals["cpu"], 0.25, delta=0.08)

    def test_own_cost_is_not_the_programs(self):
        recording = self.record([*build(WORKLOADS / "pairs.c"), 3 * 10**6])
        self.assertEqual([row for row in recording.report("cpu")["functions"] if "sonde" in row["module"]], [])
        self.assertGreater(recording.whole_share("cpu"), 0.98)

    def test_few_samples_are_mentioned(self):
        self.assertIn("few-samples", self.record(["true"]).warnings)

    def test_deep_stack_is_whole_or_said_to_be_cut(self):
        recording = self.record(build("deep-frames.c"), "--cpu", "--duration", "0.4s")
        self.assertGreater(recording.share("cpu", "descend"), 0.9)
        is_cut = recording.share("cpu", "[truncated]", "total") > 0.01
        self.assertEqual("truncated-stacks" in recording.warnings, is_cut)

    def test_no_locked_memory(self):
        def forbid_locking():
            resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0))

        command = ["sh", "-c", '"$0"; "$1"', *build("three-loops.c"), *build("heap-steps.c")]
        recording = self.record(command, preexec_fn=forbid_locking, **self.unprivileged())
        self.assertEqual(recording.cost("unfreed", "inner"), 8000)
        # The kernel allows each user a little beyond the limit, unless other programs have it all.
        if "lock" not in recording.result.stderr:
            self.assertGreater(recording.cost("samples", "three_shares"), 10)


@needs_perf_events
class Names(TestCase):
    def test_inlined_frames(self):
        for compiler, *flags in (
            ["g++"],
            ["g++", "-gdwarf-4", "-gz", "-fuse-ld=gold"],
            ["g++", "-fuse-ld=mold"],
            ["g++", "-static", "-gsplit-dwarf"],
            ["clang++", "-gdwarf-5", "-fuse-ld=lld"],
        ):
            with self.subTest(compiler=compiler, flags=flags):
                recording = self.record(build("inlined.cpp", *flags, compiler=compiler), "--cpu")
                self.assertGreater(recording.share("cpu", "hashing::mix"), 0.9)
                inlined = recording.through("cpu", "main", "hashing::digest", "hashing::mix")
                self.assertGreater(inlined / recording.totals["cpu"], 0.9)
                self.assertGreater(recording.whole_share("cpu"), 0.98)

    def test_rust(self):
        recording = self.record(build("tables.rs"))
        self.assertGreater(recording.share("cpu", "tables::mix", "total"), 0.8)
        self.assertGreater(recording.share("cpu", "tables::main", "total"), 0.9)
        self.assertEqual(recording.cost("unfreed", "tables::build_table", "total"), 800000)
        summary = self.sonde("report", recording.path).stdout
        self.assertRegex(summary, rf"build_table +tables\.rs:{marked_line('tables.rs')}\b")

    def test_unloaded_and_deleted_library(self):
        command = [shutil.copy(file, self.folder) for file in build("unloaded-plugin.c")]
        recording = self.record(["sh", "-c", '"$0" "$1"; rm "$0" "$1"', *command])
        self.assertGreater(recording.share("cpu", "plugin_work"), 0.7)
        self.assertEqual(recording.cost("unfreed", "plugin_work"), 123456)

    def test_libraries_that_take_the_same_address(self):
        first, second = (
            build("plugins-in-turn.c", "-shared", "-fPIC", f"-DPLUGIN={name}", f"-DSIZE={size}")[0]
            for name, size in (("first", 1000), ("second", 3000))
        )
        recording = self.record([*build("plugins-in-turn.c"), first, second, second, first, second])
        self.assertEqual(recording.through("unfreed", "main", "entry", "first"), 2000)
        self.assertEqual(recording.through("unfreed", "main", "entry", "second"), 9000)
        self.assertAlmostEqual(recording.share("cpu", "second"), 0.6, delta=0.2)
        self.assertGreater(recording.whole_share("cpu"), 0.98)

    def test_stripped_program_and_its_debug_file(self):
        shutil.copy(build("heap-steps.c")[0], self.folder / "app")
        self.execute("sh", "-c", "objcopy --only-keep-debug app app.debug && strip app")
        stripped = self.record(["./app"], "--heap")
        self.assertIn("-g", stripped.result.stderr)
        self.assertIn("missing-symbols", stripped.warnings)
        self.assertRegex(stripped.report("peak")["functions"][0]["name"], r"^app\+0x[0-9a-f]+$")
        self.execute("objcopy", "--add-gnu-debuglink=app.debug", "app")
        self.assertEqual(self.record(["./app"], "--heap").cost("peak", "inner"), 8000)


@needs_perf_events
class RealPrograms(TestCase):
    def assert_whole(self, recording):
        self.assertGreater(recording.whole_share("cpu"), 0.98)
        self.assertGreater(recording.whole_share("allocations"), 0.999)
        self.assertNotIn("lost-events", recording.warnings)

    def test_python(self):
        command = "/usr/bin/python3", WORKLOADS / "json_ast.py", 3
        self.assert_whole(self.record(command, env={"PYTHONMALLOC": "malloc"}))

    def test_sqlite(self):
        self.assert_whole(self.record(["sqlite3", "-init", WORKLOADS / "orders.sql", ":memory:", ".quit"]))

    def test_compiler_and_what_it_builds(self):
        compiling = self.record(["g++", "-O2", "-g", "-pthread", WORKLOADS / "containers.cpp", "-o", "containers"])
        self.assert_whole(compiling)
        self.assertGreater(compiling.report("allocations", "--process", "cc1plus")["total"], 100000)

        recording = self.record(["./containers", 2, 20])
        self.assert_whole(recording)
        summary = self.sonde("report", recording.path).stdout
        self.assertRegex(summary, r"build_tree.*containers\.cpp:\d+")
        self.assertLessEqual(len(summary.splitlines()), 70)
        self.assertLessEqual(max(map(len, summary.splitlines())), 120)


if __name__ == "__main__":
    main()
