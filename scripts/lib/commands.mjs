import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const MANIFEST = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

const TOOLS = [
  { command: "cargo", name: "Rust", remedy: "Install Rust 1.95 or later from https://rustup.rs." },
  {
    command: process.env.CXX ?? "c++",
    name: "A C++ compiler",
    remedy: "Install one with `apt-get install g++` (Debian, Ubuntu) or `xcode-select --install` (macOS).",
  },
];

export function fail(message) {
  console.error(message);
  process.exit(1);
}

/** Runs a command in the project's root, and ends this process if it fails. */
export function run(command, args, options = {}) {
  const { status, error, stdout } = spawnSync(command, args, { cwd: ROOT, stdio: "inherit", ...options });
  if (error) fail(`Could not run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
  return stdout;
}

export function requireTools() {
  const missing = TOOLS.filter(({ command }) => spawnSync(command, ["--version"]).status !== 0);
  const lines = missing.map(({ name, command, remedy }) => `${name} is missing (\`${command}\`). ${remedy}`);
  if (missing.length > 0) fail(lines.join("\n"));
}

/** Installs the locked npm packages of `directory`, unless they are there and current. */
export function installDependencies(directory = ROOT) {
  const installed = join(directory, "node_modules/.package-lock.json");
  const locked = join(directory, "package-lock.json");
  if (existsSync(installed) && statSync(installed).mtimeMs >= statSync(locked).mtimeMs) return;
  // `ci` starts from nothing, which is slow when one package has changed.
  const command = existsSync(installed) ? ["install", "--no-save"] : ["ci"];
  run("npm", [...command, "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund"], {
    cwd: directory,
  });
  utimesSync(installed, new Date(), new Date());
}
