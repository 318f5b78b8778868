"""Reads the commands, flags and examples out of Sonde's help."""

import functools
import re
import subprocess

from harness import ENVIRONMENT, SONDE

VALGRIND = SONDE.with_name("sonde-valgrind")
PATH = f"{SONDE.parent}:{ENVIRONMENT['PATH']}"


@functools.cache
def help_of(topic=None):
    words = [SONDE, "help", *([topic] if topic else [])]
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def commands():
    sections = re.findall(r"^.*[Cc]ommands.*:\n((?:  .*\n)+)", help_of(), re.M)
    return re.findall(r"^  (\w+)", "".join(sections), re.M)


def topics():
    return [*commands(), "valgrind"]


def start_of(topic):
    """How the command line of this topic starts."""
    return "sonde-valgrind" if topic == "valgrind" else f"sonde {topic}"


def flags_of(topic):
    labels = re.findall(r"^  (-[\w-]+(?:, -[\w-]+)*)", help_of(topic), re.M)
    return {name for label in labels for name in label.split(", ")}


def examples_of(topic):
    lines = re.search(r"^Examples:\n((?:  .*\n)+)", help_of(topic), re.M)[1].splitlines()
    return [example for line in lines if (example := line.split("  #")[0].strip())]
