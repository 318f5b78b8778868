"""`sonde report --tui`, in a real pseudo-terminal."""

import collections
import json
import os
import random
import re
import signal
import subprocess

from harness import PROGRAMS, SONDE, TIMEOUT, TestCase, build, main, marked_line, process_stat
from pseudo_terminal import (
    BACK_TAB,
    BACKSPACE,
    DOWN,
    END,
    ENTER,
    ESCAPE,
    HOME,
    LEFT,
    PAGE_DOWN,
    RIGHT,
    UP,
    Terminal,
)

STACKS = """\
main;parse;lex;copy 400
main;parse;lex 50
main;parse;grow 150
main;draw;copy 100
main;draw 200
main;draw;paint;Blend 100
"""
ENTER_SCREEN, LEAVE_SCREEN, SHOW_CURSOR = b"\x1b[?1049h", b"\x1b[?1049l", b"\x1b[?25h"


class BrowserCase(TestCase):
    def write(self, stacks=STACKS):
        (self.folder / "in.folded").write_bytes(stacks.encode(errors="surrogateescape"))
        return "in.folded"

    def browse(self, *arguments, **options):
        terminal = Terminal(self, SONDE, "report", "--tui", *arguments, **options)
        terminal.shows(r"\? help")
        return terminal

    def shows_rows(self, terminal, *rows):
        """Rows that follow one another. Each is a pattern for its end."""
        terminal.shows("\n".join(f".*{row}" for row in rows) + "$")

    def assert_restored(self, terminal):
        self.assertEqual(terminal.modes(), terminal.first_modes)
        self.assertGreater(terminal.output.rfind(LEAVE_SCREEN), terminal.output.rfind(ENTER_SCREEN))
        self.assertGreater(terminal.output.rfind(SHOW_CURSOR), terminal.output.rfind(b"\x1b[?25l"))


