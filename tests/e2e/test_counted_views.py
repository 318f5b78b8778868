"""Every view, export and filter of a recording that `sonde count` made."""

import csv
import io
import json
import re

from harness import ROOT, SONDE, Recording, TestCase, build, main, marked_line
from pseudo_terminal import Terminal
from viewer_client import Server, rows_of

SOURCE = "counted-views.c"
MODELS = "--cache", "--branches", "--I1", "32768,8,64", "--D1", "32768,8,64", "--LL", "8388608,16,64"
CHEAP, DEAR, IN_DESCENT, IN_WORKER = 50 * 5, 200001, 5 * 21, 1001
LOOP = CHEAP + DEAR + IN_DESCENT + IN_WORKER
LOOP_CALLS = 50 + 1 + 5 + 1
LOOP_JUMPS = 50 * 2 + 100000 + 5 * 10 + 500


def line_of(mark):
    return marked_line(SOURCE, mark)


class CountedCase(TestCase):
    def count(self, *flags, defines=(), argument=(), name=None):
        path = self.folder / name if name else self.new_path()
        command = *build(SOURCE, f"-I{ROOT}/include", *defines), *argument
        return Recording(self, path, self.sonde("count", *flags, "-o", path, "--", *command))

    def text(self, recording, *options):
        return self.sonde("report", recording.path, *options).stdout

    def functions(self, recording, metric=None, *options):
        return {row["name"]: row for row in recording.report(metric, *options)["functions"]}

    def lines(self, recording, function, metric=None, *options):
        listing = recording.report(metric, "--view", "lines", "--function", function, *options)["lines"]
        return {row["line"]: row for each in listing["functions"] for row in each["lines"] if row["total"]}

    def export(self, recording, format, *options):
        self.sonde("export", recording.path, "--format", format, "-o", f"out.{format}", *options)
        return self.read(f"out.{format}")


