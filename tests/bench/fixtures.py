"""Reads what understudy wrote, without understudy."""
import hashlib
import re
import subprocess
from pathlib import Path
from typing import Iterator

from processes import Failure

MARK = re.compile(rb'"x-request-id","([^"]+)"', re.IGNORECASE)


def case_lines(fixture: Path) -> Iterator[bytes]:
    with subprocess.Popen(["zstd", "-dcq", fixture], stdout=subprocess.PIPE, bufsize=1 << 20) as zstd:
        assert zstd.stdout
        yield from (line for line in zstd.stdout if line.startswith(b'{"type":"case"'))
    if zstd.returncode:
        raise Failure(f"zstd cannot read {fixture.name}")


def count_exchanges(fixture: Path) -> int:
    """Counts the distinct responses that are there with their bodies."""
    marks: set[bytes] = set()
    for line in case_lines(fixture):
        if b'"omitted":' in line:
            raise Failure(f"a body is missing from {fixture.name}")
        marks.update(MARK.findall(line))
    return len(marks)


def digest(fixture: Path) -> bytes:
    cases = hashlib.sha256()
    for line in case_lines(fixture):
        cases.update(line)
    return cases.digest()


def expect_all(who: str, found: int, sent: int) -> None:
    if found != sent or not sent:
        raise Failure(f"{who} gave {found:,} of {sent:,} exchanges")
