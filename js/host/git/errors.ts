/** How a call of the git client fails. */
export class GitError extends Error {
  override name = "GitError";
  /** Stable, so that callers need not read the message. */
  readonly code: string;

  constructor(code: string, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}

/** `dir` has no repository. */
export class NotARepositoryError extends GitError {
  override name = "NotARepositoryError";

  constructor(dir: string) {
    super("ENOTAREPO", `not a git repository: ${dir}`);
  }
}

/** `dir` has a repository, where a new one was to be made. */
export class AlreadyInitializedError extends GitError {
  override name = "AlreadyInitializedError";

  constructor(dir: string) {
    super("EALREADYINIT", `a git repository already exists at ${dir}`);
  }
}

/** Nothing says who makes the commit. */
export class MissingIdentityError extends GitError {
  override name = "MissingIdentityError";

  constructor() {
    super(
      "EIDENTITY",
      "author identity unknown: give an author, set user.name and user.email, or give the Workspace a defaultGitIdentity",
    );
  }
}

/** A path names no file. */
export class PathspecNotFoundError extends GitError {
  override name = "PathspecNotFoundError";
  readonly path: string;

  constructor(path: string) {
    super("EPATHSPEC", `pathspec '${path}' did not match any files`);
    this.path = path;
  }
}

/** A path leads out of the repository. */
export class PathOutsideRepoError extends GitError {
  override name = "PathOutsideRepoError";
  readonly path: string;

  constructor(path: string, dir: string) {
    super("EPATHOUTSIDE", `'${path}' is outside the repository at ${dir}`);
    this.path = path;
  }
}
