import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { WorkerJavaScriptBackend, Workspace } from "workcell";

const MIB = 2 ** 20;

// Raised for the rows that go past the defaults. They are all still enforced.
const LIMITS = {
  maxCapabilityCalls: 100_000,
  maxCapabilityRequestBytes: 64 * MIB,
  maxCapabilityResponseBytes: 64 * MIB,
  maxConcurrentRuns: 128,
  maxInputBytes: 16 * MIB,
  maxResultBytes: 16 * MIB,
  maxSourceBytes: 16 * MIB,
  maxStdioBytes: 16 * MIB,
};

export function open({ library, isolation, permissions, raisesLimits, isOnDisk }) {
  const backend = new WorkerJavaScriptBackend({
    ...(raisesLimits && LIMITS),
    ...(isolation && { isolation }),
    ...(permissions && { permissions }),
    modules: { "ws:host": { call: ([value]) => sandbox.onCall(value) }, ...(library && { library }) },
  });
  const directory = isOnDisk && mkdtempSync(join(tmpdir(), "workcell-bench-"));
  const workspace = new Workspace({
    backends: [backend],
    ...(directory && { storage: join(directory, "bench.db") }),
  });
  async function complete(source, options) {
    const result = await (await workspace.runtime.exec(source, options)).result();
    if (result.status === "completed") return result;
    throw new Error(`The run did not complete: ${Buffer.from(result.stderr)}`);
  }
  const sandbox = {
    run: async (source, input) => (await complete(source, { input })).value,
    output: async (source, input) => (await complete(source, { input, output: false })).stdout,
    async lay(files) {
      const { fs } = workspace;
      await fs.rm("/workspace", { recursive: true, force: true });
      await fs.mkdir("/workspace");
      for (const [path, content] of files) {
        await fs.mkdir(dirname(`/workspace/${path}`), { recursive: true });
        await fs.writeFile(`/workspace/${path}`, content);
      }
    },
    prepare:
      ({ source, stdin, env }) =>
      async () => {
        let stdout = "";
        for await (const event of await workspace.runtime.exec(source, { stdin, env, encoding: "utf8" })) {
          if (event.name === "stdout") stdout += event.value;
          if (event.name === "exit") return { exitCode: event.code, stdout };
        }
      },
    async close() {
      await workspace.close();
      if (directory) rmSync(directory, { recursive: true });
    },
  };
  return sandbox;
}
