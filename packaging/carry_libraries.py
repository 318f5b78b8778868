"""Copies into an installed tree every library that it needs, but glibc, and their licences.

Usage: carry_libraries.py TREE PORTABLE_BUILD_FOLDER

The files find one another by run paths, so nothing is added to the environment that the profiled
program inherits. Each library gets a name of Sonde's own. Otherwise an LD_LIBRARY_PATH that is meant
for the program could replace it, and the host's libdebuginfod would be given Sonde's libcurl.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import elf

# glibc loads this one by name to unwind a thread, and a process must have only one unwinder.
KEEPS_ITS_NAME = "libgcc_s.so.1"
# What replaces a path into conda's folder. The first that fits is taken. OpenSSL and Kerberos would
# read settings and load code from there, so theirs lead to a place that no user can create.
HOST_PATHS = {
    b"/share/terminfo": b"/etc/terminfo:/lib/terminfo:/usr/share/terminfo",
    b"": b"/nonexistent",
}
# Debian's copyright files refer to these without quoting them.
COMMON_LICENCES = "Apache-2.0", "GPL-2", "GPL-3", "LGPL-2", "LGPL-2.1"


def carried_name(name: str) -> str:
    return name if name == KEEPS_ITS_NAME else f"libsonde-{name.removeprefix('lib')}"


def find_libraries(files: list[elf.Elf], folders: list[Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    waiting = [name for file in files for name in file.needed]
    while waiting:
        name = waiting.pop()
        if name in found or name in elf.GLIBC:
            continue
        paths = [folder / name for folder in folders if (folder / name).exists()]
        if not paths:
            sys.exit(f"{name} is needed, but is not in {' or '.join(map(str, folders))}")
        found[name] = paths[0].resolve()
        waiting += elf.read(paths[0]).needed
    return found


def without_prefix(contents: bytes, prefix: bytes) -> bytes:
    """conda wrote its folder into strings that have room for 255 bytes of it, and padded them."""

    def rewrite(found: re.Match[bytes]) -> bytes:
        text = found[0].rstrip(b"\0")
        for ending, replacement in HOST_PATHS.items():
            text = text.replace(prefix + ending, replacement)
        if len(text) >= len(found[0]):
            sys.exit(f"there is no room to rewrite {found[0]!r}")
        return text.ljust(len(found[0]), b"\0")

    return re.sub(re.escape(prefix) + rb"[^\0]*\0+", rewrite, contents)


def with_hosts_terminfo(contents: bytes) -> bytes:
    """conda-forge's ncurses looks for "screen" in the folder 73, and distributions keep it in s."""
    by_number, by_letter = b"%02x/%s\0", b"%c/%s\0\0\0"
    if contents.count(by_number) != 1:
        sys.exit("ncurses no longer names the files of terminfo as expected")
    return contents.replace(by_number, by_letter)


def copy_library(source: Path, copy: Path, conda: Path) -> None:
    contents = without_prefix(source.read_bytes(), bytes(conda))
    copy.write_bytes(with_hosts_terminfo(contents) if "tinfo" in copy.name else contents)
    subprocess.run([conda / "bin/x86_64-conda-linux-gnu-strip", "--strip-unneeded", copy], check=True)
    subprocess.run([conda / "bin/patchelf", "--set-soname", copy.name, copy], check=True)


def point_at_libraries(file: elf.Elf, folder: Path, conda: Path) -> None:
    def patch(*options: str) -> None:
        subprocess.run([conda / "bin/patchelf", *options, file.path], check=True)

    carried = [name for name in file.needed if (folder / carried_name(name)).exists()]
    for name in carried:
        patch("--replace-needed", name, carried_name(name))
    if carried:
        patch("--set-rpath", f"$ORIGIN/{os.path.relpath(folder, file.path.parent)}")
    elif file.run_path:
        patch("--remove-rpath")


def copy_licences(libraries: set[Path], conda: Path, folder: Path) -> None:
    """Also lists the packages, so that their source can be found and their faults looked up."""
    rows = []
    for record in sorted(conda.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if libraries.isdisjoint((conda / file) for file in package["files"]):
            continue
        rows.append(f"{package['name']} {package['version']} {package['build']}: {package['license']}\n")
        is_gccs = "GCC-exception" in package["license"]
        texts = conda / "share/licenses/gcc" if is_gccs else Path(package["extracted_package_dir"], "info/licenses")
        if not texts.is_dir():
            sys.exit(f"the licence of {package['name']} is not in {texts}")
        shutil.copytree(texts, folder / package["name"], copy_function=shutil.copyfile)
        subprocess.run(["chmod", "--recursive", "u=rwX,go=rX,g-s", folder / package["name"]], check=True)
    (folder / "conda-forge.txt").write_text("".join(rows))
    for name in COMMON_LICENCES:
        shutil.copyfile(Path("/usr/share/common-licenses", name), folder / f"{name}.txt")


def main(tree: Path, portable: Path) -> None:
    conda = portable / "conda"
    folder = tree / "lib/sonde/libraries"
    libraries = find_libraries(elf.find_all(tree), [conda / "lib", portable / "debian/lib"])
    folder.mkdir()
    for name, source in libraries.items():
        copy_library(source, folder / carried_name(name), conda)
    for file in elf.find_all(tree):
        point_at_libraries(file, folder, conda)
    copy_licences(set(libraries.values()), conda.resolve(), tree / "share/doc/sonde/licences")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
