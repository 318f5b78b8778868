"""`sonde-valgrind`: Valgrind's command line, output, files and exit status."""

import re
import shutil
import signal
import socket
import unittest
from xml.etree import ElementTree

from harness import SONDE, TIMEOUT, TestCase, build, is_alive, main

VALGRIND = SONDE.with_name("sonde-valgrind")
CHECKED = "check/options.c"
PROFILED = "check/profiled.c"

needs_valgrind = unittest.skipUnless(shutil.which("valgrind"), "Valgrind is not installed")


class ValgrindCase(TestCase):
    source = CHECKED

    def valgrind(self, flags, *words, env=(), **options):
        env = {"HOME": str(self.folder / "home"), "VALGRIND_OPTS": "", **dict(env)}
        return self.execute(VALGRIND, *flags.split(), *build(self.source), *words, env=env, **options)

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())


class CommandLineTest(ValgrindCase):
    def test_version_and_help(self):
        self.assertRegex(self.execute(VALGRIND, "--version").stdout, r"\Avalgrind-3\.\d+\.\d+\S*\n\Z")
        (self.folder / "vg").symlink_to(VALGRIND)
        text = self.execute(self.folder / "vg", "--tool=massif", "--help").stdout
        self.assertRegex(text, r"(?s)--log-file=.*Massif:.*--time-unit=i\|ms\|B")
        self.assertNotIn("--xml-file", text)

    def test_mistakes(self):
        for flags, complaint in {
            "--leak-chek=full": r"valgrind: Unknown option: --leak-chek=full\n.*Did you mean --leak-check",
            "--time-unit=B": "It is for --tool=massif",
            "--tool=helgrind": "no tool 'helgrind'",
            "--tool=callgrind --D1=1000,3,64": "--D1",
            "--tool=massif --massif-out-file=missing/out": "cannot write missing/out",
        }.items():
            with self.subTest(flags):
                result = self.valgrind(flags, "pid", status=1)
                self.assertRegex(result.stderr, complaint)
                self.assertEqual((result.stdout, self.files()), ("", []))
        self.assertIn("no program specified", self.execute(VALGRIND, status=1).stderr)
        self.execute(VALGRIND, "./missing", status=127)

    def test_standing_options_come_before_those_that_are_typed(self):
        (self.folder / "home").mkdir()
        (self.folder / "home/.valgrindrc").write_text("# Mine\n-q --error-exitcode=3\n--massif:depth=1\n")
        self.assertNotIn("SUMMARY", self.valgrind("", "overrun", status=3).stderr)
        variable = {"VALGRIND_OPTS": "--memcheck:error-exitcode=4"}
        self.valgrind("", "overrun", env=variable, status=4)
        local = self.folder / ".valgrindrc"
        local.write_text("--error-exitcode=5")
        self.valgrind("", "overrun", env=variable, status=5)
        self.valgrind("--error-exitcode=6", "overrun", status=6)
        local.chmod(0o666)
        self.assertIn("./.valgrindrc was not read", self.valgrind("", "overrun", status=3).stderr)
        self.assertIn("comes from VALGRIND_OPTS", self.valgrind("", env={"VALGRIND_OPTS": "--no=1"}, status=1).stderr)

    def test_an_option_without_effect_is_named(self):
        text = self.valgrind("-q --tool=none --vgdb=yes --track-fds=yes --smc-check=all", "fail", status=7).stderr
        self.assertEqual(re.findall(r"Warning: (\S+) has no effect", text), ["--vgdb=yes", "--track-fds=yes"])


