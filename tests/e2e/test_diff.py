"""`sonde diff`: pairing, noise, the outputs and the gate."""

import csv
import io
import json
import resource
import shutil
import xml.etree.ElementTree as xml

from harness import TestCase, build, main

SVG = "{http://www.w3.org/2000/svg}"


def perf_script(*samples, event="cpu-clock"):
    """A sample of 1 ms for each (function, module)."""
    rows = (f"app 7 {1 + i / 1000:.6f}: 1000000 {event}:\n\t1000 {name} ({module})\n\n" for i, (name, module) in enumerate(samples))
    return "".join(rows)


def callgrind(*functions, event="Ir"):
    """Each function is (module, file, name, cost)."""
    rows = (f"ob={module}\nfl={file}\nfn={name}\n1 {cost}\n" for module, file, name, cost in functions)
    return f"# callgrind format\nevents: {event}\n" + "".join(rows)


class Diff(TestCase):
    def write(self, name, content):
        """The content is text, or costs by folded stack."""
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        is_text = isinstance(content, str)
        path.write_text(content if is_text else "".join(f"{stack} {cost}\n" for stack, cost in content.items()))
        return name

    def pair(self, old, new):
        return self.write("old", old), self.write("new", new)

    def answer(self, *arguments, status=0):
        return json.loads(self.sonde("diff", *arguments, "--json", status=status).stdout)

    def own_costs(self, *arguments):
        """Sorted (name, old, new), for the functions with a cost of their own."""
        rows = self.answer(*arguments)["functions"]
        return sorted((row["name"], row["old"], row["new"]) for row in rows if row["old"] or row["new"])

    def refusal(self, *arguments, **options):
        result = self.sonde("diff", *arguments, status=2, **options)
        self.assertEqual(result.stdout, "")
        return " ".join(result.stderr.split())

    def recording(self, *flags, arguments=(), options=("--heap",)):
        return self.record([*build("two-versions.cpp", *flags), *arguments], *options, status=None).path


