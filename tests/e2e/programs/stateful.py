"""An agent whose reply is the output of the shell command in its turn, or that books a call for tomorrow."""
import datetime
import json
import subprocess
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer


def book():
    time.sleep(0.01)  # both wait on the monotonic clock
    threading.Event().wait(0.01)
    now = datetime.datetime.now(datetime.timezone.utc)
    booking = {"day": str(now.date() + datetime.timedelta(days=1)), "asked": now.isoformat(timespec="milliseconds")}
    urllib.request.urlopen(urllib.request.Request("https://shop.test/bookings", json.dumps(booking).encode(),
                                                  {"content-type": "application/json"})).close()
    return "booked"


class Agent(BaseHTTPRequestHandler):
    def do_POST(self):
        task = json.loads(self.rfile.read(int(self.headers["content-length"])))["task"]
        reply = book() if task == "book" else subprocess.getoutput(task)
        body = json.dumps({"reply": reply}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


HTTPServer(("127.0.0.1", 8080), Agent).serve_forever()
