"""Programs that a stop or a signal could disturb, and code that a breakpoint could miss."""

from harness import TestCase, build, main, marked_line


class Fragile(TestCase):
    def test_wall_leaves_partial_reads_alone(self):
        self.assertGreater(self.record(build("fragile-waits.c"), "--wall").cost("blocked", "await_events", "total"), 0)

    def test_repeated_looks_let_a_timeout_fire(self):
        result = self.sonde("stacks", "--interval", "40ms", "--after", "20s", "-o", "out.sonde", "--", *build("fragile-waits.c"))
        self.assertGreater(result.stdout.count("await_events"), 2)
        self.assertGreater(self.read("out.sonde").through("hits", "main", "await_events"), 2)

    def test_a_blocked_sample_does_not_reach_the_next_program(self):
        self.record([*build("raw-signals.c"), *build("raw-signals.c", "-static"), "unblock"], "--cpu", status=0)

    def test_a_crash_with_its_signal_blocked_is_explained(self):
        self.assertIn("crash-not-seen", self.record(build("raw-signals.c"), "--cpu", status=139).warnings)

    def test_an_inlined_copy_is_entered_where_control_reaches_it(self):
        program = build("padded-loop.cpp", compiler="clang++")
        self.sonde("stacks", "--at", "curve", "-o", "out.sonde", "--", *program)
        self.assertEqual(self.read("out.sonde").totals["hits"], 20)
        line = f"padded-loop.cpp:{marked_line('padded-loop.cpp')}"
        result = self.sonde("stacks", "--at", line, "-o", "out.sonde", "--", *program)
        self.assertEqual("lowest address" in result.stderr, result.stdout.startswith("0 hits"))


if __name__ == "__main__":
    main()
