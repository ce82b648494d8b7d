// Runs a command as a run of another backend, inside the run that asked for it.

import type { CommandHost, ExecInput } from "../../workspace/runs/backend-types.js";
import { feedOf } from "../../workspace/runs/feed.js";
import { type Flight, flightOf } from "../javascript/context.js";
import { nestingControl } from "../javascript/nesting.js";
import type { HostedCall } from "./hosted.js";

/** Gives the exit code. `stop` ends the run, and what it has written until then is still passed on. */
export async function runNested(
  host: CommandHost,
  backend: string,
  call: HostedCall,
  input: ExecInput,
  stop: AbortSignal = call.signal,
): Promise<number> {
  const { run, scope } = flightOf(call.host) as Flight;
  // By way of the shell a guest comes back to its own backend, and so gains no other's modules. So does a script.
  const id = scope.parent?.scope.settings.id ?? backend;
  const control = nestingControl(id, await host.controlOf(id));
  let markTaken = () => {};
  const hasTakenOutput = new Promise<void>((resolve) => {
    markTaken = resolve;
  });
  try {
    call.signal.throwIfAborted();
    const parent = { run, scope, commit: call.host.commit, hasTakenOutput };
    const envelope = await control.execWithin(parent, {
      cwd: call.cwd,
      env: call.env,
      stdin: call.stdin,
      ...input,
    });
    const kill = () => void control.killExec({ id: envelope.id, signal: "SIGKILL" }).catch(() => {});
    for (const signal of [call.signal, stop]) {
      if (signal.aborted) kill();
      else signal.addEventListener("abort", kill);
    }
    const feed = feedOf(envelope);
    let code = 1;
    for (let events = await feed.next(); events; events = await feed.next()) {
      for (const event of events) {
        if (event.name === "exit") code = event.code;
        // It fails only once the command has been stopped, whose end is still awaited.
        else await call.write(event.name, event.value).catch(() => {});
      }
    }
    return code;
  } finally {
    markTaken();
  }
}
