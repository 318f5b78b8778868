"""The manual is true: its links lead somewhere, its commands exist, and its examples run."""

import collections
import functools
import json
import re
import shlex
import subprocess
from pathlib import Path

import harness
from harness import ROOT, SONDE

README = ROOT / "README.md"
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
# Sonde's name where a command starts: at a line's start, or after a prompt, an operator or a key.
COMMAND = re.compile(r"(?:^ *|[$|&;:] +|\bsudo |ExecStart=)(?:[\w./]*/)?(sonde(?:-valgrind)?)(?= +[^ #]|$)(.*)")
OPTION = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*")
# The help lists every value of these.
CHOICES = "--view", "--format", "--group", "--palette", "--sampler"


def prose(text):
    return FENCED.sub("", text)


def links(text):
    """The relative links' paths and anchors. Either can be empty."""
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(text)))
    return [target.partition("#")[::2] for target in targets if not re.match(r"\w+:", target)]


def anchors(text):
    """The headings' ids, as GitHub makes them."""
    seen = collections.Counter()
    for heading in re.findall(r"^#+ (.*)$", prose(text), re.M):
        name = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{name}-{seen[name]}" if seen[name] else name
        seen[name] += 1


def command_lines(text):
    """The words of each of Sonde's commands in a page's code, in blocks and in line."""
    lines = [" ".join(span.split()).replace(r"\|", "|") for span in re.findall(r"`([^`]+)`", prose(text))]
    for _, block in FENCED.findall(text):
        joined = block.replace("\\\n", " ")
        # In a session, the rest is output, and a command that Sonde refuses is a mistake on purpose.
        typed = re.findall(r"^\$ (.*)$(?!\nsonde: )", joined, re.M)
        lines += typed if joined.startswith("$ ") else joined.splitlines()
    for line in lines:
        while found := COMMAND.search(line):
            own = re.match(r"[^|&;>#]*", found[2])[0]
            yield [found[1], *own.split()]
            line = found[2][len(own) :]


@functools.cache
def help_text(program, *words):
    command = [SONDE.with_name(program), *words, "--help"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def listed_options(text):
    """Those that start a line of the help, and not those that it only mentions."""
    heads = re.findall(r"^ +(-\S+(?:,? +-\S+)*)", text, re.M)
    return {option for head in heads for option in OPTION.findall(head)}


def unknown_words(words):
    """The command, options and choices in a command line that its help does not list."""
    program, *words = words
    if program == "sonde-valgrind":
        text = help_text(program, *(word for word in words if word.startswith("--tool=")))
    elif not words or words[0].startswith("-"):
        text = help_text(program)
    elif words[0].isupper():  # A placeholder.
        return []
    elif re.search(rf"^ +{re.escape(words[0])}  ", help_text(program), re.M):
        text = help_text(program, words[0])
    else:
        return words[:1]

    own = words[: words.index("--")] if "--" in words else words
    known = listed_options(text) | {"--help"}
    unknown = [found[0] for word in own if (found := OPTION.match(word.lstrip("[("))) and found[0] not in known]
    choices = [value for option, value in zip(own, own[1:]) if option in CHOICES and value.islower()]
    return unknown + [value for value in choices if value not in re.findall(r"[\w-]+", text)]


class Links(harness.TestCase):
    maxDiff = None

    def test_every_link_and_anchor_resolves(self):
        broken = []
        for page in PAGES:
            for path, anchor in links(page.read_text()):
                target = page.parent / path if path else page
                if not target.exists() or anchor and anchor not in anchors(target.read_text()):
                    broken.append(f"{page.name}: {path}#{anchor}")
        self.assertEqual(broken, [])

    def test_the_readme_leads_to_every_page_and_picture(self):
        reached, waiting = {README}, [README]
        while waiting:
            page = waiting.pop()
            found = {(page.parent / path).resolve() for path, _ in links(page.read_text()) if path}
            waiting += (found - reached).intersection(PAGES)
            reached |= found
        files = {*PAGES, *filter(Path.is_file, ROOT.glob("docs/**/*"))}
        self.assertEqual(files - reached, set())

    def test_the_pages_that_the_code_names_exist(self):
        folders = "src", "include", "viewer/src", "cmake", "scripts", "bench", "examples"
        missing = []
        for file in filter(Path.is_file, (file for folder in folders for file in (ROOT / folder).rglob("*"))):
            named = re.findall(r"(?<![\w/])docs/[\w-]+\.md", file.read_text(errors="replace"))
            missing += [f"{file.relative_to(ROOT)}: {name}" for name in named if not (ROOT / name).exists()]
        self.assertEqual(missing, [])


class Commands(harness.TestCase):
    maxDiff = None

    def test_every_command_and_option_exists(self):
        lines = [(page, words) for page in PAGES for words in command_lines(page.read_text())]
        self.assertGreater(len(lines), 200)
        wrong = [f"{page.name}: {bad} in {' '.join(words)}" for page, words in lines if (bad := unknown_words(words))]
        self.assertEqual(wrong, [])

    def test_a_wrong_command_option_or_view_would_be_noticed(self):
        page = (
            "Run `sonde recrod`, or `sonde report\n--view flats`.\n"
            "```\nperf script | sonde report - --heap && sonde count -Z -- ./app --any  # --comment\n"
            "sonde-valgrind --tool=massif --track-origin=yes ./app\n```\n"
        )
        found = [word for words in command_lines(page) for word in unknown_words(words)]
        self.assertEqual(found, ["recrod", "flats", "--heap", "-Z", "--track-origin"])


class Questions(harness.TestCase):
    """Runs each `console` block of a page. Its figures vary, but the lines that it names must not."""

    # A finding gives 1, and a hung program 143. These are the statuses of a command that did not work.
    STOP_ON_FAILURE = "trap 'case $? in 2 | 125 | 126 | 127) exit 1 ;; esac' ERR"

    def follow(self, name):
        (self.folder / "examples").symlink_to(ROOT / "examples")
        text = (ROOT / "docs" / name).read_text()
        blocks = [block for language, block in FENCED.findall(text) if language == "console"]
        places = functools.partial(re.findall, r"\b\w+\.cpp:\d+")
        self.assertTrue(places("".join(blocks)))
        for block in blocks:
            script = [f'PATH={shlex.quote(str(SONDE.parent))}:"$PATH"', self.STOP_ON_FAILURE]
            script += [*re.findall(r"^\$ (.*)$", block, re.M), "true"]
            result = self.execute("bash", "-c", "\n".join(script), stderr=subprocess.STDOUT, status=None)
            self.assertEqual(result.returncode, 0, result.stdout)
            self.assertEqual(set(places(block)) - set(places(result.stdout)), set(), result.stdout)

    def test_slow(self):
        self.follow("slow.md")

    def test_big(self):
        self.follow("high-peak.md")

    def test_leaking(self):
        findings = json.loads(self.sonde("doctor", "--json").stdout)["findings"]
        if {finding["subject"]: finding["verdict"] for finding in findings}["ptrace"] != "ok":
            self.skipTest("this user may not attach to a process")
        self.follow("leaks.md")

    def test_stuck(self):
        self.follow("stuck.md")

    def test_corrupt(self):
        self.follow("corrupt.md")

    def test_regressed(self):
        self.follow("regressed.md")


if __name__ == "__main__":
    harness.main()
