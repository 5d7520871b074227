"""Each way of proving who we are to a real NATS server, and that no credential gets out."""
import base64
import binascii
import hashlib
import json
import subprocess

import harness
import recordings
import streaming

OPERATOR, ACCOUNT, USER, SEED = 14 << 3, 0, 20 << 3, 18 << 3
PASSWORD = "c0rrect/h@rse"


def nkey_text(data):
    return base64.b32encode(data + binascii.crc_hqx(data, 0).to_bytes(2, "little")).decode().rstrip("=")


def base64url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Nkey:
    def __init__(self, folder, name, role):
        secret = hashlib.sha256(name.encode()).digest()
        self.file = folder / f"{name}.der"
        self.file.write_bytes(bytes.fromhex("302e020100300506032b657004220420") + secret)  # PKCS #8, Ed25519
        public = subprocess.check_output(["openssl", "pkey", "-inform", "DER", "-in", self.file, "-pubout",
                                          "-outform", "DER"])
        self.public = nkey_text(bytes([role]) + public[-32:])
        self.seed = nkey_text(bytes([SEED | role >> 5, (role & 31) << 3]) + secret)

    def vouch(self, subject, kind, **claims):
        """A JWT about `subject`."""
        parts = [{"typ": "JWT", "alg": "ed25519-nkey"},
                 {"iat": 1, "iss": self.public, "sub": subject.public, "nats": {"type": kind, "version": 2, **claims}}]
        text = self.file.with_suffix(".txt")
        text.write_text(".".join(base64url(json.dumps(part).encode()) for part in parts))
        signature = subprocess.check_output(["openssl", "pkeyutl", "-sign", "-keyform", "DER", "-inkey", self.file,
                                             "-rawin", "-in", text])
        return f"{text.read_text()}.{base64url(signature)}"


