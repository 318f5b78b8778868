"""Fails if a file in the tarball needs more than glibc 2.28 and what the tarball carries.

Usage: check_tarball.py TARBALL BUILD_FOLDER
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import elf

OLDEST_GLIBC = 2, 28


def is_in_oldest_glibc(version: str) -> bool:
    """GLIBC_PRIVATE and GLIBC_ABI_DT_RELR are not."""
    found = re.fullmatch(r"GLIBC_(\d+)\.(\d+)(\.\d+)?", version)
    return found is not None and (int(found[1]), int(found[2])) <= OLDEST_GLIBC


def find_faults(file: elf.Elf, tree: Path, build_folder: str) -> Iterator[str]:
    for version in sorted(file.glibc_versions):
        if not is_in_oldest_glibc(version):
            yield f"needs {version}"
    folders = [Path(entry.replace("$ORIGIN", str(file.path.parent))) for entry in file.run_path]
    for entry, folder in zip(file.run_path, folders):
        if not entry.startswith("$ORIGIN") or not folder.resolve().is_relative_to(tree):
            yield f"has the run path '{entry}', which is outside the tarball"
    for name in file.needed:
        if name not in elf.GLIBC and not any((folder / name).exists() for folder in folders):
            yield f"needs {name}, which is neither glibc's nor on its run path"
    if build_folder.encode() in file.path.read_bytes():
        yield f"holds the path {build_folder}"
    if file.runs_in_target:
        # Before glibc 2.34, even libpthread or libdl would change the program.
        if file.run_path or not {"libc.so.6", "ld-linux-x86-64.so.2"}.issuperset(file.needed):
            yield "would bring libraries into the profiled program"
        if not file.sections >= {".symtab", ".eh_frame"}:
            yield "has been stripped"


def main(tarball: str, build_folder: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder).resolve()
        subprocess.run(["tar", "--extract", "--file", tarball, "--directory", tree], check=True)
        files = elf.find_all(tree)
        faults = [
            f"{file.path.relative_to(tree)} {fault}"
            for file in files
            for fault in find_faults(file, tree, build_folder)
        ]
    if not any(file.path.name == "sonde" for file in files):
        faults.append("there is no bin/sonde")
    print("\n".join(faults) or f"All {len(files)} ELF files need only glibc 2.28 and one another.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
