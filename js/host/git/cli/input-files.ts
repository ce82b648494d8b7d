import { posix } from "node:path";
import { isWithin } from "../../base/paths.js";
import type { Lent } from "../messages.js";
import type { Files } from "../repo/files.js";

/** Ends a subcommand that needs an input which the shell has not lent yet. */
export class Lack extends Error {
  constructor(readonly input: string) {
    super(`'${input}' has not been read`);
  }
}

/** What a subcommand reads besides the repository: stdin, patches and messages. */
export class InputFiles {
  constructor(
    private readonly files: Files,
    private readonly cwd: string,
    private readonly given: string | Uint8Array,
    private readonly lent: Lent | undefined,
  ) {}

  stdin(): Buffer {
    return (this.lent && borrow(this.lent, "-")) ?? Buffer.from(this.given);
  }

  /** `-` is stdin. */
  async read(name: string): Promise<Buffer | undefined> {
    if (name === "-") return this.stdin();
    const path = posix.resolve(this.cwd, name);
    const isShells = isWithin("/dev", path) || !isWithin(this.files.root, path);
    return this.lent && isShells ? borrow(this.lent, path) : await this.files.read(path);
  }
}

function borrow(lent: Lent, name: string): Buffer | undefined {
  const digits = lent[name];
  if (digits === undefined) throw new Lack(name);
  return digits === null ? undefined : Buffer.from(digits, "base64");
}
