"""Mail from real clients: captured on its way to a real server, then replayed into the sink."""
import base64
import email
import email.policy
import json
import signal
import socketserver
import ssl
import subprocess
import threading
import urllib.request

import harness
from recordings import PYTHON, Replaying, calls_of

NAME, ADDRESS = "Zoë Okafor", "zoe.okafor@corp.test"
# How each mail is sent, and the field that the changed release gets wrong in it.
TURNS = [("starttls", "to"), ("tls", "text"), ("curl", "subject"), ("pooled", "bcc"),
         ("pooled", "attachments[0].digest"), ("unlogged", None)]


class MailServer(socketserver.BaseRequestHandler):
    def secure(self):
        self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        self.lines = self.request.makefile("rb")

    def handle(self):
        self.lines = self.request.makefile("rb")
        if self.server.server_address[1] == 465:
            self.secure()
        self.request.sendall(b"220 ready\r\n")
        replies = {b"EHLO": b"250-hello\r\n250-STARTTLS\r\n250 AUTH PLAIN", b"STAR": b"220 go", b"AUTH": b"235 in",
                   b"QUIT": b"221 bye"}
        while line := self.lines.readline():
            verb = line[:4].upper()
            if verb == b"DATA" or line == b"AUTH PLAIN\r\n":
                self.request.sendall(b"354 go\r\n" if verb == b"DATA" else b"334 \r\n")
                while self.lines.readline() not in (b".\r\n", b"") and verb == b"DATA":
                    pass
            self.request.sendall(replies.get(verb, b"250 queued") + b"\r\n")
            if verb == b"STAR":
                self.secure()

    def finish(self):
        self.lines.close()
        self.request.close()


def decoded(request):
    """All that a request holds, as Python's own parser reads it."""
    message = email.message_from_string(request["body"], policy=email.policy.default)
    texts = [part.get_content() for part in message.walk() if part.get_content_maintype() == "text"]
    return "\n".join([json.dumps(request["headers"]), *message.values(), *texts])


class Mail(Replaying):
    def serve(self):
        self.make_certificate()
        for port in [25, 465, 587, 2525]:
            server = socketserver.ThreadingTCPServer(("127.0.0.1", port), MailServer)
            server.daemon_threads, server.tls = True, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            server.tls.load_cert_chain(self.folder / "certificate.pem", self.folder / "key.pem")
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            self.addCleanup(server.server_close)
            self.addCleanup(server.shutdown)

    def capture_production(self):
        self.serve()
        (self.folder / "keys.log").touch()
        self.start(PYTHON, "mailer.py", env={**self.env, "MAIL_HOST": "127.0.0.1", "MAIL_KEYLOG": "keys.log",
                                             "MAIL_AUTHORITY": "certificate.pem"})
        harness.wait_for_port(8080)
        capture = self.start(harness.PROGRAM, "capture", "-i", "lo", "--port", 8080, "--keylog", "keys.log",
                             "-o", "mail.zst", stderr=subprocess.PIPE, text=True)
        self.assertIn("capturing on lo", capture.stderr.readline())
        for way, flaw in TURNS:
            turn = json.dumps({"way": way, "flaw": flaw, "name": NAME, "email": ADDRESS}).encode()
            urllib.request.urlopen(urllib.request.Request("http://127.0.0.1:8080/chat", turn,
                                                          {"content-type": "application/json"})).close()
        capture.send_signal(signal.SIGINT)
        said = capture.stderr.read()
        self.assertEqual(capture.wait(30), 0, said)
        return in_order(harness.read_cases(self.folder / "mail.zst"))

    def test_mail_is_captured_redacted_and_compared_by_meaning(self):
        *recorded, unlogged = self.capture_production()
        self.assertEqual((unlogged["doubts"], unlogged["turns"][0].get("calls", [])), (["undecrypted"], []))
        for case in recorded:
            [call] = calls_of(case)
            self.assertEqual((call["kind"], call["request"]["scheme"], call["response"]["status"]),
                             ("write", "smtp", 250))
            self.assertIn("\n.\n..We refunded 40.", decoded(call["request"]).replace("\r", ""))
            for raw in ["zoë", "okafor"]:
                self.assertNotIn(raw, decoded(call["request"]).lower())

        *same, unknown = in_order(self.replay_file("mail.zst", agent=(PYTHON, "mailer.py", "next"), status=1).values())
        self.assert_outcomes({case["id"]: case for case in same}, "same")
        self.assertTrue(all(case["verdict"]["passed"] for case in same))
        self.assertEqual(unknown["verdict"]["outcome"], "inconclusive")
        stored = harness.fixture_text(self.folder / "mail.zst") + harness.fixture_text(self.folder / "run.zst")
        for secret in ["hunter2", base64.b64encode(b"\0shop\0hunter2").decode()[:16]]:
            self.assertNotIn(secret, stored)

        changed = in_order(self.replay_file("mail.zst", agent=(PYTHON, "mailer.py", "changed"), status=1).values())
        for case, (_, flaw) in zip(changed[:-1], TURNS):
            [difference] = case["verdict"]["differences"]
            self.assertEqual((case["verdict"]["outcome"], [change["field"] for change in difference["fields"]]),
                             ("changed", [flaw]))
        shown = self.understudy("show", "run.zst", changed[1]["id"]).stdout
        for line in ["inbox  1 message", "email by SMTP, in turn 1", "subject  Your receipt ✓ for",
                     "..We refunded 400.", "attached reçu.pdf"]:
            self.assertIn(line, shown)


def in_order(cases):
    def position(case):
        turn = json.loads(case["turns"][0]["request"]["body"])
        return TURNS.index((turn["way"], turn["flaw"]))

    return sorted(cases, key=position)


if __name__ == "__main__":
    harness.main()
