"""The tools that do less, each run on a capture file and checked for every exchange."""
import re
import shutil
from pathlib import Path

from fixtures import expect_all
from processes import Cost, Failure, best, run
from workloads import Workload

MARK = re.compile(rb"x-request-id: ([\w-]+)")


def tcpflow(workload: Workload, folder: Path, runs: int) -> Cost:
    flows = folder / "flows"

    def attempt() -> Cost:
        shutil.rmtree(flows, ignore_errors=True)
        return run(["tcpflow", "-r", workload.pcap, "-o", flows], folder)

    cost = best(runs, attempt)
    marks = {mark for flow in flows.iterdir() for mark in MARK.findall(flow.read_bytes())}
    expect_all("tcpflow", len(marks), workload.exchanges)
    return cost


def tshark(workload: Workload, folder: Path, runs: int) -> Cost:
    """One pass, no name look-ups, and only the fields that make up an exchange."""
    output = folder / "tshark.txt"
    fields = ["request.method", "request.uri", "request.line", "response.code", "response.line", "file_data"]
    command = ["tshark", "-n", "-r", str(workload.pcap), "-o", f"tls.keylog_file:{workload.keylog}",
               "-o", "tcp.reassemble_out_of_order:TRUE", "--disable-protocol", "json", "-Y", "http", "-T", "fields",
               *(word for field in fields for word in ("-e", f"http.{field}"))]
    cost = best(runs, lambda: run(command, folder, output))
    text = output.read_bytes()
    expect_all("tshark", len(set(MARK.findall(text))), workload.exchanges)
    if len(text) < workload.pcap.stat().st_size * 0.8:
        raise Failure("tshark printed too little to have given the bodies")
    return cost


def zstd(workload: Workload, folder: Path, runs: int) -> Cost:
    return best(runs, lambda: run(["zstd", "-3", "-qf", workload.pcap, "-o", "floor.zst"], folder))
