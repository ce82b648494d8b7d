import type { ArtifactsCLIInput, ArtifactsClient, ArtifactsOptions } from "../workspace/clients/artifacts.js";

/** The `artifacts` member of a workspace. An application that does not use it loads none of its code. */
export function artifactsFor(
  options: ArtifactsOptions | undefined,
  workspaceSessionId: string | undefined,
): ArtifactsClient {
  if (!options) return unconfiguredArtifacts();
  const { createArtifact }: typeof import("./client.js") = require("./client.js");
  const { binding, sessionId = workspaceSessionId } = options;
  return createArtifact(binding, sessionId);
}

function unconfiguredArtifacts(): ArtifactsClient {
  const client: ArtifactsClient = {
    sessionId: undefined,
    create: refuse,
    get: refuse,
    list: refuse,
    import: refuse,
    delete: refuse,
    createToken: refuse,
    listTokens: refuse,
    getToken: refuse,
    revokeToken: refuse,
    cli(input: ArtifactsCLIInput) {
      const cli: typeof import("./cli/run.js") = require("./cli/run.js");
      return cli.runArtifactsCLI(client, input);
    },
  };
  return client;
}

async function refuse(): Promise<never> {
  const { ArtifactError }: typeof import("./errors.js") = require("./errors.js");
  throw new ArtifactError(
    "ENOCONFIG",
    "Artifacts is not configured. Give the Workspace an `artifacts` option.",
  );
}
