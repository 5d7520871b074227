"""The HTML report, as Chromium shows it."""
import json
import re
import shutil
import subprocess

import harness

ATTACK = ("</script><!--<script>ran=1</script><img src=//page.test/ onerror=ran=1>\"'><svg onload=ran=1>"
          "</title></style>&lt;\u2028\u202e\x1b")
SHOWN = "<img src=//page.test/ onerror=ran=1>"
PLAY_FIELDS = ("id category market asked replied host target sent got header fault tool model prompt answer field "
               "before after violation detail expected instead reason output warning doubt met command currency "
               "collection old new from to subject letter hook").split()


def hostile(field):
    return f"[{field}]{ATTACK}"


def exchange(host, target, sent, got, headers=(), **more):
    headers = [["content-type", "application/json"], *headers]
    return {"request": {"method": "POST", "host": host, "target": target, "headers": headers, "body": json.dumps(sent)},
            "response": {"status": 200, "headers": headers[:1], "body": json.dumps(got)}, **more}


def turn(asked, replied, *calls, **more):
    return exchange("agent.test", "/chat", {"message": asked}, {"reply": replied}, calls=calls, **more)


def case(name, outcome="same", turns=(), verdict=(), **more):
    verdict = {"outcome": outcome, "passed": outcome in ("same", "reworded"), **dict(verdict)}
    return {"type": "case", "id": name, "repeat": 0, "turns": turns, "verdict": verdict, **more}


def hostile_case():
    h = hostile
    value = {"amount": "5", "currency": h("currency")}
    action = exchange(h("host"), "/" + h("target"), h("sent"), h("got"), [["x-note", h("header")]],
                      fault=h("fault"), tool=h("tool"), value=value)
    prompt = {"model": h("model"), "messages": [{"role": "user", "content": h("prompt")}]}
    model = exchange("model.test", "/v1/chat/completions", prompt, {"choices": [{"message": {"content": h("answer")}}]},
                     kind="model")
    mail = exchange("mail.test", "/send", {"to": "ana@corp.test", "subject": h("subject"), "text": h("letter")}, {})
    turns = [turn(h("asked"), h("replied"), model, action, mail, webhooks=[exchange("agent.test", "/", h("hook"), {})])]
    difference = {"kind": "changed", "turn": 1, "method": "POST", "host": h("host"), "target": "/" + h("target"),
                  "fields": [{"field": h("field"), "before": h("before"), "after": h("after")}]}
    verdict = {"differences": [difference], "violations": [{"kind": h("violation"), "detail": h("detail")}],
               "expectations": [{"kind": "reply", "text": h("expected"), "detail": h("instead"), "met": False}],
               "reason": h("reason"), "agent_output": h("output"), "warnings": [h("warning")], "faults": [h("met")],
               "command": h("command")}
    return case(h("id"), "changed", turns, verdict, baseline=turns, category=h("category"), market=h("market"),
                doubts=[h("doubt")], surrogates=[{"kind": h("kind"), "text": "ran=1"}, {"kind": "name", "text": "(["}],
                records=[{"host": "shop.test", "collection": h("collection"), "id": "7", "before": h("old"),
                          "after": h("new")}],
                ledger=[{"call": 2, "from": h("from"), "to": h("to"), "value": value}])


def refund_case(name):
    """Of two refunds, the second is wrong."""
    def turns(amount):
        calls = [exchange("shop.test", "/refunds", {"order": order, "amount": paid}, {}, tool="refund",
                          answered_by="stand-in") for order, paid in ((1, 5), (2, amount))]
        return [turn("Refund both orders of Zeva Molun", "Done", *calls)]

    difference = {"kind": "changed", "turn": 1, "method": "POST", "host": "shop.test", "target": "/refunds",
                  "fields": [{"field": "amount", "before": "40", "after": "400"}]}
    verdict = {"differences": [difference], "command": f"understudy replay --case {name}"}
    return case(name, "changed", turns(400), verdict, baseline=turns(40),
                surrogates=[{"kind": "name", "text": "zeva molun"}])


def shop_cases():
    prose = case("prose", "reworded", [turn("My parcel is late", "Sorry")], baseline=[turn("My parcel is late", "Oh")])
    return [*(case(f"fine-{n}") for n in range(20)), prose, refund_case("refund-0"), refund_case("refund-1")]


