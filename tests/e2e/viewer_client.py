"""Starts `sonde view`, and asks it what its page would."""

import array
import http.client
import json
import struct
from urllib.parse import urlencode, urlsplit

import harness

COLUMN_TYPES = {"u8": "B", "u32": "I", "f64": "d"}


def decode(reply):
    """A reply's answer, with lists for its columns."""
    (size,) = struct.unpack_from("<I", reply)

    def with_columns(row):
        if "column" not in row:
            return row
        numbers, start = array.array(COLUMN_TYPES[row["column"]]), 4 + size + row["at"]
        assert start % 8 == 0
        numbers.frombytes(reply[start : start + row["length"] * numbers.itemsize])
        return numbers.tolist()

    return json.loads(reply[4 : 4 + size], object_hook=with_columns)


def rows_of(columns):
    """A dictionary for each row of those columns that are not empty."""
    columns = {key: value for key, value in columns.items() if isinstance(value, list) and value}
    return [dict(zip(columns, row)) for row in zip(*columns.values())]


def flags_of(query):
    """The command line's words for a query."""
    words = []
    for name, value in query.items():
        words += [f"--{name.replace('_', '-')}"] + ([] if value is True else [str(value)])
    return words


class Server:
    """Keyword arguments are a route's parameters, with `_` for `-`."""

    def __init__(self, test, *words, opens=False, **options):
        self.test = test
        self.process = test.start(harness.SONDE, "view", *([] if opens else ["--no-open"]), *words, **options)
        self.address = test.next_line(self.process)
        parts = urlsplit(self.address)
        self.port, self.token = parts.port, parts.path.strip("/")

    def request(self, path, method="GET", headers=None):
        """Returns the response, with its `body`. A relative path follows the token."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=harness.TIMEOUT)
        try:
            connection.request(method, path if path[:1] == "/" else f"/{self.token}/{path}", headers=headers or {})
            response = connection.getresponse()
            response.body = response.read()
            return response
        finally:
            connection.close()

    def _request_topic(self, topic, query):
        words = {name.replace("_", "-"): 1 if value is True else value for name, value in query.items()}
        return self.request(f"api/{topic}?{urlencode(words, doseq=True)}", "POST" if topic == "refresh" else "GET")

    def ask(self, topic, **query):
        response = self._request_topic(topic, query)
        self.test.assertEqual(response.status, 200, f"{topic} {query}: {response.body[:300]}")
        return decode(response.body)

    def refusal(self, topic, status=400, **query):
        response = self._request_topic(topic, query)
        self.test.assertEqual(response.status, status, f"{topic} {query}")
        return response.body.decode()

    def index_of(self, name, **shape):
        """The first function of that name, without its parameters."""
        return [harness.plain_name(each) for each in self.ask("functions", **shape)["name"]].index(name)

    def source_of(self, name, **query):
        """A function's first file, as `listing` gives it."""
        return self.ask("listing", function=self.index_of(name), **query)["files"][0]
