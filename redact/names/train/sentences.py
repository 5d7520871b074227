"""Labelled text to learn from: the corpora, variations of them, and sentences made from templates.txt."""
import gzip
import json
import random
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from tokens import fold, is_latin
from vocabulary import FAMILY, GIVEN, HERE, ORDINARY, Vocabulary, read_sections

PLAIN, NAME, OTHER = range(3)  # OTHER is a place, a company or the like
MANUALS = Path("/usr/share/doc/python3/html/_sources")
Sentence = list[tuple[str, int]]


def read_corpus(path: Path) -> Iterator[Sentence]:
    for line in gzip.decompress(path.read_bytes()).splitlines():
        record = json.loads(line)
        text, at, pieces = record["text"], 0, []
        spans = [(s[0], s[1], NAME) for s in record["personal"]] + [(s[0], s[1], OTHER) for s in record["ignore"]]
        for start, end, label in sorted(spans):
            if start >= at:
                pieces += [(text[at:start], PLAIN), (text[start:end], label)]
                at = end
        yield pieces + [(text[at:], PLAIN)]


def read_manuals(v: Vocabulary) -> Iterator[Sentence]:
    """Technical prose and code, as text without names. Whatever might hold one is left out."""
    names = set(v.where((v.flags & (GIVEN | FAMILY) > 0) & (v.flags & ORDINARY == 0)))
    paths = sorted(path for part in ("library", "howto", "using") for path in (MANUALS / part).glob("*.txt"))
    for paragraph in [p for path in paths for p in path.read_text().split("\n\n")][::4]:
        text = " ".join(re.sub(r":[\w:]+:(?=`)|[`~]|[-=^]{3,}|^ *\.\. .*", "", paragraph).split())
        if 20 < len(text) < 500 and names.isdisjoint(map(fold, re.findall(r"\w+", text))):
            yield [(text, PLAIN)]


def tidied(sentence: Sentence) -> Sentence:
    """A tweet as if it were ordinary writing."""
    return [(re.sub(r" (?=[,.!?:;)]|'s)|(?:RT )?[@#]\w+ ?|http\S+", "", text), label) for text, label in sentence]


def lowered(sentence: Sentence) -> Sentence:
    return [(text.lower(), label) for text, label in sentence]


