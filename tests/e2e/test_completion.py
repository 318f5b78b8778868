"""Completion in the real bash, zsh and fish."""

import re
import shlex
import shutil

from harness import SONDE, TestCase, main
from help_pages import PATH, commands, flags_of, start_of, topics
from pseudo_terminal import Terminal

# In both, Ctrl-T inserts every match, and Ctrl-N adds the line to a file and clears it.
BASH_START = r"""
PS1='ready '
eval "$(sonde completion bash)"
bind '"\C-t": insert-completions'
bind -x '"\C-n": printf "%s\n" "$READLINE_LINE" >>~/lines; READLINE_LINE='
"""
ZSH_START = r"""
PS1='ready '
fpath=(~/functions $fpath)
autoload -U compinit && compinit -uD
bindkey -e
zle -C every complete-word _generic
zstyle ':completion:every::::' completer _all_matches _complete
zstyle ':completion:every:*' insert true
keep() { print -r -- $BUFFER >>~/lines; BUFFER= }
zle -N keep
bindkey '^T' every '^N' keep
"""


class Cases:
    """What all the shells do. `matches(line)` gives the words that can end the line."""

    def setUp(self):
        super().setUp()
        self.home = self.folder / "home"
        self.here = self.folder / "here"
        (self.here / "folder").mkdir(parents=True)
        self.home.mkdir()
        for name in "first.sonde", "full name.sonde":
            (self.here / name).touch()
        shutil.copy(shutil.which("true"), self.here / "program")
        folders = {f"XDG_{kind}_HOME": str(self.home) for kind in ("CONFIG", "DATA", "CACHE")}
        self.env = {"PATH": PATH, "HOME": str(self.home), "ZDOTDIR": str(self.home), **folders}

    def offered(self, line):
        """The matches, without what they share with the line before a sign, or what ends them."""
        words = (word.rstrip("/=,") for word in self.matches(line))
        return {re.sub(r"^--[\w-]+=|^.*,", "", word).removeprefix("./") for word in words}

    def test_commands(self):
        self.assertEqual(self.offered("sonde "), set(commands()))
        self.assertEqual(self.offered("sonde re"), {"record", "report"})
        self.assertEqual(self.offered("sonde --"), {"--help", "--version"})
        self.assertEqual(self.offered("sonde help "), set(topics()))

    def test_every_flag(self):
        for topic in topics():
            with self.subTest(topic):
                self.assertEqual(self.offered(f"{start_of(topic)} -"), flags_of(topic))

    def test_values(self):
        files = {"first.sonde", "full name.sonde", "folder"}
        for line, wanted in {
            "sonde record --sampler ": {"perf", "timer"},
            "sonde record --sampler=t": {"timer"},
            "sonde record -o out --sam": {"--sampler"},
            "sonde record -qo out --sam": {"--sampler"},
            "sonde record --output=out --sam": {"--sampler"},
            "sonde record -o f": files,
            "sonde record --output=fi": {"first.sonde"},
            "sonde stat -e cycles:u -e cycles,page-": {"page-faults"},
            "sonde check --leak-check=": {"no", "summary", "full"},
            "sonde check --track-origins=": {"yes", "no"},
            "sonde check --track-origins --show-leak-kinds definite,po": {"possible"},
            "sonde report f": files,
            "sonde report first.sonde --view li": {"lines", "lifetimes"},
            "sonde report --metric alloc": {"allocations", "allocated"},
            "sonde report --debug-dir f": {"folder"},
            "sonde export --format graph-": {"graph-png", "graph-svg"},
            "sonde diff first.sonde --format mark": {"markdown"},
            "sonde completion ": {"bash", "zsh", "fish"},
            "sonde stacks fir": {"first.sonde"},
            "sonde-valgrind --tool=ca": {"callgrind", "cachegrind"},
            "sonde-valgrind --tool=massif --massif-out-file=fi": {"first.sonde"},
        }.items():
            with self.subTest(line):
                offered = self.offered(line)
                self.assertEqual(offered & wanted if line.startswith("sonde stacks") else offered, wanted)

    def test_process_ids(self):
        pid = str(self.start_program("sh", "-c", "echo; exec cat").pid)
        self.assertIn(pid, self.offered(f"sonde record -p {pid[:-1]}"))

    def test_the_program(self):
        for start in "sonde record --", "sonde record -o out", "sonde check --track-origins", "sonde-valgrind -q":
            with self.subTest(start):
                self.assertEqual(self.offered(f"{start} sonde-va"), {"sonde-valgrind"})
                self.assertEqual(self.offered(f"{start} ./pr"), {"program"})
                self.assertEqual(self.offered(f"{start} ./program fi"), {"first.sonde"})
                self.assertLessEqual(self.offered(f"{start} ./program --he"), {"--he"})

    def test_the_programs_own_completion(self):
        for start in "sonde record --cpu --", "sonde stat --repeat=3":
            with self.subTest(start):
                self.assertEqual(self.offered(f"{start} sonde export --format fol"), {"folded"})
                self.assertEqual(self.offered(f"{start} sonde report --edge"), {"--edge-threshold"})


class Typed(Cases):
    """For a shell that completes only at its prompt."""

    def open_shell(self, *command):
        self.lines = self.home / "lines"
        self.lines.touch()
        self.terminal = Terminal(self, *command, env=self.env, cwd=self.here, width=200)
        self.terminal.shows("^ready")

    def matches(self, line):
        self.lines.write_text("")
        self.terminal.press(line, "\x14\x0e")
        self.terminal.wait_until(lambda: self.lines.read_text().endswith("\n"), line)
        self.assertNotRegex(self.terminal.text, r"_sonde|_arguments|bash:")
        return shlex.split(self.lines.read_text())[line.count(" ") :]


class BashTest(Typed, TestCase):
    package = ". /usr/share/bash-completion/bash_completion"

    def setUp(self):
        super().setUp()
        (self.home / "start").write_text(self.package + BASH_START)
        self.open_shell("bash", "--rcfile", self.home / "start", "-i")


class PlainBashTest(BashTest):
    package = ""
    test_the_programs_own_completion = None  # That is the package's work.


class ZshTest(Typed, TestCase):
    def setUp(self):
        super().setUp()
        (self.home / "functions").mkdir()
        (self.home / "functions/_sonde").write_text(self.sonde("completion", "zsh").stdout)
        (self.home / ".zshrc").write_text(ZSH_START)
        self.open_shell("zsh", "--no-globalrcs", "-i")

    def test_descriptions(self):
        self.terminal.press("sonde record --no-\t").shows("--no-source +-- Keep no source code")


class FishTest(Cases, TestCase):
    def described(self, line):
        script = f"{shlex.quote(str(SONDE))} completion fish | source; complete -C $argv[1]"
        result = self.execute("fish", "--no-config", "-c", script, line, env=self.env, cwd=self.here)
        self.assertEqual(result.stderr, "")
        return result.stdout.splitlines()

    def matches(self, line):
        # fish also offers what merely holds the typed letters.
        words = (match.split("\t")[0] for match in self.described(line))
        return [word for word in words if word.startswith(line.split(" ")[-1])]

    def test_descriptions(self):
        self.assertIn("--no-source\tKeep no source code in the recording", self.described("sonde record --no-"))


if __name__ == "__main__":
    main()
