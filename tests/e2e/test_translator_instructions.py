"""Generated code gives the same state counted or checked as natively, and the counts of a single-stepped run.

SONDE_TEST_SEED picks other code. With SONDE_TEST_KEEP=FOLDER, the files of a test are copied there.
"""

import bisect
import collections
import os
import random
import shutil
import struct

from checked_case import CHECK_MODES
from harness import PROGRAMS, SONDE, TIMEOUT, TestCase, build, main
from sequences import CPU_FEATURES, LIBRARY, Sequence

SEED = int(os.environ.get("SONDE_TEST_SEED", 1))
SEQUENCES, TURNS = 400, 3
STEPPED_SEQUENCES = 100  # A step takes several microseconds.
FORBIDDEN_SEQUENCES = 60
REGISTER_NAMES = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15".split()
# As runner.s lays it out.
PARTS = [
    *((f"data+{offset}", 8) for offset in range(0, 2048, 8)),
    *((f"stack+{offset}", 8) for offset in range(0, 1024, 8)),
    *((f"vector {number}", 64) for number in range(32)),
    *((f"k{number}", 8) for number in range(8)),
    *((name, 8) for name in REGISTER_NAMES),
    ("flags", 8),
    ("mxcsr", 8),
]
STATE_BYTES = sum(size for _, size in PARTS)
DIRECTION_FLAG = 0x400


def random_state(chance):
    edges = [0, 1, 0x7F, 0x80, 2**31, 2**32 - 1, 2**63, 2**64 - 1]
    registers = [chance.choice(edges) if chance.random() < 0.3 else chance.getrandbits(64) for _ in range(16)]
    flags, mxcsr = chance.getrandbits(12) & 0x8D5, 0x1F80 | chance.getrandbits(2) << 13
    return chance.randbytes(STATE_BYTES - 18 * 8) + struct.pack("18Q", *registers, flags, mxcsr)


def parts_of(state, flag_mask):
    parts, offset = {}, 0
    for name, size in PARTS:
        parts[name] = int.from_bytes(state[offset : offset + size], "little")
        offset += size
    parts["flags"] &= flag_mask | DIRECTION_FLAG
    return parts


class Generated(TestCase):
    def generate(self, count, address, has_library=False, forbids_data=False):
        """Builds ./program at that address, and the states that it starts its turns from."""
        if folder := os.environ.get("SONDE_TEST_KEEP"):
            self.addCleanup(shutil.copytree, self.folder, folder, dirs_exist_ok=True)
        seed = f"{SEED} {self._testMethodName}"
        sequences = [Sequence(f"s{i}", f"{seed} {i}", address < 2**31, has_library) for i in range(count)]
        # The first turn translates a sequence, and later ones find it linked.
        self.turns = [sequence for sequence in sequences for _ in range(TURNS)]
        lines = [
            f".set HAS_AVX, {int('avx' in CPU_FEATURES)}",
            f".set HAS_AVX512, {int('avx512bw' in CPU_FEATURES)}",
            f".set FORBIDS_DATA, {int(forbids_data)}",
            f'.include "{PROGRAMS}/translator/generated/runner.s"',
            *(line for sequence in sequences for line in sequence.lines),
            ".data",
            "turns:",
            *(f".quad {sequence.name}" for sequence in self.turns),
        ]
        (self.folder / "program.s").write_text("\n".join(lines) + "\n")
        compiler, linking = ["gcc", "-nostdlib", "-Wl,-z,noexecstack"], ["-static"]
        if has_library:
            (self.folder / "library.s").write_text(LIBRARY)
            self.execute(*compiler, "-shared", "library.s", "-o", "library.so")
            linking = ["./library.so", "-Wl,-z,now"]
        placing = "-no-pie", f"-Wl,-Ttext-segment={address:#x}"
        self.execute(*compiler, "-g", *placing, "program.s", *linking, "-o", "program")
        chance = random.Random(seed)
        (self.folder / "input").write_bytes(b"".join(random_state(chance) for _ in self.turns))

    def states(self, *launcher):
        with open(self.folder / "input", "rb") as source, open(self.folder / "output", "wb") as target:
            process = self.start(*launcher, "./program", stdin=source, stdout=target)
            errors = process.communicate(timeout=TIMEOUT)[1]
        if process.returncode == 77:
            self.skipTest(errors)
        output = (self.folder / "output").read_bytes()
        self.assertEqual(process.returncode, 0, f"in turn {len(output) // STATE_BYTES}: {errors}")
        self.assertEqual(len(output), len(self.turns) * STATE_BYTES)
        return [output[offset : offset + STATE_BYTES] for offset in range(0, len(output), STATE_BYTES)]

    def assert_same_states(self, native, *flags):
        self.assert_same_under(native, SONDE, "count", "-q", *flags, "-o", "out.sonde", "--")

    def assert_same_under(self, native, *launcher):
        translated = self.states(*launcher)
        for sequence, *pair in zip(self.turns, native, translated):
            if pair[0] != pair[1]:
                wanted, got = (parts_of(state, sequence.flag_mask) for state in pair)
                wrong = [f"{part} is {got[part]:#x}, not {wanted[part]:#x}" for part in got if got[part] != wanted[part]]
                self.assertFalse(wrong, "after\n" + "\n".join(sequence.lines))


