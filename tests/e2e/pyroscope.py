"""A stand-in for Pyroscope on loopback, written from its published API and default limits.

It serves push.v1.PusherService/Push as a unary call of the Connect protocol, refuses what the real
server is documented to refuse, and keeps the rest.
"""

import gzip
import http.server
import json
import re
import ssl
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from pathlib import Path
from typing import Any, Optional

PROCEDURE = "/push.v1.PusherService/Push"
MOST_LABELS, MOST_SAMPLES, BURST_BYTES = 30, 16_000, 2 * 2**20
OLDEST_NS, NEWEST_NS = 3600 * 10**9, 600 * 10**9
# With these, libcurl goes to no proxy, and trusts only the host's authorities.
DIRECT = {
    **{name: "" for scheme in ("http", "https", "all") for name in (f"{scheme}_proxy", f"{scheme.upper()}_PROXY")},
    **{"no_proxy": "*", "NO_PROXY": "*", "CURL_CA_BUNDLE": "", "SSL_CERT_FILE": "", "SSL_CERT_DIR": ""},
    "SONDE_PUSH_TOKEN": "",
}


def varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def fields(message: bytes) -> defaultdict[int, list[Any]]:
    """A protocol buffer's numbers and byte strings, by field."""
    found: defaultdict[int, list[Any]] = defaultdict(list)
    at = 0
    while at < len(message):
        tag, at = varint(message, at)
        value, at = varint(message, at)
        if tag & 7 == 0:
            found[tag >> 3].append(value)
        elif tag & 7 == 2 and at + value <= len(message):
            found[tag >> 3].append(message[at : at + value])
            at += value
        else:
            raise ValueError("the message is malformed")
    return found


def packed(data: bytes) -> list[int]:
    numbers, at = [], 0
    while at < len(data):
        number, at = varint(data, at)
        numbers.append(number)
    return numbers


class Profile:
    """One sample of a series. `totals` is by Pyroscope's id of each profile type."""

    def __init__(self, labels: dict[str, str], sample: bytes, headers: Message) -> None:
        self.labels, self.headers, self.name = labels, headers, labels["__name__"]
        self.raw: bytes = fields(sample)[1][0]
        self.id = uuid.UUID(fields(sample)[2][0].decode())
        self.plain = gzip.decompress(self.raw)
        top = fields(self.plain)
        strings = [text.decode() for text in top[6]]

        def type_of(message: bytes) -> str:
            return ":".join(strings[fields(message)[number][0]] for number in (1, 2))

        samples = [fields(row) for row in top[2]]
        values = [packed(row[2][0]) for row in samples]
        types = [f"{self.name}:{type_of(row)}:{type_of(top[11][0])}" for row in top[1]]
        self.totals = {name: sum(row[i] for row in values) for i, name in enumerate(types)}
        self.samples, self.has_sample_labels = len(samples), any(row[3] for row in samples)
        self.start: int = top[9][0]
        self.duration: int = top[10][0]
        self.period: int = top[12][0]

    def total(self, sample_type: str) -> int:
        return sum(value for name, value in self.totals.items() if name.split(":")[1] == sample_type)


def read_request(body: bytes, headers: Message) -> list[Profile]:
    """Raises ValueError for what the server would refuse."""
    profiles = []
    for series in map(fields, fields(body)[1]):
        pairs = [(pair[1][0].decode(), b"".join(pair[2]).decode()) for pair in map(fields, series[1])]
        labels = dict(pairs)
        if len(labels) != len(pairs) or len(labels) > MOST_LABELS:
            raise ValueError("there are too many labels, or one comes twice")
        if not all(re.fullmatch(r"[a-zA-Z_]\w*", name, re.A) for name in labels):
            raise ValueError("a label's name is invalid")
        if not labels.get("service_name") or not labels.get("__name__"):
            raise ValueError("a name is missing")
        profiles += [Profile(labels, sample, headers) for sample in series[2]]
    for profile in profiles:
        if profile.samples > MOST_SAMPLES or len(profile.plain) > BURST_BYTES:
            raise ValueError("the profile is too large")
        if not -NEWEST_NS < time.time_ns() - profile.start < OLDEST_NS:
            raise ValueError("the profile is outside the ingestion window")
    if not profiles:
        raise ValueError("there is no profile")
    return profiles


@dataclass
class Failure:
    """An answer in place of success."""

    status: int
    text: str = "out of order"
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Try:
    time: float
    headers: Message
    profiles: list[Profile]


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Pyroscope"

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        failure = self.server.judge(self.path, self.headers, body)
        text = json.dumps({"message": failure.text}).encode() if failure else b""
        self.send_response(failure.status if failure else 200)
        usual = {"Content-Type": "application/json" if failure else "application/proto"}
        for name, value in (usual | (failure.headers if failure else {})).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Pyroscope(http.server.ThreadingHTTPServer):
    """It holds its port at once, and refuses connections until `start`.

    `policy` sees each valid request. It can wait, or return a failure.
    """

    def __init__(self, certificate: Optional[Path] = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.socket.bind(self.server_address)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.socket.getsockname()[1]}"
        self.policy: Callable[[Try], Optional[Failure]] = lambda _: None
        self.tries: list[Try] = []
        self.profiles: list[Profile] = []
        self._thread = threading.Thread(target=self.serve_forever, args=[0.02], daemon=True)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def start(self) -> None:
        self.server_activate()
        self._thread.start()

    def close(self) -> None:
        if self._thread.is_alive():
            self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Clients hang up, and refuse certificates."""

    def named(self, name: str) -> list[Profile]:
        return [profile for profile in self.profiles if profile.name == name]

    def total(self, sample_type: str) -> int:
        return sum(profile.total(sample_type) for profile in self.profiles)

    def judge(self, path: str, headers: Message, body: bytes) -> Optional[Failure]:
        if path != PROCEDURE:
            return Failure(404, "page not found")
        if headers["Content-Type"] != "application/proto" or headers.get("Connect-Protocol-Version", "1") != "1":
            return Failure(415, "not a call of the Connect protocol")
        try:
            attempt = Try(time.monotonic(), headers, read_request(body, headers))
        except (ValueError, LookupError, EOFError, gzip.BadGzipFile) as error:
            return Failure(400, str(error))
        self.tries.append(attempt)
        failure = self.policy(attempt)
        if not failure:
            self.profiles += attempt.profiles
        return failure
