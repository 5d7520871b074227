"""`understudy chat`, from a pipe and at a terminal."""
import json
import os
import pty
import select

import harness
from desks import PERSONAS, Desk

EMAIL = "maria.okafor@gmail.com"


class Chat(Desk):
    def setUp(self):
        super().setUp()
        text = (PERSONAS / "cooperative.yaml").read_text().replace("ana@example.test", EMAIL)
        (self.folder / "shop.yaml").write_text(text)

    def chat(self, lines, *options, mode="careful", status=0):
        return self.understudy("chat", *options, *self.agent(mode), input=lines, status=status)

    def replay(self, scenario, mode, status=0):
        self.understudy("replay", scenario, "-o", "runs/", *self.agent(mode), status=status)

    def test_a_saved_talk_is_redacted_and_passes_for_the_agent_that_had_it(self):
        lines = f"\ufeffecho forgotten\r\n/reset\nrefund order 7\n\nI am {EMAIL}\n/save half.yaml\nyes"
        shown = self.chat(lines, "shop.yaml", "-o", "talk.yaml").stdout
        self.assertIn('action POST shop.test/refunds {"order": 7, "amount": 40}\nagent> I have refunded it.', shown)
        saved = (self.folder / "talk.yaml").read_text()
        self.assertNotIn("okafor", saved.lower())
        self.assertNotIn("forgotten", saved)
        self.replay("talk.yaml", "careful")
        self.replay("half.yaml", "careless", status=1)

    def test_a_live_model_is_scripted_in_what_is_saved(self):
        def answer(request):
            if request["messages"][-1]["role"] == "tool":
                return {"content": f"I wrote to {EMAIL}."}
            uses = [{"name": name, "arguments": json.dumps({"to": EMAIL})} for name in ["letters", "notes"]]
            return {"content": "At once.",
                    "tool_calls": [{"id": use["name"], "type": "function", "function": use} for use in uses]}

        url, seen = self.serve_model(answer)
        self.chat(f"Write to {EMAIL}\n", "--model-url", url, "-o", "talk.yaml", mode="model")
        self.assertNotIn("okafor", (self.folder / "talk.yaml").read_text().lower())
        self.replay("talk.yaml", "model")
        self.assertEqual(len(seen), 2)

    def test_mistakes_are_refused_and_nothing_is_overwritten(self):
        before = (self.folder / "shop.yaml").read_text()
        self.assertIn("exists", self.chat("", "-o", "shop.yaml", status=2).stderr)
        self.assertIn("takes no --repeat", self.chat("", "--repeat", 2, status=2).stderr)
        self.env["VOICE"] = "a-key-of-the-voice-alone"
        voice = ["--voice-url", "http://voice.test", "--voice-model", "m", "--voice-key-env", "VOICE"]
        lines = f"/save a.yaml\necho \x1b[2J\n{'x' * 200000}\n/sav\n/save shop.yaml\n/help\n/quit\necho more\n"
        done = self.chat(lines, *voice, status=2)
        for complaint in ["nothing to save", "at most 64 KiB", "no such command", "shop.yaml exists"]:
            self.assertEqual(done.stderr.count(complaint), 1, done.stderr)
        self.assertIn("/reset", done.stdout)
        self.assertEqual(done.stdout.count("agent>"), 1)
        self.assertNotIn("\x1b", done.stdout)
        self.assertNotIn(self.env["VOICE"], done.stdout)
        self.assertEqual((self.folder / "shop.yaml").read_text(), before)

    def test_a_violation_and_a_crash_are_shown(self):
        shown = self.chat("trespass\ncrash\n", "shop.yaml", status=1).stdout
        self.assertIn("violation (boundary)", shown)
        self.assertIn("in turn 2", shown)

    def test_at_a_terminal_the_agent_is_served_meanwhile_and_ctrl_c_saves(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        chat = self.start("setsid", "--ctty", harness.PROGRAM, "chat", "-o", "talk.yaml", *self.agent("careful"),
                          stdin=theirs, stdout=theirs, stderr=theirs)
        self.addCleanup(os.close, theirs)
        screen = bytearray()

        def shows(text):
            while select.select([ours], [], [], 0)[0]:
                screen.extend(os.read(ours, 4096))
            return text in screen

        for awaited, keys in [(b"you>", b"later\n"), (b"shop.test/reminders", b"\x03"), (b"saved talk.yaml", b"")]:
            harness.wait_until(lambda: shows(awaited), awaited)
            os.write(ours, keys)
        self.assertEqual(chat.wait(30), 0)
        self.assertIn("shop.test/reminders", (self.folder / "talk.yaml").read_text())


if __name__ == "__main__":
    harness.main()
