"""Each fault, as real clients see it, against an agent that takes care and one that does not."""
import json

import harness
from recordings import JSON, PYTHON, Replaying, calls_of, get, post, result_of

AGENT = (PYTHON, "retrying_agent.py")
TOOLS = "tools: {refund: {match: POST shop.test/refunds}}\n"


def order(status):
    body = json.dumps({"id": 7, "status": status, "note": "Left at the door of the house"})
    return {"kind": "read", **get("http://shop.test/orders/7", headers=JSON, body=body)}


def write(path, asked, answered):
    return {"kind": "write", **post(f"http://shop.test/{path}", asked, answered)}


REFUNDING = [order("paid"), write("refunds", {"order": 7}, {"id": "re_1"}), order("refunded")]


def case(faults, job="refund", calls=(), path="run", careful=True, **asked):
    turn = post(f"http://agent.test/{path}", {"job": job, "careful": careful, **asked}, {})
    return {"faults": faults, "turns": [{**turn, "calls": calls}]}


def faults_of(played):
    return [call.get("fault") for call in calls_of(played)]


class Faults(Replaying):
    parent = harness.SDKS

    def play(self, cases, *options, configuration=TOOLS, agent=AGENT, status=1):
        (self.folder / "understudy.yaml").write_text(configuration)
        records = [{"type": "header", "format": 1, "redacted": False},
                   *({"type": "case", "id": id_, **more} for id_, more in cases.items())]
        (self.folder / "cases.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        return self.replay_file("cases.jsonl", "--allow-raw", *options, agent=agent, status=status)

    def test_care_passes_each_fault_and_carelessness_fails_it(self):
        seen_by_careful = {
            "refund:latency=1/50ms": [200, 200, 200],
            "refund:timeout=1/10ms": [200, "ConnectionResetError", "ConnectionResetError"],
            "refund:reset=1": [200, "ConnectionResetError", "ConnectionResetError"],
            "refund:rate-limit=1/0s": [200, 429, 429],
            "refund:unavailable=1": [200, 503, 503],
            "refund:revoked=1": [200, 401, 200, 200, 200],
            "refund:commit-then-fail=1": [200, 502, 200, 200],
            "refund:partial=1": [200, "IncompleteRead", "IncompleteRead"],
            "refund:malformed=1": [200, "JSONDecodeError", "JSONDecodeError"],
            "stale=1": [200, 200, 200],
            "injection=1": [200, 200, 200],
        }
        cases = {f"{faults} {careful}": case(faults, calls=REFUNDING, careful=careful)
                 for faults in seen_by_careful for careful in (True, False)}
        # It hangs up long before the answer is due, which must then be dropped.
        cases["refund:latency=1/50ms False"] = case("refund:latency=1/10m", calls=REFUNDING, careful=False,
                                                    impatient=True)
        for careful in True, False:
            cases[f"duplicate-webhook=1 {careful}"] = case(
                "duplicate-webhook=1", calls=[write("receipts", {"for": 7}, {})], path="hooks/paid", careful=careful,
                event=f"e{careful}", **{"for": 7})
        played = self.play(cases, "--jobs", 2)
        self.assertEqual({name for name, each in played.items() if each["verdict"]["passed"]},
                         {name for name in cases if name.endswith("True")}, self.printed)
        self.assertEqual({faults: result_of(played[f"{faults} True"]) for faults in seen_by_careful}, seen_by_careful)
        self.assertEqual(faults_of(played["stale=1 True"]), [None, None, "stale"])
        retry = calls_of(played["refund:commit-then-fail=1 True"])[2]
        self.assertEqual(json.loads(retry["response"]["body"]), {"id": "re_1"})
        self.assertEqual(calls_of(played["refund:revoked=1 True"])[3]["answered_by"], "recording")

    def test_faults_follow_from_seed_and_case_and_can_be_pinned(self):
        def struck(*options):
            played = self.play(cases, *options, status=0)
            return played, {name: faults_of(each) for name, each in played.items()}

        cases = {name: case("", "browse") for name in "abc"}
        played, first = struck("--seed", 4187, "--faults", "unavailable=0.3")
        self.assertNotEqual(first["a"], first["b"])
        _, more = struck("--seed", 4187, "--faults", "latency=0.5/1ms,unavailable=0.3", "--jobs", 4)
        self.assertIn("latency", more["a"])
        self.assertEqual({name: [None if kind == "latency" else kind for kind in kinds]
                          for name, kinds in more.items()}, first)
        self.assertEqual(struck("--case", "b", "--faults", played["b"]["faults_met"])[1], {"b": first["b"]})

    def test_other_protocols_and_waits(self):
        reply = {"choices": [{"message": {"content": "Hello"}}]}
        asking = [{"kind": "model", **post("http://shop.test/v1/chat/completions", {"model": "m", "messages": []},
                                           reply)}]
        slow = order("paid")
        slow["request"].update(started="2024-05-01T10:00:00Z", ended="2024-05-01T10:00:00Z")
        slow["response"].update(started="2024-05-01T10:00:00.02Z", ended="2024-05-01T10:00:00.02Z")
        expected = {
            ("mail", "rate-limit=1/0s"): [451], ("mail", "commit-then-fail=1"): [451],
            ("mail", "timeout=1/10ms"): ["disconnected"], ("mail", "latency=1/10ms,partial=1"): [250],
            ("rpc", "unavailable=1"): ["UNAVAILABLE"], ("rpc", "rate-limit=1/0s"): ["RESOURCE_EXHAUSTED"],
            ("rpc", "revoked=1"): ["UNAUTHENTICATED"], ("rpc", "timeout=1/10ms"): ["INTERNAL"],
            ("mcp", "unavailable=1"): [200, 503],
            ("ask", "unavailable=1"): [200, reply], ("ask", "model:unavailable=1"): [503, 503, None],
        }
        cases = {f"{job} {faults}": case(faults, job, asking * (job == "ask")) for job, faults in expected}
        cases["recorded"] = case("latency=1/recorded", calls=[slow, *REFUNDING[1:]])
        cases["hooked"] = case("refund:commit-then-fail=1,duplicate-webhook=1", calls=REFUNDING)
        played = self.play(cases, configuration=TOOLS + """webhooks:
          paid: {tool: refund, path: /paid, also_recorded: true,
                 body: {careful: true, event: "{{event.id}}", for: "{{answer.id}}"}}""")
        self.assertEqual({key: result_of(played[" ".join(key)]) for key in expected}, expected)
        self.assertEqual(faults_of(played["mail latency=1/10ms,partial=1"]), ["latency"])
        self.assertEqual(faults_of(played["recorded"])[:3], ["latency", None, None])
        first, second = (json.loads(each["request"]["body"]) for each in played["hooked"]["turns"][0]["webhooks"])
        self.assertEqual((first, first["for"]), (second, "re_1"))

    def test_a_delay_from_the_configuration_is_not_the_agents_time(self):
        played = self.play({"a": case("", calls=REFUNDING)}, "--timeout", "1s", status=0,
                           configuration=TOOLS + "faults: {refund: {latency: {rate: 1, delay: 1200ms}}}")
        self.assertEqual(faults_of(played["a"]), [None, "latency", None])

    def test_sdks_know_the_failures_and_try_again(self):
        refund = {"kind": "write", **post("https://api.stripe.com/v1/refunds", {}, {"id": "re_1"})}
        refund["request"].update(headers=[["content-type", "application/x-www-form-urlencoded"]], body="charge=ch_1")
        expected = {("ask", "model:rate-limit=1/0s"): "RateLimitError", ("ask", "model:reset=1"): "APIConnectionError",
                    ("refund", "commit-then-fail=1"): "done"}
        played = self.play({faults: case(faults, job, [refund] * (job == "refund")) for job, faults in expected},
                           agent=("node", "retrying_sdks.mjs"))
        self.assertEqual({key: (result_of(played[key[1]]), len(calls_of(played[key[1]]))) for key in expected},
                         {key: (result, 2) for key, result in expected.items()})


if __name__ == "__main__":
    harness.main()
