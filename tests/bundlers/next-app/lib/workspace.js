import { WorkerJavaScriptBackend, Workspace } from "workcell";
import { createGitClient } from "workcell/git";

export function getWorkspace() {
  globalThis.workspace ??= new Workspace({
    storage: process.env.STORAGE,
    backends: [new WorkerJavaScriptBackend({ isolation: process.env.ISOLATION })],
    git: createGitClient(),
  });
  return globalThis.workspace;
}
