"""understudy report: its inputs and outputs, and the text, Markdown and JUnit formats."""
import json
import re
import shutil
import subprocess
import unicodedata
import xml.etree.ElementTree as ElementTree
from datetime import datetime, timedelta, timezone
from html.parser import HTMLParser

import harness
from recordings import post, task

FORMATS = ["text", "json", "html", "junit", "markdown"]
HOSTILE = ["\x1b[2J\x1b]0;x\x07\0\r\n\u202e\x85\ufffe\uffff", "]]><b a=\"'>&amp;</details><!--", "a|b\\|c\\\\| d",
           "[x](http://evil.test) ![x](//evil.test/i)", "@octocat #12 GH-12 :tada: a@evil.test", "` ``<i>` `a``b`<i>",
           "www.evil.test (https://evil.test)", "**b** _i_ ~~s~~ $x$ [^1] \\", "1. # > - [ ] x", "-n'; touch pwned; '"]


def play(id_, outcome="same", turns=(), repeat=0, verdict=None, **more):
    return {"type": "case", "id": id_, "turns": list(turns), "repeat": repeat, **more,
            "verdict": {"outcome": outcome, "passed": outcome in ("same", "reworded"), "differences": [],
                        "violations": [], **(verdict or {})}}


def refund(id_, field="amount", after="400", tool="refund", verdict=None, **more):
    """A play whose one action differs from production's in one field."""
    def turn(amount):
        return task("go", "done", {**post("https://shop.test/refunds", {"amount": amount}, {}), "tool": tool,
                                   "value": {"amount": f"{amount}.00", "currency": "GBP"}})

    difference = {"kind": "changed", "turn": 1, "method": "POST", "host": "shop.test", "target": "/refunds",
                  "fields": [{"field": field, "before": "40", "after": after}]}
    return play(id_, "changed", [turn(400)], baseline=[turn(40)],
                verdict={"differences": [difference], **(verdict or {})}, **more)


def hostile_play(text):
    return refund(text, text, json.dumps(text), text, category=text, market=text, verdict={
        "violations": [{"kind": text, "detail": text}], "reason": text, "command": text})


