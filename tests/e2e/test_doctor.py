"""`sonde doctor` says what the machine allows, and agrees with what then happens."""

import json
import os
import resource
import shutil
import signal
from pathlib import Path

import harness
from harness import SONDE, build, needs_perf_events


def sysctl(name):
    path = Path("/proc/sys/kernel") / name
    return int(path.read_text()) if path.exists() else 0


class Doctor(harness.TestCase):
    def findings(self, under=(), sonde=SONDE, **options):
        answer = json.loads(self.execute(*under, sonde, "doctor", "--json", **options).stdout)
        for finding in answer["findings"]:
            is_limit = finding["verdict"] in ("limited", "missing")
            self.assertEqual([bool(finding["instead"]), bool(finding["remedy"])], [is_limit] * 2, finding)
        return {finding["subject"]: finding for finding in answer["findings"]}

    def test_names_every_subject_and_leaves_nothing_behind(self):
        doctor = self.start(SONDE, "doctor", env={"HOME": str(self.folder)})
        text, errors = doctor.communicate(timeout=harness.TIMEOUT)
        self.assertEqual((doctor.returncode, errors), (0, ""))
        for subject in "perf events", "hardware counters", "ptrace", "locked memory", "debug symbols":
            self.assertRegex(text, rf"(?m)^(ok|limited|missing|unknown) +{subject} ")
        self.assertEqual(list(self.folder.iterdir()), [])
        with self.assertRaises(ProcessLookupError):
            os.killpg(doctor.pid, 0)

    @needs_perf_events
    def test_agrees_with_stat(self):
        findings = self.findings()
        totals = json.loads(self.sonde("stat", "--json", "-e", "instructions,faults:k", "true").stderr)["totals"]
        self.assertEqual(findings["perf events"]["verdict"], "ok")
        self.assertEqual(findings["hardware counters"]["verdict"] == "ok", totals.get("instructions", 0) > 0)
        self.assertEqual(findings["kernel samples"]["verdict"] != "missing", "faults:k" in totals)

    @needs_perf_events
    def test_an_unprivileged_user_is_told_how_to_see_the_kernel(self):
        if sysctl("perf_event_paranoid") != 2:
            self.skipTest("kernel.perf_event_paranoid is not 2")
        findings = self.findings(**self.unprivileged())
        self.assertEqual(findings["perf events"]["verdict"], "ok")
        self.assertIn("[kernel]", findings["kernel samples"]["instead"])
        self.assertIn("sysctl kernel.perf_event_paranoid=1", findings["kernel samples"]["remedy"])
        expected = ["ok", "limited", "missing", "missing"][sysctl("yama/ptrace_scope")]
        self.assertEqual(findings["ptrace"]["verdict"], expected)

    @needs_perf_events
    def test_little_locked_memory_shrinks_the_stack_copies(self):
        if sysctl("perf_event_paranoid") not in (0, 1, 2) or sysctl("perf_event_mlock_kb") != 516:
            self.skipTest("the kernel's settings are not the usual ones")
        limit = lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0))
        finding = self.findings(preexec_fn=limit, **self.unprivileged())["locked memory"]
        # Other tests that run as this user take from the same allowance.
        self.assertIn(finding["verdict"], ("limited", "missing"))
        self.assertIn("32 kB" if finding["verdict"] == "limited" else "timers", finding["instead"])
        self.assertIn("ulimit -l", finding["remedy"])

    def test_refused_perf_events_mean_timers(self):
        fatal = build("without-call.c", "-DCALL=SYS_perf_event_open", "-DFATAL")
        for wrapper in build("without-perf-events.c"), fatal:
            findings = self.findings(under=wrapper)
            self.assertEqual(findings["perf events"]["verdict"], "missing")
            self.assertIn("seccomp", findings["perf events"]["detail"])
            self.assertIn("per-thread CPU timers", findings["perf events"]["instead"])
            self.assertEqual(findings["hardware counters"]["verdict"], "unknown")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_refused_ptrace_costs_the_leak_scan(self):
        for flags in ["-DCALL=SYS_ptrace"], ["-DCALL=SYS_ptrace", "-DFATAL"], ["-DCALL=SYS_process_vm_readv"]:
            finding = self.findings(under=build("without-call.c", *flags))["ptrace"]
            self.assertEqual(finding["verdict"], "missing")
            self.assertIn("no leak scan", finding["instead"])

    def test_a_missing_library_is_named(self):
        self.assertEqual(self.findings()["Sonde's library"]["verdict"], "ok")
        (self.folder / "bin").mkdir()
        finding = self.findings(sonde=shutil.copy(SONDE, self.folder / "bin"))["Sonde's library"]
        self.assertIn("libsonde-agent.so", finding["detail"])

    def test_an_ignored_sigchld_changes_no_verdict(self):
        wrapper = build("without-perf-events.c")
        ignore = lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        self.assertEqual(self.findings(under=wrapper, preexec_fn=ignore), self.findings(under=wrapper))


if __name__ == "__main__":
    harness.main()
