"""Cuts text into tokens exactly as ../tokens.c does. tests/redact/model_test.c holds the two together."""
import re
import unicodedata
from functools import cache
from typing import NamedTuple

EDGE, NUMBER, CODE, HANDLE, SCRIPT, SYMBOL = SPECIALS = ("<edge>", "<number>", "<code>", "<handle>", "<script>", "<*>")
GRAMS = 8192
LONGEST_WORD = 24
WORD = r"(?:[^\W_]|[\u0300-\u036f])+"
TOKEN = re.compile(rf"[@#]?{WORD}(?:://[^ \t\r\n]*|(?:[_/@=\\]+|\.(?=[a-z0-9])|-(?=[0-9])|(?<=[0-9])[-:,]){WORD})*"
                   r"|[^ \t\r]")


class Token(NamedTuple):
    start: int
    end: int
    key: str
    capital: int
    inner: int  # 1 in "ANA", -1 in "PayPal"
    joined: int  # to the word before: 1 by a hyphen, -1 by an apostrophe


@cache
def fold(word: str) -> str:
    letters = (c.lower()[0] for c in word if not "\u0300" <= c <= "\u036f")
    return "".join(base if (base := unicodedata.normalize("NFD", c)[0]).isascii() else c for c in letters)


def is_latin(word: str) -> bool:
    return all(c < "\u02b0" for c in word)


@cache
def describe(text: str) -> tuple[str, int, int]:
    if len(text) == 1 and not text.isalnum():
        return text if text.isascii() else SYMBOL, 0, 0
    key = fold(text)
    if text[0] in "@#":
        return HANDLE, 0, 0
    if text[0] in "0123456789":
        return NUMBER, 0, 0
    if not is_latin(key[:1]):
        return SCRIPT, 0, 0
    if not key.isalpha() or len(key) > LONGEST_WORD:
        return CODE, 0, 0
    capitals = sum(c.isupper() for c in text[1:])
    return key, int(text[0].isupper()), 0 if not capitals else 1 if text.isupper() else -1


def tokenise(text: str) -> list[Token]:
    tokens: list[Token] = []
    joined = 0
    for match in TOKEN.finditer(text):
        start, end = match.span()
        if match[0] in "-'’" and text[start - 1:start].isalnum() and text[end:end + 1].isalnum():
            joined = 1 if match[0] == "-" else -1
        else:
            tokens.append(Token(start, end, *describe(match[0]), joined))
            joined = 0
    return tokens


def has_capitals(text: str) -> bool:
    return re.search(r"(?<![A-Za-z0-9])[A-Z]", text) is not None


def is_loose(text: str) -> bool:
    marks = len(re.findall(r"(?<![^ ])(?:[,.!?](?![^ ])|[@#](?=[A-Za-z]))", text))
    return marks > len(re.findall(r"(?<=[^ ])[,.!?](?![^ ])", text))


def hash_of(key: str) -> int:
    value = 2166136261
    for c in key:
        value = (value ^ ord(c)) * 16777619 & 0xFFFFFFFF
    return (value ^ value >> 15) * 2654435761 & 0xFFFFFFFF


@cache
def grams_of(key: str) -> list[int]:
    padded = f"^{key}$"
    return [hash_of(padded[i:i + 3]) * GRAMS >> 32 for i in range(len(key))]
