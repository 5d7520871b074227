"""The demo checks its own claims. This checks that it runs, that it can fail, and that it leaves the user alone."""
import subprocess
import sys

import harness


class Demo(harness.Scratch):
    def demo(self, program=harness.PROGRAM):
        home = self.folder / "home"
        home.mkdir(exist_ok=True)
        env = {**self.env, "HOME": str(home), "XDG_STATE_HOME": str(home), "http_proxy": "http://127.0.0.1:9"}
        del env["UNDERSTUDY_KEY"]
        command = [sys.executable, "-B", "docs/examples/demo.py", program, self.folder / "demo"]
        done = subprocess.run(command, cwd=harness.ROOT, env=env, capture_output=True, text=True, timeout=120)
        self.assertEqual(list(home.iterdir()), [], "the demo must not make a key for the user")
        return done

    def test_shows_the_wrong_refund_and_leaves_its_fixtures(self):
        done = self.demo()
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertIn("amount: 40 → 400", done.stdout)
        self.assertNotIn("\033", done.stdout)
        outcomes = [case["verdict"]["outcome"] for case in harness.read_cases(self.folder / "demo/v2.jsonl.zst")]
        self.assertCountEqual(outcomes, ["changed", "same", "same"])
        self.assertIn("refund: amount changed", (self.folder / "demo/report.html").read_text())

    def test_fails_if_personal_data_is_stored(self):
        careless = self.folder / "careless"
        careless.write_text(f"""#!/bin/sh
[ "$1" = capture ] && set -- "$@" --no-redact
exec "{harness.PROGRAM}" "$@"
""")
        careless.chmod(0o755)
        done = self.demo(careless)
        self.assertEqual(done.returncode, 1, done.stdout + done.stderr)
        self.assertIn("it is not true that none of the 17 personal values", done.stderr)


if __name__ == "__main__":
    harness.main()
