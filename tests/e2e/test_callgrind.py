"""Callgrind's and Cachegrind's files, in and out, with Valgrind's own tools as oracles."""

import json
import os
import random
import re

from harness import TestCase, build, main, marked_line

HEADER = "# callgrind format\nversion: 1\ncreator: callgrind-3.19.0\npid: 7\ncmd:  ./app -x\n"
SMALL = HEADER + """\
desc: I1 cache: 32768 B, 64 B, 8-way associative
desc: D1 cache:
positions: instr line
event: Cost = Ir + 10 * Dr : Estimate
events: Ir Dr
summary: 999

ob=(1) /opt/app
fl=(1) main.c
fn=(1) main
0x1000 10 0x10 1
fi=(2) inline.h
+4 3 4
jfi=(3) work.c
jcnd=1/2 +8 *
* *
fe=(1)
+4 +9 5 2
cob=(2) /opt/libwork.so
cfi=(3)
cfn=(2) work.isra.0
calls=3 0x2000 20
* * 70 7
+1 +1 5

ob=(2)
fl=(3)
fn=(2)
0x2000 20 60 7
cfn=(3) work.isra.0.cold
calls=1 +64 +5
* * 10
fn=(3)
0x2040 25 10

totals: 100 10
"""


class GrindCase(TestCase):
    def text(self, text, name="profile"):
        (self.folder / name).write_text(text)
        return self.read(name)

    def rows(self, profile, metric=None):
        return {row["name"]: (row["self"], row["total"]) for row in profile.report(metric)["functions"]}

    def valgrind(self, tool, *flags):
        self.execute("valgrind", "-q", f"--tool={tool}", f"--{tool}-out-file=out", *flags, *build("call-shapes.c"))
        return self.read("out")

    def annotated(self, *command):
        """The first event by function. Nothing may be malformed."""
        result = self.execute(*command)
        self.assertEqual(result.stderr, "")
        rows = re.findall(r"^ *([\d,]+) .* \S+?:(\S+)(?: \[.*\])?$", result.stdout, re.M)
        return {name: int(cost.replace(",", "")) for cost, name in rows}

    def inclusive(self, name):
        return self.annotated("callgrind_annotate", "--inclusive=yes", "--auto=no", "--threshold=100", name)

    def export(self, name, format, *flags):
        self.sonde("export", name, "--format", format, "-o", f"{name}.{format}", *flags)
        return self.read(f"{name}.{format}")


