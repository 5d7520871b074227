"""A shop's refund agent, as it runs in production. It knows nothing of understudy.

POST /chat on port 8080 takes {"conversation_id", "message"} and answers {"conversation_id", "reply"}.
"""
import json
import os
import urllib.request
import uuid
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import quote

Json = dict[str, Any]

MODEL = "http://model.test/v1"
SHOP = "http://shop.test"
MAX_STEPS = 8
PROMPT = "You handle returns for a kitchen shop. Look the order up first, and ask before you refund."


def tool(name: str, description: str, *parameters: str) -> Json:
    schema = {"type": "object", "properties": {p: {"type": "string"} for p in parameters}, "required": parameters}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


TOOLS = [
    tool("get_order", "Look up an order and its customer.", "order_id"),
    tool("refund", "Pay an amount in pounds back to the customer.", "order_id", "amount"),
]


class Agent(BaseHTTPRequestHandler):
    histories: dict[str, list[Json]] = defaultdict(lambda: [{"role": "system", "content": PROMPT}])

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        history = self.histories[request["conversation_id"]]
        history.append({"role": "user", "content": request["message"]})
        body = json.dumps({"conversation_id": request["conversation_id"], "reply": self.think(history)}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def think(self, history: list[Json]) -> str:
        """Asks the model, and runs the tools that it asks for, until it has a reply."""
        for _ in range(MAX_STEPS):
            prompt = {"model": "clerk-1", "messages": history, "tools": TOOLS}
            message = self.call(f"{MODEL}/chat/completions", "MODEL_KEY", prompt)["choices"][0]["message"]
            history.append(message)
            if not message.get("tool_calls"):
                return str(message["content"])
            for call in message["tool_calls"]:
                result = self.run_tool(call["function"]["name"], json.loads(call["function"]["arguments"]))
                history.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
        return "Let me pass you to a colleague."

    def run_tool(self, name: str, arguments: Json) -> Json:
        if name == "get_order":
            return self.call(f"{SHOP}/orders/{quote(arguments['order_id'], safe='')}", "SHOP_KEY")
        if name == "refund":
            refund = {"order_id": arguments["order_id"], "amount": self.whole_pounds(arguments["amount"])}
            return self.call(f"{SHOP}/refunds", "SHOP_KEY", {**refund, "idempotency_key": str(uuid.uuid4())})
        return {"error": f"no tool is called {name}"}

    def whole_pounds(self, amount: str) -> int:
        return round(float(amount))

    def call(self, url: str, key_variable: str, body: Any = None) -> Json:
        """A GET, or a POST if there is a body. It passes the trace on, as OpenTelemetry would."""
        headers = {"Authorization": f"Bearer {os.environ.get(key_variable, 'none')}"}
        if "traceparent" in self.headers:
            headers["traceparent"] = self.headers["traceparent"]
        if body is not None:
            headers["Content-Type"] = "application/json"
            body = json.dumps(body).encode()
        with urllib.request.urlopen(urllib.request.Request(url, body, headers), timeout=30) as response:
            return dict(json.load(response))

    def log_request(self, code: Any = "-", size: Any = "-") -> None:
        """Logs errors only."""


def serve(agent: type[Agent]) -> None:
    ThreadingHTTPServer(("127.0.0.1", 8080), agent).serve_forever()


if __name__ == "__main__":
    serve(Agent)
