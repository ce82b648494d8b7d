// Runs applications in Node processes of their own, on storage files that are removed at the end.
const { execFile, spawn } = require("node:child_process");
const { join } = require("node:path");
const { promisify } = require("node:util");
const { newDirectory } = require("./directories.js");

const OPTIONS = { cwd: join(__dirname, "../..") };

function newStoragePath() {
  return join(newDirectory(), "agent.db");
}

/** The body has `Workspace`, `WorkerJavaScriptBackend` and `isolation`, and may `await`. */
function argumentsFor(body, type) {
  const names = "{ Workspace, WorkerJavaScriptBackend }";
  const header =
    type === "module" ? `import ${names} from "workcell";` : `const ${names} = require("workcell");`;
  const isolation = "const isolation = process.env.WORKCELL_TEST_ISOLATION || undefined;";
  return [`--input-type=${type}`, "--eval", `${header} ${isolation} (async () => { ${body} })();`];
}

/** What the application prints, once it has exited by itself with code 0. */
async function outputOf(body, type = "commonjs", extraEnv = {}) {
  const options = { ...OPTIONS, env: { ...process.env, ...extraEnv } };
  return (await promisify(execFile)(process.execPath, argumentsFor(body, type), options)).stdout;
}

/** The same, for an application that cannot make a file longer than 256 KiB. */
async function outputOnSmallDisk(body) {
  const command = [
    "-c",
    'ulimit -f 512 && exec "$@"',
    "sh",
    process.execPath,
    ...argumentsFor(body, "commonjs"),
  ];
  return (await promisify(execFile)("sh", command, OPTIONS)).stdout;
}

function startApplication(body) {
  return spawn(process.execPath, argumentsFor(body, "commonjs"), {
    ...OPTIONS,
    stdio: ["ignore", "pipe", "inherit"],
  });
}

module.exports = { newStoragePath, outputOf, outputOnSmallDisk, startApplication };
