"""--view lines and --view asm, and the code and source that a recording keeps for them."""

import os
import shutil
import signal
import unittest

from harness import PROGRAMS, TestCase, main, marked_line, needs_perf_events, wait_until

CONSTANT = "0x9E3779B97F4A7C15"
HOT_LINE = marked_line("inlined.cpp")
# Clang 14 writes no checksums for a unit that includes a C++ header.
INLINED = (PROGRAMS / "inlined.cpp").read_text().replace("cstdio", "stdio.h").replace("std::", "")

ALLOCATES = """#include <string.h>
#include <unistd.h>
char* volatile kept;
__attribute__((noinline)) void copy_names(void) {
    for (int i = 0; i < 100; i++) kept = strdup("a name");
}
int main(int count, char** words) {
    copy_names();
    if (count > 1) pause();
}
"""


class Listings(TestCase):
    def compile(self, compiler="g++", *flags, text=None, name="app.cpp"):
        """Builds ./app from a source file that the test may change."""
        self.source = self.folder / "src" / name
        self.source.parent.mkdir(exist_ok=True)
        self.source.write_text(text or INLINED)
        self.execute(compiler, "-O2", "-g", *flags, self.source, "-o", "app")
        return [str(self.folder / "app")]

    def edit(self):
        self.source.write_text(self.source.read_text().replace(CONSTANT, "0xED17ED"))
        later = (self.folder / "app").stat().st_mtime + 1
        os.utime(self.source, (later, later))

    def remove_files(self):
        shutil.rmtree(self.folder / "src")
        (self.folder / "app").unlink()

    def view(self, recording, view, *options):
        """The text on one line, however it was wrapped."""
        return " ".join(self.sonde("report", recording.path, "--view", view, *options).stdout.split())

    def hottest(self, recording, *options):
        return recording.report(None, "--view", "lines", *options)["lines"]["hottest"][0]


@needs_perf_events
class Time(Listings):
    def test_both_views_work_without_the_files(self):
        recording = self.record(self.compile(), "--cpu")
        self.remove_files()
        self.assertIn(CONSTANT, self.view(recording, "lines"))
        line = self.hottest(recording)
        self.assertEqual((line["line"], line["check"]), (HOT_LINE, "older"))
        self.assertGreater(line["self"], 0.8 * recording.report()["total"])
        text = self.view(recording, "asm", "--function", "main")
        for part in CONSTANT, "imul", "<printf@plt>", "<main+0x", "[digest, inlined at app.cpp:":
            self.assertIn(part, text)

    def test_instructions_add_up_to_their_functions(self):
        recording = self.record(self.compile(), "--cpu")
        [whole] = recording.report(None, "--view", "asm", "--function", "main")["asm"]
        [part] = recording.report(None, "--view", "asm", "--function", "mix")["asm"]
        self.assertEqual(part["function"], "main")
        self.assertLess(len(part["instructions"]), len(whole["instructions"]))
        in_mix = [row for row in whole["instructions"] if "mix" in row["stack"][0]["function"]]
        for rows in in_mix, part["instructions"]:
            self.assertEqual(sum(row["self"] for row in rows), recording.cost("cpu", "hashing::mix"))

    def test_an_edit_after_the_run_changes_nothing(self):
        recording = self.record(self.compile(), "--cpu")
        self.edit()
        self.assertIn(CONSTANT, self.hottest(recording)["text"])

    def test_an_edit_before_the_run_is_never_shown_as_what_ran(self):
        for compiler, check, words in ("g++", "newer", "is newer than app"), ("clang++", "differs", "has changed"):
            with self.subTest(compiler):
                command = self.compile(compiler, "-gdwarf-5")
                self.edit()
                recording = self.record(command, "--cpu")
                self.assertEqual(self.hottest(recording)["check"], check)
                for view in "lines", "asm":
                    self.assertNotIn("0xED17ED", self.view(recording, view))
                    self.assertIn(words, self.view(recording, view))
                forced = self.view(recording, "lines", "--source-map", "/=/")
                self.assertEqual("0xED17ED" in forced, check == "newer")
                self.assertIn(words, forced)

    def test_a_checksum_outweighs_the_time(self):
        command = self.compile("clang++", "-gdwarf-5")
        os.utime(self.source, (2**32, 2**32))
        self.assertEqual(self.hottest(self.record(command, "--cpu"))["check"], "same-checksum")

    def test_source_can_be_left_out_and_found_again(self):
        recording = self.record(self.compile(), "--cpu", "--no-source")
        (self.folder / "copy").mkdir()
        shutil.copyfile(self.source, self.folder / "copy/app.cpp")
        self.remove_files()
        self.assertIsNone(self.hottest(recording)["text"])
        self.assertIn("--source-map", self.view(recording, "lines"))
        self.assertIn("imul", self.view(recording, "asm"))
        self.assertIn(CONSTANT, self.hottest(recording, "--source-map", f"{self.folder}/src/=copy")["text"])
        self.assertIsNone(self.hottest(recording, "--source-map", f"{self.folder}/sr=copy")["text"])

    def test_summed_recordings_keep_their_listings(self):
        other = self.record(self.compile("gcc", text=ALLOCATES, name="app.c"))
        command = self.compile()
        first, second = self.record(command, "--cpu"), self.record(command, "--cpu")
        self.remove_files()
        [function] = other.report(None, first.path, second.path, "--view", "asm", "--function", "mix")["asm"]
        self.assertEqual(function["self"], first.cost("cpu", "hashing::mix") + second.cost("cpu", "hashing::mix"))
        self.assertEqual(function["unlisted"], 0)
        self.assertTrue(any(CONSTANT in row["text"] for row in function["instructions"]))

    def test_stripped_code_has_assembly_but_no_lines(self):
        recording = self.record(self.compile("g++", "-s"), "--cpu")
        self.remove_files()
        self.assertIn("imul", self.view(recording, "asm"))
        self.assertIn("Build it with -g", self.view(recording, "lines"))

    @unittest.skipUnless(shutil.which("node"), "needs node")
    def test_generated_code_is_named_from_its_map(self):
        script = """function churn(n) { let x = 1; while (n--) x = Math.imul(x, 31) ^ n; return x; }
                    for (let i = 0; i < 300; i++) churn(1e6); console.log(process.pid);"""
        recording = self.record(["node", "--perf-basic-prof", "-e", script], "--cpu")
        os.unlink(f"/tmp/perf-{int(recording.result.stdout)}.map")
        named = sum(row["self"] for row in recording.report()["functions"] if row["module"] == "[anonymous]"
                    and row["name"] != "[unknown]")
        self.assertGreater(named, 0.5 * recording.report()["total"])
        self.assertTrue(any("churn" in row["name"] for row in recording.report()["functions"]))


