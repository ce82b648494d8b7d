// Official builds of Node, with their headers, from the npm packages that hold them.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { TARGET } from "./addon.mjs";
import { MANIFEST, run } from "./commands.mjs";

/** The oldest supported version of each major, whose headers a release is built against. */
export const OLDEST_VERSIONS = MANIFEST.engines.node.match(/\d+\.\d+\.\d+/g);
export const MAJORS = OLDEST_VERSIONS.map((version) => Number.parseInt(version, 10));

const PLATFORM = `${process.platform}-${process.arch}`;
const PACKAGE = PLATFORM === "darwin-arm64" ? `node-bin-${PLATFORM}` : `node-${PLATFORM}`;

function download(version, destination) {
  mkdirSync(join(destination, ".."), { recursive: true });
  const partial = mkdtempSync(`${destination}.partial-`);
  const options = { cwd: partial, stdio: ["ignore", "ignore", "inherit"] };
  run("npm", ["pack", `${PACKAGE}@${version}`, "--pack-destination", partial, "--loglevel=error"], options);
  const [tarball] = readdirSync(partial);
  run("tar", ["-xzf", tarball, "--exclude=openssl", "package/bin", "package/include"], options);
  // Renamed last, so that an interrupted download is not taken for a whole one.
  renameSync(join(partial, "package"), destination);
  rmSync(partial, { recursive: true });
}

/** The `node` binary of an exact version, or of a major's newest when it was first asked for. */
export function nodePath(version) {
  const directory = join(TARGET, "nodes", String(version));
  if (!existsSync(directory)) download(version, directory);
  return join(directory, "bin/node");
}
