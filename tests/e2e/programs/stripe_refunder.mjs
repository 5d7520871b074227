// Refunds with the official package, which also checks the webhook that follows; then notes the refund.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import Stripe from "stripe";

const stripe = new Stripe("sk_test_none");

createServer(async (request, response) => {
  const body = await buffer(request);
  if (request.url === "/run") {
    await stripe.refunds.create({ charge: "ch_1", amount: 500 });
    return response.writeHead(200, { "content-type": "application/json" }).end("{}");
  }
  try {
    const event = stripe.webhooks.constructEvent(body, request.headers["stripe-signature"], process.env.SIGNING);
    await stripe.charges.update(event.data.charge, { description: event.type });
    response.writeHead(204).end();
  } catch {
    response.writeHead(400).end();
  }
}).listen(8080);
