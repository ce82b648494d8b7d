// Sends ref updates to a server, with the objects that it lacks.

import { inBatches } from "../../base/batches.js";
import { readObject } from "../repo/objects.js";
import { NO_OID } from "../repo/reflog.js";
import type { Repository } from "../repo/repository.js";
import { commitAt, listCommits } from "../repo/walk.js";
import { linksOf, packEntry, packHeader, visitTree, withChecksum } from "../store/format.js";
import { commonTips } from "./download.js";
import { Bands, FLUSH, packet, packetsOf, textOf } from "./packets.js";
import type { Server } from "./server.js";

export interface Command {
  to: string;
  /** `undefined` deletes the ref. */
  oid: string | undefined;
}

/** Adds the trees to `seen` with all that they hold, and gives what was new to it. */
async function reach(repo: Repository, trees: string[], seen: Set<string>): Promise<string[]> {
  const found: string[] = [];
  let level: string[] = [];
  const note = (oid: string, isTree: boolean) => {
    if (seen.has(oid)) return;
    seen.add(oid);
    found.push(oid);
    if (isTree) level.push(oid);
  };
  for (const oid of trees) note(oid, true);
  while (level.length > 0) {
    const reading = level;
    level = [];
    await inBatches(reading, async (oid) => visitTree((await readObject(repo, oid)).bytes, note));
  }
  return found;
}

async function packFor(repo: Repository, server: Server, tips: string[]): Promise<Buffer> {
  const starts = { commit: [] as string[], tree: [] as string[], blob: [] as string[], tag: [] as string[] };
  const pending = new Set(tips);
  for (const oid of pending) {
    const object = await readObject(repo, oid);
    starts[object.type].push(oid);
    if (object.type === "tag") pending.add(linksOf(object)[0] as string);
  }
  const commits = await listCommits(repo, starts.commit, { exclude: await commonTips(repo, server) });
  const sent = new Set([...starts.tag, ...starts.blob, ...commits.map(({ oid }) => oid)]);
  const edge = new Set(commits.flatMap(({ parent }) => parent).filter((oid) => !sent.has(oid)));
  const seen = new Set<string>();
  await reach(repo, await inBatches(edge, async (oid) => (await commitAt(repo, oid)).tree), seen);
  for (const oid of await reach(repo, [...starts.tree, ...commits.map(({ tree }) => tree)], seen))
    sent.add(oid);
  const entries = await inBatches(sent, async (oid) => packEntry(await readObject(repo, oid)));
  repo.network.progress({ phase: "Writing objects", loaded: sent.size, total: sent.size });
  return withChecksum([packHeader(sent.size), ...entries]);
}

/** Gives what the server printed, and its reason for each ref that it did not update. */
export async function upload(repo: Repository, server: Server, commands: Command[], isAtomic: boolean) {
  const needs = ["report-status", isAtomic && "atomic", commands.some(({ oid }) => !oid) && "delete-refs"];
  const lacking = needs.find((name) => name && !server.capabilities.has(name));
  if (lacking) throw new Error(`the remote does not support ${lacking}`);
  const capabilities = server.agree("report-status", "side-band-64k", isAtomic && "atomic");
  const lines = [
    ...Array.from(repo.shallow, (oid) => `shallow ${oid}`),
    ...commands.map(
      ({ to, oid = NO_OID }, at) =>
        `${server.refs.get(to) ?? NO_OID} ${oid} ${to}${at === 0 ? `\0 ${capabilities}` : ""}`,
    ),
  ];
  const tips = commands.flatMap(({ oid }) => oid ?? []);
  const pack = tips.length > 0 ? [await packFor(repo, server, tips)] : [];
  const answer = await server.post(Buffer.concat([Buffer.from(lines.map(packet).join("") + FLUSH), ...pack]));

  const bands = new Bands(repo.network);
  const refusals = new Map(commands.map(({ to }) => [to, "remote failed to report status"]));
  for await (const payload of packetsOf(
    server.capabilities.has("side-band-64k") ? bands.data(answer) : answer,
  )) {
    const [verdict, ref = "", ...words] = textOf(payload).split(" ");
    if (verdict === "ok") refusals.delete(ref);
    else if (verdict === "ng" && refusals.has(ref)) refusals.set(ref, words.join(" "));
    else if (verdict === "unpack" && ref !== "ok")
      bands.printed += `error: remote unpack failed: ${[ref, ...words].join(" ")}\n`;
  }
  return { refusals, printed: bands.printed };
}