class Views(CountedCase):
    def test_summary_has_totals_rates_and_the_users_line(self):
        recording = self.count(*MODELS)
        totals, text = recording.totals, recording.result.stderr
        self.assertIn(f"{totals['instructions']:,} instructions, {totals['calls']:,} calls", text)
        self.assertIn("--D1 32768,8,64", text)
        self.assertIn(f"{totals['D1mr']:,} D1mr ({100 * totals['D1mr'] / totals['Dr']:.2f}%)", text)
        self.assertIn(f"{totals['Bcm']:,} Bcm ({100 * totals['Bcm'] / totals['Bc']:.2f}%)", text)
        self.assertRegex(text, rf"{LOOP_CALLS} +loop")
        self.assertRegex(text, rf"D1 read misses.*\n.*\n.* by_columns +{SOURCE}:{line_of('columns')}\b")
        self.assertRegex(text, rf"scramble +{SOURCE}:{line_of('mix')}\b")
        self.assertIn("--from ready --to halfway", text)
        self.assertLessEqual(len(text.splitlines()), 70)

    def test_flat_profile_has_calls_and_their_cost(self):
        recording = self.count()
        text = self.text(recording, "--view", "flat")
        self.assertRegex(text, rf" {LOOP:,} +{LOOP_CALLS} +{round(LOOP / LOOP_CALLS):,} +[\d,]+ +loop")
        self.assertRegex(text, r"Inlined code(.*\n)+.* mix ")
        rows = self.functions(recording)
        self.assertEqual((rows["loop"]["self"], rows["loop"]["calls"]), (LOOP, LOOP_CALLS))
        self.assertEqual(sum(row["self"] for row in recording.report()["functions"]), recording.totals["instructions"])
        self.assertNotIn("mix", rows)
        inlined = next(row for row in recording.report()["inlined"] if row["name"] == "mix")
        self.assertEqual(inlined["self"], self.lines(recording, "mix")[line_of("mix")]["self"])
        self.assertEqual(inlined["self"] % 40000, 0)
        self.assertIn("Inlined copies of mix", self.text(recording, "--function", "mix"))
        sheet = self.sonde("export", recording.path, "--format", "csv", "-o", "-").stdout
        row = next(row for row in csv.DictReader(io.StringIO(sheet)) if row["function"] == "loop")
        self.assertEqual(int(row["calls"]), LOOP_CALLS)

    def test_lines_have_their_instructions_calls_and_jumps(self):
        recording = self.count()
        rows = self.functions(recording)
        for function in "cheap", "dear", "scramble", "descend":
            lines = self.lines(recording, function)
            self.assertEqual(sum(row["self"] for row in lines.values()), rows[function]["self"], function)
            self.assertLessEqual(max(row["total"] for row in lines.values()), rows[function]["total"], function)
        line = self.lines(recording, "cheap")[line_of("cheap")]
        self.assertEqual(line["total"] - line["self"], CHEAP)
        self.assertEqual(line["jumps"], {"executed": 50, "taken": 49})
        self.assertRegex(self.text(recording, "--view", "lines", "--function", "cheap"), r"49 of 50 +\d+ +for")
        self.assertEqual(self.lines(recording, "cheap", "calls")[line_of("cheap")]["total"], 50)

    def test_assembly_has_each_instructions_count(self):
        recording = self.count()
        (loop,) = recording.report(None, "--view", "asm", "--function", "loop")["asm"]
        self.assertEqual([row["self"] for row in loop["instructions"]], [LOOP_JUMPS, LOOP_JUMPS, LOOP_CALLS])
        self.assertEqual(loop["instructions"][1]["jumps"], {"executed": LOOP_JUMPS, "taken": LOOP_JUMPS - LOOP_CALLS})
        (dear,) = recording.report(None, "--view", "asm", "--function", "dear")["asm"]
        call = next(row for row in dear["instructions"] if row["target"] == "loop")
        self.assertEqual((call["self"], call["total"]), (1, 1 + DEAR))
        text = self.text(recording, "--view", "asm", "--function", "loop")
        self.assertIn(f"jumped {LOOP_JUMPS - LOOP_CALLS:,} of {LOOP_JUMPS:,}", text)

    def test_times_with_and_without_waiting(self):
        recording = self.count("--time")
        nap = self.functions(recording, "elapsed")["nap"]
        times = nap["call_time"]
        self.assertEqual(times["returns"], 2)
        self.assertTrue(9e6 < times["min"] <= times["mean"] <= times["max"] and times["max"] > 39e6, times)
        self.assertAlmostEqual(2 * times["mean"], nap["total"], delta=0.05 * nap["total"])
        self.assertLess(recording.cost("application", "nap", "total"), nap["total"] / 2)
        text = self.text(recording, "--view", "flat", "--metric", "elapsed")
        self.assertRegex(text, r"app self +app total +calls +min +mean +max")
        self.assertRegex(text, r" 2( +[\d.]+ ms){3} +nap")
        self.assertRegex(recording.result.stderr, r"Time .* elapsed.*: .* application, .* blocked")
        self.assertIn("measured by call", self.text(recording, "--view", "lines", "--metric", "elapsed"))

    def test_every_view_takes_every_kind_of_metric(self):
        recording = self.count(*MODELS, "--time")
        for view in "summary", "flat", "tree", "inverted", "graph", "function", "lines", "asm", "processes", "threads":
            for metric in "instructions", "calls", "D1mr", "elapsed":
                self.assertIn("Recording", self.text(recording, "--view", view, "--metric", metric))
        error = self.sonde("report", recording.path, "--metric", "cpu", status=2).stderr
        self.assertIn("`sonde record` measures it", error)
        error = self.sonde("report", self.count().path, "--metric", "D1mr", status=2).stderr
        self.assertIn("`sonde count --cache`", error)

    def test_advice(self):
        for argument, rule in ("stride", "cache-misses"), ("toss", "mispredictions"), ("tick", "small-calls"):
            advice = self.count("-q", *MODELS, argument=[argument]).report(None, "--view", "advice")["advice"]
            self.assertEqual([(each["id"], each["places"][0]["line"]) for each in advice], [(rule, line_of(argument))])

    def test_terminal_browser(self):
        terminal = Terminal(self, SONDE, "report", "--tui", self.count("-q").path)
        terminal.shows(rf"{LOOP:,} .* {LOOP_CALLS} .*loop")
        terminal.press("/", "loop", "\r", "a")
        terminal.shows(rf"{LOOP_JUMPS:,} .*jumped {LOOP_JUMPS - LOOP_CALLS:,} of")

    def test_server(self):
        server = Server(self, self.count("-q", "--time").path)
        loop = server.index_of("loop")
        node = next(row for row in rows_of(server.ask("graph")["nodes"]) if row["function"] == loop)
        self.assertEqual((node["self"], node["calls"]), (LOOP, LOOP_CALLS))
        self.assertGreater(max(server.ask("graph", metric="elapsed")["nodes"]["callTimes"]["longest"]), 39e6)
        lines = {row["line"]: row for row in server.source_of("scramble")["lines"]}
        self.assertGreater(lines[line_of("mix")]["self"], 0)
        self.assertEqual(lines[line_of("scramble")]["jumps"]["taken"], 39999)
        self.assertIn("no order", server.ask("about")["lacks"]["order"])


