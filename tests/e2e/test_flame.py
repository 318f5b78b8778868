"""The flame graph, as a still picture and in Chromium."""

import html
import json
import os
import re
import shutil
import unittest
import xml.etree.ElementTree as xml

from harness import TestCase, build, main

SVG = "{http://www.w3.org/2000/svg}"
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
BROWSER_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --virtual-time-budget=10000 --dump-dom"
).split() + ["--no-sandbox"] * (os.geteuid() == 0)

# Added to the graph after its own script. It acts as a user would and notes what is then drawn.
DRIVER = """
const byId = (id) => document.getElementById(id);
const nameOf = (group) => group.querySelector("title").textContent.split("\\n")[0];
const groups = (selector = "g") => [...byId("frames").querySelectorAll(selector)];
const widthOf = (group) => group.querySelector("rect").getBoundingClientRect().width;
const shares = (name) => groups().filter((group) => nameOf(group) === name)
  .map((group) => Math.round(100 * widthOf(group) / widthOf(groups()[0])));
const click = (element) => element.dispatchEvent(new MouseEvent("click", { bubbles: true }));
const search = (query) => {
  byId("search").value = query;
  byId("search").dispatchEvent(new Event("input"));
  return [byId("matched").textContent, groups(".match").map(nameOf)];
};
const outer = () => groups().find((group) => nameOf(group) === "outer");
const seen = { margin: Math.round(innerWidth - widthOf(groups()[0])), start: shares("inner") };
seen.tooltip = outer().querySelector("title").textContent;
click(outer().querySelector("rect"));
seen.zoomed = [shares("outer"), shares("inner")];
click(byId("reset"));
seen.reset = shares("inner");
seen.text = search("inner");
seen.nested = search("^(inner|outer)$");
seen.unbalanced = search("nothing(");
dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
seen.cleared = [byId("search").value, byId("matched").textContent];
byId("title").textContent = `seen:${JSON.stringify(seen)}`;
"""

TOOLTIPS = """
const titles = [...document.querySelectorAll("#frames g")].map((group) =>
  [group.querySelector("title").textContent, Math.round(group.querySelector("rect").getAttribute("x"))]);
document.getElementById("search").value = "work";
document.getElementById("search").dispatchEvent(new Event("input"));
const seen = { titles, matched: document.getElementById("matched").textContent };
document.getElementById("title").textContent = `seen:${JSON.stringify(seen)}`;
"""


def perf_script(samples):
    """A sample of 1 ms for each (thread, stack from the outermost), in turn."""
    text = []
    for i, (thread, stack) in enumerate(samples):
        text.append(f"app 7/{thread} {1 + i / 1000:.6f}: 1000000 cpu-clock:\n")
        text += [f"\t1000 {name} (/opt/{'libz.so' if name == 'inflate' else 'app'})\n" for name in stack.split(";")[::-1]]
        text.append("\n")
    return "".join(text)


class FlameCase(TestCase):
    def drive(self, script):
        """What a script sees of flame.svg in Chromium."""
        path = self.folder / "flame.svg"
        path.write_text(path.read_text().replace("</svg>", f"<script><![CDATA[{script}]]></script></svg>"))
        profile = f"--user-data-dir={self.folder / 'browser'}"
        page = self.execute(BROWSER, *BROWSER_FLAGS, profile, "--window-size=900,700", path.as_uri()).stdout
        found = re.search(r">seen:(\{.*?)</text>", page)
        self.assertTrue(found, "a script failed")
        return json.loads(html.unescape(found[1]))


