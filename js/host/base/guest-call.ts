// Clients, buckets and bindings are interfaces that applications implement too, and that have no place for
// a call's context. So it travels on an argument, where only our own implementations look.

const CALL = Symbol("guest call");

export interface GuestCall {
  /** Stops the work. */
  signal?: AbortSignal | undefined;
  /** A path must lie under this, and lead through no link below it. @default "/" */
  root?: string;
  /** If present, a request may connect only to the addresses that this gives. */
  addressesOf?: ((url: URL) => Promise<{ address: string }[]>) | undefined;
}

/** Marks `argument` as part of a call that is made for a guest or a model. */
export function forGuest<Argument extends object>(argument: Argument, call: GuestCall): Argument {
  return Object.defineProperty(argument, CALL, { value: call, configurable: true });
}

export function guestCallOf(argument: object): GuestCall | undefined {
  return (argument as { [CALL]?: GuestCall })[CALL];
}
