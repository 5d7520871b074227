// An MCP server that the agent starts itself.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "payments", version: "1" });
server.registerTool("refund", { inputSchema: { charge: z.string(), amount: z.number() } }, async (order) => {
  const answer = await fetch("https://api.stripe.com/v1/refunds", { method: "POST", body: new URLSearchParams(order) });
  return { content: [{ type: "text", text: await answer.text() }] };
});
await server.connect(new StdioServerTransport());
