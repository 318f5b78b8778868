"""`sonde record --push` and `sonde push`, against the stand-in for Pyroscope."""

import base64
import json
import os
import re
import shutil
import signal
import stat
import subprocess
import threading
import unittest
from pathlib import Path

from harness import ROOT, SONDE, TIMEOUT, TestCase, build, main, marked_line, wait_until
from pyroscope import DIRECT, Failure, Pyroscope

TOKEN = "glc_s3cr3t-t0k3n"
CPU_TYPES = ["process_cpu:samples:count:cpu:nanoseconds", "process_cpu:cpu:nanoseconds:cpu:nanoseconds"]
HEAP_TYPES = [
    f"memory:{name}:space:bytes"
    for name in ("alloc_objects:count", "alloc_space:bytes", "inuse_objects:count", "inuse_space:bytes")
]
# Sonde's metrics, by the sample type that must add up to each.
SUMS = {"cpu": "cpu", "samples": "samples", "alloc_objects": "allocations", "alloc_space": "allocated"}
EXACT = "--cpu", "--heap"


def work(how):
    return [*build("steady-work.c"), str(how)]


class PushCase(TestCase):
    def setUp(self):
        super().setUp()
        self.spool = self.folder / "state/sonde/spool"

    def start(self, *command, env=None, **options):
        state = {"XDG_STATE_HOME": str(self.folder / "state")}
        return super().start(*command, env={**DIRECT, **state, **(env or {})}, **options)

    def server(self, is_up=True, certificate=None):
        server = Pyroscope(certificate)
        self.addCleanup(server.close)
        if is_up:
            server.start()
        return server

    def pushed(self, server, command, *flags, **options):
        """Its wait at the end is long enough for a loaded machine."""
        patience = [] if "--push-wait" in flags else ["--push-wait", "60s"]
        return self.record(command, "--push", server.url, *patience, *flags, **options)

    def start_pushing(self, server, *flags, **options):
        words = "--rotate", "0.1s", "--push", server.url, *flags
        return self.start_recording(work("wait"), *words, stdin=subprocess.PIPE, **options)[0]

    def finish(self, recorder):
        errors = recorder.communicate("", TIMEOUT)[1]
        self.assertEqual(recorder.returncode, 0, errors)
        return errors

    def spooled(self):
        return sorted(self.spool.glob("*.push"))

    def assert_all_arrived_once(self, server):
        totals = json.loads(self.sonde("report", "--json", self.folder).stdout)["totals"]
        self.assertGreater(totals["cpu"], 0)
        self.assertEqual({name: server.total(name) for name in SUMS}, {name: totals[SUMS[name]] for name in SUMS})
        self.assertEqual(len({profile.id for profile in server.profiles}), len(server.profiles))
        self.assertEqual(self.spooled(), [])


