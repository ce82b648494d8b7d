// Not a sandbox. A module runs in this process, and a program in a new one. Files are on the temporary disk.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";

const home = realpathSync(mkdtempSync(join(tmpdir(), "workcell-bench-")));
const root = join(home, "workspace");
mkdirSync(root);
process.chdir(root);

let imports = 0;

/** Node 20 cannot run TypeScript, so it is compiled before the clock starts. */
function runnable(entry) {
  if (!entry.endsWith(".ts")) return entry;
  const outfile = join(home, "main.mjs");
  buildSync({ entryPoints: [join(root, entry)], outfile, bundle: true, platform: "node", format: "esm" });
  return outfile;
}

const sandbox = {
  async run(source, input) {
    // A new address each time, so that the code starts as cold as it does in a fresh isolate.
    const text = `${source.replace("ws:host", import.meta.url)} // ${imports++}`;
    const guest = await import(`data:text/javascript,${encodeURIComponent(text)}`);
    return guest.default(input);
  },
  lay(files) {
    for (const name of readdirSync(root)) rmSync(name, { recursive: true });
    for (const [path, content] of files) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
    }
  },
  prepare({ entry, source, stdin = "", env }) {
    writeFileSync(entry, source);
    const args = [runnable(entry)];
    const options = { input: stdin, env: { TZ: "UTC", TMPDIR: home, ...env }, maxBuffer: Infinity };
    return () => {
      const { status, stdout } = spawnSync(process.execPath, args, options);
      return { exitCode: status, stdout: String(stdout).replaceAll(root, "/workspace") };
    };
  },
};

export const call = (value) => sandbox.onCall(value);

export const open = () => sandbox;
