"""--max-memory bounds the resident size of the whole process, and every case is stored or counted."""
import json
import os
import subprocess

import floods
import harness
from floods import MIB, OK, POST, SHOP, frame, named

OPTIMISED = os.environ.get("UNDERSTUDY_OPTIMISED", harness.ROOT / "build/understudy")  # a sanitizer's size says nothing
LIMIT_MIB = int(os.environ.get("UNDERSTUDY_LIMIT_MIB", 128))


class Memory(harness.Scratch):
    def capture(self, play, *options, limit_mib=LIMIT_MIB):
        """Returns the counters, and sets `peak_mib`. GNU time is small, so its child starts small too."""
        with open(self.folder / "said", "w") as said:
            process = self.start("time", "-f", "%M", "-o", "peak", OPTIMISED, "capture", "-r", "-", "--port", 8080,
                                 "--max-memory", f"{limit_mib}M", *options, "--force", "-o", "out",
                                 stdin=subprocess.PIPE, stderr=said, bufsize=MIB)
        with process.stdin:
            play(floods.Wire(process.stdin))
        self.assertEqual(process.wait(120), 0, (self.folder / "said").read_text())
        self.peak_mib = int((self.folder / "peak").read_text()) / 1024
        self.assertLess(self.peak_mib, limit_mib)

        lines = harness.fixture_text(self.folder / "out").splitlines()
        counters = next(json.loads(line) for line in reversed(lines) if '"stage":"capture"' in line[:60])["counters"]
        self.cases = [line for line in lines if line.startswith('{"type":"case"')]
        self.assertEqual(len(self.cases), counters["cases"])
        self.assertEqual(sum(line.count('"request":{') for line in self.cases), counters["exchanges_kept"])
        self.assertEqual(counters["exchanges"], sum(counters[name] for name in [
            "exchanges_kept", "case_shed_exchanges", "case_too_large_exchanges", "call_shed", "turn_health_check"]))
        if "UNDERSTUDY_LIMIT_MIB" in os.environ:
            print(f"{self.id()}: {self.peak_mib:.0f} MiB")
        return counters

    def withstand(self, flood):
        """An ordinary conversation is quiet while the flood lasts, and must come out whole. Threads change nothing."""
        def play(wire):
            customer = wire.connect().ask(named("ordinary"))
            wire.connect(SHOP).ask(b"refund").answer()
            customer.answer().ask(named("ordinary")).answer()
            flood(wire, LIMIT_MIB)

        counters, cases = self.capture(play), self.cases
        self.assertEqual(self.capture(play, "--threads", 4), counters)
        self.assertTrue(self.cases == cases)
        ordinary, = self.cases_with("ordinary")
        self.assertEqual(([len(turn["calls"]) for turn in ordinary["turns"]], ordinary.get("doubts")), ([1, 0], None))
        return counters

    def cases_with(self, text):
        return [json.loads(line) for line in self.cases if text in line]

    def test_a_hundred_thousand_connections(self):
        counters = self.withstand(floods.connections)
        self.assertGreater(counters["connections_shed"], 0)
        self.assertGreater(counters["fragments_incomplete"], 0)

    def test_a_crowd_of_idle_clients_does_not_cost_a_pooled_http2_connection(self):
        def play(wire):
            pooled = wire.connect(SHOP).begin_http2()

            def talk(name, stream):
                customer = wire.connect().ask(named(name))
                pooled.send(frame(1, 5, stream, POST)).send(frame(1, 5, stream, OK), 1)
                customer.answer()

            talk("before", 1)
            for _ in range(10_000):
                wire.connect().send(b"GET /healthz HTTP/1.1\r\nhost: a.test\r\n\r\n").answer()
            wire.microseconds += 10**7
            talk("after", 3)

        counters = self.capture(play, "--no-redact", limit_mib=128)
        self.assertGreater(counters["connections_shed"], 1000)
        after, = self.cases_with("after")
        self.assertEqual((len(after["turns"][0]["calls"]), after.get("doubts")), (1, None))

    def test_an_endless_stream_of_each_kind(self):
        self.assertGreater(self.withstand(floods.few_streams)["connections_shed"], 0)
        for line in self.cases:
            self.assertTrue("ordinary" in line or '"doubts":["gap"]' in line or '"omitted":"too-large"' in line)

    def test_thousands_of_endless_streams(self):
        self.assertGreater(self.withstand(floods.many_streams)["connections_shed"], 1000)

    def test_decompression_bombs(self):
        counters = self.withstand(floods.bombs)
        for name in ["bodies_too_large", "http2_heads_malformed"]:
            self.assertGreater(counters[name], 0, name)

    def test_dense_json_costs_whole_cases(self):
        self.assertGreater(self.withstand(floods.dense_json)["case_too_large"], 0)
        self.assertFalse(self.cases_with("@b.test"))
        self.assertIn("raise --max-memory", (self.folder / "said").read_text())

    def test_a_conversation_that_is_never_quiet_is_cut(self):
        counters = self.withstand(floods.never_quiet)
        self.assertEqual(counters["exchanges_kept"], counters["exchanges"])
        self.assertGreater(counters["case_cut"], 1)
        self.assertEqual(counters["case_without_beginning"], counters["cases"] - 2)

    def test_a_turn_that_never_stops_calling_has_a_gap(self):
        self.assertGreater(self.withstand(floods.never_answered)["call_shed"], 0)
        self.assertEqual([case["doubts"] for case in self.cases_with("busy")], [["gap"]])

    def test_a_flood_of_new_conversations(self):
        counters = self.withstand(floods.new_conversations)
        self.assertGreater(counters["case_settled_early"], 0)
        self.assertEqual(counters["exchanges_kept"], counters["exchanges"])

    def test_the_rest_of_a_conversation_that_made_room_never_passes_for_a_whole_one(self):
        def by_name(connection, n, turn):
            connection.ask(named(f"c{n}", text=turn)).answer()

        def by_cookie(connection, n, turn):
            cookie = b"cookie: sid=%012d\r\n" % n
            connection.ask(turn.encode(), cookie * (turn == "second")).answer(b"", b"set-" + cookie)

        for talk in [by_name, by_cookie]:
            def play(wire):
                connection = wire.connect()
                for turn in ["first", "second"]:
                    for n in range(12_000):
                        talk(connection, n, turn)

            counters = self.capture(play, "--no-redact", limit_mib=128)
            self.assertEqual(counters["exchanges_kept"], 24_000)
            rests = [line for line in self.cases if "first" not in line]
            self.assertGreater(len(rests), 1000)
            self.assertEqual(sum("missing-beginning" in line for line in rests), len(rests))
            self.assertEqual(counters["case_without_beginning"], len(rests))

    def test_bodies_of_32_mib_are_ordinary_under_the_default(self):
        prose = b"The parcel left the depot and is on its way.\\n" * (32 * MIB // 46)
        body = b'{"text":"' + prose + b' Write to ana.rossi@example.test"}'
        row = b'{"id":"ord_%07d","status":"shipped","total":40.5,"note":"Left at the depot on the second day",' \
              b'"sku":"A-7","email":"ana.rossi@example.test"}'
        table = b"[" + b",".join(row % n for n in range(32 * MIB // len(row))) + b"]"

        def play(wire):
            for n, answer in enumerate([body, table]):
                wire.connect().ask(named(f"large-{n}")).answer(answer)

        self.assertEqual(self.capture(play, limit_mib=512)["exchanges_kept"], 2)
        for line in self.cases:
            self.assertGreater(len(line), 31 * MIB)
            self.assertFalse("ana.rossi" in line or '"doubts"' in line)

    def assert_flat(self, begin, exchange):
        peaks = []
        for count in [30_000, 200_000]:
            def play(wire):
                connection = begin(wire.connect())
                for n in range(count):
                    exchange(connection, n)

            self.assertEqual(self.capture(play, "--no-redact")["cases"], count)
            peaks.append(self.peak_mib)
        self.assertLess(peaks[1], peaks[0] + 3)

    def test_an_http1_connection_that_never_closes_holds_no_more_as_it_goes(self):
        request, response = b"GET /x HTTP/1.1\r\nhost: a.test\r\n\r\n", b"HTTP/1.1 204 No Content\r\n\r\n"
        self.assert_flat(lambda c: c, lambda c, _: c.send(request).send(response, 1))

    def test_nor_does_an_http2_connection(self):
        self.assert_flat(lambda c: c.begin_http2(),
                         lambda c, n: c.send(frame(1, 5, 2 * n + 1, POST)).send(frame(1, 5, 2 * n + 1, OK), 1))


if __name__ == "__main__":
    harness.main()