class Trees(BrowserCase):
    def test_the_list_is_ordered_by_self_or_by_total(self):
        terminal = self.browse(self.write())
        self.shows_rows(terminal, r"50.0% +500 +50.0% +500  \+ copy", r"20.0% +200 +40.0% +400  \+ draw")
        terminal.press("o").shows("Functions by total")
        self.shows_rows(terminal, r"100.0% +1,000  \+ main", r"60.0% +600  \+ parse", r"\+ copy")

    def test_rows_open_into_callers_and_callees(self):
        terminal = self.browse(self.write()).press("c")
        self.shows_rows(terminal, "- copy", r"40.0% +400    \+ lex", r"10.0% +100    \+ draw", r"\+ draw")
        terminal.press(DOWN, RIGHT)
        self.shows_rows(terminal, "- lex", r"400    \| parse", r"400    \| main", r"\+ draw")
        terminal.press(DOWN, DOWN, LEFT).chooses("- lex")
        terminal.press(LEFT).chooses(r"\+ lex")
        terminal.press("C", DOWN, "e").shows("then its callees")
        self.shows_rows(terminal, "- draw", r"10.0% +100    \. copy", r"100    \+ paint")

    def test_a_callers_own_callees_open_in_a_list_that_leads_back(self):
        terminal = self.browse(self.write()).press("c", DOWN, "e")
        self.shows_rows(terminal, "- lex", r"40.0% +400    copy")
        terminal.press("q").chooses(r"400    \+ lex")

    def test_the_hot_path_ends_where_a_functions_own_cost_is_greatest(self):
        terminal = self.browse(self.write(), "--view", "tree").press("H")
        terminal.chooses("copy")
        self.shows_rows(terminal, "- main", "- parse", r"\| - lex", r"\| \| copy", r"\| \. grow", r"\+ draw")
        terminal.press(END, "H").chooses("- draw")

    def test_the_inverted_tree_shares_out_self_cost(self):
        terminal = self.browse(self.write()).press("3", DOWN, ENTER)
        self.shows_rows(terminal, "20.0% +200  - draw", "20.0% +200    main")

    def test_figures_agree_with_the_stacks_under_recursion(self):
        generator = random.Random(7)
        stacks = [
            ([generator.choice("abc") for _ in range(generator.randint(1, 7))], generator.randint(1, 9))
            for _ in range(60)
        ]
        path = self.write("".join(f"{';'.join(stack)} {value}\n" for stack, value in stacks))
        functions = json.loads(self.sonde("report", path, "--json").stdout)["functions"]
        total = next(row["total"] for row in functions if row["name"] == "a")
        for key, step in ("c", -1), ("e", 1):
            expected = collections.Counter()
            for stack, value in stacks:
                after = "".join(stack[::step]).partition("a")[2].lstrip("a")
                if after:
                    expected[after[0]] += value
            terminal = self.browse(path, "--view", "flat", "--function", "a").press(key)
            rows = (rf" {value}    \+ {name}( \(recursive\))?" for name, value in expected.most_common())
            self.shows_rows(terminal, rf" {total}  - a \(recursive\)", *rows)

    def test_stacks_that_were_made_from_arcs_are_labelled(self):
        arcs = "events: Ir\nfl=a.c\nfn=main\n1 10\ncfn=work\ncalls=2 5\n2 90\nfn=work\n5 90\n"
        (self.folder / "arcs").write_text(arcs)
        terminal = self.browse("arcs", width=80)
        terminal.shows(r"10.0% +10 100.0%  \+ main")
        self.assertNotIn("estimate", terminal.text)
        terminal.press("2").shows(r"\A.*estimated stacks.*\nwarning: these stacks are an estimate")
        self.shows_rows(terminal, "100.0% +100 +10.0%  - main +a.c.*", "90.0% +90 +90.0%    work +a.c.*")
        terminal.press("s").chooses(r"^ +90.0% +2$")

    def test_a_stack_of_100000_frames_opens_to_its_end(self):
        frames = ";".join(f"f{i % 7}" for i in range(100_000))
        terminal = self.browse(self.write(f"main;{frames};last 5\n"))
        terminal.press("c").shows("1/100010")
        terminal.press("2H").chooses("last")
        terminal.shows("100002/100002")
        self.assertEqual(terminal.press("q").status(), 0)

    def test_many_forks_leave_room_for_the_name(self):
        lines = [";".join(f"f{i}" for i in range(depth)) + ";leaf 1\n" for depth in range(1, 200)]
        terminal = self.browse(self.write("".join(lines)), "--view", "tree", "--function", "f150", width=60)
        terminal.chooses(r"\[14\d\] [| ]+\+ f150$")


class Searching(BrowserCase):
    def test_it_follows_the_typing_and_escape_undoes_it(self):
        terminal = self.browse(self.write())
        terminal.press("/p").chooses("copy")
        terminal.press("a").chooses("paint|parse")
        terminal.press("x").shows(r"^/pax  \(no match\)")
        terminal.press(BACKSPACE, "r").chooses("parse")
        terminal.press(ESCAPE).chooses("copy")

    def test_next_and_previous_go_round(self):
        terminal = self.browse(self.write())
        terminal.press("/pa", ENTER).chooses("parse")
        terminal.press("n").chooses("paint")
        terminal.press("n").shows("went on from the top")
        terminal.press("N").chooses("paint")

    def test_case_matters_only_with_a_capital(self):
        terminal = self.browse(self.write())
        terminal.press("/blend", ENTER).chooses("Blend")
        terminal.press("/Copy", ENTER).shows("Nothing matches 'Copy'")

    def test_it_opens_a_tree_down_to_the_match(self):
        for view in "tree", "inverted":
            terminal = self.browse(self.write(), "--view", view)
            terminal.press("/paint").shows("no open row matches")
            terminal.press(ENTER).chooses("10.0% .* paint")


