"""The filters on stacks, the views of processes and threads, and options from a file."""

import csv
import json
import random

from harness import TestCase, build, main, marked_line, plain_name

STACKS = """main;parse;lex 10
main;parse;std::vector<int>::push_back(int const&);malloc 20
main;emit;void app::write<int>(int) 40
main;emit 80
idle 160
"""
VECTOR = 300_000 + 24


class FoldedStacks(TestCase):
    def folded(self, *options, text=STACKS):
        (self.folder / "in.folded").write_text(text)
        output = self.sonde("export", "in.folded", "--format", "folded", "-o", "-", *options).stdout
        return {stack: int(value) for stack, value in (line.rsplit(" ", 1) for line in output.splitlines())}

    def test_focus_keeps_whole_stacks(self):
        self.assertEqual(self.folded("--focus", "lex"), {"main;parse;lex": 10})
        self.assertEqual(sum(self.folded("--focus", "lex", "--focus", "emit").values()), 130)

    def test_names_may_leave_out_scopes_and_types(self):
        for pattern in "write", "app::write", "app::*", "wri*", "void app::write<int>(int)":
            self.assertEqual(list(self.folded("--focus", pattern).values()), [40], pattern)

    def test_prune_drops_the_cost(self):
        self.assertEqual(self.folded("--prune", "parse", "--prune", "app::*"), {"main;emit": 80, "idle": 160})

    def test_hide_keeps_the_cost(self):
        self.assertEqual(
            self.folded("--hide", "std::*", "--hide", "malloc", "--hide", "emit", "--hide", "idle"),
            {"main;parse;lex": 10, "main;parse": 20, "main;void app::write<int>(int)": 40, "main": 80, "[hidden]": 160},
        )

    def test_patterns_that_match_nothing(self):
        self.folded()
        self.assertIn("parse", self.sonde("report", "in.folded", "--focus", "prase", status=2).stderr)
        self.assertIn("no module", self.sonde("report", "in.folded", "--module", "libx", status=2).stderr)
        self.assertIn("--hide 'zzz' matches no", self.sonde("report", "in.folded", "--hide", "zzz").stdout)
        self.assertIn("--group takes", self.sonde("report", "in.folded", "--group", "x", status=2).stderr)

    def test_folding_recursion(self):
        text = "m;a;a;a;x 1\nm;a;x 2\nm;a;b;a;b;a;b 4\nm;a;b;a 8\n"
        self.assertEqual(self.folded("--fold-recursion", text=text), {"m;a;x": 3, "m;a;b": 4, "m;a;b;a": 8})

    def test_folding_changes_no_function_s_costs(self):
        dice = random.Random(1)
        stacks = (";".join(dice.choices("abcde", k=dice.randint(1, 30))) for _ in range(300))
        (self.folder / "in.folded").write_text("".join(f"{stack} {dice.randint(1, 99)}\n" for stack in stacks))
        plain, folded = (self.read("in.folded").report(None, *options)["functions"] for options in ([], ["--fold-recursion"]))
        self.assertEqual(plain, folded)

    def test_a_very_deep_stack(self):
        text = ";".join(f"f{i % 50}" for i in range(100_000)) + " 3\n"
        folded = self.folded("--fold-recursion", "--by-thread", "--hide", "f1", "--focus", "f2", text=text)
        self.assertEqual(list(folded.values()), [3])
        self.assertLess(next(iter(folded)).count(";"), 200)


