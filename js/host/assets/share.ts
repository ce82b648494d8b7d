import { posix } from "node:path";
import { forGuest, guestCallOf } from "../base/guest-call.js";
import { checkOptionNames, invalid } from "../base/validate.js";
import type { AssetsClient } from "../workspace/clients/assets.js";
import { optionalText, text } from "../workspace/fs/arguments.js";
import type { WorkspaceFs } from "../workspace/fs/types.js";
import { confinedView } from "../workspace/storage.js";
import { checkHeaderOptions, HEADER_OPTIONS, type HttpMetadata, httpMetadataFor } from "./headers.js";
import { checkSegments, randomId } from "./keys.js";

/** The part of a `Workspace` that an assets client uses. */
export interface AssetsWorkspace {
  readonly fs: Pick<WorkspaceFs, "readFile">;
  readonly sessionId?: string;
}

/** A file on its way to being published. */
export interface Asset {
  sourcePath: string;
  id: string;
  key: string;
  lifetimeSeconds: number;
  httpMetadata: HttpMetadata;
  content: ReadableStream<Uint8Array>;
}

/** The longest that SigV4 allows. */
const MAX_LIFETIME_SECONDS = 7 * 86_400;

/** A client's `share`. It checks the call and opens the file, and `publish` stores it and gives the URL. */
export function shareWith(
  ws: AssetsWorkspace,
  publish: (asset: Asset) => Promise<string>,
): AssetsClient["share"] {
  if (typeof ws?.fs?.readFile !== "function") throw invalid("ws", "a Workspace", ws);

  return async (path, options) => {
    const sourcePath = text("path", path);
    checkOptionNames("share", options, ["expiresAfter", "prefix", ...HEADER_OPTIONS]);
    const { expiresAfter } = options;
    if (typeof expiresAfter !== "number" || !(expiresAfter > 0)) {
      throw invalid("expiresAfter", "a positive number of milliseconds", expiresAfter);
    }
    checkHeaderOptions(options);
    const prefix = optionalText("prefix", options.prefix) ?? "";
    checkSegments("prefix", prefix);

    const id = randomId();
    const baseName = posix.basename(posix.normalize(sourcePath));
    const filename = optionalText("filename", options.filename);
    const call = guestCallOf(options);
    const view =
      call && confinedView(ws.fs, { root: call.root ?? "/", access: "read", links: "followToRoot" });
    const asset = {
      sourcePath,
      id,
      key: [...prefix.split("/").filter(Boolean), id, baseName].join("/"),
      lifetimeSeconds: Math.min(Math.ceil(expiresAfter / 1000), MAX_LIFETIME_SECONDS),
      httpMetadata: httpMetadataFor(baseName, { ...options, filename }),
      content: await (view ?? ws.fs).readFile(sourcePath),
    };
    if (call) forGuest(asset.content, call);
    try {
      return await publish(asset);
    } catch (error) {
      // An open stream keeps the file's old content stored.
      await asset.content.cancel().catch(() => {});
      throw error;
    }
  };
}
