"""Each bit that undefined inputs can change on the CPU is marked undefined, and often no other.

SONDE_TEST_TRIALS sets the trials for each instruction, and SONDE_TEST_ONLY a text that it must contain.

Memcheck itself is unsound for the carry across `inc` and `dec`, a locked compare-and-exchange, `bts`
and its kin with an undefined offset, `cvtdq2ps`, `cvtps2dq`, and the x87 status word across blocks.
"""

import os
import random
import re

from checked_case import IS_PEER, SEED, CheckedCase
from definedness_forms import GROUPS, forms_of, source_for
from harness import PROGRAMS, main
from sequences import CPU_FEATURES

TRIALS = int(os.environ.get("SONDE_TEST_TRIALS", 12))
ONLY = os.environ.get("SONDE_TEST_ONLY", "")
FEATURES = {"", *(name for name in CPU_FEATURES if not (IS_PEER and name.startswith(("avx512", "sha"))))}
WIDEST_VECTOR = 64 if "avx512bw" in FEATURES else 32 if "avx2" in FEATURES else 16


class Rules(CheckedCase):
    mode = ["--expensive-definedness-checks=yes"] if IS_PEER else []

    def compare(self, group, *flags):
        forms = list(forms_of(group, FEATURES))
        if not forms:
            self.skipTest("the CPU has none of these")
        (self.folder / "forms.s").write_text(source_for(forms, random.Random(SEED), WIDEST_VECTOR))
        self.execute("gcc", "-O1", "-Wl,-z,noexecstack", PROGRAMS / "check/rules.c", "forms.s", "-o", "rules")
        result = self.check(["./rules", SEED, TRIALS, ONLY], "--num-callers=1", *flags, status=None).result
        self.assertTrue(result.stdout.endswith("ok\n"), result.stdout[-1000:] + result.stderr[-2000:])
        if failures := len(re.findall(r"^\w", result.stdout, re.M)) - 1:
            self.fail(f"{failures} of {len(forms)} forms\n{result.stdout}")

    def test_with_origins(self):
        self.compare("integer", "--track-origins=yes")


for _group in GROUPS:
    setattr(Rules, f"test_{_group}", lambda self, group=_group: self.compare(group))


if __name__ == "__main__":
    main()
