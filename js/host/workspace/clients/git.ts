import { codedError } from "../../base/errors.js";
import type { GitClient } from "./types.js";

export function gitNotConfigured(): Error {
  return codedError("ENOCONFIG", "git is not configured. Give the Workspace a `git` option.");
}

/** What backends get in place of a git client. Whatever method they call rejects. */
export function unconfiguredGit(): GitClient {
  const reject = () => Promise.reject(gitNotConfigured());
  return new Proxy({} as GitClient, {
    // With a `then` or a `toJSON`, awaiting or logging the object would count as a call.
    get: (target, name) =>
      typeof name === "symbol" || name in target || name === "then" || name === "toJSON"
        ? Reflect.get(target, name)
        : reject,
  });
}