class Recordings(BrowserCase):
    def browse_program(self, *arguments, command=None, **options):
        recording = self.record(command or build("browsed.c"), "--heap")
        return self.browse(recording.path, "--metric", "allocations", *arguments, **options)

    def build_copy(self, replacement):
        source = self.folder / "copy.c"
        source.write_text((PROGRAMS / "browsed.c").read_text().replace("@", replacement))
        self.execute("gcc", "-g", "-pthread", source, "-o", "copy")
        return source

    def test_the_metric_changes_and_the_choice_stays(self):
        terminal = self.browse_program().press(DOWN)
        terminal.chooses(r" 300 .* 600  \+ in_main +browsed.c:13")
        terminal.press("m").chooses(r"\* allocations")
        terminal.press("/allocated", ENTER, ENTER).shows("Allocated in all")
        terminal.chooses(r"2.10 kB .* 32.1 kB  \+ in_main")

    def test_the_threads_of_every_process_have_their_part_of_its_peak(self):
        program = build("browsed.c")[0]
        terminal = self.browse_program(command=["sh", "-c", '"$0"; "$0"; exit 0', program])
        terminal.press("m/peak", ENTER, ENTER, "t").shows("by peak")
        terminal.shows(r"(?s)(\d+ k?B +thread \d+  browsed.*){2}")

    def test_a_thread_or_a_process_is_chosen(self):
        terminal = self.browse_program()
        terminal.press("t/thread", DOWN, ENTER).chooses(r" 300 +thread \d+")
        terminal.press(ENTER).shows(r"Allocations: 300, only .*thread \d+")
        terminal.lacks("in_main")
        terminal.press("t", END).chooses(r" 100 +process \d+  browsed")
        terminal.press(ENTER).shows(r"100.0% +100  \+ in_child")
        terminal.press("t", HOME, ENTER).shows(r"Allocations: 1,00\d ")

    def test_source_opens_at_the_hottest_line_and_steps_through_the_others(self):
        terminal = self.browse_program("--view", "lines", "--function", "in_main")
        first = marked_line("browsed.c", "first")
        terminal.chooses(rf" {first}  .*take\(\);")
        for key, mark in ("\t", "second"), ("\t", "third"), (BACK_TAB, "second"), ("]", "first"), ("[", "second"):
            terminal.press(key).chooses(f"<- {mark}")
        terminal.press("a").chooses("call.*<malloc")
        terminal.press("H").chooses("call.*<take>")
        terminal.press(ENTER).shows("Assembly of take")
        terminal.press("q").chooses("call.*<take>")
        terminal.press("s").chooses("<- first")
        terminal.press("q").chooses(r"\+ in_main")

    def test_code_is_read_from_a_program_that_was_started_through_a_link(self):
        (self.folder / "alias").symlink_to(build("browsed.c")[0])
        terminal = self.browse_program(command=["./alias"])
        for name in "take", "in_child":
            terminal.press(f"/{name}", ENTER, "a").shows(rf"^  {name}  alias$")
            terminal.chooses("call")
            terminal.press("q")

    def test_source_cannot_send_escape_sequences(self):
        self.build_copy("\x1b]0;title\x07\tend")
        terminal = self.browse_program("--view", "lines", "--function", "in_main", command=["./copy"])
        terminal.shows(re.escape(r"\x1b]0;title\x07") + " +end")
        self.assertNotIn(b"\x1b]", terminal.output)

    def test_filters_apply_and_grouped_rows_have_no_listing(self):
        terminal = self.browse_program("--focus", "take", "--group", "file")
        terminal.shows("file, then its callers")
        terminal.chooses(r"100.0% +700 .*browsed.c$")
        terminal.press("a").shows("without --group")

    def test_missing_source_is_explained(self):
        self.build_copy("").unlink()
        terminal = self.browse_program(command=["./copy"]).press("s")
        terminal.shows("copy.c is neither in the recording nor")
        terminal.shows(r"\A.*\nwarning: copy.c cannot be shown")

    def test_pages_are_the_views_as_they_are_printed(self):
        recording = self.record(build("browsed.c"), "--heap")
        for view in "summary", "heap", "timeline", "leaks", "threads", "graph", "lines":
            printed = self.sonde("report", recording.path, "--view", view).stdout.splitlines()[:28]
            terminal = self.browse(recording.path, width=120, height=30).press(f"v/{view}  ", ENTER, ENTER)
            terminal.wait_until(lambda: terminal.lines[1 : len(printed) + 1] == printed, "\n".join(printed))

    def test_details_lead_back_to_the_list(self):
        terminal = self.browse_program("--function", "take")
        terminal.shows("Details of take")
        terminal.shows("in_child")
        terminal.press(BACKSPACE).chooses(r"\+ take")

    def test_warnings_stay_in_sight(self):
        recording = self.record(["true"], "--cpu")
        terminal = self.browse(recording.path)
        terminal.shows(r"\A.*\nwarning: .*\(w: ")
        start = " ".join(recording.warnings["few-samples"].split()[:4])
        terminal.press("w").shows(r"\A Warnings")
        terminal.shows(re.escape(start))


