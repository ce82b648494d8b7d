/** What the Artifacts client itself throws. */
export class ArtifactError extends Error {
  override name = "ArtifactError";

  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** The name of a repository is malformed. */
export class InvalidRepoNameError extends ArtifactError {
  override name = "InvalidRepoNameError";

  constructor(message: string) {
    super("EINVALIDNAME", message);
  }
}

/** The id that scopes a client is malformed. */
export class InvalidSessionIdError extends ArtifactError {
  override name = "InvalidSessionIdError";

  constructor(message: string) {
    super("EINVALIDSESSION", message);
  }
}

/** The repository has no token with that id. */
export class NotFoundError extends ArtifactError {
  override name = "NotFoundError";

  constructor(message: string) {
    super("ENOTFOUND", message);
  }
}
