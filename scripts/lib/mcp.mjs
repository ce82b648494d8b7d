// Replaces tsc's output for the MCP server with a bundle that holds the SDK, zod and the tools,
// so that `workcell mcp` needs nothing installed and other applications install nothing for it.
// The client is in a second bundle, which only `--config` loads.
import { dirname, join, relative, resolve } from "node:path";
import { build } from "esbuild";
import { MANIFEST, ROOT } from "./commands.mjs";

const HOST = join(ROOT, "js/host");
const SERVER = join(HOST, "mcp");
const INLINED = [SERVER, join(HOST, "tools")];

const isWithin = (directory, path) => !relative(directory, path).startsWith("..");

/** The rest of workcell has state, such as the addon, so the bundle must share it and not copy it. */
const shareWorkcell = {
  name: "share-workcell",
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ path, importer }) => {
      if (!isWithin(HOST, importer)) return undefined;
      const target = resolve(dirname(importer), path);
      if (INLINED.some((directory) => isWithin(directory, target))) return undefined;
      return { path: relative(SERVER, target), external: true };
    });
  },
};

// The SDK's own shims bring a copy of Ajv, without its licence, to check forms and tools' results.
// The server's forms have no fields, and the client checks no result.
const SHIMS = `
  export { default as process } from "node:process";
  export const CORS_IS_POSSIBLE = false;
  export class DefaultJsonSchemaValidator {
    getValidator() { throw new Error("workcell mcp is built without a JSON Schema validator."); }
  }`;

const leaveOutAjv = {
  name: "leave-out-ajv",
  setup(bundler) {
    const filter = /^@modelcontextprotocol\/(server|client)\/_shims$/;
    bundler.onResolve({ filter }, () => ({ path: "shims", namespace: "mcp" }));
    bundler.onLoad({ filter: /^shims$/, namespace: "mcp" }, () => ({ contents: SHIMS }));
  },
};

// Imported, and not required as an optional peer is, the client leaves behind all that is not used.
const PEER = `
  import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
  import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
  export const loadPeer = () => ({ Client, StreamableHTTPClientTransport, StdioClientTransport });`;

const includeClient = {
  name: "include-client",
  setup(bundler) {
    bundler.onLoad({ filter: /mcp[\\/]client[\\/]peer\.ts$/ }, () => ({ contents: PEER }));
  },
};

/** Gives the paths of the files that went into the bundles. */
export async function bundleMcpServer() {
  const { metafile } = await build({
    entryPoints: [join(SERVER, "server.ts"), join(SERVER, "upstream.ts")],
    outdir: join(ROOT, "dist/host/mcp"),
    absWorkingDir: ROOT,
    metafile: true,
    bundle: true,
    format: "cjs",
    target: "node20",
    platform: "node",
    // Its main file hides what it requires from bundlers.
    alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
    legalComments: "none",
    external: Object.keys(MANIFEST.dependencies),
    plugins: [shareWorkcell, leaveOutAjv, includeClient],
  });
  const files = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  // The SDK has a copy of this package inside its own files. The 1.x SDK installs it, licence and all.
  return [...files, "node_modules/content-type"];
}
