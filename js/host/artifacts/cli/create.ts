import { codeOf, messageOf } from "../../base/errors.js";
import { shellQuote } from "../../base/shell.js";
import { credentialUrl, encodedSecret } from "../sharing.js";
import type { ArtifactsCLIInput, ArtifactsClient } from "../types.js";
import type { Arguments } from "./arguments.js";

type RemoteAdd = NonNullable<ArtifactsCLIInput["remoteAdd"]>;

/** Makes a repository, a token and a git remote in one step. */
export async function createWithRemote(client: ArtifactsClient, args: Arguments, remoteAdd?: RemoteAdd) {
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
