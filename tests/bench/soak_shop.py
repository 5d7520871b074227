"""The soak's programs, none of which remembers anything. usage: backend | production | candidate"""
import http.client
import json
import os
import sys
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random
from typing import Any

import shop
from messages import compact
from shop import Json

AGENT_PORT, BACKEND_PORT = 8080, 8090
# The candidate goes wrong on these orders.
OVERPAID, FATAL = "W0000AA", "W0000FF"


def call(port: int, method: str, target: str, value: Any, trace: str) -> Any:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request(method, target, value and compact(value),
                           {"content-type": "application/json", "traceparent": trace})
        return json.load(connection.getresponse())
    finally:
        connection.close()


def backend(path: str, asked: Json, trace: str) -> Json:
    random = Random(trace)
    if path.startswith("/orders/"):
        return {**shop.order(random, path.rpartition("/")[2], 4), "customer": shop.customer(random)}
    if path == "/refunds":
        return {"id": f"re_{random.getrandbits(64):016x}", **asked}
    return {"object": "chat.completion", "model": "clerk-1", "choices": [
        {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": shop.rules(len(trace), 2)}}]}


def agent(asked: Json, trace: str, is_candidate: bool) -> Json:
    if is_candidate and asked["order"] == FATAL:
        os._exit(3)
    order = call(BACKEND_PORT, "GET", f"/orders/{asked['order']}", None, trace)
    messages = [{"role": "system", "content": shop.PROMPT}, {"role": "user", "content": asked["message"]}]
    answer = call(BACKEND_PORT, "POST", "/v1/chat/completions", {"model": "clerk-1", "messages": messages}, trace)
    amount = order["total"] * (10 if is_candidate and asked["order"] == OVERPAID else 1)
    call(BACKEND_PORT, "POST", "/refunds", {"order_id": asked["order"], "amount": amount}, trace)
    return {"conversation_id": asked.get("conversation_id") or str(uuid.uuid4()),
            "reply": answer["choices"][0]["message"]["content"]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        role, trace = sys.argv[1], self.headers.get("traceparent", "")
        answer = backend(self.path, asked, trace) if role == "backend" else agent(asked, trace, role == "candidate")
        body = compact(answer).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def log_request(self, code: Any = "-", size: Any = "-") -> None:
        """Logs errors only."""


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", BACKEND_PORT if sys.argv[1] == "backend" else AGENT_PORT),
                        Handler).serve_forever()
