// Random trees of workers try every gated operation, and a model says what each should have been able to do.
const { seededPicker } = require("../support/files.js");
const { returned } = require("../support/guest.js");
const { serve } = require("../support/servers.js");
const { openWithWorkers, parent } = require("../support/workers.js");

const NAMES = ["read", "write", "imports", "net", "listen", "env", "run", "signals", "workers"];
const TOP_MEMORY_MB = 32;

const VISIT = `
  import { env, permissions } from "runtime:process";
  import { Command } from "runtime:system";

  export async function visit({ id, ceiling, children, url }) {
    const works = async (action) => (await attempt(action)) === "ok";
    const did = {
      read: await works(() => fs.readFile("late.js")),
      write: await works(() => fs.writeFile("marks/" + id, "")),
      net: await works(() => fetch(url + "/" + id)),
      env: await works(() => env.PATH.length),
      run: await works(() => new Command("true").output()),
      fits: await works(() => new ArrayBuffer(ceiling * 2 ** 18)),
      exceeds: await works(() => new ArrayBuffer(ceiling * 2 ** 20 + 1)),
    };
    const ask = ({ options, ...child }) => {
      const worker = start(options);
      worker.postMessage({ ...child, url });
      return next(worker).catch((error) => error.code);
    };
    const holds = ${JSON.stringify(NAMES)}.filter((name) => permissions.has(name));
    return { holds, did, children: await Promise.all(children.map(ask)) };
  }`;

const WORKER = `import { visit } from "./visit.js";
  const report = await visit(await next(self));
  postMessage({ ...report, imported: (await attempt(() => import("./late.js"))) === "ok" });`;

/** The two names that a tree needs in order to grow are favoured. */
function someNames(pick) {
  const odds = (name) => (name === "workers" || name === "imports" ? [1, 1, 1, 1, 1, 0] : [1, 1, 0]);
  return NAMES.filter((name) => pick(odds(name)));
}

function grow(pick, id, ceiling, depth) {
  const children = Array.from({ length: depth === 0 ? 0 : pick([2, 2, 3]) }, (_, index) => {
    const permissions = pick([undefined, "inherit", "inherit", NAMES, someNames(pick), someNames(pick)]);
    const memory = pick([undefined, undefined, ceiling, 12, 16, 24, ceiling + 1]);
    return {
      ...grow(pick, `${id}-${index}`, memory ?? ceiling, depth - 1),
      options: { permissions, memory },
    };
  });
  return { id, ceiling, children };
}

/** The report that a node should make. `reached` collects each node that should have run. */
function predict(node, holds, reached) {
  reached.push({ id: node.id, holds });
  const children = node.children.map((child) => {
    if (!holds.includes("workers") || !holds.includes("imports")) return "ERR_CAPABILITY_DENIED";
    if (child.ceiling > node.ceiling) return "ERR_WORKER_MEMORY";
    const { permissions = [] } = child.options;
    const narrowed = holds.filter((name) => permissions === "inherit" || permissions.includes(name));
    return { ...predict(child, narrowed, reached), imported: narrowed.includes("imports") };
  });
  const tried = ["read", "write", "net", "env", "run"].map((name) => [name, holds.includes(name)]);
  return { holds, did: { ...Object.fromEntries(tried), fits: true, exceeds: false }, children };
}

test.each([1, 2, 3, 4, 5, 6, 7, 8])("no worker holds more than its parent, seed %d", async (seed) => {
  const pick = seededPicker(seed * 7919);
  const { url } = await serve();
  const fetched = [];
  const fetch = async (request) => new Response(String(fetched.push(request.url.slice(url.length + 1))));
  const granted = [...someNames(pick), "read", "write", "net", "workers", "imports"];
  const listed = [...someNames(pick), "read", "workers", "imports"];
  const files = { "visit.js": VISIT, "worker.js": WORKER, "late.js": "", marks: null };
  const options = { permissions: granted, globalOutbound: { fetch }, maxMemoryMb: TOP_MEMORY_MB };
  const workspace = await openWithWorkers(files, options);

  const tree = grow(pick, "top", TOP_MEMORY_MB, 3);
  const source = parent("return visit(input);", `import { visit } from "./visit.js";`);
  const report = await returned(workspace, source, { input: { ...tree, url }, permissions: listed });

  const reached = [];
  const holds = NAMES.filter((name) => name !== "listen" && granted.includes(name) && listed.includes(name));
  expect(report).toEqual(predict(tree, holds, reached));
  const holders = (name) =>
    reached
      .filter((node) => node.holds.includes(name))
      .map((node) => node.id)
      .sort();
  expect(fetched.sort()).toEqual(holders("net"));
  expect((await workspace.fs.readdir("/workspace/marks")).map((entry) => entry.name).sort()).toEqual(
    holders("write"),
  );
  expect(reached.length).toBeGreaterThan(1);
});
