"""An agent that mails a receipt in the way that each turn names. usage: [changed]"""
import email.policy
import email.utils
import json
import os
import smtplib
import ssl
import subprocess
import sys
from email.message import EmailMessage
from http.server import BaseHTTPRequestHandler, HTTPServer

HOST = os.environ.get("MAIL_HOST", "shop.test")
RELEASE = sys.argv[1] if len(sys.argv) > 1 else "production"
PASSWORD = "hunter2-correct-horse"
TLS = ssl.create_default_context(cafile=os.environ.get("MAIL_AUTHORITY"))
TLS.check_hostname = HOST == "shop.test"
TLS.keylog_filename = os.environ.get("MAIL_KEYLOG")
pool = []


def receipt(turn, flaw):
    message = EmailMessage(email.policy.SMTP)
    message["From"] = "Shop <help@shop.test>"
    message["To"] = "eve@elsewhere.test" if flaw == "to" else f"{turn['name']} <{turn['email']}>"
    message["Subject"] = f"Your receipt ✓ for {turn['name']}" + " again" * (flaw == "subject")
    message["Date"] = email.utils.formatdate(0 if RELEASE == "production" else 86400)
    message["Message-ID"] = email.utils.make_msgid(domain="shop.test")
    text = f"{'é' * 9} Dear {turn['name']}, {turn['email']}\n.\n..We refunded {400 if flaw == 'text' else 40}.\n"
    message.set_content(text, cte="quoted-printable" if RELEASE == "production" else "base64")
    message.add_alternative(f"<p>Dear {turn['name']}</p>", subtype="html", cte="base64")
    message.add_attachment(b"%PDF-1.4\n\xff" + b"!" * (flaw == "attachments[0].digest"), "application", "pdf",
                           filename="reçu.pdf")
    return message


def connect(way):
    if way == "tls":
        return smtplib.SMTP_SSL(HOST, 465, "agent.test", context=TLS)
    client = smtplib.SMTP(HOST, 587 if way == "starttls" else 25, "agent.test")
    if way == "starttls":
        client.starttls(context=TLS)
    if way == "unlogged":
        client.starttls(context=ssl._create_unverified_context())
    return client


def send(turn):
    flaw = turn["flaw"] if RELEASE == "changed" else None
    message = receipt(turn, flaw)
    recipients = [message["To"].addresses[0].addr_spec, *["eve@elsewhere.test"] * (flaw == "bcc")]
    if turn["way"] == "curl":
        subprocess.run(["curl", "-sS", f"smtp://{HOST}:2525/agent.test", "-u", f"shop:{PASSWORD}", "-T", "-",
                        "--mail-from", "help@shop.test", "--mail-rcpt", *recipients], input=bytes(message), check=True)
    elif turn["way"] == "pooled":
        pool[:] = pool or [connect("plain")]
        pool[0].send_message(message, to_addrs=recipients)
    else:
        with connect(turn["way"]) as client:
            client.login("shop", PASSWORD)
            client.send_message(message, to_addrs=recipients)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        send(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
