import {
  checkArgumentCount,
  describedFactory,
  nonEmptyString,
  readOptions,
  requireWrite,
} from "../backends/javascript/module-arguments.js";
import type { HostCallContext, HostModuleFactory } from "../backends/javascript/types.js";
import { parseDuration } from "../base/duration.js";
import { codedError } from "../base/errors.js";
import { forGuest } from "../base/guest-call.js";
import { checkInteger, checkOptionNames, checkType, flag, invalid, isObject } from "../base/validate.js";
import { refuseInDryRun } from "../workspace/acting.js";
import { addressesOf, checkListed, describeHosts, hostsOf } from "../workspace/clients/allow-network.js";
import type { ArtifactScope, ArtifactSource, CreateArtifactOptions } from "../workspace/clients/artifacts.js";
import type { JsonValue } from "../workspace/runs/types.js";
import { isScope, shareUrl } from "./sharing.js";

/** The options of `createArtifactsModule`. */
export interface ArtifactsModuleOptions {
  /**
   * Lets `importArtifact` fetch, whatever the backend's `egress` is. A list has the form of `egress.allow`.
   * `true` admits any URL, private ones included.
   * @default false
   */
  allowNetwork?: boolean | readonly string[];
}

/** The `ws:artifacts` module, which gives guests the workspace's git repositories. */
export function createArtifactsModule(
  options: ArtifactsModuleOptions = {},
): HostModuleFactory & { readonly description: string } {
  checkOptionNames("createArtifactsModule", options, ["allowNetwork"]);
  const { allowNetwork = false } = options;
  const hosts = hostsOf(allowNetwork);

  return describedFactory(describe(allowNetwork), ({ artifacts }) => ({
    get: async (args) => artifacts.get(nameIn("get", args, 1)),

    async list(args) {
      checkArgumentCount("list", args, 0);
      return artifacts.list();
    },

    async create(args, context) {
      requireWrite("create", context);
      refuseInDryRun("create");
      const name = nameIn("create", args, 2);
      return artifacts.create(
        name,
        settingsOf("create", args[1], ["description", "readOnly", "setDefaultBranch"]),
      );
    },

    async deleteArtifact(args, context) {
      requireWrite("deleteArtifact", context);
      refuseInDryRun("deleteArtifact");
      return artifacts.delete(nameIn("deleteArtifact", args, 1));
    },

    async importArtifact(args, context) {
      requireWrite("importArtifact", context);
      refuseInDryRun("importArtifact");
      if (!allowNetwork) {
        throw codedError("EACCES", "importArtifact needs the network, and the module's allowNetwork is off.");
      }
      const name = nameIn("importArtifact", args, 3);
      const { signal } = context;
      const source = sourceOf(args[1]);
      if (hosts) {
        if (!URL.canParse(source.url)) throw new TypeError("source.url must be a URL.");
        const url = new URL(source.url);
        checkListed(hosts, url);
        // Another parser could find another host in the text as it was given.
        source.url = url.href;
      }
      forGuest(source, { signal, addressesOf: hosts && ((url) => addressesOf(hosts, url, signal)) });
      return artifacts.import(
        name,
        source,
        settingsOf("importArtifact", args[2], ["description", "readOnly"]),
      );
    },

    async createToken(args, context) {
      const scope = scopeOf("createToken", args[1], context);
      return artifacts.createToken(nameIn("createToken", args, 3), scope, secondsOf(args[2]));
    },

    async share(args, context) {
      const given = readOptions("share", args[1], ["scope", "ttl"]);
      const scope = scopeOf("share", given.scope, context);
      return shareUrl(artifacts, nameIn("share", args, 2), scope, secondsOf(given.ttl));
    },
  }));
}

function describe(allowNetwork: boolean | readonly string[]): string {
  return [
    "Git repositories that people and programs can clone and push to over HTTP. Every export is async.",
    "`create(name, { description?, readOnly?, setDefaultBranch? }?)` makes one, and gives its `remote` URL and a write `token`.",
    "`get(name)` describes one, `list()` describes all, and `deleteArtifact(name)` removes one.",
    "`importArtifact(name, { url, branch?, depth? }, { description?, readOnly? }?)`",
    allowNetwork ? `copies a repository from a URL${describeHosts(allowNetwork)}.` : "is not allowed here.",
    "`createToken(name, scope?, ttl?)` gives `{ id, plaintext, scope, expiresAt }`; `plaintext` is the remote's password.",
    "`share(name, { scope?, ttl? }?)` gives a git URL with a new token in it.",
    '`scope` is "read" (the default) or "write". `ttl` is seconds, or a duration such as "2h30m".',
    "A shared URL is a credential: whoever has it can use the repository until it expires, so keep it out of files and commits.",
  ].join(" ");
}

/** The first of at most `most` arguments. */
function nameIn(call: string, args: JsonValue[], most: number): string {
  checkArgumentCount(call, args, most);
  return nonEmptyString("name", args[0]);
}

function scopeOf(call: string, given: JsonValue | undefined, context: HostCallContext): ArtifactScope {
  const scope = given ?? "read";
  if (!isScope(scope)) throw invalid("scope", '"read" or "write"', scope);
  if (scope === "write") requireWrite(`${call} with the scope "write"`, context);
  refuseInDryRun(call);
  return scope;
}

function secondsOf(ttl: JsonValue | undefined): number | undefined {
  if (ttl === undefined || ttl === null) return undefined;
  const seconds = typeof ttl === "string" ? parseDuration(ttl) : ttl;
  if (typeof seconds === "number" && Number.isSafeInteger(seconds) && seconds > 0) return seconds;
  throw invalid("ttl", 'a positive whole number of seconds, or a duration such as "2h30m"', ttl);
}

function settingsOf(
  call: string,
  given: JsonValue | undefined,
  known: readonly (keyof CreateArtifactOptions)[],
): CreateArtifactOptions | undefined {
  if (given === undefined || given === null) return undefined;
  const settings = readOptions(call, given, known);
  checkType("description", settings.description, "string");
  checkType("setDefaultBranch", settings.setDefaultBranch, "string");
  flag("readOnly", settings.readOnly);
  return settings as CreateArtifactOptions;
}

function sourceOf(given: JsonValue | undefined): ArtifactSource {
  // The value is not quoted, since a URL may hold a password.
  if (!isObject(given)) throw new TypeError("source must be an object such as { url }.");
  const source = readOptions("source", given, ["url", "branch", "depth"]);
  nonEmptyString("source.url", source.url);
  checkType("source.branch", source.branch, "string");
  checkInteger("source.depth", source.depth, 1);
  return source as ArtifactSource;
}
