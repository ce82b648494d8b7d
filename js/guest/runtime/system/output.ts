// `command.output()`: reads both pipes while the child runs.

import { concat } from "../../shared/bytes.js";
import { errors } from "../../shared/validate.js";
import { type Child, ignore, type Status } from "./child.js";
import type { Plan } from "./options.js";

/** How long a failure waits for the child to die, so that its slot is free for a retry. */
const EXIT_GRACE_MS = 250;

export interface Output extends Status {
  stdout: Uint8Array;
  stderr: Uint8Array;
}

async function readAll(child: Child, fd: 1 | 2, plan: Plan): Promise<Uint8Array> {
  if (!plan.isPiped[fd]) return new Uint8Array(0);
  const chunks: Uint8Array[] = [];
  let length = 0;
  for (let chunk = await child.read(fd); chunk; chunk = await child.read(fd)) {
    length += chunk.length;
    if (length > plan.maxBuffer) {
      await child.kill("SIGKILL").catch(ignore);
      const message = `The child's ${fd === 1 ? "stdout" : "stderr"} exceeds maxBuffer, ${plan.maxBuffer} bytes. Raise it, or stream the output with spawn().`;
      throw errors().codedError(RangeError, "ERR_MAX_BUFFER", message);
    }
    chunks.push(chunk);
  }
  return concat(chunks);
}

export async function collect(child: Child, plan: Plan): Promise<Output> {
  // Nobody could write to it, so the child would wait for ever.
  if (plan.isPiped[0]) void child.close(0);
  const interrupted = child.interruption.then(({ reason }) => Promise.reject(reason));
  const finished = Promise.all([child.status, readAll(child, 1, plan), readAll(child, 2, plan)]);
  try {
    const [status, stdout, stderr] = await Promise.race([interrupted, finished]);
    return { ...status, stdout, stderr };
  } catch (error) {
    await child.exitsWithin(EXIT_GRACE_MS);
    await Promise.all([child.close(1), child.close(2)]);
    throw error;
  } finally {
    child.release();
  }
}
