"""Whom `sonde view` answers, which files it shows, and how it starts, follows and ends."""

import base64
import hashlib
import os
import re
import shutil
import signal
import socket
from pathlib import Path
from urllib.parse import urlsplit

import harness
from harness import build, wait_until
from viewer_client import Server, rows_of

SECRET = "a line that must stay on this machine"


class Guards(harness.TestCase):
    def setUp(self):
        super().setUp()
        (self.folder / "in").write_text("main;parse 5\n")
        self.server = Server(self, "in")

    def test_it_listens_only_on_loopback(self):
        rows = [line.split() for name in ("tcp", "tcp6") if (table := Path("/proc/net", name)).exists() for line in table.read_text().splitlines()]
        listening = [row[1] for row in rows if row[1].endswith(f":{self.server.port:04X}") and row[3] == "0A"]
        self.assertEqual(listening, [f"0100007F:{self.server.port:04X}"])

    def test_the_token(self):
        token = self.server.token
        self.assertRegex(token, "^[0-9a-f]{32}$")
        self.assertNotEqual(Server(self, "in").token, token)
        near = token[:-1] + ("1" if token[-1] == "0" else "0")
        for path in "/", "/api/about", "//api/about", f"/{near}/", f"/{token[:-1]}/", f"/{token}0/api/about", f"/api/about?token={token}":
            response = self.server.request(path)
            self.assertEqual(response.status, 403, path)
            self.assertNotIn(token, f"{response.headers}{response.body}")
        self.assertEqual(self.server.request(f"/{token}").headers["Location"], f"/{token}/")

    def test_the_host(self):
        for host in "localhost", "localhost:8000", "127.0.0.1:1", "[::1]:8000":
            self.assertEqual(self.server.request("api/about", headers={"Host": host}).status, 200, host)
        for host in "", "other.invalid", f"other.invalid:{self.server.port}", "localhost.invalid", "127.0.0.1.invalid:80", "localhost:80@other.invalid":
            self.assertEqual(self.server.request("api/about", headers={"Host": host}).status, 403, host)

    def test_headers(self):
        for path in "", "api/about", "api/tree?metric=none", "missing", "/":
            headers = self.server.request(path, headers={"Accept-Encoding": "gzip, br"}).headers
            self.assertEqual((headers["Referrer-Policy"], headers["X-Content-Type-Options"]), ("no-referrer", "nosniff"))
            self.assertRegex(headers["Content-Security-Policy"], "^default-src 'none';.*frame-ancestors 'none'")
            self.assertNotIn("Content-Encoding", headers)
            self.assertNotIn("Access-Control-Allow-Origin", headers)

    def test_the_page_runs_only_its_own_script(self):
        page = self.server.request("")
        policy = page.headers["Content-Security-Policy"]
        for tag in "script", "style":
            (text,) = re.findall(f"<{tag}>(.*?)</{tag}>".encode(), page.body, re.S)
            self.assertIn(f"{tag}-src 'sha256-{base64.b64encode(hashlib.sha256(text).digest()).decode()}';", policy)
        self.assertNotIn("unsafe", policy)
        for library in b"preact", b"uplot", b"d3-hierarchy", b"@dagrejs/dagre":
            self.assertRegex(page.body, rb"\n%s\n\n(.*\n){0,3}Copyright" % library)

    def test_no_request_names_a_file(self):
        for path in "in", "../in", "%2e%2e/in", "api/../in", "api/", f".{self.folder}/in", "api/about/in":
            self.assertEqual(self.server.request(path).status, 404, path)
        self.assertIn("no parameter 'file'", self.server.refusal("listing", function=0, file=self.folder / "in"))

    def test_methods(self):
        for method, path, allowed in ("POST", "api/tree", "GET"), ("DELETE", "", "GET"), ("GET", "api/refresh", "POST"):
            response = self.server.request(path, method)
            self.assertEqual((response.status, response.headers["Allow"]), (405, allowed))

    def test_bad_queries(self):
        for topic, query, cause in (
            ("tree", {"metric": "peak"}, "no metric 'peak'"),
            ("tree", {"metric": ["a", "b"]}, "more than once"),
            ("graph", {"thread": "main,7"}, "no thread matches"),
            ("overview", {"from": "1s"}, "has no times"),
            ("functions", {"focus": "prase"}, "matches no function"),
            ("functions", {"group": "class"}, "function, line, file or module"),
            ("functions", {"own_code": "yes"}, "takes 1 or 0"),
            ("listing", {}, "one of the 2 functions"),
            ("assembly", {"function": 2}, "one of the 2 functions"),
            ("listing", {"function": -1}, "whole number"),
            ("listing", {"function": 2**32}, "whole number"),
            ("heap-at", {"moment": 0}, "needs the heap"),
        ):
            self.assertIn(cause, self.server.refusal(topic, **query))
        self.assertEqual(self.server.ask("tree")["total"], [5, 5, 5])

    def test_ranges_and_noise_do_no_harm(self):
        whole = self.server.request("api/tree").body
        self.assertEqual(self.server.request("api/tree", headers={"Range": "bytes=5-99999999,900000-"}).body, whole)
        with socket.create_connection(("127.0.0.1", self.server.port)) as connection:
            connection.sendall(b"\0\xff no request\r\n\r\n")
            self.assertIn(b" 400 ", connection.recv(100))
        self.assertEqual(self.server.request("api/tree").body, whole)