class MemcheckTest(ValgrindCase):
    def test_defaults(self):
        result = self.valgrind("", "pid", "overrun", "lose", "fail", status=7)
        for line in result.stderr.splitlines():
            self.assertTrue(line.startswith(f"=={result.stdout.strip()}== "), line)
        self.assertRegex(result.stderr, r"(?s)Invalid write of size 4.*definitely lost: 24 bytes.*SUMMARY: 1 errors")
        self.assertNotIn("loss record", result.stderr)
        self.assertEqual(self.files(), [])

    def test_status(self):
        self.valgrind("--leak-check=full --error-exitcode=9", "hold", status=9)
        self.valgrind("--error-exitcode=666", "overrun", status=666 % 256)
        self.valgrind("--error-exitcode=9", "overrun", "abort", status=-signal.SIGABRT)
        self.valgrind("--error-exitcode=9 --exit-on-first-error=yes", "overrun", "abort", status=9)

    def test_each_process_has_its_files(self):
        flags = "--trace-children=yes --log-file=log.%p"
        first, forked, executed = self.valgrind(flags, "pid", "children").stdout.split()
        self.assertCountEqual(self.files(), [f"log.{pid}" for pid in (first, forked, executed)])
        for pid, errors in (first, 0), (forked, 1), (executed, 1):
            self.assertIn(f"=={pid}== ERROR SUMMARY: {errors} errors", (self.folder / f"log.{pid}").read_text())

    def test_what_is_executed_runs_by_itself(self):
        result = self.valgrind("-q", "exec", *build(CHECKED), "overrun", "fail", status=7)
        self.assertRegex(result.stderr, r"\A.*executed another program.*\n.*--trace-children=yes.\n\Z")

    def test_it_does_not_wait_for_what_it_does_not_follow(self):
        script = "sleep 1000 >/dev/null 2>&1 & echo $!"
        pid = int(self.execute(VALGRIND, "-q", "sh", "-c", script).stdout)
        self.assertTrue(is_alive(pid))

    def test_ctest(self):
        program = build(CHECKED)[0]
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.20)\nproject(sample NONE)\ninclude(CTest)\n"
            f"add_test(bad {program} overrun lose)\nadd_test(good {program})\n"
        )
        self.execute("cmake", "-G", "Ninja", ".", f"-DMEMORYCHECK_COMMAND={VALGRIND}")
        text = self.execute("ctest", "-T", "memcheck").stdout
        self.assertEqual(re.findall(r"(\w+) \.+ +Defects: (\d+)", text), [("bad", "2")])

    def test_qt_creators_command_line(self):
        listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
        xml_port, log_port = (listener.getsockname()[1] for listener in listeners)
        flags = (
            f"--child-silent-after-fork=yes --xml-socket=127.0.0.1:{xml_port} --log-socket=127.0.0.1:{log_port} "
            "--xml=yes --smc-check=stack --tool=memcheck --gen-suppressions=all --track-origins=yes "
            "--leak-check=summary --num-callers=25"
        )
        result = self.valgrind(flags, "descriptors", "overrun", "lose", "children")
        texts = []
        for listener in listeners:
            listener.settimeout(TIMEOUT)
            with listener, listener.accept()[0] as connection, connection.makefile() as stream:
                texts.append(stream.read())
        self.assertEqual((result.stdout.split()[:-2], result.stderr, texts[1]), (["0", "1", "2"], "", ""))
        document = ElementTree.fromstring(texts[0])
        self.assertEqual(document.findtext("protocolversion"), "4")
        kinds = [kind.text for kind in document.findall("error/kind")]
        self.assertEqual(kinds, ["InvalidWrite", "Leak_DefinitelyLost"])
        self.assertEqual(document.findtext("error/suppression/skind"), "Memcheck:Addr4")
        self.assertEqual([state.text for state in document.findall("status/state")], ["RUNNING", "FINISHED"])


class MassifTest(ValgrindCase):
    source = PROFILED

    def massif(self, flags, *words):
        self.valgrind(f"-q --tool=massif --massif-out-file=out {flags}", *words)
        return (self.folder / "out").read_text()

    @staticmethod
    def peak(text):
        """The peak's useful bytes, and its tree's first level."""
        found = re.search(r"mem_heap_B=(\d+)\n.*\n.*\nheap_tree=peak\n([^#]*)", text)
        callers = re.findall(r"(?m)^ n\d+: (\d+) 0x\w+: (\w+)", found[2])
        return int(found[1]), {name: int(size) for size, name in callers}

    @needs_valgrind
    def test_it_writes_what_massif_writes(self):
        def comparable(text):
            return re.sub(r"0x[0-9A-F]+|in \d+ places?,( all)?", "", text)

        for flags in "", "--alloc-fn=wrapper --threshold=5 --detailed-freq=3 --heap-admin=4 --depth=2":
            flags += " --time-unit=B"
            ours = self.massif(flags, "heap")
            self.execute("ms_print", "out")
            self.execute("valgrind", "--tool=massif", "--massif-out-file=out", *flags.split(), *build(PROFILED), "heap")
            self.assertEqual(comparable(ours), comparable((self.folder / "out").read_text()))

    def test_an_ignored_block_stays_so_when_it_is_reallocated(self):
        text = self.massif("--ignore-fn=cache --alloc-fn=wrapper --alignment=64", "heap")
        self.assertEqual(self.peak(text), (16008, {"make_heap": 10000, "large": 4000, "small": 2000}))
        self.assertIn("mem_heap_B=1000\nmem_heap_extra_B=32\n", text)

    def test_the_peak_outlasts_the_dropping_of_snapshots(self):
        for unit in "i", "ms", "B":
            text = self.massif(f"--max-snapshots=20 --time-unit={unit}", "churn")
            times = [int(time) for time in re.findall(r"(?m)^time=(\d+)", text)]
            self.assertEqual((times, self.peak(text)[0]), (sorted(times), 1000000))
            self.assertIn(len(times), range(10, 21))
            self.assertRegex(text, r"mem_heap_B=0\n[^#]*\Z")

    def test_a_child_starts_with_its_parents_heap(self):
        self.valgrind("--tool=massif", "heap", "fork")
        last_sizes = [re.findall(r"mem_heap_B=(\d+)", (self.folder / name).read_text())[-1] for name in self.files()]
        self.assertCountEqual(last_sizes, ["6008", "10008"])

    def test_pages(self):
        text = self.massif("--pages-as-heap=yes --time-unit=B", "pages")
        self.assertGreater(self.peak(text)[0], 64 << 20)
        self.assertIn("(page allocation syscalls)", text)
        self.assertEqual(self.files(), ["out"])


