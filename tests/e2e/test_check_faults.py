"""`sonde check --undef-value-errors=no` gives exactly the errors that the programs in check/ mark."""

import re
import shutil
import signal
from pathlib import Path

from checked_case import CHECK_MODES, CheckedCase, Expected, errors_in, marked_errors, not_for_peer
from harness import ALLOCATORS, PROGRAMS, SONDE, build, main, process_stat, wait_until

HEAP, LARGE_HEAP, NEW = "check/heap.c", "check/large-heap.c", "check/new-and-delete.cpp"
FAMILY, WILD, LIBRARIES = "check/family.c", "check/wild.c", "check/loads-libraries.c"


class Heap(CheckedCase):
    def test_c(self):
        self.assert_scenarios(HEAP)

    def test_cpp(self):
        self.assert_scenarios(NEW)

    def test_every_size_has_red_zones(self):
        recording = self.assert_scenarios(LARGE_HEAP, "sizes_around_powers_of_two", "large_calloc_is_zero_again")
        self.assert_counts(recording, 83, 83, 83)

    @not_for_peer
    def test_a_huge_block_costs_only_what_is_touched(self):
        self.assert_scenarios(LARGE_HEAP, "huge_block")

    def test_quarantine(self):
        self.assert_scenarios(LARGE_HEAP, "quarantine_holds", "quarantine_is_bounded")

    def test_wider_quarantine_and_red_zones(self):
        flags = "--freelist-vol=100000000", "--redzone-size=128"
        self.assert_scenarios(LARGE_HEAP, "wider_red_zone", "larger_quarantine", flags=flags)

    @not_for_peer
    def test_a_million_repeats_cost_no_memory(self):
        recording = self.assert_scenarios(LARGE_HEAP, "million_repeats")
        self.assert_counts(recording, 10**6)
        self.assertLess(recording.path.stat().st_size, 50_000)

    def test_a_wild_write_leaves_the_record_whole(self):
        self.assert_scenarios(LARGE_HEAP, "wild_write")


class Accesses(CheckedCase):
    def test_instructions(self):
        self.assert_scenarios("check/instructions.c")

    def test_stacks(self):
        self.assert_scenarios("check/stacks.c")

    def test_faults_that_the_program_catches(self):
        self.assert_scenarios(WILD, *(name for name in marked_errors(WILD) if name.startswith("caught")))


class Family(CheckedCase):
    def test_threads(self):
        recording = self.assert_scenarios(FAMILY, "racing_frees", "one_fault_in_all_threads", "blocks_traded_between_threads")
        self.assert_counts(recording, 7 * 64, 8 * 3000)

    @not_for_peer
    def test_forks(self):
        self.assert_scenarios(
            FAMILY, "freed_by_another_thread", "fork_inherits_the_heap", "forks_and_exit_beside_busy_threads"
        )

    @not_for_peer
    def test_new_programs(self):
        marks = marked_errors(FAMILY)
        for name in "spawns", "executes":
            output = self.check([*build(FAMILY), name], status=1).result.stderr
            self.assert_errors(output, "family.c", marks[name] + marks["after_exec"])


class Builds(CheckedCase):
    @not_for_peer
    def test_static(self):
        self.assert_scenarios(HEAP, command=build(HEAP, "-static"))
        self.assert_scenarios(NEW, command=build(NEW, "-static-pie"))

    def test_clang_with_its_own_library(self):
        flags = "-stdlib=libc++", "-fsized-deallocation", "-gdwarf-4"
        names = set(marked_errors(NEW)) - {"containers"}
        self.assert_scenarios(NEW, *sorted(names), command=build(NEW, *flags, compiler="clang++"))

    @not_for_peer
    def test_musl(self):
        for flags in [], ["-static"]:
            with self.subTest(flags):
                self.assert_scenarios(HEAP, command=build(HEAP, *flags, compiler="musl-gcc"))

    @not_for_peer
    def test_preloaded_allocators(self):
        for library in ALLOCATORS:
            with self.subTest(library):
                self.assert_scenarios(HEAP, env={"LD_PRELOAD": library})

    @not_for_peer
    def test_shared_allocators(self):
        self.execute("g++", "-std=c++17", "-g", "-w", "-fno-builtin", "-c", PROGRAMS / NEW, "-o", "main.o")
        for library in ALLOCATORS:
            with self.subTest(library):
                self.execute("g++", "main.o", f"-l:{library}", "-o", "program")
                # Where new, new[] and malloc are one function, nothing can tell a mismatch.
                names = "matching_forms", "array_with_a_count", "double_delete", "containers"
                self.assert_scenarios(NEW, *names, command=["./program"])

    @not_for_peer
    def test_allocator_linked_in(self):
        for flags in [], ["-static"]:
            with self.subTest(flags):
                self.assert_scenarios(HEAP, command=build(HEAP, *flags, "-l:libjemalloc_pic.a", "-lm"))

    def stripped(self, *flags):
        self.execute("strip", *build(HEAP, *flags), "-o", "stripped")
        return "./stripped"

    def test_stripped(self):
        output = self.check([self.stripped(), "double_free", "underrun"], status=1).result.stderr
        phrases = "Invalid free()", "Invalid free()", "1 bytes before a block of size 21", "Invalid write of size 8"
        self.assert_errors(output, "heap.c", [Expected(0, [phrase]) for phrase in phrases])

    @not_for_peer
    def test_a_heap_that_is_not_seen_is_not_called_clean(self):
        self.execute(SONDE, "check", *self.mode, "-o", "out.sonde", "--", self.stripped("-static"), "usable_size")
        self.assertIn("heap-not-visible", self.read("out.sonde").warnings)
        output = self.sonde("check", *self.mode, "--", "./stripped", "usable_size").stderr
        self.assertRegex(output, r"warning: .*(heap|allocator|malloc)")
        self.assertNotIn("no leaks are possible", output)

    def copy_without_debug_symbols(self, library):
        """Changes its build id and its debug link, by which a separate file would be found."""
        notes = self.execute("readelf", "--notes", library).stdout
        build_id, contents = re.search(r"Build ID: (\w+)", notes)[1], Path(library).read_bytes()
        for old in bytes.fromhex(build_id), build_id[2:].encode():
            contents = contents.replace(old, old[::-1])
        copy = Path(shutil.copy(library, self.folder))
        copy.write_bytes(contents)
        return copy

    def test_loader_and_libc(self):
        self.assert_scenarios(LIBRARIES)

    @not_for_peer
    def test_loader_and_libc_without_debug_symbols(self):
        libc, loader = re.findall(r"/\S+", self.execute("ldd", *build(LIBRARIES)).stdout)
        self.copy_without_debug_symbols(libc)
        linking = f"-Wl,--dynamic-linker={self.copy_without_debug_symbols(loader)},-rpath={self.folder}"
        command = build(LIBRARIES, linking)
        for hidden in "", "-AVX512VL,-AVX512BW,-AVX2,-SSE4_2":
            with self.subTest(hidden):
                self.assert_scenarios(LIBRARIES, command=command, env={"GLIBC_TUNABLES": f"glibc.cpu.hwcaps={hidden}"})


