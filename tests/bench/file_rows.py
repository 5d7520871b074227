"""From a capture file to a fixture: time against the peers, size, threads and growth."""
import functools
from typing import Iterator, Optional

import fixtures
import peers
from processes import Cost, Failure
from session import Session
from table import Row, figure, megabytes
from workloads import Workload

tcpflow = functools.cache(peers.tcpflow)


def against(job: str, workload: Workload, ours: Cost, peer: str, theirs: Cost, at_most: Optional[float]) -> Row:
    basis = (f"{figure(ours.cpu)} s against {figure(theirs.cpu)} s of CPU; {workload.exchanges:,} exchanges, "
             f"{megabytes(workload.pcap.stat().st_size)}")
    return Row(f"{workload.title}{job}", ours.cpu / theirs.cpu, f"{{}} × {peer}", basis, at_most)


def against_tcpflow(session: Session, name: str, at_most: Optional[float], *options: str) -> Iterator[Row]:
    job = "".join(f", `{option}`" for option in options)
    for workload in session.workloads(name):
        yield against(job, workload, session.capture(workload, *options).cost,
                      "tcpflow", tcpflow(workload, session.folder, session.runs), at_most)


def redacted(session: Session) -> Iterator[Row]:
    for name, at_most in ("agent", 3), ("streamed", 5), ("small", 3):
        yield from against_tcpflow(session, name, at_most)


def raw(session: Session) -> Iterator[Row]:
    for name in "agent", "streamed", "small":
        yield from against_tcpflow(session, name, 2, "--no-redact")


def large(session: Session) -> Iterator[Row]:
    yield from against_tcpflow(session, "large", None)
    yield from against_tcpflow(session, "large", None, "--no-redact")


def tls(session: Session) -> Iterator[Row]:
    for workload in session.workloads("tls"):
        yield against("", workload, session.capture(workload).cost,
                      "tshark", peers.tshark(workload, session.folder, min(session.runs, 2)), 0.1)


def floor(session: Session) -> Iterator[Row]:
    for workload in session.workloads("agent", "streamed", "small", "large"):
        yield against(", `zstd -3` alone", workload, peers.zstd(workload, session.folder, session.runs),
                      "tcpflow", tcpflow(workload, session.folder, session.runs), None)


def size(session: Session) -> Iterator[Row]:
    for name, at_least in ("agent", 60), ("streamed", 100):
        for workload in session.workloads(name):
            before, after = workload.pcap.stat().st_size, session.capture(workload).fixture.stat().st_size
            yield Row(f"fixture of {workload.title}", before / after, "{} × smaller",
                      f"{megabytes(after)} from {megabytes(before)}", at_least=at_least if workload.is_rigs else None)


def threads(session: Session) -> Iterator[Row]:
    usual = [(workload, workload.title) for workload in session.workloads("agent", "streamed", "small")]
    tenfold = session.workload("agent", 10)
    for workload, title in *usual, (tenfold, f"{tenfold.title}, 10 times the input"):
        one, two = (session.capture(workload, "--threads", count) for count in "12")
        if fixtures.digest(one.fixture) != fixtures.digest(two.fixture):
            raise Failure(f"two threads gave other cases than one, on {title}")
        yield Row(f"{title}, 2 threads against 1", one.cost.wall / two.cost.wall, "{} × as fast",
                  f"{figure(two.cost.wall)} s against {figure(one.cost.wall)} s; the same cases", at_least=1.7)


def growth(session: Session) -> Iterator[Row]:
    for name, runs in ("agent", session.runs), ("small", 1):
        workload = session.workload(name)
        once, tenfold = session.capture(workload), session.capture(session.workload(name, 10), runs=runs)
        job = f"{workload.title}, 10 times the input"
        yield Row(f"{job}: CPU", tenfold.cost.cpu / once.cost.cpu, "{} ×",
                  f"{figure(tenfold.cost.cpu)} s against {figure(once.cost.cpu)} s", 11)
        yield Row(f"{job}: peak memory", tenfold.peak_bytes / once.peak_bytes, "{} ×",
                  f"{megabytes(tenfold.peak_bytes)} against {megabytes(once.peak_bytes)}", 1.1)