class Rendered(HTMLParser):
    """What GitHub's own parser makes of Markdown."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.open, self.prose, self.code = set(), [], "", []
        extensions = [word for name in "table autolink strikethrough tasklist footnotes".split()
                      for word in ("-e", name)]
        self.html = subprocess.run(["cmark-gfm", "--unsafe", *extensions], input=markdown, text=True, check=True,
                                   capture_output=True).stdout
        self.feed(self.html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_comment(self, data):
        self.tags.add("comment")

    def handle_data(self, data):
        if "code" in self.open:
            self.code.append(data)
        else:
            self.prose += data


class Reporting(harness.Scratch):
    def write(self, plays, name="run.jsonl", redacted=True):
        records = [{"type": "header", "format": 1, "redacted": redacted}, *plays]
        (self.folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
        return name

    def report(self, *args, **options):
        return self.understudy("report", *args, **options).stdout

    def refusal(self, *args):
        done = self.understudy("report", *args, status=2)
        self.assertEqual(done.stdout, "")
        return done.stderr

    def junit(self, *args, **options):
        """The test cases by name, once each count is seen to be right."""
        root = ElementTree.fromstring(self.report(*args, "--format", "junit", text=False, **options))
        for element in [root, *root]:
            self.assertEqual([int(element.get(name)) for name in ("tests", "failures", "errors")],
                             [len(list(element.iter(tag))) for tag in ("testcase", "failure", "error")])
        return {case.get("name"): case for case in root.iter("testcase")}


class Inputs(Reporting):
    def test_the_required_fields_are_enough_for_every_format(self):
        run = self.write([play("a"), play("b", "changed", verdict={"differences": [{"kind": "extra"}]}),
                          play("c", "error", verdict={"violations": [{"kind": "budget"}]})])
        for name in FORMATS:
            done = self.understudy("report", run, "--format", name)
            self.assertIn("unsealed", done.stdout)
            self.assertEqual("run.jsonl is unsealed" in done.stderr, name != "text")

    def test_a_run_counts_once_however_it_is_named(self):
        (self.folder / "runs").mkdir()
        run = self.write([play("a")], "runs/1.jsonl")
        self.write([play("b")], "runs/2.jsonl")
        shutil.copy(self.folder / run, self.folder / "copy.jsonl")
        piped = (self.folder / self.write([play("c")])).read_text()
        text = self.report("runs", run, f"./{run}", "copy.jsonl", "-", "-", input=piped)
        self.assertIn("\n3 cases: 3 same\n", text)
        self.assertIn("copy.jsonl is a copy", text)

    def test_what_is_no_run_is_refused_with_the_fix(self):
        self.assertIn("no run was named", self.refusal())
        self.assertIn("absent.jsonl", self.refusal("absent.jsonl"))
        empty = self.write([], "empty.jsonl")
        self.assertIn("no case", self.refusal(empty))
        self.assertIn("baseline holds no case", self.refusal(self.write([play("a")]), "--baseline", empty))
        fixture = self.write([{"type": "case", "id": "a", "turns": []}])
        self.assertIn("understudy replay", self.refusal(fixture, "-o", "report.xml"))
        self.assertFalse((self.folder / "report.xml").exists())

    def test_a_damaged_run_is_reported_on_and_never_looks_fine(self):
        run = self.write([play("a"), {"type": "case", "id": 7, "turns": 7}, play("b")])
        text = self.report(run, status=2)
        self.assertIn("run.jsonl is damaged", text.splitlines()[1])
        self.assertIn("2 cases", text)
        self.assertIn("**Warning:**", self.report(run, "--format", "markdown", status=2))
        self.assertIsNotNone(self.junit(run, status=2)["every case can be read"].find("error"))
        self.report(run, "--gate", "offline", status=1)

    def test_unredacted_text_needs_allow_raw(self):
        run = self.write([refund("a", "mia_li", '"mia_li"', verdict={
            "reason": "mia_li", "command": "mia_li", "violations": [{"kind": "budget", "detail": "mia_li"}]})],
            redacted=False)
        for name in FORMATS:
            done = self.understudy("report", run, "--format", name)
            self.assertNotIn("mia_li", done.stdout + done.stderr)
            self.assertIn("--allow-raw", done.stdout + done.stderr)
        self.assertIn("100% of 1 case; at most 100%: budget (1)", self.report(run))
        self.assertIn("mia_li", self.report(run, "--allow-raw"))
        self.assertIn("--allow-raw", self.refusal(run, "--gate", "limited"))

    def test_since_takes_a_duration_or_a_date(self):
        def days_ago(days):
            return (datetime.now(timezone.utc) - timedelta(days)).isoformat()

        def played(days):
            turn = task("go", "done")
            turn["request"]["started"] = days_ago(days)
            return play(f"c{days}", turns=[turn])

        run = self.write([played(2), played(20), play("undated")])
        for since in "7d", days_ago(7)[:10], days_ago(7):
            self.assertRegex(self.report(run, "--since", since), r"(?s)\n1 case since .*Left out +2 plays")
        self.assertIn("widen --since", self.refusal(run, "--since", "1h"))
        for since in "7", "last week", "2026-13-01", "2026-01-01x":
            self.assertIn("a duration or a date", self.refusal(run, "--since", since))
        # Under a recorded clock, only the run knows when its cases were played.
        self.write([{"type": "provenance", "written": days_ago(1)}, played(20)])
        self.assertIn("\n1 case since", self.report(run, "--since", "7d"))

    def test_an_output_file_is_private_and_replaced_only_by_force(self):
        run = self.write([refund("a")])
        for name, start in ("r.JSON", "{"), ("r.xml", "<?xml"), ("r.md", "## "):
            printed = self.report(run, "-o", name)
            self.assertTrue((self.folder / name).read_text().startswith(start))
            self.assertEqual((self.folder / name).stat().st_mode & 0o777, 0o600)
        self.assertEqual(printed.splitlines()[0], self.report(run).splitlines()[0])
        self.assertNotIn("Trusted", printed)
        self.assertIn("--force", self.refusal(run, "-o", "r.md"))
        self.assertIn("is an input", self.refusal(run, "-o", run, "--force"))
        self.assertIn("is a folder", self.refusal(run, "-o", "."))
        self.refusal(self.write([], "empty.jsonl"), "-o", "r.md", "--force")
        self.assertTrue((self.folder / "r.md").read_text().startswith("## "))
        self.report(run, "-o", "r.md", "--force", "--format", "json")
        self.assertEqual(json.loads((self.folder / "r.md").read_text())["cases"], 1)
        self.report(run, "-o", "/dev/full", status=3)


class Formats(Reporting):
    def test_text_gives_the_change_and_leaves_out_what_is_empty(self):
        run = self.write([*(refund(f"r{i}", category="refunds") for i in range(3)), play("s", category="chat")])
        baseline = self.write([play(id_) for id_ in ("r0", "r1", "r2", "s")], "old.jsonl")
        text = self.report(run, "--baseline", baseline)
        self.assertRegex(text, r"\n1 change\n  1\. .*refund.*: amount changed\n"
                               r" +3 cases, 1,200.00 GBP at risk \(change \w+\)\n"
                               r" +amount: 40 → 400\n +understudy show run.jsonl r0\n")
        self.assertRegex(text, r"Broken +3 cases: r0, r1 and r2\n +Gap +worse, but chance could explain it")
        self.assertRegex(text, r"By category\n.*\n  refunds +3 +0% ")
        for absent in "By market", "By tool", "Errors", "Fixed", "gate is":
            self.assertNotIn(absent, text)

    def test_the_command_names_the_file_that_holds_the_case(self):
        text = self.report(self.write([play("a")]), self.write([refund(HOSTILE[-1])], "it's.jsonl"))
        command = re.search("understudy (show .*)", text)[1]
        shown = subprocess.run(["sh", "-c", f'"$0" {command}', harness.PROGRAM], cwd=self.folder, text=True,
                               capture_output=True, check=True)
        self.assertIn("/refunds", shown.stdout)
        self.assertFalse((self.folder / "pwned").exists())

    def test_every_format_gives_each_criterion_of_a_gate(self):
        gated = self.write([play("a")]), "--gate", "offline"
        self.assertRegex(self.report(*gated, status=1), "MISSED offline +every run passes verify")
        self.assertIn("| offline | every run passes verify", self.report(*gated, "--format", "markdown", status=1))
        criteria = [case for case in self.junit(*gated, status=1).values() if case.get("classname") == "offline gate"]
        self.assertEqual({case[0].tag for case in criteria}, {"failure", "system-out"})

    def test_junit_passes_only_what_passed_or_was_accepted(self):
        run = self.write([play("same"), play("same", repeat=1), play("reworded", "reworded"), refund("changed"),
                          play("error", "error"), play("inconclusive", "inconclusive"), refund("better"), play("worse"),
                          play("violation", verdict={"violations": [{"kind": "budget"}]})])
        (self.folder / "review.json").write_text(json.dumps({"type": "review", "format": 1, "marks": [
            {"case": mark, "mark": mark, "reason": "as agreed"} for mark in ("better", "worse")]}))
        results = {name: [(child.tag, child.get("type")) for child in case if child.tag != "system-out"]
                   for name, case in self.junit(run, "--review", "review.json").items()}
        self.assertEqual(results, {
            "same": [], "same repeat 1": [], "reworded": [], "better": [], "changed": [("failure", "changed")],
            "error": [("error", "error")], "inconclusive": [("error", "inconclusive")],
            "worse": [("failure", "marked worse")], "violation": [("failure", "violation")]})

    def test_junit_tells_the_plays_of_two_runs_apart(self):
        first, second = self.write([play("a")]), self.write([play("a", "error")], "second.jsonl")
        self.assertEqual(list(self.junit(first, second, "--baseline", first)), ["a", "a run 2"])

    def test_junit_groups_more_cases_and_categories_than_it_keeps_in_memory(self):
        run = self.write(play(f"c{i}", "error", category=f"k{i % 2 if i < 600 else i}") for i in range(900))
        (self.folder / "tmp").mkdir()
        self.env["TMPDIR"] = str(self.folder / "tmp")
        order = *range(0, 600, 2), *range(1, 600, 2), *range(600, 900)
        self.assertEqual(list(self.junit(run)), [f"c{i}" for i in order])
        (self.folder / "tmp").rmdir()
        self.assertIn("TMPDIR", self.understudy("report", run, "--format", "junit", status=3).stderr)

    def test_recorded_text_stays_text(self):
        run = self.write(map(hostile_play, HOSTILE), "@run|`<b>.jsonl")
        path = self.folder / run
        path.write_bytes(path.read_bytes().replace(b"[2J", b"[2J\xff\xed\xa0\x80"))
        arguments = run, "--baseline", self.write(map(play, HOSTILE))

        self.assertEqual({c for c in self.report(*arguments) if unicodedata.category(c) in ("Cc", "Cf")}, {"\n"})

        cases = self.junit(*arguments)
        self.assertEqual(len(cases), len(HOSTILE))
        self.assertEqual(cases[HOSTILE[1]][0].get("message"), HOSTILE[1])

        page = Rendered(self.report(*arguments, "--format", "markdown"))
        self.assertEqual(page.tags - set("h2 h3 p ul ol li code table thead tbody tr th td details summary".split()),
                         {"blockquote", "strong"})
        self.assertEqual((page.html.count("<strong>"), page.open), (2, []))
        self.assertNotRegex(page.prose, r"[@#$|<`*_\[\\]|evil|GH-|:tada:")
        for text in HOSTILE[1:]:
            self.assertIn(text.replace("|", "\\x7c"), page.code)

    def test_markdown_fits_a_comment(self):
        names = [chr(ord("a") + i) + "|" * 99 for i in range(26)]
        plays = [refund(name * 9, name, json.dumps(name * 9), name, category=name, market=name) for name in names]
        markdown = self.report(self.write(plays), "--format", "markdown")
        self.assertLess(len(markdown), 65536)
        self.assertIn("Cut short", markdown)
        self.assertEqual(Rendered(markdown).open, [])


if __name__ == "__main__":
    harness.main()
