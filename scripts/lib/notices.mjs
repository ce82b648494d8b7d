// The licences of the npm packages whose code is bundled into the addon.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fail, ROOT } from "./commands.mjs";

const HEADING = "workcell includes code from the packages below, each under its own licence.";
const RULE = "=".repeat(80);

function noticeOf(directory) {
  const { name, version, license } = JSON.parse(readFileSync(join(directory, "package.json"), "utf8"));
  const files = readdirSync(directory).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  if (files.length === 0) fail(`${name} is bundled, but it has no licence file to ship.`);
  const texts = files.sort().map((file) => readFileSync(join(directory, file), "utf8").trim());
  return [`${RULE}\n${name} ${version} (${license})\n${RULE}`, ...texts].join("\n\n");
}

/** `inputs` are the paths of all bundled files, relative to the root. */
export function thirdPartyNotices(inputs) {
  const packages = inputs.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []);
  const notices = [...new Set(packages)].sort().map((directory) => noticeOf(join(ROOT, directory)));
  return `${[HEADING, ...notices].join("\n\n")}\n`;
}
