// The licences of the npm packages and the Rust crates whose code is in the addon, the shell or the MCP server.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CARGO_HOME, TARGET } from "./addon.mjs";
import { fail, ROOT } from "./commands.mjs";

const HEADING = "workcell includes code from the packages below, each under its own licence.";
const RULE = "=".repeat(80);

function licencesIn(directory) {
  return readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|copyright|notice)/i.test(entry.name))
    .map(({ name }) => name)
    .sort()
    .map((name) => readFileSync(join(directory, name), "utf8").trim());
}

const noticeOf = (titles, text) => `${RULE}\n${titles.join("\n")}\n${RULE}\n\n${text}`;

/** What the compilers and Node's headers add, which no lock file lists. */
const TOOLCHAIN = [
  ["Rust's standard library (MIT OR Apache-2.0)", "https://github.com/rust-lang/rust/blob/HEAD/COPYRIGHT"],
  ["The headers of Node (MIT) and V8 (BSD-3-Clause)", "https://github.com/nodejs/node/blob/HEAD/LICENSE"],
  [
    "libstdc++, on Linux (GPL-3.0-or-later WITH GCC-exception-3.1, which sets no terms for workcell or its users)",
    "https://gcc.gnu.org/onlinedocs/libstdc++/manual/license.html",
  ],
].map(([title, address]) => noticeOf([title], `The licence and its copyright notices are at ${address}`));

function packageNotice(directory) {
  const { name, version, license } = JSON.parse(readFileSync(join(directory, "package.json"), "utf8"));
  const texts = licencesIn(directory);
  if (texts.length === 0) fail(`${name} is bundled, but it has no licence file to ship.`);
  return noticeOf([`${name} ${version} (${license})`], texts.join("\n\n"));
}

/** The registry's crates that the addon and the shell link. Macros and build scripts leave none of their code in it. */
function linkedCrates() {
  const selection = [
    "--package",
    "workcell-addon",
    "--package",
    "workcell-shell",
    "--edges",
    "normal,no-proc-macro",
  ];
  const layout = ["--prefix", "none", "--color", "never", "--format", "{p}|{l}|{r}|"];
  const tree = execFileSync("cargo", ["tree", "--offline", ...selection, ...layout], {
    cwd: ROOT,
    encoding: "utf8",
  });
  // The workspace's own crates have a path after the version, and do not match.
  return [...new Set(tree.match(/^\S+ v[^\s|]+\|.*\|/gm))].sort().map((line) => {
    const [crate, licence, repository] = line.split("|");
    const [name, version] = crate.split(" v");
    return { name, version, licence, repository };
  });
}

/** `cargo metadata` knows where the sources are too, but downloads crates that the build does not need. */
function crateLicences({ name, version, repository }) {
  const sources = join(CARGO_HOME, "registry/src");
  const directory = (existsSync(sources) ? readdirSync(sources) : [])
    .map((registry) => join(sources, registry, `${name}-${version}`))
    .find(existsSync);
  if (!directory)
    console.warn(`THIRD-PARTY-NOTICES only links to the licence of ${name}, which is not in ${sources}.`);
  const texts = directory ? licencesIn(directory) : [];
  return texts.length > 0 ? texts : [`The text of the licence and its copyright notice are at ${repository}`];
}

/** Many crates share a text, which is printed once under all of their names. */
function crateNotices() {
  const titlesByText = new Map();
  for (const crate of linkedCrates()) {
    const title = `${crate.name} ${crate.version} (Rust crate, ${crate.licence})`;
    for (const text of crateLicences(crate))
      titlesByText.set(text, [...(titlesByText.get(text) ?? []), title]);
  }
  return [...titlesByText].map(([text, titles]) => noticeOf(titles, text)).join("\n\n");
}

function cachedCrateNotices() {
  const cache = join(TARGET, "crate-notices.txt");
  const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const inputs = [join(ROOT, "Cargo.lock"), new URL(import.meta.url)];
  if (inputs.some((file) => changedAt(file) >= changedAt(cache))) writeFileSync(cache, crateNotices());
  return readFileSync(cache, "utf8");
}

/** `inputs` are the paths of all bundled files, relative to the root. The addon must have been built. */
export function writeNotices(inputs) {
  const packages = inputs.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []);
  const notices = [...new Set(packages)].sort().map((directory) => packageNotice(join(ROOT, directory)));
  writeFileSync(
    join(ROOT, "THIRD-PARTY-NOTICES"),
    `${[HEADING, ...notices, cachedCrateNotices(), ...TOOLCHAIN].join("\n\n")}\n`,
  );
}
