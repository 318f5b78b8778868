"""Runs a command natively and under `sonde count` and `sonde check`, and compares all that it does."""

import re
import tempfile

from checked_case import CHECK_MODES, CheckedCase, errors_in
from harness import SONDE, Recording

SKIPPED = 77
SONDES_MESSAGES = re.compile(r"^(warning:|Crash) .*\n( .*\n)*\n?", re.M)


class TranslatedCase(CheckedCase):
    def count(self, command, *flags, under=(), **options):
        """Runs `[UNDER...] sonde count -q FLAGS... -- COMMAND...`."""
        path = self.folder / "out.sonde"
        words = *under, SONDE, "count", "-q", *flags, "-o", path, "--", *command
        return Recording(self, path, self.execute(*words, **options))

    def assert_same(self, command, *flag_sets, under=(), status=0, **options):
        """Each run has an empty folder. Returns the last recording, and keeps the native result."""
        native = self.execute(*under, *command, status=None, cwd=tempfile.mkdtemp(dir=self.folder), **options)
        self.native = native
        if native.returncode == SKIPPED:
            self.skipTest(native.stderr)
        self.assertEqual(native.returncode, status, f"without Sonde: {native.stderr}")
        self.assertTrue(native.stdout, "there is nothing to compare")
        for flags in flag_sets or [[]]:
            folder = tempfile.mkdtemp(dir=self.folder)
            recording = self.count(command, *flags, under=under, status=status, cwd=folder, **options)
            self.assertEqual(recording.result.stdout, native.stdout, flags)
            self.assertEqual(SONDES_MESSAGES.sub("", recording.result.stderr), native.stderr, flags)
        return recording

    def assert_same_when_checked(self, command, *flags, is_correct=True):
        """After `assert_same`. A program that is correct must get no error either."""
        for mode in CHECK_MODES:
            recording = self.check(command, mode, "--error-exitcode=0", *flags, cwd=tempfile.mkdtemp(dir=self.folder))
            complaints = f"with {mode}:\n{recording.result.stderr[:3000]}"
            self.assertEqual(recording.result.stdout, self.native.stdout, complaints)
            if is_correct and errors_in(recording.result.stderr):
                self.fail(complaints)
        return recording
