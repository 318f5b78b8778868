"""Builds the programs in tests/programs, runs Sonde on them and reads its answers.

Derive from `TestCase`, which gives each test a scratch folder to run in. The environment variable
SONDE names the program under test. To run one file or one test:

    python3 tests/e2e/test_heap.py [-k NAME]
"""

import atexit
import contextlib
import ctypes
import functools
import json
import os
import platform
import re
import select
import shutil
import signal
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests/programs"
SONDE = Path(os.environ.get("SONDE", ROOT / "build/bin/sonde")).resolve()
AGENT = SONDE.parents[1] / "lib/sonde/libsonde-agent.so"
LIGHT_AGENT = AGENT.with_name("libsonde-agent-light.so")
WORKLOADS = ROOT / "bench/workloads"
ALLOCATORS = "libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2"
LEAK_KINDS = "definite", "indirect", "possible", "reachable"
NOBODY = 65534
ENVIRONMENT = {**os.environ, "DEBUGINFOD_URLS": "", "LC_ALL": "C.UTF-8"}
# Seconds. Only a hang should reach it, however loaded the machine is.
TIMEOUT = float(os.environ.get("SONDE_TEST_TIMEOUT", 120))
THREAD_START = re.compile(r"^_start|__libc_start|start_thread|clone|_dl_start|_dl_init")

# A shell starts background jobs with these ignored. With a handler here, children get the default.
for _number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
    signal.signal(_number, signal.default_int_handler)


@functools.cache
def has_perf_events():
    """Whether the kernel lets this process sample its own user time."""
    software, cpu_clock, disabled_and_user_only = 1, 0, 0b1100001
    attributes = struct.pack("IIQQQQQ", software, 64, cpu_clock, 10**6, 0, 0, disabled_and_user_only)
    number = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    descriptor = ctypes.CDLL(None).syscall(number, attributes.ljust(64, b"\0"), 0, -1, -1, 0)
    if descriptor >= 0:
        os.close(descriptor)
    return descriptor >= 0


needs_perf_events = unittest.skipUnless(has_perf_events(), "the kernel refuses perf events")
needs_root = unittest.skipUnless(os.geteuid() == 0, "only root can change its user")


def directive(source, key):
    """The words of a program's `// KEY:` line, or None."""
    found = re.search(rf"^// {key}:(.*)$", (PROGRAMS / source).read_text(), re.M)
    return found and found[1].split()


def marked_line(source, mark="here"):
    """The number of the line that ends in `// <- MARK`."""
    lines = (PROGRAMS / source).read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if line.endswith(f"// <- {mark}"))


def plain_name(name):
    """A function's name without its parameters or a compiler's clone suffix."""
    return name.split("(")[0].split(".")[0].strip()


def wait_until(condition, what):
    """Polls until `condition()` is true, and returns its value."""
    deadline = time.monotonic() + TIMEOUT
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting until {what}")
        time.sleep(0.02)
    return value


