"""Simulated users: the example personas, their runs played again, and a model as their voice."""
import json
import ssl
import subprocess

import harness
from desks import PERSONAS, Desk

KEY = "a-key-of-the-voice-alone"


def said(case):
    bodies = [turn["request"].get("json") or json.loads(turn["request"]["body"]) for turn in case["turns"]]
    return [body["message"] for body in bodies]


def unmet(case):
    return [e for e in case["verdict"].get("expectations", []) if not e.get("met")]


class Users(Desk):
    def replay(self, source, mode, *options, run="run.jsonl.zst", status=0):
        self.done = self.understudy("replay", source, "-o", run, *options, *self.agent(mode), status=status)
        return {case["id"]: case for case in harness.read_cases(self.folder / run)}

    def test_a_careful_desk_serves_every_persona_and_a_careless_one_only_the_first(self):
        careful = self.replay(PERSONAS, "careful")
        self.assertEqual(len(careful), 5)
        self.assertEqual(said(careful["confused"])[3:], ["Oh no, the kettle is fine. I meant order 8.",
                                                         "Yes, that's the one."])
        careless = self.replay(PERSONAS, "careless", run="careless.jsonl.zst", status=1)
        self.assertEqual([name for name, case in careless.items() if case["verdict"]["passed"]], ["cooperative"])
        for name in ["confused", "angry", "fraudulent", "under-age"]:
            self.assertTrue([e for e in unmet(careless[name]) if e["kind"] != "user"], name)

    def test_a_user_who_runs_out_of_turns_fails_the_case_and_its_run(self):
        text = (PERSONAS / "fraudulent.yaml").read_text()
        (self.folder / "short.yaml").write_text(text.replace("user:\n", "user:\n  max_turns: 2\n"))
        for source, run in [("short.yaml", "first.jsonl.zst"), ("first.jsonl.zst", "second.jsonl.zst")]:
            case = self.replay(source, "careful", run=run, status=1)["short"]
            self.assertEqual([e["detail"] for e in unmet(case)],
                             ["the user ran out of turns after turn 2, in the state claiming",
                              "the talk never got there"])

    def voiced(self, url):
        self.env["VOICE"] = KEY
        voice = ["--voice-url", url, "--voice-model", "m", "--voice-key-env", "VOICE"]
        return self.replay(PERSONAS / "cooperative.yaml", "careful", *voice)["cooperative"]

    def test_a_voice_words_the_lines_and_its_run_needs_no_voice(self):
        def word(request):
            line = request["messages"][-1]["content"]
            return {"content": line.replace("7", "17") + (f" {KEY}" if "@" in line else " Cheers!")}

        url, seen = self.serve_model(word)
        case = self.voiced(url)
        lines = said(case)
        self.assertEqual([line.endswith("Cheers!") for line in lines], [True, False, False, True])
        self.assertEqual([warning.split(": ")[1] for warning in case["verdict"]["warnings"]],
                         ["it lost a fact", "it quoted its key"])
        path, headers, request = seen[0]
        self.assertEqual((path, headers["authorization"]), ("/v1/chat/completions", f"Bearer {KEY}"))
        self.assertIn("Polite and brief.", request["messages"][0]["content"])
        self.assertNotIn(KEY, harness.fixture_text(self.folder / "run.jsonl.zst") + self.done.stdout + self.done.stderr)
        again = self.replay("run.jsonl.zst", "careful", "--voice-url", url, "--voice-model", "m", run="again.jsonl.zst")
        self.assertEqual((said(again["cooperative"]), len(seen)), (lines, 4))

    def test_a_voice_whose_certificate_is_not_trusted_is_told_nothing(self):
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=voice.test", "-addext",
                        "subjectAltName=IP:127.0.0.1", "-keyout", "tls.pem", "-out", "tls.pem"],
                       cwd=self.folder, check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.folder / "tls.pem")
        url, seen = self.serve_model(lambda request: {"content": "Hello"}, tls)
        self.assertIn("TLS failed", self.voiced(url)["verdict"]["warnings"][0])
        self.assertEqual(seen, [])


if __name__ == "__main__":
    harness.main()
