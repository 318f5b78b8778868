"""--version, the help, the man pages, and what Sonde says to a mistyped word."""

import http.server
import re
import shlex
import shutil
import signal
import threading

from harness import ROOT, SONDE, TIMEOUT, TestCase, build, main
from help_pages import PATH, VALGRIND, commands, examples_of, flags_of, help_of, start_of, topics
from pseudo_terminal import Terminal


class HelpTest(TestCase):
    def test_version(self):
        version = re.search(r"project\(sonde VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
        self.assertEqual(self.sonde("--version").stdout, f"sonde {version}\n")

    def test_every_way_to_ask(self):
        self.assertLessEqual({"record", "check", "report", "push", "doctor", "completion"}, set(commands()))
        for words in ["--help"], ["-h"]:
            self.assertEqual(self.sonde(*words).stdout, help_of())
        bare = self.sonde(status=2)
        self.assertEqual((bare.stdout, bare.stderr), ("", help_of()))
        for command in commands():
            self.assertTrue(help_of(command).startswith(f"Usage: sonde {command} "))
            for words in [command, "--help"], [command, "--wrong", "-h"], ["--help", command]:
                self.assertEqual(self.sonde(*words).stdout, help_of(command))

    def test_it_fits_the_terminal(self):
        for topic in None, *topics():
            self.assertLessEqual(max(map(len, help_of(topic).splitlines())), 80, topic)
            self.assertNotRegex(help_of(topic), r"(?m)\x1b|[^.]\.\.[^./]| $")  # No colour, and nothing cut.
        for width, widest in (90, 90), (200, 100):
            terminal = Terminal(self, SONDE, "record", "--help", width=width, height=200)
            self.assertEqual(terminal.status(), 0)
            self.assertIn(max(map(len, terminal.lines)), range(widest - 9, widest + 1))

    def test_it_has_every_flag_that_the_source_defines(self):
        source = "".join(file.read_text() for file in (ROOT / "src/cli/flags").glob("*.cpp"))
        names = re.findall(r'[(,]\s*"(--?\w[\w,-]*)"[,)]\s*[^\s"]?', re.sub(r'\{"\w*", "-.*', "", source))
        defined = {name for names in names for name in names.split(",")}
        shown = set().union(*map(flags_of, [None, *topics()]))
        self.assertGreater(len(defined), 90)
        self.assertEqual(defined - shown, set())
        table = (ROOT / "src/cli/check/honoured_options.cpp").read_text()
        for tools, name in re.findall(r'^    \{([^,"]*tools[^,"]*), "([\w-]+)"', table, re.M):
            self.assertIn(f"--{name}", flags_of("valgrind"))
            self.assertEqual(f"--{name}" in flags_of("check"), bool(re.search("memcheck|::all", tools)), name)

    def test_valgrinds_options_take_every_word_that_is_offered(self):
        table = self.sonde("completion", "bash").stdout.split("  sonde-valgrind)")[1]
        offers = dict(re.findall(r"\[(--[\w-]+)\]='joined (?:word|list) (.*)'", table))
        self.assertGreater(len(offers), 30)
        for tool in offers.pop("--tool").split():
            flags = re.findall(r"^  (--[\w-]+)=", self.execute(VALGRIND, f"--tool={tool}", "-h").stdout, re.M)
            words = [f"{flag}={word}" for flag in flags for word in offers.get(flag, "").split()]
            self.execute(VALGRIND, f"--tool={tool}", *words, "-h")

    def test_the_programs_own_flags_are_left_to_it(self):
        words = "--help", "--version", "--cpuu", "-heap", "-o", "--", "-h"
        for start in "record -q", "record -q --", "count -q", "check -q", "stat", "stacks -q --after 1m":
            with self.subTest(start):
                result = self.sonde(*start.split(), "printf", "%s ", *words)
                self.assertEqual(result.stdout.split(), list(words))
        self.assertEqual(self.execute(VALGRIND, "-q", "printf", "%s ", *words).stdout.split(), list(words))


class AcceptingServer(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "application/proto")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


class ExampleTest(TestCase):
    def make_what_they_name(self):
        shutil.copy(build("example-app.c")[0], self.folder / "app")
        (self.folder / "app.supp").touch()
        self.sonde("record", "-q", "-o", "app.sonde", "./app", "+")
        for name in "old.sonde", "new.sonde", "old/1.sonde", "new/1.sonde", "recordings/1.sonde":
            (self.folder / name).parent.mkdir(exist_ok=True)
            shutil.copy(self.folder / "app.sonde", self.folder / name)
        self.sonde("export", "-o", "callgrind.out.1234")
        self.execute("gdb", "-batch", "-nx", "-ex", "break parse", "-ex", "run", "-ex", "gcore core", "./app")

    def start_server(self):
        server = http.server.HTTPServer(("127.0.0.1", 0), AcceptingServer)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    def run_example(self, line, env):
        words = shlex.split(line)
        if words[:2] == ["sonde", "view"]:
            viewer = self.start(*words, env=env)
            self.assertIn("http://127.0.0.1:", self.next_line(viewer))
            viewer.send_signal(signal.SIGINT)
            self.assertEqual(viewer.wait(TIMEOUT), 0)
        elif "--tui" in words:
            terminal = Terminal(self, *words, env=env)
            terminal.shows("parse")
            self.assertEqual(terminal.press("q").status(), 0)
        elif shell := re.search(r"completion (\w+)", line):
            before = "autoload -U compinit; compinit -uD; " if shell[1] == "zsh" else ""
            self.assertEqual(self.execute(shell[1], "-c", before + line, env=env).stderr, "")
        else:
            self.execute(*words, env=env)

    def test_every_example_works(self):
        self.make_what_they_name()
        stand_ins = {
            r"-p 1234": f"-p {self.start_program('sh', '-c', 'echo; exec cat').pid}",
            r"https://\S+": self.start_server(),
            r"--port \d+": "--port 0",
            r"(--duration|--interval) \d+s": r"\1 100ms",
        }
        home = str(self.folder)
        env = {"PATH": PATH, "HOME": home, "XDG_STATE_HOME": home, "DISPLAY": "", "WAYLAND_DISPLAY": "", "no_proxy": "*"}
        # Those that read come first, since those that record replace their files.
        for topic in None, *reversed(topics()):
            self.assertTrue(any(start_of(topic or "") in line for line in examples_of(topic)))
            for line in examples_of(topic):
                for pattern, stand_in in stand_ins.items():
                    line = re.sub(pattern, stand_in, line)
                if re.match("sonde (report|view|export)", line):
                    (self.folder / "app.sonde").touch()  # It is then the newest.
                with self.subTest(line):
                    self.run_example(line, env)


class ManPageTest(TestCase):
    def setUp(self):
        super().setUp()
        self.sonde("help", "--man-pages", "man1", env={"SOURCE_DATE_EPOCH": "1700000000"})
        self.pages = {None: "man1/sonde.1", **{topic: f"man1/sonde-{topic}.1" for topic in topics()}}

    def test_they_render_without_warnings(self):
        self.assertEqual({f"man1/{file.name}" for file in self.folder.glob("man1/*")}, set(self.pages.values()))
        lint = self.execute("mandoc", "-Tlint", "-Wwarning", *self.pages.values())
        self.assertEqual(lint.stdout + lint.stderr, "")
        for page in self.pages.values():
            self.assertEqual(self.execute("groff", "-man", "-Tutf8", "-ww", "-z", page).stderr, "")

    def test_they_hold_what_the_help_holds(self):
        every_flag = set().union(*map(flags_of, self.pages))
        for topic, page in self.pages.items():
            with self.subTest(page):
                text = re.sub(".\b", "", self.execute("mandoc", "-Tascii", "-Owidth=100", page).stdout)
                self.assertRegex(
                    " ".join(re.findall(r"^[A-Z][A-Z ]+$", text, re.M)),
                    "^NAME SYNOPSIS DESCRIPTION (COMMANDS )?OPTIONS EXIT STATUS (ENVIRONMENT )?FILES EXAMPLES SEE ALSO$",
                )
                self.assertIn("2023-11-14", text)
                options = text[text.index("\nOPTIONS") : text.index("\nEXIT STATUS")]
                for flag in flags_of(topic):
                    self.assertRegex(options, rf"(?m)^ {{7}}(\S+, )*{flag}(?![\w-])")
                for example in examples_of(topic):
                    self.assertIn(example, text)
                self.assertEqual(set(re.findall(r"(?<![\w-])--[\w-]+(?![\w:-])", text)) - every_flag, set())
                for name in re.findall(r"(sonde[\w-]*)\(1\)", text):
                    self.assertIn(f"man1/{name}.1", self.pages.values())

    def test_the_manual_has_the_same_commands_and_variables(self):
        manual = (ROOT / "docs/commands.md").read_text()
        for topic in topics():
            self.assertIn(f"`{start_of(topic)}", manual)
        section = (self.folder / "man1/sonde.1").read_text().split(".SH ENVIRONMENT")[1].split(".SH")[0]
        names = ", ".join(re.findall(r"^\.TP\n\\fB(.*)\\fR", section, re.M)).split(", ")
        self.assertIn("PAGER", names)
        for name in names:
            self.assertIn(f"`{name}`", manual)


class MistakeTest(TestCase):
    def test_it_says_what_was_meant(self):
        (self.folder / "in.folded").write_text("main;parse 5\n")
        shutil.copy(shutil.which("true"), self.folder / "app")
        files = sorted(self.folder.iterdir())
        for words, wanted in {
            "recrod touch ran": "no command 'recrod'. Did you mean record?",
            "help reprot": "Did you mean report",
            "./app": "sonde record -- ./app",
            "app": "sonde record -- ./app",
            "in.folded": "sonde report in.folded",
            "flamegraph": "sonde export -o flame.svg",
            "version": "--version?",
            "--verison": "Did you mean --version?",
            "--cpu record touch ran": "a command must come first, not '--cpu'. It is for the command record.",
            "record --cpuu touch ran": "record has no option '--cpuu'. Did you mean --cpu?",
            "record --sampelr=perf -- touch ran": "Did you mean --sampler",
            "record --dur 1s touch ran": "Did you mean --duration",
            "record -heap touch ran": "Did you mean --heap?",
            "record -output x touch ran": "Did you mean --output?",
            "record -f 99 touch ran": "Did you mean -F?",
            "record -qz touch ran": "no option '-qz'",
            "record -g touch ran": "Stacks are always recorded",
            "record --cache touch ran": "It is for the command count",
            "record -o -- touch ran": "--output needs a value: FILE",
            "record -o --cpu touch ran": "--output needs a value",
            "record -o a -o b touch ran": "--output can be given only once",
            "record -F fast touch ran": "--frequency takes a number from 1 to 100,000, not 'fast'",
            "record --sampler pref touch ran": "--sampler takes perf or timer, not 'pref'. Did you mean perf?",
            "record -e page-fault touch ran": "Did you mean page-faults",
            "check --leak-chek=full touch ran": "Did you mean --leak-check",
            "check --leak-check=ful touch ran": "Did you mean full?",
            "check --show-leak-kinds=definite,posible touch ran": "Did you mean possible?",
            "check --tool=massif touch ran": "sonde-valgrind --tool=massif",
            "check --tool=drd touch ran": "no tool 'drd'",
            "report in.folded --veiw flat": "Did you mean --view?",
            "report in.folded --view flta": "Did you mean flat?",
            "report in.folded --metric smaples": "Did you mean samples?",
            "report in.folded --group modlue": "Did you mean module?",
            "export in.folded -o out --format falme": "Did you mean flame?",
            "export in.folded -o out.svg --palette orgin": "Did you mean origin?",
            "diff in.folded in.folded --format markdwon": "Did you mean markdown?",
            "completion bsah": "Did you mean bash",
            "completion": "bash, zsh or fish",
        }.items():
            with self.subTest(words):
                result = self.sonde(*words.split(), status=2)
                self.assertIn(wanted, result.stderr)
                self.assertEqual((result.stdout, sorted(self.folder.iterdir())), ("", files))

    def test_sonde_valgrind_does_too(self):
        for word, wanted in {
            "--tool=masif": "Did you mean massif?",
            "--tol=massif": "Did you mean --tool",
            "--quite": "Did you mean --quiet",
            "--track-origins": "the form --track-origins=VALUE",
            "--track-origin": "Did you mean --track-origins",
            "--leak-check=summry": "Did you mean summary?",
        }.items():
            with self.subTest(word):
                self.assertIn(wanted, self.execute(VALGRIND, word, "true", status=1).stderr)

    def test_a_word_stays_text(self):
        for words in ["\x1b[2J"], ["record", "--\x1b[2J"], ["report", "--view", "\x1b[2J"]:
            self.assertIn(r"\x1b[2J", self.sonde(*words, status=2).stderr)
        for words in [""], ["-"], ["--"], ["record", "---"], ["record", "--=x"], ["doctor", "extra"]:
            self.assertIn("--help`.", self.sonde(*words, status=2).stderr)


if __name__ == "__main__":
    main()