class Access(recordings.Replaying):
    def setUp(self):
        super().setUp()
        self.writes = 0

    def write(self, url, status=0, **variables):
        self.writes += 1
        recordings.write_cases(self.folder / "cases.jsonl", {f"a{self.writes}": [recordings.get("http://shop.test/a")]})
        done = self.understudy("copy", "cases.jsonl", "-o", url, status=status, env={**self.env, **variables})
        self.assertNotRegex(done.stderr, "c0rrect|wrong-horse")
        return done.stderr

    def assert_refused(self, url, cause="refuses the credentials", **variables):
        self.assertIn(cause, self.write(url, 2, **variables))
        self.assertEqual(list(self.folder.glob("**/*.spool")), [])

    def test_passwords_nkeys_and_permissions(self):
        known, unknown = Nkey(self.folder, "known", USER), Nkey(self.folder, "unknown", USER)
        (self.folder / "known.nk").write_text(known.seed + "\n")
        (self.folder / "saved.nk").write_text(f"\ufeff{known.seed}\r\n\r\n")
        (self.folder / "unknown.nk").write_text(unknown.seed)
        least = ["$JS.API.STREAM.INFO.cases", "$JS.API.STREAM.CREATE.cases", "understudy.cases.>"]
        worker = ["$JS.ACK.cases.>", "$JS.API.STREAM.INFO.cases", "$JS.API.STREAM.MSG.GET.cases",
                  *(f"$JS.API.CONSUMER.{verb}.cases.*" for verb in ["INFO", "DURABLE.CREATE", "MSG.NEXT"])]
        users = [{"user": "ann", "password": PASSWORD, "permissions": {"publish": least, "subscribe": "_INBOX.>"}},
                 {"user": "bob", "password": PASSWORD, "permissions": {"publish": worker, "subscribe": "_INBOX.>"}},
                 {"nkey": known.public}]
        server = streaming.Server(self, f"authorization {{ users: {json.dumps(users)} }}")
        url = server.url("cases")
        self.write(url, NATS_USER="ann", NATS_PASSWORD=PASSWORD)
        self.write(url.replace("//", "//ann:c0rrect%2Fh%40rse@"))
        self.write(url, NATS_NKEY="known.nk")
        self.write(url, NATS_NKEY="saved.nk")
        self.assertIn("4 cases", self.understudy("verify", url, env={**self.env, "NATS_NKEY": "known.nk"}).stdout)
        taken = self.understudy("copy", url, "--follow", "--drain", "-o", "out/",
                                env={**self.env, "NATS_USER": "bob", "NATS_PASSWORD": PASSWORD})
        self.assertIn("copied 4 cases", taken.stderr)
        self.assert_refused(url)
        self.assert_refused(url.replace("//", "//ann:wrong-horse@"))
        self.assert_refused(url, NATS_NKEY="unknown.nk")
        self.assert_refused(url, "no intact seed", NATS_NKEY="cases.jsonl")
        self.assert_refused(url, "cannot read the file", NATS_NKEY=PASSWORD)
        self.assert_refused(server.url("other"), "does not permit", NATS_USER="ann", NATS_PASSWORD=PASSWORD)
        live = self.understudy("capture", "--listen", 9000, "-o", url, status=2)
        self.assertIn("refuses the credentials", live.stderr)

    def test_a_creds_file(self):
        operator = Nkey(self.folder, "operator", OPERATOR)
        system, account = Nkey(self.folder, "system", ACCOUNT), Nkey(self.folder, "account", ACCOUNT)
        user = Nkey(self.folder, "user", USER)
        free = {"subs": -1, "data": -1, "payload": -1}
        limits = {**free, "conn": -1, "disk_storage": 1 << 26, "streams": -1, "consumer": -1}
        accounts = {system.public: operator.vouch(system, "account"),
                    account.public: operator.vouch(account, "account", limits=limits)}
        (self.folder / "operator.jwt").write_text(operator.vouch(operator, "operator"))
        server = streaming.Server(self, f'operator: "{self.folder}/operator.jwt"\nsystem_account: {system.public}\n'
                                        f"resolver: MEMORY\nresolver_preload: {json.dumps(accounts)}")
        for name, issuer in [("good", account), ("bad", Nkey(self.folder, "stranger", ACCOUNT))]:
            (self.folder / f"{name}.creds").write_text(
                f"-----BEGIN NATS USER JWT-----\n{issuer.vouch(user, 'user', **free)}\n"
                "------END NATS USER JWT------\n\n"
                f"-----BEGIN USER NKEY SEED-----\n{user.seed}\n------END USER NKEY SEED------\n")
        self.write(server.url("cases"), NATS_CREDS="good.creds")
        self.assert_refused(server.url("cases"), NATS_CREDS="bad.creds")

    def make_pair(self, name, names):
        self.make_certificate(names)
        (self.folder / "key.pem").rename(self.folder / f"{name}.key")
        (self.folder / "certificate.pem").rename(self.folder / f"{name}.pem")

    def test_tls(self):
        self.make_pair("server", "IP:127.0.0.1")
        self.make_pair("client", "DNS:client.test")
        server = streaming.Server(self, 'tls { cert_file: "server.pem", key_file: "server.key", ca_file: "client.pem", '
                                        'verify: true, timeout: 30 }')
        url, ours = server.url("cases").replace("nats:", "tls:"), {"NATS_CERT": "client.pem", "NATS_KEY": "client.key"}
        self.write(url, NATS_CA="server.pem", **ours)
        self.assert_refused(url, "TLS to", **ours)
        self.assert_refused(server.url("cases"), "TLS")
        self.assert_refused(url, "TLS to", NATS_CA="client.pem", **ours)
        self.assert_refused(url.replace("127.0.0.1", "localhost"), "TLS to", NATS_CA="server.pem", **ours)
        self.assert_refused(url, "TLS to", NATS_CA="server.pem")
        self.assert_refused(url, "TLS to", NATS_CA="server.pem", NATS_CERT="server.pem", NATS_KEY="server.key")
        self.assert_refused(url, "set together", NATS_CA="server.pem", NATS_CERT="client.pem")

    def test_a_token_reaches_neither_a_log_nor_the_run_nor_the_candidate(self):
        server = streaming.Server(self, f'authorization {{ token: "{PASSWORD}" }}')
        url = server.url("runs")
        self.assert_refused(url, NATS_TOKEN="wrong-horse")
        self.assert_refused(url.replace("nats:", "tls:"), "does not offer TLS", NATS_TOKEN=PASSWORD)

        (self.folder / "identity").write_text(PASSWORD)
        peek = "{ env; cat identity /proc/*/cmdline; ls -R waiting; } 2>&1 | grep -a 'h@r[s]e\\|[+]runs' && exit"
        (self.folder / "start.sh").write_text(f"{peek}\nexec {recordings.PYTHON} caller.py\n")
        variables = {**self.env, "NATS_TOKEN": PASSWORD, "NATS_CREDS": "identity"}
        done = self.understudy("replay", "cases.jsonl", "--port", 8080, "--quiet-time", "20ms", "--spool", "waiting",
                               "--output=" + url.replace("//", f"//{PASSWORD}@"), "--", "sh", "start.sh",
                               env=variables, status=1)
        self.env["NATS_TOKEN"] = PASSWORD
        self.understudy("copy", url, "-o", "run.zst")
        provenance = self.understudy("verify", url, "--provenance").stdout
        self.assertIn("start.sh", provenance)
        self.assertIn("replay it with", done.stdout)
        stored = harness.fixture_text(self.folder / "run.zst")
        self.assertNotIn("h@rse", done.stdout + done.stderr + provenance + stored)


if __name__ == "__main__":
    harness.main()
