// How workspace.db was made, by workcell 0.1.0. That file stands for what users have on disk, so it is
// never written again: a later format gets a directory of its own. Usage: node write.js <new file>
const { existsSync } = require("node:fs");
const { Workspace, WorkerBundle, WorkerJavaScriptBackend } = require("workcell");
const { createGitClient } = require("workcell/git");

async function writeFiles(fs) {
  await fs.mkdir("/workspace/empty", { recursive: true });
  await fs.mkdir("/workspace/private", { mode: 0o700 });
  await fs.writeFile("/workspace/private/key", "secret", { mode: 0o600 });
  await fs.writeFile("/workspace/run.sh", "#!/bin/sh\n", { mode: 0o755 });
  await fs.writeFile("/workspace/nothing", "");
  await fs.writeFile("/workspace/résumé 日本語 🙂.txt", "naïve ☃\n");
  await fs.writeFile("/workspace/bytes.bin", Uint8Array.of(0, 255, 128, 10));
  // Two equal chunks and a short one.
  const large = Buffer.alloc(2 * 256 * 1024 + 3000, "0123456789abcdef");
  await fs.writeFile("/workspace/large.txt", large);
  await fs.writeFile("/workspace/duplicate.txt", large);
  await fs.symlink("private/key", "/workspace/relative");
  await fs.symlink("/workspace/private", "/workspace/absolute");
  await fs.symlink("nowhere", "/workspace/dangling");
}

async function writeRepository({ fs, git }) {
  await git.init({ dir: "/repo" });
  await fs.writeFile("/repo/a.txt", "committed\n");
  await git.add({ dir: "/repo", paths: ["a.txt"] });
  await git.commit({ dir: "/repo", message: "First", author: { name: "Test", email: "test@example.com" } });
}

async function writeRuns(runtime) {
  const finish = async (id, source) => (await runtime.exec(source, { id })).result();
  await finish("succeeded", 'export default () => ({ total: 42, names: ["é", null] })');
  await finish(
    "failed",
    'export default () => { throw Object.assign(new RangeError("too far"), { code: "EFAR" }); }',
  );
  await finish(
    "printed",
    'export default () => { console.log("out ☃"); console.error("err"); console.log("more"); }',
  );
  await finish(
    "appended",
    `import fs from "node:fs/promises";
    export default async () => { for (const letter of "abc") await fs.appendFile("log.txt", letter.repeat(2000)); };`,
  );
  const waiting =
    'export default () => { console.log("waiting"); return new Promise((end) => setTimeout(end, 9000)); }';
  const run = await runtime.exec(waiting, { id: "cancelled" });
  for await (const event of run) if (event.name === "stdout") await run.kill();
}

async function main(storage) {
  if (!storage || existsSync(storage)) throw new Error("Give the path of a file that does not exist yet.");
  const workspace = new Workspace({
    storage,
    now: () => 1_700_000_000_000,
    backends: [new WorkerJavaScriptBackend()],
    git: createGitClient(),
    mounts: { "/mounted": WorkerBundle({ "guide.md": "# Guide\n" }, { version: "first" }) },
  });
  await workspace.ready();
  await writeFiles(workspace.fs);
  await writeRepository(workspace);
  await writeRuns(workspace.runtime);
  await workspace.close();
}

main(process.argv[2]);
