"""The rules about the allocator, memory, locks, the kernel and the build, each with a mended twin."""

import resource

from advice_case import TIMER, AdviceCase
from harness import build, main, needs_perf_events

C = "advice/system.c"


class Memory(AdviceCase):
    def test_allocator(self):
        recording, _ = self.finds("allocator", C, "allocator", "allocator")
        self.assertNotIn("temporaries", self.ids(recording), "thousands of the blocks live at once")

    def test_realloc(self):
        recording, _ = self.finds("container-growth", C, "realloc", "realloc")
        self.assertNotIn("temporaries", self.ids(recording))

    def test_growth(self):
        recording, finding = self.finds("heap-growth", C, "growth", "growth")
        self.assertIn("leak", finding["title"])
        self.assertNotIn("leak", self.ids(recording))

    def test_a_leak_that_does_not_grow(self):
        recording, finding = self.finds("leak", C, "leak", "leak", "--heap")
        self.assertGreaterEqual(finding["cost"], 99 * 50000)
        self.assertNotIn("heap-growth", self.ids(recording))


class Waits(AdviceCase):
    def test_lock(self):
        self.finds("lock-contention", C, "lock", "lock", "--cpu", "--wall")

    def test_lock_from_cpu_time(self):
        self.finds("lock-contention", C, "counter", "counter")

    def test_waits_for_replies(self):
        self.finds("io-wait", C, "ask", "ask", "--cpu", "--wall")


class Kernel(AdviceCase):
    def test_small_reads(self):
        recording, _ = self.finds("small-io", C, "read", "read")
        self.assertNotIn("kernel-time", self.ids(recording), "one cause has one finding")
        self.finds("small-io", C, "read", "read", *TIMER)

    @needs_perf_events
    def test_small_reads_without_the_kernels_stacks(self):
        shared = self.folder / "system"
        shared.write_bytes(build(C)[0].read_bytes())
        shared.chmod(0o755)
        self.assertIn("small-io", self.ids(self.record([shared, "read"], **self.unprivileged())))

    def test_large_reads_are_kernel_time(self):
        recording, _ = self.finds("kernel-time", C, "large-reads", None, twin=False)
        self.assertNotIn("small-io", self.ids(recording))

    def test_paging(self):
        _, finding = self.finds("paging", C, "paging", "paging", *TIMER)
        self.assertIn("reuse", finding["remedy"])
        self.finds("paging", C, "paging", None, twin=False)

    def test_major_faults(self):
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_majflt
        self.execute(*build(C), "disk")
        if resource.getrusage(resource.RUSAGE_CHILDREN).ru_majflt - before < 2000:
            self.skipTest("the scratch folder is not on a disk")
        self.finds("major-faults", C, "disk", None, "--cpu")

    def test_system_calls(self):
        self.finds("kernel-time", C, "kernel", "kernel", *TIMER)

    def test_loader(self):
        recording, _ = self.finds("dynamic-loader", C, "loader", "loader")
        self.assertEqual(self.ids(recording), ["dynamic-loader"])


class Build(AdviceCase):
    def test_unoptimised(self):
        for compiler in "gcc", "clang":
            for flags, mark in (["-O0"], "unoptimised"), (["-O0", "-g0"], None):
                with self.subTest(compiler=compiler, flags=flags):
                    command = build(C, *flags, compiler=compiler)
                    self.finds("unoptimised-build", C, "sum", mark, "--cpu", command=command, twin=False)

    def test_optimised_with_frame_pointers(self):
        for flags in [], ["-g0"]:
            command = build(C, "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer", *flags)
            self.assertEqual(self.ids(self.record([*command, "sum"], "--cpu")), [])


if __name__ == "__main__":
    main()
