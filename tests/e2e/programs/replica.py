"""One replica of production, which names each conversation and lets any replica go on with it."""
import json
import uuid
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer


class Replica(BaseHTTPRequestHandler):
    def do_POST(self):
        said = json.loads(self.rfile.read(int(self.headers["content-length"])))
        body = json.dumps({"conversation_id": said.get("conversation_id", str(uuid.uuid4())), "reply": "Hello."})
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


with TCPServer(("", 8080), Replica) as server:
    print("listening", flush=True)
    server.serve_forever()
