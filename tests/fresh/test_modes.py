"""Runs every mode of an installed Sonde inside another system's root, as an ordinary user.

scripts/try-fresh-debian runs this as root, with /proc mounted there. The root needs no Python and no
compiler: the tests stay outside, and only their commands enter it.

    FRESH_ROOT   the root
    SONDE        the program, by its path from outside
    FRESH_CC     a compiler whose programs run there
"""

import contextlib
import http.server
import json
import os
import re
import shutil
import ssl
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))
import harness  # noqa: E402
from harness import NOBODY, SONDE, Recording, marked_line, needs_perf_events  # noqa: E402
from pseudo_terminal import Terminal  # noqa: E402
from viewer_client import Server  # noqa: E402

ROOT = Path(os.environ["FRESH_ROOT"])
SOURCE = "every-mode.c"


def setUpModule():
    # With this link, a path from outside means the same inside.
    link = ROOT / ROOT.relative_to("/")
    if not link.is_symlink():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to("/")
    tempfile.tempdir = str(ROOT / "tmp")
    harness.ENVIRONMENT = {"PATH": "/usr/bin:/bin", "HOME": "/nonexistent"}


@contextlib.contextmanager
def receiving(certificate, key):
    """A TLS server on loopback that takes whatever is posted, and keeps it in `bodies`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies = []
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Modes:
    """The program is in `self.place`, where commands start. They write into `self.folder`."""

    def setUp(self):
        super().setUp()
        self.place = self.folder / self.place_name
        self.place.mkdir(mode=0o755)
        os.chown(self.folder, NOBODY, NOBODY)
        (built,) = harness.build(SOURCE, compiler=os.environ["FRESH_CC"])
        self.program = shutil.copy(built, self.place / "my app")

    def start(self, *command, preexec_fn=lambda: None, **options):
        def enter():
            preexec_fn()
            os.chroot(ROOT)
            os.chdir(self.place)
            os.setgroups([])
            os.setgid(NOBODY)
            os.setuid(NOBODY)

        return super().start(*command, preexec_fn=enter, **options)

    def run_mode(self, *words, how="work", status=0):
        path = self.folder / "out.sonde"
        return Recording(self, path, self.sonde(*words, "-o", path, "--", self.program, how, status=status))

    def assert_heap_is_exact(self, recording):
        self.assertEqual(recording.result.stdout, "done\n")
        self.assertEqual(recording.cost("allocations", "churn"), 1000)
        self.assertEqual(recording.leaks("lose"), {"definite": 1000})
        self.assertEqual(recording.leaks("keep"), {"reachable": 4321})
        self.assertEqual(recording.through("allocations", "main", "churn"), 500)
        self.assertNotIn("truncated-stacks", recording.warnings)

    def test_cpu_and_heap(self):
        recording = self.run_mode("record")
        self.assert_heap_is_exact(recording)
        self.assertRegex(recording.result.stderr, rf"spin +{SOURCE}:{marked_line(SOURCE, 'spin')}")

    def test_a_child(self):
        self.assert_heap_is_exact(self.run_mode("record", "--heap", how="child"))

    def assert_samples(self, sampler):
        recording = self.run_mode("record", "--cpu", "--sampler", sampler)
        self.assertGreater(recording.share("cpu", "spin"), 0.6)
        self.assertGreater(recording.through("cpu", "main", "churn", "spin"), 0)
        self.assertNotIn("truncated-stacks", recording.warnings)

    @needs_perf_events
    def test_perf_events(self):
        self.assert_samples("perf")

    def test_timers(self):
        self.assert_samples("timer")

    def test_wall(self):
        self.assertGreater(self.run_mode("record", "--wall").cost("blocked", "nap", "total"), 0.15e9)

    def test_pages(self):
        self.assertEqual(self.run_mode("record", "--pages").cost("mapped", "map_pages", "total"), 1 << 30)

    def test_sampled_heap(self):
        recording = self.run_mode("record", "--heap-sample", "256")
        self.assertAlmostEqual(recording.cost("allocated", "churn"), 64000, delta=32000)

    def test_a_crash(self):
        text = self.run_mode("record", how="crash", status=139).result.stderr
        self.assertRegex(text, rf"(?s)SIGSEGV.*crash +{SOURCE}")

    def test_attaching(self):
        server = self.start_program(self.program, "serve")
        recording = self.attach(server.pid, duration="1s")
        self.assertGreater(recording.cost("allocations", "lose"), 0)
        self.assertGreater(recording.cost("cpu", "spin"), 0)
        self.assert_keeps_running(server.pid, ticks=5)

    def test_rotation(self):
        self.sonde("record", "--rotate", "1s", "--duration", "2.5s", "-o", self.folder / "r.sonde", self.program, "serve")
        files = sorted(self.folder.glob("r*.sonde"))
        self.assertGreaterEqual(len(files), 2)
        self.assertIn("lose", self.sonde("report", *files, "--metric", "allocations", "--view", "flat").stdout)

    def test_count(self):
        recording = self.run_mode("count", "--cache", "--branches")
        self.assertEqual(recording.cost("calls", "spin"), 1000)
        self.assertGreaterEqual(recording.cost("Bc", "spin"), 1000 * 200000)

    def test_check(self):
        recording = self.run_mode("check", how="overrun", status=1)
        found = [(error["kind"], error["stack"][0]["line"]) for error in recording.report()["errors"]]
        wanted = ("invalid-write", marked_line(SOURCE, "overrun")), ("uninitialised", marked_line(SOURCE, "uninitialised"))
        self.assertCountEqual(found, wanted)
        self.assertEqual(recording.leaks("lose"), {"definite": 1000})

    def test_check_finds_no_false_error(self):
        self.assertEqual(self.run_mode("check", how="child", status=None).report()["errors"], [])

    def test_in_valgrinds_place(self):
        valgrind = SONDE.with_name("sonde-valgrind")
        result = self.execute(valgrind, "--error-exitcode=9", "--leak-check=full", self.program, "overrun", status=9)
        self.assertIn("Invalid write of size 1", result.stderr)
        self.assertIn("definitely lost: 1,000 bytes in 10 blocks", result.stderr)

    def test_stacks(self):
        recording = self.run_mode("stacks", "--after", "1s", how="deadlock", status=143)
        self.assertIn("locks+40", recording.result.stdout)
        self.assertIn("deadlock", recording.warnings)
        self.assertEqual(self.run_mode("stacks", "--at", "churn").totals["hits"], 2)
        server = self.start_program(self.program, "serve")
        self.assertRegex(self.sonde("stacks", "-o", recording.path, "-p", server.pid).stdout, rf"main .*{SOURCE}")

    def test_stat(self):
        result = self.sonde("stat", "--json", "--", self.program, "work")
        self.assertGreater(json.loads(result.stderr)["totals"]["page-faults"], 256)

    def test_doctor(self):
        self.assertRegex(self.sonde("doctor").stdout, r"ok +Sonde's library")

    def test_reading(self):
        path = self.run_mode("record").path
        for ending in "html", "svg", "pb.gz", "csv":
            self.sonde("export", path, "-o", self.folder / f"out.{ending}")
        self.assertIn("spin", (self.folder / "out.svg").read_text())
        self.assertIn("preact", (self.folder / "out.html").read_text())
        self.assertGreater(self.read("out.pb.gz").cost("cpu", "spin"), 0)
        self.assertRegex(self.sonde("report", path, "--view", "asm", "--function", "spin").stdout, r"\bcmp")
        self.assertIn("spin", self.sonde("diff", path, path, "--json", "--fail-above", "5%").stdout)
        server = Server(self, path)
        self.assertIn("spin", server.ask("functions")["name"])
        terminal = Terminal(self, SONDE, "report", "--tui", path)
        terminal.shows("churn|spin")
        self.assertEqual(terminal.press("q").status(), 0)

    def test_pushing_trusts_the_systems_certificates(self):
        certificate, key = self.folder / "certificate.pem", self.folder / "key.pem"
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
        path = self.run_mode("record").path
        with receiving(certificate, key) as server:
            push = "push", path, "--wait", "1s", "--url", f"https://127.0.0.1:{server.server_port}"
            self.assertIn("certificate", self.sonde(*push, status=1).stderr)
            self.assertEqual(server.bodies, [])
            for bundle in ROOT / "etc/ssl/certs/ca-certificates.crt", ROOT / "etc/pki/tls/certs/ca-bundle.crt":
                bundle.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(certificate, bundle)
                self.sonde(*push)
                bundle.unlink()
                self.assertGreater(len(server.bodies.pop()), 100)
                server.bodies.clear()

    def test_the_program_gets_nothing_of_sondes(self):
        def surroundings(*prefix):
            variables, maps = self.execute(*prefix, self.program, "surroundings").stdout.split("--\n")
            return variables, set(re.findall(r"/(lib[^/\s]*\.so\S*)$", maps, re.M))

        variables, libraries = surroundings()
        for mode, own in ("record", "libsonde-agent.so"), ("count", "Zydis"):
            with self.subTest(mode):
                seen, loaded = surroundings(SONDE, mode, "-o", self.folder / "out.sonde", "--")
                self.assertEqual(seen, variables)
                self.assertEqual([name for name in loaded - libraries if own not in name], [])


class FromAReadOnlyFolder(Modes, harness.TestCase):
    place_name = "read-only"

    def test_the_default_output_is_refused_before_the_program_runs(self):
        result = self.sonde("record", self.program, "work", status=125)
        self.assertRegex(result.stderr, r"\.sonde.*denied")
        self.assertEqual(result.stdout, "")


class FromAPathWithSpaces(Modes, harness.TestCase):
    place_name = "two  words"

    def setUp(self):
        super().setUp()
        os.chown(self.place, NOBODY, NOBODY)
        self.folder = self.place

    def test_the_default_output(self):
        self.sonde("record", "./my app", "work")
        self.assertIn("spin", self.sonde("report").stdout)


if __name__ == "__main__":
    harness.main()
