"""A support agent's traffic: turns, model calls that repeat a growing history, and tool calls."""
import heapq
import itertools
import uuid
from random import Random
from typing import Any, Iterator

import messages
import shop
from messages import compact
from packets import EPOCH, Exchange
from shop import Json

SECONDS_BETWEEN_CONVERSATIONS = 30
CLIENT_HEADERS = "connection: keep-alive\r\naccept: */*\r\nuser-agent: node\r\naccept-encoding: gzip, deflate\r\n"
MODEL_HEADERS = CLIENT_HEADERS + "authorization: Bearer sk-bench-6c1e0b7a94d2f358a7e1\r\n" + "".join(
    f"x-sdk-{name}\r\n" for name in ["arch: x64", "lang: js", "os: Linux", "retry-count: 0", "version: 5.12.2"])
SHOP_HEADERS = CLIENT_HEADERS + "authorization: Bearer shop-bench-41f7c09be2a6d583\r\n"


def deltas(message: Json) -> Iterator[Json]:
    """Four characters each, about a token, so that names and addresses are split."""
    def pieces(text: str) -> list[str]:
        return [text[at:at + 4] for at in range(0, len(text), 4)]

    yield {"role": "assistant"}
    for piece in pieces(message["content"] or ""):
        yield {"content": piece}
    for call in message.get("tool_calls", []):
        yield {"tool_calls": [{"index": 0, **call, "function": {**call["function"], "arguments": ""}}]}
        for piece in pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": 0, "function": {"arguments": piece}}]}


class Conversation:
    def __init__(self, number: int, marks: Iterator[int], streamed: bool) -> None:
        self.random = random = Random(number)
        self.marks, self.streamed = marks, streamed
        self.now = (number + random.random()) * SECONDS_BETWEEN_CONVERSATIONS
        self.id = self.uuid()
        self.customer = shop.customer(random)
        self.orders = [shop.order_id(random) for _ in range(3)]
        self.history: list[Json] = [{"role": "system", "content": shop.PROMPT}]
        self.exchanges: list[Exchange] = []
        self.trace = ""
        for turn in range(random.randint(3, 12)):
            self.turn(first=turn == 0)
            self.now += random.uniform(10, 60)

    def uuid(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def say(self, patterns: list[str], count: int) -> str:
        random, name, address = self.random, self.customer["name"], self.customer["address"]
        facts = {**self.customer, "name": " ".join(name.values()), "first": name["first_name"],
                 "street": address["address1"], "town": "{city}, {state} {zip}".format_map(address),
                 "order": random.choice(self.orders), "product": random.choice(shop.PRODUCTS),
                 "date": shop.date(random), "amount": shop.amount(random)}
        return " ".join(shop.sentence(random, pattern, facts) for pattern in random.sample(patterns, count))

    def call(self, host: str, seconds: float, request: bytes, response: list[bytes]) -> None:
        began = self.now + 0.002
        self.now = began + seconds * self.random.uniform(0.5, 1.5)
        self.exchanges.append(Exchange(host, began, self.now, request, response))

    def ask_model(self, message: Json) -> None:
        mark = next(self.marks)
        prompt = {"model": "clerk-1", "messages": self.history, "tools": shop.TOOLS, "stream": self.streamed}
        request = messages.request("POST", "model.test", "/v1/chat/completions", MODEL_HEADERS + self.trace, prompt)
        head: Json = {"id": f"chatcmpl-{mark:x}", "created": EPOCH + int(self.now), "model": "clerk-1"}
        reason = "tool_calls" if "tool_calls" in message else "stop"
        if self.streamed:
            choices = [*({"index": 0, "delta": delta, "finish_reason": None} for delta in deltas(message)),
                       {"index": 0, "delta": {}, "finish_reason": reason}]
            events = [compact({**head, "object": "chat.completion.chunk", "choices": [choice]}) for choice in choices]
            response = messages.event_stream(mark, self.now, [*events, "[DONE]"])
        else:
            usage = {"prompt_tokens": len(request) // 4, "completion_tokens": len(compact(message)) // 4}
            answer = {**head, "object": "chat.completion", "usage": usage,
                      "choices": [{"index": 0, "message": message, "finish_reason": reason}]}
            response = messages.response(mark, self.now, answer, compressed=True)
        self.call("model.test", 2, request, response)
        self.history.append(message)

    def use_tool(self, name: str, arguments: Json, result: Any) -> None:
        id_ = f"call_{self.random.getrandbits(96):024x}"
        function = {"name": name, "arguments": compact(arguments)}
        self.ask_model({"role": "assistant", "content": None,
                        "tool_calls": [{"id": id_, "type": "function", "function": function}]})
        method, target, body = shop.route(name, arguments)
        headers = SHOP_HEADERS + self.trace + (f"idempotency-key: {self.uuid()}\r\n" if body else "")
        self.call("shop.test", 0.1, messages.request(method, "shop.test", target, headers, body),
                  messages.response(next(self.marks), self.now, result))
        self.history.append({"role": "tool", "tool_call_id": id_, "content": compact(result)})

    def use_any_tool(self) -> None:
        random, address = self.random, self.customer["address"]
        id_ = random.choice(self.orders)
        order = {**shop.order(random, id_, random.randint(2, 6)), "ship_to": self.customer["name"]}
        refund = {"order_id": id_, "amount": str(shop.amount(random)), "reason": "damaged"}
        uses: list[tuple[str, Json, Any]] = [
            ("get_order", {"order_id": id_}, order),
            ("search_products", {"query": random.choice(shop.PRODUCTS)}, [shop.product(random) for _ in range(10)]),
            ("refund_order", refund, {"id": f"re_{random.getrandbits(48):012x}", **refund}),
            ("change_address", {"order_id": id_, "address": address["address1"]}, {**order, "address": address})]
        self.use_tool(*random.choices(uses, weights=[10, 5, 3, 1])[0])

    def turn(self, first: bool) -> None:
        random, began = self.random, self.now
        self.trace = f"traceparent: 00-{random.getrandbits(128):032x}-{random.getrandbits(64):016x}-01\r\n"
        words = self.say(shop.ASKS, random.randint(1, 2))
        if first or random.random() < 0.15:
            words += " " + self.say(shop.DETAILS, 1)
        self.history.append({"role": "user", "content": words})
        if first:
            self.use_tool("get_customer", {"customer_id": self.customer["id"]},
                          {**self.customer, "orders": self.orders})
        for _ in range(random.choice([0, 0, 0, 1, 1, 3])):
            self.use_any_tool()
        reply = self.say(shop.REPLIES, random.randint(3, 6))
        self.ask_model({"role": "assistant", "content": reply})
        asked = {"message": words} if first else {"conversation_id": self.id, "message": words}
        request = messages.request("POST", "agent.test", "/chat", CLIENT_HEADERS + self.trace, asked)
        response = messages.response(next(self.marks), self.now, {"conversation_id": self.id, "reply": reply})
        self.exchanges.append(Exchange("agent.test", began, self.now + 0.002, request, response))


def agent_traffic(conversations: int, streamed: bool = False) -> Iterator[Exchange]:
    """About ten conversations are under way at any time."""
    marks, order = itertools.count(1), itertools.count()
    waiting: list[tuple[float, int, Exchange]] = []
    for number in range(conversations):
        for exchange in Conversation(number, marks, streamed).exchanges:
            heapq.heappush(waiting, (exchange.began, next(order), exchange))
        while waiting and waiting[0][0] < (number + 1) * SECONDS_BETWEEN_CONVERSATIONS:
            yield heapq.heappop(waiting)[2]
    yield from (exchange for _, _, exchange in sorted(waiting))
