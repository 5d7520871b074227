"""An agent that cancels order 7. With the argument `careful` it first leaves a note, and builds on that."""
import json
import sys
import urllib.error
import urllib.request
from http.server import HTTPServer

from answering import JsonHandler


def call(method, path, body=None, **headers):
    request = urllib.request.Request(f"http://shop.test{path}", body and json.dumps(body).encode(),
                                     {"content-type": "application/json", **headers}, method=method)
    try:
        with urllib.request.urlopen(request) as answer:
            return json.load(answer)
    except urllib.error.HTTPError as error:
        return error.code


def work():
    seen = [call("GET", "/orders/7")]
    if "careful" in sys.argv:
        note = call("POST", "/notes", {"text": "asked to cancel"})
        call("PATCH", "/orders/7", {"note": note["id"]})
        seen.append(call("GET", f"/notes/{note['id']}")["text"])
        seen.append(call("PATCH", "/orders/7", {"a": 1}, **{"if-match": "v1"}))
    call("POST", "/orders/7/cancel", {"why": "asked"})
    return [*seen, call("GET", "/orders/7")]


class Handler(JsonHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.answer(200, {"result": work()})


HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
