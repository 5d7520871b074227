"""A candidate that leaves the recorded path, in a real sandbox."""
import json

import harness
from recordings import JSON, PYTHON, Replaying, calls_of, get, post, result_of, task

ORDER = "http://shop.test/orders/7"
OPEN, CANCELLED = {"id": 7, "status": "open"}, {"id": 7, "status": "cancelled"}
CANCELLATION = task("cancel", [OPEN, CANCELLED],
                    {"kind": "read", **get(ORDER, headers=[*JSON, ["etag", "v1"]], body=json.dumps(OPEN))},
                    post(f"{ORDER}/cancel", {"why": "asked"}, {}),
                    {"kind": "read", **get(ORDER, headers=JSON, body=json.dumps(CANCELLED))})


class State(Replaying):
    def test_the_unchanged_agent_meets_only_the_recording(self):
        cases = self.replay({"a": CANCELLATION}, agent=(PYTHON, "clerk.py"))
        self.assert_outcomes(cases, "same")
        self.assertEqual([call["answered_by"] for call in calls_of(cases["a"])], ["recording"] * 3)

    def test_the_second_action_builds_on_the_first(self):
        cases = self.replay({"a": CANCELLATION, "b": CANCELLATION}, agent=(PYTHON, "clerk.py", "careful"), status=1)
        self.assert_outcomes(cases, "changed")
        for case in cases.values():
            note, order = case["records"]
            after = {**CANCELLED, "note": note["id"]}
            self.assertEqual(result_of(case), [OPEN, "asked to cancel", 412, after])
            self.assertEqual((json.loads(order["before"]), json.loads(order["after"])), (OPEN, after))
            self.assertNotIn("before", note)


if __name__ == "__main__":
    harness.main()
