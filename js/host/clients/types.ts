/** The author and committer of a commit. */
export interface GitIdentity {
  name: string;
  email: string;
}

/** What the `git` option's factory returns. */
export type GitClient = object;

/** What `workspace.artifacts` is. */
export type ArtifactsClient = object;

/** What the `assets` option holds or returns. */
export type AssetsClient = object;
