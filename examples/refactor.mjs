// Lets a guest rename an identifier across a real project, shows the patch, and applies it if you agree.
import { createInterface } from "node:readline/promises";
import { WorkerJavaScriptBackend, Workspace } from "workcell";
import { attachDirectory } from "workcell/host-directory";

const [directory, from, to] = process.argv.slice(2);
if (!to) {
  console.error("Usage: node examples/refactor.mjs <directory> <old name> <new name>");
  process.exit(2);
}

// What a model might write. It sees only the copy.
const refactor = String.raw`
  import fs from "node:fs";
  export default ({ from, to }) => {
    for (const path of fs.readdirSync(".", { recursive: true })) {
      if (!/\.[cm]?[jt]s$/.test(path) || !fs.lstatSync(path).isFile()) continue;
      const text = fs.readFileSync(path, "utf8");
      const renamed = text.replace(/[\w$]+/g, (word) => (word === from ? to : word));
      if (renamed !== text) fs.writeFileSync(path, renamed);
    }
  };`;

const workspace = new Workspace({ backends: [new WorkerJavaScriptBackend()] });
try {
  const project = await attachDirectory(workspace, directory);
  const result = await (await workspace.runtime.exec(refactor, { input: { from, to } })).result();
  if (result.exitCode !== 0) throw new Error(result.error.message);
  process.stdout.write(await project.patch());

  process.stderr.write("Apply this? [y/N] ");
  for await (const answer of createInterface({ input: process.stdin })) {
    if (answer === "y") console.error(`Changed ${(await project.apply()).length} files.`);
    break;
  }
  process.stdin.destroy();
} finally {
  await workspace.close();
}
