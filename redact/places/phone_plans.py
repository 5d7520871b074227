"""Writes phone_plans.inc from libphonenumber's metadata, as Debian's python3-phonenumbers ships it.

    /usr/bin/python3 redact/places/phone_plans.py > redact/places/phone_plans.inc

Each calling code's valid numbers become one acyclic automaton over digits, and all share their common tails.
"""
import functools
import importlib
import random
import re
import textwrap
from typing import Any

phonenumbers: Any = importlib.import_module("phonenumbers")

USES = "fixed_line mobile toll_free premium_rate shared_cost personal_number voip pager uan voicemail".split()
SAMPLES = 400  # of each pattern, to see how its numbers are grouped
ATOM = re.compile(r"\\d|\d|\[[^]]*\]")
REPEAT = re.compile(r"\?|\{(\d+)(?:,(\d+))?\}")

# A set of digit strings: whether it has the empty one, and what may follow each digit. Equal sets have one number.
State = tuple[bool, tuple[int, ...]]
NOTHING, EMPTY = 0, 1
states: list[State] = [(False, (NOTHING,) * 10), (True, (NOTHING,) * 10)]
numbered = {state: number for number, state in enumerate(states)}


def intern(state: State) -> int:
    if state not in numbered:
        numbered[state] = len(states)
        states.append(state)
    return numbered[state]


@functools.cache
def either(a: int, b: int) -> int:
    if NOTHING in (a, b) or a == b:
        return a or b
    return intern((states[a][0] or states[b][0], tuple(map(either, states[a][1], states[b][1]))))


@functools.cache
def then(a: int, b: int) -> int:
    if a == NOTHING:
        return NOTHING
    longer = intern((False, tuple(then(rest, b) for rest in states[a][1])))
    return either(longer, b) if states[a][0] else longer


def parse(pattern: str, at: int = 0) -> tuple[int, int]:
    """The set that a regular expression matches, up to its closing bracket, and where that ends."""
    choices, sequence = NOTHING, EMPTY
    while at < len(pattern) and pattern[at] != ")":
        if pattern[at] == "|":
            choices, sequence, at = either(choices, sequence), EMPTY, at + 1
            continue
        if atom := ATOM.match(pattern, at):
            item = intern((False, tuple(EMPTY if re.match(atom[0], str(d)) else NOTHING for d in range(10))))
            at = atom.end()
        elif pattern.startswith("(?:", at):
            item, at = parse(pattern, at + 3)
        else:
            raise ValueError(f"unknown syntax at {at} in {pattern}")
        least = most = 1
        if repeat := REPEAT.match(pattern, at):
            least, most, at = int(repeat[1] or 0), int(repeat[2] or repeat[1] or 1), repeat.end()
        for count in range(most):
            sequence = then(sequence, item if count < least else either(item, EMPTY))
    return either(choices, sequence), at + 1


def patterns_of(code: int) -> list[int]:
    regions = phonenumbers.COUNTRY_CODE_TO_REGION_CODE[code]
    plans = [phonenumbers.PhoneMetadata.metadata_for_region_or_calling_code(code, region) for region in regions]
    uses = [getattr(plan, use) for plan in plans for use in USES]
    return [parse(use.national_number_pattern)[0] for use in uses if use and use.national_number_pattern]


def sample(state: int, dice: random.Random) -> str:
    digits = ""
    while True:
        ends, rests = states[state]
        onward = [digit for digit in range(10) if rests[digit]]
        if not onward or (ends and dice.random() < 0.4):
            return digits
        digit = dice.choice(onward)
        digits, state = digits + str(digit), rests[digit]


def national_forms(code: int, pattern: int) -> set[tuple[int, int, str]]:
    """How such numbers are written at home: the groups' lengths as hexadecimal digits, and the trunk prefix."""
    forms = set()
    dice = random.Random(code)
    for digits in sorted({sample(pattern, dice) for _ in range(SAMPLES)}):
        zeros = len(digits) - len(digits.lstrip("0"))
        number = phonenumbers.PhoneNumber(code, int(digits), None, zeros > 0, zeros)
        groups = re.findall(r"\d+", phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL))
        dialled = "".join(groups)
        if len(groups) > 1 and dialled.endswith(digits) and len(dialled) - len(digits) <= 2:
            forms.add((int("".join(f"{len(group):x}" for group in groups), 16), code, dialled[:-len(digits)]))
    return forms


def lay_out(state: int, steps: list[str], placed: dict[int, int]) -> int:
    """Appends a state's steps, after those of the states that it leads to, and returns where they start."""
    if state not in placed:
        ends, rests = states[state]
        masks = {rest: sum(1 << d for d in range(10) if rests[d] == rest) for rest in rests if rest} or {NOTHING: 0}
        targets = [lay_out(rest, steps, placed) if rest else 0 for rest in masks]
        placed[state] = len(steps)
        for index, (mask, target) in enumerate(zip(masks.values(), targets)):
            steps.append(f"{{{mask | ends << 10 | (index == len(masks) - 1) << 11},{target}}}")
    return placed[state]


def print_table(declaration: str, rows: list[str]) -> None:
    body = textwrap.fill(" ".join(row + "," for row in rows), 120)
    print(f"\nstatic const {declaration} = {{\n{body}\n}};")


def main() -> None:
    steps: list[str] = []
    placed: dict[int, int] = {}
    lay_out(NOTHING, steps, placed)
    plans, forms = [], set()
    for code in sorted(phonenumbers.COUNTRY_CODE_TO_REGION_CODE):
        patterns = patterns_of(code)
        plans.append(f"[{code}]={lay_out(functools.reduce(either, patterns), steps, placed)}")
        for pattern in dict.fromkeys(patterns):
            forms |= national_forms(code, pattern)
    print(f"/* Made by phone_plans.py from libphonenumber {phonenumbers.__version__}"
          " (The Libphonenumber Authors, Apache-2.0). */")
    print_table("struct step steps[]", steps)
    print_table("uint16_t plans[CALLING_CODES]", plans)
    print_table("struct form forms[]", [f'{{{shape:#x},{code},"{trunk}"}}' for shape, code, trunk in sorted(forms)])


if __name__ == "__main__":
    main()
