"""gRPC, WebSocket and event streams, between real peers and the sink or the driver."""
import harness
from recordings import PYTHON, RPC_SHAPES, Replaying, events, result_of, rpc, task, websocket

LEDGERS = {"https": "https://ledger.test", "http": "http://ledger.test:50051"}
RPC_TURNS = {f"{scheme}-{method}": task(["rpc", scheme, method, sent], received, rpc(origin, method, sent, received))
             for scheme, origin in LEDGERS.items() for method, (sent, received) in RPC_SHAPES.items()}
HEARD = [{"ready": True}, {"paid": 40}, {"paid": 50}, 1000]
SOCKET_TURNS = {"ws": task(["talk", "ws://live.test/pay"], HEARD, websocket("http://live.test/pay")),
                "wss": task(["talk", "wss://live.test/pay"], HEARD, websocket("https://live.test/pay"))}


class Grpc(Replaying):
    def test_every_shape_of_call(self):
        self.assert_outcomes(self.replay(RPC_TURNS), "same")

    def test_a_changed_field_in_the_last_message(self):
        self.assert_outcomes(self.replay(RPC_TURNS, "--env", "EXTRA=1", status=1), "changed")

    def test_one_message_more_or_fewer(self):
        turns = {}
        for method in ["Gather", "Chat"]:
            sent, received = RPC_SHAPES[method]
            recorded = rpc(LEDGERS["https"], method, sent, received)
            turns[f"{method}-more"] = task(["rpc", "https", method, [*sent, 99]], received, recorded)
            turns[f"{method}-fewer"] = task(["rpc", "https", method, sent[:-1]], received, recorded)
        self.assert_outcomes(self.replay(turns, status=1), "changed")

    def test_a_client_that_waits_for_the_server_to_end_the_stream(self):
        sent, received = RPC_SHAPES["Chat"]
        recorded = rpc(LEDGERS["https"], "Chat", sent, received)
        turn = task(["rpc", "https", "Chat", sent, False], received, recorded)
        self.assert_outcomes(self.replay({"patient": turn}), "same")

    def test_compressed_calls_at_once_each_get_their_own_answer(self):
        calls = [rpc(LEDGERS["http"], "One", [amount], [amount + 1], repeat=100) for amount in range(20)]
        self.assert_outcomes(self.replay({"many": task(["rpc_at_once", 20, 100], [*range(1, 21)], *calls)}), "same")

    def test_a_recorded_refusal_reaches_the_client(self):
        turn = task(["rpc", "https", "One", [40]], "NOT_FOUND", rpc(LEDGERS["https"], "One", [40], [], status=5))
        self.assert_outcomes(self.replay({"refused": turn}), "same")

    def test_a_call_that_production_never_made_is_answered_and_extra(self):
        turns = {method: task(["rpc", "https", method, sent], []) for method, (sent, _) in RPC_SHAPES.items()}
        for case in self.replay(turns, "--timeout", "10s", status=1).values():
            self.assertEqual([d["kind"] for d in case["verdict"]["differences"]], ["extra"], case)

    def test_an_agent_that_serves_it(self):
        self.make_certificate()
        for scheme, server in [("http", "grpc:8080"), ("https", "grpc:8080:tls")]:
            with self.subTest(scheme):
                turns = {method: rpc(f"{scheme}://agent.test", method, *shape) for method, shape in RPC_SHAPES.items()}
                self.assert_outcomes(self.replay(turns, agent=[PYTHON, "servers.py", server]), "same")

    def test_an_agent_that_fails_a_call_under_status_200_does_not_pass(self):
        turns = {"one": rpc("http://agent.test", "One", [40], [41])}
        cases = self.replay(turns, "--env", "STATUS=13", agent=[PYTHON, "servers.py", "grpc:8080"], status=1)
        self.assert_outcomes(cases, "error")


class WebSocket(Replaying):
    def test_as_a_call(self):
        self.assert_outcomes(self.replay(SOCKET_TURNS), "same")

    def test_one_message_more_or_fewer_or_a_socket_that_production_never_opened(self):
        url, recorded = "ws://live.test/pay", websocket("http://live.test/pay")
        turns = {"more": task(["talk", url, [40, 50, 60]], HEARD, recorded),
                 "fewer": task(["talk", url, [40]], HEARD, recorded), "new": task(["notify", url], None)}
        self.assert_outcomes(self.replay(turns, status=1), "changed")

    def test_an_agent_that_waits_on_a_socket_that_production_never_opened(self):
        case = self.replay({"new": task(["talk", "ws://live.test/pay"], None)}, "--timeout", "20s", status=1)["new"]
        self.assertEqual(case["verdict"]["outcome"], "changed", case)

    def test_a_changed_message(self):
        self.assert_outcomes(self.replay(SOCKET_TURNS, "--env", "EXTRA=1", status=1), "changed")

    def test_an_agent_that_serves_it(self):
        self.make_certificate()
        for scheme, server in [("http", "websocket:8080"), ("https", "websocket:8080:tls")]:
            with self.subTest(scheme):
                turns = {"talk": websocket(f"{scheme}://agent.test/pay")}
                self.assert_outcomes(self.replay(turns, agent=[PYTHON, "servers.py", server]), "same")

    def test_an_agent_that_answers_otherwise(self):
        turns = {"talk": websocket("http://agent.test/pay")}
        cases = self.replay(turns, "--env", "EXTRA=1", agent=[PYTHON, "servers.py", "websocket:8080"])
        self.assert_outcomes(cases, "reworded")


class Events(Replaying):
    def read_ten(self, *options, delay_ms):
        stream = events("https://shop.test/events", range(10), cues=[[n, delay_ms, 0] for n in range(1, 10)])
        result = result_of(self.replay({"ten": task(["read_events", 10], {}, stream, kind="read")}, *options)["ten"])
        self.assertEqual(result["chunks"], [f"data: {n}\n\n" for n in range(10)])
        return result

    def test_events_come_one_by_one_without_their_delays(self):
        self.read_ten(delay_ms=3_600_000)

    def test_recorded_timing_keeps_them_apart(self):
        result = self.read_ten("--recorded-timing", delay_ms=200)
        self.assertGreaterEqual(result["total_ms"], 1700)
        self.assertGreaterEqual(result["spread_ms"], 500)  # a slow client sees the first one late

    def test_an_unfinished_stream_does_not_hang_replay(self):
        stream = events("https://shop.test/events", ["hello"], unfinished=True)
        turn = task(["subscribe"], "data: hello\n", stream, kind="read")
        # If replay waited for the stream, the harness would give up long before this timeout.
        self.assert_outcomes(self.replay({"first": turn, "second": turn}, "--timeout", "10m"), "same")


if __name__ == "__main__":
    harness.main()
