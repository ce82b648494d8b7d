export { WorkerJavaScriptBackend } from "./backend.js";
export type {
  Egress,
  Gateway,
  HostCallContext,
  HostFunction,
  HostModule,
  HostModuleFactory,
  HostModuleServices,
  LentPackages,
  WorkerJavaScriptBackendOptions,
} from "./types.js";
