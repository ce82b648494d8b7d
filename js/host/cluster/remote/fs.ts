// The caller's side of `fs`.

import type { ViewScope } from "../../native/generated.js";
import { checkChunk, isStream } from "../../workspace/fs/streams.js";
import type { WorkspaceFs } from "../../workspace/fs/types.js";
import { OutputFile } from "../../workspace/runs/output-files.js";
import { fsFromElsewhere } from "../../workspace/storage.js";
import { AFTERCARE, type Answers, type Link, type Manner, methods, signalIn } from "./link.js";
import { StreamLender } from "./loans.js";
import type { FileStart, Request, TreeRef } from "./requests.js";

// A stream that is dropped half read would keep its workspace open for good.
const abandoned = new FinalizationRegistry<() => void>((end) => end());

export function remoteFs(link: Link, home: () => string | undefined, checkpoint?: string): WorkspaceFs {
  return fsFromElsewhere((scope: ViewScope | undefined) => viewOf(link, { checkpoint, scope }), {
    home,
    withLock: (path, scope, work) => link.withLock(path, scope, work),
    saveOutput: (...args) => link.ask({ member: "cluster", method: "saveText", args }, AFTERCARE),
  });
}

/** A file beside the other long output of the workspace. */
export function remoteOutputFile(link: Link, ...names: [backend: string, id: string, stream: string]) {
  return new OutputFile((content) =>
    upload(link, { member: "cluster", method: "saveStream", args: [names, content] }, AFTERCARE),
  );
}

function viewOf(link: Link, tree: TreeRef): WorkspaceFs {
  const request = (method: string, args: unknown[]): Request => ({ member: "fs", method, args, ...tree });
  return {
    async readFile(...args: unknown[]) {
      const answers = await link.open<string | FileStart>(request("readFile", args), { onlyReads: true });
      if (typeof answers.first !== "string") return streamOf(answers as Answers<FileStart>);
      answers.end();
      return answers.first;
    },
    writeFile: (...args: unknown[]) =>
      isStream(args[1]) ? upload(link, request("writeFile", args)) : link.ask(request("writeFile", args)),
    ...methods("mkdir rm rename chmod symlink", (method, args) => link.ask(request(method, args))),
    ...methods("readlink stat lstat readdir ls", (method, args) =>
      link.ask(request(method, args), { onlyReads: true }),
    ),
    ...methods("find grep", async (method, args) => {
      const signal = signalIn(args[2]);
      const loans: Request["loans"] = signal && [{ at: 2, name: "signal", kind: "signal" }];
      return await link.ask({ ...request(method, args), loans }, { onlyReads: true, signal });
    }),
  } as unknown as WorkspaceFs;
}

/** The second argument is the stream. As in a local write, a refusal at the start leaves it unread. */
async function upload<Value>(link: Link, request: Request, manner?: Manner): Promise<Value> {
  const reader = (request.args[1] as ReadableStream).getReader();
  const lender = new StreamLender(async () => {
    const read = await reader.read();
    if (!read.done) checkChunk(read.value);
    return read;
  });
  try {
    return await link.ask({ ...request, loans: [{ at: 1, kind: "stream" }] }, { ...manner, lender });
  } catch (error) {
    if (lender.wasAsked) reader.cancel(error).catch(() => {});
    throw lender.failure ? lender.failure.error : error;
  } finally {
    reader.releaseLock();
  }
}

function streamOf({ first, next, end }: Answers<FileStart>): ReadableStream<Uint8Array> {
  const source = {
    start(controller: ReadableStreamDefaultController<Uint8Array>) {
      for (const chunk of first.chunks.splice(0, 1)) controller.enqueue(chunk);
      if (first.isWhole) controller.close();
    },
    async pull(controller: ReadableStreamDefaultController<Uint8Array>) {
      const held = await first.chunks.shift();
      if (held) return controller.enqueue(held);
      const chunk = await next().catch((error) => {
        end();
        throw error;
      });
      if (chunk) return controller.enqueue(chunk.value as Uint8Array);
      end();
      controller.close();
    },
    cancel: end,
  };
  if (first.isWhole) end();
  else abandoned.register(source, end);
  return new ReadableStream(source, { highWaterMark: 0 });
}
