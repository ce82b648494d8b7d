// Prints commits one after another, each with its changes.

import type { GitCommit } from "../../workspace/clients/git.js";
import { type Change, treeChanges } from "../repo/changes.js";
import type { CombinedChange } from "../repo/combined-patch.js";
import { asBytes, Pathspec } from "../repo/paths.js";
import { withRenames } from "../repo/renames.js";
import type { Repository } from "../repo/repository.js";
import { findInTree } from "../repo/revisions.js";
import { commitAt } from "../repo/walk.js";
import type { Arguments } from "./arguments.js";
import type { DiffOptions } from "./diff-options.js";
import { Graph } from "./graph.js";
import type { Listing, Pretty } from "./pretty.js";

/** A commit as it is printed. With `-m`, a merge has one for each parent. */
export interface Entry {
  listing: Listing;
  changes: Change[];
  from?: string;
  /** For a merge that is compared with all of its parents at once. */
  combined?: CombinedChange[];
}

export class CommitPrinter {
  /** One character for each byte. */
  text = "";
  /** Whether the next commit is set off from what came before. */
  hasPrinted = false;
  readonly #graph: Graph | undefined;
  #endedLine = true;
  #spec: Pathspec;

  constructor(
    readonly repo: Repository,
    readonly args: Arguments,
    readonly pretty: Pretty,
    readonly diff: DiffOptions,
    spec: Pathspec,
    /** Whether a merge is compared with all of its parents, when no option says. */
    readonly combines: boolean,
  ) {
    this.#spec = spec;
    if (args.has("--graph")) this.#graph = new Graph();
  }

  /** Nothing, for a commit that the options for changes pass over. Ask in the order of the walk. */
  async entriesOf(listing: Listing): Promise<Entry[]> {
    const { args, diff } = this;
    const { commit } = listing;
    const needsChange = diff.isSelective || args.has("--follow");
    const bare = needsChange ? [] : [{ listing, changes: [] }];
    if (!needsChange && diff.formats.size === 0) return bare;
    const [first, second] = commit.parent;
    if (!second || (args.has("--first-parent") && !args.has("--cc"))) {
      const changes = await this.#changes(commit, first);
      return changes.length > 0 ? [{ listing, changes }] : bare;
    }
    if (!args.has("-m") && !this.combines) return bare;
    const entries: Entry[] = [];
    for (const from of commit.parent)
      entries.push({ listing, from, changes: await this.#changes(commit, from) });
    const changed = entries.filter(({ changes }) => changes.length > 0);
    if (args.has("-m")) return changed.length > 0 ? changed : bare;
    const [fromFirst = [], ...fromOthers] = entries.map(({ changes }) => changes);
    const others = fromOthers.map(
      (changes) => new Map(changes.map((change) => [change.path, change.before])),
    );
    const combined = fromFirst
      .filter(({ path }) => others.every((other) => other.has(path)))
      .map(({ path, before, after }) => ({
        path,
        after,
        parents: [before, ...others.map((other) => other.get(path))],
      }));
    return [{ listing, changes: fromFirst, combined }];
  }

  /** `visible` has the commits that the graph draws lines to. */
  async print({ listing, changes, from, combined }: Entry, visible?: ReadonlySet<string>): Promise<void> {
    const { pretty, diff } = this;
    const graph = this.#graph;
    const end = this.args.has("-z") ? "\0" : "\n";
    const padding = () => graph?.padding() ?? "";
    const message = asBytes(await pretty.format(listing, from));
    const separator = this.hasPrinted && !pretty.endsEach ? end : "";
    const parents = listing.drawn.filter((oid) => visible?.has(oid));
    this.text +=
      graph?.draw(listing.commit.oid, parents, message, separator, separator === "\n" && this.#endedLine) ??
      separator + message;
    [this.hasPrinted, this.#endedLine] = [true, message.endsWith("\n")];
    const isBlank = pretty.template === "";
    if (pretty.endsEach && !isBlank) this.text += (this.#endedLine ? padding() : "") + end;
    if (diff.formats.size === 0 || (changes.length === 0 && !combined)) return;

    const rule = !combined && diff.formats.has("--stat") && diff.formats.has("--patch") ? "---" : "";
    if (!isBlank && (combined || pretty.name !== "oneline"))
      this.text += padding() + rule + (combined ? end : "\n");
    const indent = padding();
    const text = await (combined
      ? diff.formatMerge(combined, changes, indent.length)
      : diff.format(changes, indent.length));
    this.text += indent ? text.replace(/[^\n]*\n/g, (line) => indent + line) : text;
  }

  async #changes(commit: GitCommit, parent: string | undefined): Promise<Change[]> {
    const { repo, diff } = this;
    const before = parent && (await commitAt(repo, parent)).tree;
    const changes = await treeChanges(repo, before, commit.tree, this.#spec);
    const added = this.args.has("--follow") && changes.length === 1 && !changes[0]?.before && changes[0];
    if (!added) return diff.select(await diff.pair(changes));
    // The file may also have started as a copy of one that stayed.
    const sources = await treeChanges(repo, before, undefined);
    const moved = (await withRenames(repo, [added, ...sources], diff.threshold))[0] as Change;
    if (moved.renamed) {
      moved.renamed.isCopy = (await findInTree(repo, commit.tree, moved.renamed.from)) !== undefined;
      this.#spec = new Pathspec(repo.dir, [moved.renamed.from]);
    }
    return diff.select([moved]);
  }
}