class Filters(CountedCase):
    def test_marks_and_threads_cut_exactly(self):
        recording = self.count()
        for options, wanted in (("--from", "ready", "--to", "halfway"), CHEAP), (("--to", "ready"), IN_WORKER):
            self.assertEqual(self.functions(recording, None, *options)["loop"]["self"], wanted)
            (loop,) = recording.report(None, "--view", "asm", "--function", "loop", *options)["asm"]
            self.assertEqual(sum(row["self"] for row in loop["instructions"]), wanted)
            self.assertEqual(recording.report(None, *options)["warnings"], [])
        parts = recording.report()["parts"]
        self.assertEqual([part["to"] for part in parts], ["ready", "halfway", "end"])
        self.assertEqual(sum(part["instructions"] for part in parts), recording.totals["instructions"])
        worker = recording.report(None, "--view", "threads")["threads"][-1]["tid"]
        self.assertEqual(self.functions(recording, None, "--thread", worker)["loop"]["self"], IN_WORKER)
        self.assertIn("collected", self.text(recording, "--from", "1ms"))

    def test_dumps_are_parts_and_zeroed_counts_are_gone(self):
        result = self.sonde("count", "-o", "out.sonde", "--", *build("count/requests.c"), "3D4Z2")
        self.assertRegex(result.stderr, r"Zeroed +by the program at")
        recording = self.read("out.sonde")
        first, second = recording.report()["parts"]
        for part, wanted in (first, 2001), (second, 201):
            options = "--view", "asm", "--function", "burn", "--from", part["from"], "--to", part["to"]
            (burn,) = recording.report(None, *options)["asm"]
            self.assertEqual(sum(row["self"] for row in burn["instructions"]), wanted)

    def test_filters_on_stacks(self):
        recording = self.count()
        self.assertEqual(self.functions(recording, None, "--focus", "cheap")["loop"]["self"], CHEAP)
        self.assertTrue(recording.report(None, "--focus", "cheap")["lines_estimated"])
        self.assertFalse(recording.report(None, "--focus", "scramble")["lines_estimated"])
        self.assertIn("only inlined", self.sonde("report", recording.path, "--focus", "mix", status=2).stderr)
        library = self.lines(recording, "main")[line_of("library")]["total"]
        self.assertEqual(self.lines(recording, "main", None, "--own-code")[line_of("library")]["self"], library)
        by_line = self.functions(recording, None, "--group", "line")
        self.assertEqual(by_line[f"{SOURCE}:{line_of('mix')}"]["self"], self.lines(recording, "mix")[line_of("mix")]["self"])
        for options in ["--own-code"], ["--fold-recursion"], ["--by-thread"], *(["--group", g] for g in ("line", "file", "module")):
            rows = recording.report(None, *options)["functions"]
            self.assertEqual(sum(row["self"] for row in rows), recording.totals["instructions"], options)

    def test_own_code_keeps_the_body_of_a_thread(self):
        self.sonde("count", "-q", "-o", "out.sonde", "--", *build("thread-body.cpp"))
        rows = self.functions(self.read("out.sonde"), None, "--own-code")
        (host,) = [name for name in rows if "_M_run" in name]
        self.assertGreaterEqual(rows[host]["self"], 3_000_000)
        self.assertNotIn("start_thread", rows)

    def test_functions_stay_exact_past_the_budget(self):
        whole, cut = self.count("-q"), self.count("-q", "--max-contexts", "4")
        self.assertIn("context-budget", cut.warnings)
        self.assertIn("too many calling contexts", cut.result.stderr)
        self.assertIn("[other contexts]", self.text(cut, "--view", "tree"))
        rows, wanted = self.functions(cut), self.functions(whole)
        self.assertNotIn("[other contexts]", rows)
        for name in "loop", "cheap", "dear", "descend", "scramble":
            self.assertEqual(rows[name], wanted[name])
        self.assertEqual(self.lines(cut, "cheap"), self.lines(whole, "cheap"))
        (loop,) = cut.report(None, "--function", "loop")["details"]
        callers = {row["name"]: (row["total"], row["calls"]) for row in loop["callers"]}
        self.assertEqual((callers["cheap"], callers["dear"]), ((CHEAP, 50), (DEAR, 1)))
        self.assertEqual(self.export(cut, "callgrind").cost(None, "dear", "total"), wanted["dear"]["total"])
        self.assertIn("filtered-leftovers", [each["id"] for each in cut.report(None, "--own-code")["warnings"]])


