"""Runs programs under `sonde check`, and compares its errors with those that their sources mark.

With SONDE_TEST_PEER=1 they run under Valgrind instead, which shows where Memcheck differs.
SONDE_TEST_SEED picks other generated programs, and SONDE_TEST_KEEP=FOLDER keeps a test's files.
"""

import os
import re
import shutil
import unittest
from typing import NamedTuple

from harness import PROGRAMS, SONDE, Recording, TestCase, build

SEED = int(os.environ.get("SONDE_TEST_SEED", 1))
IS_PEER = bool(os.environ.get("SONDE_TEST_PEER"))
ADDRESSES_ONLY = "--undef-value-errors=no"
CHECK_MODES = ADDRESSES_ONLY, "--undef-value-errors=yes"
PEER = "valgrind", "-q", "--error-exitcode=1", "--error-limit=no", "--trace-children=yes", "--num-callers=24"
HEADLINES = (
    r"Invalid (read|write|free|alignment|size)",
    r"Illegal memory pool",
    r"Mismatched ",
    r"Jump to the invalid",
    r"Source and destination overlap",
    r"Syscall param",
    r"Conditional jump",
    r"Use of uninitialised",
    r"Un\w+ byte\(s\) found",
    r"Argument '",
    r"realloc\(\) with size 0",
    r"[\d,]+ (\(.*\) )?bytes in [\d,]+ blocks are",
)
# From a headline to the next empty line.
ERROR = re.compile(rf"^(?:error: )?(?:{'|'.join(HEADLINES)}).*\n(?:.*\S.*\n)*", re.M)

not_for_peer = unittest.skipIf(IS_PEER, "Valgrind has no such thing")


def errors_in(output):
    """The text of each error, with no commas in its numbers."""
    return [found[0] for found in ERROR.finditer(re.sub(r"(?m)^==\d+== ?|(?<=\d),(?=\d{3})", "", output))]


def lines_in(error, file_name):
    """The lines of that file in all of an error's stacks, in order."""
    return [int(line) for line in re.findall(rf"\b{re.escape(file_name)}:(\d+)", error)]


class Expected(NamedTuple):
    """An error whose first frame in the source is at `line`. `other_lines` are in its other stacks."""

    line: int
    phrases: tuple
    other_lines: tuple = ()

    def fits(self, error, file_name):
        first, *others = lines_in(error, file_name) or [0]
        says_all = all(re.search(rf"(?<!\w)(?:{as_pattern(phrase)})(?!\w)", error) for phrase in self.phrases)
        return first == self.line and says_all and set(self.other_lines) <= set(others)


def as_pattern(phrase):
    """In a phrase, `*` stands for any text and ` OR ` separates alternatives."""
    return "|".join(".*".join(map(re.escape, choice.split("*"))) for choice in phrase.split(" OR "))


def marked_errors(source):
    """The Expected errors of each scenario of a program. check/scenarios.h describes the marks."""
    scenarios, current, code_line = {}, None, 0
    lines = (PROGRAMS / source).read_text().splitlines()
    labels = {found[1]: n for n, line in enumerate(lines, 1) if (found := re.search(r"// @(\w+)$", line))}
    for number, line in enumerate(lines, 1):
        if found := re.match(r"SCENARIO\((\w+)\)", line):
            current = scenarios[found[1]] = []
        code, _, mark = line.partition("// <- ")
        code_line = number if code.strip() else code_line
        if mark:
            phrases = [phrase for phrase in mark.split("; ") if phrase[0] != "@"]
            others = [labels[phrase[1:]] for phrase in mark.split("; ") if phrase[0] == "@"]
            place = re.match(r"at (\w+)$", phrases[0])
            current.append(Expected(labels[place[1]] if place else code_line, tuple(phrases[bool(place) :]), others))
    return scenarios


class CheckedCase(TestCase):
    mode = [ADDRESSES_ONLY]

    def setUp(self):
        super().setUp()
        if folder := os.environ.get("SONDE_TEST_KEEP"):
            self.addCleanup(shutil.copytree, self.folder, folder, dirs_exist_ok=True)

    def checker(self, *flags):
        """What goes before a command to check it. Leaks count only where `flags` ask for them."""
        tool = PEER if IS_PEER else (SONDE, "check", "-q", "-o", self.folder / "out.sonde")
        return [*tool, *self.mode, "--leak-check=no", *flags, "--"]

    def check(self, command, *flags, under=(), **options):
        result = self.execute(*under, *self.checker(*flags), *command, **options)
        return Recording(self, self.folder / "out.sonde", result)

    def assert_errors(self, output, file_name, expected):
        """Each of the expected errors is in the output once, and no other is."""
        errors, problems = errors_in(output), []
        for wanted in expected:
            if fitting := next((error for error in errors if wanted.fits(error, file_name)), None):
                errors.remove(fitting)
            else:
                others = f" (with lines {wanted.other_lines})" if wanted.other_lines else ""
                problems.append(f"missing at {file_name}:{wanted.line}: {'; '.join(wanted.phrases)}{others}")
        problems += [f"unexpected: {error}" for error in errors]
        if problems:
            self.fail(f"{len(problems)} differences\n" + "\n".join(problems[:60]))

    def assert_counts(self, recording, *counts):
        if not IS_PEER:
            self.assertCountEqual([error["count"] for error in recording.report()["errors"]], counts)

    def assert_scenarios(self, source, *names, flags=(), command=None, status=None, **options):
        """Runs those scenarios, or all, in one process. Returns the recording."""
        marks = marked_errors(source)
        names = names or list(marks)
        recording = self.check([*(command or build(source)), *names], *flags, status=None, **options)
        result = recording.result
        skipped = re.findall(r"^skipped (\w+)$", result.stdout, re.M)
        expected = [error for name in names if name not in skipped for error in marks[name]]
        if status is None:
            self.assertTrue(result.stdout.endswith("ok\n"), result.stdout[-200:] + result.stderr[-1000:])
        self.assert_errors(result.stderr, os.path.basename(source), expected)
        ending = 128 - result.returncode if result.returncode < 0 else result.returncode
        self.assertEqual(ending, int(bool(expected)) if status is None else status, result.stderr[-2000:])
        return recording
