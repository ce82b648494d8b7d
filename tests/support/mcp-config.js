// Files for `workcell mcp --config`, and servers to list in them.
const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { newDirectory } = require("./directories");

/** `content` may be a function of the file's own path. */
function configFile(content) {
  const file = join(newDirectory(), "config.json");
  const given = typeof content === "function" ? content(file) : content;
  writeFileSync(file, typeof given === "string" || Buffer.isBuffer(given) ? given : JSON.stringify(given));
  return file;
}

const node = (...args) => ({ command: process.execPath, args });
const published = (name, ...args) =>
  node(require.resolve(`@modelcontextprotocol/server-${name}/dist/index.js`), ...args);

module.exports = { configFile, node, published };
