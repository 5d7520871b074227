"""`watch` keeps its own traffic out of the capture, and its output from the candidate."""
import json
import shutil
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import harness
import recordings
import streaming
from shadowing import AGENT, METRICS, Shadowing, say


class Reports(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posts.append(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, *_):
        pass


class Apart(Shadowing):
    make_certificate = recordings.Replaying.make_certificate

    def serve(self, port):
        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", port), Reports))
        server.posts = []
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        self.addCleanup(server.shutdown)
        return server

    def test_calls_to_a_tenant_are_not_taken_for_productions(self):
        shop, tenant = self.serve(7001), self.serve(7002)
        self.start(*AGENT, 8070, env={**self.env, "SHOP_URL": "http://127.0.0.1:7001"})
        harness.wait_for_port(8070)
        (self.folder / "understudy.yaml").write_text(json.dumps(
            {"hosts": {"127.0.0.1:7001": {"tenant": "http://127.0.0.1:7002"}}}))
        process = self.launch("watch", "-i", "lo", "--port", 8070, "--settle", "50ms", "--quiet-time", "20ms",
                              "--env", "SHOP_URL=http://127.0.0.1:7001", "-o", "out.zst", "--", *AGENT, 8070,
                              ready="watching")
        for times in (1, 2):
            say("report", port=8070)
            self.await_line("same", times)
        self.finish(process, 0)
        self.assertEqual((len(shop.posts), len(tenant.posts)), (2, 2))
        self.assertEqual([self.account("capture")[name] for name in ("calls", "connections_own")], [2, 2])

    def test_nor_is_tls_to_a_stream_whose_server_restarts(self):
        self.make_certificate("IP:127.0.0.1")
        server = streaming.Server(self, 'tls { cert_file: "certificate.pem", key_file: "key.pem", timeout: 30 }')
        self.env["NATS_CA"] = "certificate.pem"
        process = self.watch("none", *METRICS, output=server.url("runs"))
        for times in (1, 2):
            say("hello")
            self.await_line("same", times)
            harness.wait_until(lambda: self.metric("spool_cases") == 0, "the case to be sent")
            if times == 1:
                server.restart()
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(60), 0, self.printed())
        self.assertNotRegex(self.printed(), f"not be read|decrypted|TLS conn|127.0.0.1:{server.port} ")

    def test_the_output_folder_is_hidden_unless_the_candidate_lives_there(self):
        (self.folder / "app").mkdir()
        shutil.copy(self.folder / "agent.py", self.folder / "app")
        blind = ["sh", "-c", 'test -z "$(ls -A runs)" && exec /usr/bin/python3 agent.py "$@"', "sh"]
        for output, agent in [("runs/", blind), ("app/", [AGENT[0], "app/agent.py"]), (".", AGENT)]:
            process = self.watch("none", agent=agent, output=output)
            say("hello")
            self.await_line("same")
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(60), 0, self.printed())


if __name__ == "__main__":
    harness.main()
