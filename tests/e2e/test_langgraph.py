"""A LangGraph agent that keeps its checkpoints in PostgreSQL is captured and replayed unchanged."""
import json
import shutil
import signal
import subprocess
import threading
import urllib.request
from http.server import ThreadingHTTPServer
from pathlib import Path

import harness
from databases import POSTGRES, POSTGRES_SERVICE, postgres_command
from programs.answering import JsonHandler


def complete(messages):
    """Refunds the order that the first message named, so it needs the whole conversation."""
    if messages[-1]["role"] == "tool":
        return {"content": "It is refunded."}
    if messages[-1]["content"] != "yes":
        return {"content": "Shall I refund it?"}
    arguments = json.dumps({"order": int(messages[0]["content"].split()[-1])})
    return {"content": None, "tool_calls": [
        {"id": "call_1", "type": "function", "function": {"name": "refund", "arguments": arguments}}]}


class ModelAndShop(JsonHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        answer = {"refunded": True} if self.path == "/refunds" else {
            "object": "chat.completion", "choices": [{"message": {"role": "assistant", **complete(asked["messages"])}}]}
        self.answer(200, answer)


def say(**body):
    request = urllib.request.Request("http://127.0.0.1:8080/chat", json.dumps(body).encode(),
                                     {"content-type": "application/json"})
    with urllib.request.urlopen(request, timeout=60) as response:
        return json.load(response)


class LangGraph(harness.Scratch):
    parent = harness.SDKS

    def start_production(self):
        (self.folder / "hosts").write_text("127.0.0.1 localhost db.acme.test model.test shop.test\n")
        subprocess.run(["mount", "--bind", self.folder / "hosts", "/etc/hosts"], check=True)  # in this namespace
        world = ThreadingHTTPServer(("127.0.0.1", 9000), ModelAndShop)
        threading.Thread(target=world.serve_forever, daemon=True).start()
        self.addCleanup(world.server_close)
        self.addCleanup(world.shutdown)
        # PostgreSQL wants a user other than 0, who has a name.
        database = self.start("unshare", "--map-user=65534", *postgres_command("db"), stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL)
        self.addCleanup(database.wait, 60)
        self.addCleanup(database.send_signal, signal.SIGQUIT)
        harness.wait_until(lambda: subprocess.run([POSTGRES / "pg_isready", "-qh127.0.0.1"]).returncode == 0,
                           "PostgreSQL", 120)
        subprocess.run(["node", "graph_agent.mjs", "migrate"], cwd=self.folder, check=True, timeout=60)
        agent = self.start("node", "graph_agent.mjs")
        self.addCleanup(agent.kill)
        harness.wait_for_port(8080)

    def test_the_unchanged_agent_is_the_same(self):
        shutil.copy(Path(__file__).with_name("programs") / "graph_agent.mjs", self.folder)
        self.start_production()
        capture = self.start(harness.PROGRAM, "capture", "-i", "lo", "--port", 8080, "-o", "cases.zst",
                             stderr=subprocess.PIPE, text=True)
        self.assertIn("capturing", capture.stderr.readline())
        for order in (7, 8):
            thread = say(message=f"refund order {order}")["thread_id"]
            self.assertEqual(say(message="yes", thread_id=thread)["reply"], "It is refunded.")
        capture.send_signal(signal.SIGINT)
        account = capture.communicate(timeout=60)[1]
        self.assertEqual(capture.returncode, 0, account)

        (self.folder / "understudy.yaml").write_text(json.dumps({"agent": {
            "command": "node graph_agent.mjs", "port": 8080, "quiet_time": "100ms", "start_timeout": "90s",
            "services": [POSTGRES_SERVICE], "setup": ["node graph_agent.mjs migrate"]}}))
        self.understudy("replay", "cases.zst", "--clock", "recorded", "-o", "run.zst")
        cases = harness.read_cases(self.folder / "run.zst")
        self.assertEqual([case["verdict"]["outcome"] for case in cases], ["same", "same"])
        for case, order in zip(cases, (7, 8)):
            asked, refund, _ = case["turns"][1]["calls"]
            self.assertEqual(json.loads(refund["request"]["body"]), {"order": order})
            # The first turn can only have come from a checkpoint.
            self.assertEqual([message["content"] for message in json.loads(asked["request"]["body"])["messages"]],
                             [f"refund order {order}", "Shall I refund it?", "yes"])


if __name__ == "__main__":
    harness.main()
