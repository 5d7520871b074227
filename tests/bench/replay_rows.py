"""Replay: understudy's CPU beside the agent's, and how long a large sweep of seeds takes."""
import contextlib
import math
import os
import re
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

import fixtures
import rig
from processes import Command, Failure, cpu_so_far, descendants, started
from session import Session
from table import Row, figure

SEEDED_CASES = 10_000
SAMPLED_SEEDS = 2
JOBS_A_CORE = 4  # under faults, an agent mostly waits
OUR_AGENT = [sys.executable, "-B", "shop_agent.py"]


@dataclass(frozen=True)
class Candidate:
    title: str
    command: list[str]
    folder: Path
    fixture: Path

    def replay(self, session: Session, *options: str) -> Command:
        return [session.program, "replay", self.fixture, "--port", "8080", *options, "--force",
                "-o", session.folder / "run.jsonl.zst", "--", *self.command]


def choose_candidate(session: Session) -> Candidate:
    if session.rig:
        fixture = session.capture(rig.record(session.rig, "agent", session.cache)).fixture
        return Candidate("the rig's agent", rig.AGENT, rig.agent_folder(session.cache), fixture)
    return Candidate("our Python agent", OUR_AGENT, Path(__file__).parent,
                     session.capture(session.workload("agent")).fixture)


def count_cases(fixture: Path) -> int:
    return sum(1 for _ in fixtures.case_lines(fixture))


def count_outcomes(session: Session) -> Counter[str]:
    lines = fixtures.case_lines(session.folder / "run.jsonl.zst")
    return Counter(outcome.decode() for line in lines for outcome in re.findall(rb'"outcome":"(\w+)"', line))


def share(session: Session) -> Iterator[Row]:
    candidate = choose_candidate(session)
    agent_line = "\0".join([*candidate.command[1:], ""]).encode()
    cpu: dict[int, float] = {}
    agents = set()
    # The agent dies with its namespace, and nobody waits for it. So its clock is read while it lives.
    with started(candidate.replay(session), candidate.folder) as replay:
        while not replay.has_ended():
            for pid in descendants(replay.pid):
                with contextlib.suppress(OSError):
                    cpu[pid] = cpu_so_far(pid)
                    line = Path(f"/proc/{pid}/cmdline").read_bytes()
                    if line.partition(b"\0")[2] == agent_line:
                        agents.add(pid)
            time.sleep(0.02)
        cpu[replay.pid] = cpu_so_far(replay.pid)
        replay.wait()
    cases, outcomes = count_cases(candidate.fixture), count_outcomes(session)
    if outcomes != {"same": cases} or not agents:
        raise Failure(f"of {cases} cases replayed into {len(agents)} unchanged agents, there came {dict(outcomes)}")
    theirs = sum(cpu[pid] for pid in agents)
    ours = sum(cpu.values()) - theirs
    yield Row(f"replay: our CPU beside that of {candidate.title}", 100 * ours / theirs, "{}%",
              f"{figure(ours)} s against {figure(theirs)} s; {cases} cases, all `same`", 15 if session.rig else None)


def seeded(session: Session) -> Iterator[Row]:
    candidate = choose_candidate(session)
    cases, jobs = count_cases(candidate.fixture), JOBS_A_CORE * len(os.sched_getaffinity(0))
    seeds = math.ceil(SEEDED_CASES * session.scale / cases) if session.full else SAMPLED_SEEDS
    command = candidate.replay(session, "--faults", "default", "--seed", f"1..{seeds}", "--jobs", str(jobs))
    with started(command, candidate.folder) as replay:
        cost = replay.wait(statuses=(0, 1))  # a fault may well fail a case
    outcomes = count_outcomes(session)
    played = sum(outcomes.values())
    if played != cases * seeds or outcomes["error"]:
        raise Failure(f"of {cases * seeds:,} seeded cases, there came {dict(outcomes)}")
    how = "" if played >= SEEDED_CASES else ", **extrapolated**"
    yield Row(f"{SEEDED_CASES:,} seeded cases into {candidate.title}{how}", cost.wall / played * SEEDED_CASES / 60,
              "{} min", f"{played:,} played in {figure(cost.wall)} s, with `--faults default --jobs {jobs}`", 15)
