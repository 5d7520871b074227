"""Surrogates of checked numbers, judged by python-stdnum and the standard library."""
import base64
import importlib
import ipaddress
import json
import random
import re
import string
import sys

import harness

sys.path.append("/usr/lib/python3/dist-packages")  # Debian's stdnum, whichever Python runs the tests

# The module that judges, the words before the number, and its form: 9 is any digit and A any capital.
NUMBERS = [
    ("us.ssn", "it is", "999-99-9999"), ("us.itin", "ITIN", "{9}99-{7}9-9999"), ("gb.nhs", "NHS", "999 999 9999"),
    ("es.dni", "it is", "99999999A"), ("es.nie", "it is", "{Y}9999999A"), ("nl.bsn", "BSN", "999999999"),
    ("it.codicefiscale", "it is", "AAAAAA99{T}{1}9A999A"), ("fr.nir", "it is", "{2} 99 {04} 99 999 999 99"),
    ("de.idnr", "Steuer-ID", "99999999999"), ("be.nn", "it is", "{8}9.{03}.{1}9-999.99"),
    ("pl.pesel", "PESEL", "99999999999"), ("se.personnummer", "it is", "{8}9{112}9-9999"),
    ("fi.hetu", "it is", "{1}9{05}99-999A"), ("dk.cpr", "CPR", "{1}9{058}9-{1}999"),
    ("pt.nif", "NIF", "999999999"), ("pt.cc", "it is", "99999999 9 {ZZ}9"), ("ie.pps", "it is", "9999999A"),
    ("ie.pps", "it is", "9999999A{A}"), ("my.nric", "it is", "99{071}9-{14}-9999"),
    ("th.pin", "it is", "9-9999-99999-99-9"), ("luhn", "use", "{4}999999999999999"),
    ("luhn", "use", "{37}9999999999999"), ("luhn", "use", "{6759}99999999"), ("luhn", "use", "{62}" + "9" * 17),
    ("iban", "to", "{GB}99 AAAA 9999 9999 9999 99"), ("iban", "to", "{DE}" + "9" * 20),
    ("iban", "to", "{NO}" + "9" * 13), ("iban", "to", "{BE}99 {0011} {2345} {6727}"),
    ("iban", "to", "{ES}99{21000418450200051332}"),
]


def draw(form, dice):
    choices = {"9": string.digits, "A": string.ascii_uppercase}
    return re.sub(r"\{(\w+)\}|[9A]", lambda m: m[1] or dice.choice(choices[m[0]]), form)


def segment(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


class Surrogates(harness.Scratch):
    def redact(self, documents):
        lines = self.understudy("redact", input="".join(json.dumps(d) + "\n" for d in documents)).stdout
        return [json.loads(line) for line in lines.splitlines()]

    def replaced(self, pairs):
        texts = self.redact({"text": f"{cue}: {number}"} for cue, number in pairs)
        return [out["text"].partition(": ")[2] for out in texts]

    def test_checked_numbers_pass_their_checks_and_lose_their_birth_dates(self):
        dice, rows = random.Random(1), []
        for name, cue, form in NUMBERS:
            judge = importlib.import_module("stdnum." + name)
            valid = filter(judge.is_valid, iter(lambda: draw(form, dice), None))
            rows += [(judge, cue, next(valid)) for _ in range(2 if name == "iban" else 20)]
        for (judge, _, real), made in zip(rows, self.replaced([row[1:] for row in rows])):
            with self.subTest(judge=judge.__name__, real=real, made=made):
                self.assertNotEqual(made, real)
                self.assertEqual(len(made), len(real))
                self.assertTrue(judge.is_valid(made))
                if judge.__name__ in ("stdnum.luhn", "stdnum.iban"):
                    self.assertEqual(made[:2], real[:2])
                if hasattr(judge, "get_birth_date"):
                    self.assertNotEqual(judge.get_birth_date(made), judge.get_birth_date(real))
                    self.assertEqual(judge.get_birth_date(made).year, judge.get_birth_date(real).year)

    def test_an_nric_keeps_its_series_and_passes_its_check(self):
        reals = ["S1234567D", "T1234567J", "F1234567N", "G1234567X"]
        for real, made in zip(reals, self.replaced([("it is", real) for real in reals])):
            total = sum(int(d) * w for d, w in zip(made[1:8], (2, 7, 6, 5, 4, 3, 2))) + 4 * (made[0] in "TG")
            letters = "JZIHGFEDCBA" if real[0] in "ST" else "XWUTRQPNMLK"
            self.assertEqual(made[0] + made[8], real[0] + letters[total % 11])
            self.assertNotEqual(made, real)

    def test_addresses_move_to_reserved_ranges(self):
        four, six = self.replaced([("from", "81.2.69.142"), ("from", "2a02:c7f:1234::9e1")])
        self.assertIn(ipaddress.ip_address(four), ipaddress.ip_network("198.18.0.0/15"))
        self.assertIn(ipaddress.ip_address(six), ipaddress.ip_network("2001:db8::/32"))

    def test_a_jwt_parses_and_agrees_with_its_case(self):
        claims = {"name": "Ana Okafor", "email": "ana@corp.test", "exp": 1767225600}
        parts = [segment({"alg": "HS256"}), segment(claims), "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"]
        token = ".".join(parts)
        [out] = self.redact([{"authorization": "Bearer " + token, "cookie": f"a={token}; b=xyz98765",
                              "text": f"got {token}.", "who": "Ana Okafor ana@corp.test"}])
        made = out["authorization"].removeprefix("Bearer ")
        header, payload, signature = made.split(".")
        new = json.loads(base64.urlsafe_b64decode(payload + "=="))
        self.assertEqual((header, new["exp"], len(signature)), (parts[0], claims["exp"], len(parts[2])))
        self.assertEqual(f"{new['name']} {new['email']}", out["who"])
        self.assertEqual((out["text"], out["cookie"].split(";")[0]), (f"got {made}.", "a=" + made))
        for raw in ("Okafor", "xyz98765", parts[1], parts[2][:8]):
            self.assertNotIn(raw, json.dumps(out))

    def test_a_jwts_subject_goes_and_still_names_its_user(self):
        for prefix, user, goes in [("auth0|", "5f7c8ec7c33c", True), ("", "zokafor", True), ("", "42", False)]:
            token = ".".join([segment({"alg": "HS256"}), segment({"sub": prefix + user}), "dBjftJeZ4CVPmB92"])
            [out] = self.redact([{"token": token, "url": "/users/" + user}])
            made = out["url"].removeprefix("/users/")
            self.assertEqual(out["token"].split(".")[1], segment({"sub": prefix + made}))
            self.assertEqual(made != user, goes)


if __name__ == "__main__":
    harness.main()
