// An agent that has the official package check its webhooks.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import Stripe from "stripe";

createServer(async (request, response) => {
  const body = await buffer(request);
  try {
    Stripe.webhooks.constructEvent(body, request.headers["stripe-signature"], process.env.SIGNING);
    response.writeHead(204).end();
  } catch {
    response.writeHead(400).end();
  }
}).listen(8080);
