// Builds the package and runs the example.
import { run } from "./lib/commands.mjs";

run(process.execPath, ["scripts/build.mjs"]);
run(process.execPath, ["examples/demo.mjs"]);
