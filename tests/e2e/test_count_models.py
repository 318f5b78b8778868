"""The cache and branch models of `sonde count`, against plain ones, on seeded accesses."""

import subprocess
from collections import Counter, defaultdict

from harness import Recording, TestCase, build, main


def accesses():
    """The offset of each, and whether it is a write."""
    state = 1
    for _ in range(40000):
        state = (state * 1664525 + 1013904223) % 2**32
        yield state >> 9 & 0x700FFF, state & 0x30000000 == 0


class Cache:
    def __init__(self, geometry):
        size, self.ways, self.line = map(int, geometry.split(","))
        self.sets = [[] for _ in range(size // self.ways // self.line)]

    def misses(self, address, size):
        missed = False
        for line in sorted({address // self.line, (address + size - 1) // self.line}):
            lines = self.sets[line % len(self.sets)]
            if line in lines:
                lines.remove(line)
            else:
                missed = True
            lines.insert(0, line)
            del lines[self.ways :]
        return missed


class Models(TestCase):
    def totals(self, *flags):
        path = self.folder / "out.sonde"
        command = build("count/seeded-accesses.c")
        return Recording(self, path, self.sonde("count", "-q", *flags, "-o", path, "--", *command)).totals

    def test_caches_of_several_shapes(self):
        for first, last in (
            ("16384,8,64", "24576,12,64"),
            ("4096,1,32", "65536,4,128"),
            ("24576,12,64", "28672,7,16"),
            ("8192,128,64", "16384,2,64"),
        ):
            levels, expected = (Cache(first), Cache(last)), Counter()
            for address, writes in accesses():
                kind, size = ("w", 4) if writes else ("r", 8)
                expected[f"D{kind}"] += 1
                if levels[0].misses(address, size):
                    expected[f"D1m{kind}"] += 1
                    expected[f"DLm{kind}"] += levels[1].misses(address, size)
            totals = self.totals("--cache", "--D1", first, "--LL", last)
            for event, count in expected.items():
                # The program's few lines of code pass through the last level too.
                self.assertAlmostEqual(totals[event], count, delta=3 if "L" in event else 0, msg=(event, first))

    def test_the_branch_predictor(self):
        table = subprocess.check_output(["nm", *build("count/seeded-accesses.c")], text=True)
        addresses = {line.split()[2]: int(line.split()[0], 16) for line in table.splitlines()}
        branches = []
        for _, writes in accesses():
            branches += (addresses["decision"], writes), (addresses["repetition"], True)
        branches[-1] = addresses["repetition"], False
        counters, history, wrong = defaultdict(int), 0, 0
        for address, taken in branches:
            key = address % 128, history
            wrong += (counters[key] >= 2) != taken
            counters[key] = min(counters[key] + 1, 3) if taken else max(counters[key] - 1, 0)
            history = (2 * history + taken) % 128
        totals = self.totals("--branches")
        self.assertEqual((totals["Bc"], totals["Bcm"]), (len(branches), wrong))


if __name__ == "__main__":
    main()
