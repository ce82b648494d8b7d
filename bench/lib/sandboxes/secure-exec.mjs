// One VM for all runs, as workcell has one workspace: a VM for each would be slower. Each run has fresh memory.
import { requireSecureExec } from "../peers.mjs";

const { createVm } = requireSecureExec("secure-exec");
const { z } = requireSecureExec("zod");

/** Disposing of a VM can wait out a deadline of seconds. Its sidecar ends with this process. */
export const lingers = true;

// A host function's schema cannot say "any value", so values cross as JSON text.
const CALL = "const call = (value) => host.call({ json: JSON.stringify(value) }).then(JSON.parse);";

/** Only an expression can give a value. */
function expressionOf(source) {
  const body = source
    .replace('import { call } from "ws:host";', CALL)
    .replace('"library"', '"/workspace/library.mjs"')
    .replace(/import (\{.*?\}) from (".*?");/g, "const $1 = await import($2);")
    .replace("export default", "return");
  return `(async () => { ${body}\n})().then((main) => main(inputs.input))`;
}

export function open({ library }) {
  const call = {
    inputSchema: z.object({ json: z.string() }),
    execute: async ({ json }) => JSON.stringify(await sandbox.onCall(JSON.parse(json))),
  };
  const options = { defaultSoftware: false, highResolutionTime: true, hostFunctions: { host: { call } } };
  const opened = createVm(options).then(async (vm) => {
    if (library) await vm.filesystem.writeFile("/workspace/library.mjs", library);
    return vm;
  });
  const sandbox = {
    async run(source, input) {
      const result = await (await opened).javascript.evaluate(expressionOf(source), { inputs: { input } });
      if (result.outcome === "succeeded") return result.value;
      throw new Error(`The run did not succeed: ${JSON.stringify(result.error)}`);
    },
    async lay(files) {
      for (const [path, content] of files)
        await (await opened).filesystem.writeFile(`/workspace/${path}`, content);
    },
    async prepare({ source }) {
      const { javascript } = await opened;
      return () => javascript.execute(source, { output: { capture: "all" } });
    },
  };
  return sandbox;
}
