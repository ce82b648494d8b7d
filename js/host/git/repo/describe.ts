import { parseTag, readObject } from "./objects.js";
import { readRefs, TAGS } from "./refs.js";
import type { Repository } from "./repository.js";
import { peelTo } from "./revisions.js";
import { listCommits, walk } from "./walk.js";

/** As in git, only the first names that the walk meets are weighed. */
const MAX_CANDIDATES = 10;

export interface DescribeOptions {
  among: "annotated" | "tags" | "refs";
  /** Judges a name without its `refs/tags/`. */
  accepts(name: string): boolean;
  firstParent: boolean;
}

/** The best name of each commit that has one: the newest annotated tag, or else a tag, or else any ref. */
async function namesOfCommits(repo: Repository, { among, accepts }: DescribeOptions) {
  const names = new Map<string, { name: string; rank: number }>();
  for (const [ref, oid] of await readRefs(repo, among === "refs" ? "refs/" : TAGS)) {
    const short = ref.replace(/^refs\/[^/]+\//, "");
    if (!accepts(short)) continue;
    const { type, bytes } = await readObject(repo, oid);
    const commit = await peelTo(repo, oid, "commit");
    if (!commit || (among === "annotated" && type !== "tag")) continue;
    const rank =
      type === "tag" ? 2 + (parseTag(oid, bytes).tagger?.timestamp ?? 0) : Number(ref.startsWith(TAGS));
    const name = among === "refs" ? ref.slice("refs/".length) : short;
    if (rank > (names.get(commit)?.rank ?? -1)) names.set(commit, { name, rank });
  }
  return names;
}

/** The nearest name behind a commit, and how many commits that name lacks. */
export async function describeCommit(repo: Repository, oid: string, options: DescribeOptions) {
  const names = await namesOfCommits(repo, options);
  if (names.size === 0) return undefined;
  const parentsOf = ({ parent }: { parent: string[] }) => (options.firstParent ? parent.slice(0, 1) : parent);
  let best: { name: string; distance: number } | undefined;
  let [walked, candidates] = [0, 0];
  for await (const commit of walk(repo, [oid], { parentsOf })) {
    // A name is at least as far away as the commits that came before it.
    if (candidates === MAX_CANDIDATES || walked++ >= (best?.distance ?? Number.POSITIVE_INFINITY)) break;
    const name = names.get(commit.oid)?.name;
    if (name === undefined) continue;
    candidates++;
    const distance = (await listCommits(repo, [oid], { exclude: [commit.oid], parentsOf })).length;
    if (!best || distance < best.distance) best = { name, distance };
  }
  return best;
}
