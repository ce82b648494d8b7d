export { WorkerJavaScriptBackend } from "./backend.js";
export type {
  Egress,
  Gateway,
  HostCallContext,
  HostFunction,
  HostModule,
  HostModuleFactory,
  HostModuleServices,
  WorkerJavaScriptBackendOptions,
} from "./types.js";