class Pairing(Diff):
    def test_spellings_of_one_function(self):
        spellings = [
            ("_ZN3app5parseEPKc", "app::parse"),
            ("scan.isra.0", "scan.constprop.1.cold"),
            ("_Z4fillPi.part.0", "fill(int*) [clone .cold]"),
            ("step.llvm.8812734", "step"),
            ("memcpy@GLIBC_2.2.5", "memcpy@@GLIBC_2.14"),
            ("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write::hfedcba9876543210"),
            ("_$LT$a..B$u20$as$u20$c..D$GT$::run::h0123456789abcdef", "<a::B as c::D>::run"),
            ("a::go::{{closure}}", "a[0123456789abcdef]::go::{closure#0}"),
            ("alloc::vec::Vec<T,A>::push", "<alloc::vec::Vec<u8>>::push"),
            ("main::{lambda(int)#1}::operator()(int) const", "main::$_3::operator()"),
            ("work(int)::'lambda'()::operator()() const", "work(int)::<lambda()>::operator()"),
            ("std::vector<int> make<int>(int)", "make<int>"),
            ("bool operator< <char>(A<char>, A<char>)", "operator< <char>"),
            ("Box::operator unsigned long() const", "Box::operator unsigned long"),
            ("name[abi:cxx11]()", "name"),
            ("(anonymous namespace)::hidden(int)", "hidden"),
            ("resize(int)", "resize(int, bool)"),
            ("walk'2", "walk"),
            ("__GI___libc_malloc", "malloc"),
            ("_IO_file_write", "_IO_new_file_write"),
        ]
        costs = [{pair[side]: 10 + i for i, pair in enumerate(spellings)} for side in (0, 1)]
        rows = self.own_costs(*self.pair(*costs))
        self.assertEqual([row for row in rows if row[1] != row[2]], [])
        self.assertEqual(len(rows), len(spellings))

    def test_different_functions_stay_apart(self):
        names = [
            *("f", "f(int)", "f(double)", "A::get()", "A::get() const", "V<int>::add(int)", "V<long>::add(int)"),
            *("main::{lambda()#1}::operator()()", "main::{lambda()#2}::operator()()", "puts", "puts@plt"),
            *("<T as Debug>::fmt", "<T as Display>::fmt", "init.lto_priv.0", "init.lto_priv.1"),
            *("operator<(A, A)", "operator<<(A, A)", "operator new(unsigned long)", "operator new[](unsigned long)"),
            *("pkg.(*A).Run", "pkg.(*B).Run", "run (a.py)", "run (b.py)"),
        ]
        files = self.pair({name: 10 + i for i, name in enumerate(names)}, {name: 110 + i for i, name in enumerate(names)})
        self.assertEqual([new - old for _, old, new in self.own_costs(*files)], [100] * len(names))

    def test_a_clone_counts_once_in_total(self):
        rows = self.answer(*self.pair({"main;f": 5, "main;f;f.part.0": 7}, {"main;f": 20}))["functions"]
        self.assertEqual([rows[0][key] for key in ("name", "old", "new", "old_total", "new_total")], ["f", 12, 20, 12, 20])

    def test_statics_and_modules_after_a_move(self):
        def version(root, program, library, more):
            return callgrind(
                (f"{root}/{program}", f"{root}/a/util.c", "helper", 10),
                (f"{root}/{program}", f"{root}/b/util.c", "helper", 20 + more),
                (f"{root}/{program}", "???", "init", 30),
                (f"{root}/{library}", "???", "init", 40 + more),
            )

        files = self.pair(version("/x", "app", "libz.so.1", 0), version("/y/z", "renamed", "libz.so.2", 5))
        self.assertEqual(self.own_costs(*files), [("helper", 10, 10), ("helper", 20, 25), ("init", 30, 30), ("init", 40, 45)])
        self.assertEqual(self.own_costs(*files, "--group", "module"), [("libz.so.2", 40, 45), ("renamed", 60, 65)])

    def test_overloads_against_a_bare_name_are_not_paired(self):
        files = self.pair({"main;f(int)": 10, "main;f(char)": 20}, {"main;f": 35})
        answer = self.answer(*files)
        self.assertEqual(sorted(row["name"] for row in answer["functions"] if not row["paired"]), ["f", "f(char)", "f(int)"])
        self.assertEqual([(row["name"], row["old"], row["new"]) for row in answer["unpaired"]], [("f", 30, 35)])
        self.assertRegex(self.sonde("diff", *files).stdout, r"Not paired.*\n.*\n +\+5 .* 30 +35 +f ")
        self.assertEqual(self.sonde("diff", *files, "--format", "folded").stdout, "main;f 30 35\n")

    def test_rebuilt_and_renamed(self):
        old = self.recording()
        for compiler in "g++", "clang++":
            shutil.copy(build("two-versions.cpp", "-DNEWER", compiler=compiler)[0], self.folder / "renamed")
            new = self.record(["./renamed"], "--heap").path
            rows = self.own_costs(old, new, "--focus", "main")
            changed = [row for row in rows if row[1] != row[2]]
            self.assertEqual(changed, [("legacy()", 500, 0), ("load(double)", 2000, 5000)], compiler)
            self.assertEqual(sorted(row[1] for row in rows), [30, 60, 100, 500, 800, 1000, 2000])

    def test_lambdas_that_move_onto_each_others_lines(self):
        old, new = ({f"main::{{lambda at line {line + i}}}::operator()": 10 + i for i in range(3)} for line in (8, 9))
        self.assertEqual(sorted(row[1:] for row in self.own_costs(*self.pair(old, new))), [(10, 10), (11, 11), (12, 12)])

    def test_an_overload_is_spelled_out(self):
        files = self.pair({"f(int)": 1, "f(char)": 1, "g(int)": 1}, {"f(int)": 1, "f(char)": 900, "g(int)": 500})
        self.assertRegex(self.sonde("diff", *files).stdout, r" f\(char\)\n.* g\n")

    def test_inlined_functions_without_their_scope(self):
        def massif(*rows):
            tree = "".join(f" n0: {size} 0x{size}: {place}\n" for place, size in rows)
            head = "desc: (none)\ncmd: app\ntime_unit: i\nsnapshot=0\ntime=1\nmem_heap_B=30\nmem_heap_extra_B=0\nmem_stacks_B=0\n"
            return f"{head}heap_tree=peak\nn2: 30 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.\n{tree}"

        old = massif(("A::grow(int) (a.h:3)", 20), ("B::fill(int) (b.h:3)", 10))
        new = massif(("grow (a.h:3)", 20), ("fill (c.h:3)", 10))
        self.assertEqual(self.own_costs(*self.pair(old, new)), [("B::fill(int)", 10, 0), ("fill", 0, 10), ("grow", 20, 20)])

    def test_threads_pair_without_their_ids(self):
        rows = self.answer(self.recording(), self.recording(), "--by-thread")["functions"]
        self.assertIn("[two-versions]", [row["name"] for row in rows])
        self.assertEqual([row for row in rows if row["old_total"] != row["new_total"]], [])

    def test_stripped_code(self):
        old = self.recording("-s")
        shutil.copy(build("two-versions.cpp", "-s")[0], self.folder / "renamed")
        same = self.answer(old, self.record(["./renamed"], "--heap").path)
        self.assertEqual([row for row in same["functions"] if row["old"] != row["new"] or not row["paired"]], [])
        rebuilt = self.answer(old, self.recording("-s", "-DNEWER"))
        self.assertEqual([(row["cause"], row["new"] - row["old"]) for row in rebuilt["unpaired"]], [("stripped", 2500)])
        self.assertIn("unpaired-functions", [warning["id"] for warning in rebuilt["warnings"]])


