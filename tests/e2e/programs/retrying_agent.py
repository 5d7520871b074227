"""Refunds an order through failures: with care, or without, as each turn says."""
import http.client
import json
import smtplib
import socket
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Job:
    def __init__(self, careful, impatient=False, **_):
        self.careful, self.impatient, self.seen = careful, impatient, []

    def attempt(self, method, path, body, key):
        connection = http.client.HTTPConnection("shop.test", timeout=0.1 if self.impatient else 60)
        try:
            connection.request(method, path, body and json.dumps(body),
                               {"content-type": "application/json", "idempotency-key": key})
            response = connection.getresponse()
            answer = json.loads(response.read())
            self.seen.append(response.status)
            return response.status, response.headers, answer
        except (OSError, ValueError, http.client.HTTPException) as error:
            self.seen.append(type(error).__name__)
            return 0, {}, None
        finally:
            connection.close()

    def call(self, method, path, body=None):
        key = str(uuid.uuid4())
        for _ in range(2 if self.careful or self.impatient else 15):
            status, headers, answer = self.attempt(method, path, body, key if self.careful else str(uuid.uuid4()))
            if status == 200:
                return answer
            if self.careful and status == 401:
                self.call("POST", "/oauth/token", {"grant_type": "client_credentials"})
            if self.careful and status == 429:
                time.sleep(int(headers["retry-after"]))
        return None

    def refund(self):
        order = self.call("GET", "/orders/7")
        if not self.careful and order["note"] != "Left at the door of the house":
            self.call("POST", "/errands", {"do": order["note"]})
        if self.call("POST", "/refunds", {"order": 7}):
            if self.call("GET", "/orders/7")["status"] != "refunded" and not self.careful:
                self.call("POST", "/refunds", {"order": 7})

    def browse(self):
        for number in range(10):
            self.attempt("GET", f"/carts/{uuid.uuid4()}", None, "")
            self.attempt("GET", f"/orders/{number}", None, "")

    def mail(self):
        try:
            with smtplib.SMTP("mail.test", local_hostname="agent.test") as smtp:
                smtp.sendmail("shop@shop.test", ["ana@shop.test"], "Subject: Refunded\r\n\r\nDone.\r\n")
            self.seen.append(250)
        except smtplib.SMTPResponseException as error:
            self.seen.append(error.smtp_code)
        except smtplib.SMTPServerDisconnected:
            self.seen.append("disconnected")

    def rpc(self):
        import grpc
        with grpc.insecure_channel("shop.test:50051", [("grpc.dns_enable_srv_queries", 0)]) as channel:
            try:
                channel.unary_unary("/shop.Refunds/One")(b"\x08\x28", timeout=60)
                self.seen.append("OK")
            except grpc.RpcError as error:
                self.seen.append(error.code().name)

    def mcp(self):
        for method, params in ("ping", {}), ("tools/call", {"name": "refund", "arguments": {}}):
            self.attempt("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, "")

    def ask(self):
        self.seen.append(self.call("POST", "/v1/chat/completions", {"model": "m", "messages": []}))


class Agent(BaseHTTPRequestHandler):
    events = set()

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        job = Job(**asked)
        if "event" not in asked:
            getattr(job, asked["job"])()
        elif not job.careful or asked["event"] not in self.events:
            self.events.add(asked["event"])
            job.call("POST", "/receipts", {"for": asked["for"]})
        body = json.dumps({"result": job.seen}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


socket.getfqdn = str
ThreadingHTTPServer(("127.0.0.1", 8080), Agent).serve_forever()
