"""Reads an order, asks a model and refunds, with its pod's name in all that it sends. Usage: POD AMOUNT"""
import json
import sys
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer

POD, AMOUNT = sys.argv[1], int(sys.argv[2])


def call(url, body=None, **headers):
    data = body and json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"content-type": "application/json", **headers})
    with urllib.request.urlopen(request) as response:
        return json.load(response)


class Agent(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        order = call(f"http://shop.test/orders/7?via={POD}")
        call("http://model.test/v1/chat/completions",
             {"model": "m", "messages": [{"role": "user", "content": "go"}], "metadata": {"pod": POD}})
        call("http://shop.test/orders/7/refund", {"amount": AMOUNT, "lines": [{"by": POD}, {"by": POD}]}, pod=POD)
        body = json.dumps({"result": order["status"], "served_by": POD}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


HTTPServer(("127.0.0.1", 8080), Agent).serve_forever()