class Noise(Diff):
    def verdicts(self, *arguments):
        return {row["name"]: row["within_noise"] for row in self.answer(*arguments)["functions"] if row["old"] != row["new"]}

    def test_from_sample_counts(self):
        old, new = (perf_script(*[("same", "/app")] * a, *[("grew", "/app")] * b) for a, b in ((400, 100), (430, 200)))
        self.assertEqual(self.verdicts(*self.pair(old, new)), {"same": True, "grew": False})
        self.assertAlmostEqual(self.answer("old", "new")["noise"], 3e6 * 1130**0.5, -3)
        self.assertRegex(self.sonde("diff", "old", "new").stdout, r"grew .*\n.* noise .* same")

    def test_from_the_spread_of_runs(self):
        for side, runs in {"old": [(900, 100), (1100, 101), (1000, 99)], "new": [(1200, 110), (1000, 111), (951, 109)]}.items():
            for i, (shaky, steady) in enumerate(runs):
                self.write(f"{side}/{i}.out", callgrind(("app", "a.c", "shaky", shaky), ("app", "a.c", "steady", steady)))
        self.assertEqual(self.verdicts("old", "new"), {"shaky": True, "steady": False})
        self.assertEqual(self.own_costs("old/*.out", "new/*"), [("shaky", 1000, 1050.333), ("steady", 100, 110)])
        listed = "--old", "old/0.out", "old/1.out", "./old/1.out", "--new", "new/1.out"
        self.assertEqual(self.own_costs(*listed), [("shaky", 1000, 1000), ("steady", 100.5, 111)])
        self.assertEqual(self.verdicts("old/0.out", "new/0.out"), {"shaky": False, "steady": False})

    def test_a_sampled_heap(self):
        command = build("sampled-sizes.cpp")
        exact, sampled = (self.record(command, "--heap", *flags).path for flags in ((), ("--heap-sample", "64k")))
        answer = self.answer(exact, sampled, "--metric", "allocated")
        self.assertTrue(0 < answer["noise"] < answer["old"] / 2)
        self.assertLess(abs(answer["new"] - answer["old"]), 2 * answer["noise"])
        self.assertIn("different-heap-sampling", [warning["id"] for warning in answer["warnings"]])

    def test_rotated_parts_are_one_run(self):
        (self.folder / "parts").mkdir()
        self.sonde("record", "-q", "--heap", "--rotate", "1s", "-o", "parts/run.sonde", "--", "sleep", "2.3")
        parts = sorted(self.folder.glob("parts/*"))
        self.assertGreater(len(parts), 2)
        self.assertEqual(len(self.answer("parts", "parts", "--fail-above", "0")["new_runs"]), 1)
        for some, words in (parts[1:], "first parts"), (parts[:-1], "before the program's end"), (parts[::2], "missing"):
            self.assertIn(words, self.refusal("--old", "parts", "--new", *some, "--fail-above", "5"))


