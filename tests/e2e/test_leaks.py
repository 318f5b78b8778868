"""The leak scan sorts blocks as Memcheck does, however the program ends, and disturbs nothing."""

import os
import re
import signal
import subprocess
import time
from xml.etree import ElementTree

from harness import (
    ALLOCATORS,
    LEAK_KINDS,
    PROGRAMS,
    TIMEOUT,
    TestCase,
    build,
    directive,
    main,
    plain_name,
    process_stat,
    wait_until,
)

MEMCHECK_KINDS = dict(zip(("DefinitelyLost", "IndirectlyLost", "PossiblyLost", "StillReachable"), LEAK_KINDS))


def is_site(name):
    return name.split("_")[0] in LEAK_KINDS


class LeakTest(TestCase):
    def wait_for_scan(self):
        report = lambda: self.sonde("report", "--json", "out.sonde", status=None).stdout
        wait_until(lambda: '"definite"' in report(), "a scan is in the file")

    def sites(self, recording):
        """The bytes of each kind that each site of leak-kinds.cpp has."""
        rows = recording.report("unfreed")["functions"]
        names = {plain_name(row["name"]) for row in rows if row["total"]}
        return {name: recording.leaks(name, "total") for name in filter(is_site, names)}

    def assert_kinds_match_names(self, recording):
        sites = self.sites(recording)
        self.assertEqual(len(sites), 30)
        self.assertEqual({name: kinds for name, kinds in sites.items() if list(kinds) != name.split("_")[:1]}, {})


class Kinds(LeakTest):
    def test_small_programs(self):
        for source in sorted((PROGRAMS / "memory-errors").iterdir()):
            kind, *figures = directive(source, "expect")
            for flags in [], ["-O2", "-fno-builtin"]:
                with self.subTest(source.name, flags=flags):
                    recording = self.record(build(source, *flags), "--heap")
                    found = [f"{each}={recording.cost(each, 'main', 'total')}" for each in LEAK_KINDS]
                    if "thread" in source.name:
                        found[3] = f"reachable={recording.cost('reachable', 'hold', 'total')}"
                    if kind == "leak":
                        self.assertEqual(found, figures)
                    else:
                        self.assertEqual([recording.totals[each] for each in LEAK_KINDS[:3]], [0, 0, 0])

    def test_every_kind_of_pointer(self):
        for compiler, *flags in ["g++"], ["g++", "-O2", "-no-pie"], ["clang++", "-O2", "-w"]:
            with self.subTest(compiler=compiler, flags=flags):
                recording = self.record(build("leak-kinds.cpp", *flags, compiler=compiler), "--heap")
                self.assert_kinds_match_names(recording)
                self.assertEqual(sum(map(recording.totals.get, LEAK_KINDS)), recording.totals["unfreed"])

    def test_the_allocators_own_pointers_keep_nothing(self):
        for env in {}, self.with_old_libc_name():
            with self.subTest(env):
                recording = self.record(build("beside-free-chunk.c"), "--heap", env=env)
                self.assertEqual(recording.leaks("lose"), {"definite": 5000})

    def test_agrees_with_memcheck(self):
        command = build("leak-kinds.cpp")
        options = "--xml=yes --xml-file=log.xml --show-leak-kinds=all --undef-value-errors=no --read-inline-info=no"
        self.execute("valgrind", *options.split(), *command)
        wanted = {}
        for error in ElementTree.parse(self.folder / "log.xml").iter("error"):
            kind = MEMCHECK_KINDS[error.findtext("kind").removeprefix("Leak_")]
            # A definite record's figure includes the blocks that it holds.
            direct = error.findtext("xwhat/text").replace(",", "").split(" direct")[0].split(" bytes")[0]
            for name in filter(is_site, (plain_name(name.text) for name in error.iter("fn"))):
                if size := int(direct.split("(")[-1]):
                    wanted[name] = {kind: size}
        wanted["reachable_read_only"] = {"reachable": 272}  # Memcheck reads only writable memory.
        self.assertEqual(self.sites(self.record(command, "--heap")), wanted)

    def test_real_programs_agree_with_memcheck(self):
        for command in ["perl", "-e", "my %h = map { $_ => [$_] } 1 .. 2000"], ["sort", "/etc/passwd"]:
            with self.subTest(command[0]):
                log = self.execute("valgrind", "--undef-value-errors=no", "--run-libc-freeres=no", *command).stderr
                lost = re.findall(r"(?:definitely|indirectly) lost: ([\d,]+)", log)
                totals = self.record(command, "--heap").totals
                wanted = sum(int(size.replace(",", "")) for size in lost)
                self.assertAlmostEqual(totals["definite"] + totals["indirect"], wanted, delta=wanted / 10)

    def test_other_allocators(self):
        for library in ALLOCATORS:
            with self.subTest(library):
                self.assert_kinds_match_names(self.record(build("leak-kinds.cpp"), "--heap", env={"LD_PRELOAD": library}))

    def assert_names_are_lost(self, recording):
        self.assertEqual(recording.leaks("keep"), {"reachable": 64000})
        self.assertGreaterEqual(recording.cost("definite", "make_name"), 640000 - 2 * 64, recording.leaks("make_name"))

    def test_freed_blocks_keep_nothing_alive(self):
        for library in "", *ALLOCATORS:
            with self.subTest(library):
                self.assert_names_are_lost(self.record(build("leaky-requests.c"), "--heap", env={"LD_PRELOAD": library}))

    def test_nor_do_they_after_fork(self):
        self.assert_names_are_lost(self.record([*build("leaky-requests.c"), "fork"], "--heap"))

    def test_nor_after_an_attach(self):
        program = self.start_program(*build("leaky-requests.c"), "wait")
        with self.attached(program.pid, "--heap"):
            self.let_go_on(program)
        self.assert_names_are_lost(self.read("out.sonde"))

    def test_huge_sparse_mapping(self):
        command = build("sparse-mapping.c")
        if self.execute(*command, status=None).returncode != 0:
            self.skipTest("the kernel refuses so large a mapping")
        # Looking at each of its 2^34 pages would take more CPU time than this.
        recording = self.record(command, "--heap", under=["prlimit", "--cpu=5"])
        self.assertEqual(recording.leaks("main"), {"reachable": 500})


