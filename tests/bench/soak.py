"""Runs `watch` under real traffic, with rotation, scrapes, reloads, changed cases and crashes. See docs/operations.md.

Exit status: 0 every case is accounted for, and memory and descriptors are flat; 1 otherwise; 2 wrong usage.
"""
import argparse
import contextlib
import os
import re
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random

import fixtures
import shop
import table
from bench import CACHE, ROOT
from processes import Command, Failure, Process, cpu_so_far, descendants, started
from soak_shop import AGENT_PORT, BACKEND_PORT, FATAL, OVERPAID, call

HERE = Path(__file__).resolve().parent
METRICS_PORT = 9100
RELOAD_SECONDS = 5
CHANGED_EVERY, FATAL_EVERY = 20, 101
# Closed connections are remembered for a minute, so a shorter time shows only the warming up.
WARM_UP_SECONDS = 60
# Memory rises in steps, as a table doubles or a huge page is taken. Descriptors come and go with the case in play.
MEMORY_SLACK_KIB, DESCRIPTOR_SLACK = 3072, 3


@dataclass(frozen=True)
class Sample:
    resident_kib: int
    descriptors: int
    processes: int


def sample(pid: int) -> Sample:
    """Of watch, its launcher, and the sandbox's keeper and init. A zombie counts as a process."""
    resident = descriptors = processes = 0
    for one in [pid, *descendants(pid)]:
        with contextlib.suppress(OSError):
            status = Path(f"/proc/{one}/status").read_text()
            if not status.startswith("Name:\tpython"):
                processes += 1
                resident += sum(map(int, re.findall(r"VmRSS:\s+(\d+)", status)))
                descriptors += len(os.listdir(f"/proc/{one}/fd"))
    return Sample(resident, descriptors, processes)


def scrape(path: str) -> str:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"http://127.0.0.1:{METRICS_PORT}{path}", timeout=30) as response:
        return str(response.read().decode())


def metric(name: str) -> float:
    return float(re.findall(rf"^understudy_{name} (.+)", scrape("/metrics"), re.MULTILINE)[0])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def converse(random: Random, number: int) -> str:
    """Returns the verdict that it should get."""
    outcome = "error" if number % FATAL_EVERY == 0 else "changed" if number % CHANGED_EVERY == 0 else "same"
    order = {"error": FATAL, "changed": OVERPAID}.get(outcome) or f"W1{random.getrandbits(20):05X}"
    customer = shop.customer(random)
    talk: shop.Json = {}
    for _ in range(random.randint(1, 3)):
        asked = {"message": f"Please refund {order}, and write to {customer['email']}.", "order": order, **talk}
        trace = f"00-{random.getrandbits(128):032x}-{random.getrandbits(64):016x}-01"
        talk = {"conversation_id": call(AGENT_PORT, "POST", "/chat", asked, trace)["conversation_id"]}
    return outcome


def write_rules(path: Path, edition: int) -> None:
    """No two are alike, and every fifth is bad."""
    action = "no-such-action" if edition % 5 == 4 else "mask"
    path.with_suffix(".new").write_text(
        f"redact: {{fields: {{restocked: {action}}}, patterns: {{'\\bMEM{edition}-\\d{{4}}': id}}}}\n")
    path.with_suffix(".new").replace(path)


