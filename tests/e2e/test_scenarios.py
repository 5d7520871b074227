"""Scenarios in YAML, played against the example agent."""
import json
import shutil
import sys
from pathlib import Path

import harness

EXAMPLES = Path(__file__).resolve().parents[2] / "docs/examples"
SDK_AGENT = """
import http from 'node:http';
import {createRequire} from 'node:module';
const require = createRequire(process.env.SDKS + '/');
const openai = new (require('openai').OpenAI)({apiKey: 'x', baseURL: 'http://model.test/v1'});
const claude = new (require('@anthropic-ai/sdk').Anthropic)({apiKey: 'x', baseURL: 'http://model.test'});
const chat = {model: 'm', max_tokens: 9, messages: [{role: 'user', content: 'hi'}]}, input = {model: 'm', input: 'hi'};
http.createServer(async (request, response) => {
  const chats = [await openai.chat.completions.create(chat),
                 await openai.chat.completions.stream(chat).finalChatCompletion()];
  const responses = [await openai.responses.create(input), await openai.responses.stream(input).finalResponse()];
  const messages = [await claude.messages.create(chat), await claude.messages.stream(chat).finalMessage()];
  response.end(JSON.stringify([
    ...chats.map(({choices: [{message: m}]}) => [m.content, JSON.parse(m.tool_calls[1].function.arguments)]),
    ...responses.map(r => [r.output[0].content[0].text, JSON.parse(r.output[2].arguments)]),
    ...messages.map(m => [m.content[0].text, m.content[2].input])]));
}).listen(8080);
"""


class Scenarios(harness.Scratch):
    def setUp(self):
        super().setUp()
        shutil.copytree(EXAMPLES, self.folder, dirs_exist_ok=True)
        self.set = self.folder / "scenarios"

    def replay(self, *args, status=0, agent=(sys.executable, "-B", "desk_agent.py")):
        return self.understudy("replay", *args, "-c", "scenarios/understudy.yaml", "--quiet-time", "50ms", "--force",
                               "-o", "run.jsonl", "--", *agent, status=status)

    def cases(self):
        return {case["id"]: case for case in harness.read_cases(self.folder / "run.jsonl")}

    def test_the_examples_pass_and_a_script_that_runs_out_does_not(self):
        refund = (self.set / "refund.yaml").read_text()
        (self.set / "more").mkdir()
        (self.set / "more/short.yaml").write_text(refund.replace("  - say: I have refunded it.\n", ""))
        saved = b"\xef\xbb\xbf" + refund.replace("turns", "Turns").replace("\n", "\r\n").encode()
        (self.set / "more/saved.YML").write_bytes(saved)
        (self.set / "data.yaml").write_text("- {id: 7}\n")
        done = self.replay("scenarios", status=1)
        self.assertIn("6 of 7 cases passed", done.stdout)
        self.assertIn("data.yaml is not played", done.stderr)
        self.assertEqual(self.cases()["short"]["verdict"]["outcome"], "inconclusive")
        first, second = (json.loads(turn["request"]["body"]) for turn in self.cases()["refund"]["turns"])
        self.assertEqual(first["conversation_id"], second["conversation_id"])
        self.assertIn("stale-document", self.understudy("ls", "scenarios").stdout)
        (self.folder / "run.jsonl").rename(self.folder / "first.jsonl")
        self.assertIn("1 of 1", self.replay("first.jsonl", "--case", "approval-denied").stdout)

    def test_mistakes_stop_the_run_before_it_starts(self):
        for text, said in [("trns: [hi]\n", "turns"), ("id: refund\nturns: [hi]\n", "both have the id"),
                           ("turns: [hi\n", "z.yaml:"), ("turns: hi\nstate:\n  a.test/b: [{x: 1}]\n", "z.yaml:3:")]:
            (self.set / "z.yaml").write_text(text)
            self.assertIn(said, self.replay("scenarios", status=2).stderr)
            self.assertFalse((self.folder / "run.jsonl").exists())

    def test_real_sdks_read_scripted_replies(self):
        (self.folder / "sdks.mjs").write_text(SDK_AGENT)
        (self.folder / "s.yaml").write_text("turns: hi\nmodel:\n" + "- {say: 'A \"b\"', call: [c, d: {e: 1}]}\n" * 6)
        self.replay("s.yaml", "--mount", str(harness.SDKS), "--env", f"SDKS={harness.SDKS}", status=1,
                    agent=("node", "sdks.mjs"))
        self.assertEqual(json.loads(self.cases()["s"]["turns"][0]["response"]["body"]), [['A "b"', {"e": 1}]] * 6)


if __name__ == "__main__":
    harness.main()