class Heap(Listings):
    def test_allocations_are_charged_to_the_users_call(self):
        recording = self.record(self.compile("gcc", text=ALLOCATES, name="app.c"), "--heap")
        self.remove_files()
        [line] = recording.report("allocations", "--view", "lines")["lines"]["own"]
        self.assertEqual((line["line"], line["own"], line["self"]), (5, 100, 0))
        self.assertIn("strdup", line["text"])
        [function] = recording.report("allocations", "--view", "asm", "--function", "copy_names")["asm"]
        calls = [(row["target"], row["total"]) for row in function["instructions"] if row["total"]]
        self.assertEqual(calls, [("strdup@plt", 100)])

    def test_a_small_functions_own_lines_are_ranked_too(self):
        text = ALLOCATES.replace("    copy_names();", '    copy_names(); for (int i = 0; i < 50000; i++) kept = strdup("");')
        recording = self.record(self.compile("gcc", "-fno-builtin", text=text, name="app.c"), "--heap")
        view = self.view(recording, "lines", "--function", "copy_names", "--metric", "allocations")
        self.assertIn("Your lines, with the library code that they call 0.2% 100 app.c:5", view)

    def test_a_killed_recorder_leaves_the_hot_code(self):
        text = ALLOCATES.replace("    copy_names();", '    printf("%d\\n", getpid()); fflush(0); copy_names();')
        command = self.compile("gcc", "-include", "stdio.h", text=text, name="app.c")
        recorder, _ = self.start_recording([*command, "wait"], "--heap")
        (self.folder / "app").unlink()
        options = "report", "out.sonde", "--view", "asm", "--metric", "allocations"
        wait_until(lambda: "strdup@plt" in self.sonde(*options, status=None).stdout, "the code")
        recorder.send_signal(signal.SIGKILL)
        recorder.wait()
        self.assertIn("strdup@plt", self.sonde(*options).stdout)

    def test_code_that_was_not_kept_is_read_only_from_the_same_build(self):
        text = """#include <stdlib.h>
                  void* volatile kept;
                  __attribute__((noinline)) void rare(void) { kept = malloc(1); free(kept); }
                  int main(void) { for (int i = 0; i < 9999; i++) { kept = malloc(64); free(kept); }
                                   rare(); kept = malloc(99999); }"""
        recording = self.record(self.compile("gcc", text=text, name="app.c"), "--heap")
        self.assertIn("<malloc@plt>", self.view(recording, "asm", "--function", "rare"))
        self.compile("gcc", text=text.replace("(1)", "(2)"), name="app.c")
        self.assertIn("not in the recording", self.view(recording, "asm", "--function", "rare"))

    def test_bad_options(self):
        path = self.record(self.compile("gcc", text=ALLOCATES, name="app.c"), "--heap").path
        for options, words in [
            (["--view", "asm", "--function", "copy_nmaes"], "Did you mean copy_names?"),
            (["--view", "lines", "--source-map", "src"], "OLD=NEW"),
            (["--view", "flat", "--function", "main"], "use --focus"),
        ]:
            self.assertIn(words, self.sonde("report", path, *options, status=2).stderr)


if __name__ == "__main__":
    main()
