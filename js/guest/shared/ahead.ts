// Loads units while the isolate waits for a run. They stay out of sight until that run asks for them.

import { builtins, intrinsic, load, settings, table } from "../core/index.js";

type Factory = (loadUnit: typeof load, originals: unknown[]) => unknown;

/** Units, with their folders, whose top level changes no built-in and reads neither a clock nor random numbers. */
const SELF_CONTAINED = `
node/assert node/buffer node/crypto node/events node/fs node/module/commonjs node/os node/path node/process/heir
node/process/stdio node/timers node/querystring node/readline node/stream node/string_decoder node/url node/util node/zlib
shared/answer-bytes shared/bytes shared/cloneable shared/codecs shared/crypto shared/deep-equal shared/errors
shared/file-url shared/hold shared/import-meta shared/inspect shared/interface shared/members shared/mime shared/percent shared/stdin
shared/stream-platform shared/ticks shared/types shared/utf8 shared/validate shared/zlib
web/abort web/base64 web/blob web/console web/crypto web/dom-exception web/encoding web/events
web/timers web/url`.split(/\s/);

/** The first two are what `keep` asks of a run. The last is for the guards on built-ins. */
const READABLE = ["profile", "hasNodeModules", "ahead", "maxMemoryBytes"];

/** Calls that change nothing, and spare the run the compiling of regular expressions. */
const REHEARSALS: Record<string, ((exports: never) => unknown) | undefined> = {
  "web/console/inspect-plain": (unit: typeof import("../web/console/inspect-plain.js")) =>
    unit.inspectPlain({ a: "a", b: ["b"], c: 1 }),
};

const factories = table<Factory>();
let ready = table<{ exports: unknown; needs: string[] }>();
/** Those of the unit whose top level is running. */
let needs: string[] = [];

let refusals = 0;

function refuse(): never {
  refusals++;
  throw new Error("This unit needs a run.");
}

function evaluate(name: string): unknown {
  needs.push(name);
  if (ready[name]) return ready[name].exports;
  factories[name] ??= intrinsic("loadUnit")(name);
  if (!SELF_CONTAINED.some((unit) => name === unit || name.startsWith(`${unit}/`))) refuse();
  const [outer, refusedBefore] = [needs, refusals];
  needs = [];
  try {
    const exports = factories[name](load, builtins);
    // A library may catch a refusal, and go on without what it asked for.
    if (refusals !== refusedBefore) refuse();
    ready[name] = { exports, needs };
    return exports;
  } finally {
    needs = outer;
  }
}

// Until the run starts, a setting that it could change is out of reach.
const defaults: Partial<typeof settings> = Object.assign(Object.create(null), settings);
for (const key of Object.keys(defaults) as (keyof typeof settings)[]) {
  delete (READABLE.includes(key) ? defaults : (settings as typeof defaults))[key];
}
Object.setPrototypeOf(settings, new Proxy({}, { get: refuse, set: refuse }));

export const ahead = {
  isLoading: true,

  /** A unit that reaches for an op, a setting, a lazy global or an unlisted unit fails here, and stays compiled. */
  prepare(name: string): void {
    try {
      const exports = evaluate(name);
      REHEARSALS[name]?.(exports as never);
    } catch {}
    // Clears `RegExp.lastMatch` and its like.
    /^/.test("");
  },

  /** Any run but an ordinary one evaluates its units itself, exactly as in an isolate that has had no time for this. */
  keep(isOrdinary: boolean): void {
    ahead.isLoading = false;
    Object.assign(Object.setPrototypeOf(settings, null), defaults);
    if (!isOrdinary) ready = table();
  },

  evaluate,
  refuse,

  take(name: string): unknown {
    const unit = ready[name];
    if (!unit) return (factories[name] ?? intrinsic("loadUnit")(name))(load, builtins);
    for (let index = 0; index < unit.needs.length; index++) load(unit.needs[index] as string);
    return unit.exports;
  },
};
