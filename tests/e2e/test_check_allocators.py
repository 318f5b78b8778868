"""`sonde check` takes over the allocators that it can serve whole, and lets the others run."""

from checked_case import CheckedCase, not_for_peer
from harness import build, main, marked_line

SOURCE = "check/own-allocator.cpp"
OVERRUN = "invalid-write", marked_line(SOURCE, "overrun")
MISMATCH = "mismatched-free", marked_line(SOURCE, "mismatch")
MIMALLOC = "-DMIMALLOC", "-l:libmimalloc.so.2"


@not_for_peer
class OwnAllocators(CheckedCase):
    def assert_finds(self, options, errors, own_calls, *flags, is_seen=True):
        recording = self.check(build(SOURCE, *options), *flags, status=int(bool(errors)))
        found = [
            (error["kind"], next(frame["line"] for frame in error["stack"] if frame["function"] == "main"))
            for error in recording.report()["errors"]
        ]
        self.assertCountEqual(found, errors)
        self.assertEqual(int(recording.result.stdout), own_calls)
        self.assertEqual("heap-not-visible" not in recording.warnings, is_seen, recording.warnings)

    def test_the_cpp_library_linked_in(self):
        for option in "-static-libstdc++", "-static-pie":
            with self.subTest(option):
                self.assert_finds([option], [OVERRUN, MISMATCH], 0)

    def test_a_replaced_operator_runs_and_serves_the_other_forms(self):
        for options in [], ["-static"]:
            with self.subTest(options):
                self.assert_finds(["-DNEW_ONLY", *options], [OVERRUN], 2)

    def test_a_wrapper_runs(self):
        self.assert_finds(["-DWRAPPER"], [OVERRUN], 3)

    def test_an_allocator_is_taken_over(self):
        self.assert_finds(["-DBUMP"], [OVERRUN, MISMATCH], 0)
        declining = "--soname-synonyms=somalloc=nouserintercepts"
        self.assert_finds(["-DBUMP"], [], 3, declining, is_seen=False)

    def test_a_stripped_allocator_runs_unless_it_is_named(self):
        self.assert_finds(["-DBUMP", "-s"], [], 3, is_seen=False)
        recording = self.check(build(SOURCE, "-DBUMP", "-s"), "--soname-synonyms=somalloc=NONE", status=1)
        self.assertEqual([error["kind"] for error in recording.report()["errors"]], [OVERRUN[0], MISMATCH[0]])

    def test_no_block_crosses_to_mimallocs_own_heap(self):
        self.assert_finds(MIMALLOC, [OVERRUN], 0)
        self.assert_finds([*MIMALLOC, "-DUNSERVED"], [], 0, is_seen=False)


if __name__ == "__main__":
    main()
