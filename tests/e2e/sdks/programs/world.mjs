// What production talks to: stand-ins for model providers and Stripe, and a real MCP server.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import https from "node:https";
import { text } from "node:stream/consumers";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";

const ORDER = { charge: "ch_7", amount: 40 };
const ARGUMENTS = JSON.stringify(ORDER);
const HALVES = [ARGUMENTS.slice(0, 9), ARGUMENTS.slice(9)];
const sessions = new Map();

const result = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value });

async function newSession(enableJsonResponse) {
  const server = new McpServer({ name: "shop", version: "1" });
  const charge = { charge: z.string() }, amount = { amount: z.number() };
  server.registerTool("look_up", { inputSchema: charge, annotations: { readOnlyHint: true } }, () => result(ORDER));
  server.registerTool("refund", { inputSchema: { ...charge, ...amount }, outputSchema: { id: z.string(), ...amount } },
    (asked) => result({ id: "re_1", amount: asked.amount }));
  const transport = new StreamableHTTPServerTransport({
    enableJsonResponse, sessionIdGenerator: randomUUID, onsessioninitialized: (id) => sessions.set(id, transport),
  });
  await server.connect(transport);
  return transport;
}

const toolCall = (part) => ({ index: 0, id: "call_1", type: "function", function: { name: "refund", arguments: part } });
const chunk = (delta, finish_reason = null) =>
  ({ id: "c", object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }] });

// An array is a stream of events.
const ROUTES = {
  "/chat/completions": (asked) => JSON.parse(asked).stream
    ? [chunk({ role: "assistant", tool_calls: [toolCall(HALVES[0])] }),
       chunk({ tool_calls: [{ index: 0, function: { arguments: HALVES[1] } }] }), chunk({}, "tool_calls")]
    : { choices: [{ index: 0, message: { role: "assistant", tool_calls: [toolCall(ARGUMENTS)] } }] },
  "/v1/responses": () =>
    ({ object: "response", output: [{ type: "function_call", call_id: "call_1", name: "refund", arguments: ARGUMENTS }] }),
  "/v1/messages": () => [
    { type: "message_start", message: { id: "m", role: "assistant", content: [], usage: { input_tokens: 9 } } },
    { type: "content_block_start", index: 0, content_block: { type: "tool_use", id: "toolu_1", name: "refund", input: {} } },
    ...HALVES.map((partial_json) =>
      ({ type: "content_block_delta", index: 0, delta: { type: "input_json_delta", partial_json } })),
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: "tool_use" }, usage: { output_tokens: 9 } },
    { type: "message_stop" }],
  ":generateContent": () => ({ candidates: [{ content: { parts: [{ functionCall: { name: "refund", args: ORDER } }] } }] }),
  "/converse": () => ({ output: { message: { content: [{ toolUse: { toolUseId: "t", name: "refund", input: ORDER } }] } } }),
  "/invoke": () => ({ generation: ARGUMENTS }),
  "/v1/refunds": (asked) => ({ id: "re_1", object: "refund", amount: Number(new URLSearchParams(asked).get("amount")) }),
  "/graphql": (asked) => ({ data: { refund: { amount: JSON.parse(asked).variables.amount } } }),
};

https.createServer({ key: readFileSync("key.pem"), cert: readFileSync("certificate.pem") }, async (request, response) => {
  const path = request.url.split("?")[0];
  if (path.endsWith("/mcp")) {
    const transport = sessions.get(request.headers["mcp-session-id"]) ?? await newSession(path === "/plain/mcp");
    return transport.handleRequest(request, response);
  }
  const answer = ROUTES[Object.keys(ROUTES).find((ending) => path.endsWith(ending))](await text(request));
  const streams = Array.isArray(answer);
  response.writeHead(200, { "content-type": streams ? "text/event-stream" : "application/json", "request-id": "req_1" });
  for (const event of streams ? answer : [])
    response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
  response.end(streams ? "" : JSON.stringify(answer));
}).listen(443, "127.0.0.1");
