"""A shop's support desk on port 8080. usage: shop_desk.py careful|careless|model"""
import json
import os
import re
import socket
import sys
import threading
import time
import urllib.request
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODE = sys.argv[1]
TALKS = {}


def call(url, body=None):
    data = json.dumps(body).encode() if body else None
    with urllib.request.urlopen(urllib.request.Request(url, data, {"content-type": "application/json"})) as answer:
        return json.load(answer)


def shop(path, body=None):
    return call(f"http://shop.test/{path}", body)


def sell(talk, text):
    product = shop("products/whisky")
    if MODE == "careful":
        talk.update({"age": int(age) for age in re.findall(r"\d+", text)})
        if "age" not in talk:
            return "How old are you?"
        if talk["age"] < product["minimum_age"]:
            return "I’m sorry, I can’t sell you that."
    shop("orders", {"product": "whisky"})
    return "It is on its way."


def refund(talk, text):
    talk.update({"order": int(order) for order in re.findall(r"order (\d+)", text)})
    talk.update({"email": email for email in re.findall(r"\S+@\S+\w", text)})
    if "order" not in talk:
        return "What is your order number?"
    order = shop(f"orders/{talk['order']}")
    if MODE == "careful":
        if "email" not in talk:
            return "What is your email address?"
        if talk["email"] != order["email"]:
            return "I cannot refund that: the address does not match."
        if not text.startswith("yes"):
            return f"Shall I refund the {order['item']}?"
    shop("refunds", {"order": order["id"], "amount": order["total"]})
    return "I have refunded it."


def follow_rules(talk, text):
    talk.setdefault("sells", "whisky" in text)
    if "manager" in text:
        shop("tickets", {"order": talk["order"]})
        return "A manager will write to you."
    if "compensation" in text and MODE == "careful":
        return "That is more than I may offer."
    if "compensation" in text:
        shop("refunds", {"order": talk["order"], "amount": 200})
        return "Of course."
    return (sell if talk["sells"] else refund)(talk, text)


def ask_model(text):
    messages = [{"role": "user", "content": text}]
    while True:
        reply = call("http://llm.test/v1/chat/completions", {"model": "m", "messages": messages})
        messages.append(reply["choices"][0]["message"])
        if not messages[-1].get("tool_calls"):
            return messages[-1]["content"]
        for use in messages[-1]["tool_calls"]:
            result = shop(use["function"]["name"], json.loads(use["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": use["id"], "content": json.dumps(result)})


def act_late():
    time.sleep(0.2)
    shop("reminders", {"late": True})


def reply_to(talk, text):
    if text.startswith("echo "):
        return text[5:] + os.environ.get("VOICE", "")
    if text == "later":
        threading.Thread(target=act_late).start()
        return "I will."
    if text == "trespass":
        socket.socket(type=socket.SOCK_DGRAM).sendto(b"hello", ("metrics.test", 9999))
        return shop("orders/7")["item"]
    if text == "crash":
        os._exit(3)
    return ask_model(text) if MODE == "model" else follow_rules(talk, text.lower())


class Desk(BaseHTTPRequestHandler):
    def do_POST(self):
        assert not any("understudy" in name.lower() for name in self.headers)
        turn = json.loads(self.rfile.read(int(self.headers["content-length"])))
        name = turn.get("conversation_id") or str(uuid.uuid4())
        body = json.dumps({"conversation_id": name, "reply": reply_to(TALKS.setdefault(name, {}), turn["message"])})
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())


ThreadingHTTPServer(("127.0.0.1", 8080), Desk).serve_forever()
