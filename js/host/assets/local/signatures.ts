import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { chmod, link, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type CodedError, codedError, ignoring } from "../../base/errors.js";
import { encodeKey, percentEncode, randomId } from "../keys.js";
import type { CopyName } from "./copies.js";

const SECRET_FILE = "signing.key";
const SECRET_BYTES = 32;

/** Makes and checks the paths of signed URLs, with a secret that is kept in `dir`. */
export class Signatures {
  readonly #dir: string;
  #secret: Promise<Buffer> | undefined;

  constructor(dir: string) {
    this.#dir = dir;
  }

  async sign(key: string, expires: number): Promise<string> {
    const signed = `/${encodeKey(key)}?expires=${expires}`;
    return `${signed}&signature=${(await this.#digest(signed)).toString("hex")}`;
  }

  /** The copy that `path` names, if it came from `sign` and has not expired. */
  async verify(path: string): Promise<CopyName | undefined> {
    const match = /^(\/[^?]+)\?expires=(\d+)&signature=([\da-f]{64})$/.exec(path);
    if (!match) return undefined;
    const [, route = "", expires, signature = ""] = match;
    const segments = canonicalSegments(route);
    if (!segments) return undefined;
    const expected = await this.#digest(`${segments.join("/")}?expires=${expires}`);
    if (!timingSafeEqual(expected, Buffer.from(signature, "hex"))) return undefined;
    return Date.now() < Number(expires)
      ? { id: segments.at(-2) as string, expires: Number(expires) }
      : undefined;
  }

  async #digest(signed: string): Promise<Buffer> {
    this.#secret ??= loadSecret(this.#dir).catch((error: unknown) => {
      this.#secret = undefined;
      throw error;
    });
    return createHmac("sha256", await this.#secret)
      .update(signed)
      .digest();
  }
}

/** Browsers and proxies differ in which characters they escape. */
function canonicalSegments(route: string): string[] | undefined {
  try {
    return route.split("/").map((segment) => percentEncode(decodeURIComponent(segment)));
  } catch {
    return undefined;
  }
}

async function loadSecret(dir: string): Promise<Buffer> {
  const path = join(dir, SECRET_FILE);
  // A restore from a backup may have widened its mode.
  await chmod(path, 0o600).catch((error: CodedError) => {
    if (error.code === "ENOENT") return createSecret(dir, path);
    throw error;
  });
  const secret = await readFile(path);
  if (secret.length === SECRET_BYTES) return secret;
  throw codedError(
    "EIO",
    `The assets' ${SECRET_FILE} is damaged. Deleting it revokes every URL, and makes a new one.`,
  );
}

/** The file appears whole or not at all, and of two processes that start together, the first wins. */
async function createSecret(dir: string, path: string): Promise<void> {
  await mkdir(dir, { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomId()}`;
  try {
    await writeFile(draft, randomBytes(SECRET_BYTES), { mode: 0o600, flag: "wx", flush: true });
    await link(draft, path).catch(ignoring("EEXIST"));
  } finally {
    await rm(draft, { force: true });
  }
}
