// Starts two servers on one PostgreSQL, and kills the one on which a run waits for approval.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const [DATABASE_URL] = process.argv.slice(2);
if (!DATABASE_URL) {
  console.error("Usage: node examples/cluster.mjs postgres://user@host/database");
  process.exit(2);
}

const user = randomUUID();

async function startNode() {
  const child = spawn(process.execPath, [fileURLToPath(new URL("cluster-node.mjs", import.meta.url))], {
    env: { ...process.env, DATABASE_URL, PORT: "0" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  process.on("exit", () => child.kill());
  const { value: line } = await createInterface({ input: child.stdout })[Symbol.asyncIterator]().next();
  if (!line) throw new Error("A node did not start.");
  return {
    async call(method, path, body) {
      const response = await fetch(`${line.split(" ").at(-1)}/${user}${path}`, { method, body });
      if (!response.ok) throw new Error(await response.text());
      return (await response.text()).trimEnd();
    },
    stop: (signal) => child.kill(signal) && once(child, "exit"),
  };
}

const [first, second] = await Promise.all([startNode(), startNode()]);

await first.call("PUT", "/draft", "Hello, world");
console.log("Written through the first node, read through the second:", await second.call("GET", "/draft"));

await first.call("POST", "/publish");
while ((await first.call("GET", "/pending")) === "[]") await sleep(20);
console.log("A run waits for approval on the first node.");

await first.stop("SIGKILL");
console.log("The first node is killed.");
console.log("Approved on the second:", await second.call("POST", "/approve"));

await second.call("DELETE", "/");
await second.stop("SIGTERM");
