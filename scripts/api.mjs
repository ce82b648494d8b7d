// Compares the public API of the last build with api-snapshot.txt. `--update` records it instead.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, posix } from "node:path";
import { parseArgs } from "node:util";
import { describeCommands } from "./lib/api-commands.mjs";
import { describeTypes } from "./lib/api-types.mjs";
import { fail, MANIFEST, ROOT } from "./lib/commands.mjs";

const SNAPSHOT = join(ROOT, "api-snapshot.txt");
const UPDATE = "npm run api:update";
const require = createRequire(join(ROOT, "package.json"));

const section = (title, lines) => [`== ${title}`, ...lines].join("\n");

/** A class comes with its members, since an undeclared one can be called all the same. */
function describeValue(value) {
  if (!/^class\b/.test(typeof value === "function" ? value : "")) {
    return typeof value === "string" ? JSON.stringify(value) : typeof value;
  }
  const members = Object.getOwnPropertyNames(value.prototype).filter((key) => key !== "constructor");
  const statics = Object.getOwnPropertyNames(value).filter(
    (key) => !["length", "name", "prototype"].includes(key),
  );
  return `class { ${[...members.sort(), ...statics.map((key) => `static ${key}`).sort()].join(", ")} }`;
}

function entryPointSections() {
  const entries = Object.entries(MANIFEST.exports).filter(([, target]) => target.types);
  // index.d.ts is generated from this file, and would declare everything a second time.
  const typesOf = ([path, { types }]) => join(ROOT, path === "." ? "dist/host/index.d.ts" : types);
  const { exports, declarations } = describeTypes(entries.map(typesOf));
  const sections = entries.map(([path], index) => {
    const specifier = posix.join(MANIFEST.name, path);
    const values = Object.entries(require(specifier)).map(
      ([name, value]) => `run time ${name}: ${describeValue(value)}`,
    );
    const declared = exports[index].map(
      ({ name, declaredAs, isValue }) =>
        `${isValue ? "value" : "type"} ${name}${name === declaredAs ? "" : ` = ${declaredAs}`}`,
    );
    return section(specifier, [...values.sort(), ...declared]);
  });
  return [...sections, section("Declarations. A name with a $ is not exported.", declarations)];
}

async function describeApi() {
  // Only the names: which file serves each is not the user's concern.
  const { exports, typesVersions, bin } = MANIFEST;
  const names = { exports, typesVersions: typesVersions["*"], bin };
  const sections = [
    `The public API, recorded by \`${UPDATE}\`. Do not edit.`,
    section(
      "package.json",
      Object.entries(names).map(([field, table]) => `${field}: ${Object.keys(table).join(" ")}`),
    ),
    ...describeCommands().map(({ usage, flags }) => section(`$ ${usage}`, flags.toSorted())),
    ...entryPointSections(),
  ];
  return `${sections.join("\n\n")}\n`;
}

const { values: flags } = parseArgs({ options: { update: { type: "boolean" } } });
const api = await describeApi();
if (flags.update) writeFileSync(SNAPSHOT, api);
else if (api !== readFileSync(SNAPSHOT, "utf8")) {
  spawnSync("diff", ["-u", SNAPSHOT, "-"], { input: api, stdio: ["pipe", "inherit", "inherit"] });
  fail(
    `The public API differs from api-snapshot.txt. If that is meant, run \`${UPDATE}\` and commit the file.`,
  );
}
