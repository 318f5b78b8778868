"""Threads whose stacks are guarded by MADV_GUARD_INSTALL, as all are from glibc 2.42."""

import platform
import re
import unittest

from harness import TestCase, build, main, process_stat, wait_until

KERNEL = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))


@unittest.skipIf(KERNEL < (6, 15), "the kernel does not tell of guard regions")
class GuardRegions(TestCase):
    def test_a_finished_threads_frames_keep_nothing_alive(self):
        recording = self.record([*build("guard-regions.c"), "exit"], "--heap")
        self.assertEqual(recording.leaks("lose"), {"definite": 100})

    def test_such_a_thread_can_be_borrowed_to_attach(self):
        program = self.start_program(*build("guard-regions.c"))
        wait_until(lambda: process_stat(program.pid)[0] == "Z", "the main thread has ended")
        self.assertGreater(self.attach(program.pid, "--heap", duration="0.5s").cost("allocations", "serve"), 0)


if __name__ == "__main__":
    main()
