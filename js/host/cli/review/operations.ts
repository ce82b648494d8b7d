// What the reviewing commands do. Each runs in whichever process owns the storage, and gives its output.

import { findAttached } from "../../host-directory/project.js";
import type { DirectoryChange } from "../../host-directory/types.js";
import type { Workspace } from "../../workspace/workspace.js";
import { answerRun, listRuns, type RunChoice, showRun } from "../runs/records.js";
import { printable } from "../terminal.js";

const lines = (texts: string[]) => texts.map((text) => `${printable(text)}\n`).join("");

const listing = (changes: DirectoryChange[]) =>
  lines(changes.map(({ path, change, type }) => `${change.padEnd(8)} ${path}${type === "dir" ? "/" : ""}`));

/** `name` is an id, or else a label, of which the newest counts. */
async function idOf(workspace: Workspace, name: string): Promise<string> {
  const all = await workspace.checkpoints.list();
  const found = all.find(({ id }) => id === name) ?? all.findLast(({ label }) => label === name);
  if (!found) throw new Error(`There is no checkpoint "${name}". See "workcell checkpoint --list".`);
  return found.id;
}

async function attachedAt(workspace: Workspace, at: string, advice = "") {
  const project = await findAttached(workspace, at);
  if (project) return project;
  throw new Error(
    `No directory is attached at ${at}. Give --dir to "workcell run" or "workcell mcp"${advice}.`,
  );
}

export const OPERATIONS = {
  async createCheckpoint(workspace: Workspace, { label }: { label?: string }) {
    return lines([(await workspace.checkpoints.create({ label })).id]);
  },

  async listCheckpoints(workspace: Workspace, _input: object) {
    const all = await workspace.checkpoints.list();
    return lines(
      all.map(({ id, createdAt, label }) => `${id} ${new Date(createdAt).toJSON()} ${label ?? ""}`.trim()),
    );
  },

  async deleteCheckpoint(workspace: Workspace, { name }: { name: string }) {
    await workspace.checkpoints.delete(await idOf(workspace, name));
    return "";
  },

  async diff(workspace: Workspace, input: { from?: string; to?: string; at: string; names: boolean }) {
    const { from, to, at, names } = input;
    if (from === undefined) {
      const project = await attachedAt(workspace, at, ", or name a checkpoint");
      return names ? listing(await project.changes()) : project.patch();
    }
    const id = await idOf(workspace, from);
    const laterId = to === undefined ? undefined : await idOf(workspace, to);
    if (!names) return workspace.checkpoints.patch(id, laterId, { root: at });
    const prefix = at === "/" ? at : `${at}/`;
    const changes = (await workspace.checkpoints.diff(id, laterId)).filter(({ path }) =>
      path.startsWith(prefix),
    );
    return listing(changes.map((change) => ({ ...change, path: change.path.slice(prefix.length) })));
  },

  async restore(workspace: Workspace, { name, paths }: { name: string; paths?: string[] }) {
    return lines([(await workspace.checkpoints.restore(await idOf(workspace, name), { paths })).id]);
  },

  async apply(workspace: Workspace, { at, paths }: { at: string; paths?: string[] }) {
    const project = await attachedAt(workspace, at);
    const applied = await project.apply({ paths });
    const count = `${applied.length} ${applied.length === 1 ? "change" : "changes"}`;
    return listing(applied) + lines([`Applied ${count} to ${project.directory}`]);
  },

  async backup(workspace: Workspace, { file }: { file: string }) {
    await workspace.backup(file);
    return "";
  },

  async listRuns(workspace: Workspace, { backend }: { backend?: string }) {
    return JSON.stringify(await listRuns(workspace, backend));
  },

  async showRun(workspace: Workspace, choice: RunChoice) {
    return JSON.stringify(await showRun(workspace, choice));
  },

  async answerRun(workspace: Workspace, input: Parameters<typeof answerRun>[1]) {
    return JSON.stringify(await answerRun(workspace, input));
  },
};

export type OperationName = keyof typeof OPERATIONS;

export interface Request<Name extends OperationName = OperationName> {
  operation: Name;
  input: Parameters<(typeof OPERATIONS)[Name]>[1];
}

export function perform(workspace: Workspace, { operation, input }: Request): Promise<string> {
  if (!Object.hasOwn(OPERATIONS, operation)) {
    throw new Error(`The running server has no command "${operation}". Restart it with this release.`);
  }
  return OPERATIONS[operation](workspace, input as never);
}