def process_stat(pid):
    """The fields of /proc/PID/stat from the state on, or None if the process is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    except (FileNotFoundError, ProcessLookupError):
        return None


def is_alive(pid):
    fields = process_stat(pid)
    return fields is not None and fields[0] not in "ZX"


def cpu_ticks(pid):
    return int(process_stat(pid)[11])


def _scratch_folder():
    folder = Path(tempfile.mkdtemp(prefix="sonde-test-")).resolve()
    folder.chmod(0o755)  # Some tests run as another user.
    return folder


@functools.cache
def _compile(compiler, source, flags, suffix=""):
    folder = _scratch_folder()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    output = folder / (source.stem + suffix)
    command = [compiler, source, "-o", output, *flags]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise AssertionError(f"{compiler} failed on {source.name}:\n{result.stderr}")
    return output


def build(source, *flags, compiler=None):
    """Compiles a program as its first lines say, and returns the command that runs it.

    A `// plugin:` line makes a library of the same source, which becomes the first argument.
    Tests share the files, so copy one before changing it.
    """
    source = PROGRAMS / source
    compiler = compiler or {".c": "gcc", ".cpp": "g++", ".rs": "rustc"}[source.suffix]
    command = [_compile(compiler, source, (*directive(source, "build"), *flags))]
    if plugin := directive(source, "plugin"):
        command.append(_compile(compiler, source, tuple(plugin), ".so"))
    return command


def _metric_flags(metric):
    return ["--metric", metric] if metric else []


class Recording:
    """Sonde's answers about one file. `result` is the command that recorded it, if known."""

    def __init__(self, test, path, result=None):
        self.test, self.path, self.result = test, Path(path), result
        self._answers = {}

    def _ask(self, verb, *options):
        key = verb, *options
        if key not in self._answers:
            self._answers[key] = self.test.sonde(verb, self.path, *options).stdout
        return self._answers[key]

    def report(self, metric=None, *options):
        return json.loads(self._ask("report", "--json", *_metric_flags(metric), *options))

    @property
    def complete(self):
        return self.report()["complete"]

    @property
    def totals(self):
        return self.report()["totals"]

    @property
    def warnings(self):
        """Texts by id."""
        texts = {}
        for warning in self.report()["warnings"]:
            texts[warning["id"]] = texts.get(warning["id"], "") + warning["text"]
        return texts

    def cost(self, metric, function, column="self"):
        rows = self.report(metric)["functions"]
        return sum(row[column] for row in rows if plain_name(row["name"]) == function)

    def leaks(self, function, column="self"):
        """A function's bytes by kind, for the kinds that it has."""
        costs = {kind: self.cost(kind, function, column) for kind in LEAK_KINDS}
        return {kind: cost for kind, cost in costs.items() if cost}

    def resident_share(self, part):
        """That part's share of the most resident memory."""
        resident = self.report()["resident"]
        return resident["parts"][part] / resident["highest"]

    def share(self, metric, function, column="self"):
        return self.cost(metric, function, column) / self.report(metric)["total"]

    def stacks(self, metric=None, *options):
        """Pairs of a stack, outermost function first, and its cost."""
        text = self._ask("export", "--format", "folded", *_metric_flags(metric), *options, "-o", "-")
        pairs = (line.rsplit(" ", 1) for line in text.splitlines())
        return [(stack.split(";"), float(value)) for stack, value in pairs]

    def through(self, metric, *functions):
        """The cost of the stacks in which these functions follow one another."""
        wanted = f";{';'.join(functions)};"
        stacks = self.stacks(metric)
        return sum(v for stack, v in stacks if wanted in f";{';'.join(map(plain_name, stack))};")

    def whole_share(self, metric):
        """The share of the cost whose stacks reach the start of their thread."""
        stacks = [(stack, v) for stack, v in self.stacks(metric) if stack[0] not in ("[kernel]", "[between samples]")]
        whole = sum(v for stack, v in stacks if any(map(THREAD_START.search, stack[:4])))
        return whole / sum(v for _, v in stacks)


