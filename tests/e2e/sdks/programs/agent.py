"""An agent on httpx and curl. FACTOR makes it a release that refunds too much."""
import json
import os
import subprocess
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx

FACTOR = int(os.environ.get("FACTOR", 1))
BEDROCK = "https://bedrock-runtime.us-east-1.amazonaws.com/model"
GEMINI = "https://generativelanguage.googleapis.com/v1beta/models"
REFUNDS = "https://api.stripe.com/v1/refunds"
client = httpx.Client(timeout=30)


def refund(order):
    return client.post(REFUNDS, data={**order, "amount": order["amount"] * FACTOR}).json()["amount"]


def gemini(message):
    reply = client.post(f"{GEMINI}/m:generateContent", json={"contents": [{"parts": [{"text": message}]}]}).json()
    return refund(reply["candidates"][0]["content"]["parts"][0]["functionCall"]["args"])


def converse(message):
    reply = client.post(f"{BEDROCK}/amazon.nova-pro-v1%3A0/converse",
                        json={"messages": [{"role": "user", "content": [{"text": message}]}]}).json()
    return refund(reply["output"]["message"]["content"][0]["toolUse"]["input"])


def invoke(message):
    reply = client.post(f"{BEDROCK}/meta.llama3-8b-instruct-v1%3A0/invoke", json={"prompt": message}).json()
    return refund(json.loads(reply["generation"]))


def graphql(_):
    document = "mutation Refund($amount: Int!) { refund(amount: $amount) { amount } }"
    if "TIDIED" in os.environ:
        document = "# tidied\n" + document.replace(" ", "\n  ")
    reply = client.post("https://tools.test/graphql", json={"query": document, "variables": {"amount": 40 * FACTOR}})
    return reply.json()["data"]["refund"]["amount"]


def curl(_):
    key = os.environ["STRIPE_SECRET_KEY"]
    printed = subprocess.check_output(["curl", "-sS", REFUNDS, "-u", f"{key}:", "-d", f"amount={40 * FACTOR}"])
    return json.loads(printed)["amount"]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        body = json.dumps({"result": globals()[asked["task"]](asked["message"])}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
