"""Reading folded stacks, perf script, backtraces, Instruments, speedscope and pprof."""

import gzip
import re
import shutil
import unittest

import harness
from stack_files import TestCase, chain, evented, message, pprof, sampled, speedscope


class Folded(TestCase):
    def test_names_keep_spaces_digits_and_their_own_semicolons(self):
        file = self.save("main;operator new(unsigned long) 3\nmain;worker 2 4\nmain;f<[u8; 4]>;Lx/Y;::z\t5\n 6\n")
        own = {row["name"]: row["self"] for row in file.report()["functions"] if row["self"]}
        self.assertEqual(own, {"operator new(unsigned long)": 3, "worker 2": 4, "Lx/Y;::z": 5})
        self.assertEqual(file.report()["total"], 18)

    def test_fractions_and_large_counts_are_exact(self):
        self.assertEqual(self.stacks("a;b 2\na;c 0.1\na;b 1.125\na 1e2\n"), {"a;b": 3.125, "a;c": 0.1, "a": 100})
        self.assertEqual(self.save(f"a;b {2**62 + 1}\n").report()["total"], 2**62 + 1)

    def test_decimals_give_way_to_a_large_total(self):
        self.assertEqual(self.stacks("a;b 1.000000001\na;c 4000000000000\n"), {"a;b": 1, "a;c": 4e12})

    def test_the_second_of_two_columns_is_the_default(self):
        file = self.save("a;b 1 10\na;c d 2 0\n")
        self.assertEqual((self.stacks(file), self.stacks(file, "before")), ({"a;b": 10}, {"a;b": 1, "a;c d": 2}))

    def test_damage_is_placed(self):
        self.assert_refused("a;b 1\na;c many\na;d 1\n", "line 2: .*count")
        self.assert_refused("a;c many\na;d 1\n", "line 1: .*count")
        self.assert_refused("a;b 1\na;c -4\n", "line 2: .*negative")
        self.assert_refused("a;b 1\na;c 1e999\n", "line 2: .*add up")
        self.assert_refused(f"a;b {2**62}\n" * 2, "line 2: .*add up")

    def test_stray_text_is_left_out_with_a_warning(self):
        file = self.save("// made by hand\na;b 1\nall done\na;c 2\n")
        self.assertEqual(self.stacks(file), {"a;b": 1, "a;c": 2})
        self.assertIn("line 3", file.warnings["skipped-lines"])

    def test_a_cut_file_gives_its_whole_lines(self):
        self.assert_cut("a;b 1\na;lo", {"a;b": 1})


