"""The figures that `sonde view` answers, against those of `report --json`."""

import collections
import json
import shutil

import harness
from harness import build, marked_line, plain_name
from viewer_client import Server, flags_of, rows_of

CALLGRIND = """events: Ir
fl=calc.c
fn=main
10 100
cfn=even
calls=2 40
11 1400
cfn=hash
calls=10 30
12 300
fn=hash
30 900
fn=even
40 500
cfn=odd
calls=8 50
41 1600
fn=odd
50 300
cfn=even
calls=6 40
51 700
cfn=hash
calls=20 30
52 600
"""

MASSIF = "desc: (none)\ncmd: ./store\ntime_unit: i\n" + "".join(
    f"#-----------\nsnapshot={number}\n#-----------\ntime={1000 * number}\nmem_heap_B={size}\n"
    f"mem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree={kind}\n"
    + ("" if kind == "empty" else f"n1: {size} (heap allocation functions) malloc\n n0: {size} 0x401136: grow (store.c:12)\n")
    for number, (size, kind) in enumerate([(0, "empty"), (300, "empty"), (800, "peak"), (100, "detailed")])
)


def paths_of(tree, names):
    """Each node's stack, as a folded file has it."""
    paths = [""]
    for function, parent in zip(tree["function"][1:], tree["parent"][1:]):
        paths.append(f"{paths[parent]};{names[function]}")
    return [path[1:] for path in paths]


def sums_of(pairs):
    sums = collections.Counter()
    for key, value in pairs:
        sums[key] += value
    return +sums


class ViewCase(harness.TestCase):
    def open(self, name, text, *words):
        (self.folder / name).write_text(text)
        self.path = self.folder / name
        self.server = Server(self, name, *words)

    def report(self, *words, **query):
        return json.loads(self.sonde("report", self.path, "--json", *words, *flags_of(query)).stdout)

    def assert_agrees(self, **query):
        """The overview, the graph and the tree are the terminal's."""
        report, names = self.report(**query), self.server.ask("functions", **query)["name"]
        overview = self.server.ask("overview", **query)
        self.assertEqual({row["name"]: row["total"] for row in overview["measures"]}, report["totals"])
        self.assertEqual(overview["warnings"], report["warnings"])
        expected = [(row["name"], row["self"], row["total"]) for row in report["functions"]]
        hottest = [(names[row["line"]["function"]], row["self"], row["total"]) for row in overview["hottest"]]
        self.assertEqual(hottest, [row for row in expected if row[1] > 0][:15])
        self.assertEqual(
            [(names[row["function"]], row["line"], row["total"]) for row in overview["heaviestStack"]],
            [(row["function"], row["line"], row["total"]) for row in report["heaviest_stack"]],
        )
        nodes = rows_of(self.server.ask("graph", **query)["nodes"])
        self.assertCountEqual([(names[row["function"]], row["self"], row["total"]) for row in nodes if row["total"]], expected)

        tree = self.server.ask("tree", **query)
        folded = self.sonde("export", self.path, "--format", "folded", "-o", "-", *flags_of(query)).stdout
        stacks = (line.rsplit(" ", 1) for line in folded.splitlines())
        self.assertEqual(sums_of(zip(paths_of(tree, names), tree["self"])), sums_of((path, float(v)) for path, v in stacks))
        self.assertEqual(tree["total"][0], report["total"])


