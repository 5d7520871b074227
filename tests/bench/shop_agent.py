"""The agent whose traffic conversations.py describes, to replay it into. It listens on port 8080."""
import http.client
import json
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import shop
from messages import compact
from shop import Json

ATTEMPTS = 3
MAX_STEPS = 20
connections = {host: http.client.HTTPConnection(host, timeout=2) for host in ["model.test", "shop.test"]}
histories: dict[str, list[Json]] = {}


def call(host: str, method: str, target: str, value: Any, headers: dict[str, str]) -> str:
    body = None if value is None else compact(value).encode()
    if body:
        headers = {**headers, "content-type": "application/json", "idempotency-key": str(uuid.uuid4())}
    for _ in range(ATTEMPTS):
        try:
            connections[host].request(method, target, body, headers)
            response = connections[host].getresponse()
            text = response.read().decode()
            if response.status < 500 and response.status != 429:
                return text
        except (OSError, http.client.HTTPException):
            connections[host].close()
    return "{}"


def think(history: list[Json], headers: dict[str, str]) -> str:
    for _ in range(MAX_STEPS):
        prompt = {"model": "clerk-1", "messages": history, "tools": shop.TOOLS, "stream": False}
        try:
            answer = json.loads(call("model.test", "POST", "/v1/chat/completions", prompt, headers))
            message = answer["choices"][0]["message"]
        except (ValueError, LookupError):
            break
        history.append(message)
        if not message.get("tool_calls"):
            return str(message["content"])
        for use in message["tool_calls"]:
            route = shop.route(use["function"]["name"], json.loads(use["function"]["arguments"]))
            history.append({"role": "tool", "tool_call_id": use["id"], "content": call("shop.test", *route, headers)})
    return "Let me pass you to a colleague."


class Agent(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        id_ = asked.get("conversation_id") or str(uuid.uuid4())
        history = histories.setdefault(id_, [{"role": "system", "content": shop.PROMPT}])
        history.append({"role": "user", "content": asked["message"]})
        reply = think(history, {"traceparent": self.headers.get("traceparent", "")})
        body = compact({"conversation_id": id_, "reply": reply}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_request(self, code: Any = "-", size: Any = "-") -> None:
        """Logs errors only."""


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", 8080), Agent).serve_forever()
