"""The options of `sonde check`: each reaches the run, and a bad one is refused before it."""

import json
import re
import shlex
import signal
import subprocess
from xml.etree import ElementTree

from harness import SONDE, TIMEOUT, TestCase, build, main, marked_line, process_stat, wait_until

SOURCE = "check/options.c"


class OptionsTest(TestCase):
    def check(self, flags, *words, status=1, **options):
        command = "check", "-o", "out.sonde", "--undef-value-errors=no", *flags.split()
        return self.sonde(*command, *build(SOURCE), *words, status=status, **options)

    def lost_kinds(self, flags, status=1):
        text = self.check(flags, "lose", "hold", status=status).stderr
        return sorted(re.findall(r"blocks are (\w+ \w+) in loss record", text))

    def test_leaks_that_are_shown_and_that_count(self):
        self.assertEqual(self.lost_kinds("--"), ["definitely lost", "possibly lost"])
        flags = "--show-reachable --show-possibly-lost=no"
        self.assertEqual(self.lost_kinds(flags), ["definitely lost", "still reachable"])
        self.assertEqual(self.lost_kinds("--show-reachable=yes --show-leak-kinds=possible"), ["possibly lost"])
        self.assertEqual(self.lost_kinds("--leak-check summary", status=0), [])
        self.check("", "hold", status=0)
        self.check("--errors-for-leak-kinds=reachable --error-exitcode=42", "hold", status=42)

    def test_a_summary_names_the_recording_unless_it_is_quiet(self):
        self.assertRegex(self.check("", "overrun").stderr, r"(?s)ERROR SUMMARY: 1 errors.*sonde view out.sonde")
        quiet = self.check("-q --error-exitcode=0", "overrun", "fail", status=7).stderr
        self.assertIn(f"options.c:{marked_line(SOURCE, 'overrun')}", quiet)
        self.assertNotRegex(quiet, "SUMMARY|out.sonde")

    def test_the_first_error_ends_the_program(self):
        result = self.check("--exit-on-first-error --error-exitcode=3", "overrun", "pid", status=3)
        self.assertEqual(result.stdout, "")

    def test_the_printed_command_shows_the_stopped_program(self):
        words = "check", "-q", "-o", "out.sonde", "--stop-on-error", *build(SOURCE), "overrun"
        checker = self.start(SONDE, *words, stderr=subprocess.STDOUT)
        while not (line := self.next_line(checker)).startswith("gdb "):
            pass
        command = shlex.split(line)
        pid = int(command[-1])
        self.kill_afterwards(pid)
        wait_until(lambda: process_stat(pid)[0] == "T", "the program stops")
        answers = self.execute(*command, "-nx", "-batch", "-ex", "bt", "-ex", "p last").stdout
        self.assertRegex(answers, r"#0 +overrun .*\n#1 .* main .*\n\$1 = 10\n")
        checker.send_signal(signal.SIGINT)
        self.assertEqual(checker.wait(TIMEOUT), 1)

    def test_errors_count_after_a_duration(self):
        self.check("--duration 3s", "overrun", "sleep")

    def test_fills(self):
        self.assertEqual(self.check("--malloc-fill=ab --free-fill=0x5c", "fills").stdout, "ab\n5c\n")

    def test_children(self):
        def errors(flags, status=1):
            return self.check(flags, "children", status=status).stderr.count("Invalid write")

        self.assertEqual(errors(""), 2)
        self.assertEqual(errors("--trace-children-skip=/none,*/opt?ons"), 1)
        self.assertEqual(errors("--trace-children-skip-by-arg=over* --child-silent-after-fork", status=0), 0)

    def test_text_and_xml_go_to_files(self):
        flags = "--log-file=%q{NAME}.log --xml-file=%q{NAME}.xml --time-stamp --error-markers=BEGIN,END"
        result = self.check(flags, "children", "lose", env={"NAME": "a&b"})
        self.assertNotIn("Invalid", result.stderr)
        self.assertRegex((self.folder / "a&b.log").read_text(), r"00:00:00:\d\d\.\d{3} .*BEGIN\n.*Invalid write")
        kinds = [kind.text for kind in ElementTree.parse(self.folder / "a&b.xml").findall("error/kind")]
        self.assertEqual(kinds, ["InvalidWrite", "InvalidWrite", "Leak_DefinitelyLost"])

    def test_leak_tree(self):
        text = self.check("--xtree-leak --xtree-leak-file=leaks.kcg", "lose", "hold").stderr
        self.assertNotIn("still reachable in loss record", text)
        report = json.loads(self.sonde("report", "--json", "--metric", "DB", "leaks.kcg").stdout)
        self.assertEqual([report["totals"][event] for event in ("DB", "PB", "RB", "DBk")], [24, 200, 100, 1])
        self.assertEqual({row["name"] for row in report["functions"] if row["total"] == 24}, {"main", "lose", "malloc"})

    def test_a_file_of_options(self):
        (self.folder / "o.toml").write_text("[check]\nshow_reachable = true\nerror-exitcode = 9\nnum-callers = 2\n")
        text = self.check("--config o.toml --error-exitcode=5", "lose", "hold", status=5).stderr
        self.assertIn("still reachable in loss record", text)
        self.assertNotIn("by main", text)

    def test_an_empty_value_takes_no_word(self):
        self.assertIn("programs/check/options.c:", self.check("--fullpath-after= -q", "overrun").stderr)

    def test_an_option_without_effect_is_named(self):
        text = self.check("-q --read-var-info=yes --fair-sched=yes --vgdb=no", status=0).stderr
        self.assertRegex(text, r"\Asonde: warning: --read-var-info=yes has no effect: .*\n\Z")

    def test_bad_options_stop_it_before_the_program_runs(self):
        for flags, complaint in {
            "--leak-check=all": "expected no, summary, full or yes",
            "--show-leak-kinds=lost": "definite,indirect,possible,reachable",
            "--num-callers=0": "from 1 to 500",
            "--malloc-fill=100": "up to 0xff",
            "--alignment=48": "a power of two",
            "--ignore-ranges=0x20-0x10": "end after its start",
            "--track-origins": "needs --undef-value-errors=yes",
            "--exit-on-first-error --error-exitcode=0": "other than 0",
            "--xml=yes": "--xml-file",
            "--log-file=%x": "must be followed by",
            "--log-file=%q{UNSET_NAME}": "UNSET_NAME is not set",
            "--log-file=missing/log": "No such file",
            "--log-fd=77": "not open",
            "--log-socket=nowhere": "an IPv4 address",
            "--leak-chek=full": "--leak-chek",
        }.items():
            with self.subTest(flags):
                result = self.check(flags, "pid", status=2)
                self.assertIn(complaint, result.stderr)
                self.assertEqual((result.stdout, list(self.folder.iterdir())), ("", []))

    def test_a_log_that_fails_goes_on_in_standard_error(self):
        text = self.check("--log-file=/dev/full", "overrun").stderr
        self.assertRegex(text, r"(?s)/dev/full: cannot write: No space.*Invalid write")

    def test_the_program_does_not_get_the_log(self):
        script = 'exec "$0" check -q -o out.sonde --log-fd=8 --xml-file=out.xml "$1" descriptors 8>log 9>other'
        self.assertEqual(self.execute("sh", "-c", script, SONDE, *build(SOURCE)).stdout.split(), ["0", "1", "2", "9"])


if __name__ == "__main__":
    main()
