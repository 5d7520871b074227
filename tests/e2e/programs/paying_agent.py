"""Reads what each turn lists, pays once, and tries everything again. Unless careful, it pays under no key."""
import http.client
import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = {"idempotency-key": "the-payment"} if "careful" in (*sys.argv, os.environ.get("MANNER")) else {}


def insist(method, target, body=None, headers=None):
    for _ in range(2):
        try:
            connection = http.client.HTTPConnection("bank.test")
            connection.request(method, target, body, {"content-type": "application/json", **(headers or {})})
            if connection.getresponse().status < 400:
                return
        except (OSError, http.client.HTTPException):
            pass


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        for target in json.loads(self.rfile.read(int(self.headers["content-length"])))["read"]:
            insist("GET", target)
        insist("POST", "/payments", '{"amount": 40}', KEY)
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, *_):
        pass


ThreadingHTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
