"""Each rule finds its habit at the right line, and keeps quiet about the mended twin."""

import shutil
import subprocess
import unittest

from advice_case import TIMER, AdviceCase
from harness import build, main, marked_line

CPP, RUST = "advice/library.cpp", "advice/library.rs"


def has_libcxx():
    command = ["clang++", "-stdlib=libc++", "-fsyntax-only", "-xc++", "-"]
    return shutil.which("clang++") and subprocess.run(command, input=b"#include <version>", capture_output=True).returncode == 0


class Library(AdviceCase):
    def test_reserve(self):
        recording, finding = self.finds("container-growth", CPP, "reserve", "reserve")
        self.assertIn("reserve()", finding["remedy"])
        self.assertEqual(self.ids(recording), ["container-growth"], "one cause has one finding")

    def test_reserve_from_the_heap_alone(self):
        self.finds("container-growth", CPP, "reserve", "reserve", "--heap")

    def test_lists_that_stay_short_need_no_reserve(self):
        self.assertNotIn("container-growth", self.ids(self.record([*build(CPP), "short-lists"])))

    def test_temporaries(self):
        _, finding = self.finds("temporaries", CPP, "temporaries", "temporaries")
        self.assertIn("string", finding["title"])
        for flag in "--heap", "--cpu":
            with self.subTest(flag):
                self.finds("temporaries", CPP, "temporaries", "temporaries", flag, twin=False)

    def test_a_vector_by_value(self):
        self.assertIn("by reference", self.finds("temporaries", CPP, "copy", "copy")[1]["remedy"])

    def test_a_reserve_for_each_element(self):
        recording, _ = self.finds("container-growth", CPP, "one-more", "one-more")
        self.assertNotIn("temporaries", self.ids(recording))

    def test_exceptions(self):
        recording, finding = self.finds("exceptions", CPP, "exceptions", "exceptions")
        self.assertRegex(finding["evidence"], r"[\d,]+ exceptions were thrown")
        self.assertEqual(self.ids(recording), ["exceptions"])
        self.finds("exceptions", CPP, "exceptions", "exceptions", "--heap", twin=False)

    def test_dynamic_cast(self):
        recording, _ = self.finds("dynamic-cast", CPP, "cast", "cast", *TIMER)
        self.assertNotIn("comparison", self.ids(recording), "the cast compares names")

    def test_string_streams(self):
        recording, _ = self.finds("string-streams", CPP, "stream", "stream")
        self.assertNotIn("dynamic-cast", self.ids(recording), "the casts are the library's")

    def test_hashing(self):
        self.finds("hashing", CPP, "hashing", "keys")

    def test_comparison(self):
        _, finding = self.finds("comparison", CPP, "comparison", "keys")
        self.assertIn("unordered_map", finding["remedy"])

    def test_endl(self):
        _, finding = self.finds("small-io", CPP, "flush", "flush")
        self.assertIn("std::endl", finding["remedy"])

    @unittest.skipUnless(has_libcxx(), "Clang or libc++ is not installed")
    def test_libcxx(self):
        command = build(CPP, "-stdlib=libc++", compiler="clang++")
        for rule, habit, mark in (
            ("container-growth", "reserve", "reserve"),
            ("hashing", "hashing", "keys"),
            ("comparison", "comparison", "keys"),
        ):
            with self.subTest(rule):
                self.finds(rule, CPP, habit, mark, command=command, twin=False)

    def test_rust(self):
        for rule, habit, remedy in (
            ("container-growth", "reserve", "with_capacity"),
            ("temporaries", "temporaries", "&str"),
            ("hashing", "hashing", "hasher"),
            ("small-io", "write", "BufWriter"),
        ):
            with self.subTest(rule):
                self.assertIn(remedy, self.finds(rule, RUST, habit, habit)[1]["remedy"])

    def test_unoptimised_rust(self):
        recording = self.record([*build(RUST, "-Copt-level=0"), "reserve"], "--cpu")
        first = self.advice(recording)["advice"][0]
        self.assertEqual(first["id"], "unoptimised-build")
        self.assertIn("--release", first["remedy"])


class Views(AdviceCase):
    def test_the_summary_and_the_view_name_the_line(self):
        recording = self.record([*build(CPP), "comparison"])
        place = f"library.cpp:{marked_line(CPP, 'keys')}"
        summary = self.sonde("report", recording.path).stdout.splitlines()
        self.assertLessEqual(len(summary), 70)
        self.assertTrue(any("Costly comparisons" in line and place in line for line in summary[:20]), summary)
        view = self.sonde("report", recording.path, "--view", "advice").stdout
        self.assertRegex(view, rf"1\. Costly comparisons.*\n +At stake .* of CPU time\n +Where .*{place}")
        self.assertRegex(view, r"Not judged +io-wait needs .*: record with --wall")

        # Without the library's frames, no rule may be called clear.
        for shape in ["--own-code"], ["--hide", "std::*"], ["--group", "file"]:
            report = self.advice(recording, *shape)
            self.assertEqual((report["advice"], report["not_found"]), ([], []))
            self.assertEqual({row["needs"] for row in report["not_judged"]}, {"frames"})
        self.assertIn("comparison", self.ids(recording, "--focus", "*look_up*"))

        self.sonde("export", recording.path, "-o", "stacks.folded")
        self.assertIn("comparison", self.ids(self.read("stacks.folded")))

    def test_what_is_not_judged_names_its_flag(self):
        for flag, rule, missing in ("--cpu", "heap-growth", "--heap"), ("--heap", "hashing", "--cpu"):
            rows = self.advice(self.record([*build(CPP), "cast"], flag))["not_judged"]
            self.assertIn(missing, next(row["text"] for row in rows if row["id"] == rule))

    def test_a_brief_run_has_no_findings(self):
        report = self.advice(self.record(["/bin/true"]))
        self.assertEqual(report["advice"], [])
        self.assertIn("samples", {row["needs"] for row in report["not_judged"]})


if __name__ == "__main__":
    main()
