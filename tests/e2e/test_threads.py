"""Flows are read ahead of the cases when there are threads, and nobody can tell."""
import gzip
import json
import random

import floods
import harness
from floods import JSON, OK, POST, SHOP, frame, framed, named, socket_message


def by_http(wire, name):
    """The head of the turn comes alone, and only its body tells whose the call is."""
    body, customer = named(name, order=f"ord-{name}"), wire.connect()
    yield customer.send(b"POST /x HTTP/1.1\r\nhost: a.test\r\n" + framed(JSON, body)[:-len(body)])
    yield customer.send(body)
    yield from calling(wire, name)
    yield customer.answer(gzip.compress(b'"%s"' % floods.noise(3000)), JSON + b"content-encoding: gzip\r\n")


def by_http2(wire, name):
    customer = wire.connect().begin_http2()
    yield customer.send(frame(1, 4, 1, POST))
    yield customer.send(frame(0, 1, 1, named(name, order=f"ord-{name}")))
    yield from calling(wire, name)
    yield customer.send(frame(1, 5, 1, OK), 1)


def by_socket(wire, name, breaks=False):
    customer = wire.connect().upgrade()
    message = named(name, order=f"ord-{name}")
    yield customer.send(bytes([0x81, 0x80 | len(message), 0, 0, 0, 0]) + message)
    yield from calling(wire, name)
    if breaks:  # its messages are dropped, while the cases may still be looking at them
        yield customer.send(socket_message(b"", 0x8F))
    yield customer.send(b"\x88\x00", 1).send(b"\x88\x80\0\0\0\0")


def by_broken_socket(wire, name):
    return by_socket(wire, name, breaks=True)


def calling(wire, name):
    shop = wire.connect(SHOP)
    yield shop.ask(json.dumps({"refund": f"ord-{name}"}).encode())
    yield shop.answer(b"{}")
    database = wire.connect((3, 5432))
    yield database.send(b"\0\0\0\x08\x04\xd2\x16\x2f")


def crowd(wire, ways, seconds_apart):
    """300 customers, eight at a time."""
    chance, talks = random.Random(7), []
    waiting = [chance.choice(ways)(wire, f"c{n:04}x") for n in range(300)]
    while waiting or talks:
        if waiting and len(talks) < 8:
            talks.append(waiting.pop())
        talk = chance.choice(talks)
        wire.microseconds += int(seconds_apart * 10**6)
        if next(talk, None) is None:
            talks.remove(talk)


class Threads(harness.Scratch):
    def cases_of(self, play, *options):
        with open(self.folder / "in.pcap", "wb") as out:
            play(floods.Wire(out))
        results = set()
        for threads in 1, 2, 5:
            done = self.understudy("capture", "-r", "in.pcap", "--port", 8080, "--settle", "1s", "--no-redact",
                                   "--threads", threads, *options, "--force", "-o", "out")
            results.add((done.stderr, (self.folder / "out").read_bytes()))
        self.assertEqual(len(results), 1)
        records = map(json.loads, harness.fixture_text(self.folder / "out").splitlines())
        return [record for record in records if record["type"] == "case"]

    def test_calls_find_their_turns_by_what_came_after_the_head(self):
        cases = self.cases_of(lambda wire: crowd(wire, [by_http, by_http2, by_socket], 0.01))
        self.assertEqual(len(cases), 300)
        for case in cases:
            turn, = case["turns"]
            call, = turn["calls"]
            self.assertIn(json.loads(call["request"]["body"])["refund"], json.dumps(turn["request"]))

    def test_and_when_a_turn_is_still_open_as_its_call_is_placed(self):
        cases = self.cases_of(lambda wire: crowd(wire, [by_http, by_http2, by_socket, by_broken_socket], 20))
        self.assertGreater(sum('"placed": "content"' in json.dumps(case) for case in cases), 100)

    def test_a_large_body_may_use_what_the_cases_leave_spare(self):
        def play(wire):
            for mebibytes in 6, 20:
                wire.connect().ask().answer(floods.deflated(mebibytes), b"content-encoding: gzip\r\n")

        fits, does_not = (case["turns"][0]["response"] for case in self.cases_of(play, "--max-memory", "128M"))
        self.assertEqual((len(fits["body"]), does_not["omitted"]), (6 * floods.MIB, "too-large"))


if __name__ == "__main__":
    harness.main()
