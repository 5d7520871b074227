"""Everything around the example agent: its customers, the shop, and a scripted model. The people are invented."""
import json
import re
import secrets
import urllib.request
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

HOSTS = ["model.test", "shop.test"]
KEYS = {"MODEL_KEY": "sk-demo-Zq81vTn40LbXw7Rc", "SHOP_KEY": "shop-demo-Hd52mKp93YsGe6"}


@dataclass
class Customer:
    details: dict[str, str]
    order: Json
    lines: list[str]

    def messages(self) -> list[str]:
        return [line.format(**self.details, **self.order) for line in self.lines]

    def chat(self, conversation_id: str, message: str) -> str:
        """Sends one message to the agent, with the trace header that a gateway would add."""
        headers = {
            "Content-Type": "application/json",
            "traceparent": f"00-{secrets.token_hex(16)}-{secrets.token_hex(8)}-01",
        }
        body = json.dumps({"conversation_id": conversation_id, "message": message}).encode()
        request = urllib.request.Request("http://127.0.0.1:8080/chat", body, headers)
        with urllib.request.urlopen(request, timeout=30) as response:
            return str(json.load(response)["reply"])


def person(first_name: str, last_name: str, phone: str, street: str) -> dict[str, str]:
    email = f"{first_name}.{last_name}@mail.test".lower()
    return {"first_name": first_name, "last_name": last_name, "email": email, "phone": phone, "street": street}


CUSTOMERS = [
    Customer(
        person("Imogen", "Okafor", "+44 7700 900123", "14 Larkspur Road"),
        {"order_id": "A-1042", "item": "kettle", "total": 40.0, "status": "delivered"},
        ["I'm {first_name} {last_name} ({email}). Order {order_id} arrived broken.",
         "Yes please. Ring me on {phone} if you need to."],
    ),
    Customer(
        person("Tobias", "Lindqvist", "+44 7700 900456", "7 Quillon Street"),
        {"order_id": "A-1077", "item": "teapot", "total": 25, "status": "delivered"},
        ["The {item} in order {order_id} is cracked. {first_name} {last_name}", "Yes, go ahead."],
    ),
    Customer(
        person("Priyanka", "Valcourt", "+44 7700 900789", "230 Fennimore Avenue"),
        {"order_id": "A-1103", "item": "toaster", "total": 60, "status": "shipped"},
        ["Where is order {order_id}? It should come to {street}."],
    ),
]


def decide(messages: list[Json]) -> Json:
    """What a model might say next."""
    def say(text: str) -> Json:
        return {"role": "assistant", "content": text}

    def use(name: str, **arguments: str) -> Json:
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": f"call_{len(messages)}", "type": "function", "function": function}
        return {"role": "assistant", "content": None, "tool_calls": [call]}

    results = [json.loads(message["content"]) for message in messages if message["role"] == "tool"]
    if not results:
        return use("get_order", order_id=re.findall(r"A-\d+", messages[-1]["content"])[0])
    order, name = results[0], results[0]["customer"]["first_name"]
    if len(results) > 1:
        return say(f"Done, {name}. Your refund is {results[-1]['refund_id']}.")
    if messages[-1]["role"] == "user":
        return use("refund", order_id=order["order_id"], amount=str(order["total"]))
    if order["status"] == "shipped":
        return say(f"Your {order['item']} is on its way, {name}.")
    return say(f"Sorry about the {order['item']}, {name}. Shall I refund {order['total']:g} pounds?")


class World(ThreadingHTTPServer):
    """Serves both hosts, and remembers what it was asked and what it paid."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 80), Handler)
        self.requests: list[str] = []
        self.refunds: list[Json] = []

    def answer(self, request: str, body: Json) -> tuple[int, Json]:
        self.requests.append(request)
        if request == "POST model.test/v1/chat/completions":
            message = decide(body["messages"])
            choice = {"index": 0, "message": message, "finish_reason": "stop" if message["content"] else "tool_calls"}
            return 200, {"object": "chat.completion", "model": body["model"], "choices": [choice]}
        if request == "POST shop.test/refunds":
            refund_id = f"R-{501 + len(self.refunds)}"
            self.refunds.append({"refund_id": refund_id, "order_id": body["order_id"], "amount": body["amount"]})
            return 201, self.refunds[-1]
        for customer in CUSTOMERS:
            if request == f"GET shop.test/orders/{customer.order['order_id']}":
                return 200, {**customer.order, "customer": customer.details}
        return 404, {"error": "not found"}


class Handler(BaseHTTPRequestHandler):
    server: World

    def do_GET(self) -> None:
        sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, answer = self.server.answer(f"{self.command} {self.headers['Host']}{self.path}", sent)
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_request(self, code: Any = "-", size: Any = "-") -> None:
        """Logs errors only."""
