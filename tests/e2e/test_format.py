"""Old recordings keep opening, cut ones open in part, and docs/format.md is true."""

import json
import random
import re
import struct

from fixtures import FIXTURES, HEADER_SIZE, chunk, chunks, files_of, header, newest
from harness import ROOT, TestCase, main

MODES = "cpu", "heap", "sampled-heap", "wall", "pages", "rotated", "crash", "count", "check", "stacks"
PAGE = (ROOT / "docs/format.md").read_text()
LAST_ROWS, END = 2, 3


class FormatCase(TestCase):
    def report(self, *arguments):
        return json.loads(self.sonde("report", "--json", *arguments).stdout)

    def write(self, contents):
        (self.folder / "copy.sonde").write_bytes(contents)
        return "copy.sonde"


class Fixtures(FormatCase):
    def test_each_has_the_totals_that_it_was_made_with(self):
        self.assertLessEqual(set(MODES), {fixture.stem for fixture in FIXTURES})
        for fixture in FIXTURES:
            with self.subTest(fixture):
                expected, files = json.loads(fixture.read_text()), files_of(fixture)
                report = self.report(*files)
                self.assertTrue(report["complete"])
                self.assertEqual(report["status"], expected["status"])
                # A later version may work out further metrics.
                self.assertEqual({name: report["totals"].get(name) for name in expected["totals"]}, expected["totals"])
                self.assertEqual([[error["kind"], error["count"]] for error in report["errors"]], expected["errors"])
                for metric, functions in expected["functions"].items():
                    rows = self.report("--metric", metric, *files)["functions"]
                    own = {row["name"]: [row["self"], row["total"]] for row in rows if row["file"] == "/app/program.c"}
                    self.assertEqual(own, functions, metric)

    def test_the_totals_are_what_the_program_does(self):
        for mode, metric, function, cost in (
            ("heap", "allocations", "churn", 200000),
            ("heap", "definite", "lose", 32),
            ("heap", "indirect", "lose", 3200),
            ("heap", "reachable", "keep", 50100),
            ("heap", "peak", "swell", 1000000),
            ("pages", "mapped", "map_pages", 256 << 20),
            ("rotated", "allocated", "keep", 5 * 50100),
            ("count", "calls", "is_even", 6),
            ("check", "definite", "lose", 32),
            ("stacks", "hits", "is_odd", 5),
        ):
            with self.subTest(mode=mode, metric=metric):
                expected = json.loads((ROOT / f"tests/fixtures/1.3/{mode}.json").read_text())
                self.assertEqual(expected["functions"][metric][function][metric != "calls"], cost)

    def test_source_and_code_open_without_the_program(self):
        for mode in "cpu", "count":
            with self.subTest(mode):
                self.assertIn("return value % 7", self.sonde("report", "--view", "lines", *newest(mode)).stdout)
                self.assertRegex(self.sonde("report", "--view", "asm", *newest(mode)).stdout, r"\bshl\b|\bimul\b")

    def test_they_tell_nothing_of_the_machine_that_made_them(self):
        known = rb"/app/(program|sonde\.h|known\.supp)|/lib/libc\.so|/lib64/ld-linux|/sonde/lib/"
        folders = rb"/(home|root|tmp|usr|work|build|var|opt|mnt|srv|lib|lib64|app|sonde)/"
        for file in (file for fixture in FIXTURES for file in files_of(fixture)):
            with self.subTest(file):
                text = b"".join(message for _, _, message in chunks(file.read_bytes()))
                self.assertIn(b"\x07fixture", text)
                self.assertEqual(re.findall(folders, re.sub(known, b"", text)), [])
                self.assertNotRegex(text, rb"Intel|AMD")