class Exports(CountedCase):
    def annotated(self, *command):
        """The first event by function. Nothing may be malformed."""
        result = self.execute(*command)
        self.assertEqual(result.stderr, "")
        rows = re.findall(r"^ *([\d,]+) .* \S+?:(\S+)(?: \[.*\])?$", result.stdout, re.M)
        return {name: int(cost.replace(",", "")) for cost, name in rows}

    def test_callgrind_has_instructions_calls_and_jumps(self):
        recording = self.count(*MODELS, defines=["-no-pie"])
        exported, rows = self.export(recording, "callgrind"), self.functions(recording)
        for flags, column in ([], "self"), (["--inclusive=yes"], "total"):
            costs = self.annotated("callgrind_annotate", "--auto=no", "--threshold=100", *flags, exported.path)
            for name in "loop", "cheap", "dear", "descend", "scramble":
                self.assertEqual(costs[name], rows[name][column], (name, column))
        self.assertEqual(exported.totals["D1mr"], recording.totals["D1mr"])
        self.assertEqual(exported.cost("calls", "loop"), LOOP_CALLS)
        (loop,) = recording.report(None, "--view", "asm", "--function", "loop")["asm"]
        start, jump = (row["address"] for row in loop["instructions"][:2])
        text = exported.path.read_text()
        self.assertRegex(text, rf"\njcnd={LOOP_JUMPS - LOOP_CALLS}/{LOOP_JUMPS} {start:#x} \d+\n{jump:#x} \d+\n")
        self.assertRegex(text, rf"\ncalls=50 {start:#x} \d+\n0x[0-9a-f]+ {line_of('cheap')} {CHEAP} ")

    def test_cachegrind_has_its_events_in_order(self):
        recording = self.count(*MODELS, "--time")
        exported = self.export(recording, "cachegrind")
        self.assertIn("\nevents: Ir I1mr ILmr Dr D1mr DLmr Dw D1mw DLmw Bc Bcm Bi Bim\n", exported.path.read_text())
        self.assertEqual(self.annotated("cg_annotate", "--auto=no", "--threshold=0", exported.path)["loop"], LOOP)
        self.assertEqual(exported.cost("D1mr", "by_columns"), recording.cost("D1mr", "by_columns"))

    def test_formats_of_stacks_keep_the_exact_counts(self):
        recording = self.count()
        for format in "folded", "pprof", "speedscope", "perf-script":
            exported = self.export(recording, format)
            self.assertEqual(exported.through(exported.report()["metric"], "cheap", "loop"), CHEAP, format)
        self.assertRegex(self.export(recording, "gprof").path.read_text(), rf" {LOOP}\.00 +{LOOP_CALLS} .* loop\n")
        self.assertIn(f"{DEAR:,}", self.export(recording, "flame").path.read_text())
        self.assertIn(" 50×", self.export(recording, "dot", "--root", "cheap").path.read_text())


class Gate(CountedCase):
    def test_passes_the_same_work_and_fails_more(self):
        old, again = self.count("-q"), self.count("-q")
        slower = self.count("-q", defines=["-DDEAR=110000"])
        self.assertIn("Passed", self.sonde("diff", old.path, again.path, "--fail-above", "1%").stdout)
        change = json.loads(self.sonde("diff", old.path, slower.path, "--fail-above", "1%", "--json", status=1).stdout)
        first = change["functions"][0]
        self.assertEqual((first["name"], first["new"] - first["old"], first["noise"]), ("loop", 20000, 0))

    def test_leftover_arcs_and_groups_are_compared_exactly(self):
        old = self.count("-q", "--max-contexts", "4")
        slower = self.count("-q", "--max-contexts", "9", defines=["-DDEAR=110000"])
        for options in [], ["--group", "line"]:
            rows = json.loads(self.sonde("diff", old.path, slower.path, "--json", *options).stdout)["functions"]
            changes = [(row["name"], row["new"] - row["old"]) for row in rows if abs(row["new"] - row["old"]) > 2000]
            self.assertEqual(changes, [("loop", 20000)], options)

    def test_refuses_unlike_counts(self):
        whole, part = self.count("-q"), self.count("-q", "--only", "dear")
        error = self.sonde("diff", whole.path, part.path, "--fail-above", "1%", status=2).stderr
        self.assertIn("counts only inside dear", error)
        self.assertIn("only inside dear", self.text(part, "--view", "flat"))

    def test_runs_are_summed(self):
        first, second = self.count("-q"), self.count("-q")
        (loop,) = first.report(None, second.path, "--view", "asm", "--function", "loop")["asm"]
        self.assertEqual(sum(row["self"] for row in loop["instructions"]), 2 * LOOP)


if __name__ == "__main__":
    main()
