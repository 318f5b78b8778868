"""Every view, export and filter of a recording that `sonde check` made."""

import json
import shutil

from harness import PROGRAMS, SONDE, Recording, TestCase, build, main, marked_line
from pseudo_terminal import Terminal

SOURCE = "checked-views.c"


def line_of(mark):
    return marked_line(SOURCE, mark)


def own_line(stack):
    return next(frame["line"] for frame in stack if frame["file"].endswith(SOURCE))


class CheckedViews(TestCase):
    def check(self, *flags, command=None, status=1):
        path = self.new_path()
        words = "check", "--undef-value-errors=no", *flags, "-o", path, "--", *(command or build(SOURCE))
        return Recording(self, path, self.sonde(*words, status=status))

    def text(self, recording, *options):
        return self.sonde("report", recording.path, *options).stdout

    def counts(self, recording, *options):
        return {error["kind"]: error["count"] for error in recording.report(None, *options)["errors"]}

    def test_errors_are_summed_filtered_and_shown_at_the_users_lines(self):
        recording = self.check("--track-fds=yes")
        report = recording.report()
        overrun, stale = report["errors"]
        self.assertEqual(self.counts(recording), {"invalid-write": 6, "invalid-read": 1})
        self.assertEqual([frame["function"] for frame in overrun["stack"][:3]], ["put", "fill", "main"])
        self.assertEqual([own_line(each["stack"]) for each in stale["related"]], [line_of("freed"), line_of("allocated")])
        self.assertEqual([report["totals"][name] for name in ("errors", "definite", "indirect")], [7, 32, 3200])
        self.assertNotIn("peak", report["totals"])
        self.assertEqual([own_line(each["stack"]) for each in report["check"]["descriptors"]], [line_of("opened")])

        child = next(each["pid"] for each in report["processes"] if each["pid"] != stale["pid"])
        self.assertEqual(self.counts(recording, "--process", child), {"invalid-write": 3})
        self.assertEqual(self.counts(recording, "--thread", stale["tid"]), {"invalid-read": 1})
        self.assertEqual(self.counts(recording, "--prune", "fill"), {"invalid-read": 1})
        self.assertEqual(recording.report(None, "--hide", "put")["errors"][0]["stack"][0]["function"], "fill")
        self.assertEqual(self.counts(recording, recording.path), {"invalid-write": 12, "invalid-read": 2})

        summary = self.text(recording)
        self.assertRegex(summary, r"Errors +2 errors, made 7 times in all; uninitialised values were not checked")
        self.assertRegex(summary, rf"(?s) 6 +Invalid write of size 4 +put +{SOURCE}:{line_of('overrun')}\n.*Definitely")
        errors = self.text(recording, "--view", "errors")
        self.assertRegex(errors, rf"at put \({SOURCE}:\d+\)\n +{line_of('overrun')} \| table\[at\] = ")
        self.assertRegex(errors, r"6 times, first after .* and 1 more process\n")
        self.assertRegex(errors, r"Open file descriptor \d+: /dev/null")
        self.assertIn("1 more error: --limit", self.text(recording, "--view", "errors", "--limit", 1))
        self.assertRegex(self.text(recording, "--view", "leaks"), rf"3\.23 kB +lose +{SOURCE}:{line_of('lost')}")

        terminal = Terminal(self, SONDE, "report", recording.path, "--tui")
        terminal.shows("Invalid write of size 4")
        terminal.press("Q")
        self.assertEqual(terminal.status(), 0)

    def test_other_views_show_errors_as_a_metric_or_say_what_is_missing(self):
        recording = self.check()
        self.assertEqual(recording.cost("errors", "put"), 6)
        self.assertEqual(recording.cost("unfreed", "lose"), 3232)
        for view in "flat", "tree", "inverted", "graph", "lines", "asm":
            self.assertIn("fill", self.text(recording, "--view", view, "--metric", "errors", "--hide", "put"), view)
        self.assertRegex(self.text(recording, "--view", "processes", "--metric", "errors"), r"\b4\b")
        for view in "heap", "timeline", "sizes", "lifetimes", "growth":
            result = self.sonde("report", recording.path, "--view", view, status=2)
            self.assertIn("`sonde record` measures it", result.stderr, view)
        for name in "a.folded", "a.pb.gz", "a.speedscope.json", "a.callgrind":
            self.sonde("export", recording.path, "--metric", "errors", "-o", name)
            self.assertEqual(self.read(name).cost("errors" if name != "a.folded" else None, "work"), 1, name)

        (self.folder / "own.supp").write_text("{\n overrun\n Memcheck:Addr4\n ...\n fun:fill\n}\n")
        fewer = self.check("--suppressions=own.supp")
        self.assertRegex(self.text(fewer, "--view", "errors"), r"(?s)6 suppressed.*6 times +overrun +own.supp:2")
        self.assertIn("--metric errors compares", self.sonde("diff", fewer.path, recording.path).stdout)
        gate = "--metric", "errors", "--fail-above", "0%"
        self.sonde("diff", recording.path, fewer.path, *gate)
        self.sonde("diff", fewer.path, recording.path, *gate, status=1)

        recorded = self.record(["true"], "--cpu")
        self.assertIn("`sonde check` does that", self.text(recorded, "--view", "errors"))
        self.assertIn("looked for neither", self.sonde("export", recorded.path, "-o", "a.sarif", status=2).stderr)
        self.assertIn("only with each other", self.sonde("report", recorded.path, fewer.path, status=2).stderr)

    def test_a_crash_without_an_error_says_what_cannot_be_seen(self):
        recording = self.check(command=[*build(SOURCE), "crash"], status=134)
        for text in recording.result.stderr, self.text(recording, "--view", "errors"):
            self.assertRegex(text, rf"(?s)SIGABRT.*by main \({SOURCE}:{line_of('crash')}\).*`check` cannot see")

    def test_sarif_has_relative_paths_and_fingerprints_that_outlast_edits(self):
        source = self.folder / "my src" / SOURCE
        for folder in ".git", "my src", "build":
            (self.folder / folder).mkdir()
        shutil.copy(PROGRAMS / SOURCE, source)

        def export():
            place = {"cwd": self.folder / "build"}
            self.execute("gcc", "-g", "-w", "-pthread", f"../my src/{SOURCE}", "-o", "app", **place)
            recording = self.check("--track-fds=yes", command=[self.folder / "build/app"])
            sarif = json.loads(self.sonde("export", recording.path, "--format", "sarif", "-o", "-", **place).stdout)
            self.assertEqual(sarif["version"], "2.1.0")
            return sarif["runs"][0]

        def place_of(location):
            physical = location["physicalLocation"]
            self.assertEqual(physical["artifactLocation"], {"uri": f"my%20src/{SOURCE}", "uriBaseId": "%SRCROOT%"})
            return physical["region"]["startLine"]

        run = export()
        results, rules = run["results"], run["tool"]["driver"]["rules"]
        self.assertEqual(
            [(rules[each["ruleIndex"]]["id"], each["level"], place_of(each["locations"][0])) for each in results],
            [
                ("invalid-write", "error", line_of("overrun")),
                ("invalid-read", "error", line_of("stale")),
                ("open-descriptor", "warning", line_of("opened")),
                ("definitely-lost", "error", line_of("lost")),
            ],
        )
        self.assertEqual(list(map(place_of, results[1]["relatedLocations"])), [line_of("freed"), line_of("allocated")])
        self.assertIn("[Block was alloc'd at](2)", results[1]["message"]["text"])
        self.assertEqual(place_of(results[0]["stacks"][0]["frames"][0]["location"]), line_of("overrun"))

        source.write_text("\n\n" + source.read_text())
        prints = [[each["partialFingerprints"]["sondeStack/v1"] for each in one["results"]] for one in (run, export())]
        self.assertEqual(prints[0], prints[1])
        self.assertEqual(len(set(prints[0])), len(results))


if __name__ == "__main__":
    main()
