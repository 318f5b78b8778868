"""What an ELF file asks of the loader, as binutils' readelf tells it."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

# Every system has these, and they must be the system's own.
GLIBC = frozenset(
    "ld-linux-x86-64.so.2 libc.so.6 libdl.so.2 libm.so.6 libpthread.so.0 libresolv.so.2 "
    "librt.so.1 libutil.so.1".split()
)


@dataclass(frozen=True)
class Elf:
    path: Path
    needed: list[str]
    run_path: list[str]
    # Those of glibc's symbols, such as GLIBC_2.17.
    glibc_versions: set[str]
    sections: set[str]

    @property
    def runs_in_target(self) -> bool:
        return self.path.name.startswith(("libsonde-agent", "sonde-translator"))


def read(path: Path) -> Elf:
    command = ["readelf", "--wide", "--dynamic", "--version-info", "--sections", str(path)]
    text = subprocess.check_output(command, text=True, env={**os.environ, "LC_ALL": "C"})
    run_paths = re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", text)
    return Elf(
        path,
        needed=re.findall(r"\(NEEDED\).*\[(.*)\]", text),
        run_path=[folder for folders in run_paths for folder in folders.split(":")],
        glibc_versions=set(re.findall(r"Name: (GLIBC_\S+) +Flags", text)),
        sections=set(re.findall(r"^ +\[ *\d+\] (\S+)", text, re.M)),
    )


def find_all(tree: Path) -> list[Elf]:
    files = (path for path in sorted(tree.rglob("*")) if path.is_file())
    return [read(path) for path in files if path.read_bytes().startswith(b"\x7fELF")]
