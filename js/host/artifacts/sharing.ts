import type { ArtifactScope, ArtifactsClient } from "../workspace/clients/artifacts.js";

export function isScope(value: unknown): value is ArtifactScope {
  return value === "read" || value === "write";
}

/** The part of a token that is the password, as a URL holds it. */
export function encodedSecret(plaintext: string): string {
  return encodeURIComponent(plaintext.replace(/\?expires=.*/s, ""));
}

/** A URL that git can use with no other credential. */
export function credentialUrl(remote: string, plaintext: string): string {
  return remote.replace("://", `://x:${encodedSecret(plaintext)}@`);
}

/** Mints a token and gives its credential URL. The lookup comes first, so that a miss mints nothing. */
export async function shareUrl(
  client: ArtifactsClient,
  name: string,
  scope: ArtifactScope,
  ttl: number | undefined,
): Promise<string> {
  const { remote } = await client.get(name);
  const { plaintext } = await client.createToken(name, scope, ttl);
  return credentialUrl(remote, plaintext);
}