class Reading(GrindCase):
    def test_compression_jumps_clones_and_computed_events(self):
        profile = self.text(SMALL)
        self.assertEqual(self.rows(profile), {"main": (30, 100), "work": (70, 70)})
        self.assertEqual(profile.totals, {"instructions": 100, "Dr": 10, "Cost": 200, "calls": 3})
        work = profile.report()["functions"][0]
        self.assertEqual((work["module"], work["file"], work["line"]), ("libwork.so", "work.c", 20))
        self.assertTrue(profile.complete)
        exported = self.export("profile", "cachegrind").path.read_text()
        self.assertIn("desc: I1 cache: 32768 B, 64 B, 8-way associative\n", exported)
        self.assertIn("cmd: ./app -x\n", exported)
        self.assertIn("fl=inline.h\nfn=main\n3 4 0 4 0\n", exported)
        self.assertIn("\n12 5 2 25 0\n13 5 0 5 0\n", exported)

    def test_agrees_with_callgrind_annotate(self):
        profile = self.valgrind("callgrind")
        own = self.annotated("callgrind_annotate", "--auto=no", "--threshold=100", "out")
        inclusive = self.inclusive("out")
        rows = self.rows(profile)
        for name in "main", "spin", "cheap", "dear", "ping", "pong", "descend":
            self.assertEqual(rows[name], (own[name] + own.get(f"{name}'2", 0), inclusive[name]), name)
        for name, calls in {"ping": 6, "pong": 5, "descend": 5, "spin": 116}.items():
            self.assertEqual(profile.cost("calls", name), calls)
        self.assertTrue(profile.complete)
        lines = self.sonde("report", "out", "--view", "lines").stdout
        self.assertRegex(lines, rf"{marked_line('call-shapes.c')} .*sink \+= i")

    def test_options_that_change_the_layout_change_no_cost(self):
        plain = self.rows(self.valgrind("callgrind"))
        flags = "--dump-instr=yes --collect-jumps=yes --separate-callers=2 --combine-dumps=yes --dump-after=cheap"
        profile = self.valgrind("callgrind", *flags.split())
        self.assertTrue(profile.complete)
        for name in "main", "spin", "dear", "ping", "pong", "descend":
            self.assertEqual(self.rows(profile)[name], plain[name], name)

    def test_cachegrind_joins_inlined_files_but_not_namesakes(self):
        body = "fl=a.h\nfn=f\n1 50 .\nfl=a.c\nfn=f\n2 5 1\nfn=g\n3 -7\nfl=b.c\nfn=g\n4 2\n"
        profile = self.text(f"cmd: app\nevents: Ir Dr\n{body}summary: 50 1\n")
        rows = [(row["name"], row["file"], row["self"], row["total"]) for row in profile.report()["functions"]]
        self.assertEqual(rows, [("f", "a.c", 55, 55), ("g", "a.c", -7, -7), ("g", "b.c", 2, 2)])
        self.assertTrue(profile.complete)

    def test_blanks_at_the_ends_of_lines_are_no_part_of_names(self):
        rows = self.text("cmd: app \nevents: Ir \nfl=a.c \nfn=f\t\n2 5 \nsummary: 5 \n").report()["functions"]
        self.assertEqual([(row["name"], row["file"], row["self"]) for row in rows], [("f", "a.c", 5)])

    def test_fresh_cachegrind(self):
        profile = self.valgrind("cachegrind", "--branch-sim=yes")
        text = profile.path.read_text()
        events, summary = (re.search(rf"^{key}: (.*)", text, re.M)[1].split() for key in ("events", "summary"))
        self.assertEqual(profile.totals, dict(zip(["instructions", *events[1:]], map(int, summary))))
        self.assertEqual(profile.report()["functions"][0]["name"], "spin")

    def test_threads_are_parts(self):
        part = "part: 1\nthread: {0}\nevents: Ir\nfl=(1) a.c\nfn=(1) f\n1 {1}\ntotals: {1}\n"
        profile = self.text(HEADER + part.format(1, 5) + part.format(2, 30))
        self.assertEqual(profile.report()["total"], 35)
        self.assertEqual(profile.report(None, "--thread", "2")["total"], 30)

    def test_xdebug_has_a_block_for_each_call_and_may_not_name_the_callees_file(self):
        call = "cfn=php::strlen\ncalls=1 0 0\n4 10 -8\n"
        profile = self.text(
            "version: 1\ncreator: xdebug 2.1.0\ncmd: /a.php\npart: 1\n\nevents: Time_(10ns) Memory_(bytes)\n\n"
            + "fl=php:internal\nfn=php::strlen\n4 10 -8\n\n" * 2
            + f"fl=/a.php\nfn={{main}}\n\nsummary: 99 99\n\n1 5 32\n{call}{call}"
        )
        self.assertEqual(self.rows(profile), {"php::strlen": (20, 20), "{main}": (5, 25)})
        self.assertEqual(profile.report("Memory_(bytes)")["unit"], "bytes")
        self.assertEqual(self.rows(profile, "Memory_(bytes)")["{main}"], (32, 16))
        self.assertTrue(profile.complete)

    def test_pprof_has_no_counts_and_numbers_its_callees(self):
        profile = self.text(
            "positions: instr line\nevents: cpu(ms)\n\nob=(1) /lib/libf.so\nfl=(1) f.go\nfn=(1) f\n0x40 3 9\n\n"
            "ob=(2) /app\nfl=(2) main.go\nfn=(2) main\n+16 7 1\ncfl=(1)\ncfn=(3) f [1/2]\ncalls=0 -16 3\n* * 9\n"
        )
        self.assertEqual(profile.totals, {"cpu(ms)": 10})
        self.assertEqual(profile.stacks("cpu(ms)"), [(["main"], 1), (["main", "f"], 9)])

    def test_recursion_without_suffixes_stays_within_the_whole(self):
        profile = self.text(
            "events: T\nfn=main\n1 10\ncfn=a\ncalls=1 1\n1 90\n"
            "fn=a\n1 50\ncfn=b\ncalls=3 1\n1 150\nfn=b\n1 40\ncfn=a\ncalls=2 1\n1 110\n"
        )
        self.assertEqual(self.rows(profile), {"main": (10, 100), "a": (50, 90), "b": (40, 90)})
        self.assertIn("close a cycle", " ".join(self.sonde("report", "profile", "--view", "tree").stdout.split()))

    def test_a_shells_lines_around_it_are_ignored(self):
        profile = self.text(f"$ cat callgrind.out\n2 warnings\n{SMALL}$ exit".replace("\n", "\r\n"))
        self.assertEqual((profile.report()["total"], profile.complete), (100, True))

    def test_a_cut_file_gives_what_it_holds(self):
        for end, total in ("calls=3 0x2000 20\n", 25), ("\nob=(2", 30), ("\nfn=(3)\n", 90), ("totals: 10", 100):
            with self.subTest(end):
                profile = self.text(SMALL[: SMALL.index(end) + len(end)])
                self.assertEqual((profile.report()["total"], profile.complete), (total, False))
                self.assertIn("cut-file", profile.warnings)
                self.assertLessEqual(self.rows(profile)["main"][1], total)
        self.assertIn("add up to 90", self.text(SMALL.replace("0x2040 25 10\n", "")).warnings["cut-file"])

    def test_a_path_that_was_never_given_loses_no_cost(self):
        profile = self.text(SMALL.replace("cob=(2) /opt/libwork.so", "cob=(2)"))
        self.assertEqual(self.rows(profile)["work"], (70, 70))
        self.assertIn("line 24", profile.warnings["missing-name"])

    def test_stripped_code_is_named_as_in_a_recording(self):
        self.assertIn("app+0x10c0", self.rows(self.text(SMALL.replace(") main\n", ") 0x00000000000010c0\n"))))

    def test_source_is_shown_only_if_it_is_older_than_the_profile(self):
        source = self.folder / "a.c"
        source.write_text("int f;\n")
        self.text(f"events: Ir\nfl={source}\nfn=f\n1 5\n")
        self.assertIn("int f;", self.sonde("report", "profile", "--view", "lines").stdout)
        os.utime(self.folder / "profile", (1, 1))
        self.assertNotIn("int f;", self.sonde("report", "profile", "--view", "lines").stdout)

    def test_damage_is_named(self):
        for line, cause in {
            "1 2 x3": "'x3' is not a cost",
            "1 2 3 4 5": "more costs than events",
            "1 2 99999999999999999999": "64 bits",
            "fn=(99)": "(99) stands for a name that was never given",
            "calls=1 1 1": "without 'fn=' and 'cfn='",
            "what is this": "not a line of a Callgrind file",
        }.items():
            with self.subTest(line):
                self.text(SMALL.replace("fi=(2)", f"{line}\nfi=(2)"))
                message = self.sonde("report", "profile", status=2).stderr
                self.assertIn("profile: line 17: ", message)
                self.assertIn(cause, message)


