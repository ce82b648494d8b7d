// A run keeps the exports that its modules had when it was asked for, so each change makes a new scope.

import { currentExports, hasChangingExports } from "./functions/signature.js";
import { bind } from "./host-calls.js";
import { exportsOf } from "./modules.js";
import type { CallScope } from "./scope.js";
import type { HostModule } from "./types.js";

/** The result gives the scope for a new run, which is the same object until a module's exports change. */
export function followExports(first: CallScope): () => CallScope {
  const changing = [...first.modules].filter(([, { object }]) => hasChangingExports(object));
  let scope = first;
  return () => {
    if (changing.every(([key, { object }]) => currentExports(object) === scope.modules.get(key)?.object)) {
      return scope;
    }
    const current = changing.map(([key, { object }]) => [key, currentExports(object) as HostModule] as const);
    scope = {
      ...first,
      connection: first.connection.withExports(current.map(([key, now]) => [key, exportsOf(key, now)])),
      modules: new Map([...first.modules, ...current.map(([key, now]) => [key, bind(now)] as const)]),
    };
    return scope;
  };
}