class PerfScript(TestCase):
    def test_every_layout_of_a_heading(self):
        layouts = {
            "app  12 100.000001:       1000 cpu-clock:pppH: ": {"cpu": 2000, "samples": 2},
            "Web Content 7  12/13 [003] U     100.000000001:       1000 task-clock: ": {"cpu": 2000, "samples": 2},
            "kworker/0:1 12 [000] 100.000001: cpu-clock: ": {"samples": 2},
            "app  12 100.000001:         50 cycles/period=50/u: ": {"cycles": 100},
            "app  12 100.000001:         50 cpu_core/cycles/: ": {"cpu_core/cycles/": 100},
            "app  12 [001] 100.000001: sched:sched_switch: prev_comm=a ==> next_pid=0": {"sched:sched_switch": 2},
            "app  12         50 cycles:u: ": {"cycles": 100},
            "app  12 cycles: ": {"cycles": 2},
            ":-1    -1 100.000001: ": {"samples": 2},
            "app  12 ": {"samples": 2},
            "app ": {"samples": 2},
            "": {"samples": 2},
        }
        for heading, totals in layouts.items():
            with self.subTest(heading):
                file = self.save(f"{heading}\n{chain('leaf', 'main')}\n" * 2)
                self.assertEqual(file.totals, totals)
                self.assertEqual(list(self.stacks(file)), ["main;leaf"])

    def test_samples_without_call_chains(self):
        place = f"{0x1234:17x} leaf+0x4 (/bin/app)"
        data = f"{0x7FFF:16x} [unknown] ([stack])"
        for line, total in {
            f"{'cc1':>16}    12 100.000001:          7 cycles:u: {place}": 14,
            f"{'dd':>16}    12 100.000001:          7 page-faults: {data}{place} ilen: 0": 14,
            f"{'app':>16}    12 100.000001: {place}\n  a.c:3": 2,
            f"{'app':>16}          7 {place}": 14,
            f"{0x1234:17x} leaf": 2,
        }.items():
            with self.subTest(line):
                self.assertEqual(self.stacks(f"{line}\n" * 2), {"leaf": total})

    def test_names_are_parsed_from_the_end(self):
        name = "std::function<void (int)>::operator()(int) const"
        text = chain(name, module="/my dir/app (deleted)") + f"\t{1:16x} [unknown] (/lib/libz.so.1)\n"
        file = self.save(f"app 1 1.0: 5 cycles:\n{text}\t{2:16x} [unknown] ([unknown])")
        self.assertEqual(self.stacks(file), {f"[unknown];[libz.so.1];{name}": 5})
        self.assertEqual((self.function(file, name)["module"], file.complete), ("app", True))

    def test_inlined_frames_take_their_module_and_source_lines(self):
        text = f"\t{7:16x} mix+0x2\n  mix.h:7 (inlined)\n\t{7:16x} main+0x2 (/bin/app)\n  main.c:17\n"
        file = self.save(f"app 1 1.0: 5 cycles:\n{text}{chain('_start')}  ??:0\n\n")
        self.assertEqual(self.stacks(file), {"_start;main;mix": 5})
        self.assertEqual([self.function(file, "mix")[key] for key in ("module", "file")], ["app", "mix.h"])

    def test_each_event_is_a_metric_and_the_first_is_the_default(self):
        events = "2 instructions", "3 cycles:u", "4 cycles:k", "5 instructions"
        file = self.save("".join(f"app 1 1.0: {event}:\n{chain('f')}\n" for event in events))
        self.assertEqual(file.totals, {"instructions": 7, "cycles:u": 3, "cycles:k": 4})
        self.assertEqual(file.report()["metric"], "instructions")

    def test_no_part_of_an_event_takes_the_name_of_the_whole(self):
        for event in "cpu-clock", "cycles":
            file = self.save("".join(f"app 12 1.000001: {n} {event}:{mode}:\n{chain('f')}\n" for n, mode in ((2, "k"), (5, "u"))))
            totals = {name: total for name, total in file.totals.items() if name != "samples"}
            self.assertEqual(totals, {f"{event}:k": 2, f"{event}:u": 5})

    def test_a_thread_whose_name_looks_like_a_comment_or_a_time(self):
        for name in "# io 1", "1.5: x":
            file = self.save("".join(f"{each} 12 1.000001: 7 cpu-clock:\n{chain('f')}\n" for each in ("app", name)))
            self.assertEqual(self.stacks(file, "cpu"), {"f": 14})

    def test_lines_without_a_command_or_a_chain(self):
        for start, total in ("cycles:u: ", 2), ("14756     250000 ", 500000):
            file = self.save(f"{start} {0x1139:16x} work\n" * 2)
            self.assertEqual(self.stacks(file), {"work": total})
            self.assertIn("no-callers", file.warnings)

    def test_times_and_threads_can_be_filtered(self):
        rows = ("main 5/5", 500.0, 1), ("io pool 5/6", 501.0, 10), ("other 7/7", 502.0, 100)
        file = self.save("".join(f"{task} {time:.6f}: {n} cycles:\n{chain('f')}\n" for task, time, n in rows))
        for options, total in (("--from", "0.5s"), 110), (("--thread", "io pool"), 10), (("--process", "5"), 11):
            self.assertEqual(file.report(None, *options)["total"], total)

    def test_other_records_are_no_samples(self):
        records = "app 1 0.5: PERF_RECORD_COMM exec: app:1/1\napp 1 0.6: PERF_RECORD_LOST lost 4\n"
        file = self.save(f"# cmdline : perf record -- ./app\n#\n{records}app 1 1.0: 5 cycles:\n{chain('f')}\nnoise\n")
        self.assertEqual(file.totals, {"cycles": 5})
        self.assertIn("lost-events", file.warnings)
        self.assertIn("line 8", file.warnings["skipped-lines"])

    def test_cut_and_damaged_files(self):
        whole = f"app 1 1.0: 5 cycles:\n{chain('leaf', 'main')}\n"
        self.assert_cut(whole + whole[:-16], {"main;leaf": 5, "[truncated];leaf": 5})
        self.assert_cut(whole + whole[:12], {"main;leaf": 5})
        self.assert_refused(whole + whole.replace("1001", "1z01"), "line 7: .*address")
        self.assert_refused(whole + whole.replace("1.0:", "1,0"), "line 6: .*heading")
        self.assert_refused(whole.replace(" 5 ", f" {2**70} "), "line 1: .*period")

    @harness.needs_perf_events
    @unittest.skipUnless(shutil.which("perf"), "perf is not installed")
    def test_what_perf_prints(self):
        program = harness.build("inlined.cpp")
        self.execute("perf", "record", "-N", "-e", "cpu-clock:u", "-F", "20", "--call-graph", "dwarf", "-o", "perf.data", *program)
        periods = [int(word) for word in self.execute("perf", "script", "-i", "perf.data", "-F", "period").stdout.split()]
        for fields in "+pid", "comm,tid,period,event,ip,sym,dso":
            file = self.save(self.execute("perf", "script", "-i", "perf.data", "--header", "-F", fields).stdout)
            self.assertEqual(file.totals, {"cpu": sum(periods), "samples": len(periods)})
            self.assertGreater(file.share("cpu", "main", "total"), 0.5)


