const { Workspace } = require("workcell");
const { WorkerShellBackend } = require("workcell/backends/worker-shell");
const { ISOLATIONS, openBoth, really, withServer } = require("../support/nesting.js");
const { fill, openShell, ROOT, script, testWith } = require("../support/shell.js");

const FILES = {
  "args.js": "console.log(process.argv.slice(1), process.cwd(), process.env.A, process.env.B);",
  "lib.mjs": 'export default () => console.log("called"); setTimeout(() => console.log("timer"), 1);',
  "bad.js": "let (",
  "sub/package.json": '{ "version": "1.2.3" }',
};

const SCRIPTS = [
  `B=hidden; export A=shown; cd sub; node ../args.js -e 'a b' '' -- "$A"; node ../args; node ../lib.mjs`,
  `node -e 'console.log(process.argv.slice(1), path.join("a", "b"))' x -- -y; node -e '"use strict"; console.log((function () { return this })())'
   node --eval='const fs = 1; console.log(fs)' -- -z; node -p 'require("./sub/package.json").version'; node -pe '1; ({ a: 2 })'`,
  `echo 'console.log(process.argv.slice(1))' | node - a; echo '6 * 7' | node -p
   node --input-type=module -e 'console.log(typeof require)'; node --input-type=commonjs -e 'import "fs"' 2>/dev/null; echo $?`,
  `node -e 'process.exitCode = 7'; echo $?; node bad.js 2>err; echo $?; node none.js 2>>err; echo $?
   node -e 'throw new Error("x")' 2>>err; echo $?; node --nonsense 2>>err; echo $?; grep -c -e --nonsense err`,
  `node -e 'process.stdout.write(Buffer.alloc(700000, Buffer.from([0, 255, 128, 13])))' | node -e 'process.stdin.pipe(process.stdout)' | md5sum`,
  `printf 'a\\nb\\n' | while read line; do node -p "'$line'"; done; node -e 'setInterval(() => console.log("y"), 1)' | head -1`,
  `d=$(mktemp -d); echo there > $d/a; cd $d; node -e 'fs.writeFileSync("b", fs.readFileSync("a") + "back")'; cat b; rm -r $d`,
];

const judged = new Map();

