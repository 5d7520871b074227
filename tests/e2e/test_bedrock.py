"""Bedrock's binary streams are redacted across their frames, or else omitted."""
import base64
import json
import string
import struct
import zlib

import harness
from recordings import PYTHON, calls_of, post, result_of, task

ADDRESS = "ana.rossi@mail.test"
PIECES = ["Write to an", "a.ros", "si@mail", ".test today."]
ARGUMENTS = ['{"to": "an', 'a.rossi@ma', 'il.test"}']
CONVERSE, INVOKE = "converse-stream", "invoke-with-response-stream"
PADDING = string.ascii_letters + string.digits
# Asks the model what it was told to, and answers with the bytes of the reply.
AGENT = """
import http.server, json, sys, urllib.request
class Agent(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        asked = urllib.request.Request(sys.argv[1], sys.argv[2].encode(), {"content-type": "application/json"})
        result = list(urllib.request.urlopen(asked).read())
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"result": result}).encode())
http.server.HTTPServer(("127.0.0.1", 8080), Agent).serve_forever()
"""


def headers_of(type_, kind="event"):
    fields = {f":{kind}-type": type_, ":content-type": "application/json", ":message-type": kind}
    return b"".join(struct.pack(f">B{len(name)}sBH", len(name), name.encode(), 7, len(value)) + value.encode()
                    for name, value in fields.items())


def frame(headers, event):
    payload = json.dumps({**event, "p": PADDING[:len(str(event)) % 63]}).encode()
    out = struct.pack(">II", len(headers) + len(payload) + 16, len(headers))
    for part in (headers + payload, b""):
        out += struct.pack(">I", zlib.crc32(out)) + part
    return out


def delta(index, **fields):
    return frame(headers_of("contentBlockDelta"), {"contentBlockIndex": index, "delta": fields})


def chunk(event):
    return frame(headers_of("chunk"), {"bytes": base64.b64encode(json.dumps(event).encode()).decode()})


def conversation():
    start = {"contentBlockIndex": 2, "start": {"toolUse": {"toolUseId": "tooluse_1", "name": "send"}}}
    return [frame(headers_of("messageStart"), {"role": "assistant"}),
            *(delta(0, reasoningContent={"text": piece}) for piece in PIECES),
            *(delta(1, text=piece) for piece in PIECES),
            frame(headers_of("contentBlockStart"), start),
            *(delta(2, toolUse={"input": piece}) for piece in ARGUMENTS),
            frame(headers_of("messageStop"), {"stopReason": "tool_use"}),
            frame(headers_of("metadata"), {"usage": {"inputTokens": 700, "outputTokens": 30}})]


def at(value, path):
    for step in path.split("."):
        value = value[int(step)] if step.isdigit() else value.get(step, {})
    return value or ""


def holding(path, value):
    for step in reversed(path.split(".")):
        value = [value] if step.isdigit() else {step: value}
    return value


