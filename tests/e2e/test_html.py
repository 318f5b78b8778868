"""The commands that write the viewer as one page. tests/browser tests what the page shows."""

import base64
import gzip
import re
import resource

import harness
from harness import build


def parts_of(html):
    """The page's data by name, decompressed."""
    found = re.findall(r'<script type="application/octet-stream" id="part:([^"]*)">([^<]*)</script>', html)
    return {name: gzip.decompress(base64.b64decode(text, validate=True)) for name, text in found}


class HtmlTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        (self.folder / "old.folded").write_text("main;parse 5\nmain;print 5\n")
        (self.folder / "new.folded").write_text("main;parse 15\nmain;print 5\n")

    def parts(self):
        return parts_of((self.folder / "page.html").read_text())

    def held(self):
        return b"".join(self.parts().values())

    def test_the_ending_or_the_format_names_it(self):
        result = self.sonde("export", "old.folded", "-o", "page.html")
        self.assertIn("format html, metric samples (10)", result.stderr)
        self.assertNotIn("whole run", result.stderr)
        self.assertIn(b'"parse"', self.parts()["functions"])
        piped = self.sonde("export", "-", "--format", "html", "-o", "-", stdin="main;piped 3\n").stdout
        self.assertIn(b'"piped"', parts_of(piped)["functions"])
        self.assertIn("connect-src 'none'", piped)

    def test_names_are_no_markup(self):
        (self.folder / "<b>.folded").write_text("main;</script><img src=x> 5\n")
        self.sonde("export", "<b>.folded", "-o", "page.html")
        html = (self.folder / "page.html").read_text()
        self.assertNotIn("<img src=x>", html)
        self.assertNotIn("<b>.folded", html)
        self.assertIn(b"<img src=x>", self.held())

    def test_source_can_be_left_out(self):
        recording = self.record(build("phases.cpp", f"-I{harness.ROOT}/include"), "--heap").path
        self.sonde("export", recording, "-o", "page.html")
        self.assertIn(b"memset(malloc(500000)", self.parts()["source"])
        self.assertIn(b'"push ', self.parts()["instructions"])
        self.sonde("export", recording, "-o", "page.html", "--no-source")
        self.assertNotIn(b"memset(malloc(500000)", self.held())
        self.assertNotIn(b'"push ', self.held())

    def test_a_file_that_only_an_import_names_stays_out(self):
        (self.folder / "src").mkdir()
        (self.folder / "src/a.c").write_text("private words\n")
        (self.folder / "callgrind.out").write_text(f"events: Ir\nfl={self.folder}/src/a.c\nfn=main\n1 100\n")
        self.sonde("export", "callgrind.out", "-o", "page.html")
        self.assertNotIn(b"private words", self.held())
        self.assertIn(b"--source-dir", self.parts()["source"])
        self.sonde("export", "callgrind.out", "-o", "page.html", "--source-dir", "src")
        self.assertIn(b"private words", self.parts()["source"])

    def test_it_says_that_a_filtered_page_holds_the_whole_run(self):
        recording = self.record(build("phases.cpp", f"-I{harness.ROOT}/include"), "--heap").path
        result = self.sonde("export", recording, "-o", "page.html", "--from", "loaded")
        self.assertIn("holds the whole run", " ".join(result.stderr.split()))
        self.assertIn(b'"from":"loaded"', self.parts()["about"])

    def test_a_comparison(self):
        self.sonde("export", "new.folded", "--baseline", "old.folded", "-o", "page.html")
        exported = self.parts()["comparison-whole-0"]
        self.assertIn(b'"before":10,"after":20', exported)
        (self.folder / "page.html").unlink()
        result = self.sonde("diff", "old.folded", "new.folded", "-o", "page.html", "--fail-above", "5%", status=1)
        self.assertIn("format html", result.stderr)
        self.assertEqual(self.parts()["comparison-whole-0"], exported)

    def test_a_failure_leaves_the_old_file(self):
        (self.folder / "page.html").write_text("old")
        for words, cause in [
            (["export", "old.folded", "--metric", "peak"], "no metric 'peak'"),
            (["export", "old.folded", "--thread", "nobody"], "no thread matches"),
            (["export", "old.folded", "--baseline", "missing"], "missing"),
            (["export", "old.folded", "--baseline", "page.html"], "page.html"),
            (["export", "old.folded", "--view", "flat"], "not for --format html"),
            (["export", "old.folded", "--no-source", "--format", "folded"], "--no-source is for --format html"),
            (["diff", "old.folded", "-"], "standard input"),
            (["diff", "--old", "old.folded", "new.folded", "--new", "new.folded"], "equally many runs"),
        ]:
            self.assertIn(cause, self.sonde(*words, "-o", "page.html", status=2).stderr)

        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))

        result = self.sonde("export", "old.folded", "-o", "page.html", status=2, preexec_fn=limit)
        self.assertIn("too large", result.stderr)
        self.assertEqual((self.folder / "page.html").read_text(), "old")
        self.assertEqual(len(list(self.folder.iterdir())), 3)


if __name__ == "__main__":
    harness.main()
