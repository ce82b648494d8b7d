// What a user's test would assert. Each runner loads this into the realm that it gives its tests.
module.exports = async function check({ Workspace, WorkerJavaScriptBackend }, { equal, instanceOf }) {
  const seen = [];
  const echo = (args, { signal }) => {
    seen.push(args, signal);
    return { args };
  };
  const isolation = process.env.WORKCELL_TEST_ISOLATION || undefined;
  const backend = new WorkerJavaScriptBackend({ isolation, modules: { "ws:host": { echo } } });
  const workspace = new Workspace({ backends: [backend] });
  const run = async (source, options) => (await workspace.runtime.exec(source, options)).result();
  const failure = (act) => (async () => act())().catch((error) => error);

  const input = { list: [1, { a: null }] };
  const source = `import { echo } from "ws:host";
    export default async (input) => { for await (const bytes of process.stdin) process.stdout.write(bytes); return echo(input); };`;
  const result = await run(source, { input, stdin: Uint8Array.of(1, 2), env: { A: "b" } });
  equal(result.value, { args: [input] });
  equal(result.stdout, Uint8Array.of(1, 2));
  equal(seen[0], [input]);
  instanceOf(seen[1], AbortSignal);
  instanceOf(result, Object);
  instanceOf((await run("export default () => { throw new Error('boom'); };")).error, Object);

  await workspace.fs.writeFile("/bytes", Uint8Array.of(3, 4));
  await workspace.fs.writeFile("/buffer", Buffer.from("text"));
  equal(await workspace.fs.readFile("/buffer", "utf8"), "text");
  const { value: chunk } = await (await workspace.fs.readFile("/bytes")).getReader().read();
  equal(chunk, Uint8Array.of(3, 4));
  instanceOf(await workspace.fs.readdir("/"), Array);
  instanceOf(await workspace.fs.stat("/bytes"), Object);

  instanceOf(await failure(() => workspace.fs.stat("/absent")), Error);
  instanceOf(await failure(() => run("export default (")), Error);
  instanceOf(await failure(() => run("", { input: new Date() })), Error);
  instanceOf(await failure(() => workspace.runtime.getExec("absent")), Error);
  instanceOf(await failure(() => new WorkerJavaScriptBackend({ maxMemoryMb: -1 })), Error);
  instanceOf(await failure(() => new Workspace({ storage: __filename })), Error);
  // The workspace is left open on purpose.
};
