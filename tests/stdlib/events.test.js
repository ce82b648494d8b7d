const { matchesNode, runGuest } = require("../support/differential.js");

/** An expression that runs `body` with a new emitter `e`, and gives `log` unless it returns. */
const scene = (body) =>
  `(async () => { const e = new events(), log = [], note = (tag) => (...args) => { log.push([tag, ...args]); }; ${body}; return log; })()`;

matchesNode(
  "node:events",
  [
    "[events === events.EventEmitter, events.name, events.defaultMaxListeners, events.captureRejections, events.usingDomains]",
    "Object.keys(events.prototype)",
    "Object.keys(new events())",
    "(() => { function Old() { events.call(this); } Object.setPrototypeOf(Old.prototype, events.prototype); return new Old().on('a', () => {}).emit('a'); })()",
    "(() => { const mixed = Object.assign({}, events.prototype); return [mixed.emit('a'), mixed.once('a', () => {}).emit('a'), mixed.eventNames()]; })()",
    "new events().on('a', 1)",
    "new events().once('a')",
    "new events().off('a')",
    "new events().setMaxListeners(-1)",
    "new events({ captureRejections: 1 })",
    "events.defaultMaxListeners = 'a'",
    "new events().emit('error', new RangeError('x'))",
    "messageOf(() => new events().emit('error', { a: 1 }))",
    "messageOf(() => new events().emit('error'))",
    "events.once({}, 'a')",
    "events.once(new events(), 'a', { signal: 1 })",
    "events.once(new events(), 'a', { signal: AbortSignal.abort() })",
    "events.on(new events(), 'a', { highWaterMark: 0 })",
    "events.getEventListeners({}, 'a')",
    "events.setMaxListeners(1, {})",
    "events.addAbortListener(undefined, () => {})",
    "new events.EventEmitterAsyncResource()",
    ...[
      "e.on('a', note(1)).prependListener('a', note(2)).once('a', note(3)).prependOnceListener('a', note(4)); e.emit('a', 1, 2); e.emit('a')",
      "e.on('a', function () { log.push(this === e); }).once('a', function () { log.push(this === e); }).emit('a')",
      "const f = note(1); e.on('a', () => e.off('a', f).on('a', note(2))).on('a', f); e.emit('a')",
      "const f = note(1); e.on('a', f).on('a', note(2)).once('a', f).off('a', f); e.emit('a'); e.emit('a')",
      "e.once('a', () => { log.push(1); e.emit('a'); }).once('a', note(2)).emit('a')",
      "const f = () => {}; e.once('a', f).on('a', f); return [e.listeners('a')[0] === f, e.rawListeners('a')[0].listener === f, e.listenerCount('a', f), events.listenerCount(e, 'a')]",
      "e.on('newListener', note('new')).on('removeListener', note('gone')).on('a', note()).once('b', note()).removeAllListeners(); log.push(e.eventNames())",
      "e.on('a', note()).on('__proto__', note()).on(Symbol.iterator, note()).removeAllListeners('a').removeAllListeners(undefined); return [e.eventNames(), e._eventsCount, e.emit('toString')]",
      "e.on(events.errorMonitor, note('seen')).on('error', note('handled')).emit('error', 1)",
      "const c = new events({ captureRejections: true }); c.on('a', async () => { throw 7; }).emit('a'); return events.once(c, 'error')",
      "const c = new events({ captureRejections: true }); c[events.captureRejectionSymbol] = note(1); c.on('a', async () => { throw 7; }).emit('a', 8); await pause()",
      "setTimeout(() => e.emit('a', 1, 2)); return [await events.once(e, 'a'), e.eventNames()]",
      "setTimeout(() => e.emit('error', new TypeError())); await events.once(e, 'a')",
      "const c = new AbortController(); setTimeout(() => c.abort('why')); return events.once(e, 'a', c).catch((error) => [error, error.cause, e.eventNames()])",
      "const t = new EventTarget(); setTimeout(() => t.dispatchEvent(new Event('a'))); return (await events.once(t, 'a'))[0].type",
      "const t = new EventTarget(); t.addEventListener('a', note()); events.setMaxListeners(3, t, e); return [events.getEventListeners(t, 'a').length, events.getMaxListeners(t), e.getMaxListeners()]",
      "const all = events.on(e, 'a', { close: ['end'] }); e.emit('a', 1); e.emit('a', 2, 3); e.emit('end'); for await (const args of all) log.push(args); log.push(e.eventNames())",
      "const all = events.on(e, 'a'); e.emit('a', 1); e.emit('error', new Error()); try { for await (const args of all) log.push(args); } catch (error) { log.push(error); }",
      "const c = new AbortController(); setTimeout(() => c.abort()); for await (const _ of events.on(e, 'a', c));",
      "e.pause = note('pause'); e.resume = note('resume'); const all = events.on(e, 'a', { highWaterMark: 1 }); e.emit('a'); e.emit('a'); await all.next(); log.push(1); await all.next()",
      "const c = new AbortController(); events.addAbortListener(c.signal, () => log.push(1)); events.addAbortListener(c.signal, () => log.push(2))[Symbol.dispose](); c.abort()",
      "const als = new AsyncLocalStorage(), r = als.run(5, () => new events.EventEmitterAsyncResource({ name: 'x' })); r.on('a', () => log.push(als.getStore())).emit('a')",
    ].map(scene),
  ],
  {
    prelude: `import { AsyncLocalStorage } from "node:async_hooks";
      const pause = () => new Promise((resolve) => setTimeout(resolve, 5));`,
  },
);

test("too many listeners cause one warning", async () => {
  const { stderr } = await runGuest(`import EventEmitter from "node:events";
    const emitter = new EventEmitter().setMaxListeners(1);
    for (let count = 0; count < 4; count++) emitter.on("a", () => {});
    export default null;`);
  expect(stderr.match(/MaxListenersExceededWarning: .* 2 a listeners/g)).toHaveLength(1);
});
