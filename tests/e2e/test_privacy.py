"""Who can read a recording, and what it and its exports hold, as docs/trust.md says."""

import gzip
import os
import stat

from fixtures import chunks, newest
from harness import NOBODY, SONDE, TestCase, build, main, needs_root, wait_until

RECORDERS = "record", "count", "check", "stacks --at main"


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


class Modes(TestCase):
    def test_whatever_the_umask_and_the_earlier_file(self):
        path = self.folder / "out.sonde"
        for command in RECORDERS:
            for umask, earlier in (0, None), (0o677, None), (0o022, 0o666):
                with self.subTest(command=command, umask=umask, earlier=earlier):
                    path.unlink(missing_ok=True)
                    if earlier:
                        path.touch()
                        path.chmod(earlier)
                    self.sonde(*command.split(), "-q", "-o", path, "--", *build("every-mode.c"), "none", umask=umask)
                    self.assertEqual(mode_of(path), 0o600)

    def test_attached_and_while_it_is_written(self):
        path = self.folder / "out.sonde"
        path.touch()
        path.chmod(0o644)
        with self.attached(self.start_program(*build("every-mode.c"), "serve").pid):
            wait_until(lambda: path.stat().st_size, "the recording has begun")
            self.assertEqual(mode_of(path), 0o600)

    def test_rotated_parts(self):
        script = "touch out.000002.sonde; until [ -e out.000003.sonde ]; do sleep 0.05; done"
        self.sonde("record", "-q", "--rotate", "100ms", "-o", "out.sonde", "--", "sh", "-c", script, umask=0)
        modes = [mode_of(path) for path in self.folder.iterdir()]
        self.assertGreaterEqual(len(modes), 3)
        self.assertEqual(set(modes), {0o600})

    def test_the_temporary_file_of_sonde_valgrind(self):
        script = 'for file in /proc/$PPID/fd/*; do stat -L -c "%a %h $(readlink $file)" $file; done; true'
        command = SONDE.with_name("sonde-valgrind"), "--tool=callgrind", "sh", "-c", script
        lines = self.execute(*command, umask=0, env={"TMPDIR": str(self.folder)}).stdout.splitlines()
        self.assertEqual({line[:5] for line in lines if f"{self.folder}/#" in line}, {"600 0"})

    def test_a_command_that_cannot_start_leaves_the_mode(self):
        path = self.folder / "out.sonde"
        path.touch()
        path.chmod(0o644)
        self.sonde("record", "-o", path, "--", "./missing", status=127)
        self.assertEqual(mode_of(path), 0o644)

    @needs_root
    def test_another_users_file(self):
        options = self.unprivileged()
        sonde = options.pop("sonde")
        (self.folder / "locked").mkdir()
        for name in "out.sonde", "locked/out.sonde":
            (self.folder / name).write_text("earlier")
            (self.folder / name).chmod(0o666)
        self.execute(sonde, "record", "-q", "-o", "out.sonde", "--", "true", **options)
        self.assertEqual(((self.folder / "out.sonde").stat().st_uid, mode_of(self.folder / "out.sonde")), (NOBODY, 0o600))
        self.assertTrue(self.read("out.sonde").complete)
        result = self.execute(sonde, "record", "-o", "locked/out.sonde", "--", "true", status=125, **options)
        self.assertIn("another user's file", result.stderr)
        self.assertEqual((self.folder / "locked/out.sonde").read_text(), "earlier")


class Contents(TestCase):
    def test_a_recording_has_arguments_and_source_but_no_environment(self):
        path = self.folder / "out.sonde"
        for command in "record", "record --no-source", "count", "check", "check --no-source", "stacks --at overrun":
            with self.subTest(command):
                program = *build("every-mode.c"), "overrun", "told-in-an-argument"
                self.sonde(*command.split(), "-o", path, "--", *program, env={"HIDDEN": "kept-in-a-variable"}, status=None)
                text = b"".join(message for _, _, message in chunks(path.read_bytes()))
                for told in "told-in-an-argument", os.uname().nodename, str(self.folder):
                    self.assertIn(told.encode(), text)
                self.assertNotIn(b"kept-in-a-variable", text)
                if command.split()[0] in ("record", "check"):
                    self.assertEqual(b"kept = malloc(100)" in text, "--no-source" not in command)

    def test_exports(self):
        marks = {"command": b"./program work", "paths": b"/app/", "source": b"malloc(1000000)", "host": b"Fixture CPU"}
        for formats, held in (
            ("pprof callgrind cachegrind speedscope perf-script", {"command", "paths"}),
            ("massif flame dot", {"command"}),
            ("csv sarif", {"paths"}),
            ("folded gprof", set()),
        ):
            for name in formats.split():
                with self.subTest(name):
                    self.sonde("export", "--format", name, "-o", "out", *newest("heap"), umask=0o022)
                    text = (self.folder / "out").read_bytes()
                    text = gzip.decompress(text) if name == "pprof" else text
                    self.assertEqual({what for what, mark in marks.items() if mark in text}, held)
                    self.assertEqual(mode_of(self.folder / "out"), 0o644)


if __name__ == "__main__":
    main()
