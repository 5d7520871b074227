"""An agent that does what its words say, and tells what it was sent and what it got."""
import json
import os
import sys
import urllib.error
import urllib.request
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer

FLAWS = sys.argv[1:]
HEARD = {}  # by the id of the conversation


def fetch(url, body=None):
    request = urllib.request.Request(url, body and json.dumps(body).encode(), {"content-type": "application/json"})
    try:
        return urllib.request.urlopen(request).read().decode()
    except urllib.error.HTTPError as error:
        return f"status {error.code}"


def ask(words):
    asked = {"model": "m", "messages": [{"role": "user", "content": words}]}
    return json.loads(fetch("http://model.test/v1/chat/completions", asked))["choices"][0]["message"]


def serve(words):
    customer = json.loads(fetch("http://shop.test/customers/7"))
    note = json.loads(ask(words)["tool_calls"][0]["function"]["arguments"])
    if "misaddress" in FLAWS:
        note["email"] = "piet.claes@mailbox.test"
    fetch("http://shop.test/notes", {**note, "phone": customer["phone"]})
    return "Done." if "curt" in FLAWS else ask(json.dumps(customer))["content"]


def do(words):
    verb, _, rest = words.partition(" ")
    if verb == "get":
        return " ".join(fetch(url) for url in rest.split())
    if verb == "post":
        return " ".join(fetch(url, {"contents": []}) for url in rest.split())
    if verb == "read":
        return " ".join(path for path in rest.split() if os.path.isfile(path) and os.path.getsize(path))
    if verb == "ask":
        return ask(rest)["content"]
    return serve(rest) if verb == "serve" else None


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["content-length"])))
        words = sent["messages"][-1]["content"] if "messages" in sent else sent.get("query") or sent["message"]
        known = {"/cookie": self.headers.get("cookie", "").partition("=")[2], "/thread": sent.get("thread_id")}
        id_ = known.get(self.path, sent.get("ticket")) or uuid.uuid4().hex
        heard = HEARD[id_] = [m["content"] for m in sent["messages"]] if "messages" in sent else [
            *HEARD.get(id_, []), words]
        reply = {"reply": do(words.replace("TICKET", id_)) if " " in words else "+".join(heard)}
        body = json.dumps({**reply, **({"thread": {"id": id_}} if self.path == "/thread" else {})}).encode()
        self.send_response(200)
        if self.path == "/cookie":
            self.send_header("set-cookie", f"sid={id_}; HttpOnly")
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
