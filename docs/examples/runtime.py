"""A runtime's side of a grant: may the agent make this call alone? In any doubt, no.

usage: runtime.py GRANT RELEASE TOOL [AMOUNT [CURRENCY]]
"""
import json
import sys
from datetime import datetime, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, Optional

Ruling = Literal["allow", "ask", "deny"]


def is_in_force(grant: Any, release: str) -> bool:
    expires = datetime.fromisoformat(grant["expires"].replace("Z", "+00:00"))
    return bool(grant["passed"] is True and grant["release"]["labels"]["release"] == release
                and datetime.now(timezone.utc) < expires)


def is_within(tool: Any, amount: Optional[str], currency: Optional[str]) -> bool:
    return amount is not None and any(
        limit["currency"] == currency and Decimal(amount).copy_abs() <= Decimal(limit["amount"])
        for limit in tool["limits"])


def rule(path: Path, release: str, name: str, amount: Optional[str] = None, currency: Optional[str] = None) -> Ruling:
    """Reads the file for each call, so that a withdrawal takes effect at once."""
    try:
        grant = json.loads(path.read_bytes())
        if (grant["type"], grant["format"]) != ("grant", 1):
            return "ask"
        tool = {tool["name"]: tool for tool in grant["tools"]}[name]
        if tool["mode"] == "forbidden":
            return "deny"
        allowed = tool["mode"] == "autonomous" or (tool["mode"] == "limited" and is_within(tool, amount, currency))
        return "allow" if allowed and is_in_force(grant, release) else "ask"
    except (OSError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
        return "ask"


if __name__ == "__main__":
    if not 4 <= len(sys.argv) <= 6:
        sys.exit(__doc__)
    ruling = rule(Path(sys.argv[1]), *sys.argv[2:])
    print(ruling)
    sys.exit(ruling != "allow")
