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


class Flame(TestCase):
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
        self.path.write_text(self.path.read_text().replace("</svg>", f"<script><![CDATA[{DRIVER}]]></script></svg>"))
        profile = f"--user-data-dir={self.folder / 'browser'}"
        page = self.execute(BROWSER, *BROWSER_FLAGS, profile, "--window-size=900,700", self.path.as_uri()).stdout
        found = re.search(r">seen:(\{.*?)</text>", page)
        self.assertTrue(found, "a script failed")
        seen = json.loads(html.unescape(found[1]))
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
