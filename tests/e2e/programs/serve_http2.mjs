// An agent that speaks nothing but HTTP/2. usage: [tls]
import { readFileSync } from "node:fs";
import http2 from "node:http2";
import { json } from "node:stream/consumers";

const server = process.argv[2]
  ? http2.createSecureServer({ key: readFileSync("key.pem"), cert: readFileSync("certificate.pem") })
  : http2.createServer();
server.on("request", async (request, response) => {
  const { amount } = await json(request);
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ paid: amount }));
});
server.listen(8080, "127.0.0.1");
