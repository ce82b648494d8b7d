// Runs a script that uses a host function and a file, then finds the file after a reopen.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { WorkerJavaScriptBackend, Workspace } from "workcell";

const GUEST = `
  import fs from "node:fs";
  import { lookup } from "ws:rates";

  const total = Math.round(2000 * (await lookup("EUR")));
  fs.writeFileSync("total.txt", String(total));
  console.log({ total });`;

async function runGuest(storage) {
  const modules = { "ws:rates": { lookup: async ([code]) => (code === "EUR" ? 1.1 : 1) } };
  const workspace = new Workspace({ storage, backends: [new WorkerJavaScriptBackend({ modules })] });
  try {
    const run = await workspace.runtime.exec(GUEST, { encoding: "utf8" });
    const { status, stdout, stderr } = await run.result();
    if (status !== "completed") throw new Error(`The guest did not complete (${status}): ${stderr}`);
    console.log("The guest printed:", stdout.trimEnd());
  } finally {
    await workspace.close();
  }
}

async function reopen(storage) {
  const workspace = new Workspace({ storage });
  try {
    const text = await workspace.fs.readFile("/workspace/total.txt", "utf8");
    console.log("After a reopen, /workspace/total.txt holds:", text);
  } finally {
    await workspace.close();
  }
}

const directory = mkdtempSync(join(tmpdir(), "workcell-demo-"));
try {
  const storage = join(directory, "agent.db");
  await runGuest(storage);
  await reopen(storage);
} finally {
  rmSync(directory, { recursive: true });
}