class Endings(CheckedCase):
    @not_for_peer
    def test_fatal_accesses_and_jumps(self):
        for name in "null_write", "null_call", "wild_call", "impossible_call", "call_of_a_freed_block":
            with self.subTest(name):
                self.assert_scenarios(WILD, name, status=128 + signal.SIGSEGV)

    def test_a_signal_wins_over_errors(self):
        self.assert_scenarios(WILD, "error_and_abort", status=128 + signal.SIGABRT)
        self.assert_scenarios(WILD, "error_and_kill", status=128 + signal.SIGKILL)

    def test_errors_win_over_the_programs_status(self):
        self.assert_scenarios(WILD, "error_and_exit", status=1)
        self.assert_scenarios(WILD, "own_status", status=7)

    @not_for_peer
    def test_a_crash_without_errors(self):
        def crash(name, number):
            return self.sonde("check", *self.mode, "--", *build(WILD), name, status=128 + number).stderr

        output = crash("division_by_zero", signal.SIGFPE)
        for phrase in "SIGFPE", "scenario_division_by_zero", "HEAP SUMMARY", "ERROR SUMMARY: 0 errors":
            self.assertIn(phrase, output)
        self.assertRegex(output, r"(?i)(cannot|does not) see")
        output = crash("endless_recursion", signal.SIGSEGV)
        for phrase in "SIGSEGV", "scenario_endless_recursion", "ERROR SUMMARY":
            self.assertIn(phrase, output)

    @not_for_peer
    def test_stop_on_error(self):
        checker = self.start(*self.checker("--stop-on-error"), *build(WILD), "debugged")
        pid = int(self.next_line(checker))
        self.kill_afterwards(pid)
        wait_until(lambda: process_stat(pid)[0] == "T", "the program stops")
        questions = "x/i $pc", "p $r12", "p $xmm5.v2_int64[0]", "x/bx $rdi + 8"
        words = [word for question in questions for word in ("-ex", question)]
        answers = self.execute("gdb", "-nx", "-batch", "-readnever", "-p", pid, *words).stdout
        self.assertRegex(answers, r"movb +\$0x1,0x8\(%rdi\)\n\$1 = 1234567\n\$2 = 1234567\n.*0x00\n")

    @not_for_peer
    def test_a_low_limit_on_addresses_is_named(self):
        result = self.check(["echo", "ran"], under=["prlimit", f"--as={2**30}"], status=125).result
        self.assertRegex(result.stderr, "ulimit (-H )?-v")
        self.assertEqual((result.stdout, errors_in(result.stderr)), ("", []))

    def test_other_layouts_of_memory(self):
        for under in ["prlimit", "--stack=unlimited"], ["setarch", "-R"]:
            for mode in CHECK_MODES:
                with self.subTest(under=under, mode=mode):
                    self.assert_scenarios(HEAP, "overrun", "frees_of_no_block", flags=[mode], under=under)

    @not_for_peer
    def test_a_low_soft_limit_is_no_obstacle(self):
        self.assert_scenarios(HEAP, "overrun", under=["prlimit", f"--as={2**30}:"])


if __name__ == "__main__":
    main()
