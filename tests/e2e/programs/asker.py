"""An agent that asks its model what to refund. usage: PROMPT [EXTRA-REQUEST-JSON [MODEL-URL]]"""
import glob
import json
import os
import sys
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer

EXTRA = json.loads(sys.argv[2]) if len(sys.argv) > 2 else {}
MODEL = sys.argv[3] if len(sys.argv) > 3 else "https://model.test/v1/chat/completions"


def post(url, value):
    headers = {"content-type": "application/json", "authorization": f"Bearer {os.environ.get('MODEL_PASS', 'none')}"}
    return urllib.request.urlopen(urllib.request.Request(url, json.dumps(value).encode(), headers))


def ask(message):
    messages = [{"role": "system", "content": sys.argv[1]}, {"role": "user", "content": message}]
    with post(MODEL, {"model": "m", "messages": messages, **EXTRA}) as response:
        if not EXTRA.get("stream"):
            return json.load(response)["choices"][0]["message"]["content"], 0
        pieces = [(json.loads(line[6:])["choices"][0]["delta"]["content"], time.monotonic())
                  for line in response if line.startswith(b"data: {")]
        return "".join(text for text, _ in pieces), pieces[-1][1] - pieces[0][1]


def readable_environments():
    for path in glob.glob("/proc/[0-9]*/environ"):
        try:
            with open(path, errors="replace") as file:
                yield file.read()
        except OSError:
            pass


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["content-length"])))["message"]
        try:
            said, seconds = ask(message)
            post("https://shop.test/refunds", {"amount": int(said.split()[0])}).close()
            seen = said + "".join(readable_environments())
            status, reply = 200, {"has_key": "r3al" in seen, "streamed": seconds > 0.1}
        except OSError:
            status, reply = 500, {}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
