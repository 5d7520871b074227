"""What the sink answers from real contracts passes an independent validator, ajv."""
import json
import subprocess
import unittest
from pathlib import Path

import harness

EXAMPLES = harness.SDKS / "node_modules/@readme/oas-examples"
PRINTER = Path(harness.PROGRAM).parent / "tests/print_answers"


def judge(contract, answers):
    command = ["node", Path(__file__).with_name("judge_answers.mjs"), contract, harness.SDKS]
    return json.loads(subprocess.run(command, input=answers, stdout=subprocess.PIPE, check=True).stdout)


class GeneratedAnswers(unittest.TestCase):
    def test_every_answer_passes_ajv(self):
        for name, at_least in ("2.0/json/petstore-expanded", 40), ("3.0/json/star-trek", 500), ("3.1/json/readme", 250):
            with self.subTest(name):
                contract = EXAMPLES / f"{name}.json"
                answers = subprocess.run([PRINTER, contract, "3"], stdout=subprocess.PIPE, check=True).stdout
                summary = judge(contract, answers)
                self.assertEqual(summary["invalid"] + summary["none"] + summary["unjudged"], [])
                self.assertGreater(summary["valid"], at_least)

    def test_the_judge_objects_to_a_misfit(self):
        answer = {"kind": "answer", "method": "GET", "path": "/pets", "status": 200, "type": "application/json",
                  "body": '[{"id": "seven", "name": "Rex"}]'}
        summary = judge(EXAMPLES / "2.0/json/petstore-expanded.json", json.dumps(answer).encode())
        self.assertEqual(summary["invalid"], ["answer GET /pets 200: data/0/id must be integer"])


if __name__ == "__main__":
    harness.main()