class GrindTest(ValgrindCase):
    source = PROFILED

    def total(self, name):
        return int(re.search(r"(?m)^summary: (\d+)", (self.folder / name).read_text())[1])

    def test_dumps_threads_and_children_have_their_own_files(self):
        text = self.valgrind("--tool=callgrind --separate-threads=yes --callgrind-out-file=%n", "work", "fork").stderr
        self.assertEqual(self.files(), ["1", "1-01", "1-02", "1.1-01", "2", "2-01"])
        self.assertIn("desc: Trigger: Client Request: after first\n", (self.folder / "1.1-01").read_text())
        parent, child = map(int, re.findall(r"Collected : (\d+)", text))
        self.assertEqual((parent, child), (sum(map(self.total, ("1-01", "1-02", "1.1-01"))), self.total("2-01")))
        self.assertAlmostEqual(self.total("1-02") / child, 0.25, delta=0.03)

    @needs_valgrind
    def test_toggled_collection_agrees_with_callgrind(self):
        flags = "--tool=callgrind --toggle-collect=sec* --callgrind-out-file=out"
        self.execute("valgrind", *flags.split(), *build(PROFILED), "work")
        wanted = self.total("out")
        detailed = "--dump-instr=yes --collect-jumps=yes --compress-strings=no"
        for layout, positions in ("", "line"), (detailed, "instr line"):
            self.valgrind(f"{flags} {layout}", "work")
            text = (self.folder / "out").read_text()
            self.assertIn(f"\npositions: {positions}\n", text)
            self.assertEqual(("jcnd=" in text, "fn=spin" in text), (bool(layout), bool(layout)))
            result = self.execute("callgrind_annotate", "--inclusive=yes", "--auto=no", "out")
            self.assertRegex(result.stdout, rf"{wanted:,} .*profiled.c:second")
            self.assertEqual(result.stderr, "")

    def test_a_function_that_is_not_there_is_named(self):
        text = self.valgrind("-q --tool=callgrind --toggle-collect=third").stderr
        self.assertIn("Warning: --toggle-collect=third", text)

    @needs_valgrind
    def test_cachegrinds_summary_is_that_of_its_file(self):
        text = self.valgrind("--tool=cachegrind --branch-sim=yes --D1=4096,2,64", "work").stderr
        [name] = self.files()
        self.assertRegex(name, r"cachegrind\.out\.\d+")
        fields = dict(re.findall(r"(?m)^(events|summary): (.*)", (self.folder / name).read_text()))
        totals = dict(zip(fields["events"].split(), map(int, fields["summary"].split())))
        self.assertRegex(text, rf"I refs: +{totals['Ir']:,}\n")
        self.assertRegex(text, rf"D1  misses: +{totals['D1mr'] + totals['D1mw']:,} +\( *{totals['D1mr']:,} rd")
        self.assertRegex(text, rf"Mispredicts: +{totals['Bcm'] + totals['Bim']:,} ")
        self.assertRegex(self.execute("cg_annotate", name).stdout, r"(?s)D1 cache: 4096 B.*profiled.c:spin")


if __name__ == "__main__":
    main()
