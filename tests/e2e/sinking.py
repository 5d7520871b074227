"""A test that starts `understudy sink` and calls it with curl."""
import json
import re
import signal
import subprocess

import harness

TOKEN = "a-token-for-the-tests"


class Sinking(harness.Scratch):
    def write(self, name, content):
        text = content if isinstance(content, (str, bytes)) else json.dumps(content)
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def serve(self, *args, token=TOKEN):
        """Nothing is written before a reset or the end, unless `args` has a --settle."""
        settle = [] if "--settle" in args else ["--settle", "1h"]
        self.sink = self.start(harness.PROGRAM, "sink", *args, *settle, "--force", "-o", "out.zst", text=True,
                               stderr=subprocess.PIPE, env={**self.env, "UNDERSTUDY_SINK_TOKEN": token})
        self.said = ""
        while not (found := re.search(r"listening on (http://\S+);", self.said)):
            line = self.sink.stderr.readline()
            self.assertTrue(line, self.said)
            self.said += line
        self.url = found[1]

    def stop(self, how=signal.SIGTERM):
        self.sink.send_signal(how)
        self.said += self.sink.stderr.read()
        self.assertEqual(self.sink.wait(30), 0, self.said)
        self.understudy("verify", "out.zst")
        return harness.read_cases(self.folder / "out.zst")

    def curl(self, method, url, body=None, *options):
        """Returns the status and the JSON of the answer. A path is sent to the sink's own address."""
        sent = [] if body is None else ["-H", "content-type: application/json", "-d", json.dumps(body)]
        done = subprocess.run(["curl", "-sS", "-m", "30", "-X", method, "-w", "\n%{http_code}", *sent, *options,
                               self.url + url if url.startswith("/") else url],
                              cwd=self.folder, check=True, stdout=subprocess.PIPE, text=True, env={})
        text, _, status = done.stdout.rpartition("\n")
        return int(status), json.loads(text) if text.strip() else None

    def get(self, url, *options):
        status, answer = self.curl("GET", url, None, *options)
        self.assertEqual(status, 200, answer)
        return answer

    def listed(self, what):
        return self.get(f"/_understudy/{what}", "--oauth2-bearer", TOKEN)[what]

    def reset(self, **choices):
        return self.curl("POST", "/_understudy/reset", choices, "--oauth2-bearer", TOKEN)


def calls_in(*cases):
    return [call for case in cases for turn in case["turns"] for call in turn["calls"]]
