"""Runs programs, each for a bounded time, and says what they cost."""
import contextlib
import os
import signal
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Container, Iterator, Optional, Sequence, Union

Command = Sequence[Union[str, Path]]
MAX_SECONDS = 1800


class Failure(Exception):
    """A program failed, or did less than the whole job: its time would mean nothing."""


@dataclass(frozen=True)
class Cost:
    cpu: float  # seconds, user and system, of all threads
    wall: float


class Process:
    def __init__(self, command: Command, folder: Path, given: Optional[Path], output: Optional[Path]) -> None:
        self.name = f"`{' '.join(Path(word).name for word in command)}`"
        self.log = tempfile.TemporaryFile()
        with open(given or os.devnull, "rb") as stdin, contextlib.ExitStack() as files:
            stdout = files.enter_context(output.open("wb")) if output else self.log
            self.began = time.perf_counter()
            self.popen = subprocess.Popen(command, cwd=folder, stdin=stdin, stdout=stdout, stderr=self.log)
        self.pid = self.popen.pid

    def printed(self) -> str:
        return os.pread(self.log.fileno(), 1 << 24, 0).decode(errors="replace")

    def has_ended(self) -> bool:
        """Leaves it to be waited for."""
        return os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def wait_until(self, condition: Callable[[], object], pause: float = 0.01) -> None:
        while not condition():
            if self.has_ended() or time.perf_counter() > self.began + 60:
                raise Failure(f"{self.name} did not get ready: {self.printed()[-1000:]}")
            time.sleep(pause)

    def wait(self, statuses: Container[int] = (0,)) -> Cost:
        _, status, usage = os.wait4(self.pid, 0)
        wall = time.perf_counter() - self.began
        self.popen.returncode = os.waitstatus_to_exitcode(status)
        if self.popen.returncode not in statuses:
            raise Failure(f"{self.name} exited with {self.popen.returncode}: {self.printed()[-1000:]}")
        return Cost(usage.ru_utime + usage.ru_stime, wall)

    def stop(self, statuses: Container[int] = (0,)) -> Cost:
        os.kill(self.pid, signal.SIGINT)
        return self.wait(statuses)


@contextlib.contextmanager
def started(command: Command, folder: Path, given: Optional[Path] = None,
            output: Optional[Path] = None, seconds: float = MAX_SECONDS) -> Iterator[Process]:
    process = Process(command, folder, given, output)
    watchdog = threading.Timer(seconds, process.popen.kill)
    watchdog.start()
    try:
        yield process
    finally:
        watchdog.cancel()
        process.popen.kill()
        process.popen.wait()
        process.log.close()


def run(command: Command, folder: Path, output: Optional[Path] = None) -> Cost:
    with started(command, folder, output=output) as process:
        return process.wait()


def best(runs: int, attempt: Callable[[], Cost]) -> Cost:
    """Noise only ever adds time, so the least is nearest to the truth, for us and the peer alike."""
    costs = [attempt() for _ in range(runs)]
    return Cost(min(cost.cpu for cost in costs), min(cost.wall for cost in costs))


def descendants(pid: int) -> list[int]:
    children: list[int] = []
    with contextlib.suppress(OSError):
        for task in os.listdir(f"/proc/{pid}/task"):
            children += map(int, Path(f"/proc/{pid}/task/{task}/children").read_text().split())
    return [*children, *(below for child in children for below in descendants(child))]


def cpu_so_far(pid: int) -> float:
    """Without its children's. The clock's id is what clock_getcpuclockid(3) gives, which Python lacks."""
    return time.clock_gettime(~pid << 3 | 2)
