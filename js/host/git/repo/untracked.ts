import { IgnoreRules, isIgnored, type Rules } from "./ignore-rules.js";
import { breathe, inBatches, isOutOfBreath } from "./pace.js";
import { parentsOf } from "./paths.js";
import { Mode } from "./trees.js";
import type { Worktree } from "./worktree.js";

interface Visit {
  /** `""`, or a path and a slash. */
  prefix: string;
  /** Innermost first. */
  rules: Rules[];
}

export interface Untracked {
  files: string[];
  /** Those with no tracked file below them, at every depth. */
  directories: string[];
  /** What was passed over: ignored paths, and other repositories. */
  skipped: string[];
}

/** Finds what the index does not have. */
export async function findUntracked(tree: Worktree, { withIgnored = false } = {}): Promise<Untracked> {
  const { index, repo } = tree;
  const found: Untracked = { files: [], directories: [], skipped: [] };
  const trackedDirectories = new Set([...index.keys()].flatMap(parentsOf));

  async function readRules(prefix: string, file: string): Promise<Rules> {
    return { prefix, patterns: new IgnoreRules(file, await repo.files.readText(file)) };
  }

  async function visit({ prefix, rules: inherited }: Visit): Promise<Visit[]> {
    const entries = await repo.files.list(tree.absolute(prefix));
    const directory = prefix.slice(0, -1);
    if (directory && !trackedDirectories.has(directory)) {
      const isRepository = entries.some(({ name }) => name === ".git");
      (isRepository ? found.skipped : found.directories).push(directory);
      if (isRepository) return [];
    }
    let rules = inherited;
    if (!withIgnored && entries.some(({ name, isFile }) => isFile && name === ".gitignore")) {
      rules = [await readRules(prefix, tree.absolute(`${prefix}.gitignore`)), ...rules];
    }
    const deeper: Visit[] = [];
    for (const { name, isDirectory } of entries) {
      const path = prefix + name;
      if (name === ".git" || (isDirectory ? index.get(path)?.mode === Mode.submodule : index.has(path)))
        continue;
      while (isOutOfBreath()) await breathe();
      if (isIgnored(rules, path, isDirectory)) found.skipped.push(path);
      else if (isDirectory) deeper.push({ prefix: `${path}/`, rules });
      else found.files.push(path);
    }
    return deeper;
  }

  const rules = withIgnored ? [] : [await readRules("", repo.own("info/exclude"))];
  let level: Visit[] = [{ prefix: "", rules }];
  while (level.length > 0) level = (await inBatches(level, visit)).flat();
  return found;
}
