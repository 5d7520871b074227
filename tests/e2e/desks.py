"""What the tests of simulated users and of `chat` share: the shop's desk, and a model on loopback."""
import json
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import harness

PERSONAS = harness.ROOT / "docs/examples/personas"


class Desk(harness.Scratch):
    def setUp(self):
        super().setUp()
        shutil.copy(harness.ROOT / "tests/e2e/programs/shop_desk.py", self.folder)

    def agent(self, mode):
        return ["--port", "8080", "--quiet-time", "30ms", "--", sys.executable, "-S", "shop_desk.py", mode]

    def serve_model(self, answer, tls=None):
        """`answer` makes a message of a request. Returns the base URL, and the headers and bodies that came."""
        seen = []

        class Model(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["content-length"])))
                seen.append((self.path, self.headers, request))
                body = json.dumps({"choices": [{"message": {"role": "assistant", **answer(request)}}]}).encode()
                self.send_response(200)
                self.send_header("content-type", "application/json")
                self.send_header("content-length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *args):
                pass

        server = HTTPServer(("127.0.0.1", 0), Model)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}/v1", seen
