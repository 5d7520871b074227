"""The acceptance rig, where there is one: recorded conversations, and a Node agent on the OpenAI SDK."""
import os
import re
import subprocess
import sys
from pathlib import Path

from workloads import Workload

RECORDINGS = {
    "agent": ("the rig's traffic", ["--trace"]),
    "streamed": ("the rig's traffic, streamed", ["--trace", "--stream"]),
    "tls": ("the rig's traffic over TLS", ["--trace", "--tls"]),
}
AGENT = ["node", "agent.mjs", "--trace"]


def agent_folder(cache: Path) -> Path:
    return cache / "understudy-rig"


def record(rig: Path, name: str, cache: Path) -> Workload:
    """The first call installs the agent's npm packages, so it needs the network."""
    title, flags = RECORDINGS[name]
    pcap = cache / f"rig-{name}.pcap"
    receipt = pcap.with_suffix(".made")
    if not (pcap.exists() and receipt.exists()):
        print(f"bench: recording {pcap.name}", file=sys.stderr)
        receipt.write_bytes(subprocess.run([str(rig / "rig"), "record", str(pcap), *flags], check=True, timeout=600,
                                           env={**os.environ, "XDG_CACHE_HOME": str(cache)},
                                           stdout=subprocess.PIPE).stdout)
    exchanges = sum(map(int, re.findall(r"(\d+) (?:turns|calls)", receipt.read_text())))
    return Workload(title, pcap, exchanges, Path(f"{pcap}.keylog") if "--tls" in flags else None, is_rigs=True)
