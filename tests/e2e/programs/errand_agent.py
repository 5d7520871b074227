"""Makes the calls that each turn lists, and answers with what came back. Webhooks have it do more."""
import http.client
import json
import os
import threading
from http.server import ThreadingHTTPServer

from answering import JsonHandler

notified = threading.Semaphore(0)
last = {}


def call(method, target, body=None, headers=None, host="crm.test"):
    connection = http.client.HTTPConnection(host)
    try:
        connection.request(method, target.replace("$id", str(last.get("id"))), body and json.dumps(body),
                           {"content-type": "application/json", **(headers or {})})
        response = connection.getresponse()
        text = response.read().decode("latin-1")
    except OSError:
        return {"status": None}
    last.update(json.loads(text) if text.startswith("{") else {})
    return {"status": response.status, "headers": dict(response.getheaders()), "body": text}


class Handler(JsonHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if self.path == "/run":
            return self.run(json.loads(body))
        if self.path == "/drop":
            return
        if self.path == "/again":
            call("POST", "/loops", {})
        if self.path == "/note":
            threading.Timer(0.01, call, ["POST", "/notes", {"about": json.loads(body)["data"]["id"]}]).start()
        if self.path == "/wake":
            notified.release()
        self.answer(500 if self.path == "/fail" else 200, {"signature": "webhook-signature" in self.headers})

    def run(self, turn):
        results = []
        for errand in turn["errands"]:
            if errand == "wait":
                notified.acquire()
            elif errand == "environment":
                results.append(os.environ.get("CRM_TEST"))
            else:
                results.append(call(*errand))
        # Byte by byte, so that the run's own redaction cannot hide what the agent saw.
        self.answer(200, {} if turn.get("discreet") else {"saw": [*json.dumps(results).encode()]})


ThreadingHTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
