"""What a case costs each part of a fleet, in CPU seconds and bytes: the figures of docs/fleet.md.

usage: fleet.py UNDERSTUDY FIXTURE AGENT-COMMAND...   in the agent's folder, with the fixture's key
"""
import contextlib
import json
import os
import resource
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Iterable, Iterator, Union

from processes import Process, cpu_so_far, started

ROUNDS, CONNECTIONS, HELD_PARTS, HELD_SECONDS = 3, 1000, 45_000, 15
HEADER = {"type": "header", "format": 1, "redacted": True}


def peak_megabytes(pid: int) -> float:
    with contextlib.suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1000
    return 0


def connect(port: int) -> socket.socket:
    peer = socket.create_connection(("127.0.0.1", port))
    peer.recv(4096)
    peer.sendall(b'CONNECT {"verbose":false}\r\nSUB answer 1\r\n')
    return peer


class Bench:
    def __init__(self, program: str, folder: Path, server: Process, port: int) -> None:
        self.program, self.folder, self.server, self.port = program, folder, server, port

    def url(self, name: str) -> str:
        return f"nats://127.0.0.1:{self.port}/{name}"

    def ask(self, path: str) -> Any:
        with connect(self.port) as peer, peer.makefile("rb") as lines:
            peer.sendall(f"PUB $JS.API.{path} answer 0\r\n\r\n".encode())
            while not lines.readline().startswith(b"MSG"):
                pass
            return json.loads(lines.readline())

    def measure(self, title: str, cases: int, stream: str, *args: Union[str, Path]) -> None:
        before, peak = cpu_so_far(self.server.pid), 0.0
        with started([self.program, *args], Path.cwd()) as process:
            while not process.has_ended():
                peak = max(peak, peak_megabytes(process.pid))
                time.sleep(0.05)
            own = cpu_so_far(process.pid)
            cost, last_lines = process.wait(statuses=(0, 1)), process.printed().splitlines()[-2:]
        size = self.ask(f"STREAM.INFO.{stream}")["state"]["bytes"]
        print(f"{title}: a case takes {1000 * own / cases:.2f} ms of ours, "
              f"{1000 * (cpu_so_far(self.server.pid) - before) / cases:.2f} ms of the server's, "
              f"and {size / cases:,.0f} bytes of {stream}; {cost.wall:.1f} s in all; peak {peak:.0f} MB, "
              f"the server's {peak_megabytes(self.server.pid):.0f} MB\n  {last_lines}", flush=True)

    def publish(self, title: str, stream: str, records: Iterable[object], cases: int) -> None:
        path = self.folder / "input.jsonl"
        with path.open("w") as output:
            for record in [HEADER, *records]:
                print(json.dumps(record), file=output)
        self.measure(title, cases, stream, "copy", path, "-o", self.url(stream))


def flow(bench: Bench, cases: list[Any], agent: Iterable[str]) -> None:
    count = ROUNDS * len(cases)
    copies = [{**case, "id": f"{case['id']}-{n}"} for n in range(ROUNDS) for case in cases]
    bench.publish("publishing whole", "whole", copies, count)
    bench.measure("joining whole", count, "w2", "copy", bench.url("whole"), "--follow", "--drain",
                  "-o", bench.url("w2"))
    before = cpu_so_far(bench.server.pid)
    # One `copy` would join the parts on their way in.
    with open(os.devnull, "w") as quiet, contextlib.redirect_stdout(quiet):
        for index in range(max(len(case["turns"]) for case in cases)):
            bench.publish("", "parts", [{**case, "turns": case["turns"][index:index + 1]}
                                        for case in cases if index < len(case["turns"])], len(cases))
    state = bench.ask("STREAM.INFO.parts")["state"]
    print(f"publishing a part a turn: {sum(len(case['turns']) for case in cases) / len(cases):.1f} parts, "
          f"{state['bytes'] / len(cases):,.0f} bytes, "
          f"{1000 * (cpu_so_far(bench.server.pid) - before) / len(cases):.2f} ms of the server's")
    bench.measure("joining those", len(cases), "cases", "copy", bench.url("parts"), "--follow", "--drain",
                  "-o", bench.url("cases"))
    bench.measure("a worker", len(cases), "runs", "replay", bench.url("cases"), "--drain", "--port", "8080",
                  "-o", bench.url("runs"), "--", *agent)
    bench.measure("the report", len(cases), "runs", "report", bench.url("runs"))


def idle_cost(seconds: float, *pids: int) -> str:
    before = [cpu_so_far(pid) for pid in pids]
    time.sleep(seconds)
    return ", ".join(f"{100 * (cpu_so_far(pid) - cpu) / seconds:.1f}% of a core and {peak_megabytes(pid):.0f} MB"
                     for pid, cpu in zip(pids, before))


def connections(bench: Bench) -> None:
    print("the server alone:", idle_cost(1, bench.server.pid))
    with contextlib.ExitStack() as peers:
        for _ in range(CONNECTIONS):
            peers.enter_context(connect(bench.port))
        print(f"with {CONNECTIONS:,} connections:", idle_cost(5, bench.server.pid), flush=True)


def holding(bench: Bench) -> None:
    request = {"method": "GET", "scheme": "http", "host": "agent.test", "target": "/", "headers": [],
               "started": "2026-03-01T09:00:00Z"}
    turn: dict[str, object] = {"request": request, "response": None, "calls": []}
    parts = ({"type": "case", "id": str(n), "key_id": "k", "turns": [turn]} for n in range(HELD_PARTS))
    bench.publish("publishing tiny parts", "held", parts, HELD_PARTS)
    command = [bench.program, "copy", bench.url("held"), "--follow", "-o", bench.url("out")]
    with started(command, bench.folder) as joiner:
        while bench.ask("CONSUMER.INFO.held.copy").get("num_pending", 1):
            time.sleep(0.5)
        print(f"the joiner and the server, holding {HELD_PARTS:,} parts:",
              idle_cost(HELD_SECONDS, joiner.pid, bench.server.pid),
              "; handed out again:", bench.ask("CONSUMER.INFO.held.copy")["num_redelivered"], flush=True)
        began = time.monotonic()
        joiner.stop()
        print(f"it stopped in {time.monotonic() - began:.1f} s")


@contextlib.contextmanager
def new_bench(program: str) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["XDG_STATE_HOME"] = name
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        with started(["nats-server", "-js", "-sd", folder, "-a", "127.0.0.1", "-p", str(port)], folder) as server:
            server.wait_until(lambda: "Server is ready" in server.printed())
            yield Bench(program, folder, server, port)


def main(program: str, fixture: str, *agent: str) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    lines = subprocess.run([program, "show", fixture, "--format", "json"], check=True, capture_output=True).stdout
    with new_bench(program) as bench:
        connections(bench)
    with new_bench(program) as bench:
        flow(bench, [json.loads(line) for line in lines.splitlines()], agent)
    with new_bench(program) as bench:
        holding(bench)


if __name__ == "__main__":
    main(*sys.argv[1:])