class Recorded(ViewCase):
    content = None

    def setUp(self):
        super().setUp()
        self.path = self.folder / "run.sonde"
        if Recorded.content is None:
            program = build("viewed.cpp", f"-I{harness.ROOT}/include")
            Recorded.content = self.record(program, "--cpu", "--pages").path.read_bytes()
        self.path.write_bytes(Recorded.content)
        self.server = Server(self, self.path)
        self.names = self.server.ask("functions")["name"]

    def place(self, place):
        return self.names[place["function"]], place["line"]

    def test_every_metric(self):
        for measure in self.server.ask("about")["measures"]:
            with self.subTest(measure["name"]):
                self.assert_agrees(metric=measure["name"])

    def test_filters(self):
        for query in (
            {"thread": "parser,indexer"},
            {"from": "request#2", "to": "indexed", "metric": "peak"},
            {"focus": "app::build_index*", "fold_recursion": True},
            {"own_code": True, "by_thread": True, "metric": "allocated"},
            {"prune": "app::parse*", "hide": "app::mix*", "module": "viewed"},
            {"group": "line"},
            {"group": "module", "metric": "allocations"},
            {},  # After it has left the cache.
        ):
            with self.subTest(query):
                self.assert_agrees(**query)

    def test_about(self):
        about = Server(self, self.path, "--thread", "parser", "--hide", "std::*", "--metric", "allocations").ask("about")
        report = self.report()
        self.assertEqual({row["name"]: row["total"] for row in about["measures"]}, report["totals"])
        self.assertEqual((about["end"], about["command"], about["lacks"]), (report["duration"], report["command"], {}))
        self.assertEqual([mark["word"] for mark in about["marks"]], [f"request#{n}" for n in range(1, 6)] + ["indexed"])
        start = about["start"]
        self.assertEqual((start["thread"], start["metric"], start["shape"]["hide"]), ("parser", "allocations", ["std::*"]))
        self.assertLessEqual({"Recording", "Leaks", "Resident"}, {fact["label"] for fact in about["facts"]})

    def test_about_has_the_options_that_change_figures(self):
        self.assertEqual(self.server.ask("about")["options"], [])
        about = Server(self, self.path, "--ignore-fn", "app::spike").ask("about")
        self.assertEqual(about["options"], ["--ignore-fn=app::spike"])

    def test_origins_of_functions(self):
        origins = dict(zip(map(plain_name, self.names), self.server.ask("functions")["origin"]))
        self.assertEqual([origins[name] for name in ("app::checksum", "operator new", "_start")], [1, 0, 3])

    def test_activity_adds_up(self):
        about, activity = self.server.ask("about"), self.server.ask("activity")
        expected = sums_of((row["tid"], row["total"]) for row in self.report("--view", "threads")["threads"])
        found = sums_of((about["threads"][row["thread"]]["tid"], sum(row["values"])) for row in activity["threads"])
        self.assertEqual({tid: round(value) for tid, value in found.items()}, expected)
        self.assertEqual(max(max(row["heap"]) for row in activity["memory"]), self.report()["totals"]["peak"])

    def test_order_adds_up_to_the_tree(self):
        order = self.server.ask("order")
        self.assertEqual(order["tree"], self.server.ask("tree"))
        self.assertEqual(sums_of(zip(order["node"], order["value"])), sums_of(enumerate(order["tree"]["self"])))
        keys = list(zip(order["thread"], order["time"]))
        self.assertEqual(keys, sorted(keys))
        self.assertIn("no order in time", self.server.refusal("order", metric="peak"))

    def test_source_and_assembly(self):
        for name, query in ("app::checksum", {}), ("app::mix", {"fold_recursion": True}), ("app::descend", {"thread": "indexer"}):
            lines = self.report("--view", "lines", "--function", name, **query)["lines"]["functions"][0]["lines"]
            listed = self.server.source_of(name, **query)
            keys = "line", "text", "self", "total"
            self.assertEqual(listed["note"], "")
            self.assertEqual([[row[key] for key in keys] for row in listed["lines"]], [[row[key] for key in keys] for row in lines])

            hosts = self.report("--view", "asm", "--function", name, **query)["asm"]
            parts = self.server.ask("assembly", function=self.server.index_of(name), **query)["parts"]
            self.assertEqual(
                [(int(row["address"], 16), row["text"], row["self"], row["total"]) for row in parts[0]["instructions"]],
                [(row["address"], row["instruction"], row["self"], row["total"]) for row in hosts[0]["instructions"]],
            )
        self.assertEqual(self.server.ask("functions")["name"], self.names)
        self.assertIn("Group by function", self.server.ask("assembly", function=0, group="file")["note"])

    def test_heap_chart(self):
        for metric in "mapped", "peak":
            chart = self.server.ask("heap-chart", metric=metric)
            self.assertEqual(chart["total"][chart["peak"]], self.report()["totals"][metric])
        peak = chart["peak"]
        spike = chart["sites"][0]
        self.assertEqual((spike["place"]["line"], spike["bytes"][peak]), (marked_line("viewed.cpp", "spike"), 2_000_000))
        self.assertEqual(spike["bytes"][-1], 0)
        self.assertEqual(self.server.ask("heap-at", moment=chart["moment"][peak]), self.server.ask("tree", metric="peak"))
        for index in range(0, len(chart["moment"]), 25):
            self.assertEqual(self.server.ask("heap-at", moment=chart["moment"][index])["total"][0], chart["total"][index])
            self.assertLessEqual(sum(site["bytes"][index] for site in chart["sites"]), chart["total"][index])

    def test_sizes_and_lifetimes(self):
        self.assertEqual(
            [(row["largest"], row["allocations"], row["allocated"], row["atPeak"]) for row in self.server.ask("sizes")],
            [(row["largest"], row["allocations"], row["allocated"], row["peak"]) for row in self.report("--view", "sizes")["sizes"]],
        )
        for metric in "allocations", "allocated":
            expected = self.report("--view", "lifetimes", metric=metric)["lifetimes"]["lines"]["sites"]
            self.assertEqual(
                [(*self.place(row["place"]), row["freed"], row["alive"]) for row in self.server.ask("lifetimes", metric=metric)["sites"]],
                [(row["function"], row["line"], row["freed"], row["alive"]["blocks"]) for row in expected],
            )

    def test_leaks(self):
        kinds = {row["measure"]["name"]: row for row in self.server.ask("leaks")["kinds"]}
        self.assertEqual(list(kinds), [*harness.LEAK_KINDS, "unfreed"])
        for name, kind in kinds.items():
            self.assertEqual(sum(site["place"]["value"] for site in kind["sites"]), self.report()["totals"][name])
        expected = self.report("--view", "leaks")["leaks"]["definite"]["sites"][0]
        lost = kinds["definite"]["sites"][0]
        self.assertEqual((*self.place(lost["place"]), lost["blocks"]), (expected["function"], expected["line"], expected["direct"]["blocks"]))
        self.assertIn("app::make_node", lost["notes"][0])
        self.assertEqual(self.place(lost["stacks"][0]["stack"][0]), self.place(lost["place"]))
        self.assertIn("app::inside_block", kinds["possible"]["sites"][0]["notes"][0])


