"""The call graph: its view, one function's details, its pictures and gprof's text."""

import json
import random
import re
import xml.etree.ElementTree as xml

from harness import PROGRAMS, TestCase, build, main

# ping and pong are a cycle, fib calls itself, and work costs its two callers unlike amounts.
FOLDED = """\
main 5
main;cheap;work 10
main;dear;work 500
main;dear 15
main;ping;pong;ping;pong;work 100
main;ping;pong;ping 40
main;ping;pong 30
main;fib;fib;fib 200
main;fib 100
"""

# Of work's 1,000, the one call from dear has 901, and the 99 calls from cheap have 99.
CALLGRIND = """\
events: Ir
fl=a.c
fn=main
1 10
cfn=cheap
calls=1 10
2 119
cfn=dear
calls=1 20
3 931
fn=cheap
10 20
cfn=work
calls=99 30
11 99
fn=dear
20 30
cfn=work
calls=1 30
21 901
fn=work
30 1000
"""

GPROF = """\
Flat profile:

Each sample counts as 0.01 seconds.
  %   cumulative   self              self     total
 time   seconds   seconds    calls  ms/call  ms/call  name
 60.00      0.60     0.60        6   100.00   100.00  ping
 40.00      1.00     0.40        5    80.00    80.00  pong
\f
\t\t\tCall graph

index % time    self  children    called     name
                                                 <spontaneous>
[1]    100.0    0.00    1.00                 main [1]
                1.00    0.00       1/1           ping <cycle 1> [3]
-----------------------------------------------
[2]    100.0    1.00    0.00       1+10      <cycle 1 as a whole> [2]
                0.60    0.00       6             ping <cycle 1> [3]
                0.40    0.00       5             pong <cycle 1> [4]
-----------------------------------------------
                                   5             pong <cycle 1> [4]
                1.00    0.00       1/1           main [1]
[3]     60.0    0.60    0.00       6         ping <cycle 1> [3]
                                   5             pong <cycle 1> [4]
-----------------------------------------------
                                   5             ping <cycle 1> [3]
[4]     40.0    0.40    0.00       5         pong <cycle 1> [4]
                                   5             ping <cycle 1> [3]
-----------------------------------------------
\f
"""


def random_stacks(seed, functions, count):
    rng = random.Random(seed)
    names = [f"f{i}" for i in range(functions)]
    return [(["main", *rng.choices(names, k=rng.randint(1, 8))], rng.randint(1, 99)) for _ in range(count)]


def folded(stacks):
    return "".join(f"{';'.join(stack)} {value}\n" for stack, value in stacks)


def sum_arcs(stacks):
    """The slow twin: each stack counts once for each pair that it holds."""
    arcs = {}
    for stack, value in stacks:
        for pair in set(zip(stack, stack[1:])):
            arcs[pair] = arcs.get(pair, 0) + value
    return arcs


class GraphCase(TestCase):
    def file(self, text, name="in.txt"):
        (self.folder / name).write_text(text)
        return name

    def report(self, *words):
        return self.sonde("report", *words).stdout

    def graph(self, file, *options):
        """The graph's JSON, its nodes by name and its arcs by pair of names."""
        graph = json.loads(self.report(file, "--view", "graph", "--json", *options))["graph"]
        names = [node["name"] for node in graph["nodes"]]
        arcs = {(names[arc["caller"]], names[arc["callee"]]): arc for arc in graph["arcs"]}
        return graph, dict(zip(names, graph["nodes"])), arcs

    def export(self, file, format, *options):
        return self.sonde("export", file, "--format", format, "-o", "-", *options).stdout