class Endings(LeakTest):
    def test_every_way_to_exit(self):
        for ending in "exit", "_exit", "_Exit", "quick_exit", "thread", "without-main", "fork", "daemon":
            with self.subTest(ending):
                recording = self.record([*build("leak-kinds.cpp"), ending], "--heap")
                self.assert_kinds_match_names(recording)
                self.assertEqual({row["why_not_scanned"] for row in recording.report()["processes"]}, {None})

    def test_unprivileged_user(self):
        self.assert_kinds_match_names(self.record(build("leak-kinds.cpp"), "--heap", **self.unprivileged()))

    def start_waiting(self, *flags):
        return self.start_recording([*build("leak-kinds.cpp"), "wait"], "--heap", *flags, stdin=subprocess.PIPE)

    def test_end_of_the_duration(self):
        recorder, _ = self.start_waiting("--duration", "1s")
        self.assertEqual(recorder.wait(TIMEOUT), 0)
        self.assert_kinds_match_names(self.read("out.sonde"))

    def test_on_request_and_while_stopped(self):
        recorder, pid = self.start_waiting()
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: process_stat(pid)[0] == "T", "it has stopped")
        recorder.send_signal(signal.SIGRTMIN)
        self.wait_for_scan()
        self.assertEqual(process_stat(pid)[0], "T")
        os.kill(pid, signal.SIGKILL)
        self.assertEqual(recorder.wait(TIMEOUT), 137)
        self.assert_kinds_match_names(self.read("out.sonde"))

    def test_killed_process_is_said_to_be_unscanned(self):
        recorder, pid = self.start_waiting()
        os.kill(pid, signal.SIGKILL)
        recorder.wait(TIMEOUT)
        recording = self.read("out.sonde")
        self.assertEqual(recording.cost("unfreed", "definite_plain"), 104)
        self.assertNotIn("definite", recording.totals)
        self.assertRegex(self.sonde("report", "out.sonde").stdout, r"(?i)(no|not) .*scan")


class Services(LeakTest):
    def test_waits_are_undisturbed(self):
        calls = "nanosleep poll ppoll futex epoll_wait epoll_pwait sigtimedwait recvfrom".split()
        script = "echo $$; " + "".join(f'"$0" {call} >{call} & ' for call in calls) + "wait"
        recorder, _ = self.start_recording(["sh", "-c", script, *build("waits.c")], "--heap")
        lines = lambda call: (self.folder / call).exists() and (self.folder / call).read_text().splitlines()
        wait_until(lambda: all(map(lines, calls)), "they all wait")
        for _ in range(5):
            recorder.send_signal(signal.SIGRTMIN)
            time.sleep(0.1)
        for call in calls:
            seen = len(lines(call))
            wait_until(lambda: len(lines(call)) > seen or "failed" in lines(call)[-1], f"{call} has returned")
            self.assertRegex(lines(call)[-1], r"^\d+$", call)
        self.wait_for_scan()

    def test_long_write_is_not_cut_short(self):
        recorder, pid = self.start_recording(build("long-write.c"), "--heap")
        wait_until(lambda: process_stat(pid)[0] == "S", "the pipe is full")
        recorder.send_signal(signal.SIGRTMIN)
        self.wait_for_scan()
        self.assertEqual(len(recorder.communicate(timeout=TIMEOUT)[0]), 1000000)

    def test_busy_threads_lose_nothing(self):
        for mode in "malloc", "realloc":
            with self.subTest(mode):
                recording = self.record([*build("churn.c"), 16, mode], "--heap", "--duration", "0.2s")
                self.assertIsNone(recording.report()["processes"][0]["why_not_scanned"])
                self.assertEqual(list(recording.leaks("churn")), ["reachable"])


class OtherHeaps(TestCase):
    def test_memory_from_sbrk_keeps_blocks(self):
        recording = self.record(build("other-heaps.c"), "--heap")
        self.assertEqual(recording.leaks("main"), {"reachable": 1000})
        self.assertNotIn("heap-not-visible", recording.warnings)

    def test_a_second_c_library_is_warned_of(self):
        recording = self.record([*build("other-heaps.c"), "libm.so.6"], "--heap")
        self.assertIn("dlmopen", recording.warnings["heap-not-visible"])


if __name__ == "__main__":
    main()
