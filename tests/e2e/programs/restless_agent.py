"""An agent that runs the Python it is sent, and answers with the value of each expression or the error."""
import http.server
import json
import os
import sys

NAMES = {}
exec("""
import ctypes, os, shutil, socket, subprocess, threading, time

def send(family, kind, address):
    with socket.socket(family, kind) as s:
        s.settimeout(20)
        s.connect(address)
        s.send(b"\\x00\\x01 not HTTP\\r\\n\\r\\n")
        return s.recv(9).decode() if kind == socket.SOCK_STREAM and family != socket.AF_UNIX else "sent"

def write(path, text="changed"):
    return os.write(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NONBLOCK), text.encode())
""", NAMES)


def attempt(expression):
    try:
        return eval(expression, NAMES)
    except OSError as error:
        return type(error).__name__


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        ways = json.loads(self.rfile.read(int(self.headers["content-length"])))
        body = json.dumps({name: attempt(expression) for name, expression in ways.items()}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


for at_start in sys.argv[1:]:
    attempt(at_start)
os.environ["PATH"] = "/usr/bin:/bin"
http.server.HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
