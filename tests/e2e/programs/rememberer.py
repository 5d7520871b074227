"""An agent that counts the turns of each conversation, under the id that its client chose."""
import collections
import json
import os
import threading
import time
import urllib.request
from http.server import HTTPServer

from answering import JsonHandler

turns = collections.Counter()


def post(path):
    urllib.request.urlopen("http://shop.test" + path, b"").close()


class Handler(JsonHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        turns[asked["session"]] += 1
        time.sleep(asked.get("pause", 0))
        if asked.get("crash"):
            os._exit(3)
        if asked.get("afterthought"):
            threading.Timer(0.1, post, ["/coupons"]).start()
        failed = turns[asked["session"]] > 1
        self.answer(500 if failed else 200, {"session": asked["session"]})


post("/register")
HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
