"""The redact filter, and where its key comes from."""
import json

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

    def test_short_key_is_refused(self):
        self.env["UNDERSTUDY_KEY"] = "abc"
        self.assertIn("too short", self.understudy("redact", input=LINE, status=2).stderr)


if __name__ == "__main__":
    harness.main()
