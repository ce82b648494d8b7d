// One node: puts its parts together, keeps house, and closes them in order.

import { resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { checkInteger, checkOptionNames, checkType, invalid } from "../base/validate.js";
import { Copies } from "./copies.js";
import { Database } from "./database.js";
import { clusterClosed, report } from "./errors.js";
import { History } from "./history.js";
import { checkId, type Settings, settingsOf } from "./options.js";
import { Owner } from "./owner.js";
import { Parts } from "./parts.js";
import { serve } from "./remote/serve.js";
import { remoteWorkspace } from "./remote/workspace.js";
import { Router } from "./router.js";
import { prepareSchema } from "./schema.js";
import { Session } from "./session.js";
import { Tenancies } from "./tenancies.js";
import { exportFile, importFile } from "./transfer.js";
import { Transport } from "./transport.js";
import type { Cluster, ClusterOptions, NodeAddress } from "./types.js";

const DEFAULT_GRACE_MS = 25_000;
const LISTED_IDS = 1000;
const WATCH_MS = 500;
/** What calls that are under way get at the least, once the workspaces have been given up. */
const LINGER_MS = 2000;
const SWEEP_MS = 60_000;

/** Joins this process to the cluster in that database, which it sets up if need be. */
export async function createCluster(options: ClusterOptions): Promise<Cluster> {
  const settings = settingsOf(options);
  const database = new Database(settings);
  const session = new Session(database, settings.failoverMs);
  let node: ClusterNode | undefined;
  try {
    await prepareSchema(database, settings.schema);
    const copies = await Copies.start(settings.directory, settings.schema, session.id, settings.maxOpen);
    node = new ClusterNode(settings, database, session, copies);
    await node.start();
    return node;
  } catch (error) {
    await (node?.close({ graceMs: 0 }) ?? database.close());
    throw error;
  }
}

class ClusterNode implements Cluster {
  readonly #settings: Settings;
  readonly #database: Database;
  readonly #session: Session;
  readonly #copies: Copies;
  readonly #parts: Parts;
  readonly #history: History;
  readonly #tenancies: Tenancies;
  readonly #transport: Transport;
  readonly #router: Router;
  readonly #stopped = new AbortController();
  #address!: NodeAddress;
  #closing: Promise<void> | undefined;

  constructor(settings: Settings, database: Database, session: Session, copies: Copies) {
    this.#settings = settings;
    this.#database = database;
    this.#session = session;
    this.#copies = copies;
    this.#parts = new Parts(database, settings);
    this.#history = new History(database, this.#parts);
    const tenancies = new Tenancies({ settings, session, history: this.#history, copies });
    const owner = new Owner(tenancies, session, serve);
    this.#tenancies = tenancies;
    this.#transport = new Transport(
      settings,
      session.key,
      (stream, isAwaited) => void owner.receive(stream, isAwaited).catch(report("a forwarded call")),
    );
    this.#router = new Router({ settings, session, tenancies, owner, transport: this.#transport });
  }

  async start(): Promise<void> {
    const { idleMs, keepPartsMs } = this.#settings;
    this.#address = await this.#transport.listen(this.#session);
    await this.#session.start(this.#address);
    this.#repeat(
      "releasing workspaces",
      Math.min(idleMs, WATCH_MS),
      () => void this.#tenancies.releaseSpare(),
    );
    this.#repeat("checking ownership", WATCH_MS, () => this.#tenancies.verify());
    this.#repeat("checking the other nodes", WATCH_MS, () => this.#router.dropDeadPeers());
    this.#repeat("looking for runs to resume", WATCH_MS, () => this.#tenancies.adopt());
    this.#repeat("freeing space", Math.max(WATCH_MS, Math.min(keepPartsMs, SWEEP_MS)), async () => {
      await this.#session.forgetDeadNodes();
      await this.#history.purge();
      await this.#copies.sweep(async () => (await this.#session.liveNodes()).map(({ id }) => id));
      await this.#parts.sweep();
    });
  }

  workspace(id: string) {
    checkId(id);
    return remoteWorkspace(
      id,
      () => this.#settings.workspace(id),
      (call) => this.#router.call(call),
    );
  }

  async list(options: Parameters<Cluster["list"]>[0] = {}): Promise<string[]> {
    checkOptionNames("list", options, ["prefix", "after", "limit"]);
    const { prefix = "", after = "", limit = LISTED_IDS } = options;
    checkType("prefix", prefix, "string");
    checkType("after", after, "string");
    checkInteger("limit", limit, 1);
    this.#checkOpen();
    return await this.#history.list(prefix, after, limit);
  }

  async delete(id: string): Promise<void> {
    checkId(id);
    this.#checkOpen();
    const [history, database] = [this.#history, this.#database];
    const [row, owner] = await database.patiently(() =>
      Promise.all([history.find(id), history.ownerOf(id, this.#session.id)]),
    );
    if (!row) return;
    await history.remove(row.key);
    // What fails here is done a little later, by the owner's own check and by any node's sweep.
    await Promise.allSettled([
      owner && this.#router.askToVerify(owner),
      this.#tenancies.verify(),
      history.purge(),
      this.#copies.forget(row.key),
    ]);
  }

  async import(id: string, path: string): Promise<void> {
    await importFile(this.#history, this.#copies, id, this.#pathFor(id, path));
  }

  async export(id: string, path: string): Promise<void> {
    await exportFile(this.#history, this.#database, id, this.#pathFor(id, path));
  }

  async status() {
    const nodes = await this.#session.liveNodes().catch(() => []);
    return {
      node: String(this.#session.id),
      address: { ...this.#address },
      isConnected: this.#session.isLive,
      open: this.#tenancies.ids,
      nodes: nodes.map(({ id, host, port }) => ({ node: String(id), address: { host, port } })),
    };
  }

  async close(options: { graceMs?: number } = {}): Promise<void> {
    checkOptionNames("close", options, ["graceMs"]);
    checkInteger("graceMs", options.graceMs, 0);
    this.#closing ??= this.#close(options.graceMs ?? DEFAULT_GRACE_MS);
    await this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #close(graceMs: number): Promise<void> {
    const deadline = performance.now() + graceMs;
    const announced = this.#session.announceClosing().catch(() => {});
    await this.#tenancies.close(graceMs);
    await announced;
    await this.#router.close(Math.max(deadline, performance.now() + LINGER_MS));
    this.#stopped.abort();
    await this.#transport.close(LINGER_MS);
    await this.#session.end();
    await this.#session.forgetDeadNodes().catch(() => {});
    await Promise.all([this.#database.close(), this.#copies.close()]);
  }

  #checkOpen(): void {
    if (this.#router.isClosed) throw clusterClosed();
  }

  #pathFor(id: string, path: string): string {
    checkId(id);
    if (typeof path !== "string" || path === "") throw invalid("path", "the path of a storage file", path);
    this.#checkOpen();
    return resolve(path);
  }

  #repeat(what: string, everyMs: number, work: () => Promise<unknown> | undefined): void {
    const { signal } = this.#stopped;
    const repeat = async () => {
      for (;;) {
        await delay(everyMs, undefined, { signal });
        await work()?.catch((error) => signal.aborted || report(what)(error));
      }
    };
    repeat().catch(() => {});
  }
}
