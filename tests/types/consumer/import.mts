import {
  type BackendEvent,
  type CommandBackend,
  type ExecOptions,
  type JsonValue,
  type ModuleBackend,
  type Mount,
  noopObserver,
  R2Bucket,
  type RunControl,
  sh,
  WORKSPACE_ROOT,
  WorkerBundle,
  Workspace,
} from "workcell";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** `typeOf(value).is<T>(true)` compiles only if `value` has exactly the type `T`. */
declare function typeOf<Actual>(value: Actual): { is<Expected>(same: Same<Actual, Expected>): void };

const control: RunControl = {
  exec: async ({ id = "run" }) => ({ id, events: new ReadableStream<BackendEvent>() }),
  getExec: async ({ id }) => ({ id, events: new ReadableStream<BackendEvent>() }),
  killExec: async () => {},
  disposeExec: async () => {},
};
const module: ModuleBackend = {
  protocol: "module",
  id: "js",
  type: "test",
  async connect(host) {
    typeOf(await host.fs.readFile("/a", "utf8")).is<string>(true);
    return control;
  },
};
const command: CommandBackend = {
  id: "sh",
  type: "test",
  connect: async () => ({ rpc: { shell: control }, sync: "none", close: async () => {} }),
};
const mount: Mount = {
  kind: "test",
  strategy: "eager",
  mode: "read-only",
  materialize: (api) => api.writeFile(`${api.root}/a`, new Blob(["a"]).stream()),
};

await using workspace = new Workspace({
  backends: [module, command],
  observer: noopObserver,
  output: { maxLines: 10, dir: `${WORKSPACE_ROOT}/logs` },
  mounts: {
    "/a": mount,
    "/b": WorkerBundle({ "a.txt": "a", "b.txt": async () => new Uint8Array(1) }),
    "/c": ({ sessionId }) =>
      R2Bucket(
        { list: async () => ({ objects: [], truncated: false }), get: async () => null },
        { prefix: sessionId },
      ),
  },
});
const { runtime } = workspace;

const plain = await (await runtime.exec("")).result();
typeOf(plain.value).is<JsonValue | undefined>(true);
typeOf(plain.stdout).is<Uint8Array>(true);
if (plain.truncated?.stdout?.status === "saved") typeOf(plain.truncated.stdout.path).is<string>(true);

interface Point {
  x: number;
}
const input: Point = { x: 1 };
using handle = await runtime.exec<Point>("", { encoding: "utf8", input, signal: AbortSignal.timeout(1) });
typeOf((await handle.result()).value).is<Point | undefined>(true);
typeOf((await handle.result()).stderr).is<string>(true);
for await (const event of handle) {
  if (event.name === "exit") typeOf(event.result).is<Point | undefined>(true);
  else typeOf(event.value).is<string>(true);
}
typeOf((await (await runtime.getExec("a", { encoding: "utf8", resume: 2 })).result()).stdout).is<string>(
  true,
);

declare const options: ExecOptions;
typeOf((await (await runtime.exec(sh`ls ${["a", 1]}`, options)).result()).stdout).is<string | Uint8Array>(
  true,
);

// @ts-expect-error: no such option
new Workspace({ backend: [] });
// @ts-expect-error: a module backend says that it is one
new Workspace({ backends: [{ id: "js", type: "test", connect: async () => control }] });
// @ts-expect-error: no such encoding
await runtime.exec("", { encoding: "latin1" });
// @ts-expect-error: no such permission
await runtime.exec("", { permissions: ["root"] });
// @ts-expect-error: no such signal
await handle.kill("SIGSTOP");
// @ts-expect-error: only a saved stream has a path
plain.truncated?.stdout?.path;
// @ts-expect-error: undefined has no text
sh`ls ${undefined}`;
