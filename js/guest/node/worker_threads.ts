import { settings } from "../core/index.js";
import { markAsUncloneable, untransferable } from "../shared/clone.js";
import { invalidArgType, leftOut } from "../shared/errors.js";
import { BroadcastChannel } from "../web/broadcast-channel.js";
import { isMessagePort, MessageChannel, MessagePort, receiveOn } from "../web/message-channel.js";
import { SHARE_ENV } from "./worker_threads/options.js";
import { self } from "./worker_threads/self.js";
import { Worker } from "./worker_threads/worker.js";

const { threadId, threadName, workerData, parentPort, resourceLimits, environmentData } = self;

function receiveMessageOnPort(port: unknown): { message: unknown } | undefined {
  if (!isMessagePort(port)) throw invalidArgType("port", "MessagePort", port);
  const event = receiveOn(port);
  if (event?.type === "messageerror") throw event.data;
  return event && { message: event.data };
}

export default {
  isMainThread: !settings.isWorker,
  isInternalThread: false,
  threadId,
  threadName,
  workerData,
  parentPort,
  resourceLimits,
  SHARE_ENV,
  Worker,
  BroadcastChannel,
  MessageChannel,
  MessagePort,
  receiveMessageOnPort,
  getEnvironmentData: (key: unknown) => environmentData.get(key),

  setEnvironmentData(key: unknown, value: unknown): void {
    if (value === undefined) environmentData.delete(key);
    else environmentData.set(key, value);
  },

  markAsUntransferable(value: object): void {
    if (Object(value) === value) untransferable.add(value);
  },

  isMarkedAsUntransferable: (value: object) => untransferable.has(value),
  markAsUncloneable,
  moveMessagePortToContext: leftOut("worker_threads.moveMessagePortToContext"),
  postMessageToThread: leftOut("worker_threads.postMessageToThread"),
};
