"""`sonde count` where calls and returns do not pair up."""

from harness import Recording, TestCase, build, main


class OpenCalls(TestCase):
    def count(self, *flags):
        path = self.folder / f"{len(flags)}.sonde"
        return Recording(self, path, self.sonde("count", "-q", *flags, "-o", path, "--", *build("count/open-calls.c")))

    def test_a_coroutine_keeps_its_stack_on_another_thread(self):
        for recording in self.count(), self.count("--only", "fibre"):
            self.assertEqual(recording.through("instructions", "fibre", "take_turns", "burn"), 2 * 201)
            self.assertEqual(recording.through("instructions", "fibre", "burn"), 2001)
            self.assertEqual(recording.cost("calls", "take_turns"), 1)

    def test_a_call_leaves_out_the_time_of_other_coroutines(self):
        functions = {row["name"]: row for row in self.count("--time").report("elapsed")["functions"]}
        turns = functions["take_turns"]
        self.assertAlmostEqual(turns["call_time"]["max"], turns["total"], delta=1e6)

    def test_a_long_chain_of_tail_calls_has_exact_totals(self):
        whole = self.count()
        for function in "step1", "step9", "step10":
            inside = self.count("--only", function).totals["instructions"]
            self.assertEqual(whole.cost("instructions", function, "total"), inside, function)
            self.assertAlmostEqual(whole.cost("calls", function), 100000 / 11, delta=1)


if __name__ == "__main__":
    main()