class Forms(FlameCase):
    TIMED = perf_script([(7, "main;z"), (8, "run;inflate"), (7, "main"), (7, "main;a"), (7, "main;z")])

    def draw(self, text, *options, status=0):
        (self.folder / "in").write_text(text)
        result = self.sonde("export", "in", "-o", "flame.svg", "--format", "flame", *options, status=status)
        if status != 0:
            return result.stderr
        self.root = xml.parse(self.folder / "flame.svg").getroot()
        self.header = " ".join(self.root.find(f"{SVG}g[@id='header']").itertext())
        frames = self.root.find(f"{SVG}g[@id='frames']")
        self.boxes = [(g.findtext(f"{SVG}title").rsplit(": ", 1)[0], g.find(f"{SVG}rect").attrib) for g in frames]

    def layout(self, units):
        """The name, row, start and width of each frame above the root."""
        base = int(self.boxes[0][1]["y"])
        scale = units / 1180
        return [
            (name, (base - int(box["y"])) // 17, round((float(box["x"]) - 10) * scale), round(float(box["width"]) * scale))
            for name, box in self.boxes[1:]
        ]

    def test_inverted(self):
        self.draw("main;a;leaf 2\nmain;b;leaf 1\nmain 1\n", "--inverted")
        wanted = [("leaf", 1, 0, 3), ("a", 2, 0, 2), ("main", 3, 0, 2), ("b", 2, 2, 1), ("main", 3, 2, 1), ("main", 1, 3, 1)]
        self.assertEqual(self.layout(4), wanted)
        self.assertIn("Inverted", self.header)

    def test_time_ordered(self):
        self.draw(self.TIMED, "--time-ordered")
        first = [("thread 7 (app)", 1, 0, 4), ("main", 2, 0, 4), ("z", 3, 0, 1), ("a", 3, 2, 1), ("z", 3, 3, 1)]
        self.assertEqual(self.layout(5), [*first, ("thread 8 (app)", 1, 4, 1), ("run", 2, 4, 1), ("inflate", 3, 4, 1)])
        self.draw(self.TIMED, "--time-ordered", "--thread", "8")
        self.assertEqual(self.layout(1), [("run", 1, 0, 1), ("inflate", 2, 0, 1)])
        self.assertIn("only thread 8", self.header)

    def test_a_long_recording_is_thinned(self):
        stacks = ["main;early;" + ";".join([name] * 30) for name in "abc"] * 1500 + ["main;late"] * 1500
        self.draw(perf_script((7, stack) for stack in stacks), "--time-ordered")
        self.assertIn("Thinned", self.header)
        self.assertLess((self.folder / "flame.svg").stat().st_size, 4e6)
        self.assertEqual([box for box in self.layout(100) if box[1] == 2], [("early", 2, 0, 75), ("late", 2, 75, 25)])

    def test_what_has_no_order_is_refused(self):
        self.assertIn("only totals", self.draw("a 1\nb 1\n", "--time-ordered", status=2))
        self.assertIn("choose one", self.draw(self.TIMED, "--time-ordered", "--inverted", status=2))
        heap = self.record(build("heap-steps.c"), "--heap").path
        self.assertIn("--view timeline", self.sonde("export", heap, "-o", "flame.svg", "--time-ordered", status=2).stderr)
        self.assertFalse((self.folder / "flame.svg").exists())

    def test_palettes_agree_with_their_legends(self):
        def keys(palette):
            self.draw(self.TIMED, "--palette", palette)
            legend = self.root.find(f".//{SVG}g[@id='legend']").findall(f"{SVG}g")
            texts = {key.find(f"{SVG}rect").get("fill"): key.findtext(f"{SVG}text") for key in legend}
            return {name: texts[box["fill"]] for name, box in self.boxes if name in ("z", "run", "inflate")}

        self.assertEqual(keys("module"), {"z": "app", "run": "app", "inflate": "libz.so"})
        self.assertEqual(keys("metric"), {"z": "more", "run": "under 0.1%", "inflate": "to 20%"})

    def test_titles(self):
        self.draw("f 1\n")
        self.assertEqual(self.root.findtext(f"{SVG}title"), "in")
        self.draw("f 1\n", "--title", "<b> & co")
        self.assertIn("<b> & co", self.header)

    def test_arcs_make_an_estimate(self):
        self.draw("# callgrind format\nevents: Ir\nfn=main\n1 1\ncfn=f\ncalls=1 1\n1 3\nfn=f\n1 3\n")
        self.assertEqual(self.layout(4), [("main", 1, 0, 4), ("f", 2, 0, 3)])
        self.assertIn("An estimate", self.header)

    @unittest.skipUnless(BROWSER, "Chromium is not installed")
    def test_times_in_a_browser(self):
        self.draw(self.TIMED, "--time-ordered", "--thread", "7")
        titles = self.drive(TOOLTIPS)["titles"]
        self.assertEqual([x for _, x in titles], [10, 10, 10, 450, 670])
        self.assertRegex(titles[3][0], r"^a\napp\n1\.00 ms, 25\.0%, from \d")

    @unittest.skipUnless(BROWSER, "Chromium is not installed")
    def test_changes_in_a_browser(self):
        (self.folder / "old").write_text("work;f 1000\nwork;gone 1000\n")
        (self.folder / "new").write_text("work;f 3000\n")
        self.sonde("diff", "old", "new", "-o", "flame.svg")
        seen = self.drive(TOOLTIPS)
        self.assertIn(["f\n1,000 to 3,000, +2,000, +200.0% (+2,000 in itself)", 10], seen["titles"])
        self.assertIn(["gone\n1,000 to 0, -1,000, -100.0% (-1,000 in itself)", 670], seen["titles"])
        self.assertEqual(seen["matched"], "Matched: 2,000 to 3,000, +1,000, +50.0%")


class Flame(FlameCase):
    def setUp(self):
        super().setUp()
        self.record([*build("heap-steps.c"), "]]></script><b>&"], "--heap")
        self.sonde("export", "-o", "flame.svg")
        self.path = self.folder / "flame.svg"

    def test_is_a_picture_without_scripts(self):
        root = xml.parse(self.path).getroot()
        frames = root.find(f"{SVG}g[@id='frames']")
        widths = {g.findtext(f"{SVG}title"): float(g.find(f"{SVG}rect").get("width")) for g in frames}
        self.assertAlmostEqual(widths["outer: 6.00 kB, 30.0%"] / widths["all: 20.0 kB, 100.0%"], 0.3, 2)
        self.assertIn("outer", [text.text for text in frames.iter(f"{SVG}text")])
        self.assertIn("]]></script><b>&", root.findtext(f"{SVG}title"))

    @unittest.skipUnless(BROWSER, "Chromium is not installed")
    def test_zoom_and_search(self):
        seen = self.drive(DRIVER)
        self.assertRegex(seen.pop("tooltip"), r"^outer\nheap-steps\.c:\d+\n6\.00 kB, 30\.0%$")
        wanted = {
            "margin": 21,
            "start": [20, 20],
            "zoomed": [[100], [67]],
            "reset": [20, 20],
            "text": ["Matched: 8.00 kB, 40.0%", ["inner", "inner"]],
            "nested": ["Matched: 10.0 kB, 50.0%", ["inner", "outer", "inner"]],
            "unbalanced": ["Matched: 0 B, 0.0%", []],
            "cleared": ["", ""],
        }
        self.assertEqual(seen, wanted)


if __name__ == "__main__":
    main()
