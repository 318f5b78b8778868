"""A program that writes over the memory which it shares with the recorder.

SONDE_SEEDS=FIRST-LAST runs other seeds, and more of them.
"""

import functools
import os
import re
import signal
import subprocess
import sys
import unittest

from harness import ROOT, SONDE, Recording, TestCase, build, main

MODES = {
    "heap": "record",
    "pages": "record --pages",
    "sampled": "record --heap-sample 256 --rotate 1h",
    "timer": "record --cpu --sampler timer -F 4000",
    "count": "count --cache --branches --time",
    "check": "check --track-fds=yes",
}
FIRST_SEED, LAST_SEED = map(int, os.environ.get("SONDE_SEEDS", "0-7").split("-"))
OVERWRITTEN = "wrote over the memory that it shares with Sonde"
MOST_KILOBYTES = 500_000
# The program names processes at random, so no others must be within reach.
ALONE = ["unshare", *(["--map-root-user"] if os.geteuid() else []), "--pid", "--fork", "--mount-proc"]
# Runs a command, and leaves the most memory that it had in a file.
MEASURED = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
open("kilobytes", "w").write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(status if status >= 0 else f"Sonde died of signal {-status}")
"""


@functools.cache
def can_be_alone():
    return subprocess.run([*ALONE, "true"], capture_output=True, check=False).returncode == 0


def scribbler():
    return build("scribbler.cpp", f"-I{ROOT}/src")[0]


@unittest.skipUnless(can_be_alone(), "no PID namespace can be made")
class Scribbled(TestCase):
    def run_alone(self, *command):
        """Checks what must hold whatever the program did, and returns the recording."""
        for old in self.folder.glob("*.sonde"):
            old.unlink()
        result = self.execute(*ALONE, sys.executable, "-S", "-c", MEASURED, *command, status=None)
        self.assertNotRegex(result.stderr, "Sonde died|The file keeps what was written")
        self.assertLess(int((self.folder / "kilobytes").read_text()), MOST_KILOBYTES)
        (path,) = self.folder.glob("*.sonde")
        recording = Recording(self, path, result)
        self.assertTrue(recording.complete, result.stderr[-2000:])
        return recording

    def scribble(self, mode, *way, flags=()):
        return self.run_alone(SONDE, *MODES[mode].split(), *flags, "-o", "out.sonde", "--", scribbler(), *way)

    def assert_warns(self, recording):
        self.assertIn(OVERWRITTEN, recording.warnings.get("lost-events", ""))
        self.assertIn(OVERWRITTEN, " ".join(re.sub(r"==\d+==", "", recording.result.stderr).split()))

    def test_without_damage_there_is_no_warning(self):
        for mode in MODES:
            with self.subTest(mode):
                recording = self.scribble(mode, "nothing")
                self.assertEqual(recording.result.stdout, "done\n")
                self.assertNotIn("lost-events", recording.warnings)

    def test_seeded(self):
        for place, mode in enumerate(MODES):
            warned = 0
            for seed in range(FIRST_SEED + 1000 * place, LAST_SEED + 1000 * place + 1):
                with self.subTest(mode=mode, seed=seed):
                    # A program can bring itself to a halt.
                    recording = self.scribble(mode, seed, flags=["--duration", "3s"])
                    warned += OVERWRITTEN in recording.warnings.get("lost-events", "")
            self.assertGreater(warned, 0, mode)

    def test_seeded_after_an_attach(self):
        script = """
            mkfifo in out; "$1" "$2" <in >out & exec 3>in 4<out; rm in out; read -r _ <&4
            { timeout --preserve-status -s INT 5 "$0" record --heap -o out.sonde -p $! || echo "Sonde died: $?"; } 2>&1 |
                { read -r _; echo >&3; cat >&2; }"""
        warned = 0
        for seed in range(FIRST_SEED + 9000, LAST_SEED + 9001, 2):
            with self.subTest(seed=seed):
                recording = self.run_alone("sh", "-c", script, SONDE, scribbler(), seed)
                warned += OVERWRITTEN in recording.warnings.get("lost-events", "")
        self.assertGreater(warned, 0)

    def test_death_in_the_middle_of_a_record(self):
        for mode, metric in ("heap", "allocations"), ("count", "instructions"):
            with self.subTest(mode):
                recording = self.scribble(mode, "half-written")
                self.assertEqual(recording.result.returncode, 128 + signal.SIGKILL)
                self.assert_warns(recording)
                self.assertGreater(recording.cost(metric, "allocate"), 1000)

    def test_the_file_is_sealed(self):
        for mode in "heap", "count":
            with self.subTest(mode):
                recording = self.scribble(mode, "resize")
                self.assertEqual(recording.result.stdout, "refused\ndone\n")
                self.assertNotIn("lost-events", recording.warnings)

    def test_no_thread_is_left_waiting(self):
        for mode in "heap", "count":
            for word in range(6):
                with self.subTest(mode=mode, word=word):
                    recording = self.scribble(mode, "word", word)
                    self.assertEqual((recording.result.stdout, recording.result.returncode), ("done\n", 0))
                    self.assert_warns(recording)

    def test_no_leak_is_claimed_once_sonde_has_stopped_reading(self):
        recording = self.scribble("heap", "word", 0)
        self.assertIn("stopped reading it after", recording.warnings["lost-events"])
        self.assertFalse(recording.totals.get("definite"))

    def test_a_check_that_was_cut_short_fails(self):
        recording = self.scribble("check", "word", 0, flags=["--leak-check=no", "--undef-value-errors=no"])
        self.assertEqual(recording.result.returncode, 1)
        self.assert_warns(recording)

    def test_another_process_is_neither_read_nor_ended(self):
        script = 'sleep 987 & "$@" stranger $!; grep State /proc/$!/status'
        for command in "record", "check --exit-on-first-error=yes --error-exitcode=9":
            with self.subTest(command):
                words = SONDE, *command.split(), "-o", "out.sonde", "--", scribbler()
                recording = self.run_alone("sh", "-c", script, "sh", *words)
                self.assertIn("sleeping", recording.result.stdout)
                self.assert_warns(recording)
                self.assertNotIn("sleep", self.sonde("report", recording.path, "--view", "processes").stdout)

    def test_a_block_as_large_as_the_address_space(self):
        recording = self.scribble("heap", "vast-block")
        self.assertGreater(sum(recording.totals[kind] for kind in ("reachable", "possible")), 1 << 46)

    def test_blocks_on_top_of_one_another(self):
        for mode in "heap", "check":
            with self.subTest(mode):
                stderr = self.scribble(mode, "piled-blocks").result.stderr
                self.assertRegex(stderr, r"on\s+top\s+of\s+one\s+another")

    def test_claims_of_memory_that_was_never_written(self):
        for mode in "count", "check":
            with self.subTest(mode):
                self.assert_warns(self.scribble(mode, "untouched"))

    def test_a_gigabyte_of_zeros_is_not_copied_as_a_module(self):
        for mode in "heap", "count":
            with self.subTest(mode):
                self.assertEqual(self.scribble(mode, "module").result.stdout, "done\n")

    def test_a_flood_of_costly_messages(self):
        for mode in "heap", "count":
            with self.subTest(mode):
                recording = self.scribble(mode, "flood")
                self.assertEqual(recording.result.stdout, "done\n")
                self.assert_warns(recording)


if __name__ == "__main__":
    main()
