import { describeValue, invalid, isObject } from "../base/validate.js";
import type { ArtifactSummary, ArtifactsBinding, ArtifactsClient } from "../workspace/clients/artifacts.js";
import { runArtifactsCLI } from "./cli/run.js";
import { ArtifactError, NotFoundError } from "./errors.js";
import { type Naming, namingFor } from "./names.js";

const PAGE_SIZE = 100;

/** The length of a UUID. Anything longer may be a token's plaintext, and stays out of messages. */
const LONGEST_QUOTED_ID = 36;

/** A client for a binding. With a `sessionId`, it sees only the repositories made under that id. */
export function createArtifact(binding: ArtifactsBinding, sessionId?: string | null): ArtifactsClient {
  if (!isObject(binding)) throw invalid("The Artifacts binding", "an object", binding);
  const naming = namingFor(sessionId ?? undefined);
  const repository = (name: string) => binding.get(naming.stored(name));

  const client: ArtifactsClient = {
    sessionId: sessionId ?? undefined,
    create: async (name, options) => ({ ...(await binding.create(naming.stored(name), options)), name }),
    get: async (name) => ({ ...(await (await repository(name)).info()), name }),
    list: () => listAll(binding, naming),
    async import(name, source, opts) {
      return { ...(await binding.import({ source, target: { name: naming.stored(name), opts } })), name };
    },
    delete: async (name) => binding.delete(naming.stored(name)),
    createToken: async (name, scope, ttl) => (await repository(name)).createToken(scope, ttl),
    listTokens: async (name) => (await repository(name)).listTokens(),
    async getToken(name, id) {
      const token = (await client.listTokens(name)).tokens.find((candidate) => candidate.id === id);
      if (token) return token;
      const which = String(id).length > LONGEST_QUOTED_ID ? "that id" : `the id ${describeValue(id)}`;
      throw new NotFoundError(`The repository "${name}" has no token with ${which}.`);
    },
    revokeToken: async (name, idOrPlaintext) => (await repository(name)).revokeToken(idOrPlaintext),
    cli: (input) => runArtifactsCLI(client, input),
  };
  return client;
}

async function listAll(binding: ArtifactsBinding, naming: Naming): Promise<ArtifactSummary[]> {
  const found: ArtifactSummary[] = [];
  const cursors = new Set<string>();
  let page = await binding.list({ limit: PAGE_SIZE });
  for (;;) {
    for (const summary of page.repos) {
      const name = naming.short(summary.name);
      if (name !== undefined) found.push({ ...summary, name });
    }
    const { cursor } = page;
    if (!cursor) return found;
    if (cursors.has(cursor)) {
      throw new ArtifactError(
        "EPROTO",
        `The binding repeated the cursor ${describeValue(cursor)} in a list.`,
      );
    }
    cursors.add(cursor);
    page = await binding.list({ limit: PAGE_SIZE, cursor });
  }
}
