// How workspace.db was made. Once a release has this format, that file stands for what users have on disk,
// and is never written again. Usage: node write.js <new file>
const { existsSync } = require("node:fs");
const { Workspace, WorkerBundle, WorkerJavaScriptBackend } = require("workcell");

const run = async (workspace, id, source) => (await workspace.runtime.exec(source, { id })).result();

const WAITING = `import fs from "node:fs"; import { ask } from "ws:person";
  const draft = fs.openSync("draft.txt", "w");
  fs.writeSync(draft, "before,");
  fs.writeFileSync("/tmp/note", "noted,");
  console.log("asking");
  const answer = await ask(process.env.QUESTION);
  fs.writeSync(draft, fs.readFileSync("/tmp/note", "utf8") + answer);
  console.log(answer);`;

async function main(storage) {
  if (!storage || existsSync(storage)) throw new Error("Give the path of a file that does not exist yet.");
  let onWait;
  const waiting = new Promise((resolve) => {
    onWait = resolve;
  });
  const modules = { "ws:person": { ask: ([question], { interrupt }) => interrupt(question) } };
  const workspace = new Workspace({
    storage,
    now: () => 1_700_000_000_000,
    backends: [new WorkerJavaScriptBackend({ modules, onWait })],
    mounts: { "/mounted": WorkerBundle({ "guide.md": "# Guide\n" }, { version: "first" }) },
  });
  await workspace.ready();
  const { fs, checkpoints } = workspace;
  await fs.mkdir("/workspace/old", { recursive: true, mode: 0o700 });
  await fs.writeFile("/workspace/old/résumé 🙂.txt", "naïve ☃\n");
  await fs.writeFile("/workspace/log.txt", "a".repeat(5000));
  await fs.writeFile("/workspace/gone.sh", "#!/bin/sh\n", { mode: 0o755 });
  await fs.symlink("log.txt", "/workspace/link");
  const first = await checkpoints.create({ label: "first" });

  await fs.rename("/workspace/old", "/workspace/new");
  await fs.rm("/workspace/gone.sh");
  await run(workspace, "job", `require("node:fs").appendFileSync("log.txt", "b"); console.log("main");`);
  await checkpoints.create();

  const fork = await workspace.fork({ name: "attempt", from: first.id });
  await run(fork, "job", `require("node:fs").writeFileSync("forked.txt", "forked"); console.log("fork");`);

  // Its timeout stands still while it waits.
  const durable = { onInterrupt: "replay", commit: "on-success", env: { QUESTION: "May I?" } };
  await workspace.runtime.exec(WAITING, { id: "waiting", ...durable });
  await waiting;
  await workspace.close();
}

main(process.argv[2]);
