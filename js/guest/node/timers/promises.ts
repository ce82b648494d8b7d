import {
  abortErrorOf,
  type Signal,
  validateAbortSignal,
  validateBoolean,
  validateNumber,
  validateObject,
} from "../../shared/validate.js";
import {
  clearTimeout as clear,
  setImmediate as startImmediate,
  setInterval as startInterval,
  setTimeout as startTimeout,
} from "../../web/timers.js";

interface Options {
  signal?: Signal;
  ref?: boolean;
}

/** Checks the arguments, and throws if the signal has already aborted. */
function signalOf(options: Options, delay?: number): Signal | undefined {
  if (delay !== undefined) validateNumber(delay, "delay");
  validateObject(options, "options");
  const { signal, ref } = options;
  validateAbortSignal(signal, "options.signal");
  if (ref !== undefined) validateBoolean(ref, "options.ref");
  if (signal?.aborted) throw abortErrorOf(signal);
  return signal;
}

function wait<Value>(
  start: (done: () => void) => { unref(): unknown },
  value: Value,
  options: Options,
  delay?: number,
) {
  return new Promise<Value>((resolve, reject) => {
    const signal = signalOf(options, delay);
    const abort = () => {
      clear(timer);
      reject(abortErrorOf(signal as Signal));
    };
    const timer = start(() => {
      signal?.removeEventListener("abort", abort);
      resolve(value);
    });
    if (options.ref === false) timer.unref();
    signal?.addEventListener("abort", abort, { once: true });
  });
}

function setTimeout<Value>(delay?: number, value?: Value, options: Options = {}) {
  return wait((done) => startTimeout(done, delay), value, options, delay);
}

function setImmediate<Value>(value?: Value, options: Options = {}) {
  return wait(startImmediate, value, options);
}

/** Ticks that pass while the consumer is busy are all yielded, even after an abort. */
async function* setInterval<Value>(delay?: number, value?: Value, options: Options = {}) {
  const signal = signalOf(options, delay);
  let owed = 0;
  let wake = () => {};
  const timer = startInterval(() => {
    owed++;
    wake();
  }, delay);
  if (options.ref === false) timer.unref();
  const stop = () => {
    clear(timer);
    signal?.removeEventListener("abort", stop);
    wake();
  };
  signal?.addEventListener("abort", stop);
  try {
    while (!signal?.aborted) {
      if (owed === 0) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
      for (; owed > 0; owed--) yield value;
    }
    throw abortErrorOf(signal);
  } finally {
    stop();
  }
}

class Scheduler {
  wait(delay?: number, options?: Options) {
    return setTimeout(delay, undefined, options);
  }

  yield() {
    return setImmediate();
  }
}

export default { setTimeout, setImmediate, setInterval, scheduler: new Scheduler() };
