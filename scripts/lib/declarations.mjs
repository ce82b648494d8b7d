// Gathers the declarations that tsc emitted for the main entry point into the root index.d.ts.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Extractor, ExtractorConfig } from "@microsoft/api-extractor";
import { fail, ROOT } from "./commands.mjs";

const EMITTED = join(ROOT, "dist/host");
const ENTRY = join(EMITTED, "index.d.ts");
const OUTPUT = join(ROOT, "index.d.ts");
const HEADER = `// Generated from js/host by \`npm run build\`. Do not edit.
/// <reference types="node" />
/// <reference lib="esnext.disposable" />

`;

export function buildDeclarations() {
  dropPrivateBrands();
  const config = ExtractorConfig.prepare({
    packageJsonFullPath: join(ROOT, "package.json"),
    configObject: {
      projectFolder: ROOT,
      mainEntryPointFilePath: ENTRY,
      newlineKind: "lf",
      compiler: { overrideTsconfig: { extends: "./tsconfig.json", files: [ENTRY], include: [] } },
      dtsRollup: { enabled: true, untrimmedFilePath: OUTPUT },
      messages: {
        compilerMessageReporting: { default: { logLevel: "error" } },
        extractorMessageReporting: { default: { logLevel: "none" } },
        tsdocMessageReporting: { default: { logLevel: "none" } },
      },
    },
  });
  const messageCallback = (message) => {
    message.handled = message.logLevel !== "error";
  };
  if (!Extractor.invoke(config, { localBuild: true, messageCallback }).succeeded) {
    fail("Could not generate index.d.ts.");
  }
  writeFileSync(OUTPUT, HEADER + readFileSync(OUTPUT, "utf8"));
}

// The other entry points use tsc's own files, so a class is declared twice. TypeScript takes the two
// for one type only if they are compared by shape, which a `#private` line would prevent.
function dropPrivateBrands() {
  for (const name of readdirSync(EMITTED, { recursive: true })) {
    if (!name.endsWith(".d.ts")) continue;
    const path = join(EMITTED, name);
    writeFileSync(path, readFileSync(path, "utf8").replace(/^ *#private;\n/gm, ""));
  }
}
