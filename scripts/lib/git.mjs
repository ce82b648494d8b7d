// Bundles the part of git that runs in an isolate. It is kept as JSON, which an application's bundler can follow.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { ROOT } from "./commands.mjs";

/** Gives the paths of the files that went into the bundle. */
export async function bundleGit() {
  const { outputFiles, metafile } = await build({
    entryPoints: ["js/host/git/program.ts"],
    absWorkingDir: ROOT,
    write: false,
    metafile: true,
    bundle: true,
    format: "esm",
    target: "node20",
    legalComments: "none",
    minifyWhitespace: true,
    external: ["node:*", "runtime:*", "ws:*"],
  });
  writeFileSync(join(ROOT, "dist/host/git/program.json"), JSON.stringify(outputFiles[0].text));
  return Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
}
