import {
  checkArgumentCount,
  describedFactory,
  nonEmptyString,
  readOptions,
  requireWrite,
} from "../backends/javascript/module-arguments.js";
import type { HostModuleFactory } from "../backends/javascript/types.js";
import { parseDuration } from "../base/duration.js";
import { codedError } from "../base/errors.js";
import { forGuest } from "../base/guest-call.js";
import { checkOptionNames, invalid } from "../base/validate.js";
import { refuseInDryRun } from "../workspace/acting.js";
import { checkHeaderOptions, HEADER_OPTIONS } from "./headers.js";

/** The options of `createAssetsModule`. */
export interface AssetsModuleOptions {
  /** How long a URL works if the guest does not say. @default 3600000 */
  defaultExpiresAfterMs?: number;
}

/** The factory of `ws:assets`, through which guests publish files. */
export function createAssetsModule(
  options: AssetsModuleOptions = {},
): HostModuleFactory & { readonly description: string } {
  checkOptionNames("createAssetsModule", options, ["defaultExpiresAfterMs"]);
  const { defaultExpiresAfterMs = 3_600_000 } = options;
  if (!isPositive(defaultExpiresAfterMs)) {
    throw invalid("defaultExpiresAfterMs", "a positive finite number", defaultExpiresAfterMs);
  }
  const description = [
    "`publish(path, { expiresAfter?, filename?, disposition?, contentType? }?)` copies a file as it is now,",
    "and returns a URL from which anyone can download the copy until it expires. It needs write access.",
    `\`expiresAfter\` is milliseconds or a duration such as "15m" or "1h30m" (default ${defaultExpiresAfterMs} ms).`,
    '`disposition` is "inline" (default) or "attachment". `filename` and `contentType` default from the path.',
  ].join(" ");

  return describedFactory(description, ({ assets }) => {
    if (!assets) {
      throw codedError(
        "ENOCONFIG",
        "The workspace has no assets client. Give it the assets option to use this module.",
      );
    }
    return {
      async publish(args, context) {
        requireWrite("publish", context);
        refuseInDryRun("publish");
        checkArgumentCount("publish", args, 2);
        const path = nonEmptyString("path", args[0]);
        const given = readOptions("publish", args[1], ["expiresAfter", ...HEADER_OPTIONS]);
        const { expiresAfter: lifetime = defaultExpiresAfterMs, ...headerOptions } = given;
        const expiresAfter = milliseconds(lifetime);
        checkHeaderOptions(headerOptions);
        const resolved = await context.resolvePath(path);
        context.signal.throwIfAborted();
        return assets.share(
          resolved,
          forGuest({ expiresAfter, ...headerOptions }, { signal: context.signal }),
        );
      },
    };
  });
}

function isPositive(value: unknown): value is number {
  return Number.isFinite(value) && (value as number) > 0;
}

function milliseconds(lifetime: unknown): number {
  if (isPositive(lifetime)) return lifetime;
  const seconds = typeof lifetime === "string" ? parseDuration(lifetime) : undefined;
  if (seconds !== undefined) return seconds * 1000;
  throw invalid("expiresAfter", 'a positive number of milliseconds, or a duration such as "1h30m"', lifetime);
}