class Writer:
    def __init__(self, v: Vocabulary, seed: int) -> None:
        self.random = random.Random(seed)
        self.templates = read_sections(HERE / "templates.txt")
        self.languages = [line.split() * 30 + v.near(line.split(), 1200) for line in v.own["languages"]]
        self.locales = {kind: [names for locale in v.locales.values()
                               if len(names := [n for n in locale[kind] if is_latin(fold(n))]) > 40]
                        for kind in ("given", "family")}
        common, known = v.member["common"], v.rank >= 0
        unlisted = ~common & ~v.member["given"] & ~v.member["family"]
        words = common & known & (v.classes[:, 3] > 0.7)
        self.pools = {
            **v.own, **{kind: [x for x in v.listed(kind) if is_latin(fold(x))] for kind in ("place", "company")},
            **{kind: v.locales["en"][kind] + [x for x in v.own.get(kind, []) if x.isascii()]
               for kind in ("given", "family", "thing", "title", "job")},
            "like given": v.where(~common & (v.classes[:, 0] > 0.6)),
            "like family": v.where(~common & (v.classes[:, 1] > 0.6)),
            "like place": v.where(unlisted & (v.classes[:, 2] > 0.7) & (v.rank < 60_000)),
            "like company": v.near([c for c in v.own["company"] if " " not in c], 1500),
            "word": v.where(words & (v.rank < 12_000)), "rare": v.where(words),
            "city": v.locales["en"]["place"] + v.own["place"] * 4, "brand": v.own["company"],
        }
        self.slots: dict[str, Callable[[], str]] = {
            "name": self.name, "full": self.full_name, "given": lambda: self.part("given"),
            "family": lambda: self.part("family"), "typo": self.typo, "foreign": self.foreign,
            "place": lambda: self.pick(self.random.choice(["place", "city", "city", "like place"]), True),
            "company": lambda: self.pick(self.random.choice(["company", "brand", "brand", "like company"]), True),
            "Word": lambda: self.pick(self.random.choice(["word", "word", "rare"]), True),
            "product": self.product,
            "n": lambda: str(self.random.randrange(1, 500)),
            "initial": lambda: self.random.choice("ABCDEFGHIJKLMNOPRSTVW"),
        }

    def pick(self, pool: str, capital: bool = False) -> str:
        word = self.random.choice(self.pools[pool])
        return word.title() if capital and word.islower() else word

    def part(self, kind: str) -> str:
        luck = self.random.random()
        if luck < 0.03 and kind == "given":
            return self.pick("namesake")
        if luck < 0.3:
            return self.pick(kind)
        if luck < 0.55:
            return self.pick(f"like {kind}", True)
        return self.random.choice(self.random.choice(self.locales[kind]))

    def full_name(self) -> str:
        given, family = self.part("given"), self.part("family")
        if self.random.random() < 0.04:  # many family names are also words
            family = self.pick("rare", True)
        middle = self.random.choices(
            ["", self.slots["initial"]() + self.random.choice([". ", " "]), self.part("given") + " ",
             self.part("family") + "-", self.pick("particle") + " "], [80, 10, 4, 3, 3])[0]
        return f"{given} {middle}{family}"

    def name(self) -> str:
        return self.slots[self.random.choices(["full", "given", "family"], [55, 37, 8])[0]]()

    def product(self) -> str:
        first, second = self.pick("word", True), self.pick("word", True)
        return self.random.choice([first + second, first[:4] + second[:3], first[:4].upper(), first[:3].upper(),
                                   first + second.lower(), first[:5] + self.pick("suffix"), self.pick("brand"),
                                   self.pick("brand"), self.pick("jargon", True), self.pick("rare", True)])

    def typo(self) -> str:
        word = self.pick("word")
        at = self.random.randrange(1, len(word))
        return word[:at] + self.random.choice(["", word[at] * 2, "e"]) + word[at + 1:]

    def foreign(self) -> str:
        words = self.random.choices(self.language, k=self.random.randint(2, 6))
        return " ".join(w.capitalize() if self.random.random() < 0.1 else w for w in words)

    def either(self, match: re.Match[str]) -> str:
        return str(self.random.choice(match[1].split("|")))

    def fill(self, template: str) -> Sentence:
        """ "<a|b>" is either; "{slot}" is from a maker, a section of the templates, or a list of words."""
        count = 1
        while count:
            template, count = re.subn(r"<([^<>]*\|[^<>]*)>", self.either, template)
        sentence: Sentence = []
        for i, piece in enumerate(re.split(r"\{(\w+)\}", template)):
            if i % 2 == 0:
                sentence.append((piece.replace("\\n", "\n"), PLAIN))
            elif piece in self.templates:
                sentence += self.fill(self.random.choice(self.templates[piece]))
            else:
                label = NAME if piece in ("name", "full", "given", "family") else PLAIN
                sentence.append((self.slots[piece]() if piece in self.slots else self.pick(piece), label))
        return sentence

    def recase(self, sentence: Sentence) -> Sentence:
        luck = self.random.random()
        if luck < 0.22:
            return lowered(sentence)
        if luck < 0.26:
            return [(text.lower() if label == NAME else text, label) for text, label in sentence]
        if luck < 0.28:
            return [(text.upper() if label == NAME or luck < 0.27 else text, label) for text, label in sentence]
        return sentence

    def invent(self) -> Sentence:
        self.language = self.random.choice(self.languages)
        return self.recase(self.fill(self.random.choice(self.templates["text"])))

    def vary(self, sentence: Sentence) -> Sentence:
        """The same sentence about other people."""
        return self.recase([(text if label != NAME else self.full_name() if " " in text else
                             self.part(self.random.choice(["given", "given", "family"])), label)
                            for text, label in sentence])