class OtherRuns(ViewCase):
    def test_a_crash_is_a_fault(self):
        server = Server(self, self.record(build("crash.c"), "--cpu", status=139).path)
        (fault,) = server.ask("overview")["faults"]
        self.assertEqual((fault["kind"], fault["stack"][0]["line"]), ("crash", marked_line("crash.c")))
        self.assertIn("--heap", server.ask("about")["lacks"]["sizes"])
        self.assertIn("--heap", server.refusal("sizes"))

    def test_advice(self):
        self.path = self.record(build("leak-kinds.cpp"), "--heap").path
        expected = self.report("--view", "advice")["advice"]
        found = Server(self, self.path).ask("overview")["advice"]
        self.assertTrue(found)
        self.assertEqual([(row["id"], row["cost"], row["evidence"]) for row in found], [(row["id"], row["cost"], row["evidence"]) for row in expected])

    def test_the_summary_suggests_it(self):
        self.assertIn("sonde view out.sonde\n", self.sonde("record", "-o", "out.sonde", "--", "true").stderr)


class Imported(ViewCase):
    def test_arcs_stay_exact_beside_estimated_stacks(self):
        self.open("calls", CALLGRIND)
        self.assertFalse(self.server.ask("about")["hasStacks"])
        self.assert_agrees()
        self.assert_agrees(focus="odd")
        names, expected = self.server.ask("functions")["name"], self.report("--view", "graph")["graph"]
        name_at = [row["name"] for row in expected["nodes"]]
        self.assertCountEqual(
            [(names[row["caller"]], names[row["callee"]], row["value"], row["calls"]) for row in rows_of(self.server.ask("graph")["arcs"])],
            [(name_at[row["caller"]], name_at[row["callee"]], row["total"], row["calls"]) for row in expected["arcs"]],
        )
        lines = self.server.source_of("main")["lines"]
        self.assertEqual([(row["line"], row["self"], row["total"]) for row in lines], [(10, 100, 100), (11, 0, 1400), (12, 0, 300)])

    def test_gmon(self):
        shutil.copy(build("call-shapes.c", "-pg")[0], self.folder / "app")
        self.execute("./app")
        self.path = self.folder / "gmon.out"
        self.server = Server(self, self.path)
        self.assert_agrees()
        self.assertTrue(self.server.ask("graph")["sharesByCalls"])

    def test_fractions(self):
        self.open("in", "main;a 0.25\nmain;b 1.5\n")
        self.assert_agrees()
        self.assertEqual(self.server.ask("activity")["slices"], 0)
        self.assertLessEqual({"order", "heap", "leaks"}, set(self.server.ask("about")["lacks"]))

    def test_massif(self):
        self.open("massif.out", MASSIF)
        chart = self.server.ask("heap-chart")
        self.assertEqual((chart["total"], chart["isDetailed"], chart["peak"]), ([0, 300, 800, 100], [1, 0, 1, 1], 2))
        self.assertEqual(chart["sites"][0]["bytes"][2:], [800, 100])
        self.assertEqual(self.server.ask("about")["clock"], "instructions")

    def test_a_very_deep_stack(self):
        """Every level has a cost, so a walk up from each would take billions of steps."""
        depth = 100_000
        frames = [{"name": f"f{n}", "file": "deep.c", "line": n + 1} for n in range(3)]
        events = [{"type": "O", "frame": n % 3, "at": n} for n in range(depth)]
        events += [{"type": "C", "frame": n % 3, "at": depth} for n in reversed(range(depth))]
        evented = {"type": "evented", "name": "main", "unit": "none", "startValue": 0, "endValue": depth, "events": events}
        schema = "https://www.speedscope.app/file-format-schema.json"
        self.open("deep.json", json.dumps({"$schema": schema, "shared": {"frames": frames}, "profiles": [evented]}))
        self.assertEqual(self.server.ask("tree")["parent"][-1], depth - 1)
        self.assertEqual(len(self.server.ask("overview")["heaviestStack"]), depth - 1)
        self.assertEqual(self.server.ask("graph")["nodes"]["total"], [depth, depth - 1, depth - 2])
        self.assertEqual([row["total"] for row in self.server.source_of("f1")["lines"]], [depth - 1])
        self.assertEqual(self.server.ask("assembly", function=0)["parts"], [])


