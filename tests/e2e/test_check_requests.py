"""The client requests of valgrind.h, memcheck.h and sonde.h under `sonde check`."""

import itertools
import re

from checked_case import IS_PEER, CheckedCase, not_for_peer
from harness import SONDE, build, main

REQUESTS = "check/requests.c"


class Addresses(CheckedCase):
    def test_answers_and_marks(self):
        self.assert_scenarios(REQUESTS, "answers", "marks_and_names", "muting", "sonde_header")

    def test_custom_allocators(self):
        self.assert_scenarios(REQUESTS, "custom_blocks", "pools", "pool_of_arenas", "reused_arena")


class Definedness(Addresses):
    mode = []

    def test_undefined_bits(self):
        self.assert_scenarios(REQUESTS, "undefined_bits")


class Services(CheckedCase):
    def test_memory_is_bounded(self):
        self.assert_scenarios(REQUESTS, "a_million_blocks_cost_little")

    @not_for_peer
    def test_printing(self):
        output = self.check([*build(REQUESTS), "prints"]).result.stderr
        self.assertIn("-7|   ab|8   |-05|ff\n", output)
        self.assertIn("z%|0x1000|-23.75|ab|18446744073709551615\n", output)
        self.assertRegex(output, r"(?s)with a stack\n.*scenario_prints")

    def test_custom_blocks_can_leak(self):
        output = self.check([*build(REQUESTS), "counts_leaks"], status=None).result.stdout
        self.assertIn("lost 11 bytes in 1 blocks" if IS_PEER else "lost 31 bytes in 2 blocks", output)

    def test_custom_blocks_are_in_a_heap_profile(self):
        tool = "valgrind" if IS_PEER else SONDE.with_name("sonde-valgrind")
        flags = "-q", "--tool=massif", "--time-unit=B", "--massif-out-file=profile"
        self.execute(tool, *flags, *build(REQUESTS), "profiled")
        sizes = re.findall(r"mem_heap_B=(\d+)", (self.folder / "profile").read_text())
        self.assertEqual([int(size) for size, _ in itertools.groupby(sizes)], [0, 400, 600, 200, 1000, 200])


if __name__ == "__main__":
    main()
