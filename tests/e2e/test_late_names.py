"""Recordings of stripped programs get their names when they are read."""

import http.server
import re
import shutil
import threading

from harness import TestCase, build, main

LAYOUTS = [], ["-no-pie"], ["-fuse-ld=gold"], ["-fuse-ld=lld"], ["-fuse-ld=mold"], ["-Wl,-z,max-page-size=0x200000"]


class LateNames(TestCase):
    def record_stripped(self, source, *flags, mode="--heap"):
        """Leaves only the recording, and the program's debug file as debug/symbols."""
        self.whole = build(source, "-Wl,--build-id", *flags)[0]
        (self.folder / "debug").mkdir(exist_ok=True)
        self.execute("objcopy", "--only-keep-debug", self.whole, "debug/symbols")
        self.execute("strip", "-o", "app", self.whole)
        recording = self.record([self.folder / "app"], mode)
        (self.folder / "app").unlink()
        return recording

    def folded(self, recording, *options, **environment):
        words = "export", recording.path, "--format", "folded", "-o", "-", *options
        return self.sonde(*words, env=environment).stdout

    def test_a_debug_file_alone_will_do_for_any_linker(self):
        for flags in LAYOUTS:
            with self.subTest(flags):
                recording = self.record_stripped("heap-steps.c", *flags)
                self.assertNotIn("inner", self.folded(recording))
                self.assertIn("main;outer;inner 4000", self.folded(recording, "--debug-dir", "debug"))

    def test_lines_and_inlined_functions_come_and_the_warning_goes(self):
        recording = self.record_stripped("inlined.cpp", mode="--cpu")
        self.assertIn("missing-symbols", recording.warnings)
        report = recording.report(None, "--debug-dir", "debug")
        self.assertIn("mix", report["functions"][0]["name"])
        self.assertTrue(report["functions"][0]["file"].endswith("inlined.cpp"))
        self.assertNotIn("missing-symbols", [warning["id"] for warning in report["warnings"]])
        listing = self.sonde("report", recording.path, "--view", "asm", "--debug-dir", "debug").stdout
        self.assertIn("inlined.cpp", listing)
        self.assertNotIn("app+0x", listing)

    def test_a_sysroot_counts_only_with_the_same_build(self):
        recording = self.record_stripped("heap-steps.c")
        copy = self.folder / "root" / self.folder.relative_to("/") / "app"
        copy.parent.mkdir(parents=True)
        shutil.copy(build("three-loops.c")[0], copy)
        self.assertEqual(self.folded(recording, "--sysroot", "root"), self.folded(recording))
        shutil.copy(self.whole, copy)
        self.assertIn("main;outer;inner 4000", self.folded(recording, "--sysroot", "root"))

    def test_a_sysroots_own_debug_directory(self):
        recording = self.record_stripped("heap-steps.c")
        name = self.build_id()
        place = self.folder / f"root/usr/lib/debug/.build-id/{name[:2]}/{name[2:]}.debug"
        place.parent.mkdir(parents=True)
        shutil.move(self.folder / "debug/symbols", place)
        self.assertIn("main;outer;inner 4000", self.folded(recording, "--sysroot", "root"))

    def build_id(self):
        return re.search(r"Build ID: (\w+)", self.execute("readelf", "-n", self.whole).stdout)[1]

    def test_debuginfod(self):
        recording = self.record_stripped("heap-steps.c")
        files = {f"/buildid/{self.build_id()}/debuginfo": (self.folder / "debug/symbols").read_bytes()}

        class Server(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200 if self.path in files else 404)
                self.end_headers()
                self.wfile.write(files.get(self.path, b""))

            def log_message(self, *_):
                pass

        with http.server.HTTPServer(("127.0.0.1", 0), Server) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            self.addCleanup(server.shutdown)
            url, cache = f"http://127.0.0.1:{server.server_port}", str(self.folder / "cache")
            stacks = self.folded(recording, DEBUGINFOD_URLS=url, DEBUGINFOD_CACHE_PATH=cache, no_proxy="127.0.0.1")
        self.assertIn("main;outer;inner 4000", stacks)


if __name__ == "__main__":
    main()
