// Between a storage file and a workspace of the cluster.

import { link, mkdtemp, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codedError, codeOf, ignoring } from "../base/errors.js";
import { addon } from "../native/addon.js";
import { awaited } from "../native/failure.js";
import { type Copies, sync } from "./copies.js";
import type { Database } from "./database.js";
import type { History } from "./history.js";

/** A file is locked while it is copied, and one may be the template of many workspaces. */
let lastCopying: Promise<unknown> = Promise.resolve();

export async function importFile(history: History, copies: Copies, id: string, path: string): Promise<void> {
  const copy = await copies.create();
  try {
    const copying = lastCopying.then(() => awaited(addon().copyClosedStorage(path, copy.file)));
    lastCopying = copying.catch(() => {});
    const canResume = await copying;
    await history.create(id, copy.file, (await stat(copy.file)).size, canResume);
  } finally {
    await copy.drop();
  }
}

/** It reads the database alone, so the owner goes on meanwhile. */
export async function exportFile(
  history: History,
  database: Database,
  id: string,
  path: string,
): Promise<void> {
  // SQLite would apply another database's log to the file.
  for (const taken of [path, `${path}-wal`]) {
    if (await stat(taken).catch(ignoring("ENOENT"))) throw codedError("EEXIST", `${taken} exists already.`);
  }
  const find = () => database.patiently(() => history.find(id));
  const drafts = await mkdtemp(join(dirname(path), ".workcell-export-"));
  try {
    for (let tries = 0; ; tries++) {
      const [row, draft] = [await find(), join(drafts, `${tries}.db`)];
      if (!row) throw codedError("ENOENT", `There is no workspace with the id ${JSON.stringify(id)}.`);
      try {
        await history.load(row, draft);
      } catch (error) {
        // A new snapshot frees the parts that were being read.
        if (codeOf(error) !== "ERR_STORAGE_DAMAGED" || (await find())?.snapshot === row.snapshot) throw error;
        await rm(draft, { force: true });
        continue;
      }
      await awaited(addon().applyChanges(draft, []));
      await sync(draft);
      await link(draft, path);
      return await sync(dirname(path));
    }
  } finally {
    await rm(drafts, { recursive: true, force: true });
  }
}
