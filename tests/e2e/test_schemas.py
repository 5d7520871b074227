"""The validator agrees with python3-jsonschema on seeded random schemas and values."""
import json
import os
import random
from decimal import Decimal

import jsonschema

import harness
from recordings import listed_tools, tool_call, write_cases

NAMES = ["a", "b", "ab", "é"]
NUMBERS = [0, 1, 2, 3, -1, 10, 0.5, 0.1, 0.3, -2.5, 1e21, 2**53 + 1]
TEXTS = ["", "a", "ab", "b1", "é", "😀😀", "1"]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
SCHEMAS = int(os.environ.get("SCHEMAS", 250))
VALUES_EACH = 8


def value(rng, depth=2):
    kind = rng.randrange(7 if depth else 3)
    if kind < 3:
        return rng.choice([[None, True, False], NUMBERS, TEXTS][kind])
    if kind < 5:
        return [value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return {name: value(rng, depth - 1) for name in rng.sample(NAMES, rng.randrange(4))}


def constant(rng):
    """Without 0 and 1, which the peer takes for false and true inside an enum."""
    return rng.choice([None, 2, 0.5, "a", "é", [], [2], {}, {"a": "a"}])


def schema(rng, depth, refers=True):
    if rng.random() < 0.05:
        return rng.random() < 0.6

    def same():
        return schema(rng, depth - 1, refers)

    def child():
        return {"$ref": "#/$defs/shared"} if rng.random() < 0.1 else schema(rng, depth - 1)

    def some(make):
        return [make() for _ in range(rng.randint(1, 3))]

    def names():
        return rng.sample(NAMES, rng.randint(1, 2))

    makers = {
        "type": lambda: rng.choice([rng.choice(TYPES), rng.sample(TYPES, 3)]),
        "const": lambda: constant(rng),
        "enum": lambda: some(lambda: constant(rng)),
        "multipleOf": lambda: rng.choice([2, 0.1, 0.25, 1.5]),
        "pattern": lambda: rng.choice(["^a", "[0-9]", "^.$", "b|é"]),
        "uniqueItems": lambda: True,
        "required": names,
        "dependentRequired": lambda: {rng.choice(NAMES): names()},
        **dict.fromkeys(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], lambda: rng.choice(NUMBERS)),
        **{side + size: lambda: rng.randrange(3)
           for side in ("min", "max") for size in ("Length", "Items", "Properties")},
    }
    nesting = {
        **dict.fromkeys(["allOf", "anyOf", "oneOf"], lambda: some(same)),
        **dict.fromkeys(["not", "if"], same),
        **dict.fromkeys(["items", "contains", "additionalProperties", "propertyNames"], child),
        "prefixItems": lambda: some(child),
        "properties": lambda: {name: child() for name in names()},
        "patternProperties": lambda: {rng.choice(["^a", "b$"]): child()},
        "dependentSchemas": lambda: {rng.choice(NAMES): same()},
        **({"$ref": lambda: "#/$defs/shared"} if refers else {}),
    }
    pools = [makers, nesting, nesting] if depth else [makers]
    made = {}
    for pool in (rng.choice(pools) for _ in range(rng.randint(1, 3))):
        keyword = rng.choice(list(pool))
        made[keyword] = pool[keyword]()
    if "if" in made:
        made.update({"then": same(), "else": same()})
    if "contains" in made:
        made[rng.choice(["minContains", "maxContains"])] = rng.randrange(3)
    return made


def exact(tree):
    return json.loads(json.dumps(tree), parse_float=lambda text: int(n) if (n := Decimal(text)) % 1 == 0 else n)


class Schemas(harness.Scratch):
    def test_agrees_with_a_peer(self):
        rng = random.Random(int(os.environ.get("SEED", 1)))
        tools, calls, expected = [], [], {}
        for _ in range(SCHEMAS):
            # Negated twice, so that any misfit is one finding, and no field is undocumented.
            whole = {"not": {"not": schema(rng, 3)}, "$defs": {"shared": schema(rng, 2, refers=False)}}
            peer = jsonschema.Draft202012Validator(exact(whole))
            for _ in range(VALUES_EACH):
                name, arguments = f"t{len(tools)}", value(rng)
                tools.append({"name": name, "inputSchema": whole})
                calls.append(tool_call(name, arguments, {"content": []}))
                expected[f"tool {name}"] = (peer.is_valid(exact(arguments)), whole, arguments)
        write_cases(self.folder / "cases.jsonl", {"c": [listed_tools(tools), *calls]}, redacted=False)
        report = json.loads(self.understudy("drift", "cases.jsonl", "--format", "json", status=1).stdout)
        refused = {finding["operation"] for finding in report["findings"]}
        self.assertEqual(report["checked"], len(calls))
        self.assertTrue(0.2 < len(refused) / len(calls) < 0.8)
        disagreements = [json.dumps(row) for name, row in expected.items() if row[0] == (name in refused)]
        self.assertEqual(sorted(disagreements, key=len)[:3], [])


if __name__ == "__main__":
    harness.main()
