"""A real nats-server with JetStream on loopback, and a small client for looking into it."""
import base64
import json
import signal
import socket
import subprocess

import harness


class Server:
    """Runs until `test`, a harness.Scratch, ends. `config` is more lines for the server's configuration file."""

    def __init__(self, test, config="", running=True):
        self.test, self.config, self.process = test, config, None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.folder = test.folder / f"nats-{self.port}"
        self.folder.mkdir()
        # The default spool stays in the test's folder.
        test.env["XDG_STATE_HOME"] = str(test.folder / "state")
        if running:
            self.start()

    def url(self, name):
        return f"nats://127.0.0.1:{self.port}/{name}"

    def start(self):
        """Starts it, with what it had stored, and waits until it is ready."""
        config, log = self.folder / "server.conf", self.folder / "server.log"
        config.write_text(f'listen: "127.0.0.1:{self.port}"\njetstream {{ store_dir: "{self.folder}" }}\n'
                          + self.config)
        with log.open("w") as output:
            self.process = self.test.start("nats-server", "-c", config, stdout=output, stderr=subprocess.STDOUT)
        harness.wait_until(lambda: "Server is ready" in log.read_text() or self.process.poll() is not None,
                           "the server")
        assert self.process.poll() is None, log.read_text()

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        self.process.wait(30)

    def restart(self, how=signal.SIGINT):
        self.stop(how)
        self.start()

    def request(self, subject, body=b"", headers=None):
        """Publishes bytes, or a dict as JSON, and returns the JSON answer. For a server without credentials."""
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        head = "".join(["NATS/1.0\r\n", *(f"{name}: {value}\r\n" for name, value in (headers or {}).items()), "\r\n"])
        publish = f"HPUB {subject} answer {len(head)} {len(head) + len(body)}\r\n{head}"
        with socket.create_connection(("127.0.0.1", self.port), 30) as peer, peer.makefile("rb") as lines:
            lines.readline()
            peer.sendall(b'CONNECT {"verbose":false,"headers":true}\r\nSUB answer 1\r\n')
            peer.sendall(publish.encode() + body + b"\r\n")
            while not (line := lines.readline()).startswith(b"MSG"):
                assert line and not line.startswith(b"-ERR"), line
            return json.loads(lines.read(int(line.split()[-1])))

    def hand_out_and_release(self, name, group, times):
        """Does to the group's next case what takers do that never finish it."""
        with socket.create_connection(("127.0.0.1", self.port), 30) as peer, peer.makefile("rb") as lines:
            peer.sendall(b'CONNECT {"verbose":false}\r\nSUB taken 1\r\nSUB heard 2\r\n')
            for _ in range(times):
                peer.sendall(f"PUB $JS.API.CONSUMER.MSG.NEXT.{name}.{group} taken 1\r\n1\r\n".encode())
                *_, reply_to, size = next(line for line in lines if line.startswith(b"MSG")).split()
                lines.read(int(size))
                peer.sendall(b"PUB " + reply_to + b" heard 4\r\n-NAK\r\n")
                next(line for line in lines if line.startswith(b"MSG"))

    def api(self, path, body=b""):
        """For example api("STREAM.INFO.cases") or api("CONSUMER.INFO.cases.GROUP")."""
        return self.request(f"$JS.API.{path}", body)

    def message(self, name, sequence):
        """Its subject, headers and data."""
        message = self.api(f"STREAM.MSG.GET.{name}", {"seq": sequence})["message"]
        lines = base64.b64decode(message.get("hdrs", "")).decode().split("\r\n")[1:]
        headers = dict(line.split(": ", 1) for line in lines if line)
        return message["subject"], headers, base64.b64decode(message["data"])

    def case_count(self, name):
        """How many messages hold a case, twins included; 0 if there is no such stream."""
        subject = f"understudy.{name}.case"
        state = self.api(f"STREAM.INFO.{name}", {"subjects_filter": subject}).get("state", {})
        return state.get("subjects", {}).get(subject, 0)
