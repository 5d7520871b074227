"""Reads what a running command shows its operator: its metrics, its health and its JSON log."""
import http.client
import json
import threading
from datetime import datetime

from prometheus_client.parser import text_string_to_metric_families

import harness


def get(port, path, method="GET"):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def scrape(port):
    """Each value by its name, followed by the values of any labels: "understudy_verdicts_total same"."""
    status, page = get(port, "/metrics")
    assert status == 200, page
    families = list(text_string_to_metric_families(page))
    assert len({family.name for family in families}) == len(families), "a family is split"
    for family in families:
        assert family.documentation and family.type in ("counter", "gauge"), family
    return {" ".join([sample.name, *sample.labels.values()]): sample.value
            for family in families for sample in family.samples}


def wait_for_metric(port, name, value):
    harness.wait_until(lambda: scrape(port)[name] == value, f"{name} to be {value}")


def log_entry(line):
    entry = json.loads(line)
    assert entry["level"] in ("info", "warning", "error") and entry["message"], line
    datetime.strptime(entry["time"], "%Y-%m-%dT%H:%M:%S.%fZ")
    return entry


class Log:
    """The JSON lines of a process's standard error, as they come."""

    def __init__(self, process):
        self.lines = []
        self.reader = threading.Thread(target=lambda: self.lines.extend(process.stderr), daemon=True)
        self.reader.start()

    def matching(self, text):
        return [log_entry(line) for line in list(self.lines) if text in line]

    def wait_for(self, text):
        harness.wait_until(lambda: self.matching(text), f"a line with {text}")
        return self.matching(text)[0]

    def whole(self):
        self.reader.join(60)
        return [log_entry(line) for line in self.lines]