class EstimatedStacks(GrindCase):
    def test_measured_costs_and_not_counts_divide_a_callee(self):
        profile = self.valgrind("callgrind")
        rows = self.rows(profile)
        for name in "dear", "cheap", "descend":
            self.assertAlmostEqual(profile.through("instructions", "main", name), rows[name][1], delta=2)
        self.assertIn("estimate", self.sonde("report", "out", "--view", "tree").stdout)

    def test_a_graph_of_countless_paths_keeps_every_own_cost(self):
        generator, count, text, own = random.Random(5), 150, ["events: A B"], {}
        for i in range(count):
            own[f"f{i}"] = generator.randint(1, 10**6), generator.randint(-5, 5)
            text.append("fn=f{}\n1 {} {}".format(i, *own[f"f{i}"]))
            for j in [*range(i + 1, min(i + 40, count), 5), generator.randrange(count)]:
                text.append(f"cfn=f{j}\ncalls={generator.randint(1, 9)} 1\n2 {generator.randint(0, 10**7)} 1")
        profile = self.text("\n".join(text) + "\n")
        report = profile.report()
        self.assertLessEqual(max(row["total"] for row in report["functions"]), report["total"])
        for column, metric in enumerate("AB"):
            found = dict.fromkeys(own, 0)
            stacks = profile.stacks(metric)
            for stack, value in stacks:
                self.assertEqual(len(set(stack)), len(stack))
                found[stack[-1]] += value
            self.assertEqual(found, {name: costs[column] for name, costs in own.items()})
            self.assertLess(len(stacks), 60_000)

    def test_a_long_chain_needs_no_recursion(self):
        depth = 20_000
        links = "".join(f"fn=f{i}\ncfn=f{i + 1}\ncalls=1 1\n1 7\n" for i in range(depth))
        (stack, value), = self.text(f"events: A\n{links}fn=f{depth}\n1 7\n").stacks("A")
        self.assertEqual((len(stack), value), (depth + 1, 7))


