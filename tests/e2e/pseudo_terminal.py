"""Runs a command in a real pseudo-terminal, and reads its screen as a terminal would show it."""

import codecs
import contextlib
import fcntl
import os
import re
import select
import struct
import sys
import termios
import time

from harness import TIMEOUT

# Debian's pyte is pure Python, so it also serves a Python from elsewhere.
sys.path.append("/usr/lib/python3/dist-packages")
import pyte  # noqa: E402

UP, DOWN, RIGHT, LEFT = "\x1bOA", "\x1bOB", "\x1bOC", "\x1bOD"
HOME, END, PAGE_DOWN, BACK_TAB = "\x1b[1~", "\x1b[4~", "\x1b[6~", "\x1b[Z"
ENTER, ESCAPE, BACKSPACE = "\r", "\x1b", "\x7f"


class ScrollingScreen(pyte.Screen):
    """Adds the two sequences of the terminal type "screen" that pyte lacks."""

    def scroll_up(self, count=1):
        self._scroll(self.index, self.margins.bottom if self.margins else self.lines - 1, count)

    def scroll_down(self, count=1):
        self._scroll(self.reverse_index, self.margins.top if self.margins else 0, count)

    def _scroll(self, step, edge, count):
        row, self.cursor.y = self.cursor.y, edge
        for _ in range(count or 1):
            step()
        self.cursor.y = row


class ScrollingStream(pyte.Stream):
    csi = {**pyte.Stream.csi, "S": "scroll_up", "T": "scroll_down"}
    events = pyte.Stream.events | {"scroll_up", "scroll_down"}


class Terminal:
    def __init__(self, test, *command, width=100, height=24, env=None, **options):
        self.test = test
        self.output = b""
        self.screen = ScrollingScreen(width, height)
        self._stream = ScrollingStream(self.screen)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._master, self._slave = os.openpty()
        test.addCleanup(self.hang_up)
        self.resize(width, height)
        self.first_modes = self.modes()
        self.process = test.start(
            *command,
            env={"TERM": "screen", "NO_COLOR": "", **(env or {})},
            preexec_fn=lambda: fcntl.ioctl(self._slave, termios.TIOCSCTTY, 0),
            **{"stdin": self._slave, "stdout": self._slave, "stderr": self._slave, **options},
        )

    def modes(self):
        return termios.tcgetattr(self._master)

    def resize(self, width, height):
        self.screen.resize(height, width)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", height, width, 0, 0))

    def hang_up(self):
        for descriptor in self._master, self._slave:
            with contextlib.suppress(OSError):
                os.close(descriptor)
        self._master = self._slave = -1

    def press(self, *keys):
        os.write(self._master, "".join(keys).encode())
        return self

    def read(self, seconds):
        """Takes all that has been written, after waiting that long for the first of it."""
        while select.select([self._master], [], [], seconds)[0]:
            data = os.read(self._master, 65536)
            self.output += data
            self._stream.feed(self._decoder.decode(data))
            seconds = 0

    @property
    def lines(self):
        cells = self.screen.buffer
        columns = range(self.screen.columns)
        return ["".join(cells[y][x].data for x in columns).rstrip() for y in range(self.screen.lines)]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def chosen(self):
        """The reversed row between the bars at the top and the bottom."""
        rows = list(enumerate(self.lines))[1:-1]
        return "\n".join(line for y, line in rows if self.screen.buffer[y][0].reverse)

    def wait_until(self, condition, what):
        deadline = time.monotonic() + TIMEOUT
        while True:
            has_ended = self.process.poll() is not None
            self.read(0)
            if value := condition():
                return value
            if has_ended or time.monotonic() > deadline:
                self.test.fail(f"gave up waiting for {what}; status {self.process.returncode}\n{self.text}")
            self.read(0.02)

    def shows(self, pattern):
        return self.wait_until(lambda: re.search(pattern, self.text, re.M), pattern)

    def lacks(self, pattern):
        self.wait_until(lambda: not re.search(pattern, self.text, re.M), f"the end of {pattern}")

    def chooses(self, pattern):
        return self.wait_until(lambda: re.search(pattern, self.chosen), f"the choice of {pattern}")

    def status(self):
        self.wait_until(lambda: self.process.returncode is not None, "its end")
        return self.process.returncode
