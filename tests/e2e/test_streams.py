"""Capture of HTTP/2, gRPC, event streams and WebSocket, between real clients and servers on loopback."""
import base64
import json
import signal
import subprocess

import harness
from harness import PROGRAM, fixture_text, read_cases, wait_for_port

PORT = 8080
URL = f"http://127.0.0.1:{PORT}"
CURL = ["curl", "-sSf", "--noproxy", "*"]
DEBIAN_PYTHON = "/usr/bin/python3"
TEXT = "größe 東 🙂 " * 20000
EMAIL = "ana.rossi@example.test"

NGINX = """
daemon off; master_process off; user root; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off; gzip on; gzip_types text/plain;
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
    server { listen 127.0.0.1:8080 http2; root .; }
}
"""

EVENTS = """
const serve = async (request, response) => {
  response.writeHead(200, {"content-type": "text/event-stream"});
  for (const n of [1, 2, 3]) {
    await new Promise(resolve => setTimeout(resolve, 30));
    response.write(`data: ${n}\\n\\n`);
  }
};
require("http2").createServer(serve).listen(8080, "127.0.0.1");
require("http").createServer(serve).listen(8081, "127.0.0.1");
"""

# Neither nginx nor nghttpd takes this upgrade, so this server answers in frames written by hand.
UPGRADE = """
require("http").createServer().on("upgrade", (request, socket) => {
  socket.write("HTTP/1.1 101 Switching Protocols\\r\\nConnection: Upgrade\\r\\nUpgrade: h2c\\r\\n\\r\\n");
  const settings = "000000040000000000", head = "00000101040000000188", data = "00000400010000000161207b7d";
  socket.write(Buffer.from(settings + head + data, "hex"));
  socket.on("error", () => {});
}).listen(8080, "127.0.0.1");
"""

GRPC = """
import concurrent.futures, queue, grpc

def refuse(request, context):
    context.abort(grpc.StatusCode.NOT_FOUND, "no such order")

server = grpc.server(concurrent.futures.ThreadPoolExecutor())
server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("shop.Orders", {
    "Refund": grpc.unary_unary_rpc_method_handler(lambda request, context: b"\\x08\\x01"),
    "Find": grpc.unary_unary_rpc_method_handler(refuse),
    "Chat": grpc.stream_stream_rpc_method_handler(lambda requests, context: requests),
})])
server.add_insecure_port("127.0.0.1:8080")
server.start()
with grpc.insecure_channel("127.0.0.1:8080", [("grpc.enable_http_proxy", 0)]) as channel:
    channel.unary_unary("/shop.Orders/Refund")(b"\\x0a\\x07order-7\\x10\\x28\\x1a\\x02\\x08\\x03")
    channel.unary_unary("/shop.Orders/Find").future(b"").exception()
    outbox = queue.Queue()
    replies = channel.stream_stream("/shop.Orders/Chat")(iter(outbox.get, None))
    for number in range(3):
        outbox.put(bytes([8, number]))
        next(replies)
    outbox.put(None)
    list(replies)
server.stop(None)
"""

SOCKET = """
import asyncio, json, sys, websockets

async def echo(socket, path=None):
    async for message in socket:
        await socket.send(message)

async def main(texts):
    async with websockets.serve(echo, "127.0.0.1", 8080):
        async with websockets.connect("ws://127.0.0.1:8080/live") as socket:
            for text in texts:
                await socket.send([text[:9], text[9:]])
                await socket.recv()
                await (await socket.ping())
            await socket.close(1001, "bye")

asyncio.run(main(json.load(sys.stdin)))
"""


def body(message):
    return base64.b64decode(message["body_base64"]) if "body_base64" in message else message.get("body", "").encode()


