"""Memory beyond plain malloc: mapped pages, sampling, other allocators and resident memory."""

import re
import subprocess

from harness import ALLOCATORS, PROGRAMS, WORKLOADS, TestCase, build, main

M = 1 << 20
# What each function of page-calls.c has mapped at the peak.
PAGES = {
    "whole": 0,
    "rounded": 8192,
    "trimmed": 6 * M,
    "covered": 5 * M,
    "covering": 3 * M,
    "before_remap": 0,
    "grown": 12 * M,
    "shrunk": 2 * M,
    "by_break": 3 * M,
    "by_malloc": 40 * M,
    "in_thread": 11 * M,
    "last": 500 * M,
}
# The allocations of each function in sampled-sizes.cpp. They come to 200 MB.
SAMPLED = {
    "tiny": 5_000_000,
    "medium": 4000,
    "large": 100,
    "zeroed": 200_000,
    "aligned": 195_312,
    "resized": 150_000,
    "resized_array": 100_000,
    "by_new": 200_000,
    "by_new_array": 200_000,
    "in_thread": 200_000,
    "kept": 200_000,
    "first_of_pair": 390_625,
    "second_of_pair": 390_625,
}


class Pages(TestCase):
    def assert_pages(self, recording):
        found = {name: recording.cost("mapped", name, "total") for name in PAGES}
        self.assertEqual(found, PAGES)
        self.assertEqual(recording.cost("mapped", "kept_after_failures", "total"), 2 * M)
        self.assertEqual(recording.cost("mapped", "failures", "total"), 0)
        self.assertEqual(recording.cost("unfreed", "by_malloc"), 40 * M - 4096)

    def test_every_call(self):
        self.assert_pages(self.record(build("page-calls.c"), "--pages"))

    def test_attached(self):
        program = self.start_program(*build("page-calls.c"), "wait")
        with self.attached(program.pid, "--pages"):
            self.let_go_on(program)
        self.assert_pages(self.read("out.sonde"))
        self.assertEqual(program.communicate()[1], "")
        self.assertEqual(program.returncode, 0)

    def test_other_allocators_own_calls(self):
        for library in ALLOCATORS:
            with self.subTest(library):
                recording = self.record(build("mapped-pages.c"), "--pages", env={"LD_PRELOAD": library})
                self.assertEqual(recording.cost("mapped", "map_arena", "total"), 64 * M)
                self.assertGreaterEqual(recording.cost("mapped", "big_block", "total"), 32 * M)

    def test_with_a_sampled_heap(self):
        recording = self.record(build("mapped-pages.c"), "--pages", "--heap-sample", "512KiB")
        self.assertEqual(recording.cost("mapped", "map_arena", "total"), 64 * M)
        self.assertAlmostEqual(recording.cost("mapped", "big_block", "total"), 32 * M, delta=M / 4)


class Sampling(TestCase):
    def test_is_unbiased(self):
        for library in "", *ALLOCATORS:
            with self.subTest(library):
                command = build("sampled-sizes.cpp")
                recording = self.record(command, "--heap", "--heap-sample", 32768, env={"LD_PRELOAD": library})
                # Some 6,000 samples each: a standard error of 1.3% in bytes, and up to 1.9% in counts.
                for name, count in SAMPLED.items():
                    self.assertAlmostEqual(recording.cost("allocated", name, "total") / 2e8, 1, delta=0.07, msg=name)
                    self.assertAlmostEqual(recording.cost("allocations", name, "total") / count, 1, delta=0.1, msg=name)
                self.assertAlmostEqual(recording.cost("unfreed", "kept") / 1e8, 1, delta=0.1)
                self.assertEqual([name for name in SAMPLED if recording.cost("unfreed", name)], ["kept"])

    def test_many_brief_processes(self):
        script = 'for i in $(seq 200); do "$0"; done'
        recording = self.record(["sh", "-c", script, *build("heap-steps.c")], "--heap", "--heap-sample", 4096)
        self.assertAlmostEqual(recording.cost("allocated", "main") / (200 * 10000), 1, delta=0.25)

    def test_estimates_are_labelled(self):
        recording = self.record(build("mapped-pages.c"), "--heap", "--heap-sample", "512KiB")
        self.assertEqual(recording.cost("peak", "big_block"), 32 * M)
        self.assertIn("estimate", self.sonde("report", recording.path).stdout)
        self.assertNotIn("definite", recording.totals)


class Allocators(TestCase):
    def test_extended_calls(self):
        source = (PROGRAMS / "extended-calls.c").read_text()
        for macro, library in zip(("JEMALLOC", "TCMALLOC", "MIMALLOC"), ALLOCATORS):
            with self.subTest(library):
                ways = re.findall(r"^WAY\((\w+)", source.split(f"#ifdef {macro}")[1].split("#endif")[0], re.M)
                recording = self.record(build("extended-calls.c", f"-D{macro}", f"-l:{library}"), "--heap")
                found = {way: recording.cost("unfreed", f"by_{way}", "total") for way in ways}
                self.assertEqual({way: size for way, size in found.items() if size != 256}, {})
                self.assertEqual(recording.report()["processes"][0]["unknown_frees"], 0)

    def test_unknown_frees_are_counted_and_passed_on(self):
        recording = self.record(build("unknown-frees.c"), "--heap")
        self.assertEqual(recording.report()["processes"][0]["unknown_frees"], 3)
        self.assertEqual(recording.totals["unfreed"], 1000)


class Resident(TestCase):
    def test_mapped_and_untouched_memory(self):
        resident = self.record(build("mapped-pages.c"), "--heap").report()["resident"]
        self.assertAlmostEqual(resident["parts"]["mappings"] / (64 * M), 1, delta=0.05)
        self.assertLess(resident["parts"]["heap"] + resident["parts"]["overhead"], 3 * M)
        self.assertEqual(sum(resident["parts"].values()), resident["highest"])

    def test_a_freed_heap_is_not_blamed_on_the_allocator(self):
        recording = self.record(build("freed-heap.c"), "--heap")
        for view in "summary", "timeline":
            text = " ".join(self.sonde("report", recording.path, "--view", view).stdout.split())
            self.assertIn("overhead includes what was freed since", text)

    def test_workloads_add_up(self):
        with open(self.folder / "words.txt", "w") as words:
            self.execute("python3", WORKLOADS / "words.py", stdout=words)
        self.execute("g++", "-O2", "-pthread", WORKLOADS / "containers.cpp", "-o", "containers")
        for command in (
            ["/usr/bin/python3", WORKLOADS / "json_ast.py", 3],
            ["sqlite3", "-init", WORKLOADS / "orders.sql", ":memory:", ".quit"],
            ["./containers", 2, 20],
            ["g++", "-std=c++17", "-fsyntax-only", WORKLOADS / "templates.cpp"],
            ["xz", "-T1", "-6", "-c", "words.txt"],
        ):
            with self.subTest(command[0]):
                recording = self.record(command, "--heap", env={"PYTHONMALLOC": "malloc"}, stdout=subprocess.DEVNULL)
                self.assertLess(recording.resident_share("unexplained"), 0.1, recording.report()["resident"])


if __name__ == "__main__":
    main()