class Payload(PushCase):
    def pprof(self, profile, *options):
        path = self.new_path("{}.pb.gz")
        path.write_bytes(profile.raw)
        home = {"HOME": str(self.folder), "GOTOOLCHAIN": "local", "GOPROXY": "off"}
        return self.execute("go", "tool", "pprof", "-symbolize=none", *options, path, env=home).stdout

    def flat_costs(self, profile, sample_type, *options):
        text = self.pprof(profile, "-top", "-nodefraction=0", f"-sample_index={sample_type}", *options)
        return {name: int(value) for value, name in re.findall(r"^ *(\d+)\w* +\S+% +\S+% +\S+ +\S+% +(.*)$", text, re.M)}

    def test_go_tool_pprof_reads_both_profiles(self):
        server = self.server()
        recording = self.pushed(server, work(40), *EXACT)
        cpu, heap = server.profiles
        self.assertEqual((list(cpu.totals), list(heap.totals)), (CPU_TYPES, HEAP_TYPES))
        self.assertIn(f"PeriodType: cpu nanoseconds\nPeriod: {10**9 // 999}\n", self.pprof(cpu, "-raw"))
        self.assertEqual(self.flat_costs(cpu, "samples")["spin"], recording.cost("samples", "spin"))
        self.assertEqual(self.flat_costs(cpu, "cpu", "-unit=ns")["spin"], recording.cost("cpu", "spin"))
        self.assertEqual(self.flat_costs(heap, "alloc_objects")["churn"], 400)
        self.assertEqual(self.flat_costs(heap, "alloc_space", "-unit=B")["churn"], 40_000)
        live = self.flat_costs(heap, "inuse_objects")
        self.assertEqual((live["keep"], live.get("churn", 0)), (40, 0))
        lines = self.flat_costs(heap, "inuse_space", "-unit=B", "-lines")
        place = f"steady-work.c:{marked_line('steady-work.c', 'keep')}"
        self.assertEqual([value for name, value in lines.items() if name.endswith(place)], [40_000])

    def test_labels_and_headers(self):
        server = self.server()
        self.pushed(server, work(10), *EXACT, "--label", "env=prod", "--label", "note=a=b, é", "--tenant", "team-a")
        usual = {"__delta__": "false", "service_name": "steady-work", "hostname": os.uname().nodename}
        for profile, name in zip(server.profiles, ["process_cpu", "memory"], strict=True):
            self.assertEqual(profile.labels, {**usual, "__name__": name, "env": "prod", "note": "a=b, é"})
            self.assertEqual(profile.headers["X-Scope-OrgID"], "team-a")
            self.assertNotIn("Authorization", profile.headers)
            self.assertFalse(profile.has_sample_labels, "each would become a series")
        self.pushed(server, work(10), "--cpu", "--label", "service_name=api", "--label", "hostname=")
        self.assertEqual(server.profiles[2].labels, {"__name__": "process_cpu", "__delta__": "false", "service_name": "api"})

    def test_the_command_line_stays_at_home(self):
        server = self.server()
        self.pushed(server, ["sh", "-c", f"{work(10)[0]} 10", "hunter2"], *EXACT)
        self.assertEqual([b"hunter2" in profile.plain for profile in server.profiles], [False, False])

    def test_the_heap_is_sampled_unless_it_is_asked_for(self):
        server = self.server()
        recording = self.pushed(server, work(100))
        (heap,) = server.named("memory")
        self.assertEqual(heap.period, 512 * 1024)
        self.assertEqual(heap.total("alloc_space"), recording.totals["allocated"])
        self.assertGreaterEqual(heap.total("alloc_space"), 10_000_000)

    def test_waits(self):
        server = self.server()
        recording = self.pushed(server, ["sleep", "0.3"], "--wall")
        (wall,) = server.named("wall")
        self.assertEqual(wall.totals, {"wall:wall:nanoseconds:wall:nanoseconds": recording.totals["wall"]})

    def test_a_large_profile_goes_in_pieces(self):
        server = self.server()
        recording = self.pushed(server, work("branch"), "--heap")
        self.assertEqual([profile.labels.get("sonde_piece") for profile in server.profiles], [None, "2", "3"])
        self.assertEqual(server.total("alloc_objects"), recording.totals["allocations"])
        self.assertEqual(self.flat_costs(server.profiles[1], "alloc_objects")["branch"], 16_000)

    def test_memory_of_ended_children_is_not_in_use(self):
        server = self.server()
        self.pushed(server, ["sh", "-c", f"{work(10)[0]} 10; sleep 0.1; :"], "--heap")
        (heap,) = server.profiles
        self.assertEqual(self.flat_costs(heap, "alloc_objects")["keep"], 10)
        self.assertEqual(self.flat_costs(heap, "inuse_objects").get("keep", 0), 0)


