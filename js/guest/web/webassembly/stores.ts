// Memories and tables, each charged for its size for as long as it lives.

import { apply, construct, define, engineWasm, intrinsic, op, weakGet, weakSet } from "../../core/index.js";
import { type Original, original, replaceClass } from "./originals.js";

/** Sizes are in pages or entries. Its charges last as long as it does. */
export interface Account {
  size: number;
  maximum: number;
  unitBytes: number;
  paidBytes: number;
}

const PAGE_BYTES = 64 << 10;
const ENTRY_BYTES = 32;

/** However small it is, a memory takes gigabytes of address space, which all runs in a process share. */
const LEAST_MEMORY_BYTES = 2 << 20;

/** Each charge takes memory itself, so there is not one for every entry of a table. */
const ADVANCE_BYTES = 4 << 10;

const Memory = original(engineWasm, "Memory");
const Table = original(engineWasm, "Table");
const bufferOf = original(Memory.prototype, "buffer");
const lengthOf = original(Table.prototype, "length");

const accounts = new WeakMap<object, Account | undefined>();

export const accountOf = (store: unknown) => weakGet(accounts, store as object);

function payUpTo(account: Account, bytes: number): boolean {
  const owed = bytes - account.paidBytes;
  if (owed <= 0) return true;
  if (!intrinsic("chargeTo")(account, owed + ADVANCE_BYTES)) return false;
  account.paidBytes = bytes + ADVANCE_BYTES;
  return true;
}

export function openAccount(isTable: boolean, size: number, maximum = 1 / 0): Account {
  const account = { size, maximum, unitBytes: isTable ? ENTRY_BYTES : PAGE_BYTES, paidBytes: 0 };
  const fits =
    payUpTo(account, size * account.unitBytes) && (isTable || payUpTo(account, LEAST_MEMORY_BYTES));
  if (!fits) op("memory.refuse");
  return account;
}

/** Some versions of V8 give each instance that imports a table a copy of it. */
export function chargeForCopy(table: Account): void {
  if (!payUpTo(table, table.size * (table.unitBytes + ENTRY_BYTES))) op("memory.refuse");
  table.unitBytes += ENTRY_BYTES;
}

/** Call it just before the store grows. False if it may not. */
export function admitGrowth(account: Account, amount: number): boolean {
  const size = account.size + amount;
  if (!(size <= account.maximum && payUpTo(account, size * account.unitBytes))) return false;
  account.size = size;
  return true;
}

export function keepAccount(store: object, isTable: boolean, account: Account): object {
  weakSet(accounts, store, account);
  // A clone could grow it, or keep it, with no account.
  if (!isTable) intrinsic("forbidSharing")(apply(bufferOf, store, []));
  return store;
}

function guard(name: string, Class: Original, sizeOf: (store: object) => number): void {
  const isTable = Class === Table;
  replaceClass(name, Class, (descriptor, item, newTarget) => {
    // A memory's pages are untouched so far, and a table is still all on the heap.
    const store = construct(Class, item === undefined ? [descriptor] : [descriptor, item], newTarget);
    const { maximum } = descriptor as { maximum?: unknown };
    const account = openAccount(isTable, sizeOf(store), maximum === undefined ? undefined : Number(maximum));
    return keepAccount(store, isTable, account);
  });

  const grow = original(Class.prototype, "grow");
  const methods = {
    grow(this: object, given: unknown, ...rest: unknown[]) {
      const converted = typeof given === "bigint" ? given : +(given as number);
      const args = rest.length > 0 ? [converted, rest[0]] : [converted];
      const amount = Number(converted) - (Number(converted) % 1);
      const account = accountOf(this);
      // The original throws for these, or has nothing to do.
      if (!account || !(amount > 0)) return apply(grow, this, args);
      if (account.size + amount > account.maximum) {
        const reason = isTable ? `failed to grow table by ${amount}` : "Maximum memory size exceeded";
        throw new RangeError(`WebAssembly.${name}.grow(): ${reason}`);
      }
      if (!admitGrowth(account, amount)) op("memory.refuse");
      try {
        return apply(grow, this, args);
      } catch (error) {
        account.size -= amount;
        throw error;
      }
    },
  };
  define(Class.prototype, "grow", methods.grow);
}

guard(
  "Memory",
  Memory,
  (memory) => (intrinsic("bufferLength")(apply(bufferOf, memory, [])) as number) / PAGE_BYTES,
);
guard("Table", Table, (table) => Number(apply(lengthOf, table, [])));

// Resizing such a buffer would grow the memory behind its account's back.
delete Memory.prototype.toResizableBuffer;
delete Memory.prototype.toFixedLengthBuffer;
