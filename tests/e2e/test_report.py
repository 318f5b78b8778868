"""`sonde report` and `sonde export` on real recordings: files, filters, terminals and failures."""

import contextlib
import fcntl
import json
import os
import pty
import shutil
import struct
import termios

from harness import SONDE, TIMEOUT, TestCase, build, main


class Reading(TestCase):
    def setUp(self):
        super().setUp()
        self.recording = self.record(build("heap-steps.c"), "--heap")
        self.file = self.recording.path.name

    def totals(self, *arguments):
        return json.loads(self.sonde("report", "--json", *arguments).stdout)["totals"]

    def refusal(self, *arguments):
        result = self.sonde(*arguments, status=2)
        self.assertEqual(result.stdout, "")
        return result.stderr

    def on_terminal(self, *arguments, rows=100, columns=70, **env):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        process = self.start(SONDE, *arguments, stdout=theirs, env={"TERM": "xterm", "NO_COLOR": "", **env})
        os.close(theirs)
        output = b""
        with contextlib.suppress(OSError):  # A closed terminal reads as EIO.
            while piece := os.read(ours, 4096):
                output += piece
        self.assertEqual(process.wait(TIMEOUT), 0)
        return output.decode()

    def test_summary_names_lines(self):
        self.assertRegex(self.sonde("report", self.file).stdout, r"40\.0% +8\.00 kB +inner +heap-steps\.c:\d+")

    def test_record_ends_with_the_summary(self):
        text = self.sonde("record", "--heap", "-o", "new.sonde", "--", *build("heap-steps.c")).stderr
        self.assertIn("20.0 kB at the peak", text)
        self.assertIn("sonde export new.sonde", text)

    def test_views(self):
        for view, row in (
            ("flat", r"10\.0% +2\.00 kB +30\.0% +6\.00 kB +outer"),
            ("tree", r"6\.00 kB +10\.0% +\+ outer .*\n.*4\.00 kB +20\.0% +\| inner"),
            ("inverted", r"8\.00 kB +\+ inner .*\n.*4\.00 kB +\+ (main|outer)"),
        ):
            with self.subTest(view):
                self.assertRegex(self.sonde("report", "--view", view).stdout, row)
                self.assertNotIn("outer", self.sonde("report", "--view", view, "--threshold", "35%").stdout)

    def test_json_tree(self):
        report = self.recording.report("peak", "--view", "inverted")
        roots = {report["functions"][n["function"]]["name"]: n["total"] for n in report["tree"] if n["depth"] == 0}
        self.assertEqual(roots, {"main": 10000, "inner": 8000, "outer": 2000})

    def test_files_are_summed(self):
        other = self.record(build("heap-steps.c"), "--heap").path
        report = json.loads(self.sonde("report", "--json", "--metric", "allocated", self.file, other).stdout)
        self.assertEqual([row["self"] for row in report["functions"] if row["name"] == "inner"], [16000])
        self.assertEqual(report["totals"]["peak"], 20000)

    def test_standard_input(self):
        text = self.execute("sh", "-c", 'cat "$1" | "$0" report --json -', SONDE, self.file).stdout
        self.assertEqual(json.loads(text)["total"], 20000)

    def test_process_filter(self):
        file = self.record(["sh", "-c", '"$0"; "$0"; true', *build("heap-steps.c")], "--heap").path
        self.assertEqual(self.totals(file, "--process", "heap-*")["allocations"], 26)
        self.assertRegex(self.sonde("report", file).stdout, r"Processes\n(.*\n)*.*20\.0 kB +13 +heap-steps")
        self.assertIn("(heap-steps)", self.refusal("report", file, "--process", "nothing"))

    def test_wrong_usage_says_what_is_right(self):
        (self.folder / "notes.txt").write_text("These are not a profile.\n")
        for arguments, wanted in (
            ("report --view pie", "summary, flat, tree, inverted"),
            ("report --metric cpu", "possible, reachable. Record again with --cpu"),
            ("report --threshold nan", "from 0 to 100"),
            ("report --metric mapped", "Record again with --pages"),
            ("report --at 1s", "--at is for --view timeline"),
            ("report --view timeline --at 999", "the snapshots are 0 to"),
            ("report --view timeline --at 5h", "the timeline runs from"),
            ("report --view timeline --time-unit i", "ms or B"),
            ("report --view timeline --metric allocations", "peak or mapped"),
            ("report --view sizes --metric peak", "allocations or allocated"),
            ("report --view leaks --metric peak", "definite, indirect"),
            ("report --view heap --limit -1", "a number from 1 up"),
            ("report --from soon", "There are no marks"),
            ("report --suppressions none.supp", "none.supp: No such file"),
            ("report --suppressions notes.txt", "notes.txt:1: expected leak:PATTERN"),
            ("export -o out.csv --view tree", "flat, timeline, sizes, lifetimes"),
            ("export -o out.svg --view sizes", "--view sizes is not for --format flame"),
            ("report --no-such-flag", "sonde report --help"),
            ("report missing.sonde", "missing.sonde: No such file"),
            ("report notes.txt", "notes.txt: it is not a Sonde recording"),
            ("export -o out.txt", "flame (.svg), dot (.dot)"),
            ("export -o no/out.svg", "no/out.svg: No such file"),
            (f"export --format folded -o {self.file}", "the recording itself"),
        ):
            with self.subTest(arguments):
                self.assertIn(wanted, self.refusal(*arguments.split()))

    def test_export_says_what_it_chose(self):
        self.assertIn("format folded, metric peak", self.sonde("export", "-o", "out.folded").stderr)
        self.assertIn(";main;outer;inner 4000\n", (self.folder / "out.folded").read_text())

    def test_failed_export_keeps_the_old_file(self):
        (self.folder / "out.svg").write_text("old")
        result = self.execute("sh", "-c", 'ulimit -f 1; exec "$0" export -o out.svg', SONDE, status=2)
        self.assertIn("cannot write out.svg", result.stderr)
        self.assertEqual((self.folder / "out.svg").read_text(), "old")
        self.assertEqual(sorted(os.listdir(self.folder)), [self.file, "out.svg"])

    def test_colour_and_width_on_a_terminal_only(self):
        self.assertNotIn("\x1b", self.sonde("report").stdout)
        self.assertIn("\x1b[1m", self.on_terminal("report"))
        plain = self.on_terminal("report", columns=60, NO_COLOR="1")
        self.assertNotIn("\x1b", plain)
        self.assertLessEqual(max(map(len, plain.splitlines())), 60)

    def test_pager_when_taller_than_the_terminal(self):
        self.assertIn("paged:", self.on_terminal("report", rows=5, PAGER="sed s/^/paged:/"))
        self.assertNotIn("paged:", self.on_terminal("report", PAGER="sed s/^/paged:/"))
        self.assertIn("inner", self.on_terminal("report", rows=5, PAGER="./no-such-pager"))

    def test_names_stay_text(self):
        program = self.folder / os.fsdecode(b"a\x1b[2J\xff\n<b>")
        shutil.copy(build("heap-steps.c")[0], program)
        self.record([program], "--heap")
        for arguments in "report", "report --json", "export --format flame -o -":
            text = self.sonde(*arguments.split()).stdout
            self.assertIn("x1b[2J", text)
            self.assertNotRegex(text, "[\x1b\ufffd]")

    def test_recording_without_metrics(self):
        recording = self.record(build("heap-steps.c", "-static"), "--heap")
        self.assertIn("heap-not-visible", recording.warnings)
        self.assertIn("warning: ", self.sonde("report", recording.path).stdout)
        self.assertIn("nothing to export", self.refusal("export", recording.path, "-o", "out.svg"))


if __name__ == "__main__":
    main()
