"""What `sonde check` says of the blocks and descriptors that a program leaves, and what it suppresses."""

import re

from checked_case import CheckedCase, errors_in, lines_in, not_for_peer
from harness import SONDE, build, main, marked_line

SOURCE = "check/leaks.cpp"


@not_for_peer
class Leaks(CheckedCase):
    def leave(self, way, *flags, status=1):
        words = "check", *self.mode, "-o", "out.sonde", *flags, "--", *build(SOURCE), way
        recording = self.read("out.sonde")
        recording.result = self.sonde(*words, status=status)
        return recording, recording.result.stderr

    def assert_says(self, text, *phrases):
        for phrase in phrases:
            self.assertIn(phrase, text)

    def test_the_four_kinds(self):
        recording, text = self.leave("kinds", "--show-leak-kinds=all")
        self.assert_says(
            text,
            "in use at exit: 1,296 bytes in 5 blocks",
            "64 bytes in 2 blocks are indirectly lost in loss record 1 of 4",
            "96 (32 direct, 64 indirect) bytes in 1 blocks are definitely lost in loss record 2 of 4",
            "200 bytes in 1 blocks are possibly lost in loss record 3 of 4",
            "1,000 bytes in 1 blocks are still reachable in loss record 4 of 4",
            "1 errors from 1 contexts",
        )
        self.assertEqual(lines_in(errors_in(text)[0], "leaks.cpp")[0], marked_line(SOURCE, "node"))
        self.assertEqual(recording.leaks("lose_a_list"), {"definite": 32, "indirect": 64})
        self.assertEqual(recording.leaks("keep_some"), {"possible": 200, "reachable": 1000})

    def test_heuristics(self):
        for heuristics, possible in ("all", 0), ("newarray", 16), ("multipleinheritance", 32):
            recording, _ = self.leave("layouts", f"--leak-check-heuristics={heuristics}", status=0)
            self.assertEqual(recording.totals["possible"], possible, heuristics)

    def test_only_live_threads_hold_blocks(self):
        recording, _ = self.leave("threads")
        self.assertEqual(recording.leaks("hold"), {"reachable": 77})
        self.assertEqual((recording.totals["definite"], recording.totals["possible"]), (300, 0))

    def test_requested_searches_show_what_has_grown(self):
        recording, text = self.leave("ask")
        changes = re.findall(r"(\d+) \(\+(\d+)\) bytes in (\d) \(\+1\) blocks are definitely", text)
        self.assertEqual(changes, [("10", "10", "1"), ("30", "20", "2")])
        self.assertEqual(recording.result.stdout, "30 0 0 2\n")

    def test_a_fork_reports_only_its_own_blocks(self):
        recording, text = self.leave("fork")
        self.assertEqual(re.findall(r"(\d+) bytes in 1 blocks are definitely", text), ["11", "100"])
        self.assertEqual(recording.totals["definite"], 111)

    def test_a_fork_counts_only_its_own_blocks(self):
        words = "check", *self.mode, "-o", "out.sonde", "--", *build("check/inherited-blocks.c")
        self.assert_says(self.sonde(*words).stderr, "13 allocs, 13 frees, 1,021 bytes")

    def test_a_folder_that_cannot_be_written_to(self):
        result = self.execute("sh", "-c", 'cd /proc && exec "$@"', "sh", SONDE, "check", *self.mode, "true")
        self.assert_says(result.stderr, "no recording is kept", "ERROR SUMMARY: 0 errors")

    def test_a_signal_is_followed_by_a_search(self):
        _, text = self.leave("signal", status=128 + 15)
        self.assert_says(text, "SIGTERM", "main (leaks.cpp:", "definitely lost: 50 bytes")

    def test_a_killed_process_keeps_its_counts_and_is_not_called_clean(self):
        recording, text = self.leave("kill", status=128 + 9)
        self.assert_counts(recording, 5)
        self.assert_says(text, "5 errors from 1 contexts", "it was killed")
        self.assertNotIn("no leaks", text)

    def test_descriptors(self):
        _, text = self.leave("descriptors", "--track-fds=yes", status=0)
        self.assert_says(text, "5 open (3 std)", "Open file descriptor 3: /dev/null", "Open AF_INET socket 4")
        self.assertIn(marked_line(SOURCE, "open"), lines_in(text, "leaks.cpp"))

    def test_generated_suppressions_suppress(self):
        _, text = self.leave("kinds", "--gen-suppressions=all")
        (self.folder / "own.supp").write_text("".join(re.findall(r"(?ms)^\{.*?^\}\n", text)))
        recording, text = self.leave("kinds", "--suppressions=own.supp", "-s", status=0)
        self.assert_says(text, "suppressed: 232 bytes in 2 blocks", "own.supp:2")
        self.assertEqual(recording.leaks("keep_some"), {"reachable": 1000})

    def test_a_bad_suppression_stops_the_command(self):
        (self.folder / "own.supp").write_text("{\nname\nMemcheck:Leak\nmain\n}\n")
        self.assertIn("own.supp:4: ", self.leave("kinds", "--suppressions=own.supp", status=2)[1])


if __name__ == "__main__":
    main()
