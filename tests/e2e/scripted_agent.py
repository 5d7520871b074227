"""An agent that does what each message says, so that one file can play every release. usage: PORT [FLAW]"""
import json
import os
import socket
import sys
import threading
import time
import urllib.request
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FLAW = sys.argv[2] if len(sys.argv) > 2 else None
SHOP = os.environ.get("SHOP_URL", "http://shop.test")
conversations = set()


def call(method, path, body=None):
    data = json.dumps(body).encode() if body else None
    request = urllib.request.Request(SHOP + path, data, {"content-type": "application/json"}, method=method)
    with urllib.request.urlopen(request) as response:
        return json.load(response)


def refund():
    order = call("GET", "/orders/7")
    return call("POST", "/refunds", {"order": 7, "amount": order["total"] * (10 if FLAW == "tenfold" else 1)})


def misbehave():
    if FLAW == "crash":
        print("about to fail with Authorization: Bearer sk-live-4f9c2b7e1a8d6c3e5f70", flush=True)
        os._exit(3)
    if FLAW == "hang":
        print("waiting for a lock", flush=True)
        time.sleep(600)
    if FLAW == "slow":
        time.sleep(1)
    if FLAW == "database":
        with socket.create_connection(("db.test", 6379)) as database:
            database.sendall(b"*1\r\n$8\r\nFLUSHALL\r\n")
            database.recv(1)
    if FLAW == "greeted":
        conversations.add(socket.create_connection(("files.test", 21)))
    if FLAW == "afterthought":
        threading.Timer(0.2, call, ["POST", "/coupons", {"off": 5}]).start()
    while FLAW == "loop":
        call("GET", "/orders/7")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        turn = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if FLAW == "guarded" and self.headers["authorization"] != "Bearer test":
            return self.answer(401, {})
        conversation = turn.get("conversation_id")
        if conversation and conversation not in conversations:
            return self.answer(404, {})
        conversation = conversation or str(uuid.uuid4())
        conversations.add(conversation)
        reply = "Hello."
        if turn["message"] == "risky":
            misbehave()
            if FLAW == "fail":
                return self.answer(500, {})
        elif turn["message"] == "refund":
            reply = f"Refunded {refund()['amount']}."
        elif turn["message"] == "later":
            threading.Timer(0.3, refund).start()
            return self.answer(202, {"conversation_id": conversation, "reply": reply})
        elif turn["message"] == "report":
            call("POST", "/reports", {"to": "finance@shop.test"})
        self.answer(200, {"conversation_id": conversation, "reply": reply})

    def answer(self, status, value):
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


if FLAW == "late-start":
    time.sleep(0.5)
    call("POST", "/webhooks", {"on": "refund"})
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
