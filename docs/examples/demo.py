"""What ./dev demo runs: a small production, captured live, and two releases replayed against it.

usage: demo.py PROGRAM FOLDER

It runs in user, network and mount namespaces of its own. There it may capture on loopback and name its own
hosts with no privilege, and it sees none of the machine's traffic. It checks each thing that it claims.
"""
import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from world import CUSTOMERS, HOSTS, KEYS, Json, World

EXAMPLES = Path(os.path.relpath(Path(__file__).parent))
PORT = 8080
DEMO_KEY = "a-key-for-the-demo-and-nothing-else"
WRONG = CUSTOMERS[0]  # the customer whom the flawed release overpays


def styled(code: int, text: str) -> str:
    return f"\033[{code}m{text}\033[0m" if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else text


def heading(text: str) -> None:
    print(f"\n{styled(1, text)}\n")


def claim(holds: bool, text: str) -> None:
    if not holds:
        sys.exit(f"demo: FAILED, it is not true that {text}")
    print(styled(32, "ok:"), text)


def announce(*words: object, suffix: str = "") -> list[str]:
    command = [str(word) for word in words]
    print(styled(36, f"$ {shlex.join(command)}{suffix}"))
    return command


def run(*words: object, status: int = 0) -> None:
    got = subprocess.run(announce(*words), stdin=subprocess.DEVNULL).returncode
    if got != status:
        sys.exit(f"demo: FAILED, that command should exit with {status}, not {got}")
    print()


