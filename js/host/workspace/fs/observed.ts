import { observe, type SpanAttributes, type WorkspaceObserver } from "../observer.js";
import type { WorkspaceFs } from "./types.js";

type Methods = { [Name in keyof WorkspaceFs]: (...args: Parameters<WorkspaceFs[Name]>) => SpanAttributes };

const pathOnly = (path: string) => ({ path });

const ATTRIBUTES: Methods = {
  readFile: pathOnly,
  writeFile: (path, _content, options) => ({ path, mode: options?.mode }),
  mkdir: (path, options) => ({ path, recursive: options?.recursive, mode: options?.mode }),
  rm: (path, options) => ({ path, recursive: options?.recursive, force: options?.force }),
  rename: (path, destination) => ({ path, destination }),
  chmod: (path, mode) => ({ path, mode }),
  symlink: (target, path) => ({ path, target }),
  readlink: pathOnly,
  stat: pathOnly,
  lstat: pathOnly,
  readdir: pathOnly,
  ls: pathOnly,
  find: (path, pattern) => ({ path, pattern }),
  grep: (pattern, path) => ({ path, pattern }),
};

/** The attribute that holds the length of a method's answer. */
const COUNTS: Partial<Record<keyof WorkspaceFs, string>> = {
  readdir: "entries",
  ls: "entries",
  find: "matches",
  grep: "matches",
};

/** `fs`, with a span around each call. */
export function observedFs(fs: WorkspaceFs, observer: WorkspaceObserver): WorkspaceFs {
  const observed = (name: keyof WorkspaceFs) => {
    const count = COUNTS[name];
    return async (...args: unknown[]) => {
      const attributes = Object.entries(Reflect.apply(ATTRIBUTES[name], undefined, args));
      const prefixed = attributes.map(([key, value]) => [`workspace.fs.${key}`, value]);
      return observe(observer, `workspace.fs.${name}`, Object.fromEntries(prefixed), async (span) => {
        const answer: unknown = await Reflect.apply(fs[name], fs, args);
        if (count && Array.isArray(answer)) span.setAttribute(`workspace.fs.${count}`, answer.length);
        return answer;
      });
    };
  };
  const names = Object.keys(ATTRIBUTES) as (keyof WorkspaceFs)[];
  return Object.fromEntries(names.map((name) => [name, observed(name)])) as unknown as WorkspaceFs;
}
