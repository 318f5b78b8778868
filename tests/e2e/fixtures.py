"""The recordings in tests/fixtures, and the outer layer of their format, as docs/format.md has it."""

import ctypes
import struct
import zlib

from harness import ROOT

# Each is the file of what the recordings beside it must give.
FIXTURES = sorted((ROOT / "tests/fixtures").glob("*/*.json"))
HEADER_SIZE = 16


def files_of(fixture):
    return sorted(fixture.parent.glob(f"{fixture.stem}.*sonde"))


def newest(mode):
    """The recordings of a mode's latest fixture."""
    found = (fixture for fixture in FIXTURES if fixture.stem == mode)
    return files_of(max(found, key=lambda path: [int(part) for part in path.parent.name.split(".")]))


def header(major, minor):
    start = b"\x89SONDE\r\n" + struct.pack("<HH", major, minor)
    return start + struct.pack("<I", zlib.crc32(start))


def chunk(kind, payload=b"", message_size=0):
    start = struct.pack("<III", kind, len(payload), message_size)
    return start + struct.pack("<I", zlib.crc32(start + payload)) + payload


def chunks(contents):
    """The offset, the kind and the message of each chunk of a sound file."""
    zstd = ctypes.CDLL("libzstd.so.1")
    offset = HEADER_SIZE
    while offset < len(contents):
        kind, size, message_size = struct.unpack_from("<III", contents, offset)
        payload = contents[offset + 16 : offset + 16 + size]
        assert contents.startswith(chunk(kind, payload, message_size), offset)
        message = ctypes.create_string_buffer(message_size)
        sizes = ctypes.c_size_t(message_size), ctypes.c_size_t(size)
        assert zstd.ZSTD_decompress(message, sizes[0], payload, sizes[1]) == message_size
        yield offset, kind, message.raw
        offset += 16 + size
