import { codeOf, messageOf } from "../../base/errors.js";
import { shellQuote } from "../../base/shell.js";
import type { ArtifactsCLIInput, ArtifactsClient } from "../../workspace/clients/artifacts.js";
import { credentialUrl, encodedSecret, shareUrl } from "../sharing.js";
import type { Arguments, Syntax } from "./arguments.js";

export interface Command extends Syntax {
  summary: string;
  /** A string is printed as a line, and an object as JSON. */
  run(client: ArtifactsClient, args: Arguments, input: ArtifactsCLIInput): Promise<string | object>;
}

const revoke: Command = {
  summary: "Revoke a token, given its id or its plaintext.",
  operands: ["repo", "id"],
  async run(client, { name, id }) {
    if (await client.revokeToken(name, id)) return "Revoked token";
    throw new Error(`The repository "${name}" has no such token to revoke.`);
  },
};

/** By the one or two words that start the command line. */
export const COMMANDS: Readonly<Record<string, Command>> = {
  create: {
    summary: "Create a repository, mint a token and add a git remote. The output holds a credential.",
    operands: ["name"],
    flags: ["scope", "ttl", "remote", "default-branch", "description", "force"],
    run: (client, args, input) => createWithRemote(client, args, input.remoteAdd),
  },
  share: {
    summary: "Print a URL to clone from, read-only by default. The URL is a credential.",
    operands: ["name"],
    flags: ["scope", "ttl"],
    run: (client, { name, scope = "read", ttl }) => shareUrl(client, name, scope, ttl),
  },
  "repo create": {
    summary: "Create an empty repository.",
    operands: ["name"],
    flags: ["description", "default-branch", "read-only"],
    run: (client, { name, description, defaultBranch, readOnly }) =>
      client.create(name, { description, setDefaultBranch: defaultBranch, readOnly }),
  },
  "repo get": {
    summary: "Describe a repository.",
    operands: ["name"],
    run: (client, { name }) => client.get(name),
  },
  "repo list": {
    summary: "List the repositories.",
    operands: [],
    run: (client) => client.list(),
  },
  "repo import": {
    summary: "Create a repository from a copy of another.",
    operands: ["name"],
    required: ["url"],
    flags: ["branch", "depth", "read-only", "description"],
    run: (client, { name, url, branch, depth, description, readOnly }) =>
      client.import(name, { url, branch, depth }, { description, readOnly }),
  },
  "repo delete": {
    summary: "Delete a repository and its tokens.",
    operands: ["name"],
    async run(client, { name }) {
      if (await client.delete(name)) return `Deleted ${name}`;
      throw new Error(`There is no repository "${name}".`);
    },
  },
  "token create": {
    summary: "Mint a token. Its plaintext is shown only now.",
    operands: ["repo"],
    flags: ["scope", "ttl"],
    run: (client, { name, scope, ttl }) => client.createToken(name, scope, ttl),
  },
  "token list": {
    summary: "List the tokens of a repository.",
    operands: ["repo"],
    run: (client, { name }) => client.listTokens(name),
  },
  "token get": {
    summary: "Describe a token.",
    operands: ["repo", "id"],
    run: (client, { name, id }) => client.getToken(name, id),
  },
  "token delete": revoke,
  "token revoke": revoke,
};

type RemoteAdd = NonNullable<ArtifactsCLIInput["remoteAdd"]>;

/** Makes a repository, a token and a git remote in one step. */
async function createWithRemote(client: ArtifactsClient, args: Arguments, remoteAdd?: RemoteAdd) {
  const { name, force, scope = "write", remote: gitRemote = name } = args;
  const { remote, defaultBranch, isNew } = await createOrReuse(client, args);
  const token = await client.createToken(name, scope, args.ttl).catch(async (error: unknown) => {
    // A `ttl` that the binding refuses must not use up the name.
    if (isNew) await client.delete(name).catch(() => {});
    throw error;
  });
  const url = credentialUrl(remote, token.plaintext);

  const failure = remoteAdd && (await register(remoteAdd, { name: gitRemote, url, force }));
  if (failure !== undefined) {
    await client.revokeToken(name, token.id).catch(() => {});
    const reason = failure.replaceAll(encodedSecret(token.plaintext), "***");
    throw new Error(
      `The git remote "${gitRemote}" was not added: ${reason}. ` +
        `The repository "${name}" exists; --force reuses it and replaces the remote.`,
    );
  }
  return {
    name,
    remote,
    credentialedRemote: url,
    defaultBranch,
    gitRemote,
    scope,
    token: token.plaintext,
    tokenExpiresAt: token.expiresAt,
    remoteRegistered: remoteAdd !== undefined,
    ...(!remoteAdd && { remoteAddCommand: `git remote add ${shellQuote(gitRemote)} ${shellQuote(url)}` }),
  };
}

async function createOrReuse(
  client: ArtifactsClient,
  { name, force, description, defaultBranch }: Arguments,
) {
  try {
    return { ...(await client.create(name, { description, setDefaultBranch: defaultBranch })), isNew: true };
  } catch (error) {
    if (codeOf(error) !== "ALREADY_EXISTS") throw error;
    if (!force) throw new Error(`The repository "${name}" already exists. --force reuses it.`);
    return { ...(await client.get(name)), isNew: false };
  }
}

/** Gives the reason if it fails. */
async function register(remoteAdd: RemoteAdd, remote: Parameters<RemoteAdd>[0]): Promise<string | undefined> {
  try {
    const { ok, exists, message } = await remoteAdd(remote);
    if (ok) return undefined;
    return exists ? "it already exists" : (message ?? "no reason was given");
  } catch (error) {
    return messageOf(error);
  }
}