class Screens(BrowserCase):
    def test_help_scrolls_and_closes(self):
        terminal = self.browse(self.write(), height=12).press("?")
        terminal.shows("^Screens")
        terminal.press(PAGE_DOWN).lacks("^Screens")
        terminal.press(END).shows("Every share is of the whole")
        terminal.press(ESCAPE).chooses("copy")

    def test_the_whole_name_is_shown(self):
        name = "ns::Table<" + ", ".join(f"Column{i}" for i in range(40)) + ">::find(int) const"
        terminal = self.browse(self.write(f"main;{name} 1\n"))
        terminal.chooses(r"\+ ns::Table::find$")
        terminal.shows(r"^ns::Table<Column0, .*\n.*find\(int\) const$")
        terminal.press("i").wait_until(lambda: name in " ".join(terminal.text.split()), "the name")

    def test_names_stay_text_in_every_locale(self):
        path = self.write("main;a\x1b[2J\x9b\udcffb 3\nmain;é日本語z 2\nmain;" + "漢" * 80 + " 1\n")
        for locale, wide in ("C.UTF-8", "é日本語z"), ("xx_XX.UTF-8", "é日本語z"), ("C", "???????z"):
            terminal = self.browse(path, env={"LC_ALL": locale})
            terminal.chooses(r"\+ a\\x1b\[2J\\xc2\\x9b(\\xff|.)b")
            self.shows_rows(terminal, re.escape(wide), r"\+ [漢?]+\.\.[漢?]+", r"\+ main")
            terminal.press("/日本", BACKSPACE, ENTER).chooses("z$")
            self.assertNotIn(b"\x1b[2J", terminal.output)
            self.assertEqual(terminal.output.isascii(), locale == "C")

    def test_no_color_is_heeded(self):
        for value in "", "1":
            terminal = self.browse(self.write(), env={"NO_COLOR": value})
            terminal.chooses("copy")
            terminal.press("?").shows("All the warnings")
            self.assertEqual(bool(re.search(rb"\x1b\[[34][0-7]m", terminal.output)), not value)

    def test_resizing_keeps_the_choice_in_sight(self):
        terminal = self.browse(self.write()).press(END)
        terminal.chooses("paint")
        terminal.resize(30, 4)
        terminal.wait_until(lambda: "8/8" in terminal.lines[3], "the last line")
        terminal.chooses(r"^ +\+ paint$")
        terminal.resize(150, 40)
        terminal.wait_until(lambda: "? help" in terminal.lines[39], "the last line")
        terminal.chooses(r"100  \+ paint")

    def test_any_keys_are_survived_in_any_window(self):
        recording = self.record(build("browsed.c"), "--heap")
        keys = [*"123cesadimtvw?/nNHCo[]\tgG bx", UP, DOWN, DOWN, LEFT, RIGHT, ENTER, ENTER, BACKSPACE, BACK_TAB]
        generator = random.Random(1)
        for width, height in (1, 1), (2, 2), (9, 3), (20, 6), (41, 10), (80, 24):
            terminal = self.browse(recording.path)
            terminal.resize(width, height)
            terminal.press(*generator.choices(keys, k=200), ENTER, "Q")
            self.assertEqual(terminal.status(), 0, terminal.output[-500:])

    def test_an_unknown_keys_sequence_is_not_taken_for_letters(self):
        terminal = self.browse(self.write()).press("?")
        terminal.shows(r"\A Help")
        terminal.press("\x1b[1;2Q", "\x1b[B").shows(" 2/")
        terminal.shows(r"\A Help")


