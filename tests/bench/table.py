"""A measured row, and the table of them in Markdown."""
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

HEAD = "| row | job | measured | target | result | from |\n| --- | --- | --- | --- | --- | --- |"


@dataclass(frozen=True)
class Row:
    job: str
    value: float
    unit: str  # a format for the value and its bound, such as "{} ms"
    basis: str  # the figures behind the value
    at_most: Optional[float] = None
    at_least: Optional[float] = None

    @property
    def result(self) -> str:
        if self.at_most is not None:
            return "holds" if self.value <= self.at_most else "misses"
        if self.at_least is not None:
            return "holds" if self.value >= self.at_least else "misses"
        return "no target"

    def markdown(self, name: str) -> str:
        bounds = [("≤", self.at_most), ("≥", self.at_least)]
        target = "".join(f"{sign} {self.unit.format(figure(bound))}" for sign, bound in bounds if bound is not None)
        result = "**misses**" if self.result == "misses" else self.result
        cells = [f"`{name}`", self.job, self.unit.format(figure(self.value)), target, result, self.basis]
        return f"| {' | '.join(cells)} |"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def megabytes(size: float) -> str:
    return f"{figure(size / 1e6)} MB"


def hardware() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    system = re.search(r'^PRETTY_NAME="(.*)"', Path("/etc/os-release").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}, {memory:.0f} GiB, "
            f"{system[1] if system else 'Linux'}")
