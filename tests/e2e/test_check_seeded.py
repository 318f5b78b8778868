"""In generated heap programs, `sonde check` finds each planted fault, and nothing else.

To look into one: SONDE_TEST_KEEP=FOLDER keeps the program, which runs the scenario that it is given.
"""

from checked_case import ADDRESSES_ONLY, CHECK_MODES, IS_PEER, SEED, CheckedCase
from harness import PROGRAMS, main
from heap_programs import HeapProgram

LEAKS = "--leak-check=full", "--show-leak-kinds=definite"
KINDS = {
    "Invalid read": "invalid-read",
    "Invalid write": "invalid-write",
    "Invalid free": "invalid-free",
    "Mismatched": "mismatched-free",
    "Source and": "overlap",
}


class Seeded(CheckedCase):
    def generate(self, name, scenarios, compiler, *flags):
        self.name = name
        self.program = HeapProgram(f"{SEED} {self._testMethodName}", scenarios, name.endswith("cpp"))
        (self.folder / name).write_text("\n".join(self.program.lines) + "\n")
        self.execute(compiler, "-gdwarf-4", "-w", "-fno-builtin", f"-I{PROGRAMS}", *flags, name, "-o", "program")

    def assert_finds(self, *names, mode=ADDRESSES_ONLY):
        expected = [error for name in names for error in self.program.errors[name]]
        recording = self.check(["./program", *names], mode, *LEAKS, status=int(bool(expected)))
        self.assertEqual(recording.result.stdout, "ok\n")
        self.assert_errors(recording.result.stderr, self.name, expected)
        if not IS_PEER:
            self.assert_recorded(recording, expected)

    def assert_recorded(self, recording, expected):
        def own_line(error):
            return next(frame["line"] for frame in error["stack"] if (frame.get("file") or "").endswith(self.name))

        recorded = [(own_line(error), error["kind"], error["count"]) for error in recording.report()["errors"]]
        wanted = [(e.line, kind, 1) for e in expected for start, kind in KINDS.items() if e.phrases[0].startswith(start)]
        self.assertCountEqual(recorded, wanted)
        lost = [int(error.phrases[0].split()[0]) for error in expected if "lost" in error.phrases[0]]
        self.assertEqual(recording.totals.get("definite", 0), sum(lost))

    def assert_finds_all(self):
        names = list(self.program.errors)
        for mode in CHECK_MODES:
            self.assert_finds(*names, mode=mode)
        self.assert_finds(*(name for name in names if name.startswith("clean")))

    def test_c(self):
        self.generate("seeded.c", 180, "gcc", "-O0")
        self.assert_finds_all()

    def test_optimised_cpp(self):
        self.generate("seeded.cpp", 112, "clang++", "-O1", "-fno-optimize-sibling-calls")
        self.assert_finds_all()

    def test_each_fault_alone(self):
        self.generate("seeded.cpp", 13, "g++", "-O2", "-fno-optimize-sibling-calls")
        for name in self.program.errors:
            with self.subTest(name):
                self.assert_finds(name)


if __name__ == "__main__":
    main()