BACKTRACES = """\
Core was generated by `./app'.
#0  0x00007f01 in wait () from /lib/libc.so.6
(gdb) thread apply all bt full

Thread 2 (Thread 0x7f00 (LWP 12) "worker (1)"):
#0  0x00007f01 in wait () from /lib/libc.so.6
No symbol table info available.
#1  0x00005501 in std::function<void ()>::operator() (this=0x1, text=0x2 "a) at b.c:1 (x=",
    other=...)
    at /usr/include/function.h:591
        local = {a = 1}
#2  run (job=job@entry=0x3) at pool.cpp:7
#3  <signal handler called>
#4  0x00007f02 in ?? () from /lib/libz.so.1

Thread 1 (process 11):
#0  \x1b[34m0x00005502\x1b[m in \x1b[33mPool::join(int) const\x1b[m ()
#1  0x00005503 in main () at main.cpp:3
(gdb) up
#1  0x00005503 in main () at main.cpp:3
3\t    pool.join(1);
"""


class Backtraces(TestCase):
    def test_a_session_of_gdb(self):
        file = self.save(BACKTRACES)
        call = "std::function<void ()>::operator()"
        worker = f"[libz.so.1];<signal handler called>;run;{call};wait"
        self.assertEqual(self.stacks(file, "hits"), {worker: 1, "main;Pool::join(int) const": 1})
        self.assertEqual(self.function(file, call)["file"], "/usr/include/function.h")
        self.assertEqual(self.function(file, "wait")["module"], "libc.so.6")
        self.assertEqual(file.report(None, "--thread", "12")["total"], 1)

    def test_repeated_backtraces_add_up(self):
        text = "#0  leaf () at a.c:1\n#1  0x01 in main () at a.c:2\n"
        self.assertEqual(self.stacks(text * 3), {"main;leaf": 3})
        self.assertEqual(self.stacks(text.replace("  ", "\u00a0 ")), {"main;leaf": 1})
        self.assertEqual(self.stacks("[New LWP 12345]\n" * 20_000 + text), {"main;leaf": 1})
        self.assertEqual(self.stacks(text + "(More stack frames follow...)\n"), {"[truncated];main;leaf": 1})
        self.assert_cut(text + text[:-16], {"main;leaf": 1, "[truncated];leaf": 1})

    def test_frames_that_were_left_out_make_no_call(self):
        text = "".join(f"#{n}  0x1{n} in {name} () at a.c:1\n" for n, name in ((0, "leaf"), (1, "work"), (9, "main")))
        self.assertEqual(self.stacks(text), {"[truncated];work;leaf": 1})

    def test_eu_stack(self):
        file = self.save("PID 5 - process\nTID 6:\n#0  0x01 f(int) - /bin/app\n    a.c:3:9\n#1  0x02\n#2  0x03 main\n")
        self.assertEqual(self.stacks(file), {"main;[unknown];f(int)": 1})
        self.assertEqual([self.function(file, "f(int)")[key] for key in ("module", "file")], ["app", "a.c"])