class Outputs(Diff):
    AWKWARD = "=a|b`<img src=x>`\x1b[31m"

    def setUp(self):
        super().setUp()
        old = {"main;same": 600, "main;work;grew": 100, "main;work;gone": 200}
        self.files = self.pair(
            old, {"main;same": 600, "main;work;grew": 900, f"main;{self.AWKWARD}": 100}
        )

    def output(self, name, *options):
        self.sonde("diff", *self.files, "-o", name, *options)
        return (self.folder / name).read_text()

    def test_terminal(self):
        text = self.sonde("diff", *self.files).stdout
        own, total = text.split("Largest changes in total")
        self.assertRegex(own, r"900 to 1,600, \+700 \(\+77\.8%\)")
        self.assertRegex(own, r"\+800 +\+800\.0% +100 +900 +grew\n +-200 +gone +200 +0 +gone\n +\+100 +new ")
        self.assertRegex(total, r"\+700 .* main\n +\+600 .* work\n")
        self.assertNotIn("\x1b", text)
        self.assertNotIn("gone", self.sonde("diff", *self.files, "--limit", "1").stdout)
        self.assertNotIn("gone", self.sonde("diff", *self.files, "--threshold", "20").stdout)

    def test_markdown(self):
        text = self.output("out.md", "--title", "<b>@me</b>", "--fail-above", "100")
        self.assertIn("| `grew` |  | 100 | 900 | +800 | +800.0% |", text)
        self.assertIn(r"| `` =a\|b`<img src=x>`\x1b[31m `` |", text)
        self.assertNotRegex(text, "<b>|@me")
        self.assertIn("**Passed:**", text)

    def test_csv(self):
        rows = list(csv.DictReader(io.StringIO(self.output("out.csv"))))
        self.assertEqual([(row["function"][:4], row["change"]) for row in rows[:3]], [("grew", "800"), ("gone", "-200"), ("'=a|", "100")])

    def test_folded(self):
        self.assertEqual(self.output("out.folded").splitlines()[1:], ["main;same 600 600", "main;work;gone 200 0", "main;work;grew 100 900"])
        self.assertIn("grew;work;main 100 900\n", self.output("out.folded", "--inverted"))

    def test_flame_graph(self):
        def frames(*options):
            root = xml.fromstring(self.output("out.svg", *options))
            self.assertFalse([node for node in root.iter() if node.tag.endswith("img")])
            return {g.findtext(f"{SVG}title"): g.find(f"{SVG}rect").attrib for g in root.find(f"{SVG}g[@id='frames']")}

        def redness(title):
            red, _, blue = bytes.fromhex(drawn[title]["fill"][1:])
            return (red > blue) - (red < blue)

        drawn = frames()
        titles = "grew: 100 to 900", "same: 600 to 600", "gone: 200 to 0"
        self.assertEqual([redness(title) for title in titles], [1, 0, -1])
        self.assertEqual([round(float(drawn[title]["width"]) / 1180 * 18) for title in titles], [9, 6, 2])
        self.assertGreater(float(drawn["gone: 200 to 0"]["x"]), 1000)
        drawn = frames("--inverted")
        self.assertGreater(int(drawn["grew: 100 to 900"]["y"]), int(drawn["work: 100 to 900"]["y"]))

    def test_json_beside_a_file(self):
        self.assertEqual(self.answer(*self.files, "-o", "out.md")["new"], 1600)
        self.assertIn("| `grew` |", (self.folder / "out.md").read_text())

    def test_fractions_and_standard_input(self):
        result = self.sonde("diff", "-", self.write("new", {"f": 3}), "--json", stdin="f 1.25\n")
        self.assertEqual([json.loads(result.stdout)[key] for key in ("old", "new")], [1.25, 3])

    def test_a_very_deep_stack(self):
        self.files = self.pair(*({";".join(f"f{i % 50}" for i in range(30000)): cost} for cost in (3, 4)))
        self.assertTrue(self.output("out.folded").endswith(";f49 3 4\n"))
        self.assertIn("f7: 3 to 4", self.output("out.svg", "--inverted"))

    def test_nothing_is_lost(self):
        self.assertIn("another name", self.refusal(*self.files, "-o", "./old", "--format", "csv"))
        self.write("out.svg", "precious")
        small_files = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        self.assertIn("cannot write out.svg", self.refusal(*self.files, "-o", "out.svg", preexec_fn=small_files))
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"old", "new", "out.svg"})
        self.assertEqual((self.folder / "out.svg").read_text(), "precious")

    def test_wrong_usage(self):
        (self.folder / "empty").mkdir()
        for arguments, words in [
            (["old"], "two files"),
            (["old", "new", "new"], "--old"),
            (["old", "empty"], "no file in"),
            (["old", "x*"], "no file matches"),
            (["old", "absent"], "absent"),
            (["-", "-"], "only once"),
            (["old", "new", "-o", "out.pdf"], "--format"),
            (["old", "new", "--format", "dot"], "markdown"),
            (["old", "new", "--inverted"], "flame"),
        ]:
            self.assertIn(words, self.refusal(*arguments))


