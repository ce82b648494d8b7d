import * as files from "unenv/node/internal/fs/constants";
import { constants as crypto } from "./crypto/constants.js";
import { constants as os } from "./os/constants.js";

export default Object.freeze({
  ...os.dlopen,
  ...os.errno,
  ...os.priority,
  ...os.signals,
  ...files,
  ...crypto,
});
