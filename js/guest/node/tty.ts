// No descriptor of a guest's is a terminal.

import { leftOut } from "../shared/errors.js";

export default {
  isatty: () => false,
  ReadStream: leftOut("tty.ReadStream"),
  WriteStream: leftOut("tty.WriteStream"),
};
