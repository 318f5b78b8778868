"""Makes other tools' files, for the tests of the formats that hold whole stacks."""

import json

import harness


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """A protocol buffer of (number, value) pairs. A value is an integer, bytes or a packed list."""
    data = b""
    for number, value in fields:
        if isinstance(value, int):
            data += varint(number << 3) + varint(value)
        else:
            value = b"".join(map(varint, value)) if isinstance(value, list) else value
            data += varint(number << 3 | 2) + varint(len(value)) + value
    return data


def pprof(types, samples, *fields):
    """Location 1 is main, 2 is leaf inlined into middle, and 3 has no name. `fields` are added."""
    strings = ["", "main", "middle", "leaf", "a.c", "/bin/app", "thread", "worker"]
    strings += [word for pair in types for word in pair]
    return message(
        *((1, message((1, strings.index(name)), (2, strings.index(unit)))) for name, unit in types),
        *((2, message(*sample)) for sample in samples),
        (3, message((1, 9), (2, 0x400000), (3, 0x500000), (4, 0x1000), (5, 5))),
        (4, message((1, 1), (2, 9), (3, 0x400010), (4, message((1, 10), (2, 3))))),
        (4, message((1, 2), (2, 9), (3, 0x400020), (4, message((1, 30), (2, 7))), (4, message((1, 20), (2, 5))))),
        (4, message((1, 3), (2, 9), (3, 0x400030))),
        *((5, message((1, 10 * name), (2, name), (4, 4))) for name in (1, 2, 3)),
        *((6, text.encode()) for text in strings),
        *fields,
    )


def speedscope(*profiles, names=("main", "leaf"), indent=None):
    return json.dumps({"profiles": profiles, "shared": {"frames": [{"name": name} for name in names]}}, indent=indent)


def sampled(samples, weights, unit="none", name="one"):
    return {"type": "sampled", "name": name, "samples": samples, "weights": weights, "unit": unit}


def evented(events, unit="none", **keys):
    events = [{"type": kind, "frame": frame, "at": at} for kind, frame, at in events]
    return {"type": "evented", "name": "one", "events": events, "unit": unit, **keys}


def chain(*names, module="/bin/app"):
    """The frames of a sample of `perf script`, from the innermost."""
    return "".join(f"\t{0x1000 + n:16x} {name}+0x1f ({module})\n" for n, name in enumerate(names))


class TestCase(harness.TestCase):
    def save(self, content, name=None):
        name = name or self.new_path("file{}").name
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.read(name)

    def stacks(self, file, metric=None):
        """Costs by folded stack."""
        file = file if isinstance(file, harness.Recording) else self.save(file)
        return {";".join(stack): cost for stack, cost in file.stacks(metric)}

    def function(self, file, name):
        return next(row for row in file.report()["functions"] if row["name"] == name)

    def assert_refused(self, content, cause):
        self.save(content, "bad.file")
        self.assertRegex(self.sonde("report", "bad.file", status=2).stderr, rf"bad\.file.*{cause}")

    def assert_cut(self, content, stacks):
        file = self.save(content)
        self.assertEqual((file.complete, self.stacks(file)), (False, stacks))
        self.assertIn(file.path.name, file.warnings["cut-file"])
