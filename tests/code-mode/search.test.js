// Finding functions: ws:catalog, the search_functions tool, and the names suggested for a wrong import.
const { createToolBindings } = require("workcell/modules/tools");
const { createAITools, forAISDKTools } = require("workcell/tools/ai-sdk");
const { createPiTools } = require("workcell/tools/pi-ai");
const { createTanStackTools } = require("workcell/tools/tanstack-ai");
const { z } = require("zod");
const { withCurrentExports } = require("../../dist/host/backends/javascript/functions/signature.js");
const { open, returned, run } = require("../support/guest.js");
const { manyFunctions, manyTools, typed } = require("../support/many-functions.js");

const CATALOG = 'import { describe, search } from "ws:catalog";';
const shop = manyFunctions();
const misc = {
  send_email: typed("Sends a message.\n\nIt cannot be undone.", {
    properties: { replyTo: { type: "string" } },
  }),
  send_email_later: typed("Like send_email: send email, email, send."),
  listURLs: typed("Lists links of GitHub repositories."),
  menu: typed("Les plats du café."),
  weather: typed("查询天气预报"),
  ping: () => 1,
};

test("search finds a function by its name, description or fields, in a read-only run too", async () => {
  const best = {
    send_email: "send_email",
    "Send Email": "send_email",
    "reply to": "send_email",
    messages: "send_email",
    url: "listURLs",
    "github repository": "listURLs",
    "cafe\u0301": "menu",
    ＣＡＦＥ: "menu",
    天气: "weather",
    ping: "ping",
    "archiving the team categories": "archiveTeamCategory",
    merge_legacy_invoices: "mergeLegacyInvoice",
    zzz: null,
  };
  const workspace = open({ modules: { "ws:shop": shop, "ws:misc": misc }, access: "read" });
  const source = `${CATALOG} export default async (queries) => {
    const best = {};
    for (const query of queries) best[query] = (await search(query))[0]?.name ?? null;
    return best;
  }`;
  expect(await returned(workspace, source, { input: Object.keys(best) })).toEqual(best);
});

