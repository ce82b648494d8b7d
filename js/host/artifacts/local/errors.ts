export type BindingErrorCode =
  | "NOT_FOUND"
  | "ALREADY_EXISTS"
  | "INVALID_REPO_NAME"
  | "INVALID_TTL"
  | "INVALID_INPUT"
  | "INVALID_URL"
  | "REMOTE_AUTH_REQUIRED"
  | "UPSTREAM_UNAVAILABLE"
  | "IMPORT_IN_PROGRESS"
  | "INTERNAL_ERROR";

/** What a binding throws. Its message may reach a guest, so it holds no token and no path of the host. */
export class BindingError extends Error {
  override name = "ArtifactsError";

  constructor(
    readonly code: BindingErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function notFound(name: string): BindingError {
  return new BindingError("NOT_FOUND", `There is no repository "${name}".`);
}

export function alreadyExists(name: string): BindingError {
  return new BindingError("ALREADY_EXISTS", `The repository "${name}" already exists.`);
}

export function asBindingError(error: unknown): BindingError {
  if (error instanceof BindingError) return error;
  const { code = "an unexpected error" } = error as NodeJS.ErrnoException;
  return new BindingError("INTERNAL_ERROR", `Local Artifacts failed with ${code}.`, { cause: error });
}
