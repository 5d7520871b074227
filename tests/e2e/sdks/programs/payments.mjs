// An agent that pays and refunds through the official package, and says what it saw.
import { createServer } from "node:http";
import Stripe from "stripe";

const stripe = new Stripe("sk_test_madeUp");
const refusal = (attempt) => attempt.then(() => "accepted", (error) =>
  error instanceof Stripe.errors.StripeError ? `${error.statusCode} ${error.code}` : String(error));

async function payAndRefund() {
  const pay = (amount) => stripe.paymentIntents.create({ amount, currency: "gbp" }, { idempotencyKey: "order-7" });
  const payment = await pay(5000);
  const refund = (more) => stripe.refunds.create({ payment_intent: payment.id, ...more });
  const retried = await pay(5000);
  const otherBody = await refusal(pay(6000));
  const part = await refund({ amount: 1250 });
  const tooMuch = await refusal(refund({ amount: 3751 }));
  const rest = await refund();
  return {
    payment, retried, otherBody, part, tooMuch, rest,
    paymentRead: await stripe.paymentIntents.retrieve(payment.id),
    partRead: await stripe.refunds.retrieve(part.id),
    payments: (await stripe.paymentIntents.list()).data,
    refunds: (await stripe.refunds.list({ payment_intent: payment.id })).data,
  };
}

createServer(async (request, response) => {
  const result = await payAndRefund().catch((error) => ({ failure: String(error) }));
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ result }));
}).listen(8080);
