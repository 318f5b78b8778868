"""docs/json.md has every key that a command prints, and no other."""

import json
import re

from fixtures import newest
from harness import ROOT, TestCase, main

COMMANDS = {"Diff": "diff", "Stat": "stat", "Doctor": "doctor"}  # Other headings are of `report`.


def read_page():
    """For each command and shape, its keys, each with the shapes that it links to."""
    kinds, kind, is_shape = {}, None, False
    for line in (ROOT / "docs/json.md").read_text().splitlines():
        if line.startswith("## "):
            kind, is_shape = COMMANDS.get(line[3:], "report"), line == "## Shapes"
        elif line.startswith("### ") and is_shape:
            kind = line[4:].lower()
        elif line.startswith("| `"):
            keys, value = line[2:].split(" | ", 1)
            for key in re.findall(r"`([\w.]+)`", keys):
                kinds.setdefault(kind, {})[tuple(key.split("."))] = re.findall(r"\]\(#(\w+)\)", value)
    return kinds


KINDS = read_page()


class Keys(TestCase):
    def setUp(self):
        super().setUp()
        self.seen, self.unknown = set(), set()

    def walk(self, value, places, path):
        """`places` are where the page describes the value: pairs of a kind and a key within it."""
        if isinstance(value, list):
            for item in value:
                self.walk(item, places, path)
        if not isinstance(value, dict):
            return
        shapes = [(shape, ()) for kind, key in places for shape in KINDS[kind].get(key, []) if shape in KINDS]
        for name, inner in value.items():
            found = [
                (kind, key)
                for kind, outer in places + shapes
                for key in KINDS[kind]
                if key[: len(outer)] == outer and len(key) > len(outer)
                if key[len(outer)] == name or key[len(outer)].isupper()
                for key in [key[: len(outer) + 1]]
            ]
            listed = {(kind, key) for kind, key in found if key in KINDS[kind]}
            self.seen |= listed
            if not listed:
                self.unknown.add(f"{path}.{name}")
            self.walk(inner, list(set(found)), f"{path}.{name}")

    def ask(self, command, *arguments):
        """False if the command refuses."""
        result = self.sonde(command, "--json", *arguments, status=None)
        if result.returncode == 2:
            return False
        self.walk(json.loads(result.stderr if command == "stat" else result.stdout), [(command, ())], command)
        return True

    def ask_for_reports(self):
        refusal = self.sonde("report", "--view", "?", *newest("cpu"), status=2).stderr
        views = re.findall(r"[\w-]+", refusal.split("There are:")[1].split(".")[0])
        self.assertIn("leaks", views)
        modes = "heap", "rotated", "wall", "count", "check"
        for view in views:
            flags = ["--function", "work"] if view == "function" else []
            self.assertTrue(any([self.ask("report", "--view", view, *flags, *newest(mode)) for mode in modes]), view)
        (self.folder / "leaks.supp").write_text("leak:lose\n")
        for flags in "--suppressions leaks.supp", "--view timeline --time-unit B":
            self.assertTrue(self.ask("report", *flags.split(), *newest("heap")))
        for name in "massif.out", "callgrind.out", "out.pb.gz":
            self.sonde("export", "-o", name, *newest("heap"))
            self.assertTrue(self.ask("report", "--view", "graph", name))

    def test_what_is_printed(self):
        self.ask_for_reports()
        self.assertTrue(self.ask("diff", "--fail-above", "5%", "--metric", "peak", *newest("heap"), *newest("pages")))
        self.assertTrue(self.ask("diff", "--metric", "calls", *newest("count"), *newest("count")))
        self.assertTrue(self.ask("stat", "-r", "2", "--", "false"))
        self.assertTrue(self.ask("stat", "--duration", "10ms", "-p", self.start("sleep", "60").pid))
        self.assertTrue(self.ask("doctor"))
        self.assertEqual(sorted(self.unknown), [], "these are not in docs/json.md")
        documented = {(kind, key) for kind in KINDS for key in KINDS[kind]}
        # These need two different builds, so the next test has to vouch for them.
        unmet = [(kind, key) for kind, key in documented - self.seen if not {"unpaired", "old_name"} & set(key)]
        self.assertEqual(sorted(unmet), [], "these were never printed")

    def test_what_the_code_can_print(self):
        """Also finds a key that is printed only for input which the other test lacks."""
        names = {name for keys in KINDS.values() for key in keys for name in key} | {"unfreed"}  # A KIND.
        pattern = re.compile(r"""[{ (n]\\?"(\w+)\\?": [{["\\]|(?:json_key|view_key)\(\s*"(\w+)"|add_array\(out, "(\w+)\"""")
        printed = set()
        for path in (*(ROOT / "src/render").rglob("*.cpp"), *(ROOT / "src/cli").rglob("*.cpp")):
            if path.parent.name != "export":
                printed |= {"".join(groups) for groups in pattern.findall(path.read_text())}
        self.assertLessEqual({"unpaired", "cause", "old_name", "verdict"}, printed)
        self.assertEqual(sorted(printed - names), [], "these are not in docs/json.md")


if __name__ == "__main__":
    main()