class Periods(PushCase):
    def test_each_is_sent_once(self):
        server = self.server()
        self.pushed(server, work(150), *EXACT, "--rotate", "0.1s")
        self.assert_all_arrived_once(server)
        heaps = server.named("memory")
        self.assertGreater(len(heaps), 2)
        for earlier, later in zip(heaps, heaps[1:]):
            self.assertEqual(earlier.start + earlier.duration, later.start)
        unfreed = json.loads(self.sonde("report", "--json", self.folder).stdout)["totals"]["unfreed"]
        self.assertEqual(heaps[-1].total("inuse_space"), unfreed)

    def test_keep_deletes_nothing_unsent(self):
        server = self.server()
        self.pushed(server, work(100), "--heap", "--rotate", "0.1s", "--keep", "1")
        self.assertEqual(len(list(self.folder.glob("*.sonde"))), 1)
        self.assertEqual(server.total("alloc_objects"), self.record(work(100), "--heap").totals["allocations"])

    def test_attached(self):
        server = self.server()
        program = self.start_program(*work("wait"))
        self.attach(program.pid, *EXACT, "--rotate", "0.2s", "--push", server.url, "--push-wait", "60s", duration="0.7s")
        self.assert_all_arrived_once(server)
        self.assertEqual({profile.labels["service_name"] for profile in server.profiles}, {"steady-work"})

    def test_a_service_that_is_stopped(self):
        server = self.server()
        recorder = self.start_pushing(server, *EXACT, "--push-wait", "60s")
        wait_until(lambda: server.named("process_cpu"), "a profile comes")
        recorder.send_signal(signal.SIGTERM)
        self.assertEqual(recorder.wait(TIMEOUT), 128 + signal.SIGTERM)
        self.assert_all_arrived_once(server)


class Trouble(PushCase):
    def test_a_server_that_comes_late(self):
        server = self.server(is_up=False)
        recorder = self.start_pushing(server, *EXACT, "--push-wait", "60s")
        wait_until(lambda: len(self.spooled()) >= 6, "profiles wait")
        self.assertEqual({stat.S_IMODE(path.stat().st_mode) for path in self.spooled()}, {0o600})
        self.assertEqual(stat.S_IMODE(self.spool.stat().st_mode), 0o700)
        server.start()
        errors = self.finish(recorder)
        self.assert_all_arrived_once(server)
        self.assertEqual(len(re.findall("cannot push to .*onnect", errors)), 1, errors)
        self.assertIn("answers again", errors)
        starts = [profile.start for profile in server.profiles]
        self.assertEqual(starts, sorted(starts))

    def test_a_server_that_never_answers_holds_up_nothing(self):
        server, released = self.server(), threading.Event()
        self.addCleanup(released.set)
        server.policy = lambda _: released.wait() and Failure(503)
        recorder = self.start_pushing(server, *EXACT, "--push-wait", "0.2s")
        wait_until(lambda: server.tries and len(self.spooled()) >= 10, "periods go by")
        self.assertRegex(self.finish(recorder), r"warning: \d+ profiles left in")
        self.assertEqual(len({attempt.profiles[0].id for attempt in server.tries}), 1)

    def test_the_spool_outlives_a_killed_recorder(self):
        server = self.server(is_up=False)
        recorder = self.start_pushing(server, *EXACT)
        wait_until(lambda: len(self.spooled()) >= 4, "profiles wait")
        recorder.kill()
        recorder.wait()
        waiting = len(self.spooled())
        server.start()
        for other in ["--tenant", "other"], ["--label", "service_name=other"]:
            self.pushed(server, work(1), "--heap", *other)
            self.assertEqual(len(self.spooled()), waiting, "they were not meant for there")
        self.pushed(server, work(1), "--heap")
        self.assertEqual((len(server.profiles), self.spooled()), (waiting + 3, []))

    def test_recorders_share_a_spool(self):
        server = self.server(is_up=False)
        words = SONDE, "record", "-q", *EXACT, "--rotate", "0.1s", "--push", server.url, "--push-wait", "60s"
        recorders = [self.start(*words, *work("wait"), stdin=subprocess.PIPE) for _ in range(3)]
        wait_until(lambda: len(self.spooled()) >= 30, "profiles wait")
        server.start()
        for recorder in recorders:
            recorder.stdin.close()
        self.assertEqual([recorder.wait(TIMEOUT) for recorder in recorders], [0] * 3)
        self.assert_all_arrived_once(server)

    def test_a_full_spool_drops_the_oldest(self):
        server = self.server(is_up=False)
        flags = "--heap", "--spool-size", "16KiB", "--push-wait", "0s"
        recorder = self.start_pushing(server, *flags)
        wait_until((self.folder / "out.000008.sonde").exists, "periods go by")
        errors = self.finish(recorder)
        periods = sorted(self.folder.glob("*.sonde"))
        self.assertEqual(len(self.spooled()), 4)
        self.assertIn(f"old profiles that were dropped: {len(periods) - 4} so far", errors)
        server.start()
        self.pushed(server, work(1), "--heap")
        self.sonde("push", "--url", server.url, periods[-1])
        self.assertEqual(server.profiles[3].id, server.profiles[5].id, "the newest stayed")

    def test_errors_of_the_server_are_tried_again(self):
        server, failures = self.server(), [Failure(500), Failure(429, headers={"Retry-After": "1"})]
        server.policy = lambda _: failures.pop() if failures else None
        self.pushed(server, work(10), *EXACT)
        self.assert_all_arrived_once(server)
        first, second, third = server.tries[:3]
        self.assertGreaterEqual(second.time - first.time, 1)
        self.assertEqual(first.profiles[0].id, third.profiles[0].id)

    def test_a_profile_that_breaks_the_server_holds_up_no_other(self):
        server = self.server()
        server.policy = lambda attempt: Failure(500) if attempt.profiles[0].id == server.tries[0].profiles[0].id else None
        recorder = self.start_pushing(server, "--heap", "--push-wait", "0s")
        wait_until(lambda: server.profiles, "another gets through")
        self.assertIn("HTTP 500", self.finish(recorder))

    def test_a_refused_profile_is_counted_and_not_sent_again(self):
        server = self.server()
        server.policy = lambda _: Failure(400, "label too long\x1b[2J")
        errors = self.pushed(server, work(10), *EXACT).result.stderr
        self.assertRegex(errors, "profiles that the server refused: 2 so far.*HTTP 400.*label too long")
        self.assertEqual((len(server.tries), self.spooled()), (2, []))

    def test_a_wrong_url_loses_nothing(self):
        server, elsewhere = self.server(), self.server()
        for count, (failure, cause) in enumerate(
            [
                (Failure(404), "Check the URL"),
                (Failure(307, headers={"Location": elsewhere.url + "/push.v1.PusherService/Push"}), "Check the URL"),
                (Failure(200, headers={"Content-Type": "text/html"}), "a web page"),
            ],
            1,
        ):
            server.policy = lambda _, failure=failure: failure
            self.assertIn(cause, self.pushed(server, work(1), "--heap").result.stderr)
            self.assertEqual((len(self.spooled()), elsewhere.tries), (count, []))

    def test_the_programs_status_stands(self):
        self.pushed(self.server(is_up=False), ["sh", "-c", "exit 7"], *EXACT, "--push-wait", "0s", status=7)


