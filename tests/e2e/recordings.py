"""Hand-written recordings of each protocol, and a test that replays them."""
import base64
import json
import shutil
import subprocess
from pathlib import Path

import harness
from programs.messages import order

PYTHON = "/usr/bin/python3"  # the one that sees Debian's packages
JSON = [["content-type", "application/json"]]
GRPC = [["content-type", "application/grpc"]]
UPGRADE = [["connection", "Upgrade"], ["upgrade", "websocket"]]


def request(method, url, headers=(), **more):
    scheme, _, host, path = url.split("/", 3)
    return {"method": method, "scheme": scheme[:-1], "host": host, "target": "/" + path, "headers": headers, **more}


def post(url, asked, answered, **more):
    return {"request": request("POST", url, JSON, body=json.dumps(asked), **more),
            "response": {"status": 200, "headers": JSON, "body": json.dumps(answered)}}


def get(url, **response):
    return {"request": request("GET", url), "response": {"status": 200, **response}}


def events(url, texts, **more):
    return get(url, headers=[["content-type", "text/event-stream"]],
               body="".join(f"data: {text}\n\n" for text in texts), **more)


def in_turns(count, lead):
    """Cues by which part n waits for n + lead parts of the other side."""
    return [[n, 0, n + lead] for n in range(count)]


def grpc_body(amounts, repeat=1):
    messages = [order(amount) * repeat for amount in amounts]
    frames = b"".join(b"\0" + len(message).to_bytes(4, "big") + message for message in messages)
    return base64.b64encode(frames).decode()


def rpc(origin, method, sent, received, status=0, repeat=1):
    """With `repeat`, what is sent holds its fields that often, and so is worth compressing."""
    chat = method == "Chat"
    return {"request": request("POST", f"{origin}/shop.Refunds/{method}", GRPC + [["te", "trailers"]], http2=True,
                               body_base64=grpc_body(sent, repeat), cues=in_turns(len(sent), 0) if chat else []),
            "response": {"status": 200, "headers": GRPC, "body_base64": grpc_body(received),
                         "trailers": [["grpc-status", str(status)]],
                         "cues": in_turns(len(received), 1) if chat else [[0, 0, len(sent)]]}}


# What each method of programs/servers.py is sent, and answers.
RPC_SHAPES = {"One": ([40], [41]), "Spread": ([40], [41, 42, 43]), "Gather": ([10, 20, 30], [60]),
              "Chat": ([10, 20, 30], [11, 21, 31])}


def websocket(url):
    """The server greets, and then answers each message. The client closes."""
    def texts(*values):
        return [{"type": "text", "body": json.dumps(value)} for value in values] + [{"type": "close", "code": 1000}]

    return {"request": request("GET", url, UPGRADE, messages=texts({"amount": 40}, {"amount": 50}),
                               cues=in_turns(3, 1)),
            "response": {"status": 101, "headers": UPGRADE, "cues": in_turns(4, 0),
                         "messages": texts({"ready": True}, {"paid": 40}, {"paid": 50})}}


def mcp(method, params, result):
    return post("https://tools.test/mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params},
                {"jsonrpc": "2.0", "id": 1, "result": result})


def listed_tools(tools, cursor=None, **more):
    return {"kind": "read", **mcp("tools/list", {"cursor": cursor} if cursor else {}, {"tools": tools, **more})}


def tool_call(name, arguments, result):
    return mcp("tools/call", {"name": name, "arguments": arguments}, result)


def write_cases(path, calls_by_id, redacted=True, **more):
    """Each case is one turn with these calls."""
    records = [{"type": "header", "format": 1, "redacted": redacted},
               *({"type": "case", "id": id_, "turns": [task("go", "done", *calls)], **more}
                 for id_, calls in calls_by_id.items())]
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def task(words, result, *calls, kind="write"):
    """A turn that has programs/caller.py do something, and what that gave in production."""
    return {**post("http://agent.test/run", {"task": words}, {"result": result}),
            "calls": [{"kind": kind, **call} for call in calls]}


class Replaying(harness.Scratch):
    def setUp(self):
        super().setUp()
        shutil.copytree(Path(__file__).with_name("programs"), self.folder, dirs_exist_ok=True)

    def make_certificate(self, names="DNS:shop.test,DNS:live.test"):
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-subj", "/CN=shop.test", "-addext", f"subjectAltName={names}",
                        "-keyout", "key.pem", "-out", "certificate.pem"],
                       cwd=self.folder, check=True, capture_output=True)

    def replay(self, turns, *options, agent=(PYTHON, "caller.py"), status=0):
        """Replays each of `turns` as a case, and returns the candidate's cases by the same names."""
        records = [{"type": "header", "format": 1, "redacted": False},
                   *({"type": "case", "id": id_, "turns": [turn]} for id_, turn in turns.items())]
        (self.folder / "cases.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        return self.replay_file("cases.jsonl", "--allow-raw", *options, agent=agent, status=status)

    def replay_file(self, fixture, *options, agent=(PYTHON, "caller.py"), status=0):
        quiet = () if "--quiet-time" in options else ("--quiet-time", "50ms")
        self.printed = self.understudy("replay", fixture, "--port", 8080, *quiet, *options, "--force",
                                       "-o", "run.zst", "--", *agent, status=status).stdout
        return {case["id"]: case for case in harness.read_cases(self.folder / "run.zst")}

    def assert_outcomes(self, cases, outcome):
        self.assertTrue(cases)
        for id_, case in cases.items():
            self.assertEqual(case["verdict"]["outcome"], outcome, f"{id_}: {json.dumps(case)}")


def result_of(case):
    return json.loads(case["turns"][0]["response"]["body"])["result"]


def calls_of(case):
    return case["turns"][0]["calls"]


def errands(*listed, calls=(), discreet=False):
    """A turn that has programs/errand_agent.py make these calls, and the writes that production made in it."""
    return {**post("http://agent.test/run", {"errands": listed, "discreet": discreet}, {}),
            "calls": [{"kind": "write", **call} for call in calls]}
