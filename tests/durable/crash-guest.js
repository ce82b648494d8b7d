// Generates guests. Each has some lanes, which run side by side and have files of their own. What a lane learns from
// its files are `facts`, the same in every run. What depends on chance is in the `trace`, which is also printed,
// appended to a file and passed to the host, so that attempts which disagree are found out.

function stepsOf({ fs, crypto, pipeline, host }, lane, { fact, note, call }) {
  const [dir, fsp] = [lane, fs.promises];
  const sum = (bytes) => crypto.createHash("md5").update(bytes).digest("hex");
  const text = (n, size) => Buffer.alloc(size, `${n} of ${lane},`);
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms, "timer"));
  const attempt = (action) =>
    action.then(
      () => "done",
      ({ code }) => code,
    );
  const open = (path) => fs.openSync(path, "w+");
  const [kept, removed, temporary] = [`${dir}/kept`, `${dir}/removed`, `/tmp/${lane}-open`].map(open);
  fs.unlinkSync(`${dir}/removed`);
  const use = (fd) => (n) => {
    fs.writeSync(fd, text(n, n * 7));
    const bytes = Buffer.alloc(fs.fstatSync(fd).size);
    fact(fs.readSync(fd, bytes, 0, bytes.length, 0), sum(bytes));
  };
  const request = (init) => (n) =>
    call(async (args) => {
      const response = await fetch(
        `http://gateway.test/?${encodeURIComponent(JSON.stringify(args))}`,
        init(n),
      );
      return (await response.text()).trim();
    });
  return {
    append: (n) => fs.appendFileSync(`${dir}/log`, `${n},`),
    appendTogether: (n) => Promise.all([1, 2, 3].map(() => fsp.appendFile(`${dir}/log`, `${n};`))),
    read: async (n) =>
      fact(await fsp.readFile(`${dir}/${n % 2 ? "log" : "large"}`).then(sum, ({ code }) => code)),
    create: async (n) => fact(await attempt(fsp.writeFile(`${dir}/${n % 3}`, `${n}`, { flag: "wx" }))),
    rename: async (n) => fact(await attempt(fsp.rename(`${dir}/${n % 3}`, `${dir}/${n % 4}`))),
    unlink: async (n) => fact(await attempt(fsp.unlink(`${dir}/${n % 4}`))),
    link: async (n) => fact(await attempt(fsp.symlink("log", `${dir}/link${n % 2}`))),
    mkdir: (n) => fact(fs.mkdirSync(`${dir}/tree/${n % 2}/${n % 3}`, { recursive: true })),
    removeTree: async () => fact(await attempt(fsp.rm(`${dir}/tree`, { recursive: true }))),
    copy: async (n) =>
      fact(await attempt(fsp.copyFile(`${dir}/log`, `${dir}/copy${n % 2}`, fs.constants.COPYFILE_EXCL))),
    list: () => fact(fs.readdirSync(dir).sort()),
    large: (n) => fs[n % 2 ? "appendFileSync" : "writeFileSync"](`${dir}/large`, text(n, n * 25_000)),
    kept: use(kept),
    removed: use(removed),
    temporary: use(temporary),
    truncate: (n) => fs.ftruncateSync([kept, removed, temporary][n % 3], n),
    tmp(n) {
      fs.appendFileSync(`/tmp/${lane}`, `${n},`);
      fact(fs.readFileSync(`/tmp/${lane}`, "utf8"));
    },
    async mkdtemp() {
      const made = await fsp.mkdtemp(`${dir}-`);
      note(made);
      await fsp.rmdir(made);
    },
    async replaceWhileOpen(n) {
      await fsp.writeFile(`${dir}/old`, text(n, 5000));
      const handle = await fsp.open(`${dir}/old`);
      fact(sum((await handle.read(Buffer.alloc(n))).buffer));
      await fsp.writeFile(`${dir}/new`, `${n}`);
      await fsp.rename(`${dir}/new`, `${dir}/old`);
      await call(host.plain);
      fact(sum(await handle.readFile()));
      await handle.close();
    },
    async stream(n) {
      await pipeline([text(n, 30_000), text(n, n)], fs.createWriteStream(`${dir}/stream`, { flags: "a" }));
      const pieces = await fs.createReadStream(`${dir}/stream`, { highWaterMark: 25_000 }).toArray();
      fact(sum(Buffer.concat(pieces)));
    },
    stat: () => note(fs.fstatSync(kept).mtimeMs),
    plain: () => call(host.plain),
    together: () => Promise.all([call(host.plain), call(host.slow), call(host.plain)]),
    failing: () => call((args) => host.failing(args).catch(({ message }) => message)),
    unsafe: (n) => n % 4 === 0 && call(host.unsafe),
    wait: (n) => Promise.all([call(host.ask), n % 3 === 0 && call(host.ask)]),
    get: request(() => ({})),
    post: request((n) => ({ method: "POST", body: text(n, 2000), headers: { "Idempotency-Key": `${n}` } })),
    async race(n) {
      const rivals = [
        call(host.slow),
        sleep(n % 8),
        fsp
          .stat(dir)
          .then(() => sleep(1))
          .then(() => "file"),
      ];
      note(await Promise.race(rivals));
      await Promise.all(rivals);
    },
    timer: async (n) => note(await sleep(n % 10)),
    async interval() {
      let count = 0;
      const timer = setInterval(() => count++, 1);
      await call(host.slow);
      clearInterval(timer);
      note(count);
    },
    async immediates() {
      let [count, isDone] = [0, false];
      const done = call(host.plain).then(() => {
        isDone = true;
      });
      for (; !isDone && count < 500; count++) await new Promise(setImmediate);
      note(count);
      await done;
    },
    clock: () => note(Date.now(), performance.now(), new Date()),
    random: () =>
      note(Math.random(), crypto.randomUUID(), ...globalThis.crypto.getRandomValues(new Uint8Array(2))),
    complain: (n) => console.error(lane, n),
  };
}

