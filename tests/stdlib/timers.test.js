const { matchesNode } = require("../support/differential.js");
const { lines } = require("../support/lines.js");

matchesNode(
  "node:timers",
  lines`
    [timers.setTimeout === setTimeout, timers.clearImmediate === clearImmediate, timers.promises === promises]
    logged((log) => { setTimeout(log, 1, "a"); setTimeout(log, 1, "b"); clearTimeout(setTimeout(log, 1, "c")); clearTimeout(+setTimeout(log, 1, "d")); })
    logged((log) => setImmediate(() => { setImmediate(log, "immediate"); queueMicrotask(() => log("microtask")); process.nextTick(log, "tick"); }))
    logged((log) => { clearImmediate(setImmediate(log, "a")); setTimeout(log, 1, "b").close(); clearTimeout(null); })
    new Promise((done) => { let n = 0; setInterval(function () { if (++n === 3) { clearInterval(this); done(n); } }, 1); })
    new Promise((done) => { let n = 0; const timer = setTimeout(() => (++n < 2 ? timer.refresh() : done(n)), 1); })
    ((timer) => [timer.hasRef(), timer.unref().hasRef(), timer.ref().hasRef(), timer.constructor.name])(setTimeout(() => {}))
    logged((log) => { setTimeout(log, 1, "a")[Symbol.dispose](); log([typeof Symbol.dispose, typeof Symbol.asyncDispose]); })
    messageOf(() => setTimeout("code"))
    setImmediate()
    queueMicrotask(null)
    Promise.all([promises.setTimeout(1, "a"), promises.setImmediate("b"), promises.scheduler.wait(1), promises.scheduler.yield()])
    promises.setTimeout(1, 0, null)
    promises.setTimeout(1, 0, { signal: 1 })
    promises.setImmediate(0, { ref: 1 })
    promises.setInterval(1, 0, 1).next()
    promises.setTimeout(1, 0, { signal: AbortSignal.abort("why") }).catch((error) => [error, error.message, error.cause])
    aborting((signal) => promises.setTimeout(60000, 0, { signal }))
    aborting((signal) => promises.setImmediate(0, { signal }))
    aborting((signal) => promises.scheduler.wait(60000, { signal }))
    aborting((signal) => promises.setInterval(60000, 0, { signal }).next())
    (async (seen) => { for await (const tick of promises.setInterval(1, "t")) if (seen.push(tick) === 3) return seen; })([])
  `,
  {
    prelude: `import promises from "node:timers/promises";
      async function logged(act) {
        const log = [];
        act((word) => log.push(word));
        await promises.setTimeout(5);
        for (let turn = 0; turn < 3; turn++) await promises.setImmediate();
        return log;
      }
      function aborting(act) {
        const control = new AbortController(), waiting = act(control.signal);
        control.abort();
        return waiting;
      }`,
  },
);
