// Builds watched-disk.cc, for LD_PRELOAD.
const { execFileSync } = require("node:child_process");
const { join } = require("node:path");
const { newDirectory } = require("../support/directories.js");

const library = join(newDirectory(), "watched-disk.so");

function compileLibrary() {
  const flags = ["-std=c++20", "-shared", "-fPIC", "-o", library];
  execFileSync(process.env.CXX ?? "c++", [...flags, join(__dirname, "watched-disk.cc"), "-ldl"]);
}

module.exports = { compileLibrary, library };