class Graph(GraphCase):
    def test_recursion_counts_once_for_a_function_and_for_an_arc(self):
        graph, nodes, arcs = self.graph(self.file(FOLDED))
        self.assertEqual(graph["costs_from"], "stacks")
        self.assertEqual((nodes["fib"]["self"], nodes["fib"]["total"]), (300, 300))
        self.assertEqual(arcs["fib", "fib"]["total"], 200)
        self.assertEqual((arcs["main", "fib"]["self"], arcs["main", "fib"]["calls"]), (300, None))
        self.assertEqual((arcs["ping", "pong"]["total"], arcs["pong", "ping"]["total"]), (170, 140))
        self.assertEqual({name for name in nodes if nodes[name]["cycle"]}, {"ping", "pong"})
        self.assertEqual([(c["size"], c["self"], c["total"]) for c in graph["cycles"]], [(2, 70, 170)])

    def test_arcs_agree_with_the_stacks_under_every_focus(self):
        stacks = random_stacks(1, 9, 200)

        def from_root(rows):
            return [(stack[stack.index("f1") :], value) for stack, value in rows if "f1" in stack]

        def to_leaf(rows):
            return [(stack[: len(stack) - stack[::-1].index("f2")], value) for stack, value in rows if "f2" in stack]

        for options, kept in [
            ([], stacks),
            (["--root", "f1"], from_root(stacks)),
            (["--leaf", "f2"], to_leaf(stacks)),
            (["--root", "f1", "--leaf", "f2"], to_leaf(from_root(stacks))),
        ]:
            with self.subTest(options):
                _, nodes, arcs = self.graph(self.file(folded(stacks)), *options)
                self.assertEqual({pair: arc["total"] for pair, arc in arcs.items()}, sum_arcs(kept))
                for name, node in nodes.items():
                    self.assertEqual(node["total"], sum(value for stack, value in kept if name in stack))

    def test_an_entry_stands_between_its_callers_and_callees(self):
        text = self.report(self.file(FOLDED), "--view", "graph")
        self.assertRegex(text, r"from +main \[1\]\n +\[3\] +51\.5% +515 +15 +dear\n +50\.0% +500 +500 +calls +work \[2\]")
        self.assertRegex(text, r"17\.0% +170 +70 +<cycle 1 as a whole>")
        self.assertRegex(text, "calls +itself")
        self.assertNotIn("estimates", text)

    def test_options_choose_the_entries(self):
        file = self.file(FOLDED)

        def entries(*options):
            return re.findall(r"^ +\[\d+\] .*  (\w+)", self.report(file, "--view", "graph", *options), re.M)

        self.assertEqual(entries("--threshold", "40"), ["main", "work", "dear"])
        self.assertEqual(entries("--limit", "2"), ["main", "work"])
        self.assertEqual(entries("--function", "cheap"), ["cheap"])
        self.assertEqual(entries("--root", "dear"), ["dear", "work"])
        self.assertEqual(entries("--leaf", "work", "--depth", "1"), ["work", "dear", "pong", "cheap"])
        self.assertNotRegex(self.report(file, "--view", "graph", "--edge-threshold", "2"), "from +cheap")

    def test_a_focus_that_leaves_nothing_is_refused(self):
        words = "report", self.file(FOLDED), "--view", "graph"
        self.assertIn("Did you mean cheap", self.sonde(*words, "--root", "chep", status=2).stderr)
        result = self.sonde(*words, "--root", "fib", "--leaf", "work", status=2)
        self.assertIn("no calls lead from 'fib' to 'work'", result.stderr)

    def test_measured_arcs_keep_their_costs_and_counts(self):
        file = self.file(CALLGRIND)
        graph, nodes, arcs = self.graph(file)
        self.assertEqual(graph["costs_from"], "arcs")
        self.assertEqual((nodes["work"]["calls"], nodes["main"]["total"]), (100, 1060))
        self.assertEqual([arcs["dear", "work"][key] for key in ("total", "calls", "call_line")], [901, 1, 21])
        self.assertRegex(self.report(file, "--view", "graph"), r"99/100 +from +cheap")
        self.assertEqual(set(self.graph(file, "--root", "dear")[1]), {"dear", "work"})

    def test_costs_that_are_shared_by_call_count_say_so(self):
        file = self.file(GPROF)
        text = self.report(file, "--view", "graph")
        self.assertRegex(text, r"1\+10 +<cycle 1 as a whole>")
        self.assertRegex(text, r"1/1 +calls +ping <cycle 1>")
        for output in text, self.report(file, "--function", "pong"), self.export(file, "dot"):
            self.assertIn("by call count", output)
        self.assertEqual(self.graph(file)[0]["costs_from"], "call-counts")

    def test_a_very_deep_stack(self):
        file = self.file(";".join(f"f{i % 50}" for i in range(100000)) + " 3\n")
        graph, _, arcs = self.graph(file)
        self.assertEqual({arc["total"] for arc in arcs.values()}, {3})
        self.assertEqual(graph["cycles"][0]["size"], 50)
        self.assertIn("->", self.export(file, "dot"))

    def test_inlined_functions_are_nodes(self):
        recording = self.record(build("inlined.cpp"), "--cpu")
        _, nodes, arcs = self.graph(recording.path)
        self.assertTrue(any(arc["inlined"] and arc["call_line"] for arc in arcs.values()))
        for row in recording.report()["functions"]:
            self.assertIn(row["name"], nodes)
        self.assertNotRegex(self.report(recording.path, "--view", "graph"), r"(?m)^ +\[\d+\].*__libc_start")


