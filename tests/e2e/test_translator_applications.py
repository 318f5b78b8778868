"""Large programs do real work under the translator, with their native results and no false errors."""

import socket
import sys

from checked_case import CHECK_MODES, errors_in
from harness import PROGRAMS, SONDE, TIMEOUT, main, wait_until
from translated_case import TranslatedCase

INPUTS = PROGRAMS / "translator/applications"
KNOWN_ERRORS = f"--suppressions={INPUTS}/known.supp"


class Applications(TranslatedCase):
    def assert_works(self, *command, least=10**7):
        recording = self.assert_same(command)
        self.assertTrue(recording.complete)
        self.assertNotIn("not-counted", recording.warnings)
        self.assertGreater(recording.totals["instructions"], least)

    def assert_works_and_is_clean(self, *command, **limits):
        self.assert_works(*command, **limits)
        self.assertNotIn("heap-not-visible", self.assert_same_when_checked(command, KNOWN_ERRORS).warnings)

    def test_bash(self):
        self.assert_works_and_is_clean("bash", INPUTS / "jobs.bash")

    def test_git(self):
        self.assert_works_and_is_clean("bash", INPUTS / "history.bash")

    def test_compiler(self):
        script = 'g++ -O2 -c "$0" -o a.o && g++ a.o && cksum a.o a.out && ./a.out'
        self.assert_works("sh", "-c", script, INPUTS / "templates.cpp", least=10**8)

    def test_python(self):
        self.assert_works_and_is_clean(sys.executable, INPUTS / "services.py", least=10**8)

    def test_node(self):
        self.assert_works("node", INPUTS / "tiers.mjs", least=10**8)

    def test_java(self):
        self.execute("javac", "-d", ".", INPUTS / "Tiers.java")
        self.assert_works("java", "-XX:-UsePerfData", "-cp", self.folder, "Tiers", least=10**8)


class Redis(TranslatedCase):
    def ask(self, *words):
        return self.execute("redis-cli", "-s", "socket", *words).stdout

    def is_listening(self):
        with socket.socket(socket.AF_UNIX) as client:
            return client.connect_ex(str(self.folder / "socket")) == 0

    def serve(self, *launcher):
        """Fills a server, has its child save the data, and returns its answers after a reload."""
        options = "--port 0 --unixsocket socket --io-threads 2 --enable-debug-command yes"
        server = self.start(*launcher, "redis-server", *options.split())
        wait_until(lambda: self.is_listening() or server.poll() is not None, "the server listens")
        script = "for i = 1, 5000 do redis.call('zadd', 'scores', i * 7919 % 1000, 'player' .. i) end"
        self.ask("eval", script, 0)
        self.execute("redis-benchmark", "-s", "socket", "-n", 2000, "-c", 8, "-t", "incr,lpush")
        self.ask("bgsave")
        wait_until(lambda: "rdb_bgsave_in_progress:0" in self.ask("info", "persistence"), "the child has saved")
        self.assertEqual(self.ask("debug", "reload", "nosave"), "OK\n")
        answers = [self.ask(*words.split()) for words in ("zrange scores 0 9", "llen mylist", "debug digest")]
        self.ask("shutdown", "nosave")
        log, errors = server.communicate(timeout=TIMEOUT)
        self.assertEqual(server.returncode, 0, log + errors)
        self.assertEqual(len(errors_in(errors)), 0, errors[:3000])
        (self.folder / "dump.rdb").unlink()
        return answers

    def test_server(self):
        native = self.serve()
        self.assertEqual(native[1], "2000\n")
        self.assertEqual(self.serve(SONDE, "count", "-q", "-o", "out.sonde", "--"), native)
        self.assertGreater(self.read("out.sonde").totals["instructions"], 10**7)
        for mode in CHECK_MODES:
            self.assertEqual(self.serve(*self.checker(mode, KNOWN_ERRORS)), native)
            self.assertNotIn("heap-not-visible", self.read("out.sonde").warnings)


if __name__ == "__main__":
    main()
