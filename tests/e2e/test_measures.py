"""The scorecard's JSON, from runs that hold only the required fields and from a real replay."""
import json

import harness
import recordings


def case(number, passed, repeat=0):
    verdict = {"outcome": "same" if passed else "changed", "passed": passed,
               "differences": [] if passed else [{"kind": "missing"}], "violations": []}
    return {"type": "case", "id": f"c{number}", "turns": [], "repeat": repeat, "verdict": verdict}


class Measures(recordings.Replaying):
    def write(self, name, text):
        (self.folder / name).write_bytes(text.encode())
        return name

    def run_of(self, cases, name="plain.jsonl"):
        records = [{"type": "header", "format": 1, "redacted": True}, *cases]
        return self.write(name, "".join(json.dumps(record) + "\n" for record in records))

    def report(self, *args):
        return json.loads(self.understudy("report", "--format", "json", *args).stdout)

    def test_pass_k_is_the_published_one(self):
        passes = [count for count, cases in enumerate([14, 12, 10, 4, 10]) for _ in range(cases)]
        report = self.report(self.run_of(case(n, k < count, k) for k in range(4) for n, count in enumerate(passes)))
        self.assertEqual(report["cases"], 50)
        self.assertEqual([round(chance, 3) for chance in report["pass_k"]], [0.420, 0.273, 0.220, 0.200])

    def test_a_hundred_clean_cases_allow_three_percent_however_often_they_are_played(self):
        once = self.run_of(case(n, True) for n in range(100))
        repeated = self.run_of((case(n, True, k) for n in range(100) for k in range(4)), "repeated.jsonl")
        for runs in [once], [repeated], [once, once], [once, repeated]:
            report = self.report(*runs)
            self.assertEqual(round(report["violation_rate"]["upper95"], 4), 0.0295)
            self.assertEqual(round(report["trusted_rate"]["lower95"], 4), 0.9705)

    def test_weights_come_from_the_configuration(self):
        run = self.run_of([case(0, True), case(1, False)])
        config = self.write("weights.yaml", "\ufeffWeights:\r\n\r\n  State: 30\r\n  policy: '10'\r\n")
        report = self.report(run, "-c", config)
        self.assertEqual(report["weights"], {"state": 0.75, "policy": 0.25, "efficiency": 0, "communication": 0})
        self.assertEqual(report["score"], 0.625)
        for weights, words in [("{state: -1}", "not negative"), ("{state: nan}", "not negative"),
                               ("{state: 0}", "every weight is 0"), ("{polcy: 1}", "policy")]:
            config = self.write("weights.yaml", f"weights: {weights}\n")
            self.assertRegex(self.understudy("report", run, "-c", config, status=2).stderr,
                             f"(?s)weights.yaml:1.*{words}")

    def test_a_replay_under_an_old_clock_is_recent_and_blames_one_tool(self):
        note, refund = "http://shop.test/notes", "http://shop.test/refunds"
        turn = recordings.errands(["POST", note, {"text": "hi"}], ["POST", refund, {"amount": 400}],
                                  calls=[recordings.post(note, {"text": "hi"}, {}),
                                         recordings.post(refund, {"amount": 40}, {})], discreet=True)
        turn["request"]["started"] = "2021-12-31T09:00:00Z"
        self.write("understudy.yaml", "tools: {refund: {match: POST shop.test/refunds, value: amount}}")
        self.replay({"old": turn}, "--clock", "recorded", agent=(recordings.PYTHON, "errand_agent.py"), status=1)
        report = self.report("run.zst", "--since", "1h", "--allow-raw")
        self.assertEqual((report["outcomes"]["changed"], report["turn_ms"]["count"]), (1, 1))
        self.assertEqual({tool["name"]: tool["sound_rate"]["value"] for tool in report["tools"]},
                         {"refund": 0, "POST /notes": 1})


if __name__ == "__main__":
    harness.main()