class Gate(Diff):
    def test_verdicts(self):
        cases = [(1000, 1003, "0.3%", 0), (1000, 1004, "0.3", 1), (1000, 10, "0", 0), (1000, 3000, "250%", 0), (0, 1, "1000%", 1)]
        for old, new, limit, status in cases:
            answer = self.answer(*self.pair({"f": old}, {"f": new}), "--fail-above", limit, status=status)
            self.assertEqual(answer["gate"]["passed"], status == 0)
        failed = self.sonde("diff", *self.pair({"f": 100000}, {"f": 105001}), "--fail-above", "5", "-o", "out.md", status=1)
        self.assertRegex(failed.stderr, r"Failed: .* grew by 5\.001%")

    def test_bad_percentages(self):
        files = self.pair({"f": 1}, {"f": 1})
        for limit in "", "%", "five", "5%%", "5ms", "5,5", "-1", "nan", "inf", "1e999":
            self.assertIn("--fail-above", self.refusal(*files, "--fail-above", limit))

    def test_unlike_metrics(self):
        heap, both = self.recording(), self.recording(options=())
        self.assertIn("unlike units", self.refusal(heap, self.write("folded", {"f": 1}), "--fail-above", "5"))
        self.assertIn("--metric: peak", self.refusal(heap, both, "--fail-above", "5"))
        self.assertRegex(self.refusal(both, heap, "--metric", "cpu"), r"\(NEW\).* no metric 'cpu'")
        self.sonde("diff", heap, both, "--metric", "peak", "--fail-above", "0")
        files = self.pair(*(callgrind(("app", "a.c", "f", 5), event=event) for event in ("Ir", "Dr")))
        self.assertIn("'Dr'", self.refusal(*files, "--fail-above", "5"))
        self.assertEqual(self.answer(*files)["warnings"][0]["id"], "unlike-metrics")
        self.sonde("diff", *self.pair(*(perf_script(("f", "/a"), event=e) for e in ("cpu-clock:u", "task-clock"))), "--fail-above", "0")

    def test_runs_that_cannot_be_judged(self):
        good = self.recording()
        (self.folder / "cut.sonde").write_bytes(good.read_bytes()[:-1])
        hidden = self.record(["sh", "-c", f"{build('two-versions.cpp', '-static')[0]}; :"], "--heap").path
        for other, words in ("cut.sonde", "unfinished"), (self.recording(arguments=["3"]), "status 3"), (hidden, "heap of"):
            for files in (good, other), (other, good):
                self.assertIn(words, self.refusal(*files, "--fail-above", "1000", "-o", "out.md"))
            self.assertIn(words, " ".join(self.sonde("diff", good, other).stdout.split()))
        self.assertFalse((self.folder / "out.md").exists())

    def test_lost_events_and_cut_imports(self):
        whole = perf_script(*[("f", "/app")] * 3)
        for text in whole + "app 7 2.000000: PERF_RECORD_LOST lost 12\n", whole + "app 7 2.000000: 1000000 cpu-clock:\n\t10":
            self.assertIn("new (NEW)", self.refusal(*self.pair(whole, text), "--fail-above", "50"))

    def test_perfs_own_warning_of_losses(self):
        whole = perf_script(*[("f", "/app")] * 3)
        warning = "Warning:\nProcessed 2199 events and lost 8 chunks!\n\nCheck IO/CPU overload!\n\n"
        for text in warning + whole, whole + warning:
            self.assertIn("lost samples", self.refusal(*self.pair(whole, text), "--fail-above", "50"))

    def test_an_export_stays_incomplete(self):
        self.pair(perf_script(("f", "/app")), perf_script(("f", "/app")) + "app 7 2.000000: 1000000 cpu-clock:\n\t10")
        for name in "out.pb.gz", "out.perf":
            self.sonde("export", "new", "-o", name)
            self.assertIn("incomplete", self.refusal("old", name, "--fail-above", "500"))

    def test_a_child_that_crashes(self):
        runs = [self.record(["sh", "-c", f"{build(name)[0]}; :"], "--heap").path for name in ("two-versions.cpp", "crash.c")]
        self.assertIn("1 crashed process", self.refusal(*runs, "--fail-above", "1000"))

    def test_a_delay_on_one_side(self):
        command = "sh", "-c", f"sleep 0.1; {build('two-versions.cpp')[0]}"
        runs = [self.record(command, "--heap", *delay).path for delay in ([], ["--delay", "20ms"])]
        self.assertIn("paused or delayed", self.refusal(*runs, "--metric", "allocations", "--fail-above", "1000"))

    def test_a_selection_that_is_absent_at_the_peak(self):
        (self.folder / "early.c").write_text(
            "#include <stdlib.h>\nvoid early(void) { free(malloc(1000)); }\nint main(void) { early(); free(malloc(90000)); }\n"
        )
        self.execute("cc", "-g", "early.c", "-o", "early")
        file = self.record(["./early"], "--heap").path
        self.assertIn("leaves nothing", self.refusal(file, file, "--metric", "peak", "--focus", "early", "--fail-above", "5"))
        self.assertIn("held no memory", self.sonde("report", file, "--focus", "early").stdout)

    def test_callgrinds_dumps_are_one_run(self):
        def dump(name, pid, place, cost, program="app"):
            head = f"# callgrind format\ncreator: callgrind-3\npid: {pid}\ncmd: {program}\n{place}\n"
            self.write(name, f"{head}events: Ir\nfn=f\n1 {cost}\ntotals: {cost}\n")

        dump("old/a", 7, "part: 1", 100)
        dump("old/b", 7, "part: 1", 100)
        dump("new/out-01", 8, "part: 1\nthread: 1", 60)
        dump("new/out-02", 8, "part: 1\nthread: 2", 40)
        dump("new/out.1-01", 8, "part: 2\nthread: 1", 30)
        self.write("new/out", "")
        answer = self.answer("old", "new", "--fail-above", "5", status=1)
        self.assertEqual((answer["old"], answer["new"]), (100, 130))
        dump("new/child", 9, "part: 1", 1, program="helper")
        self.assertIn("one program", self.refusal("old", "new", "--fail-above", "5"))

    def test_nothing_measured(self):
        self.assertIn("nothing of", self.refusal(*self.pair({"f": 5}, {"f": 0}), "--fail-above", "5"))
        files = self.pair({"main;f": 5}, {"main;g": 9})
        for options in ("--focus", "f"), ("--prune", "g"), ("--prune", "main"), ("--thread", "99"):
            self.refusal(*files, *options, "--fail-above", "5")

    def test_totals_need_callers_on_both_sides(self):
        with_calls = "events: Ir\nfl=a.c\nfn=main\n1 5\ncfn=f\ncalls=1 2\n1 70\nfn=f\n2 70\n"
        without = "cmd: app\nevents: Ir\nfl=a.c\nfn=main\n1 5\nfn=f\n2 71\nsummary: 76\n"
        text = self.sonde("diff", *self.pair(with_calls, without)).stdout
        self.assertIn("is a cachegrind file", text)
        self.assertNotIn("with callees", text)

    def test_no_leaks_is_a_result(self):
        file = self.recording()
        self.assertEqual(self.answer(file, file, "--metric", "possible", "--fail-above", "0")["new"], 0)

    def test_other_conditions_warn(self):
        command = build("two-versions.cpp")
        files = [self.record(command, "--cpu", "--sampler", "timer", "-F", rate).path for rate in ("100", "250")]
        self.assertIn("different-frequency", [warning["id"] for warning in self.answer(*files)["warnings"]])
        caches = (f"desc: D1 cache: {size} B, 64 B, 8-way associative\ncmd: app\nevents: Ir\nfl=a.c\nfn=f\n1 5\nsummary: 5\n" for size in (32768, 65536))
        warnings = self.answer(*self.pair(*caches), "--fail-above", "0")["warnings"]
        self.assertEqual([warning["id"] for warning in warnings], ["different-caches"])


if __name__ == "__main__":
    main()
