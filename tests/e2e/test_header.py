"""include/sonde.h reports a custom allocator and marks, however the program is built."""

from harness import ROOT, TestCase, build, main, needs_perf_events

INCLUDE = f"-I{ROOT}/include"
LINKERS = "bfd", "gold", "lld", "mold"


def pools(*flags, compiler="gcc"):
    return build("pools.c", INCLUDE, *flags, compiler=compiler)


class Builds(TestCase):
    def assert_reports(self, *command):
        self.assertEqual(self.execute(*command, "mmap").stdout, "0\n")
        recording = self.record([*command, "mmap"], "--heap")
        self.assertEqual(recording.result.stdout, "1\n")
        self.assertEqual(recording.through("allocated", "give_back", "carve"), 640)
        self.assertEqual(recording.cost("unfreed", "carve", "total"), 480)

    def test_compiles_without_a_warning(self):
        for compiler, *flags in (
            ["gcc", "-std=c89"],
            ["gcc", "-std=c89", "-O0"],
            ["gcc", "-std=c89", "-O0", "-DSONDE_DISABLE"],
            ["clang", "-std=c89"],
            ["g++", "-std=c++98"],
            ["g++", "-std=c++20"],
            ["gcc", "-masm=intel"],
            ["gcc", "-flto"],
        ):
            with self.subTest(compiler=compiler, flags=flags):
                command = pools("-Wall", "-Wextra", "-pedantic", "-Werror", *flags, compiler=compiler)
                if "-DSONDE_DISABLE" in flags:
                    self.assertEqual(self.record([*command, "mmap"], "--heap").result.stdout, "0\n")
                else:
                    self.assert_reports(*command)

    def test_every_linker(self):
        for linker in LINKERS:
            for flags in ["-fpie", "-pie"], ["-fno-pie", "-no-pie"]:
                with self.subTest(linker, flags=flags):
                    self.assert_reports(*pools(f"-fuse-ld={linker}", *flags))

    def test_shared_library(self):
        for linker in LINKERS:
            with self.subTest(linker):
                flags = "-shared", "-fPIC", "-DLIBRARY", "-Wl,-z,defs", f"-fuse-ld={linker}"
                self.assert_reports(*build("runs-library.c"), *pools(*flags))

    def test_static_program_runs(self):
        for flags in *(["-static", f"-fuse-ld={linker}"] for linker in LINKERS), ["-static-pie"]:
            with self.subTest(flags):
                self.assertEqual(self.record([*pools(*flags), "mmap"], "--heap").result.stdout, "0\n")


class Pools(TestCase):
    def assert_sorted(self, recording):
        names = "keep", "keep_through_carved", "name_pool", "lose", "give_back"
        wanted = {"reachable": 160}, {"reachable": 1000}, {"reachable": 24}, {"definite": 320}, {}
        self.assertEqual({name: recording.leaks(name, "total") for name in names}, dict(zip(names, wanted)))

    def test_leaks(self):
        for source in "malloc", "mmap":
            with self.subTest(source):
                self.assert_sorted(self.record([*pools(), source], "--heap"))

    def test_scan_on_the_programs_request(self):
        self.assert_sorted(self.record([*pools(), "mmap"], "--heap", env={"SCAN": "1"}, status=134))

    def test_attached(self):
        program = self.start_program(*pools(), "mmap", "wait")
        with self.attached(program.pid, "--heap"):
            self.assertEqual(self.let_go_on(program), "1")
        self.assert_sorted(self.read("out.sonde"))

    def test_after_a_detach(self):
        program = self.start_program(*pools(), "mmap", "wait")
        self.attach(program.pid, "--heap", duration="10ms")
        self.assertEqual(self.let_go_on(program), "0")


class Marks(TestCase):
    def test_divide_the_heap_exactly(self):
        recording = self.record([*pools(), "mmap"], "--heap")
        self.assertEqual(recording.report("allocated", "--from", "losing", "--to", "lost")["total"], 320 + 640)

    @needs_perf_events
    def test_with_only_the_cpu(self):
        recording = self.record([*pools(), "mmap"], "--cpu", env={"COMPUTE": "1"})
        self.assertNotIn("allocations", recording.totals)
        between = recording.report("cpu", "--from", "losing", "--to", "lost")["total"]
        self.assertGreater(between / recording.totals["cpu"], 0.5)


if __name__ == "__main__":
    main()
