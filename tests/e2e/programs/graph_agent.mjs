// A LangGraph agent that remembers each conversation only through its checkpoints in PostgreSQL.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { Annotation, END, START, StateGraph } from "@langchain/langgraph";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";

const checkpointer = PostgresSaver.fromConnString("postgres://postgres@db.acme.test:5432/postgres");
if (process.argv[2] === "migrate") {
  await checkpointer.setup();
  process.exit(0);
}

async function post(url, body) {
  const headers = { "content-type": "application/json" };
  return (await fetch(url, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

async function think({ messages }) {
  const { choices } = await post("http://model.test:9000/v1/chat/completions", { model: "stand-in", messages });
  return { messages: [choices[0].message] };
}

async function act({ messages }) {
  const [call] = messages.at(-1).tool_calls;
  const result = await post("http://shop.test:9000/refunds", JSON.parse(call.function.arguments));
  return { messages: [{ role: "tool", tool_call_id: call.id, content: JSON.stringify(result) }] };
}

const State = Annotation.Root({ messages: Annotation({ reducer: (old, more) => [...old, ...more], default: () => [] }) });
const graph = new StateGraph(State)
  .addNode("think", think)
  .addNode("act", act)
  .addEdge(START, "think")
  .addConditionalEdges("think", ({ messages }) => (messages.at(-1).tool_calls ? "act" : END))
  .addEdge("act", "think")
  .compile({ checkpointer });

createServer(async (request, response) => {
  const { message, thread_id = randomUUID() } = await json(request);
  const { messages } = await graph.invoke({ messages: [{ role: "user", content: message }] }, { configurable: { thread_id } });
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ thread_id, reply: messages.at(-1).content }));
}).listen(8080, "127.0.0.1");
