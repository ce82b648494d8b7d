// Builds the package, then runs the Rust tests and Jest. Arguments go to Jest.
import { WITHOUT_SHELL } from "./lib/addon.mjs";
import { run } from "./lib/commands.mjs";

run(process.execPath, ["scripts/build.mjs"]);
// The release profile reuses what the build has just compiled. The crates that need V8 have no Rust tests.
run("cargo", ["test", ...WITHOUT_SHELL, "--release"]);
run("npx", ["jest", ...process.argv.slice(2)]);