class Secrets(PushCase):
    def certificate(self, name):
        """Returns a file with the key and the certificate, and one with the certificate alone."""
        key, public, both = (self.new_path("{}.pem") for _ in range(3))
        kind = "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-days", "1"
        names = "-subj", "/CN=stand-in", "-addext", f"subjectAltName={name}"
        self.execute("openssl", "req", "-x509", *kind, *names, "-keyout", key, "-out", public)
        both.write_text(key.read_text() + public.read_text())
        return both, public

    def test_tls_is_verified(self):
        both, public = self.certificate("IP:127.0.0.1")
        server = self.server(certificate=both)
        path = self.pushed(server, work(1), "--heap", "--ca-file", public).path
        self.sonde("push", "--url", server.url, path, env={"SSL_CERT_FILE": str(public)})
        self.assertEqual(len(server.profiles), 2)
        other_both, other = self.certificate("DNS:other.invalid")
        impostor = self.server(certificate=other_both)
        for url, *flags in [server.url], [server.url, "--ca-file", other], [impostor.url, "--ca-file", other]:
            self.assertIn("certificate", self.sonde("push", "--url", url, *flags, path, status=1).stderr)
        self.assertEqual((len(server.tries), impostor.tries), (2, []))

    def test_the_token_goes_only_to_the_server(self):
        server = self.server()
        server.policy = lambda attempt: Failure(401, f"bad header {attempt.headers['Authorization']}")
        basic = base64.b64encode(f"123:{TOKEN}".encode()).decode()
        for flags, header in ([], f"Bearer {TOKEN}"), (["--auth-user", "123"], f"Basic {basic}"):
            show = ["sh", "-c", "env; cat /proc/$PPID/environ"]
            result = self.pushed(server, show, "--heap", *flags, env={"SONDE_PUSH_TOKEN": TOKEN}).result
            self.assertEqual(server.tries[-1].headers["Authorization"], header)
            self.assertRegex(result.stderr, r"HTTP 401.*bad header \w+ \[token\].*--token-file")
            files = [*self.folder.glob("*.sonde")]
            texts = [result.stdout, result.stderr, *(self.sonde("report", "--json", path).stdout for path in files)]
            texts += [path.read_text("latin-1") for path in files + self.spooled()]
            texts += [attempt.profiles[0].plain.decode("latin-1") for attempt in server.tries]
            self.assertEqual([text for text in texts if TOKEN in text or basic in text], [])
        self.assertEqual(len(self.spooled()), 2)

    def test_a_token_file_can_be_replaced(self):
        server, file = self.server(), self.folder / "token"
        server.policy = lambda attempt: None if attempt.headers["Authorization"] == "Bearer new" else Failure(401)
        file.write_text("old\n")
        recorder = self.start_pushing(server, *EXACT, "--token-file", file, "--push-wait", "60s")
        wait_until(lambda: server.tries, "it is turned away")
        file.write_text("new\n")
        wait_until(lambda: server.named("process_cpu"), "it is let in")
        self.finish(recorder)
        self.assert_all_arrived_once(server)

    def test_the_program_inherits_nothing(self):
        show = ["sh", "-c", "sleep 0.3; ls /proc/self/fd; grep '^Sig[BI]' /proc/self/status; nice; env | sort"]
        pushed = self.pushed(self.server(), show, "--rotate", "0.1s", env={"SONDE_PUSH_TOKEN": TOKEN})
        plain = self.execute(*show).stdout.replace("SONDE_PUSH_TOKEN=\n", "")
        self.assertEqual(pushed.result.stdout, plain)

    def test_other_commands_do_not_load_libcurl(self):
        self.assertNotIn("libcurl", self.execute("ldd", SONDE).stdout)


