// An agent that makes a few good and bad calls with MCP's client, which checks results against outputSchema.
import http from "node:http";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

http.createServer(async (request, response) => {
  const client = new Client({ name: "agent", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL("https://tools.test/mcp")));
  await client.listTools();
  const result = [];
  for (const [name, args] of JSON.parse(process.argv[2]))
    result.push(await client.callTool({ name, arguments: args }).catch((error) => ({ threw: error.message })));
  response.end(JSON.stringify({ result }));
}).listen(8080);