class Streams(harness.Scratch):
    def setUp(self):
        super().setUp()
        (self.folder / "text.txt").write_text(TEXT, encoding="utf-8")
        (self.folder / "style.css").write_text("a {}")
        self.out = self.folder / "out.jsonl.zst"

    def serve(self, *command):
        self.start(*command)
        wait_for_port(PORT)

    def capture(self, *options):
        self.process = self.start(PROGRAM, "capture", "-i", "lo", *options, "-o", self.out,
                                  stderr=subprocess.PIPE, text=True)
        self.assertIn("capturing on lo", self.process.stderr.readline())

    def run_client(self, *command, **options):
        subprocess.run(command, cwd=self.folder, check=True, timeout=60, stdout=subprocess.DEVNULL, **options)

    def finish(self):
        """Each exchange, in the order begun."""
        self.process.send_signal(signal.SIGINT)
        said = self.process.stderr.read()
        self.assertEqual(self.process.wait(30), 0, said)
        turns = [turn for case in read_cases(self.out) for turn in case["turns"]]
        return [(turn["request"], turn["response"]) for turn in sorted(turns, key=lambda t: t["request"]["started"])]

    def test_nghttp_with_padding_continuation_trailers_and_push(self):
        self.serve("nghttpd", "--no-tls", "-a", "127.0.0.1", "-d", ".", "--padding=40", "--header-table-size=256",
                   "--trailer=sum: 7", "--push=/text.txt=/style.css", PORT)
        self.capture("--no-redact")
        self.run_client("nghttp", "--continuation", "--padding=30", "--header-table-size=0", "--data=text.txt",
                        "--trailer=sent: all", "--expect-continue", "--multiply=3", f"{URL}/text.txt")
        exchanges = self.finish()
        self.assertEqual(len(exchanges), 3)
        for request, response in exchanges:
            self.assertTrue(request["http2"] and request["body"] == response["body"] == TEXT)
            self.assertEqual((request["trailers"], response["trailers"]), ([["sent", "all"]], [["sum", "7"]]))

    def test_curl_and_nginx_with_gzip(self):
        (self.folder / "nginx.conf").write_text(NGINX)
        self.serve("nginx", "-e", "stderr", "-p", self.folder, "-c", "nginx.conf")
        self.capture("--no-redact")
        self.run_client(*CURL, "--http2-prior-knowledge", "--compressed", f"{URL}/text.txt?x=1")
        [(request, response)] = self.finish()
        self.assertEqual((request["host"], request["target"]), (f"127.0.0.1:{PORT}", "/text.txt?x=1"))
        self.assertIn(["content-encoding", "gzip"], response["headers"])
        self.assertTrue(response["body"] == TEXT)

    def test_curl_upgrades_to_h2c(self):
        self.serve("node", "-e", UPGRADE)
        self.capture("--no-redact")
        self.run_client(*CURL, "--http2", f"{URL}/style.css")
        [(request, response)] = self.finish()
        self.assertEqual((request["target"], response["status"], response["body"]), ("/style.css", 200, "a {}"))

    def test_open_event_streams_keep_their_events_and_pace(self):
        self.serve("node", "-e", EVENTS)
        wait_for_port(PORT + 1)
        self.capture("--no-redact")
        for options in (["--http2-prior-knowledge", URL], [f"http://127.0.0.1:{PORT + 1}"]):
            client = self.start(*CURL, "--no-buffer", *options, stdout=subprocess.PIPE)
            self.assertEqual(len(client.stdout.read(27)), 27)
        exchanges = self.finish()
        self.assertEqual([request.get("http2") for request, _ in exchanges], [True, None])
        for _, response in exchanges:
            self.assertEqual(response["body"], "data: 1\n\ndata: 2\n\ndata: 3\n\n")
            self.assertTrue(response["unfinished"])
            self.assertGreater(sum(delay for _, delay, _ in response["cues"]), 0)

    def test_grpc_unary_refused_and_streamed(self):
        self.capture("--no-redact")
        self.run_client(DEBIAN_PYTHON, "-c", GRPC)
        (_, refunded), (_, refused), (said, heard) = self.finish()
        self.assertEqual(body(refunded), b"\0\0\0\0\2\x08\x01")
        self.assertIn(["grpc-status", "0"], refunded["trailers"])
        self.assertIn(["grpc-status", "5"], refused["headers"] + refused.get("trailers", []))
        self.assertEqual([body(said), body(heard)], [b"".join(b"\0\0\0\0\2\x08%c" % n for n in range(3))] * 2)
        self.assertEqual([after for _, _, after in heard["cues"]], [1, 2, 3])
        shown = self.understudy("show", self.out).stdout
        self.assertIn('{1: "order-7", 2: 40, 3: {1: 3}}', shown)
        self.assertIn("grpc-status 5", shown)

    def test_compressed_websocket_messages(self):
        texts = ["the same words twice", "the same words twice", TEXT]
        self.capture("--no-redact")
        self.run_client(DEBIAN_PYTHON, "-c", SOCKET, input=json.dumps(texts).encode())
        [(request, response)] = self.finish()
        self.assertIn("permessage-deflate", json.dumps(response["headers"]))
        for side in (request, response):
            self.assertTrue([message["body"] for message in side["messages"]] == [*texts, "bye"])
            self.assertNotIn("unfinished", side)
        self.assertRegex(self.understudy("show", self.out).stdout,
                         r"(?s)→ the same words twice\s+← the same words twice.*→ close 1001 bye\s+← close 1001")

    def test_websocket_messages_are_redacted(self):
        self.capture()
        self.run_client(DEBIAN_PYTHON, "-c", SOCKET, input=json.dumps([f"please write to {EMAIL}"]).encode())
        [(request, response)] = self.finish()
        self.assertRegex(request["messages"][0]["body"], "^please write to .*@")
        self.assertEqual(request["messages"], response["messages"])
        self.assertNotIn("rossi", fixture_text(self.out))


if __name__ == "__main__":
    harness.main()