test("search keeps to its limit, describe gives a declaration, and bad arguments are named", async () => {
  const source = `${CATALOG}
    const failure = (call) => call.catch((error) => error.message);
    return [
      await search("send_email", { limit: 1 }),
      (await search("order")).length,
      (await search("", { limit: Number.MAX_SAFE_INTEGER })).length,
      (await search("order ".repeat(1e6))).length,
      await describe("ws:misc", "menu"),
      await failure(describe("ws:shop", "menu")),
      await failure(search(1)),
      await failure(search("a", { limit: -1 })),
    ];`;
  expect(await returned(open({ modules: { "ws:shop": shop, "ws:misc": misc } }), source)).toEqual([
    [{ module: "ws:misc", name: "send_email", summary: "Sends a message." }],
    10,
    506,
    10,
    expect.stringMatching(/^\/\*\* Les plats du café. \*\/\nexport function menu\(input\?/),
    expect.stringContaining("Did you mean menu of ws:misc?"),
    expect.stringContaining("query must be a string"),
    expect.stringContaining("limit must be"),
  ]);
});

test("ws:catalog comes with a typed function, even a factory's, and gives way to the application's own", async () => {
  const first = `${CATALOG} return (await search("menu"))[0].name;`;
  expect(await returned(open({ modules: { "ws:misc": () => misc } }), first)).toBe("menu");
  await expect(run(open({ modules: { "ws:plain": { a: () => 1 } } }), first)).rejects.toThrow("ws:catalog");
  const own = { search: () => [{ name: "mine" }], describe: () => "" };
  const workspace = open({ modules: { "ws:shop": shop, "ws:catalog": own } });
  expect(await returned(workspace, first)).toBe("mine");
  expect(workspace.runtime.backends()[0].description).not.toContain('search("');
});

test("searches and the tools' descriptions follow a module whose exports change", async () => {
  let current = { ping: misc.ping };
  const workspace = open({ modules: { "ws:live": withCurrentExports({ ...current }, () => current) } });
  const isExec = ({ name }) => name === "exec";
  const execs = [
    createAITools({ workspace }).exec,
    createPiTools({ workspace }).tools.find(isExec),
    createTanStackTools({ workspace }).find(isExec),
  ];
  const count = `${CATALOG} return (await search("menu")).length;`;
  expect(await returned(workspace, count)).toBe(0);
  current = misc;
  expect(await returned(workspace, count)).toBe(1);
  for (const { description } of execs) expect(description).toContain("function menu(");
  execs[0].description = "Mine.";
  expect(execs[0].description).toBe("Mine.");
});

test("500 tools in ws:tools are counted before a connection, and found after it", async () => {
  const tools = manyTools().map(({ name, description, input }) => [
    name,
    { description, inputSchema: z.fromJSONSchema(input), execute: () => 1 },
  ]);
  const workspace = open({
    modules: { "ws:tools": createToolBindings(forAISDKTools(Object.fromEntries(tools))) },
  });
  const { description } = createAITools({ workspace }).exec;
  expect(description).toMatch(/`ws:tools`, 500 functions: .*\n {2}Your tools as async functions/);
  expect(Buffer.byteLength(description)).toBeLessThanOrEqual(8192);
  const source = `${CATALOG} return (await search("merge team ticket"))[0].name;`;
  expect(await returned(workspace, source)).toBe("mergeTeamTicket");
});

describe("search_functions", () => {
  test("is in a set only when its exec has declarations that do not fit", () => {
    const namesIn = (options) => [
      Object.keys(createAITools(options)),
      createPiTools(options).tools.map(({ name }) => name),
      createTanStackTools(options).map(({ name }) => name),
    ];
    const workspace = open({ modules: { "ws:shop": shop } });
    for (const names of namesIn({ workspace })) expect(names).toContain("search_functions");
    const without = [
      { workspace, exec: {} },
      { workspace, readonly: true },
      { workspace: open({ modules: { "ws:misc": misc } }) },
    ];
    expect(without.flatMap(namesIn).flat()).not.toContain("search_functions");
  });

  test.each([
    ["merge team tickets", /^declare module "ws:shop" \{\n.*\n {2}export function mergeTeamTicket\(/],
    ["wordy", /function wordy0.*function wordy1/s],
    ["enormous", /too long to show/],
    ["zzz", /No function matches/],
  ])("answers %j in at most 6 KiB", async (query, answer) => {
    const wordy = Array.from({ length: 10 }, (_, n) => [`wordy${n}`, typed("é".repeat(1000))]);
    const big = { ...Object.fromEntries(wordy), enormous: typed("é".repeat(100_000)) };
    const { execute } = createPiTools({ workspace: open({ modules: { "ws:shop": shop, "ws:big": big } }) });
    const { content, isError } = await execute({ id: "1", name: "search_functions", arguments: { query } });
    expect(isError).toBe(false);
    expect(content[0].text).toMatch(answer);
    expect(Buffer.byteLength(content[0].text)).toBeLessThanOrEqual(6144);
  });
});

test.each([
  ["getTeamOrdr", "ws:shop", /Did you mean `getTeamOrder`, `\w+` or `\w+`\?$/],
  ["merge_legacy_invoice", "ws:shop", /Did you mean `mergeLegacyInvoice`, `\w+` or `\w+`\?$/],
  ["pong", "ws:plain", /Did you mean `ping`\?$/],
])("importing %s from %s suggests the nearest names", async (name, module, advice) => {
  const workspace = open({ modules: { "ws:shop": shop, "ws:plain": { ping: misc.ping } } });
  const { error } = await run(workspace, `import { ${name} } from "${module}"; await ${name}();`);
  expect(error).toMatchObject({ code: "ERR_LINK", message: expect.stringMatching(advice) });
  expect(error.message.length).toBeLessThan(300);
});

// An entry is given only the functions of a large module that it names, which no program may notice.
test.each([
  ['import { getTeamOrder as f } from "ws:shop"; const all = await import("ws:shop");'],
  ['import { getTeamOrder as f } from "ws:shop"; const { all } = await import("./all.js");'],
  ['import { getTeamOrder as f } from "ws:shop"; import { all } from "./all.js";'],
  ['import { getTeamOrder as f } from "ws:shop"; import all from "./all.cjs";'],
  [
    `import { getTeamOrder as f } from "ws:shop"; import { createRequire } from "node:module";
    const all = createRequire(import.meta.url)("ws:shop");`,
  ],
  ['import { getTe\\u0061mOrder as f } from "ws:shop"; const all = await import("ws:shop");'],
  ['import * as all from "ws:shop"; const f = all["getTeam" + "Order"];'],
  ['import */**/\uFEFFas all from "ws:shop"; const f = all["getTeam" + "Order"];'],
  ['import * as shop from "ws:shop"; const f = shop.getTeamOrder, all = await import("ws:shop");'],
  ['import * as shop from "ws:shop"; const f = shop.getTeamOrder, all = { ...shop };'],
  ['import * as shop from "ws:shop"; const f = shop.getTeamOrder, all = eval("sh" + "op");'],
  ['import "ws:shop"; const all = await import("ws:shop"); const f = all["getTeam" + "Order"];'],
])("a module of 500 is whole, and has the same functions, after %s", async (imports) => {
  const files = {
    "all.js": 'export * as all from "ws:shop";',
    "all.cjs": 'module.exports = require("ws:shop");',
  };
  const workspace = open({ modules: { "ws:shop": shop } });
  await workspace.fs.mkdir("/workspace", { recursive: true });
  for (const [name, text] of Object.entries(files)) await workspace.fs.writeFile(`/workspace/${name}`, text);
  const source = `${imports}
    return [Object.keys(all).length, f.name, all[f.name] === f, await f({ id: "a" })];`;
  expect(await returned(workspace, source)).toEqual([500, "getTeamOrder", true, { id: "a" }]);
});
