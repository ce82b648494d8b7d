// Mistakes in the file of `workcell mcp --config`.
const { spawnSync } = require("node:child_process");
const { BIN } = require("../support/mcp");
const { configFile } = require("../support/mcp-config");

const SECRET = "hunter2-secret";
const server = (settings) => ({ mcpServers: { a: { command: "none", ...settings } } });
const credential = (url, value = SECRET) => ({ credentials: [{ url, headers: { key: value } }] });

test.each(
  [
    [
      `{\r\n "mcpServers": { "a": { "env": { "K": ${SECRET} } } } }`,
      /not valid JSON: invalid symbol at line 2, column 39/,
    ],
    ["", /not valid JSON: value expected at line 1/],
    [Buffer.from("\ufeff{}", "utf16le"), /UTF-8/],
    ['{ "mcpServers": { "a": {}, "a": {} } }', /mcpServers\.a is given again at line 1/],
    [[], /top level: expected object/],
    [{ servers: {} }, /unknown key, "servers"/],
    [{ ...server(), needsApproval: true }, /top level has an unknown key, "needsApproval"/],
    [
      server({ needApproval: true }),
      /mcpServers\.a has an unknown key, "needApproval"\. Did you mean "needsApproval"/,
    ],
    [server({ args: SECRET }), /mcpServers\.a\.args: expected array/],
    [server({ env: { K: [SECRET] } }), /mcpServers\.a\.env\.K: expected a string/],
    [server({ type: "http" }), /mcpServers\.a needs "url"/],
    [server({ url: `http://127.0.0.1/${SECRET}` }), /cannot have both "url" and "command"/],
    [{ mcpServers: { "a b": { command: "x" }, "a-b": { command: "x" } } }, /ws:a-b, which is taken/],
    [{ mcpServers: { "!": { command: "x" } } }, /cannot name a module/],
    [credential("http://127.0.0.1"), /"credentials", but guests have no network\. Add --allow-net/],
    [
      credential("http://127.0.0.1", `\${NOT_SET}`),
      /credentials\[0\]\.headers\.key needs the variable NOT_SET/,
    ],
    [credential("http://127.0.0.1", `${SECRET}\nx`), /credentials\[0\]\.headers must/, ["--allow-net"]],
    [credential("ftp://127.0.0.1"), /credentials/, ["--allow-net"]],
  ].map(([content, message, flags = []]) => [message, content, flags]),
)("it refuses with %s", (message, content, flags) => {
  const file = configFile(content);
  const args = [BIN, "mcp", "--config", file, ...flags];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
  expect(stderr).toMatch(message);
  expect(stderr).toContain(file);
  expect(stderr).not.toContain(SECRET);
  expect([status, stdout]).toEqual([2, ""]);
});
