"""Where the recording goes, and what happens when the command or the file fails."""

import os
import re
import resource
import shutil
import signal
import subprocess

from harness import SONDE, TIMEOUT, TestCase, build, main


class Names(TestCase):
    def test_default(self):
        pid = self.sonde("record", "-q", "sh", "-c", "echo $$").stdout.strip()
        self.assertEqual(os.listdir(self.folder), [f"sh.{pid}.sonde"])

    def test_the_default_name_spares_earlier_recordings(self):
        pid = self.start_program(*build("idle-pool.c")).pid
        self.sonde("record", "-q", "--heap", "--duration", "0.1s", "-p", pid)
        self.sonde("stacks", "-q", "-p", pid)
        self.sonde("record", "-q", "--cpu", "--duration", "0.1s", "-p", pid)
        names = [f"idle-pool.{pid}{number}.sonde" for number in ("", "-2", "-3")]
        self.assertCountEqual(os.listdir(self.folder), names)
        self.assertEqual([self.read(name).report()["metric"] for name in names], ["peak", "hits", "cpu"])

    def test_patterns(self):
        pid = self.sonde("record", "-q", "-o", "%n-%p-%t.sonde", "--", "/bin/sh", "-c", "echo $$").stdout.strip()
        (name,) = os.listdir(self.folder)
        self.assertRegex(name, rf"^sh-{pid}-\d[^%/]+\.sonde$")
        self.assertTrue(self.read(name).complete)

    def test_unknown_pattern(self):
        self.assertIn("%", self.sonde("record", "-o", "%x.sonde", "--", "touch", "ran", status=2).stderr)
        self.assertEqual(os.listdir(self.folder), [])

    def test_options_after_the_command_are_its_own(self):
        self.assertEqual(self.sonde("record", "-q", "echo", "-o", "--heap", "--").stdout, "-o --heap --\n")

    def test_longer_file_is_replaced(self):
        (self.folder / "out.sonde").write_bytes(b"x" * 1000000)
        self.sonde("record", "-o", "out.sonde", "--", "true")
        self.assertTrue(self.read("out.sonde").complete)

    def test_null_device(self):
        self.sonde("record", "-o", "/dev/null", "--", "true")
        self.assertEqual(os.listdir(self.folder), [])

    def test_quiet_drops_the_summary(self):
        self.assertEqual(self.record(build("heap-steps.c"), "--heap").result.stderr, "")


class FailedStart(TestCase):
    def test_command_that_cannot_run(self):
        (self.folder / "notes").write_text("text")
        (self.folder / "orphan").write_text("#!/no/such/interpreter\n")
        (self.folder / "orphan").chmod(0o755)
        old = self.record(build("heap-steps.c"), "--heap").path
        contents, files = old.read_bytes(), sorted(os.listdir(self.folder))
        for command, statuses, cause in (
            ("no-such-program", [127], "not found|No such file"),
            ("./no-such-program", [127], "not found|No such file"),
            ("./notes", [126], "Permission denied|not executable"),
            ("/tmp", [126], "Permission denied|directory"),
            ("./orphan", [126, 127], "interpreter"),
        ):
            for output in ["-o", old], []:
                with self.subTest(command=command, output=output):
                    result = self.sonde("record", *output, "--", command, status=None)
                    self.assertIn(result.returncode, statuses)
                    self.assertIn(command, result.stderr)
                    self.assertRegex(result.stderr, cause)
                    self.assertEqual(old.read_bytes(), contents)
                    self.assertEqual(sorted(os.listdir(self.folder)), files)

    def test_wrong_usage(self):
        for arguments, wanted in (
            ("", "(?i)command"),
            ("--duration soon -- touch ran", "soon"),
            ("--duration -1s -- touch ran", "duration"),
            ("-F 0 -- touch ran", "-F|frequency"),
            ("--no-such-flag -- touch ran", "--no-such-flag"),
        ):
            with self.subTest(arguments):
                self.assertRegex(self.sonde("record", *arguments.split(), status=2).stderr, wanted)
                self.assertEqual(os.listdir(self.folder), [])

    def test_unwritable_output(self):
        options = self.unprivileged()
        sonde = options.pop("sonde", SONDE)
        (self.folder / "locked").mkdir(0o555)
        for output, cause in ("no/out.sonde", "No such file"), ("locked/out.sonde", "denied"), ("locked", "directory"):
            with self.subTest(output):
                result = self.execute(sonde, "record", "-o", output, "--", "echo", "ran", status=125, **options)
                self.assertRegex(result.stderr, f"{output}.*{cause}")
                self.assertEqual(result.stdout, "")

    def test_missing_agent(self):
        sonde = self.copy_sonde("half")
        shutil.rmtree(self.folder / "half/lib")
        result = self.execute(sonde, "record", "--heap", "--", "true", status=125)
        self.assertIn("libsonde-agent.so", result.stderr)


class FullDisk(TestCase):
    def test_from_the_start(self):
        result = self.sonde("record", "-o", "/dev/full", "--", "true", status=125)
        self.assertRegex(result.stderr, "/dev/full.*No space left")

    def test_on_the_way(self):
        script = 'echo $$; read _; "$0"; echo "status $?"'
        recorder, _ = self.start_recording(["sh", "-c", script, *build("handover.c")], stdin=subprocess.PIPE)
        limit = (self.folder / "out.sonde").stat().st_size + 100
        resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (limit, limit))
        stdout, stderr = recorder.communicate("\n", TIMEOUT)
        self.assertEqual((stdout, recorder.returncode), ("status 0\n", 125))
        self.assertRegex(stderr, "out.sonde.*File too large")
        self.assertFalse(self.read("out.sonde").complete)

    def test_file_size_limit(self):
        result = self.execute("prlimit", "--fsize=1000000", SONDE, "record", "-q", "echo", "ran", status=None)
        self.assertNotEqual(result.returncode, -signal.SIGXFSZ)
        if result.returncode == 0:
            self.assertEqual(result.stdout, "ran\n")
        else:
            self.assertRegex(result.stderr, "limit|too large")


class Damage(TestCase):
    def test_cut_or_altered_recording(self):
        whole = self.record(build("heap-steps.c")).path.read_bytes()
        flipped = whole[:-20] + bytes([whole[-20] ^ 1]) + whole[-19:]
        for contents, warning in (whole[:-1], "incomplete-recording"), (flipped, "damaged-recording"):
            with self.subTest(warning):
                (self.folder / "bad.sonde").write_bytes(contents)
                recording = self.read("bad.sonde")
                self.assertFalse(recording.complete)
                self.assertRegex(recording.warnings[warning], r"at byte \d+")

    def test_program_with_damaged_sections(self):
        program = self.folder / "app"
        shutil.copy(build("heap-steps.c")[0], program)
        listing = self.execute("readelf", "--sections", "--wide", program).stdout
        start = int(re.search(r"\.debug_info +\w+ +\w+ (\w+)", listing)[1], 16)
        whole = program.read_bytes()
        for name, contents in ("cut", whole[:start]), ("overwritten", whole[:start].ljust(len(whole), b"\xff")):
            with self.subTest(name):
                program.write_bytes(contents)
                recording = self.record([program], "--heap")
                self.assertEqual(recording.totals["peak"], 20000)
                self.assertIn("app", recording.warnings["missing-symbols"])


if __name__ == "__main__":
    main()
