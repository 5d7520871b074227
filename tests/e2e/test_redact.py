"""The redact filter, and where its key comes from."""
import json
import subprocess

import harness

LINE = '{"email": "ana@corp.test"}\n'


class Redact(harness.Scratch):
    def test_one_line_out_for_each_line_in(self):
        lines = self.understudy("redact", input=LINE + "\n{broken\n" + LINE).stdout.splitlines()
        self.assertEqual(lines[1:], ["", "{broken", lines[0]])
        self.assertTrue(json.loads(lines[0])["email"].endswith(".example"))

    def test_plain_text_is_one_case(self):
        self.assertNotIn("Okafor", self.understudy("redact", input="Okafor called.\nSurname: Okafor\n").stdout)

    def test_key_file_agrees_with_variable(self):
        (self.folder / "key").write_bytes(f"\ufeff{self.env['UNDERSTUDY_KEY']}\r\n".encode())
        wanted = self.understudy("redact", input=LINE).stdout
        self.env["UNDERSTUDY_KEY"] = "quite another key"
        self.assertEqual(self.understudy("redact", "--key-file", "key", input=LINE).stdout, wanted)
        self.assertNotEqual(self.understudy("redact", input=LINE).stdout, wanted)

    def test_key_is_made_once(self):
        del self.env["UNDERSTUDY_KEY"]
        self.env["XDG_STATE_HOME"] = str(self.folder)
        self.assertEqual(self.understudy("redact", input=LINE).stdout, self.understudy("redact", input=LINE).stdout)
        self.assertEqual((self.folder / "understudy/key").stat().st_mode & 0o777, 0o600)

    def test_a_key_made_by_several_at_once_is_one_key(self):
        env = {**self.env, "XDG_STATE_HOME": str(self.folder / "state")}
        del env["UNDERSTUDY_KEY"]
        racers = [self.start(harness.PROGRAM, "redact", env=env, text=True, stdin=subprocess.PIPE,
                             stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) for _ in range(8)]
        outputs = {racer.communicate("ana@mail.test\n")[0] for racer in racers}
        self.assertEqual(len(outputs), 1)
        self.assertIn(".example", outputs.pop())

    def test_an_endless_line_is_refused(self):
        done = self.understudy("redact", input="{}\n" + "x" * (65 << 20), status=2)
        self.assertIn("line 2", done.stderr)
        self.assertEqual(done.stdout, "{}\n")

    def test_explain_says_what_where_and_why_but_never_the_value(self):
        lines = '{}\n{"first_name":"Amelia","log":[{"amelia@mail.test":"x"},"é amelia"]}\n'
        done = self.understudy("redact", "--explain", "--format", "json", input=lines)
        self.assertEqual(done.stdout, self.understudy("redact", input=lines).stdout)
        found = [json.loads(line) for line in done.stderr.splitlines()]
        self.assertEqual(found[0], {"line": 2, "column": 16, "path": ".first_name", "kind": "name", "rule": "field",
                                    "surrogate": json.loads(done.stdout.splitlines()[1])["first_name"]})
        self.assertEqual([(f["column"], f["path"]) for f in found[1:]],
                         [(33, ".log[0]"), (40, ".log[0]"), (59, ".log[1]")])
        text = self.understudy("redact", "--explain", input="Dear all,\nwrite to amelia@mail.test").stderr
        self.assertIn("2:17  email_domain by", text)
        self.assertNotIn("amelia", (text + done.stderr).lower())

    def test_short_key_is_refused(self):
        self.env["UNDERSTUDY_KEY"] = "abc"
        self.assertIn("too short", self.understudy("redact", input=LINE, status=2).stderr)


if __name__ == "__main__":
    harness.main()
