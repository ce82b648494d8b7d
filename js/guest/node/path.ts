import { posix } from "../internal/path/posix.js";
import { win32 } from "../internal/path/win32.js";

Object.assign(win32, { win32, posix });

export default Object.assign(posix, { win32, posix });
