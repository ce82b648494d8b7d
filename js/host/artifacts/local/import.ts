import { isIPv6 } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import { messageOf } from "../../base/errors.js";
import { type GuestCall, guestCallOf } from "../../base/guest-call.js";
import type { ArtifactSource } from "../../workspace/clients/artifacts.js";
import { BindingError, type BindingErrorCode } from "./errors.js";
import type { Git } from "./git.js";

/** How this host reaches the network, which is no part of git's configuration. */
const NETWORK_VARIABLES = /^((https?|all|no)_proxy|SSL_CERT_(FILE|DIR)|GIT_SSL_CA(INFO|PATH))$/i;

const SETTINGS = {
  "fetch.fsckObjects": "true",
  // Harmless, and found in the early history of well-known projects.
  "fetch.fsck.zeroPaddedFilemode": "ignore",
  "fetch.fsck.badTimezone": "ignore",
  "fetch.fsck.missingSpaceBeforeDate": "ignore",
  "http.lowSpeedLimit": "1",
  "http.lowSpeedTime": "60",
};

/** What git says, and what it means. */
const FAILURES: [RegExp, BindingErrorCode, string][] = [
  [
    /could not read (Username|Password)|Authentication failed|returned error: 40[13]/,
    "REMOTE_AUTH_REQUIRED",
    "it needs credentials, or refused those in the URL",
  ],
  [/Remote branch .* not found/, "INVALID_INPUT", "it has no such branch as source.branch"],
  [/repository '.*' not found|is this a git repository/, "INVALID_URL", "there is no git repository there"],
  [
    /returned error: 30\d/,
    "INVALID_URL",
    "it redirects, and neither credentials nor a list in allowNetwork follow a redirect",
  ],
  [/fsck error/, "INVALID_INPUT", "it holds a malformed object"],
  [/Could not resolve/, "UPSTREAM_UNAVAILABLE", "the host's name does not resolve"],
  [/Failed to connect/, "UPSTREAM_UNAVAILABLE", "the connection failed"],
  [/certificate/, "UPSTREAM_UNAVAILABLE", "its certificate is not trusted"],
];

export function withoutCredentials(url: URL): string {
  return url.origin + url.pathname;
}

/** Clones a bare repository, and gives its default branch. */
export async function cloneSource(
  git: Git,
  url: URL,
  source: ArtifactSource,
  gitDir: string,
): Promise<string> {
  const { branch, depth } = source;
  const address = withoutCredentials(url);
  const flags = [
    ...(branch === undefined ? [] : ["--single-branch", `--branch=${branch}`]),
    ...(depth === undefined ? [] : [`--depth=${depth}`]),
  ];
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => NETWORK_VARIABLES.test(name)),
  );
  const failure = (code: BindingErrorCode, reason: string) =>
    new BindingError(code, `Cannot import ${address}: ${reason}.`);
  const call = guestCallOf(source);
  const pinned = await pinnedSettings(git, url, call).catch((error: unknown) => {
    throw failure("UPSTREAM_UNAVAILABLE", messageOf(error));
  });
  const clone = await git.attempt(
    ["clone", "--bare", "--quiet", "--template=", ...flags, "--", address, gitDir],
    {
      env,
      settings: { ...SETTINGS, ...credentialSettings(url), ...pinned },
      signal: call?.signal,
    },
  );
  if (!clone.ok) {
    // Git's own words are not passed on: they hold the host's paths, and whatever the server chose to say.
    const known = FAILURES.find(([pattern]) => pattern.test(clone.stderr));
    throw known ? failure(known[1], known[2]) : failure("UPSTREAM_UNAVAILABLE", "the transfer failed");
  }
  const head = await git.attempt([`--git-dir=${gitDir}`, "symbolic-ref", "HEAD"]);
  if (!head.ok) throw failure("INVALID_INPUT", "source.branch must name one of its branches");
  return head.stdout.toString().replace(/^refs\/heads\/|\n$/g, "");
}

/** Holds git to the addresses that were checked. It cannot check a redirect, or what a proxy connects to. */
async function pinnedSettings(
  git: Git,
  url: URL,
  call: GuestCall | undefined,
): Promise<Record<string, string>> {
  if (!call?.addressesOf) return {};
  const found = await call.addressesOf(url);
  // An older git would ignore the setting, and look the name up again.
  const [major = 0, minor = 0] =
    String(await git.output(["version"]))
      .match(/\d+/g)
      ?.map(Number) ?? [];
  if (major === 2 && minor < 37) throw new Error("a list in allowNetwork needs git 2.37 or later");
  const addresses = found.map(({ address }) => (isIPv6(address) ? `[${address}]` : address));
  const port = url.port || (url.protocol === "https:" ? 443 : 80);
  const settings = { "http.followRedirects": "false", "http.proxy": "" };
  if (url.hostname.startsWith("[")) return settings;
  return { ...settings, "http.curloptResolve": `${url.hostname}:${port}:${addresses.join(",")}` };
}

/** In the URL, credentials would show in git's arguments and be saved in the clone. */
function credentialSettings({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  const pair = Buffer.from(`${percentDecode(username)}:${percentDecode(password)}`).toString("base64");
  // After a redirect, git would send the header to the new host.
  return { "http.extraHeader": `Authorization: Basic ${pair}`, "http.followRedirects": "false" };
}