class Details(GraphCase):
    def details(self, file, name, *options):
        return json.loads(self.report(file, "--function", name, "--json", *options))["details"]

    def test_callers_own_cost_and_callees(self):
        file = self.file(FOLDED)
        (work,) = self.details(file, "work")
        self.assertEqual([(row["name"], row["total"]) for row in work["callers"]], [("dear", 500), ("pong", 100), ("cheap", 10)])
        text = self.report(file, "--function", "dear")
        self.assertRegex(text, r"total +51\.5% +515 .*\n +self +1\.5% +15 ")
        self.assertRegex(text, r"Callers.*\n +100\.0% +515 +main\n\nCallees.*\n +97\.1% +500 +work\n")
        self.assertIn("2 more", self.report(file, "--function", "work", "--limit", "1"))

    def test_lines_of_a_heap_metric(self):
        recording = self.record(build("heap-steps.c"), "--heap")
        (outer,) = self.details(recording.path, "outer", "--metric", "peak")
        self.assertEqual(outer["total"], recording.cost("peak", "outer", "total"))
        self.assertEqual(sum(line["total"] for line in outer["lines"]), outer["total"])
        source = (PROGRAMS / "heap-steps.c").read_text().splitlines()
        self.assertIn("inner(", source[outer["callees"][0]["call_line"] - 1])
        text = self.report(recording.path, "--function", "outer", "--metric", "peak")
        self.assertIn(source[outer["lines"][0]["line"] - 1].strip()[:20], text)

    def test_lines_of_a_source_with_arcs_hold_their_calls(self):
        (dear,) = self.details(self.file(CALLGRIND), "dear")
        self.assertEqual([(row["line"], row["self"], row["total"]) for row in dear["lines"]], [(21, 0, 901), (20, 30, 30)])

    def test_names_are_matched_as_people_type_them(self):
        file = self.file("main;app::Queue<int>::push(int) 3\nmain;app::Queue<long>::push(long) 7\n")
        self.assertEqual([row["total"] for row in self.details(file, "Queue::push")], [7, 3])
        self.assertEqual([row["total"] for row in self.details(file, "Queue<int>::push")], [3])
        self.assertIn("Did you mean push", self.sonde("report", file, "--function", "psh", status=2).stderr)

    def test_a_function_without_the_metric_names_those_that_it_has(self):
        file = self.file("events: Ir Dr\nfl=a.c\nfn=main\n1 10 5\nfn=idle\n2 4\n")
        text = self.report(file, "--function", "idle", "--metric", "Dr")
        self.assertRegex(text, "none of this metric.*instructions")
        self.assertIn("does not say who calls whom", text)


