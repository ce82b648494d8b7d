// A new process: prints the milliseconds from before a sandbox is loaded to its first run's value.
const { createRequire } = require("node:module");

const requirePeer = createRequire(`${__dirname}/../peers/`);
const requireSecureExec = createRequire(`${__dirname}/../peers/secure-exec/`);

async function inWorkcell(options) {
  const { Workspace, WorkerJavaScriptBackend } = require("workcell");
  const workspace = new Workspace({ backends: [new WorkerJavaScriptBackend(options)] });
  return (await (await workspace.runtime.exec("export default () => 6 * 7;")).result()).value;
}

const FIRST_RUNS = {
  workcell: () => inWorkcell({}),
  "workcell-thread": () => inWorkcell({ isolation: "thread" }),
  "isolated-vm": async () => new (requirePeer("isolated-vm").Isolate)().createContextSync().eval("6 * 7"),
  quickjs: async () => (await requirePeer("quickjs-emscripten").getQuickJS()).evalCode("6 * 7"),
  async "secure-exec"() {
    const vm = await requireSecureExec("secure-exec").createVm({ defaultSoftware: false });
    return (await vm.javascript.evaluate("6 * 7")).value;
  },
};

const started = performance.now();
FIRST_RUNS[process.argv[2]]().then((value) => {
  const ms = performance.now() - started;
  process.stdout.write(JSON.stringify({ value, ms }), () => process.exit());
});
