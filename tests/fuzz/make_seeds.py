"""Makes the files that campaigns start from, with Sonde, its peers and the end-to-end tests.

Usage: make_seeds.py SONDE FOLDER. The seeds go to FOLDER/seeds/KIND, and the programs that they
name to FOLDER/programs.
"""

import bz2
import gzip
import lzma
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
LARGEST_SEED = 48_000
# The tests that write other tools' files by hand, with all that is odd in each format.
READER_TESTS = "stack_readers", "callgrind", "gprof", "heap_imports", "saved_files"
WRITTEN_BY_HAND = "suppressions", "symbol-lists", "viewer"
SMALL = "-fno-exceptions -Wl,-z,noseparate-code,-z,norelro,--build-id"
BARE = "-g -O1 -static -nostdlib -fno-omit-frame-pointer -fno-stack-protector"
BUILDS = {
    "app": "g++ -O1 -g",
    "bare": f"g++ {BARE} -DBARE=0",
    "crash": f"g++ {BARE} -DBARE=33",
    "gprof": "g++ -O1 -g -pg",
    "unoptimised": "g++ -O0 -gdwarf-4 -fcf-protection -Wl,-z,ibtplt",
    "dwarf2": "g++ -O2 -gdwarf-2 -no-pie",
    "dwarf64": "g++ -O2 -g -gdwarf64",
    "lto": "g++ -O2 -g -flto",
    "split": "g++ -O2 -g -gsplit-dwarf",
    "split4": "g++ -O2 -gdwarf-4 -gsplit-dwarf",
    "zlib": "g++ -O2 -g -gz",
    "stripped": "g++ -O2 -shared -fPIC -s -Wl,--hash-style=both,--no-eh-frame-hdr",
    "clang": "clang++ -O2 -gdwarf-5 -ffunction-sections -fuse-ld=lld",
    "clang4": "clang++ -O1 -gdwarf-4 -gdwarf-aranges -fdebug-types-section",
}
RECORDINGS = {
    "both": "record -o {} -- programs/app 12345",
    "crash": "record -o {} -- programs/app 1 1234",
    "wall": "record --wall -o {} -- programs/app 12345",
    "pages": "record --pages -o {} -- programs/app 1",
    "heap": "record --heap --heap-sample 64 -o {} -- programs/app 12",
    "counted": "count -o {} -- programs/bare",
    "modelled": "count --cache --branches -o {} -- programs/bare",
    "checked": "check --error-exitcode=0 -o {} -- programs/app",
}
PERF = "perf record -q -N --no-bpf-event -F 500"
PEERS = {
    "perf-fp": f"{PERF} -e cpu-clock:u -g -o {{}} programs/bare",
    "perf-dwarf": f"{PERF} -e cpu-clock:u --call-graph dwarf,256 -o {{}} programs/bare",
    "perf-events": f"{PERF} -e '{{{{cpu-clock:u,page-faults:u}}}}:S' -sdT -o {{}} programs/bare",
    "perf-zstd": f"{PERF} -e cpu-clock:u -g -z --buildid-mmap -o {{}} programs/bare",
    "perf-pipe": f"{PERF} -e cpu-clock:u -g --switch-events -o - programs/bare >{{}}",
    "perf-script": "perf script -i seeds/profiles/perf-fp --header -F +pid,+srcline >{}",
    "callgrind": "valgrind --tool=callgrind --dump-instr=yes --collect-jumps=yes --cache-sim=yes "
    "--callgrind-out-file={} programs/bare",
    "cachegrind": "valgrind --tool=cachegrind --cachegrind-out-file={} programs/bare",
    "massif": "valgrind --tool=massif --massif-out-file={} programs/app 1",
    "gmon": "programs/gprof 12345 && mv gmon.out {}",
    "gprof": "gprof -b programs/gprof seeds/profiles/gmon >{}",
    "gdb": "gdb -nx -batch -ex run -ex 'thread apply all bt full' programs/crash >{}",
    "heaptrack": "heaptrack -o made programs/app 1 && zstd -dcf made.* >{} && rm made.*",
    # Without its libraries, it is named in a moment.
    "heaptrack-raw": "heaptrack --raw -o made programs/app 1 && "
    "zstd -dcf made.* | sed 's|/lib|/nil|g' >{} && rm made.*",
}
EXPORTS = "pprof", "speedscope", "folded", "perf-script", "callgrind", "gprof", "massif"


def run(command: str, check: bool = True) -> None:
    result = subprocess.run(command, shell=True, capture_output=True, text=True, errors="replace")
    if check and result.returncode != 0:
        print(f"A seed is missing, since this failed: {command}\n{result.stderr}", file=sys.stderr)