class Pictures(GraphCase):
    def picture(self, file, *options):
        """The dot text, the nodes' attributes by name and the edges' by pair of names."""
        text = self.export(file, "dot", *options)
        found = re.findall(r'^  (n\d+) \[label="(\w+)(.*)', text, re.M)
        names = {key: name for key, name, _ in found}
        edges = {(names[a], names[b]): rest for a, b, rest in re.findall(r"^  (n\d+) -> (n\d+) (.*)", text, re.M)}
        return text, {name: rest for _, name, rest in found}, edges

    def test_a_small_graph_is_whole(self):
        text, nodes, edges = self.picture(self.file(FOLDED), "--title", "Nightly run")
        self.assertEqual(set(edges), set(self.graph("in.txt")[2]))
        self.assertIn("51.5%, self 1.5%", nodes["dear"])
        self.assertIn("Nightly run", text)
        self.assertNotIn("Left out", text)

    def test_colour_follows_total_or_self(self):
        def darkest(*options):
            nodes = self.picture(self.file(FOLDED), *options)[1]
            return min(nodes, key=lambda name: sum(bytes.fromhex(re.search('fillcolor="#(.{6})', nodes[name])[1])))

        self.assertEqual((darkest(), darkest("--color-by-self")), ("main", "work"))

    def test_thresholds_and_focus(self):
        file = self.file(FOLDED)
        text, nodes, _ = self.picture(file, "--threshold", "20")
        self.assertEqual(set(nodes), {"main", "dear", "work", "fib"})
        self.assertIn("3 functions under 20%", text)
        self.assertNotIn(("cheap", "work"), self.picture(file, "--edge-threshold", "5")[2])
        self.assertEqual(set(self.picture(file, "--root", "ping", "--depth", "1")[1]), {"ping", "pong"})
        self.assertEqual(set(self.picture(file, "--leaf", "pong")[1]), {"main", "ping", "pong"})

    def test_edges_pass_over_functions_that_are_left_out(self):
        for text in "main;a;b;work 90\nmain 10\n", CALLGRIND:
            _, nodes, edges = self.picture(self.file(text), "--limit", "2")
            self.assertEqual(set(nodes), {"main", "work"})
            self.assertRegex(edges["main", "work"], r"( 90\.0%|~94\.3%).*dashed")

    def test_a_call_back_without_cost_is_given_none(self):
        back = "cfn=helper\ncalls=1 40\n31 1\nfn=helper\n40 1\ncfn=main'2\ncalls=1 1\n41 0\n"
        edges = self.picture(self.file(CALLGRIND + back), "--threshold", "5")[2]
        self.assertIn(("dear", "work"), edges)
        self.assertNotIn(("work", "main"), edges)

    def test_a_large_graph_is_capped_and_connected(self):
        file = self.file(folded(random_stacks(2, 300, 3000)))
        text, nodes, edges = self.picture(file)
        self.assertEqual(len(nodes), 40)
        self.assertLessEqual(len(edges), 60)
        reached = {"main"}
        for _ in nodes:
            reached |= {callee for caller, callee in edges if caller in reached}
        self.assertEqual(reached, set(nodes))
        self.assertIn("Left out", text)

    def test_names_stay_text(self):
        names = ["a<b>&amp", '"]} x [a="', "back\\N\\l\\", "{a|b}ünï", "esc\x1b[0m"]
        file = self.file("".join(f"main;{name} 5\n" for name in [*names, "long" * 9000]))
        svg = xml.fromstring(self.export(file, "graph-svg", "--title", "&foo; \\G <i>"))
        texts = [node.text for node in svg.iter("{http://www.w3.org/2000/svg}text")]
        tips = "\n".join(node.get("{http://www.w3.org/1999/xlink}title", "") for node in svg.iter())
        for name in "a<b>&amp", "back\\N\\l\\", "{a|b}ünï", "esc\\x1b[0m", "&foo; \\G <i>":
            self.assertIn(name, texts)
        self.assertIn(names[1], tips)
        self.sonde("export", file, "-o", "out.png")
        self.assertEqual((self.folder / "out.png").read_bytes()[:4], b"\x89PNG")

    def test_graphviz_missing_or_failing_keeps_the_old_file(self):
        file = self.file(folded(random_stacks(3, 300, 500)))  # More than a pipe holds.
        (self.folder / "out.png").write_text("old")
        words = "export", file, "-o", "out.png", "--limit", "all", "--threshold", "0"
        env = {"PATH": str(self.folder)}
        self.assertIn("Install the package graphviz", self.sonde(*words, env=env, status=2).stderr)
        for script, message in ("echo no cairo >&2; exit 3", "status 3 (no cairo)"), ("exit 0", "wrote nothing"):
            (self.folder / self.file(f"#!/bin/sh\n{script}\n", "dot")).chmod(0o755)
            self.assertIn(message, self.sonde(*words, env=env, status=2).stderr)
        self.assertEqual((self.folder / "out.png").read_text(), "old")


class GprofText(GraphCase):
    def costs(self, file, *options):
        rows = json.loads(self.report(file, "--json", *options))["functions"]
        return {row["name"]: (row["self"], row["total"]) for row in rows if row["total"]}

    def test_layout(self):
        text = self.export(self.file(GPROF), "gprof")
        for line in (
            " 60.00      0.60     0.60        6   100.00   100.00  ping",
            "index % time    self  children    called     name",
            "                                                 <spontaneous>",
            "[2]    100.0    1.00    0.00       1+10      <cycle 1 as a whole> [2]",
            "                1.00    0.00       1/1           main [1]",
            "                                   5             pong <cycle 1> [4]",
            "Index by function name",
        ):
            self.assertIn(f"\n{line}\n", text)
        self.assertEqual(text.count("\n\f\n"), 2)

    def test_costs_stand_in_for_missing_counts(self):
        text = self.export(self.file(FOLDED), "gprof")
        self.assertIn("The source has no call counts", text)
        self.assertRegex(text, r"500\.00 +0\.00 +500/610 +dear \[\d\]")

    def test_sonde_reads_it_back(self):
        for source in FOLDED, GPROF:
            before = self.costs(self.file(source))
            after = self.costs(self.file(self.export("in.txt", "gprof"), "out.txt"))
            self.assertEqual({name: cost[0] for name, cost in after.items()}, {name: cost[0] for name, cost in before.items()})
            self.assertEqual(after["main"], before["main"])

    def test_a_heap_metric_is_read_back(self):
        recording = self.record(build("heap-steps.c"), "--heap")
        after = self.costs(self.file(self.export(recording.path, "gprof", "--metric", "peak")))
        self.assertEqual(after["outer"], self.costs(recording.path, "--metric", "peak")["outer"])


if __name__ == "__main__":
    main()