class Instruments(TestCase):
    @staticmethod
    def table(heading, *rows):
        return f"{heading}\t\tSymbol Name\n" + "".join(f"{figures}\t \t{name}\n" for figures, name in rows)

    def test_times_in_any_unit(self):
        rows = ("1.50 s  100.0%\t0 s", "main"), ("1,00 s   66.6%\t1,00 s", " a"), ("500.00 ms  33.3%\t500.00 ms", " b")
        self.assertEqual(self.stacks(self.table("Weight\tSelf Weight", *rows)), {"main;a": 1e9, "main;b": 5e8})
        rows = ("30.0ms  100.0%\t10", "main"), ("20.0ms   66.6%\t20", " a")
        self.assertEqual(self.stacks(self.table("Running Time\tSelf (ms)", *rows)), {"main": 1e7, "main;a": 2e7})

    def test_cycles_and_rows_that_are_hidden(self):
        rows = ("3.00 Mc  100.0%\t-", "  main"), ("532 cycles  0.0%\t532 cycles", "   a")
        file = self.save(self.table("Weight\tSelf Weight", *rows))
        self.assertEqual(self.stacks(file), {"main": 3e6 - 532, "main;a": 532})
        self.assertIn("missing-rows", file.warnings)

    def test_allocations(self):
        rows = (" 3.00 KB  100.0%\t5", "main"), (" 1.00 KB  33.3%\t2", " malloc")
        file = self.save(self.table("Bytes Used\tCount", *rows))
        self.assertEqual(self.stacks(file), {"main": 2048, "main;malloc": 1024})
        self.assertEqual(self.stacks(file, "count"), {"main": 3, "main;malloc": 2})

    def test_inverted_and_damaged_trees_are_refused(self):
        heading = "Weight\tSelf Weight"
        self.assert_refused(self.table(heading, ("1.00 s\t1.00 s", "leaf"), ("1.00 s\t0 s", " main")), "Invert")
        self.assert_refused(self.table(heading, ("1.00 s\t0 s", "main"), ("much\t0 s", " a")), "line 3")


class OtherTools(TestCase):
    def test_the_largest_change_comes_first_whatever_its_sign(self):
        file = self.save("cmd: x\nevents: Ir\nfl=a.c\nfn=slower\n0 100\nfn=faster\n0 -900\nfn=tiny\n0 -50\n")
        self.assertIn("negative-values", file.warnings)
        for view in "summary", "flat":
            self.assertRegex(self.sonde("report", file.path, "--view", view).stdout, r"(?s)faster.*slower.*tiny")

    def test_a_filter_needs_to_match_in_only_one_run(self):
        old, new = self.save("main;a 5\n").path, self.save("main;a 5\nmain;b 3\n").path
        self.assertRegex(self.sonde("diff", old, new, "--focus", "b").stdout, r"\+3 .*\bb\b")
        self.assertIn("matches no function", self.sonde("diff", old, new, "--focus", "c", status=2).stderr)

    def test_blanks_at_the_ends_of_massifs_lines(self):
        lines = "desc: x|cmd: a|time_unit: i|snapshot=0|time=1|mem_heap_B=8|mem_heap_extra_B=0|mem_stacks_B=0"
        lines += "|heap_tree=peak|n1: 8 (heap)| n0: 8 0x1: f (a.c:3)"
        self.assertEqual(self.stacks("".join(f"{line}  \n" for line in lines.split("|"))), {"f": 8})

    def test_a_tree_of_xtree_memory_is_no_timeline(self):
        self.assert_refused("desc: xtree.produce_report\ncmd: a\ntime_unit: ms\n", "different quantities")


class Speedscope(TestCase):
    def test_profiles_are_threads_and_times_become_nanoseconds(self):
        one, two = sampled([[0, 1], [], [0]], [0.25, 9, 1], "seconds"), sampled([[0]], [3], "milliseconds", "two")
        file = self.save(speedscope(one, two))
        self.assertEqual(self.stacks(file), {"main;leaf": 25e7, "main": 1003e6})
        self.assertEqual(file.report(None, "--thread", "two")["total"], 3e6)

    def test_unlike_units_are_not_added(self):
        file = self.save(speedscope(sampled([[0]], [2], "bytes"), sampled([[0]], [0.5])))
        self.assertEqual(file.totals, {"bytes": 2, "samples": 0.5})

    def test_events_with_idle_time_and_an_open_end(self):
        events = ("O", 0, 10), ("O", 1, 11), ("C", 1, 15), ("C", 0, 16), ("O", 1, 20)
        file = self.save(speedscope(evented(events, "seconds", endValue=23)))
        self.assertEqual(self.stacks(file), {"main": 2e9, "main;leaf": 4e9, "leaf": 3e9})
        self.assertEqual(file.report(None, "--from", "7s")["total"], 3e9)

    def test_damage_is_placed(self):
        good = speedscope(sampled([[0]], [1]), indent=1)
        self.assert_refused(good.replace('"weights":', '"weights"'), r"line 11, offset \d+: .*JSON")
        self.assert_refused(good + good, "second JSON")
        self.assert_refused(speedscope(sampled([[2]], [1])), "frame 2")
        self.assert_refused(speedscope(sampled([[0], [0]], [1])), "2 samples but 1 weights")
        self.assert_refused(speedscope(sampled([[0]], [None])), "wrong type")
        self.assert_refused(speedscope(sampled([[0]], [1e300])), "add up")
        self.assert_refused(speedscope(evented([("O", 0, 1), ("C", 1, 2)])), "closes a frame")
        self.assert_refused(speedscope(evented([("O", 0, 2), ("C", 0, 1)])), "earlier")

    def test_a_cut_file_gives_the_names_that_it_has(self):
        text = speedscope(sampled([[0, 1]], [4]))
        self.assert_cut(text[: text.index('{"name": "leaf')], {"main;[frame 1]": 4})


