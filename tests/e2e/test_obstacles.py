"""Awkward programs and machines are either profiled or told why not."""

import os
import resource
import shutil
from pathlib import Path

from harness import NOBODY, SONDE, TestCase, build, has_perf_events, main, needs_root


class Programs(TestCase):
    def assert_seen_or_explained(self, recording, cause):
        if recording.totals.get("allocations") and recording.cost("unfreed", "inner") == 8000:
            return
        self.assertRegex(recording.warnings.get("heap-not-visible", ""), cause)
        self.assertIn("warning: ", recording.result.stderr)

    def test_static(self):
        for flag in "-static", "-static-pie":
            with self.subTest(flag):
                self.assert_seen_or_explained(self.record(build("heap-steps.c", flag)), "static")

    def test_musl(self):
        (program,) = build("heap-steps.c", compiler="musl-gcc")
        for command in [program], ["sh", "-c", '"$0" || exit 9', program]:
            with self.subTest(command[0]):
                self.assert_seen_or_explained(self.record(command), "musl|libc|C library")
        if has_perf_events():
            recording = self.record(build("three-loops.c", compiler="musl-gcc"))
            self.assertGreater(recording.share("cpu", "three_shares"), 0.3)

    def test_sanitizers(self):
        for sanitizer in "address", "leak", "undefined":
            (program,) = build("heap-steps.c", f"-fsanitize={sanitizer}")
            for command in [program], ["sh", "-c", '"$0" || exit 9', program]:
                with self.subTest(sanitizer=sanitizer, command=command[0]):
                    env = {"ASAN_OPTIONS": "detect_leaks=0", "LSAN_OPTIONS": "detect_leaks=0"}
                    self.assert_seen_or_explained(self.record(command, env=env), "(?i)sanitizer")

    def test_sanitizer_still_reports(self):
        result = self.record(build("crash.c", "-fsanitize=address"), status=1).result
        self.assertRegex(result.stderr, r"AddressSanitizer: SEGV(.*\n)*.*#0 .*first_entry")

    @needs_root
    def test_setuid(self):
        program = Path(shutil.copy("/usr/bin/id", self.folder))
        os.chown(program, NOBODY, NOBODY)
        program.chmod(0o4755)
        if self.execute(program, "-u").stdout != f"{NOBODY}\n":
            self.skipTest("the setuid bit has no effect here")
        recording = self.record([program, "-u"])
        self.assertEqual(recording.result.stdout, f"{NOBODY}\n")
        self.assertIn("setuid", recording.warnings["heap-not-visible"])

    @needs_root
    def test_server_that_drops_its_privileges(self):
        recording = self.record([*build("drops-privileges.c"), *build("heap-steps.c")], "--heap")
        kept = [recording.cost("unfreed", name) for name in ("as_nobody", "in_worker", "in_thread")]
        self.assertEqual(kept, [100, 200, 300])
        self.assert_seen_or_explained(recording, "heap-steps")
        self.assertNotIn("ld.so", recording.result.stderr)


class Machines(TestCase):
    def test_refused_perf_events(self):
        recording = self.record(build("heap-steps.c"), under=build("without-perf-events.c"))
        self.assertEqual(recording.totals["peak"], 20000)
        self.assertRegex(recording.result.stderr, r"warning: .*perf")

    def test_refused_perf_events_with_only_the_cpu(self):
        command = *build("without-perf-events.c"), SONDE, "record", "--cpu", "--", "true"
        result = self.execute(*command, status=None)
        self.assertIn(result.returncode, (0, 125))
        self.assertIn("perf", result.stderr)

    def test_descriptor_limits(self):
        # Only a privileged process can raise the hard limit, and only up to the kernel's.
        highest = int(Path("/proc/sys/fs/nr_open").read_text())
        if self.execute("prlimit", f"--nofile={highest}", "true", status=None).returncode != 0:
            highest = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        for limit in highest, 64 + 2 * os.cpu_count():
            with self.subTest(limit):
                command = "sh", "-c", 'ulimit -n; "$0"', *build("heap-steps.c")
                recording = self.record(command, under=["prlimit", f"--nofile={limit}"])
                self.assertEqual(recording.result.stdout, f"{limit}\n")
                self.assertEqual(recording.cost("unfreed", "inner"), 8000)

    def test_program_that_limits_its_address_space(self):
        command = "sh", "-c", 'ulimit -v 100000; "$0"', *build("heap-steps.c")
        recording = self.record(command, "--heap")
        self.assertTrue(recording.cost("unfreed", "inner") == 8000 or "heap-not-visible" in recording.warnings)

    def test_moved_build_tree(self):
        sonde = self.copy_sonde("moved tree: it's $here")
        link = self.folder / "sonde"
        link.symlink_to(sonde)
        for path in sonde, link:
            with self.subTest(path.parent.name):
                recording = self.record([*build("launchers.c"), "system", *build("heap-steps.c")], sonde=path)
                self.assertEqual(recording.cost("unfreed", "inner"), 8000)


if __name__ == "__main__":
    main()
