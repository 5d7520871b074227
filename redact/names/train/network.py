"""The model. An encoder squeezes each word into a few numbers, and one hidden layer reads a window of those."""
import numpy as np

from tokens import GRAMS
from vocabulary import Array

REACH, WORD_VALUES, SHAPE_VALUES, INPUTS, HIDDEN = 3, 12, 3, 112, 96  # as in ../model.c
WINDOW = 2 * REACH + 1
ENCODER = 128
DROPOUT = 0.2
OWN_VALUES = 2500  # this many of the commonest words may depart from what their vectors say


def sum_rows(rows: Array, values: Array, count: int) -> Array:
    return np.stack([np.bincount(rows, column, count) for column in values.T], 1).astype(np.float32)


def inputs_of(values: Array, shapes: Array) -> Array:
    """Each token of the window, then what holds for the whole text, then zeros."""
    tokens = np.concatenate([values, shapes[:, :, :SHAPE_VALUES]], 2).reshape(len(values), -1)
    x = np.concatenate([tokens, shapes[:, REACH, SHAPE_VALUES:]], 1)
    return np.pad(x, ((0, 0), (0, INPUTS - x.shape[1])))


class Network:
    def __init__(self, features: Array, seed: int) -> None:
        self.features = features
        self.random = np.random.default_rng(seed)
        shapes = {"encode": (features.shape[1], ENCODER), "squeeze": (ENCODER, WORD_VALUES),
                  "hidden": (INPUTS, HIDDEN), "out": (HIDDEN, 1)}
        self.p: dict[str, Array] = {}
        for name, shape in shapes.items():
            self.p[name] = (self.random.normal(size=shape) / shape[0] ** 0.5).astype(np.float32)
            self.p[name + " bias"] = np.zeros(shape[1], np.float32)
        self.p["own"] = np.zeros((OWN_VALUES, WORD_VALUES), np.float32)
        self.p["grams"] = np.zeros((GRAMS, WORD_VALUES), np.float32)
        self.p["grams bias"] = np.zeros(WORD_VALUES, np.float32)
        self.moments = {name: (np.zeros_like(p), np.zeros_like(p)) for name, p in self.p.items()}

    def layer(self, name: str, x: Array) -> Array:
        y: Array = x @ self.p[name] + self.p[name + " bias"]
        return y

    def encode(self, words: Array, features: Array) -> tuple[Array, Array]:
        inner = np.maximum(self.layer("encode", features), 0)
        values = self.layer("squeeze", inner)
        values[words < OWN_VALUES] += self.p["own"][words[words < OWN_VALUES]]
        return inner, np.tanh(values)

    def gram_values(self) -> Array:
        values: Array = np.clip(self.p["grams"] + self.p["grams bias"], -4, 4)
        return values

    def learn(self, words: Array, grams: Array, shapes: Array, labels: Array, weights: Array, rate: float) -> None:
        """One step. `words` is -1 for each unknown word, and `grams` has a row for each of those, padded with -1."""
        known = words >= 0
        distinct, back = np.unique(words[known], return_inverse=True)
        features = self.features[distinct]
        features[:, -2:] *= self.random.random((len(distinct), 1)) < 0.6  # real names are often on no list
        features[:, :100] += (self.random.random((len(distinct), 100), np.float32) - 0.5) * 0.5
        inner, encoded = self.encode(distinct, features)
        owners, columns = np.nonzero(grams >= 0)
        used, lengths = grams[owners, columns], (grams >= 0).sum(1, keepdims=True)
        spelled = sum_rows(owners, self.gram_values()[used], len(grams)) / lengths
        values = np.empty((*words.shape, WORD_VALUES), np.float32)
        values[known], values[~known] = encoded[back], spelled
        present = (self.random.random((*words.shape, 1)) > 0.06) | (np.arange(WINDOW) == REACH)[:, None]
        x = inputs_of(values * present, shapes)
        hidden = np.maximum(self.layer("hidden", x), 0)
        awake = (self.random.random(hidden.shape, np.float32) > DROPOUT) / np.float32(1 - DROPOUT)
        hidden *= awake
        chance = 0.5 + 0.5 * np.tanh(self.layer("out", hidden) / 2)

        slopes: dict[str, Array] = {}

        def through(name: str, given: Array, slope: Array) -> Array:
            slopes[name], slopes[name + " bias"] = given.T @ slope, slope.sum(0)
            before: Array = slope @ self.p[name].T
            return before

        slope = through("out", hidden, (chance - labels[:, None]) * weights[:, None] / len(words))
        slope = through("hidden", x, slope * awake * (hidden > 0))[:, :WINDOW * (WORD_VALUES + SHAPE_VALUES)]
        slope = slope.reshape(*words.shape, -1)[:, :, :WORD_VALUES] * present
        slopes["grams"] = sum_rows(used, (slope[~known] / lengths)[owners], GRAMS)
        slopes["grams bias"] = slopes["grams"].sum(0)
        slope = sum_rows(back, slope[known], len(distinct)) * (1 - encoded ** 2)
        slopes["own"] = sum_rows(distinct[distinct < OWN_VALUES], slope[distinct < OWN_VALUES], OWN_VALUES)
        through("encode", features, through("squeeze", inner, slope) * (inner > 0))
        self.step(slopes, rate)

    def step(self, slopes: dict[str, Array], rate: float) -> None:
        """AdamW. The tiny constants keep idle rows out of subnormal numbers, which are slow."""
        for name, slope in slopes.items():
            mean, square = self.moments[name]
            mean += 0.1 * (slope - mean + 1e-15)
            square += 0.01 * (slope * slope - square + 1e-20)
            self.p[name] -= rate * (mean / (np.sqrt(square) + 1e-6) + 0.12 * self.p[name])
