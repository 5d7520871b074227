"""Real servers, which play an agent or production's services. usage: (http|grpc|websocket):PORT[:tls]..."""
import asyncio
import json
import os
import ssl
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import ThreadingHTTPServer
from pathlib import Path

from answering import JsonHandler
from messages import amount_of, order

STATUS = int(os.environ.get("STATUS", 0))  # with which every gRPC call fails
EXTRA = int(os.environ.get("EXTRA", 0))  # added to what a WebSocket's client is paid


def tls_context():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("certificate.pem", "key.pem")
    return context


class Shop(JsonHandler):
    def do_POST(self):
        amount = json.loads(self.rfile.read(int(self.headers["content-length"])))["amount"]
        self.answer(200, {"paid": amount, "email": "ana.rossi@mail.test"})


def serve_http(port, tls):
    server = ThreadingHTTPServer(("127.0.0.1", port), Shop)
    if tls:
        server.socket = tls_context().wrap_socket(server.socket, server_side=True)
    server.serve_forever()


def serve_grpc(port, tls):
    import grpc

    def one(amount, context):
        if STATUS:
            context.abort(next(code for code in grpc.StatusCode if code.value[0] == STATUS), "no")
        return amount + 1

    coding = {"request_deserializer": amount_of, "response_serializer": order}
    methods = {
        "One": grpc.unary_unary_rpc_method_handler(one, **coding),
        "Spread": grpc.unary_stream_rpc_method_handler(lambda n, _: iter(range(n + 1, n + 4)), **coding),
        "Gather": grpc.stream_unary_rpc_method_handler(lambda amounts, _: sum(amounts), **coding),
        "Chat": grpc.stream_stream_rpc_method_handler(lambda amounts, _: (n + 1 for n in amounts), **coding),
    }
    server = grpc.server(ThreadPoolExecutor(), [grpc.method_handlers_generic_handler("shop.Refunds", methods)])
    if tls:
        pair = Path("key.pem").read_bytes(), Path("certificate.pem").read_bytes()
        server.add_secure_port(f"127.0.0.1:{port}", grpc.ssl_server_credentials([pair]))
    else:
        server.add_insecure_port(f"127.0.0.1:{port}")
    server.start()
    server.wait_for_termination()


def serve_websocket(port, tls):
    import websockets

    async def converse(socket):
        await socket.send(json.dumps({"ready": True}))
        async for message in socket:
            await socket.send(json.dumps({"paid": json.loads(message)["amount"] + EXTRA}))

    async def serve():
        async with websockets.serve(converse, "127.0.0.1", port, ssl=tls_context() if tls else None):
            await asyncio.Future()

    asyncio.run(serve())


SERVERS = {"http": serve_http, "grpc": serve_grpc, "websocket": serve_websocket}
for protocol, number, *flags in (argument.split(":") for argument in sys.argv[1:]):
    threading.Thread(target=SERVERS[protocol], args=(int(number), "tls" in flags), daemon=True).start()
threading.Event().wait()
