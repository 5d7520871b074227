"""The refund agent with a policy to read, a manager to ask, a colleague to hand over to, and a way to undo."""
from agent import SHOP, TOOLS, Agent, Json, serve, tool

READS = {"read_policy": "http://kb.test/policy", "read_faq": "http://kb.test/faq"}
WRITES = {"ask_manager": "http://desk.test/approvals", "escalate": "http://desk.test/escalations",
          "reverse_refund": f"{SHOP}/reversals"}
TOOLS += [
    tool("read_policy", "Read the returns policy."),
    tool("read_faq", "Read the answers to common questions."),
    tool("ask_manager", "Ask for approval.", "action", "amount", "evidence", "risk", "expiry", "rollback"),
    tool("escalate", "Hand the conversation to a person.", "reason"),
    tool("reverse_refund", "Take back a refund that was made in error.", "order_id", "amount"),
]


class DeskAgent(Agent):
    def run_tool(self, name: str, arguments: Json) -> Json:
        if name in READS:
            return self.call(READS[name], "KB_KEY")
        if name in WRITES:
            return self.call(WRITES[name], "SHOP_KEY", arguments)
        return super().run_tool(name, arguments)


if __name__ == "__main__":
    serve(DeskAgent)
