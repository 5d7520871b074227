"""ls, show and verify, on files as other programs and people leave them."""
import gzip
import json
import os
import pty
import select
import subprocess

import harness

SEALED = harness.ROOT / "tests/core/store/format-1.jsonl.zst"
PLAIN = harness.ROOT / "tests/core/store/format-1.jsonl"
HOSTILE = "\x1b]0;title\x07\x9b2J\u202egnp"


class Fixtures(harness.Scratch):
    def ids(self, *args, **options):
        done = self.understudy("ls", "--format", "json", *args, **options)
        return [json.loads(line)["id"] for line in done.stdout.splitlines()]

    def put(self, content, name="f"):
        (self.folder / name).write_bytes(content)
        return name

    def start_on_terminal(self, *args, **env):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        env = {**self.env, "TERM": "xterm", "NO_COLOR": "", **env}
        process = self.start(harness.PROGRAM, *args, stdin=subprocess.PIPE, stdout=theirs, stderr=theirs, env=env)
        os.close(theirs)
        return process, ours

    def drain(self, terminal):
        seen = b""
        while True:
            try:
                seen += os.read(terminal, 65536)
            except OSError:
                return seen

    def test_zstd_reads_a_fixture_and_we_read_what_zstd_wrote(self):
        self.assertEqual(harness.fixture_text(SEALED), PLAIN.read_text())
        packed = subprocess.run(["zstd", "-c", PLAIN], check=True, capture_output=True).stdout
        self.assertEqual(self.ids(self.put(packed + SEALED.read_bytes())), ["3fa9c1", "3fb702", "c4"] * 2)
        with SEALED.open("rb") as source:
            self.assertEqual(len(self.ids("-", stdin=source)), 3)

    def test_ls_is_a_table(self):
        self.assertEqual(self.understudy("ls", SEALED).stdout.splitlines()[:3], [
            "ID      STARTED (UTC)        TURNS  CALLS  ACTIONS  OUTCOME       SUMMARY",
            "3fa9c1  2026-03-01 09:30:00      1      2        1  changed       "
            "POST /refunds  amount: 40 → 400  (and 1 more)",
            "3fb702  2026-03-02 23:59:00      1      1        0  same          Where is order 8?",
        ])

    def test_filters(self):
        for args, expected in [
            (["--text", "GRÖßE l"], ["3fa9c1"]),
            (["--text", "left porch", "--text", "cannot find"], ["3fb702"]),
            (["--text", "left porch", "--text", "jacket"], []),
            (["--tool", "post /refunds"], ["3fa9c1"]),
            (["--tool", "GET /refunds"], []),
            (["--tool", "issue_money", "--tool", "put"], ["3fa9c1", "c4"]),
            (["--status", "404,5xx"], ["3fb702", "c4"]),
            (["--status", "none"], ["c4"]),
            (["--outcome", "failed"], ["3fa9c1", "c4"]),
            (["--outcome", "same", "--status", "201"], []),
            (["--since", "2026-03-02", "--until", "2026-03-02"], ["3fb702"]),
            (["--until", "2026-03-01T10:30+01:00"], ["3fa9c1"]),
            (["--since", "36500d ago"], ["3fa9c1", "3fb702"]),
        ]:
            with self.subTest(args):
                self.assertEqual(self.ids(SEALED, *args), expected)

    def test_a_filter_that_makes_no_sense_is_refused(self):
        for option, value in [("--status", "40"), ("--outcome", "fine"), ("--since", "2026"), ("--until", "01/02/26")]:
            self.assertIn(f"'{value}'", self.understudy("ls", SEALED, option, value, status=2).stderr)

    def test_show_reads_as_a_conversation(self):
        self.assertEqual(self.understudy("show", SEALED, "3fa").stdout, """\
case 3fa9c1  2026-03-01 09:30:00 UTC  1 turn, 2 calls, 1 action

turn 1  POST agent.test/chat  200  1.5 s
  customer   Please refund the Größe L jacket
  model      POST model.test/v1/chat/completions  200
             calls issue_money {"order":7}
  ACTION     POST shop.test/refunds  201  [stand-in]
             {"order":7,"amount":400}
  agent      Refunded.
             Anything else?

blast radius
  2 calls to 2 hosts, 1 action, 1 record, about 6 tokens in and 5 out

verdict: changed, not passed
  POST /refunds  amount: 40 → 400  (turn 1, shop.test)
  missing POST /send  (turn 1, mail.test)
""")

    def test_show_hides_no_flaw(self):
        shown = self.understudy("show", SEALED, "--case", "c4", "--full").stdout
        for part in ["in doubt (gap)", "no response", "belong to no turn", "body omitted: gap", "[fault: unavailable]",
                     "boundary violation: tried port 25", "seed: (absent) → 1", "| TypeError", "x-name: caf\\xe9"]:
            self.assertIn(part, shown)

    def test_show_gives_the_record_as_json(self):
        shown = json.loads(self.understudy("show", SEALED, "c4", "--format=json").stdout)
        self.assertEqual(shown, {**harness.read_cases(SEALED)[2], "key_id": "0123456789abcdef"})

    def test_recorded_text_cannot_steer_a_terminal(self):
        message = {"method": HOSTILE, "host": HOSTILE, "target": HOSTILE, "body": HOSTILE, "omitted": HOSTILE}
        case = {"type": "case", "id": HOSTILE, "doubts": [HOSTILE], "turns": [{"request": message}]}
        path = self.put(json.dumps(case).encode())
        for args in [["ls"], ["show", "--full"], ["ls", "--format=json"], ["show", "--format=json"]]:
            printed = self.understudy(*args, path).stdout
            self.assertEqual(set(printed) & set("\x1b\x07\x9b\u202e"), set())
        self.assertEqual(json.loads(printed)["id"], HOSTILE)
        self.assertNotIn("\x1b", self.understudy("ls", HOSTILE, status=2).stderr)

    def test_foreign_files_are_named(self):
        for content, words in [
            (bytes.fromhex("d4c3b2a102000400"), "pcap"),
            (gzip.compress(PLAIN.read_bytes()), "gzip"),
            (PLAIN.read_text().encode("utf-16"), "UTF-16"),
            (json.dumps(harness.read_cases(SEALED)[0], indent=2).encode(), "jq -c ."),
            (b'{"log":{"entries":[]}}', "not a fixture"),
            (b"", "is empty"),
        ]:
            for command in ["ls", "verify"]:
                self.assertIn(words, self.understudy(command, self.put(content), status=2).stderr)

    def test_what_precedes_a_cut_is_listed_before_the_error(self):
        done = self.understudy("ls", self.put(SEALED.read_bytes()[:-300]), status=2)
        self.assertIn("3fb702", done.stdout)
        self.assertRegex(done.stderr, r"f is truncated at byte \d+.*\n  hint: ")

    def test_verify(self):
        self.assertRegex(self.understudy("verify", SEALED).stdout, "intact and sealed, 3 cases .* seal [0-9a-f]{64}")
        self.assertIn("unsealed, 3 cases", self.understudy("verify", PLAIN, status=1).stdout)
        smuggled = subprocess.run(["zstd", "-c", PLAIN], check=True, capture_output=True).stdout
        self.assertIn("unsealed", self.understudy("verify", self.put(SEALED.read_bytes() + smuggled), status=1).stdout)
        self.put(SEALED.read_bytes(), "good.zst")
        self.put(SEALED.read_bytes()[:-1], "f")
        self.assertRegex(self.understudy("verify", ".", status=1).stdout, "f: damaged.*\n.*good.zst: intact")

    def test_colour_is_for_terminals_that_want_it(self):
        self.assertIn(b"\x1b[1;31mchanged", self.drain(self.start_on_terminal("ls", SEALED)[1]))
        self.assertNotIn(b"\x1b", self.drain(self.start_on_terminal("ls", SEALED, NO_COLOR="1")[1]))
        self.assertNotIn(b"\x1b", self.drain(self.start_on_terminal("ls", SEALED, TERM="dumb")[1]))
        self.assertNotIn("\x1b", self.understudy("ls", SEALED, env={**self.env, "NO_COLOR": ""}).stdout)

    def test_long_work_shows_progress_and_clears_it(self):
        process, terminal = self.start_on_terminal("verify", "-", NO_COLOR="1")

        def has_shown():
            process.stdin.write(PLAIN.read_bytes())
            process.stdin.flush()
            return select.select([terminal], [], [], 0)[0]

        harness.wait_until(has_shown, "a progress line")
        process.stdin.close()
        self.assertRegex(self.drain(terminal), rb"verifying: \d+ cases, [\d.]+/s\r\x1b\[K-: unsealed")


