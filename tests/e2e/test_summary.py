"""The summary's heaviest stack, and how the summary, flat view and JSON read for other tools' files."""

from harness import TestCase, main

FOLDED = """\
_start;__libc_start_main;main;load;read;entry_SYSCALL_64;vfs_read 35
_start;__libc_start_main;main;solve;left;void std::sort<int*>(int*, int*);memmove 30
_start;__libc_start_main;main;solve;left 5
_start;__libc_start_main;main;solve;right 30
"""

CALLGRIND = """\
# callgrind format
cmd: ./app --fast input.txt
events: Ir Dr
fl=/src/app.c
fn=main
3 100 10
cfn=step
calls=1234 8
4 900 70
fn=step
9 900 70
"""


class Summary(TestCase):
    def text(self, contents, *options):
        (self.folder / "input").write_text(contents)
        return self.sonde("report", "input", *options).stdout

    def json(self, contents, *options):
        (self.folder / "input").write_text(contents)
        return self.read("input").report(None, *options)

    def test_the_heaviest_stack_follows_the_costliest_callee(self):
        stack = [(row["function"].split("<")[0], row["total"]) for row in self.json(FOLDED)["heaviest_stack"]]
        self.assertEqual(stack[2:], [("main", 100), ("solve", 65), ("left", 35), ("void std::sort", 30), ("memmove", 30)])
        rows = self.text(FOLDED).split("Heaviest stack")[1].split("\n\n")[0].splitlines()[1:]
        self.assertEqual([row.split()[1] for row in rows], ["main", "solve", "left", "std::sort<int*>", "memmove"])

    def test_it_ends_where_a_function_costs_more_than_its_callees(self):
        stack = self.json("main;step 9\nmain;step;helper 2\n")["heaviest_stack"]
        self.assertEqual([row["function"] for row in stack], ["main", "step"])

    def test_a_deep_stack_takes_a_few_lines(self):
        text = self.text(";".join(f"level{n}" for n in range(5000)) + " 7\n")
        self.assertLess(len(text.splitlines()), 16)
        self.assertRegex(text, r"(?s)Heaviest stack.*level0\n.*through 4,99\d more calls.*level4999\n")

    def test_the_heading_names_the_file_and_its_format(self):
        for view in "summary", "flat", "advice":
            text = self.text(FOLDED, "--view", view)
            self.assertTrue(text.startswith("File       input: folded stacks\n"), text)
            self.assertNotRegex(text, r"(?i)call counts|record again|record with|exit status|unfinished")
        self.assertIn("Command    ./app --fast input.txt\n", self.text(CALLGRIND))
        report = self.json(FOLDED)
        self.assertEqual((report["format"], report["duration"], report["has_stacks"]), ("folded", None, True))

    def test_the_heading_names_the_filters(self):
        text = self.text(FOLDED, "--focus", "solve", "--prune", "right", "--hide", "left", "--fold-recursion")
        self.assertIn("only through solve, not through right, hiding left, recursion folded", text)

    def test_libraries_are_known_by_name_without_modules(self):
        names = {row["name"] for row in self.json(FOLDED, "--own-code")["functions"]}
        self.assertEqual(names, {"main", "load", "solve", "left", "right"})

    def test_fractions_keep_their_decimals(self):
        for view in "summary", "flat":
            self.assertIn("1.75", self.text("main;a 1.25\nmain;b 0.5\n", "--view", view))

    def test_every_metric_and_the_calls_are_shown(self):
        self.assertRegex(self.text(CALLGRIND), r"Metrics .* 1,000, Dr 80, calls 1,234")
        self.assertRegex(self.text(CALLGRIND, "--view", "flat"), r"calls +function.*\n.* 1,234  step ")
        report = self.json(CALLGRIND, "--view", "advice")
        self.assertEqual((report["has_stacks"], report["heaviest_stack"], report["not_found"]), (False, [], []))


if __name__ == "__main__":
    main()
