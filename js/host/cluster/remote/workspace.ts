import type { WorkspaceOptions } from "../../workspace/workspace.js";
import { encode } from "../codec.js";
import type { Router } from "../router.js";
import type { ClusterWorkspace } from "./types.js";

export function remoteWorkspace(
  id: string,
  _options: () => WorkspaceOptions,
  call: Router["call"],
): ClusterWorkspace {
  const method = (name: string, onlyReads: boolean) => [
    name,
    async (...args: unknown[]) => {
      const { first, rest } = await call({ id, request: encode([name, ...args]), onlyReads });
      await rest.return(undefined);
      return first;
    },
  ];
  return {
    fs: Object.fromEntries([method("readFile", true), method("writeFile", false), method("mkdir", false)]),
  };
}