def seed(kind: str, name: str) -> Path:
    Path("seeds", kind).mkdir(parents=True, exist_ok=True)
    return Path("seeds", kind, name)


def make_programs() -> None:
    Path("programs").mkdir(exist_ok=True)
    shutil.copy(HERE / "seed_program.cc", "programs")
    for name, compiler in BUILDS.items():
        run(f"{compiler} {SMALL} programs/seed_program.cc -o programs/{name}")
    run(
        "cd programs && cp app shared1 && cp app shared2 && dwz -m common shared1 shared2 && "
        "objcopy --only-keep-debug app app.debug && objcopy -g app mini && xz -f mini && "
        "objcopy -S --add-gnu-debuglink app.debug app linked && "
        "objcopy -S --add-section .gnu_debugdata=mini.xz app mini && "
        "objcopy --compress-debug-sections=zlib-gnu app zdebug"
    )
    for name in *BUILDS, "shared1", "app.debug", "linked", "mini", "zdebug":
        run(f"cp programs/{name} {seed('elf', name)}")
    for name in "app", "bare", "clang", "unoptimised":
        run(f"objcopy -O binary -j .eh_frame programs/{name} {seed('cfi', name)}")


def make_cores() -> None:
    small_stack = "ulimit -s 24; exec env -i programs/crash"
    run(f"gdb -nx -batch -ex run -ex 'gcore {seed('core', 'gdb')}' --args sh -c '{small_stack}'")
    # Where the kernel puts cores elsewhere, gdb's must do.
    run(f"(ulimit -c 1000; {small_stack}); mv core* {seed('core', 'kernel')}", check=False)


def make_profiles(sonde: str) -> None:
    for name, words in RECORDINGS.items():
        run(f"{sonde} {words.format(seed('profiles', name + '.sonde'))}")
    for name, command in PEERS.items():
        run(command.format(seed("profiles", name)))
    for kind in EXPORTS:
        output = seed("profiles", "exported-" + kind)
        run(f"{sonde} export seeds/profiles/both.sonde --format {kind} -o {output}")


def keep_files_of_tests(sonde: str) -> None:
    """Runs the tests with a `sonde` that first copies the files that it is given."""
    keeper = Path("keeper").resolve()
    keeper.write_text(
        f"""#!/bin/sh
for word; do
  [ -f "$word" ] && [ ! -x "$word" ] && [ "$(stat -Lc %s -- "$word")" -le {LARGEST_SEED} ] &&
    cp -- "$word" {shlex.quote(os.getcwd())}/seeds/profiles/"test-$(md5sum <"$word" | cut -c-12)"
done
exec {sonde} "$@"
"""
    )
    keeper.chmod(0o755)
    for name in READER_TESTS:
        test = shlex.quote(str(HERE.parent / f"e2e/test_{name}.py"))
        run(f"SONDE={shlex.quote(str(keeper))} python3 -B {test}", check=False)


def wrap_profiles() -> None:
    for path in list(Path("seeds/profiles").iterdir()):
        if path.read_bytes().startswith(b"\x1f\x8b") and path.name.startswith("exported"):
            path.write_bytes(gzip.decompress(path.read_bytes()))
    text = seed("profiles", "exported-folded").read_text()
    forms = {
        "gzip": gzip.compress(text.encode()) * 2,
        "bzip2": bz2.compress(text.encode()),
        "xz": lzma.compress(text.encode(), preset=0),
        "utf-16": text.replace("\n", "\r\n").encode("utf-16"),
        "utf-16-be": text.encode("utf-16-be"),
        "utf-8": text.replace("\n", "\r").encode("utf-8-sig"),
    }
    for name, data in forms.items():
        seed("wrappings", name).write_bytes(data)
    run(f"zstd -c seeds/profiles/exported-pprof >{seed('wrappings', 'zstd')}")


def make_suppressions() -> None:
    words = "valgrind --leak-check=full --gen-suppressions=all programs/app"
    run(f"{words} 2>&1 | grep -v ^== >{seed('suppressions', 'valgrind')}")


def main() -> None:
    sonde, folder = shlex.quote(str(Path(sys.argv[1]).resolve())), Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    os.environ["DEBUGINFOD_URLS"] = ""
    for kind in WRITTEN_BY_HAND:
        shutil.copytree(HERE / "samples/seeds" / kind, Path("seeds", kind), dirs_exist_ok=True)
    make_programs()
    make_cores()
    make_profiles(sonde)
    wrap_profiles()
    make_suppressions()
    keep_files_of_tests(sonde)


if __name__ == "__main__":
    main()