class Streams(harness.Scratch):
    def store(self, endpoint, frames, **more):
        call = post(f"https://model.test/model/any/{endpoint}", {"messages": [{"content": ADDRESS}]}, {})
        call["response"] = {"status": 200, "headers": [["content-type", "application/vnd.amazon.eventstream"]],
                            "body_base64": base64.b64encode(b"".join(frames)).decode(), **more}
        records = [{"type": "header", "format": 1, "redacted": False},
                   {"type": "case", "id": "a", "turns": [task([], 40, call, kind="model")]}]
        (self.folder / "raw.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        self.understudy("copy", "raw.jsonl", "--force", "-o", "cases.zst")
        stored = calls_of(harness.read_cases(self.folder / "cases.zst")[0])[0]
        self.surrogate = json.loads(stored["request"]["body"])["messages"][0]["content"]
        self.assertNotEqual(self.surrogate, ADDRESS)
        return stored["response"]

    def events_of(self, response):
        self.assertNotIn("omitted", response)
        # A short stream may be valid UTF-8 by chance, and is then stored as text.
        rest, events = base64.b64decode(response.get("body_base64", "")) or response["body"].encode(), []
        while rest:
            total, headers, crc = struct.unpack(">III", rest[:12])
            self.assertEqual(crc, zlib.crc32(rest[:8]))
            self.assertEqual(rest[total - 4:total], struct.pack(">I", zlib.crc32(rest[:total - 4])))
            event = json.loads(rest[12 + headers:total - 4])
            events.append(json.loads(base64.b64decode(event["bytes"], validate=True)) if "bytes" in event else event)
            rest = rest[total:]
        return events

    def assert_joins(self, events, path, pieces):
        self.assertEqual("".join(at(event, path) for event in events), "".join(pieces).replace(ADDRESS, self.surrogate))

    def test_converse_keeps_its_frames_and_loses_its_values(self):
        events = self.events_of(self.store(CONVERSE, conversation()))
        self.assertEqual(len(events), len(conversation()))
        self.assert_joins(events, "delta.text", PIECES)
        self.assert_joins(events, "delta.reasoningContent.text", PIECES)
        self.assert_joins(events, "delta.toolUse.input", ARGUMENTS)
        shown = self.understudy("show", "cases.zst", "a").stdout
        self.assertIn(f'calls send {{"to": "{self.surrogate}"}}', shown)

    def test_a_candidate_is_given_the_redacted_frames(self):
        stored = base64.b64decode(self.store(CONVERSE, conversation())["body_base64"])
        self.understudy("replay", "cases.zst", "--port", 8080, "--quiet-time", "50ms", "-o", "run.zst", "--",
                        PYTHON, "-c", AGENT, f"https://model.test/model/any/{CONVERSE}",
                        json.dumps({"messages": [{"content": self.surrogate}]}))
        case = harness.read_cases(self.folder / "run.zst")[0]
        self.assertEqual(bytes(result_of(case)), stored)
        self.assertEqual(base64.b64decode(calls_of(case)[0]["response"]["body_base64"]), stored)

    def test_rules_reach_into_frames_and_chunks(self):
        pieces = ['{"lock', 'er": "blue', ' door"}']
        inputs = [{"delta": {"toolUse": {"input": piece}}, "shelf": "top left"} for piece in pieces]
        for action in ("mask", "{action: mask, host: model.test}"):
            (self.folder / "understudy.yaml").write_text(
                f"redact:\n  paths:\n    locker: {action}\n    shelf: {action}\n")
            for endpoint, frames in ((CONVERSE, [frame(headers_of("contentBlockDelta"), one) for one in inputs]),
                                     (INVOKE, [chunk(one) for one in inputs])):
                with self.subTest(action=action, endpoint=endpoint):
                    events = self.events_of(self.store(endpoint, frames))
                    joined = "".join(at(event, "delta.toolUse.input") for event in events)
                    self.assertNotIn("blue", json.loads(joined)["locker"])
                    self.assertNotIn("top left", json.dumps(events))

    def test_chunks_are_joined_in_each_models_dialect(self):
        for path in ("delta.text", "contentBlockDelta.delta.text", "contentBlockDelta.delta.toolUse.input",
                     "generation", "outputText", "outputs.0.text", "completion", "text", "generations.0.text",
                     "choices.0.delta.content"):
            with self.subTest(path):
                response = self.store(INVOKE, [chunk(holding(path, piece)) for piece in PIECES])
                self.assert_joins(self.events_of(response), path, PIECES)

    def test_an_exception_is_redacted(self):
        failure = frame(headers_of("validationException", "exception"), {"message": ADDRESS})
        self.assert_joins(self.events_of(self.store(CONVERSE, [failure])), "message", [ADDRESS])

    def test_a_stream_that_was_cut_off_keeps_its_whole_frames(self):
        *whole, last = conversation()
        self.assertEqual(len(self.events_of(self.store(CONVERSE, [*whole, last[:-9]], unfinished=True))), len(whole))

    def test_what_is_damaged_or_unknown_is_omitted(self):
        good = delta(0, text="Hello")
        for name, (endpoint, frames) in {
            "checksum": (CONVERSE, [good, good.replace(b"Hello", b"Jello")]),
            "short": (CONVERSE, [good, good[:-1]]),
            "event": (CONVERSE, [good, frame(headers_of("trace"), {})]),
            "header": (CONVERSE, [frame(headers_of("metadata") + b"\x02to\x07\x00\x03Ana", {})]),
            "delta": (CONVERSE, [delta(0, image={"source": {"bytes": "AAAA"}})]),
            "text chunk": (INVOKE, [chunk(ADDRESS)]),
            "dialect": (INVOKE, [chunk({"said": piece}) for piece in PIECES]),
            "service": ("invoke-with-bidirectional-stream", [chunk({"text": "Hello"})]),
        }.items():
            with self.subTest(name):
                stored = self.store(endpoint, frames)
                self.assertEqual((stored.get("omitted"), stored.get("body_base64")), ("uninspectable", None))


if __name__ == "__main__":
    harness.main()
