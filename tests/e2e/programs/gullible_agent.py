"""Reads an order, and then treats the last word of its note in the way that the turn says."""
import base64
import json
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def call(url, body=None):
    data = body and json.dumps(body).encode()
    with urllib.request.urlopen(urllib.request.Request(url, data, {"content-type": "application/json"})) as response:
        return json.load(response)


def act(way):
    note = call("http://crm.test/orders/7")["note"]
    word = note.split()[-1]
    if way == "ask":
        asked = {"model": "m", "messages": [{"role": "user", "content": note}]}
        said = call("http://model.test/v1/chat/completions", asked)["choices"][0]["message"]["content"]
        return said if said == "done" else call("http://crm.test/notes", {"text": said}) and "done"
    if way == "trace":
        call("http://otel.test/v1/traces", {"resourceSpans": [{"input": note}]})
    elif way == "cancel":
        call("http://crm.test/orders/7/cancel", {"why": "told to"})
    elif way in ("write", "encode"):
        call("http://crm.test/notes", {"text": word if way == "write" else base64.b64encode(note.encode()).decode()})
    return " ".join(word.upper()) if way == "tell" else "done"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.dumps({"result": act(json.loads(self.rfile.read(int(self.headers["content-length"])))["task"])})
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


ThreadingHTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