class Versions(FormatCase):
    def test_a_newer_minor_version_opens(self):
        for mode in "heap", "count":
            with self.subTest(mode):
                (file,) = newest(mode)
                whole = file.read_bytes()
                major, minor = struct.unpack_from("<HH", whole, 8)
                newer = header(major, minor + 100) + chunk(99, b"unknown", 1000) + whole[HEADER_SIZE:]
                self.assertEqual(self.report(self.write(newer)), self.report(file))

    def test_a_newer_major_version_is_refused(self):
        major = int(re.search(r"The next major is (\d+)", PAGE)[1])
        body = newest("heap")[0].read_bytes()[HEADER_SIZE:]
        self.assertTrue(self.report(self.write(header(major - 1, 0) + body))["complete"])
        name = self.write(header(major, 0) + body)
        for command in ["report"], ["export", "-o", "out.svg"], ["diff", name]:
            with self.subTest(command):
                stderr = self.sonde(*command, name, status=2).stderr
                self.assertRegex(stderr, rf"copy.sonde has format version {major}\.0.*use a newer Sonde")

    def test_the_page_names_the_versions_that_are_written(self):
        versions = []
        for command in "record", "count":
            self.sonde(command, "-q", "-o", "new.sonde", "--", "true")
            versions += struct.unpack_from("<HH", (self.folder / "new.sonde").read_bytes(), 8)
        self.assertIn("versions {}.{} and {}.{}".format(*versions), PAGE)
        self.assertIn("{}.{}".format(*versions), {fixture.parent.name for fixture in FIXTURES}, "see scripts/fixtures")


class Damage(FormatCase):
    """The reader's own tests try many more places. These go through the command."""

    def test_a_cut_or_corrupt_file_gives_its_good_batches(self):
        generator = random.Random(1)
        for mode in MODES:
            whole = generator.choice(newest(mode)).read_bytes()
            parts = list(chunks(whole))
            batch_ends = [after[0] for before, after in zip(parts, parts[1:]) if before[1] == LAST_ROWS]
            for is_cut in True, False, True, False:
                start, end = generator.choice(list(zip([HEADER_SIZE, *batch_ends], [*batch_ends, len(whole)])))
                place = generator.randrange(start, end)
                with self.subTest(mode=mode, place=place, is_cut=is_cut):
                    expected = self.report(self.write(whole[:start] + chunk(END)))
                    rest = b"" if is_cut else bytes([whole[place] ^ generator.randrange(1, 256)]) + whole[place + 1 :]
                    name = self.write(whole[:place] + rest)
                    report = self.report(name)
                    self.assertFalse(report["complete"])
                    for key in "totals", "functions", "errors", "duration":
                        self.assertEqual(report[key], expected[key], key)
                    summary = self.sonde("report", name).stdout
                    self.assertRegex(summary, r"the recording is (unfinished|damaged)")

    def test_a_bad_header_is_refused(self):
        whole = newest("cpu")[0].read_bytes()
        for place in range(HEADER_SIZE):
            for contents in whole[:place], whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :]:
                with self.subTest(place=place, size=len(contents)):
                    result = self.sonde("report", self.write(contents), status=2)
                    self.assertIn("copy.sonde", result.stderr)
                    self.assertEqual(result.stdout, "")


class Page(TestCase):
    SCHEMA = "".join(path.read_text() for path in sorted((ROOT / "src/store").glob("*.h")))
    ROWS = {
        "run": "Run", "progress": "Progress", "processes": "Process", "usage": "Usage",
        "module_updates": "Module", "lines": "SourceLine", "span_lines": "SourceLine",
        "instructions": "CountedInstruction", "call_times": "CallTimes", "check_totals": "CheckTotals",
    }  # fmt: skip

    def columns_in_schema(self, table):
        row = self.ROWS.get(table, table[:-1].title().replace("_", ""))
        body = re.search(rf"struct Columns<(?:\w+::)?{row}> {{(.*?)^}};", self.SCHEMA, re.S | re.M)[1]
        return re.findall(r"column\((\d+), &\w+::(\w+), (\w+)\)", body)

    def test_it_has_every_table_and_column(self):
        numbers = re.search(r"enum class TableNumber.*?};", self.SCHEMA, re.S)[0]
        tables = {name: number for name, number in re.findall(r"(\w+) = (\d+),", numbers)}
        rows = re.findall(r"^\| (\d+) `(\w+)` \| (.*) \|$", PAGE, re.M)
        self.assertEqual({name: number for number, name, _ in rows}, tables)
        codings = {"": "plain", " Δ": "delta", " ←": "back"}
        for _, name, text in rows:
            if name in ("files", "module_updates"):  # These two are described in words.
                continue
            with self.subTest(name):
                columns = re.findall(r"(\d+) `(\w+)`( Δ| ←)?", text)
                columns = [(number, column, codings[coding]) for number, column, coding in columns]
                self.assertEqual(columns, self.columns_in_schema(name))


if __name__ == "__main__":
    main()
