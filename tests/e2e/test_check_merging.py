"""Which errors `sonde check` takes for one, how many it shows, and Memcheck's own suppressions."""

import re
import shutil
import signal
import unittest

from checked_case import CheckedCase, errors_in, lines_in, not_for_peer
from harness import TIMEOUT, build, main, marked_line

SOURCE = "check/repeats.c"


@not_for_peer
class Merging(CheckedCase):
    def test_one_error_for_each_of_the_users_lines(self):
        recording = self.check(build(SOURCE), status=1)
        lines = [lines_in(error, "repeats.c")[0] for error in errors_in(recording.result.stderr)]
        marks = "unrolled", "first", "second", "thread", "call"
        self.assertEqual(lines, [marked_line(SOURCE, mark) for mark in marks])
        counts = {error["stack"][0]["function"]: error["count"] for error in recording.report()["errors"]}
        self.assertEqual(counts["main"], 10)

    def test_errors_beyond_the_limit_are_counted(self):
        text = self.sonde("check", *self.mode, "--", *build(SOURCE), "many", status=1).stderr
        self.assertEqual(len(errors_in(text)), 1000)
        self.assertIn("--error-limit=no", text)
        self.assertIn("1010 errors from 1000 contexts", text.replace(",", ""))

    @unittest.skipUnless(shutil.which("valgrind"), "Valgrind is not installed")
    def test_memchecks_suppressions_suppress(self):
        text = self.execute("valgrind", "-q", *self.mode, "--gen-suppressions=all", *build(SOURCE)).stderr
        (self.folder / "own.supp").write_text("".join(re.findall(r"(?ms)^\{.*?^\}\n", text)))
        self.assertEqual(self.check(build(SOURCE), "--suppressions=own.supp").result.stderr, "")

    def test_its_own_suppressions_cover_what_it_would_merge(self):
        text = self.check(build(SOURCE), "--gen-suppressions=all", status=1).result.stderr
        (self.folder / "own.supp").write_text("".join(re.findall(r"(?ms)^\{.*?^\}\n", text)))
        self.assertEqual(self.check(build(SOURCE), "--suppressions=own.supp").result.stderr, "")

    def test_ctrl_c_ends_a_stopped_program(self):
        checker = self.start(*self.checker("--stop-on-error"), *build(SOURCE))
        command = next(line for line in checker.stderr if "gdb " in line)
        self.kill_afterwards(int(command.split()[-1]))
        checker.send_signal(signal.SIGINT)
        self.assertEqual(checker.wait(TIMEOUT), 1)


if __name__ == "__main__":
    main()
