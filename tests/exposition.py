"""Fetches and parses the metrics of a recorder that a test started."""

import http.client
import re


def served_port(recorder):
    """Of a recorder that was given --metrics 0."""
    line = recorder.stderr.readline()
    found = re.fullmatch(r"judder: serving metrics at http://127\.0\.0\.1:(\d+)/metrics\n", line)
    assert found, line
    return int(found[1])


def fetch(port, path="/metrics", method="GET"):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def parse(text):
    """The values by name, or by name and the value of the label that follows `program`."""
    values = {}
    for line in text.splitlines():
        if not line.startswith("#"):
            name, label, value = re.fullmatch(
                r'judder_(\w+)\{program="(?:\\.|[^"])*"(?:,\w+="(.*)")?} (\S+)', line
            ).groups()
            key = (name, label) if label else name
            assert key not in values
            values[key] = float(value)
    return values


def total(values, name):
    return sum(value for key, value in values.items() if key[0] == name)
