import * as numbers from "unenv/node/internal/fs/constants";

export const constants: Omit<typeof numbers, `EXTENSIONLESS_${string}`> = Object.assign(
  Object.create(null),
  numbers,
);
Reflect.deleteProperty(constants, "EXTENSIONLESS_FORMAT_JAVASCRIPT");
Reflect.deleteProperty(constants, "EXTENSIONLESS_FORMAT_WASM");