def drive(watch: Process, config: Path, seconds: int, rate: float) -> tuple[Counter[str], list[Sample]]:
    random, expected, samples = Random(1), Counter[str](), list[Sample]()
    began = time.monotonic()
    while len(samples) < seconds:
        sent = sum(expected.values())
        time.sleep(max(0, began + min(sent / rate, len(samples) + 1) - time.monotonic()))
        if time.monotonic() - began < len(samples) + 1:
            expected[converse(random, sent + 1)] += 1
            continue
        if watch.has_ended():
            raise Failure(f"watch ended: {watch.printed()[-1000:]}")
        samples.append(sample(watch.pid))
        waiting = metric("queue_cases")
        scrape("/healthz")
        if len(samples) % RELOAD_SECONDS == 0 and len(samples) < seconds:
            write_rules(config, len(samples) // RELOAD_SECONDS)
            os.kill(watch.pid, signal.SIGHUP)
        if len(samples) % 60 == 0:
            print(f"soak: minute {len(samples) // 60}: {sent:,} cases, {waiting:.0f} queued, {samples[-1]}",
                  file=sys.stderr)
    return expected, samples


def check_flat(samples: list[Sample]) -> None:
    """Medians leave out the moments in which a sandbox is rebuilt."""
    quarters = [samples[len(samples) * n // 4:len(samples) * (n + 1) // 4] for n in range(4)]
    warm = 1 if len(quarters[0]) >= WARM_UP_SECONDS else 2
    grown = []
    print("| median | first quarter | second | third | last |\n| --- | --- | --- | --- | --- |")
    for name, slack in [("resident_kib", MEMORY_SLACK_KIB), ("descriptors", DESCRIPTOR_SLACK), ("processes", 0)]:
        medians = [statistics.median_low(getattr(one, name) for one in quarter) for quarter in quarters]
        print(f"| {name} | {' | '.join(f'{median:,}' for median in medians)} |")
        if medians[3] > medians[warm] + slack:
            grown.append(name)
    if grown:
        raise Failure(f"not flat after warming up: {', '.join(grown)}")


def check_account(runs: Path, expected: Counter[str]) -> None:
    files = sorted(runs.glob("*.zst"))
    found = Counter(outcome.decode() for file in files for line in fixtures.case_lines(file)
                    for outcome in re.findall(rb'"outcome":"(\w+)"', line))
    print(f"{sum(expected.values()):,} conversations; {len(files)} files hold {dict(found)}")
    if found != expected:
        raise Failure(f"the verdicts should have been {dict(expected)}")
    if len(files) < 2:
        raise Failure("the output did not rotate")


def soak(program: Path, folder: Path, seconds: int, rate: float) -> None:
    config, runs = folder / "understudy.yaml", folder / "runs"
    write_rules(config, 0)
    python = [sys.executable, "-B", "soak_shop.py"]
    command: Command = [
        program, "watch", "-i", "lo", "--filter", f"not port {METRICS_PORT}", "--port", str(AGENT_PORT), "-c", config,
        "--settle", "3s", "--threads", "2", "--jobs", "2", "--metrics", str(METRICS_PORT),
        "--rotate-age", f"{max(2, seconds // 12)}s", "-o", f"{runs}/", "--", *python, "candidate"]
    limit = 2 * seconds + 600
    with started([*python, "backend"], HERE, seconds=limit) as backend, \
            started([*python, "production"], HERE, seconds=limit) as production, \
            started(command, HERE, output=folder / "verdicts", seconds=limit) as watch:
        backend.wait_until(lambda: is_listening(BACKEND_PORT))
        production.wait_until(lambda: is_listening(AGENT_PORT))
        watch.wait_until(lambda: "watching" in watch.printed())
        expected, samples = drive(watch, config, seconds, rate)
        reloads = metric("capture_config_reloads_total"), metric("capture_config_reloads_refused_total")
        cpu = cpu_so_far(watch.pid)
        watch.stop(statuses=(1,))
    print(f"{seconds} s on {table.hardware()}; {cpu:.1f} s of CPU; {reloads[0]:.0f} reloads, {reloads[1]:.0f} refused")
    check_account(runs, expected)
    check_flat(samples)
    if not reloads[0]:
        raise Failure("no reload took place")


def main() -> int:
    parser = argparse.ArgumentParser("./dev soak", description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("minutes", nargs="?", type=float, default=20, metavar="MINUTES", help="default: 20")
    parser.add_argument("--rate", type=float, default=10, metavar="N", help="conversations a second (default: 10)")
    arguments = parser.parse_args()
    if not (0.5 <= arguments.minutes <= 1e6 and 1 <= arguments.rate <= 1e4):
        parser.error("it takes at least half a minute, and a --rate of at least 1")
    if "UNDERSTUDY_BENCH_NETWORK" not in os.environ:
        os.execvpe("unshare", ["unshare", "--map-root-user", "--net", sys.executable, "-B", *sys.argv],
                   {**os.environ, "UNDERSTUDY_BENCH_NETWORK": "1"})
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    os.environ.update(UNDERSTUDY_KEY="a key for the soak alone", NO_COLOR="1")
    CACHE.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix="soak-", dir=CACHE) as folder:
            soak(Path(os.environ.get("UNDERSTUDY", ROOT / "build/understudy")).resolve(), Path(folder),
                 round(arguments.minutes * 60), arguments.rate)
    except (Failure, OSError) as failure:
        print(f"soak: {failure}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
