import type { ArtifactsClient, ArtifactsOptions } from "./types.js";

export class ArtifactError extends Error {
  override name = "ArtifactError";

  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

const METHODS = [
  "create",
  "get",
  "list",
  "import",
  "delete",
  "createToken",
  "listTokens",
  "getToken",
  "revokeToken",
];

/** The `artifacts` member of a workspace. Its methods fail with `ENOCONFIG`, and say what is missing. */
export function artifactsFor(
  options: ArtifactsOptions | undefined,
  workspaceSessionId: string | undefined,
): ArtifactsClient {
  const scope = options?.sessionId === undefined ? workspaceSessionId : options.sessionId;
  const missing = options
    ? "this version of workcell has no client for the binding"
    : "the Workspace has no `artifacts` option";
  const message = `Artifacts is not configured: ${missing}.`;
  const reject = () => Promise.reject(new ArtifactError("ENOCONFIG", message));
  const methods = {
    ...Object.fromEntries(METHODS.map((name) => [name, reject])),
    cli: async () => ({ stdout: "", stderr: `${message}\n`, exitCode: 1 }),
  };
  return { sessionId: scope ?? undefined, ...methods };
}
