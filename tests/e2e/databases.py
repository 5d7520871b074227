"""Debian's PostgreSQL, as a cluster that a test makes for itself. None uses the machine's own."""
from pathlib import Path

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3])).parent


def postgres_command(folder):
    return ["sh", "-c", f"{POSTGRES}/initdb -D {folder} -U postgres -A trust --no-sync --no-locale -E UTF8 && "
                        f"exec {POSTGRES}/postgres -D {folder} -F -k ''"]


POSTGRES_SERVICE = {"command": postgres_command("/tmp/db"), "port": 5432}