async function guest(modules, stepsOf, { id, lanes }) {
  const { fs, crypto } = modules;
  const [facts, unreported] = [{}, []];
  let [trace, calls] = ["", 0];
  fs.mkdirSync(id);
  const note = (...values) => {
    const line = `${JSON.stringify(values)}\n`;
    trace += line;
    process.stdout.write(line);
    // Often nothing follows a line at once, so that output alone has to fix the order of events.
    if (trace.length % 3 === 0) fs.appendFileSync(`${id}/trace`, line);
  };
  const call = async (send) => {
    const past = crypto.createHash("md5").update(trace).digest("hex");
    const token = await send({ name: `${id}/${++calls}`, past, seen: unreported.splice(0) });
    unreported.push(token);
    note("answer", token);
    return token;
  };
  const runLane = async (plan, index) => {
    const lane = `${id}/${index}`;
    facts[lane] = [];
    fs.mkdirSync(lane);
    fs.mkdirSync(`/tmp/${id}`, { recursive: true });
    const steps = stepsOf(modules, lane, {
      fact: (...values) => facts[lane].push(values.join()),
      note,
      call,
    });
    for (const [step, n] of plan) await steps[step](n);
  };
  await Promise.all(lanes.map(runLane));
  return { facts, trace };
}

const unused = new Proxy({}, { get: () => () => {} });
const STEPS = Object.keys(stepsOf({ fs: unused }, "", {}));

/** `below(n)` gives a seeded number. Some guests do their work at the top level, and some in a default export. */
function generateGuest(id, below) {
  const step = () => [STEPS[below(STEPS.length)], 1 + below(60)];
  const lanes = Array.from({ length: 1 + below(3) }, () => Array.from({ length: 12 + below(20) }, step));
  const work = `(${guest})({ fs, crypto, pipeline, host }, ${stepsOf}, ${JSON.stringify({ id, lanes })})`;
  return `import fs from "node:fs"; import crypto from "node:crypto"; import * as host from "ws:host";
    import { pipeline } from "node:stream/promises";
    ${below(2) ? `const value = await ${work}; export default () => value;` : `export default () => ${work};`}`;
}

module.exports = { generateGuest };
