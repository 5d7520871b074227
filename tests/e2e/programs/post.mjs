// Posts JSON with one of Node's clients, and prints the answer. usage: CLIENT URL BODY
import { readFileSync } from "node:fs";
import http2 from "node:http2";
import https from "node:https";

const [client, url, body] = process.argv.slice(2);
const options = { method: "POST", headers: { "content-type": "application/json" } };

if (client === "fetch") {
  console.log(await (await fetch(url, { ...options, body })).text());
} else if (client === "https" || client === "pinned") {
  if (client === "pinned") options.ca = readFileSync("certificate.pem");
  https.request(url, options, (response) => response.pipe(process.stdout)).end(body);
} else {
  const session = http2.connect(url);
  const stream = session.request({ ":method": "POST", ":path": new URL(url).pathname, ...options.headers });
  stream.on("end", () => session.close()).pipe(process.stdout);
  stream.end(body);
}