class Endings(BrowserCase):
    def test_quitting_and_signals_restore_the_terminal(self):
        for ending, status in ("q", 0), ("?Q", 0), ("\x03", -signal.SIGINT), (signal.SIGTERM, -signal.SIGTERM):
            terminal = self.browse(self.write())
            self.assertNotEqual(terminal.modes(), terminal.first_modes)
            terminal.press(ending) if isinstance(ending, str) else terminal.process.send_signal(ending)
            self.assertEqual(terminal.status(), status)
            self.assert_restored(terminal)

    def test_a_hang_up_ends_it_even_if_the_signal_is_ignored(self):
        for trap in "", "trap '' HUP;":
            terminal = Terminal(self, "sh", "-c", f'{trap} exec "$0" report --tui {self.write()}', SONDE)
            terminal.shows(r"\? help")
            terminal.hang_up()
            self.assertIn(terminal.process.wait(TIMEOUT), (-signal.SIGHUP, 128 + signal.SIGHUP))

    def test_it_is_suspended_and_comes_back_at_the_new_size(self):
        # This shell leaves the terminal's modes alone.
        terminal = Terminal(self, "dash", "-i", env={"PS1": "ready>", "ENV": ""})
        terminal.press(f"{SONDE} report --tui {self.write()}\n").shows(r"\? help")
        self.kill_afterwards(int(process_stat(terminal.process.pid)[5]))
        terminal.press(DOWN).chooses("draw")
        terminal.press("\x1a").shows("Stopped")
        self.assert_restored(terminal)
        terminal.resize(70, 30)
        terminal.press("fg\n").wait_until(lambda: "? help" in terminal.lines[29], "the last line")
        terminal.press(DOWN).chooses("grow")
        self.assertGreater(terminal.output.rfind(ENTER_SCREEN), terminal.output.rfind(LEAVE_SCREEN))
        self.assertNotEqual(terminal.modes(), terminal.first_modes)
        terminal.press("q").wait_until(lambda: terminal.output.endswith(b"ready>"), "the prompt")
        self.assert_restored(terminal)

    def test_a_profile_from_a_pipe_leaves_the_keys_to_the_terminal(self):
        terminal = Terminal(self, "sh", "-c", f'cat {self.write()} | "$0" report - --tui', SONDE)
        terminal.chooses("copy")
        terminal.press(DOWN).chooses("draw")
        self.assertEqual(terminal.press("q").status(), 0)
        self.assert_restored(terminal)

    def test_without_a_terminal_it_says_so(self):
        result = self.sonde("report", self.write(), "--tui", status=2)
        self.assertIn("--tui needs a terminal", result.stderr)
        self.assertEqual(result.stdout, "")

        master, slave = os.openpty()
        self.addCleanup(os.close, master)
        with open(slave, "w") as screen:
            result = self.sonde("report", self.write(), "--tui", stdout=screen, status=2)
        self.assertIn("cannot read keys", result.stderr)

    def test_what_cannot_be_shown_is_refused_before_the_screen_opens(self):
        for term, options, cause in (
            ("no-such-type", [], "does not know the terminal type 'no-such-type'"),
            ("dumb", [], "cannot move its cursor"),
            ("", [], "TERM is not set"),
            ("screen", ["--metric", "joules"], "no metric 'joules'"),
            ("screen", ["--function", "prase"], "no function 'prase'"),
            ("screen", ["--view", "leaks"], "unfreed"),
        ):
            command = SONDE, "report", self.write(), "--tui", *options
            terminal = Terminal(self, *command, env={"TERM": term}, stderr=subprocess.PIPE)
            self.assertEqual(terminal.status(), 2)
            self.assertIn(cause, terminal.process.stderr.read())
            self.assertEqual(terminal.output, b"")


if __name__ == "__main__":
    main()
