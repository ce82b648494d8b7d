// Runs tests/bundlers/next-app under Next.js, in a temporary project, against the last build.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MANIFEST, ROOT, run } from "./lib/commands.mjs";

const LOOPBACK = "127.0.0.1";
const NEXT = "node_modules/next/dist/bin/next";
const GUEST = `import fs from "node:fs/promises";
  export default async ({ n }) => (await fs.writeFile("/workspace/note.txt", "hello"), n * 2);`;

const scratch = mkdtempSync(join(tmpdir(), "workcell-next-"));
const project = join(scratch, "project");
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
process.env.NEXT_TELEMETRY_DISABLED = "1";

function install() {
  cpSync(join(ROOT, "tests/bundlers/next-app"), project, { recursive: true });
  const { ai, zod } = MANIFEST.devDependencies;
  const dependencies = { ...MANIFEST.dependencies, ai, zod, next: "^16", react: "^19", "react-dom": "^19" };
  const manifest = join(project, "package.json");
  writeFileSync(manifest, JSON.stringify({ ...JSON.parse(readFileSync(manifest, "utf8")), dependencies }));
  run("npm", ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"], {
    cwd: project,
  });
  for (const name of ["package.json", "dist", "prebuilds"]) {
    cpSync(join(ROOT, name), join(project, "node_modules/workcell", name), { recursive: true });
  }
}

async function freePort() {
  const server = createServer().listen(0, LOOPBACK);
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function eventually(attempt) {
  const deadline = Date.now() + 60_000;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(200);
    }
  }
}

/** Starts a server on a new storage file, and gives `check` a function that posts to its routes. */
async function withServer(args, cwd, isolation, check) {
  const port = await freePort();
  const storage = join(mkdtempSync(join(scratch, "storage-")), "agent.db");
  const env = { ...process.env, HOSTNAME: LOOPBACK, PORT: port, ISOLATION: isolation, STORAGE: storage };
  const server = spawn(process.execPath, args, { cwd, env, stdio: ["ignore", "ignore", "inherit"] });
  const ended = once(server, "exit");
  const post = async (route, body = {}) => {
    const request = { method: "POST", body: JSON.stringify(body) };
    const response = await eventually(() => fetch(`http://${LOOPBACK}:${port}/api/${route}`, request));
    assert.equal(response.status, 200);
    return response.json();
  };
  try {
    await check(post);
  } finally {
    server.kill();
    await ended;
  }
}

const runGuest = (post) => post("run", { source: GUEST, input: { n: 21 } });

async function checkRoutes(post) {
  assert.deepEqual(await runGuest(post), { value: 42 });
  const { content, changed } = await post("entries");
  assert.match(content, /hello/);
  assert.deepEqual(changed, ["note.txt"]);
}

/** Edits the module that opens the storage file, and a route to show that the edit has arrived. */
async function checkReload(post) {
  await checkRoutes(post);
  const files = ["lib/workspace.js", "app/api/run/route.js"].map((name) => join(project, name));
  const [library, route] = files.map((file) => readFileSync(file, "utf8"));
  writeFileSync(files[0], `${library}\nexport const edited = true;\n`);
  writeFileSync(files[1], route.replace("json({ value })", "json({ value, edited: true })"));
  await eventually(async () => assert.deepEqual(await runGuest(post), { value: 42, edited: true }));
  writeFileSync(files[0], library);
  writeFileSync(files[1], route);
}

async function inBothModes(title, args, cwd, check) {
  for (const isolation of ["thread", "process"]) {
    await withServer(args, cwd, isolation, check);
    console.log(`ok: ${title}, ${isolation} isolation`);
  }
}

async function checkProduction(title) {
  run(process.execPath, [NEXT, "build"], { cwd: project });
  await inBothModes(`${title}, next start`, [NEXT, "start", "-H", LOOPBACK], project, checkRoutes);
  // Moved out of the project, so that only the traced files can be found.
  const deployed = join(mkdtempSync(join(scratch, "deployed-")), "app");
  renameSync(join(project, ".next/standalone"), deployed);
  await inBothModes(`${title}, standalone`, ["server.js"], deployed, checkRoutes);
}

install();
await checkProduction("external");
await inBothModes("external, next dev", [NEXT, "dev", "-H", LOOPBACK], project, checkReload);
writeFileSync(join(project, "next.config.js"), 'export default { output: "standalone" };\n');
await checkProduction("bundled");