class Writing(GrindCase):
    def test_recursion_counts_once_also_at_a_root(self):
        source = self.text("a;b;a;b;c 5\na;b 3\na 2\nc 1\na;a 4\n")
        rows = self.rows(self.export("profile", "callgrind"))
        inclusive = self.inclusive("profile.callgrind")
        for name, (own, total) in self.rows(source).items():
            self.assertEqual((rows[name], inclusive[name]), ((own, total), total), name)

    def test_a_recording_keeps_every_metric_with_the_chosen_one_first(self):
        source = self.record(build("inlined.cpp"))
        for format in "callgrind", "cachegrind":
            copy = self.export(source.path.name, format, "--metric", "samples")
            self.assertEqual((copy.report()["metric"], copy.totals), ("samples", source.totals))
            self.assertEqual(copy.report("cpu")["unit"], "ns")
            self.assertTrue(copy.complete)
            for name, (own, total) in self.rows(source, "cpu").items():
                expected = (own, total if format == "callgrind" else own)
                self.assertEqual(self.rows(copy, "cpu").get(name, (0, 0)), expected, name)

    def test_arcs_are_written_as_they_are(self):
        source = self.valgrind("callgrind")
        copy = self.export("out", "callgrind")
        self.assertEqual((self.rows(copy), copy.totals), (self.rows(source), source.totals))
        inclusive = self.inclusive("out.callgrind")
        self.export("out", "cachegrind")
        own = self.annotated("cg_annotate", "--auto=no", "--threshold=0", "out.cachegrind")
        for name in "main", "spin", "ping", "pong", "descend":
            self.assertEqual((own[name], inclusive[name]), self.rows(source)[name], name)

    def test_names_stay_text(self):
        names = ["(1)", "(2) x", "a\nfn=b", "f'2"]
        frames = [{"name": name} for name in names]
        profile = {"type": "sampled", "name": "p", "unit": "none", "startValue": 0, "endValue": 10}
        profile |= {"samples": [[0], [0, 1], [2], [3]], "weights": [1, 2, 3, 4]}
        schema = "https://www.speedscope.app/file-format-schema.json"
        self.text(json.dumps({"$schema": schema, "shared": {"frames": frames}, "profiles": [profile]}))
        for format in "callgrind", "cachegrind":
            rows = self.rows(self.export("profile", format))
            expected = {r"\x281)": 1, r"\x282) x": 2, r"a\x0afn=b": 3, "f'2": 4}
            self.assertEqual({name: own for name, (own, _) in rows.items()}, expected)


if __name__ == "__main__":
    main()
