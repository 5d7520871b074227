"""Trains the model of names. usage: train.py CORPORA PACKAGES MODEL SAMPLES. Run it through ./dev train-names."""
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from network import REACH, WINDOW, WORD_VALUES, Network, inputs_of
from sentences import NAME, PLAIN, Sentence, Writer, lowered, read_corpus, read_manuals, tidied
from tokens import EDGE, LONGEST_WORD, grams_of, has_capitals, hash_of, is_loose, tokenise
from vocabulary import ORDINARY, SKIP, SKIP_LOWER, Array, Vocabulary

SEED, EPOCHS, BATCH, INVENTED = 1, 7, 768, 120_000
# What a mistake costs on a plain word, a name and another entity. The labels of tweets miss many names.
Costs = tuple[float, ...]
EVEN = (1.0, 1.0, 0.5)
CORPORA = {"restaurant8k": (1.0, 3.0, 0.5), "wnut17": (0.5, 3.5, 0.1), "btc": (0.4, 2.5, 0.1)}
UNIT, GRAM_UNIT, WEIGHT_UNIT = 124, 31, 1024  # what 1.0 is, as an integer


class Examples:
    """The tokens of many sentences end to end, and the places of those that the model is asked about."""

    def __init__(self, v: Vocabulary, sentences: Iterable[tuple[Sentence, Costs]]) -> None:
        keys = {EDGE: 0}
        edge = [(0, 0, 0, 0, 0, 0, PLAIN, 0.0)] * REACH
        rows = list(edge)
        for sentence, costs in sentences:
            text = "".join(piece for piece, _ in sentence)
            labels = b"".join(bytes([label]) * len(piece) for piece, label in sentence)
            cased, loose = int(has_capitals(text)), int(is_loose(text))
            rows += [(keys.setdefault(t.key, len(keys)), t.capital, t.inner, t.joined, cased, loose,
                      labels[t.start], costs[labels[t.start]]) for t in tokenise(text)] + edge
        table = np.array(rows, np.float32)
        self.keys, self.shapes = table[:, 0].astype(int), table[:, 1:6]
        self.labels, self.weights = table[:, 6], table[:, 7]
        self.words = np.array([v.index.get(key, -1) for key in keys])[self.keys]
        self.grams = np.array([(grams_of(key) + [-1] * LONGEST_WORD)[:LONGEST_WORD] for key in keys])
        self.is_word = np.array([key.isalpha() for key in keys])[self.keys]
        self.flags = np.where(self.words >= 0, v.flags[self.words], 0)
        self.asked = np.flatnonzero(self.is_word & (self.flags & np.where(table[:, 1], SKIP, SKIP_LOWER) == 0))


def windows(places: Array) -> Array:
    around: Array = places[:, None] + np.arange(WINDOW) - REACH
    return around


def fit(v: Vocabulary, e: Examples) -> Network:
    network = Network(v.features(), SEED)
    # Names are often words that we have never seen, so some that we have are shown by their spelling alone.
    rare = (v.rank[e.words] > 20_000) | (v.rank[e.words] < 0)
    forget = e.is_word * np.where(e.labels == NAME, 0.15 * (e.flags & ORDINARY == 0), 0.1 * rare)
    for epoch in range(EPOCHS):
        words = np.where(network.random.random(len(forget)) < forget, -1, e.words)
        order = network.random.permutation(e.asked)
        for at in range(0, len(order), BATCH):
            places = order[at:at + BATCH]
            around = windows(places)
            network.learn(words[around], e.grams[e.keys[around][words[around] < 0]], e.shapes[around],
                          e.labels[places] == NAME, e.weights[places],
                          0.005 * (1 - (epoch + at / len(order)) / EPOCHS))
    return network


