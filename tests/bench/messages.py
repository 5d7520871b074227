"""HTTP/1.1 messages as they are sent. Each response has an x-request-id, by which its exchange is found again."""
import gzip
import json
import time
from typing import Any, Iterable

from packets import EPOCH


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def request(method: str, host: str, target: str, headers: str, value: Any = None) -> bytes:
    body = "" if value is None else compact(value)
    if body:
        headers += f"content-type: application/json\r\ncontent-length: {len(body)}\r\n"
    return f"{method} {target} HTTP/1.1\r\nhost: {host}\r\n{headers}\r\n{body}".encode()


def response_head(status: str, mark: int, at: float, headers: str) -> bytes:
    date = time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime(EPOCH + at))
    return f"HTTP/1.1 {status}\r\ndate: {date}\r\nx-request-id: req-{mark:x}\r\n{headers}\r\n".encode()


def response(mark: int, at: float, value: Any, status: str = "200 OK", compressed: bool = False) -> list[bytes]:
    body, headers = compact(value).encode(), "content-type: application/json\r\n"
    if compressed:
        body, headers = gzip.compress(body, mtime=0), headers + "content-encoding: gzip\r\n"
    return [response_head(status, mark, at, f"{headers}content-length: {len(body)}\r\n") + body]


def event_stream(mark: int, at: float, events: Iterable[str]) -> list[bytes]:
    """An event is a chunk. Thirty-two of them are a write, as when a proxy gathers them."""
    texts = [f"data: {event}\n\n" for event in events]
    chunks = [f"{len(text):x}\r\n{text}\r\n".encode() for text in [*texts, ""]]
    head = response_head("200 OK", mark, at, "content-type: text/event-stream\r\ntransfer-encoding: chunked\r\n")
    return [head, *(b"".join(chunks[first:first + 32]) for first in range(0, len(chunks), 32))]
