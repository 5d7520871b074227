"""What every row of one benchmark run shares."""
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

import fixtures
import rig
import workloads
from processes import Cost, best, run
from workloads import Workload


@dataclass(frozen=True)
class Captured:
    cost: Cost
    fixture: Path
    peak_bytes: int


@dataclass
class Session:
    program: Path
    cache: Path
    folder: Path  # scratch, where we and the peers all write
    rig: Optional[Path]
    scale: float
    runs: int
    full: bool
    captured: dict[tuple[Workload, tuple[str, ...]], Captured] = field(default_factory=dict)

    def workload(self, name: str, times: float = 1) -> Workload:
        return workloads.make(name, self.scale * times, self.cache)

    def workloads(self, *names: str) -> list[Workload]:
        """Ours, and then the rig's of the same kinds."""
        recorded = [rig.record(self.rig, name, self.cache) for name in names if self.rig and name in rig.RECORDINGS]
        return [*map(self.workload, names), *recorded]

    def capture(self, workload: Workload, *options: str, runs: Optional[int] = None) -> Captured:
        """Turns a capture file into a fixture that is checked to hold every exchange. Rows share the result."""
        if (workload, options) not in self.captured:
            fixture, peak = self.folder / f"cases-{len(self.captured)}.jsonl.zst", self.folder / "peak"
            keys = ["--keylog", str(workload.keylog)] if workload.keylog else []
            # A child's peak memory starts at its parent's, so a small parent has to stand between.
            command = ["time", "-f", "%M", "-o", str(peak), str(self.program), "capture", "-r", str(workload.pcap),
                       "--port", "8080", *keys, *options, "--force", "-o", str(fixture)]
            cost = best(runs or self.runs, lambda: run(command, self.folder))
            fixtures.expect_all("understudy", fixtures.count_exchanges(fixture), workload.exchanges)
            self.captured[workload, options] = Captured(cost, fixture, int(peak.read_text()) * 1024)
        return self.captured[workload, options]
