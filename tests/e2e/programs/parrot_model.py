"""A stand-in for a live model. It does as it is told, which is to say the last word of the request."""
import json
import threading
from http.server import ThreadingHTTPServer

from programs.answering import JsonHandler


class Handler(JsonHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.calls += 1
        self.answer(200, {"choices": [{"message": {"content": asked["messages"][-1]["content"].split()[-1]}}],
                          "usage": {"prompt_tokens": 1000, "completion_tokens": 100}})


def start(test):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.calls, server.url = 0, f"http://127.0.0.1:{server.server_port}/v1"
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    test.addCleanup(server.server_close)
    test.addCleanup(server.shutdown)
    return server