class RecordedStacks(TestCase):
    def setUp(self):
        super().setUp()
        self.recording = self.record(build("two-workers.cpp"), "--heap")

    def costs(self, *options, metric="allocated"):
        return {row["name"]: row["self"] for row in self.recording.report(metric, *options)["functions"] if row["self"]}

    def test_focus_is_the_same_in_every_view(self):
        for metric in "peak", "allocated", "unfreed":
            self.assertEqual(self.recording.report(metric, "--focus", "stock")["total"], 100_000, metric)
        for view in "summary", "flat", "tree", "inverted", "graph", "heap", "timeline", "sizes", "lifetimes", "leaks", "threads":
            text = self.sonde("report", self.recording.path, "--view", view, "--focus", "stock").stdout
            self.assertNotIn("300 kB", text, view)
            self.assertIn("100 kB", text, view)

    def test_own_code_takes_the_library_s_costs(self):
        costs = {plain_name(name): cost for name, cost in self.costs("--own-code").items()}
        self.assertEqual((costs["shop::sell"], costs["shop::wrap"]), (VECTOR, 107_000))
        self.assertEqual(sum(costs.values()), self.recording.totals["allocated"])

    def test_hiding_an_inlined_function(self):
        costs = self.costs("--hide", "wrap", "--group", "line")
        self.assertEqual(costs[f"two-workers.cpp:{marked_line('two-workers.cpp', 'stock')}"], 100_000)

    def test_groups(self):
        self.assertEqual(self.costs("--group", "line")[f"two-workers.cpp:{marked_line('two-workers.cpp', 'wrap')}"], 107_000)
        self.assertEqual(self.costs("--group", "file")["two-workers.cpp"], 107_024)
        self.assertEqual(self.costs("--group", "module")["two-workers"], 107_000 + VECTOR)

    def test_modules(self):
        self.assertEqual(self.recording.report("allocated", "--module", "two-*")["total"], 107_000 + VECTOR)
        self.assertNotIn("libc.so.6", [row["module"] for row in self.recording.report("allocated", "--hide", "libc")["functions"]])

    def test_by_thread(self):
        rows = self.recording.report("allocated", "--by-thread")["functions"]
        self.assertEqual([row["total"] for row in rows if row["name"].startswith("[seller ")], [VECTOR])

    def test_lists_of_threads_and_processes(self):
        report = self.recording.report
        stocker = report("allocated", "--view", "threads")["threads"][1]["tid"]
        for threads in "seller,stocker", f"{stocker},sell*", "seller,st*,stocker":
            self.assertEqual(report("allocated", "--thread", threads)["total"], VECTOR + 100_000, threads)
        whole = report("allocated")
        self.assertEqual(report("allocated", "--process", f"{whole['processes'][0]['pid']},two*")["total"], whole["total"])
        for option, text, cause in (
            ("--thread", "seller,buyer", "no thread matches 'buyer'"),
            ("--thread", "seller,", "no thread matches 'seller,'"),
            ("--process", "two*,0", "no process matches '0'"),
        ):
            self.assertIn(cause, self.sonde("report", self.recording.path, option, text, status=2).stderr)

    def test_a_name_with_a_comma_is_no_list(self):
        (self.folder / "in").write_text("".join(
            f"{name} 7/{tid} 1.{tid}: {tid} cycles:\n\t1000 work (/bin/app)\n\n" for name, tid in (("a,b", 1), ("a", 2), ("b", 4))
        ))
        totals = [self.read("in").report(None, "--thread", text)["total"] for text in ("a,b", "b,a")]
        self.assertEqual(totals, [1, 6])

    def test_threads_have_the_ids_that_the_filter_takes(self):
        threads = self.recording.report("allocated", "--view", "threads")["threads"]
        self.assertEqual([(row["name"], row["total"]) for row in threads[:2]], [("seller", VECTOR), ("stocker", 100_000)])
        self.assertEqual(self.recording.report("allocated", "--thread", str(threads[1]["tid"]))["total"], 100_000)
        text = self.sonde("report", self.recording.path, "--view", "threads").stdout
        self.assertRegex(text, rf"{threads[1]['tid']} +stocker .* 100 kB .*two-workers.cpp:\d+")

    def test_each_process_has_its_own_peak(self):
        text = self.sonde("export", self.recording.path, "--view", "processes", "--format", "csv", "-o", "-").stdout
        parent, child = csv.DictReader(text.splitlines())
        self.assertEqual((child["parent"], child["peak"]), (parent["pid"], "7000"))
        text = self.sonde("report", self.recording.path, "--view", "processes").stdout
        self.assertRegex(text, rf"{child['pid']} +two-workers +{parent['pid']} +7.00 kB")


class Config(TestCase):
    def total(self, config, *options):
        (self.folder / "in.folded").write_text(STACKS)
        (self.folder / "c.toml").write_text(config)
        return json.loads(self.sonde("report", "--config", "c.toml", "in.folded", "--json", *options).stdout)["total"]

    def test_what_is_typed_wins_over_the_table_and_that_over_the_top(self):
        config = 'focus = "lex"\nheap = true\n[record]\ncpu = true\n'
        self.assertEqual(self.total(config), 10)
        config += '[report]\nfocus = ["parse", "idle"]\nown_code = false\nthreshold = 0.5\n'
        self.assertEqual(self.total(config), 190)
        self.assertEqual(self.total(config, "--focus", "emit"), 120)

    def test_saved_options_are_used_again(self):
        (self.folder / "c.toml").write_text("# Kept.\n")
        program = build("heap-steps.c")
        self.sonde("record", "--heap", "-qo", "a.sonde", "--save-config", "c.toml", *program)
        options = "--prune", "outer", "--prune=x\"'y", "--metric", "unfreed", "--json"
        first = self.sonde("report", "a.sonde", *options, "--save-config", "c.toml").stdout
        (self.folder / "a.sonde").unlink()
        self.assertEqual(self.sonde("record", "--config", "c.toml", *program).stderr, "")
        again = json.loads(self.sonde("report", "--config=c.toml").stdout)
        self.assertEqual((json.loads(first)["total"], again["total"]), (4000, 4000))
        self.assertNotIn("cpu", again["totals"])
        saved = (self.folder / "c.toml").read_text()
        self.assertTrue(saved.startswith("# Kept."))
        self.assertIn("already", self.sonde("report", "--save-config", "c.toml", status=2).stderr)
        self.assertEqual((self.folder / "c.toml").read_text(), saved)

    def test_the_program_can_be_in_the_file_and_keeps_its_own_options(self):
        (self.folder / "c.toml").write_text('[record]\nquiet = true\ncommand = ["echo", "from file"]\n')
        self.assertEqual(self.sonde("record", "--config", "c.toml").stdout, "from file\n")
        self.assertEqual(self.sonde("record", "--config", "c.toml", "echo", "--config", "x").stdout, "--config x\n")

    def test_mistakes_name_the_line(self):
        for text, cause in [
            ('\nfocsu = "a"', "line 2: there is no option 'focsu'. Did you mean focus"),
            ("[reprot]", "line 1: there is no command 'reprot'"),
            ("[report]\ncpu = true", "line 2: report has no option 'cpu'"),
            ('json = "yes"', "'json' takes true or false"),
            ("\n\nfocus = lex", "line 3 is not TOML"),
        ]:
            (self.folder / "c.toml").write_text(text)
            self.assertIn(cause, self.sonde("report", "--config", "c.toml", status=2).stderr)
        self.assertIn("none.toml", self.sonde("doctor", "--config", "none.toml", status=2).stderr)


if __name__ == "__main__":
    main()
