// How our own classes cross a structured clone. It is apart from `clone.ts` so that declaring costs little.

import { load } from "../core/index.js";

/** `Data` is anything that can itself be cloned. */
export interface Kind<Instance extends object = object, Data = unknown> {
  name: string;
  /** The unit that declares this kind, which the receiving side loads. */
  unit: string;
  is(value: object): value is Instance;
  /** Set for a class that does not descend from `PlatformObject`. It can only be transferred. */
  needsStandIn?: boolean;
  /** Without this, an instance can only be transferred. */
  clone?(instance: Instance): Data;
  /** False for one that is closed, locked or already gone. */
  canTransfer?(instance: Instance): boolean;
  /** Gives up the instance. It is called only once the whole message has been serialized. */
  transfer?(instance: Instance): Data;
  revive(data: Data): Instance;
}

const kinds: Kind[] = [];

/** Declare a subclass after its base. */
export function declareKind<Instance extends object, Data>(kind: Kind<Instance, Data>): void {
  kinds[kinds.length] = kind;
}

export function kindOf(value: object): Kind | undefined {
  return kinds.findLast((kind) => kind.is(value));
}

export function kindNamed(unit: string, name: string): Kind | undefined {
  load(unit);
  return kinds.find((kind) => kind.name === name);
}
