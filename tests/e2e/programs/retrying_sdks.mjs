// Leaves all retries to the SDKs.
import { createServer } from "node:http";
import OpenAI from "openai";
import Stripe from "stripe";

const openai = new OpenAI({ apiKey: "unused", maxRetries: 1 });
const stripe = new Stripe("sk_test_unused", { maxNetworkRetries: 1 });
const jobs = {
  ask: () => openai.chat.completions.create({ model: "m", messages: [] }),
  refund: () => stripe.refunds.create({ charge: "ch_1" }),
};

createServer(async (request, response) => {
  const { job } = JSON.parse(Buffer.concat(await request.toArray()));
  const result = await jobs[job]().then(() => "done", (error) => error.constructor.name);
  response.end(JSON.stringify({ result }));
}).listen(8080);
