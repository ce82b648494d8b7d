import { posix } from "./path/posix-paths.js";
import { win32 } from "./path/win32-paths.js";

Object.assign(win32, { win32, posix });

export default Object.assign(posix, { win32, posix });