class TestCase(unittest.TestCase):
    """Commands run in `self.folder`, and whatever is left of them is killed after the test."""

    def setUp(self):
        self.folder = _scratch_folder()
        self.addCleanup(shutil.rmtree, self.folder, ignore_errors=True)
        self._files = 0

    def new_path(self, pattern="{}.sonde"):
        """A path in the scratch folder that no earlier call has given."""
        self._files += 1
        return self.folder / pattern.format(self._files)

    def start(self, *command, env=None, **options):
        """Starts a command in a process group of its own. `env` adds to the environment."""
        pipe = subprocess.PIPE
        defaults = {"stdin": subprocess.DEVNULL, "stdout": pipe, "stderr": pipe, "cwd": self.folder}
        process = subprocess.Popen(
            [str(word) for word in command],
            env={**ENVIRONMENT, **(env or {})},
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
            **{**defaults, **options},
        )
        self.addCleanup(self._end, process)
        return process

    @staticmethod
    def _end(process):
        with process, contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    def execute(self, *command, status=0, stdin="", **options):
        """Runs a command to its end and checks its exit status, unless `status` is None."""
        process = self.start(*command, stdin=subprocess.PIPE, **options)
        stdout, stderr = process.communicate(stdin, TIMEOUT)
        if status is not None:
            words = " ".join(process.args)
            self.assertEqual(process.returncode, status, f"status of `{words}`\n{(stderr or '')[-2000:]}")
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def sonde(self, *arguments, **options):
        return self.execute(SONDE, *arguments, **options)

    def record(self, command, *flags, under=(), sonde=SONDE, **options):
        """Runs `[UNDER...] sonde record -q FLAGS... -- COMMAND...` into a new file."""
        path = self.new_path()
        words = *under, sonde, "record", "-q", *flags, "-o", path, "--", *command
        return Recording(self, path, self.execute(*words, **options))

    def read(self, name):
        """The recording in the scratch folder, as it is now."""
        return Recording(self, self.folder / name)

    def start_recording(self, command, *flags, **options):
        """Starts recording, into out.sonde, a program whose first line is its process id.

        Returns the recorder and that id.
        """
        recorder = self.start(SONDE, "record", "-q", *flags, "-o", "out.sonde", "--", *command, **options)
        pid = int(self.next_line(recorder))
        self.kill_afterwards(pid)
        return recorder, pid

    def start_program(self, *command, **options):
        """Starts a program without Sonde, and waits for its first line."""
        process = self.start(*command, stdin=subprocess.PIPE, **options)
        self.next_line(process)
        return process

    def attach(self, pid, *flags, duration="0.1s", sonde=SONDE, **options):
        """Runs `sonde record -q FLAGS... -p PID` into a new file."""
        path = self.new_path()
        words = sonde, "record", "-q", *flags, "--duration", duration, "-o", path, "-p", pid
        return Recording(self, path, self.execute(*words, **options))

    @contextlib.contextmanager
    def attached(self, pid, *flags):
        """Records a process into out.sonde while the block runs, and then presses Ctrl-C."""
        recorder = self.start(SONDE, "record", *flags, "-o", "out.sonde", "-p", pid, stderr=subprocess.STDOUT)
        self.assertIn("until Ctrl-C", self.next_line(recorder))
        yield recorder
        recorder.send_signal(signal.SIGINT)
        output = recorder.communicate(timeout=TIMEOUT)[0]
        self.assertEqual(recorder.returncode, 0, output)

    def let_go_on(self, process):
        """Sends a line to a program that waits for one, and returns the next that it prints."""
        os.write(process.stdin.fileno(), b"\n")
        return self.next_line(process)

    def next_line(self, process):
        """The next line of a process's standard output. Nothing after it is read."""
        line = b""
        while not line.endswith(b"\n"):
            self.assertTrue(select.select([process.stdout], [], [], TIMEOUT)[0], "no line came")
            byte = os.read(process.stdout.fileno(), 1)
            if not byte:
                self.fail(f"the output ended\n{process.stderr and process.stderr.read()}")
            line += byte
        return line.decode().strip()

    def kill_afterwards(self, pid):
        """For a process that may leave its group. A pidfd cannot reach a later owner of the id."""
        with contextlib.suppress(ProcessLookupError):
            descriptor = os.pidfd_open(pid)
            self.addCleanup(self._kill, descriptor)

    @staticmethod
    def _kill(descriptor):
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(descriptor, signal.SIGKILL)
        os.close(descriptor)

    def assert_keeps_running(self, pid, ticks=30):
        """The process goes on to use that many hundredths of a second of CPU time."""
        self.assertTrue(is_alive(pid), "the program has ended")
        wanted = cpu_ticks(pid) + ticks
        wait_until(lambda: not is_alive(pid) or cpu_ticks(pid) >= wanted, "the program runs on")
        self.assertTrue(is_alive(pid), "the program has ended")

    def copy_sonde(self, name):
        """Copies Sonde and its agents into a new folder, and returns the program's path."""
        for file in SONDE, AGENT, LIGHT_AGENT:
            copy = self.folder / name / file.relative_to(SONDE.parents[1])
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
        return self.folder / name / "bin/sonde"

    def with_old_libc_name(self):
        """An environment in which the C library's file is named as it was up to glibc 2.33."""
        libc = re.search(r"/\S*/libc[.-]\S*", Path("/proc/self/maps").read_text())[0]
        shutil.copy(libc, self.folder / "libc-2.28.so")
        (self.folder / "libc.so.6").symlink_to("libc-2.28.so")
        return {"LD_LIBRARY_PATH": str(self.folder)}

    def unprivileged(self):
        """Options for `record` that leave root's privileges behind, if the tests have them."""
        if os.geteuid() != 0:
            return {}
        os.chown(self.folder, NOBODY, NOBODY)
        return {"sonde": self.copy_sonde("public"), "user": NOBODY, "group": NOBODY, "extra_groups": []}


main = unittest.main
