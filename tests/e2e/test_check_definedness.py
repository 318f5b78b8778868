"""`sonde check` reports the uses of uninitialised values that programs mark, and none in correct ones."""

from checked_case import IS_PEER, CheckedCase, errors_in, marked_errors, not_for_peer
from harness import build, main

UNDEFINED, ORIGINS, CORRECT = "check/undefined.c", "check/origins.c", "check/partly-defined.cpp"
OPTIMISED = "-O2", "-fno-optimize-sibling-calls"
NATIVE = f"-O3 -march={'haswell' if IS_PEER else 'native'}"
TRACKING = ["--track-origins=yes"]


class Uses(CheckedCase):
    mode = []

    def test_unoptimised(self):
        self.assert_scenarios(UNDEFINED)

    def test_optimised(self):
        self.assert_scenarios(UNDEFINED, command=build(UNDEFINED, *OPTIMISED))

    def test_clang(self):
        self.assert_scenarios(UNDEFINED, command=build(UNDEFINED, *OPTIMISED, "-gdwarf-4", compiler="clang"))

    @not_for_peer
    def test_static(self):
        self.assert_scenarios(UNDEFINED, command=build(UNDEFINED, "-static"))

    def test_the_same_with_origins(self):
        self.assert_scenarios(UNDEFINED, flags=TRACKING)

    def test_origins(self):
        self.assert_scenarios(ORIGINS, flags=TRACKING)

    @not_for_peer
    def test_origins_are_suggested(self):
        self.assertIn("--track-origins=yes", self.sonde("check", "--", *build(ORIGINS), "stack", status=1).stderr)
        self.assertNotIn("--track-origins", self.sonde("check", "--", "true").stderr)

    def test_they_can_be_turned_off(self):
        self.check([*build(ORIGINS), *marked_errors(ORIGINS)], "--undef-value-errors=no")

    def test_suppressions(self):
        kinds = "Cond", "Value8", "Param\nwrite(buf)"
        blocks = (f"{{\nname\nMemcheck:{kind}\n...\nfun:scenario_*\n}}\n" for kind in kinds)
        (self.folder / "own.supp").write_text("".join(blocks))
        self.check([*build(ORIGINS), *marked_errors(ORIGINS)], "--suppressions=own.supp")

    def test_invalid_accesses_are_found_as_without_them(self):
        for source in "check/heap.c", "check/new-and-delete.cpp", "check/instructions.c", "check/stacks.c":
            with self.subTest(source):
                self.assert_scenarios(source)
        self.assert_scenarios("check/wild.c", *(name for name in marked_errors("check/wild.c") if "caught" in name))
        self.assert_scenarios("check/family.c", "racing_frees", "blocks_traded_between_threads", "fork_inherits_the_heap")
        self.assert_scenarios("check/large-heap.c", "huge_block", "quarantine_is_bounded", "wild_write")


class CorrectPrograms(CheckedCase):
    mode = []

    def assert_clean(self, compiler, *levels):
        for flags in levels:
            with self.subTest(flags):
                self.assert_scenarios(CORRECT, command=build(CORRECT, *flags.split(), compiler=compiler))

    def test_gcc(self):
        self.assert_clean("g++", "-O0", "-O2", NATIVE)

    def test_clang(self):
        self.assert_clean("clang++", "-O1", "-O2", NATIVE)

    def test_rust(self):
        command = build("check/partly-defined.rs", "-Copt-level=3")
        result = self.check(command, status=None).result
        self.assertEqual((errors_in(result.stderr), result.stdout), ([], self.execute(*command).stdout))

    @not_for_peer
    def test_string_routines_without_names(self):
        command = build("check/texts-on-the-stack.c", "-static", "-s")
        self.assertEqual(errors_in(self.sonde("check", "--", *command).stderr), [])

    def test_loader_and_libc(self):
        self.assert_scenarios("check/loads-libraries.c", "names_in_the_heap", "services_of_libc")


if __name__ == "__main__":
    main()
