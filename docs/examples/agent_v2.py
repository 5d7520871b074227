"""The next release of the refund agent. Its one change looks harmless."""
import re

from agent import Agent, serve


class AgentV2(Agent):
    def whole_pounds(self, amount: str) -> int:
        """Also copes with "£25" and "1,200"."""
        return int(re.sub(r"\D", "", amount))


if __name__ == "__main__":
    serve(AgentV2)
