"""Checks that includes run one way, and that a folder's private headers stay private.

usage, from the project's root: includes.py FILE...
"""
import re
import sys
from pathlib import Path, PurePosixPath

CORE = ["core/base", "core/wire", "core/case", "core/store", "core/net"]
STAGES = ["capture", "redact", "sink", "replay", "report"]
MAY_INCLUDE = {
    "core/base": [],
    "core/wire": ["core/base"],
    "core/case": ["core/base", "core/wire"],
    "core/store": ["core/base", "core/wire", "core/case"],
    "core/net": ["core/base", "core/wire"],
    "capture": CORE,
    "redact": CORE,
    "sink": CORE,
    "replay": [*CORE, "sink", "redact"],
    "report": CORE,
    "cli": [*CORE, *STAGES],
    "tests": [*CORE, *STAGES, "cli"],
}
# A stage's sub-folders share their headers with one another, apart from these.
SEALED = ["replay/sandbox", "replay/verdict"]
# These offer a header of their own name as well, and hide nothing from the rest of their stage.
OFFERED = [
    "replay/live", "replay/rewind", "replay/scenario", "replay/tenant", "replay/webhooks", "sink/approvals",
    "sink/budgets", "sink/contract", "sink/drift", "sink/faults", "sink/ignore", "sink/injection", "sink/script",
    "sink/state", "sink/tools", "replay/endpoint",
]
INCLUDE = re.compile(r'\s*#\s*include\s*(?:"([^"]+)"|<([^>]+)>)')


def layer_of(path):
    return next((layer for layer in MAY_INCLUDE if path.is_relative_to(layer)), None)


def owner_of(header):
    return PurePosixPath(next((folder for folder in SEALED if header.is_relative_to(folder)), header.parts[0]))


def is_public(header):
    """core/ is a toolbox, open to all. Any other folder offers the one header that bears its name."""
    owner = owner_of(header)
    return header.parts[0] in ("core", "tests") or any(
        header == folder / f"{folder.name}.h" for folder in (owner, *map(PurePosixPath, OFFERED)))


def is_insider(source, folder):
    """A folder's own files, its tests and the fuzz targets may see all of it."""
    return any(source.is_relative_to(place) for place in (folder, "tests" / folder, "tests/fuzz"))


def fault(source, header):
    """What is wrong with `source` including `header`, or None."""
    home, target = layer_of(source), layer_of(header)
    if home is None:
        return "its folder has no row in tests/lint/includes.py"
    if target is None or ".." in header.parts:
        return f"name {header} by its path from the project's root"
    if target != home and target not in MAY_INCLUDE[home]:
        return f"{home}/ may not include {target}/"
    if not is_public(header) and not is_insider(source, owner_of(header)):
        return f"{header} is private to {owner_of(header)}/"
    return None


def faults_in(name):
    for number, line in enumerate(Path(name).read_text(errors="replace").split("\n"), 1):
        if match := INCLUDE.match(line):
            header = PurePosixPath(match[1] or match[2])
            if (match[1] or layer_of(header)) and (problem := fault(PurePosixPath(name), header)):
                yield f"{name}:{number}: {problem}"


if __name__ == "__main__":
    sys.exit("\n".join(problem for name in sys.argv[1:] for problem in faults_in(name)) or 0)
