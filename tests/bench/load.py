"""A small API, nginx to serve it, and wrk to ask it."""
import contextlib
import re
import socket
from pathlib import Path
from random import Random
from typing import Iterator

import shop
from fixtures import expect_all
from messages import compact
from processes import Failure, Process, started

PORT = 8080
UNPACED = 10**9
NGINX = """
daemon off; master_process off; pid nginx.pid;
events {}
http {
    access_log off; keepalive_requests 10000000; default_type application/json; map_hash_bucket_size 128;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    map $uri $answer { %s }
    server { listen 127.0.0.1:%d; add_header x-request-id req-$connection-$connection_requests; return 200 $answer; }
}
"""


def answers() -> dict[str, str]:
    """A body for each path."""
    random = Random(3)
    ids = [shop.order_id(random) for _ in range(200)]
    return {f"/orders/{id_}": compact(shop.order(random, id_, 1)) for id_ in ids}


def is_listening() -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", PORT)) == 0


@contextlib.contextmanager
def nginx(folder: Path) -> Iterator[Process]:
    table = "\n".join(f"{path} '{body}';" for path, body in answers().items())
    (folder / "nginx.conf").write_text(NGINX % (table, PORT))
    with started(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"], folder) as server:
        server.wait_until(is_listening)
        yield server


def wrk(folder: Path, count: int, rate: int, traced: bool = False) -> float:
    """Returns the requests a second that it reached."""
    (folder / "paths").write_text("\n".join(answers()))
    with started(["wrk", "-t1", "-c64", "-d120s", "--timeout", "120s", "-s", Path(__file__).with_name("load.lua"),
                  f"http://127.0.0.1:{PORT}", "--", str(count), str(rate), "paths", *(["traced"] * traced)],
                 folder) as client:
        client.wait()
        result = re.search(r"answered (\d+) in ([\d.]+)", client.printed())
        if not result:
            raise Failure(f"wrk did not get all of its answers: {client.printed()}")
    expect_all("the server under wrk", int(result[1]), count)
    return count / float(result[2])
