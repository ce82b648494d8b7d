import { inBatches } from "../../base/batches.js";
import { remembered } from "../../base/remembered.js";
import { peel } from "../repo/objects.js";
import { followRef, readRefs, TAGS } from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";

/** The names that `--decorate` puts beside each commit, in git's order. */
export async function readDecorations(repo: Repository, inFull: boolean): Promise<Map<string, string[]>> {
  const head = await followRef(repo, "HEAD");
  const shown = (ref: string) => (inFull ? ref : ref.replace(/^refs\/(heads|tags|remotes)\//, ""));
  const refs = [...(await readRefs(repo))].filter(
    ([ref]) => ref !== head.ref && /^refs\/(heads\/|tags\/|remotes\/|stash$)/.test(ref),
  );
  const labels = await inBatches(refs.reverse(), async ([ref, oid]) =>
    ref.startsWith(TAGS) ? [(await peel(repo, oid)).oid, `tag: ${shown(ref)}`] : [oid, shown(ref)],
  );
  const decorations = new Map([...repo.shallow].map((oid) => [oid, ["grafted"]]));
  const headLabel = head.ref === "HEAD" ? "HEAD" : `HEAD -> ${shown(head.ref)}`;
  for (const [oid, label] of [[head.oid, headLabel], ...labels]) {
    if (oid && label) remembered(decorations, oid, () => []).push(label);
  }
  return decorations;
}
