"""The Valgrinds to measure against: the installed one, and conda-forge's if that is newer."""

import functools
import re
import shutil
import sys

from measure import ROOT, output_of

PREFIX = ROOT / "build/conda-valgrind"


def version_of(program: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", output_of([program, "--version"]))[:2]))


def from_conda_forge() -> list[str]:
    program = PREFIX / "bin/valgrind"
    if not program.exists():
        if not shutil.which("micromamba"):
            print("Without micromamba, conda-forge's Valgrind is left out.", file=sys.stderr)
            return []
        channel = "--override-channels", "--channel", "conda-forge"
        output_of(["micromamba", "create", "--yes", "--prefix", str(PREFIX), *channel, "valgrind"])
    return [str(program)]


@functools.cache
def valgrinds() -> dict[str, str]:
    """Each one's program by its version, the oldest first."""
    newer = [program for program in from_conda_forge() if version_of(program) > version_of("valgrind")]
    return {".".join(map(str, version_of(program))): program for program in ["valgrind", *newer]}
