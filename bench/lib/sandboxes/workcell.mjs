import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { WorkerJavaScriptBackend, Workspace } from "workcell";

const MIB = 2 ** 20;

// Raised for the rows that go past the defaults. They are all still enforced.
const LIMITS = {
  maxCapabilityCalls: 100_000,
  maxCapabilityRequestBytes: 64 * MIB,
  maxCapabilityResponseBytes: 64 * MIB,
  maxInputBytes: 16 * MIB,
  maxResultBytes: 16 * MIB,
  maxSourceBytes: 16 * MIB,
  maxStdioBytes: 16 * MIB,
};

/** With a `durability`, the storage is a file. */
export function open({ library, memoryMb, isolation = "thread", durability }) {
  const backend = new WorkerJavaScriptBackend({
    ...LIMITS,
    isolation,
    maxMemoryMb: memoryMb,
    modules: { "ws:host": { call: ([value]) => sandbox.onCall(value) }, ...(library && { library }) },
  });
  const directory = durability && mkdtempSync(join(tmpdir(), "workcell-bench-"));
  const workspace = new Workspace({
    backends: [backend],
    ...(directory && { storage: join(directory, "bench.db"), durability }),
  });
  async function complete(source, options) {
    const result = await (await workspace.runtime.exec(source, options)).result();
    if (result.status === "completed") return result;
    throw new Error(`The run did not complete: ${Buffer.from(result.stderr)}`);
  }
  const sandbox = {
    run: async (source, input) => (await complete(source, { input })).value,
    output: async (source, input) => (await complete(source, { input, output: false })).stdout,
    async close() {
      await workspace.close();
      if (directory) rmSync(directory, { recursive: true });
    },
  };
  return sandbox;
}
