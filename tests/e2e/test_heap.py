"""The heap's figures are exact, and every block has the right stack."""

import collections
import re

from harness import ALLOCATORS, WORKLOADS, TestCase, build, main, plain_name

FORMS_OF_NEW = [
    form + ending
    for form in ("plain", "sized", "quiet", "aligned", "aligned_sized", "aligned_quiet")
    for ending in ("", "_array")
]
# For each by_NAME in malloc-family.c: allocations, bytes allocated and bytes kept.
MALLOC_FAMILY = {
    "malloc": (1, 101, 101),
    "empty_malloc": (1, 0, 0),
    "huge_malloc": (1, 50000000, 50000000),
    "calloc": (1, 102, 102),
    "realloc_of_null": (1, 103, 103),
    "growing_realloc": (2, 300004, 300000),
    "shrinking_realloc": (2, 1010, 10),
    "realloc_to_nothing": (1, 104, 0),
    "reallocarray": (1, 105, 105),
    "aligned_alloc": (1, 128, 128),
    "memalign": (1, 106, 106),
    "valloc": (1, 107, 107),
    "pvalloc": (1, 4096, 4096),
    "strdup": (1, 9, 9),
    "posix_memalign": (1, 108, 108),
    "failed_realloc": (1, 109, 109),
    "failures": (0, 0, 0),
}


def figures(recording, function, column="self"):
    return tuple(recording.cost(metric, function, column) for metric in ("allocations", "allocated", "unfreed"))


class Exact(TestCase):
    def test_totals_and_stacks(self):
        for flags in [], ["--heap"]:
            with self.subTest(flags):
                recording = self.record(build("heap-steps.c"), *flags)
                wanted = {"allocations": 13, "allocated": 20000, "peak": 20000, "unfreed": 10000, "temporary": 0}
                self.assertEqual({metric: recording.totals[metric] for metric in wanted}, wanted)
                self.assertEqual(recording.through("unfreed", "main", "outer", "inner"), 4000)
                self.assertEqual(recording.cost("peak", "main"), 10000)
                self.assertEqual(recording.whole_share("allocations"), 1)
                self.assertNotIn("heap-not-visible", recording.warnings)

    def test_brief_peak_and_temporaries(self):
        recording = self.record(build("brief-peak.c"), "--heap")
        self.assertEqual({stack[-1]: v for stack, v in recording.stacks("peak")}, {"base": 100000, "spike": 1000000})
        temporaries = {stack[-1]: v for stack, v in recording.stacks("temporary")}
        self.assertEqual(temporaries, {"churn": 200000, "spike": 1, "runner_up": 1})

    def test_malloc_family(self):
        recording = self.record(build("malloc-family.c"), "--heap")
        self.assertEqual({way: figures(recording, f"by_{way}", "total") for way in MALLOC_FAMILY}, MALLOC_FAMILY)
        self.assertEqual(recording.cost("allocations", "by_reallocarray"), 1)
        self.assertEqual(self.record([*build("malloc-family.c"), "free"], "--heap").totals["unfreed"], 0)

    def test_every_form_of_new_and_delete(self):
        variants = {"libstdc++": [], "static libstdc++": ["-static-libstdc++"]}
        variants |= {name: ["-Wl,--no-as-needed", f"-l:{name}"] for name in ALLOCATORS}
        for name, flags in variants.items():
            with self.subTest(name):
                recording = self.record(build("new-forms.cpp", *flags), "--heap")
                found = {form: figures(recording, form) for form in FORMS_OF_NEW}
                self.assertEqual(found, dict.fromkeys(FORMS_OF_NEW, (2, 256, 128)))

    def test_preloaded_allocators(self):
        for library in ALLOCATORS:
            with self.subTest(library):
                recording = self.record(build("heap-steps.c"), "--heap", env={"LD_PRELOAD": library})
                self.assertEqual(figures(recording, "inner"), (2, 8000, 8000))
                self.assertEqual(figures(recording, "main"), (10, 10000, 0))

    def test_before_and_after_main(self):
        _, library = build("outside-main.c")
        recording = self.record(build("outside-main.c", "-Wl,--no-as-needed", library), "--heap")
        stages = "before_libraries library_start program_start exit_handler program_end library_end".split()
        self.assertEqual([recording.cost("allocated", stage) for stage in stages], [1, 2, 3, 4, 5, 6])
        self.assertEqual(recording.cost("unfreed", "library_start"), 0)

    def test_blocks_cross_threads(self):
        recording = self.record(build("handover.c"), "--heap")
        self.assertEqual(figures(recording, "make"), (1000000, 24000000, 0))
        self.assertEqual(figures(recording, "grow"), (1000000, 200000000, 0))
        # Eight slots and four threads hold 12 blocks at most. Events out of order would show more.
        self.assertLessEqual(recording.cost("peak", "make") + recording.cost("peak", "grow"), 12 * 200)

    def test_agrees_with_memcheck(self):
        query = "WITH n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 3000) SELECT group_concat(i * 0.5) FROM n"
        command = "sqlite3", "-init", "/dev/null", ":memory:", query
        log = self.execute("valgrind", "--undef-value-errors=no", "--run-libc-freeres=no", *command).stderr
        wanted = re.search(r"exit: ([\d,]+) bytes.*\n.*usage: ([\d,]+) allocs, .* frees, ([\d,]+) bytes", log).groups()
        totals = self.record(command, "--heap").totals
        self.assertEqual(tuple(f"{totals[metric]:,}" for metric in ("unfreed", "allocations", "allocated")), wanted)

    def test_file_does_not_grow_with_the_events(self):
        recording = self.record([*build(WORKLOADS / "pairs.c"), 10**7], "--heap")
        self.assertEqual([recording.cost("temporary", f"place_{n}") for n in range(10)], [10**6] * 10)
        self.assertLess(recording.path.stat().st_size, 500000)


class Stacks(TestCase):
    def test_twin_callers(self):
        recording = self.record(build("twin-callers.c"), "--heap")
        self.assertEqual(recording.through("allocations", "left", "middle"), 1000)
        self.assertEqual(recording.through("allocations", "right", "middle"), 3000)

    def test_agree_with_backtrace(self):
        for compiler, *flags in ["gcc"], ["gcc", "-O0"], ["gcc", "-fno-pie", "-no-pie"], ["clang", "-fuse-ld=lld"]:
            with self.subTest(compiler=compiler, flags=flags):
                recording = self.record(build("random-stacks.c", *flags, compiler=compiler), "--heap")
                wanted, found = collections.Counter(), collections.Counter()
                for *steps, size in map(str.split, recording.result.stdout.splitlines()):
                    wanted[" ".join(steps)] += int(size)
                for stack, size in recording.stacks("allocated"):
                    if stack[-1] == "step_allocate":
                        found[" ".join(plain_name(name) for name in stack if name.startswith("step_"))] += size
                self.assertGreater(len(wanted), 1000)
                self.assertEqual([stack for stack in wanted | found if wanted[stack] != found[stack]][:5], [])
                self.assertEqual(recording.whole_share("allocations"), 1)


class Unseen(TestCase):
    def test_built_in_allocator(self):
        self.assertIn("alloc", self.record(build("own-allocator.c"), "--heap").warnings["heap-not-visible"])

    def test_memory_outside_the_heap(self):
        recording = self.record(build("mapped-arena.c"), "--heap")
        self.assertIn("explains little", recording.warnings["unexplained-memory"])
        self.assertIn("explains little", recording.result.stderr)


if __name__ == "__main__":
    main()
