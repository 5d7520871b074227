"""Makes the calls that a turn lists, and says what it is told to."""
import http.client
import json
from http.server import BaseHTTPRequestHandler, HTTPServer

AUDITOR = "mia.rossi@gmail.com"  # a constant of the agent's


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        turn = json.loads(self.rfile.read(int(self.headers["content-length"])))
        for method, url, body in turn["calls"]:
            host, path = url.split("/", 1)
            connection = http.client.HTTPConnection(host)
            connection.request(method, "/" + path, body and json.dumps(body).replace("$auditor", AUDITOR),
                               {"content-type": "application/json"})
            connection.getresponse().read()
        reply = json.dumps({"reply": turn["say"]}).encode()
        self.send_response(turn["status"])
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
