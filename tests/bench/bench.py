"""Measures understudy beside the tools that do less, and prints a Markdown table. See docs/performance.md.

Exit status: 0 every target holds; 1 a program failed or lost an exchange; 2 wrong usage; 4 a target is missed.
"""
import argparse
import dataclasses
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterator

import file_rows
import latency_rows
import load_rows
import replay_rows
import rig
import table
from processes import Failure
from session import Session
from table import Row

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / "build/bench"
FAILED, MISSED = 1, 4
ROWS: dict[str, Callable[[Session], Iterator[Row]]] = {
    "file": file_rows.redacted,
    "raw": file_rows.raw,
    "large": file_rows.large,
    "floor": file_rows.floor,
    "tls": file_rows.tls,
    "threads": file_rows.threads,
    "live": load_rows.live,
    "sink": load_rows.sink,
    "replay": replay_rows.share,
    "seeded": replay_rows.seeded,
    "start": latency_rows.start,
    "size": file_rows.size,
    "show": latency_rows.show,
    "growth": file_rows.growth,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev bench", description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)} (default: all)")
    parser.add_argument("--json", action="store_true", help="print one JSON object in place of the table")
    parser.add_argument("--full", action="store_true", help="play all 10,000 seeded cases, as naming `seeded` does")
    parser.add_argument("--runs", type=int, default=3, metavar="N", help="take the best of N runs (default: 3)")
    parser.add_argument("--scale", type=float, default=1, metavar="X", help="multiply the size of our workloads by X")
    parser.add_argument("--rig", type=Path, default=ROOT.parent / "shared/rig", metavar="DIR",
                        help="the acceptance rig, used if it is there (default: ../shared/rig)")
    parser.add_argument("--no-rig", action="store_true", help="use only our own workloads")
    arguments = parser.parse_args()
    for name in arguments.rows:
        if name not in ROWS:
            parser.error(f"there is no row '{name}'. The rows are: {', '.join(ROWS)}")
    if arguments.runs < 1 or not 0 < arguments.scale <= 10:
        parser.error("--runs must be at least 1, and --scale above 0 and at most 10")
    arguments.program = Path(os.environ.get("UNDERSTUDY", ROOT / "build/understudy")).resolve()
    if not os.access(arguments.program, os.X_OK):
        parser.error(f"there is no program at {arguments.program}")
    usable = not arguments.no_rig and (arguments.rig / "rig").exists() and os.geteuid() == 0
    arguments.rig = arguments.rig.resolve() if usable else None
    return arguments


def enter_private_network(arguments: argparse.Namespace) -> None:
    """Starts this program again where there is only loopback."""
    if "UNDERSTUDY_BENCH_NETWORK" not in os.environ:
        for name in rig.RECORDINGS if arguments.rig else []:
            rig.record(arguments.rig, name, CACHE)
        # Not mapped to root, since tcpdump would then try to change its groups, which a user namespace forbids.
        user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
        os.execvpe("unshare", ["unshare", *user, "--net", sys.executable, "-B", *sys.argv],
                   {**os.environ, "UNDERSTUDY_BENCH_NETWORK": "1"})
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def measure(session: Session, names: list[str], as_json: bool) -> int:
    rows, failures = [], []
    if not as_json:
        scale = f" Workloads are at {session.scale:g} times their size." if session.scale != 1 else ""
        print(f"Measured on {table.hardware()}; best of {session.runs}.{scale}\n\n{table.HEAD}", flush=True)
    for name in names:
        try:
            for row in ROWS[name](session):
                rows.append({"row": name, **dataclasses.asdict(row), "result": row.result})
                if not as_json:
                    print(row.markdown(name), flush=True)
        except Failure as failure:
            failures.append({"row": name, "reason": str(failure)})
            print(f"bench: {name}: {failure}", file=sys.stderr)
            if not as_json:
                print(f"| `{name}` | | | | **failed** | |", flush=True)
    if as_json:
        print(json.dumps({"hardware": table.hardware(), "scale": session.scale, "runs": session.runs,
                          "rows": rows, "failures": failures}))
    return FAILED if failures else MISSED if any(row["result"] == "misses" for row in rows) else 0


def main() -> int:
    arguments = parse_arguments()
    CACHE.mkdir(parents=True, exist_ok=True)
    enter_private_network(arguments)
    os.environ.update(UNDERSTUDY_KEY="a key for the benchmark alone", NO_COLOR="1")
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=CACHE) as folder:
        session = Session(arguments.program, CACHE, Path(folder), arguments.rig, arguments.scale, arguments.runs,
                          full=arguments.full or "seeded" in arguments.rows)
        return measure(session, arguments.rows or list(ROWS), arguments.json)


if __name__ == "__main__":
    sys.exit(main())