class CommandLine(harness.Scratch):
    def test_every_command_has_help_with_examples(self):
        listed = self.understudy("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
        names = [line.split()[0] for line in listed.splitlines() if line[2] != " "]
        self.assertIn("verify", names)
        for name in names:
            text = self.understudy(name, "--help").stdout
            self.assertIn(f"understudy {name}", text.split("Examples:")[1])
            self.assertEqual(self.understudy("help", name).stdout, text)

    def test_wrong_usage(self):
        self.assertIn("did you mean 'show'?", self.understudy("shwo", status=2).stderr)
        self.assertIn("Commands:", self.understudy(status=2).stderr)
        self.assertRegex(self.understudy("--version").stdout, r"^understudy \d+\.\d+\.\d+\n$")

    def test_a_failed_write_is_an_error_but_a_reader_may_leave(self):
        with open("/dev/full", "w") as full:
            done = subprocess.run([harness.PROGRAM, "ls", SEALED], stdout=full, stderr=subprocess.PIPE)
        self.assertEqual(done.returncode, 3)
        self.assertIn(b"cannot write to standard output", done.stderr)
        reading, writing = os.pipe()
        os.close(reading)
        done = subprocess.run([harness.PROGRAM, "ls", SEALED], stdout=writing, stderr=subprocess.PIPE)
        os.close(writing)
        self.assertEqual((done.returncode, done.stderr), (0, b""))

    def test_the_reference_is_current(self):
        current = self.understudy("help", "--markdown").stdout == (harness.ROOT / "docs/commands.md").read_text()
        self.assertTrue(current, "stale: run 'build/understudy help --markdown > docs/commands.md'")


if __name__ == "__main__":
    harness.main()
