import { leftOut } from "../shared/errors.js";
import {
  clearImmediate,
  clearInterval,
  clearTimeout,
  setImmediate,
  setInterval,
  setTimeout,
} from "../web/timers.js";
import promises from "./timers/promises.js";

export default {
  setTimeout,
  clearTimeout,
  setImmediate,
  clearImmediate,
  setInterval,
  clearInterval,
  promises,
  active: leftOut("timers.active"),
  _unrefActive: leftOut("timers._unrefActive"),
  enroll: leftOut("timers.enroll"),
  unenroll: leftOut("timers.unenroll"),
};
