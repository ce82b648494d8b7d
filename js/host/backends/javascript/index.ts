export { WorkerJavaScriptBackend } from "./backend.js";
export type {
  CredentialHeaders,
  CredentialRequest,
  Egress,
  FetchCredential,
  Gateway,
  HostCallContext,
  HostFunction,
  HostModule,
  HostModuleFactory,
  HostModuleServices,
  LentPackages,
  WorkerJavaScriptBackendOptions,
} from "./types.js";
