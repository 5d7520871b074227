"""The capture files that are measured. Each is made once, and kept until the code that makes it changes."""
import hashlib
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable, Iterator, Optional

from api_traffic import large_traffic, small_traffic
from conversations import agent_traffic
from packets import Exchange, write_capture

MAKERS = ["api_traffic", "conversations", "messages", "packets", "shop"]


@dataclass(frozen=True)
class Workload:
    title: str
    pcap: Path
    exchanges: int
    keylog: Optional[Path] = None
    is_rigs: bool = False


@dataclass(frozen=True)
class Recipe:
    title: str
    traffic: Callable[[int], Iterator[Exchange]]
    count: int
    tls: bool = False


RECIPES = {
    "agent": Recipe("agent traffic", agent_traffic, 137),
    "streamed": Recipe("agent traffic, streamed", partial(agent_traffic, streamed=True), 137),
    "tls": Recipe("agent traffic over TLS", agent_traffic, 137, tls=True),
    "small": Recipe("small requests", small_traffic, 100_000),
    "large": Recipe("1 MB bodies", large_traffic, 40),
}


def make(name: str, scale: float, cache: Path) -> Workload:
    recipe = RECIPES[name]
    count = max(1, round(recipe.count * scale))
    version = hashlib.sha256(b"".join(Path(__file__).with_name(f"{m}.py").read_bytes() for m in MAKERS)).hexdigest()
    pcap = cache / f"{name}-{count}.pcap"
    keylog = pcap.with_suffix(".keylog") if recipe.tls else None
    receipt = pcap.with_suffix(".made")  # written last, so a capture that was cut short is made again
    if not (pcap.exists() and receipt.exists() and receipt.read_text().startswith(version)):
        print(f"bench: making {pcap.name}", file=sys.stderr)
        receipt.unlink(missing_ok=True)
        receipt.write_text(f"{version} {write_capture(pcap, recipe.traffic(count), keylog)}")
    return Workload(recipe.title, pcap, int(receipt.read_text().split()[1]), keylog)
