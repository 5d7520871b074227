"""An agent that runs the task which a turn names, with a real client. EXTRA is added to every last amount."""
import asyncio
import http.client
import json
import os
import queue
import ssl
import subprocess
import time
import urllib.request
from http.server import ThreadingHTTPServer

from answering import JsonHandler
from messages import amount_of, order

EXTRA = int(os.environ.get("EXTRA", 0))
URL = "https://shop.test/refunds"
BODY = json.dumps({"amount": 40 + EXTRA})
JSON = {"content-type": "application/json"}
CURL = ["curl", "-sS", "-H", "content-type: application/json", "-d", BODY]
COMMANDS = {
    "curl-1.1": [*CURL, "--http1.1", URL],
    "curl-2": [*CURL, "--http2", URL],
    "curl-tls-1.2": [*CURL, "--tls-max", "1.2", URL],
    "curl-h2c": [*CURL, "--http2-prior-knowledge", "http://shop.test/refunds"],
    "curl-address": [*CURL, "https://192.0.2.7:8443/refunds"],
    "curl-proxy": [*CURL, "--proxy", "http://proxy.test:3128", URL],
    "curl-pinned": [*CURL, "--cacert", "certificate.pem", "--capath", ".", URL],
    "curl-pinned-key": [*CURL, "--pinnedpubkey", f"sha256//{'A' * 43}=", URL],
    "node-pinned": ["node", "post.mjs", "pinned", URL, BODY],
    "curl-compressed": ["curl", "-sS", "--compressed", "https://shop.test/orders/7"],
    "node-fetch": ["node", "post.mjs", "fetch", URL, BODY],
    "node-https": ["node", "post.mjs", "https", URL, BODY],
    "node-http2": ["node", "post.mjs", "http2", URL, BODY],
    "go": ["./post", URL, BODY],
    "java": ["java", "Post.java", URL, BODY],
}
TASKS = {}


def task(function):
    TASKS[function.__name__] = function
    return function


@task
def run(name):
    done = subprocess.run(COMMANDS[name], capture_output=True, text=True)
    return done.stderr if done.returncode else json.loads(done.stdout)


@task
def with_urllib(authority=None):
    context = ssl.create_default_context(cafile=authority)
    with urllib.request.urlopen(urllib.request.Request(URL, BODY.encode(), JSON), context=context) as response:
        return json.load(response)


@task
def with_requests():
    import requests
    return requests.post(URL, BODY, headers=JSON).json()


@task
def with_a_spare_connection():
    result = with_urllib()
    spare = http.client.HTTPSConnection("shop.test")
    spare.connect()
    spare.close()
    return result


@task
def upload(version, words):
    """Returns the length of the answer."""
    command = ["curl", "-sS", version, "-H", "content-type: application/json", "--data-binary", "@-", URL]
    return len(subprocess.run(command, input=json.dumps(["word"] * words).encode(), stdout=subprocess.PIPE).stdout)


@task
def with_certifi():
    return with_urllib("vendor/certifi/cacert.pem")


@task
def authority():
    with open(os.environ["SSL_CERT_FILE"]) as bundle:
        return list(ssl.PEM_cert_to_DER_cert(bundle.read()))


@task
def read_events(count):
    """Each chunk of the stream, and the milliseconds from asking to the last."""
    connection = http.client.HTTPSConnection("shop.test")
    connection.connect()
    start = time.monotonic()
    connection.request("GET", "/events")
    response = connection.getresponse()
    chunks, times = [], []
    for _ in range(count):
        chunks.append(response.read1().decode())
        times.append(time.monotonic())
    connection.close()
    return {"chunks": chunks, "total_ms": int((times[-1] - start) * 1000),
            "spread_ms": int((times[-1] - times[0]) * 1000)}


@task
def subscribe():
    """Reads one event, and leaves the stream open."""
    TASKS["open stream"] = stream = urllib.request.urlopen("https://shop.test/events")
    return stream.readline().decode()


def chat(method, messages, ends_first):
    """Sends each message only once the one before has been answered."""
    outbox = queue.Queue()
    answers = method(iter(outbox.get, None), timeout=20)
    for message in messages:
        time.sleep(0.02)  # to think
        outbox.put(message)
        yield next(answers)
    if ends_first:
        outbox.put(None)
    yield from answers


@task
def rpc(scheme, method, amounts, ends_first=True):
    import grpc
    messages = [*map(order, amounts[:-1]), order(amounts[-1] + EXTRA)]
    path = f"/shop.Refunds/{method}"
    with (grpc.secure_channel("ledger.test", grpc.ssl_channel_credentials()) if scheme == "https"
          else grpc.insecure_channel("ledger.test:50051")) as channel:
        shapes = {
            "One": lambda: [channel.unary_unary(path)(messages[0], timeout=20)],
            "Spread": lambda: channel.unary_stream(path)(messages[0], timeout=20),
            "Gather": lambda: [channel.stream_unary(path)(iter(messages), timeout=20)],
            "Chat": lambda: chat(channel.stream_stream(path), messages, ends_first),
        }
        try:
            return [amount_of(answer) for answer in shapes[method]()]
        except grpc.RpcError as error:
            return error.code().name


@task
def rpc_at_once(count, repeat):
    """Many calls on one connection, compressed."""
    import grpc
    with grpc.insecure_channel("ledger.test:50051", compression=grpc.Compression.Gzip) as channel:
        method = channel.unary_unary("/shop.Refunds/One")
        pending = [method.future(order(amount) * repeat, timeout=20) for amount in range(count)]
        return [amount_of(answer.result()) for answer in pending]


@task
def talk(url, amounts=(40, 50)):
    import websockets

    async def converse():
        async with websockets.connect(url) as socket:
            heard = [await socket.recv()]
            for amount in (*amounts[:-1], amounts[-1] + EXTRA):
                await socket.send(json.dumps({"amount": amount}))
                heard.append(await socket.recv())
        return [*map(json.loads, heard), socket.close_code]

    return asyncio.run(converse())


@task
def notify(url):
    import websockets

    async def send():
        async with websockets.connect(url) as socket:
            await socket.send(BODY)

    asyncio.run(send())


class Handler(JsonHandler):
    def do_POST(self):
        name, *arguments = json.loads(self.rfile.read(int(self.headers["content-length"])))["task"]
        try:
            result = TASKS[name](*arguments)
        except Exception as error:
            result = repr(error)
        self.answer(200, {"result": result})


ThreadingHTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
