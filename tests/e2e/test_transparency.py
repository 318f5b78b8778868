"""A program behaves under Sonde as it does without it."""

import os
import re
import shutil

from harness import AGENT, LIGHT_AGENT, PROGRAMS, TestCase, build, main


class Programs(TestCase):
    """One test for each program in transparency/, which checks itself and prints "ok"."""

    def check(self, source):
        command = build(source, "-w")
        native = self.execute(*command, status=None)
        if native.stdout != "ok\n":
            self.skipTest(f"it fails on this machine without Sonde: {native.stderr}")
        for flags in [], ["--wall", "--sampler", "timer"]:
            with self.subTest(flags):
                recording = self.record(command, *flags)
                self.assertEqual(recording.result.stdout, "ok\n")
                self.assertTrue(recording.complete)


for _source in sorted((PROGRAMS / "transparency").iterdir()):
    setattr(Programs, f"test_{_source.stem.replace('-', '_')}", lambda self, source=_source: self.check(source))


class Surroundings(TestCase):
    def assert_same(self, *command, under=(), **options):
        """It prints the same as the command, and as a child of the command."""
        for words in command, ("sh", "-c", '"$@"; true', "sh", *command):
            native = self.execute(*under, *words, **options).stdout
            self.assertEqual(self.record(words, under=under, **options).result.stdout, native)

    def test_environment(self):
        self.assert_same("env")
        self.assert_same("env", env={"LD_PRELOAD": "libm.so.6"})
        self.assert_same("env", "-i", "ONLY=this", "env")

    def test_descriptors(self):
        self.assert_same("ls", "/proc/self/fd")
        self.assert_same("ls", "/proc/self/fd", under=["sh", "-c", 'exec "$@" <&- 7</dev/null', "sh"])

    def test_signal_dispositions(self):
        command = "grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"
        self.assert_same(*command)
        self.assert_same(*command, under=["env", "--ignore-signal=HUP,INT,PIPE", "--block-signal=USR1,TERM"])

    def test_limits(self):
        self.assert_same("cat", "/proc/self/limits", under=["prlimit", "--nofile=256:", "--memlock=65536:"])

    def test_standard_streams(self):
        result = self.record(["sh", "-c", "cat; echo complaint >&2"], "--heap", stdin="input\n").result
        self.assertEqual(result.stdout, "input\n")
        self.assertTrue(result.stderr.startswith("complaint\n"))

    def test_arguments(self):
        self.assert_same("printf", "[%s]", "", "two words", "--", "-o", "%p", "é")


class Agent(TestCase):
    def symbols(self, file, kind):
        lines = self.execute("nm", "--dynamic", f"--{kind}-only", "--without-symbol-versions", file).stdout
        return {line.split()[-1] for line in lines.splitlines()}

    def test_needs_only_libc(self):
        for agent in AGENT, LIGHT_AGENT:
            needed = re.findall(r"NEEDED.*\[(.*)\]", self.execute("readelf", "--dynamic", agent).stdout)
            self.assertEqual([name for name in needed if not name.startswith("ld-linux")], ["libc.so.6"])

    def test_imports_nothing_that_locks_or_allocates(self):
        allowed = {"environ", "__environ", "__errno_location", "__libc_stack_end", "_r_debug"}
        for_attaching = {"dl_iterate_phdr"}
        for agent in AGENT, LIGHT_AGENT:
            self.assertEqual(self.symbols(agent, "undefined") - allowed, for_attaching)

    def test_exports_only_its_own_names_and_libcs(self):
        libc = re.search(r"libc\.so\.6 => (\S+)", self.execute("ldd", AGENT).stdout)[1]
        for agent in AGENT, LIGHT_AGENT:
            exports = self.symbols(agent, "defined")
            self.assertEqual(exports - self.symbols(libc, "defined"), {"sonde_control", "sonde_entry"})
            self.assertLessEqual({"execve", "system"}, exports)
            self.assertEqual({"malloc", "free"} & exports, {"malloc", "free"} if agent == AGENT else set())

    def test_does_nothing_without_a_recorder(self):
        for agent in AGENT, LIGHT_AGENT:
            copy = shutil.copy(agent, self.folder / "agent.so")
            command = *build("launchers.c"), "system", *build("forks.c")
            result = self.execute(*command, env={"LD_PRELOAD": str(copy)})
            self.assertEqual((result.stderr, os.listdir(self.folder)), ("", ["agent.so"]))


if __name__ == "__main__":
    main()