class Files(PushCase):
    def test_they_give_what_the_recorder_sent(self):
        live, late = self.server(), self.server()
        self.pushed(live, work(80), *EXACT, "--rotate", "0.1s", "--label", "env=prod")
        errors = self.sonde("push", "--url", late.url + "/", "--label", "env=prod", self.folder).stderr
        self.assertEqual([(p.id, p.raw) for p in late.profiles], [(p.id, p.raw) for p in live.profiles])
        self.assertRegex(errors, rf"pushed (\d+) of \1 files to {late.url}, as {len(late.profiles)} profiles")

    def test_one_that_is_being_recorded_is_left_out(self):
        server = self.server()
        self.start_recording(work("wait"), stdin=subprocess.PIPE)
        wait_until((self.folder / "out.sonde").read_bytes, "the file is begun")
        self.assertIn("still being recorded", self.sonde("push", "--url", server.url, "out.sonde").stderr)
        self.assertEqual(server.tries, [])

    def test_bad_ones_do_not_stop_the_rest(self):
        server, good = self.server(), self.record(work(1), "--heap").path
        (self.folder / "notes.folded").write_text("main;f 3\n")
        errors = self.sonde("push", "--url", server.url, "missing.sonde", "notes.folded", good, status=2).stderr
        self.assertRegex(errors, "(?s)missing.sonde.*notes.folded: it has neither.*pushed 1 of 3 files")
        self.assertEqual(len(server.profiles), 1)

    def test_failures(self):
        path, away = self.record(work(1), "--heap").path, self.server(is_up=False)
        self.assertRegex(self.sonde("push", "--url", away.url, "--wait", "0s", path, status=1).stderr, "[Cc]onnect")
        server, failures = self.server(), [Failure(400), None, Failure(503)]
        server.policy = lambda _: failures.pop()
        self.sonde("push", "--url", server.url, path)
        self.assertIn("HTTP 400", self.sonde("push", "--url", server.url, path, status=1).stderr)
        self.assertEqual((len(server.tries), len(server.profiles)), (3, 1))

    def test_now(self):
        server, path = self.server(), self.record(work(1), "--heap").path
        for flags in [], ["--now"]:
            self.sonde("push", "--url", server.url, *flags, path)
        then, now = server.profiles
        self.assertGreater(now.start, then.start + then.duration)

    def test_another_tools_file(self):
        server, recording = self.server(), self.record(work(20), "--cpu")
        self.sonde("export", recording.path, "-o", "cpu.pb.gz")
        self.sonde("push", "--url", server.url, "cpu.pb.gz")
        self.assertEqual(server.total("cpu"), recording.totals["cpu"])


