// For modules that print a value only when something goes wrong.

import { load } from "../../core/index.js";

const library = () => load<typeof import("../../shared/inspect.js")>("shared/inspect");

export const format = (...args: unknown[]) => library().format(...args);
export const inspect = (value: unknown, options?: object) => library().inspect(value, options);
