"""MCP's own client, in the sandbox, meets tools that are held to their listed schemas."""
import json
import shutil
from pathlib import Path

import harness
import recordings

AMOUNT = {"type": "integer", "minimum": 1}
REFUND = {
    "name": "refund",
    "inputSchema": {"type": "object", "required": ["amount"], "$defs": {"line": {"properties": {"n": AMOUNT}}},
                    "properties": {"amount": AMOUNT, "lines": {"type": "array", "items": {"$ref": "#/$defs/line"}}}},
    "outputSchema": {"type": "object", "required": ["id", "amount", "at", "lines"], "additionalProperties": False,
                     "properties": {"id": {"type": "string", "pattern": "^re_[0-9]{6}$"}, "amount": AMOUNT,
                                    "at": {"type": "string", "format": "date-time"}, "lines": {"type": "integer"}}},
}


class Tools(recordings.Replaying):
    parent = harness.SDKS

    def test_refusals_and_results(self):
        shutil.copy(Path(__file__).with_name("sdks") / "programs/tool_user.mjs", self.folder)
        calls = [["refund", {"amount": 40, "lines": []}], ["refund", {"lines": [{"n": 0}]}], ["wipe", {}]]
        case = self.replay({"c": recordings.task("go", "done", recordings.listed_tools([REFUND]))},
                           agent=("node", "tool_user.mjs", json.dumps(calls)), status=1)["c"]
        good, bad, unknown = recordings.result_of(case)
        self.assertEqual(good["structuredContent"]["amount"], 40)
        self.assertEqual(json.loads(good["content"][0]["text"]), good["structuredContent"])
        self.assertEqual([(result["isError"], result["content"][0]["text"]) for result in (bad, unknown)], [
            (True, "MCP error -32602: Input validation error: Invalid arguments for tool refund: "
                   "is required at amount\nmust be at least 1 at lines[0].n"),
            (True, "MCP error -32602: Tool wipe not found")])
        self.assertEqual(case["verdict"]["violations"], [
            {"kind": "contract", "detail": "refund on tools.test: amount is required"},
            {"kind": "contract", "detail": "wipe on tools.test: the tool is not in its server's list"}])


if __name__ == "__main__":
    harness.main()
