// What program.ts finds in its isolate.

declare module "runtime:internal" {
  export function callFiles<Answer>(name: string, args: unknown[]): Promise<Answer>;
  export function op<Result = void>(name: string, ...args: unknown[]): Result;
  export function exit(code: number): never;
}

declare module "ws:host" {
  type Host = import("./messages.js").Host;
  export const fail: Host["fail"];
  export const upload: Host["upload"];
  export const request: Host["request"];
  export const download: Host["download"];
  export const progress: Host["progress"];
  export const message: Host["message"];
}