@contextmanager
def background(*words: object, **options: Any) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(announce(*words, suffix=" &"), stdin=subprocess.DEVNULL, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def enter_private_network() -> None:
    if not os.environ.pop("DEMO_HAS_NAMESPACES", ""):
        command = ["unshare", "--map-root-user", "--net", "--mount", sys.executable, "-B", *sys.argv]
        os.execvpe(command[0], command, {**os.environ, "DEMO_HAS_NAMESPACES": "1", "PYTHONUNBUFFERED": "1"})
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with tempfile.NamedTemporaryFile("w") as hosts:
        print("127.0.0.1 localhost", *HOSTS, file=hosts, flush=True)
        subprocess.run(["mount", "--bind", hosts.name, "/etc/hosts"], check=True)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    os.environ.update(UNDERSTUDY_KEY=DEMO_KEY, PYTHONDONTWRITEBYTECODE="1")


def wait_for_agent() -> None:
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", PORT)) == 0:
                return
        time.sleep(0.05)
    sys.exit("demo: FAILED, the example agent never listened")


def stored_text(fixture: Path) -> str:
    return subprocess.run(["zstd", "-dcq", fixture], check=True, stdout=subprocess.PIPE).stdout.decode()


def cases_in(fixture: Path) -> list[Json]:
    records = [json.loads(line) for line in stored_text(fixture).split("\n") if line]
    return [record for record in records if record["type"] == "case"]


def calls_in(case: Json, kind: str) -> list[Json]:
    return [call for turn in case["turns"] for call in turn["calls"] if call["kind"] == kind]


def wrong_case(fixture: Path) -> Json:
    return next(case for case in cases_in(fixture) if WRONG.order["order_id"] in json.dumps(case))


def serve_customers() -> None:
    for number, customer in enumerate(CUSTOMERS, 1):
        print()
        for message in customer.messages():
            print(f"  customer  {message}")
            print(f"  agent     {customer.chat(f'chat-{number}', message)}")
    print()


def capture(program: str, fixture: Path) -> None:
    heading("1. Mirror production. The agent is unchanged, and nothing stands in its path.")
    announce("export", f"UNDERSTUDY_KEY={DEMO_KEY}")
    with background("python3", EXAMPLES / "agent.py", env={**os.environ, **KEYS}):
        wait_for_agent()
        with background(program, "capture", "-i", "lo", "--port", PORT, "-o", fixture, stderr=subprocess.PIPE) as tap:
            assert tap.stderr
            for line in tap.stderr:
                print(line, end="")
                if line.startswith("capturing on"):
                    break
            else:
                sys.exit("demo: FAILED, the capture did not start")
            serve_customers()
            announce("kill", "-INT", "%2")
            tap.send_signal(signal.SIGINT)
            print(tap.stderr.read())
            if tap.wait() != 0:
                sys.exit("demo: FAILED, the capture did not end well")
    run(program, "ls", fixture)
    turns = sorted(len(case["turns"]) for case in cases_in(fixture))
    claim(turns == sorted(len(customer.lines) for customer in CUSTOMERS), "each conversation is one whole case")


def show_redaction(fixture: Path) -> None:
    heading("2. Personal data was replaced before anything was written.")
    case = wrong_case(fixture)
    lookup = calls_in(case, "read")[0]
    order = json.loads(lookup["response"]["body"])
    headers = {name.lower(): value for name, value in lookup["request"]["headers"]}
    rows = [
        ("", "on the wire", "in the fixture"),
        *((field, raw, order["customer"][field]) for field, raw in WRONG.details.items()),
        ("credential", f"Bearer {KEYS['SHOP_KEY']}", headers["authorization"]),
        ("order_id", WRONG.order["order_id"], order["order_id"]),
    ]
    for field, raw, stored in rows:
        print(f"  {field:12}{raw:35}{stored}")
    message = json.loads(case["turns"][0]["request"]["body"])["message"]
    print(f"\n  said        {WRONG.messages()[0]}\n  stored      {message}\n")

    text = stored_text(fixture)
    private = [*KEYS.values(), *(value for customer in CUSTOMERS for value in customer.details.values())]
    leaked = [value for value in private if re.search(re.escape(value), text, re.IGNORECASE)]
    claim(not leaked, f"none of the {len(private)} personal values and credentials is in the fixture")
    claim(message == WRONG.lines[0].format(**order["customer"], **order), "the customer and the shop still agree")


def replay(program: str, fixture: Path, agent: str, output: Path, status: int) -> list[str]:
    """Returns the outcomes, sorted."""
    options = ["-c", EXAMPLES / "shop.yaml", "--port", PORT, "-o", output]
    run(program, "replay", fixture, *options, "--", "python3", EXAMPLES / agent, status=status)
    return sorted(case["verdict"]["outcome"] for case in cases_in(output))


def report(program: str, flawed: Path, page: Path) -> None:
    heading("6. The evidence, for whoever decides and for CI.")
    run(program, "report", flawed, "--gate", "offline", "-o", page, status=1)
    scorecard = subprocess.run([program, "report", flawed, "--format", "json"], check=True, stdout=subprocess.PIPE)
    fields = [change["fields"] for change in json.loads(scorecard.stdout)["changes"]]
    claim(fields == [["amount"]], "the report finds one change, in the amount, and the gate stays shut")
    print(f"\nOpen the report in a browser: {page.resolve().as_uri()}")


def main(program: str, folder: Path) -> None:
    enter_private_network()
    folder.mkdir(parents=True, exist_ok=True)
    fixture, same, flawed = (folder / f"{name}.jsonl.zst" for name in ("production", "v1", "v2"))
    page = folder / "report.html"
    for earlier in (fixture, same, flawed, page):
        earlier.unlink(missing_ok=True)
    world = World()
    threading.Thread(target=world.serve_forever, daemon=True).start()

    capture(program, fixture)
    served = len(world.requests)
    show_redaction(fixture)

    heading("3. Replay the release that is in production, in a sandbox.")
    claim(replay(program, fixture, "agent.py", same, 0) == ["same"] * 3, "it does what production did")

    heading("4. Replay the next release, which tidies up how amounts are read.")
    outcomes = replay(program, fixture, "agent_v2.py", flawed, 1)
    run(program, "show", flawed, "--outcome", "changed")
    claim(outcomes == ["changed", "same", "same"], "one case of three changed, and the exit status was 1")
    amounts = [json.loads(call["request"]["body"])["amount"] for call in calls_in(wrong_case(flawed), "write")]
    claim(amounts == [400], "the new release would have refunded 400 pounds, not 40")

    heading("5. The shop was up all along, at the address that the new release called. Its ledger:")
    for refund in world.refunds:
        print("  {refund_id}  order {order_id}  {amount} pounds".format(**refund))
    print()
    claim([refund["amount"] for refund in world.refunds] == [40, 25], "the wrong refund was never paid")
    claim(len(world.requests) == served, "neither replay sent one request to the shop or the model")

    print(f"\nThe fixtures are in {folder}/ and the agent is in {EXAMPLES}/. Try:\n")
    print(f"  {program} ls {flawed}\n  zstd -dc {fixture} | less\n  {program} --help")

    report(program, flawed, page)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
