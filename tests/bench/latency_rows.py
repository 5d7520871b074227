"""How long a person waits: for each command to start, for a sandbox, and for one case among a million."""
import itertools
import json
import re
import shutil
import subprocess
import time
from pathlib import Path
from typing import Iterator

import fixtures
import load
import workloads
from processes import Failure, descendants, run, started
from replay_rows import OUR_AGENT
from session import Session
from table import Row, figure, megabytes

RUNS_A_RUN = 3  # these are short, so more are taken
CONTRACT = {"openapi": "3.1.0", "paths": {"/customers/{id}": {"get": {"responses": {"200": {"description": "One"}}}}}}
# These are timed to their end, on one conversation.
WHOLE = {
    "capture": "-r one.pcap --port 8080 -o out/cases.zst",
    "redact": "",
    "ls": "one.zst",
    "show": "one.zst",
    "report": "run.zst",
    "grade": "run.zst --rubric words.txt -o out/grades.json",
    "pick": "one.zst --distinct -o out",
    "copy": "one.zst -o out/copy.zst",
    "init": "one.zst --print",
    "drift": "one.zst --openapi shop.test=contract.json",
    "verify": "one.zst",
    "completion": "bash",
}
# These are timed until they begin a sandbox. Their agent only says when it ran.
CLOCK = "--port 8080 -- date +%s.%N"
SANDBOXED = {
    "replay": f"one.zst -o out/run.zst {CLOCK}",
    "watch": f"-r one.pcap -o out/run.zst {CLOCK}",
    "chat": CLOCK,
    "shrink": f"one.zst --faults default -o out/run.zst {CLOCK}",
    "doctor": "",
}


def prepare(session: Session) -> Path:
    folder = session.folder / "start"
    folder.mkdir(exist_ok=True)
    workload = workloads.make("agent", 1 / workloads.RECIPES["agent"].count, session.cache)
    shutil.copyfile(workload.pcap, folder / "one.pcap")
    shutil.copyfile(session.capture(workload).fixture, folder / "one.zst")
    (folder / "contract.json").write_text(json.dumps(CONTRACT))
    (folder / "words.txt").write_text("Be kind to Imogen Okafor, imogen@mail.test.\n")
    run([session.program, "replay", folder / "one.zst", "--port", "8080", "--force", "-o", folder / "run.zst",
         "--", *OUR_AGENT], Path(__file__).parent)
    return folder


def time_start(session: Session, folder: Path, name: str) -> dict[str, float]:
    """The seconds that one command took to start, and those of its sandbox if that could be seen."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").mkdir()
    words = {**WHOLE, **SANDBOXED, "sink": f"one.zst --listen {load.PORT} -o out/calls.zst"}.get(name)
    if words is None:
        raise Failure(f"the command {name} has no row in {Path(__file__).name}")
    with started([session.program, name, *words.split()], folder, given=folder / "words.txt") as process:
        if name in WHOLE:
            return {name: process.wait(statuses=(0, 1) if name == "drift" else (0,)).wall}
        if name == "sink":
            process.wait_until(lambda: "listening" in process.printed(), pause=0.0002)
            return {name: time.perf_counter() - process.began}
        process.wait_until(lambda: descendants(process.pid) or process.has_ended(), pause=0.0002)
        times, test_began, first = {name: time.perf_counter() - process.began}, time.time(), descendants(process.pid)
        # The first sandbox is the self-test's. The agent's begins with a new child, except under watch's launcher.
        process.wait_until(lambda: descendants(process.pid)[:1] not in ([], first[:1]) or process.has_ended(),
                           pause=0.0002)
        sandbox_began, seen = time.time(), first and not process.has_ended()
        process.wait(statuses=(0,) if name == "doctor" else (2,))
        agent_ran = re.search(r"\b\d{10}\.\d{9}\b", process.printed())
        if name != "doctor" and not agent_ran:
            raise Failure(f"{name} did not start its agent: {process.printed()}")
        if agent_ran and seen and float(agent_ran[0]) > sandbox_began:
            times.update(sandbox=float(agent_ran[0]) - sandbox_began, tested=float(agent_ran[0]) - test_began)
        return times


def start(session: Session) -> Iterator[Row]:
    folder = prepare(session)
    listing = subprocess.run([session.program, "--help"], check=True, capture_output=True, text=True).stdout
    names = re.findall(r"^  (\w+)  ", listing.partition("Commands:")[2], re.MULTILINE)
    seconds: dict[str, list[float]] = {}
    for name in names * session.runs * RUNS_A_RUN:
        for what, taken in time_start(session, folder, name).items():
            seconds.setdefault(what, []).append(taken)
    # If we look late, a sandbox seems quicker than it was, so its best time would flatter it.
    sandboxes, tested = sorted(seconds.pop("sandbox", [])), sorted(seconds.pop("tested", []))
    if not sandboxes:
        raise Failure("no sandbox was seen to start")
    slowest_first = sorted(((min(taken) * 1000, name) for name, taken in seconds.items()), reverse=True)
    yield Row(f"start-up of the slowest of {len(names)} commands", slowest_first[0][0], "{} ms",
              ", ".join(f"{name} {ms:.0f}" for ms, name in slowest_first), 30)
    yield Row("start-up of a sandbox", sandboxes[len(sandboxes) // 2] * 1000, "{} ms",
              f"median of {len(sandboxes)}, until the agent runs", 20)
    yield Row("the same, with the self-test that a command makes once", tested[len(tested) // 2] * 1000, "{} ms",
              "two sandboxes, one after the other")


def show(session: Session) -> Iterator[Row]:
    workload = session.workload("small", 10)
    fixture, output = session.capture(workload, runs=1).fixture, session.folder / "shown"
    lines = itertools.islice(fixtures.case_lines(fixture), 0, None, max(1, (workload.exchanges - 1) // 6))
    seconds = []
    for id_ in [json.loads(line)["id"] for line in lines]:
        seconds.append(min(run([session.program, "show", fixture, id_], session.folder, output).wall
                           for _ in range(session.runs)))
        if id_ not in output.read_text():
            raise Failure(f"show did not print the case {id_}")
    yield Row(f"`show` of one case among {workload.exchanges:,}", max(seconds) * 1000, "{} ms",
              f"the slowest of {len(seconds)} places in {megabytes(fixture.stat().st_size)}; "
              f"the quickest took {figure(min(seconds) * 1000)} ms", 50)