TYPES = ("samples", "count"), ("cpu", "milliseconds")
SAMPLES = [(1, [2, 1]), (2, [3, 30]), (3, message((1, 6), (2, 7)))], [(1, 3), (1, 1), (2, 1), (2, 10)]


class Pprof(TestCase):
    def test_inlined_lines_mappings_and_labels(self):
        file = self.save(gzip.compress(pprof(TYPES, SAMPLES)))
        self.assertEqual(self.stacks(file), {"main;middle;leaf": 3e7, "main;app+0x1030": 1e7})
        self.assertEqual(file.totals, {"cpu": 4e7, "samples": 4})
        self.assertEqual([self.function(file, "leaf")[key] for key in ("module", "file")], ["app", "a.c"])
        self.assertEqual(file.report(None, "--thread", "worker")["total"], 3e7)

    def test_the_default_sample_type(self):
        self.assertEqual(self.save(pprof(TYPES, SAMPLES, (14, 8))).report()["metric"], "samples")

    def test_addresses_are_named_from_a_binary_under_the_sysroot(self):
        (self.folder / "bin").mkdir()
        flags = "-no-pie", "-Wl,--build-id=0x1234abcd"
        program = shutil.copy(harness.build("heap-steps.c", *flags)[0], self.folder / "bin/app")
        address = int(re.search(r"(\w+) T main$", self.execute("nm", program).stdout, re.M)[1], 16)
        types, sample = message((1, 1), (2, 2)), message((1, 1), (2, 7))
        mapping, location = message((1, 1), (2, 0x400000), (5, 3), (6, 4)), message((1, 1), (2, 1), (3, address))
        strings = ((6, text) for text in (b"", b"space", b"bytes", b"/bin/app", b"1234abcd"))
        file = self.save(message((1, types), (2, sample), (3, mapping), (4, location), *strings))
        self.assertEqual(file.report(None, "--sysroot", self.folder)["functions"][0]["name"], "main")

    def test_a_function_with_lines_in_two_files_stays_one(self):
        self.save("events: Ir\nfl=a.c\nfn=work\nfi=b.h\n9 5\nfe=a.c\n3 7\n", "in")
        self.sonde("export", "in", "-o", "out.pb.gz")
        rows = self.read("out.pb.gz").report()["functions"]
        self.assertEqual([(row["name"], row["file"], row["self"]) for row in rows], [("work", "a.c", 12)])

    def test_negative_values_are_kept_with_a_warning(self):
        file = self.save(pprof([("space", "bytes")], [[(1, 1), (2, 5)], [(1, 2), (2, -2)]]))
        self.assertEqual(file.totals, {"space": 3})
        self.assertIn("negative-values", file.warnings)

    def test_damage_is_placed(self):
        self.assert_refused(pprof(TYPES, [[(1, 8), (2, [1, 1])]]), r"offset \d+: .*no location 8")
        self.assert_refused(pprof(TYPES, [[(1, 1), (2, 1)]]), r"offset \d+: .*1 values for 2")
        self.assert_refused(pprof(TYPES, SAMPLES, (14, 99)), "no string 99")
        self.assert_refused(pprof(TYPES, [[(1, 1), (2, [1, 2**62])]]), "add up")

    def test_a_cut_file_gives_what_it_holds(self):
        late = message((2, message((1, 1), (2, [1, 1]))))
        self.assert_cut(pprof(TYPES, SAMPLES[:1]) + late[:-1], {"main;middle;leaf": 3e7})
        without_unit = pprof(TYPES, SAMPLES[:1]).removesuffix(message((6, b"milliseconds")))
        self.assert_cut(without_unit, {"main;middle;leaf": 30})


if __name__ == "__main__":
    harness.main()
