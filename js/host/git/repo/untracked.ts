import ignore, { type Ignore } from "ignore";
import { inBatches } from "./pace.js";
import { parentsOf } from "./paths.js";
import { Mode } from "./trees.js";
import type { Worktree } from "./worktree.js";

/** The patterns of one ignore file, and the directory that they are relative to. */
interface Rules {
  prefix: string;
  patterns: Ignore;
}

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

function parseRules(prefix: string, text: string): Rules {
  return { prefix, patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) };
}

function isIgnored(rules: Rules[], path: string): boolean {
  for (const { prefix, patterns } of rules) {
    const { ignored, unignored } = patterns.test(path.slice(prefix.length));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** The library holds that an ignored parent decides, but a deeper ignore file may have let this one back in. */
function readmitting(rules: Rules[], directory: string): Rules[] {
  return rules.map(({ prefix, patterns }) => {
    const relative = directory.slice(prefix.length);
    if (!patterns.ignores(relative)) return { prefix, patterns };
    const exception = `!/${relative.replace(/[\\*?[\]]/g, "\\$&")}`;
    return { prefix, patterns: parseRules(prefix, "").patterns.add(patterns).add(exception) };
  });
}

/** Finds what the index does not have. */
export async function findUntracked(tree: Worktree, { withIgnored = false } = {}): Promise<Untracked> {
  const { index, repo } = tree;
  const found: Untracked = { files: [], directories: [], skipped: [] };
  const trackedDirectories = new Set([...index.keys()].flatMap(parentsOf));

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
      rules = [parseRules(prefix, await repo.files.readText(tree.absolute(`${prefix}.gitignore`))), ...rules];
    }
    const deeper: Visit[] = [];
    for (const { name, isDirectory } of entries) {
      const path = prefix + name;
      if (name === ".git" || (isDirectory ? index.get(path)?.mode === Mode.submodule : index.has(path)))
        continue;
      if (isIgnored(rules, isDirectory ? `${path}/` : path)) found.skipped.push(path);
      else if (isDirectory) deeper.push({ prefix: `${path}/`, rules: readmitting(rules, `${path}/`) });
      else found.files.push(path);
    }
    return deeper;
  }

  const rules = withIgnored ? [] : [parseRules("", await repo.files.readText(repo.own("info/exclude")))];
  let level: Visit[] = [{ prefix: "", rules }];
  while (level.length > 0) level = (await inBatches(level, visit)).flat();
  return found;
}