class Usage(PushCase):
    def test_mistakes_are_found_before_the_program_starts(self):
        url = self.server(is_up=False).url
        (self.folder / "two-lines").write_text(f"{TOKEN}\nX-Other: 1\n")
        (self.folder / "open").mkdir()
        (self.folder / "open").chmod(0o777)
        for cause, *flags in [
            ("--push", "--label", "a=b"),
            ("must start with", "--push", url.removeprefix("http://")),
            ("malformed", "--push", "http://127.0.0.1:port"),
            ("no user, password or query", "--push", url.replace("//", f"//me:{TOKEN}@")),
            ("KEY=VALUE", "--push", url, "--label", "env"),
            ("letters, digits", "--push", url, "--label", "my-key=1"),
            ("reserved", "--push", url, "--label", "__name__=x"),
            ("twice", "--push", url, "--label", "a=1", "--label", "a=2"),
            ("cannot be empty", "--push", url, "--label", "service_name="),
            ("--tenant", "--push", url, "--tenant", "a\r\nX-Other: 1"),
            ("needs a password", "--push", url, "--auth-user", "me"),
            ("only a name", "--push", url, "--auth-user", f"me:{TOKEN}"),
            ("No such file", "--push", url, "--token-file", "missing"),
            ("only the token", "--push", url, "--token-file", "two-lines"),
            ("--ca-file", "--push", url, "--ca-file", "missing"),
            ("other users can write", "--push", url, "--spool", "open"),
            ("not a folder", "--push", url, "--spool", "two-lines"),
            ("the least", "--push", url, "--spool-size", "1"),
            ("must be a file", "--push", url, "-o", "/dev/null"),
        ]:
            with self.subTest(cause):
                result = self.sonde("record", *flags, "--", "echo", "ran", status=2)
                self.assertIn(cause, result.stderr)
                self.assertNotIn(TOKEN, result.stderr)
                self.assertEqual(result.stdout, "")

    def test_there_is_no_default_server(self):
        self.assertIn("--url", self.sonde("push", self.record(["true"]).path, status=2).stderr)

    def test_a_missing_module_is_named(self):
        url = self.server(is_up=False).url
        result = self.execute(self.copy_sonde("partial"), "push", "--url", url, "x.sonde", status=2)
        self.assertIn("libsonde-curl.so", result.stderr)


class Proxies(PushCase):
    def test_this_machine_is_reached_without_one(self):
        server, proxy = self.server(), self.server()
        self.pushed(server, work(20), env={"http_proxy": proxy.url, "no_proxy": "", "NO_PROXY": ""})
        self.assertTrue(server.profiles)
        self.assertFalse(proxy.profiles)


class SystemdUnit(PushCase):
    UNIT = ROOT / "examples/sonde-push.service"

    def test_its_command_works(self):
        server = self.server()
        line = re.search(r"^ExecStart=(.*)$", self.UNIT.read_text().replace("\\\n", " "), re.M)[1]
        line = re.sub(r"https://\S+", server.url, line.partition(" -- ")[0])
        for specifier in "%S", "%d":
            line = line.replace(specifier, str(self.folder))
        (self.folder / "api").mkdir()
        (self.folder / "token").write_text(TOKEN)
        self.execute(SONDE, *line.replace("%%", "%").split()[1:], "--push-wait=60s", "--", *work(20))
        self.assertEqual(server.profiles[0].headers["Authorization"], f"Bearer {TOKEN}")

    @unittest.skipUnless(shutil.which("systemd-analyze"), "systemd is not installed")
    def test_systemd_accepts_it(self):
        unit = Path(shutil.copy(self.UNIT, self.folder))
        unit.write_text(unit.read_text().replace("/usr/bin/sonde", str(SONDE)))
        result = self.execute("systemd-analyze", "verify", "--man=no", unit)
        self.assertNotIn(unit.name, result.stdout + result.stderr)


if __name__ == "__main__":
    main()
