export type * from "../workspace/clients/artifacts.js";
export { runArtifactsCLI } from "./cli/run.js";
export { createArtifact } from "./client.js";
export { ArtifactError, InvalidRepoNameError, InvalidSessionIdError, NotFoundError } from "./errors.js";
export { createLocalArtifacts, type LocalArtifacts, type LocalArtifactsOptions } from "./local/binding.js";