class SourceFiles(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.secret = self.folder / "secret"
        for name in "secret", "src/.hidden/key", "src-other/secret":
            self.write(name, SECRET)
        self.write("src/app.c", "int main(void) {}")
        (self.folder / "src/link.c").symlink_to(self.secret)

    def write(self, name, text):
        """An old file, which would pass for the source of anything."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
        os.utime(path, (1e9, 1e9))

    def listing_of(self, path, *words):
        (self.folder / "calls").write_text(f"events: Ir\nfl={path}\nfn=main\n1 100\n")
        return Server(self, "calls", *words).source_of("main")

    def assert_withheld(self, listing):
        self.assertEqual([row["text"] for row in listing["lines"]], [None])
        self.assertIn("--source-dir", listing["note"])

    def test_an_import_shows_nothing_by_itself(self):
        for path in self.secret, "secret", self.folder / "src/app.c":
            self.assert_withheld(self.listing_of(path))

    def test_the_note_does_not_tell_what_exists(self):
        note = self.listing_of(self.secret)["note"]
        self.secret.unlink()
        self.assertEqual(self.listing_of(self.secret)["note"], note)

    def test_named_folders(self):
        for path, *words in (
            (self.folder / "src/app.c", "--source-dir", "src"),
            ("app.c", "--source-dir", "src-other", "--source-dir", "src"),
            ("/build/app.c", "--source-map", "/build=src"),
        ):
            self.assertEqual(self.listing_of(path, *words)["lines"][0]["text"], "int main(void) {}")
        self.assertIn("is not a directory", self.sonde("view", "calls", "--source-dir", "secret", status=2).stderr)

    def test_nothing_leads_out_of_them(self):
        for rest in "../secret", "link.c", "../src-other/secret", ".hidden/key":
            self.assert_withheld(self.listing_of(rest, "--source-dir", "src"))
            self.assert_withheld(self.listing_of(self.folder / "src" / rest, "--source-dir", "src"))
            self.assert_withheld(self.listing_of(f"/build/{rest}", "--source-map", "/build=src"))
        self.assert_withheld(self.listing_of(self.secret, "--source-dir", "src", "--source-map", "/build=src"))

    def record_naming(self, path, compiler):
        """Of a program whose debug information says that `path` is its source."""
        self.write("app.c", f'#line 1 "{path}"\nvoid* malloc(unsigned long); void* volatile p; int main(void) {{ p = malloc(9); }}')
        self.execute(compiler, "-g", "app.c", "-o", "app")
        return self.record(["./app"], "--heap").path

    def test_a_recording_and_its_binary_cannot_name_a_file(self):
        recording = self.record_naming(self.folder / "later", "gcc")
        self.write("later", SECRET)
        server = Server(self, recording)
        self.assert_withheld(server.source_of("main"))
        self.assertNotIn(SECRET, str(server.ask("assembly", function=server.index_of("main"))))
        self.assertEqual(Server(self, recording, "--source-dir", ".").source_of("main")["lines"][0]["text"], SECRET)

    def test_a_recording_shows_what_it_holds(self):
        recording = self.record_naming(self.folder / "src/app.c", "gcc")
        self.write("src/app.c", SECRET)
        self.assertEqual(Server(self, recording).source_of("main")["lines"][0]["text"], "int main(void) {}")

    def test_a_file_with_the_compilers_checksum(self):
        text = "void* malloc(unsigned long); void* volatile p; int main(void) { p = malloc(9); }"
        self.write("app.c", text)
        self.execute("clang", "-g", "-gdwarf-5", "app.c", "-o", "app")
        (self.folder / "app.c").unlink()
        recording = self.record(["./app"], "--heap").path
        self.write("app.c", SECRET)
        self.assert_withheld(Server(self, recording).source_of("main"))
        self.assertIn("has changed", Server(self, recording, "--source-dir", ".").source_of("main")["note"])
        self.write("app.c", text)
        self.assertEqual(Server(self, recording).source_of("main")["lines"][0]["text"], text)


class StartAndEnd(harness.TestCase):
    def setUp(self):
        super().setUp()
        (self.folder / "in").write_text("main;parse 5\n")

    def test_bad_starts(self):
        for words, cause in (
            (["missing"], "cannot read missing"),
            (["in", "--port", "65536"], "--port takes"),
            (["in", "--metric", "peak"], "no metric 'peak'"),
            (["in", "--focus", "nothing"], "matches no function"),
            (["-", "--baseline", "-"], "only once"),
        ):
            result = self.sonde("view", *words, status=2)
            self.assertIn(cause, result.stderr)
            self.assertEqual(result.stdout, "")

    def test_a_taken_port_and_ctrl_c(self):
        first = Server(self, "in")
        self.assertIn(f"port {first.port}: it is in use", self.sonde("view", "in", "--port", first.port, status=2).stderr)
        with socket.create_connection(("127.0.0.1", first.port)):
            first.ask("about")
            first.process.send_signal(signal.SIGINT)
            self.assertEqual(first.process.wait(harness.TIMEOUT), 0)
        self.assertEqual(Server(self, "in", "--port", first.port).port, first.port)

    def test_standard_input(self):
        with (self.folder / "in").open() as stream:
            server = Server(self, "-", stdin=stream)
        self.assertEqual(server.ask("refresh")["measures"][0]["total"], 5)

    def test_other_commands_do_not_load_the_server(self):
        self.assertNotRegex(self.execute("ldd", harness.SONDE).stdout, "httplib|libssl")
        self.assertIn("cannot load libsonde-http.so", self.execute(self.copy_sonde("copy"), "view", "in", status=2).stderr)

    def start_with_browser(self, name, *words, display=":0"):
        """The browser is a script, which saves its argument as `name`."""
        script = self.folder / "xdg-open"
        if not script.exists():
            script.write_text('#!/bin/sh\necho "$1" >"$SAVED.part" && mv "$SAVED.part" "$SAVED"\n')
            script.chmod(0o755)
        env = {"PATH": f"{self.folder}:{os.environ['PATH']}", "DISPLAY": display, "WAYLAND_DISPLAY": "", "SAVED": name}
        return Server(self, "in", *words, opens=True, env=env)

    def saved_address(self, name):
        wait_until((self.folder / name).exists, "the browser is started")
        return (self.folder / name).read_text().strip()

    def test_the_browser_gets_a_ticket_and_not_the_token(self):
        self.start_with_browser("declined", "--no-open")
        self.start_with_browser("headless", display="")
        server = self.start_with_browser("opened")
        address = self.saved_address("opened")
        self.assertNotIn(server.token, address)
        self.assertEqual(server.request(urlsplit(address).path).headers["Location"], f"/{server.token}/")
        self.assertEqual(server.request(urlsplit(address).path).status, 403)
        self.assertFalse((self.folder / "declined").exists() or (self.folder / "headless").exists())

    @harness.needs_root
    def test_another_user_cannot_use_the_ticket(self):
        server = self.start_with_browser("opened")
        ticket = urlsplit(self.saved_address("opened")).path
        os.seteuid(harness.NOBODY)
        try:
            self.assertEqual(server.request(ticket).status, 403)
        finally:
            os.seteuid(0)
        self.assertEqual(server.request(ticket).status, 303)


class Following(harness.TestCase):
    def next_version(self, server, version):
        return wait_until(lambda: (about := server.ask("refresh"))["version"] > version and about, "it is read again")

    def test_a_growing_recording(self):
        recorder, pid = self.start_recording(build("service.c"), "--heap")
        wait_until(lambda: '"allocations"' in self.sonde("report", "out.sonde", "--json", status=None).stdout, "it has a heap")
        server = Server(self, "out.sonde")
        first = server.ask("about")
        self.assertTrue(first["isGrowing"])
        self.assertGreater(self.next_version(server, first["version"])["end"], first["end"])
        os.kill(pid, signal.SIGTERM)
        recorder.wait(harness.TIMEOUT)
        last = wait_until(lambda: not (about := server.ask("refresh"))["isGrowing"] and about, "it has stopped growing")
        self.assertEqual({row["name"]: row["total"] for row in last["measures"]}, self.read("out.sonde").totals)

    def test_an_unfinished_recording_that_nobody_writes(self):
        path = self.record(build("heap-steps.c"), "--heap").path
        os.truncate(path, path.stat().st_size - 1)
        os.utime(path, (1e9, 1e9))
        self.assertFalse(Server(self, path).ask("about")["isGrowing"])

    def test_versions(self):
        (self.folder / "in").write_text("old;parse 5\n")
        server = Server(self, "in")
        self.assertEqual(server.ask("refresh")["version"], 1)
        (self.folder / "new").write_text("first;second;third 7\n")
        shutil.move(self.folder / "new", self.folder / "in")
        self.assertEqual(server.ask("functions", version=1)["name"], ["old", "parse"])
        self.assertEqual(self.next_version(server, 1)["version"], 2)
        self.assertIn("version 2", server.refusal("tree", status=409, version=1))
        self.assertEqual(len(rows_of(server.ask("tree", version=2))), 4)

        (self.folder / "in").write_text("")
        failure = wait_until(lambda: (response := server.request("api/refresh", "POST")).status == 400 and response, "it fails")
        self.assertIn(b"it is empty", failure.body)
        self.assertEqual(server.ask("tree", version=2)["total"][0], 7)


if __name__ == "__main__":
    harness.main()
