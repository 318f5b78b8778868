"""A program behaves under the translator as it does natively.

Each program in translator/ and transparency/ checks itself, and what it prints is compared too. It is
built again with each set of flags in its `// variants:` line, where `;` separates the sets.
"""

import re
import shutil

from harness import PROGRAMS, build, directive, main
from translated_case import TranslatedCase

KINDS = "code", "exec", "faults", "instructions", "processes", "signals", "start", "threads", "transfers"
MODELS = ["--cache", "--branches"]
SMALL_CACHE = ["--code-cache", "256KiB"]
# Other settings change the code that is emitted, and so what a signal can interrupt.
MORE_FLAGS = {
    "faults": [MODELS],
    "instructions": [MODELS],
    "storm-in-transfers": [MODELS, ["--time"], ["--only", "outer"]],
    "storm-in-vectors": [MODELS, ["--time"]],
    "preempted-coroutines": [["--time"]],
    "stopped-world": [MODELS],
    "exceptions": [["--time"], SMALL_CACHE],
    "coroutines": [["--time"], ["--only", "walk"]],
    "patched-in-place": [MODELS],
    "scattered": [MODELS],
    "much-code": [SMALL_CACHE, [*SMALL_CACHE, *MODELS]],
    "racing": [SMALL_CACHE],
    "storm-in-new-code": [SMALL_CACHE],
    "fork": [SMALL_CACHE],
    "libraries": [SMALL_CACHE],
}
# These make invalid accesses or calls on purpose, or read a dead part of the stack.
FAULTY = {"faults", "remapped", "segments", "unwinding-through-frames", "allocator-api", "first-instruction"}
# Two need the addresses of the shadow, and one waits for a SIGSEGV that it has blocked.
CANNOT_BE_CHECKED = "reserved-addresses", "sanitized", "accepted-signals"


class Programs(TranslatedCase):
    def compare(self, source):
        flag_sets = [*MORE_FLAGS.get(source.parent.name, []), *MORE_FLAGS.get(source.stem, []), []]
        command = build(source, "-w")
        recording = self.assert_same(command, *flag_sets)
        self.assertTrue(recording.result.stdout.endswith("ok\n"))
        self.assertGreater(recording.cost("instructions", "main", "total"), 0)
        if source.stem not in CANNOT_BE_CHECKED:
            self.assert_same_when_checked(command, is_correct=not {source.stem, source.parent.name} & FAULTY)
        for variant in filter(None, " ".join(directive(source, "variants") or []).split(";")):
            with self.subTest(variant):
                self.assert_same(build(source, "-w", *variant.split()))


for _folder in PROGRAMS / "transparency", *(PROGRAMS / "translator" / kind for kind in KINDS):
    for _source in sorted(_folder.glob("*.c*")):
        _name = f"test_{_folder.name}_{_source.stem}".replace("-", "_")
        setattr(Programs, _name, lambda self, source=_source: self.compare(source))


class DisturbedCounts(TranslatedCase):
    """No instruction is lost or counted twice, by context or by address."""

    def assert_exact(self, how, *flags):
        for more in [], MODELS:
            recording = self.count([*build("translator/counts/disturbed.c"), how], *flags, *more)
            for function, instructions, calls in ("outer", 6506, 1), ("inner", 400, 200):
                counts = [recording.cost(metric, function) for metric in ("instructions", "calls")]
                self.assertEqual(counts, [2000 * instructions, 2000 * calls], [function, *more])
            by_address = self.sonde("export", recording.path, "--format", "callgrind", "-o", "-").stdout
            total = re.search(r"^summary: (\d+)", by_address, re.M)[1]
            self.assertEqual(int(total), recording.totals["instructions"])

    def test_signals(self):
        self.assert_exact("signals")

    def test_faults(self):
        self.assert_exact("faults")

    def test_flushes_of_the_code_cache(self):
        self.assert_exact("new-code", *SMALL_CACHE)

    def test_fork(self):
        self.assert_exact("fork")


class Surroundings(TranslatedCase):
    def assert_same_as_child_too(self, *command, **options):
        self.assert_same(command, **options)
        self.assert_same(["sh", "-c", '"$@"; true', "sh", *command], **options)

    def test_environment(self):
        self.assert_same(["env"], under=["env", "-i", "PATH=/usr/bin:/bin", "EMPTY="])
        self.assert_same(["env", "-i", "ONLY=this", "env"])

    def test_the_loaders_variables(self):
        libraries = "grep", "-o", r"lib[cm]\.so.*", "/proc/self/maps"
        self.assert_same_as_child_too(*libraries, env={"LD_PRELOAD": "libm.so.6"})
        self.assert_same(["sh", "-c", "ldd /bin/sh | cut -d'(' -f1"])

    def test_descriptors(self):
        self.assert_same_as_child_too("ls", "/proc/self/fd")
        self.assert_same_as_child_too("ls", "/proc/self/fd", under=["sh", "-c", 'exec "$@" <&- 7</dev/null', "sh"])

    def test_signal_dispositions(self):
        under = "env", "--ignore-signal=HUP,INT,PIPE,SEGV", "--block-signal=USR1,TERM,BUS"
        self.assert_same_as_child_too("env", "--list-signal-handling", "echo", under=under)

    def test_limits(self):
        under = "prlimit", "--nofile=256:", "--stack=1000000:"
        self.assert_same_as_child_too("cat", "/proc/self/limits", under=under)

    def test_arguments_and_streams(self):
        script = 'printf "[%s]" "$@"; cat; echo complaint >&2; exit 3'
        self.assert_same(["sh", "-c", script, "sh", "", "two words", "--", "-o", "%p", "é"], stdin="input", status=3)


class Launching(TranslatedCase):
    def test_scripts(self):
        script = self.folder / "a script"
        for first_line in "#!/bin/sh", "#! /bin/sh -e ", "#!/usr/bin/env bash":
            script.write_text(f'{first_line}\necho "$0" "$@" $-; cat /proc/$$/comm /proc/$$/cmdline\n')
            script.chmod(0o755)
            self.assert_same([script, "argument"])
            self.assert_same([script.name], env={"PATH": f"{self.folder}:/usr/bin:/bin"})

    def test_the_loader_as_the_program(self):
        self.assert_same(["/lib64/ld-linux-x86-64.so.2", "/bin/echo", "loaded"])

    def test_libraries_beside_the_program(self):
        (self.folder / "library.c").write_text('#include <stdio.h>\nint main(void) { puts("found"); }\n')
        self.execute("gcc", "-shared", "-fPIC", "library.c", "-o", "libmain.so")
        self.execute("gcc", "-L.", "-lmain", "-Wl,-rpath,$ORIGIN", "-o", "program")
        self.assert_same([self.folder / "program"])

    def test_musl(self):
        for flags in [], ["-static"]:
            for source in "short-lived-threads.c", "vfork-and-spawn.c", "async-signals-altstack.c":
                self.assert_same(build(f"transparency/{source}", "-w", *flags, compiler="musl-gcc"))

    def test_a_path_with_odd_characters(self):
        folder = self.folder / "a b:c=é\n"
        folder.mkdir()
        self.assert_same([shutil.copy(*build("translator/start/own-executable.c", "-w"), folder)])


if __name__ == "__main__":
    main()