describe.each(ISOLATIONS)("node, with isolation: %s", (isolation) => {
  const open = ({ javascript, ...rest } = {}) =>
    openBoth({ javascript: { isolation, ...javascript }, ...rest });

  testWith("bash").each(SCRIPTS)("%s", async (source) => {
    const { workspace, sh } = open();
    await fill(workspace.fs, ROOT, FILES);
    if (!judged.has(source)) judged.set(source, really("bash", ["-c", source], FILES));
    expect(await sh(source)).toMatchObject(await judged.get(source));
  });

  test("it works on the shell's tree, as do the host modules that it calls", async () => {
    const probe = async (_, { fs, commit, access }) => [
      await fs.readFile("/workspace/a", "utf8"),
      commit,
      access,
    ];
    const { workspace, sh } = open({ javascript: { modules: { "ws:app": { probe } } } });
    const source = `printf 1 > a; js -e 'import { probe } from "ws:app"; fs.writeFileSync("b", "2"); console.log(...await probe())'; cat b`;
    const changes = ["a", "b"].map((name) => expect.objectContaining({ path: `${ROOT}/${name}` }));
    expect(await sh(source, { commit: "never" })).toMatchObject({ stdout: "1 never read-write\n2", changes });
    await sh(`${source}; false`, { commit: "on-success" });
    await expect(workspace.fs.stat(`${ROOT}/b`)).rejects.toMatchObject({ code: "ENOENT" });
    await sh(source, { commit: "on-success" });
    expect(await workspace.fs.readFile(`${ROOT}/b`, "utf8")).toBe("2");
  });

  test("it has only the root and the access that both backends allow", async () => {
    const modules = {
      "ws:app": { reach: async ([path], context) => context.access + (await context.resolvePath(path)) },
    };
    const source = `node -e 'import { reach } from "ws:app";
      const acts = [() => fs.readFileSync("/workspace/secret"), () => fs.writeFileSync("/workspace/sub/a", ""), () => reach("/workspace/secret"), () => reach(".")];
      for (const act of acts) try { console.log(await act()) } catch { console.log("refused") }'`;
    const narrow = { root: "/workspace/sub", access: "read" };
    for (const options of [
      { shell: narrow, javascript: { modules } },
      { javascript: { ...narrow, modules } },
    ]) {
      const { workspace, sh } = open(options);
      await fill(workspace.fs, ROOT, { secret: "s", sub: null });
      expect((await sh(source)).stdout).toBe("refused\nrefused\nrefused\nread/workspace/sub\n");
    }
    const apart = await open({ javascript: { root: "/other" } }).sh("node -p 1");
    expect(apart).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("share no files") });
  });

  test("it reaches only what both backends may, with the outer one's credentials", () =>
    withServer(async (host) => {
      const direct = (token, allow = [host]) => {
        const credentials = token ? [{ url: `http://${host}`, headers: { authorization: token } }] : [];
        return { egress: { mode: "direct", allow, credentials } };
      };
      const gateway = () => ({
        egress: { mode: "http-gateway", gateway: { fetch: async () => new Response("gateway") } },
      });
      const shared = gateway();
      const cases = [
        [{}, direct(), "ERR_NO_NETWORK"],
        [direct(), {}, "ERR_NO_NETWORK"],
        [direct(undefined, []), direct(), "ERR_EGRESS_DENIED"],
        [{ egress: { mode: "direct" } }, direct(), "ERR_EGRESS_DENIED"],
        [direct(), direct("inner"), "anonymous"],
        [direct("outer"), direct(), "anonymous"],
        [direct("outer"), direct("inner"), "outer"],
        [gateway(), direct(), "ERR_NO_NETWORK"],
        [gateway(), gateway(), "ERR_NO_NETWORK"],
        [shared, shared, "gateway"],
      ];
      const source = `node -e 'fetch("http://${host}").then((r) => r.text(), (e) => e.code ?? e.cause.code).then(console.log)'`;
      const got = [];
      for (const [shell, javascript] of cases)
        got.push((await open({ shell, javascript }).sh(source)).stdout.trim());
      expect(got).toEqual(cases.map((each) => each[2]));
    }));

  test("it dies with timeout and with the shell's run, and never waits for its parent's slot", async () => {
    const one = { maxConcurrentRuns: 1 };
    const { workspace, sh } = open({ shell: one, javascript: { ...one, onInterrupt: "replay" } });
    expect((await sh("timeout 0.2 node -e 'for (;;);'; echo $?")).stdout).toBe("124\n");
    const run = await workspace.runtime.exec(
      `node -e 'fs.writeFileSync("log", ""); console.log(1); for (;;) fs.appendFileSync("log", "x")'`,
    );
    for await (const { name } of run) if (name === "stdout") await run.kill();
    const size = async () => (await workspace.fs.stat(`${ROOT}/log`)).size;
    const before = await size();
    expect((await sh("node -p 1")).stdout).toBe("1\n");
    expect(await size()).toBe(before);
  });

  test("its backend's limits hold, and output is never cut in silence", async () => {
    const long = await open({ javascript: { maxStdioBytes: 1000 } }).sh(`node -p '"x".repeat(2000)' > out`);
    expect(long).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("maxStdioBytes") });
    const slow = await open({ javascript: { maxTimeoutMs: 50 } }).sh("node -e 'for (;;);'; echo $?");
    expect(slow).toMatchObject({ stdout: "1\n", stderr: expect.stringContaining("timed out") });
  });
});

test("node is there only with a backend behind it", async () => {
  const listed = (workspace) => / js .* node /.test(workspace.runtime.backends()[0].description);
  const { workspace, sh } = openBoth({});
  expect([listed(workspace), (await sh("node --version")).stdout]).toEqual([
    true,
    expect.stringMatching(/^v\d+\./),
  ]);
  for (const without of [openShell(), openBoth({ shell: { javascript: false } }).workspace]) {
    expect([listed(without), (await script(without, "node -p 1")).exitCode]).toEqual([false, 127]);
  }
  const wrong = new Workspace({ backends: [new WorkerShellBackend({ javascript: "nope" })] });
  await expect(script(wrong, "true")).rejects.toThrow(/javascript option is "nope"/);
  await wrong.close();
});
