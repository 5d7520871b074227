"""Under wrk: live capture against tcpdump, and the sink against nginx."""
import json
import re
import time
from pathlib import Path
from typing import Iterator, Optional

import fixtures
import load
import peers
from processes import Command, Cost, best, started
from session import Session
from table import Row, figure

LIVE_RATE = 20_000
REQUESTS = 100_000
RING_KIB = 128 * 1024  # as large as understudy's


def listen(session: Session, command: Command, count: int) -> tuple[Cost, float]:
    """What it cost to listen to wrk and nginx, and the rate that they reached meanwhile."""
    with load.nginx(session.folder), started(command, session.folder) as listener:
        listener.wait_until(lambda: re.search("(listening|capturing) on lo", listener.printed()))
        rate = load.wrk(session.folder, count, LIVE_RATE)
        time.sleep(1.5)  # the kernel hands over its last block after a second
        return listener.stop(), rate


def live(session: Session) -> Iterator[Row]:
    count = max(1, round(REQUESTS * session.scale))
    pcap, fixture = session.folder / "live.pcap", session.folder / "live.jsonl.zst"
    theirs, their_rate = listen(session, ["tcpdump", "-i", "lo", "-n", "-B", str(RING_KIB), "-Z", "root", "-w", pcap],
                                count)
    fixtures.expect_all("tcpdump", len(set(peers.MARK.findall(pcap.read_bytes()))), count)
    ours, rate = listen(session, [session.program, "capture", "-i", "lo", "--port", str(load.PORT), "--force",
                                  "-o", fixture], count)
    found = fixtures.count_exchanges(fixture)
    yield Row("live capture: the load that wrk reached", rate, "{} a second",
              f"paced to {LIVE_RATE:,}; {figure(their_rate)} beside tcpdump", at_least=LIVE_RATE * 0.95)
    yield Row("live capture: exchanges lost", count - found, "{}", f"of {count:,}", 0)
    fixtures.expect_all("understudy", found, count)
    yield Row("live capture: CPU", ours.cpu / theirs.cpu, "{} × tcpdump",
              f"{figure(ours.cpu)} s against {figure(theirs.cpu)} s", 3)


def write_recording(path: Path) -> None:
    calls = [{"kind": "read", "request": {"method": "GET", "scheme": "http", "host": "shop.test", "target": target},
              "response": {"status": 200, "headers": [["content-type", "application/json"]], "body": body}}
             for target, body in load.answers().items()]
    turn = {"request": {"method": "POST", "target": "/chat"}, "response": {"status": 200}, "calls": calls}
    records = [{"type": "header", "format": 1, "redacted": True}, {"type": "case", "id": "orders", "turns": [turn]}]
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def sink_against_nginx(session: Session, job: str, traced: bool, at_least: Optional[float]) -> Row:
    count = max(1, round(REQUESTS * session.scale))
    recording, calls = session.folder / "recording.jsonl", session.folder / "calls.jsonl.zst"
    write_recording(recording)

    def by_nginx() -> Cost:
        with load.nginx(session.folder) as server:
            load.wrk(session.folder, count, load.UNPACED, traced)
            return server.stop()

    def by_sink() -> Cost:
        with started([session.program, "sink", recording, "--listen", str(load.PORT), "--max-calls", str(count + 1),
                      "--force", "-o", calls], session.folder) as server:
            server.wait_until(load.is_listening)
            load.wrk(session.folder, count, load.UNPACED, traced)
            return server.stop()

    theirs, ours = best(session.runs, by_nginx), best(session.runs, by_sink)
    recorded = sum(line.count(b'"answered_by":"recording"') for line in fixtures.case_lines(calls))
    fixtures.expect_all("the sink's record", recorded, count)
    return Row(job, theirs.cpu / ours.cpu, "{} × nginx",
               f"{figure(count / ours.cpu)} against {figure(count / theirs.cpu)} requests a CPU-second",
               at_least=at_least)


def sink(session: Session) -> Iterator[Row]:
    """The sink has a shortcut for a read that is repeated byte for byte, so it is measured without that too."""
    yield sink_against_nginx(session, "sink, recorded answers, recording on", False, 0.5)
    yield sink_against_nginx(session, "the same, with a new `traceparent` in each request", True, None)