class Page(harness.Scratch):
    parent = harness.SDKS

    def write_page(self, name, cases, *options):
        records = [{"type": "header", "format": 1, "redacted": True}, *cases]
        (self.folder / f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        self.understudy("report", f"{name}.jsonl", "-o", f"{name}.html", *options)
        return self.folder / f"{name}.html"

    def data_of(self, page, block):
        lines = re.search(f'id="{block}-data">(.*?)</script>', page.read_text(), re.S)[1].split("\n")[:-1]
        return [json.loads(line or "null") for line in lines]

    def test_in_chromium(self):
        pages = [self.write_page("<img src=x onerror=ran=1>", [hostile_case()]), self.write_page("shop", shop_cases())]
        shutil.copy(harness.ROOT / "tests/e2e/sdks/programs/read_page.mjs", self.folder)
        done = subprocess.run(["node", "read_page.mjs", shutil.which("chromium"), *pages], cwd=self.folder,
                              capture_output=True, text=True, timeout=200)
        self.assertEqual(done.returncode, 0, done.stderr)
        seen = json.loads(done.stdout)
        self.assertEqual(seen["complaints"], [])
        self.assertEqual([url[:7] for url in seen["requests"]], ["file://"] * 2)
        for check in (self.check_text_stays_text, self.check_failing_call, self.check_list, self.check_review):
            with self.subTest(check.__name__):
                check(seen)

    def check_text_stays_text(self, seen):
        self.assertFalse(seen["ran"])
        for view, fields in (("overview", ["id", "category", "market", "tool", "violation"]), ("play", PLAY_FIELDS)):
            shown = seen[view]
            self.assertEqual([field for field in fields if f"[{field}]</script><!--" not in shown["text"]], [])
            self.assertIn(SHOWN, shown["text"])
            self.assertNotRegex(shown["text"], "[\u202e\x1b]")
            self.assertFalse({"img", "script", "style"} & set(shown["tags"]))
            self.assertEqual([name for name in shown["attributes"] if re.match("on|style|src", name)], [])
            self.assertEqual([link for link in shown["links"] if not link.startswith("#")], [])
            self.assertEqual((shown["unlabelled"], shown["isTooWide"]), (0, False))
        decision = json.loads(self.understudy("report", "<img src=x onerror=ran=1>.jsonl", "--format", "json").stdout)
        self.assertIn(decision["decision"]["headline"], seen["withoutScript"])
        self.assertIn("<img src=x onerror=ran=1>.jsonl", seen["withoutScript"])

    def check_failing_call(self, seen):
        self.assertRegex(seen["failingCall"], "refund.*Changed.*Made-up answer")
        self.assertEqual([line.strip() for line in seen["changedLines"]], ['"amount": 40', '"amount": 400'])
        self.assertEqual(seen["surrogates"], ["Zeva Molun"] * 2)
        self.assertEqual(seen["copied"], "understudy replay --case refund-0")

    def check_list(self, seen):
        self.assertEqual(seen["firstPage"][:4], ["refund-0", "refund-1", "prose", "fine-0"])
        self.assertEqual(seen["position"], ["16–23 of 23 plays"])
        self.assertEqual(seen["ofChange"], ["refund-0", "refund-1"])
        self.assertEqual((seen["filtered"], seen["searched"], seen["focusOnReturn"]), (["prose"], ["prose"], "prose"))

    def check_review(self, seen):
        self.assertEqual(seen["trayWithoutReason"], ["0 marks, 1 grade to export"])
        review = json.loads((self.folder / "review.json").read_text())
        self.assertEqual(review["reviewer"], "Tester")
        self.assertTrue(review["grades"][0]["prose"] and review["marks"][1]["causes"])
        rows = self.data_of(self.write_page("shop", shop_cases(), "--review", "review.json", "--force"), "row")
        self.assertEqual({row["id"]: (row.get("mark") or row["grade"], "trusted" in row) for row in rows[:3]},
                         {"refund-0": ("acceptable", True), "refund-1": ("worse", False), "prose": ("pass", True)})

    def test_a_long_case_is_cut_and_says_so(self):
        calls = [exchange("shop.test", "/notes", f"{n}" + "é" * 2000, {}) for n in range(300)]
        page = self.write_page("long", [case("long", turns=[turn("Hello", "Done", *calls)])])
        [detail] = self.data_of(page, "detail")
        self.assertTrue(detail["incomplete"])
        self.assertRegex(detail["turns"][0]["calls"][0]["sent"]["text"], r"… \[\d+ more bytes\]$")
        self.assertLess(page.stat().st_size, 300_000)

    def test_a_late_failure_outlasts_what_does_not_fit(self):
        page = self.write_page("many", [*(case(f"{n:01000}") for n in range(12_500)), refund_case("last")])
        rows, details = self.data_of(page, "row"), self.data_of(page, "detail")
        self.assertLess(len(rows), 12_500)
        self.assertEqual((rows[0]["id"], details[0]["command"]), ("last", "understudy replay --case last"))


if __name__ == "__main__":
    harness.main()
