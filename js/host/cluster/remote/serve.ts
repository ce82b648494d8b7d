import type { Serve } from "../calls.js";

export const serve: Serve = async function* (request, { tenancy }) {
  const [method, ...args] = request as [string, ...unknown[]];
  yield await Reflect.get(tenancy.workspace.fs, method)(...args);
};
