import { WorkerJavaScriptBackend, Workspace } from "workcell";

export function open() {
  const backend = new WorkerJavaScriptBackend({
    modules: { "ws:host": { call: ([value]) => sandbox.onCall(value) } },
    // Raised for the rows that make thousands of calls in one run. They are still counted.
    maxCapabilityCalls: 100_000,
  });
  const workspace = new Workspace({ backends: [backend] });
  const sandbox = {
    async run(source, input) {
      const handle = await workspace.runtime.exec(source, { input });
      const { status, stderr, value } = await handle.result();
      if (status !== "completed") throw new Error(`The run did not complete: ${Buffer.from(stderr)}`);
      return value;
    },
    close: () => workspace.close(),
  };
  return sandbox;
}
