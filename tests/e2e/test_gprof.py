"""gprof's text and gmon.out, with gprof as the oracle."""

import os
import re
import shutil

from harness import TestCase, build, main, marked_line

SECOND = 10**9
CALLS = {"spin": 116, "ping": 6, "pong": 5, "descend": 5, "by_pointer": 3, "cheap": 1, "dear": 1}
FLAT = """\
Flat profile:

Each sample counts as 0.01 seconds.
  %   cumulative   self              self     total
 time   seconds   seconds    calls   s/call   s/call  name
 40.00      4.00     4.00        4     1.00     1.00  leaf(int, char)
 30.00      7.00     3.00        3     1.00     2.00  b
 20.00      9.00     2.00        3     0.67     0.67  a
 10.00     10.00     1.00                             main
"""
GRAPH = """\

\t\t\tCall graph

granularity: each sample hit covers 2 byte(s) for 0.10% of 10.00 seconds

index % time    self  children    called     name
                                                 <spontaneous>
[1]    100.0    1.00    9.00                 main [1]
                5.00    3.00       1/1           a <cycle 1> [5]
                1.00    0.00       1/4           leaf(int, char) [4]
-----------------------------------------------
[2]     80.0    5.00    3.00       1+5       <cycle 1 as a whole> [2]
                3.00    3.00       3             b <cycle 1> [3]
                2.00    0.00       3             a <cycle 1> [5]
-----------------------------------------------
                                   3             a <cycle 1> [5]
[3]     60.0    3.00    3.00       3         b <cycle 1> [3]
                3.00    0.00       3/4           leaf(int, char) [4]
                                   2             a <cycle 1> [5]
-----------------------------------------------
                1.00    0.00       1/4           main [1]
                3.00    0.00       3/4           b <cycle 1> [3]
[4]     40.0    4.00    0.00       4         leaf(int, char) [4]
-----------------------------------------------
                                   2             b <cycle 1> [3]
                5.00    3.00       1/1           main [1]
[5]     20.0    2.00    0.00       3         a <cycle 1> [5]
                                   3             b <cycle 1> [3]
-----------------------------------------------
"""
SECONDS = {"main": (1, 10), "a": (2, 2), "b": (3, 6), "leaf(int, char)": (4, 4)}


def seconds(profile):
    return {row["name"]: (row["self"] / SECOND, row["total"] / SECOND) for row in profile.report()["functions"]}


class Text(TestCase):
    def text(self, text):
        (self.folder / "profile").write_text(text)
        return self.read("profile")

    def test_cycles_are_shared_as_gprof_shares_them(self):
        for text in FLAT + GRAPH, GRAPH, f"$ gprof -b app\n{FLAT}{GRAPH}$ ":
            profile = self.text(text)
            self.assertEqual(seconds(profile), SECONDS)
            self.assertEqual(profile.totals, {"cpu": 10 * SECOND, "samples": 1000, "calls": 10})
            self.assertTrue(profile.complete)
        self.assertEqual(profile.through("cpu", "main", "a", "b", "leaf"), 3 * SECOND)

    def test_flat_profile_alone(self):
        self.assertEqual(seconds(self.text(FLAT)), {name: (own, own) for name, (own, _) in SECONDS.items()})

    def test_shared_and_measured_arcs_do_not_add_up(self):
        self.text(FLAT + GRAPH)
        (self.folder / "measured").write_text("events: Ir\nfn=main\n1 5\ncfn=a\ncalls=1 2\n1 7\nfn=a\n2 7\n")
        self.assertIn("cannot be summed", self.sonde("report", "profile", "measured", status=2).stderr)

    def test_functions_of_one_name_stay_apart(self):
        rows = self.text(re.sub(r"  b\b", "  a", FLAT + GRAPH)).report()["functions"]
        self.assertEqual([row["total"] / SECOND for row in rows if row["name"] == "a"], [6, 2])

    def test_other_units_than_seconds(self):
        report = self.text(FLAT.replace("seconds", "cycles").replace(" 1.00   ", " 1.25   ")).report()
        self.assertEqual((report["metric"], report["total"]), ("cycles", 10.25))

    def test_callgrind_export_gives_a_cycles_members_their_cost(self):
        self.text(FLAT + GRAPH)
        self.sonde("export", "profile", "-o", "out.callgrind")
        text = self.execute("callgrind_annotate", "--inclusive=yes", "--auto=no", "out.callgrind").stdout
        self.assertRegex(text, r"(?m)^ *6,000,000,000 .*:b\b")
        self.assertEqual(self.read("out.callgrind").totals["calls"], 10)

    def test_a_cut_file_gives_what_it_holds(self):
        whole = FLAT + GRAPH
        for end, total in ("2.00  b\n", 7), ("10.00     10.0", 9), ("main [1]\n", 10), ("[4]\n-----", 10):
            with self.subTest(end):
                profile = self.text(whole[: whole.index(end) + len(end)])
                self.assertEqual((profile.report()["total"], profile.complete), (total * SECOND, False))
                self.assertIn("cut-file", profile.warnings)

    def test_damage_is_named(self):
        for text, cause in (
            (FLAT.replace("7.00", "7.x0"), "line 7: it is not a row of gprof's flat profile"),
            (FLAT + GRAPH.replace("60.0", "sixty"), "line 26: it is not a row of gprof's call graph"),
            (FLAT + "\n" + FLAT, "line 16: a second report"),
        ):
            self.text(text)
            self.assertIn(f"profile: {cause}", self.sonde("report", "profile", status=2).stderr)


