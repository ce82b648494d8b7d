/** The directory that runs work in unless their backend names another. */
export const WORKSPACE_ROOT = "/workspace";
