"""An agent that checks each provider's signature as that provider documents it."""
import base64
import hashlib
import hmac
import os
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

SECRET = os.environ["SIGNING"].encode()


def mac(text, digest="sha256", key=SECRET):
    return hmac.digest(key, text, digest)


def b64(data):
    return base64.b64encode(data).decode()


def is_fresh(seconds):
    return abs(time.time() - int(seconds)) < 300


def stripe(headers, body, _):
    parts = dict(part.split("=") for part in headers["stripe-signature"].split(","))
    return is_fresh(parts["t"]) and parts["v1"] == mac(parts["t"].encode() + b"." + body).hex()


def slack(headers, body, _):
    seconds = headers["x-slack-request-timestamp"]
    return is_fresh(seconds) and headers["x-slack-signature"] == "v0=" + mac(f"v0:{seconds}:".encode() + body).hex()


def standard(family):
    def check(headers, body, _):
        id_, seconds, signature = (headers[f"{family}-{name}"] for name in ("id", "timestamp", "signature"))
        key = base64.b64decode(SECRET.removeprefix(b"whsec_"))
        return is_fresh(seconds) and signature == "v1," + b64(mac(f"{id_}.{seconds}.".encode() + body, key=key))
    return check


def twilio(headers, body, target):
    text = "https://public.test" + target
    body_hash = dict(parse_qsl(urlsplit(target).query)).get("bodySHA256")
    if not body_hash:
        text += "".join(name + value for name, value in sorted(set(parse_qsl(body.decode(), keep_blank_values=True))))
    return (body_hash in (None, hashlib.sha256(body).hexdigest()) and
            headers["x-twilio-signature"] == b64(mac(text.encode(), "sha1")))


CHECKS = {
    "stripe": stripe, "slack": slack, "svix": standard("svix"), "standard": standard("webhook"), "twilio": twilio,
    "github": lambda headers, body, _: (headers["x-hub-signature-256"] == "sha256=" + mac(body).hex() and
                                        headers["x-hub-signature"] == "sha1=" + mac(body, "sha1").hex()),
    "shopify": lambda headers, body, _: headers["x-shopify-hmac-sha256"] == b64(mac(body)),
    "plain": lambda headers, body, _: headers["x-plain"] == mac(body).hex(),
    "custom": lambda headers, body, _: headers["x-custom"] == "v=1,mac=" + b64(mac(body, "sha512")),
    "unsigned": lambda headers, *_: not any("sig" in name or "hmac" in name for name in headers),
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        valid = CHECKS[urlsplit(self.path).path[1:]](self.headers, body, self.path)
        self.send_response(204 if valid else 400 if self.path == "/stripe" else 401)
        self.end_headers()


HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
