"""What `sonde check` knows of system calls: their buffers, their arguments and their descriptors."""

import re

from checked_case import CheckedCase, lines_in, not_for_peer
from harness import PROGRAMS, build, main, marked_line

CALLS, DESCRIPTORS = "check/system-calls.c", "check/descriptors.c"


class Addresses(CheckedCase):
    @not_for_peer
    def test_right_calls_are_clean(self):
        result = self.check(build("check/system-call-sweep.c")).result
        self.assertEqual((result.stdout, result.stderr), ("ok\n", ""))

    def test_bad_buffers(self):
        self.assert_scenarios(CALLS, "short_buffers", "bad_texts_and_vectors", "unmapped_buffers")


class Definedness(Addresses):
    mode = []

    def test_undefined_inputs(self):
        self.assert_scenarios(CALLS, "undefined_buffers", "undefined_arguments", "only_what_was_written_is_defined")


class Descriptors(CheckedCase):
    def first_lines(self, output):
        """For each descriptor that is listed as open, the program's line that made it."""
        entries = re.split(r"Open (?:file descriptor|\w+ socket) ", output)[1:]
        return [lines[0] for entry in entries if (lines := lines_in(entry, "descriptors.c"))]

    @not_for_peer
    def test_those_left_open(self):
        lines = (PROGRAMS / DESCRIPTORS).read_text().splitlines()
        marks = [(number, re.search(r"// ((?:open ?)+)$", line)) for number, line in enumerate(lines, 1)]
        wanted = [number for number, found in marks if found for _ in found[1].split()]
        result = self.check(build(DESCRIPTORS), "--track-fds=yes", status=None).result
        self.assertCountEqual(self.first_lines(result.stderr), wanted, result.stderr)

    @not_for_peer
    def test_use_after_close(self):
        recording = self.check([*build(DESCRIPTORS), "misuse"], "--track-fds=yes", status=1)
        lines = [marked_line(DESCRIPTORS, mark) for mark in ("again", "closed", "opened", "used", "closed", "opened")]
        self.assertEqual(lines_in(recording.result.stderr, "descriptors.c"), lines, recording.result.stderr)
        self.check([*build(DESCRIPTORS), "misuse"], status=0)


if __name__ == "__main__":
    main()