class Compared(ViewCase):
    def compare(self, old, new, **query):
        (self.folder / "old").write_text(old)
        self.open("new", new, "--baseline", "old")
        found = self.server.ask("comparison", **query)
        expected = json.loads(self.sonde("diff", "old", "new", "--json", *flags_of(query)).stdout)
        names, rows = found["functions"]["name"], found["rows"]
        self.assertEqual((found["total"]["before"], found["total"]["after"]), (expected["old"], expected["new"]))
        self.assertEqual(
            list(zip((names[each] for each in rows["function"]), rows["self"]["before"], rows["self"]["after"], rows["total"]["after"])),
            [(row["name"], row["old"], row["new"], row["new_total"]) for row in expected["functions"]],
        )
        tree = found["tree"]
        return dict(zip(paths_of(tree, names), zip(tree["total"]["before"], tree["total"]["after"])))

    def test_stacks(self):
        old, new = "main;a;b 5\nmain;c 2\n", "main;a;b 9\nmain;d 1\n"
        self.assertEqual(self.compare(old, new), {"": (7, 10), "main": (7, 10), "main;a": (5, 9), "main;a;b": (5, 9), "main;c": (2, 0), "main;d": (0, 1)})
        self.assertEqual(self.compare(old, new, focus="a", hide="b"), {"": (5, 9), "main": (5, 9), "main;a": (5, 9)})

    def test_arcs(self):
        self.assertEqual(self.compare(CALLGRIND, CALLGRIND.replace("10 100", "10 150"))["main"], (1800, 1850))

    def test_what_cannot_be_compared(self):
        self.open("new", "main 1\n")
        self.assertIn("--baseline", self.server.refusal("comparison"))
        (self.folder / "other").write_text("other 1\n")
        self.assertIn("other: --focus 'main'", Server(self, "new", "--baseline", "other").refusal("comparison", focus="main"))
        self.assertIn("needs 2 runs, not 1", self.sonde("view", "new", "other", "--baseline", "new", status=2).stderr)


if __name__ == "__main__":
    harness.main()
