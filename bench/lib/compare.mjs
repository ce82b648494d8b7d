import { fork } from "node:child_process";
import { once } from "node:events";
import { SANDBOXES } from "./sandboxes/index.mjs";

const ROUND_LIMIT_MS = 300_000;

/** A process for each round keeps one sandbox's threads, memory and flags out of another's figures. */
async function measureInChild(row, sandbox, scale) {
  const child = fork(new URL("round.mjs", import.meta.url), [row, sandbox, String(scale)], {
    execArgv: ["--expose-gc", ...(SANDBOXES[sandbox].flags ?? [])],
    timeout: ROUND_LIMIT_MS,
    killSignal: "SIGKILL",
  });
  let samples;
  child.on("message", (message) => {
    samples = message;
  });
  const [code, signal] = await once(child, "close");
  if (code === 0 && samples) return samples;
  const cause = child.killed ? `no answer in ${ROUND_LIMIT_MS} ms` : (signal ?? `exit code ${code}`);
  throw new Error(`${sandbox} failed the row "${row}" (${cause}).`);
}

/** Each sandbox's samples. They take turns, in alternating order, so that drift in the machine hits all. */
export async function compare(row, sandboxes, { rounds, scale }) {
  const samples = new Map(sandboxes.map((sandbox) => [sandbox, []]));
  for (let round = 0; round < rounds; round++) {
    for (const sandbox of round % 2 === 0 ? sandboxes : sandboxes.toReversed()) {
      samples.set(sandbox, samples.get(sandbox).concat(await measureInChild(row, sandbox, scale)));
    }
  }
  return samples;
}
