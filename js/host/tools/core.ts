export {
  defineExec,
  type ExecBackends,
  type ExecDefinition,
  type ExecToolInput,
  type ExecToolOptions,
  type ExecToolOutput,
} from "./exec/tool.js";
export type { WaitingCall } from "./exec/waiting.js";
