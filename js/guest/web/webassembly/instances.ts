// Instantiating: an instance pays for its memories and tables before they exist, and asks before it grows one.

import {
  apply,
  construct,
  defineProperty,
  engineWasm,
  freeze,
  keys,
  table,
  weakGet,
  weakSet,
} from "../../core/index.js";
import { charge } from "../../shared/memory.js";
import {
  importsOf,
  type Layout,
  layoutOf,
  relayModule,
  START_EXPORT,
  type Store,
  TABLE_EXPORT,
} from "./modules.js";
import { original, replaceClass } from "./originals.js";
import { type Account, accountOf, admitGrowth, chargeForCopy, keepAccount, openAccount } from "./stores.js";

type Members = Record<string, unknown>;

/** All that an instance has paid for. */
interface Holdings {
  layout: Layout;
  /** By the place of each store in the layout. */
  accounts: Record<number, Account | undefined>;
  /** Without the ones that rewriting added. */
  exports: Members | undefined;
}

const Instance = original(engineWasm, "Instance");
const exportsOf = original(Instance.prototype, "exports");

const holdingsOf = new WeakMap<object, Holdings | undefined>();

/** One that fails half way may live on through a function that it has given away, so its charges stand. */
const unfinished = table<Holdings>();
let attempts = 0;

const isObject = (value: unknown): value is Members =>
  typeof value === "function" || (typeof value === "object" && value !== null);

/** Reads each import once, so that the engine links the very store whose account was looked up. */
function readImports(module: unknown, given: unknown): unknown {
  if (!isObject(given)) return given;
  const wanted = importsOf(module);
  const read = table<unknown>();
  for (let at = 0; at < wanted.length; at++) {
    const { module: from, name } = wanted[at] as (typeof wanted)[number];
    const members = given[from];
    if (!isObject(members)) {
      // The engine says what is wrong with it.
      read[from] = members;
      break;
    }
    read[from] ??= table();
    (read[from] as Members)[name] = members[name];
  }
  return read;
}

function accountFor(store: Store, imports: unknown): Account | undefined {
  const names = store[3];
  if (!names) return openAccount(store[0], store[1], store[2]);
  const members = isObject(imports) ? imports[names[0]] : undefined;
  // What has no account is no store, and will not link.
  const account = isObject(members) ? accountOf(members[names[1]]) : undefined;
  if (account && store[0]) chargeForCopy(account);
  return account;
}

/** An amount of -1 is the largest that there is, so `grow` fails, and the module sees what it would in Node. */
function answerGrowth(questions: unknown, { accounts }: Holdings): void {
  const admits = (place: number, amount: number) =>
    amount >= 0 && admitGrowth(accounts[place] as Account, amount);
  const to = {
    table: questions,
    narrow: (amount: number, place: number) => (admits(place, amount) ? amount : -1),
    wide: (amount: bigint, place: number) => (admits(place, Number(amount)) ? amount : -1n),
  };
  construct(Instance, [relayModule(), { to }]);
}

function withoutAdded(exports: Members): Members {
  const own = table<unknown>();
  const names = keys(exports);
  for (let at = 0; at < names.length; at++) {
    const name = names[at] as string;
    if (name !== TABLE_EXPORT && name !== START_EXPORT) own[name] = exports[name];
  }
  return freeze(own);
}

function link(module: unknown, imports: unknown, newTarget: typeof Instance, holdings: Holdings): object {
  const place = attempts++;
  if (holdings.layout.canEscape) unfinished[place] = holdings;
  const instance = construct(Instance, [module, imports], newTarget);
  weakSet(holdingsOf, instance, holdings);
  delete unfinished[place];
  return instance;
}

export function instantiate(module: unknown, given: unknown, newTarget = Instance): object {
  const layout = layoutOf(module);
  // The original says what is wrong.
  if (!layout) return construct(Instance, [undefined]);
  const { stores } = layout;
  const imports = readImports(module, given);
  const holdings = charge<Holdings>({ layout, accounts: table(), exports: undefined }, layout.instanceBytes);
  for (let at = 0; at < stores.length; at++) holdings.accounts[at] = accountFor(stores[at] as Store, imports);

  const instance = link(module, imports, newTarget, holdings);
  const exports = apply(exportsOf, instance, []) as Members;
  for (let at = 0; at < stores.length; at++) {
    const store = stores[at] as Store;
    if (store[4] === undefined || store[3]) continue;
    keepAccount(exports[store[4]] as object, store[0], holdings.accounts[at] as Account);
  }
  if (layout.asksToGrow) {
    holdings.exports = withoutAdded(exports);
    answerGrowth(exports[TABLE_EXPORT], holdings);
    const start = exports[START_EXPORT] as (() => void) | undefined;
    start?.();
  }
  return instance;
}

const getters = {
  get(this: object) {
    return weakGet(holdingsOf, this)?.exports ?? apply(exportsOf, this, []);
  },
};
defineProperty(Instance.prototype, "exports", { __proto__: null, get: getters.get } as PropertyDescriptor);
replaceClass("Instance", Instance, instantiate);
