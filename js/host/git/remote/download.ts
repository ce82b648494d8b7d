// Brings objects from a server. It moves no ref.

import { inBatches } from "../../base/batches.js";
import type { Repository } from "../repo/repository.js";
import { allTips, peelTo } from "../repo/revisions.js";
import { commitAt, forgetCommits, walk } from "../repo/walk.js";
import { receivePack } from "../store/receive.js";
import { Bands, FLUSH, packet } from "./packets.js";
import type { Server } from "./server.js";

/** The depth by which the protocol asks for all of the history. */
export const ALL_HISTORY = 2 ** 31 - 1;
/** There is one round of negotiation, which offers the tips and this many recent commits. */
const MOST_RECENT = 256;

export interface Depth {
  depth?: number | undefined;
  /** The depth counts from the present edge of the history, and not from the tips. */
  isRelative?: boolean;
}

/** The commits that the server's refs lead to, and that are here too. */
export async function commonTips(repo: Repository, server: Server): Promise<string[]> {
  const commits = await inBatches(new Set(server.refs.values()), async (oid) =>
    (await repo.objects.has(oid)) ? peelTo(repo, oid, "commit") : undefined,
  );
  return commits.filter((oid) => oid !== undefined);
}

async function offer(repo: Repository, server: Server): Promise<Set<string>> {
  const tips = await allTips(repo);
  const offered = new Set([...(await commonTips(repo, server)), ...tips]);
  let count = 0;
  for await (const { oid } of walk(repo, tips)) {
    offered.add(oid);
    if (++count === MOST_RECENT) break;
  }
  return offered;
}

/** Afterwards the repository has `oids` and all that they reach, down to `depth` or its shallow edge. */
export async function download(
  repo: Repository,
  server: Server,
  oids: string[],
  { depth, isRelative = false }: Depth = {},
): Promise<void> {
  const missing = async () =>
    (await inBatches(new Set(oids), async (oid) => ((await repo.objects.has(oid)) ? [] : [oid]))).flat();
  const wanted = depth ? [...new Set(oids)] : await missing();
  if (wanted.length === 0) return;
  if (repo.isPartial) throw new Error("fetching into a partial clone is not supported");
  const band = server.capabilities.has("side-band-64k") ? "side-band-64k" : "side-band";
  const needs = [band, (depth || repo.shallow.size > 0) && "shallow", isRelative && "deepen-relative"];
  const lacking = needs.find((name) => name && !server.capabilities.has(name));
  if (lacking) throw new Error(`the remote does not support ${lacking}`);

  const haves = await offer(repo, server);
  const capabilities = server.agree(
    "multi_ack_detailed",
    band,
    "ofs-delta",
    "include-tag",
    isRelative && "deepen-relative",
  );
  const request = [
    ...wanted.map((oid, at) => packet(at === 0 ? `want ${oid} ${capabilities}` : `want ${oid}`)),
    ...Array.from(repo.shallow, (oid) => packet(`shallow ${oid}`)),
    depth ? packet(`deepen ${depth}`) : "",
    FLUSH,
    ...Array.from(haves, (oid) => packet(`have ${oid}`)),
    packet("done"),
  ];
  // A first fetch takes on the edge of a server that is shallow itself.
  const edge = new Set([...repo.shallow, ...(haves.size === 0 ? server.shallow : [])]);
  const pack = new Bands(repo.network).data(await server.post(Buffer.from(request.join(""))), (line) => {
    const [, kind, oid = ""] = /^(shallow|unshallow) ([0-9a-f]{40})$/.exec(line) ?? [];
    if (kind && !depth) throw new Error("the remote changed the depth of the history unasked");
    if (kind === "shallow") edge.add(oid);
    if (kind === "unshallow") edge.delete(oid);
  });
  await receivePack(repo.objects, pack, edge, (progress) => repo.network.progress(progress));
  await moveEdge(repo, edge);
  const [absent] = await missing();
  if (absent) throw new Error(`the remote did not send the object ${absent}`);
}

async function moveEdge(repo: Repository, edge: Set<string>): Promise<void> {
  const { shallow, objects, files } = repo;
  if (edge.size + shallow.size === 0) return;
  const deepened = [...shallow].filter((oid) => !edge.has(oid));
  shallow.clear();
  for (const oid of [...edge].sort()) if (await objects.has(oid)) shallow.add(oid);
  forgetCommits(repo);
  for (const oid of deepened) {
    for (const parent of (await commitAt(repo, oid)).parent) {
      if (!(await objects.has(parent))) throw new Error(`the remote did not send the object ${parent}`);
    }
  }
  if (shallow.size === 0) await files.remove(repo.own("shallow"));
  else await files.write(repo.own("shallow"), `${[...shallow].join("\n")}\n`);
}
