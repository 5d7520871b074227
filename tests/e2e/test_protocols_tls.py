"""Real clients keep their https URLs in the sandbox, and the driver reaches agents that serve TLS or HTTP/2."""
import ssl
import subprocess

import harness
from recordings import JSON, PYTHON, Replaying, calls_of, get, post, result_of, task

PAID = {"paid": 40}


def refund(*words, url="https://shop.test/refunds"):
    return task(words, PAID, post(url, {"amount": 40}, PAID))


class Clients(Replaying):
    def test_every_runtime_trusts_the_sink_and_gets_the_protocol_it_asks_for(self):
        subprocess.run(["go", "build", "post.go"], cwd=self.folder, check=True)
        (self.folder / "vendor/certifi").mkdir(parents=True)
        (self.folder / "vendor/certifi/cacert.pem").write_text("the public authorities\n")
        http2 = {"curl-2", "curl-tls-1.2", "node-http2", "go", "java"}
        turns = {name: refund("run", name) for name in [*sorted(http2), "curl-1.1", "node-https", "node-fetch"]}
        turns |= {name: refund(name) for name in ["with_urllib", "with_requests", "with_certifi"]}
        cases = self.replay(turns)
        self.assert_outcomes(cases, "same")
        del cases["node-fetch"]  # its choice depends on the version
        self.assertEqual({name for name, case in cases.items() if calls_of(case)[0]["request"].get("http2")}, http2)

    def test_prior_knowledge_a_bare_address_and_a_proxy(self):
        self.assert_outcomes(self.replay({
            "h2c": refund("run", "curl-h2c", url="http://shop.test/refunds"),
            "address": refund("run", "curl-address", url="https://192.0.2.7:8443/refunds"),
            "proxy": refund("run", "curl-proxy"),
        }), "same")

    def test_a_change_is_seen_through_tls(self):
        turns = {name: refund("run", name) for name in ["curl-1.1", "curl-2", "curl-proxy"]}
        self.assert_outcomes(self.replay(turns, "--env", "EXTRA=1", status=1), "changed")
        self.assertIn("amount: 40 → 41", self.printed)

    def test_a_client_that_pins_its_authority_never_passes(self):
        self.make_certificate()
        # Production made no call here, so only the violation keeps these from passing.
        turns = {name: task(["run", name], "") for name in ["curl-pinned", "curl-pinned-key", "node-pinned"]}
        turns["python"] = task(["with_urllib", "certificate.pem"], "")
        cases = self.replay(turns, status=1)
        for name in turns:
            verdict = cases[name]["verdict"]
            self.assertFalse(verdict["passed"], name)
            self.assertEqual([violation["kind"] for violation in verdict["violations"]], ["boundary"], name)
            self.assertIn("shop.test", verdict["violations"][0]["detail"])

    def test_a_connection_that_is_never_used_is_no_violation(self):
        self.assert_outcomes(self.replay({"spare": refund("with_a_spare_connection")}), "same")

    def test_bodies_larger_than_any_window(self):
        words = ["word"] * 200_000
        call = post("https://shop.test/refunds", words, words)
        turns = {version: task(["upload", "--" + version, len(words)], len(call["response"]["body"]), call)
                 for version in ["http1.1", "http2"]}
        self.assert_outcomes(self.replay(turns), "same")

    def test_the_authority_lasts_one_run_and_is_not_trusted_outside(self):
        def trusted_outside():
            return ssl.create_default_context().get_ca_certs(binary_form=True)

        before = trusted_outside()
        first, second = (bytes(result_of(self.replay({"a": task(["authority"], [])})["a"])) for _ in range(2))
        self.assertNotEqual(first, second)
        self.assertEqual(len(ssl.create_default_context(cadata=first + second).get_ca_certs()), 2)
        self.assertEqual(trusted_outside(), before)
        self.assertNotIn(first, before)

    def test_coding_and_length_describe_the_bytes_that_are_sent(self):
        stale = [["content-encoding", "gzip"], ["content-length", "9"]]
        read = get("https://shop.test/orders/7", headers=JSON + stale, body='{"total": 40, "state": "open"}')
        turn = task(["run", "curl-compressed"], {"total": 40, "state": "open"}, read, kind="read")
        self.assert_outcomes(self.replay({"gzip": turn}), "same")


class Agents(Replaying):
    def test_an_agent_that_serves_tls(self):
        self.make_certificate()
        turn = post("https://agent.test/refunds", {"amount": 40}, {**PAID, "email": "ana.rossi@mail.test"})
        self.assert_outcomes(self.replay({"tls": turn}, agent=[PYTHON, "servers.py", "http:8080:tls"]), "same")

    def test_an_agent_whose_tls_was_ended_by_a_proxy(self):
        turn = post("https://agent.test/refunds", {"amount": 40}, {**PAID, "email": "ana.rossi@mail.test"}, http2=True)
        self.assert_outcomes(self.replay({"plain": turn}, agent=[PYTHON, "servers.py", "http:8080"]), "same")

    def test_an_agent_that_serves_only_http2(self):
        self.make_certificate()
        for scheme, flags in [("http", []), ("https", ["tls"])]:
            with self.subTest(scheme):
                turn = post(f"{scheme}://agent.test/refunds", {"amount": 40}, PAID, http2=True)
                self.assert_outcomes(self.replay({"h2": turn}, agent=["node", "serve_http2.mjs", *flags]), "same")


if __name__ == "__main__":
    harness.main()