class Model:
    """The network in integers, as ../model.c runs it."""

    def __init__(self, v: Vocabulary, network: Network) -> None:
        def whole(x: Array, unit: int, kind: str) -> Array:
            rounded: Array = np.rint(x * unit).astype(kind)
            return rounded

        p = network.p
        self.values = whole(network.encode(np.arange(len(v.words)), network.features)[1], UNIT, "i1")
        self.grams = whole(network.gram_values(), GRAM_UNIT, "i1")
        self.hidden = whole(p["hidden"].T, WEIGHT_UNIT, "<i2")
        self.bias = whole(p["hidden bias"], UNIT * WEIGHT_UNIT, "<i4")
        self.out = whole(p["out"][:, 0], WEIGHT_UNIT, "<i4")
        self.out_bias = whole(p["out bias"], 100, "<i4")

    def scores(self, e: Examples) -> Array:
        """Log odds in hundredths, for each token asked about."""
        used = e.grams >= 0
        sums = (self.grams[e.grams].astype(int) * used[:, :, None]).sum(1) * (UNIT // GRAM_UNIT)
        spelled = np.trunc(sums / used.sum(1, keepdims=True))
        values = np.where(e.words[:, None] >= 0, self.values[e.words], spelled[e.keys])
        x = inputs_of(values[windows(e.asked)], e.shapes[windows(e.asked)] * UNIT)
        total = np.maximum(x @ self.hidden.T + self.bias, 0) @ self.out
        scores: Array = np.trunc(total * 100 / (UNIT * WEIGHT_UNIT ** 2)).astype(int) + self.out_bias
        return scores

    def write(self, v: Vocabulary, path: Path) -> None:
        hashes, rows = np.unique([hash_of(word) for word in v.words], return_index=True)  # the commoner word wins
        entries = np.zeros(len(rows), [("check", "<u2"), ("flags", "<u2"), ("values", "i1", WORD_VALUES)])
        entries["check"], entries["flags"], entries["values"] = hashes & 0xFFFF, v.flags[rows], self.values[rows]
        buckets = np.searchsorted(hashes >> 16, np.arange((1 << 16) + 1)).astype("<u4")
        parts = [self.hidden, self.bias, self.out, self.out_bias, self.grams, buckets, entries]
        path.write_bytes(b"".join(part.tobytes() for part in parts))


def report(title: str, model: Model, e: Examples) -> None:
    """By word, before names are completed. A guide to the thresholds in ../prose.c."""
    scores, labels = model.scores(e), e.labels[e.asked]
    names, plain = ((e.is_word & (e.labels == label)).sum() for label in (NAME, PLAIN))
    print(f"{title:20}", *(f"{bar}: {(scores[labels == NAME] >= bar).sum() / names:.3f}/"
                           f"{1 - (scores[labels == PLAIN] >= bar).sum() / plain:.4f}" for bar in (-200, -100, 0, 100)))


def write_samples(v: Vocabulary, model: Model, writer: Writer, path: Path) -> None:
    """Lines of a text, a tab, and the scores that C must give it too."""
    texts = ["".join(piece for piece, _ in writer.invent()).replace("\n", " ") for _ in range(60)] + v.own["samples"]
    path.write_text("".join(
        f"{text}\t{' '.join(map(str, model.scores(e)))}\n"
        for text in texts if len((e := Examples(v, [([(text, PLAIN)], EVEN)])).asked)))


def main(corpora: Path, packages: Path, model_path: Path, samples_path: Path) -> None:
    v = Vocabulary(packages.resolve())
    writer = Writer(v, SEED)
    training: list[tuple[Sentence, Costs]] = [(writer.invent(), EVEN) for _ in range(INVENTED)]
    training += [(sentence, EVEN) for sentence in read_manuals(v)]
    held_out = {}
    for name, costs in CORPORA.items():
        halved = tuple(cost / 2 for cost in costs)
        sentences = list(read_corpus(corpora / f"{name}.jsonl.gz"))
        held_out[name] = sentences[::10]
        for sentence in (s for i, s in enumerate(sentences) if i % 10):
            training += [(sentence, costs), (lowered(sentence), halved)]
            if (tidy := tidied(sentence)) != sentence:
                training.append((writer.vary(tidy), (0.5, 0.5, 0.5)))
            if any(label == NAME for _, label in sentence):
                training += [(writer.vary(sentence), halved) for _ in range(2)]
    model = Model(v, fit(v, Examples(v, training)))
    model.write(v, model_path)
    write_samples(v, model, writer, samples_path)
    print("held out, as threshold: recall/kept")
    for name, sentences in held_out.items():
        report(name, model, Examples(v, ((s, EVEN) for s in sentences)))
        report(f"{name}, lower", model, Examples(v, ((lowered(s), EVEN) for s in sentences)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