class Gmon(TestCase):
    def run_profiled(self, *flags, turns=1000):
        shutil.copy(build("call-shapes.c", "-pg", *flags)[0], self.folder / "app")
        self.execute("./app", turns)
        return self.read("gmon.out")

    def assert_calls(self, profile, runs=1):
        self.assertEqual({name: profile.cost("calls", name) / runs for name in CALLS}, CALLS)

    def test_agrees_with_gprof_in_each_of_its_layouts(self):
        profile = self.run_profiled(turns=100_000_000)
        self.assert_calls(profile)
        self.assertGreater(profile.share("cpu", "spin"), 0.9)
        self.assertAlmostEqual(profile.share("cpu", "cheap", "total"), 99 / 116, delta=0.1)
        self.assertRegex(self.sonde("report", "gmon.out", "--view", "lines").stdout, r"sink \+= i")
        for flags in [], ["-b"], ["-q"], ["-T"], ["-b", "-z", "-c"], ["--inline-file-names"], ["-l"]:
            with self.subTest(flags):
                (self.folder / "text").write_text(self.execute("gprof", *flags, "app").stdout)
                text = self.read("text")
                self.assertTrue(text.complete)
                self.assert_calls(text)
                for name in "spin", "cheap", "main":
                    costs = (each.cost("cpu", name, "total") for each in (text, profile))
                    self.assertAlmostEqual(*costs, delta=0.03 * SECOND, msg=name)

    def test_every_kind_of_executable(self):
        for flags in ["-no-pie", "-fno-pie"], ["-static"], ["-mfentry"], ["-O2"]:
            with self.subTest(flags):
                profile = self.run_profiled(*flags)
                self.assert_calls(profile)
                self.assertEqual(profile.through("calls", "cheap", "spin"), 99)
                self.assertEqual(profile.through("calls", "main", "by_pointer"), 3)

    def test_a_call_is_at_its_own_line(self):
        self.run_profiled()
        text = self.sonde("export", "gmon.out", "--format", "callgrind", "-o", "-").stdout
        self.assertRegex(text, rf"calls=1 \d+\n{marked_line('call-shapes.c', 'call')} ")

    def test_several_files_add_up(self):
        self.run_profiled()
        shutil.copy(self.folder / "gmon.out", self.folder / "gmon.2")
        self.sonde("export", "gmon.out", "gmon.2", "-o", "sum.callgrind")
        self.execute("gprof", "-s", "app", "gmon.out", "gmon.2")
        for name in "sum.callgrind", "gmon.sum":
            self.assert_calls(self.read(name), runs=2)

    def test_the_program_is_never_guessed(self):
        self.run_profiled()
        shutil.copy(self.folder / "app", self.folder / "same-build")
        shutil.copy(build("call-shapes.c", "-pg", "-DLONGER", "-O0")[0], self.folder / "other")
        self.assert_calls(self.read("gmon.out"))
        self.assertIn("did not write it", self.sonde("report", "gmon.out", "--exe", "other", status=2).stderr)
        shutil.copy(build("call-shapes.c", "-pg", "-Dcheap=cheep")[0], self.folder / "twin")
        self.assertIn("several fit it: app, twin", self.sonde("report", "gmon.out", status=2).stderr)
        (self.folder / "far").mkdir()
        (self.folder / "app").rename(self.folder / "far/app")
        for name in "twin", "same-build":
            (self.folder / name).unlink()
        self.assertIn("--exe PROGRAM", self.sonde("report", "gmon.out", status=2).stderr)
        self.assertNotIn("is newer", self.sonde("report", "gmon.out", "--exe", "far/app").stdout)
        os.utime(self.folder / "gmon.out", (1, 1))
        self.assertIn("is newer", self.sonde("report", "gmon.out", "--exe", "far/app").stdout)

    def test_cut_and_damaged_files(self):
        whole = self.run_profiled().path.read_bytes()
        call_size = 21
        (self.folder / "cut").write_bytes(whole[:-5])
        cut = self.read("cut")
        self.assertFalse(cut.complete)
        self.assertIn(f"offset {len(whole) - 5}", cut.warnings["cut-file"])
        self.assertEqual(cut.cost("calls", "cheap") + cut.cost("calls", "pong"), 6)
        (self.folder / "bad").write_bytes(whole[:-call_size] + b"\x09" + whole[1 - call_size :])
        message = self.sonde("report", "bad", status=2).stderr
        self.assertIn(f"bad: offset {len(whole) - call_size}: 9 is no kind of record", message)


if __name__ == "__main__":
    main()
