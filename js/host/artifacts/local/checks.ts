import { messageOf } from "../../base/errors.js";
import {
  checkChoice,
  checkInteger,
  checkOptionNames,
  checkType,
  flag,
  invalid,
} from "../../base/validate.js";
import type {
  ArtifactScope,
  ArtifactSource,
  CreateArtifactOptions,
} from "../../workspace/clients/artifacts.js";
import { isName, NAME_RULE } from "../names.js";
import { BindingError, type BindingErrorCode } from "./errors.js";

const LONGEST_NAME = 200;
const LONGEST_DESCRIPTION = 4096;
const LONGEST_PAGE = 200;
const SHORTEST_TTL = 60;
const LONGEST_TTL = 365 * 86_400;

/** Whether a name can be both a directory and a segment of a URL. */
export function isStorableName(name: unknown): name is string {
  return isName(name) && name.length <= LONGEST_NAME && !name.includes("..");
}

export function checkName(name: unknown): void {
  if (isStorableName(name)) return;
  const rule = `${NAME_RULE}, without "..", and at most ${LONGEST_NAME} characters`;
  throw refusal("INVALID_REPO_NAME", "A repository's name", rule, name);
}

export function checkRepositoryOptions(call: "create" | "import", options: CreateArtifactOptions): void {
  asInput(() => {
    checkOptionNames(call, options, [
      "description",
      "readOnly",
      ...(call === "create" ? ["setDefaultBranch"] : []),
    ]);
    const { description, readOnly } = options;
    checkType("description", description ?? undefined, "string");
    if (description && description.length > LONGEST_DESCRIPTION) {
      throw invalid("description", `at most ${LONGEST_DESCRIPTION} characters`, description);
    }
    flag("readOnly", readOnly);
    checkBranch("setDefaultBranch", options.setDefaultBranch);
  });
}

/** Gives the parsed URL. A refusal does not quote it, since it may hold a password. */
export function checkSource(source: ArtifactSource): URL {
  asInput(() => {
    if (typeof source === "string") throw new TypeError("source must be an object such as { url }.");
    checkOptionNames("source", source, ["url", "branch", "depth"]);
    checkBranch("source.branch", source.branch);
    checkInteger("source.depth", source.depth, 1);
  });
  const url = typeof source.url === "string" && URL.canParse(source.url) ? new URL(source.url) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.search && !url.hash) return url;
  throw new BindingError("INVALID_URL", "source.url must be an http or https URL with no query or fragment.");
}

export function checkToken(scope: ArtifactScope, ttl: number): void {
  asInput(() => checkChoice("scope", scope, ["read", "write"]));
  if (isBetween(ttl, SHORTEST_TTL, LONGEST_TTL)) return;
  throw refusal("INVALID_TTL", "ttl", `whole seconds from ${SHORTEST_TTL} to ${LONGEST_TTL}`, ttl);
}

export function checkPage(page: { limit?: number; cursor?: string }): void {
  asInput(() => {
    checkOptionNames("list", page, ["limit", "cursor"]);
    const { limit, cursor } = page;
    if (limit !== undefined && !isBetween(limit, 1, LONGEST_PAGE)) {
      throw invalid("limit", `an integer from 1 to ${LONGEST_PAGE}`, limit);
    }
    if (cursor !== undefined && !isStorableName(cursor)) throw invalid("cursor", "that of a page", cursor);
  });
}

/** What git allows of a branch, as `git check-ref-format --branch` has it. */
const BAD_BRANCH = /[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/\/|(^|\/)\.|\.lock(\/|$)|^[-/]|[./]$|^(HEAD|@|)$/u;

function checkBranch(name: string, branch: unknown): void {
  if (branch === undefined) return;
  if (typeof branch === "string" && branch.length <= LONGEST_NAME && !BAD_BRANCH.test(branch)) return;
  throw invalid(name, "the name of a branch", branch);
}

function isBetween(value: number, least: number, most: number): boolean {
  return Number.isInteger(value) && value >= least && value <= most;
}

function refusal(code: BindingErrorCode, name: string, expected: string, value: unknown): BindingError {
  return new BindingError(code, invalid(name, expected, value).message);
}

/** Gives the shared checks' errors the shape of a binding's. */
function asInput(check: () => void): void {
  try {
    check();
  } catch (error) {
    throw new BindingError("INVALID_INPUT", messageOf(error));
  }
}