class States(Generated):
    def compare(self, *more_flags):
        native = self.states()
        for flags in [], ["--cache", "--branches"], *more_flags:
            with self.subTest(flags):
                self.assert_same_states(native, *flags)
        self.assert_same_when_checked(native)

    def assert_same_when_checked(self, native):
        for mode in CHECK_MODES:
            with self.subTest(mode):
                self.assert_same_under(native, SONDE, "check", "-q", "--error-exitcode=0", mode, "--")

    def test_when_every_access_is_an_error(self):
        self.generate(FORBIDDEN_SEQUENCES, 0x400000, forbids_data=True)
        self.assert_same_when_checked(self.states())
        self.assertGreater(len(self.sonde("report", "--view", "errors").stdout.split("Invalid read")), 10)

    def test_at_a_low_address(self):
        self.generate(SEQUENCES, 0x400000)
        self.compare(["--time"], ["--only", "s7"])

    def test_at_a_high_address_with_a_library(self):
        self.generate(SEQUENCES, 0x634500000000, has_library=True)
        self.compare(["--time", "--cache", "--branches"])


class Counts(Generated):
    def stepped_counts(self):
        """Instructions by function of the program. A linkage table's stub counts for its caller."""
        symbols = [line.split() for line in self.execute("nm", "-nS", "--defined-only", "program").stdout.splitlines()]
        functions = [(int(s[0], 16), int(s[1], 16), s[3]) for s in symbols if len(s) == 4 and s[2] in "tT"]
        starts = [start for start, _, _ in functions]
        counts, name = collections.Counter(), None
        for (address,) in struct.iter_unpack("Q", (self.folder / "steps").read_bytes()):
            start, size, found = functions[max(0, bisect.bisect(starts, address) - 1)]
            is_stub = starts[0] - 4096 < address < starts[0]
            name = name if is_stub else found if start <= address < start + size else None
            counts[name] += 1
        return counts

    def compare(self, is_whole):
        native = self.states(*build("translator/generated/single-step.c"), "steps")
        stepped = self.stepped_counts()
        self.assertEqual(stepped.pop(None, 0) == 0, is_whole)
        for flags in [], ["--cache", "--branches"], ["--time"]:
            with self.subTest(flags):
                self.assert_same_states(native, *flags)
                report = self.read("out.sonde").report("instructions")
                counted = {row["name"]: row["self"] for row in report["functions"] if row["module"] == "program"}
                wrong = {name: (counted.get(name), n) for name, n in stepped.items() if counted.get(name) != n}
                self.assertFalse(wrong, "(counted, stepped)")
                self.assertEqual(report["total"] if is_whole else sum(counted.values()), sum(stepped.values()))

    def test_static_program(self):
        self.generate(STEPPED_SEQUENCES, 0x400000)
        self.compare(is_whole=True)

    def test_calls_of_a_library(self):
        self.generate(STEPPED_SEQUENCES, 0x234500000000, has_library=True)
        self.compare(is_whole=False)


if __name__ == "__main__":
    main()
