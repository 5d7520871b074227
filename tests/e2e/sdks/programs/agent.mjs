// An agent on the official SDKs, with their own URLs. FACTOR makes it a release that refunds too much.
import http from "node:http";
import { json } from "node:stream/consumers";
import Anthropic from "@anthropic-ai/sdk";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import OpenAI, { AzureOpenAI } from "openai";
import Stripe from "stripe";

const FACTOR = Number(process.env.FACTOR ?? 1);
const openai = new OpenAI(), anthropic = new Anthropic(), stripe = new Stripe(process.env.STRIPE_SECRET_KEY);
const azure = new AzureOpenAI({ endpoint: "https://shop.openai.azure.com", apiVersion: "2024-10-21", deployment: "d" });

async function connect(transport) {
  const client = new Client({ name: "agent", version: "1" });
  await client.connect(transport);
  return client;
}

const overHttp = (path) => new StreamableHTTPClientTransport(new URL(path, "https://tools.test"));
const lasting = await connect(overHttp("/mcp"));
const { tools: listed } = await lasting.listTools();
const tools = listed.map(({ name, inputSchema }) => ({ type: "function", function: { name, parameters: inputSchema } }));

const scaled = ({ charge, amount }) => ({ charge, amount: amount * FACTOR });
const refund = async (order) => (await stripe.refunds.create(scaled(order))).amount;
const chosen = (completion) => JSON.parse(completion.choices[0].message.tool_calls[0].function.arguments);

async function refundThrough(client, order) {
  const answer = await client.callTool({ name: "refund", arguments: scaled(order) });
  return JSON.parse(answer.content[0].text).amount;
}

const TASKS = {
  chat: async (messages) => refund(chosen(await openai.chat.completions.create({ model: "m", messages }))),
  stream: async (messages) =>
    refund(chosen(await openai.chat.completions.stream({ model: "m", messages }).finalChatCompletion())),
  azure: async (messages) => refund(chosen(await azure.chat.completions.create({ messages }))),
  responses: async (input) => refund(JSON.parse((await openai.responses.create({ model: "m", input })).output[0].arguments)),
  anthropic: async (messages) =>
    refund((await anthropic.messages.stream({ model: "m", max_tokens: 99, messages }).finalMessage()).content[0].input),
  async mcp(messages) {
    if (process.env.TIDIED) await lasting.ping(); // which moves every later id
    await lasting.callTool({ name: "look_up", arguments: { charge: "ch_7" } });
    return refundThrough(lasting, chosen(await openai.chat.completions.create({ model: "m", messages, tools })));
  },
  async session() {
    const transport = overHttp("/plain/mcp"), client = await connect(transport);
    const amount = await refundThrough(client, { charge: "ch_7", amount: 40 });
    await transport.terminateSession();
    await client.close();
    return amount;
  },
  async stdio() {
    // Only the test's production, with its own authority and key log, needs more than the client's default variables.
    const env = process.env.SSLKEYLOGFILE ? process.env : undefined;
    const client = await connect(new StdioClientTransport({ command: "node", args: ["stdio.mjs"], env }));
    return refundThrough(client, { charge: "ch_7", amount: 40 }).finally(() => client.close());
  },
};

http.createServer(async (request, response) => {
  const { task, message } = await json(request);
  const result = await TASKS[task]([{ role: "user", content: message }]).catch(String);
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ result }));
}).listen(8080);
